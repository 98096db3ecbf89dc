"""Figs. 1 and 2 of the search paper, which need no results."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from tsbench.datasets.recordings.generators import SHAPE_LENGTH, SHAPE_NAMES, shape
from tsbench.output.canvas import COLORS
from tsbench.papers.chapter import Picture
from tsbench.subsequence.lsh.sampling import copy_distance, keep_probability


def illustrations(seed: int) -> list[Picture]:
    return [
        Picture("fig-1", "Fig. 1: the sampling rule as R shrinks", (8, 3), _sampling_rule),
        Picture("fig-2", "Fig. 2: the ten classes of SHAPE", (9, 3.2), partial(_shapes, seed)),
    ]


def _sampling_rule(canvas: Figure) -> str:
    mean, deviation = copy_distance(512, 0.1)
    panels = canvas.subplots(1, 2)
    for axes, radii, (low, high) in zip(panels, ((0.3, 0.1, 0.03), (3,)), ((1.7, 2.8), (0, 6)), strict=True):
        d = np.linspace(low, high, 600)
        for radius in radii:
            chance = keep_probability(d, radius, mean, deviation)
            color = COLORS[(0.3, 0.1, 0.03, 3).index(radius)]
            axes.plot(d, chance / np.trapezoid(chance, d), color=color, label=f"band, R = {radius:g}")
        gaussian = np.exp(-(((d - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
        axes.plot(d, gaussian, "k--", linewidth=0.9, label="bell")
        axes.set(xlabel="Distance from the query", ylabel="Density")
        axes.legend()
    return (
        "The band (Eq. 9) for n = 512 and σr = 0.1, scaled to unit area. It nears the bell, the copies' "
        "Gaussian, once R is below σ = 0.07. At the R = 3 of the experiments the two are far apart."
    )


def _shapes(seed: int, canvas: Figure) -> str:
    (channel,) = shape(seed, len(SHAPE_NAMES)).channels()
    grid = canvas.subplots(2, 5, sharex=True, sharey=True)
    members = channel.values.reshape(-1, SHAPE_LENGTH)
    for axes, name, values in zip(grid.flat, SHAPE_NAMES, members, strict=True):
        axes.plot(values, linewidth=0.7)
        axes.set_title(name, fontsize="medium")
    canvas.supxlabel("Sample", fontsize="medium")
    canvas.supylabel("Value (z-score)", fontsize="medium")
    return "One member of each. The paper does not define its shapes, so these are ours."
