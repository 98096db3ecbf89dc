"""What `classify`, `run` and `reproduce` print. Their tables are too wide to read as they are."""

import textwrap

import pandas as pd

from tsbench.errors import some
from tsbench.output.tables import render

#: What people are shown of `classify`'s table, in its order. The other formats have every column.
_SHOWN = (
    *("dataset", "distance", "params", "k", "znorm", "label_leak", "resample", "folds", "n_test", "errors"),
    *("error_rate", "published", "majority_error_rate", "train_error_rate", "seconds"),
)
#: It leaves out each of these while it holds nothing but this value.
_PLAIN = {"params": "", "k": 1} | dict.fromkeys(("znorm", "label_leak", "resample", "folds"), 0)


def readable_scores(table: pd.DataFrame) -> str:
    plain = [column for column, value in _PLAIN.items() if (table[column] == value).all()]
    lines = [render(table[[name for name in _SHOWN if name not in plain]].dropna(axis=1, how="all"), "table")]
    for (name, note), rows in table[table["note"].fillna("") != ""].groupby(["dataset", "note"], sort=False):
        lines.append(f"{name} ({some(rows['method'].unique())}): {note}")
    return "\n".join(lines)


def readable_outcome(table: pd.DataFrame) -> str:
    if "claim" in table:
        return "\n\n".join(map(_claim, table.to_dict("records")))
    if "experiment" in table:
        return "\n\n".join(
            _experiment(str(name), rows) for name, rows in table.groupby("experiment", sort=False)
        )
    return render(table, "table")


def _claim(row: dict) -> str:
    parts = {
        f"{row['paper']}:": "claim",
        "  printed": "printed",
        "  measured": "measured",
        "  verdict": "verdict",
        "  scope": "scope",
    }
    return "\n".join(
        textwrap.fill(row[column], 100, initial_indent=f"{label:12}", subsequent_indent=" " * 12)
        for label, column in parts.items()
        if row.get(column)
    )


def _experiment(name: str, rows: pd.DataFrame) -> str:
    """Without the columns that say nothing: those of another kind of experiment, and options that are off."""
    if "error_rate" in rows and rows["error_rate"].notna().all():
        return f"{name}\n{readable_scores(rows)}"
    rows = rows.drop(columns="experiment").astype(object)
    silent = rows.isna() | rows.map(lambda cell: cell is False or cell == "")
    return f"{name}\n{render(rows.loc[:, ~silent.all()], 'table')}"
