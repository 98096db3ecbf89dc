"""Read a table of text into float64, each number correctly rounded, keeping its text cells and lines."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any, Literal

import numpy as np

from tsbench.datasets.tables.binary import PARQUET_FORMATS, WORKBOOK_FORMATS, read_parquet, sheet_text
from tsbench.datasets.tables.layout import Layout, Line, detect_layout, is_bare, is_ignored
from tsbench.datasets.tables.limits import HEAD, MAX_LINE_CHARACTERS, check_size
from tsbench.datasets.tables.options import TableOptions
from tsbench.errors import DataError
from tsbench.progress import progress

File = Path | zipfile.Path
#: Consecutive lines and the number of the first: as one text with their ends, or apart and without them.
Text = tuple[int, str]
Block = tuple[int, list[str]]

WORDS = np.dtypes.StringDType()
_BLOCK_CHARACTERS = 2**20
#: A number with thousands marks, brackets, a currency or a unit.
_DAMAGED = re.compile(
    r"[(+\-−$€£]*(\d{1,3}([,. \xa0\u202f']\d{3})+|\d+)([.,]\d+)?[)\-%€]?|[+-]?\d+[.,]\d+ ?[^\W\d]{1,4}"
)
#: Recorders copy a setting from a field of fixed size, with the zero bytes that fill it.
_PADDED_SETTING = re.compile(r"^([A-Za-z][A-Za-z ]+[,\t][^\0\n]{0,80})\0[\0 ]{0,255}$", re.M)
_SUMMARY_WORDS = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    #: One per column, or none.
    names: tuple[str, ...]
    units: tuple[str, ...]
    #: NaN where a cell is missing or holds text.
    values: np.ndarray
    #: For each column with any text: its text cells, and "" for the others.
    text: dict[int, np.ndarray]
    #: For each row: its line in the file, and how many cells it has.
    lines: np.ndarray
    widths: np.ndarray
    #: Columns of dates, durations or clock times that are already seconds in `values`: the first cell as
    #: it is written, and a column of seconds for each other way to read them.
    times: dict[int, tuple[str, np.ndarray]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str, names: Iterable[str], values: np.ndarray) -> "Table":
        """A table that was never text. Its rows count from 1."""
        lines, width = np.arange(1, len(values) + 1), values.shape[1]
        return cls(source, tuple(names), ("",) * width, values, {}, lines, np.full(len(lines), width))

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def name(self, column: int) -> str:
        return self.names[column] if self.names else ""

    def title(self, column: int) -> str:
        return f"column {self.name(column)!r}" if self.name(column) else f"column {column} (counting from 0)"

    def error(self, row: Any, cause: str, column: int | None = None) -> DataError:
        place = "" if column is None else f", {self.title(column)}"
        return DataError(f"{self.source}, line {self.lines[row]}{place}: {cause}")

    def is_empty(self, column: int) -> bool:
        return column not in self.text and bool(np.isnan(self.values[:, column]).all())

    def is_text(self, column: int) -> bool:
        """Whether a column holds words, and not numbers of which some are damaged."""
        if column not in self.text:
            return False
        numbers = np.count_nonzero(~np.isnan(self.values[:, column]))
        return bool(np.count_nonzero(self.text[column] != "") > numbers) and not self._damaged(column)

    def _damaged(self, column: int) -> list[int]:
        """The rows of damaged numbers among the first hundred words. Such damage runs through a column."""
        cells = self.text[column]
        return [row for row in np.flatnonzero(cells != "")[:100] if _DAMAGED.fullmatch(cells[row])]

    def cells(self, column: int) -> np.ndarray:
        """A column's words, or its numbers with 0 for a missing one, so that equal cells compare equal."""
        return self.text[column] if self.is_text(column) else np.nan_to_num(self.values[:, column])

    def numbers(self, columns: list[int]) -> np.ndarray:
        """These columns, which must hold finite numbers or missing cells."""
        # Damaged numbers are blamed first, since above many of them a column's name passes for data.
        rows = {
            j: (self._damaged(j) or [int(np.argmax(self.text[j] != ""))])[0]
            for j in columns
            if j in self.text
        }
        for column, row in sorted(rows.items(), key=lambda item: item[1]):
            cause = f"{self.text[column][row][:40]!r} is not a number. Write it plainly, or leave it empty."
            raise self.error(row, cause, column)
        values = self.values.take(columns, axis=1)
        if np.isinf(values).any():
            row, place = np.argwhere(np.isinf(values))[0]
            raise self.error(row, "the value is infinite. Correct it, or leave it empty.", columns[place])
        return values

    def column(self, column: int) -> np.ndarray:
        """One column of `numbers`, which is not copied."""
        values = self.values[:, column]
        return self.numbers([column])[:, 0] if column in self.text or np.isinf(values).any() else values


