import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

import tsbench
from tsbench.discovery.period import period_of


def period(values):
    return period_of(values, np.array([[0, len(values)]]))


@pytest.mark.parametrize("band", [(0.7, 40), (5, 15), (8, 20)])
def test_a_filters_ringing_is_not_the_period(band):
    lead = tsbench.load_signals("ecg-sample").read("208")[0].values
    filtered = sosfiltfilt(butter(2, band, "band", fs=360, output="sos"), lead)
    assert period(filtered) == pytest.approx(len(lead) / 507, rel=0.15)  # the excerpt has 507 beats


def test_a_steady_wave_keeps_its_own_period_when_it_swells():
    steps = np.arange(20_000)
    assert period(np.sin(2 * np.pi * steps / 50) * (1 + 0.5 * np.sin(2 * np.pi * steps / 900))) == 50
