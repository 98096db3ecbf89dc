"""Recordings for subsequence search, read one record at a time."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.errors import DataError, unknown_name
from tsbench.progress import log
from tsbench.storage.keys import digest
from tsbench.storage.staleness import content_digests

#: The date of a start time whose file gives only the time of day.
NO_DATE = date(1900, 1, 1)


class NoRecording(DataError):
    """The file is sound, but holds something else. In a folder, it is skipped."""


@dataclass(frozen=True, eq=False)
class Annotations:
    """The marks on a channel, of every kind, in order of time. Each array has one item a mark."""

    #: Sample numbers at the channel's rate. A mark may lie outside the signal.
    samples: np.ndarray
    #: What a mark is: a WFDB symbol such as "V" or "+", or the text of an EDF+ or a device's mark.
    symbols: np.ndarray
    is_beat: np.ndarray
    #: WFDB's note beside the symbol, such as the rhythm "(VFL" beside "+". Otherwise "".
    notes: np.ndarray
    #: In samples. 0 for an instant.
    durations: np.ndarray

    @classmethod
    def of(
        cls, samples: Any, symbols: Any, is_beat: Any = False, notes: Any = "", durations: Any = 0
    ) -> "Annotations":
        """From marks in any order. One value serves for all, and samples are rounded."""
        order = np.argsort(samples, kind="stable")
        columns = (
            np.rint(samples).astype(np.int64),
            np.asarray(symbols, str),
            np.asarray(is_beat, bool),
            np.asarray(notes, str),
            np.rint(durations).astype(np.int64),
        )
        return cls(*(np.broadcast_to(column, order.shape)[order] for column in columns))

    @classmethod
    def of_columns(cls, columns: list[np.ndarray], samples: np.ndarray) -> "Annotations | None":
        """A mark for each run of one value in columns of cells at these samples. Empty, 0 and -1 are none."""
        marks = []
        for cells in columns:
            starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
            for first, last in zip(starts, np.append(starts[1:], len(cells)) - 1, strict=True):
                if (symbol := str(cells[first]).removesuffix(".0")) not in ("", "0", "-1"):
                    lasts = samples[last] - samples[first] + (last > first)
                    marks.append((samples[first], symbol, False, "", lasts))
        return cls.of(*zip(*marks, strict=True)) if marks else None


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal of one record. `values` is a 1-D float array, with NaN at each invalid sample."""

    record: str
    name: str
    fs: float | None
    values: np.ndarray
    #: The annotated beats: ascending sample numbers at this channel's rate, and the symbol of each.
    #: It follows from `annotations` where those are given, and they from it where they are not.
    beats: tuple[np.ndarray, np.ndarray] | None = None
    annotations: Annotations | None = None
    #: The clock time of sample 0, with a zone if the file gives one. A time of day alone is on `NO_DATE`.
    start_time: datetime | None = None
    #: Each sample's seconds after sample 0, never falling, where they are not `sample / fs`.
    times: np.ndarray | None = None
    #: Whether it was a row of its table or array, and not a column.
    in_row: bool = False

    def __post_init__(self) -> None:
        if (marks := self.annotations) is not None:
            beats = marks.samples[marks.is_beat], marks.symbols[marks.is_beat]
            vars(self).update(beats=beats if len(beats[0]) else None)
        elif self.beats is not None:
            vars(self).update(annotations=Annotations.of(*self.beats, is_beat=True))


@dataclass(frozen=True, eq=False)
class Signals:
    """A named set of records. Nothing is decoded until it is asked for, and nothing decoded is kept."""

    name: str
    #: Each record's name, and the function that reads its channels.
    readers: Mapping[str, Callable[[], list[Channel]]] = field(repr=False)
    #: All that decides the values besides the files: reading options, a seed, a digest of arrays.
    options: tuple[object, ...] = field(default=(), repr=False)
    #: The files behind each record.
    sources: Mapping[str, tuple[Path, ...]] = field(default_factory=dict, repr=False)
    #: When set, each channel is a run of separate segments of this length, and `beats` holds each
    #: segment's start and class.
    segment: int | None = None
    #: Whether the records are arrays of the caller, of which no copy is kept unasked.
    in_memory: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file for own in self.sources.values() for file in own)

    @property
    def records(self) -> tuple[str, ...]:
        return tuple(self.readers)

    def read(self, record: str) -> list[Channel]:
        if record not in self.readers:
            raise unknown_name("record", record, self.readers)
        return self.readers[record]()

    def channels(self) -> Iterator[Channel]:
        """Every channel of every record, with one record in memory at a time."""
        for reader in self.readers.values():
            yield from reader()

    def record_checksums(self) -> dict[str, str]:
        """A digest of what each record is read from, as the files are now, the same on every machine."""
        contents, how = content_digests(self.files), digest(self.options)
        return {
            record: digest(record, how, [contents[file] for file in self.sources.get(record, ())])
            for record in self.readers
        }

    @property
    def checksum(self) -> str:
        return digest(list(self.record_checksums().values()))


def distinct_names(names: list[str]) -> list[str]:
    """Names that tell channels apart: a nameless one gets its position, and a repeat gets `-2`, `-3`."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names):
        base = given.strip() or str(position)
        options = (base if number == 1 else f"{base}-{number}" for number in count(1))
        taken[next(name for name in options if name not in taken)] = None
    return list(taken)


@contextmanager
def said_once(said: set[str]) -> Iterator[None]:
    """Of the files of a folder that are read alike, only the first says how."""

    def is_news(note: logging.LogRecord) -> bool:
        # Neither the file's name counts, nor the last digits of a rate.
        news = (text := re.sub(r"^.*?: |[\d.]{5,} Hz", "", note.getMessage())) not in said
        said.add(text)
        return news

    log.addFilter(is_news)
    try:
        yield
    finally:
        log.removeFilter(is_news)
