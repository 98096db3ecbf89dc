"""MATLAB, NumPy, Parquet and Excel files and folders of classes give the dataset of their arrays."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.lookup import load_dataset, load_split
from tsbench.errors import DataError

X = np.random.default_rng(0).normal(size=(12, 2, 30)).round(4)
ONE, Y, SUBJECTS = X[:, 0], np.arange(12) // 6 + 1, np.arange(12) % 3
WORDS = np.array(["", "run", "walking"])[Y]
RAGGED = np.fromiter((one[: 20 + row] for row, one in enumerate(ONE)), object)
GIVEN = ONE[::2], Y[::2], ONE[1::2], Y[1::2]

VARIABLES = {
    "X and y": ({"X": ONE, "y": Y}, Dataset(ONE, Y)),
    "any names": ({"beats": ONE, "kind": WORDS, "fs": 360, "t": np.arange(30)}, Dataset(ONE, WORDS)),
    "a series a column": ({"data": ONE.T, "labels": Y[:, None]}, Dataset(ONE, Y)),
    "one matrix": ({"data": np.c_[Y, ONE]}, Dataset(ONE, Y)),
    "channels": ({"X": X, "y": Y}, Dataset(X, Y)),
    "channels last": ({"X": X.transpose(0, 2, 1), "y": np.eye(2)[Y - 1]}, Dataset(X, Y - 1)),
    "cases last": ({"X": X.transpose(1, 2, 0), "y": Y}, Dataset(X, Y)),
    "subjects": ({"X": ONE, "y": Y, "subjectID": SUBJECTS}, Dataset(ONE, Y, groups=SUBJECTS)),
    "splits": (dict(zip(["X_train", "y_train", "XTest", "YTest"], GIVEN, strict=True)), Dataset(*GIVEN)),
    "matrices of splits": ({"train": np.c_[Y, ONE][::2], "test": np.c_[Y, ONE][1::2]}, Dataset(*GIVEN)),
    "flags": ({"X": ONE, "y": Y, "is_test": np.arange(12) % 2}, Dataset(*GIVEN)),
    "marks": ({"X": ONE, "y": Y, "split": np.array(["train", "test"] * 6)}, Dataset(*GIVEN)),
}


@pytest.mark.parametrize("form", VARIABLES)
def test_variables(tmp_path, form):
    variables, expected = VARIABLES[form]
    np.savez(tmp_path / "a.npz", **variables)
    savemat(tmp_path / "a.mat", variables)
    savemat(tmp_path / "structure.mat", {"study": variables})
    for name in ("a.npz", "a.mat", "structure.mat"):
        assert load_dataset(tmp_path / name).checksum == expected.checksum, name


def test_cell_arrays(tmp_path):
    savemat(tmp_path / "a.mat", {"signals": RAGGED, "labels": WORDS.astype(object)})
    assert load_dataset(tmp_path / "a.mat").checksum == Dataset(RAGGED, WORDS).checksum


def test_variables_that_must_be_chosen(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, raw=ONE, clean=ONE / 2, kind=Y, cage=SUBJECTS)
    with pytest.raises(DataError, match=r"raw or clean\. Choose with --variable"):
        load_dataset(path)
    with pytest.raises(DataError, match=r"'kind' or column 'cage'\. Name it with --label-column"):
        load_dataset(path, variable="raw")
    data = load_dataset(path, variable="raw", label_column="kind", group_column="cage")
    assert data.checksum == Dataset(ONE, Y, groups=SUBJECTS).checksum


def test_a_position_names_a_column_of_the_matrix(tmp_path):
    np.savez(tmp_path / "a.npz", data=np.c_[Y, ONE], sex=np.arange(12) % 2)
    assert load_dataset(tmp_path / "a.npz", label_column=0).checksum == Dataset(ONE, Y).checksum


def test_npy_files(tmp_path):
    for name, array in zip(["X_train", "y_train", "X_test", "y_test"], GIVEN, strict=True):
        np.save(tmp_path / name, array)
    for path in (tmp_path, tmp_path / "X_test.npy"):
        data = load_dataset(path)
        assert (data.name, data.checksum) == (tmp_path.name, Dataset(*GIVEN).checksum)


def test_two_matrices(tmp_path):
    for name, rows in (("a", slice(0, None, 2)), ("b", slice(1, None, 2))):
        np.save(tmp_path / name, np.c_[Y, ONE][rows])
    assert load_split(tmp_path / "a.npy", tmp_path / "b.npy").checksum == Dataset(*GIVEN).checksum


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    expected = Dataset(ONE, WORDS, groups=SUBJECTS).checksum
    for frame in (pd.DataFrame(ONE).add_prefix("t"), pd.DataFrame({"signal": list(ONE)})):
        frame.assign(label=WORDS, patient=SUBJECTS).set_index("patient").to_parquet(tmp_path / "a.parquet")
        assert load_dataset(tmp_path / "a.parquet").checksum == expected


def test_excel(tmp_path):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")
    labels = np.array(["", "01", "1"])[Y]
    frame = pd.DataFrame(ONE).add_prefix("t").assign(label=labels, patient=SUBJECTS)
    frame.to_excel(tmp_path / "a.xlsx", startrow=2, index=False)
    assert load_dataset(tmp_path / "a.xlsx").checksum == Dataset(ONE, labels, groups=SUBJECTS).checksum


def write(folder, pattern, series=X):
    for row, one in enumerate(series):
        side = ("train", "test")[row % 2]
        path = folder / pattern.format(row=f"{row:02}", label=WORDS[row], subject=SUBJECTS[row], side=side)
        path.parent.mkdir(parents=True, exist_ok=True)
        frame = pd.DataFrame({"time": np.arange(one.shape[-1]) / 50, "x": one[0], "y": one[1]})
        frame.iloc[:, [0, 2, 1] if row == 5 else [0, 1, 2]].to_csv(path, index=False)


@pytest.mark.parametrize(
    ("pattern", "groups", "given"),
    [
        ("{label}/{row}.csv", 0, False),
        ("raw/{label}/{row}.csv", 0, False),
        ("{side}/{label}/{row}.csv", 0, True),
        ("{label}/S0{subject}_{row}.csv", 3, False),
        ("{label}/{label}{subject}_{row}.csv", 6, False),
        ("{label}/{label}_{row}.csv", 0, False),
        ("{label}/sub-{subject}/{row}.csv", 3, False),
        ("patient{subject}/{label}/{row}.csv", 3, False),
        ("{label}/{label}{subject}/{row}.csv", 6, False),
    ],
)
def test_a_folder_for_each_class(tmp_path, pattern, groups, given):
    write(tmp_path, pattern)
    (tmp_path / "subjects.csv").write_text("id,age\n1,30\n")
    data = load_dataset(tmp_path)
    rows = np.array([int(name[-2:]) for name in data.ids])
    np.testing.assert_array_equal(np.r_[data.train, data.test], X[rows])
    assert (data.labels.tolist(), data.channel_names) == (WORDS[rows].tolist(), ("x", "y"))
    assert data.given_split == given
    assert not given or rows[6:].tolist() == list(range(1, 12, 2))
    assert data.groups is None if not groups else len(set(data.groups)) == groups
    assert not groups or not set(data.train_groups) & set(data.test_groups)


def test_two_levels_that_may_both_be_classes(tmp_path):
    write(tmp_path, "name{subject}/{label}/{row}.csv")
    with pytest.raises(DataError, match=r"name0 \(--label-column 0\) or run \(--label-column 1\)"):
        load_dataset(tmp_path)
    data = load_dataset(tmp_path, label_column=1)
    assert (set(data.labels), len(set(data.groups))) == ({"run", "walking"}, 3)


def test_files_that_disagree(tmp_path):
    write(tmp_path, "{label}/{row}.csv")
    (tmp_path / "run" / "99.csv").write_text("x,z\n" + "0.5,1.5\n" * 30)
    with pytest.raises(DataError, match="99 has the channels x, z, but run/00 has x, y"):
        load_dataset(tmp_path)
    (tmp_path / "run" / "99.csv").write_text("time,x,y\n" + "".join(f"{t / 10},0.5,1.5\n" for t in range(30)))
    with pytest.raises(DataError, match="sampled at 10 Hz, but run/00 at 50 Hz"):
        load_dataset(tmp_path)


def test_wav_files(tmp_path):
    series = [one.astype(np.float32) / 8 for one in RAGGED]
    for row, one in enumerate(series):
        (tmp_path / WORDS[row]).mkdir(exist_ok=True)
        wavfile.write(tmp_path / WORDS[row] / f"{row:02}.wav", 8000, one)
    assert load_dataset(tmp_path).checksum == Dataset(series, WORDS).checksum
