"""The LSH index and the search paper's queries, in units of one scan.

    python benchmarks/lsh.py [speed|recall|hashes] [CASE ...]

`speed` times building and querying through the Python API, and `hashes` compares numbers of hashes in a
table. Each index is built in a temporary cache, and then deleted. `recall` scores `lsh` over five hash seeds.
"""

import argparse
import shutil
import time
from dataclasses import replace
from functools import partial

import numpy as np
from harness import hardware, markdown
from support.baseline import empty_cache, mean_seconds, one_scan_seconds, random_queries

import tsbench
from tsbench.datasets.recordings.signals import Signals
from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.building.exact import exact_searcher
from tsbench.finding.building.lsh import open_lsh
from tsbench.finding.corpus import Corpus, open_corpus
from tsbench.finding.hashed import HashedIndex
from tsbench.search_evaluation.queries import draw_queries
from tsbench.subsequence.lsh.collisions import NEVER, first_collisions, probes_of
from tsbench.subsequence.lsh.defaults import HASHES, RADIUS
from tsbench.subsequence.lsh.hashing import draw_family
from tsbench.subsequence.windows import Windows

RECALL_QUERIES = 1000
#: The other lengths are tried on gait, whose index takes a sixth of the time of ecg's.
CASES = {
    "speed": ["ecg/512", "gait/512", "syn/128", "noise/512", "gait/64", "gait/4096"],
    "recall": ["ecg/512", "gait/512"],
    "hashes": ["ecg/512", "gait/512", "syn/128"],
}


def load(name: str) -> Signals:
    return tsbench.load_signals(np.random.default_rng(0).standard_normal(10**7) if name == "noise" else name)


def timings(corpus: Corpus, windows: Windows, hashes: int = HASHES) -> dict[str, float]:
    """The seconds of a build and of a query by each method, compilation apart, and the index's bytes."""
    corpus = replace(corpus, entries=list(corpus.entries))  # so that the index is unmapped afterwards
    small = open_lsh(corpus, windows.part(0, 20_000), hashes=hashes)
    rows = normalise(windows.values(windows.ids(np.arange(0, small.windows.count, 100))))
    for vectors in (rows[:0], rows):  # few candidates and many take different kernels
        small.members(small.buckets(vectors))
    start = time.perf_counter()
    searcher = open_lsh(corpus, windows, hashes=hashes)
    corpus.preload()
    found = {"build": time.perf_counter() - start, "bytes": searcher.size}
    index, queries = HashedIndex(corpus, windows, float(corpus.rates[0]), searcher), random_queries(windows)
    for method in ("lsh", "mc"):
        found[method] = mean_seconds(partial(index.within, radius=RADIUS, method=method), queries)
    for folder in corpus.folder.glob("lsh-*"):
        shutil.rmtree(folder, ignore_errors=True)
    return found


def speed(corpus: Corpus, windows: Windows) -> list[dict[str, object]]:
    scan, found = one_scan_seconds(windows), timings(corpus, windows)
    row = {
        "windows": f"{windows.count:,}",
        "one scan, ms": 1000 * scan,
        "bytes a window": found["bytes"] / windows.count,
        "build, s": found["build"],
        "build, scans": found["build"] / scan,
    }
    for method in ("lsh", "mc"):
        row |= {f"{method}, ms": 1000 * found[method], f"{method}, × one scan": scan / found[method]}
    return [row]


def hashes(corpus: Corpus, windows: Windows) -> list[dict[str, object]]:
    runs = {k: timings(corpus, windows, k) for k in (6, 8, 10)}
    return [{"k": k, "lsh, ms": 1000 * run["lsh"], "mc, ms": 1000 * run["mc"]} for k, run in runs.items()]


def recall(corpus: Corpus, windows: Windows) -> list[dict[str, object]]:
    """Pooled over the same queries for every seed, in windows that do not overlap their query.

    No index is built: only the windows within R are hashed, with the hashes that it would have.
    """
    ids = draw_queries(windows, RECALL_QUERIES, seed=0)
    queries, exact = normalise(windows.values(ids)), exact_searcher(corpus, windows, len(ids), None, None)
    near = [exact.within(query, RADIUS)[0] for query in queries]
    near = [hits[np.abs(hits - own) >= windows.length] for hits, own in zip(near, ids, strict=True)]
    recalls = {}
    for seed in range(5):
        family = draw_family(windows.length, RADIUS, seed)
        probes = [probes_of(windows, family, [query[None]]) for query in queries]
        firsts = np.concatenate(first_collisions(windows, family, near, probes, 1, lambda count: None))
        recalls[f"seed {seed}"] = np.mean(firsts != NEVER)
    mean = np.mean(list(recalls.values()))
    return [{"windows to find": f"{sum(map(len, near)):,}"} | recalls | {"mean recall": mean}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", nargs="?", default="speed", choices=CASES)
    parser.add_argument("cases", nargs="*", metavar="DATA/LENGTH")
    arguments = parser.parse_args()
    measure = {"speed": speed, "recall": recall, "hashes": hashes}[arguments.table]
    cases = [case.rpartition("/")[::2] for case in arguments.cases or CASES[arguments.table]]
    rows = []
    with empty_cache():
        for name, length in cases:
            corpus = open_corpus(load(name))
            rows += [
                {"data": name, "n": length} | row for row in measure(corpus, corpus.windows(int(length)))
            ]
    print(f"{markdown(rows)}\n\nR = {RADIUS:g}; mc has m = 25 and σr = 0.1. {hardware()}.")


if __name__ == "__main__":
    main()
