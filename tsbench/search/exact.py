"""Exact search with an index: a tree of sketches rules out most windows, and the rest are measured.

Where the tree would rule out too few, as in white noise, a sample of it shows that, and the scan takes over.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.search.distance import measure, measure_cost
from tsbench.search.scan import Scan
from tsbench.search.selection import Best, Within
from tsbench.search.sketch import Sketcher
from tsbench.search.tree_build import DEPTH, FAN, LEAF, SPANS
from tsbench.search.tree_search import open_leaves, open_nodes
from tsbench.search.windows import Windows

#: Nanoseconds of one core: to open a node or a leaf, to sort a candidate, to fetch a sample from memory.
_OPEN_COST, _SORT_COST, _FETCH_COST = 70, 15, 0.5
#: Work below this many nanoseconds is done before a second thread would wake.
_THREAD_COST = 3e5
_TASK_NODES = 4096
_PROBE_NODES = 96
_BEAM = 64

#: Nodes, leaves or windows by their place in the tree, and the squared distance of each from the query.
Frontier = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Tree:
    sketcher: Sketcher
    #: The arrays named in `LEVELS`.
    levels: tuple[np.ndarray, ...]
    #: The window at each place in the leaves, and how many places are taken.
    ids: np.ndarray
    count: int

    @cached_property
    def _steps(self) -> np.ndarray:
        return self.sketcher.steps.astype(np.float32)

    def descend(self, point: np.ndarray, radius: float, places: np.ndarray, depth: int, to: int) -> Frontier:
        """What lies under `places` at depth `to` and may be within `radius`. Windows are at `DEPTH` + 1."""
        limit = (min(radius, 1e9) + self.sketcher.slack) ** 2
        for level in range(depth, to):
            step, fan = (open_leaves, LEAF) if level == DEPTH else (open_nodes, FAN)
            found, bounds = np.empty(len(places) * fan, np.int64), np.empty(len(places) * fan, np.float32)
            count = step(self.levels[level], places, point, self._steps, limit, found, bounds)
            places, bounds = found[:count], bounds[:count]
            existing = self.count if level == DEPTH else len(self.levels[level + 1])
            if count and places.max() >= existing:  # the padding of the last node or leaf
                places, bounds = places[places < existing], bounds[places < existing]
        return places, bounds


@dataclass(frozen=True, eq=False)
class ExactIndex(Scan):
    """Searches `windows`, which are those of the tree or some of them."""

    tree: Tree

    def among(self, windows: Windows) -> "ExactIndex":
        return replace(self, windows=windows)

    def search(self, query: np.ndarray, selection: Within, jobs: int | None = None) -> None:
        tree, point = self.tree, self.tree.sketcher.locate(query)
        if isinstance(selection, Best):
            self._seed(query, point, selection)
        nodes, bounds = tree.descend(point, selection.radius, np.arange(len(tree.levels[0])), 0, DEPTH - 1)
        cost = self._estimate(query, point, nodes, selection.radius)
        if cost is None:
            return super().search(query, selection, jobs)
        shares = max(len(nodes) // _TASK_NODES + 1, min(int(cost / _THREAD_COST), 4 * core_count(jobs)))

        def candidates(some: np.ndarray) -> np.ndarray:
            return self._ids(tree.descend(point, selection.radius, some, DEPTH - 1, DEPTH + 1)[0])

        def offer(share: np.ndarray) -> None:
            near = bounds[share] <= (selection.radius + tree.sketcher.slack) ** 2
            selection.offer(self.windows, candidates(np.sort(nodes[share[near]])), query)

        if shares == 1:
            selection.offer(self.windows, candidates(nodes), query)
        elif isinstance(selection, Best):  # the nearest nodes go first, and shrink the radius for the rest
            thread_map(offer, np.array_split(np.argsort(bounds), shares), jobs)
        else:  # in the order of their ids, overlapping windows share their trips to memory
            ids = np.sort(np.concatenate(thread_map(candidates, np.array_split(nodes, shares), jobs)))
            shares = int(len(ids) * measure_cost(len(query)) / _THREAD_COST / 4) + 1
            if shares == 1:
                selection.offer(self.windows, ids, query)
            else:
                thread_map(
                    lambda some: selection.offer(self.windows, some, query), np.array_split(ids, shares), jobs
                )
        return None

    def _ids(self, places: np.ndarray) -> np.ndarray:
        ids = np.sort(self.tree.ids[places])
        return ids if self.windows.count == self.tree.count else ids[self.windows.holds(ids)]

    def _seed(self, query: np.ndarray, point: np.ndarray, best: Best) -> None:
        """Learn a radius from the windows that a narrow descent finds."""
        width = min(_BEAM + 8 * best.count, _TASK_NODES)
        places = np.arange(len(self.tree.levels[0]))
        for depth in range(DEPTH + 1):
            places, bounds = self.tree.descend(point, best.radius, places, depth, depth + 1)
            if len(places) > width:
                places = places[np.argpartition(bounds, width)[:width]]
        best.tighten(measure(self.windows, self._ids(places), query, best.radius))

    def _estimate(
        self, query: np.ndarray, point: np.ndarray, nodes: np.ndarray, radius: float
    ) -> float | None:
        """The nanoseconds that the tree will take from these lowest nodes on. None if the scan is faster."""
        n = len(query)
        each = measure_cost(n) + _SORT_COST
        if len(nodes) * SPANS[DEPTH - 1] * each < self.cost:
            return len(nodes) * 2 * _OPEN_COST
        sample = nodes[:: max(1, len(nodes) // _PROBE_NODES)].copy()
        leaves = self.tree.descend(point, radius, sample, DEPTH - 1, DEPTH)[0]
        ids = self._ids(self.tree.descend(point, radius, leaves, DEPTH, DEPTH + 1)[0])
        scale = len(nodes) / max(1, len(sample))
        cost = scale * ((len(sample) + len(leaves)) * _OPEN_COST + len(ids) * each)
        cost += min(scale * len(ids) * n, self.windows.count + len(self.windows.spans) * n) * _FETCH_COST
        if cost < self.cost:
            return cost
        tried = ids[:: max(1, len(ids) // 64)]
        hits = scale * len(ids) * len(measure(self.windows, tried, query, radius)[0]) / max(1, len(tried))
        return cost if cost < self.cost + hits * measure_cost(n) else None
