"""List, describe and fetch data."""

import os
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsbench.arguments import listed
from tsbench.datasets.archive import catalogue
from tsbench.datasets.archive.download import download_database, download_dataset
from tsbench.datasets.archive.locations import (
    Folder,
    MissingData,
    download_folder,
    is_bare_name,
    locate_database,
    locate_dataset,
)
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.files import FORMATS, holds_dataset
from tsbench.datasets.labelled.lookup import load_dataset
from tsbench.datasets.recordings.lookup import GENERATED, NAMES, SAMPLE, load_signals
from tsbench.datasets.recordings.signals import NO_DATE, Signals
from tsbench.datasets.tables.table import suffix
from tsbench.errors import DataError, unknown_name
from tsbench.storage.places import bundled

_SIZES = ("n_train", "n_test", "classes", "length", "channels")
_COLUMNS = {"label_column", "group_column", "id_column"}


def list_data(*, data_dir: Folder = None) -> pd.DataFrame:
    """Every name that tsbench knows, and where its data is found: a download if nowhere nearer."""
    rows: list[dict[str, Any]] = []
    for entry in catalogue.entries():
        files = locate_dataset(entry, "2018", data_dir)
        sizes = {size: getattr(entry, size) for size in _SIZES}
        where = _where(files[0] if files else None)
        rows.append(
            {"name": entry.name, "kind": entry.kind, **sizes, "paper": bool(entry.paper_name), "where": where}
        )
    places = {d.name: _where(locate_database(d, data_dir)) for d in catalogue.DATABASES}
    places |= {SAMPLE: "bundled"} | dict.fromkeys(GENERATED, "generated")
    rows += [{"name": n, "kind": "Recordings", "paper": n != SAMPLE, "where": w} for n, w in places.items()]
    return pd.DataFrame(rows).astype(dict.fromkeys(_SIZES, "Int64"))


def _where(path: object) -> str:
    if not isinstance(path, Path):
        return "download"
    if path.is_relative_to(bundled("data", "samples")):
        return "bundled"
    return "cache" if path.is_relative_to(download_folder()) else "data folder"


def fetch_data(
    names: str | Iterable[str], *, data_dir: Folder = None, offline: bool | None = None
) -> pd.DataFrame:
    """Download whichever of these are not on this machine. One failure does not stop the others.

    "paper", "samples" and "all" stand for sets of the UCR archive's datasets, and "uea" for the UEA's 30.
    """
    wanted = catalogue.expand(listed("names", names))
    for name in wanted:
        if not (catalogue.find_entry(name) or catalogue.find_database(name) or name.lower() in NAMES):
            raise unknown_name("dataset", name, [*NAMES, *(entry.name for entry in catalogue.entries())])
    rows, failures = [], {}
    for name in wanted:
        try:
            rows.append((name, _fetch(name, data_dir, offline)))
        except MissingData as error:
            failures[name] = error
    if failures:
        first, *others = failures
        raise MissingData(f"{failures[first]}" + (f" Also missing: {', '.join(others)}." if others else ""))
    return pd.DataFrame(rows, columns=["name", "folder"])


def _fetch(name: str, data_dir: Folder, offline: bool | None) -> str:
    if entry := catalogue.find_entry(name):
        return str((locate_dataset(entry, "2018", data_dir) or download_dataset(entry, offline))[0].parent)
    if database := catalogue.find_database(name):
        return str(locate_database(database, data_dir) or download_database(database, offline))
    return str(bundled("data", "samples", SAMPLE)) if name.lower() == SAMPLE else "generated when used"


def data_info(
    name: str | os.PathLike[str],
    *,
    labelled: bool | None = None,
    data_dir: Folder = None,
    offline: bool | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """What tsbench reads from a name or a path: a row for a dataset, or a row for each recorded channel.

    `reading` has the options of `load_dataset` or of `load_signals`. A table or a folder is taken for
    recordings unless it is `labelled`, has a label, group or id column named, or is a pair of splits.
    """
    reading = {option: value for option, value in reading.items() if value is not None}
    text = os.fspath(name)
    entry, path = catalogue.find_entry(text), Path(text).expanduser()
    if entry and not locate_dataset(entry, "2018", data_dir):
        sizes = {size: getattr(entry, size) for size in _SIZES}
        return pd.DataFrame([{"dataset": entry.name, **sizes, "donor": entry.donor, "where": "download"}])
    if is_bare_name(text) and not (entry or path.exists() or text.lower().split(":")[0] in NAMES):
        labelled = not catalogue.find_database(text) and not Path(f"{path}.hea").exists()
    if labelled or (labelled is None and (entry or reading.keys() & _COLUMNS or holds_dataset(path))):
        reading = {option: value for option, value in reading.items() if option != "fs"}
        row = _describe(load_dataset(name, data_dir=data_dir, offline=offline, **reading))
        return pd.DataFrame([row | ({"donor": entry.donor} if entry and entry.donor else {})])
    reading = {option: value for option, value in reading.items() if option not in _COLUMNS}
    try:
        return _describe_channels(load_signals(name, data_dir=data_dir, offline=offline, **reading))
    except DataError as error:
        if labelled is None and path.exists() and suffix(path) in FORMATS:
            raise type(error)(f"{error} If it holds labelled series, give --labelled.") from None
        raise


def _describe_channels(signals: Signals) -> pd.DataFrame:
    rows = [
        {
            "record": channel.record,
            "channel": channel.name,
            "fs": channel.fs,
            "samples": len(channel.values),
            "seconds": channel.fs and len(channel.values) / channel.fs,
            "invalid": int(np.isnan(channel.values).sum()),
            "beats": _counts(channel.beats[1]) if channel.beats else "",
            "marks": _counts(marks.symbols[~marks.is_beat]) if (marks := channel.annotations) else "",
            "start_time": _clock(channel.start_time),
        }
        for channel in signals.channels()
    ]
    return pd.DataFrame(rows)


def _describe(data: Dataset) -> dict[str, Any]:
    row = {
        "dataset": data.name,
        "n_train": len(data.train),
        "n_test": len(data.test),
        "split": "given" if data.given_split else "drawn",
        "classes": len(np.unique(data.labels)),
        "channels": data.channels,
        "length": data.length,
        "shortest": int(data.lengths.min()),
        "gaps": data.gaps,
    }
    if data.groups is not None:
        row |= {"groups": len(np.unique(data.groups)), "grouped_by": data.grouped_by}
    return row | {"checksum": data.checksum}


def _clock(start: datetime | None) -> str:
    if start is None:
        return ""
    return start.timetz().isoformat() if start.date() == NO_DATE else start.isoformat(sep=" ")


def _counts(symbols: np.ndarray) -> str:
    return " ".join(f"{symbol}:{count}" for symbol, count in Counter(symbols.tolist()).most_common())
