"""The windows whose nearest non-overlapping windows are farthest, each overlapping none before it.

Every window has an upper bound on the squared distance to its nearest neighbour. The window with the highest
bound, the leader, is compared with one batch after another, the nearest in time first, until it finds a
nearer neighbour and so gives way. A leader that has met every batch is a discord: its bound is exact, and no
other is higher. Each match also bounds the windows around it, so most never lead at all.
"""

from typing import NamedTuple

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.signal import STOP, current
from tsbench.compiled.streaming import aligned
from tsbench.progress import progress
from tsbench.subsequence.discords.batches import Batches, batches_of, correlations, take_spectrum
from tsbench.subsequence.discords.pairs import MARGIN, squared_distance, tighten_along
from tsbench.subsequence.fourier import BLOCKS
from tsbench.subsequence.windows import Windows, windows_in

_LEAF = 64  # windows to a leaf of the tournament
_SLICE = 2**26  # samples to correlate between two chances for Ctrl-C
#: A window with a neighbour this near, as a share of its length, has a copy and is not unusual.
_COPY = 10 * MARGIN


class Discords(NamedTuple):
    ids: np.ndarray
    distances: np.ndarray
    neighbors: np.ndarray
    #: No other window that overlaps none of them is farther from its nearest neighbour than this.
    rest: float


class _Standings(NamedTuple):
    #: By id. NaN where there is no window, and -1 where one can no longer be a discord.
    bounds: np.ndarray
    #: How many batches each window has met, and its nearest neighbour among them.
    met: np.ndarray
    nearest: np.ndarray
    #: A binary tree of the highest bound in each leaf. Bounds only fall, so it is corrected when read.
    highest: np.ndarray
    #: By leaf, the batch that its windows meet first.
    homes: np.ndarray


