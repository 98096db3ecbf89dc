"""The search methods of Woodbridge et al. (2012), and the exact ones that they are scored against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.errors import UsageError, unknown_name
from tsbench.subsequence.distance import Hits, measure
from tsbench.subsequence.lsh.defaults import BAND, COPIES, SIGMA
from tsbench.subsequence.lsh.sampling import coins, copies, copy_distance, keep_probability, reach

MAX_COPIES = 10_000
MAX_COPY_SAMPLES = 10**8
MAX_SIGMA = 10

_SHARE_COST = 2**21  # fewer operations than this are done before another thread has woken


@dataclass(frozen=True)
class SearchMethod:
    name: str
    #: Its candidates come from the LSH index, and not from all windows.
    hashed: bool
    #: It looks up m random copies in the place of the query.
    randomised: bool
    #: The sampling rule decides what it keeps, and not the radius.
    sampled: bool

    @property
    def strict(self) -> bool:
        """The paper's method before Section III-C: each copy prunes its own candidates."""
        return self.randomised and not self.sampled


METHODS = {
    method.name: method
    for method in (
        SearchMethod("lsh", hashed=True, randomised=False, sampled=False),
        SearchMethod("lsh-sampled", hashed=True, randomised=False, sampled=True),
        SearchMethod("mc", hashed=True, randomised=True, sampled=True),
        SearchMethod("mc-strict", hashed=True, randomised=True, sampled=False),
        SearchMethod("exact", hashed=False, randomised=False, sampled=False),
        SearchMethod("exact-sampled", hashed=False, randomised=False, sampled=True),
    )
}


def method_named(name: str) -> SearchMethod:
    if (method := METHODS.get(str(name).lower())) is None:
        raise unknown_name("method", str(name), METHODS)
    return method


def check_randomisation(m: object, sigma: object, length: int) -> None:
    most = min(MAX_COPIES, MAX_COPY_SAMPLES // length)
    if not isinstance(m, Integral) or not 1 <= int(m) <= most:
        raise UsageError(f"m must be a whole number from 1 to {most:,}, not {m!r}.")
    if not isinstance(sigma, Real) or not 0 < float(sigma) <= MAX_SIGMA:
        raise UsageError(f"sigma must be above 0 and at most {MAX_SIGMA}, not {sigma!r}. The paper uses 0.1.")


@dataclass(frozen=True, eq=False)
class Search:
    """A method's search for one normalised query."""

    query: np.ndarray
    method: SearchMethod
    radius: float
    m: int = COPIES
    sigma: float = SIGMA
    seed: int = 0
    rule: str = BAND
    #: It tells apart the queries of one seed, so that each has its own copies and coins.
    number: int = 0

    def __post_init__(self) -> None:
        check_randomisation(self.m, self.sigma, len(self.query))

    @cached_property
    def vectors(self) -> np.ndarray:
        """What is looked up in the index."""
        if not self.method.randomised:
            return self.query[None]
        return copies(self.query, self.m, self.sigma, self.seed, self.number)

    @property
    def limit(self) -> float:
        """The distance from the query beyond which nothing is kept."""
        if self.method.sampled:
            return reach(len(self.query), self.radius, self.sigma, self.rule)
        farthest = np.linalg.norm(self.vectors - self.query, axis=1).max() if self.method.strict else 0
        return self.radius + farthest

    def keeps(self, hits: Hits) -> np.ndarray:
        """Which candidates their distance allows. A strict method also needs them near a copy."""
        if not self.method.sampled:
            return hits[1] <= self.limit
        spread = copy_distance(len(self.query), self.sigma)
        chances = keep_probability(hits[1], self.radius, *spread, self.rule)
        return coins(hits[0], self.seed, self.number) < chances

    def matches(self, index: Any, jobs: int | None = None) -> Hits:
        """By ascending id, with trivial matches not yet merged.

        `index` is an `LshIndex` for a hashed method, and else has an exact `within(query, radius, jobs)`.
        """
        limit = self.limit
        if not self.method.hashed:
            hits = index.within(self.query, limit, jobs)
        else:  # each candidate is measured against the query itself: once, however many copies proposed it
            buckets, gauge = index.buckets(self.vectors), partial(measure, query=self.query, radius=limit)
            found = _in_shares(partial(gauge, index.windows), index.members(buckets), len(self.query), jobs)
            hits = np.concatenate([ids for ids, _ in found]), np.concatenate([d for _, d in found])
            if self.method.strict:
                near = partial(index.near_copy, buckets, self.vectors, radius=self.radius)
                return some_of(hits, np.concatenate(_in_shares(near, hits[0], self.vectors.size, jobs)))
        return some_of(hits, self.keeps(hits)) if self.method.sampled else hits


def some_of(hits: Hits, kept: np.ndarray) -> Hits:
    return hits[0][kept], hits[1][kept]


def _in_shares(work: Callable[[np.ndarray], Any], ids: np.ndarray, cost: int, jobs: int | None) -> list:
    """`work` on consecutive shares of the ids, each of which takes `cost` operations."""
    count = len(ids) * cost // _SHARE_COST
    if count < 2:
        return [work(ids)]
    return thread_map(work, np.array_split(ids, max(min(count, core_count(jobs)), count // 64)), jobs)
