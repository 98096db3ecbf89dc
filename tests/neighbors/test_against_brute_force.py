"""Every registered distance gives the oracle's distances and brute force's neighbours."""

import distance_oracles as oracle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tsbench
from tsbench.distances.registry import DISTANCES, resolve, tuning_grid
from tsbench.distances.series import as_pair
from tsbench.neighbors.cascade import ecrd_savings
from tsbench.neighbors.grid import nearest_over_grid
from tsbench.neighbors.nearest import nearest
from tsbench.neighbors.pairwise import pairwise

VALUES = {
    "window": [None, 0, 1, 3, "10%", "50%"],
    "alpha": [0, 0.5, 2, 5],
    "bits": [1, 2, 3, 4, 8],
    "penalty": [0, 0.01, 1],
    "g": [0, 0.05, 0.9],
    "epsilon": [0, 0.2, 1],
    "gap": [0, -0.7],
    "c": [0, 0.05, 1],
    "nu": [0, 0.001, 1],
    "lambda": [0, 0.05, 1],
}
CASES = [(name, {}) for name in DISTANCES] + [
    ("dtw", {"exponent": 0.5}),
    ("dtw", {"exponent": 1.5}),
    ("twe", {"exponent": 2}),
    ("cid", {"base": "dtw"}),
    ("crd", {"base": "dtw", "window": 2}),
    ("ecrd", {"base": "lcss"}),
]
# In these the oracle's every operation is the kernel's, so even the last bit must agree.
BIT_FOR_BIT = {"ed", "dtw", "ddtw", "adtw", "lcss", "msm", "twe"}
every_case = pytest.mark.parametrize(("name", "fixed"), CASES, ids=lambda value: str(value or ""))


