"""Squared distances between two windows of the same recordings: exact, and as bounds along a diagonal."""

import numpy as np

from tsbench.compiled.kernel import REORDER, helper
from tsbench.subsequence.distance import difference

#: Running sums are begun afresh before they can err by this share of a window's length.
MARGIN = 1e-9


@helper(fastmath=REORDER, forceinline=False)
def _sums(samples: np.ndarray, a: int, b: int, n: int) -> tuple[float, float, float, float, float]:
    """Σx, Σy, Σx², Σy² and Σxy, each window taken about its first sample."""
    xs, ys = samples[a : a + n], samples[b : b + n]
    x_sum = y_sum = xx = yy = xy = 0.0
    for i in range(n):
        x, y = difference(xs[i], xs[0]), difference(ys[i], ys[0])
        x_sum, y_sum, xx, yy, xy = x_sum + x, y_sum + y, xx + x * x, yy + y * y, xy + x * y
    return x_sum, y_sum, xx, yy, xy


@helper(forceinline=False)
def squared_distance(samples: np.ndarray, a: int, b: int, n: int) -> float:
    """Of two windows that are not flat. It has the same bits whichever comes first."""
    x_sum, y_sum, xx, yy, xy = _sums(samples, min(a, b), max(a, b), n)
    spread = np.sqrt(xx - x_sum * x_sum / n) * np.sqrt(yy - y_sum * y_sum / n)
    return max(2 * n * (1 - (xy - x_sum * y_sum / n) / spread), 0.0)


@helper(forceinline=False)
def tighten_along(samples: np.ndarray, bounds: np.ndarray, a: int, b: int, n: int, reach: int) -> None:
    """Lower `bounds` by the pairs (a + k, b + k) within `reach`: the neighbours of a match are good matches.

    A window whose bound is NaN does not exist.
    """
    back = 0
    while back < min(reach, a, b) and not np.isnan(bounds[a - back - 1] + bounds[b - back - 1]):
        back += 1
    x_pivot = y_pivot = x_sum = y_sum = xx = yy = xy = 0.0
    x_churn = y_churn = np.inf  # the sum of all that `xx` and `yy` have been, which bounds the errors
    share = 1 / n
    for k in range(-back, min(reach + 1, len(bounds) - max(a, b))):
        i, j = np.uintp(a + k), np.uintp(b + k)
        if np.isnan(bounds[i] + bounds[j]):
            break
        x_spread, y_spread = xx - x_sum * x_sum * share, yy - y_sum * y_sum * share
        if not (x_churn < 1e5 * x_spread and y_churn < 1e5 * y_spread):
            x_pivot, y_pivot = samples[i], samples[j]
            x_sum, y_sum, xx, yy, xy = _sums(samples, a + k, b + k, n)
            x_spread, y_spread, x_churn, y_churn = (
                xx - x_sum * x_sum * share,
                yy - y_sum * y_sum * share,
                xx,
                yy,
            )
        correlation = (xy - x_sum * y_sum * share) / (np.sqrt(x_spread) * np.sqrt(y_spread))
        squared = n * (2 + MARGIN - 2 * correlation)
        bounds[i], bounds[j] = min(bounds[i], squared), min(bounds[j], squared)
        x_out, y_out = samples[i] - x_pivot, samples[j] - y_pivot
        x_in, y_in = samples[i + np.uintp(n)] - x_pivot, samples[j + np.uintp(n)] - y_pivot
        x_churn, y_churn = x_churn + xx + x_in * x_in, y_churn + yy + y_in * y_in
        x_sum, y_sum = x_sum + (x_in - x_out), y_sum + (y_in - y_out)
        xx, yy = xx + (x_in * x_in - x_out * x_out), yy + (y_in * y_in - y_out * y_out)
        xy += x_in * y_in - x_out * y_out
