"""A checked set of series, in the form that kernels take."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from tsbench.errors import DataError

MAX_LENGTH = 1_000_000
MAX_VALUE = 1e100  # sums of squares stay far inside float64
Derived = TypeVar("Derived")


class Series:
    """`values` is float64, a row per series, with zeros after each row's `lengths` values."""

    def __init__(self, values: np.ndarray, lengths: np.ndarray, longest: int | None = None) -> None:
        self.values, self.lengths = values, lengths
        #: The longest length in the whole comparison, of which these series may be a part.
        self.longest = longest or values.shape[1]
        #: Each row's number in the set that the user gave.
        self.rows: Any = range(len(values))
        self._derived: dict[str, tuple[Hashable, Any]] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Series":
        part = Series(self.values[rows], self.lengths[rows], self.longest)
        part.rows = self.rows[rows] if isinstance(rows, slice) else np.asarray(self.rows)[rows]
        return part

    def derived(self, name: str, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """What `compute` makes of these series, kept until `name` is asked for with another key."""
        with self._lock:
            if name not in self._derived or self._derived[name][0] != key:
                self._derived[name] = (key, compute())
            return self._derived[name][1]

    @property
    def uniform(self) -> bool:
        """Whether every series has the longest length."""
        return self.derived("uniform", None, lambda: bool(self.lengths.min() == self.longest))

    @property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return self.derived("extent", None, lambda: (float(self.values.min()), float(self.values.max())))

    def inside(self) -> np.ndarray:
        """Which places of `values` hold a value."""
        return np.arange(self.values.shape[1]) < self.lengths[:, None]

    def resampled(self) -> "Series":
        """Each series stretched linearly to the longest length, as lock-step distances need."""

        def stretch() -> Series:
            rows = [
                np.interp(np.linspace(0, n - 1, self.longest), np.arange(n), row[:n])
                for row, n in zip(self.values, self.lengths, strict=True)
            ]
            return Series(np.array(rows), np.full(len(self), self.longest))

        return self if self.uniform else self.derived("resampled", None, stretch)


def as_matrix(series: Any, name: str) -> np.ndarray:
    """A 2-D array or a list of 1-D arrays as one float64 matrix, padded on the right with NaN."""
    try:
        if isinstance(series, list | tuple) or getattr(series, "dtype", None) == np.dtype(object):
            rows = [np.asarray(row) for row in series]
            if len({row.shape for row in rows}) > 1:
                width = max(len(row) for row in rows)
                rows = [np.concatenate([row, np.full(width - len(row), np.nan)]) for row in rows]
            series = rows
        matrix = np.asarray(series)
        if matrix.dtype.kind in "cMm":
            raise TypeError(f"it holds {matrix.dtype}")
        matrix = matrix.astype(np.float64, order="C", copy=False)
        if isinstance(series, np.ma.MaskedArray):
            matrix = np.where(series.mask, np.nan, matrix)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold series of real numbers: {error}.") from None
    if matrix.ndim == 3 and 1 in matrix.shape[1:]:  # aeon's (series, 1, time) and tslearn's (series, time, 1)
        matrix = matrix.reshape(len(matrix), -1)
    if matrix.ndim > 2:
        raise DataError(f"{name} looks multivariate. tsbench compares univariate series: pass one channel.")
    if matrix.size == 0:
        raise DataError(f"{name} is empty.")
    if matrix.ndim < 2:
        raise DataError(f"{name} must have a row per series. For a single series x, pass [x].")
    if matrix.shape[1] > MAX_LENGTH:
        raise DataError(f"{name} has {matrix.shape[1]:,} values in a series. The limit is {MAX_LENGTH:,}.")
    return matrix


def as_series(series: Any, name: str) -> Series:
    """Check series once, at the boundary. NaN may only pad the end of a row."""
    if isinstance(series, Series):
        return series
    values = as_matrix(series, name)
    checked = Series(values, np.full(len(values), values.shape[1]))
    if np.isnan(checked.extent[0]):
        missing = np.isnan(values)
        lengths = values.shape[1] - missing.sum(axis=1)
        faulty = (lengths == 0) | (missing[:, :-1] & ~missing[:, 1:]).any(axis=1)
        if faulty.any():
            raise DataError(f"Series {faulty.argmax()} of {name} is empty or has a gap.")
        checked = Series(np.ascontiguousarray(np.where(missing, 0.0, values)[:, : lengths.max()]), lengths)
    if max(-checked.extent[0], checked.extent[1]) > MAX_VALUE:
        row = (np.abs(checked.values) > MAX_VALUE).any(axis=1).argmax()
        raise DataError(f"Series {row} of {name} has a value that is infinite or beyond ±{MAX_VALUE:g}.")
    return checked


def as_pair(queries: Any, train: Any) -> tuple[Series, Series]:
    """Both sides of a comparison. Without queries, the training series stand on both."""
    right = as_series(train, "the training set")
    left = right if queries is None else as_series(queries, "the queries")
    left.longest = right.longest = max(left.longest, right.longest)
    return left, right


def znormalise(series: Any) -> np.ndarray:
    """Each series with mean 0 and population standard deviation 1. A constant one becomes zeros."""
    values = as_matrix(series, "the series")
    values = values - values[:, :1]  # makes a constant series exactly zero
    values -= np.nanmean(values, axis=1, keepdims=True)
    deviation = np.nanstd(values, axis=1, keepdims=True)
    return values / np.where(deviation > 0, deviation, 1)
