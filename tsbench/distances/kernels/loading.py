"""The sweep's buffer, and how a batch of pairs is loaded into it, one in each vector lane.

Every place in the buffer is a vector. `size` is the longest series with room for a strip's overhang:

    x         [ plane 0 | plane 1 | ... ]    each `size` long: the values down the cost matrix
    y         [ plane 0 | plane 1 | ... ]    the values across it
    row       [ size ]                       the last row of the strip above, by column
    edge      [ twice a strip's rows ]       by column: infinite before the first, then 0
    walls     [ size | size ]                by j - i: 0 inside the lane's band, infinite outside
    weights   [ size | size ]                by j - i
    targets   [ a strip's rows ]             the step at which that row holds the lane's last cell
    results   [ a strip's rows ]             that cell
    cutoffs, skews (m - n) and radii         one vector each
    costs     [ STEPS strips' rows ]         with several channels, the summed costs of the next steps
"""

import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.streaming import aligned
from tsbench.compiled.vector import load, store, where

STEPS = 16


class Side(NamedTuple):
    """One side of the pairs. `planes` is shaped (planes, series, width), and `ids` picks a series a pair."""

    planes: np.ndarray
    lengths: np.ndarray
    ids: np.ndarray


class Bands(NamedTuple):
    """What depends on a pair's longer length, counted from `shortest`: its radius, and its row of weights."""

    radii: np.ndarray
    weight_rows: np.ndarray
    #: By that row, then by |i - j|.
    weights: np.ndarray
    shortest: int


class Places(NamedTuple):
    """Where each part of the buffer starts. Walls and weights reach `span` each way from j - i = 0."""

    span: int
    size: int
    planes: int
    x: int
    y: int
    row: int
    edge: int
    walls: int
    weights: int
    targets: int
    results: int
    cutoffs: int
    skews: int
    radii: int
    costs: int


class Batch(NamedTuple):
    """For each lane: where its series start in a plane, their lengths, and the row of weights in place."""

    x_starts: np.ndarray
    y_starts: np.ndarray
    ns: np.ndarray
    ms: np.ndarray
    weight_rows: np.ndarray


def lay_out(longest: int, real: type, planes: int, rows: int, lanes: int) -> tuple[Any, ...]:
    """A buffer, its `Places`, and the rows of a `Batch`. A thread reuses a small one, which saves a third
    of the time of one short distance.
    """
    make = _laid_out if longest * planes <= 1 << 12 else _laid_out.__wrapped__
    return make(longest, real, planes, rows, lanes, threading.get_ident())


@lru_cache(maxsize=32)
def _laid_out(longest: int, real: type, planes: int, rows: int, lanes: int, thread: int) -> tuple[Any, ...]:
    span, wide = longest + 2 * rows, rows * lanes
    size = ((span + 2 * rows) | 1) * lanes  # an odd count spreads the planes over the cache's sets
    x = 2 * wide
    row = x + 2 * planes * size
    edge = row + size - wide
    walls = edge + wide + size
    targets, cutoffs = walls + 3 * size, walls + 3 * size + 2 * wide
    rest = walls, walls + 2 * size, targets, targets + wide, *range(cutoffs, cutoffs + 4 * lanes, lanes)
    at = Places(span, size, planes, x, x + planes * size, row, edge, *rest)
    buffer = aligned(at.costs + STEPS * wide, real)
    buffer[: row - wide] = 0  # a strip overhangs both ends of a series
    buffer[edge - wide : edge], buffer[edge : edge + wide] = np.inf, 0
    return buffer, at[:], np.empty((len(Batch._fields), lanes), np.intp)


@helper
def load_pairs(
    buffer: Any, at: Places, batch: Batch, x: Side, y: Side, bands: Bands, totals: Any, first: int, lanes: int
) -> tuple[int, int, int, int]:
    """Give each lane a pair from `first` on, with its cutoff, walls and weights. Spare lanes repeat the last.

    Returns the most rows and columns of any lane, and the narrowest and widest band.
    """
    n, m, narrowest, widest, new_walls = 0, 0, at.span, 0, first == 0
    for lane in range(lanes):
        pair = min(first + lane, len(totals) - 1)
        a, b = x.ids[pair], y.ids[pair]
        batch.x_starts[lane], batch.y_starts[lane] = a * x.planes.shape[2], b * y.planes.shape[2]
        batch.ns[lane], batch.ms[lane] = x.lengths[a], y.lengths[b]
        longer, skew = max(x.lengths[a], y.lengths[b]) - bands.shortest, y.lengths[b] - x.lengths[a]
        band = max(bands.radii[longer], abs(skew))
        new_walls |= band != buffer[at.radii + lane]
        buffer[at.radii + lane], buffer[at.skews + lane], buffer[at.cutoffs + lane] = band, skew, totals[pair]
        if bands.weights.size and (first == 0 or bands.weight_rows[longer] != batch.weight_rows[lane]):
            batch.weight_rows[lane] = row = bands.weight_rows[longer]
            for offset in range(-at.span, at.span):
                weight = bands.weights[row, min(abs(offset), bands.weights.shape[1] - 1)]
                buffer[at.weights + offset * lanes + lane] = weight
        n, m = max(n, x.lengths[a]), max(m, y.lengths[b])
        narrowest, widest = min(narrowest, band), max(widest, band)
    if new_walls:
        radii = load(buffer, at.radii, lanes)
        for offset in range(-at.span, at.span):
            store(buffer, at.walls + offset * lanes, where(abs(offset) <= radii, radii * 0, np.inf))
    for pair in range(first, min(first + lanes, len(totals))):
        totals[pair] = np.inf
    return n, m, narrowest, widest
