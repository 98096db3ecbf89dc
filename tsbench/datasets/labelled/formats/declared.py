"""The formats whose header declares their columns and classes: aeon's `.ts` and Weka's ARFF."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from tsbench.datasets.labelled.columns.sheet import LITERAL, Sheet, distinct, sheet_of, spell
from tsbench.datasets.labelled.packing import padded
from tsbench.datasets.tables.layout import Layout
from tsbench.datasets.tables.limits import check_size
from tsbench.datasets.tables.table import Block, File, open_blocks
from tsbench.errors import DataError
from tsbench.progress import log

_NUMBERS = Layout(",")
#: Weka's tokens. Commas and white space only part them, and a comment runs to the end of the line.
_TOKEN = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|%.*|[{}'"]|[^\s,{}%'"]+""")
_SPECIAL = re.compile(r"""[{%'"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class _Row(NamedTuple):
    #: With commas between them, and NaN in place of the words and channels.
    numbers: str
    words: dict[int, str]
    channels: list[str]


def _split_header(source: str, blocks: Iterator[Block]) -> tuple[list[str], Iterator[Block]]:
    """The @ lines above `@data`, and the lines below it."""
    header: list[str] = []
    for first, lines in blocks:
        for i, line in enumerate(map(str.strip, lines)):
            if re.fullmatch(r"@data\s*(%.*)?", line, re.I):
                return header, chain([(first + i + 1, lines[i + 1 :])], blocks)
            if line.startswith("@"):
                header.append(line)
    raise DataError(f"{source} has no @data line. If it is a plain table, name it .csv or .txt.")


def _numbers(source: str, texts: list[tuple[int, str]]) -> Any:
    """A row of numbers for each text, which has commas between them. `?` is a missing one."""
    try:
        if texts and all(text.strip() for _, text in texts):
            return np.loadtxt(
                [t.replace("?", "nan") for _, t in texts], delimiter=",", comments=None, ndmin=2
            )
    except ValueError:
        pass  # their lengths differ, or one is at fault
    rows = []
    for number, text in texts:
        cells = text.split(",")
        try:
            rows.append(np.array(cells, float))
        except ValueError:
            if None in (values := list(map(_NUMBERS.number, cells))):
                cell = cells[values.index(None)][:40]
                raise DataError(f"{source}, line {number}: {cell!r} is not a number.") from None
            rows.append(np.array(values))
    return rows


def _series(source: str, cases: list[tuple[int, list[str]]]) -> list[np.ndarray]:
    """Each line's series, from a text for each of its channels."""
    rows = _numbers(source, [(number, text) for number, texts in cases for text in texts])
    ends = accumulate(len(texts) for _, texts in cases)
    series = [rows[start:end] for start, end in pairwise([0, *ends])]
    if isinstance(rows, np.ndarray):
        return series
    check_size(source, sum(len(channels) * max(map(len, channels)) for channels in series))
    return list(map(padded, series))


def _sheet(
    source: str, names: list[str], body: Iterator[Block], parse: Callable[[str], _Row | None]
) -> Sheet:
    """`parse` raises a ValueError with the cause for a faulty line."""
    lines, values, series, size = [], [], [], 0
    words: dict[int, list[str]] = defaultdict(list)
    for first, block in body:
        found = []
        for number, line in enumerate(map(str.strip, block), first):
            try:
                found += [(number, row)] if (row := parse(line)) else []
            except ValueError as error:
                raise DataError(f"{source}, line {number}: {error}") from None
        lines += [number for number, _ in found]
        values.append(_numbers(source, [(number, row.numbers) for number, row in found]))
        series += (own := _series(source, [(number, row.channels) for number, row in found if row.channels]))
        check_size(source, size := size + len(found) * len(names) + sum(one.size for one in own))
        for j, cell in (item for _, row in found for item in row.words.items()):
            words[j].append(cell)
    if not lines:
        raise DataError(f"{source} has no rows of data.")
    numbers = np.concatenate(list(filter(len, values)))
    sheet = sheet_of(source, names, numbers, dict(words), label_last=True, series=series or None)
    return replace(sheet, table=replace(sheet.table, lines=np.array(lines)))


def read_ts(file: File) -> Sheet:
    def parse(line: str) -> _Row | None:
        if not line or line.startswith(("#", "%")):
            return None
        *channels, label = map(str.strip, line.split(":"))
        if not channels or "," in label:
            raise ValueError("the row does not end in a colon and a label.")
        return _Row("nan", {0: LITERAL * (label in declared) + label}, channels)

    with open_blocks(file) as blocks:
        header, body = _split_header(str(file), blocks)
        tags = {words[0].lower(): words[1:] for words in map(str.split, header)}
        flags = {tag: words[0].lower() for tag, words in tags.items() if words}
        if flags.get("@timestamps") == "true":
            raise DataError(f"{file} has time stamps, which tsbench does not read. Save the values alone.")
        if flags.get("@classlabel") == "false" or flags.get("@targetlabel") == "true":
            raise DataError(f"{file} has no class labels, so it cannot be classified.")
        declared = set(tags.get("@classlabel", [])[1:])
        return replace(_sheet(str(file), [], body, parse), nominal=frozenset({0}))


class _Attribute(NamedTuple):
    name: str
    kind: str
    #: Of a nominal attribute.
    values: tuple[str, ...]


def _tokens(line: str) -> list[str]:
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _attributes(source: str, header: list[str]) -> list[_Attribute]:
    """The attributes of the relation itself. Those inside a relational one are its time steps."""
    attributes, depth = [], 0
    for tag, *rest in map(_tokens, header):
        if tag.lower() == "@end":
            depth -= 1
        elif tag.lower() == "@attribute":
            if len(rest) < 2:
                raise DataError(f"{source}: the attribute {' '.join(rest)} has no type.")
            kind = {"{": "nominal", "real": "numeric", "integer": "numeric"}.get(
                rest[1].lower(), rest[1].lower()
            )
            if not depth:
                values = tuple(_unquoted(token) for token in rest[2:] if token != "}" and kind == "nominal")
                attributes.append(_Attribute(_unquoted(rest[0]), kind, values))
            depth += kind == "relational"
    if depth or not attributes:
        raise DataError(f"{source} declares no attributes, or a relational one that has no @end.")
    return attributes


def _cells(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    """A row's value for each attribute."""
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is not closed. Keep each row on one line.")
    if tokens[0] == "{":  # a sparse row lists positions and values, and the others are 0 or the first name
        places, given = tokens[1:-1:2], tokens[2:-1:2]
        whole = tokens[-1] == "}" and len(places) == len(given)
        if not whole or not all(j.isdecimal() and int(j) < len(attributes) for j in places):
            raise ValueError("a sparse row must list positions from 0, each with its value.")
        tokens = [repr(attribute.values[0]) if attribute.values else "0" for attribute in attributes]
        for j, token in zip(places, given, strict=True):
            tokens[int(j)] = token
    if len(tokens) != len(attributes):
        raise ValueError(f"the row has {len(tokens)} of {len(attributes)} attributes.")
    return tokens


def read_arff(file: File) -> Sheet:
    """A relational attribute holds a channel in each of its rows, as in the UEA archive."""
    weighted = False

    def parse(line: str) -> _Row | None:
        nonlocal weighted
        if not (tokens := _tokens(line)):
            return None
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens, weighted = tokens[:-3], True
        cells = _cells(tokens, attributes)
        words = {j: "" if cells[j] == "?" else LITERAL + _unquoted(cells[j]) for j in worded}
        channels = [row for j in nested for row in _unquoted(cells[j]).strip().split("\n")]
        for j in worded + nested:
            cells[j] = "nan"
        return _Row(",".join(cells).replace("'", "").replace('"', ""), words, channels)

    with open_blocks(file) as blocks:
        header, body = _split_header(str(file), blocks)
        attributes = _attributes(str(file), header)
        nested = [j for j, a in enumerate(attributes) if a.kind == "relational"]
        worded = [j for j, a in enumerate(attributes) if a.kind not in ("numeric", "relational")]
        sheet = _sheet(str(file), [a.name for a in attributes], body, parse)
    if weighted:
        log.info("%s gives its rows weights, which tsbench does not use.", file)
    nominal = frozenset(j for j in worded if attributes[j].values)
    for j in nominal:
        (known, _), (names, codes) = spell(
            [distinct([LITERAL + v for v in attributes[j].values]), sheet.cells(j)]
        )
        for name in {*names} - {*known, ""}:
            cause = f"{name!r} is not among the values that the header declares."
            raise sheet.table.error(np.argmax(codes == names.index(name)), cause, j)
    return replace(sheet, nominal=nominal)
