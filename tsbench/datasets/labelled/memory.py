"""Labelled series that a program holds: arrays, lists of arrays and DataFrames."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsbench.datasets.labelled.cases import Cases, joined
from tsbench.datasets.labelled.columns.assemble import sheet_cases
from tsbench.datasets.labelled.columns.grid import Grid
from tsbench.datasets.labelled.columns.roles import Roles
from tsbench.datasets.labelled.columns.wide import value_columns
from tsbench.datasets.labelled.formats.arrays import array_cases, as_names
from tsbench.datasets.labelled.formats.bare import check_paired, columns_of, is_frame, unframed
from tsbench.datasets.labelled.formats.frames import flattened, frame_sheet
from tsbench.datasets.labelled.groups import same_groups
from tsbench.datasets.labelled.options import Labelling
from tsbench.errors import DataError, UsageError, some

#: The column that labels join a DataFrame in.
_GIVEN = "the labels"


def held_cases(given: list[tuple[Any, Any]], groups: Any, id_column: Any) -> Cases:
    """The series and labels of the whole data, or of its two splits. A DataFrame's may be columns of it."""
    sources = ["the data"] if len(given) == 1 else ["the training set", "the test set"]
    named = groups is None or isinstance(groups, str | int)
    # There is a group for each series or for each row of a table, in one list or in one for each split.
    twofold = len(given) == 2 and isinstance(groups, list | tuple) and len(groups) == 2 and np.ndim(groups[0])
    check_paired(*zip(*given, strict=True), groups if twofold else [groups])
    groups = [*groups[0], *groups[1]] if twofold else groups
    if all(is_frame(series) for series, _ in given):
        options = Labelling(group_column=groups if named else False, id_column=id_column)
        cases = _from_frames([(_without(frame, y, groups), y) for frame, y in given], sources, options)
    elif any(labels is None or isinstance(labels, str) for _, labels in given) or (
        named and groups and groups != "none"
    ):
        raise UsageError(
            "Arrays have no named columns. Give Dataset(series, labels, groups=...) or "
            "Dataset(train, train_labels, test, test_labels), with a label and a group for each series."
        )
    else:
        order, named_sets = columns_of(given[0][0]), zip(given, sources, strict=True)
        cases = joined([array_cases(unframed(X, source, order), y, source) for (X, y), source in named_sets])
        cases = replace(cases, channel_names=tuple(map(str, order)) if len(order) > 1 else ())
    if named:
        return cases
    heights = [len(series) for series, _ in given]
    if np.shape(groups)[:1] != (sum(heights),):
        return replace(cases, groups=same_groups(_by_series(cases, groups, "groups")))
    rows = cases.rows + (heights[0] * cases.tested if len(given) == 2 and cases.tested is not None else 0)
    return replace(cases, groups=same_groups(as_names(groups, sum(heights), "the groups")[rows]))


def _without(frame: Any, *taken: Any) -> Any:
    """Labels or groups that were taken from a column must not stay among the values."""
    columns = [one for one in taken if hasattr(one, "iloc") and getattr(one, "name", None) in frame.columns]
    return frame.drop(columns=[one.name for one in columns if np.array_equal(frame[one.name], one)])


def _from_frames(given: list[tuple[Any, Any]], sources: list[str], options: Labelling) -> Cases:
    column, sheets = given[0][1], []
    if column is None or isinstance(column, str | int):
        sheets = [frame_sheet(frame, source) for (frame, _), source in zip(given, sources, strict=True)]
        return sheet_cases(sheets, replace(options, label_column=column))
    by_row = all(np.shape(labels)[:1] == (len(frame),) for frame, labels in given)
    for (frame, labels), source in zip(given, sources, strict=True):
        names = as_names(labels, len(frame), f"the labels of {source}") if by_row else "?"
        sheets.append(frame_sheet(flattened(frame).assign(**{_GIVEN: names}), source))
    cases = sheet_cases(sheets, replace(options, label_column=_GIVEN))
    if by_row:
        return cases
    tested = np.asarray(cases.tested)
    parts = [cases[~tested], cases[tested]] if len(given) == 2 else [cases]
    labels = [_by_series(part, own, "labels") for part, (_, own) in zip(parts, given, strict=True)]
    return replace(cases, labels=np.concatenate(labels))


def _by_series(cases: Cases, values: Any, what: str) -> np.ndarray:
    """A name for each series of a long table: in order, or by id from a pandas Series of them."""
    names = as_names(values, len(cases), f"the {what} of {cases.source}")
    if cases.ids is None or not hasattr(values, "iloc"):
        return names
    places = {name: i for i, name in enumerate(as_names(values.index, len(cases), "the index").tolist())}
    ids = cases.ids.tolist()
    return names[[places[name] for name in ids]] if sorted(places) == sorted(ids) else names


@dataclass(frozen=True)
class ValueColumns:
    """Which columns of a DataFrame with a series in each row hold the values, for reading others alike."""

    channels: list[list[str]]
    left_out: list[str]

    @classmethod
    def of(cls, frame: Any, labels: np.ndarray, groups: Any) -> tuple["ValueColumns", Any]:
        """With the groups. Those are given, or are a column's name, or None to find them, or False."""
        named = groups is None or isinstance(groups, str | int)
        grid = Grid([frame_sheet(_without(frame, groups), "X")])
        roles = Roles(grid, Labelling(group_column=groups if named else False))
        channels = [[c.name for c in channel] for channel in value_columns(roles, None).values()]
        taken = {name for channel in channels for name in channel}
        spare = [c for c in roles.rest if c.name not in taken]
        if named:
            found = roles.grouping(spare, grid.own_rows, labels, None)
            groups = found.names if found else None
        return cls(channels, [name for name in flattened(frame) if name not in taken]), groups

    def taken_from(self, frame: Any) -> Any:
        names = list(flattened(frame).columns[-frame.shape[1] :])  # without the index
        channels, wanted = self.channels, [name for channel in self.channels for name in channel]
        if names == wanted and len(channels) == 1:
            return frame
        if differing := (set(names) - set(self.left_out)) ^ set(wanted):
            if len(channels) > 1:
                raise DataError(
                    f"X differs from the training series in the columns {some(sorted(differing))}."
                )
            channels = ValueColumns.of(frame, np.empty(0), False)[0].channels  # its series may be longer
            wanted = [name for channel in channels for name in channel]
        places = {name: j for j, name in enumerate(names)}
        values = frame.iloc[:, [places[name] for name in wanted]]
        return values if len(channels) == 1 else values.to_numpy().reshape(len(frame), len(channels), -1)
