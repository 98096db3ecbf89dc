"""Finer and finer bounds rule out smaller and smaller groups of windows, and the rest are measured."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tsbench.compiled.threads import thread_map
from tsbench.distances.elastic import Recurrence
from tsbench.distances.parameters import radius
from tsbench.progress import progress
from tsbench.subsequence.scan import scan_together
from tsbench.subsequence.selection import Best, Limit, Target, ranked
from tsbench.subsequence.warping.bound import GroupBound
from tsbench.subsequence.warping.gauge import WarpedGauge
from tsbench.subsequence.warping.groups import Groups, groups_of
from tsbench.subsequence.windows import Windows

#: The windows in a group and the samples in a column, for each bound in turn.
_LEVELS = ((32, 8), (8, 4), (4, 1))
#: A bound is used if a window is this many groups long.
_LEAST_GROUPS = 4
_TASK_WINDOWS = 2**18
#: A search for the best few first takes so many of a task's most promising groups, then ever more.
_FIRST_GROUPS, _GROWTH = 8, 4


def search_warped(targets: Sequence[Target], recurrence: Recurrence, jobs: int | None = None) -> None:
    """Fill each target's selection. The recurrence must cost at least what DTW does, with squared costs."""
    searches = [_Cascade(target, recurrence) for target in targets]
    _start_from_euclidean(searches, jobs)
    tasks = [
        (search, start, _TASK_WINDOWS // search.gauge.channel_count)
        for search in searches
        for start in range(0, search.windows.count, _TASK_WINDOWS // search.gauge.channel_count)
    ]
    with progress("Searching", sum(search.windows.count for search in searches), "window") as bar:

        def work(number: int) -> None:
            search, start, count = tasks[number]
            search.run(part := search.windows.part(start, start + count))
            bar.update(part.count)

        # In any fixed order, the windows that would have tightened the radius might all come last.
        thread_map(work, np.random.default_rng(0).permutation(len(tasks)).tolist(), jobs)


def _start_from_euclidean(searches: list["_Cascade"], jobs: int | None) -> None:
    """The best few under the Euclidean distance are found at once, and give the first radius."""
    limit, guides = Limit(np.inf), []
    for search in searches:
        if isinstance(best := search.selection, Best):
            selection = Best(best.count, 2 * best.exclusion, best.offsets, limit, best.scale)
            guides.append((search, best, Target(search.windows, search.gauge.query, selection)))
    scan_together([guide for _, _, guide in guides], jobs)
    for search, best, guide in guides:
        ids, _ = ranked(guide.selection.hits(), 2 * best.exclusion, best.offsets, best.count)
        best.tighten(search.gauge.measure(np.sort(ids), best.radius))


class _Cascade:
    def __init__(self, target: Target, recurrence: Recurrence) -> None:
        self.windows, self.selection = target.windows, target.selection
        self.gauge = WarpedGauge(target.windows, target.query, recurrence)
        self._levels = [level for level in _LEVELS if _LEAST_GROUPS * level[0] <= self.windows.length]
        self._bound = lru_cache(maxsize=16)(lambda *settings: GroupBound(target.query, *settings))

    def run(self, part: Windows) -> None:
        self._descend(*groups_of(part), 0)

    def _descend(self, groups: Groups, moments: np.ndarray, depth: int) -> None:
        selection = self.selection
        if depth == len(self._levels):
            selection.offer(self.gauge, groups.cut(1).ids)
            return
        bound = self._bound(self._reach(), *self._levels[depth])
        groups = groups.cut(bound.size)
        bounds = bound.of(self.windows, groups, moments, selection.radius)
        rows = np.flatnonzero(bounds <= selection.radius)
        count = _FIRST_GROUPS if isinstance(selection, Best) else len(rows)
        rows = rows[np.argsort(bounds[rows])] if len(rows) > count else rows
        while len(rows):
            self._descend(groups.take(np.sort(rows[:count])), moments, depth + 1)
            rows, count = rows[count:][bounds[rows[count:]] <= selection.radius], count * _GROWTH

    def _reach(self) -> int:
        """The band, or as far as a path within the radius can stray if each move off the diagonal costs."""
        recurrence = self.gauge.recurrence
        reach = radius(recurrence.window, self.windows.length)
        if recurrence.step:
            reach = int(min(reach, min(self.selection.radius, 1e15) ** 2 / (2 * recurrence.step) + 1e-6))
        return reach
