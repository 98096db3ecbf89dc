"""Write a comparison: its tables as CSV, Markdown and LaTeX, and its figures."""

from collections.abc import Callable
from pathlib import Path
from textwrap import fill

from matplotlib.axes import Axes

from tsbench.comparison.figures import (
    draw_critical_difference,
    draw_run_times,
    draw_scatter,
    draw_sharpshooter,
)
from tsbench.comparison.metric import ACCURACY
from tsbench.comparison.presentation import brief, by_dataset, by_run_time, capital, describe
from tsbench.comparison.ranking import MethodRanking
from tsbench.comparison.statistics import cliques, unjoined
from tsbench.output.canvas import figure
from tsbench.output.markup import latex_text, markdown_text, to_latex, to_markdown
from tsbench.output.tables import write_csv
from tsbench.storage.atomic import write_atomically

_FORMATS = ("png", "pdf")
_PANELS = 12


def write_comparison(comparison: MethodRanking, notes: list[str], out: Path) -> None:
    metric, times = comparison.metric, comparison.run_times
    write_csv(comparison.summary, out / "compare.csv")
    write_csv(comparison.pairs, out / "pairs.csv")
    write_csv(comparison.scores.reset_index(allow_duplicates=True), out / f"{metric.table}.csv")
    pictures = [_critical_difference(comparison, out), *_against_baseline(comparison, out)]

    table, scores = brief(comparison.summary), by_dataset(comparison)
    sentences = [*describe(comparison), *notes]
    page = [
        f"# {len(table)} methods on {len(comparison.scores)} datasets",
        to_markdown(table),
        *map(markdown_text, sentences),
        *(f"![{stem}]({stem}.png)" for stem in pictures),
    ]
    if len(times) > 1:
        clocks = sorted(set(comparison.rows.dropna(subset="seconds")["clock"]))
        seconds = f"{capital(' or '.join(clocks))} seconds over all the datasets, with any tuning"
        write_csv(times, out / "run-time.csv")
        write_atomically(out / "run-time.tex", to_latex(by_run_time(times)) + "\n")
        with figure(out / "run-time", (6.2, 4.4), _FORMATS) as canvas:
            points = times.set_index("method").rename(columns={f"mean_{metric.name}": "score"})
            draw_run_times(canvas.subplots(), points, seconds, f"Mean {metric.words}")
        page += [
            "## Run time",
            f"{seconds}. A score is in bold if no quicker method reaches it.",
            to_markdown(by_run_time(times)),
            "![run-time](run-time.png)",
        ]
    page += [f"## {capital(metric.words)} by dataset", to_markdown(scores)]
    write_atomically(out / "compare.md", "\n\n".join(page) + "\n")
    latex = [
        r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{latex_text(' '.join(sentences))}}}",
        rf"\sbox0{{{to_latex(table)}}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\makebox[\linewidth]{\usebox0}",
    ]
    write_atomically(out / "compare.tex", "\n".join([*latex, r"\end{table}", ""]))
    write_atomically(out / f"{metric.table}.tex", to_latex(scores, footer=2) + "\n")


def _critical_difference(comparison: MethodRanking, out: Path) -> str:
    mean_ranks = comparison.summary.set_index("method")["mean_rank"]
    bars, links = (find(list(mean_ranks.index), comparison.different) for find in (cliques, unjoined))
    width = 5 + 0.14 * max(map(len, mean_ranks.index))
    height = 1.1 + 0.12 * (len(mean_ranks) + len(bars) + len(links))
    caption = (
        f"{capital(comparison.metric.words)} on {len(comparison.scores)} datasets. A bar joins methods of "
        f"which no two differ (Wilcoxon, Holm, level {comparison.level:g})."
    )
    if links:
        caption += "\nNor does the method at a ring differ from those at the dots on its line."
    with figure(out / "critical-difference", (min(max(width, 6.5), 16), height), _FORMATS) as canvas:
        draw_critical_difference(canvas.subplots(), mean_ranks, bars, links)
        canvas.supxlabel(caption, fontsize=8)
    return "critical-difference"


def _against_baseline(comparison: MethodRanking, out: Path) -> list[str]:
    scores, baseline, words = comparison.scores, comparison.baseline, capital(comparison.metric.words)
    expected, actual = (
        table.div(table[baseline], axis=0).drop(columns=baseline)
        for table in (comparison.means("train_accuracy"), scores)
    )

    def scatter(axes: Axes, name: str) -> None:
        draw = comparison.rounding[[baseline, name]].max()
        draw_scatter(axes, scores[baseline], scores[name], score=words, draw=draw)

    def sharpshooter(axes: Axes, name: str) -> None:
        draw_sharpshooter(axes, expected[name], actual[name])
        axes.set_title(fill(f"{name} against {baseline}", 45, max_lines=2), fontsize=9, y=1)

    tuned = list(expected.dropna(axis=1, how="all")) if comparison.metric is ACCURACY else []
    return _pages(out, "scatter", list(actual), scatter) + _pages(out, "sharpshooter", tuned, sharpshooter)


def _pages(out: Path, title: str, names: list[str], draw: Callable[[Axes, str], None]) -> list[str]:
    """Draw a square panel for each name, on as many pages as they need, and return the files' stems."""
    stems = []
    for page, start in enumerate(range(0, len(names), _PANELS), 1):
        shown = names[start : start + _PANELS]
        columns = len(shown) if len(shown) < 4 else 2 if len(shown) == 4 else 3
        rows = -(-len(shown) // columns)
        stems.append(title if page == 1 else f"{title}-{page}")
        with figure(out / stems[-1], (3.8 * columns, 3.8 * rows), _FORMATS) as canvas:
            # Margins and labels are placed by hand, since measuring the ticks takes longer than drawing.
            canvas.set_layout_engine("none")
            for place, name in enumerate(shown):
                left, top = place % columns + 0.23, place // columns + 0.11
                axes = canvas.add_axes((left / columns, 1 - (top + 0.72) / rows, 0.72 / columns, 0.72 / rows))
                axes.xaxis.set_label_coords(0.5, -0.1)
                axes.yaxis.set_label_coords(-0.17, 0.5)
                axes.locator_params(nbins=4)
                axes.set_title("", y=1)
                draw(axes, name)
    return stems
