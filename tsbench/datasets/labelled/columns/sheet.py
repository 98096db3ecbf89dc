"""A table of labelled series with what its format adds, and the names that its cells spell."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize

import numpy as np

from tsbench.datasets.tables.layout import Layout
from tsbench.datasets.tables.table import Table

#: A column's distinct cells, and which of them each row has. A cell that the file quotes or declares, and
#: which is therefore a name whatever it looks like, starts with `LITERAL`.
Cells = tuple[list[str], np.ndarray]
LITERAL = '"'
#: The ways in which programs print a whole number: 1, 1.0 and 1.0000000e+00, but not 01.
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d{0,14})(\.0*)?|[+-]?\d\.\d+[eE][+-]?\d+")
_NUMBERS = Layout(",")


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    #: A column as it is written, where `table` has only the number that it spells.
    cells: Callable[[int], Cells]
    #: The columns that the format says hold names, not measurements.
    nominal: frozenset[int] = frozenset()
    #: Whether the format puts the label last among those, or last of all.
    label_last: bool = False
    #: Each row's series, where the format holds it whole and not as cells of the table.
    series: list[np.ndarray] | np.ndarray | None = None
    channel_names: tuple[str, ...] = ()
    #: The rest of each row that was far longer than the others, and so was cut off.
    tails: dict[int, np.ndarray] = field(default_factory=dict)


def distinct(cells: Sequence[str]) -> Cells:
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def table_cells(table: Table, column: int) -> Cells:
    """For a column whose numbers and text say all that was written."""
    numbers, codes = np.unique(table.values[:, column], return_inverse=True)
    cells = [repr(number) if number == number else "" for number in numbers.tolist()]
    if column in table.text:
        words, places = distinct(table.text[column].tolist())
        codes = np.where(table.text[column] != "", len(cells) + places, codes)
        cells += [word and LITERAL + word for word in words]
    return cells, codes


def sheet_of(
    source: str, names: Iterable[str], values: np.ndarray, words: dict[int, list[str]], **rest: Any
) -> Sheet:
    """From numbers, and from the cells of the columns that the format holds as `words`."""
    text = {j: np.array([cell.removeprefix(LITERAL) for cell in cells], "T") for j, cells in words.items()}
    table = replace(Table.of(source, names, values), text=text)
    return Sheet(table, lambda j: distinct(words[j]) if j in words else table_cells(table, j), **rest)


def spell(columns: Sequence[Cells]) -> list[Cells]:
    """One column of each file as names, with "" for a missing one.

    A number has one spelling, so that `1` meets `1.0`. It stays as written where that tells names apart:
    if it is quoted or declared, or if one file has both `1.1` and `1.10`, or `01` and `1`.
    """
    every = {cell for cells, _ in columns for cell in cells}
    literal = {cell[1:] for cell in every if cell.startswith(LITERAL)}
    usual = {cell.removeprefix(LITERAL): "" for cell in every}
    for text in usual:
        number = _NUMBERS.number(text)
        if number is None or (text in literal and not _is_whole(text)):
            usual[text] = normalize("NFC", text)
        elif number == number:
            usual[text] = str(int(number)) if number.is_integer() else repr(number)
    apart: set[str] = set()
    for cells, _ in columns:
        spellings = defaultdict(set)
        for text in (cell.removeprefix(LITERAL) for cell in cells):
            spellings[usual[text]].add(text)
        for name, texts in spellings.items():
            if name and len(texts) > 1 and (len(texts & literal) > 1 or not all(map(_is_whole, texts))):
                apart |= texts
    names = usual | {text: normalize("NFC", text) for text in apart}
    return [([names[cell.removeprefix(LITERAL)] for cell in cells], codes) for cells, codes in columns]


def _is_whole(text: str) -> bool:
    return bool(_WHOLE.fullmatch(text)) and float(text).is_integer()
