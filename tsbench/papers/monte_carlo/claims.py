"""The search paper's claims, each judged by a stated rule under every reading of the paper.

Its equations are rebuilt, so a claim that no reading gives is "not reproduced", and never refuted.
"""

import pandas as pd

from tsbench.papers.chapter import FOR_SOME, HOLDS, NOT_REPRODUCED, UNDECIDED, Claim, in_words, verdict_of
from tsbench.papers.monte_carlo.observations import OBSERVATIONS, observed, readings_in_words
from tsbench.papers.monte_carlo.results import READING, TABLE_3, SearchResults
from tsbench.papers.monte_carlo.tables import table_1
from tsbench.subsequence.lsh.defaults import BAND, HASHES

_NOT_RUN = "Not run."


def claims(found: SearchResults) -> list[Claim]:
    separate = []
    for each in OBSERVATIONS:
        measured, holds = each.outcome(found)
        separate.append(Claim(each.statement, each.printed, measured, each.rule, *_judged(holds)))
    return [*separate, _together(found), _orders_of_magnitude(found), _shape(found), _table_1()]


def _judged(holds: pd.Series) -> tuple[str, str]:
    """The verdict and its scope, from the outcome of each reading."""
    verdict = verdict_of(holds)
    if verdict == FOR_SOME:
        return verdict, f"With {readings_in_words(holds)}."
    return verdict, "" if verdict == UNDECIDED else f"Tried with all {len(holds)} readings."


def _together(found: SearchResults) -> Claim:
    table, measured, holds = observed(found), _NOT_RUN, pd.Series(dtype=bool)
    if len(table.columns) == len(OBSERVATIONS):
        counts, holds = table.sum(axis=1), table.all(axis=1)
        best = counts == counts.max()
        measured = f"At best {counts.max()} of the {len(OBSERVATIONS)}, with {readings_in_words(best)}."
    statement = f"Those {len(OBSERVATIONS)} observations hold together."
    return Claim(statement, "Section V.", measured, "One reading gives them all.", *_judged(holds))


def _orders_of_magnitude(found: SearchResults) -> Claim:
    measured, verdict, scope = _NOT_RUN, UNDECIDED, ""
    if found.complete and found.recordings:
        rows = pd.concat([found.swept("mc", by, "counted") for by in ("m", "sigma")])
        rows = rows.assign(ratio=1 + rows.increase_over_lsh_pct / 100)
        best = rows.groupby("data", sort=False).ratio.max()
        measured = f"At best: {', '.join(f'{name} {ratio:,.0f}×' for name, ratio in best.items())}."
        verdict, scope = _judged(rows.groupby(READING).ratio.max() >= 100)
        if verdict != NOT_REPRODUCED and not (best[found.real] >= 100).any():
            verdict, scope = FOR_SOME, f"Only on SYN, whose noise we designed. {scope}"
    return Claim(
        "The gain reaches several orders of magnitude.",
        "In the abstract; Fig. 5 shows it for SYN.",
        measured,
        "100 times the matches of plain LSH on some dataset, at some m and σr.",
        verdict,
        scope,
    )


def _shape(found: SearchResults) -> Claim:
    measured, verdict, scope = _NOT_RUN, UNDECIDED, ""
    if len(rows := found.shapes):
        lsh, mc = rows[rows.method == "lsh"].iloc[0], rows[rows.method == "mc"]
        precision = rows.precision.min()
        good = mc[(mc.recall >= 0.999) & (lsh.recall >= 0.9) & (precision == 1)]
        recalls = in_words(
            f"{row.recall:.6f} at σr = {row.sigma:g}" for row in mc[mc.rule == BAND].itertuples()
        )
        measured = (
            f"Precision {precision:.6g}. Recall {lsh.recall:.6f} for lsh. For mc, band: {recalls}; bell: at "
            f"most {mc.recall[mc.rule != BAND].max():.6f}."
        )
        values = in_words([f"the {r.rule} rule at σr = {r.sigma:g}" for r in good.itertuples()] or [""], "or")
        verdict = FOR_SOME if len(good) else NOT_REPRODUCED  # at best, since the classes are our choice too
        scope = (
            "On SHAPE, whose classes we designed."
            + f" With {values}." * (len(good) > 0)
            + f" Tried without √2, at k = {HASHES}."
        )
    return Claim(
        "On SHAPE, every method is precise and Monte Carlo search misses almost nothing.",
        f"Table III: precision 1; recall {TABLE_3['lsh'][1]} for lsh, {TABLE_3['mc'][1]} for mc.",
        measured,
        "Precision 1, and recall from 0.9 for lsh and from 0.999 for mc.",
        verdict,
        scope,
    )


def _table_1() -> Claim:
    rows = table_1().rows
    equal = sum((rows[name] == rows[f"{name}, printed"]).sum() for name in ("μ", "σ²"))
    return Claim(
        "A copy's distance from its query has the μ and σ² of Table I.",
        "Ten values, to four decimals.",
        f"{equal} of the 10 are equal.",
        "All ten equal those of the χ distribution when rounded.",
        HOLDS if equal == 2 * len(rows) else NOT_REPRODUCED,
        "Nothing is left open.",
    )
