"""`find` under DTW, at any pace and across channels.

    python benchmarks/patterns.py [dtw] [peer] [mitdb] [strides]

It needs the ecg and gait recordings.
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Peer, command_seconds, hardware, markdown, timed

#: Each query's length, and its start in record 208.
QUERIES = ((256, 439_776), (512, 100_000), (1024, 200_000))
#: dtaidistance gets so many windows, since its time is in proportion to them.
PEER_WINDOWS = 50_000
STRIDE = {"query": "control1:left-foot@100.2s", "length": "1.06s", "correlation": 0.95}
GROUPS = ("control", "park", "hunt", "als")

Rows = Iterator[dict[str, Any]]


def _joined_records() -> tuple[np.ndarray, list[np.ndarray]]:
    """The first lead of records 100 to 103, end to end, and the queries."""
    import tsbench

    signals = tsbench.load_signals("ecg")
    values = np.concatenate([signals.read(str(record))[0].values for record in range(100, 104)])
    return values, [signals.read("208")[0].values[start : start + n] for n, start in QUERIES]


def _best_match(signals: Any, query: np.ndarray) -> Any:
    """On one core, with a band of 10% rounded down, as the UCR suite takes it."""
    import tsbench

    return tsbench.find(signals, query, dist="dtw", window=len(query) // 10, top=1, jobs=1).iloc[0]


def dtw() -> Rows:
    from support.baseline import one_scan_seconds

    import tsbench
    from tsbench.finding.corpus import open_corpus

    values, queries = _joined_records()
    signals = tsbench.load_signals(values)
    for query in queries:
        _best_match(signals, query)
        scan = one_scan_seconds(open_corpus(signals).windows(len(query)))
        seconds, hit = timed(partial(_best_match, signals, query), budget=1)
        found = {"start": f"{hit['start']:,}", "distance": f"{hit['distance']:.6g}"}
        yield {
            "n": len(query),
            "ms": seconds * 1e3,
            "one scan, ms": scan * 1e3,
            "scans": seconds / scan,
        } | found


def dtaidistance_best(values: np.ndarray, query: np.ndarray) -> tuple[float, int, float]:
    """Its pruned k-best search in C, with LB_Keogh, over windows that are normalised beforehand."""
    from dtaidistance.subsequence.dtw import subsequence_search

    def normalised(rows: np.ndarray) -> np.ndarray:
        return (rows - rows.mean(axis=-1, keepdims=True)) / rows.std(axis=-1, keepdims=True)

    windows = list(normalised(np.lib.stride_tricks.sliding_window_view(values, len(query))))
    options = {"window": len(query) // 10 + 1, "use_c": True}  # its window counts the diagonal

    def search() -> Any:
        return subsequence_search(normalised(query), windows, dists_options=options, use_c=True).best_match()

    seconds, match = timed(search, budget=0)
    return seconds, int(match.idx), float(match.distance)


def peer() -> Rows:
    """Both search the stretch that holds the best match in its middle."""
    import tsbench

    values, queries = _joined_records()
    with Peer() as other:
        for query in queries:
            first = _best_match(values, query)["start"] - PEER_WINDOWS // 2
            part = values[first : first + PEER_WINDOWS + len(query) - 1]
            ours, hit = timed(partial(_best_match, tsbench.load_signals(part), query))
            theirs, start, distance = other("patterns:dtaidistance_best", part, query)
            same = start == hit["start"] and np.isclose(distance, hit["distance"], rtol=1e-9)
            times = {"tsbench, ms": ours * 1e3, "dtaidistance, ms": theirs * 1e3, "ratio": theirs / ours}
            yield {"n": len(query)} | times | {"same match": bool(same)}


def mitdb() -> Rows:
    """The top 10 in all 48 records, on all cores."""
    import tsbench

    signals = tsbench.load_signals("ecg")
    cases: list[tuple[str, int, int, dict[str, Any]]] = [
        *(("MLII", n, start, {"dist": "dtw", "channels": "all"}) for n, start in QUERIES),
        ("MLII", *QUERIES[0], {"dist": "adtw", "channels": "all"}),
        ("MLII", *QUERIES[0], {"stretch": "0.8:1.25", "channels": "all"}),
        ("MLII+V1", *QUERIES[0], {}),
        ("MLII+V1", *QUERIES[0], {"dist": "dtw"}),
        ("MLII+V1", *QUERIES[0], {"dist": "dtw", "stretch": "0.9:1.1"}),
    ]
    for channels, n, start, options in cases:
        search = partial(tsbench.find, signals, f"208:{channels}@{start}", length=n, **options)
        search(records="208")
        shown = " ".join(f"--{name} {value}" for name, value in options.items())
        yield {"query": channels, "n": n, "options": shown, "seconds": timed(search, budget=0)[0]}


def stride_scores(hits: Any, folder: Any) -> dict[str, tuple[int, int, int]]:
    """By group: the listed strides, the hits in the time that they cover, and how many of them pair off.

    A record's .ts file lists when each left stride ends, and how long it took. A hit's middle must lie in a
    stride, and a stride counts once.
    """
    scores = dict.fromkeys(GROUPS, np.zeros(3, int))
    for path in sorted(folder.glob("*.ts")):
        ends, durations = np.loadtxt(path, usecols=(0, 1), unpack=True)
        own = hits[hits["record"] == path.stem]
        middles = (own["time_s"] + own["stretch"] * 1.06 / 2).to_numpy()
        middles = middles[(middles > ends[0] - durations[0]) & (middles <= ends[-1])]
        strides = np.searchsorted(ends, middles)
        paired = np.unique(strides[middles > (ends - durations)[strides]])
        group = path.stem.rstrip("0123456789")
        scores[group] = scores[group] + [len(ends), len(middles), len(paired)]
    return scores | {"all": sum(scores.values())}


def strides() -> Rows:
    import tsbench

    signals = tsbench.load_signals("gait")
    for stretch in ("1:1", "0.8:1.9"):
        options = STRIDE | {"stretch": stretch}
        search = partial(tsbench.find, signals, **options, include_self=True)
        scores = stride_scores(search(), signals.files[0].parent)
        flags = [item for name, value in options.items() for item in (f"--{name}", value)]
        command = partial(command_seconds, "find", "--data", "gait", *flags, "--no-plot", "--format", "csv")
        yield (
            {"stretch": stretch}
            | {f"recall, {group}": paired / listed for group, (listed, _, paired) in scores.items()}
            | {"precision": f"{scores['all'][2] / scores['all'][1]:.4f}"}
            | {"seconds": timed(search, 1)[0], "on one core": timed(partial(search, jobs=1), 1)[0]}
            | {"whole command": min(command() for _ in range(3))}
        )


if __name__ == "__main__":
    print(hardware())
    for name in sys.argv[1:] or ("dtw", "peer", "mitdb", "strides"):
        print(f"\n{markdown(globals()[name]())}", flush=True)
