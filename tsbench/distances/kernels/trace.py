"""The cheapest path through a cost matrix, from the same cell that the sweep compiles.

Rows are filled in float64, and the path is walked back from the last cell. The move into a cell is the one
that is cheapest when the other two neighbours are infinite, so nothing need be known about the cell.

Only `_MOST_CELLS` are held at once. A larger matrix is first passed over to keep some evenly spaced rows, and
the stretches between them are then traced in the same way, last first.
"""

from contextlib import nullcontext
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.vector import fill, load, load_planes, store
from tsbench.distances.kernels.cell import Cell
from tsbench.distances.kernels.loading import Bands
from tsbench.distances.kernels.sweep import cost
from tsbench.progress import progress

_MOST_CELLS = 1 << 22
_LEAST_ROWS = 16
_LONG = 1e8  # cells, from which there is a bar


class _Matrix(NamedTuple):
    #: Shaped (planes, time).
    x: np.ndarray
    y: np.ndarray
    reach: int
    #: By |i - j|.
    weights: np.ndarray
    constant: Any


@helper
def _place(i: int, j: int, reach: int) -> int:
    """Where row i keeps column j. An infinite cell stands on each side of the band."""
    return j - max(i - reach, 0) + 1


@cache
def _tracer(compiled: Cell) -> Any:
    cell, exponent, sums = compiled.function, compiled.exponent, compiled.sums
    planes = 1 if sums else compiled.planes

    @helper
    def value(matrix: _Matrix, i: int, j: int, diagonal: Any, up: Any, left: Any) -> Any:
        n, m, weight = matrix.x.shape[1], matrix.y.shape[1], load(matrix.weights, abs(i - j), 1)
        if sums:
            total = zero = fill(0.0, 1)
            for c in range(len(matrix.x)):
                total = total + cost(load(matrix.x, c * n + i, 1) - load(matrix.y, c * m + j, 1), exponent)
            return cell(diagonal, up, left, (total,), (zero,), weight, matrix.constant, 1.0)
        x, y = load_planes(matrix.x, i, n, planes, 0, 1, 1), load_planes(matrix.y, j, m, planes, 0, 1, 1)
        return cell(diagonal, up, left, x, y, weight, matrix.constant, exponent)

    @kernel(variant=compiled.variant())
    def tracer(fields: Any, table: Any, top: int, j: int, cells: Any, totals: Any, found: int) -> Any:
        """Fill `table`, whose first row is the one above `top`, up to column j. Unless `found` is negative,
        walk back from there out of the table, adding to the `found` cells. Returns both anew.
        """
        matrix, width, none = _Matrix(*fields), table.shape[1], fill(np.inf, 1)
        reach, i = matrix.reach, top - 1
        for row in range(1, len(table)):
            i += 1
            here, above = row * width + _place(i, 0, reach), (row - 1) * width + _place(i - 1, 0, reach)
            first, last, left = max(i - reach, 0), min(i + reach, j), none
            for k in range(first, last + 1):
                left = value(matrix, i, k, load(table, above + k - 1, 1), load(table, above + k, 1), left)
                store(table, here + k, left)
            table[row, 0] = table[row, max(_place(i, last + 1, reach), 0)] = np.inf
        alone = np.empty(1)
        while found >= 0 and i >= top:
            row, up_at = i - top + 1, _place(i - 1, j, reach)
            cells[found, 0], cells[found, 1], totals[found] = i, j, table[row, _place(i, j, reach)]
            before = table[row - 1, up_at - 1], table[row - 1, up_at], table[row, _place(i, j - 1, reach)]
            allowed = (i > 0) == (j > 0), i > 0 and j - i < reach, j > 0 and i - j < reach
            best, least = -1, (np.inf, np.inf)
            for move in range(3):
                if allowed[move]:
                    one = fill(before[move], 1)
                    diagonal, up = one if move == 0 else none, one if move == 1 else none
                    store(alone, 0, value(matrix, i, j, diagonal, up, one if move == 2 else none))
                    # Where the cell does not tell the moves apart, the least neighbour decides.
                    rank = alone[0] if alone[0] == alone[0] else np.inf, before[move]
                    if best < 0 or rank[0] < least[0] or (rank[0] == least[0] and rank[1] < least[1]):
                        best, least = move, rank
            i, j, found = i - (best != 2), j - (best != 1), found + 1
        return j, found

    return tracer


def trace(cell: Cell, x: np.ndarray, y: np.ndarray, bands: Bands, constant: Any) -> tuple[np.ndarray, ...]:
    """The cells (i, j) of the path between planes shaped (planes, time), and the total at each."""
    n, m = x.shape[1], y.shape[1]
    reach = max(int(bands.radii[0]), abs(n - m))
    weights = bands.weights[0] if bands.weights.size else np.zeros(max(n, m))
    matrix = (np.ascontiguousarray(x), np.ascontiguousarray(y), reach, weights, constant)
    width, tracer = min(m, 2 * reach + 1) + 2, _tracer(cell._replace(planes=0) if cell.sums else cell)
    fit = max(_MOST_CELLS // (width * len(x)), _LEAST_ROWS)
    table, cells, totals = np.empty((min(fit, n) + 1, width)), np.empty((n + m, 2), np.intp), np.empty(n + m)

    def run(above: np.ndarray, top: int, end: int, j: int, found: int) -> tuple[int, int]:
        table[0] = above
        if bar is not None:
            bar.update(end - top)
        return tracer(matrix, table[: end - top + 1], top, j, cells, totals, found)

    def walk(above: np.ndarray, top: int, end: int, j: int, found: int) -> tuple[int, int]:
        if end - top <= fit:
            return run(above, top, end, j, found)
        size, kept = fit, [above]
        while size * fit < end - top:
            size *= fit
        starts = range(top, end, size)
        for start in range(top, starts[-1], fit):
            run(above, start, start + fit, j, -1)
            above = table[fit]
            if start + fit in starts:
                kept.append(above.copy())
        for start in reversed(starts):
            j, found = walk(kept.pop(), start, min(start + size, end), j, found)
        return j, found

    border = np.full(width, np.inf)
    border[0] = 0
    passes = next(count for count in range(1, 9) if fit**count >= n)
    with progress("Tracing", passes * n, "row") if n * width * len(x) > _LONG else nullcontext() as bar:
        _, found = walk(border, 0, n, m - 1, 0)
    return cells[found - 1 :: -1].copy(), totals[found - 1 :: -1]
