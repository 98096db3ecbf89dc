"""Events for other programs: WFDB and EDF+ annotations, and labelled waveforms."""

import csv
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from tsbench.arguments import listed
from tsbench.datasets.recordings.wfdb import BEAT_SYMBOLS
from tsbench.errors import unknown_name
from tsbench.finding.channels import Names
from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import marks_of
from tsbench.finding.patterns.joined import ids_in_channels
from tsbench.output.tables import as_text
from tsbench.progress import log, progress

FORMATS = ("wfdb", "edf", "labelled")
#: The suffix of the WFDB annotation files.
ANNOTATOR = "tsb"
_UNCLASSIFIED_BEAT = "Q"
_EDF_YEARS = range(1985, 2085)
_VALUES_AT_ONCE = 2**19


def export_formats(export: Names) -> list[str]:
    """The formats in a list, or in text with commas between them."""
    given = [] if export is None else listed("export", export)
    formats = [name.strip().lower() for item in given for name in str(item).split(",")]
    for name in formats:
        if name not in FORMATS:
            raise unknown_name("export format", name, FORMATS)
    return formats


def export(
    corpus: Corpus, kinds: list[Kind], formats: list[str], folder: Path, length: int, anchor: int, fs: float
) -> None:
    """A waveform has `length` samples at the rate `fs`, of which `anchor` come before its event."""
    if "wfdb" in formats:
        for record, events in _by_record(corpus, kinds):
            _write_wfdb(corpus, kinds, record, events, _path(folder / "wfdb", record, ANNOTATOR))
    if "edf" in formats and np.isnan(fs):
        log.warning("Wrote no EDF+ file: its annotations are in seconds. Give the rate with --fs.")
    elif "edf" in formats:
        for record, events in _by_record(corpus, kinds):
            if len(events):  # an EDF+ file needs a signal or an annotation
                _write_edf(corpus, kinds, events, _path(folder / "edf", record, "edf"))
    if "labelled" in formats:
        _write_waveforms(corpus, kinds, length, anchor, fs, folder / "labelled.csv")


def _events(corpus: Corpus, kinds: list[Kind]) -> pd.DataFrame:
    """Each event's id, channel and kind, in the order of the ids."""
    ids = np.concatenate([kind.ids for kind in kinds])
    numbers = np.repeat(np.arange(len(kinds)), [len(kind.ids) for kind in kinds])
    events = pd.DataFrame({"id": ids, "channel": corpus.channel_of(ids), "kind": numbers})
    return events.sort_values("id", kind="stable", ignore_index=True)


