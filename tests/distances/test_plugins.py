import logging
import pickle

import numpy as np
import pytest

import tsbench
from tsbench.distances.registry import resolve

X, Y = np.random.default_rng(0).normal(size=(2, 6, 9))
MANHATTAN = np.abs(X[:, None] - Y).sum(axis=2)


@pytest.fixture
def plugin(tmp_path):
    def write(body, signature="x, y"):
        (tmp_path / "mine.py").write_text(f"import numpy as np\ndef f({signature}):\n    {body}\n")
        return f"{tmp_path / 'mine.py'}:f"

    return write


@pytest.mark.parametrize(
    ("signature", "body", "note"),
    [
        ("x, y, shift=0, scale=1.0", "return scale * abs(x - y).sum() + shift", "runs compiled"),
        ("x, y, *, scale, shift=0", "return scale * np.abs(x - y).sum() + shift", "runs "),
        ("x, y, **params", "return params['scale'] * np.abs(x - y).sum()", "plain Python"),
        ("x, y, scale", "import statistics; return scale * 9 * statistics.mean(abs(x - y))", "plain Python"),
    ],
)
def test_a_function_in_a_file(plugin, caplog, signature, body, note):
    caplog.set_level(logging.INFO, "tsbench")
    name = plugin(body, signature)
    np.testing.assert_allclose(tsbench.pairwise(X, Y, name, scale="-2"), -2 * MANHATTAN)
    np.testing.assert_array_equal(tsbench.nearest(X, Y, name, scale=-2)[0], MANHATTAN.argmax(axis=1))
    assert note in caplog.text


def test_a_closure_is_not_confused_with_its_twin():
    def scaled(scale):
        return lambda x, y: scale * np.abs(x - y).sum()

    assert [tsbench.distance([0], [1], scaled(scale)) for scale in (2, 3)] == [2, 3]


def test_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "offered.py").write_text("def f(x, y):\n    return abs(x[0] - y[0])\n")
    (tmp_path / "offered-1.dist-info").mkdir()
    (tmp_path / "offered-1.dist-info/METADATA").write_text("Name: offered\nVersion: 1\n")
    (tmp_path / "offered-1.dist-info/entry_points.txt").write_text("[tsbench.distances]\nfirst = offered:f\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert tsbench.distance([1, 5], [4, 9], "first") == 3
    assert "first" in list(tsbench.list_distances()["distance"])


def test_an_edit_changes_the_fingerprint_and_the_result(plugin):
    before = resolve(plugin("return 1.0"))
    assert resolve(plugin("return 1.0")).fingerprint == before.fingerprint
    assert resolve(plugin("return 2.0")).fingerprint != before.fingerprint
    assert tsbench.distance([0], [0], plugin("return 2.0")) == 2


def test_an_edit_to_an_imported_neighbour_changes_the_fingerprint(tmp_path):
    (tmp_path / "main.py").write_text("from neighbour_of_main import f\n")
    fingerprints = set()
    for value in (1, 22):
        (tmp_path / "neighbour_of_main.py").write_text(f"def f(x, y):\n    return {value}\n")
        fingerprints.add(resolve(f"{tmp_path / 'main.py'}:f").fingerprint)
    assert len(fingerprints) == 2


def test_a_measure_travels_without_its_file(plugin, tmp_path):
    measure = resolve("cid", base=plugin("return 3.0"))
    sent = pickle.dumps(measure)
    (tmp_path / "mine.py").unlink()
    assert pickle.loads(sent).fingerprint == measure.fingerprint


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "return np.nan if x[0] == 2 and y[0] == 1 else 0.0",
            "returned NaN for query 2 and training series 1",
        ),
        (
            "return x[5] if x[0] == 1 and y[0] == 2 else 0.0",
            "IndexError .* for query 1 and training series 2",
        ),
        ("x[0] = 1; return 0.0", "read-only"),
        ("return None", "TypeError"),
        ("return (", "failed to load: SyntaxError"),
    ],
)
def test_a_failure_names_its_pair(plugin, body, message):
    with pytest.raises(tsbench.DataError, match=message):
        tsbench.nearest([[0], [1], [2]], [[0], [1], [2]], plugin(body))


def test_wrong_references(plugin):
    name = plugin("return p", "x, y, p")
    for reference, message in [
        (name, "needs a value for 'p'"),
        (name + "f", "Did you mean 'f'"),
        ("no.py:f", "no file"),
    ]:
        with pytest.raises(tsbench.UsageError, match=message):
            resolve(reference)
