"""Find the records in a folder, and the record that a path stands for.

A file that is no recording is skipped with a note. A recording that is damaged stays, and is an error when it
is read, since a search without it would look complete.
"""

import logging
import os
import re
from collections import Counter
from pathlib import Path

import numpy as np

from tsbench.datasets.recordings.edf import edf_files, is_edf
from tsbench.datasets.recordings.exports import read_text, recognise
from tsbench.datasets.recordings.formats import RECORDING_FORMATS, SIGNAL_FORMATS, TEXT_FORMATS, read_file
from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import NoRecording, some
from tsbench.datasets.recordings.tabular import table_channels
from tsbench.datasets.recordings.time_column import FEW, read_axis
from tsbench.datasets.recordings.wfdb import header_parts
from tsbench.datasets.tables.binary import ARRAY_FORMATS, PARQUET_FORMATS, MissingExtra
from tsbench.datasets.tables.table import HEAD, Table, open_blocks, read_table, stem, suffix
from tsbench.errors import DataError, UsageError
from tsbench.progress import log
from tsbench.storage.manifest import outputs_in

_PAPERWORK = re.compile(r"(readme|licen[cs]e|notes?|changelog|sha\d+sums|md5sums|records|annotators)\b", re.I)
#: Columns that describe people or events, one a row.
_OF_PEOPLE = re.compile(r"age|sex|gender|bmi|diagnos[ie]s|birth.*|dob", re.I)
_OF_EVENTS = re.compile(
    r"(onset|start|begin)([ _]?(time|sample|sec|s))?|symbol|data(set)?|method|file[ _]?name", re.I
)
#: Columns that name whose the row is.
_OF_OWNERS = re.compile(r"(subject|patient|participant|record(ing)?)([ _.]?(id|no|number))?|ecg_id", re.I)


def record_path(path: Path) -> Path | None:
    """The file or folder to read. A WFDB record goes by its name, its header or any of its files."""
    header = path.parent / f"{path.name}.hea"
    if not path.exists():
        return header if header.is_file() else None
    if (
        path.is_file()
        and suffix(path) not in SIGNAL_FORMATS
        and (header := path.with_suffix(".hea")).is_file()
    ):
        return header if suffix(path) not in RECORDING_FORMATS or path in header_parts(header)[1] else path
    return path


