"""From a user's function to a record of the registry."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from tsbench.distances.measure import DEPENDENT_FIRST, Distance, Formula
from tsbench.distances.parameters import WINDOW, Parameter, Spelled, is_percentage, is_window
from tsbench.distances.plugins.calls import positional, unbound
from tsbench.distances.plugins.cells.analysis import analysed, grids_of
from tsbench.distances.plugins.cells.formula import CellFormula
from tsbench.distances.plugins.plain import Plain
from tsbench.distances.plugins.plugin import Plugin
from tsbench.distances.plugins.state import value_key
from tsbench.errors import UsageError

REQUIRED = inspect.Parameter.empty
_CELL = ("diagonal", "up", "left", "x", "y")


def installed() -> dict[str, EntryPoint]:
    """The distances that packages offer."""
    return {entry.name.lower(): entry for entry in entry_points(group="tsbench.distances")}


def from_function(function: Callable[..., Any], name: str | None = None) -> Distance:
    """A distance from an entry point's function, or from one that a program hands in."""
    inner = getattr(function, "func", function)
    return record(Plugin(name or getattr(inner, "__name__", None) or type(inner).__name__, function))


def record(plugin: Plugin) -> Distance:
    function, name = plugin.function, plugin.name
    grids = grids_of(function)
    leading = _CELL[-2:] if grids is None else _CELL
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
        given = signature.bind_partial(*leading).arguments
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be written as f({', '.join(leading)}, **params).") from None
    if grids is None and tuple(signature.parameters)[:3] == _CELL[:3]:
        raise UsageError(f"{name} looks like a cell. Put @tsbench.elastic on the line above it.")
    others = [p for p in signature.parameters.values() if p.name not in given and p.kind != p.VAR_POSITIONAL]
    defaults = {p.name: p.default for p in others if p.kind != p.VAR_KEYWORD}
    text = inspect.getdoc(unbound(function))
    own = Distance(
        name,
        (text or "Your own distance").splitlines()[0],
        _PluginBuild(plugin, tuple(defaults), grids is not None, defaults.get("multivariate") == "dependent"),
        tuple(own_parameter(key, default) for key, default in defaults.items() if key != "multivariate"),
        source=plugin.source,
        takes_any=any(p.kind == p.VAR_KEYWORD for p in others),
    )
    if grids is not None:
        return _cell_record(own, plugin, defaults, grids)
    if (mode := defaults.get("multivariate", "independent")) not in DEPENDENT_FIRST:
        raise UsageError(f"In {name}, the default of `multivariate` must be 'dependent' or 'independent'.")
    return replace(own, modes=tuple(sorted(DEPENDENT_FIRST, key=mode.__ne__)))


def _cell_record(own: Distance, plugin: Plugin, defaults: dict[str, Any], grids: dict) -> Distance:
    for key in defaults.keys() & {"window", "multivariate"}:
        raise UsageError(f"Take `{key}` out of the cell {own.name}: tsbench applies it around the cell.")
    accepts = (*own.accepts, WINDOW)
    for key in grids.keys() - {p.name for p in accepts}:
        raise UsageError(f"{own.name} has a grid for {key!r}, but no such parameter.")
    usual = analysed(plugin, {key: 1.0 if value is REQUIRED else value for key, value in defaults.items()})
    return replace(
        own,
        accepts=tuple(replace(p, grid=grids.get(p.name, ())) for p in accepts),
        modes=DEPENDENT_FIRST if usual.shape and not usual.shape.switches else ("independent",),
    )


def own_parameter(name: str, default: Any = REQUIRED) -> Parameter:
    if name == "window":
        steps = default is REQUIRED or is_window(default) or (isinstance(default, float) and default > 1)
        check = partial(_in_steps if steps else _in_own_terms, default)
        return Parameter(name, default, check, band=steps, key=value_key)
    return Parameter(name, default, partial(_as_given, default), key=value_key)


def _as_given(default: Any, value: Any) -> Any:
    """Typed text becomes the number, truth value or None it spells, unless the default is text."""
    if not isinstance(value, Spelled):
        return value
    if not isinstance(default, str):
        for kind in (float,) if isinstance(default, float) else (int, float):
            with suppress(ValueError):
                return kind(value)
        return {"true": True, "false": False, "none": None}.get(value.lower(), str(value))
    return str(value)


def _in_steps(default: Any, value: Any) -> Any:
    """A percentage is kept until the lengths are known. Only a function whose default is None gets None."""
    if type(value) is type(default) and value == default and not isinstance(value, str):
        return value  # such as -1 for no limit
    window = WINDOW.check(value)
    return "100%" if window is None and default is not None else window


def _in_own_terms(default: Any, value: Any) -> Any:
    if is_percentage(value):
        raise ValueError(f"this function's default is {default!r}, so it does not count its window in steps")
    return _as_given(default, Spelled(value) if isinstance(default, float) and type(value) is str else value)


@dataclass(frozen=True)
class _PluginBuild:
    """The `build` of a user's distance. `names` are those of the function's own parameters, in order."""

    plugin: Plugin
    names: tuple[str, ...]
    is_cell: bool
    #: Whether it is written for arrays shaped (channels, time), and so gets a single channel as one too.
    takes_channels: bool

    def __call__(self, multivariate: str, /, **params: Any) -> Formula:
        if self.is_cell:
            return CellFormula(analysed(self.plugin, params), params["window"])
        if "multivariate" in self.names:
            params = {key: params.pop(key, multivariate) for key in self.names} | params
        function = positional(self.plugin.function, 2, tuple(params))
        return Plain(self.plugin, function, params, self.takes_channels or multivariate == "dependent")

    def key(self, params: dict[str, Any]) -> str:
        return self.plugin.key(params)

    def trends(self, params: dict[str, Any]) -> dict[str, int]:
        return analysed(self.plugin, params).trends() if self.is_cell else {}
