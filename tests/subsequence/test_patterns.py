"""Several channels, several lengths and warping against brute force, with the filters forced to run."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pattern_oracle import at_length, warped_profile
from window_oracle import SIGNALS, greedy, z_normalise

from tsbench.distances.kernels.normalise import normalise
from tsbench.distances.registry import resolve
from tsbench.subsequence import scan
from tsbench.subsequence.paces import lengths_between, stretched
from tsbench.subsequence.selection import Best, Limit, Target, Within, ranked
from tsbench.subsequence.warping import bound, search
from tsbench.subsequence.warping.bound import GroupBound
from tsbench.subsequence.warping.gauge import WarpedGauge
from tsbench.subsequence.warping.groups import groups_of
from tsbench.subsequence.windows import covered, shared_runs, valid_runs, windows_in


class Records:
    """Records of as many channels each, stored with every other record's channels in reverse."""

    def __init__(self, records):
        self.records, self.origins, arrays = records, np.empty((len(records), len(records[0])), int), []
        for number, record in enumerate(records):
            for channel in range(len(record))[:: (-1) ** number]:
                self.origins[number, channel] = sum(map(len, arrays))
                arrays.append(record[channel])
        self.samples, self.offsets = np.concatenate(arrays, dtype=float), np.sort(self.origins.ravel())
        runs = np.vstack(
            [valid_runs(values) + first for values, first in zip(arrays, self.offsets, strict=True)]
        )
        self.runs = shared_runs(runs, self.origins, np.array([min(map(len, record)) for record in records]))

    def windows(self, n):
        return replace(windows_in(self.samples, self.runs, n), origins=self.origins)

    def truth(self, query, *warping):
        distances = np.full(len(self.samples), np.nan)
        for record, first in zip(self.records, self.origins[:, 0], strict=True):
            found = warped_profile(record, query, *warping)
            distances[first : first + len(found)] = found
        return distances


