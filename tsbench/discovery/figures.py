"""The figures of `discover`: each shape over its events, and each unusual stretch in its surroundings."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from tsbench.discovery.survey import Survey
from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.corpus import Corpus
from tsbench.finding.pictures.axis import positions, time_axis
from tsbench.finding.pictures.colors import colors_of
from tsbench.finding.pictures.strips import draw_strip
from tsbench.output.canvas import COLORS, figure, shortened

#: The tables have all of them.
PICTURED = 20
_ABREAST, _OVERLAID = 5, 40


def plot_shapes(corpus: Corpus, survey: Survey, labels: list[str], stem: Path) -> None:
    shown, colors = list(survey.shapes.items())[:PICTURED], colors_of(corpus, survey.kinds)
    rows, fs = -(-len(shown) // _ABREAST), corpus.rates[survey.channels[0]]
    with figure(stem, (12, 0.4 + 2 * rows)) as canvas:
        grid = canvas.subplots(rows, _ABREAST, sharey=True, squeeze=False).ravel()
        for axes, (rank, shape), text in zip(grid, shown, labels, strict=False):
            times = (np.arange(survey.length) - shape.anchor) / (1 if np.isnan(fs) else fs)
            some = shape.ids[np.unique(np.linspace(0, len(shape.ids) - 1, _OVERLAID).astype(int))]
            own, *others = (_window(corpus, start, survey.length) for start in (shape.exemplar, *some))
            lines = [np.c_[times, values] for values in others]
            axes.add_collection(LineCollection(lines, color="0.55", linewidth=0.4, alpha=0.45))
            axes.plot(times, own, color=colors[f"shape {rank}"], linewidth=1.8)
            label = f", annotated {shortened(text, 10)}" if text else ""
            axes.set_title(f"Shape {rank}: {len(shape.ids):,}{label}", loc="left", fontsize=9)
        for axes in grid[len(shown) :]:
            axes.remove()
        canvas.supxlabel(f"{'Samples' if np.isnan(fs) else 'Seconds'} from the event", fontsize=9)
        canvas.supylabel("Standard deviations", fontsize=9)


def plot_unusual(corpus: Corpus, survey: Survey, stem: Path) -> None:
    shown, colors = list(survey.unusual.items())[:PICTURED], colors_of(corpus, survey.kinds)
    with figure(stem, (12, 0.3 + 1.5 * len(shown))) as canvas:
        grid = canvas.subplots(len(shown), 2, width_ratios=(4, 1), squeeze=False)
        for (wide, close), (rank, stretch) in zip(grid, shown, strict=True):
            channel, reach = corpus.channel_of(np.array([stretch.id])), 5 * max(stretch.length, survey.length)
            limits = corpus.offsets[channel[0] : channel[0] + 2]
            first, stop = np.clip([stretch.id - reach, stretch.id + stretch.length + reach], *limits)
            draw_strip(wide, corpus, first, stop, colors)
            low, begin, end, high = positions(
                corpus, np.array([first, stretch.id, stretch.id + stretch.length - 1, stop - 1])
            )
            wide.axvspan(begin, end, color=COLORS[1], alpha=0.2, linewidth=0)
            unit = time_axis(wide, corpus, channel, low, max(high, low + 1e-3))
            wide.set_title(
                f"{rank}. Record {shortened(corpus.records[channel[0]], 40)}", loc="left", fontsize=9
            )
            close.plot(_window(corpus, stretch.neighbor, stretch.length), color="0.55", linewidth=0.9)
            close.plot(_window(corpus, stretch.id, stretch.length), color=COLORS[1], linewidth=1.2)
            close.set_title(f"At {stretch.distance:.3g} from its nearest", loc="left", fontsize=9)
            close.set_yticks([])
        grid[-1, 0].set_xlabel(unit.partition(" (")[0].partition(",")[0])
        grid[-1, 1].set_xlabel("Sample in the stretch")


def _window(corpus: Corpus, start: int, length: int) -> np.ndarray:
    return normalise(corpus.samples[start : start + length])
