"""The full matrix of distances."""

from typing import Any

import numpy as np

from tsbench.distances.measure import Measure
from tsbench.distances.series import as_pair
from tsbench.neighbors.blocks import map_blocks


def pairwise(x: Any, y: Any, measure: Measure, jobs: int | None = None) -> np.ndarray:
    queries, train = as_pair(x, y)
    result = np.empty((len(queries), len(train)))

    def fill(rows: slice) -> None:
        result[rows] = measure.formula.bind(queries[rows], train).matrix()

    map_blocks(fill, queries, train, measure.cost(train.longest), jobs)
    return result
