"""The one banded sweep behind every elastic distance.

Each vector lane holds a pair of series. The cost matrix is walked in strips of a few rows, each row one
column behind the row above, so the cells of a step do not depend on each other and stay in registers.

A cell is dead when its value, plus the least cost of getting back to the last cell's diagonal, passes its
lane's cutoff. A strip covers only the columns that are alive in some lane, and the pass ends when none is:
the pruning of Herrmann and Webb (2021), across lanes. `loading.py` has a picture of the buffer.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.signal import DONE, STOP
from tsbench.compiled.vector import (
    REGISTER_BYTES,
    any_lane,
    fill,
    join,
    lane_count,
    least,
    load,
    load_planes,
    load_rows,
    maximum,
    part,
    slide,
    sqrt,
    store,
    where,
)
from tsbench.distances.kernels.cell import Cell
from tsbench.distances.kernels.lanes import align_stack, interleaver
from tsbench.distances.kernels.loading import STEPS, Bands, Batch, Places, Side, lay_out, load_pairs


class _Strip(NamedTuple):
    bottom: int
    #: The live columns of the row above, and the step at which the band ends.
    first: int
    last: int
    stop: int
    #: The steps that need neither the band's walls nor a look for a lane's last cell.
    plain_from: int
    plain_to: int
    watch_from: int


@helper
def cost(difference: Any, exponent: float) -> Any:
    """|difference| ^ exponent. The exponent is a constant of the sweep, so one branch is left."""
    if exponent == 2:
        return difference * difference
    if exponent == 1:
        return abs(difference)
    if exponent == 0.5:
        return sqrt(abs(difference))
    return abs(difference) ** exponent


@helper
def _alive(cells: Any, off_diagonal: Any, step: float, cutoff: Any) -> bool:
    return any_lane(cells <= cutoff - abs(off_diagonal) * step)


@cache
def sweeper(compiled: Cell, real: type) -> Any:
    """The kernel for one cell in one precision."""
    cell, exponent, prunes, sums = compiled.function, compiled.exponent, compiled.prunes, compiled.sums
    planes, any_number, lanes = max(compiled.planes, 1), not compiled.planes, lane_count(real)
    rows = (8 if planes == 1 or sums else 4) * REGISTER_BYTES // 64  # as many as the registers hold
    wide, interleave = rows * lanes, interleaver(real)

    @helper(forceinline=False)
    def sum_costs(buffer: Any, at: Places, bottom: int, first: int, count: int) -> None:
        """The costs of `count` steps, over all channels. Two steps share all but one of their loads."""
        for done in range(0, count, 2):
            now = after = fill(real(0), wide)
            x_at, y_at = at.x + bottom * lanes, at.y + (first + done) * lanes
            for _ in range(at.planes):
                x, y = load_rows(buffer, x_at, -lanes, rows, lanes), load(buffer, y_at, wide)
                now = now + cost(x - y, exponent)
                after = after + cost(x - slide(y, load(buffer, y_at + wide, lanes)), exponent)
                x_at, y_at = x_at + at.size, y_at + at.size
            store(buffer, at.costs + done * wide, join(now, after))

    @helper
    def walk_strip(buffer: Any, at: Places, strip: _Strip, constant: Any, step: float) -> int:
        """Fill a strip's cells, and return the step that ended it. At step t, its top row is at column t."""
        x = load_planes(buffer, at.x + strip.bottom * lanes, at.size, planes, -lanes, rows, lanes)
        left = fill(real(np.inf), wide)  # the bottom row comes first
        diagonal = slide(left, load(buffer, at.row + (strip.first - 1) * lanes, lanes))
        start, look_at = strip.first, max(strip.last + 2 * rows, strip.first) + 1 if prunes else strip.stop
        while start < strip.stop:
            end = min(strip.stop, look_at, start + STEPS if any_number else look_at)
            if any_number:
                sum_costs(buffer, at, strip.bottom, start - (rows - 1), end - start)
            for t in range(start, end):
                j = t - (rows - 1)
                offset = (j - strip.bottom) * lanes
                weight = load_rows(buffer, at.weights + offset, 2 * lanes, rows, lanes)
                up = slide(left, load(buffer, at.row + t * lanes, lanes))
                y = load_planes(buffer, at.y + j * lanes, at.size, planes, lanes, rows, lanes)
                if sums:
                    if any_number:
                        total = load(buffer, at.costs + (t - start) * wide, wide)
                    else:
                        total = cost(x[0] - y[0], exponent)
                        for channel in range(1, planes):
                            total = total + cost(x[channel] - y[channel], exponent)
                    left = cell(diagonal, up, left, (total,), (fill(real(0), wide),), weight, constant, 1.0)
                else:
                    left = cell(diagonal, up, left, x, y, weight, constant, exponent)
                diagonal = up
                if not prunes:  # such a cell may make anything of infinite neighbours
                    left = where(load(buffer, at.edge + min(j, 0) * lanes, wide) <= 0, left, np.inf)
                if t < strip.plain_from or t > strip.plain_to:
                    walls = load_rows(buffer, at.walls + offset, 2 * lanes, rows, lanes)
                    left = maximum(left, walls) if prunes else where(walls <= 0, left, np.inf)
                    if t >= strip.watch_from:
                        ends = load(buffer, at.targets, wide) == t
                        store(buffer, at.results, where(ends, left, load(buffer, at.results, wide)))
                store(buffer, at.row + j * lanes, part(left, 0, lanes))
            start = end
            if prunes and start == look_at:
                look_at += 4
                off_diagonal = maximum(start - rows - strip.bottom - load(buffer, at.skews, lanes), 0)
                if not _alive(least(left, diagonal), off_diagonal, step, load(buffer, at.cutoffs, lanes)):
                    break
        return start

    @kernel(variant=f"{compiled.variant()} {real}")
    def sweep_in(
        space: Any, xs: Any, ys: Any, tables: Any, constant: Any, step: float, totals: Any, signal: Any
    ) -> None:
        align_stack()
        buffer, places, lane = space  # Python hands over plain tuples sooner
        at, batch = Places(*places), Batch(lane[0], lane[1], lane[2], lane[3], lane[4])
        x, y, bands = Side(*xs), Side(*ys), Bands(*tables)
        for base in range(0, len(totals), lanes):
            n, m, narrowest, widest = load_pairs(buffer, at, batch, x, y, bands, totals, base, lanes)
            for plane in range(at.planes):
                interleave(x.planes[plane], batch.x_starts, 0, n, buffer, at.x + plane * at.size)
                interleave(y.planes[plane], batch.y_starts, 0, m, buffer, at.y + plane * at.size)
            store(buffer, at.row - lanes, fill(real(0), lanes))
            first_end = n
            for length in batch.ns:
                first_end = min(first_end, length)
            # The row above is alive from `first` to `last`, and written up to `filled`.
            first = filled = 0
            last = first - 1
            share = min(lanes, len(totals) - base) * (at.planes if sums else 1) * rows / (n + rows)
            for top in range(0, n, rows):
                if signal[STOP]:
                    return
                signal[DONE] += share
                bottom = top + rows - 1
                first, stop = max(first, top - widest), min(m - 1, bottom + widest) + rows
                for j in range(filled, stop):
                    store(buffer, at.row + j * lanes, fill(real(np.inf), lanes))
                watch_from = stop
                if first_end <= bottom + 1:
                    watch_from = _mark_ends(buffer, at, batch, top, stop, rows, lanes)
                plain = top + 2 * (rows - 1) - narrowest, min(top + narrowest, watch_from - 1)
                strip = _Strip(bottom, first, last, stop, plain[0], plain[1], watch_from)
                filled = walk_strip(buffer, at, strip, constant, step) - (rows - 1)
                if watch_from < stop:
                    first_end = _collect_ends(buffer, at, batch, top, totals, base, rows, lanes)
                if prunes:
                    first, last = _live_columns(buffer, at, first, filled - 1, bottom, step, lanes)
                    if first > last:
                        break

    def sweep(xs: Any, ys: Any, tables: Any, constant: Any, step: float, totals: Any, signal: Any) -> None:
        """`totals` holds each pair's cutoff, and gets its total, or infinity if that is past the cutoff.

        `step` is the least cost of a move off the diagonal. The signal counts pairs, once for each channel.
        """
        longest = max(xs[0].shape[2], ys[0].shape[2])
        space = lay_out(longest, real, len(xs[0]) if any_number else planes, rows, lanes)
        sweep_in(space, xs, ys, tables, constant, step, totals, signal)

    return sweep


