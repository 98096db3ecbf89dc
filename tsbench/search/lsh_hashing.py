"""The p-stable hash family of Datar et al. (2004): h(v) = ⌊(a·v/R + b)/w⌋, with Gaussian a and uniform b.

A table's key mixes `hashes` such values into 32 bits, of which the leading ones are the most uniform.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.search.distance import normalise, rolling_moments
from tsbench.search.windows import Windows

WIDTH = 4.0
#: The least probability that a window within the radius shares a bucket with the query in some table.
SUCCESS = 0.9
#: k. Fewer make queries slower, and more need over 96 bytes a window (docs/search.md).
HASHES = 10

_TABLES_PER_TRANSFORM = 4  # their projections of one piece stay in the processor's cache
_DIRECT_SAMPLES = 2**17


def collision_probability(distance: float) -> float:
    """The chance that one hash is equal on two points that are `distance` radii apart."""
    r = WIDTH / distance
    return math.erf(r / math.sqrt(2)) - math.sqrt(2 / math.pi) / r * (1 - math.exp(-r * r / 2))


def table_count(hashes: int) -> int:
    return math.ceil(math.log(1 - SUCCESS) / math.log(1 - collision_probability(1) ** hashes))


@dataclass(frozen=True, eq=False)
class Family:
    #: a/(Rw), as (length, tables × hashes).
    directions: np.ndarray
    #: b/w, as (tables, hashes).
    shifts: np.ndarray
    #: The odd multiplier of each hash in its table's key, as (tables, hashes).
    mixers: np.ndarray
    _spectra: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @property
    def tables(self) -> int:
        return len(self.shifts)

    def keys(self, vectors: np.ndarray) -> np.ndarray:
        """The key of each row in each table, as (tables, rows)."""
        keys = np.empty((self.tables, len(vectors)), np.uint32)
        _hash_vectors(vectors.astype(np.float32), self.directions, self.shifts, self.mixers, keys)
        return keys

    def window_keys(self, windows: Windows) -> np.ndarray:
        """The key of each normalised window in each table, as (tables, windows)."""
        n = windows.length
        keys = np.empty((self.tables, windows.count), np.uint32)
        direct = np.ones(windows.count, bool)
        for rank, first, count, size in _transforms(windows):
            ranks = slice(rank, rank + count)
            direct[ranks] = self._convolve(windows.samples, first, size, keys[:, ranks])
        left, batch = np.flatnonzero(direct), max(1, _DIRECT_SAMPLES // n)
        for start in range(0, len(left), batch):
            some = left[start : start + batch]
            keys[:, some] = self.keys(normalise(windows.values(windows.ids(some))))
        return keys

    def _convolve(self, samples: np.ndarray, first: int, size: int, keys: np.ndarray) -> np.ndarray:
        """Fill in the keys of consecutive windows, and return which of them rounding has spoilt.

        A projection of every normalised window is one convolution with a zero-mean vector, divided by the
        rolling deviation. Its float32 error scales with the whole piece, so it swamps a quiet window there.
        """
        from scipy import fft

        n, count, hashes = len(self.directions), keys.shape[1], self.shifts.shape[1]
        means, stds = np.empty((2, count))
        rolling_moments(samples, first, n, means, stds)
        piece = normalise(samples[first : first + count + n - 1])
        spread = np.std(samples[first : first + count + n - 1], dtype=np.float64)
        gains = np.divide(spread, stds, out=np.zeros(count), where=stds > 0)
        spoilt = gains * math.sqrt(n) * np.abs(self.directions[0]).mean() > 1e4  # 0.3% of a bucket
        gains = np.where(spoilt, 0, gains).astype(np.float32)
        spectrum, filters = fft.rfft(piece.astype(np.float32), size), self._filters(size)
        mixed = np.empty((self.tables, count), np.uint32)
        for table in range(0, self.tables, _TABLES_PER_TRANSFORM):
            some = slice(table, table + _TABLES_PER_TRANSFORM)
            products = fft.irfft(filters[some.start * hashes : some.stop * hashes] * spectrum, size)
            _hash_products(products, gains, self.shifts[some], self.mixers[some], mixed[some])
        keys[:] = mixed
        return spoilt

    def _filters(self, size: int) -> np.ndarray:
        from scipy import fft

        if size not in self._spectra:
            centred = self.directions - self.directions.mean(axis=0, dtype=np.float64).astype(np.float32)
            self._spectra[size] = fft.rfft(np.ascontiguousarray(centred.T), size).conj()
        return self._spectra[size]


def draw_family(length: int, radius: float, seed: int, hashes: int = HASHES) -> Family:
    random = np.random.default_rng([seed, 1])
    shape = (table_count(hashes), hashes)
    return Family(
        (random.standard_normal((length, math.prod(shape))) / (radius * WIDTH)).astype(np.float32),
        random.random(shape, np.float32),
        random.integers(2**32, size=shape, dtype=np.uint32) | np.uint32(1),
    )


def transform_size(length: int) -> int:
    """The longest FFT: long enough that little of it is overlap, and short enough to stay in cache."""
    return max(4096, 2 << (length - 1).bit_length(), min(8 << (length - 1).bit_length(), 2**15))


def _transforms(windows: Windows) -> Iterator[list[int]]:
    """The pieces with windows enough to repay an FFT: each one's first rank, first id, count and FFT size."""
    n = windows.length
    firsts, stops = windows.pieces(transform_size(n) - n + 1).T
    counts = stops - firsts
    sizes = 2 ** np.ceil(np.log2(counts + n - 1)).astype(np.int64)
    worthwhile = counts * (n + 256) > 32 * (sizes + 512)  # both sides are roughly in the same unit of time
    return iter(np.column_stack([np.cumsum(counts) - counts, firsts, counts, sizes])[worthwhile].tolist())


