"""The recordings, decoded once into one flat array in the cache, with what names and labels its samples."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import numpy as np
import psutil

from tsbench.datasets.recordings.signals import NO_DATE, Annotations, Channel, Signals, said_once
from tsbench.errors import DataError
from tsbench.finding.building.growth import hand_on
from tsbench.finding.building.samples import write_channels
from tsbench.progress import Note, log, noted, progress, repeat
from tsbench.storage.arrays import ArrayWriter, CacheEntry, NoRoom, cached_entry, in_bytes, open_entry
from tsbench.storage.keys import code_digest, digest
from tsbench.storage.places import cache_folder, slug
from tsbench.subsequence.windows import Windows, windows_in

_OF_ARRAYS: "WeakKeyDictionary[Signals, Corpus]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Corpus:
    """Channels are numbered in the order of reading. Channel i is `samples[offsets[i] : offsets[i + 1]]`."""

    name: str
    #: Holds this corpus and every index over it.
    folder: Path
    #: Whether they outlast this run.
    kept: bool
    samples: np.ndarray
    offsets: np.ndarray
    #: The stretches of valid samples, as rows of (first, last + 1).
    runs: np.ndarray
    #: Each channel's record, name and sampling rate (NaN where unknown).
    records: np.ndarray
    names: np.ndarray
    rates: np.ndarray
    #: Each channel's clock time at sample 0 as ISO text, or "".
    start_times: np.ndarray
    #: The seconds of each sample of unevenly timed channels, and where each channel's begin: -1 if even.
    times: np.ndarray
    time_offsets: np.ndarray
    #: Annotations of every kind: their places in `samples`, ascending, and where they end.
    marks: np.ndarray
    mark_ends: np.ndarray
    mark_is_beat: np.ndarray
    #: For each, the positions in `symbols` of its symbol and of its note.
    mark_codes: np.ndarray
    symbols: np.ndarray
    #: The length of the separate segments that the channels consist of, if they do.
    segment: int | None
    #: The cache entries in use: the corpus's own, then those of its indexes.
    entries: list[CacheEntry]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def longest_runs(self) -> np.ndarray:
        """The most valid samples in a row, in each channel."""
        longest = np.zeros(len(self.sizes), np.int64)
        np.maximum.at(longest, self.channel_of(self.runs[:, 0]), self.runs[:, 1] - self.runs[:, 0])
        return longest

    @cached_property
    def mark_symbols(self) -> np.ndarray:
        return self.symbols[self.mark_codes[:, 0]]

    @cached_property
    def mark_notes(self) -> np.ndarray:
        return self.symbols[self.mark_codes[:, 1]]

    @cached_property
    def beats(self) -> np.ndarray:
        return self.marks[self.mark_is_beat]

    @cached_property
    def beat_codes(self) -> np.ndarray:
        return self.mark_codes[self.mark_is_beat, 0]

    @cached_property
    def beat_symbols(self) -> np.ndarray:
        return self.symbols[self.beat_codes]

    def channel_of(self, ids: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, ids, side="right") - 1

    def places(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that say where these samples are."""
        channels = self.channel_of(ids)
        starts = ids - self.offsets[channels]
        names = {"record": self.records[channels], "channel": self.names[channels]}
        return names | {"start": starts, "time_s": self.seconds(ids)}

    def seconds(self, ids: np.ndarray) -> np.ndarray:
        """The time of each sample after its channel's first: that of its own row. NaN without a rate."""
        channels = self.channel_of(ids)
        starts = ids - self.offsets[channels]
        seconds = starts / self.rates[channels]
        if len(self.times):
            uneven = self.time_offsets[channels] >= 0
            seconds[uneven] = self.times[(self.time_offsets[channels] + starts)[uneven]]
        return seconds

    def clock_times(self, ids: np.ndarray) -> np.ndarray:
        """The clock time of each sample as ISO text, to the millisecond, or "" where there is no clock."""
        texts, channels = np.full(len(ids), "", object), self.channel_of(ids)
        for number in np.unique(channels) if any(self.start_times) else ():
            seconds = self.seconds(ids[own := channels == number])
            if self.start_times[number] and not np.isnan(seconds).any():
                texts[own] = _clock_texts(datetime.fromisoformat(self.start_times[number]), seconds)
        return texts

    def sample_at(self, number: int, seconds: float) -> int:
        """The sample of a channel that is nearest to a time after its first. It may lie past the end."""
        times = self._times_of(number)
        if times is None or seconds > times[-1]:
            last, at = (0, 0.0) if times is None else (len(times) - 1, times[-1])
            return last + int((seconds - at) * self.rates[number] + 0.5)
        after = int(times.searchsorted(seconds))
        return after - bool(after and seconds - times[after - 1] < times[after] - seconds)

    def _times_of(self, number: int) -> np.ndarray | None:
        first = self.time_offsets[number]
        return None if first < 0 else self.times[first : first + self.sizes[number]]

    def channel(self, number: int) -> Channel:
        """A channel as it was read, with read-only values."""
        first, stop = self.offsets[number : number + 2]
        own = slice(*self.marks.searchsorted([first, stop]))
        places, durations = self.marks[own] - first, self.mark_ends[own] - self.marks[own]
        marks = places, self.mark_symbols[own], self.mark_is_beat[own], self.mark_notes[own], durations
        return Channel(
            self.records[number],
            self.names[number],
            None if np.isnan(self.rates[number]) else float(self.rates[number]),
            self.samples[first:stop],
            annotations=Annotations.of(*marks) if len(places) else None,
            start_time=datetime.fromisoformat(start) if (start := self.start_times[number]) else None,
            times=self._times_of(number),
        )

    def windows(self, length: int, channels: Sequence[int] | np.ndarray | None = None) -> Windows:
        """The windows of the numbered channels, or of all. It is an error if there is none."""
        runs, longest = self.runs, self.longest_runs
        if channels is not None:
            runs = runs[np.isin(self.channel_of(runs[:, 0]), channels)]
            longest = longest[np.asarray(channels)]
        windows = windows_in(self.samples, runs, length)
        if not windows.count:
            raise DataError(
                f"No window of {length:,} samples fits in {self.name}: its longest stretch of valid samples "
                f"has {longest.max():,}. Use a shorter length."
            )
        if short := int((longest < length).sum()):
            log.warning(
                f"Skipped {short:,} of {len(longest):,} channels: too short for a window of {length:,}."
            )
        return windows

    def index_entry(
        self,
        kind: str,
        windows: Windows,
        settings: object,
        build: Callable[[ArrayWriter], Any],
        *,
        version: object,
        size: int,
        memory: int,
    ) -> CacheEntry:
        """The arrays of an index, from the cache. To build them takes `size` bytes of disk and `memory`."""
        what = f"The {kind} index of {self.name}"

        def checked(writer: ArrayWriter) -> Any:
            if memory > (free := psutil.virtual_memory().available):
                raise NoRoom(
                    f"{what} needs {in_bytes(memory)} of memory to build, and {in_bytes(free)} is free. "
                    "Close other programs, or use fewer jobs."
                )
            return build(writer)

        folder = self.folder / f"{kind}-{windows.length}-{digest(windows.spans, settings)[:12]}"
        in_use = [entry.folder for entry in self.entries]
        entry = cached_entry(folder, version, checked, what=what, size=size, keep=self.kept, in_use=in_use)
        self.entries.append(entry)
        return entry

    def preload(self) -> None:
        """Read the entries in use into memory, if they leave half of it free."""
        if 2 * sum(entry.size for entry in self.entries) < psutil.virtual_memory().available:
            for entry in self.entries:
                entry.preload()

    def index_entries(self, kind: str, length: int, version: object) -> list[CacheEntry]:
        """The sound indexes of this kind and length that the cache holds."""
        entries = (open_entry(folder, version) for folder in self.folder.glob(f"{kind}-{length}-*"))
        return [entry for entry in entries if entry]


