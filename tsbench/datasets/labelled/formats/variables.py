"""The variables of a MATLAB, .npz or .npy file: a matrix of series, and vectors that act as its columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tsbench.datasets.labelled.cases import Cases
from tsbench.datasets.labelled.columns.assemble import sheet_cases
from tsbench.datasets.labelled.columns.names import (
    Unit,
    is_label_name,
    unit_of,
    variable_role,
)
from tsbench.datasets.labelled.columns.sheet import LITERAL, Sheet, sheet_of
from tsbench.datasets.labelled.formats.arrays import FEW, as_cell, as_names, as_rows, smooth_across
from tsbench.datasets.labelled.options import Labelling
from tsbench.errors import DataError, unknown_name
from tsbench.progress import log

Variables = Mapping[str, np.ndarray]


def variable_cases(arrays: Variables, source: str, options: Labelling) -> Cases:
    arrays = {name: array for name, array in arrays.items() if array.size > 1}
    sheets = [_sheet(split, source, options) for split in _splits(arrays, source, options)]
    # The user may name a variable in full, as study.y_train.
    stated = {role: getattr(options, role) for role in ("label_column", "group_column")}
    short: Any = {role: _short(name) for role, name in stated.items() if name in arrays}
    return sheet_cases(sheets, replace(options, **short), ucr_named=len(sheets) == 2)


def _short(name: str) -> str:
    role, side = variable_role(name)
    return "label" if role == "y" else role if side and role != "is" else name.rpartition(".")[2]


def _splits(arrays: Variables, source: str, options: Labelling) -> list[Variables]:
    """All variables, or those that are named for training and for testing."""
    sides = {name: variable_role(name)[1] for name in arrays}
    if not {"train", "test"} <= set(sides.values()) or sides.get(options.variable or ""):
        return [arrays]
    if unused := [name for name in arrays if sides[name] == "validation"]:
        log.info("%s: left out %s.", source, ", ".join(unused))
    whose = [name for name in arrays if unit_of(_short(name)) in (Unit.PERSON, Unit.RECORD)]
    if whose and not any(map(sides.get, whose)) and options.group_column is not False:
        raise DataError(
            f"{source}: {whose[0]} is of neither split, so it does not say whose each series is. Save it as "
            f"{whose[0]}_train and {whose[0]}_test, or give --group-column none."
        )
    return [{name: a for name, a in arrays.items() if sides[name] == side} for side in ("train", "test")]


def _holds_series(array: np.ndarray) -> bool:
    return (
        np.size(array.flat[0]) > 1 if array.dtype == object else array.ndim > 1 and min(array.shape[:2]) > 1
    )


def _series_name(names: list[str], source: str, wanted: str | None) -> str:
    if wanted is not None:
        known, names = (
            names,
            [name for name in names if wanted.lower() in (name.lower(), _short(name).lower())],
        )
        if not names:
            raise unknown_name(f"matrix in {source}:", wanted, known)
    if len(names) > 1:
        raise DataError(f"{source}: the series may be {' or '.join(names[:4])}. Choose with --variable.")
    if not names:
        raise DataError(
            f"{source} has no matrix of series. Save them as X and their labels as y, or two splits as "
            "X_train, y_train, X_test and y_test."
        )
    return names[0]


def _sheet(arrays: Variables, source: str, options: Labelling) -> Sheet:
    stated = str(options.label_column)
    named = [n for n in arrays if is_label_name(n) or stated in (n, _short(n))]
    matrices = [n for n, array in arrays.items() if _holds_series(array) and n not in named]
    series = arrays[name := _series_name(matrices, source, options.variable)]
    others = {n: array.squeeze() for n, array in arrays.items() if n not in matrices}
    whose = [n for n in others if unit_of(_short(n)) in (Unit.PERSON, Unit.RECORD)]
    # These show along which axis the series lie. A vector that seldom repeats may be the time.
    few = [n for n, a in others.items() if len(a) in series.shape and 2 * len(set(map(str, a))) <= len(a)]
    if not (named or few) or re.fullmatch(r"-?\d+|first|last", stated):  # the labels are in a column
        if series.ndim != 2 or series.dtype.kind not in "biuf" or whose:
            raise DataError(f"{source} has no labels for {name or 'its array'}. Save them beside it as y.")
        return sheet_of(source, (), series.astype(float), {})
    rows = as_rows(_oriented(series, len(others[(named or few)[0]]), source), f"{name} in {source}")
    columns = [n for n in others if n in named + whose or others[n].shape == (len(rows),)]
    values, words = np.full((len(rows), len(columns)), np.nan), {}
    for j, n in enumerate(columns):
        if n in named + whose:
            words[j] = [LITERAL + one for one in as_names(others[n], len(rows), f"{n} in {source}").tolist()]
        elif others[n].dtype.kind in "biuf":
            values[:, j] = others[n]
        else:
            words[j] = list(map(as_cell, others[n].tolist()))
    return sheet_of(source, map(_short, columns), values, words, nominal=frozenset(words), series=rows)


def _oriented(series: np.ndarray, count: int, source: str) -> np.ndarray:
    """MATLAB often has the cases last, and Keras has the channels last."""
    if series.dtype == object:
        tall = all(np.ndim(one) == 2 and len(one) > np.shape(one)[1] for one in series.flat)
        return np.fromiter((np.transpose(one) if tall else one for one in series.flat), object)
    if len(series) != count == series.shape[-1]:
        series = np.moveaxis(series, -1, 0)
    tall = series.ndim == 3 and series.dtype.kind in "iuf" and series.shape[1] > series.shape[2] > 1
    if tall and (series.shape[2] <= FEW or smooth_across(series)):
        log.info("%s: taking %d channels of %d values.", source, series.shape[2], series.shape[1])
        return series.transpose(0, 2, 1)
    return series
