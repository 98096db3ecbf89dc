"""Recordings as transformed blocks, so that one window after another is quickly correlated with them."""

from typing import NamedTuple

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.streaming import aligned
from tsbench.compiled.threads import thread_map
from tsbench.compiled.vector import fill, load, maximum, store
from tsbench.subsequence.distance import rolling_moments
from tsbench.subsequence.filtering import standardise
from tsbench.subsequence.fourier import (
    BLOCKS,
    block_size,
    correlate,
    finish_transform,
    rounding_error,
    transform,
    twiddles_of,
)
from tsbench.subsequence.windows import Windows


class Batches(NamedTuple):
    """A batch is a block of consecutive windows in each vector lane."""

    #: The first id and the last id + 1 of each block, by batch and lane.
    blocks: np.ndarray
    #: Each batch's samples, standardised by block and transformed.
    rows: np.ndarray
    #: What takes a product with each window to a correlation. It is 0 where there is no window.
    gains: np.ndarray
    twiddles: np.ndarray
    #: The most by which a product errs.
    slack: float


def batches_of(windows: Windows, jobs: int | None) -> Batches:
    """No window may be flat."""
    n, size = windows.length, block_size(windows.length)
    pieces = windows.pieces(size - n + 1)
    blocks = np.vstack([pieces, np.repeat(pieces[-1:, [1, 1]], -len(pieces) % BLOCKS, axis=0)]).reshape(
        -1, BLOCKS, 2
    )
    rows, gains = (
        aligned(len(blocks) * width * BLOCKS, np.float32).reshape(len(blocks), -1)
        for width in (size, size - n + 1)
    )
    # The query has a float32 transform of its own, and both it and the gains are rounded.
    batches = Batches(blocks, rows, gains, twiddles_of(size), 1.5 * rounding_error(size) + 8 * 2.0**-24)
    step = max(1, 2**16 // size)
    thread_map(
        lambda first: _fill(windows.samples, n, batches, first, step), range(0, len(blocks), step), jobs
    )
    return batches


@kernel
def _fill(samples: np.ndarray, n: int, batches: Batches, first: int, count: int) -> None:
    size = batches.rows.shape[1] // BLOCKS
    line, means, stds = np.empty(size, np.float32), np.empty(size), np.empty(size)
    for batch in range(first, min(first + count, len(batches.rows))):
        rows, gains = batches.rows[batch], batches.gains[batch]
        for lane in range(BLOCKS):
            start, stop = batches.blocks[batch, lane, 0], batches.blocks[batch, lane, 1]
            scale = standardise(samples[start : stop + n - 1], line)
            rolling_moments(samples, start, n, means[: stop - start], stds[: stop - start])
            for t in range(size):
                rows[t * BLOCKS + lane] = line[t]
            for t in range(size - n + 1):
                gain = 1 / (stds[t] * scale * np.sqrt(n)) if t < stop - start else 0.0
                gains[t * BLOCKS + lane] = min(gain, 1e30)
        transform(rows, batches.twiddles)


@helper(forceinline=False)
def correlations(
    batches: Batches, batch: int, spectrum: np.ndarray, out: np.ndarray, peaks: np.ndarray
) -> None:
    """Upper bounds on the query's correlation with a batch's windows, and the greatest in each lane."""
    correlate(batches.rows[batch], out, spectrum, batches.twiddles, True)
    gains, peak = batches.gains[batch], fill(np.float32(-1), BLOCKS)
    for at in range(0, len(gains), BLOCKS):
        upper = (load(out, at, BLOCKS) + np.float32(batches.slack)) * load(gains, at, BLOCKS)
        store(out, at, upper)
        peak = maximum(peak, upper)
    store(peaks, 0, peak)


@helper(forceinline=False)
def take_spectrum(
    window: np.ndarray, twiddles: np.ndarray, scratch: np.ndarray, spectrum: np.ndarray
) -> None:
    """`fourier.spectrum_of` a window of norm 1, without a return to Python."""
    size = len(spectrum) // 2
    standardise(window, spectrum[:size])
    for t in range(size):
        store(scratch, t * BLOCKS, fill(np.float32(0), BLOCKS))
        scratch[t * BLOCKS] = spectrum[t]
    transform(scratch, twiddles)
    finish_transform(scratch, size)
    for t in range(size):
        spectrum[2 * t] = scratch[t * BLOCKS] / size
        spectrum[2 * t + 1] = -scratch[t * BLOCKS + BLOCKS // 2] / size
