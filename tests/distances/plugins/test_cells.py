"""Whichever way a cell runs, it gives what a plain Python table of it gives."""

import logging
import math
import pickle
from functools import partial

import cloudpickle
import distance_oracles as oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core import event

import tsbench
from tsbench.distances.registry import resolve, tuning_grid
from tsbench.neighbors.grid import nearest_over_grid
from tsbench.neighbors.pairwise import pairwise


@tsbench.elastic(grid={"penalty": (0, 0.1, 1, 10)})
def amerced(diagonal, up, left, x, y, penalty=1.0):
    return (x - y) ** 2 + min(diagonal, min(up, left) + penalty)


@tsbench.elastic
def huber(diagonal, up, left, x, y, penalty=0.1, delta=1.0):
    gap = abs(x - y)
    cost = gap * gap / 2 if gap <= delta else delta * (gap - delta / 2)
    best = diagonal
    if up + penalty < best:
        best = up + penalty
    if left + penalty < best:
        best = left + penalty
    return cost + best


@tsbench.elastic
def edits(diagonal, up, left, x, y, delta=1.0):
    """It jumps, and is not symmetric."""
    if 0 <= x - y <= delta:
        return diagonal
    return min(diagonal + 1, up + 1, left + 0.5)


@tsbench.elastic
def wild(diagonal, up, left, x, y, penalty=0.1):
    """It falls below its neighbours and below 0, and is finite where they are all infinite."""
    return min(1.0, diagonal - x * y, max(up, left) + penalty, left / 2)


@tsbench.elastic
def rounded(diagonal, up, left, x, y, penalty=0.1):
    return np.floor(x - y) + min(diagonal, up + penalty, left)


def table(cell, x, y, window=None, **params):
    x, y = np.asarray(x).tolist(), np.asarray(y).tolist()
    return oracle.table(len(x), len(y), window, lambda i, j, *near: cell(*near, x[i - 1], y[j - 1], **params))


def random_series(seed, count, longest):
    random = np.random.default_rng(seed)
    series = random.normal(size=(count, random.choice([1, 2, 9, longest]))).cumsum(axis=1)
    kind = random.integers(4)
    if kind == 0:
        series = series.round()
    elif kind == 1:  # near ties, which float32 cannot tell apart
        series = series[random.integers(2, size=count)] + series * random.choice([1e-4, 1e-7])
    series = series * random.choice([1, 1, 1, 1e-3, 1e30]) + random.choice([0, 0, 0, 300, 1e9])
    return [row[: random.integers(1, len(row) + 1)] if seed % 3 == 0 else row for row in series]


@pytest.mark.parametrize("cell", [amerced, huber, edits, wild, rounded], ids=lambda cell: cell.__name__)
@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([None, 0, 2, "20%"]), st.integers(1, 2), st.data())
def test_neighbours_are_brute_forces(cell, seed, window, k, data):
    values = {"penalty": [0, 0.1, 2] + [-0.3] * (cell is not huber), "delta": [0, 0.3, 1]}
    params = {n: data.draw(st.sampled_from(values[n])) for n in resolve(cell).params if n in values}
    series = random_series(seed, 16, 18)
    queries, train = series[:2], series[2:]
    expected = np.array([[table(cell, x, y, window, **params) for y in train] for x in queries])
    found = tsbench.pairwise(queries, train, cell, window=window, **params)
    np.testing.assert_allclose(found, expected, rtol=1e-12 * (cell is amerced))  # Python squares with `pow`
    for dist, more in [(cell, {}), ("crd", {"base": cell, "bits": 1})]:
        order = np.argsort(
            tsbench.pairwise(queries, train, dist, window=window, **params, **more), kind="stable"
        )
        rows, _ = tsbench.nearest(queries, train, dist, k=k, window=window, **params, **more)
        np.testing.assert_array_equal(rows.reshape(2, k), order[:, :k])


@pytest.mark.parametrize(
    ("cell", "params", "note"),
    [
        (amerced, {}, "with pruning."),
        (huber, {}, "with pruning."),
        (edits, {}, "with pruning, in float64 alone"),
        (amerced, {"penalty": -1}, "without pruning, because a cost may be negative"),
        (wild, {}, "without pruning, because it is not the least of some neighbours"),
        (rounded, {}, "a cell at a time, without lanes or pruning, because it uses `floor`"),
    ],
)
def test_a_note_says_how_it_runs_and_its_path_adds_up(cell, params, note, caplog):
    caplog.set_level(logging.INFO, "tsbench")
    x, y = np.random.default_rng(0).normal(size=(2, 12)).cumsum(axis=1)
    found = tsbench.align(x, y[:10], cell, window=3, **params)
    assert note in caplog.text
    assert found.distance == pytest.approx(table(cell, x, y[:10], 3, **params))
    if cell is not wild:
        total = cell(0, math.inf, math.inf, x[0], y[0], **params)
        for step, (i, j) in zip(np.diff(found.path, axis=0).tolist(), found.path[1:], strict=True):
            near = (total if step == move else math.inf for move in ([1, 1], [1, 0], [0, 1]))
            total = cell(*near, x[i], y[j], **params)
        assert total == pytest.approx(found.distance)


@pytest.mark.parametrize(("channels", "mode"), [(1, None), (3, None), (3, "independent")])
def test_adtw_as_a_cell_is_the_built_in_squared(channels, mode):
    x, y = np.random.default_rng(1).normal(size=(2, 30, channels, 40)).cumsum(axis=3)
    params = {"penalty": 0.5, "window": "20%"}
    parts = [(x[:, c], y[:, c]) for c in range(channels)] if mode else [(x, y)]
    expected = sum(tsbench.pairwise(*part, "adtw", **params) ** 2 for part in parts)
    rows, distances = tsbench.nearest(x, y, amerced, multivariate=mode, **params)
    np.testing.assert_array_equal(rows, expected.argmin(axis=1))
    np.testing.assert_allclose(distances, expected.min(axis=1), rtol=1e-14)


