import numpy as np
import pandas as pd
import pytest

import tsbench

VALUES = np.random.default_rng(0).normal(size=(12, 3, 20))
LABELS = np.arange(12) % 2
FRAMES = [pd.DataFrame(one.T, columns=["x", "y", "z"]) for one in VALUES]
TURNED = [frame[["z", "x", "y"]] for frame in FRAMES]


@pytest.mark.parametrize("stray", ["subject", "Patient ID", "label", "Unnamed: 0", "age"])
def test_a_column_that_is_no_value_is_refused_in_a_table_of_series(stray):
    table = pd.DataFrame(VALUES[:, 0]).add_prefix("t")
    np.testing.assert_array_equal(tsbench.pairwise(table), tsbench.pairwise(VALUES[:, 0]))
    table[stray] = np.arange(12) // 3
    for call in (lambda: tsbench.pairwise(table), lambda: tsbench.nearest(None, table)):
        with pytest.raises(ValueError, match=f"do not look like values: {stray}"):
            call()
    np.testing.assert_array_equal(tsbench.pairwise(table.set_index(stray)), tsbench.pairwise(VALUES[:, 0]))


@pytest.mark.parametrize("stray", ["t", "Time (s)", "timestamp", "subject"])
def test_a_clock_is_no_channel(stray):
    frames = [frame.assign(**{stray: np.arange(20)}) for frame in FRAMES]
    for call in (
        lambda: tsbench.distance(FRAMES[0], frames[1]),
        lambda: tsbench.align(*frames[:2]),
        lambda: tsbench.Dataset(frames, LABELS),
        lambda: tsbench.NearestNeighborClassifier().fit(frames, LABELS),
    ):
        with pytest.raises(ValueError, match="do not look like values"):
            call()


def test_channels_are_paired_by_name():
    assert tsbench.distance(FRAMES[0], TURNED[0]) == tsbench.align(FRAMES[0], TURNED[0]).distance == 0
    np.testing.assert_array_equal(tsbench.pairwise(FRAMES, TURNED), tsbench.pairwise(VALUES))
    np.testing.assert_array_equal(tsbench.pairwise(FRAMES[:6] + TURNED[6:]), tsbench.pairwise(VALUES))
    assert not tsbench.nearest(TURNED, FRAMES)[1].any()
    assert not tsbench.NearestNeighborClassifier().fit(FRAMES, LABELS).kneighbors(TURNED)[0].any()


def test_time_runs_down_the_frames_of_a_dataset():
    data = tsbench.Dataset(FRAMES[:8], LABELS[:8], TURNED[8:], LABELS[8:])
    assert data.channel_names == ("x", "y", "z")
    np.testing.assert_array_equal(np.concatenate([data.train, data.test]), VALUES)


def test_an_index_in_another_order_is_refused():
    table, labels = pd.DataFrame(VALUES[:, 0]), pd.Series(LABELS)
    subjects, mixed = pd.Series(np.arange(12) // 2), np.roll(np.arange(12), 1)
    X, y = table.loc[mixed], labels.loc[mixed]
    for call in (
        lambda: tsbench.Dataset(X, labels),
        lambda: tsbench.Dataset(X, y, groups=subjects),
        lambda: tsbench.Dataset(X[:7], y[:7], X[7:], y[7:], groups=subjects),
        lambda: tsbench.NearestNeighborClassifier().fit(table, y),
    ):
        with pytest.raises(tsbench.DataError, match="same index in different orders"):
            call()
    data = tsbench.Dataset(X, labels.loc[X.index], groups=subjects.to_numpy()[mixed])
    np.testing.assert_array_equal(data.labels.astype(int), LABELS[mixed][data.rows])


def test_an_estimator_takes_a_channel_in_each_cell():
    nested = pd.DataFrame({name: list(VALUES[:, j]) for j, name in enumerate("xyz")})
    fitted = tsbench.NearestNeighborClassifier().fit(nested, LABELS, groups="none")
    for same in (VALUES, nested[["z", "x", "y"]]):
        distances, rows = fitted.kneighbors(same)
        assert (distances.max(), rows.ravel().tolist()) == (0, list(range(12)))


def test_a_seed_that_cannot_redraw_a_datasets_split_gets_a_warning(caplog):
    data = tsbench.Dataset(VALUES, LABELS, seed=3)
    own = tsbench.classify(data, seed=3)["split_id"][0]
    assert "keeps the split" not in caplog.text
    assert tsbench.classify(data, seed=4)["split_id"][0] == own
    assert "keeps the split that seed 3 drew" in caplog.text
