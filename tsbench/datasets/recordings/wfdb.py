"""Read WFDB records: single or multi-segment, each channel at its own rate, with annotations."""

import math
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from tsbench.datasets.recordings.exports import clock_time
from tsbench.datasets.recordings.signals import NO_DATE, Annotations, Channel, distinct_names
from tsbench.datasets.tables.binary import decoding
from tsbench.datasets.tables.limits import check_complete, check_size
from tsbench.errors import DataError

#: WFDB's symbols for beats. The others mark rhythm, noise, waves and comments.
BEAT_SYMBOLS = tuple("NLRBAaJSVrFejnE/fQ?")
#: The annotators that are read unless the user names others, in this order, until one has beats.
ANNOTATORS = ("atr", "ecg", "qrs")
#: The formats that are not compressed, by the bytes that a sample takes.
_FORMATS = {
    1: ("8", "80"),
    4 / 3: ("310", "311"),
    1.5: ("212",),
    2: ("16", "61", "160"),
    3: ("24",),
    4: ("32",),
}


class Mark(NamedTuple):
    """An annotation, before it is placed on a channel."""

    seconds: float
    symbol: str
    is_beat: bool
    note: str = ""
    duration: float = 0


def _lines(header: Path) -> list[list[str]]:
    """The first word and the rest of each line that is no comment."""
    lines = (line.split(None, 1) for line in header.read_text("utf-8-sig", "surrogateescape").splitlines())
    return [words for words in lines if words and not words[0].startswith("#")]


def _signal_file(header: Path, name: str) -> Path:
    """Some databases write the path from their own top, as in beats/m.dat, for a file beside its header."""
    beside = header.parent / PurePosixPath(name.replace("\\", "/")).name
    return beside if beside.is_file() or not (header.parent / name).is_file() else header.parent / name


def header_parts(header: Path) -> tuple[list[Path], list[Path]]:
    """The headers of a record's segments, and its signal files. This is far quicker than importing wfdb."""
    firsts = [words[0] for words in _lines(header)]
    names = [name for name in dict.fromkeys(firsts[1:]) if name != "~"]
    if firsts and re.fullmatch(r"[^/]+/\d+", firsts[0]) and not any("." in name for name in names):
        return [header.parent / f"{name}.hea" for name in names], []
    return [], [_signal_file(header, name) for name in names]


def annotation_files(record: Path, annotator: str | None) -> list[Path]:
    """Those that exist of a record's annotation files. `record` is their path without the suffix."""
    names = ANNOTATORS if annotator is None else [name.strip(". ") for name in annotator.split(",")]
    return [path for name in names if (path := record.with_name(f"{record.name}.{name}")).is_file()]


def _annotations_of(header: Path, annotator: str | None) -> list[Path]:
    signals = header_parts(header)[1]  # in some databases, a .ecg file holds the signals
    return [path for path in annotation_files(header.with_suffix(""), annotator) if path not in signals]


def record_files(header: Path, annotator: str | None = None) -> list[Path]:
    """Every file that reading this record opens, as far as they exist."""
    segments, signals = header_parts(header)
    segments = [segment for segment in segments if segment.is_file()]
    signals += [path for segment in segments for path in header_parts(segment)[1]]
    return [header, *segments, *filter(Path.is_file, signals), *_annotations_of(header, annotator)]


def read_wfdb(header: Path, record: str, annotator: str | None = None) -> list[Channel]:
    import wfdb

    if not header.stat().st_size:
        raise DataError(f"{header} is empty. Copy or download it again.")
    segments, files = header_parts(header)
    with decoding(header, "a WFDB record"), _legible(header) as legible:
        for segment in segments:
            if not segment.is_file():
                raise DataError(f"{header} names the segment {segment.name}, which is missing.")
            _check_signal_files(segment, wfdb.read_header(segment))
        described = wfdb.read_header(legible)
        _check_signal_files(header, described)
        if not described.n_signals or (described.n_frames == 0 and not files):
            return []
        check_size(header, (described.n_frames or 0) * described.n_signals)
        data = wfdb.read_record(legible, layout="expanded")
    marks = read_marks(_annotations_of(header, annotator), data.metadata.fs, every=annotator is not None)
    when = " ".join(_lines(header)[0][-1].split()[3:5])  # the Challenges' headers put the date first
    start = None if data.metadata.base_time or not re.search(r"\d{4}", when) else clock_time(when)
    return record_channels(data, record, marks, start)