@st.composite
def problems(draw, longest, most, channels):
    """Queries and training series, rich in ties, near ties and constants, at any scale."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    length = draw(st.sampled_from([1, 2, 3, 7, 8, 9, 16, 17, 33, longest]))
    queries, train = draw(st.integers(1, most // 4)), draw(st.integers(1, most))
    kind = draw(st.sampled_from(["walk", "noise", "integers", "near ties"]))
    count = draw(st.sampled_from(channels))
    series = random.normal(size=(queries + train, count, length))
    if kind == "walk":
        series = series.cumsum(axis=2) / 4
    elif kind == "integers":
        series = series.round()
    elif kind == "near ties":
        series = series[random.integers(2, size=len(series))] + series * draw(
            st.sampled_from([1e-4, 1e-8, 1e-13])
        )
    for row in range(len(series)):
        luck = random.random()
        if luck < 0.2:
            series[row] = series[random.integers(len(series))] if luck < 0.15 else random.integers(2)
    scale, offset = draw(
        st.sampled_from([(1, 0), (1, 0), (1, 0), (1, 300), (1, 1e9), (1e-30, 0), (1e30, 0), (1e11, 0)])
    )
    if count > 1 and draw(st.booleans()):  # channels in their own units, and perhaps a constant one
        series *= random.choice([0, 1e-3, 1, 50], size=(count, 1))
    if draw(st.integers(0, 3)) == 0:  # series of very different sizes
        series *= random.choice([1e-3, 1, 1e4], size=(len(series), 1, 1))
    rows = list(series * scale + offset)
    if draw(st.integers(0, 2)) == 0:
        rows = [row[:, : random.integers(1, length + 1)] for row in rows]
    for place in (0, queries):  # alone, a column would be one channel in tslearn's layout
        if count > 1 and rows[place].shape[1] == 1:
            rows[place] = rows[place].repeat(2, axis=1)
    rows = [row[0] for row in rows] if count == 1 else rows
    return rows[:queries], rows[queries:]


def problem_for(data, name, fixed, **size):
    """Up to 6 channels have a kernel for each count, and more share one. Each takes seconds to compile."""
    shares_kernels = name not in ("adtw", "wdtw") and "exponent" not in fixed
    return data.draw(problems(**size, channels=[1, 1, 3, 7] if shares_kernels else [1, 1, 7]))


def parameters(data, name, fixed):
    names = [key for key in DISTANCES[name].parameters if key in VALUES]
    drawn = {key.replace("lambda", "lambda_"): data.draw(st.sampled_from(VALUES[key])) for key in names}
    return drawn | fixed | {"multivariate": data.draw(st.sampled_from(resolve(name, **fixed).modes))}


@every_case
@settings(max_examples=30)
@given(st.data())
def test_distances_are_the_oracles(name, fixed, data):
    problem = problem_for(data, name, fixed, longest=21, most=9)
    params = parameters(data, name, fixed)
    expected = oracle.matrix(name, *problem, **params)
    found = tsbench.pairwise(*problem, name, **params)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13 * (name == "sbd"))
    if name in BIT_FOR_BIT and fixed.get("exponent") != 1.5:
        np.testing.assert_array_equal(found, expected)
        np.testing.assert_array_equal(tsbench.nearest(*problem, name, **params)[0], expected.argmin(axis=1))


@every_case
@settings(max_examples=120)
@given(st.integers(1, 4), st.booleans(), st.data())
def test_pruning_changes_no_neighbour(name, fixed, k, leave_one_out, data):
    measure = resolve(name, **parameters(data, name, fixed))
    queries, train = problem_for(data, name, fixed, longest=90, most=70)
    leave_one_out &= len(train) > 1
    distances = pairwise(None if leave_one_out else queries, train, measure)  # None computes one triangle
    if leave_one_out:
        np.fill_diagonal(distances, np.nan)
    k = min(k, len(train) - leave_one_out)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :k]
    indices, found = nearest(None if leave_one_out else queries, train, measure, k)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(found, np.take_along_axis(distances, expected, axis=1))


@every_case
@settings(max_examples=4)
@given(st.booleans(), st.data())
def test_a_grid_shares_work_and_changes_no_neighbour(name, fixed, leave_one_out, data):
    queries, train = problem_for(data, name, fixed, longest=50, most=40)
    queries = None if leave_one_out and len(train) > 1 else queries
    grid = tuning_grid(resolve(name, **fixed), train, fixed=fixed)
    expected = [nearest(queries, train, measure)[0][:, 0] for measure in grid]
    np.testing.assert_array_equal(nearest_over_grid(queries, train, grid), expected)
    if queries is None:
        classes = np.arange(len(train)) * 7 // 3 % 3
        found = nearest_over_grid(None, train, grid, classes=classes)
        np.testing.assert_array_equal(classes[found] == classes, classes[expected] == classes)


@every_case
@settings(max_examples=30)
@given(st.data())
def test_a_screen_and_its_ceiling_enclose_the_distance(name, fixed, data):
    sides = as_pair(*problem_for(data, name, fixed, longest=90, most=20))
    scorer = resolve(name, **parameters(data, name, fixed)).formula.bind(*sides)
    q, t = np.divmod(np.arange(np.prod(scorer.shape)), scorer.shape[1])
    if scorer.screens:
        lows, exact = scorer.screen(q, t, np.full(len(q), np.inf)), scorer.exact(q, t)
        assert ((lows <= exact) & (exact <= scorer.ceiling(q, t, lows))).all()


@pytest.mark.parametrize("name", DISTANCES)
def test_threads_and_blocks_change_nothing(name):
    data = tsbench.load_dataset("Adiac")
    queries, train = data.test[:150], np.concatenate([data.train[:120]] * 2)
    distances = tsbench.pairwise(queries, train, name)
    for jobs in (1, 3):
        indices, found = tsbench.nearest(queries, train, name, jobs=jobs)
        np.testing.assert_array_equal(indices, distances.argmin(axis=1))
        np.testing.assert_array_equal(found, distances.min(axis=1))
    assert tsbench.distance(queries[3], train[5], name) == distances[3, 5]


@pytest.mark.parametrize("multivariate", ["dependent", "independent"])
def test_hundreds_of_channels(multivariate):
    series = np.random.default_rng(0).normal(size=(12, 300, 9)).cumsum(axis=0)
    expected = oracle.matrix("dtw", series[::6], series[1:], window=3, multivariate=multivariate)
    indices, found = tsbench.nearest(series[::6], series[1:], "dtw", window=3, multivariate=multivariate)
    np.testing.assert_array_equal([indices, found], [expected.argmin(axis=1), expected.min(axis=1)])


@given(problems(longest=90, most=70, channels=[1]))
def test_the_papers_cascade_finds_the_same_neighbours(problem):
    np.testing.assert_array_equal(ecrd_savings(*problem).neighbors, tsbench.nearest(*problem, "ecrd")[0])


def test_each_step_of_the_papers_cascade_saves_work():
    data = tsbench.load_dataset("Adiac")
    saved = ecrd_savings(data.test, data.train)
    assert min(saved.rejected_by_lb, saved.rejected_by_slb, saved.abandoned) > 0
    assert saved.rejected_by_lb + saved.rejected_by_slb + saved.abandoned < saved.pairs == 391 * 390
    assert saved.terms_in_cascade < saved.terms_abandoning_alone < saved.terms


@pytest.mark.parametrize("length", [1, 30, 4096])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 900), (1e-11, 0), (1e13, 0)])
def test_the_bound_from_a_float32_product_holds_where_it_cancels(length, scale, offset):
    random = np.random.default_rng(0)
    series = random.normal(size=(3, length)).repeat(20, axis=0)
    series += random.normal(size=series.shape) * np.resize([0, 1e-7, 1e-5, 1e-3, 0.1], (60, 1))
    scorer = resolve("ed").formula.bind(*as_pair(None, series * scale + offset))
    bounds, exact = scorer.bounds(), scorer.matrix()
    assert (bounds <= exact).all()
    assert (bounds >= 0.9 * exact)[exact > scale * length**0.5 / 2].all()