@pytest.mark.parametrize(("penalty", "scale"), [(0, 1), (0.5, 1), (30, 1), (0.5, 1e14)])
def test_the_coarse_bound_of_long_series_drops_no_neighbour(penalty, scale):
    random = np.random.default_rng(5)
    walks = scale * random.normal(size=(60, 270)).cumsum(axis=1) / 8
    for series in (list(walks), [row[: random.integers(240, 271)] for row in walks]):
        for cell in (amerced, huber):
            matrix = tsbench.pairwise(series[:8], series[8:], cell, penalty=penalty)
            rows, _ = tsbench.nearest(series[:8], series[8:], cell, k=2, penalty=penalty)
            np.testing.assert_array_equal(rows, np.argsort(matrix, kind="stable")[:, :2])


@pytest.mark.parametrize("channels", [2, 129])
def test_dependent_channels_sum_each_cost_and_pay_a_penalty_once(channels):
    @tsbench.elastic
    def capped(diagonal, up, left, x, y, penalty=0.5):
        cost = min(abs(x - y), 1)
        return min(diagonal + cost, cost + penalty + min(up, left))

    def dependent(diagonal, up, left, x, y):
        return np.minimum(np.abs(np.subtract(x, y)), 1).sum() + min(diagonal, min(up, left) + 0.5)

    x, y = np.random.default_rng(2).normal(size=(2, 4, channels, 7))
    expected = [[table(dependent, a.T, b.T) for b in y] for a in x]
    np.testing.assert_allclose(tsbench.pairwise(x, y, capped), expected)
    with pytest.raises(tsbench.UsageError, match="no dependent form"):
        tsbench.pairwise(x, y, edits, multivariate="dependent")


@pytest.mark.parametrize("cell", [amerced, wild], ids=lambda cell: cell.__name__)
def test_tuning_shares_work_only_where_that_is_sound(cell):
    train = np.random.default_rng(3).normal(size=(30, 20)).cumsum(axis=1)
    by_window = [resolve(cell, window=window) for window in range(12)]
    for grid in (by_window, [resolve(cell, penalty=p) for p in np.linspace(-1, 3, 9)]):
        expected = [(pairwise(train, train, m) + np.diag([np.inf] * 30)).argmin(axis=1) for m in grid]
        np.testing.assert_array_equal(nearest_over_grid(None, train, grid), expected)
    assert [p.trend for p in resolve(cell).accepts] == ([1, -1] if cell is amerced else [0, 0])
    assert len(tuning_grid(resolve(cell), train)) == (4 if cell is amerced else 1)


def test_another_number_compiles_nothing():
    x, y = np.random.default_rng(4).normal(size=(2, 20, 30))
    tsbench.nearest(x, y, huber)
    with event.install_recorder("numba:compiler_lock") as compiler:
        for penalty, delta in [(0, 2), (1, 1), (2.0, 0.5), (np.float32(3), 7)]:
            tsbench.nearest(x, y, huber, penalty=penalty, delta=delta, window=penalty and 4)
    assert not compiler.buffer


def test_two_cells_from_one_factory_and_a_partial():
    def factory(penalty):
        return tsbench.elastic(lambda d, u, v, x, y: (x - y) ** 2 + min(d, min(u, v) + penalty))

    cells = [factory(2), factory(3), partial(amerced, penalty=4)]
    assert [tsbench.distance([0, 0], [0], cell) for cell in cells] == [2, 3, 4]
    assert len({resolve(cell).fingerprint for cell in cells}) == 3


def test_a_cell_travels_from_a_file_or_a_notebook(tmp_path):
    text = "import tsbench\n@tsbench.elastic\ndef f(d, u, l, x, y, p=2.0):\n"
    text += "    return (x - y) ** 2 + min(d, min(u, l) + p)"
    (tmp_path / "mine.py").write_text(text)
    exec(text, notebook := {"__name__": "__main__"})
    for dist in (f"{tmp_path / 'mine.py'}:f", notebook["f"]):
        measure = resolve(dist, p=5)
        key, arrived = measure.fingerprint, pickle.loads(cloudpickle.dumps(measure))
        assert (pairwise([[0, 0]], [[0]], arrived)[0, 0], arrived.fingerprint) == (5, key)


def test_wrong_cells():
    for cell, message in [
        (lambda diagonal, up, left, x, y: 0, "Put @tsbench.elastic"),
        (tsbench.elastic(lambda x, y: 0), r"f\(diagonal, up, left, x, y"),
        (tsbench.elastic(lambda d, u, v, x, y, window=1: 0), "Take `window` out"),
        (tsbench.elastic(lambda d, u, v, x, y: 0, grid={"p": [1]}), "no such parameter"),
    ]:
        with pytest.raises(tsbench.UsageError, match=message):
            resolve(cell)


def test_a_cell_that_is_no_number_is_reported_though_the_path_avoids_it():
    @tsbench.elastic
    def canberra(diagonal, up, left, x, y):
        return abs(x - y) / (abs(x) + abs(y)) + min(diagonal, up, left)

    @tsbench.elastic
    def guarded(diagonal, up, left, x, y):
        try:
            return canberra(diagonal, up, left, x, y)
        except Exception:
            return min(diagonal, up, left)

    with pytest.raises(tsbench.DataError, match="returned NaN for query 0 and training series 1"):
        tsbench.nearest([[0, 1]], [[1, 1], [1, 0]], canberra)
    assert tsbench.distance([0, 1], [0, 1], guarded) == 0
