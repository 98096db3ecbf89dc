"""Time 1-NN under unconstrained DTW with several channels, beside the peers, and print Markdown.

    TSBENCH_DATA=... python benchmarks/channels.py [dependent|independent] [DATASET ...]

Times are per query, on all cores. tsbench answers the whole test split. The peers' time for a query does not
depend on the others, so they get an evenly spaced sample, on which both sides must find the same neighbours.
This file also runs inside the peers' environment.
"""

import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from harness import Peer, hardware, markdown, timed

DATASETS = (
    *("ArticularyWordRecognition", "AtrialFibrillation", "BasicMotions", "FingerMovements", "Handwriting"),
    *("JapaneseVowels", "LSST", "Libras", "NATOPS", "PenDigits", "StandWalkJump"),
)
CORES = os.cpu_count() or 1
PEER_WORK = 3e8  # operations in the peers' sample of queries
Matrix = Callable[[], Any]


def _by_time(series: list[np.ndarray]) -> Any:
    turned = [np.ascontiguousarray(one.T) for one in series]
    return np.array(turned) if len({one.shape for one in turned}) == 1 else turned


def aeon(x: list[np.ndarray], y: list[np.ndarray]) -> Matrix:
    from aeon.distances import dtw_pairwise_distance

    return lambda: np.sqrt(dtw_pairwise_distance(x, y, n_jobs=CORES))


def tslearn(x: list[np.ndarray], y: list[np.ndarray]) -> Matrix:
    from tslearn.metrics import cdist_dtw

    return partial(cdist_dtw, _by_time(x), _by_time(y), n_jobs=CORES)


def dtaidistance(x: list[np.ndarray], y: list[np.ndarray], prune: bool = False) -> Matrix:
    from dtaidistance import dtw, dtw_ndim

    both, block = _by_time(x + y), ((0, len(x)), (len(x), len(x) + len(y)))
    matrix = dtw_ndim.distance_matrix
    if len(x[0]) == 1:
        both, matrix = [one.ravel() for one in both], dtw.distance_matrix
    options = {"block": block, "compact": True, "use_c": True, "parallel": True, "use_pruning": prune}
    return lambda: np.reshape(matrix(both, **options), (len(x), -1))


PEERS: dict[str, Callable[..., Matrix]] = {
    "aeon": aeon,
    "tslearn": tslearn,
    "dtaidistance": dtaidistance,
    "dtaidistance, pruned": partial(dtaidistance, prune=True),
}


def run_peer(name: str, mode: str, x: list[np.ndarray], y: list[np.ndarray]) -> tuple[float, Any]:
    """The seconds per query and the neighbours, after an untimed call that compiles what is needed."""

    def search(x: list[np.ndarray], y: list[np.ndarray]) -> Callable[[], Any]:
        parts = [slice(None)] if mode == "dependent" else [slice(c, c + 1) for c in range(len(x[0]))]
        matrices = [PEERS[name]([one[part] for one in x], [one[part] for one in y]) for part in parts]
        return lambda: sum(matrix() for matrix in matrices).argmin(axis=1)

    warnings.simplefilter("ignore")
    search([one[:, :20].copy() for one in x[:2]], [one[:, :20].copy() for one in y[:9]])()
    seconds, found = timed(search(x, y), 0.2)
    return seconds / len(x), found


def measure(peers: Peer, name: str, mode: str) -> dict[str, Any]:
    import tsbench

    data = tsbench.load_dataset(name)
    search = partial(tsbench.nearest, data.test, data.train, "dtw", multivariate=mode)
    search()
    seconds, (found, _) = timed(search, 0.3)
    x, y = ([one[:, ~np.isnan(one[0])].copy() for one in split] for split in (data.test, data.train))
    channels = len(x[0])
    work = len(y) * (data.length**2 * (channels + 4 if mode == "dependent" else 5 * channels) + 500)
    count = min(max(int(PEER_WORK / work) // CORES, 1) * CORES, len(x))
    rows = np.linspace(0, len(x) - 1, count).astype(int)
    run = partial(peers, "channels:run_peer")
    # tslearn takes tens of microseconds to start on a pair, so short series would keep it for minutes.
    some = {peer: rows[: max(2000 // len(y), 1)] if peer == "tslearn" else rows for peer in PEERS}
    theirs = {peer: run(peer, mode, [x[row] for row in some[peer]], y) for peer in PEERS}
    # dtaidistance's pruning gives infinity for some pairs. Its time counts, and its answers do not.
    agree = [np.array_equal(theirs[peer][1], found[some[peer]]) for peer in PEERS if "pruned" not in peer]
    best = min(theirs, key=lambda peer: theirs[peer][0])
    return {
        "Dataset": name,
        "Channels × length": f"{channels} × {data.length}",
        "Fastest peer": best,
        "Its ms": 1e3 * theirs[best][0],
        "tsbench ms": 1e3 * seconds / len(x),
        "Ratio": theirs[best][0] * len(x) / seconds,
        "Queries": count,
        "Peers that agree": f"{sum(agree)} of {len(agree)}",
    }


def main(arguments: list[str]) -> None:
    mode = arguments.pop(0) if arguments[:1] in (["dependent"], ["independent"]) else "dependent"
    with Peer() as peers:
        rows = [measure(peers, name, mode) for name in arguments or DATASETS]
    mean = geometric_mean(row["Ratio"] for row in rows)
    print(markdown(rows), f"Geometric mean, {mode}: {mean:.1f}", hardware(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
