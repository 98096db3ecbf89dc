"""The scan and the index against brute force. Each filter is forced to run, however small the input."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from window_oracle import SIGNALS, flat_profile, greedy, z_normalise
from windows_in_memory import windows_of

from tsbench.compiled.streaming import aligned
from tsbench.distances.kernels.normalise import normalise
from tsbench.errors import UsageError
from tsbench.subsequence import distance, selection
from tsbench.subsequence.distance import measure
from tsbench.subsequence.filtering import BlockFilter
from tsbench.subsequence.fourier import block_size
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.selection import Best, ranked
from tsbench.subsequence.tree import index, skim
from tsbench.subsequence.tree.build import DEPTH, LEVELS, build_shard
from tsbench.subsequence.tree.cores import QueryCores, core_length, in_whole_groups, stride_of
from tsbench.subsequence.tree.descent import Descent, Tree
from tsbench.subsequence.tree.index import ExactIndex
from tsbench.subsequence.tree.sketch import WIDTH, fit_sketcher
from tsbench.subsequence.warping.groups import groups_of
from tsbench.subsequence.windows import Windows


def as_if_mapped(*arrays):
    for array in arrays:
        array.flags.writeable = False


def tree_of(windows):
    sketcher = fit_sketcher(windows)
    arrays = build_shard(in_whole_groups(windows), sketcher)
    as_if_mapped(*arrays.values())
    return Tree(sketcher, tuple(arrays[name] for name in LEVELS), arrays["ids"])


def skim_of(windows):
    blocks, loose = skim.blocks_of(windows)
    planes = skim.planes_of(windows, blocks) if len(blocks) else np.empty(0)
    as_if_mapped(planes)
    return skim.Skim(blocks, loose, planes)


def by_fft(windows, query, radius):
    n, size = windows.length, block_size(windows.length)
    pieces = windows.pieces(size - n + 1)
    blocks = np.column_stack([pieces, np.diff(pieces) + n - 1])
    return BlockFilter([query], size).passing(windows.samples, blocks, pieces[:, 0], np.array([radius]))[0]


def by_tree(windows, query, radius):
    descent, places = Descent(tree_of(windows), QueryCores(query)), np.arange(1)
    for depth in range(DEPTH + 1):
        places, _ = descent.open(places, depth, descent.limit(radius))
    return np.sort(places[windows.holds(places)])


@st.composite
def searches(draw, lengths=(2, 3, 5, 16, 31, 33, 64, 65, 100, 128, 216, 300, 500)):
    """Channels, their windows, a normalised query, and its true distance at every id."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = draw(st.sampled_from(lengths))
    make = SIGNALS[draw(st.sampled_from(sorted(SIGNALS)))]
    channels = [make(rng, size) for size in draw(st.lists(st.integers(1, 4000), min_size=1, max_size=3))]
    windows = windows_of(channels, n)
    assume(windows.count)
    own = z_normalise(windows.values(windows.ids(rng.integers(windows.count, size=1)))[0])
    query = draw(st.sampled_from([own, own + 0.1 * rng.normal(size=n), rng.normal(size=n), np.ones(n)]))
    return channels, windows, normalise(query), flat_profile(channels, query)


