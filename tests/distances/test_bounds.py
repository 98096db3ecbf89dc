"""The bounds that only long series get are never past a pair's distance, and do rule pairs out."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsbench.distances.kernels import keogh
from tsbench.distances.registry import resolve
from tsbench.distances.series import as_pair
from tsbench.distances.sweeping import Swept

SETTINGS = {
    "dtw": [{}],
    "ddtw": [{}],
    "adtw": [{"penalty": 0.01}, {"penalty": 3}],
    "wdtw": [{"g": 0.01}, {"g": 0.05}, {"g": 0.5}],  # the last is too steep for float32
    "lcss": [{"epsilon": 0}, {"epsilon": 1}],
    "erp": [{"gap": 0}, {"gap": -0.7}],
    "msm": [{"c": 0.05}, {"c": 3}],
    "twe": [{"lambda_": 0.05}, {"lambda_": 3}],
}


@pytest.fixture(autouse=True, scope="module")
def few_series_are_shortened_too():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keogh, "_LEAST_SERIES", 1)
        yield


@st.composite
def staircases(draw):
    """Series that are constant over runs, for which the bounds are tight, with stray values at their ends."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    length, unequal = draw(st.sampled_from([200, 256, 263, 527])), draw(st.sampled_from([0, 0, 9, 150]))
    run, shape = draw(st.sampled_from([2, 4, 8, 16, 64])), random.normal(size=300).cumsum().round()
    rows = []
    for _ in range(10):
        row = np.roll(shape, random.integers(3)) + (random.random(300) < draw(st.sampled_from([0, 0.1])))
        row = np.roll(row.repeat(run), random.choice([0, 0, 1, 3]))[: length - random.integers(unequal + 1)]
        row[len(row) - random.choice([0, 0, 1, 5]) :] += 4
        rows.append(row)
    return rows[:4], rows[4:]


@pytest.mark.parametrize("name", SETTINGS)
@settings(max_examples=150)
@given(staircases(), st.sampled_from([None, None, 5, 64, 67, "40%"]), st.data())
def test_no_bound_passes_the_distance(name, problem, window, data):
    measure = resolve(name, window=window, **data.draw(st.sampled_from(SETTINGS[name])))
    scorer = measure.formula.bind(*as_pair(*problem))
    distances, (q, t) = scorer.matrix().ravel(), np.indices(scorer.shape).reshape(2, -1)
    assert (scorer.bounds().ravel() <= distances).all()
    np.testing.assert_array_equal(scorer.exact(q, t, distances), distances)
    if scorer.screens:
        assert (scorer.screen(q, t, distances) <= distances).all()


@pytest.mark.parametrize("name", SETTINGS)
def test_most_far_pairs_are_never_swept_in_full(name, monkeypatch):
    walks = np.random.default_rng(0).normal(size=(40, 300)).cumsum(axis=1).cumsum(axis=1) / 1000
    queries, train = as_pair(walks[:8], walks[8:])
    assert keogh.is_smooth(train)
    scorer, sweep, swept = resolve(name).formula.bind(queries, train), Swept._sweep, []
    cutoffs, (q, t) = scorer.matrix().min(axis=1), np.indices(scorer.shape).reshape(2, -1)

    def counted(self, q, *rest):
        swept.append(len(q) * (self is scorer))
        sweep(self, q, *rest)

    monkeypatch.setattr(Swept, "_sweep", counted)
    scorer.screen(q, t, cutoffs[q])
    assert len(queries) <= sum(swept) < len(q) / 3
