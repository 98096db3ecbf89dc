"""The randomisation of a query, and the sampling rule that stands in for it (Eqs. 3 to 9, Section III-C).

The formula of III-C can be read in two ways. The `band` is Eq. 9, and the `bell` is the copies' own Gaussian.
"""

import math

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.subsequence.lsh.defaults import BAND

#: A coin is never below 2^-33. The chance to be kept is below that from so many σ past R + μ, or past μ.
_BAND_TAIL, _BELL_TAIL = 6.4, 6.8


def copy_distance(length: int, sigma: float) -> tuple[float, float]:
    """μ and σ of a copy's distance from its query, which is distributed as σr·χ(n)."""
    mean = math.sqrt(2) * math.exp(math.lgamma((length + 1) / 2) - math.lgamma(length / 2))
    return sigma * mean, sigma * math.sqrt(length - mean * mean)


def copies(query: np.ndarray, m: int, sigma: float, seed: int, number: int) -> np.ndarray:
    """The query plus N(0, σr²) at each point, m times. The first copies do not depend on m."""
    return query + sigma * np.random.default_rng([seed, 2, number]).standard_normal((m, len(query)))


def reach(length: int, radius: float, sigma: float, rule: str = BAND) -> float:
    """The distance beyond which the sampling rule keeps nothing."""
    mean, deviation = copy_distance(length, sigma)
    return mean + (radius + _BAND_TAIL * deviation if rule == BAND else _BELL_TAIL * deviation)


def keep_probability(
    distances: np.ndarray, radius: float, mean: float, deviation: float, rule: str = BAND
) -> np.ndarray:
    """The band, Φ((d+R−μ)/σ) − Φ((d−R−μ)/σ), is the chance that a copy's distance is within R of d.

    The bell is the density of that distance, N(μ, σ²), scaled to a peak of 1.
    """
    if rule == BAND:
        chances = np.array(distances, np.float64)
        _band(chances, float(radius), mean, deviation)
        return chances
    return np.exp(-(np.minimum(np.abs(distances - mean) / deviation, 30) ** 2) / 2)


def coins(ids: np.ndarray, seed: int, number: int) -> np.ndarray:
    """Uniform in (0, 1). A coin depends on the seed, the query's number and the id alone."""
    stream = np.random.SeedSequence([seed, 3, number]).generate_state(1, np.uint64)[0]
    _toss(ids, stream, tossed := np.empty(len(ids)))
    return tossed


@helper
def _upper_tail(z: float) -> float:
    if abs(z) > 9:  # 0 or 1 to within 1e-19, and most hits are here
        return 1.0 * (z < 0)
    return math.erfc(z / math.sqrt(2)) / 2


@kernel
def _band(values: np.ndarray, radius: float, mean: float, deviation: float) -> None:
    """Turn distances into chances."""
    for i in range(len(values)):
        low, high = (values[i] - radius - mean) / deviation, (values[i] + radius - mean) / deviation
        values[i] = _upper_tail(low) - _upper_tail(high)


@kernel
def _toss(ids: np.ndarray, stream: np.uint64, tossed: np.ndarray) -> None:
    """The output of the SplitMix64 generator at each id's place in the stream."""
    for i in range(len(ids)):
        x = stream + np.uint64(ids[i]) * np.uint64(0x9E3779B97F4A7C15)
        x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        tossed[i] = (np.float64(x >> np.uint64(32)) + 0.5) / 2.0**32
