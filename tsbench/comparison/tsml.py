"""Results to and from the files of tsml-eval, the runner behind the field's published benchmarks.

A prediction file is METHOD/Predictions/DATASET/testResampleN.csv. As of tsml-eval 0.6 its lines are:

1. dataset, method, TEST, resample, time unit, comment
2. the parameters, as free text
3. accuracy, fit time, predict time, benchmark time, memory, classes, and three cells on the training estimate
4. and on: a test series' class, its predicted class, an empty cell, and each class's probability

Classes are numbered from 0, and -1 stands for a figure that was not measured.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsbench.comparison.metric import ACCURACY, Metric
from tsbench.comparison.pairing import GIVEN, MEAN, numbered
from tsbench.comparison.statistics import DRAW
from tsbench.errors import DataError, some
from tsbench.output.tables import unguarded, write_csv
from tsbench.progress import log, progress

#: The older Java tsml says "fold" for "resample".
PREDICTION_FILE = re.compile(r"test(Resample|Fold)\d+\.csv")

_FIRST_LINE = re.compile(r"([^,]*),([^,]*),(test|train),(\d+),([a-z/]*)(,.*)?", re.I)
_SPLIT_ID = re.compile(r"Written by tsbench\. Split: ([\w-]+)\. Clock: ([\w-]+)\.")
_SECONDS = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
}
# What a file's name cannot hold, what would end a cell, and what a spreadsheet would run.
_UNSAFE = re.compile(r'[\\/:*?"<>|,\x00-\x1f]|^[ .=+\-@]|[ .]$')


def is_prediction_file(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return bool(
            PREDICTION_FILE.fullmatch(file.name) or _FIRST_LINE.fullmatch(text.readline(10_000).strip())
        )


def read_predictions(file: Path, metric: Metric) -> dict[str, Any]:
    """The file's row for a table of scores, with the score counted from its predictions."""
    lines = file.read_text("utf-8-sig", "replace").rstrip().split("\n")
    first = _FIRST_LINE.fullmatch(lines[0].strip())
    if first and first[3].lower() == "train":
        raise DataError(f"{file} holds predictions for the training split. Give the test split's file.")
    try:
        third = lines[2].split(",") if len(lines) > 3 else []
        if not first or len(third) not in (6, 9):  # regression has 8 cells there, and clustering 7
            raise ValueError("its first three lines are not those of a classifier")
        labels, predicted = np.loadtxt(lines[3:], int, delimiter=",", usecols=(0, 1), ndmin=2).T
        stated, *times = map(float, third[:3])
        if stated >= 0 and abs(ACCURACY.of(labels, predicted) - stated) > DRAW:
            raise ValueError(f"its predictions do not give the accuracy on line 3, {third[0]}")
    except ValueError as error:
        raise DataError(
            f"{file} is no whole prediction file of tsml-eval's: {error}. Write it again."
        ) from None
    # tsml-eval itself goes by the folders, which users rename. Line 1 adds the class: "HC2 (HIVECOTEV2)".
    folders = file.absolute().parents
    in_tree = len(folders) > 3 and folders[1].name == "Predictions"
    method = folders[2].name if in_tree else re.sub(r"(?<=.) \(\w+\)$", "", first[2])
    place = folders[3] if in_tree else folders[0]
    split = _SPLIT_ID.search(lines[0])
    return {
        "dataset": folders[0].name if in_tree else first[1],
        "method": method,
        "resample": int(first[4]),
        "split": split[1] if split else numbered("resample", int(first[4])),
        "score": metric.of(labels, predicted),
        "seconds": sum(times) * _SECONDS.get(first[5].lower(), np.nan) if min(times) >= 0 else np.nan,
        "clock": split[2] if split else "wall-clock",
        "n_test": len(labels),
        "title": place.name,
        "place": str(place),
    }


