"""A table with a row per time step gives the dataset of the arrays that it was made from."""

import numpy as np
import pandas as pd
import pytest

from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.lookup import load_dataset
from tsbench.errors import DataError

X = np.random.default_rng(0).normal(size=(12, 3, 11)).round(4)
LABELS = np.array(["sit", "walk"] * 6)
CASE, STEP = np.divmod(np.arange(12 * 11), 11)
LONG = pd.DataFrame(
    {"id": CASE, "t": STEP, **dict(zip("xyz", X.transpose(1, 0, 2).reshape(3, -1), strict=True))}
)
LONG["label"] = LABELS[CASE]
ONE = LONG.drop(columns=["y", "z"])
TIDY = LONG.melt(["id", "t", "label"], var_name="axis")


def shuffled(frame):
    """With the steps in a random order, and the series' first rows still in theirs."""
    return frame.sample(frac=1, random_state=0).sort_values("id", kind="stable")


ONE_CHANNEL = {
    "plain": ONE,
    "shuffled": shuffled(ONE),
    "by time": ONE.sort_values(["t", "id"]),
    "no time": ONE.drop(columns="t").rename(columns={"x": "pressure"}),
    "seconds": shuffled(ONE.assign(t=STEP / 250)).rename(columns={"t": "Time (s)", "id": "Series ID"}),
    "dates": shuffled(ONE.assign(t=pd.to_datetime(STEP, unit="h"))).rename(columns={"t": "timestamp"}),
    "times of day": shuffled(ONE.assign(t=[f"9:59:{50 + step / 2}" for step in STEP])),
    "local dates": ONE.assign(t=[f"{step + 1}/1/2024" for step in STEP]).rename(columns={"t": "date"}),
    "frames": ONE.rename(columns={"t": "frame", "id": "sample"}),
    "a time by another name": ONE.rename(columns={"t": "k"})
    .assign(k=STEP * 0.5)
    .rename(columns={"k": "x pos"}),
    "melted": pd.DataFrame(X[:, 0]).add_prefix("t").assign(id=range(12), label=LABELS).melt(["id", "label"]),
    "described": ONE.assign(age=30 + CASE, note="ok", row_id=range(len(ONE))),
    "label by another name": ONE.rename(columns={"label": "activity"}),
    "a value named like a day": ONE.rename(columns={"x": "sat"}),
    "one clock": ONE.drop(columns="id").assign(t=range(len(ONE))),
}
CHANNELS = {
    "plain": LONG,
    "no time": LONG.drop(columns="t"),
    "numbered": LONG.rename(columns={"x": "ch1", "y": "ch2", "z": "ch3"}),
    "numbered vaguely": LONG.rename(columns={"x": "f1", "y": "f2", "z": "f3"}),
    "named": shuffled(LONG).rename(columns={"x": "hip", "y": "knee", "z": "ankle"}),
    "by day": LONG.sort_values(["t", "id"]).set_axis(["id", "day", "hip", "knee", "ankle", "label"], axis=1),
    "a row per value": TIDY,
    "pivoted in R": TIDY.rename(columns={"axis": "name"}),
    "numbers as text": LONG.astype({"y": str}),
    "sktime": TIDY.assign(axis=TIDY.axis.map("xyz".index)).set_axis(
        ["case_id", "reading_id", "label", "dim_id", "value"], axis=1
    ),
    "a row per channel": pd.DataFrame(X.reshape(36, 11))
    .add_prefix("t")
    .assign(id=np.arange(36) // 3, lead=["I", "II", "III"] * 12, label=LABELS.repeat(3)),
}


@pytest.mark.parametrize(
    ("frame", "series"),
    [pytest.param(frame, X[:, 0], id=name) for name, frame in ONE_CHANNEL.items()]
    + [pytest.param(frame, X, id=f"channels, {name}") for name, frame in CHANNELS.items()],
)
def test_each_layout(load, frame, series):
    assert load(frame).checksum == load_dataset(frame).checksum == Dataset(series, LABELS).checksum


def test_a_series_keeps_its_id_and_its_first_row(load):
    data = load(LONG.assign(id=CASE + 100))
    assert data.channel_names == ("x", "y", "z")
    assert (data.rows // 11 + 100).tolist() == list(map(int, data.ids))


def test_subjects_and_their_trials(load):
    frame = LONG.drop(columns="id").assign(subject=CASE // 4, trial=CASE % 4 // 2)
    expected = Dataset(X, LABELS, groups=np.arange(12) // 4).checksum
    assert load(frame).checksum == expected
    # Without trials, the labels part a subject's recording.
    assert load(frame.drop(columns="trial").assign(t=range(len(frame)))).checksum == expected


@pytest.mark.parametrize("clock", [STEP, (STEP / 30).round(3), (STEP / 30).round(2), STEP * 1000 // 128])
def test_absent_steps_are_gaps_and_series_may_differ_in_length(load, clock):
    series = X.copy()
    series[0, :, 4] = series[1, :, 8:] = np.nan
    data = load(LONG.assign(t=clock).drop([4, 19, 20, 21]))
    assert (data.checksum, data.gaps) == (Dataset(series, LABELS).checksum, 3)


def test_the_test_file_has_its_channels_in_another_order(read):
    data = read(
        TIDY.to_csv(index=False),
        TIDY.sort_values("axis", ascending=False).sort_values("id", kind="stable").to_csv(index=False),
    )
    np.testing.assert_array_equal(data.test, X)


def test_an_id_column_with_an_unknown_name_must_be_given(load):
    frame = LONG.rename(columns={"id": "attempt"})
    with pytest.raises(
        DataError, match=r"line 24, column 't': its series has this time on line 2.*--id-column"
    ):
        load(frame)
    assert load(frame, id_column="attempt").checksum == Dataset(X, LABELS).checksum


def test_a_table_that_may_be_either_kind_is_refused(load):
    frame = LONG.drop(columns="t").rename(columns={"x": "hip", "y": "knee", "z": "ankle"})
    with pytest.raises(DataError, match=r"--id-column none.*--id-column id"):
        load(frame)
    assert load(frame, id_column="id").checksum == Dataset(X, LABELS).checksum
    assert load(frame, id_column="none", group_column="none").length == 3


def test_steps_under_an_unknown_name_never_pass_for_series(load):
    with pytest.raises(DataError, match="--id-column id, and head any column of times `time`"):
        load(LONG.sort_values(["t", "id"]).rename(columns={"t": "week"}))


def test_irregular_times_make_no_gaps(load):
    assert load(LONG.assign(t=STEP**1.5)).checksum == Dataset(X, LABELS).checksum


def test_labels_given_apart_go_by_id_or_by_order():
    frame, expected = LONG.drop(columns="label"), Dataset(X, LABELS).checksum
    assert Dataset(frame, LABELS).checksum == Dataset(frame, pd.Series(LABELS)[::-1]).checksum == expected
    assert Dataset(frame, LONG.label).checksum == expected
    assert Dataset(frame.set_index(["id", "t"]).rename_axis([None, None]), LABELS).checksum == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (LONG.assign(t=LONG.t.mask(LONG.index == 5)), "line 7, column 't': the time is missing"),
        (
            LONG.assign(label=LONG.label.mask(LONG.index == 5, "walk")),
            "line 7, column 'label': the label differs",
        ),
        (LONG.assign(id=LONG.id.mask(LONG.index == 5)), "line 7, column 'id': the id is missing"),
        (
            TIDY[(TIDY.id != 1) | (TIDY.axis != "y")],
            "line 13: the series that starts here has no values in channel 1",
        ),
        (
            LONG.assign(x=LONG.x.astype(object).mask(LONG.index == 5, "err")),
            "line 7, column 'x': 'err' is not",
        ),
    ],
)
def test_damage_is_named(load, frame, message):
    with pytest.raises(DataError, match=message):
        load(frame)
