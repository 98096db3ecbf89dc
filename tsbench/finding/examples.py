"""What a user gives as `query`: places, annotations, files and arrays, with or without names."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.arguments import listed
from tsbench.datasets.recordings.folders import record_path
from tsbench.datasets.recordings.lookup import read_queries
from tsbench.datasets.recordings.signals import Channel
from tsbench.distances.kernels.normalise import normalise
from tsbench.errors import DataError, UsageError, unknown_name
from tsbench.finding.anchors import same_instant
from tsbench.finding.channels import Names, by_record, spelled
from tsbench.finding.corpus import Corpus
from tsbench.finding.filtering import Band
from tsbench.finding.labels import Marks, marks_of
from tsbench.finding.patterns.joined import JOIN, joined_in
from tsbench.finding.queries import (
    Query,
    channels_at,
    length_in,
    query_at,
    query_from_channel,
    query_from_place,
    stacked,
)
from tsbench.finding.times import Duration, to_samples
from tsbench.finding.typical import representatives, sampled
from tsbench.progress import log
from tsbench.subsequence.windows import shared_runs, windows_in

#: An annotation stands for so many examples, chosen from so many of its occurrences.
TYPICAL, CONSIDERED = 5, 200
#: Rows this short, and more of them than that, are the samples of several channels rather than queries.
_CHANNELS = 16
_NAMED = re.compile(r"\s*([^=@]*[^=@\s])\s*=\s*(.*)", re.DOTALL)
_A_TIME = re.compile(r"[-+.\d]|$")


@dataclass(frozen=True, eq=False)
class Sought:
    """One thing that was asked for: a place as it was typed, or the queries in a file or an array."""

    example: str
    place: str = ""
    queries: tuple[Query, ...] = ()
    file: Path | None = None
    #: Whether they stood side by side in a few columns without names, as the channels of an array do.
    abreast: bool = False


def read_sought(
    query: Any, length: Duration | None, band: Band | None, reading: dict[str, Any], channels: Names
) -> list[Sought]:
    """As much as can be read and checked before the recordings are."""
    named = isinstance(query, Mapping)
    given = query.items() if named else [("", query)]
    items = [(str(name).strip(), item) for name, value in given for item in _items(value)]
    if not items:
        raise UsageError("There is no query. Give a place such as 208:MLII@1221.6s, a file or an array.")
    if named and not all(name for name, _ in items):
        raise UsageError("An example's name is empty. Give each one a name.")
    sought = []
    for name, item in items:
        if isinstance(item, str) and not _file(item):
            parts = None if named else _NAMED.fullmatch(item)
            if "@" in item and not (parts and _file(parts[2])):
                sought.append(Sought(name, item))
                continue
            name, item = parts.groups() if parts else (name, item)
            if ":" in item[2:] and not _file(item):
                raise UsageError(
                    f"{item!r} is neither a file nor a whole place. Add the start, as in {item}@12.5s."
                )
        tall = _has_channels(item, channels)
        if not name and len(items) > 1 and not tall:
            raise UsageError(
                "Give one query file, or places such as 208:MLII@1221.6s. A file may hold many queries, "
                "and several files may be named as examples, as in V=beats.csv."
            )
        series = read_queries(np.asanyarray(item).T if tall else item, **reading)
        queries = _from_series([band.apply(one) for one in series] if band else series, length)
        if tall:
            if (labels := list(getattr(item, "columns", ()))) != list(range(len(labels))):
                queries = tuple(replace(q, channel=str(n)) for q, n in zip(queries, labels, strict=True))
            queries = (stacked(queries, "query" if len(items) == 1 else str(len(sought))),)
        abreast = len(series) <= _CHANNELS and all(one.name.isdigit() and not one.in_row for one in series)
        abreast &= not isinstance(item, list | tuple)
        sought.append(Sought(name, queries=queries, file=_file(item), abreast=abreast))
    return sought


def queries_of(
    sought: list[Sought], corpus: Corpus, length: Duration | None, anchor: Duration | None, channels: Names
) -> list[Query]:
    """The queries, which are either all named examples or all separate."""
    queries: list[Query] = []
    for one in sought:
        name, place = one.example, one.place
        if place and not name and (parts := _NAMED.fullmatch(place)) and not _names_a_channel(corpus, place):
            name, place = parts.groups()
        where, _, when = place.rpartition("@")
        if text := annotation_in(when):
            found = _typical(corpus, channels_at(corpus, where), text, length, anchor)
            name = name or found[0].label
        else:
            found = [query_from_place(corpus, place, length)] if place else _columns(one, corpus, channels)
        queries += [replace(query, example=name) for query in found]
    if (unnamed := [query for query in queries if not query.example]) and len(unnamed) < len(queries):
        raise UsageError(
            f"Named examples give one list of events, and the query {unnamed[0].name} has no name. "
            "Name every query, as in V=208:MLII@1221.6s, or none."
        )
    if len({query.channel_count for query in queries}) > 1 or len({_joined(q) for q in queries} - {""}) > 1:
        raise UsageError(
            "These queries differ in their channels. Where one has several, give all the same ones, "
            "in the same order."
        )
    if anchor is not None:
        return [replace(query, anchor=_offset(anchor, query.fs, query.length)) for query in queries]
    return queries if unnamed else _with_like_anchors(queries)


def annotation_in(when: str) -> str:
    """The annotation that the text after a place's @ names, or "" if that is a time."""
    return "" if _A_TIME.match(when.strip()) else when.strip().removeprefix("label:")


