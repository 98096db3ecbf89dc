"""A table with a row per series: which column holds the class labels, and which columns hold the series."""

import re
from itertools import pairwise

import numpy as np

from tsbench.datasets.labelled.columns.gather import Gathered, stacked
from tsbench.datasets.labelled.columns.grid import Column, Grid
from tsbench.datasets.labelled.columns.names import ARM, CHANNEL_COLUMN, PLACE
from tsbench.datasets.labelled.columns.roles import Roles
from tsbench.datasets.tables.layout import ID_NAME, TIME_NAME
from tsbench.errors import DataError

#: In fewer rows than this, whole numbers may all differ, or repeat, by chance.
_TELLING = 20


def wide_series(roles: Roles, ucr_named: bool) -> Gathered:
    """`ucr_named` files follow the archive in name, so they have a label and then values if they can."""
    grid, rows = roles.grid, np.arange(len(roles.grid))
    label = roles.label or roles.the_label(roles.named_labels or _label_candidates(roles, ucr_named))
    if grid.sheets[0].series is not None:
        return Gathered(_held_series(grid), rows, grid.sheets[0].channel_names, label, roles.ids, [])
    channels = value_columns(roles, label, ucr_named)
    columns = [column for family in channels.values() for column in family]
    values = grid.numbers(columns)
    keys = [c for c in (*roles.ids, roles.group) if c is not None]
    for c in grid.columns if keys and len(channels) == 1 else []:
        names_channels = c is not label and CHANNEL_COLUMN.fullmatch(c.words) and not c.name[-1:].isdigit()
        if names_channels and (found := stacked(values, [k for k in (*keys, label) if k is not c], c)):
            return Gathered(*found, label, roles.ids, [*columns, c])
    if any(sheet.tails for sheet in grid.sheets):
        return Gathered(_with_tails(grid, values, columns), rows, (), label, roles.ids, columns)
    return Gathered(
        values.reshape(len(rows), len(channels), -1), rows, tuple(channels), label, roles.ids, columns
    )


def _held_series(grid: Grid) -> list[np.ndarray] | np.ndarray:
    if len(grid.sheets) == 1 and isinstance(whole := grid.sheets[0].series, np.ndarray):
        return whole
    series = [one for sheet in grid.sheets if sheet.series is not None for one in sheet.series]
    counts = [len(one) if one.ndim == 2 else 1 for one in series]
    for row in (row for row, count in enumerate(counts) if count != counts[0]):
        raise grid.error(row, f"the row has {counts[row]} channels, and the first has {counts[0]}.")
    return series


def _with_tails(grid: Grid, values: np.ndarray, columns: list[Column]) -> list[np.ndarray]:
    series, positions = list(values), [column.position for column in columns]
    for start, sheet in zip((0, grid.heights[0]), grid.sheets, strict=False):
        for row, tail in sheet.tails.items():
            if positions[-1] < (width := sheet.table.widths[row]) - 1:
                raise sheet.table.error(row, "the row is far longer than most, so its label must come first.")
            series[start + row] = np.r_[values[start + row, : np.searchsorted(positions, width)], tail]
    return series


