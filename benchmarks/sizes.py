"""Searches whose cost must follow the work: many hits, a ramp, and a folder that grows. Prints Markdown.

TSBENCH_DATA=... python benchmarks/sizes.py [many] [ramp] [growth]
"""

import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import hardware, markdown, timed
from support.baseline import empty_cache

import tsbench

Rows = list[dict[str, Any]]


def many() -> Rows:
    """Lead MLII of mitdb at n = 216, without an index."""
    find = partial(tsbench.find, "ecg", "208:MLII@1221.6s", length=216, index=False)
    find(top=10)
    asked = {"The top 100,000": {"top": 100_000}, "Every window ranked": {"radius": 100}}
    return [{"Work": work, "Seconds": timed(partial(find, **how), 0)[0]} for work, how in asked.items()]


def ramp() -> Rows:
    """The top 10 in 2 million samples at n = 16,384, with a stretch of the same signal as the query."""
    steps, rows = np.arange(2e6), []
    walk = np.random.default_rng(0).normal(size=len(steps)).cumsum()
    for name, values in {"A random walk": walk, "A ramp": steps, "A rounded ramp": steps / 3}.items():
        signals = tsbench.load_signals(values)
        find = partial(tsbench.find, signals, values[5000:21_384])
        find()
        rows.append({"Signal": name, "Seconds": timed(find)[0]})
    return rows


def growth() -> Rows:
    """`build_index` at n = 216 on 23 records of mitdb, and again once a 24th has come."""
    source, rows = Path(os.environ["TSBENCH_DATA"], "mitdb"), []
    tsbench.build_index(np.arange(100.0), 8)
    with empty_cache() as cache:
        (folder := cache / "records").mkdir()
        for title, pattern in (("23 records", "1??.*"), ("One more", "200.*")):
            for file in source.glob(pattern):
                shutil.copy(file, folder)
            rows.append({"Folder": title, "Seconds": timed(partial(tsbench.build_index, folder, 216), 0)[0]})
    return rows


if __name__ == "__main__":
    parts = {part.__name__: part for part in (many, ramp, growth)}
    print(hardware())
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}\n\n{markdown(parts[name]())}", flush=True)
