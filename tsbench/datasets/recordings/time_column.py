"""Tell a table's time and index columns from its signals, and read their times."""

import re
import warnings
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta

import numpy as np

from tsbench.datasets.recordings.signals import NO_DATE
from tsbench.datasets.tables.layout import ID_NAME, TIME_NAME
from tsbench.datasets.tables.table import Table

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisec", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
    **dict.fromkeys(("day", "days"), 86400.0),
}
#: These name a time only over rising values, since T may be a temperature.
_TIME_WORD = re.compile(
    r"\b(t[ms]?|\w*time|timestamp\w*|elapsed|zeit|temps|tiempo|tempo|tijd|время|时间|時間)\b"
)
#: The last word of a name, or one in brackets. Elsewhere a lone letter is no unit, as in S_Timestamp.
_UNIT_WORD = re.compile(r"[^\W_]{2,}|[^\W_](?=[)\]]|$)")
_DATE = re.compile(r"([\d:.]+ +)?\d+[-/. ]\w+[-/. ]\d|[A-Za-z]{3,9} \d|[\d:.]+ [AP]M")
_CLOCK = re.compile(r"\d+(:\d\d){1,2}(\.\d+)?")
_DAY = 86400
#: A side of a table this short counts signals, not samples: a 12-lead ECG with its time and index fits.
FEW = 16


@dataclass(frozen=True, eq=False)
class Axis:
    """A column that says when each row was taken. Its ticks are all NaN if it only numbers them."""

    column: int
    ticks: np.ndarray
    is_time: bool = False
    #: Seconds a tick, where the file says.
    unit: float | None = None
    #: The clock time of the first tick.
    start: datetime | None = None


def read_axis(table: Table, j: int, stated: bool = False) -> Axis | None:
    """Column j, if it is `stated` to be the time, or its name or its cells say that it is a time or index."""
    name = table.name(j)
    if j in table.times:
        first, others = table.times[j]
        return _written_axis(j, name, first, [table.values[:, j], *others.T])
    if table.is_text(j):
        cell = first_time(table, j)
        return _written_axis(j, name, cell, list(_readings(table.text[j], cell).T)) if cell else None
    if j and not (name or stated or table.values[0, j] > 1e9):
        return None  # with no name, only a Unix time is known outside the first column
    words = re.findall(r"[^\W_]+", spaced := re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())
    written = [table.units[j].strip("'([ ])").lower(), *_UNIT_WORD.findall(spaced)[::-1]]
    unit = next(filter(None, map(_SECONDS.get, written)), None)
    known = table.values[:, j]
    known = known[~missing] if (missing := np.isnan(known)).any() else known
    steps = np.diff(known[:1000]) if len(known) > 1 else np.zeros(1)  # a sample, since every column is asked
    # Jitter sets a few stamps back, which costs far less than a tenth of their way.
    rising = len(known) > 1 and known[-1] > known[0] and steps.sum() >= 0.8 * np.abs(steps).sum()
    # Unix times of the years 2001 to 2096. A count since booting can be as large, but then each of its
    # steps would pass for over a minute.
    step = np.median(steps)
    units = [unit] if unit else [u for u in (1.0, 1e-3, 1e-6, 1e-9) if step * u <= 60]
    unix = next((u for u in units if rising and 1e9 < known[0] * u < 4e9), None)
    plain = " ".join(words[:-1] if len(words) > 1 and words[-1] in _SECONDS else words)
    if stated or unix or TIME_NAME.fullmatch(plain) or (rising and _TIME_WORD.search(plain)):
        start = datetime.fromtimestamp(known[0] * unix, UTC) if unix else None
        return Axis(j, table.column(j), True, unit or unix, start)
    if table.names and ID_NAME.fullmatch(name) and rising and (np.diff(known) >= 0).all():
        return Axis(j, table.column(j))
    # A subject's number, or a counter that wraps. At 8, the soonest, that keeps its pace 7 times in 8.
    pace = np.round(step)
    counter = ID_NAME.fullmatch(name) if name else j == 0 and pace == 1 and table.width > 1 and not rising
    counter = counter or (pace == 1 and re.search(r"\b(counter|packet|sample|seq(uence)?)\b", plain))
    return (
        Axis(j, _unwrapped(table.values[:, j], pace)) if counter and np.mean(steps == pace) >= 0.85 else None
    )


