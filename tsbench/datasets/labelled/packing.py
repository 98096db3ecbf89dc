"""Series of any lengths in one array."""

from collections.abc import Sequence

import numpy as np

#: Series are padded to the longest, unless that takes both more values than this and this many times theirs.
PADDED_VALUES, PADDED_RATIO = 2**22, 8


def lengths_of(series: np.ndarray) -> np.ndarray:
    """How many values each packed series has, padding apart."""
    if series.dtype == object:
        return np.array([one.shape[-1] for one in series])
    first = series if series.ndim == 2 else series[:, 0]
    if not np.isnan(first[:, -1]).any():
        return np.full(len(first), first.shape[1])
    return first.shape[1] - np.argmin(np.isnan(first[:, ::-1]), axis=1)


def channels_of(series: np.ndarray) -> int:
    return len(series[0]) if series[0].ndim == 2 else 1


def unpack(series: np.ndarray) -> list[np.ndarray]:
    return [one[..., :length] for one, length in zip(series, lengths_of(series), strict=True)]


def wastes_room(series: Sequence[np.ndarray]) -> bool:
    sizes = [one.size for one in series]
    return len(sizes) * max(sizes) > max(PADDED_VALUES, PADDED_RATIO * sum(sizes))


def pack(series: Sequence[np.ndarray]) -> np.ndarray:
    """One array shaped (cases, time) or (cases, channels, time), in which NaN pads the shorter series.

    Where padding would dwarf the data, it is an array of objects, each of which is a series as it is.
    """
    if wastes_room(series):
        return np.fromiter((one.copy() for one in series), object, len(series))
    return padded(series)


def padded(series: Sequence[np.ndarray]) -> np.ndarray:
    packed = np.full((len(series), *series[0].shape[:-1], max(one.shape[-1] for one in series)), np.nan)
    for row, one in zip(packed, series, strict=True):
        row[..., : one.shape[-1]] = one
    return packed
