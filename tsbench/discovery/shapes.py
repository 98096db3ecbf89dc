"""A few windows that stand for all of a recording's events, and the events that each stands for.

The events are the peaks of `peaks.py`. Two are compared by their correlation at the best shift, weighted
towards their middles so that a neighbouring event counts for little. The shapes are the events that leave
the least dissimilarity in all.
"""

from typing import NamedTuple

import numpy as np

from tsbench.discovery.peaks import peaks_of
from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.anchors import salient
from tsbench.finding.typical import representatives, sampled
from tsbench.subsequence.distance import measure
from tsbench.subsequence.selection import ranked
from tsbench.subsequence.windows import Windows

#: An event that correlates less with every shape belongs to none.
LEAST_CORRELATION = 0.7
#: Events are compared on at most so many averages of their samples, and shifted by up to a sixth of them.
_POINTS = 72
#: The shapes are chosen among so many events, for how well they stand for so many.
_CANDIDATES, _VOTERS = 600, 6000
#: Added to 1 - correlation, times the squared logarithm of the ratio of two events' sizes.
_SIZE_WEIGHT = 0.05
#: Beyond this, events are simply unlike, so that no shape is spent on bringing noise a little nearer.
_UNLIKE = 0.5
#: A share of the peaks above that of a heart's couplets and interpolated beats, which count as events.
_OFTEN = 0.1
_AT_ONCE = 2**22  # samples


class Shape(NamedTuple):
    #: The id of its own window, and the offset in a window of the event's instant.
    exemplar: int
    anchor: int
    #: The ids of its events' windows, ascending, and their distances from the exemplar.
    ids: np.ndarray
    distances: np.ndarray


