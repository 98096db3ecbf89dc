"""Lock-step sums over all pairs, blocked as a matrix product is.

Where a product multiplies, `all_pairs` squares the difference. That takes about twice as long, but does not
cancel as |x|² + |y|² - 2xy does, and a pair's sum has the same bits wherever the pair stands.
"""

from functools import cache
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.streaming import convert
from tsbench.compiled.vector import (
    REGISTER_BYTES,
    fill,
    lane_count,
    load,
    maximum,
    minimum,
    splat_rows,
    sqrt,
    store,
)
from tsbench.distances.kernels.lanes import align_stack, aligned_start, interleaver
from tsbench.distances.kernels.rounding import Rounding

_ROWS = 8


def all_pairs(
    queries: np.ndarray, train: np.ndarray, error: Rounding | None = None, padded: bool = False
) -> np.ndarray:
    """Euclidean distances of arrays shaped (1, series, length). With three planes (the values, the lower
    envelope and the upper), the larger LB_Keogh of each pair instead. With `error`, lower bounds on those.
    The precision is that of `train`. If the planes are `padded`, a value that is NaN adds nothing.
    If `queries` is `train`, each pair is computed once.
    """
    planes, count, length = queries.shape
    real: Any = train.dtype.type
    mirrored = queries is train
    whole = np.empty((planes, -(-count // _ROWS) * _ROWS, length), real)
    whole[:, :count], whole[:, count:] = queries, 0
    result = np.empty((count, train.shape[1]))
    shrink, subtract = 1 - error.relative if error else 1.0, np.zeros(whole.shape[1], real)
    subtract[:count] = error.absolute if error else 0
    _tiler(real, planes, padded, False)(
        whole.ravel(), train.ravel(), length, 1, shrink, subtract, mirrored, result
    )
    return result


def blank_rows(count: int, length: int) -> np.ndarray:
    """Room for the rows of `root_products`, with zeros after the first `count` to fill the last tile."""
    rows = np.empty((-(-count // _ROWS) * _ROWS, length), np.float32)
    rows[count:] = 0
    return rows


def root_products(left: np.ndarray, right: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The roots of the dot products of `blank_rows`, or 0 where those are negative.

    BLAS is no faster, and its own threads would compete with ours.
    """
    result, nothing = np.empty(shape), np.zeros(len(left), np.float32)
    _tiler(np.float32, 1, False, True)(
        left.ravel(), right.ravel(), left.shape[1], 1, 1.0, nothing, False, result
    )
    return result


@helper
def _outside(value: Any, low: Any, high: Any, padded: bool) -> Any:
    """The squared distance from a value to an interval. Padding is NaN, and counts as 0."""
    excess = maximum(low, value) - minimum(high, value)
    excess = maximum(excess, 0) if padded else excess
    return excess * excess


@cache
def _tiler(real: Any, planes: int, padded: bool, product: bool) -> Any:
    lanes = lane_count(real)
    rows = _ROWS if planes == 1 else REGISTER_BYTES // 16  # as many as the registers hold
    wide = rows * lanes
    interleave = interleaver(real)

    @kernel(variant=f"{real} {planes} {padded} {product}")
    def tiles(
        queries: Any,
        train: Any,
        length: int,
        one: int,
        shrink: float,
        subtract: Any,
        mirrored: bool,
        result: Any,
    ) -> None:
        align_stack()
        size, query_plane = length * lanes, len(queries) // planes
        scratch = np.empty(planes * size + wide + lanes, real)
        at = aligned_start(scratch)
        done = at + planes * size
        starts = np.empty(lanes, np.intp)
        for first in range(0, result.shape[1], lanes):
            used = min(lanes, result.shape[1] - first)
            for lane in range(lanes):
                starts[lane] = (first + min(lane, used - 1)) * length
            for plane in range(planes):
                interleave(train, starts, plane * len(train) // planes, length, scratch, at + plane * size)
            for top in range(0, first + used if mirrored else len(result), rows):
                total = reverse = fill(real(0), wide)
                j = 0
                while j < length:
                    x_j, y_j = top * length + j, at + j * lanes
                    x, y = splat_rows(queries, x_j, length, rows, lanes), load(scratch, y_j, lanes)
                    if product:
                        total = total + x * y
                    elif planes == 1:
                        total = total + (y - x) * (y - x)
                    else:
                        low = splat_rows(queries, x_j + query_plane, length, rows, lanes)
                        high = splat_rows(queries, x_j + 2 * query_plane, length, rows, lanes)
                        total = total + _outside(y, low, high, padded)
                        reverse = reverse + _outside(
                            x, load(scratch, y_j + size, lanes), load(scratch, y_j + 2 * size, lanes), padded
                        )
                    j += one  # if LLVM knew the step, it would unroll the loop and spill the sums
                roots = sqrt(maximum(total, reverse))
                store(scratch, done, maximum(roots * shrink - splat_rows(subtract, top, 1, rows, lanes), 0))
                for row in range(min(rows, len(result) - top)):
                    if used == lanes:
                        store(
                            result,
                            (top + row) * result.shape[1] + first,
                            convert(load(scratch, done + row * lanes, lanes), np.float64),
                        )
                        continue
                    for lane in range(used):
                        result[top + row, first + lane] = scratch[done + row * lanes + lane]
            for row in range(first * mirrored):
                for lane in range(used):
                    result[first + lane, row] = result[row, first + lane]

    return tiles
