"""Time warp edit distance, with samples one time unit apart and a 0 before each series (Marteau, 2009)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import least
from tsbench.distances.elastic import Recurrence
from tsbench.distances.kernels.sweep import cost
from tsbench.distances.measure import Distance
from tsbench.distances.parameters import WINDOW, Between, Parameter, Window, exponent


@helper
def _time_warp_edit(diagonal: Any, up: Any, left: Any, x: Any, y: Any, shift: Any, nu: Any, p: float) -> Any:
    match = diagonal + cost(x[0] - y[0], p) + cost(x[1] - y[1], p) + shift
    return least(least(match, up + x[2]), left + y[2])


@helper
def _match_twice(diagonal: Any, up: Any, left: Any, x: Any, y: Any, shift: Any, step: Any, p: float) -> Any:
    """The values before the matched ones are a second matching, which skips the last two values as well."""
    return least(diagonal + 2 * cost(x[0] - y[0], p), least(up, left) + step)


@dataclass(frozen=True)
class _Twe(Recurrence):
    def planes(self, values: np.ndarray) -> np.ndarray:
        before = np.pad(values[..., :-1], ((0, 0), (0, 0), (1, 0)))
        return np.concatenate([values, before, np.abs(values - before) ** self.exponent + self.step])

    def weights(self, longer: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return 2 * self.constant * offsets

    def relaxed(self) -> Recurrence:
        return Recurrence(_match_twice, self.window, self.exponent, self.step, self.step, skips=True)


def _twe(nu: float, lambda_: float, window: Window, exponent: float) -> Recurrence:
    return _Twe(_time_warp_edit, window, exponent, constant=nu, step=nu + lambda_, coarsens=True)


_NU = Parameter(
    "nu", 0.001, Between(0), grid=(1e-5, 1e-4, 5e-4, 1e-3, 5e-3, 0.01, 0.05, 0.1, 0.5, 1.0), trend=1
)
_LAMBDA = Parameter("lambda", 1.0, Between(0), grid=tuple(round(k / 90, 6) for k in range(10)), trend=1)
TWE = Distance("twe", "Time warp edit (Marteau, 2009)", _twe, (_NU, _LAMBDA, WINDOW, exponent(1.0)))
