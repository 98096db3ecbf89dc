"""The index that answers by the search paper's methods, and so may miss a window."""

from dataclasses import dataclass

import numpy as np

from tsbench.errors import UsageError
from tsbench.finding.building.lsh import open_lsh
from tsbench.finding.corpus import Corpus
from tsbench.finding.index import Index, Request
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.lsh.monte_carlo import Search, method_named, some_of
from tsbench.subsequence.lsh.tables import LshIndex
from tsbench.subsequence.windows import Windows


@dataclass(frozen=True, eq=False, repr=False)
class HashedIndex(Index):
    searcher: LshIndex
    kind = "lsh"

    def _hits(self, query: np.ndarray, among: Windows, exclusion: int, request: Request) -> Hits:
        if not (method := method_named(request.method)).hashed:
            raise UsageError(f"The method {request.method!r} needs an index built with kind='exact'.")
        radius = self.searcher.radius if request.radius is None else request.radius
        if radius > self.searcher.radius:
            raise UsageError(
                f"This LSH index was built for a radius of {self.searcher.radius:g}, and would miss hits "
                f"at {radius:g}. Build one with radius={radius:g}, or use an exact index."
            )
        search = Search(query, method, radius, request.m, request.sigma, request.seed)
        hits = search.matches(self.searcher, request.jobs)
        return some_of(hits, among.holds(hits[0]))


def hashed_index(
    corpus: Corpus, windows: Windows, fs: float, radius: float, seed: int, jobs: int | None
) -> HashedIndex:
    searcher = open_lsh(corpus, windows, radius, seed, jobs)
    return HashedIndex(corpus, windows, fs, searcher, seed=seed, jobs=jobs)
