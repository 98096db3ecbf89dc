"""Hashing, the tables and the six methods, against slow and obvious versions of each."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from windows_in_memory import windows_of

from tsbench.errors import UsageError
from tsbench.subsequence.lsh.hashing import collision_probability, draw_family, table_count
from tsbench.subsequence.lsh.monte_carlo import METHODS, Search, some_of
from tsbench.subsequence.lsh.sampling import copies, copy_distance, keep_probability, reach
from tsbench.subsequence.lsh.sliding import WindowHasher
from tsbench.subsequence.lsh.tables import LshIndex, sort_table
from tsbench.subsequence.trivial import representatives


def all_windows(channels, n):
    """The id and normalised values of every valid window."""
    ids, rows, offset = [], [], 0
    for channel in channels:
        for start in range(len(channel) - n + 1):
            window = channel[start : start + n].astype(float) - float(channel[start])
            if np.isfinite(window).all():
                ids.append(offset + start)
                rows.append((window - window.mean()) / (window.std() or 1))
        offset += len(channel)
    return np.array(ids), np.array(rows)


def plain_hashes(family, rows):
    """⌊(a·v/R + b)/w⌋ in float64, as (rows, tables, hashes)."""
    products = (rows @ family.directions.astype(float)).reshape(len(rows), *family.shifts.shape)
    return np.floor(products + family.shifts).astype(np.int64)


def plain_keys(family, rows):
    return ((plain_hashes(family, rows) * family.mixers).sum(axis=2) % 2**32).T


def index_of(windows, radius, seed=0):
    family = draw_family(windows.length, radius, seed)
    entries = WindowHasher(family).keys(windows)
    directories = [sort_table(windows, row, np.empty(windows.count, np.uint64)) for row in entries]
    return LshIndex(windows, radius, family, entries.ravel(), np.array(directories))


def matches(index, query, method, *settings, jobs=None, **more):
    return Search(query, METHODS[method], *settings, **more).matches(index, jobs)


def sample(hits, n, radius, sigma, seed, number):
    search = Search(np.zeros(n), METHODS["exact-sampled"], radius, sigma=sigma, seed=seed, number=number)
    return some_of(hits, search.keeps(hits))


def wave(size, seed=0):
    t = np.arange(size)
    return np.sin(t / 5 + np.sin(t / 170)) + np.random.default_rng(seed).normal(0, 0.12, size)


def test_collision_probability_and_table_counts():
    assert collision_probability(1) == pytest.approx(0.8005, abs=5e-5)
    assert (table_count(8), table_count(10)) == (13, 21)


def test_a_neighbour_at_the_radius_collides_as_often_as_promised():
    step = np.full(16, 3 / 4)
    pair = np.array([wave(16), wave(16) + step])
    keys = np.array([draw_family(16, 3.0, seed).keys(pair) for seed in range(1500)])
    same = keys[..., 0] == keys[..., 1]
    assert same.mean() == pytest.approx(0.8005**10, abs=0.006)
    assert same.any(axis=1).mean() == pytest.approx(1 - (1 - 0.8005**10) ** 21, abs=0.025)


def with_spike():
    values = wave(6000)
    values[700] = 1e12
    return [values]


def with_gaps_and_flats():
    values = wave(9000)
    values[[5, 3000, 3100]] = np.nan
    values[5000:5400] = 2.5
    return [values, wave(70, 1), wave(10), wave(2000, 2)]


@pytest.mark.parametrize(
    ("channels", "n"),
    [
        ([wave(9000)], 64),
        ([wave(9000).astype(np.float32)], 503),
        ([wave(5000) + 1e9], 64),
        ([wave(5000) * 1e-30, wave(5000) * 1e30], 64),
        (with_spike(), 64),
        (with_gaps_and_flats(), 64),
        ([wave(500)], 3),
    ],
)
def test_window_keys_are_those_of_the_normalised_windows(channels, n):
    family = draw_family(n, 2.0, seed=0)
    keys = WindowHasher(family).keys(windows_of(channels, n))
    differ = keys != plain_keys(family, all_windows(channels, n)[1])
    assert differ.mean() < 1e-3  # float32 moves a projection that is on a bucket's very edge
    assert differ.sum(axis=0).max() <= 2


def test_some_windows_have_the_keys_that_they_have_among_all():
    windows, hasher = windows_of(with_spike(), 64), WindowHasher(draw_family(64, 2.0, seed=0))
    ids = np.r_[0:1500:2, 1500:5900:97]
    assert (hasher.keys(windows, ids) != hasher.keys(windows)[:, ids]).mean() < 1e-3


@pytest.fixture(scope="module")
def case():
    channels = with_gaps_and_flats()
    return index_of(windows_of(channels, 64), 2.0), *all_windows(channels, 64)


class BruteForce:
    def __init__(self, ids, rows):
        self.ids, self.rows = ids, rows

    def within(self, query, radius, jobs=None):
        distances = np.linalg.norm(self.rows - query, axis=1)
        return self.ids[distances <= radius], distances[distances <= radius]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("place", [100, 7000])
def test_each_method_keeps_what_its_definition_says(case, method, place):
    index, ids, rows = case
    query, radius, sigma = rows[place], 2.0, 0.12
    distances = np.linalg.norm(rows - query, axis=1)
    vectors = copies(query, 8, sigma, 5, 1) if method.startswith("mc") else query[None]
    hashes = plain_hashes(index.family, rows)
    collide = np.array([(hashes == h).all(axis=2).any(axis=1) for h in plain_hashes(index.family, vectors)])
    candidate = np.ones(len(ids), bool) if method.startswith("exact") else collide.any(axis=0)
    if method == "mc-strict":
        kept = (collide & (np.linalg.norm(rows - vectors[:, None], axis=2) <= radius)).any(axis=0)
    elif method in ("lsh", "exact"):
        kept = distances <= radius
    else:
        kept = np.isin(ids, sample((ids, distances), 64, radius, sigma, 5, 1)[0])
    source = BruteForce(ids, rows) if method.startswith("exact") else index
    found, reported = matches(source, query, method, radius, 8, sigma, 5, number=1)
    assert len(found) > 3
    assert found.tolist() == ids[candidate & kept].tolist()
    assert reported == pytest.approx(distances[candidate & kept], abs=1e-9)


def test_more_copies_only_add_matches_and_threads_change_none(case, monkeypatch):
    index, _, rows = case
    few, many = (matches(index, rows[100], "mc", 2.0, m, 0.2, jobs=1)[0] for m in (2, 60))
    assert set(few) < set(many)
    monkeypatch.setattr("tsbench.subsequence.lsh.monte_carlo._SHARE_COST", 64)
    assert matches(index, rows[100], "mc", 2.0, 60, 0.2, jobs=3)[0].tolist() == many.tolist()


def test_a_query_with_empty_buckets_finds_nothing(case):
    query = np.resize([1.0, -1.0], 64)
    assert all(len(matches(case[0], query, method, 2.0)[0]) == 0 for method in ("lsh", "mc", "mc-strict"))


@pytest.mark.parametrize("wrong", [{"m": 0}, {"m": 10_001}, {"m": 2.5}, {"sigma": 0}, {"sigma": np.nan}])
def test_wrong_randomisation_is_refused(case, wrong):
    with pytest.raises(UsageError, match=f"{next(iter(wrong))} must be"):
        matches(case[0], case[2][0], "mc", 2.0, **wrong)


@pytest.mark.parametrize(
    ("n", "mean", "variance"),
    [
        (128, 11.2916, 0.4990),
        (256, 15.9844, 0.4995),
        (512, 22.6164, 0.4998),
        (1024, 31.9922, 0.4999),
        (2048, 45.2493, 0.4999),
    ],
)
def test_table_1_of_the_paper(n, mean, variance):
    mu, sigma = copy_distance(n, 1)
    assert (round(mu, 4), round(sigma**2, 4)) == (mean, variance)


def test_copies_lie_at_the_stated_distance_and_extend_each_other():
    query = wave(128)
    drawn = copies(query, 4000, 0.1, 0, 0)
    distances = np.linalg.norm(drawn - query, axis=1)
    assert (distances.mean(), distances.std()) == pytest.approx(copy_distance(128, 0.1), abs=0.004)
    assert np.array_equal(copies(query, 5, 0.1, 0, 0), drawn[:5])
    assert not np.array_equal(copies(query, 5, 0.1, 0, 1), drawn[:5])


@pytest.mark.parametrize("sigma", [0.05, 0.2])
def test_the_keep_probability_is_equation_9(sigma):
    d, normal = np.linspace(0, 10, 999), stats.norm(*copy_distance(512, sigma))
    expected = normal.cdf(d + 3) - normal.cdf(d - 3)
    assert keep_probability(d, 3, *copy_distance(512, sigma)) == pytest.approx(expected, abs=1e-14)
    assert normal.sf(reach(512, 3, sigma) - 3) < 2**-33  # the smallest coin


def test_the_bell_is_the_copies_density_with_a_peak_of_one():
    d, normal = np.linspace(0, 10, 999), stats.norm(*copy_distance(512, 0.1))
    chances = keep_probability(d, 3, *copy_distance(512, 0.1), "bell")
    assert chances == pytest.approx(normal.pdf(d) / normal.pdf(normal.mean()), abs=1e-14)
    assert normal.pdf(reach(512, 3, 0.1, "bell")) / normal.pdf(normal.mean()) < 2**-33


def test_sampling_drops_the_nearest_windows_when_the_copies_lie_beyond_the_radius():
    hits = (np.arange(2), np.array([0.0, 4.0]))
    assert sample(hits, 512, 3, 0.1, 0, 0)[0].tolist() == [0, 1]
    assert sample(hits, 512, 3, 0.2, 0, 0)[0].tolist() == [1]


def test_coins_are_fair_and_belong_to_the_window():
    ids = np.arange(100_000)
    edge = np.full(len(ids), 3 + copy_distance(512, 0.1)[0])
    kept = sample((ids, edge), 512, 3, 0.1, 0, 0)[0]
    assert len(kept) == pytest.approx(50_000, abs=600)
    assert sample((ids[::7], edge[::7]), 512, 3, 0.1, 0, 0)[0].tolist() == kept[kept % 7 == 0].tolist()
    for seed, number in ((1, 0), (0, 1)):
        other = sample((ids, edge), 512, 3, 0.1, seed, number)[0]
        assert len(np.intersect1d(kept, other)) == pytest.approx(25_000, abs=600)


@given(st.integers(2, 4), st.dictionaries(st.integers(0, 29), st.integers(0, 3)))
def test_chains_of_hits_in_one_channel_are_one_match(n, drawn):
    hits = {start: distance for start, distance in sorted(drawn.items()) if start % 10 <= 10 - n}
    chains = []
    for start in hits:
        if not (chains and start - chains[-1][-1] <= 2 and start // 10 == chains[-1][-1] // 10):
            chains.append([])
        chains[-1].append(start)
    ids = np.array(list(hits), np.int64)
    best = representatives(windows_of([wave(10)] * 3, n), (ids, np.array(list(hits.values()), float)))
    assert ids[best].tolist() == [min(chain, key=hits.get) for chain in chains for _ in chain]


def test_hits_two_apart_in_different_channels_stay_apart():
    hits = (np.array([8, 10]), np.zeros(2))
    assert representatives(windows_of([wave(10)] * 2, 2), hits).tolist() == [0, 1]
