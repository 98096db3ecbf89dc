"""How much input the readers take. They refuse too much before using the memory, and a file cut short."""

from pathlib import Path

from tsbench.errors import DataError

#: In one table, padding included, or in one record: 8 GB as float64.
MAX_VALUES = 2**30
#: In one line of text.
MAX_LINE_CHARACTERS = 2**28
#: How many lines a layout is judged from. Half must be data, which leaves 200 for titles and settings.
HEAD = 400


def check_size(source: object, values: int) -> None:
    if values > MAX_VALUES:
        raise DataError(
            f"{source} needs room for {values:,} values or more, and the limit is {MAX_VALUES:,}. "
            "Split it into smaller files."
        )


def check_complete(path: Path, needed: int, header: str) -> None:
    if (size := path.stat().st_size) < needed:
        raise DataError(
            f"{path} is truncated: it has {size:,} bytes of the {needed:,} that {header} describes, "
            f"so {needed - size:,} are missing. Copy or download it again."
        )
