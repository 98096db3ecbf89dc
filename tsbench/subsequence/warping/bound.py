"""One lower bound on the DTW distances of a whole group of consecutive windows.

The windows of a group share all but a few samples, and their means and deviations hardly differ. So a run of
samples stays in one narrow range, whichever window normalises it:

    four windows of 13      . . . . . . . . . . . . . . . .
    columns, at grain 2     |  first  |   |   |   |  last  |     each window has 2 samples or more in each

The query is cut into as many rows. Three squared costs then add, as in LB_Improved (Lemire, 2009):

1. that of clamping the samples to the query's envelope, which is LB_Keogh;
2. that of clamping the query to the envelope of the clamped columns;
3. `grain` times the DTW of what is left, with the gap between two ranges as their difference (Sakurai et al.,
   2005). A path has `grain` cells or more in each row and column, so it costs no less than that many of the
   cheapest coarse path.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.signal import STOP, current
from tsbench.compiled.vector import least, maximum
from tsbench.distances.kernels.cell import Cell
from tsbench.distances.kernels.rounding import rounding
from tsbench.distances.kernels.sweep import sweeper
from tsbench.subsequence.warping.gauge import as_normalised, one_band
from tsbench.subsequence.warping.groups import Groups
from tsbench.subsequence.warping.ranges import Outline, clamp_groups, room_for
from tsbench.subsequence.windows import Windows

#: So many ranges are made at once, which the second-level cache holds.
_RANGES = 2**14
#: The sweep is compiled for each number of channels, and slowly for many. Leaving some out keeps a bound.
_SWEPT_CHANNELS = 4


class GroupBound:
    """For groups of at most `size` windows under a band of `reach`. There must be two columns or more."""

    def __init__(self, query: np.ndarray, reach: int, size: int, grain: int) -> None:
        self.size, series = size, as_normalised(np.atleast_2d(query)[:, None])
        self._error = rounding(np.float32, series, series, 2)
        values, n = series.channels[:, 0].astype(np.float32), series.longest
        columns, head = np.arange((n + 1 - size) // grain), (size - 1) // 2
        firsts, stops = np.maximum(grain * columns - reach, 0), grain * (columns + 1) + size - 1 + reach
        stops[-1] = n
        envelopes = _ranges(values, firsts, np.minimum(stops, n))
        edges = head + grain * columns[1:]
        rows = _ranges(values, np.append(0, edges), np.append(edges, n))
        fine = np.repeat(envelopes.astype(np.float64), grain, axis=2)
        band = -(-(reach + size - 1 - head) // grain)
        self._outline = Outline(size, grain, band, head, values, rows, envelopes, fine)
        self._bands = one_band(band, len(columns), np.float32)
        self._swept = swept = min(len(values), _SWEPT_CHANNELS)
        self._sweep = sweeper(Cell(_cell(swept), 2.0, 2 * swept, True, ""), np.float32)

    def of(self, windows: Windows, groups: Groups, moments: np.ndarray, radius: float) -> np.ndarray:
        """Each group's bound, or infinity if that is beyond `radius`."""
        (channels, _, count), grain = self._outline.rows.shape, self._outline.grain
        cutoff, totals = self._error.above(np.square(min(radius, 1e15))), np.empty(len(groups.ids))
        room = min(16 * max(1, _RANGES // (32 * channels * count)), len(totals))
        planes, chosen = np.empty((2, 2 * channels, room, count), np.float32), np.empty(room, np.int64)
        sides = [(side[: 2 * self._swept], np.full(room, count), np.arange(room)) for side in planes]
        where, done = (windows.in_channels(groups.ids), groups.places, groups.sizes, moments), 0
        work = room_for(self._outline)
        while done < len(totals):
            done, used = clamp_groups(
                windows.samples, where, done, self._outline[:], cutoff, totals, planes, chosen, work
            )
            rest = (cutoff - totals[chosen[:used]]) / grain
            self._sweep(*sides, self._bands[:], 0.0, 0.0, rest, current.signal)
            if current.signal[STOP]:
                raise CancelledError
            totals[chosen[:used]] += rest * grain
        return np.sqrt(self._error.below(totals))


def _ranges(values: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """By channel, the least and the greatest value of each stretch."""
    padded, edges = np.hstack([values, values[:, :1]]), np.stack([firsts, stops], axis=1).ravel()
    extremes = [extreme.reduceat(padded, edges, axis=1)[:, ::2] for extreme in (np.minimum, np.maximum)]
    return np.ascontiguousarray(np.stack(extremes, axis=1))


@cache
def _cell(channels: int) -> Callable[..., Any]:
    @helper
    def cell(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, constant: Any, p: float) -> Any:
        """The planes are each channel's lows and then its highs."""
        total = least(least(diagonal, up), left)
        for low in range(0, 2 * channels, 2):
            gap = maximum(maximum(x[low] - y[low + 1], y[low] - x[low + 1]), 0)
            total = gap * gap + total
        return total

    return cell
