"""Which series train and which are tested: a dataset's own split, its resamples, and cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.dealing import deal_groups, fold_groups
from tsbench.distances.series import znormalise
from tsbench.errors import DataError, UsageError, some
from tsbench.storage.keys import digest

#: A fold for each group.
GROUPS = "groups"
Folds = int | str | None


def checked_folds(folds: Folds) -> Folds:
    if isinstance(folds, str):
        folds = int(folds) if folds.strip().isdecimal() else folds.strip().lower()
    if folds is None or folds == GROUPS or (isinstance(folds, Integral) and int(folds) >= 2):
        return folds
    raise UsageError(f"folds must be a whole number from 2 up, or `groups` for one each, not {folds!r}.")


@dataclass(frozen=True, eq=False)
class Division:
    """One way to divide a dataset. It holds no copy of the series, so a run can plan thousands.

    Without `folds`, resample 0 is the dataset's own split, and any other deals the series out afresh in the
    same proportions. With them, each resample is a cross-validation of all the series. Groups stay whole.

    A series' *place* is its position among the dataset's training series followed by its test series.
    """

    dataset: Dataset
    resample: int = 0
    seed: int = 0
    folds: Folds = None

    @property
    def name(self) -> str:
        return self.dataset.name + (f", resample {self.resample}" if self.resample else "")

    @cached_property
    def groups(self) -> np.ndarray | None:
        """A number for each place's group, unless no two series share one."""
        if self.dataset.groups is None:
            return None
        names, codes = np.unique(self.dataset.groups, return_inverse=True)
        return codes if len(names) < len(codes) else None

    @cached_property
    def fold_of(self) -> np.ndarray:
        """For each place, the fold in which it is tested, or -1 if it only trains."""
        random = np.random.default_rng([self.seed, self.resample])
        if not self.folds:
            return self._resampled(random).astype(np.int8) - 1
        dealt = self._cross_validated(random)
        _, firsts, codes = np.unique(dealt, return_index=True, return_inverse=True)
        fold_of = np.empty(len(dealt), np.int32)
        fold_of[self._order] = firsts.argsort().argsort()[codes]  # equal divisions get equal numbers
        return fold_of

    @property
    def fold_count(self) -> int:
        """0 without cross-validation."""
        return int(self.fold_of.max()) + 1 if self.folds else 0

    @cached_property
    def id(self) -> str:
        """Equal for two divisions if they test the same series against the same others."""
        given = self.dataset.given_split and not self.resample
        kind = "folds" if self.folds else "given" if given else "random"
        return f"{kind}-{digest(self.dataset.labels[self._order], self.fold_of[self._order])[:8]}"

    @cached_property
    def key(self) -> str:
        """For stored results, which also depend on the series' places and order."""
        return digest(self.fold_of, self._order if self.folds else None)

    def places(self, chosen: np.ndarray) -> np.ndarray:
        """The places of a mask, in the order that settles ties between neighbours."""
        return self._order[chosen[self._order]] if self.folds else np.flatnonzero(chosen)

    @cached_property
    def _order(self) -> np.ndarray:
        """The places in the order of the user's file, or of the training file and then the test file."""
        rows = self.dataset.rows
        return rows.argsort() if _has_one_source(self.dataset) else np.arange(len(rows))

    def _resampled(self, random: np.random.Generator) -> np.ndarray:
        labels = self.dataset.labels
        tested = np.arange(len(labels)) >= len(self.dataset.train)
        if self.resample and self.groups is not None:
            self._require(2, "A resample needs")
            return deal_groups(labels, self.groups, tested.mean(), random)
        for members in _classes(labels) if self.resample else ():
            tested[members] = random.permutation(tested[members])
        if not self.resample and self.groups is not None and self.groups.any():
            self._refuse_shared(np.isin(self.groups, self.groups[tested]) & ~tested)
        return tested

    def _refuse_shared(self, shared: np.ndarray) -> None:
        """A classifier would score well on such a split by recognising the subject."""
        if shared.any() and (groups := self.dataset.groups) is not None:
            without = "--group-column none" if self.dataset.files else "no groups"
            raise DataError(
                f"{self.name}: the given split has {self.dataset.grouped_by or 'group'} "
                f"{some(np.unique(groups[shared]), 1)} on both sides, so it says little about new ones. "
                f"Use --folds, which keeps each on one side. To test on known ones, give {without}."
            )

    def _cross_validated(self, random: np.random.Generator) -> np.ndarray:
        """The folds in the source's order, so that a split drawn on loading has no bearing on them."""
        dataset, labels = self.dataset, self.dataset.labels[self._order]
        if self.folds == GROUPS:
            if dataset.groups is None:
                raise UsageError(
                    f"{dataset.name} has no groups. Name their column with --group-column, "
                    "or give --folds a number."
                )
            self._require(2, "Cross-validation needs")
            return dataset.groups[self._order]
        self._require(count := int(self.folds or 0), f"{count:,} folds need")
        if self.groups is not None:
            return fold_groups(labels, self.groups[self._order], count, random)
        shuffled = np.concatenate([random.permutation(members) for members in _classes(labels)])
        return shuffled.argsort() % count

    def _require(self, least: int, purpose: str) -> None:
        kind = "series" if self.groups is None else "groups"
        if (count := len(self.dataset.rows) if self.groups is None else self.groups.max() + 1) < least:
            raise UsageError(f"{purpose} {least:,} {kind} or more, and {self.dataset.name} has {count:,}.")


