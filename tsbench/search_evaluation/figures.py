"""The drawings that `tsbench search` and the search paper's chapter share."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from tsbench.output.canvas import COLORS, MARKERS

AXIS_LABELS = {
    "m": "Random copies, m",
    "sigma": "Deviation of the copies, σr",
    "hashes": "Hashes in a table, k",
    "increase_over_lsh_pct": "Increase over lsh (%)",
    "increase_over_lsh_sampled_pct": "Increase over lsh-sampled (%)",
    "mean_distance": "Mean distance from the query",
    "std_distance": "Deviation of the distances",
    "recall": "Recall",
    "ms_per_query": "Time per query (ms)",
}


def draw_matches(axes: Axes, examples: pd.DataFrame, count: int) -> None:
    """One query of one setting, over the sample of its `count` matches."""
    for curve, rows in examples.groupby("curve"):
        if curve == 0:
            axes.plot(rows["sample"], rows.value, color="black", linewidth=1.1, zorder=3, label="query")
        else:
            label = "a match" if curve == 1 else None
            axes.plot(rows["sample"], rows.value, color=COLORS[1], linewidth=0.7, alpha=0.75, label=label)
    first = examples.iloc[0]
    matches = "1 match" if count == 1 else f"{count:,} matches"
    axes.set_title(f"{first.data}, query {first['query']}: {matches}", fontsize="medium", y=1)
    axes.margins(x=0)


def draw_examples(canvas: Figure, rows: list[tuple[str, pd.DataFrame, pd.DataFrame]]) -> None:
    """A row of panels for each name, with its `examples` and `queries` tables."""
    columns = max(examples["query"].nunique() for _, examples, _ in rows)
    # The labels hardly vary, so margins are fixed, in inches. A computed layout doubles the time to draw.
    canvas.set_layout_engine(None)
    (width, height), lines = canvas.get_size_inches(), max(name.count("\n") + bool(name) for name, *_ in rows)
    canvas.subplots_adjust((0.65 + 0.15 * lines) / width, 0.45 / height, 0.985, 1 - 0.55 / height, 0.21, 0.42)
    grid = canvas.subplots(len(rows), columns, squeeze=False)
    for panels, (name, examples, queries) in zip(grid, rows, strict=True):
        counts = queries.set_index("query").matches
        for axes, (query, curves) in zip(panels, examples.groupby("query"), strict=False):
            draw_matches(axes, curves, counts[query])
        panels[0].set_ylabel(f"{name}\nValue (z-score)".strip())
    for axes in grid[-1]:
        axes.set_xlabel("Sample")
    shared_legend(canvas)


def draw_lines(axes: Axes, lines: dict[str, pd.DataFrame], x: str, y: str, styles: list[str]) -> None:
    """A line for each named table. A name's place in `styles` sets its colour and marker."""
    for name, rows in lines.items():
        style, rows = styles.index(name), rows.sort_values(x)
        look: Any = {"color": COLORS[style % len(COLORS)], "marker": MARKERS[style % len(MARKERS)]}
        dashes = ("-", "--", ":")[style // len(COLORS) % 3]
        axes.plot(rows[x].astype(float), rows[y], linestyle=dashes, markersize=4, label=name, **look)
    label_axes(axes, x, y, [value for rows in lines.values() for value in rows[x]])


def label_axes(axes: Axes, x: str, y: str, swept: Iterable[float]) -> None:
    """Name two columns, with ticks at the values that `x` took."""
    ticks = sorted(set(map(float, swept)))
    if x == "m":
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(ticks[:: len(ticks) // 9 + 1])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.set(xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y])


def shared_legend(canvas: Figure) -> None:
    """One legend above all the panels, with each label once."""
    handles: dict[str, Any] = {}
    for axes in canvas.axes:
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    canvas.legend(handles=[*handles.values()], loc="outside upper center", ncols=min(len(handles), 4))
