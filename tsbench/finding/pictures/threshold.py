"""The figure from which to choose a threshold: what lies well inside it, just inside it and just outside."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.corpus import Corpus
from tsbench.finding.finder import Answer
from tsbench.finding.patterns.joined import ids_in_channels
from tsbench.finding.pictures.colors import GREY, Layer, by_frequency
from tsbench.finding.pictures.places import tally
from tsbench.finding.queries import Query
from tsbench.output.canvas import COLORS, figure, shortened

_SHAPES, _EXAMPLES, _NAMES, _BINS = 30, 10, 6, 50


def plot_threshold(
    corpus: Corpus, wider: Answer, hits: int, threshold: float, colors: Mapping[str, str], stem: Path
) -> None:
    """`wider` begins with the `hits`, and goes on with what thresholds past this distance would add."""
    names = list(dict.fromkeys(query.example for query in wider.queries))
    shown, examples = names[:_NAMES], wider.table["example"].to_numpy(object)
    distances, labels = wider.table["distance"].to_numpy(), wider.table["label"].to_numpy(object)
    farthest = distances.max(initial=threshold) or 1
    with figure(stem, (13, 0.2 + min(2.4 + 0.8 * wider.queries[0].channel_count, 9) * len(shown))) as canvas:
        for name, part in zip(shown, canvas.subfigures(len(shown), squeeze=False)[:, 0], strict=True):
            rows = np.flatnonzero(examples == name)
            inside, outside = rows[rows < hits], rows[rows >= hits]
            queries = [query for query in wider.queries if query.example == name]
            layers = by_frequency(labels[rows], colors, colors[name] if name else COLORS[0])
            tints = np.empty(len(wider.table), object)
            for _, color, members in layers:
                tints[rows[members]] = color
            panels = part.subplots(1, 4, width_ratios=[1, 1, 1, 1.5])
            count = min(_SHAPES, -(-len(inside) // 2))
            groups = {
                "Nearest": inside[:count],
                "Farthest": inside[count:][-_SHAPES:],
                "Next, left out": outside[: count or _SHAPES],
            }
            for axes, (title, group) in zip(panels, groups.items(), strict=False):
                _draw_shapes(axes, corpus, wider, group, tints[group], queries)
                axes.set_title(_span(title, distances[group]), fontsize=9)
                if axes is not panels[0]:
                    axes.sharey(panels[0])
            panels[0].autoscale_view()
            panels[0].set_ylabel("Value (z-normalised)")
            _draw_histogram(panels[3], distances[rows], rows < hits, layers, threshold, farthest)
            _mark_correlations(panels[3], farthest, wider.size)
            if layers[0][0]:
                part.legend(loc="outside lower right", ncols=len(layers), handlelength=1)
            drawn = "query" if not name else "example" + "s" * (len(queries) > 1)
            title = tally(name or queries[0].name, len(inside), bool(name)) + f", with the {drawn} in black"
            if len(names) > _NAMES and name == shown[0]:
                title += f" (the first {_NAMES} of {len(names):,} names)"
            part.suptitle(title, x=0.005, ha="left", weight="bold")


def _draw_shapes(
    axes: Axes, corpus: Corpus, answer: Answer, rows: np.ndarray, colors: np.ndarray, queries: list[Query]
) -> None:
    """With their events at 0 and at the query's pace. Each further channel stands below the one before."""
    timed, lines = not np.isnan(queries[0].fs), []
    count = queries[0].channel_count
    floors = -np.arange(count) * 1.1 * max(np.ptp(query.values) for query in queries)
    stretches = answer.table["stretch"].to_numpy()[rows]
    for start, length, event, stretch in zip(
        answer.ids[rows], answer.lengths[rows], answer.events[rows], stretches, strict=True
    ):
        fs = corpus.rates[corpus.channel_of(start)] if timed else 1
        times = (np.arange(length) + start - event) / (fs * stretch)
        for first, floor in zip(ids_in_channels(corpus, np.array([start]))[:, 0], floors, strict=True):
            lines.append(np.c_[times, normalise(corpus.samples[first : first + length]) + floor])
    tints = list(np.repeat(colors, count)) or GREY
    axes.add_collection(LineCollection(lines, colors=tints, linewidths=0.7, alpha=0.6))
    for query in queries[:_EXAMPLES]:
        times = (np.arange(query.length) - query.anchor) / (query.fs if timed else 1)
        axes.plot(times, query.values.T + floors, "k", linewidth=1.4 if len(queries) == 1 else 0.7)
    if count > 1:
        names = queries[0].joined or range(1, count + 1)
        axes.set_yticks(floors, [shortened(str(name), 12) for name in names])
    paced = ",\nat the query's pace" * bool((answer.table["stretch"] != 1).any())
    axes.set_xlabel(("Time from the event (s)" if timed else "Samples from the event") + paced)


def _draw_histogram(
    axes: Axes,
    distances: np.ndarray,
    kept: np.ndarray,
    layers: list[Layer],
    threshold: float,
    farthest: float,
) -> None:
    """An edge of the bins lies on the threshold, and what is beyond it is pale."""
    width = farthest / _BINS
    before = int(np.ceil(threshold / width))
    edges = threshold + width * np.arange(-before - 1, _BINS - before + 3)
    steps = np.ceil((distances - threshold) / width).astype(int)
    bins = np.clip(np.where(kept, np.minimum(steps, 0), np.maximum(steps, 1)) + before, 0, len(edges) - 2)
    floor = np.zeros(len(edges) - 1)
    for name, color, members in layers:
        top, count = floor + np.bincount(bins[members], minlength=len(floor)), int((members & kept).sum())
        key = f"{name}: {count:,} kept" if name else None
        axes.stairs(top, edges, baseline=floor, fill=True, color=color, linewidth=0, label=key)
        floor = top
    axes.axvspan(threshold, edges[-1], color="w", alpha=0.55, linewidth=0)
    axes.axvline(threshold, color="k", linestyle="dashed", linewidth=1)
    axes.set(
        xlim=(0, farthest * 1.02), ylim=(0, max(1, floor.max()) * 1.05), xlabel="Distance", ylabel="Count"
    )
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _mark_correlations(axes: Axes, farthest: float, length: int) -> None:
    """Above the distances, those round correlations that are far enough apart to be written."""
    marks: dict[float, float] = {}
    for value in (0.9, 0.95, 0.8, 0.99, 0.7, 0.5, 0.98, 0.85, 0.6, 0.25, 0.999, 0.995, 0.998, 0.9999):
        distance = np.sqrt(2 * length * (1 - value))
        if farthest / 12 < distance <= farthest * 1.02 and all(
            abs(distance - other) > farthest / 9 for other in marks.values()
        ):
            marks[value] = distance
    above = axes.secondary_xaxis("top", xlabel="Correlation")
    above.set_xticks(list(marks.values()), [f"{value:g}".removeprefix("0") for value in marks])


def _span(title: str, distances: np.ndarray) -> str:
    if not len(distances):
        return f"{title}: none"
    return f"{title}: {len(distances)} at {distances[0]:.3g}" + f" to {distances[-1]:.3g}" * (
        len(distances) > 1
    )
