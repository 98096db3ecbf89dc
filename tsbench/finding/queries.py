"""Queries: a place in a record or a run of values, at a known or unknown sampling rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real

import numpy as np

from tsbench.datasets.recordings.signals import Channel
from tsbench.distances.kernels.normalise import normalise
from tsbench.errors import DataError, UsageError, unknown_name
from tsbench.finding.anchors import salient
from tsbench.finding.channels import spelled
from tsbench.finding.corpus import Corpus
from tsbench.finding.labels import Marks, marks_of
from tsbench.finding.patterns.joined import JOIN, check_in_step, check_parts, parts_of
from tsbench.finding.times import Duration, sample_at, tell_elapsed, to_samples
from tsbench.subsequence.paces import stretched
from tsbench.subsequence.windows import check_length, clean


@dataclass(frozen=True, eq=False)
class Query:
    name: str
    #: Z-normalised. With several channels, each has a row.
    values: np.ndarray
    #: NaN when unknown, as in a corpus.
    fs: float
    #: The offset of a hit's event, at which its `label` is read.
    anchor: int
    channel: str | None = None
    #: Its own window's id, if it is a place in the recordings.
    place: int | None = None
    #: The annotation at its anchor, if that is where the anchor comes from.
    label: str = ""
    #: The name under which it competes with other examples, if it does.
    example: str = ""
    #: The names of its several channels, if they are known.
    joined: tuple[str, ...] = ()

    @property
    def length(self) -> int:
        return self.values.shape[-1]

    @property
    def channel_count(self) -> int:
        return self.values.size // self.length


def query_from_values(
    values: object, fs: float | None, name: str = "query", channel: str | None = None
) -> Query:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise UsageError("A query is an array of numbers, or a place such as '208:MLII@1221.6s'.") from None
    if array.ndim != 1:
        raise UsageError(f"A query must be 1-D, and this one has the shape {array.shape}.")
    if fs is not None and not (isinstance(fs, Real) and 0 < fs < np.inf):
        raise UsageError(f"The query's sampling rate must be a positive number, not {fs!r}.")
    check_length(len(array))
    if not (finite := np.isfinite(array)).all():
        raise DataError(
            f"Sample {finite.argmin():,} of the query {name!r} is missing or invalid. Choose one with no gap."
        )
    shape = normalise(clean(array, "The query"))
    return Query(name, shape, fs or np.nan, salient(shape), channel)


def stacked(parts: Sequence[Query], name: str) -> Query:
    """One query, of which these are the channels."""
    first = parts[0]
    if len({(part.length, repr(part.fs)) for part in parts}) > 1:
        raise DataError(f"The channels of the query {name!r} differ in length or rate. Cut them alike.")
    if len(parts) == 1:
        return first
    values, names = np.stack([part.values for part in parts]), tuple(part.channel or "" for part in parts)
    anchor = first.anchor if first.label else salient(values)
    return replace(first, name=name, values=values, anchor=anchor, channel=None, joined=names * all(names))


def query_from_channel(source: Channel, name: str, length: int) -> Query:
    """The first samples of a channel that was read as a query. A column's number names no channel."""
    channel = None if source.name.isdigit() else source.name
    query = query_from_values(source.values[:length], source.fs, name, channel)
    if source.beats is None:
        return query
    places, symbols = source.beats
    return _annotated(query, Marks(np.zeros(1), places, places + 1, np.asarray(symbols, object)), 0)


def query_from_place(corpus: Corpus, text: str, length: Duration | None, counted_at: float = np.nan) -> Query:
    """The window at `RECORD:CHANNEL@START`. A record or channel may be left out if it is the only one.

    A length in samples counts those of the query's channel, unless it is `counted_at` another rate.
    """
    where, at, when = text.rpartition("@")
    if not at:
        raise UsageError(f"The query {text!r} is not a place such as 208:MLII@1221.6s.")
    numbers = channels_at(corpus, where)
    tell_elapsed(corpus, numbers[:1], when)
    start = sample_at(corpus, numbers[0], when, "query's start")
    return query_at(corpus, numbers, start, length_in(corpus, numbers[0], length, counted_at))


def length_in(corpus: Corpus, channel: int, length: Duration | None, counted_at: float = np.nan) -> int:
    """The samples in a window of this channel."""
    if length is None and corpus.segment is None:
        raise UsageError("A place needs a length: add --length, in samples (216) or seconds (0.6s).")
    fs = corpus.rates[channel]
    count = to_samples(length if length is not None else corpus.segment or 0, fs, "length")
    if not np.isnan(fs / counted_at):
        count = int(count * fs / counted_at + 0.5)
    check_length(count)
    return count


