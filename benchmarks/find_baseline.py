"""The unit in which search is timed, and the queries that it is timed on."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import timed
from scipy.signal import oaconvolve

from tsbench.search.windows import Windows

QUERIES = 50


def one_scan_seconds(windows: Windows) -> float:
    """SciPy's float32 convolution of all samples with one query: the dot products alone, at its best of two."""
    samples = np.nan_to_num(windows.samples.astype(np.float32), copy=False)
    query = samples[: windows.length][::-1].copy()
    return min(timed(lambda: oaconvolve(samples, query, "valid"), budget=0.1)[0] for _ in range(2))


def random_queries(windows: Windows, count: int = QUERIES + 1) -> np.ndarray:
    """Windows drawn evenly from those that are not flat, one in each row."""
    drawn = windows.values(windows.ids(np.random.default_rng(2012).integers(windows.count, size=2 * count)))
    return drawn[np.ptp(drawn, axis=1) > 0][:count]


def mean_seconds(search: Callable[[np.ndarray], Any], queries: np.ndarray) -> float:
    """The first query warms up. Each of the others is asked once, so no cache has seen it."""
    search(queries[0])
    start = time.perf_counter()
    for query in queries[1:]:
        search(query)
    return (time.perf_counter() - start) / (len(queries) - 1)
