"""The windows of a set of recordings.

All channels lie end to end in one flat array, and a window's id is the place of its first sample there.
Windows are never copied out: a set of them is a list of spans of consecutive ids.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from tsbench.errors import DataError, UsageError

MAX_LENGTH = 65_536
#: Indexes hold ids in 32 bits.
MAX_SAMPLES = 2**32 - 1
#: Between these magnitudes, no sum of squared differences underflows or overflows in float64.
SMALLEST, LARGEST = 1e-130, 1e140


@dataclass(frozen=True, eq=False)
class Windows:
    samples: np.ndarray
    length: int
    #: Rows of (first id, last id + 1), ascending. No such window touches a gap or leaves its channel.
    spans: np.ndarray
    #: For windows of several channels, whose ids are those in the first: a row for each record, ascending,
    #: of the ids at which its channels begin.
    origins: np.ndarray | None = None

    @cached_property
    def ends(self) -> np.ndarray:
        """The number of windows up to the end of each span."""
        return np.cumsum(self.spans[:, 1] - self.spans[:, 0])

    @property
    def count(self) -> int:
        return int(self.ends[-1]) if len(self.spans) else 0

    def ids(self, ranks: np.ndarray) -> np.ndarray:
        """The ids of the windows at these places, from 0 to `count` - 1."""
        span = np.searchsorted(self.ends, ranks, side="right")
        return self.spans[span, 1] - (self.ends[span] - ranks)

    def in_channels(self, ids: np.ndarray) -> np.ndarray:
        """Where these windows begin in each of their channels, in a row for each channel."""
        if self.origins is None:
            return ids[None]
        origins = self.origins[np.searchsorted(self.origins[:, 0], ids, side="right") - 1]
        return np.ascontiguousarray((origins - origins[:, :1]).T + ids)

    def holds(self, ids: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.spans.ravel(), ids, side="right") % 2 == 1

    def without(self, first: int, stop: int) -> "Windows":
        return self._of(np.vstack([np.minimum(self.spans, first), np.maximum(self.spans, stop)]))

    def inside(self, spans: np.ndarray) -> "Windows":
        """Those that are in these spans too, which do not overlap."""
        return replace(self, spans=covered(np.vstack([self.spans, spans]), 2))

    def part(self, start: int, stop: int) -> "Windows":
        """The windows at places `start` to `stop` - 1: a shard, or one thread's share."""
        ranks = np.array([start, min(stop, self.count) - 1])
        (first, last), (low, high) = self.ids(ranks), np.searchsorted(self.ends, ranks, side="right")
        return self._of(np.clip(self.spans[low : high + 1], first, last + 1))

    def pieces(self, size: int) -> np.ndarray:
        """The spans, cut so that none has more than `size` windows."""
        cuts = -((self.spans[:, 0] - self.spans[:, 1]) // size)
        pieces = np.repeat(self.spans, cuts, axis=0)
        pieces[:, 0] += (np.arange(len(pieces)) - np.repeat(np.cumsum(cuts) - cuts, cuts)) * size
        pieces[:, 1] = np.minimum(pieces[:, 1], pieces[:, 0] + size)
        return pieces

    def values(self, ids: np.ndarray) -> np.ndarray:
        """The samples of a few windows, one in each row."""
        return self.samples[np.asarray(ids, np.int64)[:, None] + np.arange(self.length)].astype(np.float64)

    def _of(self, spans: np.ndarray) -> "Windows":
        return replace(self, spans=spans[spans[:, 0] < spans[:, 1]])


def windows_in(samples: np.ndarray, runs: np.ndarray, length: int) -> Windows:
    """Every window that fits in one of the `runs`: rows of (first sample, last sample + 1)."""
    check_length(length)
    samples = samples.view()
    samples.flags.writeable = False  # as a memory map is, so that one compiled kernel serves both
    spans = runs[runs[:, 1] - runs[:, 0] >= length] - np.array([0, length - 1])
    return Windows(samples, int(length), spans)


def shared_runs(runs: np.ndarray, origins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The stretches that lie in `runs` in all of a record's channels, as ids of the first.

    `origins` is that of `Windows`, and `sizes` the samples that each record has in all of its channels.
    """
    parts = []
    for row, size in zip(origins, sizes, strict=True):
        for origin in row:
            first, stop = np.searchsorted(runs[:, 0], [origin, origin + size])
            parts.append(np.minimum(runs[first:stop] - origin, size) + row[0])
    return covered(np.concatenate(parts), origins.shape[1])


def covered(spans: np.ndarray, times: int = 1) -> np.ndarray:
    """The stretches that at least so many of the spans cover. Spans that only touch stay apart."""
    edges = np.sort((2 * spans + [1, 0]).ravel())  # at one place, ends come before beginnings
    inside = np.cumsum(2 * (edges & 1) - 1) >= times
    return (edges[np.diff(inside, prepend=False)] >> 1).reshape(-1, 2)


def check_length(length: object) -> None:
    if not isinstance(length, Integral) or not 2 <= int(length) <= MAX_LENGTH:
        raise UsageError(f"The length must be from 2 to {MAX_LENGTH:,} whole samples, not {length!r}.")


def clean(values: np.ndarray, name: str) -> np.ndarray:
    """A channel as the kernels take it: float32 if it came so, else float64, and in their range."""
    values = np.asarray(values)
    if values.dtype == np.float32:
        return values
    values = values.astype(np.float64, copy=False)
    size = np.abs(values)
    if np.fmax.reduce(size, initial=0) > LARGEST and (size[size > LARGEST] < np.inf).any():
        raise DataError(f"{name} has values beyond {LARGEST:g}. Scale it down, or mark them as NaN.")
    tiny = (size < SMALLEST) & (size > 0)
    return np.where(tiny, 0.0, values) if tiny.any() else values


def valid_runs(values: np.ndarray, segment: int | None = None) -> np.ndarray:
    """The stretches of finite samples. With `segment`, each also ends at every multiple of it."""
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    if segment:
        cuts = np.arange(segment, len(values), segment)
        cuts = cuts[np.isfinite(values[cuts]) & np.isfinite(values[cuts - 1])]
        edges = np.sort(np.concatenate([edges, cuts, cuts]))
    return edges.astype(np.int64).reshape(-1, 2)


def flat_runs(values: np.ndarray, least: float) -> np.ndarray:
    """The stretches of `least` equal samples or more, as rows of (first, last + 1)."""
    edges = np.flatnonzero(np.diff(values[1:] == values[:-1], prepend=False, append=False)).reshape(-1, 2)
    return edges[edges[:, 1] - edges[:, 0] + 1 >= least] + [0, 1]
