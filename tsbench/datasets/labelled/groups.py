"""Which series belong to one subject, and so stay on one side of every split.

To keep a column's series together costs nothing if they are no more alike than any others, whereas to part
them flatters every method if they are. So whatever may name subjects makes groups.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsbench.datasets.labelled.columns.names import ARM, PLACE, SUBJECT_CODE, Unit, unit_of, words
from tsbench.datasets.tables.layout import ID_NAME
from tsbench.errors import DataError, some
from tsbench.progress import log

_PADDING = re.compile(r"(?<![\d.])0+(?=\d)|(?<=[^\W\d_])[-_ ](?=\d)")
_OCCASIONS = "v|visit|ses|session|trial|take|rep|day|stride|beat|cycle|seg|segment|window"
_OCCASION = re.compile(rf"(?<![^\W_])({_OCCASIONS})[-_ ]?\d+", re.I)
_SIDE = re.compile(r"(?<=\d)[lr]$|[-_ ](l|r|left|right|pre|post)$", re.I)
_LAST_NUMBER = re.compile(r"\d*(\.\w+)?$")
#: With nothing to say that they are subjects, two values are more likely two sexes, sides or arms of a study.
FEWEST = 3


def same_groups(names: Sequence[str] | np.ndarray) -> np.ndarray:
    """One spelling for each group. To take `S01` and `s1` for two subjects would put one on both sides."""
    names, first = np.asarray(names).tolist(), dict[str, str]()
    usual = {name: first.setdefault(_PADDING.sub("", name.casefold()), name) for name in dict.fromkeys(names)}
    return np.array([usual[name] for name in names])


@dataclass(frozen=True, eq=False)
class Grouping:
    """The group of each series, by one column or variable."""

    column: str
    names: np.ndarray
    #: What the column's name says that it counts, if anything.
    unit: Unit | None = None

    @cached_property
    def codes(self) -> np.ndarray:
        return np.unique(self.names, return_inverse=True)[1]

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def pairs_with(self, other: np.ndarray) -> int:
        codes = np.unique(other, return_inverse=True)[1]
        return len(np.unique(codes * self.count + self.codes))

    def lies_within(self, other: np.ndarray) -> bool:
        return self.pairs_with(other) == self.count

    def is_plausible(self, labels: np.ndarray, tested: np.ndarray | None, fewest: int = FEWEST) -> bool:
        if self.unit in (Unit.PERSON, Unit.RECORD):
            return 1 < self.count < len(labels)
        # Row numbers that start again in the test file do not repeat, and a code for the class is no group.
        repeats = (self.count if tested is None else self.pairs_with(tested)) < len(labels)
        if not repeats or self.pairs_with(labels) == len(np.unique(labels)):
            return False
        if self.unit in (Unit.BATCH, Unit.THING):
            return self.count >= (FEWEST if ARM.fullmatch(words(self.column)) else 2)
        if self.unit == Unit.PIECE and not self.lies_within(labels):
            return False  # it counts each subject's beats or strides
        # A remark is the same in most rows, if only empty, and a time differs in most.
        sizes = np.bincount(self.codes)
        remark = self.count >= FEWEST and 2 * sizes.max() > len(labels)
        return self.count >= fewest and not remark and bool(np.median(sizes[self.codes]) > 1)


def subject_codes(names: Sequence[str]) -> np.ndarray | None:
    """The code such as `S01` or `patient_7` within each name, if each has one."""
    codes = [match[0] for match in map(SUBJECT_CODE.search, names) if match]
    return same_groups(codes) if len(codes) == len(names) else None


def within_names(names: Sequence[str], labels: np.ndarray, fewest: int = FEWEST) -> np.ndarray | None:
    """The widest part that repeats: `ann` in `ann_3.wav`, `ann3`, `walk_ann_3` and `trial3_ann`."""

    def parts(spelling: list[str]) -> list[Grouping]:
        places = zip(*(re.split(r"[-_ /]", name) for name in spelling), strict=False)
        groupings = (Grouping("", same_groups(place)) for place in places)
        return [one for one in groupings if one.is_plausible(labels, None, fewest)]

    whole = [_OCCASION.sub("", name) for name in names]
    found = parts([_LAST_NUMBER.sub("", name) for name in whole])
    if all(one.names[0].isdigit() for one in found):
        # Where something else has counted the series, the last number may be a subject's, as in `3_als1`.
        counted = all(map(_OCCASION.search, names))
        found += [one for one in parts(whole) if counted or (found and not one.names[0][:1].isdigit())]
    if not found:
        return None
    widest = min(found, key=lambda one: one.count)
    for other in (one for one in found if not one.lies_within(widest.codes)):
        raise DataError(
            f"In names such as {names[0]!r}, {str(widest.names[0])!r} or {str(other.names[0])!r} may "
            "say whose the series is. Give the subjects a column of their own, or a folder each within their "
            "class's, or give --group-column none."
        )
    return widest.names


def grouping_of(column: str, cells: np.ndarray, labels: np.ndarray, stated: bool = False) -> Grouping:
    """By whole cells, or by the subjects within an identifier's. What is `stated` stands if it repeats."""
    unit = unit_of(column)
    counter = unit is None and (ID_NAME.fullmatch(column) or PLACE.fullmatch(words(column)))
    whole = Grouping(column, same_groups(cells), Unit.PIECE if counter else unit)
    unique = whole.count == len(cells)
    if unit is None or (stated and not unique) or np.strings.isdigit(cells).all():
        return whole
    part = subject_codes(names := cells.tolist())
    if unit == Unit.PERSON:  # ann_v1, ann_v2 and ann_left are one person
        part = same_groups([_SIDE.sub("", _OCCASION.sub("", name).strip("-_ ")) or name for name in names])
    elif unique and part is None:
        part = within_names(names, labels)
    return whole if part is None or len(set(part)) == 1 else Grouping(column, part, unit)


