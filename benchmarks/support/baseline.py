"""The unit in which search is timed, the queries that it is timed on, and the measuring of a build."""

import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
from harness import timed

import tsbench
from tsbench.datasets.archive.locations import download_folder
from tsbench.storage.places import cache_folder, kernel_folder
from tsbench.subsequence.windows import Windows

QUERIES = 50


def one_scan_seconds(windows: Windows) -> float:
    """SciPy's float32 convolution of all the samples with one query, at its best of six runs or more.

    The first runs can take three times as long, waiting for fresh memory, and that would flatter every ratio.
    """
    from scipy.signal import oaconvolve

    samples = np.nan_to_num(windows.samples.astype(np.float32), copy=False)
    query = samples[: windows.length][::-1].copy()
    return min(timed(lambda: oaconvolve(samples, query, "valid"), budget=0.1)[0] for _ in range(6))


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


@contextmanager
def empty_cache() -> Iterator[Path]:
    """A cache of its own, with the kernels and downloads of the usual one. It is deleted afterwards."""
    download_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as folder:
        places = {"TSBENCH_KERNELS": str(kernel_folder()), "TSBENCH_CACHE": folder}
        places["TSBENCH_DATA"] = os.environ.get("TSBENCH_DATA") or str(download_folder())
        with patch.dict(os.environ, places):
            yield Path(folder)


@dataclass(frozen=True)
class Build:
    #: Seconds to read the recordings into the cache, and then to index them.
    reading: float
    indexing: float
    #: Peak bytes in memory: all of them, and those that are not pages of mapped files.
    resident: int
    allocated: int


def measure_build(source: str, length: int) -> Build:
    """Build the exact index in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_build, source, length).result()


def _build(source: str, length: int) -> Build:
    from tsbench.finding.corpus import open_corpus

    for dtype in (np.float32, np.float64):  # load the kernels
        tsbench.build_index(np.arange(100, dtype=dtype), 8)
    with peak_memory() as peaks:
        reading, _ = timed(lambda: open_corpus(tsbench.load_signals(source)), budget=0)
        indexing, _ = timed(lambda: tsbench.build_index(source, length), budget=0)
    return Build(reading, indexing, *peaks)


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Yield a list that holds this process's peak resident and allocated bytes, sampled every 20 ms."""
    peaks, done = [0, 0], threading.Event()

    def watch() -> None:
        while True:
            now = psutil.Process().memory_info()
            peaks[:] = max(peaks[0], now.rss), max(peaks[1], now.rss - getattr(now, "shared", 0))
            if done.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
