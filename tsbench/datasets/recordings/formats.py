"""The channels of one file, whatever its format."""

from dataclasses import replace
from pathlib import Path

from tsbench.datasets.recordings.arrays import frame_channels, read_stored, read_wav
from tsbench.datasets.recordings.edf import edf_files, is_edf, read_edf
from tsbench.datasets.recordings.exports import read_text
from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import Channel
from tsbench.datasets.recordings.tabular import table_channels
from tsbench.datasets.recordings.wfdb import read_wfdb, record_files
from tsbench.datasets.tables.binary import ARRAY_FORMATS, PARQUET_FORMATS, WORKBOOK_FORMATS, read_parquet
from tsbench.datasets.tables.table import suffix
from tsbench.errors import DataError

SIGNAL_FORMATS = (".hea", ".edf", ".bdf", ".rec")
TEXT_FORMATS = (".csv", ".tsv", ".txt")
RECORDING_FORMATS = (
    *SIGNAL_FORMATS,
    *TEXT_FORMATS,
    *ARRAY_FORMATS,
    ".wav",
    *PARQUET_FORMATS,
    *WORKBOOK_FORMATS,
)


def read_file(path: Path, record: str, reading: Reading, queries: bool = False) -> list[Channel]:
    kind = suffix(path)
    if kind in ARRAY_FORMATS:
        return read_stored(path, record, reading, queries)
    if kind in PARQUET_FORMATS:
        return frame_channels(read_parquet(path), str(path), record, reading, queries, stored=True)
    if kind == ".hea":
        return at_stated_rate(read_wfdb(path, record, reading.annotator), path, reading)
    if kind == ".wav":
        return at_stated_rate(read_wav(path, record), path, reading)
    if is_edf(path):
        return at_stated_rate(read_edf(path, record, reading.annotator), path, reading)
    if kind in (".h5", ".hdf5", ".zip", ".acq", ".avro", ".xdf"):
        raise DataError(
            f"{path}: tsbench does not read {kind} files. Unpack it, or export it as text or EDF."
        )
    table, facts = read_text(path, reading)
    return table_channels(table, record, reading, facts, queries)


def files_of(path: Path, reading: Reading) -> tuple[Path, ...]:
    """Every file that `read_file` may open for this one."""
    if suffix(path) == ".hea":
        return tuple(record_files(path, reading.annotator))
    return tuple(edf_files(path, reading.annotator)) if suffix(path) in SIGNAL_FORMATS else (path,)


def at_stated_rate(channels: list[Channel], source: object, reading: Reading) -> list[Channel]:
    """A stated rate that no channel has becomes that of the fastest, and the others keep their ratio."""
    rates = [channel.fs for channel in channels if channel.fs]
    if not reading.fs or reading.fs in rates or (rates and not reading.overrules(source, max(rates))):
        return channels
    return [replace(c, fs=reading.fs * (c.fs / max(rates) if c.fs else 1), times=None) for c in channels]