def _middle(roles: Roles) -> list[Column]:
    """A few columns that surely hold values."""
    numeric = [c for c in roles.rest if not c.is_text]
    return [numeric[len(numeric) * quarter // 4] for quarter in (1, 2, 2, 3)] if numeric else []


def _stands_out(roles: Roles, column: Column) -> bool:
    """Whether it has whole numbers, whereas the series have fractions or take twice as many values."""
    middle = [c for c in _middle(roles) if c is not column]
    if not middle or not column.is_whole:
        return False
    return 2 * sum(c.is_whole for c in middle) <= len(middle) or all(
        2 * column.count <= c.count for c in middle
    )


def _is_id(roles: Roles, column: Column) -> bool:
    """Whether it says which row or subject this is. An unnamed one is at an edge, and never repeats."""
    grid = roles.grid
    if column.name:
        return column.is_named_id
    if column.is_text or column not in (roles.rest[0], roles.rest[-1] if grid.header else None):
        return False
    rises, within = np.diff(column.numbers), np.diff(grid.sheet_of) == 0
    if grid.header:
        # The index of tables that were joined starts again with each.
        restarts = column.position == 0 and (rises[within & (column.numbers[1:] > 0)] == 1).all()
        unique = grid.numbering([column]).max() + 1 == len(grid)
        return column.is_whole and bool(unique or (restarts and roles.named_labels))
    counts = max(grid.heights) > 2 and bool((rises[within] == 1).all())
    return counts or (column.count == len(grid) >= _TELLING and _stands_out(roles, column))


def _label_candidates(roles: Roles, ucr_named: bool) -> list[Column]:
    grid, first = roles.grid, roles.rest[0]
    arms = [c for c in roles.ids if ARM.fullmatch(c.words)]
    columns = [c for c in roles.rest if c in arms or not _is_id(roles, c)]
    text = [c for c in columns if c.is_text]
    if columns and grid.sheets[0].label_last:
        return ([c for c in columns if c.is_nominal and c not in arms] or columns)[-1:]
    plain = ucr_named and not grid.header and not text and first in columns
    if plain and first.is_whole and first.count < len(grid):
        return [first]
    numeric = [c for c in columns if not c.is_text and not PLACE.fullmatch(c.words)]
    apart = roles.numbered or grid.sheets[0].series is not None  # so the other columns are no values
    odd = [c for c in numeric if apart and c not in roles.numbered and c.is_whole]
    for edge in (numeric, numeric[::-1]) if not odd and not (text and apart) else ():
        for column in edge[:2]:  # a label beside a subject's number makes a run of two
            if column in odd or not _stands_out(roles, column):
                break
            odd.append(column)
    if found := sorted(text + odd, key=lambda column: column.position):
        return [c for c in found if 1 < c.count < len(grid)] or found
    # One series a class, numbered in order, looks like an index.
    if columns and not grid.header and len(grid.sheets) > 1 and _stands_out(roles, first):
        return [first]
    # With nothing else to tell apart, the classes are the speakers or the sessions.
    if not (found := [c for c in roles.ids if c is not roles.group and not ID_NAME.fullmatch(c.name)]):
        grid.numbers([c for c in roles.rest[1:-1] if not c.is_text])  # a damaged number is the likelier cause
    return found


def value_columns(roles: Roles, label: Column | None, ucr_named: bool = False) -> dict[str, list[Column]]:
    """The columns of each channel, in order."""
    grid, numbered = roles.grid, roles.numbered
    columns = [c for c in roles.rest if c is not label]
    if label and not grid.header:  # the series is the longer side of the label, and the other describes it
        before = [c for c in columns if c.position < label.position]
        columns = max(columns[len(before) :], before, key=len)
    columns = [
        c
        for c in columns
        if not (_is_id(roles, c) or c in roles.named_labels or (numbered and PLACE.fullmatch(c.words)))
    ]
    numeric = [c for c in columns if not c.is_text]
    if len(numeric) > 4 and not numbered and (grid.header or not ucr_named):
        codes = [c for c in (numeric[0], numeric[-1]) if _is_code(roles, c)]
        numeric = [c for c in numeric if c not in codes]
    if not numeric:
        raise grid.error(0, "the row has a label and no values. Each row must be one whole series.")
    # Text between the values is damage, and is reported as such, unless it is named unlike them.
    columns = columns[columns.index(numeric[0]) : columns.index(numeric[-1]) + 1]
    columns = [c for c in columns if not (numbered and c.is_text and not re.search(r"\d", c.name))]
    for column in (c for c in columns if TIME_NAME.fullmatch(c.name) or (numbered and c not in numbered)):
        grid.numbers([column])
        raise DataError(
            f"{grid.source}: {column.title} does not look like a value of the series. If it says whose the "
            "series is, give it as --group-column. Otherwise, if each row is a series, remove the column or "
            "name it like the others. If each row is a time step, name the column that tells the series "
            "apart with --id-column."
        )
    if not numbered:
        return {"": columns}
    return {name: _in_order([c for c in own if c is not label]) for name, own in roles.families.items()}


def _is_code(roles: Roles, column: Column) -> bool:
    """Whether it repeats whole numbers beside values with fractions, as a subject's number does.

    With no header, it takes four different ones: a series may well start from 0, or end on 0 or 1.
    """
    rows, least = len(roles.grid), 2 if roles.grid.header else 4
    fractions = not any(c.is_whole for c in _middle(roles))
    return rows >= _TELLING and fractions and column.is_whole and least <= column.count <= rows / 2


def _in_order(columns: list[Column]) -> list[Column]:
    """Undo an alphabetical sort, which puts t10 before t2, or a shuffle. A clock may wrap or run back."""
    names = [column.name for column in columns]
    numbers = [tuple(map(int, re.findall(r"\d+", name))) for name in names]
    # Only one of a name's numbers may count, since 0.5 comes after 0.25.
    counting = sum(len(set(place)) > 1 for place in zip(*numbers, strict=False))
    if counting != 1 or len(set(numbers)) < len(numbers) or re.search(r"-|\d[.,]\d", " ".join(names)):
        return columns
    falls = sum(later < earlier for earlier, later in pairwise(numbers))
    if names == sorted(names) or 1 < falls < len(numbers) - 2:
        return [column for _, column in sorted(zip(numbers, columns, strict=True))]
    return columns