@dataclass(frozen=True, eq=False)
class Split:
    """The series of one task: a training and a test split, or one `fold` against the others.

    A cross-validation with no `fold` is all of them at once. Every series then trains and is tested, and
    meets only those of other `folds`. That takes one pass, however many folds there are.
    """

    division: Division
    fold: int | None = None
    znorm: bool = False

    @property
    def dataset(self) -> Dataset:
        return self.division.dataset

    @property
    def identity(self) -> tuple[object, ...]:
        return self.dataset.checksum, self.division.key, self.fold, self.znorm

    @property
    def folds(self) -> np.ndarray | None:
        """Each series' fold, if the split is a whole cross-validation."""
        whole = self.division.folds and self.fold is None
        return self.division.fold_of[self.test_places] if whole else None

    @property
    def train_places(self) -> np.ndarray:
        whole = self.division.folds and self.fold is None
        return self.test_places if whole else self.division.places(self.division.fold_of != (self.fold or 0))

    @property
    def test_places(self) -> np.ndarray:
        fold_of = self.division.fold_of
        return self.division.places(fold_of >= 0 if self.fold is None else fold_of == self.fold)

    @property
    def train_labels(self) -> np.ndarray:
        return self.dataset.labels[self.train_places]

    @property
    def test_labels(self) -> np.ndarray:
        return self.dataset.labels[self.test_places]

    @property
    def train_groups(self) -> np.ndarray | None:
        groups = self.division.groups
        return None if groups is None else groups[self.train_places]

    def train(self) -> np.ndarray:
        return self.series(self.train_places)

    def test(self) -> np.ndarray:
        return self.series(self.test_places)

    def series(self, places: np.ndarray) -> np.ndarray:
        train, test = self.dataset.train, self.dataset.test
        if np.array_equal(places, np.arange(len(train))):
            series = train
        elif np.array_equal(places, len(train) + np.arange(len(test))):
            series = test
        else:
            series, first = np.empty((len(places), *train.shape[1:]), train.dtype), places < len(train)
            series[first], series[~first] = train[places[first]], test[places[~first] - len(train)]
        return znormalise(series) if self.znorm else series


def _has_one_source(dataset: Dataset) -> bool:
    """Whether one file or array holds both splits, so that no two series have the same row."""
    return bool(np.bincount(dataset.rows).max() == 1)


def sides(dataset: Dataset, places: np.ndarray) -> np.ndarray:
    """Where the `rows` of these places count: in "train", in "test", or in one source of "all" series."""
    if _has_one_source(dataset):
        return np.full(len(places), "all")
    return np.where(places < len(dataset.train), "train", "test")


def row_name(dataset: Dataset, place: int) -> str:
    side = {"all": "", "train": "training ", "test": "test "}[sides(dataset, np.array([place]))[0]]
    return f"{side}row {dataset.rows[place]}"


def stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows in a random order, any first part of which has the classes in proportion."""
    random = np.random.default_rng(seed)
    spread = np.empty(len(labels))
    for members in _classes(labels):
        spread[members] = (random.permutation(len(members)) + random.random()) / len(members)
    return np.argsort(spread, kind="stable")


def _classes(labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.unique(labels[order], return_index=True)[1][1:])
