"""A sheet, or a training and a test sheet with the same columns, as one run of rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from unicodedata import normalize

import numpy as np

from tsbench.datasets.labelled.columns.names import Unit, unit_of, words
from tsbench.datasets.labelled.columns.sheet import LITERAL, Cells, Sheet, distinct, spell
from tsbench.datasets.tables.layout import ID_NAME
from tsbench.errors import DataError, UsageError, unknown_name


def matching_columns(sheet: Sheet, model: Sheet) -> Sequence[int] | None:
    """Where a sheet has each of the model's columns, if it has just those."""
    names, wanted = sheet.table.names, model.table.names
    if sheet.table.width == model.table.width and [*map(str.lower, names)] == [*map(str.lower, wanted)]:
        return range(model.table.width)
    places = {name: j for j, name in enumerate(names)}
    return [places[name] for name in wanted] if names and sorted(places) == sorted(wanted) else None


def ranks(keys: np.ndarray) -> np.ndarray:
    """Whole numbers from 0, renumbered in order to leave none out."""
    if keys.max() > 8 * len(keys):  # counting is quicker than sorting, unless most counts are 0
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def refined(owner: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Numbers, from 0 and in sorted order, for the pairs that two numberings make."""
    return ranks(owner * (codes.max() + 1) + codes)


class Grid:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.sheets, self.source, self.header = sheets, sheets[0].table.source, sheets[0].table.names
        self.heights = [len(sheet.table.lines) for sheet in sheets]
        #: For each row: its sheet, and its place in that.
        self.sheet_of = np.repeat(np.arange(len(sheets)), self.heights)
        self.own_rows = np.concatenate(list(map(np.arange, self.heights)))
        orders = (matching_columns(sheet, sheets[0]) or () for sheet in sheets)
        self.columns = [Column(self, places) for places in zip(*orders, strict=True)]

    def __len__(self) -> int:
        return len(self.sheet_of)

    def error(self, row: int | np.integer, cause: str) -> DataError:
        return self.sheets[self.sheet_of[row]].table.error(self.own_rows[row], cause)

    def numbers(self, columns: Sequence["Column"]) -> np.ndarray:
        """These columns, which must hold finite numbers or missing cells."""
        parts = [sheet.table.numbers([c.places[i] for c in columns]) for i, sheet in enumerate(self.sheets)]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def numbering(self, columns: Iterable["Column"]) -> np.ndarray:
        """A number for each row, which those of its sheet with the same cells in these columns share."""
        owner = self.sheet_of
        for column in columns:
            owner = refined(owner, column.codes)
        return owner

    def find(self, wanted: int | str, role: str, fits: Callable[["Column"], bool]) -> "Column":
        """The column with a name or at a position. Where the two differ, the one that `fits` is meant."""
        text, width = str(wanted).strip(), len(self.columns)
        matches = [c for c in self.columns if c.name == text]
        matches = matches or [c for c in self.columns if c.name.lower() == text.lower()]
        position = {"first": "0", "last": "-1"}.get(text.lower(), text)
        if re.fullmatch(r"-?\d+", position) and not (matches and position != text):
            if -width <= int(position) < width:
                matches.append(self.columns[int(position)])
            elif not matches:
                raise UsageError(f"{self.source} has columns 0 to {width - 1}, so no {text}.")
        elif not matches and self.header:
            raise unknown_name(f"column in {self.source}:", text, self.header)
        elif not matches:
            raise UsageError(f"{self.source} has no header, so give the {role} column's position, from 0.")
        fitting = sorted({c.position for c in matches if fits(c)})
        if len(fitting) > 1:
            raise UsageError(
                f"{self.source}: {text!r} may mean the column at position {fitting[0]} or {fitting[1]}. "
                "Count from the end instead: -1 is the last."
            )
        return self.columns[fitting[0]] if fitting else matches[0]


class Column:
    """What a column's name and cells say of it. Each fact is found when it is first asked for."""

    def __init__(self, grid: Grid, places: tuple[int, ...]) -> None:
        self.grid, self.places, self.position = grid, places, places[0]
        self._in_sheets, table = list(zip(grid.sheets, places, strict=True)), grid.sheets[0].table
        self.name, self.title = table.name(self.position), table.title(self.position)
        self.words = words(self.name)
        #: Whether the format says that it holds names, not measurements.
        self.is_nominal = self.position in grid.sheets[0].nominal
        worded = [j in s.nominal or s.table.is_text(j) for s, j in self._in_sheets if j in s.table.text]
        #: A column with text that `is_text` denies holds numbers, of which some are damaged.
        self.has_text, self.is_text = bool(worded), bool(worded) and all(worded)

    def error(self, row: int | np.integer, cause: str) -> DataError:
        sheet, j = self._in_sheets[self.grid.sheet_of[row]]
        return sheet.table.error(self.grid.own_rows[row], cause, j)

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where a cell is missing or holds text."""
        return np.concatenate([sheet.table.values[:, j] for sheet, j in self._in_sheets])

    @cached_property
    def is_empty(self) -> bool:
        return all(np.isnan(s.table.values[0, j]) and s.table.is_empty(j) for s, j in self._in_sheets)

    @cached_property
    def is_discrete(self) -> bool:
        return self.is_text or not (
            np.isinf(self.numbers).any() or (np.floor(self.numbers) < self.numbers).any()
        )

    @cached_property
    def is_whole(self) -> bool:
        """Whether most cells are numbers, and all of those are whole."""
        return self.is_discrete and 2 * np.isnan(self.numbers).sum() < len(self.grid)

    @cached_property
    def count(self) -> int:
        """How many different cells it has, missing ones apart."""
        if self.has_text:
            return len(set(self.names) - {""})
        return len(np.unique(self.numbers[~np.isnan(self.numbers)]))

    @cached_property
    def unit(self) -> Unit | None:
        """What it counts, if it is named as an identifier. `pat` or `stride` may as well be a measurement."""
        unit = None if self.name[-1:].isdigit() else unit_of(self.name)
        return (
            unit if unit is None or self.is_discrete or (len(self.name) > 3 and unit != Unit.PIECE) else None
        )

    @cached_property
    def is_named_id(self) -> bool:
        lettered = len(self.name) < 2 and not (self.name and self.is_discrete)  # N, among A to Z
        return not lettered and (self.unit is not None or bool(ID_NAME.fullmatch(self.name)))

    @cached_property
    def _spelled(self) -> Cells:
        parts = spell([sheet.cells(j) for sheet, j in self._in_sheets])
        names, merged = distinct([name for own, _ in parts for name in own])
        starts = 0, len(parts[0][0])
        codes = np.concatenate([merged[start + own] for start, (_, own) in zip(starts, parts, strict=False)])
        return [names[code] for code in np.flatnonzero(np.bincount(codes)).tolist()], ranks(codes)

    @property
    def names(self) -> list[str]:
        """Its different cells as names, with "" for a missing one."""
        return self._spelled[0]

    @property
    def codes(self) -> np.ndarray:
        """Which of the `names` each row has."""
        return self._spelled[1]

    def at(self, rows: np.ndarray) -> np.ndarray:
        return np.array(self.names)[self.codes[rows]]

    def first_row(self, name: str) -> int:
        return int(np.argmax(self.codes == self.names.index(name)))

    def filled(self, role: str, remedy: str = "") -> "Column":
        """Itself, if no row lacks a name."""
        if "" not in self.names:
            return self
        sheet, j = self._in_sheets[self.grid.sheet_of[row := self.first_row("")]]
        cells, codes = sheet.cells(j)
        if cell := cells[codes[self.grid.own_rows[row]]].removeprefix(LITERAL):
            cause = f'the {role} is missing, as {cell} means that. If it is a name, write "{cell}" in quotes'
            raise self.error(row, f"{cause}, or rename it.")
        raise self.error(row, f"the {role} is missing. Fill it in{remedy}.")

    def as_labels(self) -> "Column":
        """Words that differ only in letter case are likely a slip. Codes such as `A` and `a` are not."""
        names, seen = self.filled("label").names, dict[str, str]()
        for name in [] if self.is_nominal else names:
            if name == self.name:
                raise self.grid.error(self.first_row(name), "the header is repeated here. Remove the line.")
            word = normalize("NFKC", name).casefold().rstrip(".")
            if len(word) > 2 and not word[0].isdigit() and seen.setdefault(word, name) != name:
                cause = f"{name!r} and {seen[word]!r} may be one class. Spell them alike, or rename one."
                raise self.error(self.first_row(name), cause)
        return self
