"""Which hits a search keeps: all within a radius, or the best few, and none too close to a nearer one.

A search reads `radius` from its selection as it goes and hands over what it finds, from any thread.
"""

import threading
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.errors import UsageError
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.windows import Windows

MAX_HITS = 50_000_000
#: Nanoseconds between two readings of the radius, and by how many times they grow while it stays the same.
_STEP_COST, _LONGEST_STEP = 1.3e6, 32
#: So many hits are held before any is let go.
_LEAST_ROOM = 2**14
NO_HITS: Hits = (np.empty(0, np.int64), np.empty(0))


class Gauge(Protocol):
    """The distance of windows from one query."""

    @property
    def cost(self) -> float:
        """Roughly, the nanoseconds for one window."""

    def measure(self, ids: np.ndarray, radius: float) -> Hits:
        """Those of `ids` within `radius`, in the order given."""


class Limit:
    """What the selections of queries that compete have in common: a radius, and the room for hits."""

    def __init__(self, radius: float) -> None:
        self.radius, self.held, self.lock = float(radius), 0, threading.RLock()


class Within:
    """Every window within a radius. A distance is multiplied by `scale` to compare it with a `Limit`."""

    #: No window with a later id is wanted.
    horizon: float = np.inf

    def __init__(self, radius: float | Limit, scale: float = 1) -> None:
        self._limit, self.scale = radius if isinstance(radius, Limit) else Limit(radius), scale
        self._parts: list[Hits] = []
        self._count = 0

    @property
    def radius(self) -> float:
        # Scaling there and back must not lose a hit at the very limit.
        return self._limit.radius if self.scale == 1 else self._limit.radius / self.scale * (1 + 2.0**-50)

    def offer(self, gauge: Gauge, ids: np.ndarray) -> None:
        """Measure some windows, by ascending id, and keep those within the radius. Offer none twice."""
        start, least = 0, int(_STEP_COST // gauge.cost) + 1
        step = least
        while start < len(ids) and ids[start] <= self.horizon:
            radius = self.radius
            self._add(gauge.measure(ids[start : start + step], radius))
            start, step = (
                start + step,
                min(2 * step, _LONGEST_STEP * least) if radius == self.radius else least,
            )

    def hits(self) -> Hits:
        """What was kept, by ascending id."""
        return _merged(self._parts)

    def _add(self, hits: Hits) -> None:
        if len(hits[0]):
            with self._limit.lock:
                self._parts.append(hits)
                self._hold(len(hits[0]))
                self._make_room()
                if self._limit.held > MAX_HITS:
                    raise UsageError(
                        f"More than {MAX_HITS:,} windows would have to be ranked. "
                        "Use a smaller radius, or ask for fewer hits."
                    )

    def _hold(self, more: int) -> None:
        self._count += more
        self._limit.held += more

    def _make_room(self) -> None:
        """Let go of hits that are no longer needed."""


class Best(Within):
    """Enough windows for `ranked` to give its first `count`. The radius shrinks as hits arrive."""

    def __init__(
        self,
        count: int,
        exclusion: int,
        offsets: np.ndarray,
        radius: float | Limit = np.inf,
        scale: float = 1,
    ) -> None:
        super().__init__(radius, scale)
        self.count, self.exclusion, self.offsets = count, exclusion, offsets
        #: The distance and the id of the last window, in the order of `ranked`, that may be needed.
        self._last = (np.inf, np.inf)
        #: Each part's hits that lie well apart, which are all that `tighten` needs, and how many are new.
        self._witnesses: list[Hits] = []
        self._news, self._due, self._room = 0, count, _LEAST_ROOM

    def tighten(self, hits: Hits) -> None:
        """Learn a radius from some windows, by ascending id, without keeping them.

        No kept hit can drop two windows that are over twice the exclusion apart. So if `count` such windows
        lie within a radius, at least `count` hits are kept within it, whatever else is found.
        """
        self._end_at(_apart(hits, 2 * self.exclusion, self.offsets), self.count)

    def hits(self) -> Hits:
        return _merged([self._needed(part) for part in self._parts])

    def _end_at(self, hits: Hits, count: int) -> None:
        """Nothing is needed that ranks after the first `count` of these, which come by ascending id."""
        ids, distances = hits
        if len(ids) >= count:
            radius = float(np.partition(distances, count - 1)[count - 1])
            last = int(ids[distances == radius][count - 1 - np.count_nonzero(distances < radius)])
            with self._limit.lock:
                self._last = min(self._last, (radius, last))
                self._limit.radius = min(self._limit.radius, radius * self.scale)
                self.horizon = np.inf if self._last[0] else self._last[1]

    def _needed(self, hits: Hits) -> Hits:
        (ids, distances), (radius, last) = hits, self._last
        needed = distances <= self.radius
        if len(ids) and ids[-1] > last:  # ties go to the earliest
            needed &= (distances < radius) | (ids <= last)
        return hits if needed.all() else (ids[needed], distances[needed])

    def _add(self, hits: Hits) -> None:
        if len((hits := self._needed(hits))[0]):
            witnesses = _apart(hits, 2 * self.exclusion, self.offsets)
            with self._limit.lock:
                self._witnesses.append(witnesses)
                self._news += len(witnesses[0])
                if self._news >= self._due:
                    self.tighten(witnesses := _merged(self._witnesses))
                    self._witnesses = [self._needed(witnesses)]
                    self._news, self._due = 0, len(self._witnesses[0][0]) // 4
                super()._add(hits)

    def _make_room(self) -> None:
        if self._count > self._room or self._limit.held > MAX_HITS:
            self._parts = [self._needed(part) for part in self._parts]
            # Each kept hit drops at most 2 × exclusion others.
            enough, count = self.count * (2 * self.exclusion + 1), sum(len(ids) for ids, _ in self._parts)
            if count > min(3 * enough, 0.9 * MAX_HITS) and count > enough:
                self._end_at(hits := _merged(self._parts), enough)
                self._parts = [self._needed(hits)]
            self._hold(sum(len(ids) for ids, _ in self._parts) - self._count)
            self._room = 2 * self._count + _LEAST_ROOM


class Target(NamedTuple):
    """A normalised query, with a row for each channel if it has several, and where it is sought."""

    windows: Windows
    query: np.ndarray
    selection: Within


def ranked(hits: Hits, exclusion: int, offsets: np.ndarray, count: int | None = None) -> Hits:
    """Nearest first and then earliest, without those that start within `exclusion` of a nearer, kept hit.

    `hits` come by ascending id. `offsets` are the ids at which channels begin: no hit drops one in another.
    """
    ids, distances = _apart(hits, exclusion, offsets)
    order = nearest_first(distances)[:count]
    return ids[order], distances[order]


def _apart(hits: Hits, exclusion: int, offsets: np.ndarray) -> Hits:
    ids, distances = hits
    if not exclusion or len(ids) < 2:
        return hits
    kept = np.empty(len(ids), np.int64)
    kept = kept[: _keep_apart(ids, distances, np.searchsorted(ids, offsets), exclusion, kept)]
    return ids[kept], distances[kept]


def _merged(parts: list[Hits]) -> Hits:
    parts = sorted((part for part in parts if len(part[0])), key=lambda part: part[0][0])
    if len(parts) < 2:
        return parts[0] if parts else NO_HITS
    ids, distances = (np.concatenate(column) for column in zip(*parts, strict=True))
    if any(one[0][-1] > other[0][0] for one, other in pairwise(parts)):
        order = np.argsort(ids, kind="stable")  # it merges the ascending parts
        return ids[order], distances[order]
    return ids, distances


def nearest_first(distances: np.ndarray) -> np.ndarray:
    """A stable argsort. On millions of values, the unstable one and a repair of its ties is far faster."""
    if len(distances) < 1000:
        return np.argsort(distances, kind="stable")
    order = np.argsort(distances)
    changes = np.diff(distances[order], prepend=-1) != 0
    return order if changes.all() else np.sort(np.cumsum(changes) << 32 | order) & 0xFFFFFFFF


@kernel
def _keep_apart(
    ids: np.ndarray, distances: np.ndarray, firsts: np.ndarray, exclusion: int, kept: np.ndarray
) -> int:
    """List, in order, the hits that taking the nearest first would keep, in one pass and with no sorting.

    The undecided end of `kept` is a chain of hits, each nearer than all before it and within reach of the
    last. Once nothing in reach can beat its end, that is kept, and walking back decides the rest.
    """
    count = channel = start = np.int64(0)
    while start < len(ids):
        while channel < len(firsts) and firsts[channel] <= start:
            channel += 1
        stop = firsts[channel] if channel < len(firsts) else len(ids)
        best, end = start, count
        kept[end] = best
        start += 1
        while start < stop and ids[start] - ids[best] <= exclusion:
            if distances[start] < distances[best]:
                best, end = start, end + 1
                kept[end] = best
            start += 1
        for link in range(end - 1, count - 1, -1):
            if ids[best] - ids[kept[link]] > exclusion:
                best = kept[link]
            else:
                kept[link] = -1
        for link in range(count, end + 1):
            kept[count] = hit = kept[link]
            count += hit >= 0
    return int(count)
