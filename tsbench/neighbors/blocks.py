"""Split the queries into blocks: small enough for the cache and for Ctrl-C, large enough to fill lanes."""

from collections.abc import Callable
from typing import TypeVar

from tsbench.compiled.threads import core_count, thread_map
from tsbench.distances.series import Series

Result = TypeVar("Result")

_MOST_PAIRS = 1 << 17
_MOST_VALUES = 1 << 19
_MOST_WORK = 2e10  # operations: about a second without any pruning
_LEAST_WORK = 1e7  # below this, another thread costs more than it saves


def _split(queries: int, train: int, length: int, cost: float, work: float, threads: int) -> list[slice]:
    rows = min(max(_MOST_PAIRS // train, 8), max(_MOST_VALUES // length, 32), _MOST_WORK / (train * cost))
    pieces = max(queries / rows, min(4 * threads, work / (50 * _LEAST_WORK)))
    pieces = -(-pieces // threads) * threads
    size = int(-(-queries // pieces))
    size += -size % 8 if size > 4 else 0
    return [slice(start, min(start + size, queries)) for start in range(0, queries, size)]


def map_blocks(
    compute: Callable[[slice], Result], queries: Series, train: Series, cost: float, jobs: int | None
) -> list[Result]:
    """`compute` of each block of queries, in order. `cost` is the work for one pair."""
    threads, work = core_count(jobs), len(queries) * len(train) * (cost + 30)
    if work < _LEAST_WORK:
        return [compute(slice(0, len(queries)))]
    return thread_map(compute, _split(len(queries), len(train), train.longest, cost, work, threads), jobs)
