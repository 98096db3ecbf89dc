"""The expression of a cell, as a graph in which equal terms are one object."""

import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

NEIGHBOURS = frozenset(("diagonal", "up", "left"))
#: Functions of one number that `math`, numpy and the vector type all have.
CURVES = ("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "tanh", "cosh", "atan", "sin", "cos")


class Obstacle(Exception):
    """Its text says why a cell cannot take the next faster way."""


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """`op` is an input's name, "constant", or an operation on `args`."""

    op: str
    args: tuple["Term", ...]
    #: Which of the three neighbours, x and y it depends on. A constant has none.
    inputs: frozenset[str]
    value: Any = None
    #: The parameters that a constant was computed from.
    parameters: frozenset[str] = frozenset()

    @property
    def follows_path(self) -> bool:
        return not self.inputs.isdisjoint(NEIGHBOURS)


_TERMS: WeakValueDictionary[Any, Term] = WeakValueDictionary()
_LOCK = threading.Lock()


def _one(key: Any, made: Term) -> Term:
    with _LOCK:
        return _TERMS.setdefault(key, made)


def term(op: str, *args: Term) -> Term:
    inputs = frozenset().union(*(arg.inputs for arg in args)) if args else frozenset((op,))
    return _one((op, args), Term(op, args, inputs))


def constant(value: Any, origin: Any = None, parameters: frozenset[str] = frozenset()) -> Term:
    """`origin` keeps two parameters apart when they happen to be equal, so that the graph keeps its form."""
    return _one((repr(value), origin), Term("constant", (), frozenset(), value, parameters))


def parameter(name: str, value: Any) -> Term:
    return constant(value, name, frozenset((name,)))


def in_order(*roots: Term) -> list[Term]:
    """The terms under these, each once and after its operands."""
    found: dict[Term, None] = {}

    def visit(node: Term) -> None:
        if node not in found:
            for arg in node.args:
                visit(arg)
            found[node] = None

    for root in roots:
        visit(root)
    return list(found)


X, Y = term("x"), term("y")
DIFFERENCES = (term("sub", X, Y), term("sub", Y, X))
