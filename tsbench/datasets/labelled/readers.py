"""Read the files of one dataset, each by its format."""

import re
from dataclasses import replace
from pathlib import Path

from tsbench.datasets.labelled.cases import Cases, joined
from tsbench.datasets.labelled.columns.assemble import sheet_cases
from tsbench.datasets.labelled.columns.names import is_label_name
from tsbench.datasets.labelled.columns.sheet import Sheet
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.formats.declared import read_arff, read_ts
from tsbench.datasets.labelled.formats.frames import frame_sheet
from tsbench.datasets.labelled.formats.text import read_text
from tsbench.datasets.labelled.formats.variables import variable_cases
from tsbench.datasets.labelled.options import Labelling
from tsbench.datasets.labelled.packing import lengths_of
from tsbench.datasets.tables.binary import ARRAY_FORMATS, PARQUET_FORMATS, read_arrays, read_parquet
from tsbench.datasets.tables.table import File, stem, suffix
from tsbench.errors import DataError


def read_dataset(
    name: str, edition: str, files: list[File], options: Labelling | None = None, seed: int = 0
) -> Dataset:
    cases = _read_cases(files, options or Labelling(), archive=edition != "user")
    return Dataset.of(cases, name, seed, on_disk(files)).changed(edition=edition)


def on_disk(files: list[File]) -> tuple[Path, ...]:
    """The files, with a zip in place of its members."""
    return tuple(dict.fromkeys(f if isinstance(f, Path) else Path(str(f.root.filename)) for f in files))


def _read_cases(files: list[File], options: Labelling, archive: bool = False) -> Cases:
    """A text file of the `archive` has its label first, and no header."""
    if all(suffix(file) == ".npy" for file in files) and any(is_label_name(stem(file)) for file in files):
        # Each file is a variable, as X_train.npy and y_train.npy are.
        arrays = {stem(file): read_arrays(file)[""] for file in files}
        return variable_cases(arrays, " and ".join(map(str, files)), options)
    if any(suffix(file) in ARRAY_FORMATS for file in files):
        if len(files) == 1:
            return variable_cases(read_arrays(files[0]), str(files[0]), options)
        parts = [_read_cases([file], options) for file in files]
        if any(part.tested is not None for part in parts):
            raise DataError(f"{files[0]} or {files[1]} holds both splits. Give that file alone.")
        return joined(parts)
    sheets = [_read_sheet(file, options) for file in files]
    if archive and not sheets[0].table.names:
        options = replace(options, label_column=0, group_column=False)
    cases = sheet_cases(sheets, options, all(re.search(r"_(TRAIN|TEST)$", stem(file)) for file in files))
    if len(files) == 2:
        train, test = (lengths_of(cases.series)[cases.tested == side] for side in (False, True))
        even = all(len(own) > 2 and own.min() == own.max() for own in (train, test))
        if even and abs(train[0] - test[0]) == 1:
            raise DataError(
                f"{files[0]} and {files[1]} have series of {train[0]} and {test[0]} values, so one file "
                "seems to have a column that the other lacks. Give both the same columns."
            )
    return cases


def _read_sheet(file: File, options: Labelling) -> Sheet:
    if suffix(file) in PARQUET_FORMATS:
        return frame_sheet(read_parquet(file), str(file))
    reader = {".ts": read_ts, ".arff": read_arff}.get(suffix(file))
    return reader(file) if reader else read_text(file, options)
