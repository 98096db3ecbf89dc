"""Channels from arrays and DataFrames, and from the files that hold them: .npy, .npz, MATLAB and WAV.

No column of an array is taken for the time unless the user or its name says so.
"""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import Channel, NoRecording
from tsbench.datasets.recordings.tabular import Facts, roughness, table_channels
from tsbench.datasets.recordings.time_column import FEW, read_axis
from tsbench.datasets.tables.binary import decoding, read_arrays
from tsbench.datasets.tables.layout import ID_NAME
from tsbench.datasets.tables.limits import check_size
from tsbench.datasets.tables.table import Table, frame_table
from tsbench.errors import DataError, some, unknown_name
from tsbench.progress import log

_RATE = re.compile(r"fs|sr|sfreq|s_?rate|(sampl(e|ing)_?)(rate|freq(uency)?)(_?hz)?", re.I)
_NAMES = re.compile(r"labels|(ch|chan|channel|lead|sig|signal)(s|_?names|_?labels)|names", re.I)


def as_floats(given: Any, source: str) -> np.ndarray:
    """One or two dimensions of floats, NaN where masked. Arrays of float32 and float64 are not copied."""
    try:
        values = np.asanyarray(given)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its type is {values.dtype}")
        values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise NoRecording(f"{source} must hold real numbers only ({error}).") from error
    values = np.asarray(np.ma.filled(values, np.nan))
    if values.ndim not in (1, 2) or not values.size:
        raise NoRecording(
            f"{source} has the shape {values.shape}. Give one signal, or a 2-D array of several."
        )
    if np.isinf(values).any():
        place = ", ".join(map(str, np.argwhere(np.isinf(values))[0]))
        raise DataError(f"{source} has an infinite value at [{place}]. Correct it, or make it NaN.")
    return values


def _rows(values: np.ndarray, source: str, queries: bool) -> np.ndarray:
    """A row for each signal. Time runs along the longer side, but queries may outnumber their samples."""
    rows = np.atleast_2d(values)
    if queries and FEW < rows.shape[1] < len(rows):
        if roughness(rows) > 1:
            cause = f"has the shape {rows.shape}, and its columns look like the queries"
            raise DataError(f"{source} {cause}. Save one a row.")
        return rows
    return rows.T if len(rows) > rows.shape[1] else rows


def array_channels(
    given: Any, source: str, record: str, reading: Reading, queries: bool = False
) -> list[Channel]:
    """Copies of an array's signals."""
    rows = _rows(values := as_floats(given, source), source, queries)
    if reading.time_position((), len(rows)) is None:
        channels = [Channel(record, str(i), reading.fs, np.array(row)) for i, row in enumerate(rows)]
    else:
        table = Table.of(source, [], rows.T.astype(np.float64))
        channels = table_channels(table, record, reading, Facts("an array"))
    return [replace(channel, in_row=rows.shape == values.shape) for channel in channels]


def frame_channels(
    frame: Any, source: str, record: str, reading: Reading, queries: bool = False, stored: bool = False
) -> list[Channel]:
    """A DataFrame or Series, read as a table. The times and subjects in its index are columns too."""
    import pandas as pd

    frame = frame.to_frame(frame.name or "0") if isinstance(frame, pd.Series) else frame
    if frame.empty:
        raise NoRecording(f"{source} is empty.")
    frame, times = frame.copy(deep=False), {}
    for level in map(frame.index.get_level_values, reversed(range(frame.index.nlevels))):
        name = str(level.name or None)
        timed = level.dtype.kind in "mM" or (
            level.name and _is_time(level[:1000].to_frame(name=name), source)
        )
        if timed or name == reading.time_column or (ID_NAME.fullmatch(name) and level.has_duplicates):
            frame.insert(0, level.name or "time", level, allow_duplicates=True)
    for j in [j for j, dtype in enumerate(frame.dtypes) if dtype.kind in "mM"]:
        # As numbers, since writing millions of dates and reading them again takes minutes.
        if len(known := frame.iloc[:, j].dropna()):
            times[j] = str(known.iloc[0]), np.empty((len(frame), 0))
            frame.isetitem(j, (frame.iloc[:, j] - known.iloc[0]).dt.total_seconds())
    # As in an array, nothing in a DataFrame is guessed from its shape. A file is read as any table is.
    facts = None if stored else Facts("a DataFrame")
    return table_channels(replace(frame_table(frame, source), times=times), record, reading, facts, queries)


