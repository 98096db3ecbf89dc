"""The channels of a table: which way it lies, and which of its columns are signals, times and marks."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import Annotations, Channel, NoRecording, distinct_names
from tsbench.datasets.recordings.spacing import own_times, placed, spacing
from tsbench.datasets.recordings.time_column import FEW, Axis, read_axis, start_of, with_days
from tsbench.datasets.tables.layout import ID_NAME, LABEL_NAME
from tsbench.datasets.tables.limits import check_size
from tsbench.datasets.tables.table import Table
from tsbench.errors import DataError, some
from tsbench.progress import log

#: So many rows and columns show which way the values are smoother.
_ENOUGH = 2000


@dataclass(frozen=True)
class Facts:
    """What a file's format says of it. Nothing is guessed about the columns of a known format."""

    format: str
    rate: float | None = None
    start: datetime | None = None
    #: The column of times, and the columns that hold neither signals nor times.
    time: int | None = None
    unused: tuple[int, ...] = ()
    marks: tuple[int, ...] = ()
    #: Whether a row without any signal is an event between two samples.
    event_rows: bool = False


@np.errstate(all="ignore")  # an infinite value is reported once the columns are known
def table_channels(
    table: Table, record: str, reading: Reading, facts: Facts | None = None, queries: bool = False
) -> list[Channel]:
    """A channel for each signal of a table, and a note of what was left out and where the rate is from."""
    filled = ~np.isnan(table.values).all(axis=1)
    for cells in table.text.values():
        filled |= cells != ""
    turned = not facts and _lies_in_rows(table, filled.sum(), queries, reading.time_column is not None)
    if turned:
        table = _turned(table, np.flatnonzero(filled))
        filled = np.ones(len(table.lines), bool)
    rows, facts = np.flatnonzero(filled), facts or Facts("")
    signals, axes, marks = _roles(table, reading, facts, queries)
    _check_rows(table, rows, signals, queries)
    # Beside a time column, an empty row is a blank line. Without one, it is a missing sample.
    rows = marked_rows = rows if axes else np.arange(rows[-1] + 1)
    if facts.event_rows:
        rows = rows[~np.isnan(table.values[:, signals]).all(axis=1)[rows]]
    axes = [] if reading.ignores_times else axes
    given = reading.fs or facts.rate
    positions, stamped, seconds = np.arange(len(rows)), None, None
    if axes:
        clock = with_days(axes[0], axes[1:])
        positions, stamped, seconds = spacing(table, clock, rows, given, not reading.fs)
    check_size(f"{table.source}, with the gaps in its time,", (int(positions[-1]) + 1) * len(signals))
    values = [placed(table.column(j)[rows if len(rows) < len(filled) else ...], positions) for j in signals]
    fs, start = given or stamped, facts.start or start_of(axes)
    overruled = reading.overrules(table.source, facts.rate or stamped, 0.01)  # as far as a rate is rounded
    times = own_times(positions, seconds, fs) if fs and seconds is not None and not overruled else None
    places = positions.take(np.searchsorted(rows, marked_rows), mode="clip") if marks else positions
    marked = Annotations.of_columns([table.cells(j)[marked_rows] for j in marks], places)

    used = {*signals, *marks, *(axis.column for axis in axes[:1])}
    unused = [j for j in range(table.width) if j not in used and not table.is_empty(j)]
    origin = "as given" if reading.fs else "by its format" if facts.rate else "by its times"
    said = [facts.format and f"read as {facts.format}", axes and f"times from {table.title(axes[0].column)}"]
    said.append(f"{fs:g} Hz {origin}" if fs else "no rate (--fs gives one)")
    said.append(f"left out {some([table.name(j) or f'column {j}' for j in unused])}" * bool(unused))
    log.info("%s: %s.", table.source, "; ".join(str(part) for part in said if part))
    named = zip(distinct_names([table.name(j) for j in signals]), values, strict=True)
    return [Channel(record, name, fs, signal, None, marked, start, times, turned) for name, signal in named]


def _roles(table: Table, reading: Reading, facts: Facts, queries: bool) -> tuple[list, list[Axis], list]:
    """The columns of signals, those of times and indexes with the best first, and those of marks."""
    stated = facts.time if reading.time_column is None else reading.time_position(table.names, table.width)
    columns = [j for j in range(table.width) if j == stated or not (table.is_empty(j) or j in facts.unused)]
    labels = [j for j in columns if re.fullmatch(rf"{LABEL_NAME.pattern}|marker\d?", table.name(j), re.I)]
    marks = sorted({*facts.marks, *(j for j in labels if not (table.values[:, j] % 1 > 0).any())})
    axes = [axis for j in columns if j not in marks and (axis := read_axis(table, j, j == stated))]
    others = [j for j in columns if j not in marks and all(axis.column != j for axis in axes)]
    if stated in others:
        raise table.error(0, "the times cannot be read. Write them as numbers or ISO dates.", stated)
    # A column of words with fractions among them is a damaged signal, and is reported as one.
    signals = [j for j in others if not table.is_text(j) or (table.values[:, j] % 1 > 0).any()]
    signals = [j for j in signals if not _is_occasional(table, j)] or signals
    guessing = not facts.format and reading.time_column is None and not any(axis.is_time for axis in axes)
    while guessing and signals[1:] and _is_ramp(table, j := signals[0], not (axes or queries or table.names)):
        axes.append(Axis(signals.pop(0), table.values[:, j]))
        if table.name(j):
            log.warning("%s: %s is taken for an index. See --time-column.", table.source, table.title(j))
    if not signals:
        table.numbers(others[:1])  # text is the likelier cause, and this names it
        raise NoRecording(f"{table.source} has no signal: its columns hold only times, indexes or labels.")
    # A date repeats where the time of day does not, which the first hundred rows show.
    axes.sort(key=lambda a: (a.column != stated, not a.unit, not a.is_time, -len(np.unique(a.ticks[:100]))))
    return signals, axes, marks