def suffix(file: File) -> str:
    """The file's format: its suffix in lower case, seen through `.gz`."""
    return PurePath(file.name.lower().removesuffix(".gz")).suffix


def stem(file: File) -> str:
    return PurePath(file.name[:-3] if file.name.lower().endswith(".gz") else file.name).stem


@contextmanager
def open_texts(file: File, sheet: str | None = None) -> Iterator[Iterator[Text]]:
    """The lines of a text file or a sheet, a megabyte at a time."""

    def texts(raw: Any) -> Iterator[Text]:
        # A byte that is not UTF-8 shows as an escape, so labels that differ stay different.
        binary: Any = gzip.GzipFile(fileobj=raw) if file.name.lower().endswith(".gz") else raw
        stream, first = cleanup.enter_context(io.TextIOWrapper(binary, "utf-8-sig", "backslashreplace")), 1
        size = file.stat().st_size if isinstance(file, Path) else 0
        bar = cleanup.enter_context(progress(f"Reading {file.name}", size, "B")) if size > 2**25 else None
        while text := stream.read(_BLOCK_CHARACTERS):
            if "\0" in text and "\0" in (text := _PADDED_SETTING.sub(r"\1", text) if first == 1 else text):
                raise DataError(f"{file} is not UTF-8 text. Save it as CSV (UTF-8).")
            if len(rest := stream.readline(MAX_LINE_CHARACTERS)) == MAX_LINE_CHARACTERS:
                raise DataError(f"{file} has a line of over {MAX_LINE_CHARACTERS:,} characters, the limit.")
            if not (text := text + rest).endswith("\n") and raw.tell() > size > 0:
                yield first, text[: text.rfind("\n") + 1]  # the file is growing, and this line is unfinished
                return
            yield first, text
            first += text.count("\n")
            if bar is not None:  # 32 MB take about a second
                bar.update(raw.tell() - bar.n)

    try:
        with file.open("rb") as raw, ExitStack() as cleanup:
            yield iter([(1, sheet_text(file, sheet))]) if suffix(file) in WORKBOOK_FORMATS else texts(raw)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, csv.Error) as error:
        raise DataError(f"{file} is damaged ({error}). Copy or save it again.") from error


@contextmanager
def open_blocks(file: File, sheet: str | None = None) -> Iterator[Iterator[Block]]:
    with open_texts(file, sheet) as texts:
        yield map(split, texts)


def split(text: Text) -> Block:
    return text[0], text[1].removesuffix("\n").split("\n")


def from_line(texts: Iterable[Text], start: int) -> tuple[list[Line], Iterator[Text]]:
    """The first `HEAD` lines from line `start` on, and all the text from there."""

    def later() -> Iterator[Text]:
        for first, text in texts:
            if first >= start or (text := "".join(text.split("\n", start - first)[start - first :])):
                yield max(first, start), text

    top = list(islice(rest := later(), 2))
    head = [line for n, text in top for line in enumerate(text.removesuffix("\n").split("\n", HEAD), n)]
    return head[:HEAD], chain(top, rest)


