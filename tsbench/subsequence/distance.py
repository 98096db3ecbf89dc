"""The Euclidean distance between z-normalised windows, in float64.

Whatever filter proposes a window, `measure` decides on it and gives the distance that is reported. Sums are
taken about a sample of the window itself, so neither an offset nor a spike elsewhere costs any precision.
"""

from typing import NamedTuple

import numpy as np

from tsbench.compiled.kernel import REORDER, helper, kernel
from tsbench.subsequence.windows import Windows

#: Window ids, and the distance of each.
Hits = tuple[np.ndarray, np.ndarray]
#: A window is straight if it leaves a line by no more than its samples' rounding, nor this share of its rise.
_ROUNDING, _STRAIGHT = 8 * 2.0**-52, 1e-11


def measure(windows: Windows, ids: np.ndarray, query: np.ndarray, radius: float = np.inf) -> Hits:
    """Those of `ids` within `radius` of a normalised query, in the order given. Ascending is fastest.

    A query of several channels has a row for each, and their squared distances add.
    """
    ids = np.ascontiguousarray(ids, np.int64)
    kept, distances = np.empty_like(ids), np.empty(len(ids))
    if query.ndim == 1:
        count = _measure(windows.samples, ids, query, float(radius), kept, distances)
        return kept[:count].copy(), distances[:count].copy()
    starts, totals = windows.in_channels(ids), np.zeros(len(ids))
    for channel, row in enumerate(query):
        count = _measure(windows.samples, starts[channel], row, np.inf, kept, distances)
        totals += distances[:count] ** 2
        near = np.sqrt(totals) <= radius
        starts, totals = starts.compress(near, axis=1), totals[near]
    return starts[0], np.sqrt(totals)


def measure_cost(length: int) -> float:
    """Roughly, the nanoseconds that `measure` takes for a window whose samples are in the cache."""
    return 12 + length / 13


class EuclideanGauge(NamedTuple):
    windows: Windows
    query: np.ndarray

    @property
    def cost(self) -> float:
        return measure_cost(self.windows.length) * (self.query.size // self.windows.length)

    def measure(self, ids: np.ndarray, radius: float) -> Hits:
        return measure(self.windows, ids, self.query, radius)


@helper(fastmath=False)
def difference(value: float, pivot: float) -> float:
    """A difference that the compiler may not merge into the sums around it."""
    return np.float64(value) - pivot


@helper(fastmath=False)
def _straight_until(samples: np.ndarray, start: int, slope: float, leeway: float, at: int, stop: int) -> int:
    """The first place from `at` to `stop` that lies off the line from the sample at `start`."""
    while at < stop and abs(difference(samples[at], samples[start]) - slope * (at - start)) <= leeway:
        at += 1
    return at


@kernel(fastmath=REORDER)
def _measure(
    samples: np.ndarray, ids: np.ndarray, query: np.ndarray, radius: float, kept: np.ndarray, out: np.ndarray
) -> int:
    n = len(query)
    step = np.sqrt(12 / (n * n - 1))
    energy = offset = rising = falling = 0.0  # the last two are the squared distances of straight windows
    for i in range(n):
        line = difference(i, (n - 1) / 2) * step
        energy, offset = energy + query[i] * query[i], offset + query[i]
        rising, falling = (
            rising + (line - query[i]) * (line - query[i]),
            falling + (line + query[i]) * (line + query[i]),
        )
    energy = n if energy else 0.0
    count = line_start = line_stop = np.int64(0)  # the latest straight stretch, whose windows have one shape
    slope = leeway = 0.0
    for k in range(len(ids)):
        start = ids[k]
        pivot = np.float64(samples[start])
        if line_start <= start < line_stop:
            line_stop = _straight_until(samples, line_start, slope, leeway, line_stop, start + n)
        if start < line_start or start + n > line_stop:
            last = np.float64(samples[start + n - 1])
            rise, size = difference(last, pivot), abs(last) if abs(last) > abs(pivot) else abs(pivot)
            slope, leeway = rise / (n - 1), _ROUNDING * size
            leeway = leeway if leeway < _STRAIGHT * abs(rise) else _STRAIGHT * abs(rise)
            line_start, line_stop = (
                start,
                _straight_until(samples, start, slope, leeway, start + 1, start + n),
            )
        if line_stop >= start + n:
            squared = rising if slope > 0 else falling if slope < 0 else energy
        else:
            line_stop, total, squares, product = np.int64(0), 0.0, 0.0, 0.0
            for i in range(n):
                value = difference(samples[np.uint64(start + i)], pivot)
                total, squares, product = total + value, squares + value * value, product + value * query[i]
            mean = total / n
            scale = np.sqrt(n / (squares - total * mean))
            squared = energy + n - 2 * (product - mean * offset) * scale
            if squared < n / 256:  # near the query, that difference has lost digits
                squared = 0.0
                for i in range(n):
                    gap = (
                        difference(difference(samples[np.uint64(start + i)], pivot), mean) * scale - query[i]
                    )
                    squared += gap * gap
        # Below that is nothing but rounding: a copy of the query is at 0.
        kept[count], out[count] = start, 0.0 if squared < n * 1e-26 else np.sqrt(squared)
        count += out[count] <= radius
    return int(count)


@helper(forceinline=False)
def rolling_moments(samples: np.ndarray, first: int, n: int, means: np.ndarray, stds: np.ndarray) -> None:
    """Fill in the mean and deviation of consecutive windows from id `first`. A flat window's is exactly 0.

    The running sums start afresh whenever their rounding could show, as it would after a spike.
    """
    share = 1 / n
    pivot = total = squares = 0.0
    churn = np.inf  # the sum of all that `squares` has been, which bounds its error
    for i in range(len(means)):
        start = first + i
        if i:
            leaving, entering = samples[start - 1] - pivot, samples[start + n - 1] - pivot
            total += entering - leaving
            squares += entering * entering - leaving * leaving
            churn += squares + leaving * leaving
        if churn > 1e6 * (squares - total * total * share):
            pivot, total, squares = np.float64(samples[start + n - 1]), 0.0, 0.0
            for t in range(start, start + n):
                value = samples[np.uint64(t)] - pivot
                total, squares = total + value, squares + value * value
            churn = squares
        means[i] = pivot + total * share
        stds[i] = np.sqrt((squares - total * total * share) * share)
