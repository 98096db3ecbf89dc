"""How well and how fast `discover` works, as Markdown.

    TSBENCH_DATA=... python benchmarks/discover.py [beats] [strides] [anomalies] [discords] [peers] [day]

`anomalies` needs series of the UCR anomaly archive (Wu and Keogh, 2021) in anomalies/ of the data folder.
"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from harness import Peer, hardware, markdown, timed
from support.baseline import empty_cache, one_scan_seconds, peak_memory

import tsbench
from tsbench.discovery.flats import moving_windows
from tsbench.finding.events.counts import matched
from tsbench.subsequence.discords.search import discords
from tsbench.subsequence.windows import valid_runs

DATA = Path(os.environ.get("TSBENCH_DATA", "."))
LENGTH, TOP = 256, 10
Rows = list[dict[str, Any]]


def beats() -> Rows:
    """F1 of the events of the shapes that are annotated V, within 150 ms of the cardiologists' V beats."""
    signals, rows = tsbench.load_signals("ecg"), []
    for title, number, least, most in (
        ("100 or more", 0, 100, np.inf),
        ("20 to 99", 0, 20, 99),
        ("100 or more, second lead", 1, 100, np.inf),
    ):
        scores = {}
        for record in signals.records:
            channel = signals.read(record)[number]
            truth = channel.beats[0][channel.beats[1] == "V"]
            if least <= len(truth) <= most:
                options = {"records": record, "channels": channel.name, "length": "0.6s", "unusual": 0}
                shapes, events = (
                    tsbench.discover(signals, **options, table=t) for t in ("discover", "events")
                )
                found = events["event"][
                    events["shape"].isin(shapes["rank"][shapes["label"] == "V"])
                ].to_numpy()
                scores[record] = (
                    2 * len(matched(found, truth, truth - 54, truth + 54)) / (len(found) + len(truth))
                )
        worst = ", ".join(f"{record} ({scores[record]:.2f})" for record in sorted(scores, key=scores.get)[:2])
        rows.append(
            {"V beats": title, "Records": len(scores), "Mean F1": np.mean([*scores.values()]), "Worst": worst}
        )
    return rows


def strides() -> Rows:
    """With no length given: the share of the database's left strides that hold exactly one event."""
    shares = []
    for record in tsbench.load_signals("gait").records:
        events = tsbench.discover("gait", records=record, unusual=0, table="events")["event_s"].to_numpy()
        ends, durations = np.loadtxt(DATA / "gaitndd" / f"{record}.ts", usecols=(0, 1), unpack=True)
        shares.append(
            (events.searchsorted(ends + 0.15) - events.searchsorted(ends - durations + 0.15) == 1).mean()
        )
    return [
        {"Subjects": len(shares), "Mean": np.mean(shares), "Median": np.median(shares), "Worst": min(shares)}
    ]


def anomalies() -> Rows:
    """Whether the first stretch after the normal part lies within 100 samples of the labelled anomaly."""
    hits = []
    for file in sorted((DATA / "anomalies").glob("*.txt")):
        normal, first, last = map(int, file.stem.split("_")[-3:])
        table = tsbench.discover(np.loadtxt(file).ravel(), shapes=0)
        table = table[table["start"] >= normal].head(1)
        hits.append([table[column].between(first - 100, last + 100).any() for column in ("event", "start")])
    return [
        {"Series": len(hits)} | dict(zip(("Hits by event", "By start"), np.sum(hits, axis=0), strict=True))
    ]


def _windows(record: str, size: int | None = None) -> Any:
    values = tsbench.load_signals("ecg").read(record)[0].values[:size]
    return moving_windows(values, valid_runs(values), LENGTH)


def discords_() -> Rows:
    """The top 10 of each record at n = 256 on one core, in scans."""
    discords(_windows("100", 5000), TOP, 1)
    scan = one_scan_seconds(_windows("100"))
    all_windows = map(_windows, tsbench.load_signals("ecg").records)
    scans = [timed(lambda windows=windows: discords(windows, TOP, 1), 0)[0] / scan for windows in all_windows]
    return [
        {
            "Records": len(scans),
            "One scan, ms": scan * 1e3,
            "Median scans": np.median(scans),
            "Most": max(scans),
        }
    ]


def peers() -> Rows:
    """The same beside the matrix profile's libraries, on one core, at a size that they finish."""
    windows, rows = _windows("208", 2**16), []
    discords(windows, TOP, 1)
    seconds, found = timed(lambda: discords(windows, TOP, 1))
    for name, environment in (("stumpy", "peers"), ("pyscamp", "pyscamp")):
        with Peer(environment, NUMBA_NUM_THREADS="1") as peer:
            theirs, distance = peer(f"support.search_peers:{name}_discord", np.array(windows.samples), LENGTH)
        row = {"Peer": name, "Samples": 2**16, "Seconds": theirs, "Ours": seconds, "Ratio": theirs / seconds}
        rows.append(row | {"First discord": f"{distance:.4f}, ours {found.distances[0]:.4f}"})
    return rows


def day() -> Rows:
    """24 hours of one lead: the first channels of mitdb's 48 records end to end, read from a file."""
    signals = tsbench.load_signals("ecg")
    with empty_cache() as folder:
        np.save(folder / "day.npy", np.concatenate([signals.read(r)[0].values for r in signals.records]))
        with peak_memory() as peaks:
            seconds, _ = timed(
                lambda: tsbench.discover(folder / "day.npy", length=LENGTH, fs=360, out=folder / "out"), 0
            )
    return [{"Seconds, with the page": seconds, "Peak GB": peaks[0] / 1e9}]


if __name__ == "__main__":
    parts = {part.__name__.rstrip("_"): part for part in (beats, strides, anomalies, discords_, peers, day)}
    print(hardware())
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}\n\n{markdown(parts[name]())}", flush=True)
