"""What the annotations say about windows: the event at an anchor, and the rhythm or stage around it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from tsbench.finding.corpus import Corpus

#: WFDB's symbols. A rhythm lasts until the next, and its name is in its note, as a comment's text is.
_RHYTHM, _COMMENT, _FLUTTER_WAVE = "+", '"', "!"


@dataclass(frozen=True, eq=False)
class Marks:
    """Some annotations, in order: the id of each one's first sample, its last + 1, and its text."""

    #: The ids at which the channels begin.
    offsets: np.ndarray
    ids: np.ndarray
    ends: np.ndarray
    texts: np.ndarray

    @classmethod
    def beats(cls, corpus: Corpus) -> "Marks":
        return cls(corpus.offsets, corpus.beats, corpus.beats + 1, corpus.beat_symbols)

    def __getitem__(self, which: np.ndarray) -> "Marks":
        return Marks(self.offsets, self.ids[which], self.ends[which], self.texts[which])

    def named(self, *texts: str) -> "Marks":
        return self[pd.Index(self.texts, dtype=object).isin(texts)]

    def overlapping(self, first: int, stop: int) -> "Marks":
        return self[(self.ids < stop) & (self.ends > first)]

    def central(self, start: int, length: int) -> int | None:
        """The offset in a window of the mark that is nearest its centre, if it holds any."""
        first, stop = np.searchsorted(self.ids, [start, start + length])
        offsets = self.ids[first:stop] - start
        return int(offsets[np.abs(offsets - length / 2).argmin()]) if len(offsets) else None

    def nearest(self, points: np.ndarray, reach: int) -> np.ndarray:
        """The text of the mark nearest each point: "" if its channel has none within reach.

        A mark in words reaches half as far. Such marks are often put on the odd beats alone, and must not
        pass to the ordinary ones beside them.
        """
        if not len(self.ids):
            return np.full(len(points), "", object)
        after = np.searchsorted(self.ids, points)
        sides = np.maximum(after - 1, 0), np.minimum(after, len(self.ids) - 1)
        channels = np.searchsorted(self.offsets, points, "right")
        gaps = [
            np.where(self._channels[side] == channels, np.abs(self.ids[side] - points), reach + 1)
            for side in sides
        ]
        nearest = np.where(gaps[0] <= gaps[1], *sides)
        return np.where(np.minimum(*gaps) << self._worded[nearest] <= reach, self.texts[nearest], "")

    def inside(self, starts: np.ndarray, length: int) -> np.ndarray:
        """The texts of the marks that begin in each window, with spaces between them. `starts` ascend."""
        first, stop = np.searchsorted(self.ids, starts), np.searchsorted(self.ids, starts + length)
        # Both ends only ever grow with the start, so their sum tells the sets of marks apart.
        is_new = np.ones(len(starts), bool)
        is_new[1:] = np.diff(first + stop) > 0
        spans = zip(first[is_new].tolist(), stop[is_new].tolist(), strict=True)
        texts = np.array([" ".join(self.texts[low:high].tolist()) for low, high in spans], object)
        return texts[is_new.cumsum() - 1]

    def touching(self, starts: np.ndarray, length: int) -> np.ndarray:
        """The texts of the marks that overlap each window, each once. `starts` ascend."""
        first, stop = starts.searchsorted(self.ids - length, "right"), starts.searchsorted(self.ends)
        found = np.full(len(starts), "", object)
        used = np.flatnonzero(first < stop).tolist()
        cuts = sorted({*first[used].tolist(), *stop[used].tolist()})
        waiting = used[::-1]
        current: list[int] = []
        for low, high in pairwise(cuts):
            current = [mark for mark in current if stop[mark] > low]
            while waiting and first[waiting[-1]] == low:
                current.append(waiting.pop())
            found[low:high] = "; ".join(dict.fromkeys(self.texts[current]))
        return found

    @cached_property
    def _worded(self) -> np.ndarray:
        codes, texts = pd.factorize(self.texts)
        return np.array([len(text) > 1 for text in texts], np.uint8)[codes]

    @cached_property
    def _channels(self) -> np.ndarray:
        return np.searchsorted(self.offsets, self.ids, "right")


#: The latest few, by a corpus's key and the length. Each call of `find` opens its corpus anew, and sorting a
#: database's marks takes a fifth as long as scanning it.
_SORTED: dict[tuple[str, int], tuple[Marks, Marks]] = {}
_REMEMBERED = 64


def marks_of(corpus: Corpus, length: int) -> tuple[Marks, Marks]:
    """The annotations that can label a window of this length, and the rest.

    The first are beats, flutter waves, and marks in words, such as "PVC", that last half a window at most.
    The rest are rhythms, stages, noise and comments.
    """
    key = str(corpus.entries[0].folder), length
    if (marks := _SORTED.get(key)) is None:
        if len(_SORTED) >= _REMEMBERED:
            _SORTED.clear()
        marks = _SORTED[key] = _sorted(corpus, length)
    return marks


def _sorted(corpus: Corpus, length: int) -> tuple[Marks, Marks]:
    ids, is_beat = corpus.marks, corpus.mark_is_beat
    ends, texts = np.maximum(corpus.mark_ends, ids + 1), np.array(corpus.mark_symbols, object)
    others = np.flatnonzero(~is_beat)
    symbols, notes = texts[others], corpus.mark_notes[others]
    rhythms = others[symbols == _RHYTHM]
    channel_ends = corpus.offsets[corpus.channel_of(ids[rhythms]) + 1]
    ends[rhythms] = np.minimum(np.r_[ids[rhythms][1:], corpus.offsets[-1]][: len(rhythms)], channel_ends)
    texts[others] = np.where(((symbols == _RHYTHM) | (symbols == _COMMENT)) & (notes != ""), notes, symbols)
    worded = np.array([len(symbol) > 1 or symbol == _FLUTTER_WAVE for symbol in symbols], bool)
    labelling = np.array(is_beat)
    labelling[others] = worded & (ends[others] - ids[others] <= max(1, length // 2))
    everything = Marks(corpus.offsets.copy(), ids, ends, texts)
    return everything[labelling], everything[~labelling]


def anchor_of(corpus: Corpus, start: int, length: int) -> int:
    """The offset in a window of its annotated beat nearest its centre, or else of its centre."""
    offset = Marks.beats(corpus).central(start, length)
    return length // 2 if offset is None else offset


def labels_at(corpus: Corpus, ids: np.ndarray, anchor: int, length: int) -> np.ndarray:
    """The symbol of the beat nearest `anchor` in each window: "" if its channel has none within a length."""
    return Marks.beats(corpus).nearest(ids + anchor, length)
