"""The ensemble through `classify` and its estimator."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from toy_datasets import bumps, gestures, subjects

import tsbench
from tsbench.classification.ensemble import model
from tsbench.distances.series import znormalise

pytest.importorskip("sklearn")
from sklearn.utils.estimator_checks import check_estimator

from tsbench import EnsembleClassifier

DATA = bumps(count=30)


def fitted(**settings):
    return EnsembleClassifier(**settings).fit(DATA.train, DATA.train_labels)


def written(tmp_path, data, dist="ensemble", **options):
    out = tmp_path / str(len(list(tmp_path.iterdir())))
    tsbench.classify(data, dist, predictions=True, out=out, **options)
    return {file.stem: pd.read_csv(file, dtype={"predicted": str}) for file in out.glob("*.csv")}


@pytest.fixture
def no_pictures(monkeypatch):
    for name in ("plot_errors", "_write_mistakes"):
        monkeypatch.setattr(f"tsbench.classification.export.{name}", lambda *args: None)


def test_classify_writes_what_the_estimator_says(tmp_path):
    tables, estimator = written(tmp_path, DATA), pickle.loads(pickle.dumps(fitted()))
    predictions, [row] = tables["predictions"], tables["classify"].to_dict("records")
    assert predictions["predicted"].tolist() == estimator.predict(DATA.test).tolist()
    for case in predictions.itertuples():
        shares = json.loads(case.probabilities)
        assert next(iter(shares.items())) == (str(case.predicted), pytest.approx(case.probability))
        assert sum(shares.values()) == pytest.approx(1, abs=1e-5)
    assert predictions["probability"].to_numpy() == pytest.approx(
        estimator.predict_proba(DATA.test).max(axis=1)
    )
    assert predictions["neighbor3_row"].tolist() == estimator.kneighbors(DATA.test)[1][:, 2].tolist()
    assert tables["weights"]["distance"].tolist() == estimator.weights_["distance"].tolist()
    assert tables["weights"]["weight"].sum() == pytest.approx(1)
    assert 0 < row["errors"] < tsbench.classify(DATA, "ed")["errors"].item()


def test_a_training_series_is_its_own_nearest():
    distances, rows = fitted().kneighbors(DATA.train, 2)
    assert rows[:, 0].tolist() == list(range(30))
    assert distances[:, 0] == pytest.approx(0, abs=1e-9)
    assert (distances[:, 1] > 0.01).all()


@pytest.mark.usefixtures("no_pictures")
def test_test_labels_change_no_prediction(tmp_path):
    permuted = tsbench.Dataset(DATA.train, DATA.train_labels, DATA.test, np.roll(DATA.test_labels, 1))
    first, second = (written(tmp_path, data)["predictions"] for data in (DATA, permuted))
    assert first[["predicted", "probability"]].equals(second[["predicted", "probability"]])
    assert first["correct"].mean() > 0.5 > second["correct"].mean()


@pytest.mark.parametrize("landmarks", [2000, 40])
def test_neither_threads_nor_other_series_change_a_bit(landmarks, monkeypatch):
    monkeypatch.setattr(model, "SAMPLE", 30)
    series, labels = gestures(150, uneven=True)
    one, three = (
        EnsembleClassifier("ed", landmarks=landmarks, n_jobs=jobs).fit(series[:80], labels[:80])
        for jobs in (1, 3)
    )
    assert one.weights_.set_index("distance").loc["ed", "weight"] > 0
    expected = one.predict_proba(series[80:])
    assert (one.classes_[expected.argmax(axis=1)] == labels[80:]).mean() > 0.7
    stranger = np.full((2, 500), 1e90)
    assert np.array_equal(three.predict_proba([stranger, *series[:79:-1]])[:0:-1], expected)
    assert np.array_equal(three.predict_proba([series[83]])[0], expected[3])


def test_a_subject_is_left_out_whole():
    series, labels, groups = subjects()
    assert EnsembleClassifier().fit(series, labels).weights_["loss"].min() < 0.05
    assert EnsembleClassifier().fit(series, labels, groups).weights_["loss"].median() > 1
    with pytest.raises(tsbench.UsageError, match="trains on one group alone"):
        EnsembleClassifier().fit(series, labels, ["s"] * len(labels))


@pytest.mark.usefixtures("no_pictures")
def test_each_fold_has_its_own_fit(tmp_path):
    series, labels, groups = subjects(count=11, repeats=2)
    data = tsbench.Dataset(znormalise(series), labels, groups=groups)
    tables = written(tmp_path, data, ["ensemble", "ed"], folds="groups")
    own = tables["predictions"].query("method == 'ensemble'").set_index("row").sort_index()
    held = groups == "s3"
    estimator = EnsembleClassifier().fit(znormalise(series[~held]), labels[~held], groups[~held])
    expected = estimator.predict_proba(znormalise(series[held])).max(axis=1)
    assert own["probability"][held].to_numpy() == pytest.approx(expected)
    assert (own["group"] != own["neighbor_group"]).all()
    assert tables["weights"].groupby("fold")["weight"].sum().tolist() == pytest.approx([1] * 11)
    assert tables["folds"].query("method == 'ensemble'")["train_error_rate"].nunique() > 1


def test_resamples_and_compare():
    table = tsbench.classify([bumps(0), bumps(1)], ["ensemble", "ed"], k=[1, 3], resamples=2, tune=True)
    assert sorted(tsbench.compare(table)["method"]) == ["ed k=3 tuned", "ed tuned", "ensemble"]
    assert table.query("method == 'ensemble'")["split_id"].nunique() == 2


def parity(x, y, place=0):
    return float(int(x[place] * 1000) % 2 != int(y[place] * 1000) % 2)


@pytest.mark.usefixtures("no_pictures")
def test_an_added_distance_is_weighed_by_what_it_knows(tmp_path):
    series = np.random.default_rng(0).uniform(1, 2, (60, 16))
    labels = (series[:, 5] * 1000).astype(int) % 2
    tables = written(tmp_path, (series, labels), params={"add": parity, "place": [5, 6]})
    name = tables["classify"]["params"][0].split()[0].removeprefix("add=")
    assert tables["classify"]["method"].tolist() == [f"ensemble add={name} place={p}" for p in (5, 6)]
    assert tables["classify"]["errors"][0] == 0 < tables["classify"]["errors"][1]
    weights = tables["weights"].set_index("distance")["weight"]
    assert weights[f"{name} place=5"] == 1
    assert weights[f"{name} place=6"] < 0.1
    estimator = EnsembleClassifier([(parity, {"place": 5}), "msm"]).fit(series[:40], labels[:40])
    assert estimator.score(series[40:], labels[40:]) == 1


def test_none_adds_nothing_and_parameters_find_their_distance():
    table = tsbench.classify(
        bumps(), ["ensemble", "dtw"], params={"add": ["none", "msm"], "msm.c": 2}, window=3
    )
    assert table["method"].tolist() == ["ensemble", "ensemble add=msm c=2 window=3", "dtw window=3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "takes no --k"),
        ({"window": 3}, "no.* parameter 'window': ensemble has add"),
        ({"multivariate": "independent"}, "parameter 'multivariate'"),
        ({"params": {"add": "dwt"}}, "dtw"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(tsbench.UsageError, match=f"(?i){message}"):
        tsbench.classify(DATA, "ensemble", **options)


def test_units_and_a_dead_channel_do_not_matter():
    series, labels = gestures()
    series = np.concatenate([series, np.full_like(series[:, :1], 0.1)], axis=1)
    other = series * np.array([1e-200, 1e6, 3])[:, None] + np.array([0, 1e8, 7])[:, None]
    first, second = (
        EnsembleClassifier().fit(x[:24], labels[:24]).predict_proba(x[24:]) for x in (series, other)
    )
    assert first == pytest.approx(second, abs=0.02)


@pytest.mark.parametrize("cue", ["level", "length"])
def test_cues_that_normalising_and_stretching_would_hide(cue):
    random, labels = np.random.default_rng(0), np.arange(40) % 2
    lengths, levels = 30 + 10 * labels * (cue == "length"), 3 * labels * (cue == "level")
    series = [random.normal(level, 1, length) for level, length in zip(levels, lengths, strict=True)]
    assert EnsembleClassifier().fit(series[:20], labels[:20]).score(series[20:], labels[20:]) == 1


@pytest.mark.parametrize(
    ("series", "labels"),
    [
        ([[1.0], [2.0]], "ab"),
        ([[0, 0]] * 3 + [[0, 1]], "aaab"),
        ([[1, 2, 3], [1], [3, 1]], "abc"),
        ([[1, 1]] * 3, "aaa"),
    ],
)
def test_the_smallest_sets(series, labels):
    probabilities = EnsembleClassifier().fit(series, list(labels)).predict_proba(series)
    assert probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(monkeypatch):
    whole = model.bank
    monkeypatch.setattr(model, "bank", lambda *args: whole(*args)[7:28:11])  # they fit a hundred times
    results = check_estimator(EnsembleClassifier(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
