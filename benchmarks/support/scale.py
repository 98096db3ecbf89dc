"""How exact search fares on huge inputs, and how near it runs to the machine's limit."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import markdown, timed

import tsbench
from support.baseline import empty_cache, mean_seconds, measure_build, peak_memory, random_queries
from tsbench.compiled.threads import core_count, thread_map
from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.fourier import block_size
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.tree.build import DEPTH
from tsbench.subsequence.tree.cores import QueryCores
from tsbench.subsequence.tree.descent import Descent

LENGTH = 512


def write_pulses(path: Path, size: int, seed: int) -> None:
    """A recording of noisy pulses whose rate, width and height all wander. Text if `path` ends in .csv."""
    rng = np.random.default_rng(seed)

    def wander(low: float, high: float) -> np.ndarray:
        knots = rng.uniform(low, high, size // 400 + 2)
        return np.interp(np.arange(size) / 400, np.arange(len(knots)), knots).astype(np.float32)

    phase = (wander(1 / 360, 1 / 220).cumsum(dtype=np.float64) % 1).astype(np.float32)
    values = np.exp(-(((phase - 0.3) / wander(0.02, 0.05)) ** 2))
    values += wander(0.1, 0.4) * np.exp(-(((phase - 0.6) / 0.1) ** 2)) + wander(-0.1, 0.1)
    values += 0.01 * rng.standard_normal(size, np.float32)
    if path.suffix == ".csv":
        np.savetxt(path, values, fmt="%.4f")
    else:
        np.save(path, values)


def scale(millions: tuple[int, ...] = (25, 250), record: int = 5_000_000) -> str:
    rows = []
    for size in millions:
        with empty_cache() as cache:
            (folder := cache / "recordings").mkdir()
            paths = [folder / f"{number:03}.npy" for number in range(size * 10**6 // record)]
            thread_map(lambda path: write_pulses(path, record + LENGTH - 1, int(path.stem)), paths)
            rows.append(_at_scale(str(folder)))
    return f"Generated recordings, n = {LENGTH}\n\n{markdown(rows)}"


def _at_scale(source: str) -> dict[str, object]:
    build = measure_build(source, LENGTH)
    with peak_memory() as peaks:
        index = tsbench.build_index(source, LENGTH)
        queries = random_queries(index.windows)
        within = mean_seconds(lambda query: index.within(query, 3.0), queries)
        top = mean_seconds(lambda query: index.top(query, 10), queries)
        scan = mean_seconds(lambda query: tsbench.find(source, query, radius=3.0, index=False), queries[:6])
    return {
        "Windows": f"{len(index):,}",
        "Read (s)": build.reading,
        "Index (s)": build.indexing,
        "`within` (ms)": 1e3 * within,
        "Hits": float(np.mean([len(index.within(query, 3.0)) for query in queries[1:]])),
        "`top` (ms)": 1e3 * top,
        "Scan (ms)": 1e3 * scan,
        "Peak allocated (GB)": max(build.allocated, peaks[1]) / 1e9,
    }


def limits() -> str:
    """The two kernels against a pass that only reads memory, and against BLAS. All cores take part."""
    with empty_cache():
        index = tsbench.build_index("ecg", LENGTH)
        samples, tree = index.corpus.samples, index.searcher.tree
        query = normalise(random_queries(index.windows)[0])
        descent, scan = Descent(tree, QueryCores(query)), Scan(index.windows)

        def rate(work: Callable[[], object], size: int) -> float:
            return size / timed(work, budget=1)[0] / 1e9

        def reading(array: np.ndarray) -> float:
            parts = np.array_split(array.reshape(-1).view(np.uint64), 16 * core_count())
            return rate(lambda: thread_map(np.max, parts), array.nbytes)

        leaves = tree.levels[DEPTH]
        some = np.sort(np.random.default_rng(0).choice(len(leaves), len(leaves) // 4, replace=False))
        shares = np.array_split(some, 4 * core_count())
        opened = rate(
            lambda: thread_map(lambda share: descent.open(share, DEPTH, descent.limit(3)), shares),
            len(some) * leaves[0].nbytes,
        )
        scanned = rate(lambda: scan.within(query, 3), samples.nbytes)
        size, square = block_size(LENGTH), np.ones((2048, 2048), np.float32)
        # Two complex transforms of 5 N log2 N operations, by the usual count, serve two blocks.
        per_byte = 5 * size * np.log2(size) / (size - LENGTH + 1) / samples.itemsize
        speeds = [
            ("Index leaves, a random quarter (GB/s)", opened, "reading all in order", reading(leaves)),
            ("Scan (GB/s)", scanned, "reading the samples", reading(samples)),
            (
                "Scan, counting its FFTs alone (GFLOP/s)",
                scanned * per_byte,
                "a float32 matrix product",
                rate(lambda: square @ square, 2 * len(square) ** 3),
            ),
        ]
    rows = [
        {"Kernel": name, "Rate": speed, "Limit": most, "Set by": limit, "Share": f"{speed / most:.0%}"}
        for name, speed, limit, most in speeds
    ]
    return f"The kernels against the machine's limits, on ecg\n\n{markdown(rows)}"
