"""The kernel of `bound.py`: a group's ranges, and what clamping both sides to the other's envelope costs."""

from typing import Any, NamedTuple

import numpy as np

from tsbench.compiled.kernel import REORDER, helper, kernel
from tsbench.compiled.vector import fill, lane_count, load, maximum, minimum, store
from tsbench.subsequence.distance import difference

_LANES = lane_count(np.float32)
#: Above 1 / deviation of any window that is not flat, and small enough that no product with it overflows.
_ANY_SCALE = 1e160


class Outline(NamedTuple):
    """A query, cut for groups of `size` windows. Its arrays are by channel, and then lows and highs."""

    size: int
    grain: int
    #: The band in columns, and the values that the first row has beyond `grain`.
    band: int
    head: int
    values: np.ndarray
    rows: np.ndarray
    #: The range of the values that each column may be paired with, and the same for each of its samples.
    envelopes: np.ndarray
    sample_envelopes: np.ndarray


@helper
def _low(a: Any, b: Any) -> Any:
    return a if a < b else b  # one instruction, as `min` is not


@helper
def _high(a: Any, b: Any) -> Any:
    return a if a > b else b


@helper
def _extremes(values: np.ndarray, first: int, stop: int) -> tuple[float, float]:
    low = high = values[np.uint64(first)]
    for i in range(first + 1, stop):
        low, high = _low(values[np.uint64(i)], low), _high(values[np.uint64(i)], high)
    return low, high


@helper
def _leeway(moments: np.ndarray, first: int, stop: int) -> tuple[float, float, float, float]:
    """The least and greatest mean of some windows, and of 1 / deviation, which is 0 for a flat one."""
    (low, high), (narrow, wide) = _extremes(moments[0], first, stop), _extremes(moments[1], first, stop)
    slack = 2.0**-50 * _high(abs(low), abs(high))  # far from zero, a mean is rounded coarsely
    if narrow > 0:
        return low - slack, high + slack, 1 / wide, 1 / narrow
    return low - slack, high + slack, 0.0, _ANY_SCALE if wide > 0 else 0.0


@helper
def _normalised(low: float, high: float, by: Any) -> tuple[float, float]:
    """The range of the samples from `low` to `high`, in all the windows that have this leeway."""
    bottom, top = difference(low, by[1]), difference(high, by[0])
    return _low(bottom * by[2], bottom * by[3]), _high(top * by[2], top * by[3])


@helper(fastmath=REORDER, forceinline=False)
def _samples_beyond(samples: np.ndarray, by: Any, lows: np.ndarray, highs: np.ndarray) -> float:
    total = 0.0
    for i in range(len(lows)):
        bottom, top = _normalised(samples[i], samples[i], by)
        excess = _high(_high(bottom - highs[i], lows[i] - top), 0.0)
        total += excess * excess
    return total