def _clock_texts(start: datetime, seconds: np.ndarray) -> np.ndarray:
    microseconds = np.rint(seconds * 1e6).astype(np.int64) + 500  # the text cuts off what it does not show
    moments = np.datetime64(start.replace(tzinfo=None), "us") + microseconds
    dated, zone = start.date() != NO_DATE, start.isoformat(timespec="seconds")[19:]
    texts = np.datetime_as_string(moments, "ms").tolist()
    return np.array([(text if dated else text[11:]) + zone for text in texts], object)


def open_corpus(signals: Signals, keep: bool = False) -> Corpus:
    """The corpus of these recordings. Only records that are new or have changed are decoded.

    That of the caller's arrays lasts only as long as they do, unless the caller asks to `keep` it.
    """
    keep |= not signals.in_memory
    if not keep and signals in _OF_ARRAYS:
        return replace(_OF_ARRAYS[signals], entries=_OF_ARRAYS[signals].entries[:1])
    checksums, files = signals.record_checksums(), signals.files
    home = files and os.path.realpath(os.path.commonpath(files) if len(signals.records) > 1 else files[0])
    prefix = f"{slug(signals.name) or 'signals'}-{digest(signals.name, home, signals.options)[:8]}"
    version = code_digest(__name__, "tsbench.datasets.recordings.lookup")
    folder = cache_folder("indexes", f"{prefix}-{digest(list(checksums.values()), version)[:16]}")
    held = {other: open_entry(other / "samples", version) for other in folder.parent.glob(f"{prefix}-*")}
    if (entry := held.get(folder)) and entry.facts["checksums"] != checksums:  # read while its files changed
        folder = folder.with_name(f"{prefix}-{uuid4().hex[:16]}")
    held.pop(folder, None)
    before = next((_corpus(signals, other, entry, keep) for other, entry in held.items() if entry), None)
    known = before.entries[0].facts if before else {"checksums": {}, "notes": {}}
    unread = {record for record, _ in checksums.items() & known["checksums"].items()}
    notes: dict[str, list[Note]] = {}

    def build(writer: ArrayWriter) -> Any:
        for index in folder.glob("[!.]*-*"):  # of samples that are gone
            shutil.rmtree(index, ignore_errors=True)
        facts = write_channels(
            signals.name, _channels(signals, before, unread, notes), writer, signals.segment
        )
        now = signals.record_checksums() if keep else checksums
        if now != checksums:
            log.warning(f"{signals.name} changed while it was read. The search goes on with what was read.")
        said = {record: (notes if record in notes else known["notes"])[record] for record in checksums}
        return facts | {"checksums": dict(checksums.items() & now.items()), "notes": said}

    entry = cached_entry(
        folder / "samples", version, build, what=f"The working copy of {signals.name}", keep=keep
    )
    corpus = _corpus(signals, folder, entry, keep)
    with said_once(set()):  # for the records that were not read now
        repeat(note for record, own in entry.facts["notes"].items() if record not in notes for note in own)
    if before and keep:
        hand_on(before, corpus, unread)
    for other in held if keep else ():
        shutil.rmtree(other, ignore_errors=True)
    if not keep:
        _OF_ARRAYS[signals] = replace(corpus, entries=[entry])
    return corpus


def _corpus(signals: Signals, folder: Path, entry: CacheEntry, keep: bool) -> Corpus:
    text = {key: np.array(entry.facts[key], object) for key in ("records", "names", "symbols", "start_times")}
    return Corpus(
        signals.name, folder, keep, segment=signals.segment, entries=[entry], **entry.arrays, **text
    )


def _channels(
    signals: Signals, before: Corpus | None, unread: set[str], notes: dict[str, list[Note]]
) -> Iterator[Channel]:
    """Every channel: those of the `unread` records from the corpus that the same files made `before`."""
    numbers = defaultdict(list)
    for number, record in enumerate(before.records if before else ()):
        numbers[record].append(number)
    with progress(f"Reading {signals.name}", len(signals.readers), "record") as bar:
        for record in signals.readers:
            if before and record in unread:
                yield from map(before.channel, numbers[record])
            else:
                with noted() as notes[record]:
                    channels = signals.read(record)
                yield from (replace(channel, record=record) for channel in channels)
            bar.update()
