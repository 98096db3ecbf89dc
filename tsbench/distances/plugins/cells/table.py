"""The plain cost matrix, a cell at a time, for cells that the sweep cannot take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.distances.parameters import Window
from tsbench.distances.plugins.plain import Plain
from tsbench.distances.plugins.plugin import Plugin
from tsbench.distances.series import Series
from tsbench.errors import UsageError

_MOST_CELLS = 1 << 27


def of_values(cell: Callable[..., Any]) -> Callable[..., Any]:
    """A user's own cell, in the form that `emit.for_table` writes."""

    def own(diagonal: float, up: float, left: float, x: Any, y: Any, i: int, j: int, values: Any) -> Any:
        return cell(diagonal, up, left, float(x[0, i]), float(y[0, j]), *values)

    return own


def _filler(cell: Callable[..., Any]) -> Callable[..., float]:
    def fill(x: Any, y: Any, window: int, values: Any, table: Any) -> float:
        """Cell (i, j) goes to row (i + 1) % len(table), column j + 1. With no table, two rows take turns."""
        n, m = x.shape[1], y.shape[1]
        rows, reach = table if table.size else np.empty((2, m + 1)), max(window, abs(n - m))
        rows[:] = math.inf
        rows[0, 0] = 0
        for i in range(n):
            above, here, first = rows[i % len(rows)], rows[(i + 1) % len(rows)], max(i - reach, 0)
            here[first] = left = math.inf
            for j in range(first, min(i + reach + 1, m)):
                here[j + 1] = left = float(
                    cell(float(above[j]), float(above[j + 1]), left, x, y, i, j, values)
                )
                if math.isnan(left):  # a later `min` might drop it
                    return left
        return rows[n % len(rows), m]

    return fill


@dataclass(frozen=True)
class Tabulated(Plain):
    cell: Callable[..., Any]

    def path(self, x: Series, y: Series) -> np.ndarray:
        """Each move is the one that is cheapest when the other two neighbours are infinite."""
        xs, ys = (np.ascontiguousarray(s.channels[:, 0, : s.lengths[0]]) for s in (x, y))
        n, m = xs.shape[1], ys.shape[1]
        if n * m > _MOST_CELLS:
            raise UsageError(f"This cell's path needs all {n * m:,} cells. The limit is {_MOST_CELLS:,}.")
        window, values, _ = self.arguments(max(n, m))
        arguments = xs, ys, window, values, (table := np.empty((n + 1, m + 1)))
        (self.compiled(self.function, arguments) or self.function)(*arguments)
        path, reach = [(n - 1, m - 1)], max(window, abs(n - m))

        def rank(before: tuple[int, int]) -> tuple[float, float]:
            total = float(table[before[0] + 1, before[1] + 1])
            alone = [total if before == move else math.inf for move in moves]
            try:
                return float(np.fmin(self.cell(*alone, xs, ys, i, j, values), math.inf)), total
            except (ArithmeticError, ValueError):
                return math.inf, total

        with np.errstate(all="ignore"):
            while path[-1] != (0, 0):
                i, j = path[-1]
                moves = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
                path.append(
                    min((to for to in moves if min(to) >= 0 and abs(to[0] - to[1]) <= reach), key=rank)
                )
        return np.array(path[::-1], np.intp)


def tabulated(plugin: Plugin, cell: Callable[..., Any], values: tuple, window: Window) -> Tabulated:
    params = {"window": "100%" if window is None else window, "values": values, "table": np.empty((0, 0))}
    return Tabulated(plugin, _filler(cell), params, True, cell)
