"""A lower bound from a far smaller matrix, in which each run of f values is a range (Sakurai et al., 2005).

Two values cost at least the gap between their runs' ranges. So a total is at least f times the ranges' total:

- Where every step pays for a match, as in DTW, take every f-th cell of a path. That is a path through the
  runs, and the f ways to take them share out the cells and the moves off the diagonal.
- Where values are matched or skipped, a path matches fractions of runs along a staircase. That graph is
  bipartite, so some matching of whole runs is as cheap.

The last range also covers the values that are left over. Folding a path onto the whole runs adds moves off
the diagonal only if the two lengths differ, and then fewer than f.
"""

from functools import cache
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import excess, like
from tsbench.distances.series import Series

LONGEST_RUN = 16


def ranges(series: Series, run: int) -> Series:
    """Two channels: the least value of each run, and the greatest. `run` is a power of two."""
    if run == 1:
        return series
    return series.derived(f"ranges {run}", None, lambda: _halved(ranges(series, run // 2)))


def _halved(series: Series) -> Series:
    rows, lengths, width = np.arange(len(series)), series.lengths // 2, series.channels.shape[2] // 2
    both = np.empty((2, len(series), width))
    for channel, extreme in ((0, np.minimum), (-1, np.maximum)):
        values, ends = series.channels[channel], both[channel]
        extreme(values[:, : 2 * width : 2], values[:, 1::2], out=ends)
        ends[rows, lengths - 1] = extreme(ends[rows, lengths - 1], values[rows, series.lengths - 1])
    return Series(both, lengths, series.longest // 2, series.extent)


@cache
def on_ranges(cell: Any) -> Any:
    """The cell for planes that begin with a range. It sees the gap as `x[0] - y[0]`, then the last planes."""

    @helper
    def ranged(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, constant: Any, p: Any) -> Any:
        gap = excess(x[0] - y[1], y[0] - x[1])
        return cell(diagonal, up, left, (gap, x[-1]), (like(gap, 0), y[-1]), weight, constant, p)

    return ranged