def _is_time(column: Any, source: str) -> bool:
    axis = read_axis(frame_table(column, source), 0)
    return bool(axis and axis.is_time)


def read_stored(path: Path, record: str, reading: Reading, queries: bool) -> list[Channel]:
    """The signals of a .npy, .npz or MATLAB file: the arrays asked for, or else the longest."""
    arrays = read_arrays(path)
    if "" in arrays:
        return array_channels(arrays[""], str(path), record, reading, queries)
    arrays = {name: np.squeeze(array) for name, array in arrays.items()}
    numeric = {n: a for n, a in arrays.items() if a.dtype.kind in "biuf" and a.ndim in (1, 2) and a.size > 1}
    if not numeric:
        raise NoRecording(f"{path} holds no array of numbers with one or two dimensions.")
    if list(arrays) == ["val"] and arrays["val"].dtype == np.int16:  # from wfdb2mat, without its header
        numeric["val"] = np.ma.masked_equal(numeric["val"], -32768)
    if reading.variable is None:
        longest = max(max(array.shape) for array in numeric.values())
        chosen = [name for name, array in numeric.items() if max(array.shape) == longest]
        if others := [name for name in numeric if name not in chosen]:
            log.warning("%s: left out the shorter %s. --variable chooses.", path, some(others))
    else:
        chosen = [name.strip() for name in reading.variable.split(",")]
        for name in set(chosen) - set(numeric):
            raise unknown_name("variable", name, numeric)
    blocks = {
        name: _rows(as_floats(numeric[name], f"{path}, {name},"), str(path), queries) for name in chosen
    }
    if len(lengths := {rows.shape[1] for rows in blocks.values()}) > 1:
        raise DataError(f"{path}: {some(chosen)} differ in length. Choose one with --variable.")
    fields = {name.rpartition(".")[2]: array for name, array in arrays.items()}
    for name, array in numeric.items():  # a chosen signal keeps the time beside it
        is_time = name == reading.time_column or re.fullmatch(r"(.*\.)?(tm?|times?)", name, re.I)
        if is_time and array.shape == tuple(lengths):
            blocks.setdefault(name, array[None])
    names = [name for key, rows in blocks.items() for name in _names(key, len(rows), fields, len(blocks))]
    table = Table.of(str(path), names, np.vstack(list(blocks.values()), dtype=np.float64).T)
    facts = Facts(f"the variables {some(blocks)}", _rate(arrays, chosen))
    in_rows = any(blocks[name].shape == numeric[name].shape for name in chosen)
    return [replace(c, in_row=in_rows) for c in table_channels(table, record, reading, facts, queries)]


def _names(variable: str, count: int, fields: dict[str, np.ndarray], variables: int) -> list[str]:
    if count == 1:
        return [variable.rpartition(".")[2]]
    for name, array in fields.items():
        if _NAMES.fullmatch(name) and array.dtype.kind in "UO" and array.shape == (count,):
            return [str(label).strip() for label in array]
    return [f"{variable}{i}" if variables > 1 else str(i) for i in range(count)]


def _rate(arrays: dict[str, np.ndarray], chosen: list[str]) -> float | None:
    """The rate that a variable such as fs states, in the signal's own structure if it has one."""
    numbers = {
        n: float(a) for n, a in arrays.items() if a.ndim == 0 and a.dtype.kind in "iuf" and 0 < a < np.inf
    }
    if "isi" in numbers and str(arrays.get("isi_units")) == "ms":  # as BIOPAC's AcqKnowledge saves it
        return 1000 / numbers["isi"]
    rates = {name: rate for name, rate in numbers.items() if _RATE.fullmatch(name.rpartition(".")[2])}
    homes = {name.rpartition(".")[0] for name in chosen}
    own = {rate for name, rate in rates.items() if name.rpartition(".")[0] in homes} or set(rates.values())
    return own.pop() if len(own) == 1 else None


def read_wav(path: Path, record: str) -> list[Channel]:
    from scipy.io import wavfile

    check_size(path, path.stat().st_size // 2)
    with decoding(path, "a WAV file"):
        warnings.filterwarnings("error", "Reached EOF prematurely")
        fs, samples = wavfile.read(path)
    values = as_floats(samples, str(path)).reshape(len(samples), -1)
    return [Channel(record, str(i), float(fs) or None, np.array(row)) for i, row in enumerate(values.T)]
