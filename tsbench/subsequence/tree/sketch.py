"""A 32-byte sketch of each core, whose distances never exceed the true ones by more than a known slack.

A normalised core is averaged over up to 64 segments, and projected on the 31 principal axes of a sample of
such averages. The 32nd coordinate is the norm of what the projection leaves out. The axes are orthonormal,
so no two cores are nearer than their coordinates are. Clipping to a range keeps that true, and rounding to
a byte moves a point by at most half a step along each axis. The sample decides only how tight the bound is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsbench.compiled.kernel import REORDER, kernel
from tsbench.compiled.streaming import convert
from tsbench.compiled.vector import fill, load, maximum, minimum, store
from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.distance import difference
from tsbench.subsequence.tree.cores import QueryCores, core_length, stride_of
from tsbench.subsequence.windows import Windows

WIDTH = 32
_SEGMENTS = 64
#: The least value of the last coordinate, over √n. Nearer zero, its root would magnify rounding.
_LEAST_REST = 0.02


@dataclass(frozen=True, eq=False)
class Sketcher:
    #: Where each segment starts in a core, and then the core's length.
    edges: np.ndarray
    #: The weight of each segment's sum in each coordinate. The last column is zero.
    weights: np.ndarray
    #: A code c stands for the coordinate `lows + c * steps`.
    lows: np.ndarray
    steps: np.ndarray

    @cached_property
    def slack(self) -> float:
        """Half a step on every axis, and rounding: 4e-6 √n on each, and 1.7e-3 √n on the last."""
        return float(np.linalg.norm(self.steps) / 2 + 2e-3 * np.sqrt(self.edges[-1]))

    def locate(self, cores: QueryCores) -> np.ndarray:
        """A row of coordinates for each core, clipped as the codes are and measured from `lows`."""
        points = _coordinates(
            np.add.reduceat(cores.values, self.edges[:-1], axis=1), self.weights, cores.length
        )
        return np.minimum(np.maximum(points - self.lows, 0), 255 * self.steps)

    def sketch(self, groups: Windows, codes: np.ndarray, ids: np.ndarray) -> None:
        """Fill the first rows of `codes` with these whole groups, and `ids` with the first id of each."""
        stride = stride_of(groups.length)
        piece = stride * max(512, groups.length // 4)
        # The half makes a cut to an integer round to the nearest.
        quantiser = np.stack([1 / self.steps, 0.5 - self.lows / self.steps]).astype(np.float32)
        axes = (self.edges.astype(np.uint64), self.weights.astype(np.float32), quantiser)
        scratch = np.zeros((2, piece + groups.length)), np.empty(_SEGMENTS, np.float32)
        _sketch(groups.samples, groups.pieces(piece), stride, *axes, *scratch, codes, ids)


def fit_sketcher(windows: Windows) -> Sketcher:
    n = core_length(windows.length)
    edges = np.linspace(0, n, min(n, _SEGMENTS) + 1).round().astype(np.int64)
    count = min(4096, max(128, 2**21 // n), windows.count)
    ranks = np.sort(np.random.default_rng(0).integers(windows.count, size=count))
    sums = np.add.reduceat(normalise(windows.values(windows.ids(ranks))[:, :n]), edges[:-1], axis=1)
    roots = np.sqrt(np.diff(edges))
    # Axes at right angles to a constant core, which no normalised one has any of.
    level_free = np.linalg.qr(roots[:, None], mode="complete")[0][:, 1:]
    averages = sums / roots @ level_free
    averages -= averages.mean(axis=0)
    axes = np.linalg.eigh(averages.T @ averages)[1][:, ::-1][:, : WIDTH - 1]
    weights = np.zeros((len(roots), WIDTH))
    weights[:, : axes.shape[1]] = level_free @ axes / roots[:, None]
    points = _coordinates(sums, weights, n)
    lows, highs = points.min(axis=0), points.max(axis=0)
    return Sketcher(edges, weights, lows, np.maximum((highs - lows) / 255, 1e-5 * np.sqrt(n)))


def _coordinates(sums: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    points = sums @ weights
    points[:, -1] = np.sqrt(np.maximum(n - (points * points).sum(axis=1), _LEAST_REST**2 * n))
    return points


@kernel(fastmath=REORDER)
def _sketch(
    samples: np.ndarray,
    pieces: np.ndarray,
    stride: int,
    edges: np.ndarray,
    weights: np.ndarray,
    quantiser: np.ndarray,
    totals: np.ndarray,
    point: np.ndarray,
    codes: np.ndarray,
    ids: np.ndarray,
) -> None:
    """`totals` runs over the samples from `origin` on, and their squares, about a pivot.

    It starts afresh whenever its rounding could show in a core, as it would after a spike.
    """
    n = np.int64(edges[len(weights)])
    least, row = _LEAST_REST**2 * n, 0
    for piece in range(len(pieces)):
        first, origin, known, pivot, total, squares = pieces[piece, 0], -1, 0, 0.0, 0.0, 0.0
        while first < pieces[piece, 1]:
            start = first + stride - 1
            if origin < 0:
                origin, known, pivot, total, squares = start, 0, np.float64(samples[start + n - 1]), 0.0, 0.0
            at = start - origin
            for t in range(known, at + n):
                value = difference(samples[origin + t], pivot)
                total, squares = total + value, squares + value * value
                totals[0, t + 1], totals[1, t + 1] = total, squares
            known, mean = at + n, difference(total, totals[0, at]) / n
            energy = difference(squares, totals[1, at]) - mean * mean * n
            if at and squares > 1e6 * energy:
                origin = -1
                continue
            scale = np.sqrt(n / energy) if energy > 0 else 0.0
            for k in range(len(weights)):
                part = difference(
                    totals[0, np.uint64(at) + edges[k + 1]], totals[0, np.uint64(at) + edges[k]]
                )
                point[k] = (part - mean * np.int64(edges[k + 1] - edges[k])) * scale
            coordinates = fill(np.float32(0), WIDTH)
            for k in range(len(weights)):
                coordinates = coordinates + load(weights, k * WIDTH, WIDTH) * point[k]
            store(point, 0, coordinates)
            rest = np.float32(n if scale else 0)
            for axis in range(WIDTH):
                rest -= point[axis] * point[axis]
            point[WIDTH - 1] = np.sqrt(rest if rest > least else least)
            code = load(point, 0, WIDTH) * load(quantiser, 0, WIDTH) + load(quantiser, WIDTH, WIDTH)
            store(codes, row * WIDTH, convert(minimum(maximum(code, 0.0), 255.0), np.uint8))
            ids[row], row, first = first, row + 1, first + stride
