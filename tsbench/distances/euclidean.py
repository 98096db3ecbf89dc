"""Euclidean distance, √Σ(q - c)², over all times and channels."""

from typing import Any

import numpy as np

from tsbench.compiled.kernel import REORDER, kernel
from tsbench.distances.kernels.rounding import Rounding, filter_precision, rounding
from tsbench.distances.kernels.tiles import all_pairs, blank_rows, root_products
from tsbench.distances.measure import DEPENDENT_FIRST, Distance, Linear, Scorer
from tsbench.distances.series import Series

_LONGEST_PRODUCT = 4096  # values. Past this, too much cancels for a close bound


@kernel
def _distances(xs: Any, ys: Any, q: Any, t: Any, result: Any) -> None:
    """Each sum is taken in order, as a plain loop would. Four at a time hide the wait for each addition."""
    last = len(q) - 1
    for a in range(0, len(q), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        xa, xb, xc, xd = xs[q[a]], xs[q[b]], xs[q[c]], xs[q[d]]
        ya, yb, yc, yd = ys[t[a]], ys[t[b]], ys[t[c]], ys[t[d]]
        sum_a = sum_b = sum_c = sum_d = 0.0
        for i in range(xs.shape[1]):
            sum_a += (xa[i] - ya[i]) ** 2
            sum_b += (xb[i] - yb[i]) ** 2
            sum_c += (xc[i] - yc[i]) ** 2
            sum_d += (xd[i] - yd[i]) ** 2
        result[a], result[b], result[c], result[d] = sum_a, sum_b, sum_c, sum_d


@kernel(fastmath=REORDER)
def _lay_out(
    values: Any, centre: Any, scale: float, place: int, relative: float, a: float, rows: Any
) -> None:
    """The rows of `_by_product`: the centred values times `scale`, then a 1 and the norm at its `place`."""
    for row in range(len(values)):
        norm = np.float32(0)
        for i in range(len(centre)):
            value = np.float32(values[row, i]) - centre[i]
            rows[row, i] = value * np.float32(scale)
            norm += value * value
        rows[row, -1] = rows[row, -2] = 1
        rows[row, place] = norm * (1 - relative) - a * (2 * np.sqrt(norm) + a)


def _by_product(queries: Series, train: Series, error: Rounding) -> np.ndarray:
    """Lower bounds from |x|² + |y|² - 2xy, as one float32 product of rows (x, |x|², 1) and (-2y, 1, |y|²).

    The sum cancels, so the series are first centred on the mean training series. With n values and unit
    roundoff u, a sum in any order errs by at most 1.01nu of its terms' sizes. The squared distance s is then
    off by under 3.1(n + 2)u × (|x|² + |y|²), and `error.relative`, 4nu + 36u, covers that and the root.
    The cast and the centring move the distance by less than `error.absolute`, a. So its square is at least
    s - 2a√s, where √s ≤ |x| + |y|, and a² covers underflow. All of this is taken off the norms.
    """

    def rows(series: Series, centre: np.ndarray, scale: float, place: int) -> np.ndarray:
        whole = blank_rows(len(series), series.longest + 2)
        _lay_out(series.values, centre, scale, place, error.relative, error.absolute, whole)
        return whole

    def of_train() -> tuple[np.ndarray, np.ndarray]:
        centre = train.values.mean(axis=0).astype(np.float32)
        return centre, rows(train, centre, -2.0, -1)

    centre, right = train.derived("product", error.absolute, of_train)
    return root_products(rows(queries, centre, 1.0, -2), right, (len(queries), len(train)))


class Euclidean(Scorer):
    def __init__(self, queries: Series, train: Series) -> None:
        super().__init__(queries.joined(), train.joined())

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        result = np.empty(len(q))
        _distances(self.queries.values, self.train.values, q, t, result)
        return np.sqrt(result, out=result)

    def bounds(self) -> np.ndarray:
        queries, train = self.queries, self.train
        real = filter_precision(queries, train, 2)
        error = rounding(real, queries, train, 2)
        if real is np.float32 and train.longest <= _LONGEST_PRODUCT:
            return _by_product(queries, train, error)
        cast: Any = train.derived("cast", real, lambda: train.channels.astype(real, copy=False))
        return all_pairs(queries.channels, cast, error)

    def matrix(self) -> np.ndarray:
        return all_pairs(self.queries.channels, self.train.channels)


def _ed() -> Linear:
    return Linear(Euclidean, lockstep=True)


ED = Distance("ed", "Euclidean distance", _ed, modes=DEPENDENT_FIRST)
