"""Answer queries over channels of any rates, each by the means that answers soonest."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from tsbench.errors import UsageError
from tsbench.finding.building.exact import exact_searcher
from tsbench.finding.channels import Names, choose_channels, some_of, spelled, tell_skipped
from tsbench.finding.corpus import Corpus
from tsbench.finding.events.competition import Bid, at_half_exclusion, winners
from tsbench.finding.hits import as_table, hit_columns
from tsbench.finding.index import CompleteIndex, Index, Request
from tsbench.finding.patterns.joined import join, joined_in
from tsbench.finding.patterns.legs import Leg, anchors_in, candidates, paced
from tsbench.finding.queries import Query, lengths_at, resampled
from tsbench.finding.times import Period, to_samples
from tsbench.progress import log, progress
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.lsh.defaults import RADIUS
from tsbench.subsequence.windows import MAX_SAMPLES, Windows, check_length

#: A length in samples, and the numbers of the channels in which a query lasts so long.
Group = tuple[int, tuple[int, ...]]
Search = TypeVar("Search")


@dataclass(frozen=True, eq=False)
class Answer:
    """The hits of one query, or the events of all the named examples."""

    queries: list[Query]
    table: pd.DataFrame
    #: The id and length of the window in each row.
    ids: np.ndarray
    lengths: np.ndarray
    #: The table's distances are those of windows of this length.
    length: int
    #: For named examples under the default exclusion: the distances of the events that half of it leaves.
    denser: np.ndarray | None = None

    @property
    def events(self) -> np.ndarray:
        return self.ids + (self.table["event"] - self.table["start"]).to_numpy()

    @property
    def size(self) -> int:
        """The samples of such a window, in all its channels."""
        return self.length * self.queries[0].channel_count


class Finder:
    """`build` is True to build any index that is missing, False never to, and None where that saves time."""

    def __init__(
        self,
        corpus: Corpus,
        queries: list[Query],
        channels: Names,
        records: Names,
        build: bool | None,
        period: Period,
    ) -> None:
        if (count := queries[0].channel_count) > 1:
            own = next((query.joined for query in queries if query.joined), ())
            corpus = joined = join(corpus, own, count, channels, records)
            channels = sorted(set(joined.names[joined.members[:, 0]]))
        elif joined_in(corpus, channels):
            raise UsageError(
                "--channels joins several channels, and the query has one. Give it as many, as in "
                "208:MLII+V1@1221.6s, or put commas between channels that are to be searched one by one."
            )
        self.corpus, self.period = corpus, period
        self._channels, self._records, self._build = channels, records, build
        self._groups: dict[tuple, list[Group]] = {}
        self._indexes: dict[tuple[Group, bool], tuple[Index, Windows]] = {}
        self._told: set[Group] = set()
        self._uses = Counter(group for query in queries for group in self.groups_of(query))

    def channels_of(self, query: Query) -> np.ndarray:
        """The numbers of the channels in which a query is sought."""
        return np.sort(np.concatenate([channels for _, channels in self.groups_of(query)]))

    def answer(self, queries: list[Query], request: Request) -> Answer:
        """For one query without a name, or for named examples, which compete."""
        corpus, (length, channels) = self.corpus, self.groups_of(queries[0])[0]
        first = resampled(queries[0], corpus.rates[channels[0]], length)
        plain = not request.matching.options and first.channel_count == 1
        legs, found = (self._indexed if plain else self._scanned)(queries, request, first)
        denser = None
        if first.example or not plain:
            pairs = zip(legs, found, strict=True)
            bids = [Bid(hits, leg.query.anchor, leg.scale, leg.exclusion) for leg, hits in pairs]
            found = winners(bids, corpus.offsets, request.top, request.jobs)
            if first.example and request.exclusion is None and request.top is None:
                denser = at_half_exclusion(bids, corpus.offsets, request.jobs)
        shares = [(leg, hits) for leg, hits in zip(legs, found, strict=True) if len(hits[0])]
        parts = [self._columns(leg, hits, request) for leg, hits in shares or [(legs[0], found[0])]]
        columns = parts[0]
        if not plain or first.example or len(parts) > 1:  # one search of an index comes ranked
            columns = {name: np.concatenate([part[name] for part in parts]) for name in columns}
            order = np.lexsort((columns["id"], columns["distance"]))[: request.top]
            columns = {name: column[order] for name, column in columns.items()}
        ids, lengths = columns.pop("id"), columns.pop("length")
        return Answer(queries, as_table(columns), ids, lengths, length, denser)

    def _columns(self, leg: Leg, hits: Hits, request: Request) -> dict[str, np.ndarray]:
        anchors = anchors_in(leg, hits[0], request.matching, request.jobs)
        columns = hit_columns(self.corpus, hits, leg.query, anchors, leg.scale, leg.stretch)
        return columns | {"id": hits[0], "length": np.full(len(hits[0]), leg.query.length)}

    def _indexed(self, queries: list[Query], request: Request, first: Query) -> tuple[list[Leg], list[Hits]]:
        """One channel at one pace under the Euclidean distance, for which there may be an index."""
        legs, found, plan = [], [], self._plan(queries, request, first)
        widest = max(exclusion for *_, exclusion in plan)
        for query, group, scale, exclusion in one_by_one(plan, "example"):
            asked = request if scale == 1 else _scaled(request, scale, first.fs)
            index, among = self._index(group, asked)
            legs.append(Leg(query, group[1], among, scale, exclusion))
            if query.example:
                found.append(index.candidates(query, asked, among, widest))
            else:
                found.append(index.search(query, asked, among))
        return legs, found

    def _scanned(self, queries: list[Query], request: Request, first: Query) -> tuple[list[Leg], list[Hits]]:
        legs: list[Leg] = []
        for query, (length, channels), scale, exclusion in self._plan(queries, request, first):
            lengths = request.matching.lengths(length)
            among = self.period.narrow(self.corpus, self.corpus.windows(min(lengths), channels))
            legs += paced(self.corpus, Leg(query, channels, among, scale, exclusion), request)
            if (length, channels) not in self._told:
                self._told.add((length, channels))
                steps = (
                    f" to {max(lengths):,} samples, at {len(lengths)} lengths" if lengths[1:] else " samples"
                )
                names = some_of(self.corpus.names[list(channels)])
                log.info(f"Searching {among.count:,} windows of {min(lengths):,}{steps} ({names}) by a scan.")
        return legs, candidates(self.corpus, legs, request, first)

    def _plan(
        self, queries: list[Query], request: Request, first: Query
    ) -> list[tuple[Query, Group, float, int]]:
        """Each query at each rate, with its scale and its exclusion, which is the same time at every rate."""
        pairs = [(query, group) for query in queries for group in self.groups_of(query)]
        rates = self.corpus.rates[[channels[0] for _, (_, channels) in pairs]]
        ratios, lengths = np.nan_to_num(rates / first.fs, nan=1), np.array([group[0] for _, group in pairs])
        exclusion = (lengths / ratios).min() // (2 if first.example or request.matching.stretch else 4)
        if request.exclusion is not None:
            exclusion = min(to_samples(request.exclusion, first.fs, "exclusion"), MAX_SAMPLES)
        return [
            (
                replace(resampled(query, fs, group[0]), fs=fs),
                group,
                math.sqrt(first.length / group[0]),
                min(round(exclusion * ratio), MAX_SAMPLES),
            )
            for (query, group), fs, ratio in zip(pairs, rates.tolist(), ratios.tolist(), strict=True)
        ]

    def groups_of(self, query: Query) -> list[Group]:
        """The channels to search, by rate. The query's own rate comes first, or else the commonest."""
        corpus, names = self.corpus, self._channels
        if names is None and query.channel is not None:
            names = spelled(query.channel, corpus.names, every_case=True) or None
        key = (repr(names), query.length, repr(query.fs))
        if key not in self._groups:
            chosen = choose_channels(corpus, names, self._records)
            if not any(known[0] == key[0] for known in self._groups):
                tell_skipped(corpus, chosen, self._records)
            lengths = lengths_at(query, corpus, chosen)
            groups = [(int(n), tuple(chosen[lengths == n].tolist())) for n in np.unique(lengths)]
            groups.sort(key=lambda group: (group[0] != query.length, -corpus.sizes[list(group[1])].sum()))
            self._groups[key] = self._usable(groups)
            self._tell_rates(query, self._groups[key])
        return self._groups[key]

    def _usable(self, groups: list[Group]) -> list[Group]:
        """Of several rates, those at which a window fits somewhere in the period."""
        corpus = self.corpus
        longest = corpus.longest_runs
        usable = [group for group in groups if 2 <= group[0] <= longest[list(group[1])].max()]
        if not usable:
            check_length(groups[0][0])
            return groups[:1]  # and the corpus will say that nothing fits
        if skipped := sum(len(channels) for _, channels in set(groups) - set(usable)):
            log.warning(
                f"Skipped {skipped:,} channels at other rates: no window of that duration fits in them."
            )
        if len(usable) > 1:
            usable = [
                g for g in usable if np.diff(self.period.runs(corpus, g[1])).max(initial=0) >= g[0]
            ] or usable
        return usable

    def _tell_rates(self, query: Query, groups: list[Group]) -> None:
        others = [f"{self.corpus.rates[c[0]]:g} Hz ({n:,} samples)" for n, c in groups if n != query.length]
        if others:
            scale = f" Distances are scaled to windows of {groups[0][0]:,} samples." * (len(groups) > 1)
            log.warning(f"Resampled the query from {query.fs:g} Hz to {', '.join(others)}.{scale}")

    def _index(self, group: Group, request: Request) -> tuple[Index, Windows]:
        """An index of whole channels, which later runs can use too, and its windows within the period."""
        key = (group, request.method == "exact")
        if key not in self._indexes:
            corpus, (length, channels) = self.corpus, group
            windows = corpus.windows(length, channels)
            among, fs = self.period.narrow(corpus, windows), float(corpus.rates[channels[0]])
            if request.method == "exact":
                uses = self._uses[group] * among.count // windows.count
                searcher = exact_searcher(corpus, windows, uses, self._build, request.jobs)
                index: Index = CompleteIndex(corpus, windows, fs, searcher)
                means = searcher.means
            else:
                from tsbench.finding.hashed import hashed_index

                radius = request.radius_at(length)
                index = hashed_index(
                    corpus, windows, fs, RADIUS if radius is None else radius, request.seed, request.jobs
                )
                means = "with an index"
            self._indexes[key] = index, among
            names = some_of(corpus.names[list(channels)])
            log.info(f"Searching {among.count:,} windows of {length:,} samples ({names}) {means}.")
        return self._indexes[key]


def one_by_one(searches: list[Search], unit: str) -> Iterator[Search]:
    """With a progress bar if there are several. A single search may have its own."""
    if len(searches) == 1:
        yield searches[0]
        return
    with progress("Searching", len(searches), unit) as bar:
        for search in searches:
            yield search
            bar.update()


def _scaled(request: Request, scale: float, fs: float) -> Request:
    """The request for windows of another length, whose distances `scale` brings to those at the rate `fs`."""
    radius = request.radius
    if radius is None and request.correlation is None and request.method != "exact":
        radius = RADIUS
    exclusion = request.exclusion
    if exclusion is not None:
        exclusion = round(to_samples(exclusion, fs, "exclusion") / scale**2)
    return replace(request, radius=radius and radius / scale, exclusion=exclusion)
