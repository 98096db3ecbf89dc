"""What a user may state about a table of labelled series."""

from dataclasses import dataclass

from tsbench.datasets.tables.options import TableOptions
from tsbench.errors import UsageError

#: A name, or a position from 0. None leaves the choice to tsbench, and False says that there is none.
Column = str | int | None


@dataclass(frozen=True, kw_only=True)
class Labelling(TableOptions):
    label_column: Column = None
    #: Series with the same cell here stay on one side of every split.
    group_column: Column = None
    #: In a table with a row per time step: the column that tells the series apart, or several with commas.
    id_column: Column = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("group_column", "id_column"):
            given = getattr(self, name)
            if given is True:
                raise UsageError(f"{name} is a name, a position from 0, or 'none'.")
            if isinstance(given, list | tuple):
                vars(self)[name] = ",".join(map(str, given))
            elif str(given).lower() in ("none", "off") and given is not None:
                vars(self)[name] = False