def _unwrapped(counts: np.ndarray, pace: float) -> np.ndarray:
    """A counter of so many bits skips where packets were lost. Any other says nothing of the rows: NaN."""
    turn = np.ptp(counts) + 1
    if pace == 1 and np.log2(turn) % 1 == 0:
        return np.cumulative_sum(np.diff(counts) % turn, include_initial=True)
    return np.full(len(counts), np.nan)


def first_time(table: Table, j: int) -> str | None:
    """The first cell of a text column, if most of its first hundred are times that are written as it is."""
    if not table.is_text(j):
        return None
    cells = table.text[j][np.flatnonzero(table.text[j] != "")[:100]]
    return cells[0] if (2 * np.isfinite(_readings(cells, cells[0])).sum(axis=0) > len(cells)).any() else None


def with_seconds(table: Table, firsts: dict[int, str]) -> Table:
    """A block of a table, with its columns of written times as `Table.times`. Each has that first cell."""
    if not firsts:
        return table
    lacking = max(0, max(firsts) + 1 - table.width)
    values, times = np.pad(table.values, [(0, 0), (0, lacking)], constant_values=np.nan), {}
    for j, first in firsts.items():
        seconds = _readings(table.text.get(j, np.full(len(values), "")), first)
        values[:, j], times[j] = seconds[:, 0], (first, seconds[:, 1:])
    text = {j: cells for j, cells in table.text.items() if j not in firsts}
    return replace(table, values=values, text=text, times=times)


def _plain(cells: np.ndarray, first: str) -> list[str]:
    """Without quotes or brackets, and with a point where a colon or a comma sets off a second's fraction."""
    texts = np.strings.strip(cells, "'[] ").tolist()
    if mark := re.search(r":\d\d(:(?=\d{3}$)|,(?=\d+$))", first.strip("'[] ")):
        return [".".join(text.rsplit(mark[1], 1)) for text in texts]
    return texts


def _readings(cells: np.ndarray, first: str) -> np.ndarray:
    """Each cell's seconds, in a column for each way to read the first, and NaN where that way fails.

    Dates count from the first. Each cell is read by itself, so that a table can be read block by block.
    """
    texts, (first,) = _plain(cells, first), _plain(np.array([first]), first)
    if _CLOCK.fullmatch(first):
        full = (
            "0:" * (2 - text.count(":")) + text if _CLOCK.fullmatch(text) else "nan:0:0" for text in texts
        )
        seconds = np.loadtxt(full, delimiter=":", ndmin=2) @ [3600, 60, 1] if texts else np.empty(0)
        if not re.fullmatch(r"\d+:\d\d", first):
            return seconds[:, None]
        vague = [text.count(":") == 1 and "." not in text for text in texts]  # 10:05 may count hours
        return np.c_[seconds, np.where(vague, 60 * seconds, np.nan)]
    if not (durations := re.match(r"\d+ days \d", first)) and not _DATE.match(first):
        return np.empty((len(texts), 0))
    import pandas as pd

    if durations:
        return np.asarray(pd.to_timedelta(texts, errors="coerce").total_seconds())[:, None]
    dates = (pd.to_datetime([first, *texts], "coerce", format=form, utc=True) for form in _starts(first))
    return np.array([(times[1:] - times[0]).total_seconds() for times in dates], ndmin=2).T


