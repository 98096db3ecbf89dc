"""A stretch of signal with its annotations above it, and events below."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import Marks, marks_of
from tsbench.finding.pictures.axis import positions, time_axis
from tsbench.finding.pictures.colors import GREY, colors_of
from tsbench.output.canvas import COLORS, figure, shortened

#: Longer stretches are drawn as the range of each of so many pieces.
_PIECES = 2000
#: About so many characters fit side by side above a strip that is a page wide.
_CHARACTERS = 110
_ROW = 0.075
_LANES, _KEYS = 3, 6


def plot_strips(corpus: Corpus, spans: np.ndarray, kinds: Sequence[Kind], stem: Path | None) -> Figure:
    """A strip for each row of (first id, last id + 1), which are the same time in channels of one record."""
    channels, colors = corpus.channel_of(spans[:, 0]), colors_of(corpus, kinds)
    ends = positions(corpus, (spans - [0, 1]).ravel())
    with figure(stem, (12, 0.8 + len(spans) * (2.4 if len(spans) <= 3 else 1.5))) as canvas:
        rows = canvas.subplots(len(spans), sharex=True, squeeze=False)[:, 0]
        for axes, channel, (first, stop) in zip(rows, channels, spans, strict=True):
            draw_strip(axes, corpus, first, stop, colors, kinds)
            axes.set_ylabel(shortened(corpus.names[channel], 18))
            axes.grid(axis="x", color="0.92")
            axes.set_axisbelow(True)
        if keys := _keys(rows):
            legend = canvas.legend(
                list(keys.values())[:24], list(keys)[:24], loc="outside lower center", ncols=6
            )
            for line in legend.get_lines():  # a thin tick shows no colour
                line.set_markeredgewidth(4 if line.get_marker() == "|" else 0)
        rows[-1].set_xlabel(
            time_axis(rows[-1], corpus, channels, ends.min(), max(ends.max(), ends.min() + 1e-3), 12)
        )
        rows[0].set_title(f"Record {shortened(corpus.records[channels[0]], 60)}", loc="left")
    return canvas


def _keys(rows: np.ndarray) -> dict[str, Artist]:
    """One for each kind of mark, with the range of its counts where the strips differ."""
    keys, counts = {}, defaultdict(set)
    for key, text in (pair for axes in rows for pair in zip(*axes.get_legend_handles_labels(), strict=True)):
        if isinstance(key, Line2D):
            text = text.rpartition(" (")[0]
            counts[text].add(np.size(key.get_xdata()))
        keys[text] = key
    ranges = {
        text: " to ".join(f"{n:,}" for n in sorted({min(own), max(own)})) for text, own in counts.items()
    }
    return {f"{text} ({ranges[text]})" if text in ranges else text: key for text, key in keys.items()}


def draw_strip(
    axes: Axes, corpus: Corpus, first: int, stop: int, colors: Mapping[str, str], kinds: Sequence[Kind] = ()
) -> None:
    """Draw the samples with the ids `first` to `stop` - 1, all of one channel, against `positions`.

    Events, and annotations that are too many to spell, have labelled artists for the caller's legend.
    """
    low, high = _draw_signal(axes, corpus, first, stop)
    labelling, others = (marks.overlapping(first, stop) for marks in marks_of(corpus, 0))
    lasting = others.ends - others.ids > 1
    above = _draw_lasting(axes, corpus, others[lasting], first, stop, colors)
    parts = labelling, others[~lasting]
    ids, texts = np.concatenate([part.ids for part in parts]), np.concatenate([part.texts for part in parts])
    above += _draw_instants(axes, corpus, ids, texts, 1 - above * _ROW, colors)
    present = [
        (kind, ids) for kind in kinds if len(ids := kind.ids[slice(*kind.ids.searchsorted([first, stop]))])
    ]
    crowded = sum(len(ids) for _, ids in present) > _CHARACTERS
    for number, (kind, ids) in enumerate(present):
        times, color = positions(corpus, ids), colors.get(kind.name, COLORS[0])
        key = f"{'found ' * kind.named}{shortened(kind.name)} ({len(ids):,})"
        _mark(axes, times, _ROW * (0.5 + min(number, _LANES) * crowded), "|" if crowded else "^", color, key)
        if not crowded:
            across = axes.get_xaxis_transform()
            axes.vlines(times, 0, 1 - above * _ROW, color, "dotted", linewidth=0.7, transform=across)
    below = min(len(present), _LANES + 1) if crowded else bool(present)
    margins = np.array([below, above]) * _ROW + 0.03
    reach = (high - low or 1) * margins / (1 - margins.sum())
    axes.set_ylim(low - reach[0], high + reach[1])


def _draw_signal(axes: Axes, corpus: Corpus, first: int, stop: int) -> tuple[float, float]:
    """Returns the range of the values. A gap stays empty."""
    values, step = corpus.samples[first:stop], (stop - first) // _PIECES
    if step < 4:
        axes.plot(positions(corpus, np.arange(first, stop)), values, color="0.1", linewidth=0.7)
    else:
        cuts = np.arange(0, len(values), step)
        lows, highs = np.fmin.reduceat(values, cuts), np.fmax.reduceat(values, cuts)
        axes.fill_between(positions(corpus, first + cuts), lows, highs, color="0.25", linewidth=0.4)
        values = np.r_[lows, highs]
    if not len(values := values[np.isfinite(values)]):
        axes.text(0.5, 0.5, "No valid samples: a pause or a gap", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
    return (float(values.min()), float(values.max())) if len(values) else (0, 0)


def _draw_lasting(
    axes: Axes, corpus: Corpus, marks: Marks, first: int, stop: int, colors: Mapping[str, str]
) -> int:
    """Rhythms and stages as bands, with those that overlap in lanes of their own. Returns the lanes used."""
    starts, ends = (positions(corpus, np.clip(ids, first, stop - 1)) for ids in (marks.ids, marks.ends))
    whole = np.ptp(positions(corpus, np.array([first, stop - 1])))
    free = [-np.inf] * _LANES
    bands: dict[tuple[int, str], list[list[float]]] = {}
    for start, end, text in zip(starts.tolist(), ends.tolist(), marks.texts, strict=True):
        lane = next((lane for lane, since in enumerate(free) if since <= start), _LANES - 1)
        free[lane] = end
        own = bands.setdefault((lane, text), [])
        if own and own[-1][1] >= start:  # one epoch after another of the same stage
            own[-1][1] = max(end, own[-1][1])
        else:
            own.append([start, end])
    across, keyed = axes.get_xaxis_transform(), set()
    for (lane, text), spans in bands.items():
        name, bottom = shortened(text), 1 - (lane + 1) * _ROW
        wide = [start for start, end in spans if (end - start) * 1.5 * _CHARACTERS >= whole * (len(name) + 1)]
        for start in wide:
            axes.text(
                start, bottom + _ROW / 2, f" {name}", transform=across, va="center", fontsize=7, clip_on=True
            )
        key = name if len(wide) < len(spans) and text not in keyed else None
        keyed.add(key and text)
        bars = [(start, end - start) for start, end in spans]
        axes.broken_barh(
            bars, (bottom, _ROW), transform=across, facecolor=colors.get(text, GREY), alpha=0.4, label=key
        )
    return int(np.isfinite(free).sum())


def _draw_instants(
    axes: Axes, corpus: Corpus, ids: np.ndarray, texts: np.ndarray, top: float, colors: Mapping[str, str]
) -> int:
    """Spelled out if they fit, or else as a row of ticks for each of the commonest. Returns the rows used."""
    times = positions(corpus, ids)
    if len(ids) <= _CHARACTERS and sum(len(shortened(text)) for text in texts) <= _CHARACTERS:
        style = {"ha": "center", "va": "center", "fontsize": 8, "weight": "bold"}
        height, across = top - _ROW * 0.6, axes.get_xaxis_transform()
        for time, text in zip(times, texts, strict=True):
            axes.text(time, height, shortened(text), style, color=colors.get(text, GREY), transform=across)
        return int(len(ids) > 0)
    names, which, counts = np.unique(texts.astype(str), return_inverse=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_KEYS]
    for rank, number in enumerate(commonest):
        height, name = top - _ROW * (0.5 + min(rank, _LANES)), str(names[number])
        key = f"annotated {shortened(name)} ({counts[number]:,})"
        _mark(axes, times[which == number], height, "|", colors.get(name, GREY), key)
    if (rest := ~np.isin(which, commonest)).any():
        _mark(
            axes, times[rest], top - _ROW * (0.5 + _LANES), "|", GREY, f"other annotations ({rest.sum():,})"
        )
    return min(len(names), _LANES + 1)


def _mark(axes: Axes, times: np.ndarray, height: float, marker: str, color: str, label: str | None) -> None:
    heights, across = np.full(len(times), height), axes.get_xaxis_transform()
    axes.plot(
        times, heights, marker, color=color, markersize=6, markeredgewidth=0.7, transform=across, label=label
    )
