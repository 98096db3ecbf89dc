"""Find the records in a folder, and the record that a path stands for.

A file that is no recording is skipped with a note. A recording that is damaged stays, and is an error when it
is read, since a search without it would look complete.
"""

import logging
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from tsbench.datasets.recordings.edf import edf_files, is_edf
from tsbench.datasets.recordings.exports import read_text, recognise
from tsbench.datasets.recordings.formats import RECORDING_FORMATS, SIGNAL_FORMATS, TEXT_FORMATS, read_file
from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import NoRecording
from tsbench.datasets.recordings.tabular import table_channels
from tsbench.datasets.recordings.time_column import FEW, read_axis
from tsbench.datasets.recordings.wfdb import header_parts
from tsbench.datasets.tables.binary import PARQUET_FORMATS, WORKBOOK_FORMATS, MissingExtra
from tsbench.datasets.tables.limits import HEAD
from tsbench.datasets.tables.table import Table, open_blocks, read_table, stem, suffix
from tsbench.errors import DataError, UsageError, some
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
#: A line of numbers and times.
_NUMBERS = re.compile(r"""(?=.*\d)[\s\d,;|.:+\-−/eETZ'"]*""")
#: A label or an owner lasts for many samples, so one that changes on over a quarter of the rows is neither.
_OFTEN = 0.25


def record_path(path: Path) -> Path | None:
    """The file or folder to read. A WFDB record goes by its name, its header or any of its files."""
    if not path.exists():
        return named if (named := path.parent / f"{path.name}.hea").is_file() else None
    header = path.with_suffix(".hea") if path.is_file() and suffix(path) not in SIGNAL_FORMATS else None
    if header and header.is_file():
        return header if suffix(path) not in RECORDING_FORMATS or path in header_parts(header)[1] else path
    return path


def find_records(folder: Path, reading: Reading | None = None) -> dict[str, Path]:
    """The records in a folder and below it, each named by its path there without the suffix."""
    reading = reading or Reading()
    found: list[Path] = []
    skipped: dict[Path, str] = {}
    outputs: set[Path] = set()
    for parent, children, listed in os.walk(folder, onerror=_raise):
        outputs |= outputs_in(Path(parent))  # what tsbench wrote is never data
        if Path(parent).resolve().name == "results" and "runs" in children:
            children.remove("runs")  # nor are the tables of earlier versions, which a search of "." finds
        children[:] = sorted(child for child in children if not child.startswith((".", "__MACOSX")))
        files = [Path(parent, name) for name in sorted(listed) if not name.startswith((".", "~$"))]
        found += _candidates([file for file in files if file not in outputs], reading, skipped)
    skipped |= _screened(found, reading)
    _tell(folder, skipped, kept := [path for path in found if path not in skipped])
    names = {path: (path.relative_to(folder).parent / stem(path)).as_posix() for path in kept}
    uses = Counter(names.values())
    return {name if uses[name] == 1 else p.relative_to(folder).as_posix(): p for p, name in names.items()}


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
    if re.fullmatch(rb"[-+\d\s,;.eE]{4096}", head):
        # Unix times may list events, and so may a last column that only rises.
        lasts = list(map(float, re.findall(rb"(-?\d+\.?\d*(?:[eE][-+]?\d+)?)[ \t,;\r]*\n", head)))
        rising = len(lasts) > 1 and lasts == sorted(set(lasts))
        return b"" if rising or re.match(rb"1\d{9}", head) else b"numbers"
    first, _, rest = head.partition(b"\n")
    return first if re.search(rb"[A-Za-z]{2}.*[,;\t]", first) and re.search(rb"\d", rest) else b""


