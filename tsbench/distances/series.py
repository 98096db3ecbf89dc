"""A checked set of series, in the form that kernels take."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from tsbench.distances.kernels.extent import extent as find_extent
from tsbench.distances.kernels.normalise import normalise
from tsbench.distances.kernels.stretch import stretch
from tsbench.errors import DataError

MAX_LENGTH = 1_000_000
MAX_VALUE = 1e100  # sums of squares stay far inside float64
_FREE_PADDING = 1 << 22  # values
_OBJECT, _FLOAT = np.dtype(object), np.dtype(np.float64)
Range = tuple[float, float]
Derived = TypeVar("Derived")
GapFiller = Callable[[np.ndarray], object]


class Series:
    """`channels` is float64 and shaped (channels, series, time), with zeros after a series' `lengths` values.

    Nothing in it changes once it is made. A 2-D array of `values` is one channel.
    """

    def __init__(
        self,
        values: np.ndarray,
        lengths: np.ndarray,
        longest: int | None = None,
        extent: Range | None = None,
        rows: Any = None,
    ) -> None:
        self._store(values)
        self.lengths = lengths
        #: No value is below the first or above the second. Both are NaN if some value is not finite.
        self.extent: Range = extent or find_extent(values.ravel())
        #: The longest length in the whole comparison, of which these series may be a part.
        self.longest = longest or values.shape[-1]
        #: Whether every series has that length.
        self.uniform = lengths.item(lengths.argmin()) == self.longest
        #: Each series' number in the set that the user gave.
        self.rows: Any = range(len(lengths)) if rows is None else rows
        self._derived: dict[str, tuple[Hashable, Any]] = {}
        self._lock = threading.RLock()

    def _store(self, values: np.ndarray) -> None:
        self.channels = self._stored = values if values.ndim == 3 else values[None]
        self.channel_count = len(self._stored)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: Any) -> "Series":
        channels = np.ascontiguousarray(self.channels[:, rows])
        return Series(channels, self.lengths[rows], self.longest, self.extent, self._numbers(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the lock, and without what was derived."""
        return type(self), (self._stored, self.lengths, self.longest, self.extent, self.rows)

    def _numbers(self, rows: Any) -> Any:
        return self.rows[rows] if isinstance(rows, slice) else np.asarray(self.rows)[rows]

    def part(self, rows: np.ndarray, longest: int) -> "Series":
        """Some series with no more padding than they need, in a comparison whose `longest` is given."""
        lengths = self.lengths[rows]
        channels = np.ascontiguousarray(self.channels[:, rows, : lengths.max()])
        return Series(channels, lengths, longest, self.extent, self._numbers(rows))

    def beside(self, other: "Series") -> "Series":
        """These series, in a comparison with others that may be longer."""
        if other.longest <= self.longest:
            return self
        return type(self)(self._stored, self.lengths, other.longest, self.extent, self.rows)

    def derived(self, name: str, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """What `compute` makes of these series, kept until `name` is asked for with another key."""
        with self._lock:
            if name not in self._derived or self._derived[name][0] != key:
                self._derived[name] = (key, compute())
            return self._derived[name][1]

    @property
    def values(self) -> np.ndarray:
        """The only channel, with a row per series."""
        if self.channel_count > 1:
            raise ValueError("these series have several channels")
        return self.channels[0]

    @property
    def sparse(self) -> bool:
        """Whether padding every series to the longest length would dwarf the data."""
        return _dwarfed(self.lengths, self.longest, self.channel_count)

    def inside(self) -> np.ndarray:
        """Which places of a channel hold a value."""
        return np.arange(self.channels.shape[2]) < self.lengths[:, None]

    def unpadded(self) -> np.ndarray:
        """A row per channel, with one series after another."""
        return self.channels[:, self.inside()]

    def channel(self, number: int) -> "Series":
        """One channel, as series of their own."""
        make = partial(Series, self.channels[number], self.lengths, self.longest, rows=self.rows)
        return self if self.channel_count == 1 else self.derived(f"channel {number}", None, make)

    def resampled(self) -> "Series":
        """Each series stretched linearly to the longest length, as lock-step distances need."""

        def compute() -> Series:
            stretched = np.empty((self.channel_count, len(self), self.longest))
            stretch(self.channels, self.lengths, stretched)
            return Series(stretched, np.full(len(self), self.longest), rows=self.rows)

        return self if self.uniform else self.derived("resampled", None, compute)

    def joined(self) -> "Series":
        """Each resampled series as one channel, made of all its channels end to end."""

        def join() -> Series:
            values = np.concatenate(whole.channels, axis=1)
            return Series(values, np.full(len(self), values.shape[1]), extent=whole.extent, rows=self.rows)

        whole = self.resampled()
        return whole if self.channel_count == 1 else self.derived("joined", None, join)


class _Unpadded(Series):
    """Sparse series, kept as `unpadded()` gives them. A search pads a `part` at a time."""

    def _store(self, values: np.ndarray) -> None:
        self._stored, self.channel_count = values, len(values)

    @cached_property
    def channels(self) -> np.ndarray:  # type: ignore[override]
        return _padded(self._stored, self.lengths)

    def unpadded(self) -> np.ndarray:
        return self._stored

    def _take(self, rows: Any) -> np.ndarray:
        lengths = self.lengths[rows]
        shifts = self.lengths.cumsum()[rows] - lengths.cumsum()
        return self._stored.take(shifts.repeat(lengths) + np.arange(lengths.sum()), axis=1)

    def __getitem__(self, rows: Any) -> Series:
        return _Unpadded(self._take(rows), self.lengths[rows], self.longest, self.extent, self._numbers(rows))

    def part(self, rows: np.ndarray, longest: int) -> Series:
        lengths = self.lengths[rows]
        return Series(_padded(self._take(rows), lengths), lengths, longest, self.extent, self._numbers(rows))


def _dwarfed(lengths: np.ndarray, longest: int, channels: int) -> bool:
    padded = len(lengths) * longest
    return padded * channels > _FREE_PADDING and padded > 4 * int(lengths.sum())


def _padded(unpadded: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    channels = np.zeros((len(unpadded), len(lengths), lengths.max()))
    inside = np.arange(channels.shape[2]) < lengths[:, None]
    for channel, values in zip(channels, unpadded, strict=True):
        channel[inside] = values
    return channels


def _floats(values: Any) -> np.ndarray:
    """A float64 array in the one layout that kernels are compiled for. A masked value becomes NaN."""
    if type(values) is np.ndarray and values.dtype is _FLOAT and values.flags.carray:
        return values
    array = np.asanyarray(values)
    if array.dtype.kind in "cMm":
        raise TypeError(f"it holds {array.dtype}")
    array = array.astype(np.float64, order="C", copy=not array.flags.writeable)
    return array if type(array) is np.ndarray else np.asarray(np.ma.filled(array, np.nan))


def _read(series: Any, name: str) -> Any:
    """An array shaped (series, channels, time) or, if they differ in length, a list of (channels, time)."""
    try:
        if isinstance(series, (list, tuple)) or getattr(series, "dtype", None) is _OBJECT:
            cases = [_floats(case) for case in series]
            if len(cases) > 1 and len({case.shape for case in cases}) > 1:
                return _unequal(cases, name)
            array = cases[0][None] if len(cases) == 1 else np.array(cases)
        else:
            array = _floats(series)
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold series of real numbers: {error}.") from None
    if array.size == 0:
        raise DataError(f"{name} is empty.")
    if array.ndim < 2:
        raise DataError(f"{name} must have a row per series. For a single series x, pass [x].")
    if array.ndim > 3:
        raise DataError(f"{name} has too many axes. A series is 1-D, or shaped (channels, time).")
    one_channel = array.ndim == 2 or array.shape[2] == 1  # as in tslearn's (series, time, 1)
    return array.reshape(len(array), 1, -1) if one_channel else array


def _unequal(cases: list[np.ndarray], name: str) -> list[np.ndarray]:
    for row, case in enumerate(cases):
        if case.ndim not in (1, 2):
            raise DataError(f"Series {row} of {name} must be 1-D, or shaped (channels, time).")
    if all(case.ndim == 1 or case.shape[1] == 1 for case in cases):
        return [case.reshape(1, -1) for case in cases]
    cases = [np.atleast_2d(case) for case in cases]
    for row, case in enumerate(cases):
        if len(case) != len(cases[0]):
            raise _channels_differ(f"Series 0 of {name}", len(cases[0]), f"series {row}", len(case))
    return cases


def _channels_differ(one: str, count: int, other: str, other_count: int) -> DataError:
    return DataError(
        f"{one}: {count:,} channel{'s' * (count != 1)}; {other}: {other_count:,}. They must agree. A series "
        "with several channels is shaped (channels, time), so transpose one whose rows are times."
    )


def _for_users(channels: np.ndarray) -> np.ndarray:
    return channels[0] if len(channels) == 1 else channels.swapaxes(0, 1)


def as_series(series: Any, name: str, fill_gaps: GapFiller | None = None) -> Series:
    """Check series once, at the boundary. NaN may only pad the end of one, once any `fill_gaps` has run."""
    if isinstance(series, Series):
        return series
    cases, checked = _read(series, name), None
    if isinstance(cases, np.ndarray):
        lengths = np.empty(len(cases), np.intp)
        lengths.fill(cases.shape[2])  # np.full is slow enough to show in one short distance
        checked = Series(np.ascontiguousarray(cases.swapaxes(0, 1)), lengths)
    if checked is None or not _in_range(checked.extent):
        checked = _without_nan(cases, name, fill_gaps)
    if checked.longest > MAX_LENGTH:
        raise DataError(f"{name} has {checked.longest:,} values in a series. The limit is {MAX_LENGTH:,}.")
    return checked


def _in_range(extent: Range) -> bool:
    return -MAX_VALUE <= extent[0] <= extent[1] <= MAX_VALUE


def _end_to_end(cases: Any) -> tuple[np.ndarray, np.ndarray]:
    """The values as `unpadded()` gives them, and the lengths. A series ends with its last channel to end."""
    if isinstance(cases, np.ndarray):
        known = (cases == cases).any(axis=1)
        lengths = (known.shape[1] - known[:, ::-1].argmax(axis=1)) * known.any(axis=1)
        inside = np.arange(known.shape[1]) < lengths[:, None]
        return np.stack([channel[inside] for channel in cases.swapaxes(0, 1)]), lengths
    cases = [c if not c.size or c[0, -1] == c[0, -1] else _end_to_end(c[None])[0] for c in cases]
    return np.ascontiguousarray(np.concatenate(cases, axis=1)), np.array([case.shape[1] for case in cases])


def _without_nan(cases: Any, name: str, fill_gaps: GapFiller | None) -> Series:
    unpadded, lengths = _end_to_end(cases)
    for empty in np.flatnonzero(lengths == 0):
        raise DataError(f"Series {empty} of {name} has no values.")
    if not _in_range(find_extent(unpadded.reshape(-1))):
        for row, case in enumerate(np.split(unpadded, lengths.cumsum()[:-1], axis=1)):
            _mend(case, f"Series {row} of {name}", fill_gaps)
    extent, longest = find_extent(unpadded.reshape(-1)), int(lengths.max())
    if _dwarfed(lengths, longest, len(unpadded)):
        return _Unpadded(unpadded, lengths, longest, extent)
    return Series(_padded(unpadded, lengths), lengths, longest, extent)


def _mend(case: np.ndarray, title: str, fill_gaps: GapFiller | None) -> None:
    if (np.abs(case) > MAX_VALUE).any():
        raise DataError(f"{title} has a value that is infinite or beyond ±{MAX_VALUE:g}.")
    if not (missing := np.isnan(case)).any():
        return
    for channel in np.flatnonzero(missing.all(axis=1)):
        raise DataError(f"{title} has no values in channel {channel}.")
    if not fill_gaps:
        raise DataError(f"{title} has a gap.")
    for channel in np.flatnonzero(missing[:, -1]):  # it ends before another, and keeps its last value
        case[channel, -1] = case[channel, ~missing[channel]][-1]
    fill_gaps(case)


def as_pair(queries: Any, train: Any) -> tuple[Series, Series]:
    """Both sides of a comparison. Without queries, the training series stand on both."""
    right = as_series(train, "the training set")
    left = right if queries is None else as_series(queries, "the queries")
    if left.channel_count != right.channel_count:
        raise _channels_differ("One side", left.channel_count, "the other", right.channel_count)
    return left.beside(right), right.beside(left)


def znormalise(series: Any) -> np.ndarray:
    """Each channel of each series with mean 0 and population standard deviation 1. A constant one is zeros.

    The result is padded with NaN or, if that would dwarf the data, an object array of the series.
    """
    checked = as_series(series, "the set")
    if not checked.sparse:
        return _for_users(np.where(inside := checked.inside(), normalise(checked.channels, inside), np.nan))
    result = np.empty(len(checked), object)
    for row, case in enumerate(np.split(checked.unpadded(), checked.lengths.cumsum()[:-1], axis=1)):
        result[row] = normalise(case if len(case) > 1 else case[0])
    return result