def _is_occasional(table: Table, j: int) -> bool:
    """Whether most values stand alone, as a heart rate beside an ECG does. No window fits in those."""
    valid = ~np.isnan(table.values[:, j])
    return j not in table.text and bool(
        2 * np.count_nonzero(valid[1:] & valid[:-1]) < np.count_nonzero(valid)
    )


def _is_ramp(table: Table, j: int, refuse: bool) -> bool:
    """Whether the first column is a straight line, but for rounding or a few jumps: a time or index."""
    ticks = table.values[:, j]
    if len(ticks) < 3 or not ((steps := np.diff(ticks)) >= 0).all() or not (span := ticks[-1] - ticks[0]):
        return False
    drift = np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).max()
    # Rounding moves a time no farther than it varies the steps. 3% of the span rules out a curve or a stair.
    # Under 8 rows, a signal passes that by chance. Where rows are lost, nine steps in ten still agree.
    straight = drift <= min(np.ptp(steps), 0.03 * span) * (len(ticks) >= 8) + 1e-6 * span
    if straight or np.mean(np.abs(steps - np.median(steps)) < 0.01 * np.median(steps)) >= 0.9:
        return True
    if refuse and len(ticks) >= 50 and np.mean(steps > 0) > 0.5:  # a short stretch of signal may well rise
        raise table.error(0, f"it only rises, but unevenly. Pass --time-column {j}, or none.", j)
    return False


def _check_rows(table: Table, rows: np.ndarray, signals: list[int], queries: bool) -> None:
    if damaged := [j for j in signals if j in table.text]:  # that explains more than a row's width does
        table.numbers(damaged)
    for j in range(table.width):
        mixing = table.is_text(j) and re.fullmatch("channel|sensor|lead|signal|variable", table.name(j), re.I)
        if mixing or (j not in signals and table.name(j) and ID_NAME.fullmatch(table.name(j))):
            cells = table.cells(j)[rows]
            changes = rows[1:][cells[1:] != cells[:-1]]
            if len(changes) and (mixing or len(changes) < len(rows) / 20):  # a counter changes on most rows
                raise table.error(changes[0], "another recording starts here. Save one a file.", j)
    # A row that lacks cells may have lost any of them, so nothing says which signal the rest belong to.
    if table.widths.min() >= (needed := signals[-1] + 1):
        return
    widths = table.widths[rows]
    usual = int(np.bincount(widths).argmax())
    if not (queries and (np.diff(widths) <= 0).all()):  # those may be of different lengths, the longest first
        for row in rows[widths < needed] if usual >= needed else rows[widths >= needed]:
            cause = f"the row has {table.widths[row]} cells, and most have {usual}."
            raise table.error(row, f"{cause} Mend or remove it.")


def _lies_in_rows(table: Table, height: int, queries: bool, time_stated: bool) -> bool:
    numeric = [j for j in range(table.width) if not table.is_empty(j) and not table.is_text(j)]
    width, numbered = len(numeric), {re.sub(r"[\d.]+", "0", table.name(j)) for j in numeric[1:]}  # as t0, t1
    if table.times or width < 2 or (width <= FEW and (height >= width or table.names)):
        return False
    if table.names and (len(numbered) > 1 or "0" not in numbered.pop() or (width < height and not queries)):
        return False
    if height <= FEW or any((axis := read_axis(table, j)) and axis.is_time for j in (0, numeric[-1])):
        return height <= FEW
    # Time runs along the longer side, and the values are smoother along it. A query may be shorter than
    # the queries are many, so there the two must agree; for recordings they must not disagree twofold.
    ratio, margin = roughness(table.values[:_ENOUGH, numeric[1:]]), 1 if queries else 2
    if table.is_text(0) and (queries or ratio < 1):
        return True
    if time_stated:
        return False
    if ratio < margin if width > height else ratio > 1 / margin:
        return width > height
    table.numbers(numeric)  # damage is the likelier cause
    raise DataError(
        f"{table.source} has {height} rows and {width} columns, and either may be the signals. "
        "For columns, pass --time-column, with none for no time. For rows, start each with a name."
    )


def roughness(values: np.ndarray) -> float:
    """The mean step along the rows, as a multiple of the mean step down the columns."""
    steps = (np.abs(np.diff(values[:_ENOUGH, :_ENOUGH], axis=axis)) for axis in (0, 1))
    down, along = (np.nansum(step) / max(1, np.isfinite(step).sum()) + 1e-300 for step in steps)
    return float(along / down)


def _turned(table: Table, rows: np.ndarray) -> Table:
    """A column for each row, without the name, number or label that the row starts with."""
    first, *_, last = (j for j in range(table.width) if not table.is_empty(j))
    starts, later = table.values[rows, first], table.values[rows, first + 1 : first + 9]
    # A row's number counts up, and its label is whole where most of the next values are not. Two rows show
    # neither.
    counting = starts[0] in (0, 1) and (np.diff(starts) == 1).all()
    labels = np.ptp(starts) > 0 and (starts % 1 == 0).all() and np.mean(later % 1 > 0) > 0.8
    headed = table.names and not re.search(r"\d", table.names[first])
    named = bool(table.is_text(first) or headed or (len(rows) > 2 and (counting or labels)))
    values = table.numbers(list(range(first + named, last + 1)))[rows].T
    names = tuple(table.text[first][rows].tolist()) if table.is_text(first) else ()
    return Table.of(f"{table.source}, read sideways", names, values)
