"""Time the work of `nearest.py` and `find.py` in this checkout and in another commit, turn by turn.

    TSBENCH_DATA=... python benchmarks/against_commit.py COMMIT [nearest] [find]

Both sides use the public API alone, and must give the same answers. Above 1, this checkout is faster.
"""

import sys
from collections.abc import Iterator
from functools import cache
from statistics import geometric_mean
from typing import Any

import numpy as np
from harness import Peer, checkouts, hardware, markdown, timed

import tsbench

TURNS = 2
#: Series of 256 values or more, on which no bound was tuned, and series of 150 or fewer.
LONG = (
    *("CinCECGTorso", "CricketY", "DiatomSizeReduction", "Lightning7", "Mallat"),
    *("NonInvasiveFetalECGThorax1", "StarLightCurves", "Symbols", "Trace", "UWaveGestureLibraryY"),
)
SHORT = ("ECG200", "FacesUCR", "GunPoint", "ItalyPowerDemand", "MoteStrain", "SwedishLeaf", "TwoPatterns")


def race(sides: list[Peer], *call: Any) -> float:
    """The other commit's best time over ours."""
    turns = [[side(*call) for side in sides] for _ in range(TURNS)]
    np.testing.assert_allclose(turns[0][0][1], turns[0][1][1], rtol=1e-12)
    theirs, ours = np.min([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    return theirs / ours


def nearest(sides: list[Peer]) -> Iterator[tuple[str, list[float]]]:
    from nearest import WORKS, paper_window, radius

    for size, names in (("long", LONG), ("short", SHORT)):
        datasets = [tsbench.load_dataset(name) for name in names]
        for work in (work for work in WORKS.values() if work.kind == "nearest"):
            ratios = []
            for data in datasets:
                reach = radius(paper_window(data.name), data.length) if work.banded else None
                cells = len(data.train) * data.length * (data.length if reach is None else 2 * reach + 16)
                most = 1e11 if work.distance == "dtw" else 3e9
                queries = data.test[: max(int(most // cells), 16)]
                task = ("ours", work.kind, work.distance, reach, queries, data.train, 0.02)
                ratios.append(race(sides, "support.contenders:run", *task))
            print(work.title, np.round(ratios, 2), file=sys.stderr, flush=True)
            yield f"{work.title}, {size}", ratios


@cache
def _index() -> tuple[Any, Any, list[np.ndarray]]:
    signals = tsbench.load_signals("ecg")
    queries = [signals.read(record)[0].values[50_000:50_512] for record in signals.records]
    return signals, tsbench.build_index(signals, 512), queries


def search(work: str) -> tuple[float, list[float]]:
    signals, index, queries = _index()
    scan = {"query_fs": index.fs, "index": False}
    answer = {
        "within": lambda query: index.within(query, 3),
        "top": lambda query: index.top(query, 10),
        "scan within": lambda query: tsbench.find(signals, query, radius=3, **scan),
        "scan top": lambda query: tsbench.find(signals, query, top=10, **scan),
    }[work]
    some = queries[::6] if "scan" in work else queries
    return timed(lambda: [answer(query)["distance"].sum() for query in some])


def find(sides: list[Peer]) -> Iterator[tuple[str, list[float]]]:
    for work in ("within", "top", "scan within", "scan top"):
        yield f"mitdb, {work}", [race(sides, "against_commit:search", work)]


def main(commit: str, *parts: str) -> None:
    with checkouts(commit) as sides:
        rows = [
            {"Work": work, "Ratio": geometric_mean(ratios), "Worst": min(ratios)}
            for part in parts or ("nearest", "find")
            for work, ratios in {"nearest": nearest, "find": find}[part](sides)
        ]
    print(hardware(), markdown(rows), sep="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
