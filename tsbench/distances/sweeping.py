"""The scorer of an elastic distance: coarse bounds, the float32 filter, and float64 totals."""

from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from tsbench.compiled.signal import DONE, STOP, current
from tsbench.distances.elastic import Recurrence, bands_of, longer_lengths, planes_of
from tsbench.distances.euclidean import Euclidean
from tsbench.distances.kernels.keogh import is_smooth, shortened
from tsbench.distances.kernels.ranges import LONGEST_RUN, on_ranges
from tsbench.distances.kernels.rounding import Rounding, magnitude, rounding
from tsbench.distances.kernels.sweep import sweeper
from tsbench.distances.measure import Scorer
from tsbench.distances.parameters import radius
from tsbench.distances.series import Series

#: For each length of run, the share of its cutoff that a pair's coarser bound must reach for it to be tried.
_PROMISE = {LONGEST_RUN: 0, 8: 0, 4: 0.1, 2: 0.7}


@dataclass(frozen=True)
class _Coarse(Recurrence):
    """The recurrence `fine` over the ranges of runs, for series no longer than `longest`."""

    fine: Any = None
    run: int = 1
    longest: int = 0
    #: How many values the last run may have left over, if the lengths differ.
    overhang: int = 0

    def filter_constant(self, error: float) -> Any:
        return self.fine.filter_constant(error)

    def weights(self, longer: np.ndarray, offsets: np.ndarray) -> np.ndarray | None:
        nearest = np.maximum(self.run * (offsets - 1) + 1 - self.overhang, 0)
        return self.fine.weights(np.array([[self.longest]]), nearest)


