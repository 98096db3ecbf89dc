"""Whether a table has a row per time step, and if so which columns tell its series apart."""

import re
from dataclasses import replace

import numpy as np

from tsbench.datasets.labelled.columns.gather import ASK_FOR_ID, SHORTEST, STEP, Gathered, Steps
from tsbench.datasets.labelled.columns.grid import Column, refined
from tsbench.datasets.labelled.columns.names import (
    ARM,
    CALENDAR,
    CHANNEL,
    CHANNEL_COLUMN,
    COUNTER,
    TIME,
    Unit,
)
from tsbench.datasets.labelled.columns.roles import Roles
from tsbench.datasets.tables.layout import ID_NAME
from tsbench.errors import DataError

#: More unnumbered columns of numbers than this are a series, unless something says that they are channels.
_CHANNELS = 12


def long_series(roles: Roles) -> Gathered | None:
    """The series, if the rows are time steps. A file that can be either kind is refused."""
    grid, wanted = roles.grid, roles.options.id_column
    if wanted is False or grid.sheets[0].series is not None or not (grid.header or wanted is not None):
        return None
    free = [c for c in roles.rest if c not in (roles.label, *roles.named_labels) and not c.is_empty]
    described = [c for c in free if c not in roles.numbered]
    # Under `sample` or `epoch`, a number that holds from row to row counts the series.
    counters = [c for c in described if COUNTER.fullmatch(c.words) and c.is_discrete]
    times = [c for c in described if TIME.fullmatch(c.words)] + [c for c in counters if _steadiness(c) < 0.5]
    # Melting a wide table leaves its columns' names, t0, t1, t2 or those of channels, in one of these.
    melted = [c for c in described if c.words in ("variable", "name", "key")]
    times += [c for c in melted if all(map(STEP.fullmatch, c.names))]
    ids = [c for c in free if c in roles.ids and c not in counters and c.count < max(grid.heights)]
    ids += filter(None, [roles.group])
    times = times or [c for c in counters if c not in ids and _counts_steps(c, ids)]
    kinds = [
        c for c in described if CHANNEL_COLUMN.fullmatch(c.words) or (c in melted and "value" in grid.header)
    ]
    channel = next((c for c in kinds if c not in times and _names_channels(c)), None)
    if wanted is None:
        keys = [c for c in free if (c in roles.ids or c in counters) and c not in (*times, channel)]
        keys = [c for c in keys if c.count < max(grid.heights)]
    else:
        parts = [wanted] if wanted in grid.header else str(wanted).split(",")
        keys = [grid.find(part, "id", lambda column: column.is_discrete) for part in parts]
        keys += [c for c in roles.ids if c.unit in (Unit.PERSON, Unit.RECORD) and c not in keys]
        times, channel = [c for c in times if c not in keys], None if channel in keys else channel
    keys += [c for c in (roles.group, roles.split) if c and c not in keys]
    rest = [c for c in free if c not in (*keys, *times, channel, *roles.ids)]
    rest = [c for c in rest if not (grid.header and ID_NAME.fullmatch(c.name))]
    numeric = [c for c in rest if not c.is_text]
    if not numeric or (wanted is None and not _seems_long(roles, keys, times, numeric)):
        return None
    label = roles.label or roles.the_label(roles.named_labels or _label_candidates(roles, keys, rest))
    steps = Steps(keys, label, times[0] if times else None, channel)
    if wanted is None and np.median(np.bincount(steps.owner)) < SHORTEST:
        if times and all(c.is_text for c in times):
            return None  # each row is a series, with its date
        raise DataError(
            f"{grid.source}: its rows look like time steps, but most series would then have one or two. "
            f"{ASK_FOR_ID} If each row is a series, give --id-column none."
        )
    # What never changes within a series, such as an age, describes it.
    values = [
        c for c in numeric if c is not label and (c.has_text or not _is_constant(c.numbers, steps.owner))
    ]
    if not values:
        raise DataError(f"{grid.source}: no column of numbers changes within a series. {ASK_FOR_ID}")
    if channel and _is_constant(channel.codes, steps.owner):
        steps = replace(steps, channel=None)
    if not times and len(values) > 1 and _rises_evenly(values[0], steps):
        steps = replace(steps, time=values.pop(0))
    return steps.gather(values)


def _steadiness(column: Column) -> float:
    """The share of rows whose cell is that of the row above."""
    return float(np.mean(np.diff(column.codes) == 0)) if len(column.codes) > 1 else 0


def _counts_steps(column: Column, keys: list[Column]) -> bool:
    """Whether the keys make series, of seven rows on average, that share its numbers and repeat none."""
    grid = column.grid
    shared = column.is_whole and 2 * column.count <= len(grid)
    runs = shared and 7 * (grid.numbering(keys).max() + 1) <= len(grid)
    return bool(runs and grid.numbering([*keys, column]).max() + 1 == len(grid))


def _names_channels(column: Column) -> bool:
    """Whether a column under `signal` or `sensor` names channels, and is not itself one."""
    if column.is_text or not column.is_discrete:
        return column.is_text
    counts = np.bincount(column.codes)
    return bool(counts.min() == counts.max() > 1)


def _seems_long(roles: Roles, keys: list[Column], times: list[Column], numeric: list[Column]) -> bool:
    few, numbered = len(numeric) <= _CHANNELS, roles.numbered
    if all(CHANNEL.fullmatch(c.words) for c in numbered or numeric) and (keys or times):
        return few or not all(c.is_text for c in times) or not numbered
    if numbered:
        # Columns such as x1, x2, x3 are channels if each series goes through the same times.
        timed = any(re.match(r"\W*(t|time)?[_ ]?\d", c.name, re.I) for c in numbered)
        shared = times and not times[0].is_text and 2 * times[0].count <= max(roles.grid.heights)
        return bool(keys and shared and few and not timed)
    if len(numeric) > 2 and all(CALENDAR.search(c.name.lower()) for c in numeric):
        return False
    if times or not keys:
        return bool(times)
    if sum(not c.is_discrete or _steadiness(c) < 0.5 for c in numeric) == 1:
        return True  # one measurement makes no series of a row
    in_runs = min(map(_steadiness, keys)) > 0.85  # of seven rows or more
    if few and (in_runs or any(_counts_steps(c, keys) for c in numeric)):
        raise DataError(
            f"{roles.grid.source}: each row may be a series of {len(numeric)} values, or one time step of as "
            f"many channels. For series, give --id-column none. For steps, give --id-column {keys[0].name}, "
            "and head any column of times `time`."
        )
    return False


def _label_candidates(roles: Roles, keys: list[Column], columns: list[Column]) -> list[Column]:
    owner, arms = roles.grid.numbering(keys), [c for c in keys if ARM.fullmatch(c.words)]
    discrete = [c for c in columns + arms if c.is_discrete and len(c.names) > 1]
    return [c for c in discrete if c.is_text or _is_constant(c.codes, owner)]


def _is_constant(values: np.ndarray, owner: np.ndarray) -> bool:
    """Whether the rows of each series agree."""
    some = np.empty(owner.max() + 1, values.dtype)
    some[owner] = values
    return np.array_equal(some[owner], values, equal_nan=True)


def _rises_evenly(column: Column, steps: Steps) -> bool:
    """As a time does, whatever its name."""
    track = refined(steps.owner, steps.channels[1])
    order = np.argsort(track, kind="stable")
    rises = np.diff(column.numbers[order])[np.diff(track[order]) == 0]
    return bool(len(rises) and rises.min() > 0 and np.ptp(rises) <= 0.01 * rises.min())
