"""Time subsequence search, and print Markdown. Run `tsbench data fetch ecg gait` first.

python benchmarks/find.py              # the main table
python benchmarks/find.py all          # or any of the parts that --help lists
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Peer, command_seconds, hardware, markdown
from support.baseline import Build, empty_cache, mean_seconds, measure_build, one_scan_seconds, random_queries
from support.comparisons import agreement, faiss
from support.scale import limits, scale

import tsbench
from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.tree.cores import QueryCores

RADIUS, TOP = 3.0, 10
NOISE_SAMPLES = 10_000_000
#: A few hard queries rule an index's mean, so it takes many. A scan's time hardly depends on the query.
INDEXED, VARIANT, SCANNED = 1000, 200, 15


@dataclass(frozen=True)
class Timings:
    windows: int
    build: Build
    index_bytes: int
    sample_bytes: int
    #: By the name of the work.
    seconds: dict[str, float]


def timings(data: str, length: int, count: int) -> Timings:
    with empty_cache() as folder:
        source = data
        if data == "noise":
            source = str(folder / "noise.npy")
            np.save(source, np.random.default_rng(0).standard_normal(NOISE_SAMPLES))
        build = measure_build(source, length)
        signals = tsbench.load_signals(source)
        index = tsbench.build_index(signals, length)
        corpus, queries = index.corpus, random_queries(index.windows, count + 1)
        few = queries[: SCANNED + 1]
        rate = {"query_fs": None if np.isnan(index.fs) else index.fs, "index": False}
        if len((skim := index.searcher.skim).blocks):  # load the kernel that only hard queries use
            skim.ceilings(QueryCores(normalise(np.arange(length))), None)
        seconds = {
            "scan within": mean_seconds(lambda q: tsbench.find(signals, q, radius=RADIUS, **rate), few),
            "scan top": mean_seconds(lambda q: tsbench.find(signals, q, top=TOP, **rate), few),
            "within": mean_seconds(lambda query: index.within(query, RADIUS), queries),
            "top": mean_seconds(lambda query: index.top(query, TOP), queries),
            "one scan": one_scan_seconds(index.windows),
        }
        place = f"{corpus.records[0]}:{corpus.names[0]}@{index.windows.spans[0, 0] + 1000}"
        options = ("--data", source, "--query", place, "--length", length, "--channels", "all", "--no-plot")
        seconds["command"] = min(command_seconds("find", *options, "--out", folder / "out") for _ in range(2))
        if count == INDEXED:
            with Peer() as peer:
                samples = str(corpus.folder / "samples" / "samples.bin")
                seconds["stumpy"] = peer(
                    "support.search_peers:mass_seconds", samples, corpus.samples.dtype.str, few[0]
                )
        sizes = _bytes_in(corpus.folder, "exact-*/*"), _bytes_in(corpus.folder, "samples/*")
        return Timings(len(index), build, *sizes, seconds)


def _bytes_in(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern))


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def _ratio(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"


def main_table() -> str:
    run = timings("ecg", 512, INDEXED)
    seconds, scan, stumpy = run.seconds, run.seconds["one scan"], run.seconds["stumpy"]

    def query(work: str, name: str) -> tuple[str, float, str]:
        ratios = _ratio(scan / seconds[name]), _ratio(stumpy / seconds[name])
        return work, seconds[name], f"{ratios[0]}× one scan; {ratios[1]}× `stumpy.mass`"

    built = (
        f"{_ratio(run.build.indexing / scan)} scans; {run.index_bytes / run.windows:.1f} bytes a window; "
        f"{run.build.resident / 1e9:.1f} GB peak"
    )
    read = f"{_ratio(run.build.reading / scan)} scans; {run.sample_bytes / run.windows:.1f} bytes a window"
    rows = [
        ("One scan", scan, ""),
        ("`stumpy.mass`, statistics precomputed", stumpy, ""),
        query(f"Exact `within`, R = {RADIUS:g}", "within"),
        query(f"Exact `top`, k = {TOP}", "top"),
        query(f"Without an index, R = {RADIUS:g}", "scan within"),
        query(f"Without an index, k = {TOP}", "scan top"),
        ("Reading the records into the cache, once", run.build.reading, read),
        ("Exact index build", run.build.indexing, built),
    ]
    whole = f"{_ratio(stumpy / seconds['command'])}× `stumpy.mass`"
    rows.append(("The whole `find` command on a cached index, `--no-plot`", seconds["command"], whole))
    table = markdown({"Work": work, "Time": _time(took), "Ratio": ratio} for work, took, ratio in rows)
    return f"All of mitdb: {run.windows:,} windows of 512\n\n{table}"


def variants(cases: list[tuple[str, int]]) -> str:
    """The main table again, with a column for each case."""
    columns = {}
    for data, length in cases:
        run = timings(data, length, VARIANT)
        seconds, scan = run.seconds, run.seconds["one scan"]
        queries = {
            "`within`": "within",
            "`top`": "top",
            "No index, R": "scan within",
            "No index, k": "scan top",
        }
        columns[f"{data}, n = {length:,}"] = {
            "Windows": f"{run.windows / 1e6:.1f} M",
            "One scan": _time(scan),
            **{row: f"{_time(seconds[n])} ({_ratio(scan / seconds[n])}×)" for row, n in queries.items()},
            "Build": f"{_time(run.build.indexing)} ({_ratio(run.build.indexing / scan)} scans)",
            "Bytes a window; peak": f"{run.index_bytes / run.windows:.1f}; {run.build.resident / 1e9:.1f} GB",
            "Whole command": _time(seconds["command"]),
        }
    rows = next(iter(columns.values()))
    table = markdown({"": row} | {case: column[row] for case, column in columns.items()} for row in rows)
    return f"Ratios are to one scan of the same recordings\n\n{table}"


def main() -> None:
    parts = {
        "table": main_table,
        "data": lambda: variants([("gait", 512), ("syn", 512), ("noise", 512)]),
        "lengths": lambda: variants([("ecg", 64), ("ecg", 500), ("ecg", 4096)]),
        "stumpy": agreement,
        "faiss": faiss,
        "scale": scale,
        "limits": limits,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default="table", choices=[*parts, "all"])
    chosen = np.atleast_1d(parser.parse_args().parts)
    print(hardware())
    for name in parts if "all" in chosen else chosen:
        print(f"\n{parts[name]()}", flush=True)


if __name__ == "__main__":
    main()
