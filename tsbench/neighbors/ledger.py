"""What the neighbour loop knows of a block's pairs, and the compiled bookkeeping that keeps it."""

from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel

#: How far a pair has been followed. One that was abandoned at its cutoff stays where it was.
UNSEEN, SCREENED, DECIDED = 0, 1, 2
Pairs = tuple[np.ndarray, np.ndarray]
_RANKS = 512


class Ledger:
    """Each query's k nearest so far, by the scores of one `stage`.

    `lower` (the bounds) and `stages` have a place for each pair. A query's row of `distances` and `indices`
    is a heap, the farthest first. A place that is not yet taken is infinitely far, and past the last row.
    Pairs stay open up to `1 + slack` times their query's k-th score.

    If the pairs are `mirrored`, the queries are the training series, and one score serves both ways round.
    """

    def __init__(
        self, lower: np.ndarray, stages: np.ndarray, k: int, mirrored: bool, stage: int, slack: float = 0.0
    ) -> None:
        self.distances = np.full((len(lower), k), np.inf)
        self.indices = np.full((len(lower), k), lower.shape[1])
        self._state, self._mirrored = (lower, stages, self.distances, self.indices, stage, slack), mirrored

    def candidates(self, guide: np.ndarray) -> Pairs:
        """All open pairs, the likeliest first. Limits then fall early, and lanes get pairs that are alike."""
        counts = np.empty(len(guide), np.intp)
        total = _count_open(self._state, counts)
        pairs, ratios = np.empty((4, total), np.intp), np.empty(total, np.float32)
        if total:
            total = _likeliest_first(
                self._state, self._mirrored, guide, counts, ratios, ratios.view(np.int32), pairs
            )
        return pairs[0, :total], pairs[1, :total]

    def open(self, q: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, ...]:
        """Those of the pairs that could still displace their query's k-th neighbour, with their cutoffs."""
        kept, cutoffs = np.empty((2, len(q)), np.intp), np.empty(len(q))
        count = _still_open(self._state, self._mirrored, q, t, kept, cutoffs)
        return kept[0, :count], kept[1, :count], cutoffs[:count]

    def record(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray, scores: np.ndarray) -> None:
        _record(self._state, q, t, cutoffs, scores)
        if self._mirrored:
            _record(self._state, t, q, cutoffs, scores)


@helper
def before(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@helper
def _limit(distance: float, slack: float) -> float:
    return distance * (1 + slack) if distance > 0 else distance


@kernel
def _still_open(state: Any, mirrored: bool, q: Any, t: Any, kept: Any, cutoffs: Any) -> int:
    lower, stages, distances, indices, stage, slack = state
    count = 0
    for pair in range(len(q)):
        a, b = q[pair], t[pair]
        if b < lower.shape[1] and stages[a, b] < stage:
            limit = _limit(distances[a, 0], slack)
            wanted = before(lower[a, b], b, limit, indices[a, 0])
            if mirrored:
                other = _limit(distances[b, 0], slack)
                limit, wanted = max(limit, other), wanted | before(lower[a, b], a, other, indices[b, 0])
            kept[0, count], kept[1, count], cutoffs[count] = a, b, limit
            count += wanted
    return count


@kernel
def _count_open(state: Any, counts: Any) -> int:
    lower, stages, distances, _, stage, slack = state
    total = 0
    for a in range(len(lower)):
        limit, count = _limit(distances[a, 0], slack), 0
        for b in range(lower.shape[1]):
            count += (lower[a, b] <= limit) & (stages[a, b] < np.uint8(stage))
        counts[a], total = count, total + count
    return total


@kernel
def _likeliest_first(
    state: Any, mirrored: bool, guide: Any, counts: Any, ratios: Any, bits: Any, pairs: Any
) -> int:
    """A counting sort by the guide's ratio to that of the query's k-th neighbour, in 32 steps an octave.

    `bits` are those of `ratios`. The first two rows of `pairs` get the result, and the others are scratch.
    Of a mirrored pair, the series with the farther neighbour is the query: it keeps the pair open longer.
    """
    lower, stages, distances, indices, stage, slack = state
    end, starts = 0, np.zeros(_RANKS + 1, np.intp)
    for a in range(len(lower)):
        limit, first, b = _limit(distances[a, 0], slack), end, 0
        while end < first + counts[a]:
            pairs[3, np.uintp(end)] = b
            end += (lower[a, np.uintp(b)] <= limit) & (stages[a, np.uintp(b)] < stage)
            b += 1
        scale = 1 / guide[a, min(indices[a, 0], lower.shape[1] - 1)]
        listed, end = end, first
        for pair in range(first, listed):
            b = pairs[3, pair]
            pairs[2, end], pairs[3, end], ratios[end] = a, b, guide[a, b] * scale
            end += not mirrored or before(distances[b, 0], b, distances[a, 0], a)
    for pair in range(end):
        bits[pair] = min(max((bits[pair] >> 18) - (127 - 4) * 32, 0), _RANKS - 1)
        starts[bits[pair] + 1] += 1
    for rank in range(_RANKS):
        starts[rank + 1] += starts[rank]
    for pair in range(end):
        place = starts[bits[pair]]
        pairs[0, place], pairs[1, place], starts[bits[pair]] = pairs[2, pair], pairs[3, pair], place + 1
    return end


@kernel
def _record(state: Any, q: Any, t: Any, cutoffs: Any, scores: Any) -> None:
    lower, stages, distances, indices, stage, _ = state
    k = distances.shape[1]
    for pair in range(len(q)):
        a, b, score = q[pair], t[pair], scores[pair]
        if score == np.inf and cutoffs[pair] < np.inf:
            lower[a, b] = np.nextafter(cutoffs[pair], np.inf)
            continue
        lower[a, b], stages[a, b] = max(lower[a, b], score), stage
        if before(score, b, distances[a, 0], indices[a, 0]):
            place, child = 0, 1
            while child < k:
                if child + 1 < k:
                    child += before(
                        distances[a, child], indices[a, child], distances[a, child + 1], indices[a, child + 1]
                    )
                if not before(score, b, distances[a, child], indices[a, child]):
                    break
                distances[a, place], indices[a, place] = distances[a, child], indices[a, child]
                place, child = child, 2 * child + 1
            distances[a, place], indices[a, place] = score, b
