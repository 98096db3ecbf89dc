"""What a user may state about a table. Whatever is stated wins over what the file seems to say."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from tsbench.errors import UsageError, check_whole, unknown_name

_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|", "point": "."}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    #: One character or its name. A space stands for any run of spaces and tabs.
    separator: str | None = None
    #: "." or ",", or its name.
    decimal: str | None = None
    #: Lines to drop from the top of a text file, or rows from a sheet.
    skip_rows: int = 0
    #: The array to take from a MATLAB or .npz file, or the sheet of a workbook.
    variable: str | None = None

    def __post_init__(self) -> None:
        separator, decimal = (_MARKS.get(str(mark).lower(), mark) for mark in (self.separator, self.decimal))
        if separator is not None and not (
            isinstance(separator, str) and len(separator) == 1 and separator not in '0123456789.+-"\r\n'
        ):
            raise UsageError(f"A separator is one character, or tab or space, not {self.separator!r}.")
        if decimal not in (None, ".", ","):
            raise UsageError(f"The decimal mark is point or comma, not {self.decimal!r}.")
        check_whole("skip_rows", self.skip_rows, 0)
        vars(self).update(separator=separator, decimal=decimal, skip_rows=int(self.skip_rows))

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for name in given.keys() - known:
            raise unknown_name("option", name, known)
        return cls(**given)
