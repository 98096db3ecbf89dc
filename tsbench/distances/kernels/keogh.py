"""LB_Keogh (Keogh and Ratanamahatana, 2005), both ways round and over all channels.

Every value is matched with one of those in its band, and so costs at least its distance from their envelope.
The first values are matched with each other, and so are the last: there the envelope is the value itself.
"""

from functools import partial

import numpy as np

from tsbench.distances.kernels.rounding import filter_precision, rounding
from tsbench.distances.kernels.tiles import all_pairs
from tsbench.distances.parameters import Window, radius
from tsbench.distances.series import Series

_LEAST_SERIES = 100  # against fewer, shortening a query costs more than it saves


def keogh(queries: Series, train: Series, window: Window) -> np.ndarray:
    """For all pairs, a bound that no path's √Σ(x - y)² is below. With unequal lengths it ignores the band."""
    real, padded = filter_precision(queries, train, 2), not (queries.uniform and train.uniform)
    shorten = real is np.float32 and not padded and is_smooth(train)
    key = (real, train.longest if padded else radius(window, train.longest), shorten)
    x, y = (s.derived("envelopes", key, partial(_with_envelopes, s, *key)) for s in (queries, train))
    return all_pairs(x, y, rounding(real, queries, train, 2, plain=not shorten, end_to_end=True), padded)


def is_smooth(series: Series) -> bool:
    """Whether `shortened` pays: series are many and long, and it keeps 95% of what tells them apart."""

    def judge() -> bool:
        some = series.channels[:, :: len(series) // 16 + 1]
        some = some - some.mean(axis=1, keepdims=True)
        return bool((shortened(some) ** 2).sum() > 0.95 * (some**2).sum())

    large = len(series) >= _LEAST_SERIES and series.longest >= 128
    return large and series.uniform and series.derived("smooth", None, judge)


def shortened(rows: np.ndarray) -> np.ndarray:
    """Twice the mean of every four values. By convexity, no distance to a series or an envelope grows.

    The first and the last value stay as they are, since their envelopes are so narrow.
    """
    end = 1 + (rows.shape[-1] - 2) // 4 * 4
    pairs = rows[..., 1:end:2] + rows[..., 2:end:2]
    return np.concatenate([rows[..., :1], (pairs[..., ::2] + pairs[..., 1::2]) / 2, rows[..., end:]], axis=-1)


def _with_envelopes(series: Series, real: type, reach: int, shorten: bool) -> np.ndarray:
    """Three planes: the values, then the least and the greatest value within `reach` of each place.

    A series' channels stand end to end in each. A short series has its last value last, after its padding.
    """
    count, length, width = len(series), series.longest, series.channels.shape[2]
    planes: np.ndarray = np.empty((3, count, series.channel_count, length), real)
    values = planes[0]
    values[..., :width] = series.channels.swapaxes(0, 1)
    rows, ends = np.arange(count), series.lengths - 1
    last = values[rows, :, ends]
    if not series.uniform:
        np.copyto(values, last[..., None], where=np.arange(length) > ends[:, None, None])
    for envelope, extreme in zip(planes[1:], (np.minimum, np.maximum), strict=True):
        if reach >= length - 1:  # along a short last axis, NumPy reduces many times slower than this
            runs = extreme.reduceat(values.reshape(-1), np.arange(0, values.size, length))
            envelope[:] = runs.reshape(count, -1, 1)
        else:
            running, spare = np.empty((2, count, series.channel_count, length + 2 * reach), real)
            running[..., :reach], running[..., reach:] = values[..., :1], values[..., -1:]
            running[..., reach : reach + length], covered = values, 1
            while (shift := min(covered, 2 * reach + 1 - covered)) > 0:  # each pass doubles the span covered
                flat = running.reshape(-1)[: running.size - covered + 1]  # what spills over is cut off below
                extreme(flat[:-shift], flat[shift:], out=spare.reshape(-1)[: len(flat) - shift])
                running, spare, covered = spare, running, covered + shift
            envelope[:] = running[..., :length]
    planes[1:, ..., 0], planes[1:, ..., -1] = values[..., 0], last
    if not series.uniform:
        np.copyto(values[..., :-1], np.nan, where=np.arange(length - 1) >= ends[:, None, None])
    planes = planes.reshape(3, count, -1)
    return shortened(planes) if shorten else planes
