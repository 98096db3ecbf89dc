"""What a table's columns are for, as far as that is the same whether a row is a series or a time step."""

import numpy as np

from tsbench.datasets.labelled.columns.grid import Column, Grid
from tsbench.datasets.labelled.columns.names import PLACE, Unit, numbered_columns, side_of
from tsbench.datasets.labelled.groups import Grouping, find_groups, grouping_of
from tsbench.datasets.labelled.options import Labelling
from tsbench.datasets.tables.layout import LABEL_NAME
from tsbench.errors import DataError, UsageError
from tsbench.progress import log

_SPLIT_NAMES = ("split", "data split", "train test", "train test split", "partition")
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_UNGROUPED = ", or give --group-column none"


class Roles:
    def __init__(self, grid: Grid, options: Labelling) -> None:
        self.grid, self.options = grid, options
        #: As the user stated them.
        self.label = self.group = None
        if options.label_column is not None:
            self.label = grid.find(options.label_column, "label", _can_be_labels)
            if not _can_be_labels(self.label):
                raise DataError(
                    f"{grid.source}: {self.label.title} differs in nearly every row, so it holds no class "
                    "labels. Positions count from 0, and -1 is the last."
                )
        if options.group_column is not None and options.group_column is not False:
            self.group = grid.find(options.group_column, "group", lambda column: column.is_discrete)
            if self.group is self.label:
                raise UsageError(f"{grid.source}: {self.group.title} cannot be label and group.")
        self.named_labels = [c for c in grid.columns if LABEL_NAME.fullmatch(c.name) and c is not self.group]
        taken = (self.label, self.group, *self.named_labels)
        self.split = next((c for c in grid.columns if c not in taken and _marks_split(c)), None)
        #: The columns that are named as identifiers are.
        self.ids = [c for c in grid.columns if c.unit is not None and c not in (self.label, self.split)]
        #: All but the split, the stated group, and the empty columns that stray separators make.
        self.rest = rest = [c for c in grid.columns if c not in (self.split, self.group)]
        while len(rest) > 1 and rest[0].is_empty and not rest[0].name:
            rest.pop(0)
        while len(rest) > 1 and rest[-1].is_empty:
            rest.pop()
        plain = [
            c for c in rest if grid.header and not (c.is_text or c.is_named_id or PLACE.fullmatch(c.words))
        ]
        families = numbered_columns({c.position: c.name for c in plain})
        families = families if 2 * sum(map(len, families.values())) >= len(plain) else {}
        #: The columns named alike but for a number, by channel, if they make up most of the numbers.
        self.families = {name: [grid.columns[j] for j in family] for name, family in families.items()}
        self.numbered = {column for family in self.families.values() for column in family}

    def the_label(self, candidates: list[Column]) -> Column:
        if len(candidates) != 1:
            choices = " or ".join(column.title for column in candidates[:4])
            raise DataError(
                f"{self.grid.source}: the label column is ambiguous; "
                f"{f'it may be {choices}' if candidates else 'none stands out from the values'}. "
                "Name it with --label-column: a name, or a position from 0 (-1 is the last)."
            )
        return candidates[0]

    def tested(self) -> np.ndarray | None:
        """Which rows are for testing: those of a second sheet, or those that a column marks."""
        second = self.grid.sheet_of == 1
        if (split := self.split) is None:
            return second if second.any() else None
        sides, flag = list(map(side_of, split.filled("split").names)), _flag(split)
        if flag and not any(sides):
            sides = ["test" if _TRUTH[name.lower()] == (flag == "test") else "train" for name in split.names]
        for name in (name for name, side in zip(split.names, sides, strict=True) if not side):
            cause = f"{name!r} names no split. Write train or test, or head a column of 0 and 1 is_test."
            raise split.error(split.first_row(name), cause)
        marks = np.array(sides)[split.codes]
        if not second.any():
            return marked_split(self.grid.source, marks, split.title)
        if (marks == np.where(second, "train", "test")).any():
            raise DataError(
                f"{self.grid.source}: {split.title} marks another split than the two files make. Give one "
                "file with all rows, or remove the column."
            )
        return second

    def grouping(
        self, columns: list[Column], rows: np.ndarray, labels: np.ndarray, tested: np.ndarray | None
    ) -> Grouping | None:
        """The groups of the series that start in these rows: as stated, or else by one of `columns`."""
        if self.group is not None:
            return grouping_of(key(self.group), self.group.filled("group", _UNGROUPED).at(rows), labels, True)
        if self.options.group_column is False:
            return None
        # Numbers under an empty heading are an index, which starts again with each table that was joined.
        columns = [c for c in columns if c.name or c.is_text or not self.grid.header]
        free = {key(c): c for c in columns if c not in self.named_labels and (c.is_discrete or c.is_named_id)}
        found = find_groups(self.grid.source, {name: c.at(rows) for name, c in free.items()}, labels, tested)
        if found and found.unit in (Unit.PERSON, Unit.RECORD):
            free[found.column].filled("group", _UNGROUPED)
        return found


def key(column: Column) -> str:
    return column.name or f"column {column.position}"


def marked_split(source: object, sides: np.ndarray, marker: str) -> np.ndarray | None:
    """Which of these are for testing. Those for validation train, unless there are no others."""
    found = set(np.unique(sides).tolist())
    if len(found) == 1:
        return None
    joined = ", with the validation rows among the training series" if len(found) == 3 else ""
    log.info("%s: split as %s marks%s.", source, marker, joined)
    return np.asarray(sides == ("test" if "test" in found else "validation"))


def _can_be_labels(column: Column) -> bool:
    """Whether it repeats. A small file may have one series of each class."""
    height = max(column.grid.heights)
    if column.is_discrete:
        return height < 20 or column.count < len(column.grid)
    return height < 4 or column.count <= 0.75 * height


def _flag(column: Column) -> str | None:
    """The side that a column such as `is_test` is true of."""
    return side_of(column.words.removeprefix("is "))


def _marks_split(column: Column) -> bool:
    if column.name[-1:].isdigit() and not column.has_text:
        return False
    if column.words in _SPLIT_NAMES:
        return True
    flag = _flag(column) in ("train", "test")
    if not (flag or column.has_text):
        return False
    cells = set(column.names) - {""}
    if flag and cells and all(cell.lower() in _TRUTH for cell in cells):
        return True
    # A few stray words among the marks are slips, which `tested` reports.
    sides = [side_of(cell) for cell in cells] if len(cells) < 10 else [None]
    return {"train", "test"} <= set(sides) or ("train" in sides and all(sides))
