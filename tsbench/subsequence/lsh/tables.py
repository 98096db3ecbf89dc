"""LSH tables in about 4 bytes a window each.

A table lists every window, sorted by key and then by id. A key's leading bits choose a slot of the directory,
which points into that list. Its next bits, the tag, fill the bits of an entry that the id leaves free.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tsbench.compiled.kernel import REORDER, helper, kernel
from tsbench.subsequence.distance import difference, rolling_moments
from tsbench.subsequence.lsh.hashing import Family
from tsbench.subsequence.windows import Windows

#: With one entry for this many possible ids, marking a bitmap becomes quicker than sorting.
_BITMAP_RATIO = 64


@dataclass(frozen=True)
class Packing:
    id_bits: int
    slot_bits: int

    @classmethod
    def of(cls, windows: Windows) -> "Packing":
        """16 to 32 windows share a slot, on average."""
        id_bits = int(windows.spans[-1, 1]).bit_length()
        return cls(id_bits, max(0, windows.count.bit_length() - 5))

    @property
    def dropped_bits(self) -> int:
        """A table keeps all but so many of a key's last bits."""
        return self.id_bits - self.slot_bits

    @property
    def directory_size(self) -> int:
        return 2**self.slot_bits + 1


def sort_table(windows: Windows, keys: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """Turn one table's keys into its entries, in place, and return its directory.

    `scratch` has a uint64 for each window.
    """
    packing = Packing.of(windows)
    directory = np.zeros(packing.directory_size, np.uint32)
    _pack(keys, windows.spans, packing.dropped_bits, packing.id_bits, scratch)
    scratch.sort()
    _unpack(scratch, keys, directory)
    return np.maximum.accumulate(directory)  # an empty slot stops where the one before it does


@dataclass(frozen=True, eq=False)
class LshIndex:
    windows: Windows
    #: The distance up to which a neighbour is found with the probability `SUCCESS`.
    radius: float
    family: Family
    #: The tables end to end, and a row for the directory of each.
    entries: np.ndarray
    directories: np.ndarray

    @property
    def size(self) -> int:
        """Bytes on disk."""
        return self.entries.nbytes + self.directories.nbytes + self.family.directions.nbytes

    @cached_property
    def _packing(self) -> Packing:
        return Packing.of(self.windows)

    def buckets(self, vectors: np.ndarray) -> np.ndarray:
        """Where each vector's bucket starts and stops among all the entries, as (2, tables, vectors)."""
        bounds = np.empty((2, self.family.tables, len(vectors)), np.int64)
        keys, bits = self.family.keys(vectors), (self._packing.dropped_bits, self._packing.id_bits)
        _look_up(keys, *bits, self.entries, self.directories, bounds)
        return bounds

    def members(self, buckets: np.ndarray) -> np.ndarray:
        """The ids in any of the buckets: each once, ascending."""
        # Two buckets are equal or apart, and copies of one query share many. All but the first become empty.
        starts, stops = np.sort(buckets.reshape(2, -1))
        np.maximum(starts[1:], stops[:-1], out=starts[1:])
        total, mask = int((stops - starts).sum()), 2**self._packing.id_bits - 1
        if total > mask // _BITMAP_RATIO:
            marks, ids = np.zeros(mask // 64 + 1, np.int64), np.empty(min(total, mask), np.int64)
            return ids[: _union(starts, stops, self.entries, mask, marks, ids)]
        _gather(starts, stops, self.entries, mask, ids := np.empty(total, np.uint32))
        ids.sort()
        return np.concatenate([ids[:1], ids[1:].compress(ids[1:] != ids[:-1])], dtype=np.int64)

    def near_copy(
        self, buckets: np.ndarray, copies: np.ndarray, ids: np.ndarray, radius: float
    ) -> np.ndarray:
        """For each id, whether one and the same copy both collides with it and lies within `radius` of it."""
        id_bits = self._packing.id_bits
        return _near_copy(self.windows.samples, ids, copies, float(radius), buckets, self.entries, id_bits)


@helper
def _stamp(key: int, dropped_bits: int, id_bits: int) -> np.int64:
    """The slot in the upper 32 bits, then the tag, then zeros in the place of an id."""
    return np.int64(key) >> dropped_bits << id_bits


@kernel
def _pack(keys: np.ndarray, spans: np.ndarray, dropped_bits: int, id_bits: int, packed: np.ndarray) -> None:
    rank = 0
    for span in range(len(spans)):
        for window in range(spans[span, 0], spans[span, 1]):
            packed[np.uintp(rank)] = _stamp(keys[np.uintp(rank)], dropped_bits, id_bits) | window
            rank += 1


@kernel
def _unpack(packed: np.ndarray, entries: np.ndarray, directory: np.ndarray) -> None:
    for i in range(len(packed)):
        entries[i] = np.uint32(packed[i])
        directory[(packed[i] >> np.uint64(32)) + np.uint64(1)] = i + 1


@helper
def _first_from(entries: np.ndarray, low: int, high: int, value: np.int64) -> int:
    while low < high:
        middle = (low + high) >> 1
        if entries[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _look_up(keys: Any, dropped_bits: int, id_bits: int, entries: Any, directories: Any, bounds: Any) -> None:
    tables, vectors = keys.shape
    for table in range(tables):  # a pass of its own, so that its cache misses overlap
        first = table * (len(entries) // tables)
        for vector in range(vectors):
            slot = _stamp(keys[table, vector], dropped_bits, id_bits) >> 32
            bounds[0, table, vector] = first + directories[table, slot]
            bounds[1, table, vector] = first + directories[table, slot + 1]
    for table in range(tables):
        for vector in range(vectors):
            tag = _stamp(keys[table, vector], dropped_bits, id_bits) & 0xFFFFFFFF
            high = bounds[1, table, vector]
            bounds[0, table, vector] = low = _first_from(entries, bounds[0, table, vector], high, tag)
            bounds[1, table, vector] = _first_from(entries, low, high, tag + (1 << id_bits))


@kernel
def _gather(starts: np.ndarray, stops: np.ndarray, entries: np.ndarray, mask: int, ids: np.ndarray) -> None:
    count = 0
    for bucket in range(len(starts)):
        for place in range(starts[bucket], stops[bucket]):
            ids[np.uintp(count)] = entries[np.uintp(place)] & mask
            count += 1


@kernel
def _union(starts: Any, stops: Any, entries: Any, mask: int, marks: Any, ids: Any) -> int:
    for bucket in range(len(starts)):
        for place in range(starts[bucket], stops[bucket]):
            window = entries[np.uintp(place)] & mask
            marks[window >> 6] |= 1 << (window & 63)
    count = 0
    for word in range(len(marks)):
        bits = marks[word]
        while bits:
            ids[count] = 64 * word + trailing_zeros(bits)  # type: ignore[call-arg]
            count += 1
            bits &= bits - 1
    return count


@helper
def _collides(buckets: np.ndarray, vector: int, window: int, entries: np.ndarray, id_bits: int) -> bool:
    for table in range(buckets.shape[1]):
        low, high = buckets[0, table, vector], buckets[1, table, vector]
        if low < high:
            entry = (np.int64(entries[low]) >> id_bits << id_bits) | window
            place = _first_from(entries, low, high, entry)
            if place < high and entries[place] == entry:
                return True
    return False


@kernel(fastmath=REORDER)
def _near_copy(
    samples: Any, ids: Any, copies: Any, radius: float, buckets: Any, entries: Any, id_bits: int
) -> np.ndarray:
    n = copies.shape[1]
    near = np.zeros(len(ids), np.bool_)
    normalised, mean, std = np.empty(n), np.empty(1), np.empty(1)
    for place, start in enumerate(ids):
        rolling_moments(samples, start, n, mean, std)
        window, centre, scale = samples[start : start + n], mean[0], 1 / std[0] if std[0] else 0.0
        for i in range(n):
            normalised[i] = difference(window[i], centre) * scale
        for number in range(len(copies)):
            copy, squared = copies[number], 0.0
            for i in range(n):
                squared += (normalised[i] - copy[i]) ** 2
            if squared <= radius * radius and _collides(buckets, number, start, entries, id_bits):
                near[place] = True
                break
    return near
