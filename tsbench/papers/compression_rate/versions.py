"""The CRD paper's tables in three versions: printed, with the label discretised, and as described."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsbench.comparison.statistics import wilcoxon, wins_draws_losses
from tsbench.datasets.archive.catalogue import differs_from_paper, published
from tsbench.storage.places import bundled

PRINTED, LEAKED, DESCRIBED = VERSIONS = ("printed", "with the label", "as described")
BASELINES = {"ed": "ED", "cid": "CID", "dtw": "DTW", "dtw_r": "DTW(r)"}
PROPOSED = {"crd2": "CRD, α = 2", "crd5": "CRD, α = 5", "ecrd2": "ECRD, α = 2", "ecrd5": "ECRD, α = 5"}
NAMES = BASELINES | PROPOSED
SHORT = {method: name.partition(",")[0] for method, name in NAMES.items()}
#: Table V leaves out α = 5.
IN_TABLE_5 = ["crd2", "ecrd2"]
#: The paper's example has so many bits, and so have the three versions. Its experiments name no number.
EXAMPLE_BITS = 3


class Tally(NamedTuple):
    """A method against a baseline, with the two-sided p of Wilcoxon's signed-rank test."""

    wins: int
    draws: int
    losses: int
    p: float

    @classmethod
    def of(cls, errors: pd.Series, baseline: pd.Series) -> "Tally":
        """Over the datasets that have an error rate."""
        pair = 1 - errors.dropna(), 1 - baseline[errors.notna()]
        return cls(*wins_draws_losses(*pair), wilcoxon(*pair))

    @property
    def test(self) -> str:
        return "" if np.isnan(self.p) else "p < 0.001" if self.p < 0.001 else f"p = {self.p:.2g}"

    def __str__(self) -> str:
        return f"{self.wins}/{self.draws}/{self.losses}" + f" ({self.test})" * bool(self.test)


@dataclass(frozen=True)
class Versions:
    """`rates` has each version's errors: a row per dataset that finished, and a column per method.

    Each number of `bits` is a version too: the method as described, with NaN where it was not computed. All
    but the printed one share their baselines. `revised` marks the datasets whose files are not the paper's.
    """

    rates: dict[str | int, pd.DataFrame]
    bits: list[int]
    n_test: pd.Series
    edition: pd.Series
    revised: pd.Series

    @property
    def best_bits(self) -> int:
        """The number that gives CRD at α = 2 its least mean test error."""
        means = {bits: self.rates[bits]["crd2"].mean(skipna=False) for bits in self.bits}
        return int(pd.Series(means).idxmin())

    def errors(self, version: str | int) -> pd.DataFrame:
        """Misclassified series. Five printed digits fix the count on every test set."""
        return self.rates[version].mul(self.n_test, axis=0).round()

    def excess(self, version: str | int, methods: list[str]) -> pd.DataFrame:
        """Errors beyond those printed, on the datasets whose files are the paper's."""
        return (self.errors(version) - self.errors(PRINTED)).loc[~self.revised, methods]

    def matches(self, version: str | int) -> int:
        """On how many of those datasets both CRD and ECRD come out as printed."""
        return int((self.excess(version, IN_TABLE_5) == 0).all(axis=1).sum())

    def tally(self, version: str | int, method: str, baseline: str) -> Tally:
        """The printed ones are over all 45 datasets, whichever were run. Their p is ours, from Table V."""
        if version != PRINTED:
            return Tally.of(self.rates[version][method], self.rates[version][baseline])
        wins, draws, losses = _printed_records().loc[(method, baseline), ["wins", "draws", "losses"]]
        table = published("crd-table-5")
        p = Tally.of(table[method], table[baseline]).p if method in table else np.nan
        return Tally(wins, draws, losses, p)


@cache
def _printed_records() -> pd.DataFrame:
    return pd.read_csv(bundled("data", "published", "crd-tables-1-4.csv"), index_col=[1, 2])


def versions(scores: pd.DataFrame, sweep: pd.DataFrame, bits: Collection[int]) -> Versions | None:
    """Arrange the tasks' rows. A dataset counts only if it has all its scores. `sweep` should have `bits`."""
    if len(scores):
        counts = scores.groupby("dataset")["errors"].transform("size")
        scores = scores[counts == len(BASELINES) + 2 * len(PROPOSED)]
    if scores.empty:
        return None
    facts = scores.drop_duplicates("dataset").set_index("dataset")
    described, leaked = (
        scores[scores["label_leak"] == leak].pivot(index="dataset", columns="method", values="error_rate")
        for leak in (False, True)
    )
    tables: dict[str | int, pd.DataFrame] = {PRINTED: published("crd-table-5")}
    tables |= {count: described.assign(**_with_bits(sweep, count)) for count in bits}
    tables |= {LEAKED: described.assign(**leaked), DESCRIBED: described, EXAMPLE_BITS: described}
    rates = {key: table.reindex(index=facts.index, columns=list(NAMES)) for key, table in tables.items()}
    revised = pd.Series(map(differs_from_paper, facts.index, facts["edition"]), facts.index)
    return Versions(rates, sorted({*bits, EXAMPLE_BITS}), facts["n_test"], facts["edition"], revised)


def _with_bits(sweep: pd.DataFrame, bits: int) -> dict[str, pd.Series]:
    rows = sweep.reindex(columns=["dataset", "distance", "bits", "alpha", "error_rate"]).set_index("dataset")
    rows = rows[rows.bits == bits]
    return {
        name: rows.error_rate[(rows.distance == name[:-1]) & (rows.alpha == int(name[-1]))]
        for name in PROPOSED
    }
