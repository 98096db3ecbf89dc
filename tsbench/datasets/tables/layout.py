"""Recognise how a table of numbers is written: separator, decimal mark, title, header and units.

Every text reader goes through this module. Where two readings are plausible it raises, and never guesses.
"""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from operator import not_

from tsbench.datasets.tables.options import TableOptions
from tsbench.errors import DataError
from tsbench.progress import log

LABEL_NAME = re.compile(r"(class|target|category)?[ _.]?(labels?|class(es|val)?|target|category)", re.I)
ID_NAME = re.compile(
    r"|unnamed: ?\d+(\.\d+)?|#|n[or]?\.?|idx|(\w+[ _.])?id"
    r"|(row|sample|frame|series|record|subject|patient|participant)?[ _.]?(#|id|index|n[or]\.?|num(ber)?)?",
    re.I,
)
TIME_NAME = re.compile(
    r"(elapsed[ _.]?|date[ _.]?)?time(stamps?|s)?|elapsed|date|(milli)?sec(ond)?s?|millis", re.I
)

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "null", "?", "-"})
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mkµμun]?(s|v|a|g|m|n|hz|pa)|sec(ond)?s?|min|h|mmhg|bpm|%|°?c|deg|a\.?u\.?|nu|adu|units?"
    r"|m/s\S*|(hh:)?mm:ss\S*",
    re.I,
)
_COMMA_NUMBER = re.compile(r"[+\-−]?(\d[\d. \xa0\u202f]*)?,\d+([eE][+-]?\d+)?")
_POINT_NUMBER = re.compile(r"[+\-−]?[\d,]*\.\d+([eE][+-]?\d+)?")
_RULE = re.compile(r"[-=,;|\s]+")
_WHEN = re.compile(r"\d:\d\d|\d[-/.]\d+[-/.]\d|\d{4}-\d\d")
_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[,.]\d{3}")
_DIGITS_COMMA_DIGITS = re.compile(r"([+-]?\d+)(?:,(\d+)([eE][+-]?\d+)?)?")
_SWAP_MARKS = str.maketrans(",.", ".,")

#: So many values rise or fall throughout by chance once in 20,000 times.
_RUN = 8
#: A dozen cells of a line tell as much as a million, and fit in so many characters.
_GLANCE = 300
_HAS_NUMBER = re.compile(r"(?<!\w)\d").search

Line = tuple[int, str]


@dataclass(frozen=True)
class Layout:
    #: None stands for any run of spaces and tabs.
    separator: str | None
    decimal_comma: bool = False
    quote: str = '"'
    #: The number of the first line of data, from 1.
    start: int = 1
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    #: The columns that hold text in most of the lines examined.
    text_columns: tuple[int, ...] = ()

    def split(self, line: str) -> list[str]:
        if self.quote not in line:
            return line.split(self.separator)
        line = line if self.separator else line.strip().replace("\t", " ")
        between = self.separator or " "
        return next(csv.reader([line], delimiter=between, quotechar=self.quote, skipinitialspace=True))

    def with_points(self, text: str) -> str:
        """Swap commas and points if the decimal mark is a comma. Doing it twice restores the text."""
        return text.translate(_SWAP_MARKS) if self.decimal_comma else text

    def number(self, cell: str) -> float | None:
        """A cell's value: NaN if it is missing, and None if it is text."""
        try:
            value = float(cell.translate(_SWAP_MARKS) if self.decimal_comma else cell) if cell else math.nan
        except ValueError:
            if "−" in cell:
                return self.number(cell.replace("−", "-"))
            return math.nan if cell.strip().lower() in _MISSING else None
        return None if "_" in cell else value  # Python reads the label 1_2 as twelve


def is_ignored(line: str) -> bool:
    """Blank lines, comments and Markdown fences hold no cells."""
    return not line.strip() or line.startswith(("# ", "```")) or line.rstrip() == "#"


def is_bare(line: str) -> bool:
    """Whether a line has only empty cells."""
    return not line.strip(',;| \t"')