@contextmanager
def _legible(header: Path) -> Iterator[Path]:
    """The header, or a copy with plain names beside links to its signals: wfdb refuses dots and folders."""
    lines = _lines(header)
    names = list(dict.fromkeys(words[0] for words in lines[1:] if words[0] != "~"))
    plain = re.fullmatch(r"[-\w]+", lines[0][0]) and all(re.fullmatch(r"[-\w]+(\.\w+)?", n) for n in names)
    segments, signals = header_parts(header)
    if unknown := bool(signals) and lines[0][-1].split()[2:3] == ["0"]:  # a length of 0 stands for any length
        lines[0][-1] = " ".join(lines[0][-1].split()[:2])
    if segments or (plain and header.suffix == ".hea" and not unknown):
        yield header
        return
    with tempfile.TemporaryDirectory() as folder:
        renamed = {name: f"signal{i}.dat" for i, name in enumerate(names)}
        for name, new in renamed.items():
            if (path := _signal_file(header, name)).is_file():
                try:
                    Path(folder, new).symlink_to(path.absolute())
                except OSError:  # Windows allows links to few users
                    shutil.copyfile(path, Path(folder, new))
        firsts = ["record", *(renamed.get(words[0], words[0]) for words in lines[1:])]
        text = "".join(f"{first} {words[-1]}\n" for first, words in zip(firsts, lines, strict=True))
        Path(folder, "record.hea").write_text(text, "utf-8", "surrogateescape")
        yield Path(folder, "record.hea")


def record_channels(
    data: Any, record: str, marks: list[Mark] | None = None, start: datetime | None = None
) -> list[Channel]:
    """The channels of wfdb's `RecordData` or `Record`, in physical units, each at its own rate."""
    about = data.metadata
    if hasattr(data, "signals"):
        values = (data if data.signals.kind == "physical" else data.to_physical()).signals.values
    elif data.e_p_signal is not None or data.p_signal is not None:
        values = data.p_signal if data.e_p_signal is None else data.e_p_signal
    else:
        values = data.dac(expanded=data.e_d_signal is not None)
    values = [np.array(column) for column in values.T] if isinstance(values, np.ndarray) else values
    frames = about.n_frames or min(map(len, values))
    if about.base_time is not None:
        start = datetime.combine(about.base_date or NO_DATE, about.base_time)
    given = [signal.name for signal in about.signals] if about.signals else getattr(data, "sig_name", None)
    names = distinct_names([name or "" for name in given or [""] * len(values)])
    rates = [about.fs and float(about.fs * max(1, round(len(one) / max(1, frames)))) for one in values]
    annotations = {fs: at_rate(marks or [], fs) for fs in rates}
    return [
        Channel(record, name, fs, one, None, annotations[fs], start)
        for name, fs, one in zip(names, rates, values, strict=True)
    ]


def _check_signal_files(header: Path, described: Any) -> None:
    signals = defaultdict(list)
    for signal, words in zip(getattr(described, "signals", ()), _lines(header)[1:], strict=False):
        if signal.file_name != "~":
            signals[_signal_file(header, words[0])].append(signal)
    for path, group in signals.items():
        if not path.is_file():
            raise DataError(f"{header} names the signal file {path.name}, which is missing.")
        samples = (described.n_frames or 0) * sum(signal.samples_per_frame or 1 for signal in group)
        width = next((width for width, formats in _FORMATS.items() if group[0].format in formats), 0)
        check_complete(path, (group[0].byte_offset or 0) + math.ceil(samples * width - 1e-3), header.name)


def read_marks(files: list[Path], frame_rate: float, every: bool = True) -> list[Mark]:
    """The marks in these annotation files, or only in those up to the first that has beats."""
    import wfdb

    marks: list[Mark] = []
    for path in files:
        if not every and any(mark.is_beat for mark in marks):
            break
        content, remedy = path.read_bytes(), "Copy it again, or pass --annotator none."
        if len(content) % 2 or content[-2:].strip(b"\0"):
            raise DataError(f"{path} is truncated: it lacks the mark that ends annotations. {remedy}")
        with decoding(path, "WFDB annotations", remedy=remedy), tempfile.TemporaryDirectory() as folder:
            Path(folder, "record.atr").write_bytes(content)  # away from the header, which wfdb would read
            found = wfdb.read_annotations(Path(folder, "record"), annotator="atr")
        seconds = (found.sample / (found.fs or frame_rate)).tolist()
        for when, symbol, text in zip(seconds, found.symbol, found.aux_note, strict=True):
            symbol = symbol if isinstance(symbol, str) else "unknown"
            marks.append(Mark(when, symbol, symbol in BEAT_SYMBOLS, text.strip("\0 ")))
    return marks


def at_rate(marks: list[Mark], fs: float, times: np.ndarray | None = None) -> Annotations | None:
    """The marks on a channel with this rate and these `Channel.times`."""
    if not marks:
        return None
    seconds, symbols, is_beat, notes, durations = map(np.array, zip(*marks, strict=True))
    samples = seconds * fs
    if times is not None:
        beyond = seconds - seconds.clip(0, times[-1])
        samples = np.interp(seconds, times, np.arange(len(times))) + beyond * fs
    return Annotations.of(samples, symbols, is_beat, notes, durations * fs)
