"""Plug-ins keep apart, and a stored or compiled result is met again only by the code that made it."""

import logging
import os
import pickle
import subprocess
import sys
from functools import partial
from io import StringIO
from pathlib import Path
from types import ModuleType

import cloudpickle
import numba
import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.distances.registry import resolve
from tsbench.neighbors.pairwise import pairwise


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files, value=None):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text.replace("VALUE", str(value)))


def value_of(measure):
    return pairwise([[0.0]], [[0.0]], measure)[0, 0]


RETURN = "def f(x, y):\n    return {}\n".format
HELPER = {"utils.py": "def value():\n    return VALUE\n"}
#: Each returns VALUE, by another route.
ROUTES = {
    "own text": {"mine.py": RETURN("VALUE")},
    "module": HELPER | {"mine.py": "import utils\n" + RETURN("utils.value()")},
    "re-export": {"mine.py": "from utils import f", "utils.py": RETURN("VALUE")},
    "namespace": {
        "mine.py": "from utils import settings\n" + RETURN("settings.scale"),
        "utils.py": "import types\nsettings = types.SimpleNamespace(scale=VALUE)",
    },
    "partial": {
        "mine.py": "from utils import scaled\n" + RETURN("scaled(1)"),
        "utils.py": "import functools, operator\nscaled = functools.partial(operator.mul, VALUE)",
    },
    "import in the function": HELPER
    | {"mine.py": "def f(x, y):\n    import utils\n    return utils.value()"},
    "package": {
        "mine.py": "import utils.a\n" + RETURN("utils.a.get()"),
        "utils/__init__.py": "",
        "utils/a.py": "def get():\n    from .b import NUMBER\n    return NUMBER",
        "utils/b.py": "NUMBER = VALUE",
    },
    "folder": {"mine.py": "from utils.deep.b import N\n" + RETURN("N"), "utils/deep/b.py": "N = VALUE"},
    "sys.path": {
        "mine.py": "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\nimport utils\n"
        + RETURN("utils.value()"),
        "lib/utils.py": HELPER["utils.py"],
    },
    "object": {
        "mine.py": "from __future__ import annotations\nfrom dataclasses import dataclass\n@dataclass\n"
        "class Own:\n    scale: int = 1\n    @property\n    def two(self): return VALUE\n"
        "    def __call__(self, x, y): return self.two * self.scale\nf = Own()"
    },
    "method of a text constant": {
        "mine.py": "import enum\nclass Mode(enum.StrEnum):\n    A = 'a'\n    def scale(self): return VALUE\n"
        "MODE = Mode.A\n" + RETURN("MODE.scale()")
    },
    "metaclass": {
        "mine.py": "class Meta(type):\n    n = VALUE\nclass C(metaclass=Meta): pass\n" + RETURN("C.n")
    },
    "class from a factory": {
        "mine.py": "import types\nC = types.new_class('C', exec_body=lambda body: body.update(n=VALUE))\n"
        + RETURN("C.n")
    },
    "numba's cache": {
        "mine.py": "from utils import value\n" + RETURN("value()"),
        "utils.py": "import numba, other\n@numba.njit(cache=True)\ndef value():\n    return other.N",
        "other.py": "N = VALUE",
    },
}
FROM_FILES = {
    "importlib": HELPER
    | {"mine.py": "import importlib\nu = importlib.import_module('utils')\n" + RETURN("u.value()")},
    "global from a CSV": {
        "mine.py": "import numpy as np\nW = np.loadtxt(__file__[:-7] + 'w.csv')\n" + RETURN("W[-1]"),
        "w.csv": "0\n" * 2000 + "VALUE",
    },
}
EVERY_ROUTE = pytest.mark.parametrize("files", (ROUTES | FROM_FILES).values(), ids=list(ROUTES | FROM_FILES))


@EVERY_ROUTE
def test_an_edit_counts_at_once_and_nothing_else_does(files):
    keys = []
    for value in (1, 2, 1):
        write(files, value)
        measure = resolve("mine.py:f")
        keys.append(measure.fingerprint)
        assert value_of(measure) == value
    assert keys[0] == keys[2] != keys[1]
    assert len({measure.distance, resolve("mine.py:f").distance}) == 1


@EVERY_ROUTE
def test_two_plug_ins_and_the_program_each_keep_their_own_modules(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "utils", programs := ModuleType("utils"))
    path = sys.path[:]
    for value in (1, 2):
        write({f"v{value}/{name}": text for name, text in files.items()}, value)
    measures = [resolve(f"v{value}/mine.py:f") for value in (1, 2)]
    assert [value_of(measure) for measure in measures] == [1, 2]
    assert (sys.modules["utils"], sys.path) == (programs, path)
    assert not {"mine", "other", "utils.a"} & sys.modules.keys()


@pytest.mark.parametrize("files", ROUTES.values(), ids=list(ROUTES))
def test_a_plug_in_travels_with_its_modules(files):
    write(files, 2)
    measure = resolve("mine.py:f")
    key, sent = measure.fingerprint, pickle.dumps(measure)
    for name in files:
        Path(name).unlink()
    assert (value_of(arrived := pickle.loads(sent)), arrived.fingerprint) == (2, key)


