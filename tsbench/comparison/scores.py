"""What a table's cells mean: which is a dataset, a method or a split, and which kind of score it holds."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsbench.comparison.metric import ACCURACY, METRICS, Metric, metric_in
from tsbench.comparison.pairing import GIVEN, MEAN, UNNAMED, numbered
from tsbench.comparison.sheets import DATASET, METHOD, TSML_MEANS, TSML_RESAMPLES, ScoreSheet
from tsbench.comparison.statistics import DRAW, gains
from tsbench.datasets.archive.catalogue import REVISED, find_entry, published
from tsbench.datasets.tables.layout import ID_NAME
from tsbench.errors import DataError
from tsbench.progress import log

#: The columns of a table of scores, and what each holds where a source does not say.
COLUMNS: dict[str, Any] = {
    "dataset": "",
    "method": "",
    "resample": 0,
    # Which series were tested, in the terms of `pairing`.
    "split": GIVEN,
    "score": np.nan,
    # How far the score may lie from its exact value.
    "rounding": DRAW,
    "train_accuracy": np.nan,
    "seconds": np.nan,
    "clock": "wall-clock",
    "n_test": np.nan,
    "grouped": False,
    "edition": "",
    "label_leak": False,
    # Whether its table named no split, and whether it spoke of means.
    "plain": False,
    "averaged": False,
    # Its source: a short name, the file, and the run's predictions with the row's names in them.
    "title": "",
    "place": "",
    "predictions": None,
}
KEY = ["dataset", "method", "resample", "split"]

_RESAMPLE = re.compile(r"(resample|fold|run|seed|split)?[ _]?(\d*)", re.I)
_SCORE = re.compile(
    rf"(test|mean)?[ _]?({'|'.join(m.spelling for m in METRICS)}|err(or)?([ _]?rate)?|score)\s*(\(?%\)?)?",
    re.I,
)
_ERROR = re.compile(r"(?<![a-z])err(ors?)?(?![a-z])", re.I)
_AVERAGED = re.compile(r"(?<![a-z])(means?|averages?|avg)(?![a-z])", re.I)
_FACT = re.compile(
    r"(n[ _]?|#\s*)?(train|test|class(es)?|length|size|window|time|seconds)([ _]?(size|s))?", re.I
)
_TOTAL = re.compile(r"(mean|average|avg|median|total|sum|std|sd|wins?|ranks?|best)\b.*", re.I)
_SPREAD = re.compile(r".+[ _(](sd|std?[ _.]*(dev|err(or)?)|std|standard[ _](deviation|error))\W*", re.I)
# tsml-eval ends a table's name with its statistic. Its F1 is weighted, or of the smaller class alone.
_TSML_OTHER = re.compile(
    r"(^|_)(auroc|logloss|nll|sensitivity|specificity|(?<!macro_)f1|\w*time|memoryusage|ranks|p_values)(_mean)?$",
    re.I,
)


def completed(rows: pd.DataFrame) -> pd.DataFrame:
    """With every column, and the archive's spelling of each dataset."""
    rows = rows.assign(**{name: value for name, value in COLUMNS.items() if name not in rows})[list(COLUMNS)]
    for name in ("dataset", "method"):  # macOS spells a file's accents as two characters
        rows[name] = rows[name].str.normalize("NFC")
    spellings = {name: entry.name for name in rows["dataset"].unique() if (entry := find_entry(name))}
    rows["dataset"] = rows["dataset"].replace(spellings)
    rows.loc[(rows["edition"] == "pre2015") & rows["dataset"].isin(REVISED), "dataset"] += " (pre2015)"
    return rows


def scores_in(sheet: ScoreSheet, metric: Metric, kind: str | None) -> pd.DataFrame:
    """A row per score. `kind` is "accuracy" or "error" if the user said which the cells are."""
    if "p_holm" in sheet.cells or "frontier" in sheet.cells:
        raise DataError(f"{sheet.place} is a result of `compare`. Give the scores that it was made from.")
    if sheet.columns(TSML_RESAMPLES, TSML_MEANS) and (other := _TSML_OTHER.search(sheet.title)):
        raise DataError(f"{sheet.place} holds tsml-eval's {other[2]}, and not {metric.words}. Leave it out.")
    named = sheet.columns(DATASET, TSML_RESAMPLES, TSML_MEANS)
    keys = named or (name for name in sheet.cells if not sheet.is_numeric(name))
    if (key := next(iter(keys), None)) is None:
        raise DataError(f"{sheet.place} has no column of dataset names. Add one, headed `dataset`.")
    ours, names = "label_leak" in sheet.cells, sheet.text(key)
    if not ours and (totals := names.str.fullmatch(_TOTAL) | (names == "")).any():
        log.warning(f"{sheet.place}: not read as datasets: line {', '.join(map(str, names.index[totals]))}.")
        sheet = ScoreSheet(sheet.place, sheet.title, sheet.cells[~totals], sheet.number)
    rows = (_long if sheet.columns(_SCORE) else _wide)(sheet, key, metric, kind).dropna(subset="score")
    if rows.empty:
        raise DataError(f"{sheet.place} holds no scores. Each must lie from 0 to 1, or all be percentages.")
    scores = completed(rows.assign(title=sheet.title, place=sheet.place))
    if (twice := scores.duplicated(KEY) & ~scores.duplicated([*KEY, "score"])).any():
        dataset, method = scores[twice].iloc[0][["dataset", "method"]]
        raise DataError(f"{sheet.place}, line {twice.idxmax()}: {method} has a second score on {dataset}.")
    if not ours:
        scores["rounding"] = scores.groupby("method")["score"].transform(_rounding)
        scores["averaged"] |= bool(_AVERAGED.search(sheet.title))
        # A table of other people's may carry the CRD paper's columns, under any name.
        scores["label_leak"] = scores["method"].isin(_printed(scores))
    return scores


