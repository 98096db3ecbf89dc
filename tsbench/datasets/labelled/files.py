"""Find the files of a dataset by their names."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from tsbench.datasets.labelled.columns.names import is_label_name
from tsbench.datasets.tables.binary import ARRAY_FORMATS, PARQUET_FORMATS, WORKBOOK_FORMATS
from tsbench.datasets.tables.table import File, stem, suffix
from tsbench.errors import DataError
from tsbench.progress import log

#: In order of preference, where a folder holds a dataset in several formats.
FORMATS: tuple[str, ...] = (".tsv", ".ts", ".txt", ".csv", "", ".arff", ".tab", ".dat")
FORMATS += (*PARQUET_FORMATS, *ARRAY_FORMATS, *WORKBOOK_FORMATS)
_SPLIT = re.compile(r"(?:(.*)[_\-. ])?(train|test)(?:ing)?", re.I)


def _files(folder: File, depth: int) -> Iterator[File]:
    children: list[File] = [*folder.iterdir()]
    for child in sorted(children, key=lambda child: child.name):
        if child.name.startswith((".", "__MACOSX")):
            continue
        if child.is_file() and suffix(child) in FORMATS:
            yield child
        elif depth and child.is_dir():
            yield from _files(child, depth - 1)


def split_pairs(folder: File, depth: int = 0) -> dict[str, list[File]]:
    """The training and test file of each dataset in a folder, by the name that they start with."""
    found: dict[str, dict[str, File]] = {}
    for file in sorted(_files(folder, depth), key=lambda file: FORMATS.index(suffix(file))):
        if match := _SPLIT.fullmatch(stem(file)):
            found.setdefault(match[1] or "", {}).setdefault(match[2].lower(), file)
    return {name: [files["train"], files["test"]] for name, files in found.items() if len(files) == 2}


def open_zip(path: Path) -> zipfile.Path:
    try:
        return zipfile.Path(path)
    except zipfile.BadZipFile as error:
        raise DataError(f"{path} is not a zip file, or is cut short. Download or copy it again.") from error


def _variable_files(path: Path) -> list[File]:
    """The .npy files of a folder that has its labels in one, as X.npy and y.npy. Any one stands for all."""
    if not (path.is_dir() or suffix(path) == ".npy"):
        return []
    files = [file for file in _files(path if path.is_dir() else path.parent, 0) if suffix(file) == ".npy"]
    own = path.is_dir() or is_label_name(path.stem) or re.fullmatch(r"x([_-]?(train|test))?", path.stem, re.I)
    return files if own and len(files) > 1 and any(is_label_name(stem(file)) for file in files) else []


def dataset_files(path: Path) -> list[File]:
    """The files of the dataset at a path: a folder, a zip or a file. A folder of classes has none."""
    if variables := _variable_files(path):
        return variables
    if path.is_file() and path.suffix.lower() != ".zip":
        # Either file of a pair stands for both, since dividing it anew would not be the dataset's split.
        paired = _SPLIT.fullmatch(stem(path))
        for pair in split_pairs(path.parent).values() if paired else []:
            if stem(path) in map(stem, pair):
                log.info("Reading the pair %s and %s.", pair[0].name, pair[1].name)
                return [path if stem(path) == stem(file) else file for file in pair]
        return [path]
    folder = path if path.is_dir() else open_zip(path)
    pairs = split_pairs(folder) or split_pairs(folder, depth=1)
    for name, pair in pairs.items():
        if len(pairs) == 1 or name.lower() == (path.name if path.is_dir() else path.stem).lower():
            return pair
    if not pairs and path.is_dir() and any(c.is_dir() and c.name[0] not in "._" for c in path.iterdir()):
        return []
    if pairs:
        raise DataError(f"{path} holds several datasets, such as {' and '.join(list(pairs)[:2])}. Name one.")
    raise DataError(
        f"{path} holds no pair of files named like Name_TRAIN.tsv and Name_TEST.tsv. "
        "Give --train and --test, the path of one labelled file, or an unzipped folder of class folders."
    )


def holds_dataset(path: Path) -> bool:
    """Whether the names alone show that a path holds labelled series."""
    if path.is_dir():
        return bool(split_pairs(path, depth=1) or _variable_files(path))
    return suffix(path) in (".zip", ".ts", ".arff") or bool(_SPLIT.fullmatch(stem(path)))


def split_name(file: File) -> str:
    """What to call the dataset that a file belongs to."""
    match = _SPLIT.fullmatch(stem(file))
    name = match[1] if match else stem(file)
    if name and not (suffix(file) == ".npy" and name.lower() in ("x", "y", "groups", "labels")):
        return name
    return Path(str(file)).absolute().parent.name.removesuffix(".zip")
