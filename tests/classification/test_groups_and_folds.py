from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy_datasets import bumps, subjects

import tsbench
from tsbench.classification.methods import Method
from tsbench.classification.trials import Trial, run_trials
from tsbench.classification.tuning.auto import CANDIDATES

SERIES, LABELS, GROUPS = subjects()


def by_subject():
    return tsbench.Dataset(SERIES, LABELS, groups=GROUPS)


def strangers(series, groups, k, dist="ed", **params):
    """Each series' nearest ones of other groups, by brute force."""
    matrix = tsbench.pairwise(series, series, dist, **params)
    return np.where(groups[:, None] == groups, np.inf, matrix).argsort(kind="stable")[:, :k]


def errors_among_strangers(series, labels, groups, k=1, dist="ed", **params):
    votes = labels[strangers(series, groups, k, dist, **params)].tolist()
    return sum(max(own, key=own.count) != label for own, label in zip(votes, labels, strict=True))


@pytest.mark.parametrize("k", [1, 3])
def test_leaving_each_subject_out(k):
    [row] = tsbench.classify(by_subject(), k=k, folds="groups").to_dict("records")
    assert row["errors"] == errors_among_strangers(SERIES, LABELS, GROUPS, k) >= 24
    assert [row[name] for name in ("folds", "groups", "n_train", "n_test")] == [8, 8, 56, 64]
    assert row["majority_error_rate"] == 0.5
    assert tsbench.classify((SERIES, LABELS), k=k, folds=8)["errors"].item() == 0  # subjects on both sides


@pytest.mark.parametrize("k", [1, 3])
def test_tuning_leaves_out_the_whole_subject(k):
    data, windows = by_subject(), (0, 3, 20)
    [done] = run_trials([Trial(data, Method("dtw", {"window": windows}, k, tune=True))]).finished
    training = data.train, data.train_labels, data.train_groups
    expected = [errors_among_strangers(*training, k, "dtw", window=window) for window in windows]
    assert done.choice.scores["errors"].tolist() == expected
    assert done.row()["train_error_rate"] == min(expected) / len(data.train) > 0


def test_auto_counts_no_support_from_the_same_subject():
    data = by_subject()
    [done] = run_trials([Trial(data, Method("auto", tune=True))]).finished
    agree = (
        data.train_labels[strangers(data.train, data.train_groups, 5, "sbd")] == data.train_labels[:, None]
    )
    support = done.choice.scores["support"][CANDIDATES.index(("sbd", {}))]
    assert support == pytest.approx((agree / [1, 2, 3, 4, 5]).sum(axis=1).mean() * 60 / 137)


@pytest.mark.parametrize("budget", [1, 2e6])
def test_a_budgets_sample_leaves_out_subjects_too(budget):
    """Each subject is a class, so every stranger is wrong. One subject is nearly all of the series."""
    rows = np.r_[np.zeros(60, int), 8:12, 16]
    data = tsbench.Dataset(SERIES[rows], GROUPS[rows], SERIES[1:2], GROUPS[1:2], groups=GROUPS[[*rows, 63]])
    [done] = run_trials([Trial(data, Method("dtw", k=3, tune=True, tune_budget=budget))]).finished
    assert "tuned on" in done.choice.economy
    assert (done.choice.scores["errors"] == done.choice.scores["series"]).all()
    assert done.choice.error_rate == 1


@pytest.mark.parametrize("settings", [{}, {"window": [0, 2, 8], "tune": True, "k": 3, "znorm": True}])
def test_each_fold_is_a_run_of_its_own(settings, tmp_path):
    data = bumps(noise=0.7)
    series, labels, groups = np.r_[data.train, data.test], data.labels, np.arange(36) % 7
    whole = tsbench.Dataset(series, labels, groups=groups)
    table = tsbench.classify(whole, "dtw", folds=3, predictions=True, out=tmp_path / "whole", **settings)
    predicted = pd.read_csv(tmp_path / "whole/predictions.csv")
    folds = pd.read_csv(tmp_path / "whole/folds.csv", keep_default_na=False)
    assert predicted["row"].tolist() == list(range(36))
    assert (predicted.groupby("group")["fold"].nunique() == 1).all()
    for fold in folds.itertuples():
        test = (predicted["fold"] == fold.fold).to_numpy()
        parts = series[~test], labels[~test], series[test], labels[test]
        alone = tsbench.Dataset(*parts, groups=np.r_[groups[~test], groups[test]])
        row = tsbench.classify(alone, "dtw", **settings).iloc[0]
        assert (fold.errors, fold.params, fold.n_train) == (row["errors"], row["params"], row["n_train"])
        assert set(fold.test_groups.split("; ")) == set(groups[test].astype(str))
    assert table["errors"].item() == folds["errors"].sum() == (~predicted["correct"]).sum() > 0


