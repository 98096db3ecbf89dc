"""Everything that a function's result can depend on, as a digest.

The walk follows code to the globals, closures, defaults and imports that it names, and objects to their
contents. It reads what is in memory, so it does not matter how a value got there. It stops at installed
packages, which count by version. Whatever it cannot follow raises a `doubt`, and then no result is reused.
"""

import copyreg
import dis
import hashlib
import inspect
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from logging import Logger
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher

from tsbench.distances.plugins.calls import is_spelled_out, unbound
from tsbench.distances.plugins.packages import PYTHON, home, is_own, version
from tsbench.storage.keys import digest

#: Names through which code gets at what is in no variable: files, chance, or code that is made as it runs.
_OUTSIDE = re.compile(
    r"open|input|eval|exec|globals|vars|__import__|random|rvs|(load|read)(txt|mat|s|_\w+)?|genfromtxt|from_?file|memmap"
)
#: The end of a file's name, for a library that opens it under some other word.
_FILE = re.compile(r"\S*\.[A-Za-z]\w{0,7}(:\w+)?")
#: The parts of the standard library that only compute.
_PURE = re.compile(
    r"_?(builtins|c?math|statistics|itertools|functools|operator|collections|heapq|bisect|fractions|decimal|numbers"
    r"|typing|types|dataclasses|enum|abc|copy|copyreg|contextlib|warnings|logging|re|string|struct|array|json"
    r"|difflib|zlib|gzip|bz2|lzma|reprlib|thread)"
)
#: What Python notes about a class for its own use.
_NOTES = re.compile(
    r"_abc_impl|__(module|doc|dict|weakref|slotnames|slots|annotations|dataclass_\w+|firstlineno|static_attributes)__"
)