def _long(sheet: ScoreSheet, key: str, metric: Metric, kind: str | None) -> pd.DataFrame:
    """A row per score, as `classify` writes them."""
    columns = _of_metric(sheet, sheet.columns(_SCORE), metric)
    score = "error_rate" if "error_rate" in columns else next(filter(metric_in, columns), columns[0])
    rows = pd.DataFrame({"dataset": sheet.text(key), "method": sheet.title, "edition": sheet.text("edition")})
    if "method" in sheet.cells:
        rows["method"] = sheet.text("method")
    elif named := sheet.columns(METHOD):
        rows["method"] = (sheet.text(named[0]) + " " + sheet.text("params")).str.strip()
    rows["score"] = _fractions(sheet, [score], kind)[score]
    rows["averaged"] = bool(_AVERAGED.search(score))
    rows["train_accuracy"] = 1 - sheet.numbers("train_error_rate")
    rows["seconds"], rows["n_test"] = (sheet.parsed(name)[0] for name in ("seconds", "n_test"))
    if "label_leak" in sheet.cells or "split_id" in sheet.cells:
        return _our_own(sheet, rows)
    counters = {name: sheet.numbers(name).fillna(0).astype(int) for name in sheet.columns(_RESAMPLE)}
    if not counters:
        return rows.assign(plain=True)
    splits = [[numbered(name, number) for number in numbers] for name, numbers in counters.items()]
    rows["split"] = [" ".join(sorted(parts)) for parts in zip(*splits, strict=True)]
    return rows.assign(resample=next(iter(counters.values())))


