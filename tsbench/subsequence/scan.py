"""Exact search without an index: one pass over the samples, at a cost that hardly depends on them.

A filter proposes windows, and each is measured in float64. Queries of several lengths share a pass. Where
squared distances add over c channels to at most r², some channel has at most r² / c. So each is filtered
alone, and a window that passes in any is measured in all.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.progress import progress
from tsbench.subsequence.distance import EuclideanGauge, Hits, measure, measure_cost
from tsbench.subsequence.filtering import BlockFilter
from tsbench.subsequence.fourier import BLOCKS, block_size
from tsbench.subsequence.selection import Best, Target, Within
from tsbench.subsequence.windows import Windows, covered, windows_in

#: A task's samples, times its channels and the root of its queries.
_TASK_SAMPLES = 2**21
#: Nanoseconds of one core for each sample of a block. Only its ratio to other costs matters.
_SAMPLE_COST = 0.8
#: A job that `measure` alone finishes within this many nanoseconds is not worth loading the FFT for.
_SMALL_JOB = 1e7
#: Lengths share blocks if the longest is at most so many times the shortest.
_SPREAD = 2.5


@dataclass(frozen=True, eq=False)
class Scan:
    windows: Windows
    means = "by a scan"

    def within(self, query: np.ndarray, radius: float, jobs: int | None = None) -> Hits:
        """Every window within `radius` of a normalised query, by ascending id."""
        selection = Within(radius)
        self.search(query, selection, jobs)
        return selection.hits()

    def among(self, windows: Windows) -> "Scan":
        return Scan(windows)

    @cached_property
    def cost(self) -> float:
        """Roughly, the nanoseconds of one core that a search takes before it measures its hits."""
        n, counts = self.windows.length, self.windows.spans[:, 1] - self.windows.spans[:, 0]
        by_blocks = np.ceil(counts / (block_size(n) - n + 1)) * block_size(n) * _SAMPLE_COST
        small = self.windows.count * measure_cost(n) <= _SMALL_JOB
        return float(np.minimum(np.inf if small else by_blocks, counts * measure_cost(n)).sum())

    def search(self, query: np.ndarray, selection: Within, jobs: int | None = None) -> None:
        scan_one(Target(self.windows, query, selection), jobs)


def scan_one(target: Target, jobs: int | None, seeded: bool = False) -> None:
    """Fill a target's selection. A `seeded` one is what an index has left, with a good radius."""
    thread_map(lambda task: task(), list(_tasks([target], jobs, seeded)), jobs)


def scan_together(targets: Sequence[Target], jobs: int | None = None) -> None:
    """Fill each target's selection. They all have the same samples and channels."""
    tasks = list(_tasks(targets, jobs, False))
    with progress("Scanning", len(tasks), "part") as bar:
        thread_map(lambda task: (task(), bar.update()), tasks, jobs)


def _tasks(targets: Sequence[Target], jobs: int | None, seeded: bool) -> Iterator[Callable[[], Any]]:
    targets, small = [target for target in targets if target.windows.count], 0 if seeded else _SMALL_JOB
    while targets:
        least = max(target.windows.length for target in targets) / _SPREAD
        shared = _Pass([target for target in targets if target.windows.length >= least], small)
        if not seeded:
            shared.seed()
        yield from shared.tasks(core_count(jobs))
        targets, seeded = [target for target in targets if target.windows.length < least], True


class _Pass:
    """One pass over the samples, for targets of like lengths."""

    def __init__(self, targets: list[Target], small: float) -> None:
        self._targets, self._first = targets, targets[0].windows
        lengths = [target.windows.length for target in targets]
        self._size, longest = block_size(max(lengths)), max(lengths)
        runs = covered(
            np.vstack([windows.spans + np.array([0, windows.length - 1]) for windows, _, _ in targets])
        )
        starts = windows_in(self._first.samples, runs, min(lengths))
        #: For each target, whether every start is that of one of its windows.
        self._whole = [target.windows.count == starts.count for target in targets]
        pieces = starts.pieces(self._size - longest + 1)
        costs = (pieces[:, 1] - pieces[:, 0]) * measure_cost(longest)
        worthwhile = (costs > self._size * _SAMPLE_COST) & (costs.sum() * len(targets) > small)
        blocks, self._loose = pieces[worthwhile], Windows(starts.samples, longest, pieces[~worthwhile])
        ends = runs[np.searchsorted(runs[:, 0], blocks[:, 0], side="right") - 1, 1]
        self._blocks = np.column_stack([blocks, np.minimum(blocks[:, 1] + longest - 1, ends) - blocks[:, 0]])
        channels = zip(*(np.atleast_2d(target.query) for target in targets), strict=True)
        self._filters = [BlockFilter(queries, self._size) for queries in channels if len(blocks)]

    def seed(self) -> None:
        """For the best few, two samples from all over the recordings find a radius that few windows meet."""
        windows, query, best = self._targets[0]
        if isinstance(best, Best) and (len(self._blocks) or len(self._targets) > 1):
            stride = max(1, windows.count // (100 * min(best.count, 1000)))
            best.tighten(measure(windows, windows.ids(np.arange(0, windows.count, stride)), query))
            ids = self._passing(self._blocks[:: max(64, len(self._blocks) // 512)])[0]
            if len(ids) * measure_cost(windows.length) < len(self._blocks) * self._size * _SAMPLE_COST / 4:
                best.tighten(measure(windows, ids[windows.holds(ids)], query, best.radius))

    def tasks(self, cores: int) -> Iterator[Callable[[], Any]]:
        blocks, loose, samples = self._blocks, self._loose, _TASK_SAMPLES / len(self._targets) ** 0.5
        most = min(samples / (self._size * max(1, len(self._filters))), len(blocks) / cores)
        share = BLOCKS * int(most / BLOCKS + 1)
        for start in range(0, len(blocks), share):
            yield partial(self._scan, blocks[start : start + share])
        share = int(samples * _SAMPLE_COST / measure_cost(loose.length)) + 1
        for start in range(0, loose.count, share):
            yield partial(self._measure, loose.part(start, start + share))

    def _passing(self, blocks: np.ndarray) -> list[np.ndarray]:
        """For each target, the ascending ids that pass in some channel."""
        if not len(blocks):
            return [blocks[:, 0]] * len(self._targets)
        radii = np.array([target.selection.radius for target in self._targets])
        radii *= (1 + 1e-12) / np.sqrt(len(self._filters))
        channels = zip(self._filters, self._first.in_channels(blocks[:, 0]), strict=True)
        found = [one.passing(self._first.samples, blocks, starts, radii) for one, starts in channels]
        return found[0] if len(found) == 1 else [_union(parts) for parts in zip(*found, strict=True)]

    def _scan(self, blocks: np.ndarray) -> None:
        horizon = max(target.selection.horizon for target in self._targets)
        self._offer(self._passing(blocks[blocks[:, 0] <= horizon]))

    def _measure(self, part: Windows) -> None:
        self._offer([part.ids(np.arange(part.count))] * len(self._targets))

    def _offer(self, found: list[np.ndarray]) -> None:
        for (windows, query, selection), ids, whole in zip(self._targets, found, self._whole, strict=True):
            selection.offer(EuclideanGauge(windows, query), ids if whole else ids[windows.holds(ids)])


def _union(parts: Sequence[np.ndarray]) -> np.ndarray:
    ids = np.sort(np.concatenate(parts).astype(np.int64), kind="stable")  # it merges the ascending parts
    return ids[np.diff(ids, prepend=-1) > 0]
