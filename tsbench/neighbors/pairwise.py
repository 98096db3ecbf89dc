"""The full matrix of distances."""

from typing import Any

import numpy as np

from tsbench.compiled.threads import thread_map
from tsbench.distances.measure import Measure
from tsbench.distances.series import Series, as_pair
from tsbench.neighbors.blocks import map_blocks
from tsbench.neighbors.parts import parts

_FIRST = np.zeros(1, np.intp)
_STRIP = 64  # series, at the least


def only_pair(x: Series, y: Series, measure: Measure) -> float:
    """The distance between two single series. A long one runs where Ctrl-C can stop it."""
    x, y = as_pair(x, y)
    if x.longest * x.channel_count > 1000 and measure.cost(x.longest) * x.channel_count > 1e8:
        return float(_matrix(x, y, measure, None)[0, 0])
    return float(measure.formula.bind(x, y).exact(_FIRST, _FIRST)[0])


def pairwise(x: Any, y: Any, measure: Measure, jobs: int | None = None) -> np.ndarray:
    queries, train = as_pair(x, y)
    if not (queries.sparse or train.sparse):
        return _matrix(queries, train, measure, jobs)
    result = np.empty((len(queries), len(train)))
    for rows, columns, left, right in parts(queries, train, [measure]):
        result[np.ix_(rows, columns)] = _matrix(left, right, measure, jobs)
    return result


def _matrix(queries: Series, train: Series, measure: Measure, jobs: int | None) -> np.ndarray:
    result = np.empty((len(queries), len(train)))

    def fill(rows: slice) -> None:
        result[rows] = measure.formula.bind(queries[rows], train).matrix()

    def fill_both_ways(rows: slice) -> None:
        """Each series takes the half of the others that follow it round a circle, so blocks are even."""
        reach = len(train) // 2 + 1
        q, ahead = np.divmod(np.arange((rows.stop - rows.start) * reach), reach)
        t = (q + rows.start + ahead) % len(train)
        found = measure.formula.bind(queries[rows], train).exact(q, t)
        result[q + rows.start, t] = result[t, q + rows.start] = found

    def fill_triangle(start: int) -> None:
        """A lock-step distance is faster in whole rectangles."""
        rows, earlier = slice(start, start + size), slice(start + size)
        found = measure.formula.bind(train[earlier], train[rows]).matrix()
        result[earlier, rows], result[rows, earlier] = found, found.T

    mirrored, cost = queries is train and measure.symmetric, measure.cost(train.longest)
    if mirrored and measure.lockstep and len(train) > 4 * _STRIP:
        size = min(max(len(train) // 160 * 8, _STRIP), 256)
        thread_map(fill_triangle, reversed(range(0, len(train), size)), jobs)
    else:
        map_blocks(fill_both_ways if mirrored and not measure.lockstep else fill, queries, train, cost, jobs)
    return result
