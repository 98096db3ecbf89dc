"""Load a classification dataset by name or by path."""

import os
from pathlib import Path
from typing import Any

from tsbench.datasets.archive.catalogue import EDITIONS, REVISED, Entry, entries, find_database, find_entry
from tsbench.datasets.archive.download import download_dataset
from tsbench.datasets.archive.locations import Folder, MissingData, data_folder, existing_path, locate_dataset
from tsbench.datasets.labelled.columns.assemble import sheet_cases
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.files import dataset_files, split_name
from tsbench.datasets.labelled.formats.bare import is_frame
from tsbench.datasets.labelled.formats.frames import frame_sheet
from tsbench.datasets.labelled.options import Labelling
from tsbench.datasets.labelled.parsed import read_cached
from tsbench.datasets.tables.table import File
from tsbench.errors import DataError, UsageError, unknown_name
from tsbench.progress import log


def load_dataset(
    name_or_path: Any,
    *,
    edition: str = "2018",
    data_dir: Folder = None,
    offline: bool | None = None,
    seed: int = 0,
    **reading: Any,
) -> Dataset:
    """Load a dataset of the archives by name, or any other from a folder, a zip, a file or a DataFrame.

    A name is looked for in `data_dir` (or `$TSBENCH_DATA`), the cache and the bundled samples, and is then
    downloaded. `seed` divides data that has no split. `label_column`, `group_column` and `id_column` are
    names or positions from 0, and "none" turns the last two off. `separator`, `decimal`, `skip_rows` and
    `variable` say how a file is written, where tsbench cannot tell.
    """
    options = Labelling.of(reading)
    if is_frame(name_or_path):
        cases = sheet_cases([frame_sheet(name_or_path, "the data")], options)
        return Dataset.of(cases, str(name_or_path.attrs.get("name", "data")), seed).with_warnings()
    if not isinstance(name_or_path, str | os.PathLike):
        raise UsageError(
            "A dataset is given by its name, its path or a DataFrame, not by a "
            f"{type(name_or_path).__name__}. For arrays, make a tsbench.Dataset(series, labels)."
        )
    root = data_folder(data_dir)
    entry = find_entry(name_or_path) if isinstance(name_or_path, str) else None
    if entry:
        if Path(name_or_path).is_dir() and not (
            root and root.resolve() in Path(name_or_path).resolve().parents
        ):
            log.warning("Using the archive's %s. For the folder here, write ./%s.", entry.name, name_or_path)
        return _load_entry(entry, _edition(entry, edition), data_dir, offline)
    if isinstance(name_or_path, str) and find_database(name_or_path) and not Path(name_or_path).exists():
        raise UsageError(f"{name_or_path} holds recordings, not labelled series. Use `search` or `find`.")
    if not (path := existing_path(name_or_path, [root / "ucr", root / "uea", root] if root else [])):
        raise unknown_name("dataset", str(name_or_path), [entry.name for entry in entries()])
    if files := dataset_files(path):
        return read_cached(split_name(files[0]), "user", files, options, seed).with_warnings()
    from tsbench.datasets.labelled.formats.folders import folder_cases

    cases, read = folder_cases(path, options)
    return Dataset.of(cases, path.resolve().name, seed, read).with_warnings()


def load_split(train: str | os.PathLike[str], test: str | os.PathLike[str], **reading: Any) -> Dataset:
    """Load a dataset from its training file and its test file. The options are those of `load_dataset`."""
    files: list[File] = [Path(train).expanduser(), Path(test).expanduser()]
    for file in files:
        if file.is_dir() or not file.exists():
            raise DataError(f"There is no file {file}. Check the path; a folder goes to --dataset.")
    return read_cached(split_name(files[0]), "user", files, Labelling.of(reading), 0).with_warnings()


def is_present(name: str, *, edition: str = "2018", data_dir: Folder = None) -> bool:
    """Whether a catalogued dataset can be loaded without a download."""
    entry = find_entry(name)
    return entry is not None and locate_dataset(entry, _edition(entry, edition), data_dir) is not None


def _edition(entry: Entry, edition: str) -> str:
    """The edition to read. What the CRD paper used and the archive never revised is the same in both."""
    if str(edition) not in EDITIONS:
        raise unknown_name("edition", str(edition), EDITIONS)
    unchanged = entry.archive == "uea" or (entry.paper_name and entry.name not in REVISED)
    return "2018" if unchanged else str(edition)


def _load_entry(entry: Entry, edition: str, data_dir: Folder, offline: bool | None) -> Dataset:
    files = locate_dataset(entry, edition, data_dir)
    if files is None and edition == "pre2015":
        raise MissingData(
            f"The pre-2015 files of {entry.name} are not in ucr-pre2015/{entry.name} of the data folder, and "
            "they cannot be downloaded. Leave out --edition to use the 2018 files."
        )
    dataset = read_cached(entry.name, edition, files or download_dataset(entry, offline), Labelling(), 0)
    found, listed = (len(dataset.train), len(dataset.test)), (entry.n_train, entry.n_test)
    if found != listed:
        log.warning(
            "%s has %d and %d series here, but %d and %d in the archive.", entry.name, *found, *listed
        )
        return dataset.changed(edition="user")
    return dataset
