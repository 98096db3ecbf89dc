"""One step down the tree of sketches: from nodes to their children, or from leaves to their windows."""

from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.streaming import convert, lane_bits, prefetch
from tsbench.compiled.vector import fill, load, maximum, store
from tsbench.search.sketch import WIDTH
from tsbench.search.tree_build import FAN, LEAF

_BLOCK = WIDTH * LEAF  # bytes in a leaf, and as many in a node
_AHEAD = 4  # blocks that are on their way from memory while one is tested


@helper
def _gap(nodes: np.ndarray, at: int, step: float, coordinate: float) -> Any:
    low, high = convert(load(nodes, at, FAN), np.float32), convert(load(nodes, at + FAN, FAN), np.float32)
    return maximum(maximum(low * step - coordinate, coordinate - high * step), np.float32(0))


@kernel
def open_nodes(
    nodes: np.ndarray,
    chosen: np.ndarray,
    point: np.ndarray,
    steps: np.ndarray,
    limit: float,
    found: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """List the children whose boxes are within a squared distance `limit` of `point`, and that distance."""
    count = 0
    for i in range(len(chosen)):
        even = odd = fill(np.float32(0), FAN)
        ahead = chosen[min(i + _AHEAD, len(chosen) - 1)] * _BLOCK
        for axis in range(0, WIDTH, 2):
            prefetch(nodes, ahead + axis * 2 * FAN)
            at = chosen[i] * _BLOCK + axis * 2 * FAN
            first = _gap(nodes, at, steps[axis], point[axis])
            second = _gap(nodes, at + 2 * FAN, steps[axis + 1], point[axis + 1])
            even, odd = even + first * first, odd + second * second
        squares = even + odd
        passed = lane_bits(squares <= np.float32(limit))
        if passed:
            base = count
            store(bounds, base, squares)
            for lane in range(FAN):
                found[count], bounds[count] = chosen[i] * FAN + lane, bounds[base + lane]
                count += passed >> lane & 1
    return count


@kernel
def open_leaves(
    leaves: np.ndarray,
    chosen: np.ndarray,
    point: np.ndarray,
    steps: np.ndarray,
    limit: float,
    found: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """The same for the sketches in leaves."""
    count = 0
    for i in range(len(chosen)):
        even = odd = fill(np.float32(0), LEAF)
        ahead = chosen[min(i + _AHEAD, len(chosen) - 1)] * _BLOCK
        for axis in range(0, WIDTH, 2):
            prefetch(leaves, ahead + axis * LEAF)
            at = chosen[i] * _BLOCK + axis * LEAF
            first = convert(load(leaves, at, LEAF), np.float32) * steps[axis] - point[axis]
            second = convert(load(leaves, at + LEAF, LEAF), np.float32) * steps[axis + 1] - point[axis + 1]
            even, odd = even + first * first, odd + second * second
        squares = even + odd
        passed = lane_bits(squares <= np.float32(limit))
        if passed:
            base = count
            store(bounds, base, squares)
            for lane in range(LEAF):
                found[count], bounds[count] = chosen[i] * LEAF + lane, bounds[base + lane]
                count += passed >> lane & 1
    return count
