"""What a user may state about recordings. Whatever is stated wins over what the files say."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from tsbench.datasets.tables.options import TableOptions
from tsbench.errors import UsageError, unknown_name
from tsbench.progress import log


@dataclass(frozen=True, kw_only=True)
class Reading(TableOptions):
    #: The sampling rate in hertz.
    fs: float | None = None
    #: The column of times, by name or by position from 0. With "none", the rows are taken as even.
    time_column: str | int | None = None
    #: The suffix of the WFDB annotation files to read, or several with commas between. "none" reads none.
    annotator: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fs is not None:
            if not (isinstance(self.fs, Real) and 0 < float(self.fs) < math.inf):
                raise UsageError(f"A sampling rate is a number of hertz above 0, not {self.fs!r}.")
            vars(self).update(fs=float(self.fs))
        if isinstance(self.time_column, bool) or not isinstance(self.time_column, str | Integral | None):
            raise UsageError(f"time_column is a name, a position or 'none', not {self.time_column!r}.")

    @property
    def ignores_times(self) -> bool:
        return str(self.time_column).lower() == "none" and self.time_column is not None

    def time_position(self, names: Sequence[str], width: int) -> int | None:
        """The stated time column among these. A name goes before a position."""
        if self.time_column is None or self.ignores_times:
            return None
        wanted, lowered = str(self.time_column).strip(), [name.lower() for name in names]
        if isinstance(self.time_column, str) and wanted.lower() in lowered:
            return lowered.index(wanted.lower())
        if not re.fullmatch(r"-?\d+", wanted):
            raise unknown_name("time column", wanted, [*filter(None, names), "none"])
        if not -width <= int(wanted) < width:
            raise UsageError(f"There is no time column {wanted}: the columns count from 0 to {width - 1}.")
        return int(wanted) % width

    def overrules(self, source: object, rate: float | None, tolerance: float = 1e-6) -> bool:
        """Whether the stated rate differs from a file's own, of which it warns."""
        differs = bool(self.fs and rate and not math.isclose(self.fs, rate, rel_tol=tolerance))
        if differs:
            log.warning("%s: read at %g Hz as given, though its own rate is %g Hz.", source, self.fs, rate)
        return differs


#: The keywords that `load_signals` and `read_queries` take, and every function that calls them.
READING_OPTIONS = tuple(field.name for field in fields(Reading))


def split_reading(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options for the recordings, and those for a query file, which come as `query_fs` and so on."""
    known = [*READING_OPTIONS, *(f"query_{name}" for name in READING_OPTIONS)]
    for name in given.keys() - known:
        raise unknown_name("option", name, known)
    return (
        {name: given[name] for name in READING_OPTIONS if name in given},
        {name: given[f"query_{name}"] for name in READING_OPTIONS if f"query_{name}" in given},
    )
