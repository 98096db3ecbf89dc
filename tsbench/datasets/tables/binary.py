"""Open binary files through their usual libraries: named arrays, Parquet tables and workbooks."""

import csv
import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import numpy as np

from tsbench.datasets.tables.limits import HEAD, check_size
from tsbench.errors import DataError, TsbenchError, unknown_name

ARRAY_FORMATS = (".npy", ".npz", ".mat")
PARQUET_FORMATS = (".parquet", ".pq")
WORKBOOK_FORMATS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


class MissingExtra(TsbenchError, ImportError):
    """The format needs a library that a plain install leaves out."""


@contextmanager
def decoding(
    file: object, kind: str, extra: str = "", remedy: str = "Copy or save it again."
) -> Iterator[None]:
    """Turn a library's failure, whatever its type, into an error that names the file.

    Its warnings are dropped. They are about parts of the file that we do not use, or read ourselves.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (TsbenchError, MemoryError, PermissionError):
        raise
    except Exception as error:
        if extra and isinstance(error, ImportError):
            raise MissingExtra(f"Reading {file} needs an extra: pip install 'tsbench[{extra}]'") from error
        raise DataError(f"{file} cannot be read as {kind} ({error}). {remedy}") from error


def read_arrays(file: Any) -> dict[str, np.ndarray]:
    """The variables of a .npy, .npz or MATLAB file. A structure's fields are named `structure.field`.

    A .npy file's one array is named "". A MATLAB vector has one dimension, and a cell array holds objects.
    """
    kind = PurePath(file.name).suffix.lower()
    with decoding(file, f"a {kind} file of numbers", "matlab"), file.open("rb") as stream:
        if kind == ".mat":
            return dict(_flattened(_matlab_variables(file, stream)))
        loaded = np.load(stream, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    check_size(file, sum(array.size for array in arrays.values()))
    return arrays


def _matlab_variables(file: object, stream: Any) -> Mapping[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(stream)[0] == 2:  # saved with -v7.3, which is HDF5
        import h5py

        with h5py.File(stream) as root:
            return _from_hdf5(file, root, root)
    check_size(file, sum(int(np.prod(shape, dtype=float)) for _, shape, _ in matlab.whosmat(stream)))
    return matlab.loadmat(stream, simplify_cells=True)


def _from_hdf5(file: object, root: Any, node: Any) -> Any:
    if isinstance(node, Mapping):
        return {name: _from_hdf5(file, root, node[name]) for name in node if not name.startswith("#")}
    if node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs:
        return np.empty(0)
    check_size(file, node.size)
    values = np.squeeze(node[()].T)  # MATLAB stores the last axis first
    if node.attrs.get("MATLAB_class") == b"char":
        return np.squeeze(["".join(map(chr, row)) for row in np.atleast_2d(values)])
    return [_from_hdf5(file, root, root[item]) for item in values.flat] if values.dtype == object else values


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield from _flattened({str(i): item for i, item in enumerate(value, 1)}, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, np.fromiter(value, object) if isinstance(value, list) else np.asarray(value)


def read_parquet(file: Any) -> Any:
    """The DataFrame in a Parquet file."""
    with decoding(file, "a Parquet file", "parquet"), file.open("rb") as stream:
        from pyarrow import parquet

        stored = parquet.ParquetFile(stream)
        check_size(file, stored.metadata.num_rows * stored.metadata.num_columns)
        return stored.read().to_pandas()


def sheet_text(file: Any, name: str | None) -> str:
    """A sheet as tab-separated text, a line for each row, so that it is laid out as any other table is."""
    with decoding(file, "a workbook", "excel"), file.open("rb") as stream:
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_filelike(stream)
        if name is not None and name not in book.sheet_names:
            raise unknown_name("sheet", name, book.sheet_names)
        wanted = book.sheet_names if name is None else [name]
        sheets = [book.get_sheet_by_name(one, load_merged_cells=False) for one in wanted]
        tables = {sheet.name: _rows(sheet) for sheet in sheets if sheet.height}
    filled = [title for title, rows in tables.items() if _holds_numbers(rows)]
    if len(filled := filled or list(tables)) > 1:
        raise DataError(f"{file} has the sheets {', '.join(filled)}. Choose one with --variable.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell_text, row) for title in filled for row in tables[title])
    return text.getvalue()


def _rows(sheet: Any) -> list[list[Any]]:
    """From the first row, so that lines count as rows do, and from the first column that is in use."""
    return [row[sheet.start[1] :] for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]


def _holds_numbers(rows: list[list[Any]]) -> bool:
    """A sheet of remarks may hold a number or two, but not on three rows."""
    return sum(any(type(cell) in (int, float) for cell in row) for row in rows[:HEAD]) >= 3


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(getattr(cell, "value", cell)).split())  # an error such as #DIV/0! has a value
