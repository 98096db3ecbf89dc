"""The cached copy of recordings is never stale, altered, unasked for or boundless."""

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.datasets.recordings.signals import NO_DATE, Annotations, Channel, Signals
from tsbench.finding.building import exact
from tsbench.finding.corpus import open_corpus
from tsbench.storage import staleness
from tsbench.storage.keys import PACKAGE

pytestmark = pytest.mark.usefixtures("cache")
VALUES = np.random.default_rng(0).normal(size=5000).cumsum().round(3)
QUERY = VALUES[1000:1100]


def best(data, **options):
    return tsbench.find(data, QUERY, top=1, **options)["start"][0]


def save(path, values=VALUES):
    pd.DataFrame({"lead": values}).to_csv(path, index=False)
    return path


def test_altering_what_was_read_alters_no_cached_copy():
    signals = tsbench.load_signals(VALUES.copy())
    part = signals.read("0")[0].values[1000:1100]
    part -= part.mean()
    assert np.array_equal(open_corpus(signals, keep=True).samples, VALUES)
    assert np.array_equal(open_corpus(tsbench.load_signals(VALUES)).samples, VALUES)


@pytest.mark.parametrize("rest", [0, 60])
def test_open_signals_follow_their_file(tmp_path, monkeypatch, rest):
    monkeypatch.setattr(staleness, "REST_SECONDS", rest)
    signals = tsbench.load_signals(path := save(tmp_path / "day.csv"))
    assert best(signals) == 1000
    before = path.stat()
    os.utime(save(path, np.roll(VALUES, 77)), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert best(signals) == 1077


def test_a_write_through_an_open_map_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(staleness, "REST_SECONDS", 0)
    mapped = np.lib.format.open_memmap(tmp_path / "day.npy", "w+", float, VALUES.shape)
    for shift in (0, 77, 5):
        mapped[:] = np.roll(VALUES, shift)
        assert best(tmp_path / "day.npy") == 1000 + shift


def test_a_file_that_has_rested_is_not_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(staleness, "REST_SECONDS", 0)
    first = staleness.content_digests([path := save(tmp_path / "day.csv")])
    monkeypatch.delattr(staleness, "_file_digest")
    assert staleness.content_digests([path]) == first


def test_a_file_that_changes_while_it_is_read_is_not_cached(tmp_path):
    signals = tsbench.load_signals(path := save(tmp_path / "day.csv"))

    def meddling():
        save(path, np.roll(VALUES, 77))
        return signals.read("day")

    assert best(replace(signals, readers={"day": meddling})) == 1077
    assert best(save(path)) == 1000


def test_a_change_to_a_reader_is_a_change_of_key(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "tsbench", ignore=shutil.ignore_patterns("__pycache__"))
    save(tmp_path / "day.csv")
    script = "import tsbench, tsbench.finding.corpus as c\n"
    script += "print(c.open_corpus(tsbench.load_signals('./day.csv')).samples[0])"

    def first_sample():
        return float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))

    (tmp_path / "data").symlink_to(PACKAGE.parent / "data")
    assert first_sample() == VALUES[0]
    with (tmp_path / "tsbench/datasets/recordings/signals.py").open("a") as reader:
        reader.write("Channel.__post_init__ = lambda self: vars(self).update(values=self.values * 0)\n")
    assert first_sample() == 0


def test_an_array_leaves_no_copy_unless_asked(cache, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    assert best(VALUES) == tsbench.build_index(VALUES, 100).top(QUERY, 1)["start"][0] == 1000
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    open_corpus(tsbench.load_signals(VALUES), keep=True)
    assert list(cache.glob("indexes/*/samples"))


def test_files_of_one_stem_keep_their_own_indexes(cache, tmp_path):
    np.save(tmp_path / "day.npy", VALUES[::-1])
    for path in (save(tmp_path / "day.csv"), tmp_path / "day.npy"):
        tsbench.build_index(path, 100)
    assert len(list(cache.glob("indexes/*/exact-*"))) == 2


def test_the_cache_drops_what_was_used_longest_ago(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("TSBENCH_KERNELS", str(tmp_path / "no kernels"))
    monkeypatch.setenv("TSBENCH_CACHE_GB", "0.0001")  # two copies of 40 kB
    (mine := cache / "indexes" / "thesis").mkdir(parents=True)
    (mine / "text").write_bytes(bytes(500_000))
    for name in "abac":
        open_corpus(tsbench.load_signals(save(tmp_path / f"{name}.csv")))
    assert sorted(path.parent.name[0] for path in cache.glob("indexes/*/samples")) == ["a", "c"]
    assert (mine / "text").exists()
    monkeypatch.setenv("TSBENCH_CACHE_GB", "lots")
    with pytest.raises(tsbench.UsageError, match="TSBENCH_CACHE_GB"):
        open_corpus(tsbench.load_signals(save(tmp_path / "d.csv")))


def test_a_folder_that_grows_is_read_only_where_it_is_new(cache, tmp_path, monkeypatch):
    (folder := tmp_path / "nights").mkdir()
    save(folder / "a.csv"), save(folder / "c.csv", -VALUES)
    open_corpus(tsbench.load_signals(folder))
    save(folder / "b.csv", VALUES[:700])
    asked, read = [], Signals.read
    monkeypatch.setattr(Signals, "read", lambda self, record: asked.append(record) or read(self, record))
    assert np.array_equal(
        open_corpus(tsbench.load_signals(folder)).samples, np.r_[VALUES, VALUES[:700], -VALUES]
    )
    assert asked == ["b"] and len(list(cache.glob("indexes/*"))) == 1


@pytest.mark.parametrize("kind", ["exact", "lsh"])
def test_an_index_can_be_pickled(kind):
    index = tsbench.build_index(VALUES, 100, kind)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(index)).top(QUERY, 5), index.top(QUERY, 5))


