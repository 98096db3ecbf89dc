"""A 32-byte sketch of each window, whose distances never exceed the true ones by more than a known slack.

A normalised window is averaged over up to 64 segments, and projected on the 31 principal axes of a sample of
such averages. The 32nd coordinate is the norm of what the projection leaves out. The axes are orthonormal,
so no two windows are nearer than their coordinates are. Clipping to a range keeps that true, and rounding to
a byte moves a point by at most half a step along each axis. The sample decides only how tight the bound is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsbench.compiled.kernel import REORDER, helper, kernel
from tsbench.compiled.vector import REGISTER_BYTES, fill, load, splat_rows, store
from tsbench.search.distance import normalise, rolling_moments
from tsbench.search.windows import Windows

WIDTH = 32
_SEGMENTS = 64
#: The least value of the last coordinate, over √n. Nearer zero, its root would magnify rounding.
_LEAST_REST = 0.02
#: Prefix sums start afresh when a sample that they hold is this many deviations of a window away.
_DYNAMIC_RANGE = 1e3
_TOGETHER = 4 if REGISTER_BYTES == 64 else 1  # windows whose sums fit in the registers
_SUMS = _TOGETHER * WIDTH


@dataclass(frozen=True, eq=False)
class Sketcher:
    #: Where each segment starts in a window, and then the window's length.
    edges: np.ndarray
    #: The weight of each segment's sum in each coordinate. The last column is zero.
    weights: np.ndarray
    #: A code c stands for the coordinate `lows + c * steps`.
    lows: np.ndarray
    steps: np.ndarray

    @cached_property
    def slack(self) -> float:
        """Half a step on every axis, and far more than the arithmetic can lose."""
        return float(np.linalg.norm(self.steps) / 2 + 2e-3 * np.sqrt(self.edges[-1]))

    def locate(self, query: np.ndarray) -> np.ndarray:
        """A normalised query's coordinates, clipped as the codes are and measured from `lows`."""
        point = _coordinates(query[None], self.edges, self.weights)[0]
        return np.clip(point - self.lows, 0, 255 * self.steps).astype(np.float32)

    def sketch(self, windows: Windows, codes: np.ndarray, ids: np.ndarray) -> None:
        """Fill the first rows of `codes` and `ids` with these windows."""
        piece = max(2048, 2 * windows.length)
        # Summed by parts, the weights apply to prefix sums.
        by_prefix = -np.diff(self.weights, axis=0, prepend=0, append=0)
        scratch = np.zeros((3, piece + windows.length + _TOGETHER))
        quantiser = np.stack([self.lows, 1 / self.steps])
        _sketch(
            windows.samples,
            windows.pieces(piece),
            np.array(self.edges),
            by_prefix,
            quantiser,
            scratch,
            codes,
            ids,
        )


def fit_sketcher(windows: Windows) -> Sketcher:
    n = windows.length
    edges = np.linspace(0, n, min(n, _SEGMENTS) + 1).round().astype(np.int64)
    ranks = np.random.default_rng(0).integers(
        windows.count, size=min(8192, max(128, 2**22 // n), windows.count)
    )
    sample = normalise(windows.values(windows.ids(np.sort(ranks))))
    roots = np.sqrt(np.diff(edges))
    # Axes at right angles to a constant window, so that a window's mean never has to be taken off.
    level_free = np.linalg.qr(roots[:, None], mode="complete")[0][:, 1:]
    averages = np.add.reduceat(sample, edges[:-1], axis=1) / roots @ level_free
    averages -= averages.mean(axis=0)
    axes = np.linalg.eigh(averages.T @ averages)[1][:, ::-1][:, : WIDTH - 1]
    weights = np.zeros((len(roots), WIDTH))
    weights[:, : axes.shape[1]] = level_free @ axes / roots[:, None]
    points = _coordinates(sample, edges, weights)
    lows, highs = points.min(axis=0), points.max(axis=0)
    return Sketcher(edges, weights, lows, np.maximum((highs - lows) / 255, 1e-5 * np.sqrt(n)))


def _coordinates(normalised: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    points = np.add.reduceat(normalised, edges[:-1], axis=1) @ weights
    rest = (normalised * normalised).sum(axis=1) - (points * points).sum(axis=1)
    points[:, -1] = np.sqrt(np.maximum(rest, _LEAST_REST**2 * edges[-1]))
    return points


@helper
def _prefix_sums(values: np.ndarray, n: int, stds: np.ndarray, prefix: np.ndarray) -> int:
    """Sum about the first value, and say for how many windows that is precise enough: one at least."""
    pivot = np.float64(values[0])
    total = farthest = 0.0
    prefix[0] = 0
    for t in range(len(values)):
        total += values[t] - pivot
        farthest = max(farthest, abs(values[t] - pivot))
        prefix[t + 1] = total
        if t >= n and 0 < stds[t - n + 1] * _DYNAMIC_RANGE < farthest:
            return t - n + 1
    return len(stds)


@helper(fastmath=REORDER)
def _encode(
    sums: np.ndarray, at: int, std: float, n: int, quantiser: np.ndarray, codes: np.ndarray, row: int
) -> None:
    scale, rest = (1 / std, float(n)) if std > 0 else (0.0, 0.0)
    for axis in range(WIDTH):
        value = sums[at + axis] * scale
        rest -= value * value
        codes[row, axis] = _byte((value - quantiser[0, axis]) * quantiser[1, axis])
    last = np.sqrt(max(rest, _LEAST_REST**2 * n))
    codes[row, WIDTH - 1] = _byte((last - quantiser[0, WIDTH - 1]) * quantiser[1, WIDTH - 1])


@helper
def _byte(value: float) -> np.int32:
    value = value if value > 0 else 0.0
    return np.int32((value if value < 255 else 255.0) + 0.5)


@kernel(fastmath={"contract"})
def _sketch(
    samples: np.ndarray,
    pieces: np.ndarray,
    edges: np.ndarray,
    by_prefix: np.ndarray,
    quantiser: np.ndarray,
    scratch: np.ndarray,
    codes: np.ndarray,
    ids: np.ndarray,
) -> None:
    n, row = edges[-1], 0
    prefix, finished = scratch[2], np.empty(_SUMS)
    for piece in range(len(pieces)):
        start, stop = pieces[piece]
        stds = scratch[1, : stop - start]
        rolling_moments(samples, start, n, scratch[0, : stop - start], stds)
        while start < stop:
            count = _prefix_sums(samples[start : stop + n - 1], n, stds, prefix)
            for i in range(0, count, _TOGETHER):
                sums = fill(0.0, _SUMS)
                for k in range(len(edges)):
                    at_edge = splat_rows(prefix, i + edges[k], 1, _TOGETHER, WIDTH)
                    sums = sums + at_edge * load(by_prefix, k * WIDTH, WIDTH)
                store(finished, 0, sums)
                for j in range(min(_TOGETHER, count - i)):
                    _encode(finished, j * WIDTH, stds[i + j], n, quantiser, codes, row)
                    ids[row] = start + i + j
                    row += 1
            start, stds = start + count, stds[count:]
