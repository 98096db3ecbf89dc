"""Load recordings by name, path or array, and read files of queries."""

import os
import re
import sys
from copy import deepcopy
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.datasets.archive.catalogue import DATABASES, Database, find_database, find_entry
from tsbench.datasets.archive.download import download_database
from tsbench.datasets.archive.locations import Folder, data_folder, existing_path, locate_database
from tsbench.datasets.recordings.arrays import array_channels, as_floats, frame_channels
from tsbench.datasets.recordings.folders import find_records, record_path
from tsbench.datasets.recordings.formats import at_stated_rate, files_of, read_file
from tsbench.datasets.recordings.options import Reading
from tsbench.datasets.recordings.signals import Channel, Signals, distinct_names, said_once
from tsbench.datasets.recordings.wfdb import annotation_files, record_channels
from tsbench.datasets.tables.table import stem
from tsbench.errors import DataError, UsageError, some, unknown_name
from tsbench.progress import log
from tsbench.storage.keys import digest
from tsbench.storage.places import bundled

SAMPLE = "ecg-sample"
GENERATED = ("syn", "shape")
NAMES = (*(database.name for database in DATABASES), SAMPLE, *GENERATED)


def load_signals(
    source: Any,
    *,
    data_dir: Folder = None,
    offline: bool | None = None,
    seed: int = 0,
    **reading: Any,
) -> Signals:
    """Open recordings: a name (ecg, gait, ecg-sample, syn, shape), a file, a folder, or data in memory.

    In memory means an array, a DataFrame, a Series, a `wfdb.Record`, or a list of them. `reading` takes `fs`,
    `time_column`, `separator`, `decimal`, `skip_rows`, `variable` and `annotator`, each of which wins over
    what a file says. `seed` is for the generated syn and shape, and `syn:200000` makes a smaller one. Records
    are decoded only when they are read.
    """
    stated = Reading.of(reading)
    if isinstance(source, Signals):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, stated)
    root = data_folder(data_dir)
    name = source.lower() if isinstance(source, str) else ""
    if name in NAMES and Path(source).exists():
        log.warning("Using the data named %s. For the folder or file here, write ./%s.", name, source)
    if match := re.fullmatch(r"(syn|shape)(?::(\d+))?", name):
        from tsbench.datasets.recordings.generators import shape, syn

        generate = syn if match[1] == "syn" else shape
        return generate(seed, int(match[2])) if match[2] else generate(seed)
    if name == SAMPLE:
        return _from_files(SAMPLE, find_records(bundled("data", "samples", SAMPLE), stated), stated)
    if database := find_database(name):
        folder = locate_database(database, data_dir) or download_database(database, offline)
        return _from_files(database.name, _database_records(database, folder), stated)
    if not (path := existing_path(source, [root] if root else [], record_path)):
        if find_entry(name):
            raise UsageError(f"{source} holds labelled series, not recordings. Use it with `classify`.")
        raise unknown_name("data", str(source), NAMES)
    if path.is_dir():
        return _from_files(path.resolve().name, find_records(path, stated), stated)
    return _from_files(stem(path), {stem(path): path}, stated)


def read_queries(source: Any, **reading: Any) -> list[Channel]:
    """The queries in a file or in memory, each without the padding at its end. An array has one a row."""
    stated = Reading.of(reading)
    try:
        is_path = isinstance(source, str | os.PathLike)
        queries = _queries_in_file(source, stated) if is_path else _queries_in_memory(source, stated)
    except DataError as error:  # the remedies name the options for recordings
        raise DataError(re.sub(r"(?<= )--(?=[a-z])", "--query-", str(error))) from error
    trimmed = []
    for query in queries:
        valid = np.flatnonzero(~np.isnan(query.values))
        if not len(valid):
            raise DataError(f"Query {query.name} of {query.record} has no values.")
        values, times = query.values[: valid[-1] + 1].astype(np.float64), query.times
        trimmed.append(replace(query, values=values, times=None if times is None else times[: len(values)]))
    return trimmed


def _queries_in_file(source: str, reading: Reading) -> list[Channel]:
    path = record_path(Path(source).expanduser())
    if path is None or path.is_dir():
        raise DataError(f"There is no query file {source}. Check the path.")
    return read_file(path, stem(path), reading, queries=True)


