"""Run one search method on every query, and keep what the tables need of its matches."""

import time
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.corpus import Corpus
from tsbench.finding.labels import anchor_of, labels_at
from tsbench.search_evaluation.settings import SETTING_TYPES, Setting, Workload
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.lsh.defaults import BAND, COPIES, SIGMA
from tsbench.subsequence.lsh.monte_carlo import METHODS, Search, some_of
from tsbench.subsequence.trivial import GAP, representatives
from tsbench.subsequence.windows import Windows
from tsbench.tasks.task import Tables

NEAREST = 1000
#: The plots show this many queries, each with this many of its matches, drawn at random.
EXAMPLE_QUERIES, EXAMPLE_MATCHES = 3, 5
_RETIME_SECONDS = 5

#: The hits of a setting for the query with this number.
Finder = Callable[[Setting, int], Hits]


@dataclass(frozen=True, eq=False)
class Bench:
    """A workload made ready: its windows, and the ids of its queries."""

    workload: Workload
    corpus: Corpus
    windows: Windows
    ids: np.ndarray
    jobs: int | None

    def search(self, setting: Setting, number: int) -> Search:
        query, workload = normalise(self.windows.values(self.ids[number : number + 1]))[0], self.workload
        own = setting.m or COPIES, setting.sigma or SIGMA, workload.seed, setting.rule or BAND
        return Search(query, METHODS[setting.method], workload.radius, *own, number)

    def finder(self, index: Any) -> Finder:
        return lambda setting, number: self.search(setting, number).matches(index, self.jobs)

    def nearby(self, exact: Any, settings: Collection[Setting], number: int) -> tuple[Hits, list[np.ndarray]]:
        """The hits of one exact search that reaches as far as all the settings, and which each would keep."""
        searches = [self.search(setting, number) for setting in settings]
        hits = exact.within(searches[0].query, max(search.limit for search in searches), self.jobs)
        return hits, [search.keeps(hits) for search in searches]

    def apart(self, number: int, ids: np.ndarray) -> np.ndarray:
        """Which windows do not overlap the query. Only those are scored."""
        return np.abs(ids - self.ids[number]) >= self.windows.length

    def run(self, find: Finder, setting: Setting, *, timed: bool, detailed: bool) -> Tables:
        """The table `queries`, and if `detailed` also `matches` and `examples`, each after the setting."""
        counts, nearest, examples, times = [], [], [], []
        for number in range(len(self.ids)):
            hits, best, seconds = self._timed(find, setting, number)
            times.append(seconds if timed else np.nan)
            ids, distances = hits
            merged = best == np.arange(len(ids))
            others = merged.copy()
            others[best[np.abs(ids - self.ids[number]) <= GAP]] = False
            counts.append(
                {"matches": int(merged.sum())}
                | self._spread(number, ids[others], distances[others])
                | self._scored(number, setting, hits)
            )
            if detailed:
                nearest.append(self._nearest(number, ids[merged], distances[merged]))
                if number < EXAMPLE_QUERIES:
                    examples.append(self._examples(number, ids[others]))
        if timed and sum(times[1:]) < _RETIME_SECONDS:  # the first pass loaded kernels and read from disk
            times = [self._timed(find, setting, number)[2] for number in range(len(self.ids))]
        queries = self._places(np.arange(len(self.ids)), self.ids).assign(label=self._labels)
        tables = {"queries": queries.join(pd.DataFrame(counts).assign(ms=1000 * np.array(times)))}
        if detailed:
            numbers, places, distances, labels = map(np.concatenate, zip(*nearest, strict=True))
            tables["matches"] = self._places(numbers, places).assign(distance=distances, label=labels)
            tables["examples"] = pd.concat(examples, ignore_index=True)
        return {name: self._headed(table, setting) for name, table in tables.items()}

    def _timed(self, find: Finder, setting: Setting, number: int) -> tuple[Hits, np.ndarray, float]:
        """A query's hits, the position of the hit that represents each one's match, and the seconds taken."""
        began = time.perf_counter()
        hits = find(setting, number)
        return hits, representatives(self.windows, hits), time.perf_counter() - began

    @cached_property
    def _anchors(self) -> list[int]:
        return [anchor_of(self.corpus, start, self.windows.length) for start in self.ids]

    @cached_property
    def _labels(self) -> list[str]:
        return [self._labelled(number, self.ids[number : number + 1])[0] for number in range(len(self.ids))]

    @cached_property
    def _chances(self) -> list[float]:
        """The share of random windows that have each query's label: the agreement that comes by chance."""
        ids = np.sort(self.windows.ids(np.random.default_rng(0).integers(self.windows.count, size=2000)))
        return [(self._labelled(number, ids) == label).mean() for number, label in enumerate(self._labels)]

    def _labelled(self, number: int, ids: np.ndarray) -> np.ndarray:
        if self.corpus.segment:
            return self.corpus.symbols[self._classes(ids)]
        return labels_at(self.corpus, ids, self._anchors[number], self.windows.length)

    def _classes(self, ids: np.ndarray) -> np.ndarray:
        return self.corpus.beat_codes[ids // self.windows.length]

    def _spread(self, number: int, ids: np.ndarray, distances: np.ndarray) -> dict[str, float]:
        """The distances and beat types of the matches other than the query's own."""
        label = "" if self.corpus.segment else self._labels[number]
        return {
            "others": len(ids),
            "mean_distance": distances.mean() if len(ids) else np.nan,
            "std_distance": distances.std() if len(ids) else np.nan,
            "same_label": (self._labelled(number, ids) == label).sum() if label else np.nan,
            "label_share": self._chances[number] if label else np.nan,
        }

    def _scored(self, number: int, setting: Setting, hits: Hits) -> dict[str, float]:
        """How many windows were `found`, and how many of them are `right`.

        The methods share their coins, so whatever a sampled one keeps, `exact-sampled` keeps too.
        """
        ids, distances = some_of(hits, self.apart(number, hits[0]))
        if self.corpus.segment:
            own = self._classes(self.ids[number])
            members = (self.corpus.beat_codes == own).sum() - 1
            return {"found": len(ids), "right": (self._classes(ids) == own).sum(), "relevant": members}
        limit = np.inf if METHODS[setting.method].sampled else self.workload.radius
        return {"found": len(ids), "right": (distances <= limit).sum()}

    def _nearest(self, number: int, ids: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, ...]:
        if len(ids) > NEAREST:
            near = distances <= np.partition(distances, NEAREST)[NEAREST]
            ids, distances = ids[near], distances[near]
        order = np.argsort(distances, kind="stable")[:NEAREST]
        return np.full(len(order), number), ids[order], distances[order], self._labelled(number, ids[order])

    def _examples(self, number: int, ids: np.ndarray) -> pd.DataFrame:
        """Normalised values, a row for each sample. Curve 0 is the query."""
        random = np.random.default_rng([self.workload.seed, 5, number])
        chosen = random.choice(ids, min(len(ids), EXAMPLE_MATCHES), replace=False)
        values = normalise(self.windows.values(np.append(self.ids[number], chosen)))
        curves, samples = np.indices(values.shape).reshape(2, -1)
        return pd.DataFrame({"query": number, "curve": curves, "sample": samples, "value": values.ravel()})

    def _places(self, numbers: np.ndarray, ids: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"query": numbers} | self.corpus.places(ids))

    def _headed(self, table: pd.DataFrame, setting: Setting) -> pd.DataFrame:
        head = pd.DataFrame({"data": self.workload.name, **asdict(setting)}, index=table.index)
        return pd.concat([head.astype(SETTING_TYPES), table], axis=1)
