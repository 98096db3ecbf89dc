"""The tables of the search paper's chapter."""

from collections.abc import Iterator

import pandas as pd

from tsbench.papers.chapter import ReportTable
from tsbench.papers.monte_carlo.observations import observed
from tsbench.papers.monte_carlo.results import TABLE_1, TABLE_2, TABLE_3, SearchResults
from tsbench.subsequence.lsh.defaults import HASHES
from tsbench.subsequence.lsh.monte_carlo import METHODS
from tsbench.subsequence.lsh.sampling import copy_distance

DEFAULT_READING = f"the band rule without √2, at k = {HASHES}"
_SETTING = ["data", "method", "m", "sigma", "hashes", "rule"]


def _named(by_reading: pd.DataFrame) -> pd.DataFrame:
    rows = by_reading.reset_index()
    rows = rows.assign(factor=rows.factor.map({False: "1", True: "√2"}))
    return rows.rename(columns={"factor": "distances divided by", "hashes": "k"})


def reading_tables(found: SearchResults) -> list[ReportTable]:
    tables = []
    if len(outcomes := observed(found)):
        rows = outcomes.map({True: "yes", False: "no"}.get).assign(count=outcomes.sum(axis=1))
        caption = "Whether each observation holds on every real dataset, by the rules in the table of claims."
        tables.append(ReportTable("readings", "Which reading gives which observation", caption, _named(rows)))
    counts = {
        f"{method}, {kind}": found.by_reading(method)[f"{kind}_matches"]
        for method in ("lsh", "lsh-sampled", "mc")
        for kind in ("mean", "median")
    }
    caption = f"At {found.fixed}. A few common patterns have most of the matches, which skews the means."
    tables.append(ReportTable("matches", "Matches under each reading", caption, _named(pd.DataFrame(counts))))
    return tables + _index_check(found)


def _index_check(found: SearchResults) -> list[ReportTable]:
    indexed, counted = found.results.table("queries"), found.results.table("counted_queries")
    plain = counted[counted.radius == counted.groupby("data").radius.transform("min")]
    both = indexed[indexed.hashes.notna()].merge(plain, on=[*_SETTING, "query"], suffixes=("", "_counted"))
    columns = {
        "searches": 1,
        "searches whose matches differ in number": both.matches != both.matches_counted,
        "windows, with the index": both.found,
        "windows, without": both.found_counted,
    }
    rows = both[["data"]].assign(**columns).groupby("data", sort=False, as_index=False).sum()
    caption = (
        "The readings are measured without an LSH index: an exact search lists the windows that a method "
        f"could keep, and only those are hashed. At k = {HASHES} the whole index is built too. The two can "
        "differ where rounding puts a window on the other side of a bucket's edge."
    )
    return [ReportTable("index-check", "With and without the index", caption, rows)] * (len(rows) > 0)


def table_1() -> ReportTable:
    rows = []
    for length, printed in TABLE_1.items():
        mean, deviation = copy_distance(length, 1)
        rows.append([length, *(f"{value:.4f}" for value in (printed[0], mean, printed[1], deviation**2))])
    table = pd.DataFrame(rows, columns=["n", "μ, printed", "μ", "σ², printed", "σ²"])
    words = "The mean and variance of the χ distribution with n degrees of freedom, which is the case σr = 1."
    return ReportTable("table-1", "Table I: a copy's distance from its query", words, table)


def table_2(found: SearchResults) -> ReportTable:
    rows = found.summary.drop_duplicates("data")[["data", "windows", "length", "radius"]]
    rows.insert(1, "windows, printed", rows.data.map(TABLE_2))
    caption = "A window starts at every sample of every channel, unless it would touch an invalid sample."
    return ReportTable("table-2", "Table II: the datasets", caption, rows)


def table_3(found: SearchResults) -> ReportTable:
    rows = found.shapes[["method", "rule", "m", "sigma"]].copy()
    for place, column in enumerate(("precision", "recall")):
        rows[f"{column}, printed"] = [f"{TABLE_3[method][place]:.6f}" for method in rows.method]
        rows[column] = found.shapes[column].map("{:.6f}".format, na_action="ignore")
    caption = (
        f"Scored against the classes, which we designed, without √2 and at k = {HASHES}. The paper names no "
        "σr. Where μ exceeds R, as at 0.1, the band drops the members of a class that are nearest to the "
        "query."
    )
    return ReportTable("table-3", "Table III: precision and recall on SHAPE", caption, rows)


def further_tables(found: SearchResults) -> Iterator[ReportTable]:
    at = f"{found.fixed}, with {DEFAULT_READING}"
    times = {
        name: found.rows(name, table="queries").groupby("data", sort=False).ms.agg(["mean", "median"]).stack()
        for name in METHODS
    }
    caption = f"Milliseconds a query on built indexes, at {at}. Merging trivial matches is included."
    yield ReportTable("run-time", "Run time", caption, pd.DataFrame(times).reset_index(names=["data", "ms"]))

    recall = {name: found.rows(name).set_index("data").recall for name in METHODS if METHODS[name].hashed}
    caption = (
        f"At {at}, in windows that do not overlap the query. lsh and mc-strict are scored against exact, and "
        "lsh-sampled and mc against exact-sampled. An empty cell means there was nothing to find."
    )
    yield ReportTable("recall", "True recall", caption, pd.DataFrame(recall).reset_index())

    rows = pd.concat([found.rows("lsh"), found.rows("exact"), found.swept("mc", "sigma")])
    rows = rows[[*_SETTING[:4], "mean_matches", "median_matches", "same_label", "same_label_by_chance"]]
    caption = (
        "The share of matches, the query's own apart, whose beat has the type of the query's central beat, "
        "by the database's annotations. Chance is that share among random windows, for the same queries with "
        f"the same weights. With {DEFAULT_READING}."
    )
    if len(rows := rows[rows.same_label.notna()]):
        yield ReportTable("beat-types", "Matches with the query's beat type", caption, rows)


def full_tables(found: SearchResults) -> list[ReportTable]:
    """Those that are too long to show."""
    table = found.results.table
    places = ["query", "record", "channel", "start", "label", "matches", "found", "right"]
    queries = table("queries").reindex(columns=[*_SETTING, *places])
    contents = {
        ("search", "Every timed setting", "The table of tsbench search."): found.summary,
        ("queries", "Every timed query", "Its place and counts."): queries,
        ("counted", "Every reading", "The same table. An R of 4.24 stands for √2."): table("counted"),
    }
    return [ReportTable(*words, rows, shown=False) for words, rows in contents.items() if len(rows)]
