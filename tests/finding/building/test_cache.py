"""The cached index when things go wrong. Each time the answer is right, or the refusal is clear."""

import errno
import mmap
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import tsbench
from tsbench import TsbenchError
from tsbench.finding.building import exact
from tsbench.storage.arrays import ArrayWriter, open_entry

VALUES = np.random.default_rng(0).normal(size=20_000).cumsum()


@pytest.fixture
def recording(tmp_path, cache):
    np.save(tmp_path / "day.npy", VALUES)
    return tmp_path / "day.npy"


def answer(recording):
    return tsbench.build_index(recording, 64).top(VALUES[5000:5064], 20)


def stamps(cache):
    return {path: path.stat().st_mtime_ns for path in cache.glob("indexes/*/*/*")}


def command(recording, *options):
    query = ["--query", "@5000", "--length", "64", "--index", "--no-plot", "--format", "csv"]
    arguments = [sys.executable, "-m", "tsbench", "find", "--data", recording, *query, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(arguments, cwd=recording.parent, **pipes)


def test_an_index_is_built_once_and_mapped(recording, cache):
    first, built = answer(recording), stamps(cache)
    pd.testing.assert_frame_equal(answer(recording), first)
    assert stamps(cache) == built
    assert {path.suffix or path.name for path in built} == {".bin", "manifest"}
    assert sum(path.stat().st_size for path in built) < 48 * len(VALUES)
    base = tsbench.build_index(recording, 64).searcher.tree.ids
    while isinstance(base, np.ndarray):
        base = base.base
    assert isinstance(base.obj, mmap.mmap)


def test_changed_recordings_replace_their_index(recording, cache):
    assert answer(recording)["start"][0] == 5000
    np.save(recording, np.roll(VALUES, 77))
    os.utime(recording, ns=(0, recording.stat().st_mtime_ns + 1))
    assert answer(recording)["start"][0] == 5077
    assert len(list(cache.glob("indexes/*"))) == 1


def test_an_index_by_other_code_is_built_again(recording, cache, monkeypatch):
    answer(recording)
    monkeypatch.setattr(exact, "code_digest", lambda _: "later")
    assert answer(recording)["start"][0] == 5000
    (folder,) = cache.glob("indexes/*/exact-*")
    assert open_entry(folder, ("later", exact.BLOCKS))


def zero_unnoticed(path):
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 2 // 3] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [Path.unlink, lambda p: os.truncate(p, 9), zero_unnoticed, flip_a_bit])
@pytest.mark.parametrize("name", ["exact-*/leaves.bin", "exact-*/manifest", "samples/samples.bin"])
def test_a_damaged_entry_is_built_again(recording, cache, damage, name):
    expected = answer(recording)
    (path,) = cache.glob(f"indexes/*/{name}")
    damage(path)
    damaged = path.exists() and path.read_bytes()
    pd.testing.assert_frame_equal(answer(recording), expected)
    assert path.read_bytes() != damaged


def test_a_cache_that_cannot_be_written(recording, cache, tmp_path, monkeypatch, caplog):
    cache.write_text("A file in the folder's place stops even the superuser.")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert answer(recording)["start"][0] == 5000
    assert "for this run only" in caplog.text


def test_too_little_disk_or_memory_is_refused_with_the_amount(recording, cache, monkeypatch):
    tsbench.find(recording, VALUES[:64])
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=200_000))
        with pytest.raises(TsbenchError, match=r"needs 0.3 MB of disk, and .* has 0.2 MB free"):
            answer(recording)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000))
    with pytest.raises(TsbenchError, match=r"needs 0.3 MB of memory to build, and 0.1 MB is free"):
        answer(recording)
    assert [path.name for path in cache.glob("indexes/*/*") if path.is_dir()] == ["samples"]


def test_a_disk_that_fills_midway_leaves_nothing_behind(recording, cache, monkeypatch):
    write = ArrayWriter.write

    def failing(self, name, *args, **kwargs):
        if name == "ids":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, name, *args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(ArrayWriter, "write", failing)
        with pytest.raises(TsbenchError, match="does not fit on the disk"):
            answer(recording)
    assert [path.name for path in cache.glob("indexes/*/*") if path.is_dir()] == ["samples"]
    assert answer(recording)["start"][0] == 5000


def test_two_runs_at_once_build_one_index(recording):
    runs = [command(recording) for _ in range(2)]
    (first, notes), (second, more_notes) = (run.communicate() for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert first == second
    assert len(first.splitlines()) == 11
    assert (notes + more_notes).count("Building the exact index") == 1


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_during_a_build_leaves_no_index(recording, cache):
    np.save(recording, np.resize(VALUES.astype(np.float32), 12_000_000))
    run = command(recording, "--jobs", "1")
    while run.poll() is None and not list(cache.glob("indexes/*/.exact*/spans.bin")):
        time.sleep(0.01)
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert [path.name for path in cache.glob("indexes/*/*") if path.is_dir()] == ["samples"]