def occurrences(corpus: Corpus, channel: int, text: str) -> Marks:
    """A channel's annotations with this text. Case counts, since `a` and `A` are different beats."""
    parts = [marks.overlapping(*corpus.offsets[channel : channel + 2]) for marks in marks_of(corpus, 0)]
    for marks in parts:
        if len((found := marks.named(text)).ids):
            return found
    if known := sorted({text for marks in parts for text in marks.texts}):
        raise unknown_name(f"annotation of record {corpus.records[channel]}", text, known)
    raise UsageError(
        f"{text!r} is no time, and record {corpus.records[channel]} has no annotations. After the @, give a "
        "whole number of samples (216) or a time (0.6s, 20:21.6)."
    )


def _typical(
    corpus: Corpus, channels: list[int], text: str, length: Duration | None, anchor: Duration | None
) -> list[Query]:
    """Examples that cover the shapes which an annotation has in some channels."""
    channel, origins = channels[0], corpus.offsets[channels]
    count, offset = length_in(corpus, channel, length), int(origins[0])
    before = _offset(anchor, corpus.rates[channel], count) if anchor is not None else count // 2
    before = 0 if corpus.segment else before
    runs = shared_runs(corpus.runs, origins[None], corpus.sizes[channels].min(keepdims=True))
    windows = windows_in(corpus.samples, runs, count)
    starts = occurrences(corpus, channel, text).ids - before
    starts = sampled(starts[windows.holds(starts)], CONSIDERED)
    shapes = np.hstack([normalise(windows.values(starts + origin - offset)) for origin in origins])
    if not (shaped := shapes.any(axis=1)).any():
        raise DataError(
            f"Each {text} of record {corpus.records[channel]} is flat, or too near a gap or an end for a "
            f"window of {count:,} samples. Use a shorter length."
        )
    unlike = 1 - shapes[shaped] @ shapes[shaped].T / shapes.shape[1]
    chosen = starts[shaped][representatives(unlike, TYPICAL)].tolist()
    queries = [
        replace(query_at(corpus, channels, start - offset, count), anchor=before, label=text)
        for start in chosen
    ]
    log.info(f"The examples of {text} are {', '.join(query.name for query in queries)}.")
    return queries


def _with_like_anchors(examples: list[Query]) -> list[Query]:
    """Examples of one name put their events on the same feature, where no annotation says which."""
    guides: dict[str, list[Query]] = defaultdict(list)
    for query in examples:
        if query.label:
            guides[query.example].append(query)
    aligned = []
    for query in examples:
        if not query.label:
            peers = (peer for peer in guides[query.example][:TYPICAL] if repr(peer.fs) == repr(query.fs))
            found = (same_instant(peer.values, peer.anchor, query.values) for peer in peers)
            query = replace(query, anchor=next((at for at in found if at is not None), query.anchor))
            guides[query.example].append(query)
        aligned.append(query)
    return aligned


