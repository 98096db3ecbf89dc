"""Missing values: padding at the end of a series, and gaps inside it."""

from collections.abc import Callable

import numpy as np

from tsbench.datasets.labelled.packing import pack

#: Makes the error for a series, from its number and the cause.
Fault = Callable[[int, str], Exception]
#: A channel that lacks more of the end of its series was sampled at another rate, or broke off.
_SHORTFALL = 0.1


def fill_gaps(series: np.ndarray) -> int:
    """Interpolate each row's NaNs linearly, in place, and count them. NaN at the end of a row is padding."""
    missing, filled = np.isnan(series), 0
    for row in np.flatnonzero((missing[:, :-1] & ~missing[:, 1:]).any(axis=1)):
        known = np.flatnonzero(~missing[row])
        holes = np.flatnonzero(missing[row, : known[-1]])
        series[row, holes] = np.interp(holes, known, series[row, known])
        filled += len(holes)
    return filled


def mended(series: np.ndarray | list[np.ndarray], fault: Fault) -> tuple[np.ndarray, int]:
    """The series checked and packed, with their gaps filled, and how many values that took."""
    if isinstance(series, list) and len({one.shape for one in series}) == 1:
        series = np.array(series)
    if series[0].ndim == 2 and len(series[0]) == 1:
        series = [one[0] for one in series] if isinstance(series, list) else series[:, 0]
    if not isinstance(series, list) and series.size and np.isfinite(series).all():
        return series, 0
    trimmed, gaps = [], 0
    for number, one in enumerate(series):
        if not (one.size and np.isfinite(one).all()):
            one, filled = _mend(one.copy(), number, fault)
            gaps += filled
        trimmed.append(one)
    return pack(trimmed), gaps


def _mend(one: np.ndarray, number: int, fault: Fault) -> tuple[np.ndarray, int]:
    channels = np.atleast_2d(one)
    missing = np.isnan(channels)
    if (empty := missing.all(axis=1)).any():
        where = "" if empty.all() else f" in channel {empty.argmax()} (counting from 0)"
        raise fault(number, f"has no values{where}. Remove it, or fill it in.")
    if np.isinf(one).any():
        raise fault(number, "has an infinite value. Correct it, or leave it empty.")
    ends = missing.shape[1] - missing[:, ::-1].argmin(axis=1)
    length = int(ends.max())
    if length - ends.min() > max(1, _SHORTFALL * length):
        raise fault(number, f"has channels of {ends.min()} and {length} values. Resample or cut them alike.")
    for channel in np.flatnonzero(ends < length):
        channels[channel, ends[channel] : length] = channels[channel, ends[channel] - 1]
    return one[..., :length], fill_gaps(channels) + int((length - ends).sum())