def detect_layout(
    source: str, lines: list[Line], options: TableOptions | None = None, header: bool = True
) -> Layout:
    """The layout of a table, from its first numbered lines. Without `header`, all of them are data."""
    filled = [(number, text) for number, text in lines if not is_ignored(text) and not is_bare(text)]
    if not (numeric := [text for _, text in filled if _HAS_NUMBER(text)]):
        raise DataError(f"{source} holds no numbers. Check that it was saved whole, and is the right file.")
    # The later half, and two lines at least, are the likeliest to be data. Seven outvote a few damaged ones.
    later = numeric[min(len(numeric) // 2, max(0, len(numeric) - 2)) :]
    probes = later[:: -(-len(later) // 7)]
    stated, decimal = (options.separator, options.decimal) if options else (None, None)
    layout = Layout(stated.strip(" ") or None if stated else _separator(probes), decimal == ",")
    quoted = any('"' in text for text in later)
    commas = layout.separator == "," and not quoted
    if commas and not stated and (decimal == "," if decimal else _is_one_column(source, filled, later)):
        layout = Layout(";", decimal_comma=True)
    elif not commas and not decimal:
        layout = replace(layout, decimal_comma=_has_decimal_commas(source, layout, filled, later))
    body = _Body(layout, probes, later)
    start = _first_data_line(source, body, filled) if header else lines[0][0]
    above = [(number, text) for number, text in lines if number < start and not is_bare(text)]
    names, units = _header(source, body, above, start)
    if not above or (names and all(names[1:])):  # empty rows are missing samples, but not under a title
        start = above[-1][0] + 1 if above else lines[0][0]
    return replace(layout, start=start, names=names, units=units, text_columns=body.text_columns)


def _trimmed(cells: list[str]) -> list[str]:
    return list(dropwhile(not_, map(str.strip, reversed(cells))))[::-1]


def _separator(probes: list[str]) -> str | None:
    """The separator that splits most lines, and leaves the largest share of cells as numbers."""
    probes = [text[:_GLANCE] for text in probes]

    def score(separator: str | None) -> tuple[bool, float]:
        rows = list(map(Layout(separator).split, probes))
        cells = [
            re.sub(r"^([-+−]?\d*),(?=\d+([eE]\S+)?$)", r"\1.", cell.strip()) for row in rows for cell in row
        ]
        # A comma left in the cells of every row is the separator, even if dates have more spaces.
        stray = separator is None and sum("," in cell for cell in cells) >= len(rows)
        numbers = 0 if stray else sum(Layout(None).number(cell) is not None for cell in cells)
        return numbers > 0 and 2 * sum(len(row) > 1 for row in rows) >= len(rows), numbers / len(cells)

    text = "".join(probes)
    for separator in "\t;|":  # these seldom occur by chance, but commas and spaces do
        mixed = re.search(rf"[,;]{re.escape(separator)}\S|\d +-?\d+\.\d+ +-?\d", text[:_GLANCE])
        if separator in text and not mixed and score(separator)[0]:
            return separator
    best = max((separator for separator in (",", ";", None) if (separator or "") in text), key=score)
    # A single column is split by something that it lacks, so that a name with spaces stays whole.
    return best if score(best)[0] else ";" if "," in text else "\t"


def _is_one_column(source: str, filled: list[Line], later: list[str]) -> bool:
    """Whether lines such as 12,5 are one number each, and not two whole numbers."""
    if not all(_DIGITS_COMMA_DIGITS.fullmatch(text.strip()) for text in later):
        return False
    rows = {n: match for n, text in filled if (match := _DIGITS_COMMA_DIGITS.fullmatch(text.strip()))}
    title = next((text for number, text in reversed(filled) if number < min(rows)), "")
    pairs = [match for match in rows.values() if match[2]]
    fractions = any(match[3] or re.match(r"0\d", match[2]) for match in pairs)
    if any(match[1] == "-0" for match in pairs) or (fractions and "," not in title):
        return True
    counts_up = len(pairs) > 2 and all(int(b[1]) > int(a[1]) for a, b in pairwise(pairs))
    # One fraction in ten starts with a zero, so fifty of them without one are not fractions.
    if not fractions and ("," in title or counts_up or sum(len(match[2]) > 1 for match in pairs) >= 50):
        return False
    if not fractions and (title or not all(match[2] for match in list(rows.values())[1:])):
        return True
    raise DataError(
        f"{source}, line {next(n for n in rows if rows[n][2])}: {pairs[0][0]!r} may be one number with a "
        "decimal comma, or two numbers. Pass --decimal comma or --separator comma."
    )


def _has_decimal_commas(source: str, layout: Layout, filled: list[Line], later: list[str]) -> bool:
    def cells(mark: str, pattern: str | re.Pattern[str]) -> list[tuple[int, str]]:
        marked = [(number, text) for number, text in filled if mark in text][-50:]  # enough, and quick
        every = ((number, cell.strip()) for number, text in marked for cell in layout.split(text)[:_GLANCE])
        return [(number, cell) for number, cell in every if re.fullmatch(pattern, cell)]

    # Semicolons come from places where the comma marks decimals, and 1.011 beside 995 is a thousand.
    semicolons = layout.separator == ";" and ";" in later[-1]
    commas = cells(",", _COMMA_NUMBER)
    points = cells(".", _POINT_NUMBER) if commas or semicolons else []
    suspects = commas if not semicolons else points if cells(";", r"[+\-−]?[1-9]\d\d") else []
    if suspects and not (commas and points) and all(_THOUSANDS.fullmatch(cell) for _, cell in suspects):
        raise DataError(
            f"{source}, line {suspects[0][0]}: the mark in {suspects[0][1]!r} may stand for decimals or "
            "thousands. If decimals, pass --decimal; if thousands, save the file without such marks."
        )
    return len(commas) >= max(1, len(points))


class _Body:
    """What the rows of data look like, judged from a few of them."""

    def __init__(self, layout: Layout, probes: list[str], later: list[str]) -> None:
        self.layout = layout
        self.starts = Counter(cell.strip() for text in later for cell in layout.split(text[:_GLANCE])[:1])
        rows = [_trimmed(layout.split(text)) for text in probes]
        words = [[j for j, cell in enumerate(row) if layout.number(cell) is None] for row in rows]
        # A very short file's header is among the rows: it has more words than the last, in over a quarter.
        data = [i for i, row in enumerate(rows) if len(words[i]) <= max(len(words[-1]), len(row) // 4)]
        self.rows = [rows[i] for i in data]
        self.width = max(map(len, self.rows))
        counts = Counter(j for i in data for j in words[i])
        self.text_columns = tuple(sorted(j for j, count in counts.items() if 2 * count > len(data)))
        firsts = [row[0] for row in self.rows if row]
        named = 0 in self.text_columns or all(map(str.isdigit, firsts))
        self.has_row_names = named and len(set(firsts)) == len(firsts)

    def is_heading(self, cells: list[str]) -> bool:
        """Whether a line has words where the data has numbers, or only a name and a value."""
        number = self.layout.number
        words = [j for j, cell in enumerate(cells) if number(cell) is None and _is_wording(cell)]
        numbers = [cell for cell in cells if (value := number(cell)) is not None and not math.isnan(value)]
        timed = bool(_WHEN.search(self.rows[-1][0]))
        if not words or (numbers and cells[0] and words[0] != 0):
            return False
        if 0 in self.text_columns and self.starts[cells[0]] > 1:
            return False  # it starts with a label that rows of data have
        if timed and _WHEN.search(cells[0]) and (numbers or len(cells) == self.width):
            return False  # a row may lack the readings that start later
        if not numbers:
            return len(cells) < self.width or any(j not in self.text_columns for j in words)
        misplaced = sum(j not in self.text_columns for j in words)
        if words == [0] and len(cells) == 2:  # "Rate,360". Among rows of over 4 cells, it is no short series
            return self.width > 4 or misplaced > 0 or timed
        return misplaced >= len(numbers)


def _is_wording(cell: str) -> bool:
    """Text with letters, or a date. A damaged number or a spreadsheet's error is not a column's name."""
    damaged = re.fullmatch(r"#[A-Z/0]+[!?]|[a-z]+ -?\d+[.,]\d+|-?\d+[.,]\d+ ?\w{1,4}", cell)
    return bool(re.search(r"[^\W\d_]", cell) or _WHEN.search(cell)) and not damaged


def _first_data_line(source: str, body: _Body, filled: list[Line]) -> int:
    first = None
    for i, (number, text) in enumerate(filled):
        cells = _trimmed(body.layout.split(text))
        if body.is_heading(cells):
            # A lone word under a short row of numbers is damage. A full header makes that row a title.
            if first is not None and len(cells) < min(2, body.width):
                break
            first = None
        elif i and _RULE.fullmatch(text) and not any(_RULE.fullmatch(t) for _, t in filled[i + 1 : i + 2]):
            continue  # a rule under the names, or dashes for units
        elif first or not _is_numbered_header(source, number, cells, body, filled[i + 1 : i + 1 + _RUN]):
            if not first and body.width == 1 and len(cells) == 1 and cells[0].isdecimal():
                _check_lone_number(source, number, int(cells[0]), body.layout, filled[i + 1 :])
            first = first or number
            # A shorter row with a word may yet prove a setting above the header.
            if len(cells) > 2 or len(cells) >= body.width or not re.search(r"[^\W\d]", text):
                break
    if first is None:
        raise DataError(f"{source} has no rows of numbers near its top. For later ones, pass --skip-rows.")
    return first


def _check_lone_number(source: str, line: int, whole: int, layout: Layout, below: list[Line]) -> None:
    """A whole number above one column is a sample, but may be a rate, or the name that the file has."""
    numbers = (layout.number(text) for _, text in below)
    values = [value for value in numbers if value is not None and not math.isnan(value)]
    place, remedy = f"{source}, line {line}: this {whole}", f"If it is no sample, pass --skip-rows {line}"
    if whole == 0 and len(starts := values[:_RUN]) >= _RUN / 2 and any(start % 1 for start in starts):
        # A signal that starts from 0 moves on at the same pace, and not three times as fast at first.
        if abs(starts[0]) > 3 * max(abs(b - a) for a, b in pairwise(starts)):
            raise DataError(f"{place} may be a sample, or pandas' header. {remedy}; if it is one, write 0.0.")
    elif len(values) >= 2 * _RUN:
        # A sample is seldom as far again outside a signal's range, nor three of its longest steps away.
        far = not 2 * min(values) - max(values) <= whole <= 2 * max(values) - min(values)
        far |= abs(whole - values[0]) > 3 * max(abs(b - a) for a, b in pairwise(values))
        if far or re.search(rf"(^|[/\\])0*{whole}\.[^/\\]+$", source):
            log.warning("%s is read as a sample, but may be a name or a rate. %s.", place, remedy)


def _is_numbered_header(source: str, line: int, cells: list[str], body: _Body, below: list[Line]) -> bool:
    """Whether a line of numbers names the columns, as pandas' `0,1,2` or `label,400.5,401` does."""
    number, rows = body.layout.number, [_trimmed(body.layout.split(text)) for _, text in below]
    starts = [number(row[0]) or 0.0 for row in rows if row]
    words = {j: cell for j, cell in enumerate(cells) if not cell or number(cell) is None}
    rest = [cell for j, cell in enumerate(cells) if j not in words]
    values = [number(cell) or 0 for cell in rest]
    first = f"{values[0]:g}" if rest and (words or rest[0].isdigit()) else ""
    counting = first in ("0", "1") and all(b - a == 1 for a, b in pairwise(values))
    counting = counting and (0 in words or len(rest) > len(words))
    known = any(w and p.fullmatch(w) for w in words.values() for p in (LABEL_NAME, ID_NAME, TIME_NAME))
    full = bool(rows) and len(cells) >= max(2, body.width - 1)  # R's header lacks the first column
    if not (full and (counting or known or (words and _runs(values)))):
        return False
    if any(word and row[j : j + 1] == [word] for j, word in words.items() for row in rows):
        return False  # it recurs, so it is a label
    if known or any(not word or j not in body.text_columns for j, word in words.items()):
        return True
    if not counting and not any(_runs([v for v in map(number, row) if v is not None]) for row in rows):
        raise DataError(
            f"{source}, line {line} may be data, or a header of times or wavelengths. If it is a header, "
            f"change {next(iter(words.values()))!r} to 'label'; if it is data, add a header."
        )
    if not counting or body.is_heading(rows[0]):
        return False
    if len(rest) >= 2 * _RUN:  # no signal counts so far by chance
        return True
    if not words and first == "0" and len(starts) > 1 and 0 < 1.6 * starts[0] < starts[1] < 2.5 * starts[0]:
        return False  # the first column goes 0, one step, about two steps: a rounded time starts on this line
    decimals = [not re.fullmatch(r"[+-]?\d*", cell) for row in rows for cell in row if number(cell)]
    if 2 * sum(decimals) >= len(decimals) > 0 and (first == "0" or len(rest) >= 6):
        return True  # whole numbers above fractions. Up to five of 1,2,3 are as likely a typed row
    if first == "0" and not words:
        raise DataError(
            f"{source}, line {line}: {', '.join(cells)} may be column numbers or data. "
            "If it is a header, pass --skip-rows or use names; if it is data, write its 0 as 0.0."
        )
    return False


def _runs(values: list[float]) -> bool:
    """Whether values only rise or only fall."""
    return len(values) >= _RUN and any(all(s * a < s * b for a, b in pairwise(values)) for s in (1, -1))


def _header(source: str, body: _Body, above: list[Line], start: int) -> tuple[tuple[str, ...], ...]:
    """The columns' names and units, from the lines above the data."""
    layout, width = body.layout, body.width
    rows: list[list[str]] = []
    for number, text in above[-3:]:  # at most group names, names and units
        text = text.removeprefix("# ")
        cells = _trimmed(layout.split(text))
        if layout.separator is None and len(cells) > width:
            cells = re.split(r"\s{2,}|\t", text.strip())
        if len(layout.split(text)) >= width > len(cells) >= width / 2:
            cells += [""] * (width - len(cells))  # a title that a spreadsheet has padded fills under half
        elif len(cells) == width - 1 and body.has_row_names:
            cells = ["", *cells]  # R leaves the column of row names out of the header
        fits = len(cells) == width or (len(cells) > width and layout.separator is not None)
        adjacent = number == start - 1 and not is_ignored(above[-1][1]) and layout.separator is not None
        if text.startswith(("```", "sep=")) or _is_setting(layout, cells):
            continue
        if fits or (rows and _are_units(cells)):
            rows.append([cell.strip("'") for cell in cells] + [""] * (width - len(cells)))
        elif not rows and adjacent and len(cells) > 1 and all(layout.number(c) is None for c in cells):
            raise DataError(
                f"{source}, line {number} names {len(cells)} columns, but the rows below have {width}. "
                "Name every column or remove the line, and check that no number holds the separator."
            )
    units = rows.pop() if len(rows) > 1 and _are_units(rows[-1]) else []
    # Of a title, group names and column names, the last has the most cells that differ.
    names = max(reversed(rows), key=lambda cells: len(set(cells) - {""}), default=[])
    return tuple(names), tuple(units)


def _is_setting(layout: Layout, cells: list[str]) -> bool:
    """Whether a line is a name and its value, such as "Gain,200" or "Range=,10 V"."""
    if len(cells) != 2 or ID_NAME.fullmatch(cells[0]) or TIME_NAME.fullmatch(cells[0]):
        return False
    valued = cells[1] != "" and [layout.number(cell) is None for cell in cells] == [True, False]
    return valued or cells[0].endswith((":", "="))


def _are_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip("-=")]
    return not filled or 2 * sum(bool(_UNIT.fullmatch(cell.strip("'"))) for cell in filled) > len(filled)
