"""A scorer of all the queries at once, whose pairs are spread over the threads.

A search that shares what it learns between queries cannot give each thread a block of them.
"""

from collections.abc import Callable

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.distances.measure import Measure, Scorer
from tsbench.distances.series import Series
from tsbench.neighbors.bar import PairBar

_LEAST_WORK = 1e8  # operations before pruning. Below this, another thread costs more than it saves
_MOST_PAIRS = 1 << 15  # in a piece, whose arrays then stay in the cache


class Spread(Scorer):
    def __init__(self, measure: Measure, queries: Series, train: Series, jobs: int | None) -> None:
        super().__init__(queries, train)
        self._scorer, self._threads = measure.formula.bind(queries, train), core_count(jobs)
        self._cost = (measure.cost(train.longest) + 30) * train.channel_count

    @property
    def screens(self) -> bool:
        return self._scorer.screens

    def bounds(self) -> np.ndarray:
        return self._scorer.bounds()

    def guide(self, bounds: np.ndarray) -> np.ndarray:
        return self._scorer.guide(bounds)

    def ceiling(self, q: np.ndarray, t: np.ndarray, screened: np.ndarray) -> np.ndarray:
        return self._scorer.ceiling(q, t, screened)

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        return self._spread(self._scorer.exact, q, t, *([] if cutoffs is None else [cutoffs]))

    def screen(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        return self._spread(self._scorer.screen, q, t, cutoffs)

    def _spread(self, score: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
        count = len(columns[0])
        if count * self._cost < _LEAST_WORK:
            return score(*columns)
        # Pairs differ in cost, so each thread but a lone one gets several pieces.
        pieces = min(4 * self._threads - 3, int(2 * count * self._cost / _LEAST_WORK))
        size = min(-(-count // (8 * pieces)) * 8, _MOST_PAIRS)

        def piece(start: int) -> np.ndarray:
            return score(*(column[start : start + size] for column in columns))

        def watch(swept: np.ndarray) -> None:
            if bar.due:
                bar.show(min(int(np.minimum(swept / self.train.channel_count, size).sum()), count))

        with PairBar(count) as bar:
            return np.concatenate(thread_map(piece, range(0, count, size), self._threads, watch))
