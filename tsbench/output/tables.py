"""A table as readable text, CSV or JSON."""

import json
import math
import re
from datetime import datetime
from pathlib import Path

import pandas as pd

from tsbench.storage.atomic import write_atomically

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unguarded(cell: str) -> str:
    """A cell of one of our tables, without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def to_csv(table: pd.DataFrame) -> str:
    return table.apply(_for_csv).rename(columns=as_text).to_csv(index=False, lineterminator="\n")


def _for_csv(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(object) if column.dtype == float else column  # Python spells floats sooner
    cells = column.astype(object)
    texts = {cell for cell in cells.tolist() if isinstance(cell, str)}
    return cells if all(as_text(text) is text for text in texts) else cells.map(as_text)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_atomically(path, to_csv(table))


def render(table: pd.DataFrame, table_format: str) -> str:
    """The text that a command prints for `--format table`, `csv` or `json`."""
    if table_format == "csv":
        return to_csv(table).rstrip("\n")
    if table_format == "json":
        rows = [
            {str(name): _json_value(cell) for name, cell in row.items()} for row in table.to_dict("records")
        ]
        return json.dumps(rows, indent=2, default=str)  # pandas' own writer keeps only 15 decimal places
    if table.empty:
        return "  ".join(map(str, table.columns))
    return table.astype(object).map(readable).to_string(index=False)


def _json_value(cell: object) -> object:
    """JSON has no word for an infinite number, so that is null, like a missing one."""
    if pd.isna(cell) is True or (isinstance(cell, float) and math.isinf(cell)):
        return None
    return cell.isoformat() if isinstance(cell, datetime) else cell


def readable(cell: object) -> str:
    """A cell for people: four significant digits or more, and nothing for a missing value."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.4g}" if abs(cell) < 100 or abs(cell) >= 1e15 else f"{cell:.2f}".removesuffix(".00")
    return str(cell)