def _queries_in_memory(source: Any, reading: Reading) -> list[Channel]:
    queries: list[Channel] = []
    for item in _items(source):
        # A frame whose columns are only numbered is an array, with a query in each row.
        numbered = _is_from("pandas", item, "DataFrame") and item.columns.dtype.kind in "iu"
        bare = numbered and item.index.dtype.kind not in "mM"
        if bare or not (own := _described(item, "The query", "query", reading, queries=True)):
            array = as_floats(item, "The query")
            rows = array.reshape(1, -1) if 1 in array.shape else np.atleast_2d(array)
            numbers = enumerate(rows, len(queries))
            own = [Channel("query", str(i), reading.fs, row, in_row=True) for i, row in numbers]
        queries += own
    return queries


def _database_records(database: Database, folder: Path) -> dict[str, Path]:
    """A database's records, which must all be there: a part of it would pass for the whole."""
    records = {path.stem: path for path in sorted(folder.glob("[!.]*.hea"))}
    listing = folder / "RECORDS"
    listed = listing.read_text(encoding="utf-8").split() if listing.is_file() else list(records)
    found = sum(name in records for name in listed)
    if found < (len(listed) if listing.is_file() else database.records):
        raise DataError(
            f"{folder} holds {found} of the {database.records} records of {database.folder}. "
            "Complete it, or give its path to search those alone."
        )
    return {name: records[name] for name in sorted(listed)}


def _from_files(name: str, records: dict[str, Path], reading: Reading) -> Signals:
    records = {record: path.absolute() for record, path in records.items()}
    if reading.annotator not in (None, "none"):
        _check_annotator(list(records.values()), reading.annotator)
    said: set[str] | None = set() if len(records) > 1 else None
    readers = {record: partial(_read, path, record, reading, said) for record, path in records.items()}
    sources = {record: files_of(path, reading) for record, path in records.items()}
    return Signals(name, readers, astuple(reading), sources)


def _check_annotator(paths: list[Path], annotator: str) -> None:
    bases = [path.with_suffix("") if path.suffix.lower() == ".hea" else path for path in paths]
    for name in annotator.split(","):
        lacking = [base.name for base in bases if not annotation_files(base, name)]
        if len(lacking) == len(bases):
            beside = [file for file in bases[0].parent.iterdir() if file.stem == bases[0].name]
            others = [f.suffix[1:] for f in beside if f not in files_of(paths[0], Reading(annotator="none"))]
            raise unknown_name("annotator", name, [*sorted(others), "none"])
        if lacking:
            log.warning("There are no .%s annotations for %s.", name, some(lacking))


def _read(path: Path, record: str, reading: Reading, said: set[str] | None) -> list[Channel]:
    with said_once(set() if said is None else said):
        return read_file(path, record, reading)


def _is_from(module: str, item: Any, *kinds: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    return module in sys.modules and isinstance(item, tuple(getattr(sys.modules[module], k) for k in kinds))


def _is_wfdb(item: Any) -> bool:
    return _is_from("wfdb", item, "Record", "RecordData")


def _items(source: Any) -> list[Any]:
    """A list of signals as it is, and any one array or list of numbers as a list of one."""
    several = isinstance(source, list | tuple) and source and (_is_wfdb(source[0]) or np.ndim(source[0]))
    return list(source) if several else [source]


def _described(item: Any, source: str, record: str, reading: Reading, queries: bool = False) -> list[Channel]:
    """The channels of an object that names them or knows their rate. A bare array gives none."""
    if _is_wfdb(item):
        return at_stated_rate(deepcopy(record_channels(item, record)), source, reading)
    is_frame = _is_from("pandas", item, "DataFrame", "Series")
    return frame_channels(item, source, record, reading, queries) if is_frame else []


def _from_memory(source: Any, reading: Reading) -> Signals:
    """Each item is a record, under its own name if it has one. All is copied, both in and out."""
    items, records = _items(source), {}
    names = distinct_names([(item.metadata.record_name or "") if _is_wfdb(item) else "" for item in items])
    for record, item in zip(names, items, strict=True):
        given = item, f"Recording {record}", record, reading
        records[record] = _described(*given) or array_channels(*given)
    content = [
        (c.record, c.name, c.fs, c.values, str(c.start_time), c.times, c.annotations and vars(c.annotations))
        for channels in records.values()
        for c in channels
    ]
    readers = {record: partial(deepcopy, channels) for record, channels in records.items()}
    return Signals("array", readers, (digest(content),), in_memory=True)
