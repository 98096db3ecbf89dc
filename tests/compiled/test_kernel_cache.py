"""Compiled code is reused by a second process, and never when it is stale or damaged."""

import os
import shutil
import subprocess
import sys

from tsbench.storage.keys import PACKAGE

SCRIPT = """
import logging, tsbench
logging.basicConfig(level=logging.INFO)
print(tsbench.distance([0, 0], [3, 4], "dtw"))
"""


def python(script, folder, **variables):
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=True
    )


def test_reuse_edit_and_damage(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "tsbench", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        done = python(SCRIPT, tmp_path, TSBENCH_KERNELS=str(tmp_path / "kernels"))
        return float(done.stdout), "Compiling" in done.stderr

    assert run() == (5, True)
    assert run() == (5, False)
    cells = tmp_path / "tsbench/distances/dtw.py"
    cells.write_text(
        cells.read_text("utf-8").replace("cost(x[0] - y[0], p) +", "cost(x[0] - y[0], p) * 4 +"), "utf-8"
    )
    assert run() == (10, True)
    for entry in (tmp_path / "kernels").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert run() == (10, True)


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    script = SCRIPT.replace("dtw", "ed")
    assert python(script, tmp_path, TSBENCH_KERNELS=str(tmp_path / "file/kernels")).stdout == "5.0\n"


def test_narrow_registers_give_the_same_answers(tmp_path):
    script = """
import tsbench
from tsbench.storage.keys import digest
data = tsbench.load_dataset("GunPoint")
for name in ("dtw", "msm", "ecrd"):
    print(digest(*tsbench.nearest(data.test, data.train, name)))
"""
    generic = python(script, tmp_path, NUMBA_CPU_NAME="generic").stdout
    assert generic == python(script, tmp_path).stdout != ""


def test_help_imports_neither_numba_nor_pandas(tmp_path):
    script = """
import sys
from tsbench.cli.main import COMMANDS, main
for command in ([], *([name] for name in COMMANDS)):
    main([*command, "--help"], standalone_mode=False)
print(sorted({"numba", "numpy", "pandas"} & set(sys.modules)))
"""
    assert python(script, tmp_path).stdout.endswith("\n[]\n")
