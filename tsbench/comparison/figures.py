"""The figures of a comparison, each drawn on axes that the caller supplies."""

from collections.abc import Sequence
from itertools import pairwise
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from tsbench.comparison.statistics import DRAW, gains
from tsbench.output.canvas import COLORS, shortened

_GREY = "0.45"
_OUTCOMES = (("wins", 1, COLORS[0], "^"), ("draws", 0, _GREY, "o"), ("losses", -1, COLORS[1], "v"))
_CORNERS = {"foretold gain": (1, 1), "false hope": (1, -1), "missed gain": (-1, 1), "foretold loss": (-1, -1)}
#: Where a name may stand, from its point.
_OFFSETS = np.array([(x, y) for x in (0.03, -0.03, 0, 0.1, -0.1) for y in np.arange(-12, 13) / 50 if x or y])


def draw_scatter(
    axes: Axes, x: pd.Series, y: pd.Series, named: int = 4, *, score: str = "Accuracy", draw: float = DRAW
) -> None:
    """Two methods' scores, indexed by dataset, with names on the `named` points farthest from a draw."""
    both = pd.concat({"x": x, "y": y}, axis=1).dropna()
    gain = gains(both["y"], both["x"], draw)
    low = max(0.0, both.to_numpy().min(initial=0.95) - 0.05)
    axes.set(xlim=(low, 1.02), ylim=(low, 1.02), aspect="equal")
    axes.set(
        xlabel=fill(f"{score} of {x.name}", 45, max_lines=2),
        ylabel=fill(f"{score} of {y.name}", 45, max_lines=2),
    )
    axes.axline((0, 0), slope=1, color=_GREY, linewidth=0.7)
    for word, sign, color, marker in _OUTCOMES:
        own = both[np.sign(gain) == sign]
        axes.plot(*own.to_numpy().T, marker, color=color, markersize=3.5, label=f"{word}: {len(own)}")
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3,
        fontsize=8,
        handletextpad=0,
        columnspacing=0.5,
        borderaxespad=0,
    )
    _name_points(axes, both, np.abs(gain), named)


def draw_sharpshooter(axes: Axes, expected: pd.Series, actual: pd.Series, named: int = 3) -> None:
    """Gain on the training split against gain on the test split (Batista et al., 2011), as accuracy ratios.

    A gain is of use only where the training split foretold it: in the upper right.
    """
    both = pd.concat({"x": expected, "y": actual}, axis=1).replace(np.inf, np.nan).dropna()
    reach = 1.25 * np.abs(both.to_numpy() - 1).max(initial=0.02)
    axes.set(xlim=(1 - reach, 1 + reach), ylim=(1 - reach, 1 + reach), aspect="equal")
    axes.set(
        xlabel="Expected gain (ratio of training accuracies)", ylabel="Actual gain (ratio of test accuracies)"
    )
    axes.axhline(1, color=_GREY, linewidth=0.7)
    axes.axvline(1, color=_GREY, linewidth=0.7)
    # A ratio of 1 is a tie. Such a point lies on an axis, and belongs to no quadrant.
    foretold, came = (np.sign(gains(both[axis], 1)) for axis in "xy")
    tied = (foretold == 0) | (came == 0)
    axes.plot(*both[~tied].to_numpy().T, "o", markersize=3.5)
    axes.plot(
        *both[tied].to_numpy().T, "o", markersize=3.5, color=_GREY, fillstyle="none", markeredgewidth=0.7
    )
    taken = []
    for words, (right, top) in _CORNERS.items():
        count = ((foretold == right) & (came == top)).sum()
        text, lower = f"{words}: {count}", right > 0 > top
        axes.text(
            0.5 + 0.485 * right,
            0.5 + 0.485 * top,
            f"ties, on an axis: {tied.sum()}\n{text}" if lower else text,
            transform=axes.transAxes,
            ha="right" if right > 0 else "left",
            va="top" if top > 0 else "bottom",
            fontsize=7,
            color=_GREY,
        )
        taken += [
            (0.5 + x * right, 0.5 + y * top)
            for x in np.linspace(0.18, 0.48, 9)
            for y in (0.47, 0.47 - 0.04 * lower)
        ]
    _name_points(axes, both, np.hypot(*(both.to_numpy() - 1).T), named, taken)


