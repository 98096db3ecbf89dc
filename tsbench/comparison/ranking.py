"""Which method is better: from scores on many datasets to ranks, tests and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from tsbench.comparison.metric import ACCURACY, Metric
from tsbench.comparison.pairing import paired
from tsbench.comparison.statistics import (
    bootstrap_means,
    gains,
    holm,
    interval,
    ranks,
    wilcoxon,
    wins_draws_losses,
)
from tsbench.errors import DataError, UsageError, some, unknown_name

MAX_METHODS = 100

_PAIR = ["wins", "draws", "losses", "mean_gain", "gain_low", "gain_high", "p_value"]


@dataclass(frozen=True)
class MethodRanking:
    """Every table lists the methods by mean rank, best first, and covers the datasets that all have."""

    metric: Metric
    baseline: str
    #: The family-wise level at which two methods count as different.
    level: float
    seed: int
    #: The scores that were paired, as `read_scores` has them.
    rows: pd.DataFrame
    #: Their means, as datasets by methods.
    scores: pd.DataFrame
    #: For each method, the datasets that only others have.
    lacks: dict[str, list[str]]

    def means(self, column: str) -> pd.DataFrame:
        return _means(self.rows, column).reindex_like(self.scores)

    @cached_property
    def rounding(self) -> pd.Series:
        """For each method, how far its scores may lie from their exact values."""
        return self.rows.groupby("method")["rounding"].max()[self.scores.columns]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return ranks(self.scores, self.rounding)

    @cached_property
    def _drawn(self) -> dict[str, np.ndarray]:
        drawn = bootstrap_means(self.scores, self.seed)
        drawn = drawn if len(self.scores) > 1 else drawn * np.nan  # one dataset shows no spread
        return {name: own.to_numpy() for name, own in drawn.items()}

    def _versus(self, a: str, b: str) -> tuple[float, ...]:
        own, other = (self.scores[name].to_numpy() for name in (a, b))
        both, spread = (own, other, max(self.rounding[a], self.rounding[b])), self._drawn[a] - self._drawn[b]
        return *wins_draws_losses(*both), (own - other).mean(), *interval(spread), wilcoxon(*both)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        rows = [(a, b, *self._versus(a, b)) for a, b in combinations(self.scores, 2)]
        pairs = pd.DataFrame(rows, columns=["method", "against", *_PAIR])
        return pairs.assign(p_holm=holm(pairs["p_value"]))

    @cached_property
    def summary(self) -> pd.DataFrame:
        adjusted = {frozenset(pair[:2]): pair.p_holm for pair in self.pairs.itertuples(index=False)}
        metric, seconds, rows = self.metric.name, self.means("seconds").sum(skipna=False), []
        for name, own in self.scores.items():
            low, high = interval(self._drawn[name])
            row = {"method": name, "datasets": len(own), "mean_rank": self.ranks[name].mean()}
            row |= {f"mean_{metric}": own.mean(), f"{metric}_low": low, f"{metric}_high": high}
            row |= {
                "baseline": self.baseline,
                **dict(zip(_PAIR, self._versus(name, self.baseline), strict=True)),
            }
            row |= {"p_value": np.nan} if name == self.baseline else {}
            row |= {"p_holm": adjusted.get(frozenset((name, self.baseline)), np.nan)}
            rows.append(row | {"lacks": " ".join(self.lacks[name]), "seconds": round(seconds[name], 4)})
        return pd.DataFrame(rows)

    @property
    def different(self) -> set[frozenset[str]]:
        apart = self.pairs[self.pairs["p_holm"] < self.level]
        return set(map(frozenset, zip(apart["method"], apart["against"], strict=True)))

    @property
    def run_times(self) -> pd.DataFrame:
        """The methods that were timed, quickest first. `frontier` marks those that no quicker one equals."""
        mean = f"mean_{self.metric.name}"
        table = self.summary[["method", mean, "mean_rank", "seconds"]].dropna()
        table = table.sort_values(["seconds", mean], ascending=[True, False], ignore_index=True)
        return table.assign(frontier=gains(table[mean], table[mean].cummax().shift(fill_value=-1)) > 0)


def chosen(
    scores: pd.DataFrame, baseline: str | None, methods: Sequence[str], notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The rows of the methods that were asked for and may be ranked, and the baseline's full name."""
    scores = _honest(scores, [*methods, baseline], notes)
    names = list(scores["method"].unique())
    baseline = _one_method(baseline, names) if baseline else None
    if methods:
        wanted = {
            baseline,
            *(found for name in _rejoined(methods, names) for found in _matching(name, names)),
        }
        scores = scores[scores["method"].isin(wanted)]
    if (count := scores["method"].nunique()) > MAX_METHODS:
        raise UsageError(f"{count} methods are past the limit of {MAX_METHODS}. Choose with --methods.")
    return scores, baseline


