"""The datasets and databases that tsbench knows by name, and the results published on them."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tsbench.errors import UsageError, unknown_name
from tsbench.storage.places import bundled

if TYPE_CHECKING:
    import pandas as pd

EDITIONS = ("2018", "pre2015")
#: The archive has revised these since the CRD paper. The older files of the first group are still about.
PRE2015 = ("Beef", "Coffee", "Fish", "OliveOil", "OSULeaf")
REVISED = (*PRE2015, "CricketX", "CricketY", "CricketZ")


@dataclass(frozen=True)
class Entry:
    """A dataset of the UCR or the UEA archive, 2018 edition. `length` is that of its longest series."""

    name: str
    kind: str
    n_train: int
    n_test: int
    classes: int
    length: int
    donor: str
    zenodo: str
    #: Of the zip on sktime's mirror; empty where the mirror lacks the dataset.
    mirror_sha256: str
    #: Its spelling in the CRD paper; empty where the paper does not use it.
    paper_name: str
    #: The UEA archive's datasets have several.
    channels: int = 1

    @property
    def archive(self) -> str:
        return "ucr" if self.channels == 1 else "uea"


@dataclass(frozen=True)
class Database:
    """A PhysioNet database. `name` is ours, and `folder` is PhysioNet's."""

    name: str
    folder: str
    version: str
    title: str
    records: int
    #: The suffixes of the files that make up a record.
    suffixes: tuple[str, ...]
    #: Of the database's SHA256SUMS.txt, which in turn vouches for every other file.
    sums_sha256: str


DATABASES = (
    Database(
        name="ecg",
        folder="mitdb",
        version="1.0.0",
        title="MIT-BIH Arrhythmia Database",
        records=48,
        suffixes=(".hea", ".dat", ".atr"),
        sums_sha256="b61158a96d5f2ca80edfb354a9a66a6324836c390a84e1966dcee2b907d6be43",
    ),
    Database(
        name="gait",
        folder="gaitndd",
        version="1.0.0",
        title="Gait in Neurodegenerative Disease Database",
        records=64,
        suffixes=(".hea", ".let", ".rit"),
        sums_sha256="7c3691a585b054541060406ddba0e56fd382956ab4993f478c88fad15fda80aa",
    ),
)


@cache
def _rows(*parts: str) -> dict[str, dict[str, str]]:
    with bundled("data", *parts).open(encoding="utf-8", newline="") as file:
        return {row["dataset"]: row for row in csv.DictReader(file)}


def _table_5() -> dict[str, dict[str, str]]:
    return _rows("published", "crd-table-5.csv")


@cache
def entries() -> tuple[Entry, ...]:
    """The UCR archive's 128 datasets, then the UEA archive's 30, each in alphabetical order."""
    return tuple(
        Entry(
            name,
            row.get("kind", "Multivariate"),
            int(row["n_train"]),
            int(row["n_test"]),
            int(row["classes"]),
            int(row["length"]),
            row.get("donor", ""),
            row["zenodo"],
            row["mirror_sha256"],
            _table_5().get(name, {}).get("paper_name", ""),
            int(row.get("channels", 1)),
        )
        for name, row in (_rows("catalogue.csv") | _rows("catalogue-uea.csv")).items()
    )


def find_entry(name: str) -> Entry | None:
    """The dataset of this name, in any case and in either spelling."""
    spelling = name.lower()
    return next((e for e in entries() if spelling in (e.name.lower(), e.paper_name.lower() or None)), None)


def find_database(name: str) -> Database | None:
    return next((d for d in DATABASES if name.lower() in (d.name, d.folder)), None)


def paper_names() -> tuple[str, ...]:
    """The CRD paper's 45 datasets under today's names, in the order of its Table V."""
    return tuple(_table_5())


def sample_names() -> tuple[str, ...]:
    """The UCR archive's datasets that ship with tsbench."""
    return tuple(name for name in archive_names("ucr") if bundled("data", "samples", name).is_dir())


def archive_names(archive: str) -> tuple[str, ...]:
    return tuple(entry.name for entry in entries() if entry.archive == archive)


def expand(names: Iterable[str | Path]) -> list[str]:
    """Spell out the sets of datasets, and give each known name its usual spelling."""
    groups = {"paper": paper_names(), "samples": sample_names(), "uea": archive_names("uea")}
    groups |= dict.fromkeys(("ucr", "all"), archive_names("ucr"))
    expanded: list[str] = []
    for given in names:
        # A Path drops its leading "./", and must not turn into a catalogued name.
        name = given if isinstance(given, str) else str(Path(given).absolute())
        entry = find_entry(name)
        expanded += groups.get(name.lower(), [entry.name if entry else name])
    return list(dict.fromkeys(expanded))


def paper_window(name: str) -> str:
    """The DTW window that the CRD paper gives for this dataset, such as "3%"."""
    entry = find_entry(name)
    if entry is None or not entry.paper_name:
        raise UsageError(f"The CRD paper gives no window for {name}. Give one such as 10%, or use --tune.")
    return _table_5()[entry.name]["r_percent"] + "%"


def differs_from_paper(name: str, edition: str) -> bool:
    """Whether these files are not the ones that the CRD paper's figures came from."""
    return name in REVISED and edition != "pre2015"


def published(table: str) -> "pd.DataFrame":
    """A table of other people's results from `data/published/`, indexed by dataset."""
    import pandas as pd

    tables = {path.stem: path for path in sorted(bundled("data", "published").glob("*.csv"))}
    if table not in tables:
        raise unknown_name("published table", table, tables)
    return pd.read_csv(tables[table], index_col="dataset")
