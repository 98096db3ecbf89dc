"""The rate, the pauses and the rows' own times, from time stamps. Jitter is not a gap, and a pause is."""

import math

import numpy as np

from tsbench.datasets.recordings.signals import NoRecording
from tsbench.datasets.recordings.time_column import Axis
from tsbench.datasets.tables.table import Table

#: One lost row doubles a step, less what rounding takes. No jitter reaches thirty steps.
_LONG, _FAR = 1.75, 30


def spacing(
    table: Table, axis: Axis, rows: np.ndarray, given: float | None, own: bool = False
) -> tuple[np.ndarray, float | None, np.ndarray | None]:
    """Each row's sample number, with room for pauses; the stamps' rate; each row's seconds after the first.

    With a `given` rate, uneven rows are accepted, and ticks without a unit get the one that fits it.
    If that rate is the file's `own`, the stamps must bear it out.
    """
    stamps = axis.ticks if len(rows) == len(axis.ticks) else axis.ticks[rows]
    ticks, positions = stamps - stamps[0], np.arange(len(rows))
    steps, nominal = np.diff(ticks), 1 / (given * axis.unit) if own and given and axis.unit else None
    usual, pauses = steps.max(initial=0), np.zeros(len(steps), bool)
    if not (
        usual > 0 and usual <= _LONG * steps.min()
    ):  # most files have no long step, and are spared the search
        ticks, usual = _rising(table, axis, rows, ticks)
        if not usual:
            return positions, None, None
        steps = np.diff(ticks)
        pauses = _pauses(ticks, steps, usual, nominal)
    step, drift, span = _mean_step(ticks, steps, pauses, usual)
    # A recorder's clock strays by far less than 2.5% of its run, and it loses under one row in twenty.
    if np.mean(drift > max(usual, 0.025 * span)) > 0.5 or pauses.sum() > max(2, 0.05 * len(steps)):
        if given is None and axis.is_time:
            cause = "the rows are not evenly spaced in time. Resample them, or pass --fs to take them so."
            raise NoRecording(table.error(rows[np.argmax(steps) + 1], cause, axis.column))
        pauses &= steps > _FAR * usual
    elif nominal and abs(nominal / step - 1) > 0.15 + 2 * drift.max() / span:  # 200 Hz is 20% from 250
        cause = f"the times give {nominal / step * (given or 0):.4g} Hz, and the format {given:g}. Pass --fs."
        raise table.error(rows[0], cause, axis.column)
    fitting = (u for u in (1, 1e-3, 1e-6, 1e-9) if given and abs(given * step * u - 1) < 0.01)
    unit = axis.unit or (next(fitting, None) if axis.is_time else None)
    if axis.is_time and not unit and step < 1:  # a step of 4 is as likely milliseconds as seconds
        days = 20_000 < stamps[0] < 800_000  # Excel's and MATLAB's dates, or else seconds at over 10 kHz
        unit = 1 if not days else 86400 if step < 1e-4 else None
    error = (2 * drift.max() * math.sqrt(1 + pauses.sum()) + 4 * np.spacing(abs(stamps[-1]))) / span
    rate = roundest(1 / (step * unit), error + 1e-12) if unit else None
    if pauses.any():  # a long one would multiply the error of the measured step
        positions = _positions(
            ticks, _moving(steps, usual), pauses, rate * unit if rate and unit else 1 / step
        )
    return positions, rate, np.multiply(ticks, unit, out=ticks) if unit else None


def _moving(steps: np.ndarray, usual: float) -> np.ndarray:
    """Which steps lead to another packet of rows. The others stay within one."""
    return steps > usual / 10


def _positions(ticks: np.ndarray, moving: np.ndarray, pauses: np.ndarray, rate: float) -> np.ndarray:
    """Where rows share a stamp, it dates the first of them, unless a pause has cut their packet's start."""
    heads = np.flatnonzero(np.append(True, moving))
    at = heads.searchsorted(np.flatnonzero(pauses) + 1)
    before, after, later = heads[at - 1], heads[at], heads[np.minimum(at + 1, len(heads) - 1)]
    after = np.where((later > after + 1) & ~pauses[later - 1], later, after)
    skipped = np.ones(len(pauses))
    skipped[pauses] += np.maximum(np.rint((ticks[after] - ticks[before]) * rate) - (after - before), 1)
    return np.cumulative_sum(skipped, include_initial=True).clip(max=2**62).astype(np.int64)


