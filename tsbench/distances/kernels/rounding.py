"""How far a sum in float32 can lie from the float64 one, so that float32 can filter and never decide.

A total is a sum of at most `terms` terms, one for each channel at each step of a path: costs |x - y| ^ p,
weighted by at most 1, and penalties. With unit roundoff u and values no larger than M:

- Rounding the values and subtracting them moves a difference by at most 4uM. A term has at most two
  differences, and 12uM covers it. For p ≥ 1 the p-th root of a total is a norm, so it moves by at most
  12uM × terms ^ (1/p). For p < 1, costs are subadditive and the total itself moves by terms × (12uM) ^ p.
- Adding terms that are not negative, in any order, errs by a factor of at most 1 + 2u × (depth + 16),
  where no term passes through more than `depth` additions. The sweep adds up a step's channels first, so its
  depth is the steps plus the channels.
- A term that underflows errs by less than the smallest normal number.

Where every cost is that of a plain x - y, M need only cover the query's own values, so that one huge series
does not blunt the filter for all. That is because |y| ≤ |x| + |x - y|, and the second part moves a difference
by a factor of at most 1 + 2u, for which the 16 leaves room.

The bound holds for every warping path, and therefore for the cheapest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.distances.series import Series

_UNIT_AND_TINY = {np.float32: (2.0**-24, 2.0**-126), np.float64: (2.0**-53, 2.0**-1022)}


@dataclass(frozen=True)
class Rounding:
    real: type
    root: float
    #: The true total's root lies between computed root × (1 - relative) - absolute, and the like above.
    relative: float
    #: One number, or one for each query.
    absolute: Any

    def of(self, q: np.ndarray) -> "Rounding":
        """The error of pairs with these queries."""
        if not isinstance(self.absolute, np.ndarray):
            return self
        return Rounding(self.real, self.root, self.relative, self.absolute[q])

    def below(self, totals: np.ndarray) -> np.ndarray:
        """Lower bounds on the true totals, from computed ones."""
        return np.maximum(totals ** (1 / self.root) * (1 - self.relative) - self.absolute, 0) ** self.root

    def above(self, totals: np.ndarray) -> np.ndarray:
        """Upper bounds on the computed totals, from true ones."""
        return ((totals ** (1 / self.root) + self.absolute) / (1 - self.relative)) ** self.root


def magnitude(queries: Series, train: Series) -> float:
    return max(map(abs, queries.extent + train.extent))


@kernel
def _magnitudes(channels: Any, sizes: Any) -> None:
    for channel in range(len(channels)):
        for row in range(len(sizes)):
            size = np.float64(sizes[row]).view(np.int64)  # as integers, their maximum vectorises
            for i in range(channels.shape[2]):
                size = max(size, np.float64(abs(channels[channel, row, i])).view(np.int64))
            sizes[row] = np.int64(size).view(np.float64)


def _own_magnitudes(series: Series) -> np.ndarray:
    def compute() -> np.ndarray:
        _magnitudes(series.channels, sizes := np.zeros(len(series)))
        return sizes

    return series.derived("magnitudes", None, compute)


def rounding(
    real: Any, queries: Series, train: Series, exponent: float, plain: bool = False, end_to_end: bool = False
) -> Rounding:
    """The error of the sweep, or of one sum through all the channels `end_to_end`. See above for `plain`."""
    unit, tiny = _UNIT_AND_TINY[real]
    steps, root = 2 * train.longest + 2, max(exponent, 1)
    terms = steps * train.channel_count
    depth = terms if end_to_end else steps + train.channel_count
    term: Any = 0.0
    if real is np.float32:
        term = (12 * unit * (_own_magnitudes(queries) if plain else magnitude(queries, train))) ** exponent
    relative = 2 * unit * (depth + 16) + 1e-12  # the last term covers the taking of powers and roots
    return Rounding(real, root, relative, (terms * (term + 4 * tiny)) ** (1 / root))


def filter_precision(
    queries: Series, train: Series, exponent: float, largest_penalty: float = 0, least_weight: float = 1
) -> type:
    """float32 where it cannot overflow and its error is small beside the distances; otherwise float64."""
    largest = magnitude(queries, train)
    spread = (train.extent[1] - train.extent[0]) * least_weight ** (1 / exponent)
    safe = max(largest, (2 * largest) ** exponent, largest_penalty) * train.channel_count < 1e30
    safe &= train.longest * train.channel_count < 1 << 21  # or the relative error would pass a half
    return np.float32 if safe and spread > 1e-3 * largest and spread**exponent > 1e-24 else np.float64
