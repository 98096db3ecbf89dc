"""Move-split-merge (Stefan et al., 2013).

A split or merge costs c, plus how far the new value lies outside the span from its predecessor to the other
series' value. That is c + (the difference, in the direction of the series' last move), kept between c and
c + the size of that move.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import least, maximum
from tsbench.distances.elastic import Recurrence
from tsbench.distances.measure import Distance
from tsbench.distances.parameters import WINDOW, Between, Parameter, Window


@helper
def _move_split_merge(
    diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, c: Any, p: float
) -> Any:
    difference = x[0] - y[0]
    split = least(maximum(c + x[1] * difference, c), x[2])
    merge = least(maximum(c - y[1] * difference, c), y[2])
    return least(least(diagonal + abs(difference), up + split), left + merge)


@helper
def _match_or_skip(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, c: Any, p: float) -> Any:
    return least(diagonal + abs(x[0] - y[0]), least(up, left) + c)


@dataclass(frozen=True)
class _Msm(Recurrence):
    def planes(self, values: np.ndarray) -> np.ndarray:
        move = np.diff(values, prepend=values[..., :1])
        return np.concatenate([values, np.sign(move), self.constant + np.abs(move)])

    def relaxed(self) -> Recurrence:
        return Recurrence(_match_or_skip, self.window, 1.0, self.step, self.step, skips=True)


def _msm(c: float, window: Window) -> Recurrence:
    return _Msm(_move_split_merge, window, 1.0, constant=c, step=c, coarsens=True)


_COSTS = tuple(float(f"{c:.3g}") for c in np.geomspace(0.01, 100, 100))
MSM = Distance(
    "msm",
    "Move-split-merge (Stefan et al., 2013)",
    _msm,
    (Parameter("c", 1.0, Between(0), grid=_COSTS, trend=1), WINDOW),
)
