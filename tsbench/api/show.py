"""Draw a stretch of a recording."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure

from tsbench.arguments import listed
from tsbench.datasets.recordings.lookup import load_signals
from tsbench.datasets.recordings.signals import Signals
from tsbench.errors import UsageError, unknown_name
from tsbench.finding.channels import Names, choose_channels, matching, some_of, spelled
from tsbench.finding.corpus import Corpus, open_corpus
from tsbench.finding.events.listed import events_file, kinds_in, read_events
from tsbench.finding.examples import annotation_in, occurrences
from tsbench.finding.filtering import Band, filtered
from tsbench.finding.patterns.joined import parts_of
from tsbench.finding.pictures.strips import plot_strips
from tsbench.finding.times import Duration, Instant, sample_at, tell_elapsed, to_samples
from tsbench.output.folder import output_folder, run_folder
from tsbench.progress import log

#: Without a length, a strip lasts so long, or has so many samples where there is no rate.
DEFAULT_SECONDS, DEFAULT_SAMPLES = 10, 2000
MOST_CHANNELS = 32


def show(
    data: Any,
    at: Instant = 0,
    *,
    length: Duration | None = None,
    records: Names = None,
    channels: Names = None,
    events: Any = None,
    filter: str | tuple[float | None, float | None] | None = None,
    data_dir: str | Path | None = None,
    offline: bool | None = None,
    out: str | Path | Literal[True] | None = None,
    **reading: Any,
) -> Figure:
    """A figure of one record from `at`, with its annotations and any `events` that find or discover gave.

    `at` is a time, a sample, a place ("208:MLII@47.1s") or an annotation ("V"), whose first occurrence is
    then in the middle. `length` may be "all". With `out`, strip.png goes to that folder; True picks one.
    """
    where, _, when = str(at).rpartition("@")
    table = None if events is None else read_events(events)
    signals = load_signals(data, data_dir=data_dir, offline=offline, **reading)
    record, channel = _place(signals, where.strip(), records)
    if len(signals.records) > 1:  # the others need not be read
        own = {record: signals.readers[record]}
        sources = {name: files for name, files in signals.sources.items() if name == record}
        signals = replace(signals, name=f"{signals.name}-{record}", readers=own, sources=sources)
    corpus = open_corpus(filtered(signals, Band.of(filter)))
    asked, known = listed("channels", channels or channel or "all"), list(corpus.names)
    chosen = choose_channels(
        corpus, [part for name in asked for part in parts_of(str(name), known) or [name]]
    )
    if len(chosen) > MOST_CHANNELS:
        log.warning(
            f"Showing the first {MOST_CHANNELS} of {len(chosen):,} channels. --channels chooses others."
        )
    spans = _spans(corpus, chosen[:MOST_CHANNELS], when, length)
    kinds = [] if table is None else kinds_in(corpus, table, chosen[:MOST_CHANNELS])
    if not out:
        return plot_strips(corpus, spans, kinds, None)
    if out is True:
        out = run_folder(f"show-{corpus.name}", (corpus.folder.name, spans, [(k.name, k.ids) for k in kinds]))
    inputs = [*signals.files, *(file for file in [events_file(events)] if file)]
    with output_folder(Path(out), "show", inputs=inputs) as draft:
        figure = plot_strips(corpus, spans, kinds, draft / "strip")
    log.info(f"Wrote {Path(out, 'strip.png')}")
    return figure


def _place(signals: Signals, where: str, records: Names) -> tuple[str, str]:
    """The record to draw, and the channel if `where` names one. Either name may hold a colon itself."""
    allowed = matching("record", records, signals.records)
    for cut in [len(where), *(i for i, mark in enumerate(where) if mark == ":")] if where else ():
        if found := spelled(where[:cut], allowed):
            return found[0], where[cut + 1 :]
    if len(allowed) == 1:
        return allowed[0], where.removeprefix(":")
    if where:
        raise unknown_name("record", where.partition(":")[0], allowed)
    raise UsageError(
        f"A strip shows one record, and there are {len(allowed):,}: {some_of(allowed)}. "
        "Choose one with --records."
    )


def _spans(corpus: Corpus, channels: np.ndarray, when: str, length: Duration | None) -> np.ndarray:
    """The ids to draw in each channel. Samples are counted in the first."""
    lead = int(channels[0])
    fs, size, offset = corpus.rates[lead], int(corpus.sizes[lead]), int(corpus.offsets[lead])
    if length is None:
        length = DEFAULT_SAMPLES if np.isnan(fs) else f"{DEFAULT_SECONDS}s"
    count = size if str(length).strip().lower() == "all" else to_samples(length, fs, "length")
    if count < 2:
        raise UsageError(f"A strip needs two samples or more, and the length {length} has {count}.")
    if text := annotation_in(when):
        first = max(0, int(occurrences(corpus, lead, text).ids[0]) - offset - count // 2)
    else:
        tell_elapsed(corpus, [lead], when)
        first = sample_at(corpus, lead, when, "start")
    if not 0 <= first < size - 1:
        duration = "" if np.isnan(fs) else f" ({size / fs:,.1f} s)"
        raise UsageError(
            f"{when} lies outside record {corpus.records[lead]}, which has {size:,} samples{duration}."
        )
    paces = np.nan_to_num(corpus.rates[channels] / fs, nan=1)[:, None]
    sizes = corpus.sizes[channels, None]
    spans = np.clip(np.c_[np.floor(first * paces), np.ceil((first + count) * paces)], 0, sizes - [1, 0])
    return (corpus.offsets[channels, None] + spans.astype(np.int64))[sizes[:, 0] > 0]
