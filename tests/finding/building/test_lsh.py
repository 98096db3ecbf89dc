import numpy as np
import pytest
from scipy.stats import zscore

import tsbench
from tsbench.datasets.recordings.lookup import load_signals
from tsbench.errors import TsbenchError, UsageError
from tsbench.finding.building.lsh import open_lsh
from tsbench.finding.corpus import open_corpus
from tsbench.subsequence.lsh.monte_carlo import METHODS, Search


def strides(size=30_000):
    t = np.arange(size)
    return np.sin(t / 6 + np.sin(t / 200)) + np.random.default_rng(0).normal(0, 0.2, size)


@pytest.fixture
def corpus(cache):
    values = strides()
    values[11_000] = np.nan
    return open_corpus(load_signals([values, strides(5000), strides(70)]), keep=True)


def test_every_table_lists_every_window_once_in_under_96_bytes(corpus):
    windows = corpus.windows(64)
    index = open_lsh(corpus, windows)
    ids = np.sort(index.entries.reshape(21, -1) % 2 ** len(corpus.samples).bit_length(), axis=1)
    assert (ids == windows.ids(np.arange(windows.count))).all()
    (folder,) = corpus.folder.glob("lsh-*")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 96 * windows.count


def test_the_index_is_kept_for_each_radius_and_seed(corpus):
    windows = corpus.windows(64)
    first = open_lsh(corpus, windows)
    (entries,) = corpus.folder.glob("lsh-*/entries.bin")
    written = entries.stat().st_mtime_ns
    assert np.array_equal(open_lsh(corpus, windows, radius=3).entries, first.entries)
    assert entries.stat().st_mtime_ns == written
    assert not first.entries.flags.owndata
    for other in (open_lsh(corpus, windows, radius=2.0), open_lsh(corpus, windows, seed=1)):
        assert not np.array_equal(other.entries, first.entries)


def test_threads_and_shares_do_not_change_the_index(tmp_path, monkeypatch):
    built = []
    for jobs in (1, 3):
        monkeypatch.setenv("TSBENCH_CACHE", str(tmp_path / str(jobs)))
        corpus = open_corpus(load_signals(strides(150_000)))
        built.append(open_lsh(corpus, corpus.windows(64), jobs=jobs))
    assert np.array_equal(built[0].entries, built[1].entries)
    assert np.array_equal(built[0].directories, built[1].directories)


def test_mean_recall_over_five_seeds_is_at_least_nine_tenths(cache):
    values = strides()
    rows = zscore(np.lib.stride_tricks.sliding_window_view(values, 64), axis=1)
    queries = rows[::1500]
    relevant = [np.flatnonzero(np.linalg.norm(rows - query, axis=1) <= 3) for query in queries]
    corpus, recalls = open_corpus(load_signals(values)), []
    for seed in range(5):
        index = open_lsh(corpus, corpus.windows(64), seed=seed)
        found = [Search(query, METHODS["lsh"], 3.0).matches(index)[0] for query in queries]
        assert all(np.isin(some, truth).all() for some, truth in zip(found, relevant, strict=True))
        recalls.append(sum(map(len, found)) / sum(map(len, relevant)))
    assert 0.9 <= np.mean(recalls) < 1


def test_mc_widens_an_lsh_answer_through_the_public_index(cache):
    values = strides()
    index = tsbench.build_index(values, length=64, kind="lsh")
    plain, wide = (index.within(values[500:564], 3.0, exclusion=0, method=name) for name in ("lsh", "mc"))
    assert plain.start[0] == wide.start[0] == 500
    assert plain.distance.max() <= 3 < wide.distance.max()


@pytest.mark.parametrize("radius", [0, -1, np.inf, np.nan, "3"])
def test_a_radius_that_cannot_be_hashed_is_refused(corpus, radius):
    with pytest.raises(UsageError, match="finite radius"):
        open_lsh(corpus, corpus.windows(64), radius)


def test_too_little_disk_is_refused_before_building(corpus, monkeypatch):
    import shutil

    usage = shutil.disk_usage(corpus.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    with pytest.raises(TsbenchError, match=r"needs 3\.\d MB of disk"):
        open_lsh(corpus, corpus.windows(64))
    assert not list(corpus.folder.glob("lsh-*"))