@helper
def _mark_ends(buffer: Any, at: Places, batch: Batch, top: int, stop: int, rows: int, lanes: int) -> int:
    """Note the step at which each lane that ends in this strip has its last cell. Returns the earliest."""
    for place in range(rows * lanes):
        buffer[at.targets + place], buffer[at.results + place] = -1, np.inf
    for lane in range(lanes):
        if top < batch.ns[lane] <= top + rows:
            end = batch.ms[lane] + batch.ns[lane] - 2 - top
            buffer[at.targets + (top + rows - batch.ns[lane]) * lanes + lane] = end
            stop = min(stop, end)
    return stop


@helper
def _collect_ends(
    buffer: Any, at: Places, batch: Batch, top: int, totals: Any, base: int, rows: int, lanes: int
) -> int:
    """Hand over the totals of the lanes that ended in this strip. Returns the row at which the next ends."""
    next_end = at.span
    for lane in range(lanes):
        if batch.ns[lane] > top + rows:
            next_end = min(next_end, batch.ns[lane])
        elif batch.ns[lane] > top:
            total = buffer[at.results + (top + rows - batch.ns[lane]) * lanes + lane]
            if not total > buffer[at.cutoffs + lane] and base + lane < len(totals):
                totals[base + lane] = total
            buffer[at.cutoffs + lane] = -1  # nothing in this lane is alive any more
    return next_end


@helper
def _live_columns(
    buffer: Any, at: Places, first: int, last: int, i: int, step: float, lanes: int
) -> tuple[int, int]:
    """The first and the last of these columns of row i that are alive in some lane."""
    cutoff, skew = load(buffer, at.cutoffs, lanes), load(buffer, at.skews, lanes)
    while first <= last and not _alive(
        load(buffer, at.row + first * lanes, lanes), first - i - skew, step, cutoff
    ):
        first += 1
    while first < last and not _alive(
        load(buffer, at.row + last * lanes, lanes), last - i - skew, step, cutoff
    ):
        last -= 1
    return first, last
