"""What the sweep assumes of a cell's costs, shown for all values in the range of the data.

Pruning needs every cost to be a number that is not negative. The float32 screen needs
cost₃₂ ≤ (1 + RELATIVE) × cost₆₄ + an excess that is small. The range of x - y is cut into intervals, and
those in which either fails are cut again.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from tsbench.distances.plugins.cells.intervals import LARGEST, Span, enclose
from tsbench.distances.plugins.cells.shape import MonotoneCell
from tsbench.distances.plugins.cells.terms import Obstacle

RELATIVE = 2.0**-12
_PARTS, _MOST_INTERVALS = 16, 1 << 17


@dataclass(frozen=True)
class Proof:
    #: The least that a move off the diagonal adds.
    step: float
    #: The excess of one move in float32, or None if that is too much to be of use.
    excess: float | None


def widened(low: float, high: float) -> tuple[float, float]:
    """A range that much data shares. It holds 0, which the sweep reads beyond the ends of a series."""
    below, above = (math.ldexp(1, math.frexp(end)[1]) if end > 0 else 0.0 for end in (-low, high))
    return -below if below else 0.0, above


@lru_cache(maxsize=1024)
def prove(shape: MonotoneCell, extent: tuple[float, float], spread: float, channels: int) -> Proof:
    """`spread` is about the range of the values, without any offset."""
    edges = np.append(0, (extent[1] - extent[0]) * 2 ** (np.arange(-60, 1) / 2))
    positive = np.stack([edges[:-1], edges[1:]])
    gaps, costs = np.hstack([positive, -positive[::-1]]), shape.costs
    spans = partial(enclose, costs, extent=extent, channels=channels)
    first = spans(gaps)
    least = _least(spans, gaps, first)
    lows, highs = (dict(zip(costs, v.tolist(), strict=True)) for v in (least, _excess(spans, gaps, first)))
    steps = [sum(lows[cost] for cost in move.added) for move in shape.moves if move.neighbour != "diagonal"]
    excess = np.max([0.0, *(sum(highs[cost] for cost in move.added + move.floors) for move in shape.moves)])
    # The screen is of use if its error is small beside what a cost rises by at an ordinary difference.
    usual = first.low[:, np.abs(gaps).max(axis=0) <= spread / 2]
    typical = np.fmax.reduce(usual - least[:, None], axis=None, initial=0) if np.isfinite(least).all() else 0
    screens = excess < 1e-4 * typical and not shape.switches
    return Proof(min([*steps, LARGEST]), float(excess) if screens else None)


def _least(spans: Callable[[np.ndarray], Span], gaps: np.ndarray, span: Span) -> np.ndarray:
    """A lower bound on each cost, which is shown not to be negative."""
    least = np.full(len(span.low), np.inf)
    for _ in range(20):
        shown = (span.low >= 0).all(axis=0)
        least = np.minimum(least, span.low[:, shown].min(axis=1, initial=np.inf))
        if shown.all():
            return least
        if (span.high < 0).any() or (~shown).sum() * _PARTS > _MOST_INTERVALS:
            break
        span = spans(gaps := _cut(gaps[:, ~shown]))
    raise Obstacle("a cost may be negative, or no number, for values in the range of these series")


def _excess(spans: Callable[[np.ndarray], Span], gaps: np.ndarray, span: Span) -> np.ndarray:
    """An upper bound on each cost's excess. The few worst intervals are cut for as long as that halves it."""
    before = np.inf
    for _ in range(8):
        excess = np.maximum(span.error - RELATIVE * span.low, 0)
        worst = np.fmin(excess.sum(axis=0), np.inf)
        wide = worst >= worst.max() / 2
        if wide.sum() > 64 or before / 2 < worst.max() < np.inf:
            break
        before, gaps = worst.max(), np.hstack([gaps[:, ~wide], _cut(gaps[:, wide])])
        span = spans(gaps)
    return excess.max(axis=1)


def _cut(intervals: np.ndarray) -> np.ndarray:
    """Each interval, which has one sign, in parts that hold equally many floats."""
    near, far = np.sort(np.abs(intervals), axis=0).view(np.int64)
    edges = near + (far - near) // _PARTS * np.arange(_PARTS + 1)[:, None]
    edges[-1] = far
    values = edges.view(np.float64) * np.where(intervals[0] < 0, -1, 1)
    return np.sort(np.stack([values[:-1].ravel(), values[1:].ravel()]), axis=0)
