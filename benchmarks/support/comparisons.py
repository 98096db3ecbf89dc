"""Exact search beside other tools: the same answers as STUMPY, and speed and recall against FAISS."""

import logging

import numpy as np
from harness import Peer, markdown, timed

import tsbench
from support.baseline import empty_cache, mean_seconds, random_queries
from tsbench.subsequence.windows import valid_runs, windows_in

LENGTH = 512
#: STUMPY takes squared distances from products of raw samples, so it is those that agree to rounding.
TOLERANCE = 1e-4


def agreement() -> str:
    """Compare every distance, and the hits within two radii, on channels with gaps and flat stretches."""
    gait = list(tsbench.load_signals("gait").channels())
    gappy = max(gait, key=lambda channel: np.count_nonzero(np.diff(np.isnan(channel.values))))
    flattest = max(gait, key=lambda channel: len(_flat_starts(channel.values)))
    rows = []
    logging.getLogger("tsbench").setLevel(logging.ERROR)  # flat queries and empty results are meant
    with empty_cache(), Peer() as peer:
        for channel in (tsbench.load_signals("ecg").read("208")[0], gappy, flattest):
            index = tsbench.build_index(channel.values, LENGTH)
            queries = [*random_queries(index.windows, 8), np.ones(LENGTH)]
            worst, hits = 0.0, 0
            for query, theirs in zip(
                queries, peer("support.search_peers:mass_profiles", channel.values, queries), strict=True
            ):
                for radius in (3, 9, np.inf):
                    indexed = index.within(query, radius, exclusion=0)
                    scanned = tsbench.find(channel.values, query, radius=radius, exclusion=0, index=False)
                    expected = np.flatnonzero(np.isfinite(theirs) & (theirs <= radius))
                    assert indexed.equals(scanned), "the index and the scan differ"
                    assert np.array_equal(np.sort(indexed["start"]), expected), "STUMPY finds other windows"
                    gaps = np.abs(indexed["distance"].to_numpy() ** 2 - theirs[indexed["start"]] ** 2)
                    worst, hits = max(worst, gaps.max(initial=0)), hits + len(indexed) * (radius < np.inf)
            assert worst < TOLERANCE, f"squared distances differ from STUMPY's by {worst}"
            rows.append(
                {
                    "Channel": f"{channel.record}:{channel.name}",
                    "Windows": f"{len(index):,}",
                    "Left out for gaps": f"{len(channel.values) - LENGTH + 1 - len(index):,}",
                    "Flat": f"{len(_flat_starts(channel.values)):,}",
                    "Hits at R = 3 and 9, all the same": f"{hits:,}",
                    "Largest difference in d²": f"{worst:.1e}",
                }
            )
    return (
        f"Against `stumpy.mass`, with {len(queries)} queries a channel, one of them flat\n\n{markdown(rows)}"
    )


def _flat_starts(values: np.ndarray) -> np.ndarray:
    changes = np.r_[0, (values[1:] != values[:-1]).cumsum()]
    return np.flatnonzero(changes[LENGTH - 1 :] == changes[: 1 - LENGTH])


def faiss(windows: int = 500_000, k: int = 10) -> str:
    """The k nearest windows in the start of record 208, for queries from the rest of it, one at a time."""
    values = tsbench.load_signals("ecg").read("208")[0].values
    held, rest = np.split(values, [windows + LENGTH - 1])
    queries = random_queries(windows_in(rest, valid_runs(rest), LENGTH))
    with empty_cache(), Peer() as peer:
        tsbench.build_index(rest, LENGTH).top(queries[0])  # load the kernels
        build, index = timed(lambda: tsbench.build_index(held, LENGTH, keep=True), budget=0)
        seconds = mean_seconds(lambda query: index.top(query, k, exclusion=0), queries)
        found = [index.top(query, k, exclusion=0)["start"] for query in queries[1:]]
        size = sum(path.stat().st_size for path in index.corpus.folder.glob("exact-*/*")) / windows
        runs = [{"name": "tsbench exact", "build": build, "bytes": size, "seconds": seconds, "found": found}]
        runs += peer("support.search_peers:faiss_runs", held, queries, k)

    def recall(found: list) -> float:
        return np.mean([np.isin(true, ours) for true, ours in zip(runs[1]["found"], found, strict=True)])

    rows = [
        {
            "Index": run["name"],
            "Build (s)": run["build"],
            "Bytes a window": float(run["bytes"]),
            "Query (ms)": 1e3 * run["seconds"],
            "Recall of FAISS Flat's": f"{recall(run['found']):.3f}",
        }
        for run in runs
    ]
    return f"Top {k} of {windows:,} windows of record 208\n\n{markdown(rows)}"
