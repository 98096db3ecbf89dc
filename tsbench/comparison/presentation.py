"""A comparison for people: tables with even digits and the best in bold, and how to read them."""

from math import isnan

import numpy as np
import pandas as pd

from tsbench.comparison.metric import METRICS
from tsbench.comparison.ranking import MethodRanking
from tsbench.comparison.statistics import CONFIDENCE, DRAW, friedman, gains
from tsbench.output.markup import Numeral

_SCORE, _RANK = ".4f", ".2f"


def describe(comparison: MethodRanking) -> list[str]:
    """How to read the summary, and what Friedman's test says."""
    sentences = [
        f"Wins, draws, losses and gain are against {comparison.baseline}. Brackets hold {CONFIDENCE:.0%} "
        "bootstrap intervals over the datasets. p is from Wilcoxon's two-sided signed-rank test, with Holm's "
        "correction over all pairs of methods."
    ]
    statistic, p = friedman(comparison.ranks)
    if not isnan(p):
        sentences.append(f"Friedman's test of equal ranks: chi-squared = {statistic:.1f}, p = {p:.2g}.")
    # Winning on all of n datasets gives p = 2 / 2ⁿ, which Holm's first step multiplies by the pairs.
    needed = int(np.log2(2 * len(comparison.pairs) / comparison.level)) + 1
    if len(comparison.scores) < needed:
        sentences.append(
            f"Among this many methods, no difference can be significant on fewer than {needed} datasets."
        )
    return sentences


def brief(summary: pd.DataFrame) -> pd.DataFrame:
    """The summary in few columns."""
    metric = next(metric for metric in METRICS if f"mean_{metric.name}" in summary)

    def estimate(row: dict, name: str, style: str) -> str:
        value, low, high = (row[column] for column in (f"mean_{name}", f"{name}_low", f"{name}_high"))
        return f"{value:{style}}" + ("" if isnan(low) else f" [{low:{style}}, {high:{style}}]")

    rows = []
    ranks, means = _best(summary["mean_rank"], _RANK, -1), _best(summary[f"mean_{metric.name}"], _SCORE)
    for row, rank, mean in zip(summary.to_dict("records"), ranks, means, strict=True):
        p = f"{row['p_holm']:.4f}" if row["p_holm"] >= 0.0001 else "<0.0001"
        versus = [f"{row['wins']}/{row['draws']}/{row['losses']}", estimate(row, "gain", f"+{_SCORE}"), p]
        if row["method"] == row["baseline"]:
            versus = ["baseline", "", ""]
        score = Numeral(estimate(row, metric.name, _SCORE), mean.bold)
        rows.append([row["method"], rank, score, *map(Numeral, versus)])
    return pd.DataFrame(
        rows, columns=["method", "mean rank", f"mean {metric.words}", "win/draw/loss", "gain", "p (Holm)"]
    )


def by_dataset(comparison: MethodRanking) -> pd.DataFrame:
    """Datasets by methods, and then two rows: the means, and the mean ranks."""
    scores, rounding = comparison.scores, comparison.rounding
    rows = [
        [name, *_best(own, _SCORE, draw=np.maximum(rounding, rounding[own.idxmax()]))]
        for name, own in scores.iterrows()
    ]
    rows.append(["Mean", *_best(scores.mean(), _SCORE)])
    rows.append(["Mean rank", *_best(comparison.summary["mean_rank"], _RANK, -1)])
    return pd.DataFrame(rows, columns=["dataset", *scores.columns])


def by_run_time(times: pd.DataFrame) -> pd.DataFrame:
    """The run times, with the frontier's scores in bold."""
    metric = next(metric for metric in METRICS if f"mean_{metric.name}" in times)
    places = int(np.clip(1 - np.floor(np.log10(max(times["seconds"].min(), 1e-4))), 0, 4))
    rows = [
        [
            name,
            Numeral(f"{seconds:.{places}f}"),
            Numeral(f"{mean:{_SCORE}}", best),
            Numeral(f"{rank:{_RANK}}"),
        ]
        for name, mean, rank, seconds, best in times.itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=["method", "seconds", f"mean {metric.words}", "mean rank"])


def capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _best(values: pd.Series, style: str, sign: int = 1, draw: object = DRAW) -> list[Numeral]:
    """In bold are the best, and those that draw with it or print the same."""
    best = sign * (sign * values).max()
    level = gains(values, best, draw) == 0
    return [
        Numeral(f"{value:{style}}", bool(drawn) or f"{value:{style}}" == f"{best:{style}}")
        for value, drawn in zip(values, level, strict=True)
    ]
