"""Figs. 1 to 3 of the CRD paper, which illustrate the distances."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from tsbench.output.alignment_figure import draw_pairs
from tsbench.output.canvas import COLORS, MARKERS
from tsbench.papers.chapter import Exhibits, Picture, ReportTable
from tsbench.papers.compression_rate.examples import BAND
from tsbench.tasks.task import Results


def illustrations(results: Results) -> Exhibits:
    warped, path, example = map(results.table, ("warped_series", "warping_path", "example_series"))
    if path.empty:
        return []
    distances = results.table("example_distances").set_axis(["distance", "Q to C", "R to C"], axis=1)
    return [
        Picture("fig-1", "Fig. 1: two alignments", (8, 2.8), partial(_alignments, warped, path)),
        Picture("fig-2", "Fig. 2: the Sakoe-Chiba band", (3.8, 3.6), partial(_band, path)),
        Picture("fig-3", "Fig. 3: the worked example", (5.5, 3), partial(_example, example)),
        ReportTable("example", "The worked example's distances", "CRD and ECRD with α = 2.", distances),
    ]


def _alignments(series: pd.DataFrame, path: pd.DataFrame, canvas: Figure) -> str:
    paths = {"(a) Euclidean distance": np.column_stack([series.index] * 2), "(b) DTW": path.to_numpy()}
    for axes, (title, pairs) in zip(canvas.subplots(1, 2), paths.items(), strict=True):
        draw_pairs(axes, series["Q"].to_numpy(), series["C"].to_numpy(), pairs, ("Q, shifted up", "C"))
        axes.set(title=title, xlabel="Time (samples)")
    canvas.axes[1].legend(loc="upper right")
    return "ED pairs equal times, and DTW pairs like shapes. The paper gives no series, so these are ours."


def _band(path: pd.DataFrame, canvas: Figure) -> str:
    axes = canvas.subplots()
    i, j = np.indices(tuple(path.iloc[-1] + 1))
    axes.imshow(abs(i - j) <= BAND, origin="lower", cmap=ListedColormap(["white", "#cfe3f1"]))
    axes.fill([], [], color="#cfe3f1", label=f"band, r = {BAND}")
    axes.plot(path["i"], path["j"], color=COLORS[1], marker="s", markersize=2.5, label="warping path")
    axes.set(xlabel="Sample i of Q", ylabel="Sample j of C")
    axes.legend(loc="lower right")
    return "The alignment of Fig. 1(b) as a path through the matrix, which must keep |i − j| ≤ r."


def _example(series: pd.DataFrame, canvas: Figure) -> str:
    axes = canvas.subplots()
    for (name, values), marker, line in zip(series.items(), MARKERS, ("-", "--", ":"), strict=False):
        axes.plot(series.index + 1, values, marker=marker, markersize=4, linestyle=line, label=name)
    axes.set(xlabel="Time (samples)", ylabel="Value")
    axes.legend(loc="lower center", ncols=3)
    return "The series of Section III-A. Q and C differ mainly at their ends, and R has another shape."
