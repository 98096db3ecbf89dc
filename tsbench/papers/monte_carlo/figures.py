"""Figs. 3 to 9 of the search paper under each reading of it, and one that goes beyond them."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tsbench.output.canvas import COLORS, MARKERS
from tsbench.papers.chapter import Picture
from tsbench.papers.monte_carlo.results import SearchResults
from tsbench.papers.monte_carlo.tables import DEFAULT_READING
from tsbench.search_evaluation.figures import draw_examples, draw_lines, label_axes, shared_legend
from tsbench.subsequence.lsh.defaults import BAND, BELL, RULES
from tsbench.subsequence.lsh.sampling import copy_distance

_PREDICTED: dict = {"color": COLORS[1], "linewidth": 5, "alpha": 0.4, "zorder": 1}
_FACTORS = {False: "without √2", True: "with √2"}
_GAINS = {
    "lsh": "Most of the band's gain is a larger radius. A large σr takes the copies away from every window, "
    "and the larger k is, the fewer distant windows a copy finds.",
    "lsh_sampled": "This is the part of the gain that the copies bring. It can be negative: at a large σr "
    "the copies collide with less than the query does, and a window that they add can join two matches into "
    "one.",
}


def measured_pictures(found: SearchResults) -> list[Picture]:
    def fig(number: int, title: str, size: tuple[float, float], draw: Any, *what: str) -> Picture:
        return Picture(f"fig-{number}", f"Fig. {number}: {title}", size, partial(draw, found, *what))

    count = len(found.recordings)
    examples, width = (9.5, 0.6 + 1.7 * count), 1 + 3 * count
    return [
        fig(3, "matches of Monte Carlo search", examples, _examples, "mc"),
        fig(4, "matches of plain LSH", examples, _examples, "lsh"),
        fig(5, "increase in matches over plain LSH", (width, 9.6), _increases, "lsh"),
        fig(6, "increase in matches over LSH with sampling", (width, 9.6), _increases, "lsh_sampled"),
        fig(7, "matches of each query", (width, 5.6), _counts),
        fig(8, "distances of the matches as m varies", (width, 9.6), _distances, "m"),
        fig(9, "distances of the matches as σr varies", (width, 9.6), _distances, "sigma"),
        Picture("recall-and-time", "Recall and run time as m varies", (width, 5.2), partial(_recall, found)),
    ]


def _examples(found: SearchResults, method: str, canvas: Figure) -> str:
    examples, queries = (found.rows(method, table=table) for table in ("examples", "queries"))
    draw_examples(canvas, [("", _of(examples, name), _of(queries, name)) for name in found.recordings])
    if method == "lsh":
        return "The same queries. A panel with one match shows a query that found only itself."
    return (
        f"The first three random queries, each with up to five of its matches drawn at random ({found.m}, "
        f"{found.sigma}, {DEFAULT_READING}). Counts include the query's own match."
    )


def _of(rows: pd.DataFrame, data: str) -> pd.DataFrame:
    return rows[rows.data == data]


def _looks(found: SearchResults) -> dict[int, dict]:
    """A colour and a marker for each k."""
    hashes = sorted(set(found.settings.hashes))
    colors = colormaps["viridis"](np.linspace(0, 0.82, len(hashes)))
    return {k: {"color": colors[i], "marker": MARKERS[i % len(MARKERS)]} for i, k in enumerate(hashes)}


def _take_in(axes: Axes, y: float) -> None:
    axes.update_datalim([(axes.get_xlim()[0], y)], updatex=False)
    axes.autoscale_view()


def _readings(canvas: Figure, found: SearchResults, plots: list[tuple[str, str]]) -> np.ndarray:
    """Panels by (rule, plot of a column against a swept value, dataset), with mc for each k and factor."""
    grid = canvas.subplots(len(RULES) * len(plots), len(found.recordings), squeeze=False)
    for row, (rule, (x, y)) in zip(grid, product(RULES, plots), strict=True):
        rows = found.swept("mc", x, "counted")
        for axes, name in zip(row, found.recordings, strict=True):
            own = _of(rows[rows.rule == rule], name)
            if own[y].isna().all():
                axes.set_axis_off()
                axes.text(0.5, 0.5, "no matches", transform=axes.transAxes, ha="center", color="0.4")
            for (factor, k), line in own.groupby(["factor", "hashes"]):
                style = {"linestyle": "--", "linewidth": 0.9, "mfc": "white", "zorder": 1.9} if factor else {}
                axes.plot(line[x].astype(float), line[y], markersize=4, **_looks(found)[k], **style)
            label_axes(axes, x, y, rows[x])
            axes.set(title=f"{name}, {rule} rule", ylabel=axes.get_ylabel() if axes is row[0] else "")
            _take_in(axes, 0)
    return grid.reshape(len(RULES), len(plots), -1)


def _readings_legend(canvas: Figure, found: SearchResults, *others: Line2D) -> None:
    handles = [Line2D([], [], markersize=4, label=f"k = {k}", **look) for k, look in _looks(found).items()]
    handles += [
        Line2D([], [], color="0.4", ls="--" if on else "-", label=name) for on, name in _FACTORS.items()
    ]
    columns = min(7, 2 + 2 * len(found.recordings))
    canvas.legend(handles=[*handles, *others], loc="outside upper center", ncols=columns)


def _increases(found: SearchResults, over: str, canvas: Figure) -> str:
    column = f"increase_over_{over}_pct"
    for axes in _readings(canvas, found, [("m", column), ("sigma", column)]).flat:
        _take_in(axes, 10)  # so that a fraction of a percent does not fill a panel
    _readings_legend(canvas, found)
    sweeps = f"For each rule, m varies at {found.sigma}, and then σr at {found.m}."
    return f"{sweeps} Increases are of the mean counts. {_GAINS[over]}"


def _distances(found: SearchResults, by: str, canvas: Figure) -> str:
    grid = _readings(canvas, found, [(by, "mean_distance"), (by, "std_distance")])
    for (_, moment, place), axes in np.ndenumerate(grid):
        rows = _of(found.swept("mc", by), found.recordings[place])
        values = [copy_distance(row.length, row.sigma)[moment] for row in rows.itertuples()]
        axes.plot(rows[by].astype(float), values, visible=axes.axison, **_PREDICTED)
    _readings_legend(canvas, found, Line2D([], [], label="predicted", **_PREDICTED))
    return (
        f"At {found.sigma if by == 'm' else found.m}. Each query's own match is left out. The paper predicts "
        "the copies' own μ and σ. Lines that coincide hide one another."
    )


def _recall(found: SearchResults, canvas: Figure) -> str:
    methods = ["mc", "exact-sampled", "lsh-sampled"]
    grid = canvas.subplots(2, len(found.recordings), squeeze=False)
    for (row, place), axes in np.ndenumerate(grid):
        name = found.recordings[place]
        lines = {method: _of(found.swept(method, "m"), name) for method in reversed(methods)}
        draw_lines(axes, lines, "m", ("recall", "ms_per_query")[row], methods)
        axes.set(title="" if row else name, ylabel="" if place else axes.get_ylabel())
        _take_in(axes, 0)
    shared_legend(canvas)
    recall = "Recall is the share of the windows of exact-sampled that a method finds."
    return f"At {found.sigma}, with {DEFAULT_READING}. {recall}"


def _counts(found: SearchResults, canvas: Figure) -> str:
    looks = _looks(found)
    least = min(looks)
    mc, lsh = (found.rows(method, table="counted_queries") for method in ("mc", "lsh"))
    shown = {
        f"mc, band, k = {k}": (mc[(mc.rule == BAND) & (mc.hashes == k)], looks[k])
        for k in (least, max(looks))
    }
    shown["lsh"] = lsh[lsh.hashes == least], {"color": "0.55", "marker": "+"}
    shown["mc, bell"] = mc[(mc.rule == BELL) & (mc.hashes == least)], {"color": COLORS[1], "marker": "x"}
    grid = canvas.subplots(len(_FACTORS), len(found.recordings), squeeze=False, sharey="col")
    for (factor, place), axes in np.ndenumerate(grid):
        name, order = found.recordings[place], None
        for label, (rows, look) in shown.items():
            counts = _of(rows[rows.factor == factor], name).matches.to_numpy()
            order = np.argsort(counts, kind="stable") if order is None else order
            axes.plot(np.arange(len(order)) + 1, counts[order], ls="", ms=3.5, label=label, **look)
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        title = f"{name}, {_FACTORS[bool(factor)]}"
        axes.set(title=title, xlabel="Query, by rank", ylabel="" if place else "Matches")
        axes.yaxis.set_major_formatter("{x:,g}")
        if not len(counts):
            axes.remove()
    shared_legend(canvas)
    return (
        f"At {found.fixed}, with the queries ordered by what the band finds at the least k. lsh and the bell "
        "are shown at that k."
    )
