"""Where a catalogued name is looked for: the data folder, the cache, then the bundled samples."""

import os
from collections.abc import Callable
from pathlib import Path

from tsbench.datasets.archive.catalogue import Database, Entry
from tsbench.datasets.labelled.files import split_pairs
from tsbench.datasets.tables.table import File
from tsbench.errors import DataError
from tsbench.storage.places import bundled, cache_folder

Folder = str | os.PathLike[str] | None


class MissingData(DataError):
    """A catalogued dataset or database is not on this machine, and cannot be downloaded."""


def data_folder(data_dir: Folder) -> Path | None:
    given = data_dir or os.environ.get("TSBENCH_DATA")
    if not given:
        return None
    folder = Path(given).expanduser()
    if not folder.is_dir():
        setting = "--data-dir" if data_dir else "TSBENCH_DATA"
        raise DataError(f"The data folder {folder} does not exist. Correct {setting}, or leave it out.")
    return folder


def download_folder(*parts: str) -> Path:
    return cache_folder("downloads", *parts)


def locate_dataset(entry: Entry, edition: str, data_dir: Folder) -> list[File] | None:
    """A dataset's training and test files, if they are on this machine."""
    root = data_folder(data_dir)
    if edition == "pre2015":
        parents = [root / "ucr-pre2015"] if root else []
    else:
        unpacked = {"ucr": "UCRArchive_2018", "uea": "Multivariate_ts"}[entry.archive]
        parents = [root / entry.archive, root / unpacked, root] if root else []
        parents += [download_folder("ucr"), bundled("data", "samples")]
    names = {entry.name.lower(), entry.paper_name.lower()} - {""}
    children = (child for parent in parents for child in sorted(parent.glob("*")))
    for folder in (child for child in children if child.name.lower() in names and child.is_dir()):
        for name, pair in split_pairs(folder).items():
            if name.lower() in names:
                return pair
    return None


def locate_database(database: Database, data_dir: Folder) -> Path | None:
    """The folder of a database's records, if it is on this machine."""
    root = data_folder(data_dir)
    for parent in [root, download_folder()] if root else [download_folder()]:
        for folder in (parent / database.folder, parent / database.folder / database.version):
            if any(folder.glob("*.hea")):
                return folder
    return None


def is_bare_name(given: str | os.PathLike[str]) -> bool:
    """Whether it can be a mistyped name: text with no folder and no suffix."""
    return isinstance(given, str) and not Path(given).suffix and Path(given).name == given


def existing_path(
    given: str | os.PathLike[str], folders: list[Path], found: Callable[[Path], Path | None] | None = None
) -> Path | None:
    """What `found` makes of a path, here or in one of `folders`. None stands for a name that is no path."""
    path = Path(given).expanduser()
    for place in [path, *(folder / path for folder in folders)] if os.fspath(given) else []:
        if hit := found(place) if found else place.exists() and place:
            return hit
    if not is_bare_name(given):
        raise DataError(f"There is no file or folder {path}. Check the path.")
    return None