@lru_cache(maxsize=4)
def _levels(recurrence: Recurrence, shortest: int, longest: int, channels: int) -> list[_Coarse]:
    """The bounds that are worth their cost, the coarsest first."""
    fine, reach = recurrence.relaxed(), max(radius(recurrence.window, longest), longest - shortest)
    if not recurrence.coarsens or channels > 1 or longest < 200 or reach < 64:
        return []
    shared = {name: getattr(fine, name) for name in ("exponent", "constant", "step", "skips")}
    return [
        _Coarse(
            on_ranges(fine.cell),
            -(-reach // run),
            **shared,
            fine=fine,
            run=run,
            longest=longest,
            overhang=(run - 1) * (shortest < longest),
        )
        for run in _PROMISE
        if run <= min(longest // 32, reach // 8, shortest)
        and (run > 2 or fine.skips)  # DTW's own cell is too cheap for runs of two to pay
    ]


@lru_cache(maxsize=16)
def _ready(recurrence: Recurrence, planes: int, lengths: tuple[int, ...], real: type) -> tuple[Any, Any]:
    return sweeper(recurrence.compiled(planes), real), tuple(bands_of(recurrence, lengths, real))


class Swept(Scorer):
    def __init__(self, recurrence: Recurrence, queries: Series, train: Series) -> None:
        super().__init__(queries, train)
        self._recurrence, self._lengths = recurrence, longer_lengths(queries, train)

    @cached_property
    def _filter(self) -> Rounding:
        return self._recurrence.filter(self.queries, self.train)

    @property
    def screens(self) -> bool:
        return self._recurrence.screens and self._recurrence.prunes and self._filter.real is np.float32

    def _sweep(self, q: np.ndarray, t: np.ndarray, totals: np.ndarray, real: type) -> None:
        recurrence, n, m = self._recurrence, self.queries.lengths, self.train.lengths
        if recurrence.skips:
            n, m = n + 1, m + 1
        xs, ys = planes_of(recurrence, self.queries, real), planes_of(recurrence, self.train, real)
        constant = recurrence.constant
        if real is np.float32:
            constant = recurrence.filter_constant(2.0**-21 * magnitude(self.queries, self.train))
        (sweep, bands), signal = _ready(recurrence, len(xs), self._lengths, real), current.signal
        sweep((xs, n, q), (ys, m, t), bands, constant, recurrence.step, totals, signal)
        if signal[STOP]:
            raise CancelledError

    def _bound_and_sweep(self, q: np.ndarray, t: np.ndarray, totals: np.ndarray, real: type) -> None:
        """As `_sweep`, but a pair is swept coarsely, then ever more finely, until it is past its cutoff."""
        recurrence = self._recurrence
        levels = _levels(recurrence, self._lengths[0], self._lengths[-1], self.train.channel_count)
        if not levels:
            self._sweep(q, t, totals, real)
            return
        done = current.signal[DONE]
        shares = np.where(totals < np.inf, 1.0, -1.0)  # of its cutoff, that a pair's last bound reached
        for coarse in levels:
            if len(tried := np.flatnonzero((shares >= _PROMISE[coarse.run]) & (shares < np.inf))):
                room = (totals[tried] + coarse.step * (coarse.overhang + coarse.skips)) / coarse.run
                sides = (recurrence.ranges(side, coarse.run) for side in (self.queries, self.train))
                Swept(coarse, *sides)._sweep(q[tried], t[tried], bounds := room.copy(), real)
                shares[tried] = bounds / room
        current.signal[DONE], left = done, np.flatnonzero(shares < np.inf)
        self._sweep(q[left], t[left], some := totals[left], real)
        totals[:], totals[left] = np.inf, some

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        recurrence, n, m = self._recurrence, self.queries.lengths[q], self.train.lengths[t]
        if cutoffs is None or not recurrence.prunes:
            totals = np.empty(len(q))
            totals.fill(np.inf)
        else:
            error = rounding(np.float64, self.queries, self.train, recurrence.exponent)
            totals = error.above(recurrence.totals(cutoffs, n, m))
        (self._sweep if cutoffs is None or self.screens else self._bound_and_sweep)(q, t, totals, np.float64)
        return recurrence.distances(totals, n, m)

    def screen(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        recurrence, n, m = self._recurrence, self.queries.lengths[q], self.train.lengths[t]
        totals = self._filter.of(q).above(recurrence.totals(cutoffs, n, m))
        self._bound_and_sweep(q, t, totals, np.float32)
        kept = np.flatnonzero(totals < np.inf)
        totals[kept] = recurrence.distances(self._filter.of(q[kept]).below(totals[kept]), n[kept], m[kept])
        return totals

    def ceiling(self, q: np.ndarray, t: np.ndarray, screened: np.ndarray) -> np.ndarray:
        recurrence, n, m = self._recurrence, self.queries.lengths[q], self.train.lengths[t]
        kind = type(recurrence)
        if (kind.filter, kind.filter_constant) != (Recurrence.filter, Recurrence.filter_constant):
            return super().ceiling(q, t, screened)  # a filter of its own is shown to hold one way only
        error = self._filter.of(q)  # once back to the float32 total, and once more to the true one
        return recurrence.distances(error.above(error.above(recurrence.totals(screened, n, m))), n, m)

    def bounds(self) -> np.ndarray:
        if not self._recurrence.prunes:
            return np.full(self.shape, -np.inf)
        bounds = self._recurrence.bounds(self.queries, self.train)
        return super().bounds() if bounds is None else bounds

    def guide(self, bounds: np.ndarray) -> np.ndarray:
        recurrence, length = self._recurrence, self.train.longest
        banded = recurrence.matches_all and recurrence.exponent == 2 and self._lengths == (length,)
        if banded and 50 * radius(recurrence.window, length) <= length:
            return bounds  # in so narrow a band they are closer than the Euclidean distance
        sides = (_short(side) if is_smooth(self.train) else side for side in (self.queries, self.train))
        return self.queries.derived("guide", id(self.train), lambda: Euclidean(*sides).bounds())


def _short(series: Series) -> Series:
    def compute() -> Series:
        values = shortened(series.joined().values)
        return Series(values, np.full(len(series), values.shape[1]))

    return series.derived("shortened", None, compute)
