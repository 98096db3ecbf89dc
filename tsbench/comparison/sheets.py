"""A small table of scores as it was typed: cells under their columns' names."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsbench.datasets.tables.layout import Layout, detect_layout, is_bare, is_ignored
from tsbench.datasets.tables.table import open_blocks
from tsbench.errors import DataError
from tsbench.output.tables import unguarded

DATASET = re.compile(r"data[ _]?sets?([ _]?names?)?|problems?|name", re.I)
METHOD = re.compile(r"(method|classifier|algorithm|estimator|model|distance|measure)s?([ _]?name)?", re.I)
#: The first cell of tsml-eval's tables: of one method's resamples, and of every method's means.
TSML_RESAMPLES = re.compile(r"(resamples|folds):", re.I)
TSML_MEANS = re.compile(r"estimators:", re.I)
_CORNER = re.compile("|".join(p.pattern for p in (DATASET, METHOD, TSML_RESAMPLES, TSML_MEANS)), re.I)

# What may follow a score in its cell: "85.2%", "0.391 (3)", "0.85 ± 0.02", "0.85*".
_ANNOTATION = r"(?:\s*%|\s*\(\s*[\d.,]+\s*\)|\s*(?:±|\+/?-)\s*\d+(?:[.,]\d+)?|\*+)+"
_IN_CELL = re.compile(rf"(?<=\d){_ANNOTATION}$")
_IN_LINE = re.compile(rf'((?:^|[,;\t|"])\s*[\d.,]*\d|\s\d*[.,]\d+){_ANNOTATION}')
#: Those of the `classify` table that are looked up by name, in any letter case.
_OUR_COLUMNS = re.compile(
    r"edition|(train_)?error_rate|label_leak|method|n_test|params|resample|seconds|split_id", re.I
)
#: How many lines the layout is judged from.
_HEAD = 400


@dataclass(frozen=True)
class ScoreSheet:
    """Cells indexed by line. A column holds text, or a DataFrame's numbers."""

    place: str
    #: What a method is called if the table does not say.
    title: str
    cells: pd.DataFrame
    number: Callable[[str], float | None]

    def columns(self, *patterns: re.Pattern[str]) -> list[str]:
        return [name for name in self.cells if any(pattern.fullmatch(name) for pattern in patterns)]

    def text(self, column: str) -> pd.Series:
        """Empty where the table has no such column."""
        if column not in self.cells:
            return pd.Series("", self.cells.index)
        return pd.Series(map(str, self.cells[column].astype(object).to_numpy(na_value="")), self.cells.index)

    def parsed(self, column: str) -> tuple[pd.Series, Any]:
        """The numbers, with NaN for any other cell, and which cells hold words."""
        if column in self.cells and pd.api.types.is_numeric_dtype(cells := self.cells[column]):
            return cells.astype(float), np.zeros(len(cells), bool)
        codes, written = self.text(column).factorize()
        numbers = np.array([self.number(_IN_CELL.sub("", cell)) for cell in written], object)[codes]
        return pd.Series(numbers.astype(float), self.cells.index), np.isin(numbers, np.array([None]))

    def is_numeric(self, column: str) -> bool:
        numbers, worded = self.parsed(column)
        return bool(numbers.count() > worded.sum())

    def numbers(self, column: str) -> pd.Series:
        numbers, worded = self.parsed(column)
        self.refuse(worded, column, "is no number. Leave a missing score empty")
        return numbers

    def refuse(self, faulty: Any, column: str, reason: str) -> None:
        if faulty.any():
            line = self.cells.index[faulty.argmax()]
            raise DataError(
                f"{self.place}, line {line}: {self.text(column)[line]!r} under {column} {reason}."
            )


def sheet_of(table: pd.DataFrame, place: str) -> ScoreSheet:
    table = table if pd.api.types.is_integer_dtype(table.index) else table.reset_index()
    cells = table.set_axis(_column_names(place, map(str, table), len(table)), axis=1)
    cells.index = pd.RangeIndex(2, len(cells) + 2)
    return ScoreSheet(place, place, cells, Layout(",").number)


def read_sheet(file: Path, title: str) -> ScoreSheet:
    with open_blocks(file) as blocks:
        lines = [line for first, texts in blocks for line in enumerate(texts, first)]
    layout = _layout(str(file), lines[:_HEAD])
    if not layout.names:
        raise DataError(f"{file} has no header. Add a line that names the dataset column and each method.")
    rows = {
        n: layout.split(text)
        for n, text in lines[layout.start - 1 :]
        if not (is_ignored(text) or is_bare(text))
    }
    names = _column_names(str(file), layout.names, len(rows))
    for line, row in rows.items():
        if "".join(row[len(names) :]).strip():
            raise DataError(f"{file}, line {line} has {len(row)} cells under {len(names)} column names.")
    cells = pd.DataFrame(list(rows.values()), list(rows), dtype=object).reindex(columns=range(len(names)))
    codes, written = pd.factorize(cells.to_numpy(object, na_value="").ravel())
    plain = np.array([unguarded(cell.strip()) for cell in written], object)
    for cell in (cell for cell in (*names, *plain) if cell.endswith('"') and cell.count('"') == 1):
        raise DataError(f"{file}: the cell that ends in {cell} seems to hold a line break. Remove it.")
    return ScoreSheet(
        str(file), title, pd.DataFrame(plain[codes].reshape(cells.shape), cells.index, names), layout.number
    )


def _layout(place: str, lines: list[tuple[int, str]]) -> Layout:
    """The rows are judged without their annotations, but a name such as "DTW, 10%" is kept as typed."""
    bare = [(number, _IN_LINE.sub(r"\1", text)) for number, text in lines]
    layout = detect_layout(place, bare)
    filled = [
        (number, [cell.strip() for cell in layout.split(text)])
        for number, text in lines
        if not is_ignored(text)
    ]
    first = next(place for place, (number, _) in enumerate(filled) if number >= layout.start)
    # A header whose names look like scores passes for a row, as "dataset,ED,5%,10%", or for a setting.
    # The first row may then pass for the header.
    back = 2 if any(name and layout.number(name) is not None for name in layout.names) else 1
    for number, cells in reversed(filled[max(0, first - back) : first + 1]):
        if len(cells) == len(filled[-1][1]) and _is_header(cells, layout, number >= layout.start):
            return replace(layout, names=tuple(cells), start=number + 1)
    typed = lines[: layout.start - 1] + bare[layout.start - 1 :]
    return layout if typed == bare else replace(layout, names=detect_layout(place, typed).names)


def _is_header(cells: list[str], layout: Layout, among_rows: bool) -> bool:
    if layout.names and _CORNER.fullmatch(layout.names[0]):
        return False
    if _CORNER.fullmatch(cells[0]):
        return True
    worded = any(cell[:1].isalpha() for j, cell in enumerate(cells) if j not in layout.text_columns)
    scored = any(layout.number(cell) is not None for cell in cells if cell)
    return among_rows and not layout.names and not scored and (worded or not cells[0])


def _column_names(place: str, given: Iterable[str], rows: int) -> list[str]:
    names = [" ".join(unguarded(name).split()) or f"Unnamed: {j}" for j, name in enumerate(given)]
    names = [name.lower() if _OUR_COLUMNS.fullmatch(name) else name for name in names]
    if not rows:
        raise DataError(f"{place} has no rows of scores.")
    if len(set(names)) < len(names):
        raise DataError(f"{place} has two columns called {max(names, key=names.count)!r}. Rename one.")
    return names
