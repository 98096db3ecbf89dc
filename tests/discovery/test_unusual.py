"""Unusual stretches that are sought at several lengths."""

import numpy as np
from window_oracle import profile

import tsbench


def waves(seed):
    """Uneven waves with a short notch in one, at sample 2,500."""
    rng = np.random.default_rng(seed)
    values = np.sin(np.cumsum(rng.normal(0.06, 0.01, 4000))) + rng.normal(0, 0.01, 4000)
    values[2500:2510] -= 0.5 * np.hanning(10)
    return values


def test_each_has_its_exact_distance_and_overlaps_no_other():
    values = waves(0)
    table = tsbench.discover(values, shapes=0, unusual=6).sort_values("start")
    assert len(table) == 6 and (np.diff(table["start"]) >= table["length"][:-1]).all()
    for row in table.itertuples():
        distances = np.array(profile(values, values[row.start : row.start + row.length]))
        apart = np.abs(np.arange(len(distances)) - row.start) >= row.length
        np.testing.assert_allclose(row.distance, distances[apart].min())


def test_the_first_sits_on_the_anomaly_however_many_are_asked_for():
    for seed in range(3):
        one, ten = (tsbench.discover(waves(seed), shapes=0, unusual=count).iloc[0] for count in (1, 10))
        assert one.equals(ten) and 2500 - one["length"] < one["start"] < 2510 and one["length"] <= 128
