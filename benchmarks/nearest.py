"""Time 1-NN, `pairwise`, one distance, tuning and a whole command beside the peers, and print Markdown.

    TSBENCH_DATA=... python benchmarks/nearest.py [WORK ...]

The peers race on a few queries, and those near the lead then do the whole work. tsbench runs with numba
limited to AVX2, as does its version 0.1.0, and where the processor has AVX-512 also with that.
The peers keep all their instructions.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from harness import AVX2, Peer, checkouts, command_seconds, hardware, markdown, peer_python, timed
from support.baseline import empty_cache

import tsbench
from tsbench.compiled.vector import REGISTER_BYTES
from tsbench.datasets.archive.catalogue import paper_window
from tsbench.distances.parameters import radius

TUNED_ON = ("GunPoint", "SwedishLeaf", "FacesUCR", "FiftyWords")
HELD_OUT = ("ItalyPowerDemand", "Lightning7", "TwoPatterns", "CinCECGTorso")
ELASTIC_PEERS = ("aeon", "dtaidistance", "tsdistances", "wildboar")
MOST_CELLS = 4e9  # per dataset and work: beyond it, both sides get only the first queries


@dataclass(frozen=True)
class Work:
    title: str
    distance: str
    kind: str = "nearest"
    banded: bool = False
    peers: tuple[str, ...] = ELASTIC_PEERS


WORKS = {
    "dtw": Work("1-NN, unconstrained dtw", "dtw"),
    "banded": Work("1-NN, dtw at the paper's windows", "dtw", banded=True),
    **{name: Work(f"1-NN, {name}", name) for name in ("msm", "twe", "erp", "adtw", "wdtw", "lcss")},
    "pairwise": Work("`pairwise`, dtw", "dtw", "pairwise"),
    "ed": Work("1-NN, ed", "ed", peers=("scikit_learn",)),
    **{name: Work(f"1-NN, {name}", name, peers=("plain_loop",)) for name in ("crd", "ecrd")},
    "pair": Work("One dtw `distance`", "dtw", "pair"),
}


@dataclass(frozen=True)
class Result:
    case: str
    peer: str
    peer_seconds: float
    #: Of version 0.1.0, of this one with AVX2, and with AVX-512 if there is any.
    seconds: tuple[float, ...]
    agreement: float


class Bench:
    def __init__(self, stack: ExitStack) -> None:
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would hold the peers' BLAS back
            os.environ.pop(name, None)
        self.native = stack.enter_context(Peer(None))
        self.ours = stack.enter_context(checkouts()) + [self.native] * (REGISTER_BYTES == 64)
        self._peers, self._wildboar = stack.enter_context(Peer()), stack.enter_context(Peer("wildboar"))

    def peer(self, name: str, *args: Any) -> Any:
        process = {"wildboar": self._wildboar, "plain_loop": self.native}.get(name, self._peers)
        return process("support.contenders:run", name, *args)

    def leaders(
        self, peers: tuple[str, ...], task: tuple[Any, ...], x: Any, y: Any, cells: float
    ) -> list[str]:
        few = x[: max(4, int(len(x) * 1.5e8 / cells))]
        race = {name: result[0] for name in peers if (result := self.peer(name, *task, few, y, 0))}
        return [name for name in race if race[name] < 1.25 * min(race.values())]

    def measure(self, work: Work, case: str, x: Any, y: Any, reach: int | None = None) -> Result:
        task, peers, length = (work.kind, work.distance, reach), work.peers, x.shape[1]
        if len(peers) > 1 and work.kind != "pair":
            cells = len(y) * length * (length if reach is None else 2 * reach + 1)
            x = x[: int(MOST_CELLS // cells)]
            peers = tuple(self.leaders(peers, task, x, y, len(x) * cells))
        theirs = {name: self.peer(name, *task, x, y, 0.2) for name in peers}
        best = min(theirs, key=lambda name: theirs[name][0])
        runs = [process("support.contenders:run", "ours", *task, x, y, 0.2) for process in self.ours]
        seconds, (answer, *again) = zip(*runs, strict=True)
        for each in again:
            np.testing.assert_array_equal(each, answer)
        other = theirs[best][1]
        if work.kind == "pairwise" and best in ("aeon", "tsdistances"):  # they return squares
            other = np.sqrt(other)
        agreement = np.isclose(answer, other, rtol=1e-9, atol=0).mean()
        return Result(case, best, theirs[best][0], seconds, agreement)

    def results(self, work: Work) -> Iterator[Result]:
        if work.kind == "pair":
            for length in (100, 1000):
                x, y = np.random.default_rng(0).normal(size=(2, 1, length)).cumsum(axis=2)
                yield self.measure(work, f"n = {length}", x, y)
            return
        for name in TUNED_ON + HELD_OUT:
            data = tsbench.load_dataset(name)
            reach = radius(paper_window(name), data.length) if work.banded else None
            yield self.measure(work, name, data.test, data.train, reach)

    def window_searches(self) -> Iterator[Result]:
        for name in ("GunPoint", "ECG200", "ItalyPowerDemand", "FaceFour"):
            train = tsbench.load_dataset(name).train
            reaches = sorted({radius(f"{percent}%", train.shape[1]) for percent in range(101)})
            times = {}
            for peer in self.leaders(
                ELASTIC_PEERS, ("others", "dtw", reaches[len(reaches) // 2]), train, train, 1
            ):
                runs = [self.peer(peer, "others", "dtw", reach, train, train, 0) for reach in reaches]
                times[peer] = (sum(seconds for seconds, _ in runs), [found for _, found in runs])
            best = min(times, key=lambda peer: times[peer][0])
            runs = [process("support.contenders:search_windows", train, reaches) for process in self.ours]
            seconds, found = zip(*runs, strict=True)
            yield Result(name, best, times[best][0], seconds, np.mean(found[1] == times[best][1]))


AEON_SCRIPT = """
import sys
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.datasets import load_from_tsv_file
train, test = (load_from_tsv_file(f"{sys.argv[1]}/Adiac_{split}.tsv") for split in ("TRAIN", "TEST"))
print(KNeighborsTimeSeriesClassifier(distance="euclidean", n_jobs=-1).fit(*train).score(*test))
"""


def whole_command() -> Iterator[Result]:
    """Compiled kernels are cached on both sides. Each tsbench run has an empty cache, so it computes."""

    def ours(variables: dict[str, str]) -> None:
        with empty_cache() as folder:
            command_seconds("classify", "--dataset", "Adiac", "--dist", "ecrd", "--out", folder, **variables)

    script = [peer_python(), "-c", AEON_SCRIPT, f"{os.environ['TSBENCH_DATA']}/ucr/Adiac"]
    runs = (
        lambda: subprocess.run(script, capture_output=True, check=True),
        lambda: ours(AVX2),
        *[lambda: ours({})] * (REGISTER_BYTES == 64),
    )
    for warm_up in runs:
        warm_up()
    theirs, *seconds = (timed(run, 5)[0] for run in runs)
    yield Result("Adiac", "aeon", theirs, (np.nan, *seconds), np.nan)


def sweep_limit() -> str:
    """The DTW sweep without pruning, on one core, against the same operations in registers alone."""
    from support.limit import cells_per_second

    from tsbench.distances.registry import resolve
    from tsbench.distances.series import as_pair

    scorer = resolve("dtw").formula.bind(*as_pair(*np.random.default_rng(0).normal(size=(2, 32, 512))))
    pairs, rows = np.divmod(np.arange(32 * 32), 32), []
    for real, score in ((np.float32, scorer.screen), (np.float64, scorer.exact)):
        rate = 32 * 32 * 512**2 / timed(partial(score, *pairs, np.full(32 * 32, np.inf)), 3)[0]
        limit = cells_per_second(real)
        rows.append(
            {
                "Sweep": real.__name__,
                "G cells/s": rate / 1e9,
                "Limit": limit / 1e9,
                "Share": f"{rate / limit:.0%}",
            }
        )
    return markdown(rows)


def summary(title: str, results: list[Result]) -> dict[str, object]:
    def others(side: int) -> float | str:
        each = [result.peer_seconds / result.seconds[side] for result in results]
        return "" if np.isnan(each).any() else geometric_mean(each)

    ratios = {result.case: result.peer_seconds / result.seconds[1] for result in results}
    held_out = [ratios[name] for name in HELD_OUT if name in ratios]
    agreement = min(result.agreement for result in results)
    return {
        "Work": title,
        "Against": ", ".join(sorted({result.peer.replace("_", " ") for result in results})),
        "Ratio": geometric_mean(ratios.values()),
        "Held out": geometric_mean(held_out) if len(held_out) == len(HELD_OUT) else "",
        "Worst": min(ratios.values()),
        "0.1.0": others(0),
        **({"AVX-512": others(2)} if REGISTER_BYTES == 64 else {}),
        "Same answer": "" if np.isnan(agreement) else f"{agreement:.1%}",
    }


def main(chosen: list[str]) -> None:
    with ExitStack() as stack:
        bench = Bench(stack)
        plans = {name: (work.title, bench.results(work)) for name, work in WORKS.items()}
        plans["windows"] = ("Leave-one-out over 101 windows", bench.window_searches())
        plans["command"] = ("The Adiac ecrd command", whole_command())
        rows = []
        for title, pending in (plans[name] for name in chosen or plans):
            results = list(pending)
            print(title, markdown(map(vars, results)), sep="\n", file=sys.stderr, flush=True)
            rows.append(summary(title, results))
    print(markdown(rows), sweep_limit(), hardware(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
