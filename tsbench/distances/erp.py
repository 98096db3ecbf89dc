"""Edit distance with real penalty: a skipped value costs its distance from `gap` (Chen and Ng, 2004)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import best, least
from tsbench.distances.elastic import Recurrence
from tsbench.distances.kernels.ranges import LONGEST_RUN, ranges
from tsbench.distances.kernels.sweep import cost
from tsbench.distances.measure import Distance
from tsbench.distances.parameters import (
    NARROW_WINDOWS,
    WINDOW,
    Between,
    Parameter,
    Window,
    deviations,
    exponent,
)
from tsbench.distances.series import Series


@helper
def _real_penalty(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, gap: Any, p: float) -> Any:
    return best(least(diagonal + cost(x[0] - y[0], p), up + x[1]), left + y[1])


@dataclass(frozen=True)
class _Erp(Recurrence):
    def planes(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.abs(values - self.constant) ** self.exponent])

    def ranges(self, series: Series, run: int) -> Series:
        def lengthened() -> Series:
            """Appending `gap` changes no distance, and then nothing else is left over."""
            values = np.full((len(series), series.values.shape[1] + LONGEST_RUN), self.constant)
            np.copyto(values[:, :-LONGEST_RUN], series.values, where=series.uniform or series.inside())
            return Series(values, series.lengths + LONGEST_RUN, series.longest + LONGEST_RUN, series.extent)

        def compute() -> Series:
            runs = ranges(series.derived("lengthened", self.constant, lengthened), run)
            skips = np.abs(np.clip(self.constant, *runs.channels) - self.constant) ** self.exponent
            return Series(np.concatenate([runs.channels, skips[None]]), runs.lengths, runs.longest)

        return series.derived(f"skips {run}", self, compute)


def _erp(gap: float, window: Window, exponent: float) -> Recurrence:
    return _Erp(_real_penalty, window, exponent, constant=gap, skips=True, coarsens=True)


ERP = Distance(
    "erp",
    "Edit distance with real penalty (Chen and Ng, 2004)",
    _erp,
    (
        Parameter("gap", 0.0, Between(-1e100), grid=deviations),
        replace(WINDOW, grid=NARROW_WINDOWS),
        exponent(1.0),
    ),
)
