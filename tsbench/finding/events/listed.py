"""Events from a table that `find` or `discover` gave."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsbench.errors import DataError, UsageError
from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.patterns.joined import parts_of
from tsbench.output.tables import unguarded
from tsbench.progress import log

#: A run's folder stands for the first of these that it holds.
_FILES = ("hits.csv", "events.csv")
#: The first of these columns that has a value names an event.
_NAMES = {"example": "{}", "shape": "shape {}", "query": "{}"}


def events_file(events: Any) -> Path | None:
    if not isinstance(events, str | os.PathLike):
        return None
    path = Path(events).expanduser()
    for file in (path, *(path / name for name in _FILES)):
        if file.is_file():
            return file
    raise DataError(f"There is no table of events at {path}. Give the folder of a run, or its hits.csv.")


def read_events(events: Any) -> pd.DataFrame:
    """A DataFrame or a CSV file, as the columns `record`, `channel`, `event` and `name`."""
    source = "The table of events"
    if file := events_file(events):
        source = str(file)
        try:
            events = pd.read_csv(
                file,
                sep=None,
                engine="python",
                dtype=str,
                na_filter=False,
                encoding="utf-8-sig",
                skipinitialspace=True,
            )
        except (ValueError, csv.Error) as error:
            raise DataError(f"{file} cannot be read as the CSV file of a run: {error}") from error
    if not isinstance(events, pd.DataFrame):
        raise UsageError("The events must be a table that find or discover gave, or the path of one.")
    table = events.rename(columns=lambda name: str(name).strip().lower())
    table = table.loc[:, table.columns.isin(["record", "channel", "event", *_NAMES])].astype(object)
    table = table.where(table.notna(), "").map(lambda cell: unguarded(str(cell)))
    if not {"record", "channel", "event"} <= set(table):
        raise DataError(
            f"{source} needs the columns record, channel and event at its top, as find and discover give it."
        )
    table = table[(table[["record", "channel", "event"]] != "").any(axis=1)]
    samples = pd.to_numeric(table["event"], errors="coerce")
    if (wrong := samples % 1 != 0).any():
        raise DataError(
            f"{source} has the event {table['event'][wrong].iloc[0]!r}, which is no sample's number."
        )
    names = pd.Series("", table.index, object)
    for column in filter(table.__contains__, _NAMES):
        names = names.where((names != "") | (table[column] == ""), table[column].map(_NAMES[column].format))
    where = {column: table[column].astype(str).str.strip() for column in ("record", "channel")}
    return pd.DataFrame(where | {"event": samples.astype(np.int64), "name": names})


def kinds_in(corpus: Corpus, events: pd.DataFrame, channels: np.ndarray) -> list[Kind]:
    """Every name of the table, with those of its events that lie in these channels of one record."""
    ids, drawn = np.full(len(events), -1), list(corpus.names[channels])
    names = list(corpus.names[corpus.records == corpus.records[channels[0]]])
    shown = {}
    for text in events["channel"].unique():  # of joined channels, the last that is drawn gets the events
        parts = parts_of(text, names) or []
        shown[text] = next((name for name in drawn[::-1] if name in parts), text)
    events = events.assign(channel=events["channel"].map(shown))
    for channel in channels:
        own = events["event"].between(0, corpus.sizes[channel] - 1)
        for column, name in (("record", corpus.records[channel]), ("channel", corpus.names[channel])):
            own &= events[column] == name
        ids[own] = corpus.offsets[channel] + events["event"][own]
    if len(events) and (ids < 0).all():
        record, channel = events.iloc[0][["record", "channel"]]
        log.warning(f"None of the events is in the channels shown. The first is in {record}:{channel}.")
    return [
        Kind(str(name) or "hits", np.sort(ids[rows][ids[rows] >= 0]), channels, named=bool(name))
        for name, rows in events.groupby("name", sort=False).indices.items()
    ]