def test_a_worker_with_other_data_refuses():
    write(files := FROM_FILES["global from a CSV"], 1)
    measure = resolve("mine.py:f")
    assert measure.fingerprint
    write(files, 2)
    with pytest.raises(tsbench.TsbenchError, match="not the same on the worker"):
        value_of(pickle.loads(pickle.dumps(measure)))


def test_a_notebooks_objects_are_the_same_on_a_worker():
    text = """
import collections, dataclasses, enum
Pair, Mode = collections.namedtuple("Pair", "a b"), enum.Enum("Mode", "ONE TWO")
@dataclasses.dataclass(slots=True)
class Own:
    pair: Pair = Pair(1, Mode.TWO)
    def __call__(self, x, y): return self.pair.b.value
"""
    exec(text, notebook := {"__name__": "__main__"})
    measure = resolve(notebook["Own"]())
    assert measure.fingerprint == resolve(notebook["Own"]()).fingerprint
    script = "import pickle, sys; pickle.load(sys.stdin.buffer).formula"
    subprocess.run([sys.executable, "-c", script], input=cloudpickle.dumps(measure), check=True)


def test_another_process_has_the_same_key():
    write({"mine.py": "import scipy.stats as s\nNAMES = {'a', 'b', 'c'}\n" + RETURN("len(NAMES) + s.iqr(x)")})
    script = "from tsbench.distances.registry import resolve; print(resolve('mine.py:f').fingerprint)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == resolve("mine.py:f").fingerprint


@pytest.mark.parametrize(
    "expression",
    ["float(open('w').read())", "np.loadtxt('w')", "len(os.environ)", "np.random.rand()", "len(f'{x}.h5')"],
)
def test_what_reaches_outside_is_computed_again(expression, caplog):
    caplog.set_level(logging.INFO, "tsbench")
    write({"mine.py": "import os\nimport numpy as np\n" + RETURN(expression)})
    first = resolve("mine.py:f")
    assert first.fingerprint == first.fingerprint != resolve("mine.py:f").fingerprint
    assert "computed anew in each run" in caplog.text


def test_an_installed_package_counts_by_its_version(monkeypatch):
    keys = []
    for number, (release, filler) in enumerate([("1.0", 1), ("1.0", 2), ("1.1", 1)]):
        site = f".venv{number}/lib/site-packages"
        write(
            {
                f"{site}/third.py": f"def g(): return 0 * {filler}",
                "mine.py": "import third\n" + RETURN("third.g()"),
            }
        )
        write({f"{site}/third-{release}.dist-info/RECORD": "third.py,,\n"})
        with monkeypatch.context() as patch:
            patch.syspath_prepend(os.path.abspath(site))  # noqa: PTH100
            keys.append(resolve("mine.py:f").fingerprint)
            del sys.modules["third"]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("jit", [lambda function: function, numba.njit], ids=["plain", "jitted"])
def test_a_global_that_changes_between_two_calls_counts(jit):
    notebook = {"W": np.ones(1), "jit": jit}
    exec("@jit\ndef weight():\n    return W[0]\n@jit\ndef f(x, y):\n    return weight()", notebook)
    assert notebook["f"](0, 0) == 1  # numba now holds on to this W
    before = resolve(notebook["f"]).fingerprint
    assert tsbench.distance([0], [0], notebook["f"]) == 1
    notebook["W"][0] = 2
    assert tsbench.distance([0], [0], notebook["f"]) == 2
    assert resolve(notebook["f"]).fingerprint != before


def test_parameters_count_in_full():
    def weighted(x, y, weights=None):
        return weights[1000]

    first, second = np.ones((2, 2000))
    second[1000] = 2
    measures = [resolve(weighted, weights=w) for w in (first, second, first.copy())]
    measures.append(resolve(partial(weighted, weights=second)))
    assert [measure.fingerprint == measures[0].fingerprint for measure in measures] == [
        True,
        False,
        True,
        False,
    ]
    assert len({measure.label for measure in measures}) == 2


def test_two_versions_on_the_command_line(cli, cache):
    text = (
        "import utils\ndef f(x, y, scale='none', window=None):\n    assert (scale, window) == ('none', 3)\n"
    )
    text += "    return (abs(x - y) ** utils.value()).sum()"
    command = ["classify", "--dataset", "ItalyPowerDemand", "--dist", "a=old/v.py:f,b=new/v.py:f"]
    command += ["--param", "scale=none", "--window", "10%", "--format", "csv"]
    write({"old/v.py": text, "new/v.py": text, "new/utils.py": HELPER["utils.py"]}, 2)
    for power, errors, reused in [(1, [39, 46], False), (3, [48, 46], True)]:
        write({"old/utils.py": HELPER["utils.py"]}, power)
        result = cli(*command)
        assert pd.read_csv(StringIO(result.stdout))["errors"].tolist() == errors
        assert ("Reusing the stored results of 1 of 2" in result.stderr) == reused