def compare_scores(
    scores: pd.DataFrame,
    metric: Metric,
    splits: str,
    baseline: str | None,
    level: float,
    seed: int,
    notes: list[str],
) -> MethodRanking:
    """`scores` is a table from `read_scores`. What is left out, and why, is added to `notes`."""
    if not 0 < level < 1:
        raise UsageError(f"The level must lie between 0 and 1, such as 0.05, not {level!r}.")
    names = list(scores["method"].unique())
    lacks = _lacking(scores, names, notes)
    scores = scores[~scores["dataset"].isin({dataset for own in lacks.values() for dataset in own})]
    scores = paired(scores, splits, metric is ACCURACY, notes)
    table = _means(scores, "score").reindex(index=scores["dataset"].unique(), columns=names)
    if (partial := table.isna().any(axis=1)).any():
        cause = f"Not every method has a score on the given split of {some(list(table.index[partial]))}."
        if partial.all():
            raise DataError(f"{cause} Choose with --methods.")
        notes.append(f"{cause} Those are left out.")
    table = table[~partial].rename_axis(index="dataset", columns=None)
    mean_ranks = ranks(table, scores.groupby("method")["rounding"].max()[names]).mean()
    order = sorted(names, key=lambda name: (mean_ranks[name], -round(table[name].mean(), 12)))
    return MethodRanking(metric, baseline or order[0], level, seed, scores, table[order], lacks)


def _means(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    return scores.groupby(["dataset", "method"])[column].mean().unstack()


def _lacking(scores: pd.DataFrame, names: list[str], notes: list[str]) -> dict[str, list[str]]:
    """For each method, the datasets that only others have."""
    datasets, has = scores["dataset"].unique(), scores.groupby("method")["dataset"].agg(set)
    lacks = {name: [dataset for dataset in datasets if dataset not in has[name]] for name in names}
    sentences = [f"{name} lacks {some(own)}." for name, own in lacks.items() if own]
    if not (count := len(set.intersection(*has))):
        raise DataError(
            f"No dataset has a score for every method. Choose with --methods. {' '.join(sentences)}"
        )
    if sentences:
        notes += [*sentences, f"Only the {count} datasets that every method has are compared."]
    return lacks


def _honest(scores: pd.DataFrame, asked: list[str | None], notes: list[str]) -> pd.DataFrame:
    honest = scores[~scores["label_leak"]]
    if leaked := list(scores.loc[scores["label_leak"], "method"].unique()):
        reason = (
            f"Left out, because these scores hold only with the label in the series: {', '.join(leaked)}."
        )
        if honest.empty:
            raise DataError(f"{reason} Nothing remains to compare.")
        if (set(leaked) - set(honest["method"])) & set(asked):
            raise UsageError(f"{reason} They are never ranked.")
        notes.append(reason)
    return honest


def _matching(name: str, names: list[str]) -> list[str]:
    """The method of that name, or else all whose names hold its words: "dtw" finds "dtw window=10%"."""
    words = _words(name)
    split = {other: _words(other) for other in names}
    found = (
        [other for other in names if other == name]
        or [other for other in names if split[other] == words]
        or [other for other in names if set(words) <= set(split[other])]
    )
    if not found:
        raise unknown_name("method", name, names)
    return found


def _one_method(name: str, names: list[str]) -> str:
    found = _matching(name, names)
    if len(found) > 1:
        raise UsageError(f"The baseline {name!r} could be {' or '.join(map(repr, found))}. Give one in full.")
    return found[0]


def _words(name: str) -> list[str]:
    return name.lower().replace(",", " ").split()


def _rejoined(parts: Sequence[str], names: list[str]) -> list[str]:
    """A list is split at its commas, and so is a name such as "DTW, 10%". Put those together again."""
    whole = [_words(name) for name in names if "," in name]
    joined: list[str] = []
    while parts:
        count = max((n for n in range(2, len(parts) + 1) if _words(" ".join(parts[:n])) in whole), default=1)
        joined.append(", ".join(parts[:count]))
        parts = parts[count:]
    return joined
