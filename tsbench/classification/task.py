"""The task that finds each test series' neighbours. It stores no label: predictions are derived later."""

from collections.abc import Callable

import pandas as pd

from tsbench.classification.splits import Split
from tsbench.compiled.stopwatch import stopwatch
from tsbench.distances.measure import Measure
from tsbench.neighbors.nearest import nearest
from tsbench.neighbors.parts import Found
from tsbench.tasks.task import Tables, Task, make_task


def _neighbors(split: Split, measure: Measure, k: int, jobs: int | None) -> Tables:
    with stopwatch() as seconds:
        queries = split.test() if (folds := split.folds) is None else None
        return neighbor_tables(split, nearest(queries, split.train(), measure, k, jobs, folds), seconds())


def neighbor_task(name: str, split: Split, measure: Measure, k: int, work: Callable = _neighbors) -> Task:
    pairs = len(split.train_places) * len(split.test_places)
    cost = pairs * split.dataset.channels * measure.cost(split.dataset.length)
    identity = split.identity, measure.fingerprint, k
    return make_task(name, work, split, measure, k, identity=identity, cost=cost)


def neighbor_tables(split: Split, found: Found, seconds: float) -> Tables:
    """`neighbors` has k rows for each test series in turn, nearest first, with their places."""
    neighbors = {"place": split.train_places[found[0].ravel()], "distance": found[1].ravel()}
    return {"neighbors": pd.DataFrame(neighbors), "timing": pd.DataFrame({"seconds": [seconds]})}
