"""The shorter pipeline gives what numba's own gives, and leaves other code alone."""

import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary

from tsbench.compiled.kernel import helper, kernel

SOURCE = Path(__file__).read_text("utf-8")


@helper
def _tail(values):
    return values[1:]


@helper
def _total(values):
    total = 0.0
    for value in values[::2]:
        total += value
    return total


@kernel(variant=SOURCE)
def _made(values):
    copy = np.empty(len(values))
    for place in range(len(values)):
        copy[place] = values[place] + _total(values)
    return _tail(copy)


@kernel(variant=SOURCE)
def _borrowed(values):
    return _total(_tail(values))


def test_arrays_that_are_made_or_borrowed_live_as_long_as_they_should():
    values = np.arange(5.0)
    references = sys.getrefcount(values)
    made = [_made(values + shift) for shift in range(3)]
    assert [list(row) for row in made] == [[7, 8, 9, 10], [11, 12, 13, 14], [15, 16, 17, 18]]
    assert made[0].base.refcount == 1
    assert _borrowed(values) == 4
    assert sys.getrefcount(values) == references


def test_other_code_is_compiled_as_usual():
    _borrowed(np.zeros(3, np.float32))
    theirs = numba.njit(lambda n: sum([min(k, 2) for k in range(n)]))
    assert theirs(5) == 7
    assert type(theirs.overloads[theirs.signatures[0]].library) is JITCodeLibrary


def test_a_kernel_that_is_loaded_for_another_can_be_called_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TSBENCH_KERNELS", str(tmp_path))
    start = "from tsbench.compiled.kernel import kernel; inner = kernel(lambda v: 2 * v, variant='inner')"
    outer = "assert kernel(lambda v: inner(v) + 1, variant='outer')(1.5) == 4"
    for between in ("pass", outer):
        subprocess.run([sys.executable, "-c", f"{start}; {between}; assert inner(1.5) == 3"], check=True)
