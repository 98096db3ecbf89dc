"""The tasks that recompute Vinh and Anh (2015), and measure what the paper leaves out."""

from dataclasses import asdict, dataclass
from itertools import product
from typing import Literal

import pandas as pd

from tsbench.classification.methods import COMPRESSION, Method
from tsbench.classification.trials import Finished, Trial, trial_task
from tsbench.datasets.archive.catalogue import expand, paper_names
from tsbench.datasets.archive.locations import Folder, MissingData
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.lookup import is_present, load_dataset
from tsbench.distances.registry import Measure, resolve
from tsbench.errors import DataError, unknown_name
from tsbench.neighbors.cascade import ecrd_savings
from tsbench.neighbors.grid import nearest_over_grid
from tsbench.neighbors.nearest import nearest
from tsbench.papers.compression_rate.examples import examples
from tsbench.papers.plan import DataUsed, Plan
from tsbench.progress import log, progress
from tsbench.tasks.task import Tables, Task, make_task

#: Every method that the paper's tables need, with the name of its column.
METHODS = (
    ("ed", Method("ed")),
    ("cid", Method("cid")),
    ("dtw", Method("dtw")),
    ("dtw_r", Method("dtw", {"window": "paper"})),
    *(
        (f"{distance}{alpha}", Method(distance, {"alpha": alpha}, leak_labels=leak))
        for distance, alpha, leak in product(COMPRESSION, (2, 5), (False, True))
    ),
)


@dataclass(frozen=True)
class CrdPaper:
    """With the edition "pre2015", a dataset's older files are used where they are present."""

    dataset: tuple[str, ...] = ("paper",)
    edition: Literal["pre2015", "2018"] = "pre2015"
    sweep_bits: tuple[int, ...] = (2, 3, 4, 5, 6, 7, 8)
    sweep_alpha: tuple[float, ...] = (0.5, 1, 1.5, 2, 3, 4, 5)


def plan(settings: CrdPaper, *, data_dir: Folder = None, offline: bool | None = None) -> Plan:
    names = expand(settings.dataset)
    for name in names:
        if name not in paper_names():
            raise unknown_name("dataset of the CRD paper", name, paper_names())
    alphas = sorted(set(settings.sweep_alpha))
    grids = [
        [resolve(distance, bits=bits, alpha=alpha) for distance, alpha in product(COMPRESSION, alphas)]
        for bits in sorted(set(settings.sweep_bits))
    ]
    tasks = [make_task("the illustrations", examples, identity=None, cost=1)]
    sources, missing = [], []
    with progress("Loading", len(names), "dataset") as bar:
        for name in names:
            bar.update()
            older = settings.edition == "pre2015" and is_present(name, edition="pre2015", data_dir=data_dir)
            try:
                dataset = load_dataset(
                    name, edition="pre2015" if older else "2018", data_dir=data_dir, offline=offline
                )
                if dataset.edition == "user":
                    raise DataError(f"The files of {name} are not the archive's, so they are left out.")
            except DataError as error:
                if not isinstance(error, MissingData):
                    log.warning(f"Warning: {error}")
                missing.append(name)
            else:
                sources.append(DataUsed(dataset.name, dataset.edition, dataset.checksum))
                tasks += _tasks(dataset, grids)
    return Plan(tasks, sources, missing)


def _tasks(dataset: Dataset, grids: list[list[Measure]]) -> list[Task]:
    data = dataset.name, dataset.edition, dataset.checksum
    size = len(dataset.test) * dataset.train.size
    tasks = []
    for column, method in METHODS:
        trial = Trial(dataset, method)
        search = trial_task(trial)
        identity = data, column, search.key
        tasks.append(make_task(trial.name, _score, trial, column, identity=identity, cost=search.cost))
    for grid in grids:
        name = f"the grid at {grid[0].params['bits']} bits on {dataset.name}"
        points = data, [measure.fingerprint for measure in grid]
        tasks.append(make_task(name, _other_settings, dataset, grid, identity=points, cost=len(grid) * size))
    tasks.append(make_task(f"the savings on {dataset.name}", _savings, dataset, identity=data, cost=size))
    return tasks


def _score(trial: Trial, column: str, jobs: int | None) -> Tables:
    row = Finished(trial, trial_task(trial).work(jobs=jobs)).row() | {"method": column}
    columns = ["dataset", "edition", "method", "label_leak", "n_test", "errors", "error_rate"]
    return {"scores": pd.DataFrame([row], columns=columns)}


def _other_settings(dataset: Dataset, grid: list[Measure], jobs: int | None) -> Tables:
    predicted = dataset.train_labels[nearest_over_grid(dataset.test, dataset.train, grid, jobs)]
    wrong = predicted != dataset.test_labels
    rows = pd.DataFrame({"dataset": dataset.name, "distance": m.name, **m.params} for m in grid)
    rows = rows[["dataset", "distance", "bits", "alpha"]]
    return {"sweep": rows.assign(errors=wrong.sum(axis=1), error_rate=wrong.mean(axis=1))}


def _savings(dataset: Dataset, jobs: int | None) -> Tables:
    counts = asdict(ecrd_savings(dataset.test, dataset.train, jobs=jobs))
    exact, _ = nearest(dataset.test, dataset.train, resolve("ecrd"), jobs=jobs)
    changed = (counts.pop("neighbors") != exact[:, 0]).sum()
    return {"savings": pd.DataFrame([{"dataset": dataset.name, **counts, "neighbours_changed": changed}])}