def _starts(first: str) -> dict[str, datetime]:
    """Each form that fits a date, and the date then. 01/02 may put the day or the month first."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    if re.match(r"\d{4}-", first):
        forms = ["ISO8601"]
    elif re.match(r"\d+:", first):  # WFDB writes the time before the date
        forms = ["%H:%M:%S %d/%m/%Y", "%H:%M:%S.%f %d/%m/%Y", "%I:%M:%S %p", "%I:%M:%S.%f %p"]
    else:
        orders = [True] if re.match(r"\d\d?\.", first) else [False, bool(re.match(r"\d\d?[-/]", first))]
        with warnings.catch_warnings(action="ignore"):
            forms = [form for order in orders if (form := guess_datetime_format(first, dayfirst=order))]
    dates = {form: pd.to_datetime(first, "coerce", format=form) for form in forms}
    return {form: date.to_pydatetime(False) for form, date in dates.items() if date is not pd.NaT}


def _written_axis(j: int, name: str, first: str, readings: list[np.ndarray]) -> Axis:
    """From the `_readings` of clock times such as 20:21.6, or of dates."""
    (first,), known = _plain(np.array([first]), first), [~np.isnan(seconds) for seconds in readings]
    if _CLOCK.fullmatch(first):
        clock = readings[0][known[0]]
        # A clock starts again at midnight, and on the hour once a spreadsheet has cut 10:59:59.9 to 59:59.9.
        turn = 3600 if 3599 <= clock.max() <= 3600 and first.count(":") == 1 else _DAY
        vague = len(readings) > 1 and known[1].sum() == len(clock)
        of_day = first.count(":") == 2 and 1 < clock[0] < _DAY and "elapsed" not in name.lower()
        start = datetime.combine(NO_DATE, time()) + timedelta(seconds=clock[0]) if of_day else None
        return Axis(j, _running(readings[0], turn), True, None if vague else 1.0, start)
    if "days" in first:
        return Axis(j, readings[0], True, 1.0)
    # The wrong order of day and month fails on the 13th, and leaps by a month at midnight.
    faults = [
        (-valid.sum(), np.nanmax(np.abs(seconds))) for seconds, valid in zip(readings, known, strict=True)
    ]
    best = [start for start, own in zip(_starts(first).values(), faults, strict=True) if own == min(faults)]
    start = best[0] if len(set(best)) == 1 else datetime.combine(NO_DATE, best[0].timetz())
    seconds = readings[faults.index(min(faults))]
    return Axis(j, _running(seconds, _DAY) if best[0].date() == NO_DATE else seconds, True, 1.0, start)


def _running(clock: np.ndarray, turn: int) -> np.ndarray:
    """The seconds of a clock that starts again after each turn."""
    seconds, known = clock.copy(), ~np.isnan(clock)
    seconds[known] += turn * np.cumsum(np.diff(clock[known], prepend=-np.inf) < -turn / 2)
    return seconds


def with_days(clock: Axis, others: list[Axis]) -> Axis:
    """A time of day, with the days that pass in a column of dates. A pause may hide those from the clock."""
    start = clock.start or datetime.combine(NO_DATE, time())
    dateless = clock.unit == 1 and start.date() == NO_DATE
    for days in (axis.ticks for axis in others if dateless and axis.start and axis.unit == 1):
        known = ~np.isnan(clock.ticks)
        if not days[known].any() or (days[known] % _DAY).any():
            continue
        first = (start - datetime.combine(start, time(), start.tzinfo)).total_seconds()
        turns, rest = np.divmod(clock.ticks - clock.ticks[known][0] + first + 1e-7, _DAY)
        # A clock that begins at 0:00 may count the time elapsed, unless it starts again only with the date.
        again = np.diff(days)[np.diff(rest) < -1]
        if first or (len(again) and again.all()):
            return replace(clock, ticks=clock.ticks + days - turns * _DAY)
    return clock


def start_of(axes: list[Axis]) -> datetime | None:
    """The first row's clock time. The date and the time of day may have a column each."""
    starts = [axis.start for axis in axes if axis.start]
    dates = [start.date() for start in starts if start.date() != NO_DATE]
    return datetime.combine(dates[0] if dates else NO_DATE, starts[0].timetz()) if starts else None
