"""Choosing a few events that stand for many."""

import numpy as np


def sampled(ids: np.ndarray, most: int) -> np.ndarray:
    """At steps of the golden ratio: a fixed stride could see only every other beat of a bigeminy."""
    places = np.arange(most) * (5**0.5 - 1) / 2 % 1 * len(ids)
    return ids if len(ids) <= most else ids[np.unique(places.astype(np.int64))]


def representatives(unlike: np.ndarray, count: int) -> list[int]:
    """Up to `count` columns with which the rows' least dissimilarities sum to little.

    That is facility location, solved greedily and then improved by one round of swaps.
    """

    def best_beside(others: list[int]) -> tuple[int, float]:
        served = unlike[:, others].min(axis=1, initial=unlike.max())
        gains = np.maximum(served[:, None] - unlike, 0).sum(axis=0, dtype=np.float64)
        return int(gains.argmax()), gains.max()

    chosen: list[int] = []
    while len(chosen) < count and (best := best_beside(chosen))[1] > 1e-5 * len(unlike):  # past rounding
        chosen.append(best[0])
    for place in range(len(chosen)):
        chosen[place] = best_beside(chosen[:place] + chosen[place + 1 :])[0]
    return chosen or [0]
