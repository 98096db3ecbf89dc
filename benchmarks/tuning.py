"""Time `auto` beside another commit, and one triangle of pairs beside both.

    TSBENCH_DATA=... python benchmarks/tuning.py [COMMIT] [auto] [triangles]

Times are processor seconds on one thread, with compiled kernels and no stored results.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from harness import RELEASED, checkouts, hardware, markdown

import tsbench

TUNED_ON = ("ItalyPowerDemand", "GunPoint", "Lightning7", "MedicalImages")
HELD_OUT = ("ECG200", "Trace", "SyntheticControl", "FacesUCR", "WordSynonyms", "Fish", "TwoPatterns")


def processor_time(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def run_auto(name: str) -> tuple[float, tuple]:
    """The seconds of a whole `classify`, and what it chose and answered."""
    shutil.rmtree(Path(os.environ["TSBENCH_CACHE"], "results"), ignore_errors=True)
    seconds, table = processor_time(partial(tsbench.classify, tsbench.load_dataset(name), "auto", jobs=1))
    return seconds, tuple(table.loc[0, ["params", "train_error_rate", "errors"]])


def auto(commit: str) -> Iterator[dict[str, object]]:
    with checkouts(commit) as sides:
        for side in sides:
            side("tuning:run_auto", "FaceFour")  # it compiles the kernels
        for name in TUNED_ON + HELD_OUT:
            turns = [[side("tuning:run_auto", name) for side in sides]]
            while sum(theirs[0] for theirs, _ in turns) < 1.5:
                turns.append([side("tuning:run_auto", name) for side in sides])
            if turns[0][0][1] != turns[0][1][1]:
                raise AssertionError(f"The two commits differ on {name}: {turns[0]}")
            theirs, ours = np.min([[seconds for seconds, _ in turn] for turn in turns], axis=0)
            shape = "{} × {}".format(*tsbench.load_dataset(name).train.shape)
            row: dict[str, Any] = {
                "Dataset": name,
                "Training set": shape,
                "Held out": "yes" * (name in HELD_OUT),
            }
            row |= {f"{commit}, s": theirs, "Now, s": ours, "Ratio": theirs / ours}
            print(f"{name}: {theirs / ours:.2f}", file=sys.stderr, flush=True)
            yield row


def share(one: Callable[[], Any], both: Callable[[], Any]) -> float:
    one(), both()
    ours, theirs = np.min([[processor_time(work)[0] for work in (one, both)] for _ in range(2)], axis=0)
    return ours / theirs


def triangles() -> Iterator[dict[str, object]]:
    """Both triangles of leave-one-out are the two nearest in a copy, the first being the series itself.

    Under a lock-step distance leave-one-out still bounds both triangles, and saves only the second neighbour.
    """
    leaves = tsbench.load_dataset("SwedishLeaf")
    for name in tsbench.list_distances()["distance"]:
        linear = name in ("ed", "cid", "crd", "ecrd")
        x = np.concatenate([leaves.train, leaves.test]) if linear else leaves.train
        few = x if linear else x[:200]
        matrix, nearest = (partial(work, dist=name, jobs=1) for work in (tsbench.pairwise, tsbench.nearest))
        yield {
            "Distance": name,
            "`pairwise(X)` / `pairwise(X, X.copy())`": share(
                partial(matrix, few), partial(matrix, few, few.copy())
            ),
            "Leave-one-out / the same search on both": share(
                partial(nearest, None, x), partial(nearest, x, x.copy(), k=2)
            ),
            "Leave-one-out / `pairwise(X, X.copy())`": share(
                partial(nearest, None, few), partial(matrix, few, few.copy())
            ),
        }


def main(*words: str) -> None:
    parts = {"auto", "triangles"} & set(words) or {"auto", "triangles"}
    if "auto" in parts:
        rows = list(auto(next((word for word in words if word not in parts), RELEASED)))
        mean = geometric_mean(row["Ratio"] for row in rows)
        print(markdown(rows), f"Geometric mean: {mean:.2f}", sep="\n\n", end="\n\n", flush=True)
    if "triangles" in parts:
        print(markdown(triangles()), end="\n\n")
    print(hardware())


if __name__ == "__main__":
    main(*sys.argv[1:])
