"""A query's way down the tree of sketches: from nodes to their children, and from leaves to their windows.

The query has a point for each phase, and those lie along a short, smooth curve. A node's boxes are tested
against a few boxes around that curve. In a leaf, a parabola stands for it: three products with a sketch then
give its distance from every point.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.compiled.streaming import convert, lane_bits, prefetch
from tsbench.compiled.vector import fill, least, load, minimum, part, splat_rows, store
from tsbench.subsequence.tree.build import DEPTH, FAN, LEAF
from tsbench.subsequence.tree.cores import QueryCores
from tsbench.subsequence.tree.sketch import WIDTH, Sketcher

_BLOCK = WIDTH * LEAF  # bytes of a leaf, or of a node with both ends of each box
_AHEAD = 4  # blocks that are on their way from memory while one is tested
_QUERY_BOXES = 4
#: The registers hold half of a node's children, each paired with each query box.
_HALF = FAN // 2
_PAIRS, _HALF_PAIRS = _QUERY_BOXES * _HALF, _QUERY_BOXES * _HALF // 2

#: Nodes or leaves by their place in the tree, or windows by id, and their squared distances from the query.
Frontier = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Tree:
    sketcher: Sketcher
    #: The arrays named in `LEVELS`.
    levels: tuple[np.ndarray, ...]
    #: The first window of the group at each place in the leaves.
    ids: np.ndarray

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return (*map(len, self.levels), len(self.ids))


class Descent:
    def __init__(self, tree: Tree, cores: QueryCores) -> None:
        self._tree, self._cores = tree, cores
        points = tree.sketcher.locate(cores)
        fit, slopes, pairs = _parabolas(cores.stride)
        rows = fit @ points
        bends, errors = (rows[3:] * rows[3:]).sum(axis=1).reshape(2, -1).tolist()
        self._slack = tree.sketcher.slack + math.sqrt(max(errors))
        self._boxes = points.take(pairs, axis=0).astype(np.float32)
        self._boxes.sort(axis=0)
        self._curve, self._phases = rows[:4].astype(np.float32), slopes.copy()
        self._curve[3], self._phases[0] = tree.sketcher.steps, bends

    def limit(self, radius: float) -> float:
        """The squared distance from the query beyond which no sketch belongs to a window within `radius`."""
        n = self._cores.length
        reach = math.sqrt(2 * n * (1 - self._cores.least_correlation(radius)))
        return (reach + self._slack) ** 2 + 1e-4 * n  # float32 rounds the terms of a leaf's distances

    def open(self, places: np.ndarray, depth: int, limit: float, guess: bool = False) -> Frontier:
        """What lies one level under these places and within `limit`. Under the leaves are windows.

        A span's last group may give ids past its end. With `guess`, a group gives only its nearest phase.
        """
        tree = self._tree
        room = len(places) * (LEAF * self._cores.stride if depth == DEPTH else FAN)
        found, bounds = np.empty(room, np.int64), np.empty(room, np.float32)
        given = (tree.levels[depth], places, self._curve, limit, found, bounds)
        if depth == DEPTH:
            count = _open_leaves(*given, tree.ids, self._phases, 1e-3 if guess else np.inf)
        else:
            count = _open_nodes(*given, tree.sizes[depth + 1], self._boxes)
        return found[:count], bounds[:count]


@cache
def _parabolas(stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three tables for the parabola c + t a + t² b, where t runs over the phases from -1 to 1.

    The first takes the points to c, a, b, each phase's t a + t² b, and each one's error. The second has the
    factors of a and b in a squared distance, under a spare row. The third has the phases of each query box.
    """
    powers = np.vander(np.linspace(-1, 1, stride), 3, increasing=True)
    fit = np.zeros((3, stride))
    fit[:stride] = np.linalg.pinv(powers[:, :stride])
    fit = np.vstack([fit, powers[:, 1:] @ fit[1:], np.eye(stride) - powers @ fit])
    pairs = (np.arange(2 * _QUERY_BOXES) * stride // (2 * _QUERY_BOXES)).reshape(-1, 2).T
    return fit, np.ascontiguousarray(-2 * powers.T, np.float32), np.ascontiguousarray(pairs)


@kernel
def _open_nodes(
    nodes: np.ndarray,
    chosen: np.ndarray,
    curve: np.ndarray,
    limit: float,
    found: np.ndarray,
    bounds: np.ndarray,
    existing: int,
    boxes: np.ndarray,
) -> int:
    """List the children within a squared distance `limit`, with that distance, and count them."""
    count = 0
    for half in range(2 * len(chosen)):
        i, first = half >> 1, (half & 1) * _HALF
        block, ahead = chosen[i] * _BLOCK + first, chosen[i + _AHEAD if i + _AHEAD < len(chosen) else i]
        squares = fill(np.float32(0), _PAIRS)
        for axis in range(curve.shape[1]):
            prefetch(nodes, ahead * _BLOCK + ((half & 1) * WIDTH + axis) * FAN)
            low = convert(load(nodes, block + axis * LEAF, _HALF), np.float32) * curve[3, axis]
            high = convert(load(nodes, block + axis * LEAF + FAN, _HALF), np.float32) * curve[3, axis]
            below = splat_rows(boxes, _QUERY_BOXES * WIDTH + axis, WIDTH, _QUERY_BOXES, _HALF) - low
            above = high - splat_rows(boxes, axis, WIDTH, _QUERY_BOXES, _HALF)
            gaps = least(least(below, above), 0.0)  # at most one is negative, so it holds for these too
            squares = squares + gaps * gaps
        pairs = minimum(part(squares, 0, _HALF_PAIRS), part(squares, 1, _HALF_PAIRS))
        nearest = minimum(part(pairs, 0, _HALF), part(pairs, 1, _HALF))
        passed, base = lane_bits(nearest <= limit), count
        store(bounds, base, nearest)
        for lane in range(_HALF):
            child = chosen[i] * FAN + first + lane
            found[count], bounds[count] = child, bounds[base + lane]
            count += passed >> lane & (child < existing)
    return count


@kernel
def _open_leaves(
    leaves: np.ndarray,
    chosen: np.ndarray,
    curve: np.ndarray,
    limit: float,
    found: np.ndarray,
    bounds: np.ndarray,
    ids: np.ndarray,
    phases: np.ndarray,
    leeway: float,
) -> int:
    """The same for windows, within `leeway` of their group's nearest. The registers hold half a leaf."""
    count = 0
    for half in range(2 * len(chosen)):
        i, first = half >> 1, (half & 1) * FAN
        ahead = chosen[i + _AHEAD if i + _AHEAD < len(chosen) else i] * _BLOCK + first * WIDTH
        squares = along = across = fill(np.float32(0), FAN)
        for axis in range(curve.shape[1]):
            prefetch(leaves, ahead + axis * FAN)
            codes = convert(load(leaves, chosen[i] * _BLOCK + axis * LEAF + first, FAN), np.float32)
            gaps = codes * curve[3, axis] - curve[0, axis]
            squares = squares + gaps * gaps
            along, across = along + gaps * curve[1, axis], across + gaps * curve[2, axis]
        nearest = fill(np.float32(np.inf), FAN)
        for phase in range(phases.shape[1]):
            total = squares + phases[0, phase] + along * phases[1, phase] + across * phases[2, phase]
            nearest = minimum(nearest, total)
        if not lane_bits(nearest <= limit):
            continue
        for phase in range(phases.shape[1]):
            total = squares + phases[0, phase] + along * phases[1, phase] + across * phases[2, phase]
            passed, base, lane = lane_bits(total <= minimum(nearest + leeway, limit)), count, 0
            store(bounds, base, total)
            place = chosen[i] * LEAF + first
            while passed >> lane and place + lane < len(ids):
                found[count], bounds[count] = ids[place + lane] + phase, bounds[base + lane]
                count, lane = count + (passed >> lane & 1), lane + 1
    return count
