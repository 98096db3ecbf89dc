"""The most unusual stretches: the discords of one length, or those that stand out most over several."""

from typing import NamedTuple

import numpy as np

from tsbench.compiled.threads import thread_map
from tsbench.discovery.flats import moving_windows
from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.discords.search import discords
from tsbench.subsequence.windows import MAX_LENGTH

#: A discord stands out by how far it is above this one of its length. One anomaly may fill the first few.
_BACKGROUND = 5
#: Normalising magnifies the noise of a quiet window, so a distance counts times this power of the window's
#: deviation. A long discord covers a place by chance more often, so it counts by this power of 1 / length.
#: It was chosen on anomalies planted in ECG, gait, pressure and made-up signals.
_POWER = 0.25
#: Of several lengths, each may correlate so many samples, and so many more for each of its windows. Only a
#: length at which nothing stands out needs more, and that one is cut short.
_BUDGET, _BUDGET_A_WINDOW = 2e9, 1000
_SIDE_BY_SIDE = 2**24  # samples: each length takes about 40 bytes for each


class Stretch(NamedTuple):
    #: The ids of its window and of its nearest neighbour.
    id: int
    neighbor: int
    length: int
    distance: float
    #: The offset at which it differs most from that neighbour.
    anchor: int


def lengths_for(runs: np.ndarray, period: int | None) -> list[int]:
    """Powers of two from 16 to 512, moved up until they reach a period, as far as the runs can hold them."""
    longest = min(max(512, 1 << ((period or 1) - 1).bit_length()), MAX_LENGTH)
    room = min(np.diff(runs).max(), np.diff(runs).sum() // (2 * _BACKGROUND))
    return [longest >> step for step in range(5, -1, -1) if longest >> step <= room] or [max(2, int(room))]


def unusual_stretches(
    samples: np.ndarray, runs: np.ndarray, lengths: list[int], count: int, jobs: int | None
) -> list[Stretch]:
    """Up to `count`, the likeliest anomaly first. None overlaps another. The `lengths` ascend."""

    def of_length(n: int) -> tuple[list[Stretch], float]:
        windows, wanted, budget = moving_windows(samples, runs, n), count, np.inf
        if len(lengths) > 1:
            wanted, budget = max(count, 2 * _BACKGROUND), _BUDGET + _BUDGET_A_WINDOW * windows.count
        found = discords(windows, wanted, jobs, budget)
        return [
            Stretch(first, other, n, distance, int(_misfit(samples, first, other, n, n // 16).argmax()))
            for first, distance, other in zip(found.ids, found.distances, found.neighbors, strict=True)
        ], found.rest

    if len(lengths) == 1:
        return of_length(lengths[0])[0]
    found = thread_map(of_length, lengths, jobs if np.diff(runs).sum() <= _SIDE_BY_SIDE else 1)
    weights = [weight for some, rest in found if some for weight in _weights(samples, some, rest)]
    return _by_evidence(samples, [one for some, _ in found for one in some], weights, count)


def _weights(samples: np.ndarray, stretches: list[Stretch], rest: float) -> np.ndarray:
    """How far each discord of one length stands out. `rest` bounds the distances of any others."""
    sizes = np.array([samples[one.id : one.id + one.length].std(dtype=np.float64) for one in stretches])
    distances = np.array([one.distance for one in stretches]) * (sizes / np.median(sizes)) ** _POWER
    background = np.sort(distances)[-_BACKGROUND] if len(distances) >= _BACKGROUND else rest
    # Beside exact copies anything stands out without end, so the background is at least a thousandth.
    ratios = distances / max(background, distances.max() / 1000)
    # Those in the background weigh just enough to keep their order.
    return np.maximum(np.log(ratios), 1e-6 * ratios) / stretches[0].length ** _POWER


def _by_evidence(
    samples: np.ndarray, stretches: list[Stretch], weights: list[float], count: int
) -> list[Stretch]:
    """Each discord votes for the places in it, by its weight and by how far it is from its neighbour there.

    The place with the most votes is shown by the shortest discord whose vote is half the greatest or more.
    Those that it overlaps drop out, with their votes.
    """
    ids, lengths, places = np.array([(s.id, s.length, s.id + s.anchor) for s in stretches]).reshape(-1, 3).T
    votes = np.zeros((len(ids), len(places)))
    for row, one, weight in zip(votes, stretches, weights, strict=True):
        misfit = _misfit(samples, one.id, one.neighbor, one.length, one.length // 4)
        inside = (one.id <= places) & (places < one.id + one.length)
        row[inside] = weight * misfit[places[inside] - one.id] / misfit.max()
    totals, left = votes.sum(axis=0), np.ones(len(ids), bool)
    chosen: list[Stretch] = []
    while len(chosen) < count and left.any():
        cast = np.where(left, votes[:, np.where(left, totals, -1).argmax()], -1)
        chosen.append(one := stretches[(cast >= cast.max() / 2).argmax()])
        dropped = left & (ids < one.id + one.length) & (one.id < ids + lengths)
        totals, left = totals - votes[dropped].sum(axis=0), left & ~dropped
    return chosen


def _misfit(samples: np.ndarray, first: int, other: int, length: int, width: int) -> np.ndarray:
    """The squared difference of two windows, summed over about `width` samples around each."""
    own, neighbor = (normalise(samples[start : start + length]) for start in (first, other))
    sums = np.pad((own - neighbor) ** 2, (width // 2 + 1, width // 2)).cumsum()
    return sums[width | 1 :] - sums[:length]
