"""The anchor of a window: the instant in it that counts as its event, such as a heartbeat's peak."""

from functools import lru_cache

import numpy as np

from tsbench.distances.kernels.normalise import normalise
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.windows import windows_in

#: Two examples share a feature if they correlate this well around it, over enough samples to mean something.
_ALIKE, _SHORTEST = 0.8, 8


def _peaked(values: np.ndarray) -> int:
    """Of several channels, the one that goes farthest from its mean."""
    return int(np.abs(normalise(values)).max(axis=1).argmax()) if values.ndim > 1 else 0


def salient(values: np.ndarray) -> int:
    """A window's sharpest peak or corner, with a preference for its middle.

    Taking away a moving average leaves what is quick, so neither drift nor a slow wave wins.
    """
    values = np.atleast_2d(values)[_peaked(values)]
    n = len(values)
    shape, reach = normalise(values), max(1, n // 12)
    if not shape.any():
        return n // 2
    sums = shape.take(np.arange(-reach - 1, n + reach), mode="clip").cumsum()
    quick = shape - (sums[2 * reach + 1 :] - sums[:n]) / (2 * reach + 1)
    return int((quick**2 * _preference(n)).argmax())


@lru_cache(maxsize=8)
def _preference(n: int) -> np.ndarray:
    return np.sin(np.pi * np.arange(1, n + 1) / (n + 1))


def same_instant(known: np.ndarray, anchor: int, other: np.ndarray) -> int | None:
    """Where `other` has the feature that `known` has at `anchor`. None if it has nothing like it."""
    known, other = (np.atleast_2d(values)[_peaked(known)] for values in (known, other))
    for reach in (len(known) // 4, len(known) // 8):  # near an end of `other`, only the shorter piece fits
        first = max(0, anchor - reach)
        piece = normalise(known[first : anchor + reach + 1])
        if _SHORTEST <= len(piece) <= len(other):
            windows = windows_in(np.ascontiguousarray(other), np.array([[0, len(other)]]), len(piece))
            starts, distances = Scan(windows).within(piece, np.sqrt(2 * len(piece) * (1 - _ALIKE)), 1)
            if len(starts):
                return int(starts[distances.argmin()]) + anchor - first
    return None
