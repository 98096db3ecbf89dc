"""In leave-one-out with groups, no query has a series of its own group."""

import numpy as np
import pytest

import tsbench
from tsbench.distances.registry import resolve
from tsbench.errors import DataError, UsageError
from tsbench.neighbors import grid
from tsbench.neighbors.grid import nearest_over_grid


def subjects(count):
    random = np.random.default_rng(0)
    groups = random.integers(7, size=count)
    return random.normal(size=(7, 30))[groups] + random.normal(size=(count, 30)) / 3, groups


def brute_force(train, groups, dist, **params):
    distances = tsbench.pairwise(train, None, dist, **params)
    distances[groups[:, None] == groups] = np.nan
    return np.argsort(distances, axis=1, kind="stable")


@pytest.mark.parametrize("dist", ["ed", "dtw", "cid"])
@pytest.mark.parametrize("count", [20, 700])
def test_neighbours_come_from_other_groups(dist, count):
    train, groups = subjects(count)
    train[:3] = 1  # infinitely far under cid
    found = tsbench.nearest(None, train, dist, k=3, groups=[f"subject {g}" for g in groups])[0]
    np.testing.assert_array_equal(found, brute_force(train, groups, dist)[:, :3])


def test_a_grid_leaves_groups_out():
    train, groups = subjects(150)
    found = nearest_over_grid(None, train, [resolve("dtw", window=w) for w in range(9)], groups=groups)
    np.testing.assert_array_equal(
        found, [brute_force(train, groups, "dtw", window=w)[:, 0] for w in range(9)]
    )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"groups": "aab"}, UsageError, "one name for each of the 3"),
        ({"groups": [1, 1, 1]}, UsageError, "two groups"),
        ({"groups": [1, 1, 2], "k": 2}, UsageError, "to the 1 series"),
        ({"groups": ["a", np.nan, "b"]}, DataError, "series 1 has no group"),
        ({"groups": [1, 2, 3], "queries": np.eye(3)}, UsageError, "queries=None"),
    ],
)
def test_groups_that_cannot_serve_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        tsbench.nearest(**{"queries": None, "train": np.eye(3)} | arguments)


def overshoot(x, y):
    return np.maximum(x - y, 0).sum()


@pytest.mark.parametrize(("dist", "params"), [(overshoot, {}), ("cid", {"base": overshoot})])
def test_a_plug_in_is_not_taken_to_be_symmetric(dist, params):
    train = subjects(20)[0]
    both = tsbench.pairwise(train, train.copy(), dist, **params)
    np.testing.assert_array_equal(tsbench.pairwise(train, None, dist, **params), both)
    np.fill_diagonal(both, np.inf)
    assert (both.argmin(axis=0) != both.argmin(axis=1)).any()
    np.testing.assert_array_equal(tsbench.nearest(None, train, dist, **params)[0], both.argmin(axis=1))
    found = nearest_over_grid(None, train, [resolve(dist, **params)])
    np.testing.assert_array_equal(found[0], both.argmin(axis=1))


@pytest.mark.parametrize("dist", ["ed", "crd"])
def test_a_triangle_in_strips_is_the_whole_matrix(dist):
    train = subjects(301)[0]
    np.testing.assert_array_equal(
        tsbench.pairwise(train, None, dist), tsbench.pairwise(train, train.copy(), dist)
    )


def test_a_grid_in_several_blocks_of_queries(monkeypatch):
    monkeypatch.setattr(grid, "_MOST_PAIRS", 1000)
    train, groups = subjects(50)
    classes, windows = np.arange(50) % 3, [resolve("dtw", window=w) for w in range(9)]
    expected = np.array([brute_force(train, groups, "dtw", window=w)[:, 0] for w in range(9)])
    found = nearest_over_grid(None, train, windows, groups=groups, classes=classes)
    np.testing.assert_array_equal(classes[found] == classes, classes[expected] == classes)
