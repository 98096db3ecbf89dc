"""Datasets made from what a program holds."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tsbench.datasets.labelled import parsed
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.lookup import load_dataset
from tsbench.errors import DataError, UsageError

X = np.random.default_rng(0).normal(size=(20, 2, 6)).round(4)
ONE, Y, GROUPS = X[:, 0], np.arange(20) % 2, np.arange(20) // 4
FRAME = pd.DataFrame(ONE).assign(kind=Y)


def test_a_given_split_is_kept_and_copied():
    series = X.copy()
    data = Dataset(series[:12], Y[:12], series[12:], Y[12:], groups=(GROUPS[:12], GROUPS[12:]))
    series[:] = 0
    np.testing.assert_array_equal(np.r_[data.train, data.test], X)
    assert (data.given_split, data.channels, data.length) == (True, 2, 6)
    assert (data.rows.tolist(), set(data.test_groups)) == ([*range(12), *range(8)], {"3", "4"})
    assert pickle.loads(pickle.dumps(data)).checksum == data.checksum


def test_the_callers_array_is_neither_changed_nor_kept():
    gapped, whole = np.where(np.arange(6) == 2, np.nan, ONE), ONE[:2].copy()
    assert Dataset(gapped, Y).gaps == np.isnan(gapped).sum() == 20
    for seed in range(4):  # one of these leaves the rows in their order
        assert not np.shares_memory(Dataset(whole, [0, 0], seed=seed).train, whole)


def test_a_drawn_split_is_that_of_the_same_table_in_a_file(load):
    assert Dataset(ONE, Y, seed=4).checksum == load(FRAME, seed=4).checksum != Dataset(ONE, Y).checksum
    assert Dataset(ONE, Y, groups=GROUPS).checksum == load(FRAME.assign(patient=GROUPS)).checksum


@pytest.mark.parametrize(
    "make",
    [
        lambda: Dataset(ONE.tolist(), Y.tolist()),
        lambda: Dataset(series=list(ONE), labels=Y.astype(float)),
        lambda: Dataset(ONE[:, None], Y[:, None]),
        lambda: Dataset(ONE[:, :, None], np.eye(2)[Y]),
        lambda: Dataset(pd.Series(list(ONE)), pd.Series(Y, dtype="category")),
        lambda: Dataset(FRAME),
        lambda: Dataset(FRAME, "kind"),
        lambda: Dataset(FRAME, FRAME.kind),
        lambda: Dataset(FRAME.set_index("kind")),
        lambda: Dataset(FRAME.astype({"kind": str})),
        lambda: Dataset(FRAME.rename(columns={"kind": "label"}), Y),
        lambda: Dataset(pd.DataFrame(ONE), Y),
        lambda: Dataset(pd.DataFrame({"signal": list(ONE), "kind": Y})),
        lambda: Dataset(pd.DataFrame({"dim_0": pd.Series(list(map(pd.Series, ONE)))}), Y),
    ],
)
def test_each_form_gives_the_same_dataset(make):
    assert make().checksum == Dataset(ONE, Y).checksum


def test_a_dataframe_s_groups_and_channels():
    frame = pd.DataFrame({"hip": list(X[:, 0]), "knee": list(X[:, 1]), "label": Y, "cage": GROUPS})
    expected = Dataset(X, Y, groups=GROUPS).checksum
    assert Dataset(frame, groups="cage").checksum == Dataset(frame, groups=frame.cage).checksum == expected
    assert Dataset(frame[:12], test=frame[12:]).channel_names == ("hip", "knee")
    wide = FRAME.assign(cage=GROUPS)
    assert Dataset(wide, wide.kind, groups=wide.cage).checksum == Dataset(ONE, Y, groups=GROUPS).checksum


def test_labels_that_are_text_stay_as_they_are():
    labels = ["1.1", "1.10", "01", "1", "NA"] * 4
    for data in (Dataset(ONE, labels), Dataset(FRAME.assign(kind=labels))):
        assert data.labels.tolist() == [labels[row] for row in data.rows]


def test_a_stray_word_among_a_dataframe_s_values_is_named():
    frame = FRAME.astype({0: object})
    frame.loc[3, 0] = "error"
    with pytest.raises(DataError, match="line 4, column '0': 'error' is not a number"):
        Dataset(frame)


def test_unequal_lengths_and_gaps():
    data = Dataset([[1, np.nan, 3], [4]], ["a", "b"], [np.ma.array([5, 6], mask=[1, 0])], ["a"])
    np.testing.assert_array_equal(
        np.r_[data.train, data.test], [[1, 2, 3], [4, np.nan, np.nan], [6, 6, np.nan]]
    )
    assert (data.gaps, data.equal_lengths, data.lengths.tolist()) == (2, False, [3, 1, 2])


def test_a_change_in_place_changes_the_checksum():
    data = load_dataset("GunPoint")
    assert data.as_it_stands() is data
    data.train[0, 0] += 1
    assert (data.as_it_stands().edition, data.as_it_stands().checksum == data.checksum) == ("user", False)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((ONE,), UsageError, "a label and a group for each"),
        ((ONE, Y[1:]), DataError, r"20 series, but the labels of the data have the shape \(19,\)"),
        ((ONE, [*Y[1:], None]), DataError, "Entry 19 of the labels of the data is missing"),
        ((ONE, np.r_[np.nan, Y[1:]]), DataError, "Entry 0"),
        ((ONE[0], Y[:6]), DataError, "must be shaped"),
        (([], []), DataError, "must be shaped"),
        (([X[0], X[1, :1]], [0, 1]), DataError, "same number of channels"),
        (([["a"], ["b"]], [0, 1]), DataError, "real numbers"),
        ((ONE * 1j, Y), DataError, "real numbers"),
        (([[1], []], [0, 1]), DataError, "Series 1 of the data has no values"),
        (([[1], [np.inf]], [0, 1]), DataError, "Series 1 of the data has an infinite value"),
        ((X, Y, ONE, Y), DataError, "2 and 1 channels"),
        ((np.sin(np.arange(50)[:, None] / 9 + X[:, :1, :3]), Y), DataError, r"transpose\(0, 2, 1\)"),
    ],
)
def test_mistakes(arguments, error, message):
    with pytest.raises(error, match=message):
        Dataset(*arguments)


@pytest.mark.parametrize("form", ["list", ".csv", "header.csv", ".txt", ".ts"])
def test_one_long_series_does_not_widen_the_others(tmp_path, cache, monkeypatch, form):
    series = [np.arange(20_000 if row == 7 else 10) % 7 + row / 4 for row in range(1000)]
    labels, path = np.arange(1000) % 2, tmp_path / f"a{form}"
    texts = [",".join(map(str, one)) for one in series]
    lines = [f"{t}:{y}" if form == ".ts" else f"{y},{t}" for t, y in zip(texts, labels, strict=True)]
    top = {".ts": ["@data"], "header.csv": ["label," + ",".join(f"t{j}" for j in range(20_000))]}.get(
        form, []
    )
    path.write_text("\n".join(top + lines).replace(",", " " if form == ".txt" else ","))
    monkeypatch.setattr(parsed, "MIN_BYTES", 0)
    tracemalloc.start()
    data = Dataset(series, labels) if form == "list" else load_dataset(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 20_000 * 8 / 5
    for held in [data] if form == "list" else [data, load_dataset(path).as_it_stands()]:
        assert (held.length, held.equal_lengths, held.checksum) == (
            20_000,
            False,
            Dataset(series, labels).checksum,
        )
        assert all(np.array_equal(one, series[row]) for one, row in zip(held.train, held.rows, strict=False))
