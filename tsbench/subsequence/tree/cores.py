"""The index holds one core for each group of consecutive windows: samples that all of the group contain.

    phase 0   . . . . . . . . . . .
    phase 1     . . . . . . . . . . .
    phase 2       . . . . . . . . . . .
    the core      |_______________|

So a query has a core v of its own for each phase. If a normalised window x correlates with the query q by
ρ > 0, then ‖q − ρx‖² = n (1 − ρ²). Leaving out samples and fitting them anew can only lessen that. So where
the two cores correlate by c, ‖v − mean‖² (1 − c²) ≤ n (1 − ρ²), which puts a floor under c.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tsbench.subsequence.windows import Windows, covered

MAX_STRIDE = 8


def stride_of(length: int) -> int:
    """The windows in a group. A shorter window changes more from one phase to the next."""
    return max(1, min(MAX_STRIDE, round(math.sqrt(length / 8))))


def core_length(length: int) -> int:
    """A whole number of strides."""
    stride = stride_of(length)
    return (length - stride + 1) // stride * stride


def in_whole_groups(windows: Windows) -> Windows:
    """With each span lengthened to a whole number of groups. No two of them overlap."""
    stride = stride_of(windows.length)
    spans = covered(windows.spans + np.array([0, stride - 1]))
    spans[:, 1] -= (spans[:, 1] - spans[:, 0]) % stride
    return replace(windows, spans=spans)


@lru_cache(maxsize=4)
def _places(stride: int, length: int) -> np.ndarray:
    return np.arange(stride)[::-1, None] + np.arange(length)


class QueryCores:
    """The cores of a normalised query, in the order of their phases."""

    def __init__(self, query: np.ndarray) -> None:
        self._n, self.length, self.stride = len(query), core_length(len(query)), stride_of(len(query))
        shifted = query.take(_places(self.stride, self.length))
        centred = shifted - shifted.sum(axis=1, keepdims=True) / self.length
        energies = (centred * centred).sum(axis=1) + 1e-100
        self._weakest = min(energies.tolist())
        #: Normalised, one in each row.
        self.values = centred * np.sqrt(self.length / energies)[:, None]

    def least_correlation(self, radius: float) -> float:
        """That of the core of any window within `radius`. It is at most 0.5 if a flat window is within it."""
        correlation = 1 - min(radius / math.sqrt(2 * self._n), 1) ** 2
        misfit = self._n * (1 - correlation**2 + 1e-7)  # the last term is for rounding
        return math.sqrt(1 - misfit / self._weakest) if misfit < self._weakest else -math.inf
