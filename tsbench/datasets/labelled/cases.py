"""Labelled series as their source holds them, before they are split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsbench.datasets.labelled.groups import same_groups
from tsbench.datasets.labelled.packing import channels_of, pack, unpack
from tsbench.errors import DataError, some


@dataclass(frozen=True, eq=False)
class Cases:
    """`series` is what `pack` returns, and each other array has an entry per series."""

    source: str
    series: np.ndarray
    labels: np.ndarray
    #: Where each series is in its own file or array, counting from 0.
    rows: np.ndarray
    groups: np.ndarray | None = None
    #: What the source calls each series.
    ids: np.ndarray | None = None
    #: Which series are for testing, if the source says.
    tested: np.ndarray | None = None
    #: How many missing values were filled in.
    gaps: int = 0
    #: The column that `groups` came from, for messages.
    grouped_by: str = ""
    channel_names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: np.ndarray) -> "Cases":
        names = ("series", "labels", "rows", "groups", "ids", "tested")
        return replace(self, **{n: a[chosen] for n in names if (a := getattr(self, n)) is not None})


def joined(parts: Sequence[Cases]) -> Cases:
    """The whole data, or a training and a test source as one."""
    if len(parts) == 1:
        return parts[0]
    train, test = parts
    source, groups = f"{train.source} and {test.source}", None
    if (counts := [channels_of(part.series) for part in parts])[0] != counts[1]:
        raise DataError(f"{source} have {counts[0]} and {counts[1]} channels. Give both the same ones.")
    if train.groups is not None or test.groups is not None:
        groups = same_groups(_groups(train, "training") + _groups(test, "test"))
    return Cases(
        source,
        _series(train, test),
        np.r_[train.labels, test.labels],
        np.r_[train.rows, test.rows],
        groups,
        ids=None if train.ids is None or test.ids is None else np.r_[train.ids, test.ids],
        tested=np.repeat([False, True], [len(train), len(test)]),
        gaps=train.gaps + test.gaps,
        grouped_by=train.grouped_by or test.grouped_by,
        channel_names=train.channel_names,
    )


def _groups(part: Cases, side: str) -> list[str]:
    """If only the other split has groups, each series of this one is a group of its own."""
    return [f"{side} row {row}" for row in part.rows] if part.groups is None else part.groups.tolist()


def _series(train: Cases, test: Cases) -> np.ndarray:
    """With the channels in the training split's order."""
    own, theirs, series = train.channel_names, test.channel_names, test.series
    if own and theirs and own != theirs:
        if sorted(own) != sorted(theirs):
            raise DataError(
                f"{train.source} has the channels {some(own)}, but {test.source} has {some(theirs)}."
            )
        series = pack([one[list(map(theirs.index, own))] for one in unpack(series)])
    if series.dtype != object and train.series.shape[1:] == series.shape[1:]:
        return np.concatenate([train.series, series])
    return pack(unpack(train.series) + unpack(series))
