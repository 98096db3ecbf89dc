"""The figures of the CRD paper's results, and of what was measured beyond them."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tsbench.comparison.figures import draw_scatter
from tsbench.output.canvas import COLORS, MARKERS
from tsbench.papers.chapter import Picture
from tsbench.papers.compression_rate.claims import wins_needed
from tsbench.papers.compression_rate.versions import (
    BASELINES,
    DESCRIBED,
    EXAMPLE_BITS,
    IN_TABLE_5,
    LEAKED,
    NAMES,
    PRINTED,
    SHORT,
    VERSIONS,
    Tally,
    Versions,
)

_GREY = "0.45"
_LOOKS = list(zip(IN_TABLE_5, MARKERS, (COLORS[0], COLORS[4]), strict=False))
_HEADINGS = {
    PRINTED: "As printed",
    LEAKED: "With the class label in the series",
    DESCRIBED: f"As described, with {EXAMPLE_BITS} bits",
}


def draw_finding(found: Versions, canvas: Figure) -> str:
    described, leaked, bars = canvas.subplots(1, 3, width_ratios=(1, 1, 1.05))
    same = ~found.revised
    top = 1.06 * np.max([found.rates[version][IN_TABLE_5].max() for version in VERSIONS])
    for axes, version in ((described, DESCRIBED), (leaked, LEAKED)):
        axes.axline((0, 0), slope=1, color=_GREY, linewidth=0.7)
        for method, marker, color in _LOOKS:
            x, y = found.rates[PRINTED][method][same], found.rates[version][method][same]
            axes.plot(x, y, marker, color=color, markersize=4, alpha=0.8, mew=0, label=NAMES[method])
        axes.set(xlim=(-0.015, top), ylim=(-0.015, top))
        axes.set(xlabel="Error rate printed in the paper", ylabel="Error rate recomputed")
        equal = f"equal to the paper on {found.matches(version)} of {same.sum()} datasets"
        _head(axes, _HEADINGS[version], equal)
        axes.legend(loc="lower right", handletextpad=0)
    _draw_records(bars, found)
    question = "What gives the error rates printed for the compression rate distance (CRD)?"
    canvas.suptitle(question, fontsize=13)
    canvas.set_layout_engine("constrained", h_pad=0.1, wspace=0.04)
    return (
        "A point is a dataset whose files are the paper's. On the line, the recomputed error equals the "
        f"printed one; above it, it is worse. {found.best_bits} bits give CRD its least mean test error here."
    )


def _head(axes: Axes, heading: str, detail: str) -> None:
    axes.set_title(heading, loc="left", fontweight="bold", fontsize=10, pad=18)
    axes.annotate(detail, (0, 1), (0, 5), xycoords="axes fraction", textcoords="offset points")


def _draw_records(axes: Axes, found: Versions) -> None:
    rows: dict[str | int, str] = {PRINTED: PRINTED, LEAKED: LEAKED}
    rows |= {bits: f"described, {bits} bits" for bits in (EXAMPLE_BITS, found.best_bits)}
    baselines = {"ed": "ED", "cid": "CID", "dtw_r": "DTW with the paper's windows"}
    tallies = [found.tally(version, "crd2", baseline) for baseline in baselines for version in rows]
    counts = np.array([tally[:3] for tally in tallies])
    tops = (len(rows) + 1.2) * np.arange(len(baselines))
    places = (tops[:, None] + 1 + np.arange(len(rows))).ravel()
    kinds = (("wins", COLORS[0]), ("draws", "0.75"), ("losses", COLORS[1]))
    for widths, ends, (word, color) in zip(counts.T, counts.cumsum(axis=1).T, kinds, strict=True):
        drawn = axes.barh(places, widths, left=ends - widths, color=color, label=word)
        if word != "draws":
            axes.bar_label(drawn, [n or "" for n in widths], label_type="center", color="white")
    for place, tally in zip(places.tolist(), tallies, strict=True):
        axes.text(1.02, place, tally.test, transform=axes.get_yaxis_transform(), va="center", color="0.3")
    for top, name in zip(tops.tolist(), baselines.values(), strict=True):
        axes.text(0, top + 0.05, f"against {name}", va="center", style="italic")
    axes.set_yticks(places, list(rows.values()) * len(baselines))
    axes.set(ylim=(places[-1] + 1.9, -0.6), xlim=(0, counts.sum(axis=1).max()), xlabel="Datasets")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.legend(loc="lower center", ncols=3, borderaxespad=0, handlelength=1, columnspacing=1.2)
    _head(axes, "How often CRD is better", "α = 2, by test error; p by Wilcoxon's test")


def draw_bits(found: Versions, canvas: Figure) -> str:
    bits, panels = np.array(found.bits), canvas.subplots(1, len(BASELINES), sharey=True)
    for axes, (baseline, name) in zip(panels, BASELINES.items(), strict=True):
        for method, marker, color in _LOOKS:
            wins, _, _, p = np.array([found.tally(count, method, baseline) for count in bits.tolist()]).T
            label = SHORT[method]
            axes.plot(bits, wins, color=color, marker=marker, mfc="white", label=label)
            axes.plot(bits[p < 0.05], wins[p < 0.05], marker, color=color)
            printed = found.tally(PRINTED, method, baseline).wins
            axes.axhline(printed, color=color, linestyle=":", linewidth=1, label=f"{label}, printed")
        axes.axhline(wins_needed(baseline), color=_GREY, ls="--", linewidth=0.8, label="what the claim needs")
        axes.set(title=f"Against {name}", xlabel="Bits", xticks=bits, ylim=(0, 45))
    panels[0].set_ylabel(f"Wins, of {len(found.n_test)} datasets")
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return (
        "Wins of the method as described, at α = 2. A claim holds at and above the dashed line. A filled "
        "marker is a difference from the baseline, for better or worse, with p < 0.05."
    )


def scatters(found: Versions, number: int, method: str) -> Picture:
    """One of Figs. 7 to 10: a row of the paper's four panels for each version."""
    shown = VERSIONS if method in IN_TABLE_5 else (LEAKED, DESCRIBED)

    def draw(canvas: Figure) -> str:
        for row, version in zip(canvas.subplots(len(shown), 4), shown, strict=True):
            accuracy = (1 - found.rates[version]).rename(columns=NAMES)
            for axes, baseline in zip(row, ("cid", "ed", "dtw_r", "dtw"), strict=True):
                draw_scatter(axes, accuracy[NAMES[baseline]], accuracy[NAMES[method]], named=0)
                axes.set(xlim=(0.25, 1.02), ylim=(0.25, 1.02))  # one scale for every panel
                test = Tally.of(found.rates[version][method], found.rates[version][baseline]).test
                axes.text(0.97, 0.04, test, transform=axes.transAxes, ha="right", color="0.3")
            row[0].set_title(_HEADINGS[version], loc="left", fontweight="bold", fontsize=10, pad=20)
        return (
            "Test accuracy, a point for each dataset. Above the line, the paper's distance is the better."
            + " The paper prints no figures for α = 5 to redraw its own from." * (PRINTED not in shown)
        )

    title = f"Fig. {number}: {NAMES[method]} against the baselines"
    return Picture(f"fig-{number}", title, (11, 2.95 * len(shown)), draw)


