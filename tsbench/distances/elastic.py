"""What defines an elastic distance: its cell, and the planes and bands that the sweep hands to it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from tsbench.distances.kernels.cell import Cell
from tsbench.distances.kernels.keogh import keogh
from tsbench.distances.kernels.loading import Bands
from tsbench.distances.kernels.ranges import ranges
from tsbench.distances.kernels.rounding import Rounding, filter_precision, rounding
from tsbench.distances.kernels.trace import trace
from tsbench.distances.measure import Scorer
from tsbench.distances.parameters import Window, radius
from tsbench.distances.series import Series

_MOST_UNROLLED = 6  # each count of channels up to this has a kernel of its own. One kernel serves the rest


@dataclass(frozen=True)
class Recurrence:
    """An elastic distance. D[-1, -1] is 0, the rest of the border is infinite, and `cell` gives the others.

    `cell(diagonal, up, left, x, y, weight, constant, exponent)` gives a cell from its three neighbours. `x`
    and `y` hold the `planes` of the row and of the column. A distance overrides the methods below where it
    needs more than the values themselves.
    """

    cell: Any
    window: Window
    exponent: float
    #: Handed to the cell: a float, or a tuple of them.
    constant: Any = 0.0
    #: The least that a move off the diagonal costs, beyond any match.
    step: float = 0.0
    #: Whether every value is matched at its full cost, so that LB_Keogh holds.
    matches_all: bool = False
    #: Whether the cell sees the values only as `cost(x[0] - y[0], exponent)`. With several channels, it is
    #: then handed the sum of their costs as `x[0]`, with 0 as `y[0]` and 1 as the exponent.
    sums: bool = False
    #: Whether a path may begin by skipping values. Each series then gets a placeholder in front.
    skips: bool = False
    #: Whether no cell is below its least neighbour. If one may be, every cell is computed, in float64.
    prunes: bool = True
    #: Whether float32 may screen pairs, which needs the error that `filter` gives to hold.
    screens: bool = True
    #: Identifies whatever the cell's machine code depends on, beyond its own code and the package.
    key: str = ""
    #: Replaces the series before anything else.
    transform: Callable[[Series], Series] | None = None
    #: Whether `relaxed` gives a lower bound from the ranges of runs of values. See `kernels/ranges.py`.
    coarsens: bool = False
    lockstep = False

    def planes(self, values: np.ndarray) -> np.ndarray:
        """From (channels, series, time) to (planes, series, time). The cell reads `x[0]`, `x[1]`, ..."""
        return values

    @cached_property
    def plain(self) -> bool:
        """Whether the planes are the channels as they are, and so serve every setting."""
        return type(self).planes is Recurrence.planes and not self.skips

    def weights(self, longer: np.ndarray, offsets: np.ndarray) -> np.ndarray | None:
        """The cell's `weight`, for a column of the longer series' lengths and a row of |i - j|."""
        return None

    def least_weight(self, longer: int) -> float:
        """The smallest factor by which the cell multiplies a cost."""
        return 1.0

    def filter(self, queries: Series, train: Series) -> Rounding:
        """The precision in which to screen pairs, with its error. In float64, they are not screened."""
        sides = (queries, train)
        extras = [
            s.derived("largest", self, partial(self._largest_extra, s)) for s in sides if not self.plain
        ]
        weights = bands_of(self, longer_lengths(*sides), np.float64).weights
        penalty = max(*map(abs, np.ravel(self.constant)), weights.max(initial=0), *extras)
        real = filter_precision(*sides, self.exponent, penalty, self.least_weight(train.longest))
        return rounding(real, *sides, self.exponent, plain=self.sums)

    def _largest_extra(self, series: Series) -> float:
        return planes_of(self, series, np.float64)[series.channel_count :].max(initial=0)

    def bounds(self, queries: Series, train: Series) -> np.ndarray | None:
        """Lower bounds on the distances of all pairs, if there are any beyond 0."""
        return keogh(queries, train, self.window) if self.matches_all and self.exponent == 2 else None

    def relaxed(self) -> "Recurrence":
        """One that is never above this, and sees the values only by the size of `x[0] - y[0]`.

        One that skips values may be above it by one `step`.
        """
        return self

    def ranges(self, series: Series, run: int) -> Series:
        """The planes of `relaxed` for runs of values."""
        return ranges(series, run)

    def matched(self, costs: np.ndarray) -> np.ndarray:
        """Which diagonal moves pair their two values, given what each added to the total."""
        return np.full(len(costs), True)

    def filter_constant(self, error: float) -> Any:
        """The constant to use in float32, where a difference may be off by `error`."""
        return self.constant

    def distances(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        """Distances from the last cells of pairs of lengths n and m. It must never fall as totals grow."""
        return totals ** (1 / self.exponent)

    def totals(self, distances: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        """The inverse of `distances`."""
        return distances**self.exponent

    def cost(self, length: int) -> float:
        return 2.0 * length * min(length + 8, 2 * radius(self.window, length) + 16)

    def bind(self, queries: Series, train: Series) -> Scorer:
        from tsbench.distances.sweeping import Swept  # it builds on this module

        if self.transform:
            queries, train = self._transformed(queries), self._transformed(train)
        return Swept(self, queries, train)

    def _transformed(self, series: Series) -> Series:
        change = self.transform
        return series.derived("transformed", change, partial(change, series)) if change else series

    def path(self, x: Series, y: Series) -> np.ndarray:
        """The pairs (i, j) of the cheapest path between two single series. Skipped values are in none."""
        x, y = self._transformed(x), self._transformed(y)
        xs, ys = (planes_of(self, s, np.float64)[:, 0, : s.lengths[0] + self.skips] for s in (x, y))
        bands = bands_of(self, (int(max(x.lengths[0], y.lengths[0])),), np.float64)
        cells, totals = trace(self.compiled(len(xs)), xs, ys, bands, self.constant)
        if not self.skips:
            return cells
        return cells[1:][np.diff(cells, axis=0).all(axis=1) & self.matched(np.diff(totals))] - 1

    def compiled(self, planes: int) -> Cell:
        sums = self.sums and planes > 1
        fixed = 0 if sums and planes > _MOST_UNROLLED else planes
        return Cell(self.cell, self.exponent, fixed, self.prunes, self.key, sums)


def longer_lengths(queries: Series, train: Series) -> tuple[int, ...]:
    if queries.uniform and train.uniform:
        return (train.longest,)
    return tuple(np.union1d(queries.lengths, train.lengths).tolist())


def planes_of(recurrence: Recurrence, series: Series, real: type) -> np.ndarray:
    if real is np.float64 and recurrence.plain:
        return series.channels

    def compute() -> np.ndarray:
        values = series.channels
        if recurrence.skips:
            values = np.concatenate([np.zeros((*values.shape[:2], 1)), values], axis=2)
        return recurrence.planes(values)

    if real is np.float64:
        return series.derived("float64", recurrence, compute)
    key = recurrence.plain or recurrence
    return series.derived("float32", key, lambda: planes_of(recurrence, series, np.float64).astype(real))


@lru_cache(maxsize=16)
def bands_of(recurrence: Recurrence, lengths: tuple[int, ...], real: type) -> Bands:
    """The sweep's radii and weights, for the ascending `lengths` that a pair's longer series can have."""
    places = np.array(lengths) - lengths[0]
    radii, weight_rows = np.zeros((2, places[-1] + 1), np.intp)
    radii[places] = [radius(recurrence.window, length) for length in lengths]
    radii[radii >= np.arange(lengths[0], lengths[-1] + 1)] = 2 * lengths[-1] + 32  # no wall in sight
    weights = recurrence.weights(np.array(lengths)[:, None], np.arange(lengths[-1] + 1)[None])
    weights = np.empty((0, 0)) if weights is None else weights
    weight_rows[places] = np.arange(len(lengths)) if len(weights) > 1 else 0
    return Bands(radii, weight_rows, weights.astype(real), lengths[0] + recurrence.skips)
