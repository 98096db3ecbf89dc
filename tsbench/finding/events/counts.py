"""How many events there are in each record and each hour, and how they agree with the annotations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsbench.finding.channels import some_of
from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import marks_of
from tsbench.finding.times import Duration, Period, to_samples
from tsbench.progress import log
from tsbench.subsequence.windows import windows_in

#: How far an event may be from its annotation: the match window of ANSI/AAMI EC57, and of WFDB's `bxb`.
TOLERANCE = "150ms"
_HOUR = 3600
#: A rate that may be too low by more than this share gets a warning.
_BLIND = 0.02


def counts_table(
    corpus: Corpus, kinds: list[Kind], period: Period, length: int, tolerance: Duration | None = None
) -> pd.DataFrame:
    """A row for each kind in each channel where it was sought. `length` is that of the windows."""
    tables = []
    for kind in kinds:
        channels, firsts, lasts = _watched(corpus, kind.channels, period)
        hours = np.bincount(channels, lasts - firsts, len(corpus.sizes))[kind.channels] / _HOUR
        hours = np.where(np.isnan(corpus.rates[kind.channels]), np.nan, hours)
        count = _by_channel(corpus, kind.ids, kind.channels)
        columns = _names(corpus, kind, kind.channels) | _rates(count, hours)
        tables.append(pd.DataFrame(columns | _scores(corpus, kind, count, period, length, tolerance)))
    return pd.concat(tables, ignore_index=True).astype({"annotated": "Int64", "matched": "Int64"})


def hourly_table(corpus: Corpus, kinds: list[Kind], period: Period) -> pd.DataFrame:
    """A row for each kind, channel and hour since the record's start in which something was searched."""
    tables = []
    for kind in kinds:
        channels, firsts, lasts = _watched(
            corpus, kind.channels[~np.isnan(corpus.rates[kind.channels])], period
        )
        # Each stretch is cut at the full hours. The margin keeps rounding from opening another.
        earliest = (firsts // _HOUR).astype(np.int64)
        pieces = np.maximum(np.ceil(lasts / _HOUR - 1e-9).astype(np.int64) - earliest, 1)
        stretch = np.repeat(np.arange(len(pieces)), pieces)
        hour = earliest[stretch] + np.arange(len(stretch)) - (np.cumsum(pieces) - pieces)[stretch]
        seconds = np.minimum(lasts[stretch], (hour + 1) * _HOUR) - np.maximum(firsts[stretch], hour * _HOUR)
        slots, which = np.unique(channels[stretch] << 32 | hour, return_inverse=True)
        times = corpus.seconds(kind.ids)
        timed = ~np.isnan(times)
        events = corpus.channel_of(kind.ids[timed]) << 32 | (times[timed] // _HOUR).astype(np.int64)
        count = np.bincount(np.searchsorted(slots, events, "right") - 1, minlength=len(slots))
        channels, hour = slots >> 32, slots & 0xFFFFFFFF
        columns = {"hour": hour, "clock_time": _clocks(corpus, channels, hour)}
        rates = _rates(count, np.bincount(which, seconds, len(slots)) / _HOUR)
        tables.append(pd.DataFrame(_names(corpus, kind, channels) | columns | rates))
    return pd.concat(tables, ignore_index=True)


def tell_blind(corpus: Corpus, period: Period, length: int, channels: Sequence[int] | np.ndarray) -> None:
    """Warn of counted time in which no event can be found. A few samples show whether a window is flat."""
    runs, count = period.runs(corpus, channels), len(corpus.sizes)
    firsts, stops = windows_in(corpus.samples, runs, length).pieces(length).T
    flat = np.arange(len(firsts))
    for offset in np.linspace(1, length - 1, 16).astype(int):
        flat = flat[corpus.samples[firsts[flat] + offset] == corpus.samples[firsts[flat]]]
    stops[flat] = firsts[flat]
    seen = np.bincount(corpus.channel_of(firsts), stops - firsts, count) + length  # any record has its ends
    blind = 1 - _share(seen, np.bincount(corpus.channel_of(runs[:, 0]), np.diff(runs)[:, 0], count))
    if len(worst := np.flatnonzero((blind > _BLIND) & ~np.isnan(corpus.rates))):
        where = some_of(f"{blind[c]:.0%} of {corpus.records[c]}:{corpus.names[c]}" for c in worst)
        log.warning(
            f"per_hour may be too low: the signal is flat, or too near a gap for a window, in {where}."
        )


def matched(
    events: np.ndarray, references: np.ndarray, lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    """The references that get an event of their own, from `lowest` to `highest`. All four ascend.

    Giving each the earliest event that is still free makes as many pairs as there can be.
    """
    firsts, stops = np.searchsorted(events, lowest), np.searchsorted(events, highest, "right")
    near = np.flatnonzero(firsts < stops)
    paired, free = [], 0
    for row, first, stop in zip(near.tolist(), firsts[near].tolist(), stops[near].tolist(), strict=True):
        if (taken := max(first, free)) < stop:
            paired.append(row)
            free = taken + 1
    return references[np.array(paired, np.int64)]


def _scores(
    corpus: Corpus, kind: Kind, count: np.ndarray, period: Period, length: int, tolerance: Duration | None
) -> dict[str, np.ndarray]:
    """Empty for a channel that has no annotations of events."""
    labelling, others = marks_of(corpus, length)
    references = np.union1d(labelling.named(*kind.reference).ids, others.named(*kind.reference).ids)
    marked = _by_channel(corpus, labelling.ids, kind.channels) + _by_channel(
        corpus, references, kind.channels
    )
    scored = (marked > 0) & bool(kind.reference)
    bounds = np.array([period.bounds(corpus, channel) for channel in kind.channels])
    watched = period.runs(corpus, kind.channels).ravel()
    references = references[np.searchsorted(watched, references, "right") % 2 == 1]
    if kind.left_out is not None:
        references = references[np.abs(references - kind.left_out) > length // 4]
    row = np.searchsorted(kind.channels, corpus.channel_of(references))
    reach = np.array([_reach(tolerance, fs, length) for fs in corpus.rates[kind.channels]])[row]
    limits = (
        np.maximum(references - reach, bounds[row, 0]),
        np.minimum(references + reach, bounds[row, 1] - 1),
    )
    annotated, pairs = (
        np.where(scored, _by_channel(corpus, ids, kind.channels), np.nan)
        for ids in (references, matched(kind.ids, references, *limits))
    )
    return {
        "reference": np.where(scored, " ".join(kind.reference), ""),
        "annotated": annotated,
        "matched": pairs,
        "sensitivity": _share(pairs, annotated),
        "positive_predictivity": _share(pairs, count),
    }


def _reach(tolerance: Duration | None, fs: float, length: int) -> int:
    if tolerance is None and np.isnan(fs):
        return length // 4
    return to_samples(TOLERANCE if tolerance is None else tolerance, fs, "tolerance")


def _watched(
    corpus: Corpus, channels: np.ndarray, period: Period
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stretches of valid samples in the period: each one's channel, and when it begins and ends."""
    runs = period.runs(corpus, channels)
    numbers = corpus.channel_of(runs[:, 0])
    return numbers, corpus.seconds(runs[:, 0]), corpus.seconds(runs[:, 1] - 1) + 1 / corpus.rates[numbers]


def _clocks(corpus: Corpus, channels: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """The clock time at which each hour begins."""
    starts = [corpus.sample_at(channel, hour * _HOUR) for channel, hour in zip(channels, hours, strict=True)]
    return corpus.clock_times(
        corpus.offsets[channels] + np.minimum(np.array(starts, np.int64), corpus.sizes[channels] - 1)
    )


def _by_channel(corpus: Corpus, ids: np.ndarray, channels: np.ndarray) -> np.ndarray:
    return np.diff(np.searchsorted(ids, corpus.offsets))[channels]


def _names(corpus: Corpus, kind: Kind, channels: np.ndarray) -> dict[str, np.ndarray]:
    names = np.full(len(channels), kind.name, object)
    return {"record": corpus.records[channels], "channel": corpus.names[channels], "example": names}


def _rates(count: np.ndarray, hours: np.ndarray) -> dict[str, np.ndarray]:
    return {"count": count, "hours": hours, "per_hour": _share(count, hours)}


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
