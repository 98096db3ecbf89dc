"""Discretised series, their entropies, and the entropies of their differences.

Entropies are summed in fixed point. The order of the bins then cannot matter, so E(Q - C) equals E(C - Q).
"""

from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.vector import fill, join, lane_count, load, popcount, store
from tsbench.distances.series import Series

_LANES = lane_count(np.uint32)
_ONE = 2.0**58
_PLANES = 3  # up to this many bits, 32 values are subtracted and counted at a time


@lru_cache(maxsize=4)
def _entropy_terms(length: int) -> np.ndarray:
    """-p log₂ p in fixed point, for each count from 0 to `length`."""
    shares = np.arange(length + 1) / length
    return np.rint(-shares * np.log2(np.maximum(shares, 1 / length)) * _ONE).astype(np.int64)


@kernel
def _discretise(
    values: Any, lows: Any, highs: Any, bits: int, terms: Any, levels: Any, entropies: Any
) -> None:
    counts = np.empty(1 << bits, np.intp)
    for s in range(len(values)):
        low, spread = lows[s], highs[s] - lows[s]
        if spread > 0:
            for i in range(values.shape[1]):
                scaled = (values[s, i] - low) / spread * ((1 << bits) - 1)
                whole = np.int32(scaled)
                levels[s, i] = whole + (scaled - whole >= 0.5)  # halves go up, as in MATLAB
        counts[:] = 0
        for level in levels[s]:
            counts[level] += 1
        total = 0
        for count in counts:
            total += terms[count]
        entropies[s] = total / _ONE


class Discretised:
    """The paper's Dis_Norm of each series, less 1: `levels` run from 0 to 2^bits - 1."""

    def __init__(self, series: Series, bits: int) -> None:
        values, self.bits = series.values, bits
        self.levels, self.entropies = np.zeros(values.shape, np.uint16), np.empty(len(values))
        self.terms = _entropy_terms(values.shape[1])
        starts = np.arange(0, values.size, values.shape[1])  # along short rows, `min` is many times slower
        lows, highs = np.minimum.reduceat(values.ravel(), starts), np.maximum.reduceat(values.ravel(), starts)
        _discretise(values, lows, highs, bits, self.terms, self.levels, self.entropies)
        self.packed: np.ndarray = _bit_planes(self.levels) if bits <= _PLANES else self.levels

    @cached_property
    def interleaved(self) -> np.ndarray:
        """`packed` with a series in each lane, which only the training side needs."""
        count, width = self.packed.shape
        spare = np.zeros((-count % _LANES, width), self.packed.dtype)
        groups = np.concatenate([self.packed, spare]).reshape(-1, _LANES, width)
        return np.ascontiguousarray(groups.transpose(0, 2, 1))


@kernel
def _bit_planes(levels: Any) -> Any:
    """For each series, a run of 32-bit words for each bit of its levels."""
    length = levels.shape[1]
    words = -(-length // 32)
    planes = np.empty((len(levels), _PLANES * words), np.uint32)
    for s in range(len(levels)):
        for w in range(words):
            low = middle = high = np.uint32(0)
            for i in range(min(32, length - 32 * w)):
                level, place = np.uint32(levels[s, np.uintp(32 * w + i)]), np.uint32(i)
                low = np.uint32(low | np.uint32((level & 1) << place))
                middle = np.uint32(middle | np.uint32((level >> 1 & 1) << place))
                high = np.uint32(high | np.uint32((level >> 2) << place))
            planes[s, w], planes[s, words + w], planes[s, 2 * words + w] = low, middle, high
    return planes


def difference_entropies(queries: Discretised, train: Discretised) -> np.ndarray:
    """E(Q′ - C′) in bits, for all pairs."""
    result = np.empty((len(queries.levels), len(train.levels)))
    bins = 2 << max(queries.bits, _PLANES)
    _entropy_kernel(queries.bits <= _PLANES)(queries.packed, train.interleaved, bins, queries.terms, result)
    return result


_WIDE = 16 * _LANES


@helper
def _count_by_planes(x: Any, ys: Any, length: int, counts: Any) -> None:
    """Subtract bit by bit. The four bits of the result pick one of 16 bins, for 32 values in every lane."""
    words = len(x) // _PLANES
    total = fill(np.uint32(0), _WIDE)
    for w in range(words):
        x0, x1, x2 = fill(x[w], _LANES), fill(x[words + w], _LANES), fill(x[2 * words + w], _LANES)
        y0, y1 = load(ys, w * _LANES, _LANES), load(ys, (words + w) * _LANES, _LANES)
        y2 = load(ys, (2 * words + w) * _LANES, _LANES)
        borrow0 = ~x0 & y0
        borrow1 = (~x1 & y1) | (~(x1 ^ y1) & borrow0)
        sign = (~x2 & y2) | (~(x2 ^ y2) & borrow1)
        d0, d1, d2 = x0 ^ y0, x1 ^ y1 ^ borrow0, x2 ^ y2 ^ borrow1
        two = join(~d0, d0)
        four = join(two & ~d1, two & d1)
        eight = join(four & ~d2, four & d2)
        total = total + popcount(join(eight & ~sign, eight & sign))
    store(counts, 0, total)
    store(counts, 0, load(counts, 0, _LANES) - (32 * words - length))  # the padding fell into bin 0


@helper
def _count_by_values(x: Any, ys: Any, length: int, counts: Any) -> None:
    for place in range(len(counts)):
        counts[place] = 0
    for i in range(length):
        shifted = np.uintp(x[i]) + np.uintp(len(counts) // (2 * _LANES))
        for lane in range(_LANES):
            counts[(shifted - ys[i, lane]) * np.uintp(_LANES) + np.uintp(lane)] += np.uint32(1)


@cache
def _entropy_kernel(by_planes: bool) -> Any:
    count = _count_by_planes if by_planes else _count_by_values

    @kernel(variant=str(by_planes))
    def entropies(xs: Any, groups: Any, bins: int, terms: Any, result: Any) -> None:
        counts = np.empty(bins * _LANES, np.uint32)
        totals = np.empty(_LANES, np.int64)
        for group in range(len(groups)):
            first = group * _LANES
            for q in range(len(xs)):
                count(xs[q], groups[group], len(terms) - 1, counts)
                for lane in range(_LANES):
                    totals[lane] = 0
                for place in range(0, len(counts), _LANES):
                    for lane in range(_LANES):
                        totals[lane] += terms[counts[np.uintp(place + lane)]]
                for lane in range(min(_LANES, result.shape[1] - first)):
                    result[q, np.uintp(first + lane)] = totals[lane] / _ONE

    return entropies
