"""The matches of the hashed methods without an LSH index, whose size grows fast with k.

An exact search lists the windows that a method could keep, and only those are hashed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.compiled.threads import thread_map
from tsbench.distances.kernels.normalise import normalise
from tsbench.errors import UsageError
from tsbench.progress import progress
from tsbench.search_evaluation.runs import Bench, Finder
from tsbench.search_evaluation.settings import Setting
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.lsh.collisions import buckets_of, first_collisions, probes_of
from tsbench.subsequence.lsh.hashing import Family, draw_family, table_count
from tsbench.subsequence.lsh.monte_carlo import METHODS, Search, some_of
from tsbench.subsequence.windows import Windows

#: The most memory for the near windows of all queries, and for the keys of all their copies.
MAX_BYTES = 4e9
_STRICT_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    bench: Bench
    #: For each query, the windows that some setting would keep if they collided.
    near: list[Hits]
    #: The setting that looks up the most copies at each σr. At None, it looks up the query itself.
    groups: dict[float | None, Setting]

    def finder(self, hashes: int) -> Finder:
        """Hash the near windows as an index with so many hashes would."""
        bench, workload = self.bench, self.bench.workload
        family = draw_family(workload.length, workload.radius, workload.seed, hashes)

        def probes(number: int) -> np.ndarray:
            groups = [bench.search(setting, number).vectors for setting in self.groups.values()]
            return probes_of(bench.windows, family, groups)

        near = [ids for ids, _ in self.near]
        with progress(f"Hashing at k = {hashes}", sum(map(len, near)), "window") as bar:
            keys = thread_map(probes, range(len(near)), bench.jobs)
            firsts = first_collisions(
                bench.windows, family, near, keys, len(self.groups), bar.update, bench.jobs
            )

        def find(setting: Setting, number: int) -> Hits:
            search, group = bench.search(setting, number), list(self.groups).index(_group(setting))
            hits = some_of(self.near[number], firsts[number][:, group] < (setting.m or 1))
            hits = some_of(hits, search.keeps(hits))
            if search.method.strict:
                return some_of(hits, _near_copy(bench.windows, family, search, hits[0]))
            return hits

        return find


def _group(setting: Setting) -> float | None:
    return setting.sigma if setting.m else None


def neighbourhoods(bench: Bench, exact: Any, settings: Sequence[Setting]) -> Neighbourhoods:
    """What the hashed `settings` need, from an `exact` index or scan."""
    groups = {_group(setting): setting for setting in sorted(settings, key=lambda setting: setting.m or 0)}
    keepers = {setting if METHODS[setting.method].strict else setting.truth for setting in settings}
    tables = table_count(max(setting.hashes or 0 for setting in settings))
    size = 8 * tables * sum(setting.m or 1 for setting in groups.values()) * len(bench.ids)
    near = []
    with progress("Finding the near windows", len(bench.ids), "query") as bar:
        for number in range(len(bench.ids)):
            hits, kept = bench.nearby(exact, keepers, number)
            near.append(some_of(hits, np.any(kept, axis=0)))
            size += len(near[-1][0]) * (40 + 2 * len(groups))
            if size > MAX_BYTES:
                raise UsageError(
                    f"The queries' near windows and copies would take over {MAX_BYTES / 1e9:g} GB. "
                    "Use fewer queries, or a smaller radius, sigma or m."
                )
            bar.update()
    return Neighbourhoods(bench, near, groups)


def _near_copy(windows: Windows, family: Family, search: Search, ids: np.ndarray) -> np.ndarray:
    """For each id, whether one and the same copy both collides with it and lies within R of it."""
    vectors = search.vectors
    own, kept = buckets_of(windows, family.keys(vectors)), np.zeros(len(ids), bool)
    step = max(1, _STRICT_VALUES // max(windows.length, own.size // 16))
    for start in range(0, len(ids), step):
        rows = normalise(windows.values(ids[start : start + step]))
        squares = (rows**2).sum(axis=1)[:, None] + (vectors**2).sum(axis=1) - 2 * rows @ vectors.T
        within = squares <= search.radius**2
        close = np.flatnonzero(within.any(axis=1))
        collide = (buckets_of(windows, family.keys(rows[close]))[:, :, None] == own[:, None]).any(axis=0)
        kept[start + close] = (collide & within[close]).any(axis=1)
    return kept
