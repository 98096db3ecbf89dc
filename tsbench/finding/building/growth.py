"""Hand the exact indexes of recordings on to the same recordings once they have grown.

An index keeps the ids with which it was built. A file beside it says which of them still hold, and how far
each channel has moved since.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from tsbench.storage.arrays import CacheEntry
from tsbench.storage.sealed import read_sealed, write_sealed

if TYPE_CHECKING:
    from tsbench.finding.corpus import Corpus

_MOVES, _HANDED_ON = "moves", "-earlier"
_GONE = np.zeros((1, 3), np.int64)


def placed(index: CacheEntry) -> tuple[np.ndarray, np.ndarray | None]:
    """The spans of windows that an index serves now, and its moves."""
    spans, moves = index.arrays["spans"], _moves_of(index.folder)
    if moves is None:
        return spans, None
    rows = moves[np.maximum(moves[:, 0].searchsorted(spans[:, 0], side="right") - 1, 0)]
    spans = spans.clip(rows[:, :1], rows[:, 1:2]) + rows[:, 2:]
    return spans[spans[:, 0] < spans[:, 1]], moves


def _moves_of(index: Path) -> np.ndarray | None:
    """Rows of (first id, last id + 1, shift), or None if the index was built where it is."""
    if not index.name.endswith(_HANDED_ON):
        return None
    payload = read_sealed(index / _MOVES, index.parent.name)
    return np.array(json.loads(payload), np.int64) if payload else _GONE


def hand_on(before: "Corpus", after: "Corpus", unread: set[str]) -> None:
    """A window stays indexed if its channel is the same up to its end. The `unread` records were copied."""
    if not (indexes := list(before.folder.glob("exact-*"))):
        return
    numbers = {names: number for number, names in enumerate(zip(after.records, after.names, strict=True))}
    kept = {}  # by a channel's first id before: its shift, and how many of its first samples are the same
    for record, name, first, size in zip(
        before.records, before.names, before.offsets, before.sizes, strict=False
    ):
        if (number := numbers.get((record, name))) is not None and size:
            start, same = after.offsets[number], min(size, after.sizes[number])
            if record not in unread:
                same = _common(before.samples[first : first + same], after.samples[start : start + same])
            if 2 * same > size:  # an index that is mostly out of date is not worth its room
                kept[int(first)] = int(start - first), int(same)
    for index in indexes:
        if (moves := _moves_of(index)) is None:
            moves = np.c_[before.offsets[:-1], before.offsets[1:], np.zeros_like(before.sizes)]
        length, rows = int(index.name.split("-")[1]), []
        for first, stop, by in moves.tolist():
            shift, same = kept.get(first + by, (0, 0))
            if first < (stop := min(stop, first + same - length + 1)):
                rows.append((first, stop, by + shift))
        if rows:
            with suppress(OSError):  # another run has taken it
                target = index.replace(after.folder / f"exact-{length}-{uuid4().hex[:12]}{_HANDED_ON}")
                write_sealed(target / _MOVES, after.folder.name, json.dumps(rows).encode())


def _common(old: np.ndarray, new: np.ndarray) -> int:
    """How many of the first samples are the same."""
    differing = (old != new) & ~(np.isnan(old) & np.isnan(new))
    return int(differing.argmax()) if differing.any() else len(old)
