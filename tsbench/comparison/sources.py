"""Gather scores from folders, files and DataFrames into one table."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from tsbench.comparison.metric import Metric
from tsbench.comparison.pairing import identified
from tsbench.comparison.scores import KEY, completed, scores_in
from tsbench.comparison.sheets import TSML_RESAMPLES, read_sheet, sheet_of
from tsbench.comparison.statistics import gains
from tsbench.comparison.tsml import PREDICTION_FILE, is_prediction_file, read_predictions
from tsbench.datasets.tables.table import open_blocks
from tsbench.errors import DataError, UsageError, some
from tsbench.progress import log, progress
from tsbench.storage.manifest import MANIFEST, outputs_in

ScoreSource: TypeAlias = str | Path | pd.DataFrame

_OURS = "classify.csv"


def read_scores(
    sources: Sequence[tuple[ScoreSource, str | None]], metric: Metric
) -> tuple[pd.DataFrame, list[Path]]:
    """A row per dataset, method and split, and the files that were read.

    Each source comes with "accuracy", "error", or None for unsaid.
    """
    parts, read = [], []
    for number, (source, kind) in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            parts.append(scores_in(sheet_of(source, f"table {number}"), metric, kind))
            continue
        if not isinstance(source, str | Path):
            raise UsageError(
                f"Scores come as a folder, a file or a DataFrame, not as a {type(source).__name__}."
            )
        path = Path(source).expanduser()
        files, predicted = _files(path, metric), []
        with progress("Reading", len(files), "file") as bar:
            for file in files:
                if is_prediction_file(file):
                    predicted.append(read_predictions(file, metric))
                else:
                    title = file.resolve().parent.name if file.name == _OURS else file.stem
                    parts.append(scores_in(read_sheet(file, title), metric, kind))
                bar.update()
        if predicted:
            parts.append(completed(pd.DataFrame(predicted)))
        read += files
    return _merged(identified(_without_copies(pd.concat(parts, ignore_index=True)))), read


def _without_copies(scores: pd.DataFrame) -> pd.DataFrame:
    """A table that repeats a run's scores adds nothing, but its splits would pass for other ones."""
    counted = scores["n_test"].notna()
    rows = pd.MultiIndex.from_frame(scores[["dataset", "method", "resample", "score"]].round({"score": 9}))
    repeats = ~counted & rows.isin(rows[counted])
    return scores[
        ~repeats.groupby([scores[name] for name in ("place", "dataset", "method")]).transform("all")
    ]


def _merged(scores: pd.DataFrame) -> pd.DataFrame:
    """Sources add to a method of the same name, unless they disagree on a score: each then keeps its own."""
    groups = scores.groupby(KEY)
    highest, lowest = (groups["score"].transform(end) for end in ("max", "min"))
    disputed = scores["method"].isin(
        scores["method"][gains(highest, lowest, groups["rounding"].transform("max")) > 0]
    )
    if disputed.any():
        names = some(scores["method"][disputed].unique())
        log.warning(f"The sources disagree on {names}, so each one's scores count as a method of their own.")
        distinct = scores["title"].nunique() == scores["place"].nunique()
        scores.loc[disputed, "method"] += " (" + scores["title" if distinct else "place"][disputed] + ")"
    groups = scores.groupby(KEY)
    scores["label_leak"] = groups["label_leak"].transform("any")
    for column in ("train_accuracy", "predictions"):
        scores[column] = groups[column].transform("first")
    # Of two rows that agree, keep the more exact, and then the one that was timed.
    scores = scores.assign(untimed=scores["seconds"].isna()).sort_values(["plain", "rounding", "untimed"])
    return scores.drop_duplicates(KEY).sort_index()


def _files(path: Path, metric: Metric) -> list[Path]:
    if not path.exists():
        raise DataError(f"There is no file or folder {path}. Check the path.")
    if not path.is_dir():
        return [path]
    table = re.compile(rf".+_({metric.spelling})\.csv", re.I)
    found: list[Path] = []
    written: set[Path] = set()
    for place, folders, names in os.walk(path):
        folder = Path(place)
        written |= outputs_in(folder)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if _OURS in names:
            found.append(folder / _OURS)
            folders[:] = _beside_experiments(folder, folders)
        found += [
            file
            for file in (folder / name for name in sorted(names))
            if file not in written  # by an earlier `compare --tsml`
            and (
                PREDICTION_FILE.fullmatch(file.name)
                or (table.fullmatch(file.name) and _holds_resamples(file))
            )
        ]
    if not found:
        raise DataError(
            f"There is no {_OURS} in {path}, and no file of tsml-eval's. Check the path, or name a table."
        )
    return found


def _beside_experiments(folder: Path, names: list[str]) -> list[str]:
    """The subfolders that no config's run wrote. That run's own table has all its rows that still hold."""
    written = [n for n in names if (folder / n / _OURS).exists() and not (folder / n / MANIFEST).exists()]
    if not written or "experiment" not in (sheet := read_sheet(folder / _OURS, "")).cells:
        return names
    if stale := sorted(set(written) - set(sheet.text("experiment"))):
        log.warning(f"Not read, because the last run into {folder} did not write them: {some(stale)}.")
    return [name for name in names if name not in written]


def _holds_resamples(file: Path) -> bool:
    with open_blocks(file) as blocks:
        return bool(TSML_RESAMPLES.match(next((lines[0] for _, lines in blocks), "")))