def laid_out(
    file: File, texts: Iterable[Text], options: TableOptions, header: bool = True
) -> tuple[Layout, Iterator[Text]]:
    """A table's layout, and its lines of data. Without `header`, all but the skipped lines are data."""
    head, texts = from_line(texts, options.skip_rows + 1)
    options = replace(options, separator="\t") if suffix(file) in WORKBOOK_FORMATS else options
    layout = detect_layout(str(file), head, options, header)
    return layout, from_line(texts, layout.start)[1]


def read_table(
    file: File,
    options: TableOptions | None = None,
    *,
    prepare: Callable[[Layout, Iterable[Block]], tuple[Layout, Iterable[Block]]] | None = None,
) -> Table:
    """Read text in any layout, a sheet or Parquet."""
    options = options or TableOptions()
    if suffix(file) in PARQUET_FORMATS:
        return frame_table(read_parquet(file), str(file))
    with open_texts(file, options.variable) as texts:
        layout, body = laid_out(file, texts, options)
        layout, blocks = prepare(layout, map(split, body)) if prepare else (layout, map(split, body))
        return joined(str(file), (parse_block(str(file), block, layout) for block in blocks), layout)


def frame_table(frame: Any, source: str) -> Table:
    """A DataFrame's columns, without its index. Those that are not numeric are text. Rows count from 1."""
    values, text = np.full(frame.shape, np.nan), {}
    for j, (_, column) in enumerate(frame.infer_objects().items()):
        if column.dtype.kind in "biuf":
            values[:, j] = column.to_numpy(float, na_value=np.nan)
        elif column.notna().any():
            text[j] = np.array(column.astype(str).where(column.notna(), "").tolist(), WORDS)
    return replace(Table.of(source, map(str, frame.columns), values), text=text)


def parse_block(source: str, block: Block, layout: Layout, empty_rows: bool = False) -> Table:
    """Lines of data, as a table without names. Rows of bare separators go, unless `empty_rows` keeps them."""
    return _parse_regular(*block, layout) or _parse_any(source, *block, layout, empty_rows)


def joined(source: str, parsed: Iterable[Table], layout: Layout, order: Literal["C", "F"] = "C") -> Table:
    """The table that these blocks make, with its values in that `order` in memory."""
    parts, rows, width = [], 0, len(layout.names)
    for part in parsed:
        parts.append(part)
        rows, width = rows + len(part.lines), max(width, part.width)
        check_size(source, rows * width)
    if not rows:
        raise DataError(f"{source} has no rows of data.")
    lines = np.concatenate([part.lines for part in parts])
    widths = np.concatenate([part.widths for part in parts])
    times = {
        j: (cell, np.concatenate([part.times[j][1] for part in parts]))
        for j, (cell, _) in parts[0].times.items()
    }
    values = np.empty((rows, width), order=order)
    text: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, WORDS))
    end = rows
    while parts:  # each part is freed once it is copied
        part = parts.pop()
        place, end = slice(end - len(part.lines), end), end - len(part.lines)
        values[place, : part.width] = part.values
        values[place, part.width :] = np.nan
        for column, cells in part.text.items():
            text[column][place] = cells
    text = {column: cells for column, cells in text.items() if (cells != "").any()}
    table = _fit_to_header(Table(source, (), (), values, text, lines, widths, times), layout)
    for column, cells in text.items():
        if cells[-1].lower().rstrip(":") in _SUMMARY_WORDS and np.count_nonzero(cells == cells[-1]) == 1:
            raise table.error(-1, f"{cells[-1]!r} marks a summary, not data. Remove the row.", column)
    return table


def _fit_to_header(table: Table, layout: Layout) -> Table:
    """Name the columns, and drop the empty ones that trailing separators make."""
    width = table.width
    while width > max(1, len(layout.names)) and table.is_empty(width - 1):
        width -= 1
    if layout.names and width > len(layout.names):
        filled = ~np.isnan(table.values[:, width - 1])
        row = np.argmax(filled | (table.text[width - 1] != "") if width - 1 in table.text else filled)
        cause = f"{width} cells stand under {len(layout.names)} names. Check for a separator inside a cell."
        raise table.error(row, cause)
    units = (layout.units + ("",) * width)[:width]
    return replace(table, names=layout.names, units=units, values=table.values[:, :width])


