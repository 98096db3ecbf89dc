"""Subjects stay whole under any name, or tsbench asks which column has them."""

import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.datasets.labelled.lookup import load_dataset

RANDOM = np.random.default_rng(0)
WHO, TAKE = np.divmod(np.arange(72), 6)
NAMES = np.array(["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal", "ian", "jo", "kim", "lu"])[WHO]
LABELS = np.array(["ill", "well"])[WHO % 2]
NOISE = RANDOM.normal(size=(72, 20)).round(3)
X = (RANDOM.normal(size=(12, 20)).cumsum(axis=1)[WHO] + 0.2 * NOISE).round(3)


def table(values=X, **columns):
    return pd.DataFrame(values).add_prefix("t").assign(label=LABELS, **columns)


def has_subjects(data):
    order = data.rows.argsort()
    pairs = set(zip(data.groups[order], WHO, strict=True))
    return len(pairs) == len(set(data.groups)) == 12 and data.length == 20


@pytest.mark.parametrize(
    "columns",
    [
        {"wearer": NAMES},
        {"患者": NAMES, "sex": np.array(["f", "m"])[WHO // 6]},
        {"case_id": WHO},
        {"run": WHO},
        {"subject": [f"lab_V{who}" for who in WHO]},
        {"file": [f"{name}_{take}.wav" for name, take in zip(NAMES, TAKE, strict=True)]},
        {"file": [f"P{who}_{take // 2}.wav" for who, take in zip(WHO, TAKE, strict=True)]},
        {"record": [f"ecg{100 + who}-{take}" for who, take in zip(WHO, TAKE, strict=True)]},
        {"subject": [f"{name}_v{take % 2}" for name, take in zip(NAMES, TAKE, strict=True)]},
        {"subject": [f"als{who}_{'LR'[take % 2]}" for who, take in zip(WHO, TAKE, strict=True)]},
        {"patient": [f"{who}{'LR'[take % 2]}" for who, take in zip(WHO, TAKE, strict=True)]},
        {"subj": [f"S{'-' * (take % 2)}{who}" for who, take in zip(WHO, TAKE, strict=True)]},
        {"id": WHO, "session": np.arange(72) // 2},
        {"record": WHO, "trial": TAKE, "device": np.array(["a", "b", "c"])[TAKE // 2]},
        {"wearer": NAMES, "alias": np.char.add(NAMES, "x"), "beat": TAKE},
    ],
    ids=" ".join,
)
def test_the_one_column_that_may_have_the_subjects_makes_the_groups(load, columns):
    assert has_subjects(load(table(**columns)))
    assert load(table(**columns), group_column="none").groups is None


@pytest.mark.parametrize(
    "columns",
    [
        {"id": WHO, "trial": TAKE},
        {"patient": WHO, "user": TAKE},
        {"id": WHO, "record": TAKE},
        {"wearer": NAMES, "session": np.arange(72) // 2},
        {"wearer": NAMES, "record": np.arange(72) // 2},
        {"wearer": NAMES, "site": np.array(["a", "b", "c"])[WHO // 4]},
        {"file": [f"{name}_{take}" for name, take in zip(NAMES, TAKE, strict=True)], "session": TAKE},
    ],
    ids=" ".join,
)
def test_between_two_such_columns_it_asks(load, columns):
    first, second = columns
    with pytest.raises(tsbench.DataError, match=f"(?=.*'{first}')(?=.*'{second}').*--group-column"):
        load(table(**columns))
    assert has_subjects(load(table(**columns), group_column=first))


def test_subjects_in_a_long_table_an_index_and_a_variable(tmp_path):
    long = table(wearer=WHO, id=range(72)).melt(["id", "wearer", "label"], var_name="time", value_name="x")
    np.savez(tmp_path / "a.npz", X=X, y=LABELS, wearer=WHO)
    for source in (long, table().set_axis(NAMES), table().set_axis(WHO), tmp_path / "a.npz"):
        assert has_subjects(load_dataset(source))


def test_a_subjects_number_is_no_value_of_a_headerless_series(load):
    frame = pd.DataFrame(np.c_[WHO + 101, X]).assign(label=LABELS)
    assert has_subjects(load(frame, header=False, label_column=-1))


@pytest.mark.parametrize(
    "stem",
    ["{label}_{name}_{take}", "trial{take}_{name}", "{name}{take}", "day1_{name}{take}", "a_{name}_1{take}"],
)
def test_subjects_anywhere_in_the_names_of_files(tmp_path, stem):
    for label, name, take, values in zip(LABELS, NAMES, TAKE, X, strict=True):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / stem.format(label=label, name=name, take=take), values)
    data = load_dataset(tmp_path)
    sides = [
        {name for name in NAMES for i in ids if name in i} for ids in np.split(data.ids, [len(data.train)])
    ]
    assert len(set(data.groups)) == 12
    assert not sides[0] & sides[1]


@pytest.mark.parametrize("values", [NOISE, np.full(X.shape, 0.5)])
def test_the_values_have_no_say(values):
    assert has_subjects(load_dataset(table(values, wearer=NAMES)))


@pytest.mark.parametrize(
    "columns",
    [
        {"remark": ["", "", "", "", "noisy", "cut"] * 12},
        {"saved": pd.date_range("2024-01-01", periods=72).astype(str)},
        {"start": TAKE * 20},
        {"file": [f"take{row}.wav" for row in range(72)]},
    ],
    ids=" ".join,
)
def test_remarks_times_and_places_make_no_groups(load, columns):
    assert load(table(**columns)).groups is None


def test_subjects_that_take_turns_are_no_index(load):
    frame = pd.DataFrame(X).assign(label=TAKE % 2, wearer=WHO).iloc[np.argsort(TAKE, kind="stable")]
    assert len(set(load(frame, header=False, label_column=-2).groups)) == 12


def test_a_named_person_or_a_chosen_column_stands(load):
    assert load(table(subject=TAKE, wearer=NAMES)).grouped_by == "subject"
    assert load(table(take=TAKE, wearer=NAMES), group_column="take").grouped_by == "take"


def test_small_groups_are_found_in_a_large_table():
    who, random = np.arange(15_000) // 3, np.random.default_rng(0)
    values = random.normal(size=(5000, 8))[who] + 0.05 * random.normal(size=(len(who), 8))
    frame = pd.DataFrame(values).assign(label=who % 2, case=who)
    assert len(set(load_dataset(frame).groups)) == 5000


def test_subjects_that_belong_to_neither_split_are_refused(tmp_path):
    sides = {"X_train": X[:48], "y_train": LABELS[:48], "X_test": X[48:], "y_test": LABELS[48:]}
    np.savez(tmp_path / "a.npz", subject=WHO, **sides)
    with pytest.raises(tsbench.DataError, match="subject_train and subject_test"):
        load_dataset(tmp_path / "a.npz")
    assert load_dataset(tmp_path / "a.npz", group_column="none").groups is None


def test_a_copy_of_the_label_is_no_value_beside_unnumbered_columns():
    frame = pd.DataFrame(X, columns=list("abcdefghijklmnopqrsu")).assign(coded=WHO % 2, label=LABELS)
    assert load_dataset(frame).length == 20


@pytest.mark.parametrize("stem", ["stride{take}_{label}{who}", "trial{take}_{label}{who}.csv"])
def test_a_count_of_strides_before_the_subject_makes_no_groups(stem):
    files = [stem.format(take=t, label=c, who=w) for t, c, w in zip(TAKE, LABELS, WHO, strict=True)]
    assert has_subjects(load_dataset(table(file=files)))


SPEEDS = np.array(["slow", "mid", "fast"])[TAKE % 3]


def test_conditions_that_pass_for_subjects_get_a_warning(caplog):
    load_dataset(table(speed=SPEEDS))
    assert "fast, mid" in caplog.text and "taken for subjects" in caplog.text


@pytest.mark.parametrize("stem", ["{speed}_{name}_{take}", "{name}_{speed}_{take}", "{take}_{label}{who}"])
def test_names_with_two_parts_that_could_be_the_subject_are_refused(tmp_path, stem):
    parts = zip(LABELS, SPEEDS, NAMES, WHO, TAKE, strict=True)
    files = [stem.format(label=c, speed=s, name=n, who=w, take=t) for c, s, n, w, t in parts]
    for label, file, values in zip(LABELS, files, X, strict=True):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / file, values)
    for source in (table(file=files), tmp_path):
        with pytest.raises(ValueError, match="may say whose the series is"):
            load_dataset(source)
        assert load_dataset(source, group_column="none").groups is None
    assert has_subjects(load_dataset(table(file=files, subject=NAMES)))