def _our_own(sheet: ScoreSheet, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `classify` table. Those of tsbench 0.1 have no `split_id`."""
    rows["label_leak"] = ~sheet.text("label_leak").str.lower().isin(["false", "0", "no", ""])
    rows["resample"] = sheet.numbers("resample").fillna(0).astype(int)
    given = (rows["resample"] == 0) & (rows["edition"] != "user")
    named = sheet.text("split_id")
    rows["split"] = named.where(named != "", np.where(given, GIVEN, UNNAMED))
    rows["grouped"] = sheet.numbers("groups") > 0
    rows["clock"] = np.where(named != "", "processor", COLUMNS["clock"])
    if sheet.place != sheet.title:  # a file, and not a DataFrame
        experiments = sheet.text("experiment")
        files = {name: Path(sheet.place).parent / name / "predictions.csv" for name in experiments.unique()}
        rows["predictions"] = list(
            zip(map(files.get, experiments), rows["dataset"], rows["method"], strict=True)
        )
    return rows


def _wide(sheet: ScoreSheet, key: str, metric: Metric, kind: str | None) -> pd.DataFrame:
    """A column per method; or per resample of one method; or, turned on its side, per dataset."""
    numeric = [name for name in sheet.cells if name != key and sheet.is_numeric(name)]
    columns = [
        name for name in numeric if not any(p.fullmatch(name) for p in (_FACT, ID_NAME, _TOTAL, _SPREAD))
    ]
    if not columns:
        return pd.DataFrame(columns=["score"])
    columns = _of_metric(sheet, columns, metric)
    bare = {name: sheet.numbers(name).dropna() for name in columns if not _has_percents(sheet, name)}
    if any(values.max() <= 1 for values in bare.values()):  # fractions, so larger numbers are no scores
        large = [name for name, v in bare.items() if v.median() > 1 or (v.max() > 1 and (v % 1 == 0).all())]
        columns = [name for name in columns if name not in large]
    if others := [name for name in numeric if name not in columns and not name.startswith("Unnamed")]:
        log.warning(f"{sheet.place}: not read as methods: {', '.join(others)}.")
    fractions, resamples = _fractions(sheet, columns, kind), _resamples(key, columns)
    turned = bool(METHOD.fullmatch(key)) or _known(columns) > _known(sheet.text(key))
    parts = []
    for name in columns:
        part: dict[str, Any] = {"dataset": sheet.text(key), "method": name, "score": fractions[name]}
        if resamples:
            word, number = resamples[name]
            part |= {"method": _method_of(sheet), "resample": number, "split": numbered(word, number)}
        elif TSML_MEANS.fullmatch(key):
            part |= {"split": MEAN}
        else:
            part |= {"plain": True} | ({"dataset": name, "method": sheet.text(key)} if turned else {})
        parts.append(pd.DataFrame(part))
    return pd.concat(parts)


def _resamples(key: str, columns: list[str]) -> dict[str, tuple[str, int]]:
    """Each column's word and number, if they count splits. Bare numbers from 1 may be settings instead."""
    matches = [_RESAMPLE.fullmatch(name) for name in columns]
    found = {m[0]: (m[1] or "resample", int(m[2])) for m in matches if m and m[2]}
    first = 0 if any(map(str.isdigit, found)) else min((n for _, n in found.values()), default=0)
    counting = len(found) > 1 and [n for _, n in found.values()] == list(range(first, first + len(found)))
    return found if len(found) == len(columns) and (counting or TSML_RESAMPLES.fullmatch(key)) else {}


def _method_of(sheet: ScoreSheet) -> str:
    """The method whose resamples a table holds: HC2, for tsml-eval's HC2_accuracy.csv."""
    ending = rf"(?<=.)_({'|'.join(metric.spelling for metric in METRICS)})$"
    return re.sub(ending, "", sheet.title, flags=re.I) if sheet.columns(TSML_RESAMPLES) else sheet.title


def _known(names: Any) -> int:
    return sum(find_entry(name) is not None for name in names)


def _of_metric(sheet: ScoreSheet, columns: list[str], metric: Metric) -> list[str]:
    """The columns that hold this metric. A column's name says which it holds, or else the file's."""
    unsaid = ACCURACY if "label_leak" in sheet.cells else metric_in(sheet.title) or ACCURACY
    held = {name: ACCURACY if _ERROR.search(name) else metric_in(name) or unsaid for name in columns}
    if metric in held.values():
        return [name for name in columns if held[name] is metric]
    other = held[columns[0]]
    remedy = f"If its cells are {metric.words}, put {metric.name} in its name or over their column"
    if "label_leak" in sheet.cells:
        remedy = "Run `classify` again to get that column"
    raise DataError(
        f"{sheet.place} holds {other.words}, and no {metric.words}. {remedy}, or give --metric {other.name}."
    )


def _has_percents(sheet: ScoreSheet, column: str) -> bool:
    return "(%)" in column or any("%" in cell for cell in sheet.text(column).unique())


def _fractions(sheet: ScoreSheet, columns: list[str], kind: str | None) -> pd.DataFrame:
    """Those columns as scores from 0 to 1, of which the higher is better."""
    values = pd.DataFrame({name: sheet.numbers(name) for name in columns})
    if not values.notna().any(axis=None):
        return values
    bare = [name for name in columns if not _has_percents(sheet, name)]
    hundreds = bool(bare) and np.nanmedian(values[bare]) > 1
    for name in columns:
        scale = 100 if hundreds or name not in bare else 1
        sheet.refuse((values[name] < 0) | (values[name] > scale), name, f"is no score from 0 to {scale}")
        if bare and name not in bare and values[name].max() <= 1:
            sheet.refuse(
                values[name] > 0, name, "may be a fraction or a percentage. Write every column alike"
            )
        values[name] /= scale
    said = {
        name: "error" if _ERROR.search(name) else "accuracy" if metric_in(name) else kind for name in columns
    }
    unsaid = [name for name in columns if not said[name]]
    # A method's name may hold such a word by chance, as "DTW acc" and "error-correcting codes" do.
    for name in (name for name in columns if not _SCORE.fullmatch(name)):
        contradicts = kind and said[name] != kind
        among_accuracies = unsaid and said[name] == "error" and values[name].median() > 0.5
        if contradicts or among_accuracies:
            raise DataError(
                f"{sheet.place}: the name {name!r} says {said[name]}, unlike the rest of the table. "
                "If that is by chance, rename it. Otherwise give it a table of its own."
            )
    if unsaid and (
        _ERROR.search(sheet.title) or not (metric_in(sheet.title) or np.nanmedian(values[unsaid]) > 0.5)
    ):
        raise DataError(
            f"{sheet.place} may hold error rates, and not accuracies. Say which: "
            f"--errors {sheet.place}, or --accuracies {sheet.place}."
        )
    return values.apply(lambda column: 1 - column if said[column.name] == "error" else column)


def _rounding(scores: pd.Series) -> float:
    """Half the last place of scores that are all printed to two or three places."""
    places = next((n for n in (2, 3) if np.allclose(scores, scores.round(n), rtol=0, atol=1e-12)), 4)
    return DRAW * 10 ** (4 - places)


def _printed(scores: pd.DataFrame) -> list[str]:
    """The methods whose scores are a copy of the paper's CRD or ECRD column."""
    paper = 1 - published("crd-table-5")[["crd2", "ecrd2"]]
    rows = scores[(scores["resample"] == 0) & scores["dataset"].isin(paper.index)]
    same = gains(paper.loc[rows["dataset"]], rows[["score"]]) == 0
    methods = pd.DataFrame(same).groupby(rows["method"].to_numpy())
    agree = methods.sum().max(axis=1)
    # The leak changes nothing on a few datasets, so an honest method may agree on a handful.
    return list(agree.index[agree >= np.maximum(5, 0.8 * methods.size())])
