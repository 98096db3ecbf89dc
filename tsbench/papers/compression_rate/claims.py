"""The CRD paper's claims, and the rules that decide them.

A claim about the 45 datasets is decided on fewer only if the absent ones could not change the verdict.
"""

from collections.abc import Iterable, Mapping
from math import ceil

import pandas as pd

from tsbench.datasets.archive.catalogue import paper_names
from tsbench.neighbors.cascade import SEGMENTS
from tsbench.papers.chapter import FOR_NONE, FOR_SOME, NOT_REPRODUCED, UNDECIDED, Claim, in_words, verdict_of
from tsbench.papers.compression_rate.versions import (
    BASELINES,
    DESCRIBED,
    EXAMPLE_BITS,
    IN_TABLE_5,
    LEAKED,
    NAMES,
    PRINTED,
    SHORT,
    Versions,
)

_NOT_RUN = "Not run."
#: A claim is said to hold for no number of bits only if all of these were tried.
_ALL_BITS = set(range(2, 9))
_VAST, _TWO_THIRDS = "a vast majority of datasets", "nearly two thirds of datasets"


def wins_needed(baseline: str) -> int:
    """Two thirds stands for the paper's "vast majority", and over half for its "nearly two thirds"."""
    total = len(paper_names())
    return total // 2 + 1 if baseline.startswith("dtw") else ceil(2 * total / 3)


def claims(found: Versions | None, savings: pd.DataFrame, example: pd.DataFrame) -> list[Claim]:
    return [
        _table_5(found),
        *(_beats(found, method, baseline) for baseline in BASELINES for method in IN_TABLE_5),
        _baselines(found),
        _accelerations(savings),
        _example(example),
    ]


def _bits(counts: Iterable[int], last: str) -> str:
    counts = sorted(counts)
    unbroken = len(counts) > 2 and counts[-1] - counts[0] == len(counts) - 1
    return f"{counts[0]} to {counts[-1]} bits" if unbroken else f"{in_words(counts, last)} bits"


def _by_bits(outcomes: Mapping[int, bool | None], otherwise: str) -> tuple[str, str]:
    """The verdict, and the numbers of bits that it is about."""
    verdict = verdict_of(outcomes.values(), otherwise if outcomes.keys() >= _ALL_BITS else NOT_REPRODUCED)
    if verdict == FOR_SOME:
        holding = {bits for bits, holds in outcomes.items() if holds}
        return verdict, f"With {_bits(holding, 'or')}, and not with {_bits(outcomes.keys() - holding, 'or')}."
    return verdict, "" if verdict == UNDECIDED else f"Tried with {_bits(outcomes, 'and')}."


def _as_printed(found: Versions, version: str | int, methods: list[str]) -> bool | None:
    excess = found.excess(version, methods).abs()
    if (excess > 1).any(axis=None):
        return False
    return None if len(found.n_test) < len(paper_names()) or excess.isna().any(axis=None) else True


def _table_5(found: Versions | None) -> Claim:
    measured, outcomes = _NOT_RUN, {}
    if found:
        count = int((~found.revised).sum())
        outcomes = {bits: _as_printed(found, bits, IN_TABLE_5) for bits in found.bits}
        measured = (
            f"As described, mean errors are {_means(found, DESCRIBED)} with {EXAMPLE_BITS} bits, and no "
            f"number of bits gives both figures on more than {max(map(found.matches, found.bits))} of "
            f"{count} datasets. With the label, both come out on {found.matches(LEAKED)} of {count}."
        )
    return Claim(
        "CRD and ECRD have the error rates of Table V.",
        f"Mean errors {_means(found, PRINTED)}." if found else "Table V.",
        measured,
        "The method as described is within one test series of each figure, where the files are the paper's.",
        *_by_bits(outcomes, NOT_REPRODUCED),
    )


def _means(found: Versions, version: str) -> str:
    return " and ".join(f"{mean:.3f}" for mean in found.rates[version][IN_TABLE_5].mean())