def draw_run_times(axes: Axes, times: pd.DataFrame, seconds: str, score: str) -> None:
    """`times` has the columns seconds, score and frontier, and is indexed by method, quickest first."""
    points = times[["seconds", "score"]].clip(lower={"seconds": 1e-4, "score": 0})  # the clock's resolution
    best = points[times["frontier"]]
    axes.set(xscale="log", xlabel=seconds, ylabel=score)
    axes.margins(0.12)
    axes.plot(*best.to_numpy().T, "o", markersize=5, label="better than every quicker method")
    axes.step(*best.to_numpy().T, where="post", color=COLORS[0], linewidth=0.7, alpha=0.4)
    axes.plot(*points[~times["frontier"]].to_numpy().T, "o", markersize=4, color=_GREY, fillstyle="none")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    if np.ptp(np.log10(axes.get_xlim())) < 2:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=8, borderaxespad=0)
    axes.autoscale_view()
    steps = [np.linspace(a - (0, 0.02), (b[0], a[1]), 25) for a, b in pairwise(_places(axes, best))]
    _name_points(axes, points, 1 + points["score"].to_numpy() + times["frontier"].to_numpy(), 30, steps, 0.6)


def _places(axes: Axes, points: pd.DataFrame) -> np.ndarray:
    """As shares of the axes."""
    return (axes.transScale + axes.transLimits).transform(points.to_numpy())


def _name_points(
    axes: Axes,
    points: pd.DataFrame,
    weights: np.ndarray,
    count: int,
    taken: Sequence[ArrayLike] = (),
    scale: float = 1,
) -> None:
    """Name the weightiest points, each at the nearest place that hides no point, name or `taken` place.

    `scale` is three inches over the axes' width.
    """
    places, leaders = _places(axes, points), []
    occupied, offsets = np.vstack([places, *taken]), _OFFSETS * scale
    for row in np.argsort(-weights, kind="stable")[: min(count, (weights > 0).sum())]:
        name = shortened(str(points.index[row]), 40)
        half = np.array([0.009 * len(name) * scale, 0.02 * scale**0.5])  # of the text's box
        centres = np.clip(places[row] + offsets + np.sign(offsets) * half, half, 1 - half)
        hidden = (np.abs(centres[:, None] - occupied) < half + 0.018 * scale).all(axis=2).sum(axis=1)
        centre = centres[(hidden + np.hypot(*offsets.T)).argmin()]
        occupied = np.vstack([occupied, centre + np.linspace(-1, 1, 12)[:, None] * [half[0], 0]])
        axes.text(
            centre[0],
            centre[1],
            name,
            transform=axes.transAxes,
            ha="center",
            va="center",
            size=6.5,
            in_layout=False,
        )
        leaders += [places[row], np.clip(places[row], centre - half, centre + half), (np.nan, np.nan)]
    # One line for all, as an arrow for each name takes longer to draw than the rest of the panel.
    axes.add_artist(
        Line2D(*np.reshape(leaders, (-1, 2)).T, transform=axes.transAxes, c=_GREY, lw=0.4, zorder=1)
    )


def draw_critical_difference(
    axes: Axes, mean_ranks: pd.Series, cliques: list[list[str]], links: list[list[str]]
) -> None:
    """Methods on an axis of mean rank, best on the left. A bar joins methods of which no two differ.

    Each of `links` leads from its first method to others that share no bar with it, yet do not differ.
    """
    count = len(mean_ranks)
    first_row = 1 + 0.5 * (len(cliques) + len(links))
    on_left = (count + 1) // 2
    margin = 0.03 * (count - 1)
    axes.set(
        xlim=(1 - margin, count + margin), ylim=(first_row + on_left - 0.5, 0), yticks=[], xlabel="Mean rank"
    )
    axes.set_xticks(range(1, count + 1, -(-count // 20)))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    for place, (name, rank) in enumerate(mean_ranks.items()):
        left = place < on_left
        row = first_row + (place if left else count - 1 - place)
        edge = 1 - margin if left else count + margin
        axes.plot([rank, rank, edge], [0, row, row], color="black", linewidth=0.7)
        text = f"{name}  ({rank:.2f}) " if left else f" ({rank:.2f})  {name}"
        axes.text(edge, row, text, ha="right" if left else "left", va="center")
    for place, clique in enumerate(cliques):
        ends = mean_ranks[[clique[0], clique[-1]]] + np.array([-0.2, 0.2]) * margin
        axes.plot(ends, [0.6 + 0.5 * place] * 2, color=COLORS[0], linewidth=3.5, solid_capstyle="butt")
    for place, link in enumerate(links, len(cliques)):
        level = [0.6 + 0.5 * place] * len(link)
        axes.plot(mean_ranks[link], level, "o:", color=COLORS[1], linewidth=0.9, markersize=3)
        axes.plot(
            mean_ranks[link[0]], level[0], "o", color=COLORS[1], markersize=4.5, markerfacecolor="white"
        )
