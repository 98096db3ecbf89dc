"""DataFrames, from memory or from a Parquet file."""

from typing import Any

import numpy as np

from tsbench.datasets.labelled.columns.sheet import LITERAL, Cells, Sheet, distinct
from tsbench.datasets.tables.layout import Layout
from tsbench.datasets.tables.table import Table, frame_table
from tsbench.errors import DataError

#: Numbers that are held as text are names if there are no more different ones than this.
_CLASSES = 20


def flattened(frame: Any) -> Any:
    """With a named index among the columns, and one plain name for each column."""
    index = frame.index
    if index.nlevels == 2 and not any(index.names):  # as sktime lays out a panel
        frame = frame.rename_axis(["instance", "time"])
    elif index.nlevels == 1 and index.name is None and "id" not in frame.columns:
        # Numbers that start again are those of tables that were joined.
        repeats = (
            index.dtype.kind in "iu" and index.is_monotonic_increasing and 1 < index.nunique() < len(index)
        )
        frame = frame.rename_axis("id") if repeats or index.inferred_type == "string" else frame
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return frame.set_axis(["_".join(str(part) for part in name if part != "") for name in parts], axis=1)


def frame_sheet(frame: Any, source: str) -> Sheet:
    """A column that has an array in each cell is a channel."""
    if not frame.size:
        raise DataError(f"{source} is empty.")
    frame = flattened(frame)
    objects = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    nested = [j for j in objects if np.ndim(frame.iat[0, j])]
    series = None
    if nested:
        rows = zip(*(frame.iloc[:, j] for j in nested), strict=True)
        series = [_series(f"{source}, line {line}", cells) for line, cells in enumerate(rows, 1)]
    names = tuple(frame.columns[nested]) if series and len(series[0]) == len(nested) else ()
    frame = frame.iloc[:, [j for j in range(frame.shape[1]) if j not in nested]] if nested else frame
    if not frame.size:
        raise DataError(f"{source} has series, but no column of labels.")
    table = frame_table(frame, source)
    nominal = frozenset(j for j in list(table.text) if not _read_as_numbers(table, j))

    def cells(column: int) -> Cells:
        codes, values = frame.iloc[:, column].factorize(use_na_sentinel=False)
        found = zip(values.tolist(), values.isna(), strict=True)
        return ["" if absent else LITERAL * isinstance(v, str) + str(v).strip() for v, absent in found], codes

    return Sheet(table, cells, nominal, series=series, channel_names=names)


def _read_as_numbers(table: Table, column: int) -> bool:
    """One stray word makes pandas hold a column of values as text. Read it again, as a file's column is."""
    cells, codes = distinct(table.text[column].tolist())
    if not (len(cells) > _CLASSES or table.name(column)[-1:].isdigit() or 2 * len(cells) > len(codes)):
        return False
    numbers = list(map(Layout(",").number, cells))
    if 2 * numbers.count(None) >= len(cells):
        return False
    table.values[:, column] = np.array(numbers, float)[codes]
    table.text[column][np.array([number is not None for number in numbers])[codes]] = ""
    if None not in numbers:
        del table.text[column]
    return True


def _series(place: str, cells: tuple[Any, ...]) -> np.ndarray:
    try:
        arrays = [np.asarray(cell) for cell in cells]
        channels = [np.atleast_2d(np.array(a.tolist() if a.dtype == object else a, float)) for a in arrays]
        return np.concatenate(channels)
    except (TypeError, ValueError) as error:
        raise DataError(f"{place}: each channel must be an array of numbers, all of one length.") from error
