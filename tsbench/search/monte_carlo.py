"""The search methods of Woodbridge et al. (2012), and the exact ones that they are scored against."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.errors import UsageError, unknown_name
from tsbench.search.distance import Hits, measure, normalise
from tsbench.search.lsh_tables import LshIndex
from tsbench.search.sampling import copies, reach, sample
from tsbench.search.windows import Windows

MAX_COPIES = 10_000
MAX_COPY_SAMPLES = 10**8
MAX_SIGMA = 10

_THREADED_SAMPLES = 2**22  # less work than this is done before another thread has woken
_STRICT_CELLS = 2**18


@dataclass(frozen=True)
class Method:
    name: str
    #: Its candidates come from the LSH index, and not from all windows.
    hashed: bool
    #: It looks up m random copies in the place of the query.
    randomised: bool
    #: The sampling rule decides what it keeps, and not the radius.
    sampled: bool


METHODS = {
    method.name: method
    for method in (
        Method("lsh", hashed=True, randomised=False, sampled=False),
        Method("lsh-sampled", hashed=True, randomised=False, sampled=True),
        Method("mc", hashed=True, randomised=True, sampled=True),
        Method("mc-strict", hashed=True, randomised=True, sampled=False),
        Method("exact", hashed=False, randomised=False, sampled=False),
        Method("exact-sampled", hashed=False, randomised=False, sampled=True),
    )
}


def method_named(name: str) -> Method:
    if (method := METHODS.get(str(name).lower())) is None:
        raise unknown_name("method", str(name), METHODS)
    return method


def check_randomisation(m: object, sigma: object, length: int) -> None:
    most = min(MAX_COPIES, MAX_COPY_SAMPLES // length)
    if not isinstance(m, Integral) or not 1 <= int(m) <= most:
        raise UsageError(f"m must be a whole number from 1 to {most:,}, not {m!r}.")
    if not isinstance(sigma, Real) or not 0 < float(sigma) <= MAX_SIGMA:
        raise UsageError(f"sigma must be above 0 and at most {MAX_SIGMA}, not {sigma!r}. The paper uses 0.1.")


def matches(
    index: Any,
    query: np.ndarray,
    method: str,
    radius: float,
    m: int = 25,
    sigma: float = 0.1,
    seed: int = 0,
    *,
    number: int = 0,
    jobs: int | None = None,
) -> Hits:
    """What `method` keeps for a normalised query, by ascending id, with trivial matches not yet merged.

    `index` is an `LshIndex` for a hashed method, and otherwise has an exact `within(query, radius, jobs)`.
    `number` tells apart the queries of one seed, so that each has its own copies and coins.
    """
    chosen, n = method_named(method), len(query)
    check_randomisation(m, sigma, n)
    limit = reach(n, radius, sigma) if chosen.sampled else radius
    if not chosen.hashed:
        hits = index.within(query, limit, jobs)
    else:
        vectors = copies(query, m, sigma, seed, number) if chosen.randomised else query[None]
        if chosen.randomised and not chosen.sampled:
            return _strict(index, query, vectors, radius, jobs)
        hits = _check(index.windows, index.members(index.buckets(vectors)), query, limit, jobs)
    return sample(hits, n, radius, sigma, seed, number) if chosen.sampled else hits


def _check(windows: Windows, ids: np.ndarray, query: np.ndarray, radius: float, jobs: int | None) -> Hits:
    """Measure each candidate against the original query: once, however many copies proposed it."""
    work, threads = len(ids) * len(query), core_count(jobs)
    if work < _THREADED_SAMPLES or threads == 1:
        return measure(windows, ids, query, radius)
    shares = np.array_split(ids, max(min(threads, 2 * work // _THREADED_SAMPLES), work >> 28))
    found = thread_map(lambda share: measure(windows, share, query, radius), shares, jobs)
    return np.concatenate([ids for ids, _ in found]), np.concatenate([distances for _, distances in found])


def _strict(index: LshIndex, query: np.ndarray, vectors: np.ndarray, radius: float, jobs: int | None) -> Hits:
    """The windows that collide with some copy and are within the radius of that same copy."""
    buckets, energies = index.buckets(vectors), (vectors * vectors).sum(axis=1)
    farthest = math.sqrt(((vectors - query) ** 2).sum(axis=1).max())
    ids, distances = _check(index.windows, index.members(buckets), query, radius + farthest, jobs)
    kept = np.zeros(len(ids), bool)
    batch = max(1, _STRICT_CELLS // max(vectors.shape))
    for start in range(0, len(ids), batch):
        rows = normalise(index.windows.values(ids[start : start + batch]))
        squared = (rows * rows).sum(axis=1)[:, None] + energies - 2 * rows @ vectors.T
        near, copy = np.divmod(np.flatnonzero(squared <= radius * radius), len(vectors))
        near += start
        kept[near[index.collide(buckets, copy, ids[near])]] = True
    return ids[kept], distances[kept]