def find_records(folder: Path, reading: Reading | None = None) -> dict[str, Path]:
    """The records in a folder and below it, each named by its path there without the suffix."""
    reading = reading or Reading()
    found: list[Path] = []
    skipped: dict[Path, str] = {}
    outputs: set[Path] = set()
    for parent, children, names in os.walk(folder, onerror=_raise):
        outputs |= outputs_in(Path(parent))  # what tsbench wrote is never data
        # Nor are the tables of earlier versions' runs, which a search of "." would find.
        children[:] = sorted(
            child
            for child in children
            if not child.startswith((".", "__MACOSX"))
            and (Path(parent).resolve().name, child) != ("results", "runs")
        )
        files = [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
        found += _candidates([file for file in files if file not in outputs], reading, skipped)
    skipped |= _screened(found, reading)
    _tell(folder, skipped, kept := [path for path in found if path not in skipped])
    names = [(path.relative_to(folder).parent / stem(path)).as_posix() for path in kept]
    uses = Counter(names)
    return {
        n if uses[n] == 1 else p.relative_to(folder).as_posix(): p for n, p in zip(names, kept, strict=True)
    }


def _raise(error: OSError) -> None:
    raise error


def _tell(folder: Path, skipped: dict[Path, str], kept: list[Path]) -> None:
    """One line for each cause, and one for all the files that only their suffix or name rules out."""
    causes: dict[str, list[str]] = {}
    for path, cause in skipped.items():
        causes.setdefault(cause, []).append(path.relative_to(folder).as_posix())
    others = causes.pop("", [])
    lines = [f"Skipped {some(names, 4)}: {cause}" for cause, names in causes.items()]
    if not kept:
        advice = " ".join(lines[:3]) or f"tsbench looks for {', '.join(RECORDING_FORMATS)}."
        raise DataError(f"{folder} holds no recordings. {advice}")
    for line in lines[:10]:
        log.warning("%s", line)
    others += [name for names in list(causes.values())[10:] for name in names]
    if others:
        log.info("Skipped other files: %s.", some(others, 4))


def _candidates(files: list[Path], reading: Reading, skipped: dict[Path, str]) -> list[Path]:
    """The files of one folder whose names allow a record. The parts of a record are passed over unsaid."""
    signals = {f for f in files if suffix(f) in SIGNAL_FORMATS and (suffix(f) != ".rec" or is_edf(f))}
    parts = {part for f in signals if suffix(f) == ".hea" for group in header_parts(f) for part in group}
    parts |= {part for f in signals if suffix(f) != ".hea" for part in edf_files(f, None)[1:]}
    owners = {file.stem if suffix(file) == ".hea" else file.name for file in signals}
    found = []
    for file in files:
        if file in parts or (file.stem in owners and suffix(file) not in RECORDING_FORMATS):
            continue
        if file in signals:
            found.append(file)
        elif suffix(file) not in RECORDING_FORMATS or suffix(file) == ".rec" or _PAPERWORK.match(file.name):
            skipped[file] = ""
        elif signals and not (suffix(file) in TEXT_FORMATS and recognise(file, reading)):
            skipped[file] = "beside WFDB or EDF records, tables describe the subjects or repeat the signals."
        else:
            found.append(file)
    return found


def _screened(paths: list[Path], reading: Reading) -> dict[Path, str]:
    """Those of these files that are no recordings, each with the cause."""
    skipped, headers = {}, {b"numbers"}
    level = log.level
    log.setLevel(logging.ERROR)  # a file says how it was read when it is read whole
    try:
        for path in paths:
            header = _likeness(path)
            if header in headers:  # a thousand files under one header need one look
                continue
            if cause := _why_not(path, reading):
                skipped[path] = cause.replace(str(path), "it").replace("it, ", "", 1), header
            elif header:
                headers.add(header)
    finally:
        log.setLevel(level)
    return {path: cause for path, (cause, header) in skipped.items() if header not in headers}


def _likeness(path: Path) -> bytes:
    """What text files of one kind share: a line of names above data, or nothing but numbers. Else empty."""
    if path.suffix.lower() not in TEXT_FORMATS:
        return b""
    with path.open("rb") as file:
        head = file.read(4096)
    if re.fullmatch(rb"(?!1\d{9})[-+\d\s,;.eE]{4096}", head):  # Unix times may be a list of events
        return b"numbers"
    first, _, rest = head.partition(b"\n")
    return first if re.search(rb"[A-Za-z]{2}.*[,;\t]", first) and re.search(rb"\d", rest) else b""


def _why_not(path: Path, reading: Reading) -> str | None:
    kind, size = suffix(path), path.stat().st_size
    try:
        if kind in TEXT_FORMATS:
            return _why_no_text(path, reading)
        if kind == ".hea":
            unsigned = re.search(r"\A(\s*#.*\n)*\s*\S+\s+0\s", path.read_text("latin-1"))
            return "its header names no signal." if unsigned else None
        # This is asked on every run, so a file too large for a listing or a few settings is left unread.
        if size > (2**18 if kind in (*ARRAY_FORMATS, *SIGNAL_FORMATS, ".wav") else 2**22):
            return None
        if kind not in (*ARRAY_FORMATS, *SIGNAL_FORMATS, ".wav"):
            try:
                table = read_table(path, reading)
            except DataError as error:  # unless the file itself is damaged, it has another kind of content
                raise (
                    error if error.__cause__ or kind in PARQUET_FORMATS else NoRecording(str(error))
                ) from None
            if cause := _listing(table):
                return cause
        names = [channel.name for channel in read_file(path, "", reading)]
        return "it describes subjects." if all(map(_OF_PEOPLE.fullmatch, names)) else None
    except (NoRecording, MissingExtra, UsageError) as error:  # the last: it lacks a stated column or variable
        return str(error)
    except DataError:
        return None


def _why_no_text(path: Path, reading: Reading) -> str | None:
    try:
        table, facts = read_text(path, reading, whole=False)
        if facts or (cause := _listing(table)):
            return None if facts else cause
        try:
            table_channels(table, "", reading)
        except NoRecording:  # the first seconds of a recording may be uneven, so the whole file decides
            read_file(path, "", reading)
    except NoRecording:
        raise
    except DataError as error:
        return None if _is_mostly_numbers(path) else str(error)
    return None


def _listing(table: Table) -> str | None:
    """Why a table lists separate things, and not the samples of signals, if it does."""
    axes = [axis for j in range(min(table.width, 2 * FEW)) if (axis := read_axis(table, j))]
    # A wide table's rows may be signals, each after its name.
    wide = table.width - len(table.text) > FEW and all(re.search(r"\d", name) for name in table.names[1:])
    timed = any(a.is_time and len(a.ticks) > 2 and np.mean(np.diff(a.ticks) >= 0) > 0.9 for a in axes)
    for j, name in enumerate(() if timed else table.names):
        # A recording may repeat its subject's number or age on every row, and a listing has many of them.
        cells = table.cells(j)
        many = len(cells) == 1 or (cells != cells[0]).any()
        changing = len(cells) == 1 or np.mean(cells[1:] != cells[:-1]) > 0.25
        if (
            _OF_EVENTS.fullmatch(name)
            or (many and _OF_PEOPLE.fullmatch(name))
            or (changing and _OF_OWNERS.fullmatch(name))
        ) and not (j == 0 and wide):
            return f"its column {name!r} shows a listing."
    if table.names and len(table.lines) == 1 and not wide:
        return "it has one row, as a list of settings does."
    steps = np.diff(table.values, axis=0)
    if not timed and len(steps) >= FEW and (steps > 0).all() and (np.ptp(steps, axis=0) >= 1).all():
        return "its numbers only rise, as the positions of beats or breaths do."
    # Events such as beats come a few a second at most, so faster rows are samples whatever text they carry.
    fast = timed and any(0 < np.ptp(a.ticks) * (a.unit or 1) < 0.2 * (len(a.ticks) - 1) for a in axes)
    for j, cells in () if fast else table.text.items():
        # A label lasts for many samples.
        changing = len(cells) > 1 and np.mean(cells[1:] != cells[:-1]) > 0.25
        if changing and table.is_text(j) and not (j == 0 and wide) and all(axis.column != j for axis in axes):
            return f"the text in its {table.title(j)} changes from row to row, as in a listing."
    return None


def _is_mostly_numbers(path: Path) -> bool:
    """Whether an unreadable text file is a damaged recording: most of its lines are rows of numbers."""
    try:
        with open_blocks(path) as blocks:
            lines = [line for line in next(blocks, (1, []))[1][:HEAD] if line.strip()]
    except DataError as error:  # a broken archive is damage, and so are numbers in UTF-16 or before zeros
        if error.__cause__:
            return True
        with path.open("rb") as file:
            lines = file.read(2**14).replace(b"\0", b"").decode(errors="ignore").splitlines()
    rows = sum(
        bool(re.fullmatch(r"""[\s\d,;|.:+\-−/eETZ'"]*\d[\s\d,;|.:+\-−/eETZ'"]*""", line[:200]))
        for line in lines
    )
    return rows > FEW and rows > 0.75 * len(lines)
