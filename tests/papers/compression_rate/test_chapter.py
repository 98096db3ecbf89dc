"""The rules and tables, on made-up results whose verdicts are known."""

import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.datasets.archive.catalogue import PRE2015, find_entry, paper_names, published
from tsbench.papers.chapter import FOR_NONE, FOR_SOME, HOLDS, NOT_REPRODUCED, UNDECIDED
from tsbench.papers.compression_rate.claims import claims
from tsbench.papers.compression_rate.examples import BAND, examples
from tsbench.papers.compression_rate.plan import METHODS
from tsbench.papers.compression_rate.tables import differences_table, records_table
from tsbench.papers.compression_rate.versions import Tally, versions

NOTHING = pd.DataFrame()
BITS = range(2, 9)


def scores(datasets=None, described=None, changes=()):
    """Results equal to Table V. `described` names the column that the method as described gives instead."""
    table, rows = published("crd-table-5"), []
    for dataset in datasets or paper_names():
        n_test = find_entry(dataset).n_test
        for column, method in METHODS:
            source = column.replace("5", "2")
            if described and "crd" in column and not method.leak_labels:
                source = described
            errors = round(table.at[dataset, source] * n_test) + dict(changes).get((dataset, column), 0)
            edition = "pre2015" if dataset in PRE2015 else "2018"
            rows.append((dataset, edition, column, method.leak_labels, n_test, errors, errors / n_test))
    columns = ["dataset", "edition", "method", "label_leak", "n_test", "errors", "error_rate"]
    return pd.DataFrame(rows, columns=columns)


def swept(table, best=()):
    """The numbers of bits in `best` give the printed rates, and the others what 3 give."""
    rows = [
        source[(source["method"] == f"{name}2") & ~source["label_leak"]].assign(
            distance=name, bits=bits, alpha=2
        )
        for bits in BITS
        for source in [scores() if bits in best else table]
        for name in ("crd", "ecrd")
    ]
    return pd.concat(rows)


def judged(table, sweep=None, bits=BITS):
    sweep = swept(table) if sweep is None else sweep
    return claims(versions(table, sweep, bits), NOTHING, NOTHING)[:10]


def verdicts(*arguments):
    return [claim.verdict for claim in judged(*arguments)]


def test_the_papers_own_figures_would_make_its_claims_hold():
    assert verdicts(scores()) == [HOLDS] * 10


def test_a_method_no_better_than_ed_fails_whatever_the_label_gives():
    assert verdicts(scores(described="ed")) == [NOT_REPRODUCED, *[FOR_NONE] * 8, HOLDS]


def test_a_claim_that_hangs_on_the_bits_says_which():
    table = scores(described="ed")
    against_cid = judged(table, swept(table, best=(5, 6, 7)))[3]
    assert against_cid.verdict == FOR_SOME
    assert against_cid.scope == "With 5 to 7 bits, and not with 2, 3, 4 or 8 bits."
    assert "with 3 bits, and at best 38/2/5 (p < 0.001) with 5." in against_cid.measured


def test_a_few_numbers_of_bits_refute_nothing():
    assert verdicts(scores(described="ed"), None, (3, 4))[:9] == [NOT_REPRODUCED] * 9


def test_a_verdict_waits_while_absent_results_could_change_it():
    assert verdicts(NOTHING, NOTHING) == verdicts(scores(paper_names()[:5])) == [UNDECIDED] * 10
    assert verdicts(scores(paper_names()[:16], described="ed"))[:3] == [NOT_REPRODUCED, FOR_NONE, FOR_NONE]
    assert verdicts(scores(paper_names()[:15], described="ed"))[:3] == [NOT_REPRODUCED, UNDECIDED, UNDECIDED]
    table = scores(described="ed")
    assert verdicts(table, swept(table).query("bits != 5"))[:9] == [UNDECIDED] * 9


def test_table_5_gives_the_transcribed_tables_1_and_3():
    table = records_table(versions(scores(), NOTHING, ())).rows.query("table in ('I', 'III')")
    counts = table[["printed", "with the label", "as described"]].map(lambda cell: cell.split()[0])
    assert (counts.nunique(axis=1) == 1).all()
    assert table["printed"].iloc[0] == "38/2/5 (p < 0.001)"


def test_a_tally_leaves_out_missing_datasets_and_has_the_exact_p():
    tally = Tally.of(pd.Series([0.1, 0.2, 0.3, 0.4, 0.45, 0.5, np.nan]), pd.Series([0.5] * 7))
    assert (tally.p, str(tally)) == (2 / 2**5, "5/1/0 (p = 0.062)")


def test_differences_are_listed_unless_the_data_was_revised():
    changes = {("MoteStrain", "dtw"): 1, ("CricketX", "ed"): 9, ("Beef", "dtw"): -1}
    table = differences_table(versions(scores(changes=changes), NOTHING, ())).rows.fillna(-1)
    assert table.to_numpy().tolist() == [["Beef", "DTW", 15, 14, -1], ["MoteStrain", "DTW", 206, 207, 207]]
    assert verdicts(scores(changes=changes))[9] == HOLDS
    assert verdicts(scores(changes={("Adiac", "cid"): 2}))[9] == NOT_REPRODUCED


def test_a_dataset_with_a_task_missing_is_left_out():
    assert versions(scores(["Adiac", "CBF"]).iloc[1:], NOTHING, ()).n_test.index.tolist() == ["CBF"]


@pytest.mark.parametrize(("by_slb", "changed", "holds"), [(20, 0, True), (0, 0, False), (20, 1, False)])
def test_the_accelerations_must_each_save_work_and_change_nothing(by_slb, changed, holds):
    counts = {"pairs": 100, "rejected_by_lb": 50, "rejected_by_slb": by_slb, "abandoned": 9}
    savings = pd.DataFrame([{"dataset": "A", **counts, "neighbours_changed": changed}])
    assert claims(None, savings, NOTHING)[10].verdict == (HOLDS if holds else NOT_REPRODUCED)


def test_the_drawn_warping_path_costs_what_dtw_says():
    tables = examples(None)
    (q, c), (i, j) = (tables[name].to_numpy().T for name in ("warped_series", "warping_path"))
    assert np.linalg.norm(q[i] - c[j]) == pytest.approx(tsbench.distance(q, c, "dtw", window=BAND))
