"""Arrays and lists of arrays, with their labels."""

from typing import Any

import numpy as np

from tsbench.datasets.labelled.cases import Cases
from tsbench.datasets.labelled.columns.sheet import LITERAL, distinct, spell
from tsbench.datasets.labelled.gaps import mended
from tsbench.errors import DataError

#: A last axis this short, after a longer one, is likelier to count channels than time steps.
FEW = 16


def as_names(values: Any, count: int, what: str) -> np.ndarray:
    """One label or group for each of `count` series, as text. One-hot rows give their column's number."""
    array = np.asanyarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    elif array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)
    if array.shape != (count,):
        raise DataError(
            f"There are {count:,} series, but {what} have the shape {array.shape}. Give one each."
        )
    plain = array.dtype.kind in "iuU" and not np.ma.is_masked(array)  # so that equal items are equal cells
    items, places = distinct(array.tolist()) if plain else (array.tolist(), np.arange(count))
    names, codes = spell([distinct(list(map(as_cell, items)))])[0]
    codes = codes[places]
    if "" in names:
        row = np.argmax(codes == names.index(""))
        raise DataError(f"Entry {row} of {what} is missing. Fill it in, or leave that series out.")
    return np.array(names)[codes]


def as_cell(item: Any) -> str:
    item = item.item() if isinstance(item, np.ndarray) and item.size == 1 else item
    item = item.decode(errors="backslashreplace") if isinstance(item, bytes) else item
    if isinstance(item, str | int | np.integer):
        return LITERAL + str(item).strip()
    return "" if item is None or str(item) == "NaT" else str(item)


def _floats(values: Any) -> np.ndarray:
    array = np.asanyarray(values)
    if array.dtype.kind in "cMm":
        raise TypeError(f"it holds {array.dtype}")
    return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))


def as_rows(series: Any, source: str) -> list[np.ndarray] | np.ndarray:
    """As floats: series shaped (cases, time) or (cases, channels, time), or of a list of series."""
    try:
        listed = isinstance(series, list | tuple) or getattr(series, "dtype", None) == np.dtype(object)
        rows: Any = [_floats(one) for one in series] if listed else _floats(series)
    except (TypeError, ValueError) as error:
        raise DataError(f"{source} must hold series of real numbers: {error}.") from None
    shapes = {one.shape for one in rows} if listed else {rows.shape[1:]} if rows.size else set()
    if shapes and all(len(shape) == 2 and shape[1] == 1 for shape in shapes):  # as tslearn holds one channel
        rows, shapes = (
            [one[:, 0] for one in rows] if listed else rows[..., 0],
            {shape[:1] for shape in shapes},
        )
    if len({shape[:-1] for shape in shapes}) != 1 or not all(0 < len(shape) < 3 for shape in shapes):
        raise DataError(
            f"{source} must be shaped (cases, time) or (cases, channels, time), or be a list of such series "
            "with the same number of channels."
        )
    return rows


def array_cases(series: Any, labels: Any, source: str) -> Cases:
    rows = as_rows(series, source)
    packed, gaps = mended(rows, lambda number, cause: DataError(f"Series {number} of {source} {cause}"))
    if packed.ndim == 3 and packed.shape[2] <= FEW and smooth_across(packed):
        raise DataError(
            f"{source} has the shape {packed.shape}, and its values run along the middle axis. tsbench takes "
            "(cases, channels, time): pass X.transpose(0, 2, 1)."
        )
    names = as_names(labels, len(packed), f"the labels of {source}")
    return Cases(source, packed, names, np.arange(len(packed)), gaps=gaps)


def smooth_across(series: np.ndarray) -> bool:
    """Whether the middle axis is the longer, and the values change far less along it than along the last."""
    if not series.shape[1] > series.shape[2] > 1:
        return False
    across, along = (np.nansum(np.abs(np.diff(series[:50].astype(float), axis=axis))) for axis in (1, 2))
    return bool(across < 0.5 * along)
