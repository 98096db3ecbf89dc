"""The published error rate, if any, that a classification result can be held against."""

from dataclasses import dataclass
from functools import cache

from tsbench.datasets.catalogue import differs_from_paper, published
from tsbench.datasets.dataset import Dataset
from tsbench.distances.measure import Measure
from tsbench.distances.registry import resolve
from tsbench.experiments.classifiers import Method

PAPER = "CRD paper"
ARCHIVE = "UCR archive"
_ENSEMBLE = {"ddtw": "cddtw", "erp": "erp", "lcss": "lcss", "msm": "msm", "twe": "twe", "wdtw": "wdtw"}


@dataclass(frozen=True)
class Published:
    error_rate: float
    source: str
    #: The figure came from files that the archive has revised since.
    data_differs: bool = False


def published_figure(dataset: Dataset, method: Method, measure: Measure) -> Published | None:
    """A figure for 1-NN on the original split. One measured on the very same files comes first."""
    if dataset.edition == "user" or method.k != 1:
        return None
    if method.tune:
        return _tuned(dataset, method)
    found = []
    if (row := _row("crd-table-5", dataset.name)) and (column := _column(measure, row)) and not method.znorm:
        found.append(Published(row[column], PAPER, differs_from_paper(dataset.name, dataset.edition)))
    if dataset.edition == "2018":
        row = _row("ucr-2018-errors", dataset.name)
        if column := _column(measure, row):
            found.append(Published(row[column], ARCHIVE))
    return min(found, key=lambda figure: figure.data_differs, default=None)


def _tuned(dataset: Dataset, method: Method) -> Published | None:
    if method.params or dataset.edition != "2018":
        return None
    if method.distance in ("dtw", "ed"):
        row = _row("ucr-2018-errors", dataset.name)
        return Published(row["dtw_r" if method.distance == "dtw" else "ed"], ARCHIVE)
    if method.distance == "adtw" and (row := _row("adtw-results", dataset.name)):
        return Published(round(1 - row["accuracy"], 6), "Herrmann and Webb")
    if method.distance in _ENSEMBLE and (row := _row("elastic-ensemble-accuracies", dataset.name)):
        return Published(round(1 - row[_ENSEMBLE[str(method.distance)]], 6), "Elastic Ensemble")
    return None


def _column(measure: Measure, row: dict) -> str | None:
    columns = {
        "ed": ("ed", {}),
        "cid": ("cid", {}),
        "dtw": ("dtw", {}),
        "dtw_r": ("dtw", {"window": f"{int(row['r_percent'])}%"}),
        "crd2": ("crd", {"alpha": 2}),
        "ecrd2": ("ecrd", {"alpha": 2}),
    }
    for column, (name, params) in columns.items():
        if column in row and measure.name == name and measure.params == resolve(name, **params).params:
            return column
    return None


def _row(table: str, dataset: str) -> dict:
    return _rows(table).get(dataset, {})


@cache
def _rows(table: str) -> dict:
    return published(table).to_dict("index")
