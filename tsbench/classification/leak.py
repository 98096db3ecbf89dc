"""CRD and ECRD with the class label in the discretised row, which gives the figures in Vinh and Anh (2015).

A row of a UCR file is the label followed by the values. The paper's error rates come out to the last digit
when that whole row is discretised for the three entropies, while the Euclidean part reads the values alone.
A test series' own label then steers its neighbour, so these figures say nothing of how well a distance
classifies. This is the only module that puts a label into a series.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tsbench.classification.splits import Split
from tsbench.classification.task import neighbor_tables, neighbor_task
from tsbench.compiled.stopwatch import stopwatch
from tsbench.distances.measure import Measure
from tsbench.distances.series import as_pair
from tsbench.errors import UsageError
from tsbench.neighbors.blocks import map_blocks
from tsbench.neighbors.nearest import NeighborLoop
from tsbench.neighbors.parts import Found
from tsbench.tasks.task import Tables, Task


def leaked_task(name: str, split: Split, measure: Measure, k: int) -> Task:
    dataset = split.dataset
    plain = dataset.equal_lengths and dataset.channels == 1 and not split.division.folds
    if measure.params.get("base", "ed") != "ed" or not plain:
        raise UsageError(
            "--leak-labels recomputes the paper's setting: base ed, on series of one length and one channel, "
            "without folds."
        )
    if not np.isfinite(pd.to_numeric(dataset.labels, errors="coerce")).all():
        raise UsageError(
            f"--leak-labels puts the label among the values, and {dataset.name}'s are not numbers."
        )
    return neighbor_task(name, split, measure, k, _leaked_neighbors)


def _leaked_neighbors(split: Split, measure: Measure, k: int, jobs: int | None) -> Tables:
    formula: Any = measure.formula

    def solve(block: slice) -> Found:
        leaked = replace(formula, factors=lambda *_: formula.factors(test_rows[block], train_rows))
        return NeighborLoop(leaked.bind(test[block], train), k).run()

    with stopwatch() as seconds:
        test, train = as_pair(split.test(), split.train())
        test_rows, train_rows = as_pair(
            np.column_stack([split.test_labels.astype(float), test.values]),
            np.column_stack([split.train_labels.astype(float), train.values]),
        )
        found = map_blocks(solve, test, train, measure.cost(train.longest), jobs)
        indices, distances = map(np.concatenate, zip(*found, strict=True))
        return neighbor_tables(split, (indices, distances), seconds())
