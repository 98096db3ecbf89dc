"""The length at which a signal repeats itself, if it does."""

import numpy as np

from tsbench.discovery.peaks import averaged

_PIECES, _PIECE = 48, 2**14
#: A lag counts if the autocorrelation rises to it by this much. Noise stays far below.
_LEAST_RISE = 0.15
#: The first lag with this share of the greatest rise is the period. Its multiples may rise a little more.
_NEARLY = 0.6
#: A wave comes in bursts if its size deviates by this share of its mean.
_BURSTS = 0.6


def period_of(samples: np.ndarray, runs: np.ndarray) -> int | None:
    """In samples: the median over pieces from all over the runs. None if under a third of them repeat."""
    size = min(_PIECE, int(np.diff(runs).max()))
    starts = np.concatenate([np.arange(first, stop - size + 1, size) for first, stop in runs])
    starts = starts[np.linspace(0, len(starts) - 1, min(len(starts), _PIECES)).astype(np.int64)]
    lags = [lag for start in starts if (lag := _lag(samples[start : start + size].astype(np.float64)))]
    return int(np.median(lags)) if 3 * len(lags) >= len(starts) else None


def _lag(values: np.ndarray) -> int | None:
    """The values show the period of a slow wave, and their slopes that of a spike, through any drift.

    A band-pass filter makes a spike ring. So where a wave comes in regular bursts, theirs is the period.
    """
    if len(values) < 16:
        return None
    slopes = np.abs(np.diff(values, append=values[-1]))
    if not (lag := _first_summit((_autocorrelation(values) + _autocorrelation(np.sqrt(slopes))) / 2)):
        return None
    size = np.sqrt(averaged((slopes / slopes.max()) ** 2, lag))
    bursts = _first_summit(_autocorrelation(size)) if size.std() > _BURSTS * size.mean() else None
    return bursts if bursts and bursts > 2 * lag else lag


def _first_summit(correlations: np.ndarray) -> int | None:
    most = len(correlations)
    # Averaging over a twelfth of each lag to either side forgives an uneven pace.
    lags, sums = np.arange(most), np.r_[0, correlations.cumsum()]
    low, high = lags - lags // 12, np.minimum(lags + lags // 12 + 1, most)
    smooth = (sums[high] - sums[low]) / (high - low)
    rise = smooth - np.minimum.accumulate(smooth)
    summits = np.flatnonzero((rise[1:-1] > rise[:-2]) & (rise[1:-1] >= rise[2:])) + 1
    if not len(summits) or rise[summits].max() < _LEAST_RISE:
        return None
    first = summits[(rise[summits] >= _NEARLY * rise[summits].max()).argmax()]
    return int(low[first] + correlations[low[first] : high[first]].argmax())


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    spectrum = np.fft.rfft(centred / (np.abs(centred).max() or 1), 2 * len(values))
    sums = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values) // 4]
    return sums / (sums[0] or 1)