def query_at(corpus: Corpus, channels: Sequence[int], start: int, count: int) -> Query:
    """The `count` samples from `start` in some channels of a record."""
    check_in_step(corpus, channels)
    name = f"{corpus.records[channels[0]]}:{JOIN.join(corpus.names[list(channels)])}@{start}"
    return stacked([_cut(corpus, channel, start, count) for channel in channels], name)


def _cut(corpus: Corpus, channel: int, start: int, count: int) -> Query:
    name = f"{corpus.records[channel]}:{corpus.names[channel]}"
    fs, size = float(corpus.rates[channel]), corpus.sizes[channel]
    if start < 0:
        raise UsageError(f"The query would start before {name} does. Start later.")
    if start + count > size:
        duration = "" if np.isnan(fs) else f" ({size / fs:,.1f} s)"
        raise UsageError(
            f"The query would end at sample {start + count:,}, and {name} has {size:,}{duration}. "
            "Start earlier, or shorten it."
        )
    place = int(corpus.offsets[channel]) + start
    values = corpus.samples[place : place + count]
    query = query_from_values(values, None, f"{name}@{start}", corpus.names[channel])
    return _annotated(replace(query, fs=fs, place=place), marks_of(corpus, count)[0], place)


def _annotated(query: Query, marks: Marks, start: int) -> Query:
    """The query with its anchor on its most central mark, if it holds one."""
    if (anchor := marks.central(start, query.length)) is None:
        return query
    return replace(query, anchor=anchor, label=str(marks.texts[np.searchsorted(marks.ids, start + anchor)]))


def channels_at(corpus: Corpus, where: str) -> list[int]:
    """The numbers of the channels that `RECORD:CHANNEL` or `RECORD:ONE+ANOTHER` names."""
    where, records = where.strip(), list(dict.fromkeys(corpus.records))
    # Either name may hold a colon itself.
    readings = [(where, ""), *((where[:i], where[i + 1 :]) for i, mark in enumerate(where) if mark == ":")]
    if len(records) == 1 and parts_of(where, list(corpus.names)):
        readings.append(("", where))
    for record, channel in readings:
        if found := spelled(record, records) or (records if not record and len(records) == 1 else []):
            numbers = np.flatnonzero(corpus.records == found[0])
            names = list(corpus.names[numbers])
            if not channel and len(names) > 1:
                raise UsageError(
                    f"Record {found[0]} has the channels {', '.join(names)}. "
                    f"Name one, as in {found[0]}:{names[0]}@..."
                )
            meant = check_parts(channel, names, f"channel of record {found[0]}") if channel else names
            return [int(numbers[names.index(name)]) for name in meant]
    if not where.partition(":")[0]:
        raise UsageError(
            f"{corpus.name} has several records. Name one, as in {records[0]}:{corpus.names[0]}@..."
        )
    raise unknown_name("record", where.partition(":")[0], records)


def lengths_at(query: Query, corpus: Corpus, channels: np.ndarray) -> np.ndarray:
    """How many samples the query lasts in each channel. One known rate and one unknown is an error."""
    rates = corpus.rates[channels]
    if (odd := np.isnan(rates) != np.isnan(query.fs)).any():
        number = channels[odd.argmax()]
        name = f"{corpus.records[number]}:{corpus.names[number]}"
        if np.isnan(query.fs):
            remedy = "--query-fs" if query.place is None else "--fs"
            cause = f"{name} is sampled at {corpus.rates[number]:g} Hz, and the query's rate is unknown"
        else:
            remedy, cause = (
                "--fs",
                f"The query is sampled at {query.fs:g} Hz, and the rate of {name} is unknown",
            )
        raise UsageError(f"{cause}. Give it with {remedy}.")
    return np.floor(query.length * np.nan_to_num(rates / query.fs, nan=1) + 0.5).astype(np.int64)


def resampled(query: Query, fs: float, length: int) -> Query:
    """The query as `length` samples at the rate `fs`, filtered against aliasing."""
    if length == query.length:
        return query
    check_length(length)
    from scipy.signal import resample_poly

    ratio = Fraction(fs / query.fs).limit_denominator(10 * query.length)
    values = resample_poly(query.values, ratio.numerator, ratio.denominator, axis=-1, padtype="antireflect")
    values = values.take(np.arange(length), axis=-1, mode="clip")
    anchor = min(round(query.anchor * ratio), length - 1)
    return replace(query, values=normalise(values), fs=fs, anchor=anchor, place=None)


def at_pace(query: Query, length: int) -> Query:
    """The query drawn out or pressed together to `length` samples, at its own rate."""
    anchor = int(query.anchor * (length - 1) / (query.length - 1) + 0.5)
    return replace(query, values=stretched(query.values, length), anchor=anchor)
