"""DataFrames that stand for arrays: every column is a value, so none may be named as something else."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from tsbench.datasets.labelled.columns.names import TIME, numbered_columns, unit_of, words
from tsbench.datasets.tables.layout import ID_NAME, LABEL_NAME
from tsbench.errors import DataError, some

Columns = tuple[Any, ...]
_OBJECT = np.dtype(object)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def columns_of(series: Any) -> Columns:
    """Those of a set's first DataFrame, if it has any."""
    for one in series if _is_listed(series) else [series]:
        if is_frame(one):
            return tuple(one.columns)
    return ()


def unframed(series: Any, source: str, order: Columns = ()) -> Any:
    """A set of series without DataFrames. A lone one has a series in each row; one in a list is a series.

    Columns are put in the `order` of the set that this one is compared with, if they are the same ones.
    """
    if not (own := columns_of(series)):
        return series
    if is_frame(series):
        return _values(series, source, order, wide=True)
    return [np.transpose(_values(x, source, order or own, wide=False)) if is_frame(x) else x for x in series]


def check_paired(*given: Sequence[Any]) -> None:
    """Series, labels and groups, each a list of splits, pair by position. No index may say otherwise."""
    indexed = (parts for parts in given if all(hasattr(part, "iloc") for part in parts))
    indexes = [[key for part in parts for key in part.index] for parts in indexed]
    if any(one != other and Counter(one) == Counter(other) for one, other in combinations(indexes, 2)):
        raise DataError(
            "The series, labels and groups have the same index in different orders. Pair them by index, "
            "as with y.loc[X.index], or by position, with y.to_numpy()."
        )


def _is_listed(series: Any) -> bool:
    return isinstance(series, (list, tuple)) or getattr(series, "dtype", None) is _OBJECT


def _values(frame: Any, source: str, order: Columns, wide: bool) -> Any:
    own = tuple(frame.columns)
    if strays := _strays(own, wide):
        raise DataError(
            f"These columns of {source} do not look like values: {some(strays)}. Drop them, or move them to "
            "the index. If they are values, pass an array."
        )
    if own != order and set(own) == set(order) and frame.columns.is_unique:
        frame = frame[list(order)]
    values = np.asarray(frame)
    return values.tolist() if values.size and np.ndim(values.flat[0]) else values  # a channel in each cell


@lru_cache(maxsize=4)
def _strays(columns: Columns, wide: bool) -> list[str]:
    """Clocks, identifiers and labels, and whatever stands beside a `wide` table's t0, t1, t2."""
    names = dict(enumerate(map(str, columns)))
    numbered = {j for family in numbered_columns(names).values() for j in family} if wide else set()
    if 2 * len(numbered) > len(names):
        return [name for j, name in names.items() if j not in numbered]
    return [name for name in names.values() if (name == "t" or len(name) > 1) and _is_no_value(name)]


def _is_no_value(name: str) -> bool:
    named = TIME.fullmatch(words(name)) or ID_NAME.fullmatch(name) or LABEL_NAME.fullmatch(name)
    return bool(named) or unit_of(name) is not None