@helper(fastmath=REORDER, forceinline=False)
def _values_beyond(values: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> Any:
    total = np.float32(0)
    for i in range(len(values)):
        excess = values[i] - _low(_high(values[i], lows[i]), highs[i])
        total += excess * excess
    return total


@helper
def _repeat(value: Any, target: np.ndarray, first: int, stop: int) -> None:
    """It may write up to a vector past `stop`."""
    for at in range(first, stop, _LANES):
        store(target, at, fill(value, _LANES))


@helper
def _runs(samples: Any, first: int, count: int, grain: int, kept: Any, state: Any) -> tuple[Any, Any]:
    """The lows and highs of `count` runs of samples. Most are `kept` from the group before.

    `state` holds where the kept runs begin, and how many there are.
    """
    origin, known = state[0], state[1]
    skip = (first - origin) // grain
    if first != origin + skip * grain or not 0 <= skip <= _low(known, kept.shape[1] - count):
        origin, known, skip = first, 0, 0
    for run in range(known, skip + count):
        kept[0, run], kept[1, run] = _extremes(samples, origin + run * grain, origin + (run + 1) * grain)
    state[0], state[1] = origin, _high(known, skip + count)
    return kept[0, skip : skip + count], kept[1, skip : skip + count]


@helper
def _clamp_columns(lows: Any, highs: Any, ends: Any, by: Any, envelope: Any, bottoms: Any, tops: Any) -> None:
    """Normalise the runs, with `ends` in place of the first and the last, and clamp them to the envelope."""
    for k in range(len(lows)):
        bottoms[k], tops[k] = _normalised(lows[k], highs[k], by)
    bottoms[0], tops[0] = _normalised(ends[0][0], ends[0][1], by)
    bottoms[-1], tops[-1] = _normalised(ends[1][0], ends[1][1], by)
    for side in (bottoms, tops):
        for k in range(len(lows)):
            side[k] = _low(_high(side[k], envelope[0, k]), envelope[1, k])


@helper
def _envelope(bottoms: Any, tops: Any, band: int, floor: Any, ceiling: Any) -> None:
    """The range of the columns that each row may be paired with."""
    count, covered = len(bottoms), np.int64(1)
    for columns, padded in ((bottoms, floor), (tops, ceiling)):
        _repeat(columns[0], padded, np.int64(0), band)
        for k in range(count):
            padded[np.uint64(band + k)] = columns[k]
        _repeat(columns[-1], padded, band + count, count + 2 * band)
    while covered < 2 * band + 1:  # each pass doubles the span covered
        shift = _low(covered, 2 * band + 1 - covered)
        covered += shift
        for k in range(0, count + 2 * band + 1 - covered, _LANES):
            store(floor, k, minimum(load(floor, k, _LANES), load(floor, k + shift, _LANES)))
            store(ceiling, k, maximum(load(ceiling, k, _LANES), load(ceiling, k + shift, _LANES)))


@helper
def _spread(by_row: np.ndarray, head: int, grain: int, count: int, by_value: np.ndarray) -> None:
    """Give each of the query's values what its row has. The first and the last rows are longer."""
    for k in range(count):
        stop = head + (k + 1) * grain if k + 1 < count else len(by_value) - _LANES
        _repeat(by_row[k], by_value, head + k * grain if k else 0, stop)


def room_for(outline: Outline) -> tuple[np.ndarray, ...]:
    """The `work` of `clamp_groups`."""
    (channels, n), count = outline.values.shape, outline.rows.shape[2]
    by_row = np.zeros((2, count + 2 * outline.band + 2 * _LANES), np.float32)
    kept, states = np.empty((channels, 2, 8 * count)), np.zeros((channels, 2), np.int64)
    return kept, states, by_row, np.empty((2, n + _LANES), np.float32)


@kernel
def clamp_groups(
    samples: Any,
    groups: Any,
    first: int,
    fields: Any,
    cutoff: float,
    totals: Any,
    planes: Any,
    chosen: Any,
    work: Any,
) -> tuple[int, int]:
    """Set the `totals` of groups from number `first` on, until `chosen` is full of those within the cutoff.

    `planes` gets the rows and the columns of the chosen. Returns the next group, and how many were chosen.
    """
    outline, (starts, places, sizes, moments), (kept, states, by_row, by_value) = (
        Outline(*fields),
        groups,
        work,
    )
    count, grain, floor, ceiling = outline.rows.shape[2], outline.grain, by_row[0], by_row[1]
    group, used = first, np.int64(0)
    while group < len(totals) and used < len(chosen):
        total = 0.0
        for channel in range(len(starts)):
            start, place = starts[channel, group], places[group]
            by, fine = (
                _leeway(moments[channel], place, place + sizes[group]),
                outline.sample_envelopes[channel],
            )
            shared, stop = start + outline.size - 1, start + sizes[group] - 1 + outline.values.shape[1]
            total += _samples_beyond(samples[shared:], by, fine[0], fine[1])
            if total > cutoff:
                break
            lows, highs = _runs(samples, shared, count, grain, kept[channel], states[channel])
            ends = (
                _extremes(samples, start, shared + grain),
                _extremes(samples, shared + (count - 1) * grain, stop),
            )
            bottoms, tops = planes[1, 2 * channel, used], planes[1, 2 * channel + 1, used]
            _clamp_columns(lows, highs, ends, by, outline.envelopes[channel], bottoms, tops)
            _envelope(bottoms, tops, outline.band, floor, ceiling)
            for side in range(2):
                _spread(by_row[side], outline.head, grain, count, by_value[side])
            total += _values_beyond(outline.values[channel], by_value[0], by_value[1])
            if total > cutoff:
                break
            for side in range(2):
                source, target = outline.rows[channel, side], planes[0, 2 * channel + side, used]
                for k in range(count):
                    target[k] = _low(_high(source[k], floor[k]), ceiling[k])
        totals[group], chosen[used] = total if total <= cutoff else np.inf, group
        group, used = group + 1, used + (total <= cutoff)
    return group, int(used)
