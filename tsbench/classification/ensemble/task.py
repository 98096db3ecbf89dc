"""The task that fits the ensemble on a split's training series and classifies its test series."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsbench.classification.ensemble.model import LANDMARKS, Ensemble
from tsbench.classification.splits import Split
from tsbench.classification.task import neighbor_tables
from tsbench.compiled.stopwatch import stopwatch
from tsbench.distances.measure import Measure
from tsbench.distances.series import as_series
from tsbench.tasks.task import Tables, Task, make_task

_NEIGHBORS = 3
_PAIR_COST = 2e5
#: A series' probabilities are those of its likeliest classes, so thousands of classes take no more room.
_MOST_CLASSES, _LEAST_PROBABILITY = 100, 1e-6


def ensemble_task(name: str, split: Split, added: Sequence[Measure]) -> Task:
    pairs = min(len(split.train_places), LANDMARKS) * len(split.dataset.rows)
    identity = split.identity, split.division.seed, [measure.fingerprint for measure in added]
    return make_task(name, _classify, split, added, identity=identity, cost=pairs * _PAIR_COST)


def _classify(split: Split, added: Sequence[Measure], jobs: int | None) -> Tables:
    labels, classes = np.unique(split.train_labels, return_inverse=True)
    groups = None if split.train_groups is None else np.unique(split.train_groups, return_inverse=True)[1]
    # Every fold gives as many neighbours as the one with the fewest training series can.
    fold_of = split.division.fold_of
    neighbors = min(_NEIGHBORS, len(fold_of) - np.bincount(fold_of[fold_of >= 0]).max())
    with stopwatch() as seconds:
        train = as_series(split.train(), "the training set")
        fitted = Ensemble(train, classes, groups, added, split.division.seed, jobs=jobs)
        found = fitted.predict(as_series(split.test(), "the test set"), neighbors, jobs)
        tables = neighbor_tables(split, (found.neighbors, found.distances), seconds())
    answers = {
        "predicted": labels[found.probabilities.argmax(axis=1)],
        "probability": found.probabilities.max(axis=1),
        "probabilities": [_by_class(labels, row) for row in found.probabilities],
    }
    return tables | {
        "answers": pd.DataFrame(answers),
        "weights": fitted.weights,
        "fit": pd.DataFrame({"error_rate": [fitted.error_rate], "landmarks": len(fitted.landmarks)}),
    }


def _by_class(labels: np.ndarray, probabilities: np.ndarray) -> str:
    """A JSON object, the likeliest class first."""
    order = np.argsort(-probabilities, kind="stable")[:_MOST_CLASSES]
    order = order[probabilities[order] >= _LEAST_PROBABILITY]
    return json.dumps(
        dict(zip(labels[order].tolist(), probabilities[order].tolist(), strict=True)), ensure_ascii=False
    )