def shapes_of(windows: Windows, count: int, period: int | None, jobs: int | None) -> tuple[list[Shape], int]:
    """Up to `count` shapes, the commonest first, and the number of events that are like none."""
    n, compare = windows.length, _Likeness(windows)
    peaks, heights = peaks_of(windows, jobs)
    starts = peaks - n // 2
    if windows.holds(starts).sum() < 2:
        return [], len(starts)
    if period:
        starts = _one_a_cycle(compare, starts, heights, min(period, 1.25 * n))
    exemplars = compare.most_typical(starts, count)
    unlike, correlations, shifts = compare(starts, exemplars)
    chosen = np.arange(len(starts)), unlike.argmin(axis=1)
    alike = correlations[chosen] >= LEAST_CORRELATION
    found = [
        _aligned(windows, exemplar, (starts + shifts[chosen])[alike & (chosen[1] == number)], compare.step)
        for number, exemplar in enumerate(exemplars.tolist())
    ]
    shapes = [shape for shape in _each_event_once(found, windows.spans[:, 0], n // 4) if len(shape.ids) > 1]
    rest = (~alike).sum() + sum(len(shape.ids) == 1 for shape in found)
    return sorted(shapes, key=lambda shape: -len(shape.ids)), int(rest)


def _one_a_cycle(compare: "_Likeness", starts: np.ndarray, heights: np.ndarray, cycle: float) -> np.ndarray:
    """Cycles may often hold a second peak, as a stride has its toe-off between two heel strikes.

    A peak is dropped if its neighbours are one cycle apart, are more typical, and are not far lower.
    """
    between = starts[2:] - starts[:-2] <= 1.25 * cycle
    if between.sum() <= _OFTEN * len(starts):
        return starts
    unlike = compare(starts, compare.most_typical(starts, 1))[0][:, 0]
    between &= unlike[1:-1] > np.maximum(unlike[2:], unlike[:-2])
    between &= heights[1:-1] < 2 * np.minimum(heights[2:], heights[:-2])
    return starts[~np.pad(between, 1)]


class _Likeness:
    def __init__(self, windows: Windows) -> None:
        self._windows, self.step = windows, -(-windows.length // _POINTS)
        self._points = windows.length // self.step
        self._reach = self._points // 6
        self._weights = np.sin(np.pi * (np.arange(self._points) + 0.5) / self._points).astype(np.float32)

    def most_typical(self, starts: np.ndarray, count: int) -> np.ndarray:
        whole = starts[self._windows.holds(starts)]
        candidates = sampled(whole, _CANDIDATES)
        unlike = self(sampled(whole, _VOTERS), candidates)[0]
        return candidates[representatives(np.minimum(unlike, _UNLIKE), count)]

    def __call__(self, starts: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each pair: the dissimilarity, the correlation, and the first's shift in samples."""
        averages, sizes = self._averages(others)
        centred, norms = self._centred(averages, self._reach)
        templates = (centred * self._weights / norms[:, None]).T
        batch = max(1, _AT_ONCE // (2 * self._windows.length))
        parts = (
            self._compare(starts[first : first + batch], templates, sizes + np.log(norms))
            for first in range(0, len(starts), batch)
        )
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _compare(
        self, starts: np.ndarray, templates: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        averages, own_sizes = self._averages(starts)
        best = np.full((len(starts), len(sizes)), -1, np.float32)
        shifts = np.zeros(best.shape, np.int32)
        for shift in range(-self._reach, self._reach + 1):
            centred, norms = self._centred(averages, self._reach + shift)
            correlations = (centred / norms[:, None]) @ templates
            correlations[~self._windows.holds(starts + shift * self.step)] = -1
            np.copyto(shifts, shift * self.step, where=correlations > best)
            np.maximum(best, correlations, out=best)
        ratios = (own_sizes + np.log(self._centred(averages, self._reach)[1]))[:, None] - sizes
        return 1 - best + _SIZE_WEIGHT * ratios.astype(np.float32) ** 2, best, shifts

    def _averages(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each window with room to shift, scaled to 1, and the logarithm of its scale."""
        windows, count = self._windows, self._points + 2 * self._reach
        spans = windows.spans[windows.spans[:, 0].searchsorted(starts + windows.length // 2, "right") - 1]
        places = starts[:, None] + np.arange(count * self.step) - self._reach * self.step
        values = windows.samples[np.clip(places, spans[:, :1], spans[:, 1:] + windows.length - 2)]
        values = (
            np.subtract(values, values[:, :1], dtype=np.float64).reshape(len(starts), count, -1).sum(axis=2)
        )
        values -= values.mean(axis=1, keepdims=True)
        scales = np.maximum(np.abs(values).max(axis=1), 1e-300)
        return (values / scales[:, None]).astype(np.float32), np.log(scales)

    def _centred(self, averages: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        part = averages[:, first : first + self._points]
        centred = part - (part @ self._weights / self._weights.sum())[:, None]
        return centred, np.maximum(np.sqrt(centred**2 @ self._weights), np.float32(1e-6))


def _aligned(windows: Windows, exemplar: int, starts: np.ndarray, step: int) -> Shape:
    """The events moved by up to `step` samples, to where each is nearest the exemplar."""
    n, values = windows.length, normalise(windows.values(np.array([exemplar]))[0])
    places = starts[:, None] + np.arange(-step, step + 1)
    distances, exists = np.full(places.shape, np.inf), windows.holds(places)
    distances[exists] = measure(windows, places[exists], values)[1]
    best = np.arange(len(starts)), distances.argmin(axis=1)
    anchor = salient(values)
    return Shape(
        exemplar, anchor if abs(anchor - n // 2) <= n // 6 else n // 2, places[best], distances[best]
    )


def _each_event_once(shapes: list[Shape], firsts: np.ndarray, apart: int) -> list[Shape]:
    """Two peaks may have been shifted onto one event. The nearer to its shape stays."""
    instants = np.concatenate([shape.ids + shape.anchor for shape in shapes])
    distances = np.concatenate([shape.distances for shape in shapes])
    order, kept = np.lexsort((distances, instants)), np.zeros(len(instants), bool)
    winners = ranked((instants[order], distances[order]), apart, firsts)[0]
    kept[order[instants[order].searchsorted(winners)]] = True
    parts = zip(
        shapes, np.split(kept, np.cumsum([len(shape.ids) for shape in shapes[:-1]], dtype=int)), strict=True
    )
    return [shape._replace(ids=shape.ids[own], distances=shape.distances[own]) for shape, own in parts]
