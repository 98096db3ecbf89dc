"""Time every command and public function on a tiny input, a usual one and ten times that. Print Markdown.

    TSBENCH_DATA=... python benchmarks/entry_points.py [WORD ...]      # only the rows with one of these words

Each cell is seconds with an empty cache, then with a filled one. Kernels are compiled already: see
`first_runs.py` for that. A word may also be Tiny, Usual or Ten, for those columns alone.
"""

import compileall
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import ROOT, command_seconds, hardware, markdown, timed
from support.baseline import empty_cache
from support.scale import write_pulses

import tsbench
from tsbench.storage.places import kernel_folder
from tsbench.storage.upkeep import own_entries

#: Series of Crop; samples in a recording; 10-second records in a folder; datasets in a table of 10 methods.
SIZES = {
    "Tiny": (120, 3600, 2, 5),
    "Usual": (2400, 3_110_400, 200, 50),
    "Ten times": (24_000, 31_104_000, 2000, 500),
}
SPLIT = "--train train.csv --test test.csv"
BEAT = "--data leads.npy --fs 360 --length 216 --query"
COMMANDS = [
    f"classify {SPLIT} --dist ecrd",
    f"classify {SPLIT} --dist dtw --predictions",
    f"classify {SPLIT} --dist dtw --tune",
    f"classify {SPLIT} --dist mine.py:mine",
    f"classify {SPLIT} --dist mine.py:cell",
    "classify --dataset few.csv --dist auto",
    "classify --dataset few.csv --dist ensemble",
    "classify --dataset few.csv --dist dtw --folds 5",
    "classify --dataset motions.npz --dist dtw --multivariate dependent,independent",
    "align x.npy y.npy",
    "compare scores.csv",
    "run mine.toml",
    "search --data long.npy",
    "search --data short --length 216",
    "find --data long.npy --query @1000 --length 216",
    "find --data short --query 0000@1000 --length 216",
    f"find {BEAT} A=0@1000 --query B=0@2000 --export wfdb,edf,labelled",
    f"find {BEAT} 0@1000 --stretch 0.8:1.9",
    f"find {BEAT} 0@1000 --dist dtw",
    f"find {BEAT} 0+1@1000",
    "discover --data leads.npy --fs 360 --channels 0",
    "show --data leads.npy --fs 360 --length all",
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
PLUGINS = """
import tsbench

def mine(x, y):
    return abs(x - y).sum()

@tsbench.elastic
def cell(diagonal, up, left, x, y):
    return min(abs(x - y), 1.0) + min(diagonal, min(up, left) + 0.1)
"""


def write_inputs(series: int, samples: int, records: int, datasets: int) -> None:
    crop, random = tsbench.load_dataset("Crop"), np.random.default_rng(0)
    for split in ("train", "test"):
        table = (
            pd.DataFrame(getattr(crop, split)).add_prefix("t").assign(label=getattr(crop, f"{split}_labels"))
        )
        table.sample(frac=series / 24_000, random_state=0).to_csv(f"{split}.csv", index=False)
    write_pulses(Path("long.npy"), samples, 0)
    pulses = np.load("long.npy")
    np.save("leads.npy", np.c_[pulses, pulses[::-1]][: max(samples // 10, 3600)])
    for name, values in {"x": pulses, "y": pulses[::-1]}.items():
        np.save(f"{name}.npy", values[: max(samples // 3000, 100)])
    classes = table[table["label"].isin(table["label"].unique()[:12])]
    few = classes.groupby("label").head(max(series // 240, 5))
    few.to_csv("few.csv", index=False)
    motions = random.normal(size=(len(few), 3, 100)).cumsum(axis=2)
    np.savez("motions.npz", X=motions, y=motions[:, 0, -1] > 0)
    Path("short").mkdir()
    for number in range(records):
        write_pulses(Path(f"short/{number:04}.csv"), 3600, number)
    scores = pd.DataFrame(random.uniform(0.6, 0.9, (datasets, 10))).add_prefix("m").add_prefix("d", axis=0)
    scores.to_csv("scores.csv", index_label="dataset")
    Path("mine.py").write_text(PLUGINS)
    Path("mine.toml").write_text(
        '[[classify]]\ntrain = "train.csv"\ntest = "test.csv"\ndist = ["ed", "msm"]\n'
    )


def functions() -> dict[str, Callable[[], Any]]:
    data, recording = tsbench.load_split("train.csv", "test.csv"), np.load("long.npy")
    beat, few = recording[1000:1216], tsbench.load_dataset("few.csv")
    pair, leads, motions = (
        [np.load("x.npy"), np.load("y.npy")],
        np.load("leads.npy"),
        np.load("motions.npz")["X"],
    )
    classifier, ensemble = tsbench.NearestNeighborClassifier("dtw"), tsbench.EnsembleClassifier()
    return {
        "load_split": partial(tsbench.load_split, "train.csv", "test.csv"),
        "load_dataset": partial(tsbench.load_dataset, "few.csv"),
        "distance, dtw": partial(tsbench.distance, *pair, "dtw"),
        "align": partial(tsbench.align, *pair),
        "pairwise, dtw": partial(tsbench.pairwise, few.train, None, "dtw"),
        "nearest, dtw, three channels": partial(tsbench.nearest, None, motions, "dtw"),
        "EnsembleClassifier": lambda: ensemble.fit(few.train, few.train_labels).predict(few.test),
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
        "find, named examples": partial(tsbench.find, leads[:, 0], {"A": beat, "B": recording[2000:2216]}),
        "find, stretch": partial(tsbench.find, leads[:, 0], beat, stretch=(0.8, 1.9)),
        "find, dtw": partial(tsbench.find, leads[:, 0], beat, dist="dtw"),
        "discover": partial(tsbench.discover, leads[:, 0], length=216),
        "show": partial(tsbench.show, leads, length="all"),
        "evaluate_search, the folder": partial(tsbench.evaluate_search, "short", length=216),
        "data_info": partial(tsbench.data_info, "short"),
    }


def cold_and_warm(seconds: Callable[[], float], again: bool) -> str:
    """The first try does not count if it had to compile, or `again` says that it imports and loads."""
    kernels = len(own_entries(kernel_folder()))
    with empty_cache():
        cold = seconds()
        if not again and len(own_entries(kernel_folder())) == kernels:
            return f"{cold:.3g} / {seconds():.3g}"
    with empty_cache():
        return f"{seconds():.3g} / {seconds():.3g}"


def main(words: list[str]) -> None:
    rows: dict[str, dict[str, object]] = {}
    sizes = [size for size in SIZES if size.split()[0] in words] or [*SIZES]
    words = [word for word in words if word not in ("Tiny", "Usual", "Ten")]
    compileall.compile_dir(ROOT / "tsbench", quiet=1)  # as `pip install` does
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(*SIZES[size])
            tiny = size == "Tiny"
            commands = {
                f"`{c.replace(SPLIT + ' ', '').replace(' --fs 360', '')}`": c.split()
                for c in COMMANDS + UNSIZED * tiny
            }
            calls = {
                f"`tsbench.{name.replace(',', '`,', 1)}" + "`" * ("," not in name): c
                for name, c in functions().items()
            }
            for name in (name for name in commands | calls if any(word in name for word in words or [""])):
                row = rows.setdefault(name, {"": name} | dict.fromkeys(SIZES, ""))
                if name in commands:
                    seconds = partial(command_seconds, *commands[name])
                else:
                    seconds = partial(lambda call: timed(call, 0)[0], calls[name])
                row[size] = cold_and_warm(seconds, again=name not in commands and size == sizes[0])
                print(row, file=sys.stderr)
    print(markdown(rows.values()), hardware(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