def discords(windows: Windows, count: int, jobs: int | None = None, budget: float = np.inf) -> Discords:
    """The first `count`, farthest and then earliest first. No window may be flat.

    `budget` is the most samples to correlate. It makes the list shorter, and never another one.
    """
    if not windows.count:
        return Discords(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64), 0)
    n, compact = windows.length, _compact(windows)
    batches, size = batches_of(compact, jobs), len(compact.samples) - n
    highest = np.full(2 << (size // _LEAF).bit_length(), np.inf)
    homes = batches.blocks[:, 0, 0].searchsorted(np.arange(0, size, _LEAF), side="right") - 1
    state = _Standings(
        np.full(size, np.nan), np.zeros(size, np.int32), np.zeros(size, np.uint32), highest, homes
    )
    for first, stop in compact.spans:
        state.bounds[first:stop] = np.inf
    width = batches.rows.shape[1]
    scratch = tuple(aligned(size, np.float32) for size in (width, 2 * width // BLOCKS, BLOCKS))
    found: list[tuple[int, int, float]] = []
    with progress(f"Unusual stretches of {n:,}", count, "stretch") as bar:
        while len(found) < count and budget > 0 and state.highest[1] > _COPY * n and not current.signal[STOP]:
            leader, work = _advance(compact.samples, n, batches, state, scratch, min(_SLICE, budget))
            budget -= work
            bar.update(0)
            if leader >= 0 and state.bounds[leader] == np.inf:  # every other window overlaps it
                state.bounds[leader] = -1
            elif leader >= 0:
                found.append((leader, state.nearest[leader], state.bounds[leader] ** 0.5))
                near = state.bounds[max(0, leader - n + 1) : leader + n]
                np.minimum(near, -1, out=near)
                bar.update()
    table = np.array(found).reshape(-1, 3)
    places, distances = table[:, :2].T.astype(np.int64), table[:, 2]
    span = compact.spans[:, 0].searchsorted(places, side="right") - 1
    ids, neighbors = places + (windows.spans - compact.spans)[span, 0]
    return Discords(ids, distances, neighbors, max(state.highest[1], 0) ** 0.5)


def _compact(windows: Windows) -> Windows:
    """The same windows over a copy of their samples alone, and one more, which running sums read."""
    n, spans = windows.length, windows.spans
    # Spans that share samples keep their distance, so that their windows still overlap.
    starts = np.cumsum(np.r_[0, np.minimum(np.diff(spans[:, 0]), np.diff(spans[:-1]).ravel() + n)])
    runs = starts[:, None] + spans - spans[:, :1] + [0, n - 1]
    samples = np.zeros(runs[-1, 1] + 1)
    for (first, stop), source in zip(runs, spans[:, 0], strict=True):
        samples[first:stop] = windows.samples[source : source + stop - first]
    return windows_in(samples, runs, n)


@helper(forceinline=False)
def _leader(state: _Standings) -> int:
    """The earliest window with the highest bound, or -1 if there is none."""
    bounds, highest = state.bounds, state.highest
    while True:
        node = 1
        while 2 * node < len(highest):
            node = 2 * node + (highest[2 * node + 1] > highest[2 * node])
        first = (node - len(highest) // 2) * _LEAF
        leader, bound = -1, -1.0
        for place in range(first, min(first + _LEAF, len(bounds))):
            if bounds[place] > bound:
                leader, bound = place, bounds[place]
        if bound == highest[node]:
            return leader
        highest[node] = bound
        while node > 1:
            node //= 2
            highest[node] = max(highest[2 * node], highest[2 * node + 1])


@kernel
def _advance(
    samples: np.ndarray, n: int, batches: Batches, state: _Standings, arrays: tuple, budget: float
) -> tuple[int, int]:
    """Work until a leader has met every batch, and return it, or else -1. Also returns the work done."""
    scratch, spectrum, peaks = arrays
    count, work, transformed = len(batches.rows), 0, -1
    while work < budget:
        leader = _leader(state)
        if state.highest[1] <= _COPY * n:
            break
        if state.met[leader] == count:
            return leader, work
        if leader != transformed:
            take_spectrum(samples[leader : leader + n], batches.twiddles, scratch, spectrum)
            transformed, work = leader, work + 2 * len(scratch)
        own, before = state.homes[leader // _LEAF], state.bounds[leader]
        while (
            state.met[leader] < count and state.bounds[leader] == before and work < budget + len(scratch) * 3
        ):
            turn = state.met[leader]
            batch = (own + (turn + 1) // 2 * (1 if turn % 2 else -1)) % count
            correlations(batches, batch, spectrum, scratch, peaks)
            _meet(samples, n, batches.blocks[batch], state, leader, scratch, peaks)
            state.met[leader], work = turn + 1, work + len(scratch)
    return -1, work


@helper(forceinline=False)
def _meet(
    samples: np.ndarray,
    n: int,
    blocks: np.ndarray,
    state: _Standings,
    leader: int,
    uppers: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Measure each window of a batch that may be nearer than the leader's bound, the likeliest first."""
    bounds = state.bounds
    for _ in range(BLOCKS):
        lane = 0
        for other in range(BLOCKS):
            lane = other if peaks[other] > peaks[lane] else lane
        if peaks[lane] < _correlation(bounds[leader], n) or peaks[lane] == -np.inf:
            return
        peaks[lane], first, stop = -np.inf, blocks[lane, 0], blocks[lane, 1]
        likeliest, peak = first - 1, -np.inf  # for a literal -1, numba compiles each callee once more
        for place in range(first, stop):
            if uppers[(place - first) * BLOCKS + lane] > peak and abs(place - leader) >= n:
                likeliest, peak = place, uppers[(place - first) * BLOCKS + lane]
        if likeliest < first or peak < _correlation(bounds[leader], n):
            continue
        nearest, least = likeliest, squared_distance(samples, leader, likeliest, n)
        bar = _correlation(min(least, bounds[leader]), n)
        for place in range(first, stop):
            if uppers[(place - first) * BLOCKS + lane] >= bar and abs(place - leader) >= n:
                squared = squared_distance(samples, leader, place, n)
                if squared < least:
                    nearest, least = place, squared
                    bar = _correlation(min(least, bounds[leader]), n)
        if least < bounds[leader]:
            bounds[leader], state.nearest[leader] = least, nearest
        tighten_along(samples, bounds, leader, nearest, n, max(n, 64))


@helper
def _correlation(squared: float, n: int) -> float:
    """The correlation at that squared distance, less what float32 may lose of it."""
    return 1 - squared / (2 * n) - 1e-6