@kernel(fastmath={"contract"})
def _hash_products(
    products: np.ndarray, gains: np.ndarray, shifts: np.ndarray, mixers: np.ndarray, keys: np.ndarray
) -> None:
    tables, hashes = shifts.shape
    for table in range(tables):
        key = keys[table]
        key[:] = 0
        for h in range(hashes):
            product, shift, mixer = products[table * hashes + h], shifts[table, h], mixers[table, h]
            for i in range(len(gains)):
                key[i] += mixer * np.uint32(np.int32(np.floor(product[i] * gains[i] + shift)))


@kernel(fastmath={"contract"})
def _hash_vectors(
    vectors: np.ndarray, directions: np.ndarray, shifts: np.ndarray, mixers: np.ndarray, keys: np.ndarray
) -> None:
    """Unlike a BLAS product, this gives a vector the same keys whichever others come with it."""
    tables, hashes = shifts.shape
    n, width = directions.shape
    sums = np.zeros((16, width), np.float32)
    for first in range(0, len(vectors), len(sums)):
        group = vectors[first : first + len(sums)]
        sums[:] = 0
        for i in range(0, n - n % 4, 4):
            a, b, c, d = directions[i], directions[i + 1], directions[i + 2], directions[i + 3]
            for row in range(len(group)):
                total, v = sums[row], group[row]
                p, q, r, s = v[i], v[i + 1], v[i + 2], v[i + 3]
                for j in range(width):
                    total[j] = total[j] + p * a[j] + q * b[j] + r * c[j] + s * d[j]
        for row in range(len(group)):
            for i in range(n - n % 4, n):
                for j in range(width):
                    sums[row, j] += group[row, i] * directions[i, j]
            for table in range(tables):
                key = 0
                for h in range(hashes):
                    bucket = np.int32(np.floor(sums[row, table * hashes + h] + shifts[table, h]))
                    key += np.int64(mixers[table, h]) * bucket
                keys[table, first + row] = key & 0xFFFFFFFF
