"""The figure and tables of what the CRD paper's accelerations save."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from tsbench.neighbors.cascade import SEGMENTS
from tsbench.output.canvas import COLORS
from tsbench.papers.chapter import Exhibits, Picture, ReportTable

_FATES = {
    "rejected_by_lb": "dropped by LB",
    "rejected_by_slb": "dropped by SLB",
    "abandoned": "abandoned early",
}
#: Each device, with the work that it spares and the column of its share.
_DEVICES = [
    ("LB", "pairs, with their compression rates", "rejected_by_lb"),
    ("SLB, after LB", "pairs, but not their compression rates", "rejected_by_slb"),
    ("Early abandoning, after both", "pairs, in part", "abandoned"),
    ("Early abandoning alone", "terms of ED", "terms_abandoning_alone"),
    ("All three", "terms of ED", "terms_in_cascade"),
]


def savings_exhibits(savings: pd.DataFrame) -> Exhibits:
    if savings.empty:
        return []
    counts = savings.set_index("dataset")
    pairs = 100 * counts[list(_FATES)].div(counts["pairs"], axis=0)
    spared = pairs.join(100 - 100 * counts.filter(like="terms_").div(counts["terms"], axis=0))
    rows = [(*words, *spared[column].agg(["mean", "median", "min", "max"])) for *words, column in _DEVICES]
    summary = pd.DataFrame(rows, columns=["device", "work spared", "mean %", "median %", "least %", "most %"])
    caption = f"Over {len(counts)} datasets. These count operations, and leave out the bounds' own cost."
    return [
        Picture("savings", "Beyond the paper: what the accelerations save", (9, 4.6), partial(_draw, pairs)),
        ReportTable("savings-summary", "The accelerations: shares of work", caption, summary.round(1)),
        ReportTable(
            "savings", "The accelerations: counts", "Pairs and terms on each dataset.", savings, False
        ),
    ]


def _draw(pairs: pd.DataFrame, canvas: Figure) -> str:
    shares = pairs.sort_values("rejected_by_lb").rename(columns=_FATES)
    shares["summed in full"] = 100 - shares.sum(axis=1)
    axes, bottoms = canvas.subplots(), shares.cumsum(axis=1) - shares
    for fate, color in zip(shares, (COLORS[0], COLORS[4], COLORS[2], "0.75"), strict=True):
        axes.bar(shares.index, shares[fate], bottom=bottoms[fate], color=color, label=fate)
    axes.set(ylabel="Pairs of a test and a training series (%)", ylim=(0, 100), xlim=(-0.6, len(pairs) - 0.4))
    axes.tick_params(axis="x", labelrotation=90, labelsize=7, length=0)
    canvas.legend(loc="outside upper center", ncols=4)
    return (
        "The fate of each pair in the paper's search for ECRD (its Figs. 5 and 6), as described, with α = 2 "
        "and training series taken in order. LB is the piecewise aggregate approximation's bound, on "
        f"{SEGMENTS} segments; the paper names no number."
    )