def _by_record(corpus: Corpus, kinds: list[Kind]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every record that was searched, with its events."""
    events = _events(corpus, kinds)
    rows = events.groupby(corpus.records[events["channel"]]).indices
    records = dict.fromkeys(corpus.records[np.concatenate([kind.channels for kind in kinds])])
    with progress("Exporting", len(records), "record") as bar:
        for record in records:
            yield record, events.iloc[rows.get(record, [])]
            bar.update()


def _path(folder: Path, record: str, suffix: str) -> Path:
    path = folder.joinpath(*(part for part in PurePosixPath(f"{record}.{suffix}").parts if part.strip("/.")))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_wfdb(corpus: Corpus, kinds: list[Kind], record: str, events: pd.DataFrame, path: Path) -> None:
    """A kind's symbol is its name or its examples' annotation, or else Q. Any other name is in the note."""
    import wfdb

    symbols = [
        next((s for s in (kind.name, " ".join(kind.reference)) if s in BEAT_SYMBOLS), _UNCLASSIFIED_BEAT)
        for kind in kinds
    ]
    notes = [
        "" if kind.name == symbol else kind.name.encode("latin-1", "backslashreplace")[:255].decode("latin-1")
        for kind, symbol in zip(kinds, symbols, strict=True)
    ]
    channels, first = events["channel"].to_numpy(), int(np.argmax(corpus.records == record))
    fs = corpus.rates[channels if len(channels) else first].max()
    samples = (events["id"].to_numpy() - corpus.offsets[channels]) * np.nan_to_num(
        fs / corpus.rates[channels], nan=1
    )
    order = np.argsort(samples, kind="stable")
    which = events["kind"].to_numpy()[order].tolist()
    annotation = wfdb.Annotation(
        "events",
        ANNOTATOR,
        np.rint(samples[order]).astype(np.int64),
        symbol=[symbols[kind] for kind in which],
        chan=np.minimum(channels[order] - first, 255),
        aux_note=[notes[kind] for kind in which] if any(notes) else None,
        fs=None if np.isnan(fs) else float(fs),
    )
    # wfdb takes only some record names, and the file does not hold its own.
    draft = path.with_name(f"tsbench-draft.{ANNOTATOR}")
    wfdb.write_annotations(draft, annotation)
    draft.replace(path)


def _write_edf(corpus: Corpus, kinds: list[Kind], events: pd.DataFrame, path: Path) -> None:
    """Annotations alone, as a hypnogram's file has them. Of several channels, `@@` names each event's."""
    import edfio

    texts = np.array([kind.name for kind in kinds], object)[events["kind"]]
    if events["channel"].nunique() > 1:
        texts = texts + "@@" + corpus.names[events["channel"]]
    onsets = corpus.seconds(events["id"].to_numpy()).round(6).tolist()
    header: dict = {}
    if clock := corpus.start_times[events["channel"].iloc[0]]:
        start = datetime.fromisoformat(clock)
        date = start.date() if start.year in _EDF_YEARS else None
        header = {"starttime": start.time(), "recording": edfio.Recording(startdate=date)}
    marks = [edfio.EdfAnnotation(onset, None, text) for onset, text in zip(onsets, texts, strict=True)]
    edfio.Edf([], annotations=marks, **header).write(path)


def _write_waveforms(
    corpus: Corpus, kinds: list[Kind], length: int, anchor: int, fs: float, path: Path
) -> None:
    """Every waveform is cut alike around its event, or its alignment would tell which example found it."""
    events = _events(corpus, kinds)
    ids = events["id"].to_numpy()
    labels = np.array([kind.name for kind in kinds], object)[events["kind"]]
    if not kinds[0].named:
        annotated = marks_of(corpus, length)[0].nearest(ids, length)
        labels = np.where(annotated != "", annotated, "unlabelled")
    paces = np.nan_to_num(corpus.rates[events["channel"]] / fs, nan=1)
    run = corpus.runs[np.searchsorted(corpus.runs[:, 0], ids, "right") - 1]
    whole = (ids - anchor * paces >= run[:, 0]) & (ids + (length - 1 - anchor) * paces <= run[:, 1] - 1)
    if cut := int((~whole).sum()):
        log.warning(f"Left {cut:,} of {len(ids):,} events out of {path.name}: too near a gap or an end.")
    ids, labels, paces, step = ids[whole], labels[whole], paces[whole], _VALUES_AT_ONCE // length
    with (
        path.open("w", encoding="utf-8", newline="") as file,
        progress("Exporting", len(ids), "event") as bar,
    ):
        count = len(ids_in_channels(corpus, ids[:0]))
        names = (f"ch{c + 1}_" * (count > 1) + f"t{i}" for c in range(count) for i in range(length))
        file.write(",".join(["record,channel,event,label", *names]) + "\n")
        # Quotes keep a class such as ? or NA from being read as a missing value.
        heads = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator=",")
        for part in (slice(first, first + step) for first in range(0, len(ids), step)):
            where = corpus.places(ids[part])
            offsets, starts = np.arange(length) - anchor, ids_in_channels(corpus, ids[part])
            rows = _texts(np.hstack([_waveforms(corpus, row, paces[part], offsets) for row in starts]))
            for *head, row in zip(
                where["record"], where["channel"], where["start"].tolist(), labels[part], rows, strict=True
            ):
                heads.writerow(map(as_text, head))
                file.write(row + "\n")
            bar.update(len(rows))


def _waveforms(corpus: Corpus, ids: np.ndarray, paces: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A channel at another rate is interpolated."""
    if (paces == 1).all():
        return corpus.samples[ids[:, None] + offsets]
    exact = ids[:, None] + paces[:, None] * offsets
    before, after = (corpus.samples[side(exact).astype(np.int64)] for side in (np.floor, np.ceil))
    return before + (after - before) * (exact % 1)


def _texts(values: np.ndarray) -> list[str]:
    """Each row with commas. A converter gives few distinct values, so each is spelled only once."""
    codes, distinct = pd.factorize(values.ravel())
    spelled = np.array(list(map(str, distinct if values.dtype == np.float32 else distinct.tolist())), object)
    return [",".join(row) for row in spelled[codes].reshape(values.shape).tolist()]
