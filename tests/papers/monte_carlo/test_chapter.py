from dataclasses import replace

import pytest

from tsbench.output.canvas import figure
from tsbench.papers.chapter import FOR_SOME, HOLDS, NOT_REPRODUCED, UNDECIDED, Picture
from tsbench.papers.monte_carlo.chapter import chapter
from tsbench.papers.monte_carlo.claims import claims
from tsbench.papers.monte_carlo.plan import SearchPaper, plan
from tsbench.papers.monte_carlo.results import SearchResults
from tsbench.subsequence.lsh.monte_carlo import METHODS
from tsbench.tasks.runner import run_tasks
from tsbench.tasks.task import Results

SMALL = SearchPaper(
    data=("ecg-sample", "syn:20000"),
    shape="shape:500",
    queries=6,
    m=(5, 25, 60),
    sigma=(0.15, 0.2),
    hashes=(10, 12),
)


@pytest.fixture(scope="module")
def results():
    results = run_tasks(plan(SMALL).tasks)
    assert not results.failures
    return results


def claim_after(results, words, *changes):
    """The claim with these words, after changes that each have a column, a value and a choice of rows."""
    finished = {}
    for key, tables in results.finished.items():
        name = "counted" if "counted" in tables else "summary"
        rows = tables[name].copy()
        for column, value, where in changes:
            rows.loc[rows.astype({"m": float, "hashes": float}).eval(where), column] = value
        finished[key] = tables | {name: rows}
    (claim,) = (c for c in claims(SearchResults(SMALL, Results(finished, []))) if words in c.statement)
    return claim


def test_the_chapter_has_every_figure_and_table(results, tmp_path):
    made = chapter(SMALL, results)
    exhibits = {exhibit.name: exhibit for exhibit in made.exhibits}
    wanted = {f"fig-{i}" for i in range(1, 10)} | {"table-1", "table-2", "table-3", "run-time", "recall"}
    assert wanted <= exhibits.keys()
    assert UNDECIDED not in [claim.verdict for claim in made.claims]
    assert set(METHODS) < set(exhibits["definitions"].rows.term)
    assert len(exhibits["readings"].rows) == 2 * 2 * len(SMALL.hashes)
    check = exhibits["index-check"].rows
    assert check["windows, with the index"].tolist() == check["windows, without"].tolist() != [0, 0]
    for picture in (exhibit for exhibit in made.exhibits if isinstance(exhibit, Picture)):
        with figure(tmp_path / picture.name, picture.size, formats=()) as canvas:
            assert picture.draw(canvas).endswith(".")
        assert all(axes.lines for axes in canvas.axes)


@pytest.mark.parametrize(
    ("words", "column", "where", "enough", "short"),
    [
        ("many more matches", "increase_over_lsh_pct", "data == 'ecg-sample'", 200, 199),
        ("rule alone", "increase_over_lsh_pct", "method == 'lsh-sampled'", 1, 0),
        ("orders of magnitude", "increase_over_lsh_pct", "m > 0", 9900, 9899),
        ("fewer than 50", "increase_over_lsh_sampled_pct", "m > 0", 1, 0.9),
        ("shrink", "mean_matches", "sigma == 0.2", -1, 1e6),
        ("converge", ["mean_distance", "std_distance"], "m == 60", (2.3, 0.1), (2.6, 0.1)),
        ("converge", ["mean_distance", "std_distance"], "m == 60", (2.3, 0.1), (2.3, 0.2)),
    ],
)
def test_each_verdict_follows_the_results(results, words, column, where, enough, short):
    assert claim_after(results, words, (column, enough, where)).verdict == HOLDS
    assert claim_after(results, words, (column, short, where)).verdict == NOT_REPRODUCED


def test_half_the_gain_is_not_most_of_it(results):
    gains = [("increase_over_lsh_sampled_pct", gain, f"m == {m}") for m, gain in ((25, 10), (60, 20))]
    assert claim_after(results, "fewer than 50", *gains).verdict == NOT_REPRODUCED


@pytest.mark.parametrize(
    ("where", "scope"),
    [
        ("hashes == 12 and rule == 'band'", "the band rule with or without √2, at k = 12"),
        ("radius > 4 and rule == 'bell'", "the bell rule with √2, at every k"),
        (
            "radius < 4 and hashes == 10",
            "the band rule without √2, at k = 10; the bell rule without √2, at k = 10",
        ),
    ],
)
def test_a_claim_that_hangs_on_the_reading_says_which(results, where, scope):
    changes = ("mean_matches", 1e6, "sigma == 0.2"), ("mean_matches", -1, f"sigma == 0.2 and {where}")
    claim = claim_after(results, "shrink", *changes)
    assert (claim.verdict, claim.scope) == (FOR_SOME, f"With {scope}.")


def test_the_observations_hold_together_only_under_one_and_the_same_reading(results):
    rest = [
        (["increase_over_lsh_pct", "increase_over_lsh_sampled_pct"], 300, "sigma > 0"),
        (["mean_distance", "std_distance"], 0, "m == 60"),
        (["mean_distance", "std_distance"], (2.3, 0.1), "m == 60 and hashes == 12"),
        ("mean_matches", 1e6, "sigma == 0.2"),
    ]
    apart, together = (
        claim_after(results, "together", *rest, ("mean_matches", -1, f"sigma == 0.2 and hashes == {k}"))
        for k in (10, 12)
    )
    assert (apart.verdict, apart.measured[:18]) == (NOT_REPRODUCED, "At best 4 of the 5")
    assert (together.verdict, together.measured[:18]) == (FOR_SOME, "At best 5 of the 5")


def test_data_that_we_designed_never_makes_a_claim_hold_outright(results):
    gains = [("increase_over_lsh_pct", 0, "m > 0"), ("increase_over_lsh_pct", 1e5, "data == 'syn:20000'")]
    for claim in (
        claim_after(results, "orders of magnitude", *gains),
        claim_after(results, "SHAPE", ("recall", 0.999, "m == 10")),
    ):
        assert claim.verdict == FOR_SOME and "we designed" in claim.scope
    for change in (("recall", 0.998, "m == 10"), ("precision", 0.9999, "method == 'lsh'")):
        claim = claim_after(results, "SHAPE", change)
        assert claim.verdict == NOT_REPRODUCED and "we designed" in claim.scope


def verdicts(settings, results):
    return [claim.verdict for claim in chapter(settings, results).claims]


def test_absent_data_is_listed_and_never_replaced():
    settings = replace(SMALL, data=("ecg", "gait", "syn:20000"))
    planned = plan(settings)
    assert planned.missing == ["ecg", "gait"]
    assert [source.name for source in planned.sources] == ["syn:20000", "shape:500"]
    assert verdicts(settings, run_tasks(planned.tasks)) == [UNDECIDED] * 7 + [FOR_SOME, HOLDS]


def test_a_reading_that_was_not_run_leaves_the_verdicts_open(results):
    tasks = [task for task in plan(SMALL).tasks if "R = 4.24" not in task.name]
    assert verdicts(SMALL, results.of(tasks))[:7] == [UNDECIDED] * 7


def test_with_no_results_only_table_1_is_judged():
    assert verdicts(SMALL, Results({}, [])) == [UNDECIDED] * 8 + [HOLDS]
