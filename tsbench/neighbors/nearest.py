"""The one nearest-neighbour loop. Bounds and float32 only filter: the answer is float64 brute force's."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from tsbench.distances.measure import Measure, Scorer
from tsbench.distances.series import Series, as_pair
from tsbench.errors import UsageError
from tsbench.neighbors.blocks import map_blocks
from tsbench.neighbors.leave_out import LeaveOut, leave_out
from tsbench.neighbors.ledger import DECIDED, SCREENED, Ledger, Pairs
from tsbench.neighbors.parts import Found, nearest_in_parts
from tsbench.neighbors.spread import Spread

_COSTLY = 3e4  # operations for a pair
_MOST_MIRRORED = 2048  # series, whose pairs then take about 200 MB


def nearest(
    queries: Any, train: Any, measure: Measure, k: int = 1, jobs: int | None = None, groups: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and distances of each query's k nearest training series. Ties go to the lowest row.

    Without queries, each training series is matched against all the others, or those of other `groups`.
    """
    left, right = as_pair(queries, train)
    out = leave_out(queries, len(right), groups)
    _check_count(k, out.candidates if out else len(right))
    solve = partial(_nearest, measure, k, jobs)
    return nearest_in_parts(solve, left, right, out, [measure], (len(left), k))


def _nearest(
    measure: Measure, k: int, jobs: int | None, queries: Series, train: Series, out: LeaveOut | None
) -> Found:
    cost, k = measure.cost(train.longest), min(k, len(train))
    # A lock-step distance spends its time on bounds, which blocks share out better.
    if (
        out
        and queries is train
        and measure.symmetric
        and not measure.lockstep
        and len(train) <= _MOST_MIRRORED
    ):
        loop = NeighborLoop(Spread(measure, train, train, jobs), k, out.barred(slice(None)), mirrored=True)
        return loop.run(costly=cost > _COSTLY)

    def solve(rows: slice) -> Found:
        scorer = measure.formula.bind(queries[rows], train)
        return NeighborLoop(scorer, k, out and out.barred(rows)).run(costly=cost > _COSTLY)

    found = map_blocks(
        solve, queries, train, cost, jobs, share=1 if measure.base or measure.lockstep else 0.3
    )
    indices, distances = zip(*found, strict=True)
    return np.concatenate(indices), np.concatenate(distances)


def _check_count(k: int, candidates: int) -> None:
    if not isinstance(k, Integral) or not 1 <= k <= candidates:
        raise UsageError(
            f"k must be a whole number from 1 to the {candidates} series to choose from, not {k!r}."
        )


class NeighborLoop:
    """The loop for one block of queries.

    `barred` indexes the pairs that may not be chosen. See `Ledger` for `mirrored`.
    """

    def __init__(self, scorer: Scorer, k: int, barred: Any = None, mirrored: bool = False) -> None:
        self._scorer, self._k, self._barred, self._mirrored = scorer, k, barred, mirrored
        self._lower = scorer.bounds()
        self._guide = scorer.guide(self._lower)
        self._stages = np.zeros(scorer.shape, np.uint8)
        if barred is not None:
            self._stages[barred] = DECIDED
        self._found = Ledger(self._lower, self._stages, k, mirrored, DECIDED)

    def run(self, costly: bool = False) -> Found:
        """If pairs are `costly`, not even a guess is taken in float64 before it has won.

        Where a query has too few to choose from, the rest are infinitely far, and past the last row.
        """
        found, scorer = self._found, self._scorer
        first = self._pairs(self._best_guesses())
        if costly and scorer.screens:
            settled = self._scout(first)
        else:
            q, t, cutoffs = found.open(*first)
            found.record(q, t, cutoffs, scorer.exact(q, t))
            settled = not scorer.screens or self._scout()
        if not settled:
            self._scout()
        self._in_rounds(found, scorer.exact, found.candidates(self._guide))
        if self._k == 1:
            return found.indices, found.distances
        order = np.lexsort((found.indices, found.distances))
        return np.take_along_axis(found.indices, order, 1), np.take_along_axis(found.distances, order, 1)

    def _scout(self, first: Pairs | None = None) -> bool:
        """Search by the screen's close lower bounds, and decide only the winners.

        That leaves every other pair with a bound past them, but for near ties. Returns False if it does not,
        because the screen's error was more than the slack allowed for it.
        """
        found, screen, slack = self._found, self._scorer.screen, 2e-3 + 5e-7 * self._scorer.train.longest
        scouts = Ledger(self._lower, self._stages, self._k, self._mirrored, SCREENED, slack)
        scouts.distances[:], scouts.indices[:] = found.distances, found.indices
        if first is not None:
            self._score(scouts, screen, *first)
        self._in_rounds(scouts, screen, scouts.candidates(self._guide))
        q, t, cutoffs = found.open(*self._pairs(scouts.indices))
        if len(q):
            cutoffs = np.minimum(cutoffs, self._scorer.ceiling(q, t, self._lower[q, t]))
            found.record(q, t, cutoffs, self._scorer.exact(q, t, cutoffs))
        return bool((found.distances[:, 0] <= scouts.distances[:, 0] * (1 + slack)).all())

    def _pairs(self, chosen: np.ndarray) -> Pairs:
        """From k training rows for each query. Two mirrored series that chose each other make one pair."""
        (queries, count), t = self._scorer.shape, chosen.ravel()
        q = np.arange(queries).repeat(self._k)
        if not self._mirrored:
            return q, t
        codes = np.sort((np.minimum(q, t) * count + np.maximum(q, t))[t < count])
        return np.divmod(codes[np.diff(codes, prepend=-1) > 0], count)

    def _best_guesses(self) -> np.ndarray:
        guide = self._guide
        if self._barred is not None:
            guide = np.minimum(guide, np.finfo(float).max)
            guide[self._barred] = np.inf
        if self._k == 1:
            return guide.argmin(axis=1)
        return np.argpartition(guide, self._k - 1)[:, : self._k]

    def _in_rounds(self, ledger: Ledger, score: Callable[..., np.ndarray], pairs: Pairs) -> None:
        """Each round is larger than the last, and starts from the limits that it left."""
        start, size = 0, 2 * ledger.indices.size
        while start < len(pairs[0]):
            self._score(ledger, score, pairs[0][start : start + size], pairs[1][start : start + size])
            start, size = start + size, 3 * size

    def _score(self, ledger: Ledger, score: Callable[..., np.ndarray], q: np.ndarray, t: np.ndarray) -> None:
        """A query's pairs go side by side: they share a cutoff, so their lanes live in the same cells."""
        q, t, cutoffs = ledger.open(q, t)
        if len(q):
            order = q.astype(np.uint16).argsort(kind="stable")  # NumPy sorts so few bits by radix
            q, t, cutoffs = q[order], t[order], cutoffs[order]
            ledger.record(q, t, cutoffs, score(q, t, cutoffs))
