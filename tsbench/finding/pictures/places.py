"""Where events fall in time: a row for each channel, as legible for a day or a cohort as for ten hits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import marks_of
from tsbench.finding.pictures.axis import DURATIONS, positions, time_axis
from tsbench.finding.pictures.colors import Layer, by_frequency, colors_of
from tsbench.finding.times import Period
from tsbench.output.canvas import COLORS, figure, shortened

_CHANNELS = 80
#: Up to so many rows, the kinds stand one above another. Beyond, some stand side by side.
_TALL, _STACKED, _ABREAST = 6, 10, 3
_BINS = 200


def plot_places(
    corpus: Corpus, kinds: Sequence[Kind], period: Period, length: int, stem: Path, empty: bool = True
) -> None:
    """A panel for each kind, in the colours of the events' annotations if they have any.

    `empty` says whether a channel without events gets a row, as it should if they were all counted.
    """
    rows, searched = _rows(corpus, kinds, empty)
    tall = len(rows) <= _TALL
    shown, colors = kinds[: _STACKED if tall else _ABREAST], colors_of(corpus, kinds)
    runs = period.runs(corpus, rows)
    lines = np.c_[positions(corpus, runs[:, 0]), positions(corpus, runs[:, 1] - 1)]
    low, high = lines.min(), max(lines.max(), lines.min() + 1e-3)
    across = 1 if tall else len(shown)
    width, per = _bin(high - low, _BINS // across, np.isnan(corpus.rates[rows]).any())
    height = len(shown) * (0.35 + max(1.1, 0.5 * len(rows))) if tall else 0.3 + max(3, 0.17 * len(rows))
    with figure(stem, (9 + 1.5 * (across - 1), 1 + height)) as canvas:
        panels = canvas.subplots(len(shown) // across, across, sharex=True, squeeze=False).ravel()
        keys: dict[str, str] = {}
        for axes, kind in zip(panels, shown, strict=True):
            ids = kind.ids[np.isin(corpus.channel_of(kind.ids), rows)]
            labels = marks_of(corpus, length)[0].nearest(ids, length)
            layers = by_frequency(labels, colors, colors[kind.name] if kind.named else COLORS[0])
            keys |= {name: color for name, color, _ in layers if name}
            row = np.searchsorted(rows, corpus.channel_of(ids))
            most = _draw_bars(axes, row, positions(corpus, ids) // width, width, layers)
            own = np.isin(numbers := corpus.channel_of(runs[:, 0]), kind.channels)
            floors = np.searchsorted(rows, numbers[own]) + 0.45
            searchable = list(np.dstack([lines[own], np.c_[floors, floors]]))
            axes.add_collection(LineCollection(searchable, colors="0.8", linewidths=0.8, zorder=0))
            if kind.left_out is not None and corpus.channel_of(query := np.array([kind.left_out])) in rows:
                spot = positions(corpus, query), np.searchsorted(rows, corpus.channel_of(query))
                axes.plot(*spot, "k*", markersize=8, label="query")
            counts = np.where(np.isin(rows, kind.channels), np.bincount(row, minlength=len(rows)), -1)
            _name_rows(axes, corpus, rows, counts, tall or axes is panels[0])
            scale = f"{'. ' if across == 1 else chr(10)}A full bar is {most:,} in {per}" if most > 1 else ""
            axes.set_title(tally(kind.name, len(kind.ids), kind.named) + scale, loc="left")
            label = time_axis(axes, corpus, rows, low, high, 9 if across == 1 else 5)
        panels[-1 if tall else across // 2].set_xlabel(label)
        handles = [Patch(color=color, label=name) for name, color in keys.items()]
        if handles := handles + panels[0].get_legend_handles_labels()[0]:
            canvas.legend(handles=handles, loc="outside lower center", ncols=min(6, len(handles)))
        limits = [f"the {len(rows)} of {searched:,} channels that have most"] * (searched > len(rows))
        limits += [f"the first {len(shown)} of {len(kinds):,} names"] * (len(kinds) > len(shown))
        if limits:
            canvas.suptitle(f"Showing {', and '.join(limits)}")


def tally(name: str, count: int, named: bool) -> str:
    return f"{shortened(name, 36)}: {count:,} {'event' if named else 'hit'}{'s' * (count != 1)}"


def _rows(corpus: Corpus, kinds: Sequence[Kind], empty: bool) -> tuple[np.ndarray, int]:
    """The channels that get a row, and how many deserve one."""
    marked = [kind.ids for kind in kinds] + [[kind.left_out] for kind in kinds if kind.left_out is not None]
    counts = np.bincount(corpus.channel_of(np.concatenate(marked)), minlength=len(corpus.sizes))
    rows = np.unique(np.concatenate([kind.channels for kind in kinds]))
    if not empty and counts[rows].any():
        rows = rows[counts[rows] > 0]
    return np.sort(rows[np.argsort(-counts[rows], kind="stable")[:_CHANNELS]]), len(rows)


def _bin(span: float, most: int, in_samples: bool) -> tuple[float, str]:
    """A round width that makes no more than `most` bins, and its name."""
    if in_samples:
        width = next(m * 10**e for e in range(12) for m in (1, 2, 5) if m * 10**e * most >= span)
        return width, f"{width:,} samples"
    width = next((width for width in DURATIONS if width * most >= span), max(DURATIONS))
    return width, DURATIONS[width]


def _draw_bars(axes: Axes, rows: np.ndarray, bins: np.ndarray, width: float, layers: list[Layer]) -> int:
    """Stack each layer's counts on the rows' floors. Returns the count of the tallest bar."""
    slots, which = np.unique(rows << 32 | bins.astype(np.int64), return_inverse=True)
    most = int(np.bincount(which).max(initial=1))
    left, floor = (slots & 0xFFFFFFFF) * width, (slots >> 32) + 0.45
    for _, color, members in layers:
        top = floor - 0.85 * np.bincount(which[members], minlength=len(slots)) / most
        corners = np.dstack([np.c_[left, left, left + width, left + width], np.c_[floor, top, top, floor]])
        axes.add_collection(PolyCollection(corners[top < floor], color=color, linewidths=0.3))
        floor = top
    return most


def _name_rows(axes: Axes, corpus: Corpus, rows: np.ndarray, counts: np.ndarray, named: bool) -> None:
    """Names on the left, and on the right the counts, which are -1 where nothing was sought."""
    alike = len(rows) > _TALL and len(set(corpus.names[rows])) == 1
    names = [
        shortened(corpus.records[row]) + f":{shortened(corpus.names[row])}" * (not alike) for row in rows
    ]
    size = 9 if len(rows) <= 20 else 7
    axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    along = axes.get_yaxis_transform()
    for row, (name, count) in enumerate(zip(names, counts, strict=True)):
        if named:
            axes.text(0, row + 0.1, f"{name} ", transform=along, ha="right", va="center", fontsize=size)
        if len(rows) > 1 and count >= 0:
            axes.text(1, row + 0.1, f" {count:,}", transform=along, va="center", fontsize=size, color="0.35")
