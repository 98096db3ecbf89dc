"""Text tables and workbooks, with the cells that name things kept as they are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from tsbench.datasets.labelled.columns.sheet import LITERAL, Cells, Sheet, distinct, table_cells
from tsbench.datasets.labelled.packing import PADDED_RATIO, PADDED_VALUES
from tsbench.datasets.tables.layout import Layout
from tsbench.datasets.tables.limits import check_size
from tsbench.datasets.tables.options import TableOptions
from tsbench.datasets.tables.table import Block, File, Table, read_table
from tsbench.errors import DataError

#: A table with no more columns than this costs little, however short its rows are.
_NARROW = 64
_LEADING_ZERO = re.compile(r"0(?<![\w.:]0)\d")


def read_text(file: File, options: TableOptions) -> Sheet:
    text = _Text(str(file))
    table = read_table(file, options, prepare=text.keep)
    widths = table.widths
    if len(widths) > 5 and widths[-1] < widths[0] == widths[:-1].min() == widths.max():
        raise table.error(
            -1, "the last row alone is short, as in a file that was cut off. If not, pad it with NaN."
        )
    tails = {int(np.searchsorted(table.lines, line)): tail for line, tail in text.tails.items()}
    return Sheet(table, partial(text.cells, table), tails=tails)


class _Text:
    """The lines of data that a table is parsed from."""

    def __init__(self, source: str) -> None:
        self.source, self.layout = source, Layout(",")
        self.blocks: list[tuple[int, str]] = []
        #: The rest of each line that was cut, by its number.
        self.tails: dict[int, np.ndarray] = {}

    def keep(self, layout: Layout, blocks: Iterable[Block]) -> tuple[Layout, Iterable[Block]]:
        """Pass the lines on. If a few long rows would widen all the others, they are cut."""
        self.layout, mark = layout, layout.separator
        if 0 < len(layout.names) <= _NARROW:
            return layout, self._kept(blocks)
        widths: list[int] = []
        total = 0
        for _, lines in self._kept(blocks):
            # Only their ratios matter, so where spaces part the cells a line's length will do.
            own = [line.rstrip(mark).count(mark) if mark else len(line) // 8 for line in lines]
            widths += own
            check_size(self.source, total := total + sum(own) // (1 if mark else 4))
        blocks = ((first, text.split("\n")) for first, text in self.blocks)
        if len(widths) * max(widths, default=0) <= max(PADDED_VALUES, PADDED_RATIO * sum(widths)):
            return layout, blocks
        limit = max(_NARROW, 2 * sum(widths) // len(widths))
        if len({re.sub(r"\d+", "0", name) for name in layout.names[limit - 1 :]}) > 1:
            return layout, blocks  # the last columns are no values
        cut = (
            (first, [self._cut(n, line, limit) for n, line in enumerate(lines, first)])
            for first, lines in blocks
        )
        return replace(layout, names=layout.names[:limit]), cut

    def _kept(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for first, lines in blocks:
            self.blocks.append((first, "\n".join(lines)))
            yield first, lines

    def _cut(self, number: int, line: str, limit: int) -> str:
        line = line.rstrip(mark := self.layout.separator)
        *head, rest = line.split(mark, limit) or [""]
        if len(head) < limit or line.startswith("# "):
            return line
        cells = self.layout.split(rest)
        values = list(map(self.layout.number, cells))
        for cell, value in zip(cells, values, strict=True):
            if value is None:
                raise DataError(f"{self.source}, line {number}: {cell[:40]!r} is not a number.")
        self.tails[number] = np.array(values)
        return (mark or " ").join(head)

    def cells(self, table: Table, column: int) -> Cells:
        values, words = table.values[:, column], table.text.get(column)
        # A narrow table may have millions of rows, and searching its text is quicker than splitting them.
        narrow = table.width <= min(_NARROW, 8 * (column + 1))  # a line is split only as far as the column
        whole = narrow and (np.abs(values) < 1e15).all() and not (values % 1).any()
        if (words is not None and (words != "").all()) or (whole and self._plain_numbers):
            return table_cells(table, column)
        written: list[str] = []
        for first, text in self.blocks:
            lines = text.split("\n")
            start, stop = np.searchsorted(table.lines, [first, first + len(lines)])
            written += self._column([lines[n] for n in (table.lines[start:stop] - first).tolist()], column)
        cells, codes = distinct(written)
        return list(map(self._plain, cells)), codes

    @cached_property
    def _plain_numbers(self) -> bool:
        """Whether no number is quoted or has a zero in front."""
        return not any('"' in text or _LEADING_ZERO.search(text) for _, text in self.blocks)

    def _column(self, lines: list[str], column: int) -> Iterator[str]:
        mark = re.escape(self.layout.separator or "")
        other = f"[^{mark}]" if mark else r"\S"
        cell = rf' *"(?:[^"]|"")*"{other}*|{other}{"*" if mark else "+"}'
        quoted = re.compile(rf"(?:^|{mark})({cell})" if mark else cell)
        for line in lines:
            row = quoted.findall(line) if '"' in line else line.split(self.layout.separator, column + 1)
            yield row[column] if column < len(row) else ""

    def _plain(self, cell: str) -> str:
        cell = cell.strip()
        if cell.startswith('"'):
            return LITERAL + cell[1:].removesuffix('"').replace('""', '"').strip()
        return cell if self.layout.number(cell) is None else self.layout.with_points(cell)
