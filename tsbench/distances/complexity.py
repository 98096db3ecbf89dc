"""Complexity-invariant distance (Batista et al., 2014).

CID = ED × max(CE) / min(CE), where a series' complexity CE is √Σ(tᵢ - tᵢ₊₁)², over all its channels.
"""

import numpy as np

from tsbench.distances.factor import Scaled
from tsbench.distances.measure import DEPENDENT_FIRST, Distance, Formula
from tsbench.distances.series import Series


def _complexity(series: Series) -> np.ndarray:
    def compute() -> np.ndarray:
        return np.sqrt(sum(np.square(np.diff(channel)).sum(axis=1) for channel in series.channels))

    return series.derived("complexity", None, compute)


def _correction(queries: Series, train: Series) -> np.ndarray:
    """Two constant series have the factor 1. One alone has an infinite factor."""

    def compute() -> np.ndarray:
        x, y = _complexity(queries)[:, None], _complexity(train)
        with np.errstate(all="ignore"):
            return np.fmax(np.maximum(x, y) / np.minimum(x, y), 1)

    return queries.derived("correction", id(train), compute)


def _cid(base: Formula) -> Scaled:
    return Scaled(_correction, base)


CID = Distance(
    "cid", "Complexity-invariant distance (Batista et al., 2014)", _cid, scales=True, modes=DEPENDENT_FIRST
)
