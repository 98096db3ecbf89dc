"""Workbooks, Parquet, MATLAB and NumPy files give what their text form would."""

import sys

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from tsbench.datasets.tables.binary import read_arrays
from tsbench.datasets.tables.options import TableOptions
from tsbench.datasets.tables.table import read_table
from tsbench.errors import DataError, TsbenchError, UsageError

X = np.random.default_rng(0).normal(size=(12, 3)).round(9)
FRAME = pd.DataFrame(X, columns=["a", "b, c", "d"]).assign(label=["walk", 'the "run"'] * 6)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_table(tmp_path, name):
    if name == "a.xlsx":
        FRAME.to_excel(tmp_path / name, index=False, startrow=2, startcol=1)
    else:
        FRAME.to_parquet(tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.names == tuple(FRAME.columns)
    np.testing.assert_array_equal(table.numbers([0, 1, 2]), X)
    assert table.text[3].tolist() == FRAME["label"].tolist()


def test_sheets_and_their_errors(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", 2024])
    for title, last in (("good", 2.5), ("bad", "#DIV/0!")):
        sheet = book.create_sheet(title)
        for row in (["A title"], ["x", "y"], [0.5, 1], [1.5, 2], [1.5, 3], [2, last]):
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(DataError, match=r"sheets good, bad\. Choose one with --variable"):
        read_table(path)
    assert read_table(path, TableOptions(variable="good")).values[-1].tolist() == [2, 2.5]
    with pytest.raises(DataError, match="line 6, column 'y': '#DIV/0!' is not a number"):
        read_table(path, TableOptions(variable="bad")).numbers([1])
    with pytest.raises(UsageError, match="Did you mean 'good'"):
        read_table(path, TableOptions(variable="god"))


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_matlab(tmp_path, version):
    path = tmp_path / "a.mat"
    if version == "5":
        savemat(path, {"s": {"x": X, "fs": 360}, "v": X[:, :1], "names": np.array(["II", "V5"], object)})
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            file["s/x"], file["s/fs"], file["v"] = X.T, [[360.0]], X[:, :1].T
            for name in ("II", "V5"):
                file[f"#refs#/{name}"] = np.array([[ord(letter)] for letter in name], np.uint16)
                file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
            file["names"] = np.array([[file["#refs#/II"].ref], [file["#refs#/V5"].ref]], h5py.ref_dtype)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    arrays = read_arrays(path)
    assert sorted(arrays) == ["names", "s.fs", "s.x", "v"]
    np.testing.assert_array_equal(arrays["s.x"], X)
    np.testing.assert_array_equal(arrays["v"], X[:, 0])
    assert (arrays["s.fs"], list(map(str, arrays["names"]))) == (360, ["II", "V5"])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.mat", "a.npz"])
def test_a_file_cut_short(tmp_path, name):
    path = tmp_path / name
    save = {"a.xlsx": FRAME.to_excel, "a.parquet": FRAME.to_parquet, "a.mat": lambda p: savemat(p, {"x": X})}
    save.get(name, lambda p: np.savez(p, x=X))(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DataError, match=f"{name} cannot be read as a"):
        (read_arrays if name in ("a.mat", "a.npz") else read_table)(path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    (tmp_path / "a.xlsx").touch()
    with pytest.raises(TsbenchError, match=r"pip install 'tsbench\[excel\]'"):
        read_table(tmp_path / "a.xlsx")