def _why_not(path: Path, reading: Reading) -> str | None:
    kind = suffix(path)
    if kind == ".hea":
        unsigned = re.search(r"\A(\s*#.*\n)*\s*\S+\s+0\s", path.read_text("latin-1"))
        return "its header names no signal." if unsigned else None
    # This is asked on every run, so a binary file too large for a listing or a few settings is left unread.
    largest = 2**22 if kind in (*WORKBOOK_FORMATS, *PARQUET_FORMATS) else 2**18
    if kind not in TEXT_FORMATS and path.stat().st_size > largest:
        return None
    in_lines = kind in (*TEXT_FORMATS, *WORKBOOK_FORMATS)
    try:
        if in_lines or kind in PARQUET_FORMATS:
            table, facts = read_text(path, reading, whole=False) if in_lines else (read_table(path), None)
            if facts or (cause := _listing(table)):
                return None if facts else cause
            if kind in TEXT_FORMATS:
                with suppress(NoRecording):  # the first seconds may be uneven, so then the whole file decides
                    table_channels(table, "", reading)
                    return None
        names = [channel.name for channel in read_file(path, "", reading)]
        return "it describes subjects." if all(map(_OF_PEOPLE.fullmatch, names)) else None
    except (NoRecording, MissingExtra, UsageError) as error:  # the last: it lacks a stated column or variable
        return str(error)
    except DataError as error:
        return str(error) if in_lines and not _is_mostly_numbers(path, reading) else None


def _listing(table: Table) -> str | None:
    """Why a table lists separate things, and not the samples of signals, if it does."""
    axes = [axis for j in range(min(table.width, 2 * FEW)) if (axis := read_axis(table, j))]
    # A wide table's rows may be signals, each after its name.
    wide = table.width - len(table.text) > FEW and all(re.search(r"\d", name) for name in table.names[1:])
    # Jitter sets fewer than one stamp in ten back.
    timed = any(a.is_time and len(a.ticks) > 2 and np.mean(np.diff(a.ticks) >= 0) > 0.9 for a in axes)
    for j, name in () if timed else list(enumerate(table.names))[wide:]:
        # A recording may repeat its subject's number or age on every row, and a listing has many of them.
        changes = _changes(table.cells(j))
        of_people = (changes and _OF_PEOPLE.fullmatch(name)) or (
            changes > _OFTEN and _OF_OWNERS.fullmatch(name)
        )
        if of_people or _OF_EVENTS.fullmatch(name):
            return f"its column {name!r} shows a listing."
    if table.names and len(table.lines) == 1 and not wide:
        return "it has one row, as a list of settings does."
    steps = np.diff(table.values, axis=0)
    if not timed and len(steps) >= FEW and (steps > 0).all() and (np.ptp(steps, axis=0) >= 1).all():
        return "its numbers only rise, as the positions of beats or breaths do."
    # Events such as beats come five a second at most, so faster rows are samples whatever text they carry.
    fast = timed and any(0 < np.ptp(a.ticks) * (a.unit or 1) < 0.2 * (len(a.ticks) - 1) for a in axes)
    words = set() if fast or len(steps) == 0 else set(table.text) - {axis.column for axis in axes}
    for j in sorted(words - {0} if wide else words):
        if table.is_text(j) and _changes(table.text[j]) > _OFTEN:
            return f"the text in its {table.title(j)} changes from row to row, as in a listing."
    return None


def _changes(cells: np.ndarray) -> float:
    """The share of cells that differ from the one above. A lone cell does."""
    return float(np.mean(cells[1:] != cells[:-1])) if len(cells) > 1 else 1


def _is_mostly_numbers(path: Path, reading: Reading) -> bool:
    """Whether an unreadable table is a damaged recording: three lines in four are rows of numbers."""
    try:
        with open_blocks(path, reading.variable) as blocks:
            lines = [line for line in next(blocks, (1, []))[1][:HEAD] if line.strip()]
    except DataError as error:  # a broken archive is damage, and so are numbers in UTF-16 or before zeros
        if error.__cause__:
            return True
        with path.open("rb") as file:
            lines = file.read(2**14).replace(b"\0", b"").decode(errors="ignore").splitlines()
    rows = sum(bool(_NUMBERS.fullmatch(line[:200])) for line in lines)
    return rows > FEW and rows > 0.75 * len(lines)