def _offset(anchor: Duration, fs: float, length: int) -> int:
    if (offset := to_samples(anchor, fs, "anchor")) >= length:
        raise UsageError(f"The anchor is {offset:,} samples into a query of {length:,}. It must lie inside.")
    return offset


def _items(value: Any) -> list[Any]:
    """A list that holds places, files or stretches of several channels, item by item. Any other is one."""
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.size and value.dtype.kind in "iuf":
        return [value]  # asking each sample what it is would take longer than a search
    several = isinstance(value, list | tuple) or getattr(value, "ndim", 0) in (1, 3)
    if several and (
        not len(value) or any(isinstance(item, str | os.PathLike) or _has_channels(item) for item in value)
    ):
        return list(value)
    return [value]


def _file(item: Any) -> Path | None:
    return record_path(Path(item).expanduser()) if isinstance(item, str | os.PathLike) and item else None


def _names_a_channel(corpus: Corpus, place: str) -> bool:
    """A record or a channel may have = in its own name."""
    try:
        channels_at(corpus, place.rpartition("@")[0])
    except UsageError:
        return False
    return True


def _has_channels(source: Any, channels: Names = None) -> bool:
    """Whether an array is shaped (samples, channels). A list of arrays never is."""
    if isinstance(source, list | tuple) and source and all(isinstance(row, list | tuple) for row in source):
        shape = (len(source), *set(map(len, source)))
    elif hasattr(source, "columns"):  # a DataFrame is an array if it has neither names nor times
        bare = source.columns.dtype.kind in "iu" and source.index.dtype.kind not in "mM"
        shape = source.shape if bare else ()
    else:
        shape = getattr(source, "shape", ())
    asked = str(listed("channels", channels or "")[0]).count(JOIN) + 1
    return len(shape) == 2 and 1 < shape[1] < shape[0] and (shape[1] <= _CHANNELS or shape[1] == asked)


def _columns(sought: Sought, corpus: Corpus, channels: Names) -> list[Query]:
    """A table's queries are the channels of one if `channels` joins some, or a record has such channels."""
    queries, sets = list(sought.queries), joined_in(corpus, channels)
    if len(queries) == 1:
        return queries
    numbered = [query.name for query in queries]  # they are names, unless they only count the columns
    counting = numbered == list(map(str, range(len(queries))))
    if sought.abreast and not counting and set(numbered) <= set(corpus.names):
        queries = [replace(query, channel=query.name) for query in queries]
    names, title = [query.channel or "" for query in queries], sought.file.stem if sought.file else "query"
    for wanted in sets:
        if all(found := [spelled(name, names) for name in wanted]):
            return [stacked([queries[names.index(name[0])] for name in found], title)]
    if sets and len(sets[0]) == len(queries):
        return [stacked(queries, title)]
    if channels is not None or len({(query.length, repr(query.fs)) for query in queries}) > 1:
        return list(sought.queries)
    for numbers in by_record(corpus).values():
        own = list(corpus.names[numbers])
        order = [own.index(at[0]) for name in names if (at := spelled(name, own))]
        if len(set(order)) == len(queries) or (sought.abreast and len(own) == len(queries)):
            named = len(order) == len(queries)
            query = stacked([queries[at] for at in np.argsort(order)] if named else queries, title)
            shown = f"the channels {JOIN.join(query.joined)}" if named else f"{len(own)} channels"
            log.info(f"The query has {shown}. With --channels all, each is a query.")
            return [query]
    return queries


def _joined(query: Query) -> str:
    return JOIN.join(query.joined).lower()


def _from_series(series: list[Channel], length: Duration | None) -> tuple[Query, ...]:
    queries: list[Query] = []
    for one in series:
        name = one.record if len(series) == 1 else one.name
        count = len(one.values) if length is None else to_samples(length, one.fs or np.nan, "length")
        if count > len(one.values):
            raise UsageError(
                f"The query {name!r} has {len(one.values):,} samples, and the length asks for {count:,}. "
                "Leave the length out to use all of it."
            )
        if count < len(one.values) and not queries:
            log.info(f"Using the first {count:,} of the query's {len(one.values):,} samples.")
        queries.append(query_from_channel(one, name, count))
    return tuple(queries)