@st.composite
def searches(draw, lengths, most=1500):
    """Records, and a normalised query of as many channels."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, names = draw(st.sampled_from(lengths)), st.sampled_from(sorted(SIGNALS))
    makers = [SIGNALS[name] for name in draw(st.lists(names, min_size=1, max_size=2))]
    sizes = rng.integers(1, most, size=draw(st.integers(1, 3)))
    records = Records([[make(rng, size + rng.integers(3)) for make in makers] for size in sizes])
    windows = records.windows(n)
    assume(windows.count)
    own = z_normalise(
        windows.values(windows.in_channels(windows.ids(rng.integers(windows.count, size=1)))[:, 0])
    )
    noise = rng.normal(size=own.shape)
    query = draw(st.sampled_from([own, own + 0.1 * noise, noise, 0 * own, np.vstack([own[1:], 0 * own[:1]])]))
    return records, normalise(query)


def plain(query):
    return query[0] if len(query) == 1 else query


def assert_within(hits, truth, radius):
    ids, distances = hits
    np.testing.assert_allclose(distances, truth[ids], rtol=1e-8, atol=1e-9)
    assert np.isin(np.flatnonzero(truth < radius * (1 - 1e-8) - 1e-9), ids).all()
    assert (np.diff(ids) > 0).all()
    assert (distances <= radius).all()


SHARES = st.sampled_from([0, 0.002, 0.02, 0.3, 1])


@given(searches([8, 31, 64, 100]), st.sampled_from([(1, 1), (0.9, 1.05), (0.5, 2)]), SHARES)
@settings(max_examples=60)
def test_one_scan_finds_every_length_in_all_channels(drawn, stretch, share):
    records, query = drawn
    lengths = lengths_between(query.shape[1], *stretch)
    lengths = lengths[:: -(-len(lengths) // 5)]
    truths = [records.truth(at_length(query, n)) for n in lengths]
    radius = np.nanquantile(truths[0], share, method="lower")
    targets = [Target(records.windows(n), plain(stretched(query, n)), Within(radius)) for n in lengths]
    with patch.object(scan, "_SMALL_JOB", 0), patch.object(scan, "_TASK_SAMPLES", 2**11):
        scan.scan_together(targets)
    for target, truth in zip(targets, truths, strict=True):
        assert_within(target.selection.hits(), truth, radius)


@given(
    searches([9, 40, 67, 130], 700),
    st.sampled_from([0, 1, 5, 13]),
    st.sampled_from([*search._LEVELS, (2, 3)]),
)
@settings(max_examples=80)
def test_no_bound_is_above_a_window_of_its_group(drawn, reach, level):
    records, query = drawn
    assume((query.shape[1] + 1 - level[0]) // level[1] >= 2)
    windows, truth = records.windows(query.shape[1]), records.truth(query, reach)
    groups, moments = groups_of(windows)
    groups = groups.cut(level[0])
    nearest = np.array([truth[first : first + size].min() for first, _, size in zip(*groups, strict=True)])
    for radius in (np.inf, np.quantile(nearest, 0.5, method="lower")):
        bounds = GroupBound(query, reach, *level).of(windows, groups, moments, radius)
        assert (bounds <= nearest)[nearest <= radius].all()


@pytest.mark.parametrize("level", search._LEVELS)
@pytest.mark.parametrize("reach", [0, 3, 9, 17])
def test_a_peak_at_the_very_edge_of_the_band_is_matched(level, reach):
    query = normalise(np.eye(128)[[61]])
    for place in range(200, 200 + level[0] + level[1]):
        windows = Records([np.eye(400)[[place]]]).windows(128)
        groups, moments = groups_of(windows)
        groups = groups.cut(level[0])
        bounds = GroupBound(query, reach, *level).of(windows, groups, moments, 1e-3)
        assert not bounds[np.array([place - 61 - reach, place - 61 + reach]) // level[0]].any()


def test_the_bounds_dismiss_most_windows():
    values = SIGNALS["walk"](np.random.default_rng(0), 20_000)
    windows, query = Records([[values]]).windows(256), normalise(values[777 : 777 + 256])
    groups, moments = groups_of(windows)
    bounds = (
        GroupBound(query, 26, *level).of(windows, groups.cut(level[0]), moments, 3)
        for level in search._LEVELS
    )
    left = [(found <= 3).mean() for found in bounds]
    assert 0 < left[2] < left[1] / 1.5 < left[0] / 2 < 0.2


@given(searches([2, 7, 20, 45, 128], 600), st.sampled_from([0, 2, 9]), st.sampled_from([0, 0.05, 3]), SHARES)
@settings(max_examples=60)
def test_warped_search_is_brute_force(drawn, reach, penalty, share):
    records, query = drawn
    windows, truth = records.windows(query.shape[1]), records.truth(query, reach, penalty)
    measure = resolve("adtw", window=reach, penalty=penalty) if penalty else resolve("dtw", window=reach)
    everything, radius = Within(np.inf), np.nanquantile(truth, share, method="lower")
    within, best = Within(radius), Best(4, 3, records.offsets)
    with patch.object(search, "_TASK_WINDOWS", 400):
        for selection in (everything, within, best):
            search.search_warped([Target(windows, plain(query), selection)], measure.joint)
    assert_within(everything.hits(), truth, np.inf)
    assert_within(within.hits(), truth, radius)
    # Rounding breaks brute force's ties otherwise, so the order is checked on the distances just confirmed.
    ids, distances = everything.hits()
    expected = greedy(zip(distances, np.searchsorted(records.offsets, ids, "right"), ids, strict=True), 3, 4)
    assert ranked(best.hits(), 3, records.offsets, 4)[0].tolist() == [start for _, _, start in expected]


def test_channels_beyond_those_that_are_swept_count_too(monkeypatch):
    monkeypatch.setattr(bound, "_SWEPT_CHANNELS", 2)
    record = np.random.default_rng(1).normal(size=(5, 900)).cumsum(axis=1)
    records, query = Records([record]), normalise(record[:, 300:364])
    truth = records.truth(query, 6)
    selection = Within(np.nanquantile(truth, 0.05))
    search.search_warped([Target(records.windows(64), query, selection)], resolve("dtw", window=6).joint)
    assert_within(selection.hits(), truth, selection.radius)


def test_an_offset_follows_the_warping_path():
    query, values = np.zeros(40), np.zeros(200)
    query[19:22] = values[73:76] = 1, 3, 1
    gauge = WarpedGauge(Records([[values]]).windows(40), normalise(query), resolve("dtw", window=6).joint)
    ids = np.arange(49, 60)
    assert (ids + gauge.matched(ids, 20) == 74).all()


def test_rivals_share_a_radius():
    limit = Limit(np.inf)
    first, second = (Best(1, 0, np.zeros(1), limit, scale) for scale in (2, 0.5))
    first.tighten((np.array([5]), np.array([3.0])))
    assert (limit.radius, second.radius) == (6, pytest.approx(12))


def test_the_grid_has_its_ends_and_steps_of_two_percent():
    lengths = lengths_between(318, 0.8, 1.9)
    assert (lengths[0], min(lengths), max(lengths), len(lengths)) == (318, 254, 604, 46)
    assert (np.diff(np.log(sorted(lengths))) < np.log(1.02) + 1 / 254).all()
    assert lengths_between(10, 1.5, 1.5) == [15]


def test_spans_that_touch_stay_apart():
    spans = np.array([[0, 4], [2, 6], [6, 9]])
    assert covered(spans).tolist() == [[0, 6], [6, 9]]
    assert covered(spans, 2).tolist() == [[2, 4]]
