"""From the sheets of one dataset to its series, labels, groups and split."""

from collections.abc import Sequence

import numpy as np

from tsbench.datasets.labelled.cases import Cases, joined
from tsbench.datasets.labelled.columns.grid import Column, Grid, matching_columns
from tsbench.datasets.labelled.columns.long import long_series
from tsbench.datasets.labelled.columns.roles import Roles, key
from tsbench.datasets.labelled.columns.sheet import Sheet
from tsbench.datasets.labelled.columns.wide import wide_series
from tsbench.datasets.labelled.gaps import mended
from tsbench.datasets.labelled.options import Labelling
from tsbench.errors import some
from tsbench.progress import log


@np.errstate(all="ignore")  # an infinite value is reported once the columns are known
def sheet_cases(sheets: Sequence[Sheet], options: Labelling, ucr_named: bool = False) -> Cases:
    """The series of one sheet, or of a training and a test sheet."""
    if matching_columns(sheets[-1], sheets[0]) is None or sheets[-1].channel_names != sheets[0].channel_names:
        return joined([sheet_cases([sheet], options, ucr_named) for sheet in sheets])
    roles = Roles(grid := Grid(sheets), options)
    found = long_series(roles) or wide_series(roles, ucr_named)
    rows, names = found.rows, found.channel_names if len(found.channel_names) > 1 else ()
    labels, tested = found.label.as_labels().at(rows), roles.tested()
    tested = None if tested is None else tested[rows]

    keys, taken = [c for c in found.keys if c not in (found.label, roles.split)], {found.label, *found.taken}
    spare = [c for c in roles.rest if c not in taken and not c.is_empty]
    grouping = roles.grouping(sorted({*keys, *spare}, key=lambda c: c.position), rows, labels, tested)
    if left_out := [c.title for c in spare if not grouping or key(c) != grouping.column]:
        log.info("%s: left out %s.", grid.source, ", ".join(left_out))

    subject = "the row" if len(rows) == len(grid) else "the series that starts here"
    series, gaps = mended(found.series, lambda number, cause: grid.error(rows[number], f"{subject} {cause}"))
    if len(rows) < len(grid) or (names and sheets[0].series is None):
        channels = f", with the channels {some(names)}" if names else ""
        log.info("%s: its %d rows make %d series%s.", grid.source, len(grid), len(rows), channels)
    return Cases(
        " and ".join(sheet.table.source for sheet in sheets),
        series,
        labels,
        grid.own_rows[rows],
        groups=grouping.names if grouping else None,
        ids=_ids(grid, keys, rows),
        tested=tested,
        gaps=gaps,
        grouped_by=grouping.column if grouping else "",
        channel_names=names,
    )


def _ids(grid: Grid, columns: list[Column], rows: np.ndarray) -> np.ndarray | None:
    """Each series' cell in an identifier column, or in all of them, if that tells a sheet's series apart."""
    for choice in [[column] for column in columns] + [columns]:
        if choice and len(np.unique(grid.numbering(choice)[rows])) == len(rows):
            return np.array(list(map("/".join, zip(*(c.at(rows).tolist() for c in choice), strict=True))))
    return None
