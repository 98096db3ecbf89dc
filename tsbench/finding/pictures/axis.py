"""A time axis that reads well over seconds or days."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from tsbench.finding.corpus import Corpus

_ROUND = {
    ("s", 1): (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    ("min", 60): (1, 2, 5, 10, 15, 30),
    ("h", 3600): (1, 2, 3, 6, 12, 24, 48, 168),
}
#: Round durations in seconds, ascending, each with its name.
DURATIONS = {step * size: f"{step} {unit}" for (unit, size), steps in _ROUND.items() for step in steps}


def positions(corpus: Corpus, ids: np.ndarray) -> np.ndarray:
    """Seconds from the start of each sample's record, or samples where there is no rate."""
    seconds = corpus.seconds(ids)
    return np.where(np.isnan(seconds), ids - corpus.offsets[corpus.channel_of(ids)], seconds)


def time_axis(
    axes: Axes, corpus: Corpus, channels: np.ndarray, low: float, high: float, ticks: int = 9
) -> str:
    """Set the limits and the ticks, which are written as a place's start is typed. Returns a label."""
    axes.set_xlim(low, high)
    if np.isnan(corpus.rates[channels]).any():
        axes.xaxis.set_major_locator(MaxNLocator(ticks - 2, integer=True))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        return "Sample in the record"
    least = (high - low) / ticks
    step = next((step for step in DURATIONS if step >= least > 0.5), None)
    axes.xaxis.set_major_locator(
        MultipleLocator(step) if step else MaxNLocator(ticks - 1, steps=[1, 2, 5, 10])
    )
    unit = "s" if high < 120 else "m:s" if high < 3600 else "h:m:s"
    digits = 0 if step else max(0, int(np.ceil(-np.log10(least))))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _elapsed(x, unit, digits)))
    label = f"Time in the record ({unit})"
    if len(set(corpus.records[channels])) == 1 and (
        clock := corpus.clock_times(corpus.offsets[channels[:1]])[0]
    ):
        label += f", which starts at {clock.replace('T', ' ').replace('.000', '')}"
    return label


def _elapsed(seconds: float, unit: str, digits: int) -> str:
    if unit == "s":
        return f"{seconds:.{digits}f}"
    minutes, rest = divmod(round(seconds, digits), 60)
    hours = f"{minutes // 60:.0f}:{minutes % 60:02.0f}" if unit == "h:m:s" else f"{minutes:.0f}"
    return f"{hours}:{rest:0{2 + digits + bool(digits)}.{digits}f}"