def draw_other_settings(found: Versions, grid: pd.DataFrame, means: pd.DataFrame, canvas: Figure) -> str:
    """Mean error against α, a line for each number of bits, beside the baselines and the printed figure."""
    bits = sorted(set(means["bits"]))
    colors = colormaps["viridis"](np.linspace(0, 0.88, len(bits)))
    for axes, distance in zip(canvas.subplots(1, 2, sharey=True), ("crd", "ecrd"), strict=True):
        for place, (count, color) in enumerate(zip(bits, colors, strict=True)):
            line = means[(means["distance"] == distance) & (means["bits"] == count)]
            marker = MARKERS[place % len(MARKERS)]
            axes.plot(line["alpha"], line["error_rate"], marker=marker, ms=4, color=color, label=str(count))
        levels = {NAMES[name]: found.rates[DESCRIBED][name].mean() for name in ("ed", "cid", "dtw_r")}
        levels["printed"] = found.rates[PRINTED][f"{distance}2"].mean()
        for name, level in levels.items():
            axes.axhline(level, color=_GREY, linewidth=0.7, linestyle="--", zorder=0)
            axes.text(1.01, level, name, transform=axes.get_yaxis_transform(), va="center", color="0.3")
        axes.set(title=f"{distance.upper()} as described", xlabel="Exponent α")
    canvas.axes[0].set_ylabel(f"Mean test error rate over {len(found.n_test)} datasets")
    canvas.legend(*canvas.axes[0].get_legend_handles_labels(), title="bits", loc="outside right center")
    best, hindsight = means.loc[means["error_rate"].idxmin()], grid.groupby("dataset")["error_rate"].min()
    return (
        f"The best of the {len(means)} settings is {best['distance'].upper()} with {best['bits']} bits and "
        f"α = {best['alpha']:g}, at a mean error of {best['error_rate']:.3f}. ED has {levels['ED']:.3f}, CID "
        f"{levels['CID']:.3f} and DTW(r) {levels['DTW(r)']:.3f}. Taking each dataset's own best setting "
        f"gives {hindsight.mean():.3f}. Both choices look at the test errors, and so flatter the method."
    )
