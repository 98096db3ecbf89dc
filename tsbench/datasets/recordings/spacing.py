"""The rate, the pauses and the rows' own times, from time stamps. Jitter is not a gap, and a pause is."""

import math

import numpy as np

from tsbench.datasets.recordings.signals import NoRecording
from tsbench.datasets.recordings.time_column import Axis
from tsbench.datasets.tables.table import Table


def spacing(
    table: Table, axis: Axis, rows: np.ndarray, given: float | None, own: bool = False
) -> tuple[np.ndarray, float | None, np.ndarray | None]:
    """Each row's sample number, with room for pauses; the stamps' rate; each row's seconds after the first.

    With a `given` rate, uneven rows are accepted, and ticks without a unit get the one that fits it.
    If that rate is the file's `own`, the stamps must bear it out.
    """
    stamps, evenly = axis.ticks[rows], np.arange(len(rows))
    for row in [] if np.isnan(stamps).all() else rows[np.isnan(stamps)]:
        cause = "the time is missing, or not written as the first is. Mend it, or pass --time-column none."
        raise table.error(row, cause, axis.column)
    ticks = np.maximum.accumulate(stamps) - stamps[0]
    steps = np.diff(ticks)
    usual = _usual_step(steps[steps > 0], axis.unit) if ticks[-1] > 0 else 0
    # Jitter sets a stamp back by a packet of samples at most, and never by a tenth of the recording.
    for row in rows[ticks - (stamps - stamps[0]) > min(32 * usual, ticks[-1] / 10)]:
        cause = "time runs backwards. Keep one recording a file, in order, or pass --time-column none."
        raise table.error(row, cause, axis.column)
    if not usual:
        return evenly, None, None
    # One lost row doubles a step, less what rounding takes. But where 1% of the steps come near that, the
    # longer ones are jitter too, and only a wait beyond the tail of any such spread is a pause.
    long, far = steps > 1.75 * usual, steps > 30 * usual
    long = far if np.mean(~long & (steps > 1.25 * usual)) > 0.01 else long
    nominal = 1 / (given * axis.unit) if own and given and axis.unit else None
    pauses = _lasting(ticks, long, nominal or _mean_step(ticks, long, usual)[0])
    step, drift, span = _mean_step(ticks, pauses, usual)
    # A recorder's clock strays by far less than 2.5% of its run, and it loses under one row in twenty.
    if np.median(drift) > max(usual, 0.025 * span) or pauses.sum() > max(2, 0.05 * len(steps)):
        if given is None and axis.is_time:
            cause = "the rows are not evenly spaced in time. Resample them, or pass --fs to take them so."
            raise NoRecording(table.error(rows[np.argmax(steps) + 1], cause, axis.column))
        pauses &= far
    elif nominal and abs(nominal / step - 1) > 0.15 + 2 * drift.max() / span:  # 200 Hz is 20% from 250
        cause = f"the times give {nominal / step * (given or 0):.4g} Hz, and the format {given:g}. Pass --fs."
        raise table.error(rows[0], cause, axis.column)
    skipped = np.where(pauses, np.rint(steps / step), 1)
    positions = np.cumulative_sum(skipped, include_initial=True).clip(max=2**62).astype(np.int64)
    fitting = (u for u in (1, 1e-3, 1e-6, 1e-9) if given and abs(given * step * u - 1) < 0.01)
    unit = axis.unit or (next(fitting, None) if axis.is_time else None)
    if axis.is_time and not unit and step < 1:  # a step of 4 is as likely milliseconds as seconds
        days = 20_000 < stamps[0] < 800_000  # Excel's and MATLAB's dates, or else seconds at over 10 kHz
        unit = 1 if not days else 86400 if step < 1e-4 else None
    error = (2 * drift.max() * math.sqrt(1 + pauses.sum()) + 4 * np.spacing(abs(stamps[-1]))) / span
    return positions, unit and roundest(1 / (step * unit), error + 1e-12), ticks * unit if unit else None


def _usual_step(steps: np.ndarray, unit: float | None) -> float:
    """The step from one stamp, or one packet of stamps, to the next, at its ordinary longest."""
    usual = np.percentile(steps, 90, method="lower")  # above rounding and jitter, and below the rare pauses
    # Rows stamped on arrival come in bursts, under 2 s apart. If four fifths of the time pass in such waits,
    # and three or more of them, they are no pauses.
    short = np.sort(steps[steps * unit < 2]) if unit else steps[:0]
    if len(short) >= 3:
        usual = max(usual, min(short[np.searchsorted(short.cumsum(), short.sum() / 5)], short[-3]))
    return float(usual)


def _mean_step(ticks: np.ndarray, pauses: np.ndarray, usual: float) -> tuple[float, np.ndarray, float]:
    """The step a row outside the pauses, how far the stamps drift from that pace, and the time measured."""
    steps = np.diff(ticks)
    heads = np.flatnonzero(np.insert(steps, 0, steps[0]) > usual / 10)  # the first row of each packet
    kept = ~pauses[heads[1:] - 1]
    if not kept.any():
        return ticks[-1] / len(steps), np.array([usual]), ticks[-1]
    elapsed, counted = np.diff(ticks[heads])[kept].cumsum(), np.diff(heads)[kept].cumsum()
    return (step := elapsed[-1] / counted[-1]), np.abs(elapsed - counted * step), elapsed[-1]


def _lasting(ticks: np.ndarray, long: np.ndarray, step: float) -> np.ndarray:
    """The long steps whose time is lost. After a late stamp or a stall, the next rows make it up."""
    delays, lasting = ticks - step * np.arange(len(ticks)), long.copy()
    for i in np.flatnonzero(long):
        wait = delays[i + 1] - delays[i]
        # A backlog of n rows drains within 2n, and a few more rows on each side cover an early stamp.
        after = delays[i + 1 : i + 9 + int(min(2 * wait / step, len(ticks)))].min()
        lasting[i] = after - delays[max(0, i - 8) : i + 1].max() > wait / 2
    return lasting


def roundest(rate: float, relative_error: float) -> float:
    """The plainest rate within the error, and within 1%: 360, not 360.03, and 512, not 510."""
    options = [float(f"{rate:.{digits}g}") for digits in range(1, 18)]
    options[1] = min(options[1], 2.0 ** round(math.log2(rate)), key=lambda option: abs(option - rate))
    return next(option for option in options if abs(option - rate) <= rate * min(relative_error, 0.01))


def own_times(positions: np.ndarray, seconds: np.ndarray, fs: float) -> np.ndarray | None:
    """`Channel.times`, from the seconds of the samples at these positions. None if the rate tells them."""
    # Stamps are commonly rounded to a millisecond, and the first one with them.
    if np.abs(seconds - positions / fs).max() <= min(0.001, 0.5 / fs) + 1e-6:
        return None
    fresh = np.append(True, np.diff(seconds) > 0)
    if np.diff(seconds[fresh]).min(initial=np.inf) >= 0.1 and fresh.mean() < 0.5:
        # A clock that ticks far slower than the rate, as in tenths or whole seconds, says little of a row.
        waits = (positions - np.maximum.accumulate(np.where(fresh, positions, 0))) / fs
        seconds = np.maximum.accumulate(seconds + waits)
    return np.interp(np.arange(positions[-1] + 1), positions, seconds)
