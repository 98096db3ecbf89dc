"""Read a recording in text: by its description if it is a device's export, and otherwise as a table."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsbench.datasets.recordings.devices import EXPORTS, Export
from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.rows import read_rows
from tsbench.datasets.recordings.signals import NoRecording
from tsbench.datasets.recordings.spacing import roundest
from tsbench.datasets.recordings.tabular import Facts
from tsbench.datasets.tables.binary import decoding
from tsbench.datasets.tables.layout import Layout, Line
from tsbench.datasets.tables.table import Table, Text, from_line, open_texts, stem
from tsbench.errors import DataError

_FLAGS = re.M | re.I


class Found(NamedTuple):
    export: Export
    #: How many lines of the file stand above the data.
    lines: int
    header: str
    #: The first lines of data.
    data: str


def read_text(path: Path, reading: Reading, whole: bool = True) -> tuple[Table, Facts | None]:
    """A text file or a sheet, or only its first lines, and what its header says if it is a known export."""
    with open_texts(path, reading.variable) as all_texts:
        head, texts = from_line(all_texts, reading.skip_rows + 1)
        if not whole:
            texts = iter([(reading.skip_rows + 1, "\n".join(line for _, line in head))])
        if found := _recognised(path, head):
            return _read_export(path, texts, reading, found, whole)
        return read_rows(path, texts, reading), None


def recognise(path: Path, reading: Reading) -> Found | None:
    """The description that fits a text file, if it is sound and a recording."""
    with suppress(DataError), open_texts(path) as texts:
        return _recognised(path, from_line(texts, reading.skip_rows + 1)[0])
    return None


def _recognised(path: Path, head: list[Line]) -> Found | None:
    # BIOPAC's header is the longest, with two lines a channel. No header's line is longer than this.
    lines = [_plain(line[:20_000]) for _, line in head[:200]]
    for top in range(min(8, len(lines))):  # room for a title or a few remarks that someone added
        text = "\n".join(lines[top:]) + "\n"
        for export in EXPORTS:
            header = re.match(export.header, text, _FLAGS)
            if header and re.search(export.sign, header[0], _FLAGS):
                if export.instead:
                    raise NoRecording(f"{path} is {export.name}, which lists {export.instead}, not samples.")
                return Found(
                    export, head[top][0] - 1 + header[0].count("\n"), header[0], text[header.end() :]
                )
        if re.match(r"[-+]?\d", lines[top]):
            break
    return None


def _plain(line: str) -> str:
    """A line without the quotes and the empty last cells that a spreadsheet adds when it saves a file."""
    return line if line.startswith("#") else line.replace('"', "").replace("\xa0", " ").rstrip(",;\t ")


def _read_export(
    path: Path, texts: Iterator[Text], reading: Reading, found: Found, whole: bool
) -> tuple[Table, Facts]:
    export, above, header, data = found
    options = replace(reading, skip_rows=above)
    if export.one_column and not (reading.separator or reading.decimal):
        comma = re.search(r"\d,\d", data)
        options = replace(options, decimal="," if comma else ".", separator=";" if comma else None)
    # Where a comma and a space part the cells, a comma alone is a decimal mark.
    if re.search(r"\d, +-?\d+,\d+, ", data) and not (reading.separator or reading.decimal == "."):
        options = replace(options, separator=",", decimal=".")
        texts = ((first, re.sub(r",(?=\d)", ".", text)) for first, text in texts)
    table = read_rows(path, texts, options, header=False, empty_rows=not export.one_column)
    with decoding(path, export.name):
        listed = export.names(header, stem(path), table.width) if callable(export.names) else export.names
        rate = export.rate(header) if callable(export.rate) else export.rate
        rate = _rate(rate, header) if isinstance(rate, str) else rate
    names, units = (_cells(given, header, table.width) for given in (listed, export.units))

    if export.mixed_rates and whole:  # at half the rate or less, a column that is not padded ends halfway
        for j in np.flatnonzero(np.isnan(table.values[len(table.lines) // 2 + 1 :]).all(axis=0)):
            if len(table.lines) > 2 and j not in table.text:
                raise DataError(f"{path}: {names[j]!r} has a lower rate than the rest. Export it on its own.")

    def columns(pattern: str | None) -> tuple[int, ...]:
        return tuple(j for j, name in enumerate(names) if pattern and re.fullmatch(pattern, name, re.I))

    start = export.start and re.search(export.start, header + data, _FLAGS)
    day_first = not (export.month_first and re.search(export.month_first, header))
    time = next(iter(columns(export.time)), None)
    began = clock_time(" ".join(start.groups()), day_first) if start else None
    unused, marks = columns(export.unused), columns(export.marks)
    facts = Facts(export.name, rate, began, time, unused, marks, export.event_rows)
    widths = np.full_like(table.widths, table.width) if export.ragged else table.widths
    return replace(table, names=names, units=units, widths=widths), facts


def _cells(given: str | list[str] | None, header: str, width: int) -> tuple[str, ...]:
    """A cell for each column: those given, or those of the header's line that a pattern finds."""
    if not isinstance(given, list):
        line = found[1] if given and (found := re.search(given, header, _FLAGS)) else ""
        given = Layout(next((mark for mark in "\t;|" if mark in line), ",")).split(line)
    return tuple(cell.strip(" \t'\"") for cell in (given + [""] * width)[:width])


def _rate(pattern: str, header: str) -> float | None:
    found = re.search(pattern, header, _FLAGS)
    if not found or not 0 < (value := float(found[1].replace(",", "."))) < np.inf:
        return None
    # A step is written with six digits: 0.00277778 s is 360 Hz.
    return roundest((1000 if found["milli"] else 1) / value, 1e-5) if found.groupdict() else value


def clock_time(text: str, day_first: bool = True) -> datetime | None:
    """A header's start, as a Unix time or a date. One that cannot be read does not keep the signals back."""
    import pandas as pd

    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        if re.fullmatch(r"[\d.,]+(e\+?\d+)?", text, re.I):
            return datetime.fromtimestamp(float(text.replace(",", ".")), UTC)
        year_first = re.search(r"\d{4}[-/.]", text)
        return pd.to_datetime(text, dayfirst=day_first and not year_first).to_pydatetime(False)
    return None