@given(searches())
@settings(max_examples=150)
def test_measure_is_brute_force(search):
    _, windows, query, truth = search
    ids, distances = measure(windows, windows.ids(np.arange(windows.count)), query)
    assert np.array_equal(ids, np.flatnonzero(~np.isnan(truth)))
    np.testing.assert_allclose(distances, truth[ids], rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("propose", [by_fft, by_tree])
@given(searches(), st.sampled_from([0, 0.001, 0.02, 0.3, 0.9, 1]))
@settings(max_examples=200)
def test_no_filter_dismisses_a_window_within_the_radius(propose, search, share):
    _, windows, query, truth = search
    radius = np.nanquantile(truth, share, method="lower")  # a window lies on the very edge
    proposed = propose(windows, query, radius)
    assert np.isin(np.flatnonzero(truth <= radius), proposed).all()
    assert (np.diff(proposed.astype(int)) > 0).all()
    assert windows.holds(proposed).all()


@pytest.mark.parametrize("propose", [by_fft, by_tree])
@pytest.mark.parametrize("n", [24, 200, 700, 1500, 5000])
def test_filters_dismiss_most_of_the_rest(propose, n):
    values = SIGNALS["walk"](np.random.default_rng(n), 60_000)
    windows, query = windows_of([values], n), normalise(values[777 : 777 + n])
    distances = measure(windows, np.arange(windows.count), query)[1]
    radius = np.quantile(distances, 0.002)
    proposed = propose(windows, query, radius)
    assert np.isin(np.flatnonzero(distances <= radius), proposed).all()
    assert len(proposed) < 0.03 * windows.count


@given(searches())
def test_a_sketch_is_its_core_to_half_a_step(search):
    _, windows, _, _ = search
    sketcher, groups, n = fit_sketcher(windows), in_whole_groups(windows), core_length(windows.length)
    count, stride = groups.count // stride_of(windows.length), stride_of(windows.length)
    codes, ids = np.empty((count, WIDTH), np.uint8), np.empty(count, np.uint32)
    sketcher.sketch(groups, codes, ids)
    assert np.array_equal(ids, groups.ids(np.arange(0, groups.count, stride)))
    cores = z_normalise(windows.values(ids)[:, stride - 1 :][:, :n])
    points = np.add.reduceat(cores, sketcher.edges[:-1], axis=1) @ sketcher.weights
    points[:, -1] = np.sqrt(np.maximum((cores**2).sum(axis=1) - (points**2).sum(axis=1), 0.02**2 * n))
    points = np.clip(points - sketcher.lows, 0, 255 * sketcher.steps)
    assert (np.abs(codes * sketcher.steps - points) <= sketcher.steps / 2 + 2e-4 * n**0.5).all()


def test_groups_of_near_spans_share_no_window():
    spans = np.array([[0, 100], [103, 105], [111, 118], [1000, 1001]])
    assert in_whole_groups(Windows(np.zeros(2000), 512, spans)).spans.tolist() == [[0, 120], [1000, 1008]]


@given(searches([100, 216, 300, 500]))
@settings(max_examples=50)
def test_no_skim_dismisses_the_nearest_window_of_a_block(search):
    _, windows, query, truth = search
    coarse, cores = skim_of(windows), QueryCores(query)
    assume(len(coarse.blocks) and (found := coarse.ceilings(cores, 1)))
    assert np.diff(coarse.blocks).sum() + np.diff(coarse.loose).sum() == windows.count
    for (first, stop), ceiling, leader in zip(coarse.blocks, *found, strict=True):
        assert ceiling >= cores.least_correlation(truth[first:stop].min())
        assert first <= leader < stop


@pytest.mark.parametrize("n", [200, 512, 1000])
@pytest.mark.parametrize("shift", [0, 777])
def test_a_skim_leaves_few_blocks_and_the_same_best(monkeypatch, n, shift):
    """With a shift, the recording has moved since the build, and its end has gone."""
    rng = np.random.default_rng(n)
    values = np.convolve(rng.normal(size=200_000), np.hanning(25), "same")
    for start in (60_001, 150_006):
        values[start : start + n] = values[5003 : 5003 + n] + rng.normal(size=n) / 4
    built, query = windows_of([values], n), normalise(values[5003 : 5003 + n] + rng.normal(size=n) / 2)
    windows = windows_of([np.r_[[np.nan] * shift, values[: len(values) - shift]]], n)
    moves = np.array([[0, len(values) - shift, shift]]) if shift else None
    scanned, scan_one = [], index.scan_one
    monkeypatch.setattr(index._Search, "by_tree", lambda self: False)
    monkeypatch.setattr(skim, "_CELL_COST", 0)
    monkeypatch.setattr(
        index, "scan_one", lambda *given, **k: (scanned.append(given[0]), scan_one(*given, **k))
    )
    best, offsets = Best(3, n // 4, np.array([0])), np.array([0])
    ExactIndex(windows, tree_of(built), skim_of(built), moves).search(query, best)
    everything = measure(windows, windows.ids(np.arange(windows.count)), query)
    assert np.array_equal(ranked(best.hits(), n // 4, offsets, 3), ranked(everything, n // 4, offsets, 3))
    assert 0 < scanned[0].windows.count < windows.count / 2


@given(searches())
def test_rolling_moments(search):
    _, windows, _, _ = search
    (means, stds), rows = groups_of(windows)[1][0], windows.values(windows.ids(np.arange(windows.count)))
    truth = (rows - rows[:, :1]).std(axis=1)
    np.testing.assert_allclose(stds, truth, rtol=1e-8, atol=0)
    assert (np.abs(means - rows.mean(axis=1)) <= 1e-8 * truth + 1e-13 * np.abs(means)).all()


@pytest.fixture(scope="module", params=["noise", "walk", "periodic", "steps", "broken"])
def large(request):
    """Enough windows for threads, seeding and the choice between tree and scan to come into play."""
    rng = np.random.default_rng(5)
    channels = [SIGNALS[request.param](rng, size) for size in (400_000, 30, 70, 300_000)]
    windows = windows_of(channels, 48)
    offsets = np.cumsum([0, *map(len, channels)])
    queries = [*normalise(windows.values(windows.ids(np.array([9, 500_000])))), np.zeros(48)]
    everything = windows.ids(np.arange(windows.count))
    truths = [(query, *measure(windows, everything, query)) for query in queries]
    return [Scan(windows), ExactIndex(windows, tree_of(windows), skim_of(windows))], offsets, truths


@pytest.mark.parametrize("jobs", [1, 3])
def test_within_at_any_radius(large, jobs):
    searchers, _, truths = large
    for query, ids, distances in truths:
        for radius in (0, *np.quantile(distances, [1e-5, 1e-3, 0.05], method="lower"), np.inf):
            for searcher in searchers:
                found = searcher.within(query, radius, jobs)
                assert np.array_equal(found[0], ids[distances <= radius])
                assert np.array_equal(found[1], distances[distances <= radius])


@pytest.mark.parametrize(("count", "exclusion"), [(1, 0), (10, 12), (300, 0), (40, 5000), (5, 10**6)])
def test_top_is_the_start_of_the_full_ranking(large, count, exclusion):
    searchers, offsets, truths = large
    for query, ids, distances in truths[1:]:
        outside = (ids < 499_000) | (ids >= 501_000)
        expected = ranked((ids[outside], distances[outside]), exclusion, offsets, count)[0]
        for searcher in searchers:
            best = Best(count, exclusion, offsets)
            searcher.among(searcher.windows.without(499_000, 501_000)).search(query, best)
            assert np.array_equal(ranked(best.hits(), exclusion, offsets, count)[0], expected)


@given(st.integers(0, 1000), st.sampled_from([0, 1, 50, 1500]), st.sampled_from([0, 1, 7, 400, 5000]))
def test_ranking_is_greedy_with_ties_to_the_earliest(seed, size, exclusion):
    rng = np.random.default_rng(seed)
    ids, distances = np.sort(rng.choice(3000, size, replace=False)), rng.integers(40, size=size) / 7
    expected = greedy(zip(distances, ids // 1000, ids, strict=True), exclusion, 60)
    found = ranked((ids, distances), exclusion, np.array([0, 1000, 2000, 3000]), 60)
    assert found[0].tolist() == [start for _, _, start in expected]


def test_separate_segments_have_one_window_each():
    values = np.random.default_rng(0).normal(size=50)
    values[20] = np.nan
    assert windows_of([values], 10, segment=10).spans.tolist() == [[0, 1], [10, 11], [30, 31], [40, 41]]


def test_too_many_hits_are_refused(monkeypatch):
    monkeypatch.setattr(selection, "MAX_HITS", 100)
    with pytest.raises(UsageError, match="smaller radius"):
        Scan(windows_of([np.arange(500.0)], 4)).within(normalise(np.arange(4.0)), 1)


def test_aligned_arrays_start_on_a_cache_line():
    assert {aligned(size, np.float32).ctypes.data % 64 for size in range(1, 30)} == {0}


def test_ties_that_cannot_win_are_not_measured(monkeypatch):
    windows, query = windows_of([np.arange(300_000.0)], 500), normalise(np.arange(500.0))
    measured, measure_all = [], distance.EuclideanGauge.measure
    monkeypatch.setattr(
        distance.EuclideanGauge,
        "measure",
        lambda *given: measured.append(len(given[1])) or measure_all(*given),
    )
    best = Best(3, 125, np.array([0]))
    Scan(windows).search(query, best)
    assert ranked(best.hits(), 125, np.array([0]), 3)[0].tolist() == [0, 126, 252]
    assert 0 < sum(measured) < 5000


@pytest.mark.parametrize("exclusion", [0, 2, 40])
def test_the_best_are_kept_when_room_runs_out(monkeypatch, exclusion):
    monkeypatch.setattr(selection, "_LEAST_ROOM", 8)
    monkeypatch.setattr(selection, "MAX_HITS", 3000)
    rng = np.random.default_rng(exclusion)
    distances, offsets = rng.integers(50, size=20_000) + np.arange(20_000) // 4000 * 1.0, np.array([0, 7000])
    gauge = SimpleNamespace(
        cost=1e5, measure=lambda ids, radius: (ids := ids[distances[ids] <= radius], distances[ids])
    )
    best = Best(25, exclusion, offsets)
    for part in rng.permutation(np.arange(20_000).reshape(50, -1)):
        best.offer(gauge, part)
    expected = ranked((np.arange(20_000), distances), exclusion, offsets, 25)
    assert ranked(best.hits(), exclusion, offsets, 25)[0].tolist() == expected[0].tolist()
