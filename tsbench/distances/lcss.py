"""Longest common subsequence distance, 1 - L / shorter length (Vlachos et al., 2002).

The sweep counts the values that stay unmatched, n + m - 2L. That only grows along a path, as pruning needs.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import least, where
from tsbench.distances.elastic import Recurrence
from tsbench.distances.measure import Distance
from tsbench.distances.parameters import NARROW_WINDOWS, WINDOW, Between, Parameter, Window, deviations


@helper
def _unmatched(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, epsilon: Any, p: float) -> Any:
    return least(where(abs(x[0] - y[0]) <= epsilon, diagonal, diagonal + 2), least(up, left) + 1)


@dataclass(frozen=True)
class _Lcss(Recurrence):
    def filter_constant(self, error: float) -> float:
        return self.constant * (1 + 2.0**-22) + error  # whatever matches in float64 must match in float32

    def matched(self, costs: np.ndarray) -> np.ndarray:
        return costs == 0

    def distances(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return 1 - np.floor((n + m - totals) / 2) / np.minimum(n, m)

    def totals(self, distances: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return n + m - 2 * (1 - distances) * np.minimum(n, m) + 0.5  # totals are whole numbers


def _lcss(epsilon: float, window: Window) -> Recurrence:
    return _Lcss(_unmatched, window, 1.0, constant=epsilon, step=1.0, skips=True, coarsens=True)


LCSS = Distance(
    "lcss",
    "Longest common subsequence (Vlachos et al., 2002)",
    _lcss,
    (Parameter("epsilon", 0.2, Between(0), grid=deviations, trend=-1), replace(WINDOW, grid=NARROW_WINDOWS)),
)
