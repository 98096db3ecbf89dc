"""The moving average under the peaks."""

import numpy as np
import pytest

from tsbench.discovery.peaks import averaged


@pytest.mark.parametrize("width", [1, 3, 7, 41])
@pytest.mark.parametrize("size", [1, 6, 7, 8, 100])
def test_a_spike_leaves_no_trace_beyond_its_reach(width, size):
    values = np.r_[1e30, np.random.default_rng(0).random(size - 1)]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, width // 2, "edge"), width)
    np.testing.assert_allclose(averaged(values, width), windows.mean(axis=1))
