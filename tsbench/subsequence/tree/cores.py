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


class QueryCores:
    """The cores of a normalised query, in the order of their phases."""

    def __init__(self, query: np.ndarray) -> None:
        self._n, self.length, self.stride = len(query), core_length(len(query)), stride_of(len(query))
        self._starts = np.arange(self.stride)[::-1, None]
        self._totals = np.zeros((2, len(query) + 1))
        np.cumsum((query, query * query), axis=1, out=self._totals[:, 1:])
        sums, squares = self._totals[:, self._starts + self.length] - self._totals[:, self._starts]
        self._means = sums / self.length
        energies = np.maximum(squares - sums * self._means, 1e-9)
        self._scales, self._weakest = np.sqrt(self.length / energies), float(energies.min())

    def sums(self, edges: np.ndarray) -> np.ndarray:
        """A row for each core, normalised: its sums from each of these offsets to the next."""
        totals = self._totals[0][self._starts + edges] - self._means * edges
        return (totals[:, 1:] - totals[:, :-1]) * self._scales

    def least_correlation(self, radius: float) -> float:
        """That of the core of any window within `radius`. It is at most 0.5 if a flat window is within it."""
        correlation = 1 - min(radius / math.sqrt(2 * self._n), 1) ** 2
        misfit = self._n * (1 - correlation**2 + 1e-7)  # the last term is for rounding
        return math.sqrt(1 - misfit / self._weakest) if misfit < self._weakest else -math.inf