def _parse_regular(first: int, lines: list[str], layout: Layout) -> Table | None:
    """The quick way, for lines with numbers or nothing wherever numbers are expected."""
    if not lines or is_ignored(lines[0]):
        return None
    separator = layout.separator and layout.with_points(layout.separator)
    lines = layout.with_points("\n".join(lines)).split("\n") if layout.decimal_comma else lines
    loaded = _load(lines, separator, layout)
    widths = np.full(len(lines), loaded[0].shape[1] if loaded else 0, np.int32)
    if loaded is None and separator and not any(layout.quote in line or is_ignored(line) for line in lines):
        widths[:] = counts = [line.count(separator) + 1 for line in lines]
        if (width := max(counts)) > 4 * widths.mean():  # the general way is about 4 times as slow
            return None
        padded = (line + separator * (width - count) for line, count in zip(lines, counts, strict=True))
        block = "\n".join(["", *padded, ""])
        for before, after in [(separator, separator)] * 2 + [(separator, "\n"), ("\n", separator)]:
            block = block.replace(before + after, f"{before}nan{after}")
        loaded = _load(block[1:-1].split("\n"), separator, layout)
    if loaded is None or len(loaded[0]) != len(lines):
        return None
    values, text = loaded[0], {}
    for column, cells in loaded[1].items():
        # Times and dates all differ, and none is a number. Labels repeat, so each is looked at once.
        labels = {cell for cell in cells if ":" not in cell}
        numbers = {cell: layout.number(layout.with_points(cell)) for cell in labels}
        if any(layout.quote in cell or cell.startswith("# ") for cell in numbers):
            return None
        if numbers:
            values[:, column] = np.array(list(map(numbers.get, cells)), float)
            cells = [cell if numbers.get(cell) is None else "" for cell in cells]
        cells = list(map(layout.with_points, cells)) if layout.decimal_comma else cells
        text[column] = np.strings.strip(np.array(cells, WORDS), " \t\xa0" + layout.quote)
    if any(is_bare(lines[row]) for row in np.flatnonzero(np.isnan(values[:, 0]) & np.isnan(values[:, -1]))):
        return None
    return Table("", (), (), values, text, first + np.arange(len(lines)), widths)


def _load(
    lines: list[str], separator: str | None, layout: Layout
) -> tuple[np.ndarray, dict[int, list[str]]] | None:
    """The numbers, with NaN in the text columns, and those columns' cells."""
    cells: dict[int, list[str]] = {column: [] for column in layout.text_columns}
    keepers: Any = {column: kept.append for column, kept in cells.items()}  # each returns None, stored as NaN
    try:
        values = np.loadtxt(
            lines, delimiter=separator, comments=None, quotechar=layout.quote, converters=keepers, ndmin=2
        )
    except ValueError:
        return None
    return values, cells


def _parse_any(source: str, first: int, lines: list[str], layout: Layout, empty_rows: bool) -> Table:
    """The general way, for ragged rows, quotes, blank lines, missing cells and text in any place."""
    kept = [i for i, line in enumerate(lines) if not is_ignored(line) and (empty_rows or not is_bare(line))]
    for i in kept:
        if lines[i].count('"') % 2 and re.search(r'(^|[,;\t])\s*"[^"]*$', lines[i]):
            raise DataError(f"{source}, line {first + i}: a quote is not closed. Keep each row on one line.")
    rows = [layout.split(lines[i]) for i in kept]
    widths = np.array([len(row) for row in rows], np.int32)
    width = int(widths.max(initial=0))
    check_size(source, len(rows) * width)
    values = np.full((len(rows), width), np.nan)
    text: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(len(rows), WORDS))
    for row, cells in enumerate(rows):
        values[row, : len(cells)] = numbers = list(map(layout.number, cells))  # None is stored as NaN
        for column in (j for j, number in enumerate(numbers) if number is None) if None in numbers else ():
            text[column][row] = cells[column].strip()
    return Table(source, (), (), values, text, first + np.array(kept, int), widths)
