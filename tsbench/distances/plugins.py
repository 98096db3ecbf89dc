"""Users' own distances: a plain `f(x, y, **params)` from a file, from a package, or handed in.

It gets two read-only float64 arrays at their own lengths, and never a label.
"""

import inspect
import marshal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import cloudpickle

from tsbench.distances.measure import Distance, Linear, Scorer
from tsbench.distances.parameters import Parameter
from tsbench.distances.series import Series
from tsbench.errors import DataError, UsageError, unknown_name
from tsbench.progress import log
from tsbench.storage.keys import digest

REQUIRED = inspect.Parameter.empty
_LOADING = threading.RLock()


def installed() -> dict[str, EntryPoint]:
    """The distances that packages offer."""
    return {entry.name.lower(): entry for entry in entry_points(group="tsbench.distances")}


def from_file(reference: str) -> Distance:
    """The distance that `file.py:function` names."""
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {file!r}. Name your own distance as path/to/file.py:function.")
    plugin = _InFile(path, path.read_bytes(), name)
    module = plugin.module()
    if not callable(getattr(module, name, None)):
        raise unknown_name(
            f"function in {path.name}:", name, [k for k, v in vars(module).items() if callable(v)]
        )
    return _record(f"{path.name}:{name}", plugin, digest(plugin.code.hex(), _code_digest(module)))


def from_function(function: Callable[..., Any], name: str | None = None) -> Distance:
    """A distance from an entry point's function, or from one that a program hands in."""
    name = name or getattr(function, "__name__", type(function).__name__)
    try:  # pickling by value captures a closure's and a notebook's variables
        state = cloudpickle.dumps(getattr(function, "py_func", function)).hex()
    except Exception:
        state = np.random.default_rng().bytes(16).hex()  # unknown state: share no stored result
    return _record(name, _InMemory(function), digest(state, _code_digest(inspect.getmodule(function))))


def _code_digest(home: Any) -> str:
    """A digest of a module, and of the modules in or below its folder that it reaches.

    It takes in both the files and what is loaded, which differ when a file was edited after its import.
    """
    if not getattr(home, "__file__", None):
        return ""
    folder, found, pending = str(Path(home.__file__).parent), {}, [home]
    while pending:
        module = pending.pop()
        file = getattr(module, "__file__", None) or ""
        if file.startswith(folder) and file not in found and Path(file).is_file():
            members = {name: value for name, value in vars(module).items() if not name.startswith("__")}
            found[file] = (Path(file).read_bytes().hex(), {k: _loaded_state(v) for k, v in members.items()})
            pending += map(inspect.getmodule, members.values())
            # `from settings import SCALE` leaves no trace of its module, but the value is taken in above.
    return digest(found)


def _loaded_state(value: Any) -> str:
    code = getattr(value, "__code__", None)
    if isinstance(code, CodeType):
        return marshal.dumps(code, 2).hex()  # later versions depend on reference counts
    if isinstance(value, int | float | str | tuple | list | dict | np.ndarray):
        with suppress(AttributeError, TypeError, ValueError):  # it holds something other than plain data
            return digest(value)
    return ""


@dataclass(frozen=True)
class _InMemory:
    function: Callable[..., Any]

    def __call__(self) -> Any:
        return self.function


@dataclass(frozen=True)
class _InFile:
    """It carries the file's code, so that a cluster's workers need not have the file."""

    path: Path
    code: bytes = field(repr=False)
    name: str

    def __call__(self) -> Any:
        return getattr(self.module(), self.name)

    def module(self) -> ModuleType:
        name = f"tsbench_plugin_{digest(self.path, self.code.hex())}"
        with _LOADING:
            if name not in sys.modules:
                module = sys.modules[name] = ModuleType(name)
                module.__file__ = str(self.path)
                sys.path.insert(0, str(self.path.parent))  # as for a script, its neighbours can be imported
                try:
                    exec(compile(self.code, self.path, "exec"), vars(module))
                except Exception as error:
                    del sys.modules[name]
                    raise DataError(
                        f"{self.path.name} failed to load: {type(error).__name__}: {error}"
                    ) from error
                finally:
                    sys.path.remove(str(self.path.parent))
            return sys.modules[name]


def _typed(value: Any) -> Any:
    """Text from the command line as the number or truth value that it spells."""
    if isinstance(value, str):
        for kind in (int, float):
            with suppress(ValueError):
                return kind(value)
        return {"true": True, "false": False, "none": None}.get(value.lower(), value)
    return value


