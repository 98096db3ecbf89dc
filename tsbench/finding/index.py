"""An index over named recordings: it takes a query as users give one, and answers with the table of hits."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tsbench.compiled.threads import core_count
from tsbench.errors import UsageError, check_whole
from tsbench.finding.corpus import Corpus
from tsbench.finding.hits import hits_table, without_flats
from tsbench.finding.patterns.matching import Matching
from tsbench.finding.queries import Query, query_from_place, query_from_values, resampled
from tsbench.finding.times import Duration, to_samples
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.lsh.defaults import COPIES, SIGMA
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.selection import Best, Within, ranked
from tsbench.subsequence.windows import MAX_SAMPLES, Windows


@dataclass(frozen=True)
class Request:
    """What to keep of a search. With `top` and `radius`, the nearest `top` within the radius."""

    top: int | None = None
    radius: float | None = None
    exclusion: Duration | None = None
    include_self: bool = False
    #: "exact", or one of the methods that use an LSH index, with its settings.
    method: str = "exact"
    m: int = COPIES
    sigma: float = SIGMA
    seed: int = 0
    jobs: int | None = None
    #: The least correlation, in place of a radius.
    correlation: float | None = None
    matching: Matching = field(default_factory=Matching)

    def __post_init__(self) -> None:
        if self.top is not None:
            check_whole("The number of hits", self.top, 1)
        if self.radius is not None and not (isinstance(self.radius, Real) and self.radius >= 0):
            raise UsageError(f"The radius must be a number from 0 up, not {self.radius!r}.")
        if self.correlation is not None:
            if not (isinstance(self.correlation, Real) and 0 <= float(self.correlation) <= 1):
                raise UsageError(f"The correlation must be from 0 to 1, as 0.9 is, not {self.correlation!r}.")
            if self.radius is not None:
                raise UsageError("Give a radius or a correlation, not both: they are one threshold.")
        core_count(self.jobs)

    def radius_at(self, size: int) -> float | None:
        """The threshold as a distance between windows of so many samples, in all their channels."""
        return self.radius if self.correlation is None else math.sqrt(2 * size * (1 - self.correlation))

    def by_radius(self, query: Query) -> tuple["Request", bool]:
        """The same with no correlation, and whether flat windows must then be taken out of its hits.

        A flat window is as near as one that correlates by 0.5, and correlates with nothing.
        """
        if self.correlation is None:
            return self, False
        radius = self.radius_at(query.values.size) or 0.0
        flats = radius**2 >= (query.values**2).sum() * (1 - 1e-9)
        return replace(self, top=None if flats else self.top, radius=radius, correlation=None), flats


def away_from(corpus: Corpus, place: int | None, reach: int, windows: Windows, shift: int = 0) -> Windows:
    """Without those in the channel of `place` that start within `reach` of it, once it is shifted."""
    if place is None:
        return windows
    channel = corpus.channel_of(np.array(place))
    first, stop = corpus.offsets[channel : channel + 2]
    return windows.without(*np.clip([place + shift - reach, place + shift + reach + 1], first, stop))


@dataclass(frozen=True, eq=False, repr=False)
class Index(ABC):
    """The windows of one length in some recordings, ready to search. `tsbench.build_index` makes one."""

    corpus: Corpus
    windows: Windows
    #: The rate that all the searched channels share. NaN if it is unknown.
    fs: float
    _: KW_ONLY
    seed: int = 0
    jobs: int | None = None
    kind: ClassVar[str]

    @abstractmethod
    def _hits(self, query: np.ndarray, among: Windows, exclusion: int, request: Request) -> Hits:
        """Enough of the windows `among`, by ascending id, to rank."""

    @property
    def length(self) -> int:
        return self.windows.length

    def __len__(self) -> int:
        return self.windows.count

    def __repr__(self) -> str:
        return f"<{self.kind} index of {self.corpus.name}: {len(self):,} windows of {self.length:,} samples>"

    def within(
        self, query: Any, radius: float, exclusion: Duration | None = None, **options: Any
    ) -> pd.DataFrame:
        """The hits within `radius` of the query, nearest first.

        `query` is `length` values, or a place such as "208:MLII@1221.6s". `exclusion` drops a hit that starts
        within so many samples of a nearer, kept hit: a quarter of the length by default, and none at 0.

        Options: `fs`, the rate of values that need resampling; `include_self`, to keep a place's own window;
        and on an LSH index `method` ("lsh" or "mc"), `m` and `sigma`.
        """
        if radius is None:
            raise UsageError("`within` needs a radius. `top` finds the nearest hits at any distance.")
        return self._answer(query, None, radius, exclusion, **options)

    def top(self, query: Any, k: int = 10, exclusion: Duration | None = None, **options: Any) -> pd.DataFrame:
        """The `k` nearest hits, or all if there are fewer. An LSH index looks no farther than its radius."""
        if k is None:
            raise UsageError("`top` needs the number of hits. `within` finds all of those within a radius.")
        return self._answer(query, k, None, exclusion, **options)

    def search(self, query: Query, request: Request, among: Windows | None = None) -> Hits:
        """The ids and distances that `request` keeps, nearest first, for a query of this length."""
        exclusion = self.length // 4
        if request.exclusion is not None:
            exclusion = min(to_samples(request.exclusion, self.fs, "exclusion"), MAX_SAMPLES)
        among = self.windows if among is None else among
        if not request.include_self:
            among = away_from(self.corpus, query.place, max(exclusion, self.length // 4), among)
        hits = self.candidates(query, request, among, exclusion)
        return ranked(hits, exclusion, self.corpus.offsets, request.top)

    def candidates(self, query: Query, request: Request, among: Windows, exclusion: int) -> Hits:
        """Enough windows to rank under this exclusion, by ascending id."""
        request, flats = request.by_radius(query)
        hits = self._hits(query.values, among, exclusion, request)
        return without_flats(self.corpus, hits, query.values) if flats else hits

    def _answer(
        self,
        query: Any,
        top: int | None,
        radius: float | None,
        exclusion: Duration | None,
        *,
        fs: float | None = None,
        include_self: bool = False,
        method: str | None = None,
        m: int = COPIES,
        sigma: float = SIGMA,
    ) -> pd.DataFrame:
        method = str(method or self.kind).lower()
        request = Request(top, radius, exclusion, include_self, method, m, sigma, self.seed, self.jobs)
        asked = self._fitted(query, fs)
        return hits_table(self.corpus, self.search(asked, request), asked)

    def _fitted(self, given: Any, fs: float | None) -> Query:
        """The query at this index's rate. Values that come without a rate are taken to have it."""
        if isinstance(given, str):
            query = query_from_place(self.corpus, given, self.length, self.fs)
        else:
            query = query_from_values(given, fs)
        if query.channel_count > 1:
            raise UsageError("An index holds single channels. tsbench.find takes a query of several.")
        length = len(query.values)
        if not math.isnan(query.fs):
            if math.isnan(self.fs):
                raise UsageError("The recordings' rate is unknown. Give `fs` to load_signals, or none here.")
            length = int(length * self.fs / query.fs + 0.5)
        # At a lower rate, no whole number of samples may last exactly as long as a window.
        if length != self.length and not abs(len(query.values) - self.length * query.fs / self.fs) < 1:
            raise UsageError(
                f"The query lasts {length:,} samples, and this index holds windows of {self.length:,}. "
                "Cut the query, build an index of its length, or call tsbench.find, which needs none."
            )
        return resampled(query, self.fs, self.length)


@dataclass(frozen=True, eq=False, repr=False)
class CompleteIndex(Index):
    """It misses no window, by a scan or with the exact index."""

    searcher: Scan
    kind = "exact"

    def _hits(self, query: np.ndarray, among: Windows, exclusion: int, request: Request) -> Hits:
        if request.method != "exact":
            raise UsageError(f"The method {request.method!r} needs an index built with kind='lsh'.")
        radius = math.inf if request.radius is None else request.radius
        selection = Within(radius)
        if request.top is not None and request.top < among.count:
            selection = Best(int(request.top), exclusion, self.corpus.offsets, radius)
        searcher = self.searcher if among is self.windows else self.searcher.among(among)
        searcher.search(query, selection, request.jobs)
        return selection.hits()
