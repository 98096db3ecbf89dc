"""Labelled series for classification."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.datasets.labelled.cases import Cases
from tsbench.datasets.labelled.dealing import TEST_SHARE, deal_classes, deal_groups
from tsbench.datasets.labelled.memory import held_cases
from tsbench.datasets.labelled.packing import channels_of, lengths_of
from tsbench.errors import DataError, UsageError, some
from tsbench.progress import log
from tsbench.storage.keys import digest


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Dataset:
    """Labelled series in a training and a test split.

    `Dataset(train, train_labels, test, test_labels)` keeps the split as given. `Dataset(series, labels)`
    sets 30% of each class aside by `seed`, and keeps each of the `groups`, such as subjects, on one side.
    Series are shaped (cases, time) or (cases, channels, time), or are a list of arrays of any lengths.
    `groups` has an entry per series, the training series first. A DataFrame is read as a file is, and its
    labels and groups may be given as the names of its columns.
    """

    #: float64, shaped (cases, time) or (cases, channels, time), with NaN after the end of a shorter series.
    #: Where that padding would dwarf the data, an array of objects, each of which is a series as it is.
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray
    #: Each series' group as text, or None. Like `labels`, `rows` and `ids`, it runs over train, then test.
    groups: np.ndarray | None
    name: str
    #: Each series' place among those of its own file or array, counting from 0.
    rows: np.ndarray = field(init=False)
    #: What the source calls each series, or None: its cell in an identifier column, or its file.
    ids: np.ndarray | None = field(init=False)
    #: The column that the groups came from, if any.
    grouped_by: str = field(init=False)
    #: Of several channels, if the source names them.
    channel_names: tuple[str, ...] = field(init=False)
    #: Whether the split came with the data. If not, the seed drew it.
    given_split: bool = field(init=False)
    seed: int = field(init=False)
    #: "2018" or "pre2015" for the archives' datasets, and "user" for any other.
    edition: str = field(init=False)
    #: The files that were read.
    files: tuple[Path, ...] = field(init=False)
    #: How many missing values were filled in by linear interpolation.
    gaps: int = field(init=False)
    #: A digest of the values, labels and groups, the same whatever format they were read from.
    checksum: str = field(init=False)

    def __init__(
        self,
        train: Any = None,
        train_labels: Any = None,
        test: Any = None,
        test_labels: Any = None,
        *,
        series: Any = None,
        labels: Any = None,
        groups: Any = None,
        id_column: Any = None,
        name: str = "data",
        seed: int = 0,
    ) -> None:
        if (train is None) == (series is None) or (test is None and test_labels is not None):
            raise UsageError("Give Dataset(series, labels), or both splits with their labels.")
        given = [(series if train is None else train, labels if train_labels is None else train_labels)]
        given += [] if test is None else [(test, test_labels)]
        vars(self).update(vars(Dataset.of(held_cases(given, groups, id_column), name, seed).with_warnings()))

    @classmethod
    def of(cls, cases: Cases, name: str, seed: int, files: Sequence[Path] = ()) -> "Dataset":
        """In the source's own split, or else a random one. Either keeps the order of the series."""
        tested = _drawn_split(cases, seed) if cases.tested is None else cases.tested
        if cases.tested is None or (tested[:-1] > tested[1:]).any():  # this also copies a caller's array
            cases = cases[np.argsort(tested, kind="stable")]
        cut = [np.count_nonzero(~tested)]
        train, test = np.split(np.ascontiguousarray(cases.series), cut)
        train_labels, test_labels = np.split(cases.labels, cut)
        if set(test_labels.tolist()).isdisjoint(train_labels.tolist()):
            raise DataError(
                f"{cases.source}: the splits have no class in common. Their first labels are "
                f"'{train_labels[0]}' and '{test_labels[0]}'. Check the spelling, and --label-column."
            )
        kept = ("groups", "rows", "ids", "grouped_by", "channel_names", "gaps")
        dataset = cls.__new__(cls).changed(
            train=train,
            train_labels=train_labels,
            test=test,
            test_labels=test_labels,
            name=name,
            given_split=cases.tested is not None,
            seed=seed,
            edition="user",
            files=tuple(files),
            **{fact: getattr(cases, fact) for fact in kept},
        )
        return dataset.changed(checksum=dataset._digest())

    def with_warnings(self) -> "Dataset":
        """Say so if the split that came with the data has a group on both sides. It is kept as given."""
        if self.groups is None or len(np.unique(self.groups)) == 1:
            return self
        if len(shared := np.intersect1d(self.groups[: len(self.train)], self.groups[len(self.train) :])):
            log.warning(
                f"Warning: {self.name}: the given split has {self.grouped_by or 'group'} {some(shared, 1)} "
                "on both sides, so its error says little about new ones. --folds keeps each on one side."
            )
        return self

    def changed(self, **changes: Any) -> "Dataset":
        changed = Dataset.__new__(Dataset)
        vars(changed).update(vars(self) | changes)
        return changed

    def _digest(self) -> str:
        train, test = (list(s) if s.dtype == object else s for s in (self.train, self.test))
        # Only who is with whom counts, so that 7 and S07 make the same dataset.
        groups = [] if self.groups is None else [_first_members(self.groups)]
        return digest(train, self.train_labels, test, self.test_labels, *groups)

    def as_it_stands(self) -> "Dataset":
        """A program may have changed the arrays since loading. No stored or published result then holds."""
        checksum = self._digest()
        return self if checksum == self.checksum else self.changed(edition="user", checksum=checksum)

    def __repr__(self) -> str:
        facts = [f"{len(self.train):,} training and {len(self.test):,} test series"]
        facts.append(f"length {'' if self.equal_lengths else 'up to '}{self.length:,}")
        counts = {"channels": self.channels, "classes": len(np.unique(self.labels))}
        counts["groups"] = 0 if self.groups is None else len(np.unique(self.groups))
        facts += [f"{count:,} {what}" for what, count in counts.items() if count > 1]
        return f"<Dataset {self.name}: {', '.join(facts)}>"

    @property
    def labels(self) -> np.ndarray:
        return np.concatenate([self.train_labels, self.test_labels])

    @property
    def train_groups(self) -> np.ndarray | None:
        return None if self.groups is None else self.groups[: len(self.train)]

    @property
    def test_groups(self) -> np.ndarray | None:
        return None if self.groups is None else self.groups[len(self.train) :]

    @property
    def channels(self) -> int:
        return channels_of(self.train)

    @property
    def lengths(self) -> np.ndarray:
        return np.concatenate([lengths_of(self.train), lengths_of(self.test)])

    @property
    def length(self) -> int:
        """The length of the longest series."""
        return int(self.lengths.max()) if self.train.dtype == object else self.train.shape[-1]

    @property
    def equal_lengths(self) -> bool:
        padded = (np.isnan(series[..., -1]).any() for series in (self.train, self.test))
        return self.train.dtype != object and not any(padded)


def _first_members(groups: np.ndarray) -> np.ndarray:
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[members].astype(np.int64)


def _drawn_split(cases: Cases, seed: int) -> np.ndarray:
    """Which series to test on."""
    random, labels, groups = np.random.default_rng(seed), cases.labels, cases.groups
    if groups is None or (count := len(np.unique(groups))) == len(cases):
        if not (tested := deal_classes(labels, TEST_SHARE, random)).any():
            raise DataError(
                f"{cases.source} has one series of each class, so none can be set aside. Check the labels."
            )
        return tested
    if count == 1:
        raise DataError(
            f"{cases.source}: all series are of one group, so none can be set aside. To split the group up, "
            "give --group-column none, or no groups."
        )
    tested = deal_groups(labels, groups, TEST_SHARE, random)
    if not np.isin(labels[tested], labels[~tested]).any():
        raise DataError(
            f"{cases.source}: each class lies within one {cases.grouped_by or 'group'}, so no group can be "
            "tested on a class that was learned from others. Add groups, or split the groups up with "
            "--group-column none, which shows only how well they are told apart."
        )
    return tested
