"""Download catalogued data into the cache: through mirrors, and whole or not at all."""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from tsbench.datasets.archive.catalogue import Database, Entry
from tsbench.datasets.archive.fetch import MAX_BYTES, fetch
from tsbench.datasets.archive.locations import MissingData, download_folder
from tsbench.datasets.labelled.files import open_zip, split_pairs
from tsbench.datasets.labelled.readers import read_dataset
from tsbench.datasets.tables.table import File
from tsbench.errors import DataError
from tsbench.progress import log, progress
from tsbench.storage.atomic import ensure_folder
from tsbench.storage.keys import file_sha256
from tsbench.storage.manifest import Run, write_manifest

ZENODO = "https://zenodo.org/api/records"
TSC = "https://timeseriesclassification.com/aeon-toolkit"
SKTIME = "https://github.com/sktime/sktime-datasets/raw/main/TSC"
PHYSIONET = "https://physionet.org/files"
#: Zenodo allows a guest 60 requests a minute.
ZENODO_PER_MINUTE = 55


def _from_zenodo(entry: Entry, scratch: Path, folder: Path, bar: Any) -> None:
    url = f"{ZENODO}/{entry.zenodo}"
    listing = fetch(url, scratch / "record.json", None, bar, ZENODO_PER_MINUTE).read_bytes()
    try:
        files = {file["key"]: file for file in json.loads(listing)["files"]}
        wanted = [files[f"{entry.name}_{split}.ts"] for split in ("TRAIN", "TEST")]
        sources = [(file["links"]["self"], folder / file["key"], file.get("checksum")) for file in wanted]
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{url}: the answer does not list the dataset's files") from error
    for source in sources:
        fetch(*source, bar, ZENODO_PER_MINUTE)


def _from_zip(url: str, checksum: str | None, entry: Entry, scratch: Path, folder: Path, bar: Any) -> None:
    path = fetch(url, scratch / "dataset.zip", checksum, bar)
    if not zipfile.is_zipfile(path):
        raise DataError(f"{url}: the answer is not a zip file")
    root = open_zip(path)
    with root.root as archive:
        for member in archive.infolist():
            name = PureWindowsPath(member.filename)  # it knows both kinds of separator, and drives
            if name.anchor or ".." in name.parts:
                raise DataError(f"{url}: the member {member.filename!r} points outside the folder")
            if member.file_size > MAX_BYTES:
                raise DataError(f"{url}: the member {member.filename!r} is larger than {MAX_BYTES:,} bytes")
        try:
            for file in split_pairs(root, depth=1).get(entry.name, []):
                (folder / file.name).write_bytes(file.read_bytes())
        except (zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"{url}: the zip file is damaged") from error


def download_dataset(entry: Entry, offline: bool | None) -> list[File]:
    """Fetch a dataset from the first mirror that has it intact, and return its two files."""
    mirrors: list[Callable[..., None]] = [_from_zenodo, partial(_from_zip, f"{TSC}/{entry.name}.zip", None)]
    if entry.mirror_sha256:  # a copy that can be verified comes before one that cannot
        mirrors.insert(1, partial(_from_zip, f"{SKTIME}/{entry.name}.zip", f"sha256:{entry.mirror_sha256}"))

    def build(folder: Path) -> None:
        causes = []
        for mirror in mirrors:
            try:
                with TemporaryDirectory(dir=folder) as scratch, progress(entry.name, None, "B") as bar:
                    mirror(entry, Path(scratch), folder, bar)
                if entry.name not in split_pairs(folder):
                    raise DataError("a mirror's zip file lacks the dataset")
                read_dataset(entry.name, "2018", split_pairs(folder)[entry.name], None, 0)
                return
            except DataError as error:
                causes.append(str(error).replace(f"{folder}{os.sep}", "").rstrip("."))
                shutil.rmtree(folder)
                folder.mkdir()
        raise DataError("; ".join(causes))

    target = download_folder("ucr", entry.name)
    _download(target, entry.name, offline, lambda folder: entry.name in split_pairs(folder), build)
    return split_pairs(target)[entry.name]


def download_database(database: Database, offline: bool | None) -> Path:
    """Fetch a PhysioNet database's records, each file checked against the published sums."""
    base = f"{PHYSIONET}/{database.folder}/{database.version}"

    def build(folder: Path) -> None:
        fetched = folder.with_name(f".{database.folder}.fetched")  # it outlasts a failure, for the next try
        fetched.mkdir(exist_ok=True)
        with progress(database.folder, None, "B") as bar:

            def one(name: str, checksum: str) -> Path:
                return fetch(f"{base}/{name}", fetched / name, f"sha256:{checksum}", bar)

            lines = one("SHA256SUMS.txt", database.sums_sha256).read_text(encoding="utf-8").splitlines()
            sums = {name: checksum for checksum, name in (line.split(maxsplit=1) for line in lines)}
            records = one("RECORDS", sums["RECORDS"]).read_text(encoding="utf-8").split()
            names = [record + suffix for record in records for suffix in database.suffixes]
            for done, name in enumerate(names):
                bar.set_postfix_str(f"file {done + 1} of {len(names)}", refresh=False)
                one(name, sums[name])
        for name in ("SHA256SUMS.txt", "RECORDS", *names):
            (fetched / name).replace(folder / name)
        shutil.rmtree(fetched)

    target, title = download_folder(database.folder), f"the {database.title} from PhysioNet"
    _download(target, title, offline, lambda folder: any(folder.glob("*.hea")), build)
    return target


def _download(
    target: Path,
    title: str,
    offline: bool | None,
    usable: Callable[[Path], bool],
    build: Callable[[Path], None],
) -> None:
    """Make the folder `target`, with a record of the files that `build` fetches into it."""
    name, remedy = target.name, "point --data-dir at a copy"
    if offline or os.environ.get("TSBENCH_OFFLINE", "").strip().lower() not in ("", "0", "false", "no"):
        cause = "downloads are off (--offline or TSBENCH_OFFLINE)"
        raise MissingData(f"{name} is not on this machine, and {cause}. Allow them, or {remedy}.")

    def recorded(folder: Path) -> None:
        log.info("Downloading %s.", title)
        try:
            build(folder)
        except DataError as error:
            raise MissingData(
                f"{name} could not be downloaded ({error}). Try again later, or {remedy}."
            ) from error
        files = {path.name: file_sha256(path) for path in folder.iterdir()}
        write_manifest(folder, [Run("download", files, [])])

    try:
        if target.is_dir() and any(target.iterdir()) and not usable(target):
            raise MissingData(f"{target} holds other files than its data. Move them away, and try again.")
        ensure_folder(target, usable, recorded)
    except OSError as error:
        raise MissingData(
            f"{name} could not be saved in {target.parent} ({error.strerror or error}). "
            "Make room there, or move the cache with TSBENCH_CACHE."
        ) from error
