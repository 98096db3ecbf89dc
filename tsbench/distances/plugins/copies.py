"""Copies of a user's function, and of theirs that it calls, whose globals are as they stand now."""

from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any

from numba.core.dispatcher import Dispatcher

from tsbench.distances.plugins.packages import is_own, version
from tsbench.distances.plugins.state import global_names


def through(original: ModuleType, change: Callable[[Any], Any]) -> ModuleType:
    """A module with the members of another, each changed as it is read."""
    module = ModuleType(original.__name__)
    vars(module)["__getattr__"] = lambda name: change(getattr(original, name))
    return module


def copied(function: Any, plugin: Any, wrap: Callable[..., Any], swap: Callable[[Any], Any]) -> Any:
    """`wrap` gets each plain copy with its original, which may be jitted. `swap` gets all other values."""
    done: dict[int, tuple[Any, Any]] = {}

    def copy(value: Any) -> Any:
        plain = value.py_func if isinstance(value, Dispatcher) else value
        if id(value) in done:
            return done[id(value)][0]
        if type(value) is tuple:
            return tuple(map(copy, value))
        if isinstance(value, FunctionType):
            if not is_own(value, plugin):
                return swap(value)
        elif not isinstance(plain, FunctionType | ModuleType) or version(plain):
            return swap(value)
        if isinstance(plain, ModuleType):
            return done.setdefault(id(value), (through(plain, copy), value))[0]
        space: dict[str, Any] = {"__builtins__": plain.__builtins__}
        cells = tuple(CellType() for _ in plain.__closure__ or ())
        twin = FunctionType(plain.__code__, space, plain.__name__, plain.__defaults__, cells)
        twin.__kwdefaults__ = plain.__kwdefaults__
        done[id(value)] = wrap(twin, value), value  # before its globals, among which it may be
        known = space["__builtins__"] | plain.__globals__
        space |= {name: copy(known[name]) for name in global_names(plain) if name in known}
        for cell, original in zip(cells, plain.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is empty
                cell.cell_contents = copy(original.cell_contents)
        return done[id(value)][0]

    return copy(function)
