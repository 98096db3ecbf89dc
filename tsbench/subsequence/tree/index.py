"""Exact search with an index: a tree of sketches rules out most windows, and the rest are measured.

Where the tree would rule out too few, a sample of it shows that. A skim then rules out what it can, and the
rest is scanned.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.subsequence.distance import EuclideanGauge
from tsbench.subsequence.scan import Scan, scan_one
from tsbench.subsequence.selection import Best, Target, Within, ranked
from tsbench.subsequence.tree.build import DEPTH, SPANS
from tsbench.subsequence.tree.cores import QueryCores
from tsbench.subsequence.tree.descent import Descent, Frontier, Tree
from tsbench.subsequence.tree.skim import Skim
from tsbench.subsequence.windows import Windows, covered

#: Nanoseconds of one core: to open a node or a leaf, and to sort a candidate.
_OPEN_COST, _SORT_COST = 50, 10
#: Work below this many nanoseconds is done before a second thread would wake. No task has more than this.
_THREAD_COST, _TASK_COST = 4e4, 2e6
#: So many nodes or leaves are opened to estimate what all of them will cost.
_PROBE = 48
#: The best few are first sought in so many leaves, and later in this share of those that remain.
_BEAM, _SHARE = 48, 12
#: A step of more nanoseconds than this repays a look for a smaller radius, or for a quicker way.
_LONG_STEP = 3e5


@dataclass(frozen=True, eq=False)
class ExactIndex(Scan):
    """Searches `windows`, which are those of the tree or some of them."""

    tree: Tree
    skim: Skim
    #: Where the recordings have grown since: rows of (first id, last id + 1, shift) for those that remain.
    moves: np.ndarray | None = None
    means = "with an index"

    def among(self, windows: Windows) -> "ExactIndex":
        return replace(self, windows=windows)

    def search(self, query: np.ndarray, selection: Within, jobs: int | None = None) -> None:
        search = _Search(self, query, selection, jobs)
        if not search.by_tree() and not search.by_skim():
            super().search(query, selection, jobs)


class _Search:
    def __init__(self, index: ExactIndex, query: np.ndarray, selection: Within, jobs: int | None) -> None:
        self._index, self._selection, self._jobs = index, selection, jobs
        self._cores, self._gauge = QueryCores(query), EuclideanGauge(index.windows, query)
        self._descent = Descent(index.tree, self._cores)
        self._limit = self._descent.limit(selection.radius)
        self._best = selection if isinstance(selection, Best) else None
        self._width = min(_BEAM + 4 * self._best.count, 4096) if self._best else 0

    def by_tree(self) -> bool:
        """False, with nothing offered, if the tree would be slower than the other ways."""
        places = roots = np.arange(self._index.tree.sizes[0])
        if self._best:  # a first radius, from a descent that follows only the nearest
            for depth in range(DEPTH):
                places = _nearest(self._open(places, depth), self._width)
            self._learn(self._best, self._open(places, DEPTH, guess=True))
        places = roots
        for depth in range(DEPTH - 1):
            places = self._open(places, depth)[0]
        patience = 16 if self._best else 1  # the radius may yet shrink
        if len(places) * _OPEN_COST > _LONG_STEP / 4 and self._too_slow(places, DEPTH - 1, patience):
            return False
        places, bounds = self._open(places, DEPTH - 1)
        if self._best and len(places) * _OPEN_COST > _LONG_STEP:
            nearest = np.sort(_nearest((places, bounds), min(len(places) // _SHARE, 4096)))
            self._learn(self._best, self._open(nearest, DEPTH, guess=True))
            places = places[bounds <= self._limit]
        if self._too_slow(places, DEPTH, 1):
            return False
        ids, bounds = self._open(places, DEPTH)
        if self._best and len(ids) * self._gauge.cost > 4 * _LONG_STEP:
            self._learn(self._best, (ids, bounds))
            ids = ids[bounds <= self._limit]
        # In the order of their ids, overlapping windows share their trips to memory.
        self._shared(partial(self._selection.offer, self._gauge), self._searched(ids), self._gauge.cost)
        return True

    def by_skim(self) -> bool:
        """Scan what the skim cannot rule out. False, with nothing offered, if it is of no use here."""
        index, skim, moves = self._index, self._index.skim, self._index.moves
        if not self._skims or (found := skim.ceilings(self._cores, self._jobs)) is None:
            return False
        ceilings, firsts = found
        if self._best:
            leaders = _nearest((firsts, np.where(ceilings < np.inf, -ceilings, 0)), self._width)
            self._tighten(self._best, (leaders[:, None] + np.arange(self._cores.stride)).ravel())
        near = ceilings >= self._cores.least_correlation(self._selection.radius)
        spans = np.vstack([skim.blocks[near], skim.loose])
        if moves is not None:
            spans = covered(np.vstack([spans, moves[:, :2]]), 2)
            spans += (moved(spans[:, 0], moves) - spans[:, 0])[:, None]
        rest = index.windows.inside(spans)
        scan_one(Target(rest, self._gauge.query, self._selection), self._jobs, seeded=True)
        return True

    @property
    def _skims(self) -> bool:
        return self._index.skim.cost < self._index.cost / 2

    def _shared(self, work: Callable[[np.ndarray], Any], items: np.ndarray, cost: float) -> list[Any]:
        """`work` of the items, which take `cost` each: in parts on several threads, if that is quicker."""
        cost *= len(items)
        if cost < 2 * _THREAD_COST:
            return [work(items)]
        parts = max(min(core_count(self._jobs), int(cost / _THREAD_COST)), int(cost / _TASK_COST))
        step = -(-len(items) // parts)
        return thread_map(
            work, [items[start : start + step] for start in range(0, len(items), step)], self._jobs
        )

    def _open(self, places: np.ndarray, depth: int, guess: bool = False) -> Frontier:
        if len(places) * _OPEN_COST < 2 * _THREAD_COST:
            return self._descent.open(places, depth, self._limit, guess)
        work = partial(self._descent.open, depth=depth, limit=self._limit, guess=guess)
        parts = self._shared(work, places, _OPEN_COST)
        found, bounds = map(np.concatenate, zip(*parts, strict=True))
        return found, bounds

    def _searched(self, ids: np.ndarray) -> np.ndarray:
        """Those that are searched, ascending, of some ids from the time of the build."""
        ids = np.sort(ids if self._index.moves is None else moved(ids, self._index.moves))
        return ids[self._index.windows.holds(ids)]

    def _learn(self, best: Best, found: Frontier) -> None:
        """Learn a radius from the most promising of these windows."""
        ids, bounds = found
        width = max(self._width, len(ids) // 128)
        nearest = _nearest((np.arange(len(ids)), bounds), 8 * width)
        nearest = nearest[ids[nearest].argsort()]
        # Windows a few samples apart are one match, so one of each is enough to measure.
        hits = ids[nearest], bounds[nearest].astype(np.float64)
        self._tighten(best, ranked(hits, best.exclusion // 8, ids[:0], width)[0])

    def _tighten(self, best: Best, ids: np.ndarray) -> None:
        best.tighten(self._gauge.measure(self._searched(ids), best.radius))
        self._limit = self._descent.limit(best.radius)

    def _too_slow(self, places: np.ndarray, depth: int, times: float) -> bool:
        """Whether to go on from these places would take so many `times` as long as a skim or a scan."""
        index, gauge = self._index, self._gauge
        allowed = times * (index.skim.cost + index.cost / 5 if self._skims else index.cost)
        each, cost, share = gauge.cost + _SORT_COST, 0.0, 1.0
        if len(places) * SPANS[depth] * self._cores.stride * each < allowed:
            return False
        for level in range(depth, DEPTH + 1):
            cost += len(places) / share * _OPEN_COST
            if cost > allowed:
                return True
            step = len(places) // _PROBE + 1
            places, share = self._descent.open(places[::step].copy(), level, self._limit)[0], share / step
        count = len(places) / share * index.windows.count / (index.tree.sizes[-1] * self._cores.stride)
        cost += count * each
        if allowed < cost and not self._best:  # the hits must be measured either way
            tried = self._searched(places[:: len(places) // _PROBE + 1])
            cost -= (
                count * gauge.cost * len(gauge.measure(tried, self._selection.radius)[0]) / max(1, len(tried))
            )
        return allowed < cost


@dataclass(frozen=True, eq=False)
class Joined(Scan):
    """Indexes and scans that share the windows between them, as those of a recording's old and new parts."""

    parts: tuple[Scan, ...]
    means = "with an index"

    def among(self, windows: Windows) -> "Joined":
        parts = (part.among(windows.inside(part.windows.spans)) for part in self.parts)
        return Joined(windows, tuple(part for part in parts if part.windows.count))

    def search(self, query: np.ndarray, selection: Within, jobs: int | None = None) -> None:
        for part in self.parts:
            part.search(query, selection, jobs)


def moved(ids: np.ndarray, moves: np.ndarray) -> np.ndarray:
    rows = moves[np.maximum(moves[:, 0].searchsorted(ids, side="right") - 1, 0)]
    return np.where((rows[:, 0] <= ids) & (ids < rows[:, 1]), ids + rows[:, 2], -1)


def _nearest(frontier: Frontier, count: int) -> np.ndarray:
    places, bounds = frontier
    return places[np.argpartition(bounds, count)[:count]] if len(places) > count else places