def test_times_clocks_and_marks_come_through():
    times = np.array([0, 0.1, 0.25, 9, 9.1])
    marks = Annotations.of(
        [-3, 1, 3, 7], ["W", "V", "+", "N"], [False, True, False, True], ["", "", "(VT", ""], [4, 0, 9, 0]
    )
    channels = [
        Channel(
            "r",
            "even",
            10,
            np.arange(4.0),
            start_time=datetime.combine(NO_DATE, datetime.max.time()).replace(microsecond=0),
        ),
        Channel("r", "uneven", 10, np.arange(5.0), None, marks, datetime(2020, 2, 29, 8, tzinfo=UTC), times),
        Channel("r", "bare", None, np.arange(2.0)),
    ]
    corpus, ids = open_corpus(Signals("made", {"r": channels.copy}, in_memory=True)), np.array([3, 6, 7, 9])
    np.testing.assert_array_equal(corpus.places(ids)["time_s"], [0.3, 0.25, 9, np.nan])
    assert corpus.clock_times(ids).tolist() == [
        "23:59:59.300",
        "2020-02-29T08:00:00.250+00:00",
        "2020-02-29T08:00:09.000+00:00",
        "",
    ]
    assert [corpus.sample_at(1, seconds) for seconds in (0, 0.2, 8, 9.3)] == [0, 2, 3, 6]
    assert (corpus.beats.tolist(), corpus.beat_symbols.tolist()) == ([5], ["V"])
    again = corpus.channel(1).annotations
    assert list(zip(again.samples, again.symbols, again.notes, again.durations, strict=True)) == [
        (0, "W", "", 1),
        (1, "V", "", 0),
        (3, "+", "(VT", 2),
    ]


def test_an_index_outlives_growth_and_only_the_new_part_is_built(cache, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(exact, "_MOST_PARTS", 3)
    (folder := tmp_path / "nights").mkdir()
    steps = [
        ({"b": VALUES[:3000], "d": -VALUES}, 2901 + 4901),
        ({"a": VALUES[::-1]}, 4901),  # every id moves
        ({"b": VALUES}, 2000),  # a recording grows
        ({"a": VALUES[:500]}, 401),  # one is replaced, and its index goes
        ({"e": VALUES[:200]}, 4901 * 2 + 401 + 101),  # too many parts
    ]
    for files, built in steps:
        for name, values in files.items():
            save(folder / f"{name}.csv", values)
        for index in (None, True):
            caplog.clear()
            for options in ({"top": 30}, {"radius": 8, "exclusion": 0}):
                with caplog.at_level("INFO", "tsbench"):
                    found = tsbench.find(folder, "b@1000", length=100, index=index, **options)
                pd.testing.assert_frame_equal(
                    found, tsbench.find(folder, "b@1000", length=100, index=False, **options)
                )
            assert re.findall(r"index of nights: ([\d,]+)", caplog.text) == [f"{built:,}"] * bool(index)
    assert len(list(cache.glob("indexes/*/exact-*"))) == 1


def test_an_index_of_a_part_does_not_pass_for_the_whole(tmp_path):
    assert best(save(tmp_path / "day.csv"), end=900, index=True) != 1000
    assert best(tmp_path / "day.csv") == 1000


def test_what_the_reader_said_is_said_again_from_the_cache(tmp_path, caplog):
    pd.DataFrame({"time_s": np.arange(5000) / 100, "lead": VALUES}).to_csv(tmp_path / "day.csv", index=False)
    for _ in range(2):
        caplog.clear()
        open_corpus(tsbench.load_signals(tmp_path / "day.csv", fs=250))
        assert caplog.text.count("100 Hz") == 1


def test_a_folder_says_once_how_it_was_read_also_from_the_cache(tmp_path, caplog):
    caplog.set_level("INFO", "tsbench")
    (folder := tmp_path / "nights").mkdir()
    save(folder / "a.csv"), save(folder / "b.csv")
    for _ in range(2):
        caplog.clear()
        open_corpus(tsbench.load_signals(folder))
        assert caplog.text.count("no rate") == 1
