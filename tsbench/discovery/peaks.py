"""Where something happens: the peaks of a signal's quick movement, one for each event of a given length."""

import numpy as np

from tsbench.compiled.threads import thread_map
from tsbench.subsequence.selection import ranked
from tsbench.subsequence.windows import Windows

_PIECE = 2**20
#: Two events may be this close, as a share of the length: two beats of a tachycardia in a window of 0.6 s.
_CLOSEST = 0.45
#: A peak counts if it has the first share of the usual height around it. Within a length of a higher one it
#: needs the second, since it may be that event's own aftermath, such as a T wave.
_ALONE, _BESIDE = 0.15, 0.28
#: The usual height is the median of so many peaks.
_NEAREST = 31


def peaks_of(windows: Windows, jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the samples, ascending, and the heights."""
    n, runs = windows.length, windows.spans + np.array([0, windows.length - 1])
    pieces = [(first, stop, start) for first, stop in runs.tolist() for start in range(first, stop, _PIECE)]
    found = thread_map(lambda piece: _summits(windows.samples, n, *piece), pieces, jobs)
    ids, heights = map(np.concatenate, zip(*found, strict=True))
    close, alone = (
        np.sort(ranked((ids, -heights), apart, runs[:, 0])[0]) for apart in (int(_CLOSEST * n), n)
    )
    if not len(alone):
        return ids, heights
    around = np.pad(heights[ids.searchsorted(alone)], _NEAREST // 2, mode="reflect")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(around, _NEAREST), axis=1)
    needed = np.interp(close, alone, usual) * np.where(np.isin(close, alone), _ALONE, _BESIDE)
    heights = heights[ids.searchsorted(close)]
    return close[heights > needed], heights[heights > needed]


def _summits(samples: np.ndarray, n: int, first: int, stop: int, start: int) -> tuple[np.ndarray, np.ndarray]:
    """The local maxima, in one piece of a run, of the energy that is neither noise nor drift."""
    low, high = max(first, start - n), min(stop, start + _PIECE + n)
    smooth = averaged(samples[low:high].astype(np.float64), n // 48)
    energy = averaged(averaged((smooth - averaged(smooth, n // 6, 3)) ** 2, n // 6, 3), n // 12)
    ids = np.flatnonzero((energy[1:-1] > energy[:-2]) & (energy[1:-1] >= energy[2:])) + 1
    ids = ids[(ids >= start - low) & (ids < start + _PIECE - low)]
    return ids + low, np.sqrt(np.maximum(energy[ids], 0))


def averaged(values: np.ndarray, width: int, least: int = 1) -> np.ndarray:
    """A centred moving average. Each sum is the end of one block and the start of the next.

    So unlike a running sum, it carries no spike's rounding along.
    """
    if (width := max(width, least) | 1) == 1:
        return values
    blocks = np.pad(values, (width // 2, width // 2 + width + (1 - len(values)) % width), "edge").reshape(
        -1, width
    )
    sums = blocks[:-1, ::-1].cumsum(axis=1)[:, ::-1]
    sums[:, 1:] += blocks[1:, :-1].cumsum(axis=1)
    return sums.ravel()[: len(values)] / width
