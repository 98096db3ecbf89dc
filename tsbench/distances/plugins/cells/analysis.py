"""The decorator that marks a cell, and what can be learnt of one before any data is seen."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from tsbench.arguments import listed
from tsbench.distances.plugins.calls import bare, positional
from tsbench.distances.plugins.cells import emit
from tsbench.distances.plugins.cells.shape import MonotoneCell, shape_of, without_branches
from tsbench.distances.plugins.cells.terms import Obstacle, Term, parameter
from tsbench.distances.plugins.cells.trace import is_number, trace
from tsbench.distances.plugins.plugin import Plugin
from tsbench.distances.plugins.state import value_key
from tsbench.errors import UsageError

_MARK = "tsbench_grids"
#: Values of diagonal, up, left, x and y.
_TRIALS = [(0, np.inf, np.inf, 0.3, 0.1), (2.5, 1.2, 7, -1.5, 2.2), (9, 4, 0.5, 3.5, 3.2), (1, 2, 3, 40, 0.5)]


def elastic(cell: Any = None, *, grid: Mapping[str, Iterable[Any]] | None = None) -> Any:
    """Make an elastic distance of `cell(diagonal, up, left, x, y, **params)`, one cell of its cost matrix.

    The cell gets its three neighbours and a value of each series. The corner before the first cell is 0, the
    rest of the border is infinite, and the distance is the last cell. `grid` holds the values that tuning
    tries for each parameter, or for `window`.
    """
    if cell is None:
        return partial(elastic, grid=grid)
    if not inspect.isfunction(plain := bare(cell)):
        raise UsageError("@tsbench.elastic goes on a function: def cell(diagonal, up, left, x, y, **params).")
    grids = {name: tuple(map(_python_value, listed(name, values))) for name, values in (grid or {}).items()}
    if not all(isinstance(v, int | float | str | None) for values in grids.values() for v in values):
        raise UsageError("A cell's grid holds numbers, text, truth values or None.")
    setattr(plain, _MARK, grids)
    return cell


def _python_value(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def grids_of(function: Any) -> dict[str, tuple] | None:
    """None unless the function is a cell."""
    return getattr(bare(function), _MARK, None)


class Analysis:
    """A cell at one setting of its parameters. `obstacle` says why it has no trace, or no shape."""

    traced: Term | None = None
    shape: MonotoneCell | None = None
    obstacle = ""

    def __init__(self, plugin: Plugin, params: dict[str, Any]) -> None:
        self.plugin, self.params = plugin, params
        self.function: Callable[..., Any] = positional(plugin.function, 5, tuple(params))
        try:
            traced, self._read = trace(bare(plugin.function), params)
            self.traced = self._checked(traced)
            self.shape = shape_of(without_branches(traced))
        except Obstacle as obstacle:
            self.obstacle = str(obstacle)
        except RecursionError:
            self.traced, self.obstacle = None, "its expression is too long"

    def _checked(self, traced: Term) -> Term:
        """A net under the trace, which cannot see a cell that draws random numbers or keeps a count."""
        written, constants = emit.for_table(traced)
        for trial in np.array(_TRIALS):
            with np.errstate(all="ignore"):
                try:
                    theirs = float(self.function(*trial.tolist(), *self.params.values()))
                except (ArithmeticError, ValueError, TypeError):  # these numbers are not for it
                    continue
                ours = written(*trial[:3], trial[None, 3:4], trial[None, 4:], 0, 0, np.array(constants))
            if not (math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12) or math.isnan(ours - theirs)):
                raise Obstacle("it gives another result with symbols than with numbers")
        return traced

    def trends(self) -> dict[str, int]:
        """A wider band only adds paths, and a parameter that is only added can lower no total."""
        if self.shape is None:
            return {"window": 0}
        free = (name for name, value in self.params.items() if is_number(value) and name not in self._read)
        rising = (name for name in free if self.shape.rises_with(parameter(name, self.params[name])))
        return {"window": -1} | dict.fromkeys(rising, 1)


def analysed(plugin: Plugin, params: dict[str, Any]) -> Analysis:
    params = {name: _python_value(value) for name, value in params.items() if name != "window"}
    key = tuple((name, value_key(value)) for name, value in params.items())
    if key not in plugin.derived:
        plugin.derived[key] = Analysis(plugin, params)
    return plugin.derived[key]