def find_groups(
    source: str, columns: dict[str, np.ndarray], labels: np.ndarray, tested: np.ndarray | None
) -> Grouping | None:
    """The groups, among the columns that are neither values, labels nor split. Between rivals, it asks."""
    people = [name for name, cells in columns.items() if unit_of(name) == Unit.PERSON and len(set(cells)) > 1]
    every = [grouping_of(column, columns[column], labels) for column in people or columns]
    every.sort(key=lambda one: len(Unit) if one.unit is None else one.unit)
    for one in (one for one in every if one.count == 1 and one.unit in (Unit.PERSON, Unit.RECORD)):
        log.info("%s: all series have the same %s.", source, one.column)
    rivals: list[Grouping] = []
    for one in every:
        if one.is_plausible(labels, tested) and not any(_yields(one, other) for other in rivals):
            rivals = [other for other in rivals if not _yields(other, one)] + [one]
    if len(rivals) > 1:
        raise DataError(
            f"{source}: {' or '.join(repr(one.column) for one in rivals)} may say whose each series is. "
            "Choose with --group-column, or give --group-column none."
        )
    for one in (one for one in rivals if one.unit not in (Unit.PERSON, Unit.RECORD)):
        warn_of_guess(source, one.names, one.column, "name their column with --group-column")
    return rivals[0] if rivals else None


def warn_of_guess(source: object, groups: np.ndarray, place: str, remedy: str) -> None:
    log.warning(
        f"Warning: {source}: {some(np.unique(groups))} in {place} are taken for subjects, and kept whole. "
        f"If the subjects are others, they will be on both sides of a split: {remedy}."
    )


def _yields(one: Grouping, other: Grouping) -> bool:
    """Whether the other's groups hold this one's whole, or are records beside a mere description."""
    if one.lies_within(other.codes):
        return other.unit is not None or one.count == other.count
    describes = one.unit not in (Unit.RECORD, Unit.THING) and not other.lies_within(one.codes)
    return other.unit == Unit.RECORD and describes
