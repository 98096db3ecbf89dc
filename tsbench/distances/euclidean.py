"""Euclidean distance, √Σ(q - c)²."""

from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.distances.measure import Distance, Linear, Scorer
from tsbench.distances.rounding import filter_precision, rounding
from tsbench.distances.series import Series
from tsbench.distances.tiles import all_pairs


@helper
def squared_distance(x: Any, y: Any, limit: float) -> tuple[float, int]:
    """Σ(x - y)², abandoned once it passes `limit`, and the number of terms that were added."""
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - y[i]) * (x[i] - y[i])
        if total > limit:
            return np.inf, i + 1
    return total, len(x)


@kernel
def _distances(xs: Any, ys: Any, q: Any, t: Any, cutoffs: Any) -> None:
    for pair in range(len(q)):
        limit = cutoffs[pair] * cutoffs[pair] * (1 + 1e-14) + 1e-300
        cutoffs[pair] = np.sqrt(squared_distance(xs[q[pair]], ys[t[pair]], limit)[0])


class Euclidean(Scorer):
    def __init__(self, queries: Series, train: Series) -> None:
        super().__init__(queries.resampled(), train.resampled())

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        result = np.full(len(q), np.inf) if cutoffs is None else cutoffs.copy()
        _distances(self.queries.values, self.train.values, q, t, result)
        return result

    def bounds(self) -> np.ndarray:
        real = filter_precision(self.queries, self.train, 2)
        train: Any = self.train.derived("cast", real, lambda: self.train.values.astype(real, copy=False))
        error = rounding(real, self.queries, self.train, 2)
        return all_pairs(self.queries.values.astype(real, copy=False)[None], train[None], error)

    def matrix(self) -> np.ndarray:
        return all_pairs(self.queries.values[None], self.train.values[None])


def _ed() -> Linear:
    return Linear(Euclidean, lockstep=True)


ED = Distance("ed", "Euclidean distance", _ed)