def _beats(found: Versions | None, method: str, baseline: str) -> Claim:
    printed, measured = "Tables I and III.", _NOT_RUN
    needed, total = wins_needed(baseline), len(paper_names())
    outcomes: dict[int, bool | None] = {}
    if found:
        tallies = {bits: found.tally(bits, method, baseline) for bits in found.bits}
        for bits, tally in tallies.items():
            out_of_reach = total - tally.draws - tally.losses < needed
            outcomes[bits] = True if tally.wins >= needed else False if out_of_reach else None
        best = max(tallies, key=lambda bits: tallies[bits].wins)
        printed = f"{found.tally(PRINTED, method, baseline)}."
        measured = (
            f"As described, {tallies[EXAMPLE_BITS]} with {EXAMPLE_BITS} bits"
            + f", and at best {tallies[best]} with {best}" * (best != EXAMPLE_BITS)
            + f". With the label, {found.tally(LEAKED, method, baseline)}."
        )
    words = _TWO_THIRDS if baseline.startswith("dtw") else _VAST
    return Claim(
        f"{SHORT[method]} beats {NAMES[baseline]} on {words}.",
        printed,
        measured,
        f"As described and at α = 2, it wins on at least {needed} of the {total}.",
        *_by_bits(outcomes, FOR_NONE),
    )


def _baselines(found: Versions | None) -> Claim:
    measured, holds = _NOT_RUN, None
    if found:
        excess = found.excess(DESCRIBED, list(BASELINES)).abs().to_numpy()
        holds = _as_printed(found, DESCRIBED, list(BASELINES))
        measured = f"{(excess == 0).sum()} of {excess.size} figures are equal"
        measured += f"; the others differ by at most {excess.max():.0f} test series." if excess.any() else "."
    return Claim(
        "ED, CID, DTW and DTW(r) have the error rates of Table V.",
        "Table V.",
        measured,
        "Each is within one test series of its figure, where the files are the paper's.",
        verdict_of([holds]),
        "Nothing is left open.",
    )


def _accelerations(savings: pd.DataFrame) -> Claim:
    measured, holds = _NOT_RUN, None
    if len(savings):
        shares = savings[["rejected_by_lb", "rejected_by_slb", "abandoned"]].div(savings.pairs, axis=0).mean()
        changed = savings["neighbours_changed"].sum()
        by_lb, by_slb, abandoned = shares
        measured = (
            f"On average LB drops {by_lb:.0%} of pairs, SLB {by_slb:.0%} more, and {abandoned:.0%} more are "
            f"abandoned early. Neighbours that change: {changed}."
        )
        holds = bool(shares.min() >= 0.01 and not changed)
    return Claim(
        "Early abandoning, the lower bound (LB) and the secondary one (SLB) save work for ECRD.",
        "Argued, not measured.",
        measured,
        "In the paper's order, each spares at least 1% of pairs on average, and no neighbour changes.",
        verdict_of([holds]),
        f"Tried with {EXAMPLE_BITS} bits, and a bound on {SEGMENTS} segments.",
    )


def _example(distances: pd.DataFrame) -> Claim:
    measured, holds = _NOT_RUN, None
    if len(distances):
        rows = distances.set_index("distance")
        measured = "ED {:.4f} and {:.4f}; CRD {:.4f} and {:.4f}.".format(*rows.loc["ed"], *rows.loc["crd"])
        nearer = rows["q_to_c"] < rows["r_to_c"]
        holds = bool(nearer["crd"] and not nearer["ed"])
    return Claim(
        "In the example of Fig. 3, the compression rate puts Q nearer to C than R is, where ED does not.",
        "ED 1.0344 for Q, and 0.8775 for R.",
        measured,
        "ED ranks R first, and CRD ranks Q first.",
        verdict_of([holds]),
        f"With the example's own {EXAMPLE_BITS} bits.",
    )
