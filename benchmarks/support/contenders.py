"""Each library's own fastest way to do the work that `nearest.py` times. Each runs in its own environment.

A contender takes (work, distance, radius, queries, train) and returns a function to time, or None if the
library lacks that work. Work is "nearest", "others" (leave-one-out), "pairwise" or "pair".
A radius of None means unconstrained.
"""

import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import timed

CORES = os.cpu_count()
Job = Callable[[], Any] | None


def run(contender: str, work: str, distance: str, radius: Any, x: Any, y: Any, budget: float) -> Any:
    """Seconds and the answer, after an untimed call that compiles and loads what is needed."""
    warnings.simplefilter("ignore")
    job = globals()[contender](work, distance, radius, x, y)
    if job is None:
        return None
    globals()[contender](work, distance, radius, x[:2], y[:20])()
    return timed(job, budget)


def _share(radius: int | None, length: int) -> float:
    """The fraction of the length that rounds down to the radius."""
    return 1.0 if radius is None else min((radius + 0.5) / length, 1.0)


def _from_matrix(work: str, matrix: Callable[[], Any]) -> Job:
    if work == "others":
        return lambda: np.argpartition(matrix(), 1, axis=1)[:, 1]
    return matrix if work == "pairwise" else lambda: np.argmin(matrix(), axis=1)


def ours(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    import tsbench

    params = {} if radius is None else {"window": radius}
    if work == "pair":
        return lambda a=x[0], b=y[0]: tsbench.distance(a, b, distance)
    if work == "pairwise":
        return lambda: tsbench.pairwise(x, y, distance)
    return lambda: tsbench.nearest(x, y, distance, **params)[0]


def aeon(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    from aeon import distances

    params: Any = {"lcss": {"epsilon": 0.2}}.get(distance, {})
    if radius is not None:
        params["window"] = _share(radius, x.shape[1])
    if work == "pair":
        return lambda a=x[0], b=y[0]: distances.dtw_distance(a, b) ** 0.5
    y = None if work == "others" else y  # one triangle is then enough
    return _from_matrix(work, lambda: distances.pairwise_distance(x, y, distance, n_jobs=CORES, **params))


def dtaidistance(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    from dtaidistance import dtw

    if distance != "dtw":
        return None
    if work == "pair":
        return lambda a=x[0], b=y[0]: dtw.distance_fast(a, b, use_pruning=True)
    both, block = np.concatenate([x, y]), ((0, len(x)), (len(x), len(x) + len(y)))
    params = {"window": None if radius is None else radius + 1, "compact": True}
    params["use_pruning"] = radius != 0  # at radius 0, its pruning returns infinity for some pairs
    if work == "others":
        return _from_matrix(work, lambda: dtw.distance_matrix_fast(x, **params | {"compact": False}))
    return _from_matrix(
        work, lambda: np.reshape(dtw.distance_matrix_fast(both, block=block, **params), (len(x), -1))
    )


def tsdistances(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    import tsdistances

    function = getattr(tsdistances, f"{distance}_distance")
    params: Any = {"lcss": {"epsilon": 0.2}, "erp": {"gap_penalty": 0.0}}.get(distance, {})
    if work == "pair":
        return lambda a=x[0], b=y[0]: function(a, b, par=False) ** 0.5
    y = None if work == "others" else y
    return _from_matrix(work, lambda: function(x, y, band=_share(radius, x.shape[1]), par=True, **params))


def wildboar(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    from wildboar.distance import argmin_distance, pairwise_distance
    from wildboar.distance.dtw import dtw_distance

    params: Any = {"lcss": {"epsilon": 0.2}, "twe": {"penalty": 1.0}, "adtw": {"p": 1.0}}.get(distance, {})
    # Its window counts the diagonal, so it is one more than the radius.
    params["r"] = _share(None if radius is None else radius + 1, x.shape[1])
    if work == "pair":
        return lambda a=x[0], b=y[0]: dtw_distance(a, b)
    if work == "pairwise":
        return lambda: pairwise_distance(x, y, metric=distance, metric_params=params, n_jobs=CORES)
    search = {"k": 1 + (work == "others"), "sorted": True, "n_jobs": CORES}
    return lambda: argmin_distance(x, y, metric=distance, metric_params=params, **search)[:, -1]


def scikit_learn(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    from sklearn.neighbors import NearestNeighbors

    return lambda: NearestNeighbors(n_neighbors=1, algorithm="brute").fit(y).kneighbors(x)[1][:, 0]


def plain_loop(work: str, distance: str, radius: Any, x: Any, y: Any) -> Job:
    from support.plain_loop import nearest

    return lambda: nearest(x, y, float(distance == "ecrd"))


def search_windows(train: Any, reaches: list[int]) -> tuple[float, Any]:
    from tsbench.distances.registry import resolve
    from tsbench.neighbors.grid import nearest_over_grid

    def search() -> Any:
        return nearest_over_grid(None, train, [resolve("dtw", window=reach) for reach in reaches])

    search()
    return timed(search, 0.2)
