"""Write a cell's expression out as a function. One text serves the sweep's vectors and the table's floats."""

import math
from functools import cache
from typing import Any

import numpy as np

from tsbench.compiled import vector
from tsbench.compiled.kernel import helper
from tsbench.distances.plugins.cells.terms import CURVES, NEIGHBOURS, Term, in_order
from tsbench.storage.keys import digest

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "pow": "**", "lt": "<", "le": "<=", "eq": "=="}
#: The order of the operands treats NaN as Python's `min` and `max` do. numpy's pass it on.
_TEXTS = {op: f"{{0}} {sign} {{1}}" for op, sign in _SIGNS.items()} | {
    **{op: f"{op}({{0}})" for op in (*CURVES, "abs")},
    "x": "x[c]",
    "y": "y[c]",
    "neg": "-{0}",
    "pow to a constant": "power({0}, {1})",
    "least": "least({0}, {1})",
    "best": "best({0}, {1})",
    "min": "minimum({1}, {0})",
    "max": "maximum({1}, {0})",
    "minimum": "where(like(diagonal, {1}) == {1}, minimum({1}, {0}), {1})",
    "maximum": "where(like(diagonal, {1}) == {1}, maximum({1}, {0}), {1})",
    "where": "where({0}, like(diagonal, {1}), {2})",
}


@helper
def _power(base: Any, exponent: float) -> Any:
    if exponent == 2:
        return base * base
    if exponent == 1:
        return base
    return vector.sqrt(base) if exponent == 0.5 else base**exponent


#: What the names in those texts mean.
_OF_VECTORS = {op: getattr(math, op) for op in CURVES} | {"power": _power, "__name__": __name__}
_OF_VECTORS |= {op: getattr(vector, op) for op in ("least", "best", "minimum", "maximum", "where", "like")}
_OF_FLOATS = {op: getattr(np, op) for op in CURVES} | {
    "power": lambda a, b: a * a if b == 2 else np.sqrt(a) if b == 0.5 else np.power(a, b),
    "minimum": lambda a, b: a if a < b else b,
    "maximum": lambda a, b: a if a > b else b,
    "where": lambda test, yes, no: yes if test else no,
    "like": lambda _, value: value,
}


def _body(cell: Term, summed: bool = False, proved: bool = False) -> tuple[str, tuple[float, ...]]:
    """The statements, and the values that they read from `constants`. With `summed`, x[0] is the one sum."""
    nodes = in_order(cell)
    names = {node: node.op if node.op in NEIGHBOURS else f"t{number}" for number, node in enumerate(nodes)}
    constants = [node for node in nodes if node.parameters]
    inside = set(in_order(*(node.args[0] for node in nodes if node.op == "sum")))
    opening, per_channel, closing = ["c = 0"], ["for c in range(len(x)):"], []
    for node, name in names.items():
        op, operands = node.op, [names[arg] for arg in node.args]
        if op == "constant":
            value = f"constants[{constants.index(node)}]" if node.parameters else repr(node.value)
            opening.append(f"{name} = {value}")
        elif op == "sum":
            opening.append(f"{name} = " + ("x[0]" if summed else "like(diagonal, 0.0)"))
            per_channel.append(f"    {name} = {name} + {operands[0]}")
        elif op not in NEIGHBOURS:
            if proved and op in ("min", "minimum") and node.follows_path:  # no total is negative
                op = "best" if "left" in node.inputs else "least"
            elif proved and op in ("minimum", "maximum"):  # nothing is NaN
                op = op[:3]
            elif op == "pow" and not node.args[1].inputs:
                op = "pow to a constant"
            if node in inside:
                per_channel.append(f"    {name} = {_TEXTS[op].format(*operands)}")
            else:
                closing.append(f"{name} = {_TEXTS[op].format(*operands)}")
    result = f"like(diagonal, {names[cell]})"
    if not proved:  # a NaN must reach the last cell, though `min` may drop it
        for name in sorted(NEIGHBOURS):
            result = f"where({name} == {name}, {result}, nan)"
    lines = [*opening, *(per_channel if inside and not summed else ()), *closing, f"return {result}"]
    return "\n    ".join(lines), tuple(float(node.value) for node in constants) or (0.0,)


@cache
def _defined(body: str, lanes: bool) -> Any:
    name, rest = f"cell_{digest(body)}", "weight, constants, exponent" if lanes else "i, j, constants"
    space: dict[str, Any] = (_OF_VECTORS if lanes else _OF_FLOATS) | {"inf": math.inf, "nan": math.nan}
    exec(f"def {name}(diagonal, up, left, x, y, {rest}):\n    {body}", space)
    return helper(space[name]) if lanes else space[name]


def for_sweep(cell: Term, summed: bool, proved: bool) -> tuple[Any, tuple[float, ...]]:
    body, constants = _body(cell, summed, proved)
    return _defined(body, True), constants


def for_table(cell: Term) -> tuple[Any, tuple[float, ...]]:
    body, constants = _body(cell)
    return _defined(f"x, y = x[:, i], y[:, j]\n    {body}", False), constants
