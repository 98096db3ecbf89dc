"""A lower bound from a far smaller matrix, in which each run of f values is a range (Sakurai et al., 2005).

Two values cost at least the gap between their runs' ranges. So a total is at least f times the ranges' total:

- Where every step pays for a match, as in DTW, take every f-th cell of a path. That is a path through the
  runs, and the f ways to take them share out the cells and the moves off the diagonal.
- Where values are matched or skipped, a path matches fractions of runs along a staircase. That graph is
  bipartite, so some matching of whole runs is as cheap.

The last range also covers the values that are left over. Folding a path onto the whole runs adds moves off
the diagonal only if the two lengths differ, and then fewer than f.
"""

from functools import cache, partial, reduce
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import excess, like
from tsbench.distances.series import Series


def ranges(series: Series, run: int, filler: float | None = None) -> Series:
    """Two channels: the least value of each run, and the greatest. A `filler` completes the last run."""
    return series.derived(f"ranges {run}", filler, partial(_ranges, series, run, filler))


def _ranges(series: Series, run: int, filler: float | None) -> Series:
    rows, (count, width) = np.arange(len(series)), series.values.shape
    values = np.empty((count, (width // run + 1) * run))
    values[:] = series.values[rows, series.lengths - 1, None] if filler is None else filler
    np.copyto(values[:, :width], series.values, where=series.uniform or series.inside())
    lengths = series.lengths // run + (filler is not None)
    both = np.empty((2, count, values.shape[1] // run))
    for ends, extreme in zip(both, (np.minimum, np.maximum), strict=True):
        ends[:] = reduce(extreme, (values[:, start::run] for start in range(run)))
        if filler is None:
            ends[rows, lengths - 1] = extreme(ends[rows, lengths - 1], ends[rows, lengths])
    return Series(both, lengths, series.longest // run + (filler is not None), series.extent)


@cache
def on_ranges(cell: Any) -> Any:
    """The cell for planes that begin with a range. It sees the gap as `x[0] - y[0]`, then the last planes."""

    @helper
    def ranged(diagonal: Any, up: Any, left: Any, x: Any, y: Any, weight: Any, constant: Any, p: Any) -> Any:
        gap = excess(x[0] - y[1], y[0] - x[1])
        return cell(diagonal, up, left, (gap, x[-1]), (like(gap, 0), y[-1]), weight, constant, p)

    return ranged
