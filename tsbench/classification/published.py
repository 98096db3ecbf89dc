"""The published error rate, if any, that a classification result can be held against."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tsbench.classification.methods import Method
from tsbench.datasets.archive.catalogue import differs_from_paper, published
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.distances.measure import Measure
from tsbench.distances.registry import resolve

PAPER = "CRD paper"
ARCHIVE = "UCR archive"
#: The table, the column of accuracies and the source for each tuned distance.
_TUNED = {
    name: ("elastic-ensemble-accuracies", name.replace("ddtw", "cddtw"), "Elastic Ensemble")
    for name in ("ddtw", "erp", "lcss", "msm", "twe", "wdtw")
} | {"adtw": ("adtw-results", "accuracy", "Herrmann and Webb")}


@dataclass(frozen=True)
class Published:
    error_rate: float
    source: str
    #: Why the figure may not be for these very series.
    caveat: str = ""


def published_figure(dataset: Dataset, method: Method, measure: Measure) -> Published | None:
    """A figure for 1-NN on the original split. One measured on the very same files comes first."""
    if dataset.edition == "user" or method.k != 1 or measure.distance.source:
        return None
    if dataset.channels > 1:
        plain = _is(measure, measure.name, multivariate=measure.multivariate)
        place = "uea-accuracies", f"{measure.name}_{measure.multivariate}", "Shifaz et al."
        return _from_accuracy(dataset, *place) if plain and not (method.tune or method.znorm) else None
    archive = _row("ucr-2018-errors", dataset.name) if dataset.edition == "2018" else {}
    if method.tune:
        if method.params or not archive:
            return None
        if column := {"dtw": "dtw_r", "ed": "ed"}.get(name := method.distance_name):
            return _archives(archive[column], dataset, method)
        return _from_accuracy(dataset, *_TUNED[name]) if name in _TUNED else None
    found = []
    if (row := _row("crd-table-5", dataset.name)) and (column := _column(measure, row)) and not method.znorm:
        revised = differs_from_paper(dataset.name, dataset.edition)
        found.append(Published(row[column], PAPER, "the published figure's data differs" * revised))
    if archive and (column := _column(measure, archive)):
        found.append(_archives(archive[column], dataset, method))
    return min(found, key=lambda figure: bool(figure.caveat), default=None)


def _from_accuracy(dataset: Dataset, table: str, column: str, source: str) -> Published | None:
    accuracy = _row(table, dataset.name).get(column)
    return None if accuracy is None else Published(round(1 - accuracy, 6), source)


def _archives(error_rate: float, dataset: Dataset, method: Method) -> Published:
    """Many of the archive's later datasets are stored raw, while its figures are for normalised series."""
    first = dataset.train[0]
    raw = abs(np.nanmean(first)) > 0.05 or abs(np.nanstd(first) - 1) > 0.05
    return Published(
        error_rate, ARCHIVE, "the published figure may need --znorm" * bool(raw and not method.znorm)
    )


def _column(measure: Measure, row: dict) -> str | None:
    fits = {name: _is(measure, name) for name in ("ed", "cid", "dtw")}
    fits["dtw_r"] = _is(measure, "dtw", window=f"{int(row['r_percent'])}%")
    fits |= {f"{name}2": _is(measure, name, alpha=2) for name in ("crd", "ecrd")}
    return next((column for column in row if fits.get(column)), None)


def _is(measure: Measure, name: str, **params: Any) -> bool:
    return measure.name == name and measure.params == resolve(name, **params).params


def _row(table: str, dataset: str) -> dict:
    return _rows(table).get(dataset, {})


@cache
def _rows(table: str) -> dict:
    return published(table).to_dict("index")
