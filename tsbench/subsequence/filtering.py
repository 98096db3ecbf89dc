"""The kernel of a scan: which windows of some blocks of samples may be near a query.

A window x lies within r of the normalised query q when q·x / (√n ‖x − mean‖) ≥ (‖q‖² + n − r²) / 2n.
A float32 FFT gives the products, and running sums the norms. A window passes if it may, give or take the
most that both can err. The samples are transformed once, so a further query costs a product and an inverse.
"""

from collections.abc import Sequence

import numpy as np

from tsbench.compiled.kernel import REORDER, helper, kernel
from tsbench.compiled.streaming import CACHE_LINE, aligned, convert, lane_bits, prefetch
from tsbench.compiled.vector import fill, load, store, transpose
from tsbench.subsequence.distance import difference
from tsbench.subsequence.fourier import (
    BLOCKS,
    LANES,
    correlate,
    rounding_error,
    spectrum_of,
    transform,
    twiddles_of,
)

#: Rows of a power-of-two length would all fall into the same sets of the cache.
_PADDING = CACHE_LINE // 4


class BlockFilter:
    """For normalised queries of one channel each, and blocks of `size` samples."""

    def __init__(self, queries: Sequence[np.ndarray], size: int) -> None:
        self._size, self._lengths = size, np.array([len(query) for query in queries])
        self._energies = self._lengths * [query.any() for query in queries]
        self._spectra = np.array([spectrum_of(query / np.sqrt(len(query)), size) for query in queries])
        # The FFT's error, and that of the float64 running sums, of the samples' rounding and of the test.
        self._slack = rounding_error(size) + np.sqrt(8 * size * 2.0**-53) + 8 * 2.0**-24

    def passing(
        self, samples: np.ndarray, blocks: np.ndarray, starts: np.ndarray, radii: np.ndarray
    ) -> list[np.ndarray]:
        """For each query, the ascending ids of the windows that may be within its radius.

        `blocks` has rows of a first id, the last id + 1, and the number of samples. Those begin at `starts`.
        """
        n, size = self._lengths, self._size
        leasts = np.maximum((self._energies + n - np.minimum(radii, 2 * n) ** 2) / (2 * n), -1)
        found = np.empty((len(n), (blocks[:, 1] - blocks[:, 0]).sum() + 1), np.uint32)
        counts, marks = np.zeros(len(n), np.int64), np.empty((2, size - n.max() + 1), np.int64)
        rooms = room_for_blocks(size, 3)
        queries = (n, self._spectra, twiddles_of(size), leasts, self._slack)
        blocks = np.column_stack([blocks[:, :2], starts, starts + blocks[:, 2]])
        _filter(samples, blocks, *queries, rooms, np.arange(LANES) * (size + _PADDING), marks, found, counts)
        return [row[:count] for row, count in zip(found, counts, strict=True)]


def room_for_blocks(size: int, count: int) -> np.ndarray:
    return aligned(count * (size + _PADDING) * BLOCKS, np.float32).reshape(count, -1)


@helper(fastmath=REORDER, forceinline=False)
def standardise(values: np.ndarray, line: np.ndarray) -> float:
    """Copy a block to float32 with mean 0 and norm 1, and zeros after it. Returns the factor applied."""
    pivot = np.float64(values[0])
    total = squares = 0.0
    for i in range(len(values)):
        value = difference(values[i], pivot)
        total, squares = total + value, squares + value * value
    mean = total / len(values)
    scale = 1 / np.sqrt(squares - total * mean) if squares > 0 else 0.0
    for i in range(len(values)):
        line[i] = difference(difference(values[i], pivot), mean) * scale
    for i in range(len(values), len(line)):
        line[i] = 0
    return scale


@helper(fastmath={"contract"})
def _test(
    rows: np.ndarray,
    products: np.ndarray,
    n: int,
    least: float,
    slack: float,
    marks: np.ndarray,
    samples: np.ndarray,
    coming: int,
) -> int:
    """Mark the places t at which a window may correlate with the query by `least` or more, and count them.

    Under each t in `marks`, bit b says whether block b's window passed. Meanwhile the samples from `coming`
    on travel from memory, which would otherwise stand idle.
    """
    total = squares = fill(0.0, BLOCKS)
    for t in range(n - 1):
        entering = convert(load(rows, t * BLOCKS, BLOCKS), np.float64)
        total, squares = total + entering, squares + entering * entering
    share, bar, marked = 1 / n, least * abs(least), 0
    for t in range(marks.shape[1]):
        for line in range(BLOCKS * 8 // CACHE_LINE):
            prefetch(samples, coming + t * BLOCKS + line * (CACHE_LINE // 8))
        entering = convert(load(rows, (t + n - 1) * BLOCKS, BLOCKS), np.float64)
        total, squares = total + entering, squares + entering * entering
        product = load(products, t * BLOCKS, BLOCKS) + slack
        # Both sides are squared with their signs, which spares a root.
        spread = squares - total * total * share
        passed = lane_bits(spread * bar <= convert(product * abs(product), np.float64))
        if passed:
            marks[0, marked], marks[1, marked], marked = t, passed, marked + 1
        leaving = convert(load(rows, t * BLOCKS, BLOCKS), np.float64)
        total, squares = total - leaving, squares - leaving * leaving
    return marked


@kernel
def _filter(
    samples: np.ndarray,
    blocks: np.ndarray,
    lengths: np.ndarray,
    spectra: np.ndarray,
    twiddles: np.ndarray,
    leasts: np.ndarray,
    slack: float,
    rooms: np.ndarray,
    lines: np.ndarray,
    marks: np.ndarray,
    found: np.ndarray,
    counts: np.ndarray,
) -> None:
    rows, work, spare = rooms[0], rooms[1], rooms[2]
    size, pitch, several, first = spectra.shape[1] // 2, lines[1], len(spectra) > 1, 0
    while first < len(blocks):
        for lane in range(BLOCKS):  # spare lanes repeat the last block
            block = first + lane if first + lane < len(blocks) else len(blocks) - 1
            standardise(
                samples[blocks[block, 2] : blocks[block, 3]], work[lane * pitch : lane * pitch + size]
            )
        for square in range(2 * size // LANES):
            t, half = (square >> 1) * LANES, (square & 1) * LANES
            store(spare, 0, transpose(work, lines, half * pitch + t, LANES))
            for row in range(LANES):
                store(rows, (t + row) * BLOCKS + half, load(spare, row * LANES, LANES))
        if several:
            for t in range(size):
                store(spare, t * BLOCKS, load(rows, t * BLOCKS, BLOCKS))
            transform(spare[: size * BLOCKS], twiddles)
        stop = first + BLOCKS if first + BLOCKS < len(blocks) else len(blocks)
        coming = blocks[stop if stop < len(blocks) else first, 2]
        for query in range(len(spectra)):
            correlate(spare if several else rows, work, spectra[query], twiddles, several)
            marked = _test(rows, work, lengths[query], leasts[query], slack, marks, samples, coming)
            count = counts[query]
            for block in range(first, stop):
                start, end = blocks[block, 0], blocks[block, 1]
                for mark in range(marked):
                    found[query, count] = at = start + marks[0, mark]
                    count += (marks[1, mark] >> (block - first)) & (at < end)
            counts[query] = count
        first = stop