@pytest.mark.parametrize("count", [6, 12])  # a task for each fold, and one pass for all
def test_a_plug_in_under_a_factor_with_a_fold_for_each_subject(count, tmp_path):
    def manhattan(x, y):
        return np.abs(x - y).sum()

    series, labels, groups = subjects(count=count)
    data = tsbench.Dataset(series, labels, groups=groups)
    tsbench.classify(data, "cid", base=manhattan, k=2, folds="groups", predictions=True, out=tmp_path)
    complexity = np.linalg.norm(np.diff(series), axis=1)
    factors = np.maximum.outer(complexity, complexity) / np.minimum.outer(complexity, complexity)
    matrix = np.where(
        groups[:, None] == groups, np.inf, factors * np.abs(series[:, None] - series).sum(axis=2)
    )
    found = pd.read_csv(tmp_path / "predictions.csv")[["neighbor_row", "neighbor2_row"]]
    assert np.array_equal(found, matrix.argsort()[:, :2])


def test_a_fold_for_each_series_is_leave_one_out():
    data = bumps()
    expected = errors_among_strangers(np.r_[data.train, data.test], data.labels, np.arange(36))
    assert tsbench.classify(data, folds=36)["errors"].item() == expected


def test_resamples_repeat_a_cross_validation(caplog):
    assert tsbench.classify(bumps(), folds=4, resamples=3)["split_id"].nunique() == 3
    assert "differ" not in caplog.text
    tsbench.classify(by_subject(), folds=8, resamples=3)
    assert "only 1 of the 3 resamples differ" in caplog.text


def test_a_cross_validation_has_no_published_figure():
    assert tsbench.classify("Beef", folds=2)["published"].isna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": 9}, "9 folds need 9 groups or more, and data has 8"),
        ({"folds": 1}, "from 2 up"),
        ({"folds": 2.5}, "from 2 up"),
        ({"folds": "groups", "resamples": 2}, "only one way"),
        ({"folds": "groups", "k": 57}, "56 training series"),
        ({"folds": 4, "k": 41, "tune": True}, "leaves out a group of 8"),
        ({"folds": 2, "dist": "crd", "leak_labels": True}, "without folds"),
        ({"group_column": "none"}, "no group column"),
    ],
)
def test_a_wrong_call(settings, message):
    with pytest.raises(tsbench.UsageError, match=message):
        tsbench.classify(by_subject(), **settings)


def test_a_given_split_that_shares_a_subject_is_refused_and_its_remedies_work(tmp_path):
    table = pd.DataFrame(SERIES).add_prefix("t").assign(label=LABELS, subject=GROUPS)
    files = {"train": tmp_path / "a.csv", "test": tmp_path / "b.csv"}
    table[:36].to_csv(files["train"], index=False)
    table[36:].to_csv(files["test"], index=False)
    for settings in ({}, {"resamples": 2}):
        with pytest.raises(tsbench.DataError, match=f"subject {GROUPS[36]} on both sides.*column none"):
            tsbench.classify(**files, **settings)
    assert tsbench.classify(**files, group_column="none")["n_test"].item() == 28
    assert tsbench.classify(**files, folds=4)["groups"].item() == 8


def test_one_training_subject_cannot_be_tuned_on():
    data = tsbench.Dataset(SERIES[:16], np.arange(16) % 2, groups=GROUPS[:16])
    with pytest.raises(tsbench.UsageError, match="one group alone"):
        tsbench.classify(data, "dtw", tune=True)


def test_predictions_give_the_rows_of_the_users_own_array(tmp_path):
    tsbench.classify(by_subject(), resamples=3, predictions=True, out=tmp_path)
    found = pd.read_csv(Path(tmp_path, "predictions.csv"))
    rows, neighbors = found["row"], found["neighbor_row"]
    assert set(found["split"]) == {"all"}
    assert (found["group"] == GROUPS[rows]).all()
    assert (found["group"] != GROUPS[neighbors]).all()
    assert found["neighbor_distance"].tolist() == pytest.approx(
        np.linalg.norm(SERIES[rows] - SERIES[neighbors], axis=1)
    )


def test_resamples_that_mix_unnamed_subjects_get_a_warning(caplog):
    tsbench.classify(bumps(), resamples=3)
    assert "far less" not in caplog.text
    labels = np.array(["ill", "well"])[(np.arange(64) // 8 + (np.arange(64) >= 32)) % 2]
    series = np.vstack([SERIES[:32], SERIES[:32] + 1])  # a test subject is like one of the other class
    table = tsbench.classify((series[:32], labels[:32], series[32:], labels[32:]), resamples=3)
    assert table["errors"][0] > 20 > table["errors"][1:].max()
    assert "every resample errs far less than the given split" in caplog.text
