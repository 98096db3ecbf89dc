"""The scorer of a plain `f(x, y, **params)`. It gets the series at their own lengths, and never a label."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from tsbench.compiled.signal import DONE, STOP, current
from tsbench.distances.measure import Scorer
from tsbench.distances.parameters import is_percentage, radius
from tsbench.distances.plugins.jit import kinds_of, machine_code
from tsbench.distances.plugins.plugin import Plugin
from tsbench.distances.series import Series
from tsbench.errors import DataError

_TURNS: WeakValueDictionary[str, Any] = WeakValueDictionary()
_TURNS_LOCK = threading.Lock()


def _over_pairs(function: Callable[..., Any], dependent: bool) -> Callable[..., None]:
    def loop(series: Any, q: Any, t: Any, params: Any, result: Any, reached: Any) -> None:
        xs, ys, n, m = series
        for pair in range(len(q)):
            reached[0], a, b = pair, q[pair], t[pair]
            if dependent:  # a constant, so numba compiles one branch alone
                result[pair] = function(xs[:, a, : n[a]].copy(), ys[:, b, : m[b]].copy(), *params)
            else:
                result[pair] = function(xs[0, a, : n[a]], ys[0, b, : m[b]], *params)

    return loop


@dataclass(frozen=True)
class Plain:
    plugin: Plugin
    #: It takes x, y and the values of `params`, in order.
    function: Callable[..., Any]
    params: dict[str, Any]
    #: Whether the function gets arrays shaped (channels, time).
    dependent: bool
    _compiled: dict[tuple, Any] = field(default_factory=dict, init=False, compare=False)
    lockstep = False

    def cost(self, length: int) -> float:
        return 2000 * length

    def bind(self, queries: Series, train: Series) -> Scorer:
        return _Plugged(self, queries, train)

    def compiled(self, caller: Callable[..., Any], arguments: tuple) -> Any:
        """None if numba cannot. The digest that finds the machine code is taken once for a setting."""
        key = caller.__code__, kinds_of(arguments)
        if key not in self._compiled:
            self._compiled[key] = machine_code(self.plugin, caller, key[1])
        return self._compiled[key]

    def arguments(self, longer: int) -> tuple:
        return tuple(
            radius(v, longer) if k == "window" and is_percentage(v) else v for k, v in self.params.items()
        )


class Unbounded(Scorer):
    """A user's distance of which nothing is known, not even that it is positive."""

    exhaustive = True

    def __init__(self, name: str, queries: Series, train: Series) -> None:
        super().__init__(queries, train)
        self._name = name

    def bounds(self) -> np.ndarray:
        return np.full(self.shape, -np.inf)

    def checked(self, distances: np.ndarray, q: np.ndarray, t: np.ndarray) -> np.ndarray:
        for pair in np.flatnonzero(np.isnan(distances)):
            raise self.failure("returned NaN", q[pair], t[pair])
        return distances

    def failure(self, what: str, q: int, t: int) -> DataError:
        pair = f"query {self.queries.rows[q]} and training series {self.train.rows[t]} (counted from 0)"
        return DataError(f"{self._name} {what} for {pair}.")


class _Plugged(Unbounded):
    def __init__(self, formula: Plain, queries: Series, train: Series) -> None:
        super().__init__(formula.plugin.name, queries, train)
        self._formula = formula
        xs, ys = queries.channels.view(), train.channels.view()
        xs.flags.writeable = ys.flags.writeable = False
        self._series = xs, ys, queries.lengths, train.lengths

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        result, longer = np.empty(len(q)), np.maximum(self.queries.lengths[q], self.train.lengths[t])
        if not is_percentage(self._formula.params.get("window")):
            longer[:] = 0
        for length in np.unique(longer).tolist():
            pairs = np.flatnonzero(longer == length)
            result[pairs] = self._run(q[pairs], t[pairs], self._formula.arguments(length))
        return result

    def _run(self, q: np.ndarray, t: np.ndarray, params: tuple) -> np.ndarray:
        """In pieces of a fraction of a second, between which Ctrl-C is heard."""
        formula, result, reached = self._formula, np.empty(len(q)), np.zeros(1, np.intp)
        caller = _over_pairs(formula.function, formula.dependent)
        loop = formula.compiled(caller, (self._series, q, t, params, result, reached))
        turn: Any = nullcontext()
        if loop is None:
            loop = _over_pairs(lambda *values: float(formula.function(*values)), formula.dependent)
            with _TURNS_LOCK:  # Python code may keep a scratch array, so one thread runs it at a time
                turn = _TURNS.setdefault(formula.plugin.source, threading.RLock())
        start, size, signal = 0, 1, current.signal
        while start < len(q):
            some = slice(start, start + size)
            with turn:
                if signal[STOP]:
                    raise CancelledError
                began = time.perf_counter()
                try:
                    loop(self._series, q[some], t[some], params, result[some], reached)
                except Exception as error:
                    what, pair = f"raised {type(error).__name__} ({error})", start + reached[0]
                    raise self.failure(what, q[pair], t[pair]) from error
            signal[DONE] += len(self.checked(result[some], q[some], t[some])) * self.train.channel_count
            start, size = start + size, size * 8 if time.perf_counter() - began < 0.02 else size
        return result
