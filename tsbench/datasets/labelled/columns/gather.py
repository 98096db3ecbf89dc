"""Gather rows into series, where each row is a time step or a channel."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsbench.datasets.labelled.columns.grid import Column, refined
from tsbench.datasets.tables.limits import check_size
from tsbench.progress import log

#: Rows that would make shorter series than this are no time steps.
SHORTEST = 3
STEP = re.compile(r"(t|time|step|s|x|v|att|sample)?[_ ]?(\d+)", re.I)
ASK_FOR_ID = "Name the columns that tell the series apart with --id-column."


@dataclass(frozen=True, eq=False)
class Gathered:
    series: np.ndarray | list[np.ndarray]
    #: The first row of each series.
    rows: np.ndarray
    channel_names: tuple[str, ...]
    label: Column
    #: The columns that tell the series apart, and those that went into them.
    keys: list[Column]
    taken: list[Column]


@dataclass(frozen=True, eq=False)
class Steps:
    """The series, channel and time of each row, in a table with a row per time step."""

    #: The columns that tell the series apart, beside the label.
    keys: list[Column]
    label: Column
    time: Column | None
    channel: Column | None

    @cached_property
    def times(self) -> np.ndarray | None:
        """None leaves the rows in the order of the file."""
        return _times(self.time) if self.time else None

    @cached_property
    def channels(self) -> tuple[list[str], np.ndarray]:
        return _channels(self.channel) if self.channel else ([""], np.zeros(len(self.label.grid), np.intp))

    @cached_property
    def keyed(self) -> np.ndarray:
        return self.label.grid.numbering(key.filled("id") for key in self.keys if not key.is_empty)

    @cached_property
    def owner(self) -> np.ndarray:
        """The series, in order of appearance. Where one clock runs through labels, each stretch is one."""
        labels, moments = self.label.filled("label").codes, self._moments(self.keyed)
        if self.times is not None and refined(moments, self.channels[1]).max() + 1 < len(labels):
            return _by_appearance(refined(self.keyed, labels))
        order, owner = np.argsort(moments, kind="stable"), np.empty_like(moments)
        owner[order] = np.r_[0, np.cumsum((np.diff(self.keyed[order]) != 0) | (np.diff(labels[order]) != 0))]
        return _by_appearance(owner)

    def _moments(self, owner: np.ndarray) -> np.ndarray:
        """Numbers for the steps of all series, in order of series and then of time."""
        if self.times is not None:
            return refined(owner, np.searchsorted(np.unique(self.times), self.times))
        track = refined(owner, self.channels[1])
        order, places = np.argsort(track, kind="stable"), np.empty_like(track)
        places[order] = np.arange(len(track)) - np.searchsorted(track[order], track[order])
        return refined(owner, places)

    def gather(self, columns: list[Column]) -> Gathered:
        grid, owner, (tracks, channels) = self.label.grid, self.owner, self.channels
        if self.time and self.times is None:
            log.info(
                "%s: the steps are taken in the file's order, as its times are not ISO 8601.", grid.source
            )
        moments = self._moments(owner)
        if self.time and (slots := refined(moments, channels)).max() + 1 < len(grid):
            firsts = _firsts(slots)[slots]
            row = np.argmax(firsts != np.arange(len(grid)))
            line = grid.sheets[grid.sheet_of[row]].table.lines[grid.own_rows[firsts[row]]]
            cause = f"its series has this time on line {line} already. {ASK_FOR_ID}"
            raise self.time.error(row, f"{cause} If the clock is too coarse, remove the column.")
        rows = _firsts(moments)  # one for each step
        # A step or two with a label of their own, among rows with the same ids, are a slip and no series.
        length, keyed = (np.bincount(own[rows])[own[rows]] for own in (owner, self.keyed))
        for row in rows[(length < SHORTEST) & (length < keyed)][:1]:
            cause = "the label differs from that of the steps around it. Correct it, or remove the row."
            raise self.label.error(row, cause)
        places = _places(owner[rows], None if self.times is None else self.times[rows])
        check_size(grid.source, (places[-1] + 1) * len(tracks) * len(columns))
        values = np.full((places[-1] + 1, len(tracks), len(columns)), np.nan)
        values[places[moments], channels] = grid.numbers(columns)
        cuts = places[np.flatnonzero(np.diff(owner[rows])) + 1]
        series = np.split(values.reshape(len(values), -1).T, cuts, axis=1)
        names = tuple(f"{track} {c.name * (len(columns) > 1)}".strip() for track in tracks for c in columns)
        taken = [column for column in (*columns, self.time, self.channel) if column]
        return Gathered(series, _firsts(owner), names, self.label, self.keys, taken + self.keys)


def _times(column: Column) -> np.ndarray | None:
    if not column.is_text:
        times = column.grid.numbers([column])[:, 0]
        for row in np.flatnonzero(np.isnan(times))[:1]:
            raise column.error(row, "the time is missing. Fill it in, or remove the row.")
        return times
    import pandas as pd

    names = column.filled("time").names
    if all(steps := list(map(STEP.fullmatch, names))):
        return np.array([float(step[2]) for step in steps if step])[column.codes]
    with suppress(ValueError):
        if re.fullmatch(r"(\d+ days? )?\d+:\d\d:[\d.]+", names[0]):
            return np.asarray(pd.to_timedelta(names).total_seconds())[column.codes]
        moments = pd.to_datetime(names, format="ISO8601", utc=True)
        return np.asarray((moments - moments.min()).total_seconds())[column.codes]
    return None  # 01/02/2024 can be either of two days


def _firsts(codes: np.ndarray) -> np.ndarray:
    """Where each of the numbers from 0 first stands."""
    firsts = np.full(codes.max() + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts


def _by_appearance(codes: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(_firsts(codes)))[codes]


def _channels(column: Column) -> tuple[list[str], np.ndarray]:
    """The channels' names in order of appearance, and the channel of each row."""
    codes = _by_appearance(column.filled("channel").codes)
    return column.at(_firsts(codes)).tolist(), codes


def _places(owner: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """Where each step goes when the series are laid end to end. A regular clock shows which are absent."""
    strides = np.ones(len(owner) - 1)
    if times is not None and (inside := np.diff(owner) == 0).any():
        rises = np.diff(times)[inside]
        single = np.rint(rises / np.quantile(rises, 0.5, method="lower")) == 1
        ticks = rises / rises[single].mean()  # times are rounded: at 30 Hz they rise by 0.033 or 0.034
        if (np.abs(ticks - np.maximum(1, np.rint(ticks))) < 0.25).all() and ticks.sum() <= 2 * len(ticks):
            strides[inside] = np.rint(ticks)
    return np.r_[0, np.cumsum(strides)].astype(np.intp)


def stacked(
    values: np.ndarray, keys: list[Column], channel: Column
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]] | None:
    """The series, first rows and channels of rows that each hold a channel, if each series has each once."""
    if not channel.is_discrete or "" in channel.names:
        return None
    owner, (names, channels) = _by_appearance(channel.grid.numbering(keys)), _channels(channel)
    slots = owner * len(names) + channels
    if len(names) < 2 or not (owner.max() + 1) * len(names) == len(slots) == len(np.unique(slots)):
        return None
    return values[np.argsort(slots)].reshape(-1, len(names), values.shape[1]), _firsts(owner), tuple(names)
