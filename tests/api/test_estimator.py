import pickle

import numpy as np
import pandas as pd
import pytest
from toy_datasets import bumps, gestures, subjects

import tsbench

pytest.importorskip("sklearn")
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from tsbench import NearestNeighborClassifier


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("settings", [{}, {"distance": "dtw", "k": 3, "window": "10%"}])
def test_scikit_learns_checks(settings):
    results = check_estimator(NearestNeighborClassifier(**settings), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    "settings", [{"k": 3}, {"znorm": True}, {"tune": True}, {"window": [1, 4], "tune": True}]
)
def test_it_predicts_as_classify_does(settings):
    data = bumps()
    fitted = NearestNeighborClassifier("dtw", **settings).fit(data.train, data.train_labels)
    accuracy = pickle.loads(pickle.dumps(fitted)).score(data.test, data.test_labels)
    assert 1 - accuracy == pytest.approx(tsbench.classify(data, "dtw", **settings)["error_rate"].item())


def test_grid_search_by_leave_one_out_finds_what_tuning_does():
    data, windows = bumps(), [0, 2, 6]
    search = GridSearchCV(NearestNeighborClassifier("dtw"), {"window": windows}, cv=LeaveOneOut())
    search.fit(data.train, data.train_labels)
    tuned = NearestNeighborClassifier("dtw", window=windows, tune=True).fit(data.train, data.train_labels)
    assert len(set(search.cv_results_["mean_test_score"])) > 1
    assert search.best_params_["window"] == tuned.params_["window"]


def test_padding_and_gaps_read_as_elsewhere():
    train = np.array([[1, 2, np.nan], [1, np.nan, 9]])
    fitted = NearestNeighborClassifier("dtw", k=2).fit(train, ["short", "gap"])
    distances, rows = fitted.kneighbors([[1, 5, 9], [1, 2, np.nan]])
    assert rows[:, 0].tolist() == [1, 0]
    assert distances[:, 0].tolist() == [0, 0]
    assert fitted.predict([[1, 5, 9], [1, 2, 2]]).tolist() == ["gap", "short"]
    assert np.isnan(train[1, 1])


def test_series_of_any_lengths():
    train, queries = [[0, 1], [5, 5, 5, 9], [2, 2, 0]], [[5, 9, 9, 9, 9], [0, 0, 1, 1, 1]]
    padded = np.array([one + [np.nan] * (4 - len(one)) for one in train])
    for X in (train, np.array(train, object), padded):
        fitted = NearestNeighborClassifier("dtw").fit(X, ["a", "b", "c"])
        assert fitted.predict(np.array(queries)).tolist() == ["b", "a"]
    even = NearestNeighborClassifier("dtw").fit(np.array(queries), ["b", "a"])
    assert even.predict(train[:1]).tolist() == even.predict(padded[:1]).tolist() == ["a"]
    with pytest.raises(ValueError, match="X has 4 features"):  # more likely a lost column
        even.predict(np.ones((2, 4)))


@pytest.mark.parametrize("mode", ["dependent", "independent"])
def test_it_takes_the_shapes_that_nearest_takes(mode):
    (even, labels), uneven = gestures(), gestures(uneven=True)[0]
    tables = [pd.DataFrame(one.T) for one in uneven]
    for X in (even, uneven, tables, even[:, :1], even[:, 0, :, None], pd.DataFrame(even[:, 0])):
        fitted = NearestNeighborClassifier("dtw", multivariate=mode, znorm=True).fit(X[:20], labels[:20])
        distances, rows = pickle.loads(pickle.dumps(fitted)).kneighbors(X[20:])
        expected = tsbench.nearest(X[20:], X[:20], "dtw", multivariate=mode, znorm=True)
        assert np.array_equal([rows[:, 0], distances[:, 0]], expected)


def test_groups_are_left_out_as_classify_leaves_them(tmp_path):
    series, labels, groups = subjects(1)
    model = NearestNeighborClassifier("dtw", window=[0, 2, 20], tune=True)
    by_group = {"groups": groups, "params": {"groups": groups}, "cv": LeaveOneGroupOut()}
    predicted = cross_val_predict(model, series, labels, **by_group)
    data = tsbench.Dataset(series, labels, groups=groups)
    tsbench.classify(
        data, "dtw", window=[0, 2, 20], tune=True, folds="groups", predictions=True, out=tmp_path
    )
    assert predicted.tolist() == pd.read_csv(tmp_path / "predictions.csv")["predicted"].tolist()
    assert (predicted != cross_val_predict(model, series, labels, groups=groups, cv=LeaveOneGroupOut())).any()


def test_a_list_without_tuning_is_refused():
    with pytest.raises(tsbench.UsageError, match="tune=True"):
        NearestNeighborClassifier("dtw", window=[1, 2]).fit(bumps().train, bumps().train_labels)


@pytest.mark.parametrize("names", [[f"t{j}" for j in range(8)], range(8), list("abcdefgh")])
def test_a_dataframes_subjects_are_no_values(names):
    who = np.arange(40) // 4
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 8)), columns=names)
    frame, labels = values.assign(subject=100 * who), who % 2
    expected = NearestNeighborClassifier().fit(values[::2], labels[::2]).kneighbors(values[1::2])
    fitted = pickle.loads(pickle.dumps(NearestNeighborClassifier().fit(frame[::2], labels[::2])))
    for X in (frame, frame.iloc[:, ::-1], frame.assign(subject="new"), frame.set_index("subject"), values):
        np.testing.assert_array_equal(fitted.kneighbors(X[1::2]), expected)
    with pytest.raises(ValueError, match="feature"):
        fitted.predict(frame.iloc[:, 1:])


def test_a_dataframe_has_the_channels_and_groups_that_classify_finds():
    series, labels, groups = subjects(1)
    model = tsbench.EnsembleClassifier(landmarks=8)
    expected = model.fit(np.stack([series, series**2], 1), labels, groups).weights_
    parts = [pd.DataFrame(series).add_prefix("x"), pd.DataFrame(series**2).add_prefix("y")]
    frame = pd.concat(parts, axis=1).assign(patient=groups)
    pd.testing.assert_frame_equal(model.fit(frame, labels).weights_, expected)
    assert not model.fit(frame, labels, groups="none").weights_.equals(expected)
