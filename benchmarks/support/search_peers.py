"""STUMPY, pyscamp and FAISS, as the search benchmarks call them. This file runs in the peers' environment."""

import time
import warnings
from functools import partial

import numpy as np
from harness import timed


def mass_seconds(path: str, dtype: str, query: np.ndarray) -> float:
    """One `stumpy.mass` call, with every statistic that it accepts computed beforehand. The best of two."""
    import stumpy

    samples, n = (
        np.nan_to_num(np.fromfile(path, dtype).astype(np.float64, copy=False), copy=False),
        len(query),
    )

    def rolling_mean(values: np.ndarray) -> np.ndarray:  # STUMPY's own takes a minute, and is not timed
        sums = np.r_[0, values.cumsum()]
        return (sums[n:] - sums[:-n]) / n

    means = rolling_mean(samples)
    stds = np.sqrt(np.maximum(rolling_mean(samples * samples) - means * means, 1e-12))
    constant = stds <= 1e-6
    stumpy.mass(query, samples[: 2 * n], means[: n + 1], stds[: n + 1], T_subseq_isconstant=constant[: n + 1])
    call = partial(stumpy.mass, query, samples, means, stds, T_subseq_isconstant=constant)
    return min(timed(call, budget=0)[0] for _ in range(2))


def mass_profiles(values: np.ndarray, queries: list[np.ndarray]) -> list[np.ndarray]:
    import stumpy

    with warnings.catch_warnings(action="ignore"):
        return [stumpy.mass(query, values) for query in queries]


def faiss_runs(values: np.ndarray, queries: np.ndarray, k: int) -> list[dict]:
    """Build seconds, bytes a window, seconds a query and the starts found, for a flat and an IVF index."""
    import faiss

    def normalised(rows: np.ndarray) -> np.ndarray:
        return ((rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)).astype(np.float32)

    n = queries.shape[1]
    rows = np.lib.stride_tricks.sliding_window_view(values, n)
    rows = np.concatenate([normalised(part) for part in np.array_split(rows, 200)])
    runs = []
    for recipe, probes in (("Flat", [None]), ("IVF1024,Flat", [1, 8, 32])):
        start = time.perf_counter()
        index = faiss.index_factory(n, recipe)
        index.train(rows[::11])
        index.add(rows)
        build = time.perf_counter() - start
        for probe in probes:
            if probe:
                index.nprobe = probe
            asked = normalised(queries)
            index.search(asked[:1], k)
            start = time.perf_counter()
            found = [index.search(query[None], k)[1][0] for query in asked[1:]]
            seconds = (time.perf_counter() - start) / len(found)
            name = f"FAISS {recipe}" + (f", nprobe {probe}" if probe else "")
            runs.append({"name": name, "build": build, "bytes": 4 * n, "seconds": seconds, "found": found})
    return runs


def stumpy_discord(values: np.ndarray, length: int) -> tuple[float, float]:
    """Seconds for the matrix profile, from which the discords follow, and the first one's distance."""
    import stumpy

    stumpy.config.STUMPY_EXCL_ZONE_DENOM = length / (length - 1.5)  # no neighbour may overlap
    stumpy.stump(values[:2000], length)
    seconds, profile = timed(lambda: stumpy.stump(values, length), 0)
    return seconds, float(profile[:, 0].max())


def pyscamp_discord(values: np.ndarray, length: int) -> tuple[float, float]:
    """Its neighbours may overlap by three quarters, so its distance can be smaller."""
    import pyscamp

    seconds, (profile, _) = timed(lambda: pyscamp.selfjoin(values, length, threads=1), 0)
    return seconds, float(profile.max())
