"""Find a cell's expression by calling it with stand-ins for numbers.

A comparison of the inputs is answered both ways, in a call each. Arithmetic on parameters is done at once,
and its results become constants that the kernel reads as it runs.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np

from tsbench.distances.plugins.cells.terms import CURVES, Obstacle, Term, constant, parameter, term
from tsbench.distances.plugins.copies import copied, through
from tsbench.distances.plugins.state import catches

_MOST_BRANCHES = 256


class _Call:
    """One call of the cell, whose first comparisons get the `given` answers, and the later ones True."""

    def __init__(self, given: tuple[bool, ...], read: set[str]) -> None:
        self._given, self.read = given, read
        self.answers: dict[Term, bool] = {}

    def ask(self, question: Term) -> bool:
        if (asked := len(self.answers)) > 64:
            raise Obstacle("it has too many branches")
        return self.answers.setdefault(question, self._given[asked] if asked < len(self._given) else True)


def _term(value: Any) -> Term:
    if isinstance(value, _Number):
        return value.term
    if isinstance(value, Real | np.bool_) or (isinstance(value, np.ndarray) and value.ndim == 0):
        return constant(float(value))
    raise Obstacle(f"it computes with a {type(value).__name__}")


def _apply(op: str, function: Callable[..., Any], *values: Any) -> Any:
    """`function` of numbers, which is the operation `op` if one of them depends on the inputs."""
    calls = [value.call for value in values if isinstance(value, _Number)]
    if not calls:
        return function(*values)
    terms = tuple(map(_term, values))
    if not any(one.inputs for one in terms):
        result = function(*(v.term.value if isinstance(v, _Number) else v for v in values))
        parameters = frozenset().union(*(one.parameters for one in terms))
        if isinstance(result, Real) and not isinstance(result, bool):
            return _Number(constant(result, (op, terms), parameters), calls[0])
        calls[0].read.update(parameters)
        return result
    if op in ("lt", "le", "eq"):
        return calls[0].ask(term(op, *terms))
    if op in _COMPOSED:
        return _COMPOSED[op](*values)
    if op == "pow" and terms[1] in (_TWO, _HALF):
        op, terms = ("mul", terms[:1] * 2) if terms[1] is _TWO else ("sqrt", terms[:1])
    if op not in _OPERATIONS:
        raise Obstacle(f"it uses `{op}`")
    return _Number(term(op, *terms), calls[0])


def _log_add_exp(a: Any, b: Any) -> Any:
    """As numpy computes it."""
    if a == b:
        return a + math.log(2)
    return _named(max, a, b) + _named(math.log1p, _named(math.exp, -abs(a - b)))


_TWO, _HALF = constant(2.0), constant(0.5)
_EXTREMES = ("min", "max", "minimum", "maximum")
_OPERATIONS = {*CURVES, *_EXTREMES, "add", "sub", "mul", "truediv", "pow", "neg", "abs"}
_COMPOSED: dict[str, Callable[..., Any]] = {
    "pos": lambda a: a,
    "square": lambda a: a * a,
    "logaddexp": _log_add_exp,
    "sign": lambda a: 1.0 if a > 0 else -1.0 if a < 0 else a,
    "isinf": lambda a: abs(a) == math.inf,
    "isfinite": lambda a: abs(a) < math.inf,
    "isnan": lambda a: not a == a,  # noqa: SIM201
    "gt": lambda a, b: _named(operator.lt, b, a),
    "ge": lambda a, b: _named(operator.le, b, a),
    "ne": lambda a, b: not a == b,  # noqa: SIM201
}
_SYNONYMS = {
    "subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow", "negative": "neg",
    "absolute": "abs", "fabs": "abs", "arctan": "atan", "less": "lt", "less_equal": "le", "equal": "eq",
    "greater": "gt", "greater_equal": "ge", "not_equal": "ne",
}  # fmt: skip


def _named(function: Callable[..., Any], *values: Any) -> Any:
    op = _SYNONYMS.get(function.__name__, function.__name__)
    if op == "log" and len(values) == 2:
        return _named(function, values[0]) / _named(function, values[1])
    return _apply(op, function, *values)


class _Number:
    def __init__(self, node: Term, call: _Call) -> None:
        self.term, self.call = node, call

    def known(self) -> Any:
        if self.term.inputs:
            raise Obstacle("it hands x, y or a neighbour to a function that needs a real number")
        self.call.read.update(self.term.parameters)
        return self.term.value

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __float__(self) -> float:
        return float(self.known())

    def __int__(self) -> int:
        return int(self.known())

    def __index__(self) -> int:
        return operator.index(self.known())

    def __hash__(self) -> int:
        return hash(self.known())

    def __array_ufunc__(self, function: Any, method: str, *values: Any, **options: Any) -> Any:
        return _named(function, *values) if method == "__call__" and not options else NotImplemented

    def __array_function__(self, function: Any, kinds: Any, values: tuple, options: dict) -> Any:
        return np.minimum(np.maximum(*values[:2]), values[2]) if function is np.clip else NotImplemented


def _method(function: Callable[..., Any], order: int) -> Callable[..., Any]:
    return lambda *values: _named(function, *values[::order])


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(_Number, f"__r{_name}__", _method(getattr(operator, _name), -1))
    setattr(_Number, f"__{_name}__", _method(getattr(operator, _name), 1))
for _name in ("neg", "pos", "abs", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(_Number, f"__{_name}__", _method(getattr(operator, _name), 1))


def _extreme(function: Callable[..., Any], pair: Callable[..., Any], *values: Any, **options: Any) -> Any:
    if options:
        return function(*values, **options)
    return reduce(partial(_named, pair), values if len(values) > 1 else values[0])


def _stand_in(value: Any) -> Any:
    """What takes the place of a function that would turn a stand-in into a float, or branch on it."""
    if value is isinstance or value is type:
        raise Obstacle("it looks at types")
    return _STAND_INS.get(id(value), value)


_STAND_INS: dict[int, Any] = {
    **{id(f): partial(_named, f) for f in vars(math).values() if callable(f) and not isinstance(f, type)},
    id(math): through(math, _stand_in),
    id(np): through(np, _stand_in),
    id(min): partial(_extreme, min, min),
    id(max): partial(_extreme, max, max),
    id(np.min): partial(_extreme, np.min, np.minimum),
    id(np.max): partial(_extreme, np.max, np.maximum),
    id(np.where): lambda test, yes, no: yes if test else no,
    id(float): lambda value: value if isinstance(value, _Number) else float(value),
}


def _unless_it_catches(copy: Any, original: Any) -> Any:
    if catches(copy):
        raise Obstacle("it has a `try`")
    return copy


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def trace(cell: Callable[..., Any], params: dict[str, Any]) -> tuple[Term, set[str]]:
    """The expression of `cell(diagonal, up, left, x, y, params)`, and the parameters that shaped it."""
    read: set[str] = set()
    calls = iter(range(_MOST_BRANCHES))

    def explore(given: tuple[bool, ...]) -> Term:
        if next(calls, None) is None:
            raise Obstacle("it has too many branches")
        call = _Call(given, read)
        inputs = (_Number(term(name), call) for name in ("diagonal", "up", "left", "x", "y"))
        own = {k: _Number(parameter(k, v), call) if is_number(v) else v for k, v in params.items()}
        result = _term(twin(*inputs, **own))
        questions, answers = list(call.answers), tuple(call.answers.values())
        for place in reversed(range(len(given), len(questions))):
            result = term("where", questions[place], result, explore((*answers[:place], False)))
        return result

    try:
        twin = copied(cell, cell, _unless_it_catches, _stand_in)
        return explore(()), read
    except Obstacle:
        raise
    except Exception as error:
        raise Obstacle(f"a trial with symbols for numbers raised {type(error).__name__} ({error})") from None