def _record(name: str, plugin: Callable[[], Any], source: str) -> Distance:
    function = plugin()
    signature = inspect.signature(getattr(function, "py_func", function))
    try:
        given = signature.bind_partial("x", "y").arguments
    except TypeError:
        raise UsageError(f"{name} must take two series: write it as f(x, y, **params).") from None
    others = [p for p in signature.parameters.values() if p.name not in given and p.kind != p.VAR_POSITIONAL]
    accepts = tuple(own_parameter(p.name, p.default) for p in others if p.kind != p.VAR_KEYWORD)
    summary = (inspect.getdoc(function) or "Your own distance").splitlines()[0]
    takes_any = any(p.kind == p.VAR_KEYWORD for p in others)
    return Distance(name, summary, _Build(name, plugin, source), accepts, source=source, takes_any=takes_any)


def own_parameter(name: str, default: Any = REQUIRED) -> Parameter:
    return Parameter(name, default, _typed)


@dataclass(frozen=True)
class _Build:
    name: str
    plugin: Callable[[], Any] = field(compare=False)
    source: str

    def __call__(self, /, **params: Any) -> Linear:
        return Linear(
            lambda queries, train: _Plugged(self, params, queries, train), lockstep=False, steps=2000
        )


def _loop(function: Any) -> Callable[..., None]:
    def loop(
        xs: Any, ys: Any, n: Any, m: Any, q: Any, t: Any, params: Any, result: Any, reached: Any
    ) -> None:
        for pair in range(len(q)):
            reached[0] = pair
            result[pair] = function(xs[q[pair], : n[q[pair]]], ys[t[pair], : m[t[pair]]], *params)

    return loop


@numba.extending.overload(abs, strict=False)
def _abs_of_array(values: Any) -> Any:
    """numba lacks `abs(x - y)` for arrays, and that is how many distances are written."""
    return (lambda values: np.abs(values)) if isinstance(values, numba.types.Array) else None


@lru_cache(maxsize=32)
def _compiled(build: _Build, kinds: tuple[Any, ...]) -> Any:
    """The loop over pairs in machine code, or None if numba cannot compile the function."""
    function = build.plugin()
    try:
        with warnings.catch_warnings(action="ignore"):
            if not numba.extending.is_jitted(function):
                function = numba.njit(error_model="numpy", boundscheck=True)(function)
            loop: Any = numba.njit(nogil=True)(_loop(function))
            loop.compile(kinds)
    except Exception as error:
        lines = [line.strip() for line in str(error).splitlines()]
        cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
        cause = cause.replace("found for signature:", "for these arguments.")
        log.info("%s runs as plain Python, because numba cannot compile it: %s", build.name, cause)
        return None
    log.info("%s runs compiled by numba.", build.name)
    return loop


class _Plugged(Scorer):
    def __init__(self, build: _Build, params: dict[str, Any], queries: Series, train: Series) -> None:
        super().__init__(queries, train)
        self._build, self._params = build, params

    def bounds(self) -> np.ndarray:
        return np.full(self.shape, -np.inf)  # nothing is known, not even that it is positive

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        xs, ys = self.queries.values.view(), self.train.values.view()
        xs.flags.writeable = ys.flags.writeable = False
        result, reached = np.zeros(len(q)), np.zeros(1, np.intp)
        series = (xs, ys, self.queries.lengths, self.train.lengths, q, t)
        arguments = (*series, tuple(self._params.values()), result, reached)
        loop = None
        with _LOADING, suppress(ValueError):  # a parameter that has no numba type
            loop = _compiled(self._build, tuple(map(numba.typeof, arguments)))
        if loop is None:
            function = self._build.plugin()
            loop = _loop(lambda x, y, *_: float(function(x, y, **self._params)))
        try:
            loop(*arguments)
        except Exception as error:
            raise self._failure(
                f"raised {type(error).__name__} ({error})", q[reached[0]], t[reached[0]]
            ) from error
        for pair in np.flatnonzero(np.isnan(result)):
            raise self._failure("returned NaN", q[pair], t[pair])
        return result

    def _failure(self, what: str, q: int, t: int) -> DataError:
        pair = f"query {self.queries.rows[q]} and training series {self.train.rows[t]} (counted from 0)"
        return DataError(f"{self._build.name} {what} for {pair}.")
