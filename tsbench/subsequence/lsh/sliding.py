"""Hash every window of long recordings, without ever copying the windows out.

One projection of all the normalised windows is a correlation with a zero-mean vector, divided by the rolling
deviation. Windows that are too few for an FFT, or too quiet for its float32, are hashed one by one.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.compiled.streaming import aligned
from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.distance import rolling_moments
from tsbench.subsequence.fourier import BLOCKS, block_size, correlate, spectrum_of, transform, twiddles_of
from tsbench.subsequence.lsh.hashing import Family, mixed
from tsbench.subsequence.windows import Windows

#: The FFT's rounding scales with its whole block. Up to this gain it stays near 0.3% of a bucket.
_MOST_GAIN = 1e4
_DIRECT_SAMPLES = _SHARE_SAMPLES = 2**17


def shares(windows: Windows, size: int) -> list[tuple[int, int]]:
    """Ranges of ranks with about `size` windows, cut so that each fills the FFT's lanes."""
    counts = np.diff(_blocks(windows)).ravel()
    step = BLOCKS * max(1, round(size / (BLOCKS * counts.mean())))
    return list(pairwise([*(np.cumsum(counts) - counts)[::step].tolist(), windows.count]))


def shares_of_ids(windows: Windows, ids: np.ndarray) -> list[tuple[int, int]]:
    """Ranges of places in the ascending `ids` that take about equally long to hash, and split no block."""
    blocks, effort = _wanted(windows, ids)
    step = max(BLOCKS, _SHARE_SAMPLES // block_size(windows.length))
    share = np.cumsum(np.minimum(effort, 1)) // step
    return list(pairwise([*blocks[np.diff(share, prepend=-1) > 0, 2].tolist(), len(ids)]))


def _blocks(windows: Windows) -> np.ndarray:
    return windows.pieces(block_size(windows.length) - windows.length + 1)


def _wanted(windows: Windows, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blocks that hold any of the ids, and how many FFTs it would cost to hash those one by one.

    A block's row has its first id, its count of windows, and where its ids start and stop in `ids`.
    """
    spans = _blocks(windows)
    places = np.searchsorted(ids, spans)
    counts = places[:, 1] - places[:, 0]
    blocks = np.column_stack([spans[:, 0], spans[:, 1] - spans[:, 0], places])
    effort = counts * (windows.length + 32) / (24 * block_size(windows.length))
    return blocks[counts > 0], effort[counts > 0]


@dataclass(frozen=True, eq=False)
class WindowHasher:
    family: Family

    @cached_property
    def _spectra(self) -> np.ndarray:
        directions = self.family.directions.T.astype(np.float64)
        return np.array([spectrum_of(a - a.mean(), block_size(len(a))) for a in directions])

    def keys(self, windows: Windows, ids: np.ndarray | None = None) -> np.ndarray:
        """The key of each normalised window in each table, as (tables, windows). `ids` ascend."""
        if ids is None:
            ids = windows.ids(np.arange(windows.count))
        keys, pending = np.empty((self.family.tables, len(ids)), np.uint32), np.ones(len(ids), bool)
        blocks, effort = _wanted(windows, ids)
        if len(blocks := blocks[effort > 1]):
            self._by_fft(windows, blocks, ids, keys, pending)
        left, batch = np.flatnonzero(pending), max(1, _DIRECT_SAMPLES // windows.length)
        for start in range(0, len(left), batch):
            places = left[start : start + batch]
            keys[:, places] = self.family.keys(normalise(windows.values(ids[places])))
        return keys

    def _by_fft(self, windows: Windows, blocks: Any, ids: Any, keys: Any, pending: Any) -> None:
        """Write the keys of the ids in these blocks. Those that are too quiet stay `pending`."""
        family, n, size = self.family, windows.length, block_size(windows.length)
        most = float(_MOST_GAIN / np.linalg.norm(family.directions[:, 0]))
        rows, gains, products = scratch = aligned(3 * size * BLOCKS, np.float32).reshape(3, -1)
        moments, lanes = np.empty((2, size)), np.empty((size - n + 1) * BLOCKS, np.uint32)
        hashes = (self._spectra, twiddles_of(size), family.shifts, family.mixers)
        for first in range(0, len(blocks), BLOCKS):
            group, scratch[:2] = blocks[first : first + BLOCKS], 0
            _load(windows.samples, n, group, ids, most, *moments, rows, gains, pending)
            _hash_lanes(rows, gains, group, ids, hashes, products, lanes, keys)


@kernel
def _load(
    samples: Any,
    n: int,
    blocks: Any,
    ids: Any,
    most: float,
    means: Any,
    stds: Any,
    rows: Any,
    gains: Any,
    pending: Any,
) -> None:
    """Standardise each block into a lane of `rows`, with the gain that gives each window unit deviation."""
    for lane in range(len(blocks)):
        first, count = blocks[lane, 0], blocks[lane, 1]
        rolling_moments(samples, first, count + n - 1, means[:1], stds)
        mean, spread = means[0], stds[0] or 1.0
        for t in range(count + n - 1):
            rows[t * BLOCKS + lane] = (samples[first + t] - mean) / spread
        rolling_moments(samples, first, n, means[:count], stds)
        for place in range(blocks[lane, 2], blocks[lane, 3]):
            t = ids[place] - first
            gain = spread / stds[t] if stds[t] else 0.0
            pending[place] = gain > most
            gains[t * BLOCKS + lane] = 0.0 if gain > most else gain


@kernel
def _hash_lanes(
    rows: Any, gains: Any, blocks: Any, ids: Any, hashes: Any, products: Any, lanes: Any, keys: Any
) -> None:
    spectra, twiddles, shifts, mixers = hashes
    transform(rows, twiddles)
    for table in range(len(shifts)):
        for h in range(shifts.shape[1]):
            correlate(rows, products, spectra[table * shifts.shape[1] + h], twiddles, True)
            shift, mixer = shifts[table, h], mixers[table, h]
            for i in range(len(lanes)):
                lanes[i] = (lanes[i] if h else np.uint32(0)) + mixed(products[i] * gains[i], shift, mixer)
        for lane in range(len(blocks)):
            first = blocks[lane, 0]
            for place in range(np.uintp(blocks[lane, 2]), np.uintp(blocks[lane, 3])):
                keys[table, place] = lanes[np.uintp((ids[place] - first) * BLOCKS + lane)]
