"""The baseline for CRD and ECRD: a compiled, threaded histogram loop over all pairs."""

from typing import Any

import numba
import numpy as np


@numba.njit
def _entropy(counts: Any, length: int) -> float:
    total = 0.0
    for count in counts:
        if count:
            total -= count / length * np.log2(count / length)
    return total


@numba.njit
def _discretise(series: Any) -> tuple[Any, Any]:
    levels, entropies = np.zeros(series.shape, np.int8), np.zeros(len(series))
    for s, row in enumerate(series):
        if row.max() > row.min():
            levels[s] = np.floor((row - row.min()) / (row.max() - row.min()) * 7 + 0.5)
        entropies[s] = _entropy(np.bincount(levels[s]), len(row))
    return levels, entropies


@numba.njit(parallel=True)
def nearest(xs: Any, ys: Any, offset: float) -> Any:
    (x_levels, x_entropies), (y_levels, y_entropies) = _discretise(xs), _discretise(ys)
    found, length = np.zeros(len(xs), np.intp), xs.shape[1]
    for q in numba.prange(len(xs)):
        best, counts = np.inf, np.zeros(15, np.int32)
        for t in range(len(ys)):
            counts[:] = 0
            squares = 0.0
            for i in range(length):
                counts[x_levels[q, i] - y_levels[t, i] + 7] += 1
                squares += (xs[q, i] - ys[t, i]) ** 2
            rate = _entropy(counts, length) / (min(x_entropies[q], y_entropies[t]) + 1e-4)
            distance = (rate**2 + offset) * np.sqrt(squares)
            if distance < best:
                best, found[q] = distance, t
    return found