def write_tsml(scores: pd.DataFrame, metric: Metric, out: Path) -> None:
    """Each method's table of resamples, and a prediction file for each row whose run kept its predictions."""
    scores = scores[scores["split"] != MEAN]
    # Runs with other seeds number their resamples alike, so the later ones go on counting.
    splits = scores[["dataset", "resample", "split"]].drop_duplicates()
    splits = splits.sort_values("split", key=lambda split: split != GIVEN, kind="stable")
    repeat = splits.groupby(["dataset", "resample"]).cumcount()
    scores = scores.merge(splits.assign(number=splits["resample"] + repeat * (splits["resample"].max() + 1)))
    scores["folder"], scores["problem"] = _file_names(scores["method"]), _file_names(scores["dataset"])
    for name, own in scores.groupby("folder"):
        table = own.pivot(index="problem", columns="number", values="score").rename_axis(index="Resamples:")
        file = out / metric.tsml / "all_resamples" / f"{name}_{metric.tsml.lower()}.csv"
        write_csv(table.reset_index(), file)
    missing = set(scores["method"])
    with progress("Writing predictions", len(scores), "file") as bar:
        for row, own in _with_predictions(scores, metric):
            file = out / row.folder / "Predictions" / row.problem / f"testResample{row.number}.csv"
            _write_predictions(file, row, own)
            missing.discard(row.method)
            bar.update()
    if missing:
        log.warning(
            f"No prediction files for {some(sorted(missing))}. They take the folder of a run of "
            "`classify --predictions`."
        )


def prediction_tables(scores: pd.DataFrame) -> list[Path]:
    """The predictions.csv of each run that has one."""
    files = dict.fromkeys(file for file, _, _ in scores["predictions"].dropna())
    return [file for file in files if file.is_file()]


def _file_names(names: pd.Series) -> pd.Series:
    safe = {name: _UNSAFE.sub("_", name) or "_" for name in names.unique()}
    seen: dict[str, str] = {}
    for name, spelling in safe.items():
        if (other := seen.setdefault(spelling.lower(), name)) != name:
            raise DataError(f"{other!r} and {name!r} would share a file in tsml-eval's layout. Rename one.")
    return names.map(safe)


def _with_predictions(scores: pd.DataFrame, metric: Metric) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each row that has predictions, with its part of the run's table of them."""
    key, rows = ["dataset", "method", "resample"], list(scores.dropna(subset="predictions").itertuples())
    wanted = [*key, "label", "predicted", "probabilities"]
    for file in prediction_tables(scores):
        try:
            table = pd.read_csv(file, usecols=wanted.__contains__, dtype=str, na_filter=False)
            table = table.assign(probabilities=table.get("probabilities", ""))[wanted]
        except (KeyError, ValueError) as error:
            raise DataError(f"{file} is not as `classify` wrote it ({error}). Run that again.") from None
        found = {tuple(map(unguarded, names)): own for names, own in table.groupby(key)}
        for row in (row for row in rows if row.predictions[0] == file):
            own = found.get((*row.predictions[1:], str(row.resample)), table[:0])
            labels, predicted = (own[column].to_numpy(str) for column in ("label", "predicted"))
            if not len(own) or abs(metric.of(labels, predicted) - row.score) > DRAW:
                raise DataError(
                    f"{file} does not give the score of {row.method} on {row.dataset}, so it is left from "
                    "another run. Run `classify --predictions` again."
                )
            yield row, own


def _write_predictions(file: Path, row: Any, own: pd.DataFrame) -> None:
    """A method that gives no probabilities is sure of its prediction."""
    labels, predicted = (np.array(list(map(unguarded, own[column]))) for column in ("label", "predicted"))
    shares = [
        json.loads(cell) if cell else {said: 1}
        for cell, said in zip(own["probabilities"], predicted, strict=True)
    ]
    encoder = {
        name: code for code, name in enumerate(sorted(map(str, set(labels).union(predicted, *shares))))
    }
    count = len(encoder)
    milliseconds = -1 if np.isnan(row.seconds) else round(1000 * row.seconds, 3)
    head = [
        f"{row.problem},{row.folder},TEST,{row.number},MILLISECONDS,Written by tsbench. "
        f"Split: {row.split.split()[0]}. Clock: {row.clock}. "
        f"Encoder dictionary: {ascii(encoder).replace(',', ';')}",
        "No Parameter Info",
        f"{ACCURACY.of(labels, predicted)!r},0,{milliseconds},-1,-1,{count},N/A,-1,-1",
    ]
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="\n") as text:
        text.writelines(line + "\n" for line in head)
        for true, said, given in zip(labels, predicted, shares, strict=True):
            cells, total = ["0"] * count, sum(given.values())
            for name, share in given.items():
                cells[encoder[name]] = f"{share / total:.9g}"
            text.write(f"{encoder[true]},{encoder[said]},,{','.join(cells)}\n")
