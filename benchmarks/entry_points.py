"""Time every command and public function on a tiny input, a usual one and ten times that. Print Markdown.

    TSBENCH_DATA=... python benchmarks/entry_points.py [WORD ...]      # only the rows with one of these words

Each cell is seconds with an empty cache, then with a filled one. Kernels are compiled already, except in
"First ever", which is the tiny input once more.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from find_baseline import empty_cache
from find_sizes import write_pulses
from harness import command_seconds, hardware, markdown, timed

import tsbench

#: Series of Crop; samples in a recording; 10-second records in a folder; datasets in a table of 10 methods.
SIZES = {
    "Tiny": (120, 3600, 2, 5),
    "Usual": (2400, 3_110_400, 200, 50),
    "Ten times": (24_000, 31_104_000, 2000, 500),
}
SPLIT = "--train train.csv --test test.csv"
COMMANDS = [
    f"classify {SPLIT} --dist ecrd",
    f"classify {SPLIT} --dist dtw --predictions",
    f"classify {SPLIT} --dist dtw --tune",
    f"classify {SPLIT} --dist mine.py:mine",
    "compare scores.csv",
    "run mine.toml",
    "search --data long.npy",
    "search --data short --length 216",
    "find --data long.npy --query @1000 --length 216",
    "find --data short --query 0000@1000 --length 216",
    "data info short",
]
UNSIZED = [
    "--help",
    "distances",
    "data list",
    "data fetch samples",
    "data cache",
    "data clear",
    "reproduce --quick",
]


def write_inputs(series: int, samples: int, records: int, datasets: int) -> None:
    crop, random = tsbench.load_dataset("Crop"), np.random.default_rng(0)
    for split in ("train", "test"):
        table = (
            pd.DataFrame(getattr(crop, split)).add_prefix("t").assign(label=getattr(crop, f"{split}_labels"))
        )
        table.sample(frac=series / 24_000, random_state=0).to_csv(f"{split}.csv", index=False)
    write_pulses(Path("long.npy"), samples, 0)
    Path("short").mkdir()
    for number in range(records):
        write_pulses(Path(f"short/{number:04}.csv"), 3600, number)
    scores = pd.DataFrame(random.uniform(0.6, 0.9, (datasets, 10))).add_prefix("m").add_prefix("d", axis=0)
    scores.to_csv("scores.csv", index_label="dataset")
    Path("mine.py").write_text("def mine(x, y):\n    return abs(x - y).sum()\n")
    Path("mine.toml").write_text(
        '[[classify]]\ntrain = "train.csv"\ntest = "test.csv"\ndist = ["ed", "msm"]\n'
    )


def functions() -> dict[str, Callable[[], Any]]:
    data, recording = tsbench.load_split("train.csv", "test.csv"), np.load("long.npy")
    beat, some = recording[1000:1216], max(len(recording) // 3000, 100)
    classifier = tsbench.NearestNeighborClassifier("dtw")
    return {
        "load_split": partial(tsbench.load_split, "train.csv", "test.csv"),
        "load_dataset": partial(tsbench.load_dataset, "."),
        "distance, dtw, a 3,000th of the recording": partial(
            tsbench.distance, recording[:some], recording[-some:], "dtw"
        ),
        "pairwise, dtw": partial(tsbench.pairwise, data.test, data.train, "dtw"),
        "nearest, dtw": partial(tsbench.nearest, data.test, data.train, "dtw"),
        "NearestNeighborClassifier": lambda: classifier.fit(data.train, data.train_labels).predict(data.test),
        "classify, ecrd": partial(tsbench.classify, data, "ecrd"),
        "compare": partial(tsbench.compare, "scores.csv"),
        "run": partial(tsbench.run, "mine.toml"),
        "load_signals, the folder, read": lambda: list(tsbench.load_signals("short").channels()),
        "read_queries": partial(tsbench.read_queries, "short/0000.csv"),
        "build_index, then top and within": lambda: [
            (index.top(beat), index.within(beat, 1)) for index in [tsbench.build_index("long.npy", 216)]
        ],
        "find": partial(tsbench.find, "long.npy", beat),
        "evaluate_search, the folder": partial(tsbench.evaluate_search, "short", length=216),
        "data_info": partial(tsbench.data_info, "short"),
    }


def cold_and_warm(seconds: Callable[[], float]) -> str:
    with empty_cache():
        return f"{seconds():.3g} / {seconds():.3g}"


def main(words: list[str]) -> None:
    rows: dict[str, dict[str, object]] = {}
    for size, amounts in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(*amounts)
            tiny = size == "Tiny"
            commands = {f"`{c.replace(SPLIT + ' ', '')}`": c.split() for c in COMMANDS + UNSIZED * tiny}
            calls = {
                f"`tsbench.{name.replace(',', '`,', 1)}" + "`" * ("," not in name): c
                for name, c in functions().items()
            }
            for name in (name for name in commands | calls if any(word in name for word in words or [""])):
                row = rows.setdefault(name, {"": name, "First ever": ""} | dict.fromkeys(SIZES, ""))
                if name in commands:
                    seconds = partial(command_seconds, *commands[name])
                else:
                    seconds = partial(lambda call: timed(call, 0)[0], calls[name])
                if tiny:
                    with empty_cache() as cache:
                        if name in commands:
                            row["First ever"] = seconds(TSBENCH_KERNELS=str(cache / "kernels"))
                    cold_and_warm(seconds)  # compiles
                row[size] = cold_and_warm(seconds)
                print(row, file=sys.stderr)
    print(markdown(rows.values()), hardware(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
