"""Examples and paces compete for events: the nearest is kept, and drops the others around it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.compiled.threads import thread_map
from tsbench.subsequence.distance import Hits
from tsbench.subsequence.selection import nearest_first
from tsbench.subsequence.windows import MAX_SAMPLES

#: Channels are decided in lots of about so many hits, which sort within the cache.
_HITS_AT_ONCE = 2**15


class Bid(NamedTuple):
    """An example's windows at one pace, by ascending id. It is judged by its distances times `scale`."""

    hits: Hits
    anchor: int
    scale: float
    #: Of two events that lie within the exclusions of both, the farther is dropped.
    exclusion: int


def winners(bids: Sequence[Bid], offsets: np.ndarray, top: int | None, jobs: int | None) -> list[Hits]:
    """The windows that each bid wins, `top` of them in all. `offsets` are the ids at which channels begin.

    A tie goes to the earlier event, and then to the earlier bid.
    """
    firsts = np.array([np.searchsorted(bid.hits[0], offsets) for bid in bids])
    channels = np.unique(firsts.sum(axis=0)[:-1] // _HITS_AT_ONCE, return_index=True)[1]
    cuts = pairwise(firsts[:, np.append(channels, -1)].T)
    parts = thread_map(lambda cut: _contest(bids, offsets, *cut), cuts, jobs)
    owners, rows, scaled = (np.concatenate(column) for column in zip(*parts, strict=True))
    if top is not None:
        owners, rows = (column[nearest_first(scaled)[:top]] for column in (owners, rows))
    shares = (np.sort(rows[owners == owner]) for owner in range(len(bids)))
    return [(bid.hits[0][won], bid.hits[1][won]) for bid, won in zip(bids, shares, strict=True)]


def at_half_exclusion(bids: Sequence[Bid], offsets: np.ndarray, jobs: int | None) -> np.ndarray:
    """The scaled distances of the winners then. The flank of a match is no second event, so dips compete."""
    halved = []
    for bid in bids:
        ids, distances = bid.hits
        dips = np.diff(distances, prepend=np.inf) < 0
        dips[1:] |= (apart := np.diff(ids) > 1)
        dips[:-1] &= apart | (np.diff(distances) >= 0)
        halved.append(bid._replace(hits=(ids[dips], distances[dips]), exclusion=bid.exclusion // 2))
    won = zip(bids, winners(halved, offsets, None, jobs), strict=True)
    return np.concatenate([distances * bid.scale for bid, (_, distances) in won])


def _contest(bids: Sequence[Bid], offsets: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> Any:
    """Of these rows of each bid, the winners: whose each is, its row there, and its scaled distance."""
    parts = [(bid, slice(*ends)) for bid, *ends in zip(bids, firsts, stops, strict=True)]
    events = np.concatenate([bid.hits[0][some] + bid.anchor for bid, some in parts])
    scaled = np.concatenate([bid.hits[1][some] * bid.scale for bid, some in parts])
    order = np.argsort(events, kind="stable")  # it merges the ascending parts
    reaches = np.repeat([bid.exclusion for bid in bids], stops - firsts)[order]
    ranking, events = nearest_first(scaled[order]), events[order]
    events += np.searchsorted(offsets, events, side="right") * (MAX_SAMPLES + 1)  # channels are out of reach
    count, ends = _take(events, reaches, ranking, np.zeros(len(events), bool)), np.cumsum(stops - firsts)
    kept = order[ranking[:count]]
    owners = np.searchsorted(ends, kept, side="right")
    return owners, kept + (stops - ends)[owners], scaled[kept]


@kernel
def _take(events: np.ndarray, reaches: np.ndarray, ranking: np.ndarray, dropped: np.ndarray) -> int:
    """Move those of the `ranking` that no earlier one drops to its front. The events ascend."""
    count = 0
    for row in ranking:
        if not dropped[row]:
            ranking[count], count = row, count + 1
            for step, end in ((-1, -1), (1, len(events))):
                for other in range(row + step, end, step):
                    gap = abs(events[other] - events[row])
                    if gap > reaches[row]:
                        break
                    dropped[other] |= gap <= reaches[other]
    return count
