"""Dynamic time warping, and its derivative, amerced and weighted forms."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import best, least
from tsbench.distances.elastic import Recurrence
from tsbench.distances.kernels.sweep import cost
from tsbench.distances.measure import DEPENDENT_FIRST, Distance
from tsbench.distances.parameters import WINDOW, Between, Parameter, Window, exponent
from tsbench.distances.series import Series

_FAMILY: Any = {"sums": True, "coarsens": True}


@helper
def _warp(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, constant: Any, p: float) -> Any:
    return cost(x[0] - y[0], p) + best(least(diagonal, up), left)


@helper
def _amerced(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, penalty: Any, p: float) -> Any:
    return cost(x[0] - y[0], p) + best(diagonal, best(up, left) + penalty)


@helper
def _weighted(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, constant: Any, p: float) -> Any:
    return cost(x[0] - y[0], p) * weight + best(least(diagonal, up), left)


def _dtw(window: Window, exponent: float) -> Recurrence:
    return Recurrence(_warp, window, exponent, **_FAMILY, matches_all=True)


def _derivative(series: Series) -> Series:
    """((xᵢ - xᵢ₋₁) + (xᵢ₊₁ - xᵢ₋₁)/2)/2, with each end copying its neighbour (Keogh and Pazzani, 2001).

    Two values have their difference as both slopes, and a single value has slope 0.
    """
    x, n = series.channels, series.lengths[None, :, None]
    i = np.clip(np.arange(x.shape[2]), 1, np.maximum(n - 2, 1))
    before, here, after = (
        np.take_along_axis(x, np.minimum(i + shift, n - 1), axis=2) for shift in (-1, 0, 1)
    )
    slopes = np.where(n > 2, ((here - before) + (after - before) / 2) / 2, here - before)
    return Series(slopes * series.inside(), series.lengths, series.longest)


def _ddtw(window: Window, exponent: float) -> Recurrence:
    return replace(_dtw(window, exponent), transform=_derivative)


def _adtw(penalty: float, window: Window, exponent: float) -> Recurrence:
    return Recurrence(_amerced, window, exponent, constant=penalty, step=penalty, **_FAMILY, matches_all=True)


def _penalties(train: Series, seed: int, params: dict[str, Any]) -> list[float]:
    """(i/100)⁵ × the mean cost without warping of 4,000 random pairs (Herrmann and Webb, 2023)."""
    random = np.random.default_rng(seed)
    first = random.integers(len(train), size=4000)
    second = (first + random.integers(1, max(len(train), 2), size=4000)) % len(train)
    train = train if train.sparse else train.resampled()
    costs, size = [], max(1, (1 << 16) // (train.longest * train.channel_count))
    for start in range(0, len(first), size):
        x, y = (train.part(rows[start : start + size], train.longest).joined() for rows in (first, second))
        costs.append((np.abs(x.values - y.values) ** params["exponent"]).sum(axis=1))
    mean = np.concatenate(costs).mean()
    if params.get("multivariate") == "independent":  # each channel pays the penalty
        mean /= train.channel_count
    return (mean * (np.arange(1, 101) / 100) ** 5).tolist()


@dataclass(frozen=True)
class _Weighted(Recurrence):
    def weights(self, longer: Any, offsets: Any) -> Any:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-self.constant * (offsets - longer / 2)))

    def least_weight(self, longer: int) -> float:
        return float(self.weights(longer, 0))


def _wdtw(g: float, window: Window, exponent: float) -> Recurrence:
    return _Weighted(_weighted, window, exponent, constant=g, **_FAMILY)


_TUNED_WINDOW = replace(WINDOW, grid=tuple(f"{percent}%" for percent in range(101)))
_PENALTY = Parameter("penalty", 1.0, Between(0), grid=_penalties, trend=1, shares_work=True)
_STEEPNESS = Parameter("g", 0.05, Between(0), grid=tuple(k / 100 for k in range(100)))

_record = partial(Distance, modes=DEPENDENT_FIRST)
DTW = _record("dtw", "Dynamic time warping", _dtw, (_TUNED_WINDOW, exponent(2.0)))
DDTW = _record("ddtw", "DTW of the slopes (Keogh and Pazzani, 2001)", _ddtw, DTW.accepts)
ADTW = _record(
    "adtw",
    "DTW with a penalty on each warp (Herrmann and Webb, 2023)",
    _adtw,
    (_PENALTY, WINDOW, exponent(2.0)),
    ties="median",
)
WDTW = _record(
    "wdtw", "DTW weighted by the time shift (Jeong et al., 2011)", _wdtw, (_STEEPNESS, WINDOW, exponent(2.0))
)