def _rising(table: Table, axis: Axis, rows: np.ndarray, stamps: np.ndarray) -> tuple[np.ndarray, float]:
    """The stamps, of which one that jitter set back waits at the one before, and their usual step or 0."""
    missing = np.isnan(axis.ticks)[rows]
    if missing.any() and not missing.all():
        cause = "the time is missing, or not written as the first is. Mend it, or pass --time-column none."
        raise table.error(rows[missing.argmax()], cause, axis.column)
    steps = np.diff(ticks := np.maximum.accumulate(stamps))
    usual = _usual_step(steps[steps > 0], axis.unit) if ticks[-1] > 0 else 0
    # Jitter sets a stamp back by a packet of samples at most, and never by a tenth of the recording.
    for row in rows[ticks - stamps > min(32 * usual, ticks[-1] / 10)]:
        cause = "time runs backwards. Keep one recording a file, in order, or pass --time-column none."
        raise table.error(row, cause, axis.column)
    return ticks, usual


def _usual_step(steps: np.ndarray, unit: float | None) -> float:
    """The step from one stamp, or one packet of stamps, to the next, at its ordinary longest."""
    usual = np.percentile(steps, 90, method="lower")  # above rounding and jitter, and below the rare pauses
    # Rows stamped on arrival come in bursts, under 2 s apart. If four fifths of the time pass in such waits,
    # and three or more of them, they are no pauses.
    short = np.sort(steps[steps * unit < 2]) if unit else steps[:0]
    if len(short) >= 3:
        usual = max(usual, min(short[np.searchsorted(short.cumsum(), short.sum() / 5)], short[-3]))
    return float(usual)


def _mean_step(
    ticks: np.ndarray, steps: np.ndarray, pauses: np.ndarray, usual: float
) -> tuple[float, np.ndarray, float]:
    """The step a row outside the pauses, how far the stamps drift from that pace, and the time measured."""
    elapsed, counted = ticks[1:], np.arange(1.0, len(ticks))
    if not (moving := _moving(steps, usual)).all() or pauses.any():
        heads = np.flatnonzero(np.append(moving[0], moving))  # the first row of each packet
        if not (kept := ~pauses[heads[1:] - 1]).any():
            return ticks[-1] / len(steps), np.array([usual]), ticks[-1]
        elapsed, counted = np.diff(ticks[heads])[kept].cumsum(), np.diff(heads)[kept].cumsum(dtype=float)
    step = elapsed[-1] / counted[-1]
    return step, _off_pace(elapsed, counted, step), elapsed[-1]


def _off_pace(times: np.ndarray, counts: np.ndarray, step: float) -> np.ndarray:
    """|times - counts * step|, in one new array, since a day has tens of millions of rows."""
    off = counts * step
    return np.abs(np.subtract(times, off, out=off), out=off)


def _pauses(ticks: np.ndarray, steps: np.ndarray, usual: float, step: float | None) -> np.ndarray:
    """The long steps whose time is lost. After a late stamp or a stall, the next rows make it up."""
    long = steps > _LONG * usual
    if np.mean(~long & (steps > 1.25 * usual)) > 0.01:  # so many come near, that the longer are jitter too
        long = steps > _FAR * usual
    if not long.any():
        return long
    step = step or _mean_step(ticks, steps, long, usual)[0]
    delays = ticks - step * np.arange(len(ticks))
    for i in np.flatnonzero(long):
        wait = delays[i + 1] - delays[i]
        # A backlog of n rows drains within 2n, and a few more rows on each side cover an early stamp.
        after = delays[i + 1 : i + 9 + int(min(2 * wait / step, len(ticks)))].min()
        long[i] = after - delays[max(0, i - 8) : i + 1].max() > wait / 2
    return long


def roundest(rate: float, relative_error: float) -> float:
    """The plainest rate within the error, and within 1%: 360, not 360.03, and 512, not 510."""
    options = [float(f"{rate:.{digits}g}") for digits in range(1, 18)]
    options[1] = min(options[1], 2.0 ** round(math.log2(rate)), key=lambda option: abs(option - rate))
    return next(option for option in options if abs(option - rate) <= rate * min(relative_error, 0.01))


def placed(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A copy with the values at these rising positions, and invalid samples between."""
    if len(values) == positions[-1] + 1:
        return values.copy()
    signal = np.full(positions[-1] + 1, np.nan)
    signal[positions] = values
    return signal


def own_times(positions: np.ndarray, seconds: np.ndarray, fs: float) -> np.ndarray | None:
    """`Channel.times`, from the seconds of the samples at these positions. None if the rate tells them."""
    # Stamps are commonly rounded to a millisecond, and the first one with them.
    if _off_pace(seconds, positions, 1 / fs).max() <= min(0.001, 0.5 / fs) + 1e-6:
        return None
    fresh = np.append(True, np.diff(seconds) > 0)
    if np.diff(seconds[fresh]).min(initial=np.inf) >= 0.1 and fresh.mean() < 0.5:
        # A clock that ticks far slower than the rate, as in tenths or whole seconds, says little of a row.
        waits = (positions - np.maximum.accumulate(np.where(fresh, positions, 0))) / fs
        seconds = np.maximum.accumulate(seconds + waits)
    return np.interp(np.arange(positions[-1] + 1), positions, seconds)
