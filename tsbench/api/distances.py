"""Distances between series, and nearest neighbours."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tsbench.datasets.labelled.formats.bare import Columns, columns_of, unframed
from tsbench.datasets.labelled.gaps import fill_gaps
from tsbench.distances import plugins
from tsbench.distances.measure import Measure
from tsbench.distances.registry import DISTANCES, lookup, resolve
from tsbench.distances.series import Series, as_series, znormalise
from tsbench.neighbors.nearest import nearest as search
from tsbench.neighbors.pairwise import only_pair
from tsbench.neighbors.pairwise import pairwise as matrix
from tsbench.progress import log

if TYPE_CHECKING:
    import pandas as pd


def distance(x: Any, y: Any, dist: Any = "ed", *, znorm: bool = False, **params: Any) -> float:
    """The distance between two series.

    `dist` is a name from `list_distances`, "file.py:function", or a function; `params` are its parameters.
    NaN at the end of a series is padding, and NaN inside it is a gap that is interpolated.

    A series with several channels is shaped (channels, time), or is a DataFrame with a column for each.
    `multivariate="dependent"` gives them one warping path, and `"independent"` adds their own distances.
    """
    return only_pair(*prepared_pair(x, y, znorm), _measure(dist, params))


def pairwise(
    X: Any, Y: Any = None, dist: Any = "ed", *, znorm: bool = False, jobs: int | None = None, **params: Any
) -> np.ndarray:
    """The float64 distance of each series of `X` to each of `Y`, or of `X` if there is no `Y`.

    Each is an array shaped (series, time) or (series, channels, time), or a list of series. See `distance`
    for the rest.
    """
    left = prepared(X, "X", znorm)
    right = left if Y is None else prepared(Y, "Y", znorm, columns_of(X))
    return matrix(left, right, _measure(dist, params), jobs)


def nearest(
    queries: Any,
    train: Any,
    dist: Any = "ed",
    *,
    k: int = 1,
    groups: Any = None,
    znorm: bool = False,
    jobs: int | None = None,
    **params: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """The row in `train` of each query's nearest neighbour, and its distance. Ties go to the lowest row.

    With `k` above 1, both arrays have a column per neighbour, nearest first. With `queries=None`, each
    training series is matched against all the others, or with `groups` (a name for each, such as its subject)
    against those of other groups. See `pairwise` for the rest.
    """
    left = None if queries is None else prepared(queries, "queries", znorm, columns_of(train))
    indices, distances = search(
        left, prepared(train, "train", znorm), _measure(dist, params), k, jobs, groups
    )
    return (indices[:, 0], distances[:, 0]) if k == 1 else (indices, distances)


def list_distances() -> "pd.DataFrame":
    """Each distance with its parameters' defaults and the parameters that tuning chooses."""
    import pandas as pd

    rows = []
    for record in map(lookup, [*DISTANCES, *plugins.installed()]):
        defaults = [
            p.name if p.default is plugins.REQUIRED else f"{p.name}={p.default}" for p in record.accepts
        ]
        tuned = [p.name for p in record.accepts if p.grid]
        rows.append(
            (record.name, " ".join(defaults + ["base=ed"] * record.scales), " ".join(tuned), record.summary)
        )
    return pd.DataFrame(rows, columns=["distance", "parameters", "tuned", "summary"])


def prepared_pair(x: Any, y: Any, znorm: bool) -> tuple[Series, Series]:
    return prepared([x], "x", znorm), prepared([y], "y", znorm, columns_of([x]))


def prepared(series: Any, name: str, znorm: bool, order: Columns = ()) -> Series:
    checked = as_series(unframed(series, name, order), name, fill_gaps)
    if checked.channel_count > 2 * checked.longest and checked.longest <= 16:
        log.warning(
            "%s is read as %d channels of %d values. If its rows are times, transpose it.",
            *(name, checked.channel_count, checked.longest),
        )
    return as_series(znormalise(checked), name) if znorm else checked


def _measure(dist: Any, params: dict[str, Any]) -> Measure:
    """Built-in measures are remembered, because checking one takes as long as a short distance does."""
    with suppress(TypeError):  # a value that cannot be hashed
        if dist in DISTANCES and params.get("base", "ed") in DISTANCES:
            return _remembered(dist, **params)
    return resolve(dist, **params)


_remembered = lru_cache(maxsize=256, typed=True)(resolve)
