"""The p-stable hash family of Datar et al. (2004): h(v) = ⌊(a·v/R + b)/w⌋, with Gaussian a and uniform b.

A table's key mixes `hashes` such values into 32 bits, of which the leading ones are the most uniform.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.vector import fill, lane_count, load, part, slide, splat_rows, store
from tsbench.errors import UsageError
from tsbench.subsequence.lsh.defaults import HASHES

WIDTH = 4.0
#: The least probability that a window within the radius shares a bucket with the query in some table.
SUCCESS = 0.9
MAX_HASHES = 24
#: The most values in a family's directions. Their spectra take up to 64 bytes for each.
MAX_DIRECTION_VALUES = 25_000_000

#: Projections are summed in registers, for so many vectors and directions at a time.
_ROWS, _COLUMNS = 4, 2 * lane_count(np.float32)
_TILE = _ROWS * _COLUMNS
#: So many vectors stay in the cache while the directions pass them.
_BATCH = 64


def collision_probability(distance: float) -> float:
    """The chance that one hash is equal on two points that are `distance` radii apart."""
    r = WIDTH / distance
    return math.erf(r / math.sqrt(2)) - math.sqrt(2 / math.pi) / r * (1 - math.exp(-r * r / 2))


def table_count(hashes: int) -> int:
    return math.ceil(math.log(1 - SUCCESS) / math.log(1 - collision_probability(1) ** hashes))


def check_hashes(hashes: object, length: int) -> None:
    most = max(k for k in range(1, MAX_HASHES + 1) if k * table_count(k) * length <= MAX_DIRECTION_VALUES)
    if not isinstance(hashes, Integral) or not 1 <= int(hashes) <= most:
        raise UsageError(
            f"hashes must be a whole number from 1 to {most} for windows of {length:,}, not {hashes!r}."
        )


@dataclass(frozen=True, eq=False)
class Family:
    #: a/(Rw), as (length, tables × hashes).
    directions: np.ndarray
    #: b/w, as (tables, hashes).
    shifts: np.ndarray
    #: The odd multiplier of each hash in its table's key, as (tables, hashes).
    mixers: np.ndarray

    @property
    def tables(self) -> int:
        return len(self.shifts)

    def keys(self, vectors: np.ndarray) -> np.ndarray:
        """The key of each row in each table, as (tables, rows)."""
        keys = np.empty((self.tables, len(vectors)), np.uint32)
        padded = np.zeros((len(vectors) + _ROWS - 1, len(self.directions)), np.float32)
        padded[: len(vectors)] = vectors
        sums = np.empty((_BATCH, len(self._panels) * _COLUMNS), np.float32)
        _hash_vectors(padded, self._panels, self.shifts, self.mixers, sums, keys)
        return keys

    @cached_property
    def _panels(self) -> np.ndarray:
        """The directions as (panels, length, `_COLUMNS`), so that a tile reads them in order."""
        padded = np.pad(self.directions, ((0, 0), (0, -self.shifts.size % _COLUMNS)))
        return np.ascontiguousarray(padded.reshape(len(padded), -1, _COLUMNS).swapaxes(0, 1))


def draw_family(length: int, radius: float, seed: int, hashes: int = HASHES) -> Family:
    random = np.random.default_rng([seed, 1])
    shape = (table_count(hashes), hashes)
    return Family(
        (random.standard_normal((length, math.prod(shape))) / (radius * WIDTH)).astype(np.float32),
        random.random(shape, np.float32),
        random.integers(2**32, size=shape, dtype=np.uint32) | np.uint32(1),
    )


@helper
def mixed(projection: float, shift: float, mixer: np.uint32) -> np.uint32:
    """What one hash adds to its table's key, modulo 2^32."""
    return mixer * np.uint32(np.int32(np.floor(projection + shift)))


@kernel
def _hash_vectors(vectors: Any, panels: Any, shifts: Any, mixers: Any, sums: Any, keys: Any) -> None:
    """Unlike a BLAS product, this gives a vector the same keys whichever others come with it."""
    (tables, hashes), n, width = shifts.shape, vectors.shape[1], sums.shape[1]
    for first in range(0, keys.shape[1], _BATCH):
        count = min(_BATCH, keys.shape[1] - first)
        for panel in range(len(panels)):
            for top in range(0, count, _ROWS):
                total = fill(np.float32(0), _TILE)
                for i in range(n):
                    values = splat_rows(vectors, (first + top) * n + i, n, _ROWS, _COLUMNS)
                    total = total + values * load(panels, (panel * n + i) * _COLUMNS, _COLUMNS)
                for row in range(top, top + _ROWS):
                    store(sums, row * width + panel * _COLUMNS, part(total, 0, _COLUMNS))
                    total = slide(total, fill(np.float32(0), _COLUMNS))
        for row in range(count):
            for table in range(tables):
                key = 0
                for h in range(hashes):
                    key += mixed(sums[row, table * hashes + h], shifts[table, h], mixers[table, h])
                keys[table, first + row] = key