@lru_cache(maxsize=1024)
def _steps(code: CodeType) -> list[tuple[str, Any]]:
    """A function's instructions, and then those of the functions and comprehensions inside it."""
    own = [(step.opname, step.argval) for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    return own + [step for inner in code.co_consts if isinstance(inner, CodeType) for step in _steps(inner)]


def global_names(function: FunctionType) -> list[str]:
    return sorted({name for op, name in _steps(function.__code__) if op in ("LOAD_GLOBAL", "LOAD_NAME")})


def catches(function: FunctionType) -> bool:
    """Whether it has a `try`. Compiled arithmetic gives NaN where Python's raises an error."""
    ops = [op for op, _ in _steps(function.__code__)]
    return ops.count("PUSH_EXC_INFO") > ops.count("WITH_EXCEPT_START")


def _imported(function: Any) -> Iterator[Any]:
    """The module, or else the error, of each import inside a function. A plug-in has its own `__import__`."""
    steps = _steps(function.__code__)
    for (_, level), (_, names), (op, name) in zip(steps, steps[1:], steps[2:], strict=False):
        if op == "IMPORT_NAME":  # the two steps before it load its other arguments
            try:
                yield function.__builtins__["__import__"](name, function.__globals__, None, names, level)
            except Exception as error:
                yield type(error).__name__


class Snapshot:
    """`root` is a plug-in's function or any other value, or else a closure of ours over that `plugin`."""

    def __init__(self, root: Any, plugin: Any = None) -> None:
        self._plugin = unbound(root if plugin is None else plugin)
        #: Why equal digests may still give other results, if they may.
        self.doubt = ""
        #: Whether every object that was reached is in the digest, which is all that machine code needs.
        self.whole = True
        self.packages: set[str] = set()
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}
        self._names: set[str] = set()
        self._modules: list[tuple[ModuleType, set[str]]] = []
        # Whatever such a function calls is compiled anew with it.
        jitted = getattr(self._plugin, "targetoptions", {}).get("nopython") and is_spelled_out(self._plugin)
        self._recompiled = plugin is not None or jitted
        try:
            self._add(root)
            while self._add_members():
                pass
        except RecursionError:
            self._distrust("an object that is nested too deeply", seen=False)
        self.digest = self._hash.hexdigest()[:32]

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode(errors="backslashreplace"))

    def _distrust(self, what: str, seen: bool = True) -> None:
        self.doubt, self.whole = self.doubt or what, self.whole and seen

    def _add(self, value: Any) -> None:
        kind = type(value)
        if value is None or value is ... or kind in (bool, int, float, complex, bytes):
            self._note(value)
        elif kind is str:
            self._add_text(value)
        elif kind is tuple:
            self._note("tuple", len(value))
            for item in value:
                self._add(item)
        elif isinstance(value, set | frozenset):  # their order changes from process to process
            self._add((kind, *sorted(value, key=repr)))
        elif isinstance(value, np.generic) or kind in (np.ndarray, np.memmap):
            self._note(kind.__name__, str(value.dtype), value.shape)
            self._add(value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, CodeType):
            self._add_code(value)
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value  # held, so that no other object takes its id
            self._add_object(value)

    def _add_text(self, text: str) -> None:
        self._note(text)
        self._names.add(text)  # `getattr` may look it up
        if _FILE.fullmatch(text) or (re.search(r"\w[/\\]", text) and os.path.exists(text)):  # noqa: PTH110
            self._distrust(f"{text!r}, which may name a file")

    def _add_code(self, code: CodeType) -> None:
        arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        self._note(code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, arguments)
        self._names.update(code.co_names)
        for name in filter(_OUTSIDE.fullmatch, code.co_names):
            self._distrust(f"`{name}`")
        self._add(code.co_consts)

    def _add_object(self, value: Any) -> None:
        kind = type(value)
        if kind is list or kind in (dict, MappingProxyType):
            self._add((kind.__name__, tuple(value if kind is list else value.items())))
        elif isinstance(value, Dispatcher):
            self._add_jitted(value)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, ModuleType):
            self._modules.append((value, set()))
            if not self._add_installed(value) and (home(value)[1] or "").endswith((".so", ".pyd")):
                self._distrust(f"the compiled module {value.__name__}", seen=False)
        elif isinstance(value, type):
            if not self._add_installed(value):
                members = (item for item in sorted(vars(value).items()) if not _NOTES.fullmatch(item[0]))
                slotless = tuple(item for item in members if not inspect.ismemberdescriptor(item[1]))
                self._add((kind, value.__name__, value.__bases__, slotless))
        elif isinstance(value, staticmethod | classmethod):
            self._add((kind, value.__func__))
        elif isinstance(value, property | cached_property):
            self._add((kind, value.fget if isinstance(value, property) else value.func))
        elif isinstance(value, PurePath):
            self._distrust(f"the path {value}")
        elif not (isinstance(value, Logger) or inspect.isgetsetdescriptor(value)):
            self._add_instance(value)

    def _add_installed(self, value: Any) -> bool:
        if (release := version(value)) is None:
            return False
        module, name = home(value)[0], getattr(value, "__qualname__", "")
        self.packages.add(release)
        self._note(release, module, name)
        parts = [*module.split("."), name]
        if any(map(_OUTSIDE.fullmatch, parts)) or (release == PYTHON and not _PURE.fullmatch(parts[0])):
            self._distrust(f"`{'.'.join(filter(None, parts))}`")
        return True

    def _add_jitted(self, jitted: Any) -> None:
        frozen = jitted.overloads or not isinstance(jitted._cache, NullCache)
        if frozen and not self._recompiled and version(jitted.py_func) is None:
            self._distrust(f"`{jitted.__name__}`, which numba may have compiled with earlier values")
        fixed = [] if jitted._can_compile else jitted.nopython_signatures
        options = {key: sorted(v) if isinstance(v, set) else v for key, v in jitted.targetoptions.items()}
        self._note(sorted(options.items()), jitted.locals, fixed)
        self._add(jitted.py_func)

    def _add_function(self, function: FunctionType) -> None:
        self._add_installed(function)
        if not is_own(function, self._plugin):
            return
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is empty
                self._add(cell.cell_contents)
        self._add((function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)))
        space = function.__globals__
        self._add(tuple((name, space[name]) for name in global_names(function) if name in space))
        self._add(tuple(_imported(function)))

    def _add_members(self) -> bool:
        """Take what any code names of each module; of an installed one, only the numbers that may be set.

        Returns whether there was anything new.
        """
        grew = False
        for module, done in self._modules:
            space, own = vars(module), version(module) is None
            wanted = space.keys() if own and self._names & {"__dict__", "getattr"} else self._names
            for name in sorted((space.keys() & {*wanted, "__getattr__"}) - done):
                done.add(name)
                public = name == "__getattr__" or not name.startswith("__")
                if public and (own or isinstance(space[name], int | float | np.ndarray)):
                    self._add((name, space[name]))
                    grew = True
        return grew

    def _add_instance(self, value: Any) -> None:
        """An object is what `pickle` would rebuild it from."""
        kind = type(value)
        try:
            # numba's other objects hold machine code, and a random generator moves on as it is used.
            if re.match(r"numba\b|(numpy\.)?random\b", kind.__module__):
                raise TypeError
            reducer = copyreg.dispatch_table.get(kind)
            parts = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            return self._distrust(f"an object of type {kind.__name__}", seen=False)
        if not isinstance(parts, str):
            state, items, pairs = (*parts, None, None, None)[2:5]
            self._add((*parts[:2], _attributes(state), tuple(items or ()), tuple(pairs or ())))
            if version(kind) is None:  # the user's `__getstate__` may leave things out
                self._add((kind, _attributes(object.__getstate__(value))))
        elif hasattr(value, "__wrapped__"):
            self._add((kind, value.__wrapped__))
            filled = hasattr(value, "cache_info") and value.cache_info().currsize
            if filled and version(value.__wrapped__) is None:
                self._distrust(f"`{parts}`, which remembers earlier results")
        elif self._add_installed(value if getattr(value, "__module__", None) else kind):
            self._note(parts)
        else:
            self._distrust(f"the compiled function {parts}", seen=False)
        return None


def _attributes(state: Any) -> Any:
    """An object's state with its slots among its other attributes, as they are on a worker."""
    match state:
        case tuple((dict() | None as usual, dict() as slots)):
            state = (usual or {}) | slots
    return tuple(state.items()) or None if type(state) is dict else state


def value_key(value: Any) -> str:
    """Text that is equal only for equal values. `repr` shortens an array, and gives a function's address."""
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    state = Snapshot(value)
    return digest(state.digest, id(value)) if state.doubt else state.digest
