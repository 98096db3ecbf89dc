"""Other processes compile beside a first run, and never outlive it."""

import subprocess
import sys

import psutil
import pytest

from tsbench.cli import rehearsal
from tsbench.cli.rehearsal import rehearsing, scenes_of

several_cores = pytest.mark.skipif(rehearsal.spare_cores(None) < 1, reason="there is no core to spare")
SCENES = [["sweeps", "dtw"]]


def actors():
    return [child for child in psutil.Process().children() if rehearsal.__name__ in child.cmdline()]


@pytest.mark.parametrize("scene", [["sweeps", "auto"], ["search"], ["find"], ["discover"]])
def test_every_scene_runs(scene):
    rehearsal._steps(*scene)[-1]()


def test_a_plug_in_is_not_run(tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit")
    (scene,) = scenes_of("classify", {"dist": ("ed", f"{tmp_path}/mine.py:f"), "scheduler": None})
    assert [step() for step in rehearsal._steps(*scene)] == [None, None]


@several_cores
def test_they_end_with_the_command_and_stay_away_once_it_has_succeeded(tmp_path, monkeypatch):
    monkeypatch.setenv("TSBENCH_KERNELS", str(tmp_path / "kernels"))
    with pytest.raises(KeyboardInterrupt), rehearsing(SCENES, None):
        started = actors()
        raise KeyboardInterrupt
    assert started and not any(process.is_running() for process in started)
    with rehearsing(SCENES, None):
        assert actors()
    with rehearsing(SCENES, None):
        assert not actors()


@pytest.mark.parametrize(("folder", "jobs"), [("file/kernels", None), ("kernels", 1)])
def test_none_starts_without_a_cache_to_write_or_a_core_to_spare(tmp_path, monkeypatch, folder, jobs):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TSBENCH_KERNELS", str(tmp_path / folder))
    with rehearsing(SCENES, jobs):
        assert not actors()


@several_cores
def test_they_end_if_the_command_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TSBENCH_KERNELS", str(tmp_path / "kernels"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = f"""
from tsbench.cli.rehearsal import rehearsing
with rehearsing({SCENES}, None):
    print(flush=True), input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as command:
        command.stdout.readline()
        started = psutil.Process(command.pid).children()
        command.kill()
    alive = psutil.wait_procs(started, timeout=3)[1]  # sooner than they could finish
    assert started and all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
