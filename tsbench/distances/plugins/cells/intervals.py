"""Interval arithmetic on a cell's costs, with a bound on how far float32 can stray from float64.

Rounding never reverses an order, so an operation on the ends of intervals, done in float64, encloses what
float64 gives inside them. NaN marks an interval of which nothing is known.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tsbench.distances.plugins.cells.terms import DIFFERENCES, Term, X, Y, in_order

UNIT, _TINY = 2.0**-24, 2.0**-126
LARGEST = 1e25  # sums over the longest path and all channels stay inside float32


class Span(NamedTuple):
    low: Any
    high: Any
    #: The most by which the value in float32 differs from that in float64.
    error: Any
    #: Whether it cannot be negative in float32 either, as a square cannot.
    signless: bool = False

    @property
    def size(self) -> Any:
        return np.maximum(np.abs(self.low), np.abs(self.high))


def enclose(costs: list[Term], gaps: np.ndarray, extent: tuple[float, float], channels: int) -> Span:
    """A row for each cost, and a column for each of `gaps`: intervals of x - y, with x and y in `extent`."""
    value = _rounded(Span(np.float64(extent[0]), np.float64(extent[1]), 0.0, extent[0] >= 0))
    gap = _rounded(Span(gaps[0], gaps[1], 2 * value.error))
    spans = {X: value, Y: value, DIFFERENCES[0]: gap, DIFFERENCES[1]: _negative(gap)}
    with np.errstate(all="ignore"):
        for node in in_order(*costs):
            if node.op == "constant":
                number = np.float64(node.value)
                spans[node] = _rounded(Span(number, number, 0.0, bool(number >= 0)))
            elif node not in spans and node.op not in ("lt", "le", "eq"):
                span = _rounded(_span(node, spans, channels))
                if node.inputs:  # an infinite value could meet a 0, or its own negative
                    known = np.isfinite(span.low) & np.isfinite(span.high)
                    low, high, error = (np.where(known, part, np.nan) for part in span[:3])
                    span = Span(low, high, error, span.signless)
                spans[node] = span
    parts = np.empty((3, len(costs), gaps.shape[1]))
    for row, cost in enumerate(costs):
        parts[0, row], parts[1, row], parts[2, row] = spans[cost][:3]
    return Span(*parts)


def _rounded(span: Span) -> Span:
    size = span.size + span.error
    return span._replace(error=np.where(size < LARGEST, span.error + 2 * UNIT * size + _TINY, np.inf))


def _hull(*ends: Any) -> tuple[Any, Any]:
    return reduce(np.minimum, ends), reduce(np.maximum, ends)


def _negative(a: Span) -> Span:
    return Span(-a.high, -a.low, a.error)


def _absolute(a: Span) -> Span:
    return Span(np.maximum(np.maximum(a.low, -a.high), 0), a.size, a.error, True)


def _span(node: Term, spans: dict[Term, Span], channels: int) -> Span:
    op = node.op
    if op == "where":
        test = node.args[0]
        return _either(test.op, *(spans[part] for part in (*test.args, *node.args[1:])))
    a, b = spans[node.args[0]], spans[node.args[-1]]
    both = a.signless and b.signless
    if op in ("neg", "abs"):
        return _negative(a) if op == "neg" else _absolute(a)
    if op in ("add", "sub"):
        b = b if op == "add" else _negative(b)
        return Span(a.low + b.low, a.high + b.high, a.error + b.error, both and op == "add")
    if op in ("min", "minimum", "max", "maximum"):
        pick = np.minimum if op.startswith("min") else np.maximum
        signless = both if pick is np.minimum else a.signless or b.signless
        return Span(pick(a.low, b.low), pick(a.high, b.high), np.maximum(a.error, b.error), signless)
    if op == "mul":
        if node.args[0] is node.args[1]:
            a = b = _absolute(a)
        error = a.size * b.error + b.size * a.error + a.error * b.error
        return Span(*_hull(*(p * q for p in a[:2] for q in b[:2])), error, a.signless and b.signless)
    if op == "truediv":
        least = _absolute(b).low
        low, high = _hull(*(p / np.where(least > 0, q, np.nan) for p in a[:2] for q in b[:2]))
        return Span(low, high, (a.error + a.size / least * b.error) / np.maximum(least - b.error, 0), both)
    if op == "sum":
        low, high = (
            channels * (end + side * channels * 2.0**-52 * np.abs(end))
            for end, side in ((a.low, -1), (a.high, 1))
        )
        return Span(low, high, channels * (a.error + 2 * channels * UNIT * (a.size + a.error)), a.signless)
    if op == "pow":
        return _power(node, a, b)
    return _curve(op, a)


def _either(relation: str, a: Span, b: Span, yes: Span, no: Span) -> Span:
    def decided(margin: Any) -> tuple[Any, Any]:
        below, above = a.high + margin < b.low, a.low - margin > b.high
        return (np.zeros_like(below), below | above) if relation == "eq" else (below, above)

    low, high = _hull(*yes[:2], *no[:2])
    jump = np.maximum(yes.high - no.low, no.high - yes.low) + np.maximum(yes.error, no.error)
    holds, fails = decided(0)
    low, high = (
        np.where(holds, p, np.where(fails, q, r)) for p, q, r in zip(yes, no, (low, high), strict=False)
    )
    holds, fails = decided(a.error + b.error)
    return Span(
        low, high, np.where(holds, yes.error, np.where(fails, no.error, jump)), yes.signless and no.signless
    )


def _bent(function: Callable[[Any], Any], a: Span, signless: bool) -> Span:
    """A monotonic function that is steepest at one end. The C library's may be a few units off."""
    low, high = _hull(function(a.low), function(a.high))
    start = np.maximum(a.low - a.error, 0) if a.signless else a.low - a.error
    error = np.maximum(*(np.abs(function(end + a.error) - function(end)) for end in (start, a.high)))
    span = Span(low - 2.0**-49 * np.abs(low), high + 2.0**-49 * np.abs(high), error, signless)
    return span._replace(error=error + 128 * UNIT * (span.size + error))  # also for a rounded exponent


def _power(node: Term, base: Span, exponent: Span) -> Span:
    if node.args[1].inputs:
        sure = not node.args[0].inputs and base.low > 0
        return _bent(lambda t: (base.low if sure else np.nan) ** t, exponent, True)._replace(error=np.inf)
    base = _absolute(base) if exponent.low % 2 == 0 else base
    return _bent(lambda t: np.where(t >= 0, np.abs(t), np.nan) ** exponent.low + 0 * t, base, True)


def _curve(op: str, a: Span) -> Span:
    if op in ("sin", "cos"):
        return Span(0 * a.size - 1, 0 * a.size + 1, a.error + 8 * UNIT)
    if op == "cosh":
        a = _absolute(a)
    span = _bent(
        getattr(np, op), a, op in ("sqrt", "exp", "cosh") or (a.signless and op in ("log1p", "expm1"))
    )
    if op in ("tanh", "atan"):
        span = span._replace(error=a.error + 8 * UNIT * (span.size + a.error), signless=a.signless)
    # These pass through 1 exactly, so that costs such as 1 - exp(-gap) and log(cosh(gap)) are at least 0.
    if op in ("exp", "cosh", "sqrt"):
        at = 1 if op == "sqrt" else 0
        span = span._replace(low=np.where(a.low >= at, np.maximum(span.low, 1), span.low))
        span = span._replace(high=np.where(a.high <= at, np.minimum(span.high, 1), span.high))
    return span._replace(high=np.minimum(span.high, 1)) if op == "tanh" else span
