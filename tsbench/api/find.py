"""Find the stretches of some recordings that look like a query, or the events that examples stand for."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tsbench.datasets.recordings.lookup import load_signals
from tsbench.datasets.recordings.options import split_reading
from tsbench.errors import UsageError, unknown_name
from tsbench.finding.channels import Names
from tsbench.finding.corpus import open_corpus
from tsbench.finding.events import exports, valley
from tsbench.finding.events.counts import counts_table, hourly_table, tell_blind
from tsbench.finding.examples import queries_of, read_sought
from tsbench.finding.filtering import Band, filtered
from tsbench.finding.finder import Answer, Finder, one_by_one
from tsbench.finding.index import Request
from tsbench.finding.patterns.matching import Matching
from tsbench.finding.queries import Query
from tsbench.finding.report import (
    REPORTED,
    kinds_of,
    plot_answers,
    tell_counts,
    tell_crowded,
    tell_nearest,
    tell_unopposed,
)
from tsbench.finding.times import Duration, Instant, Period, to_samples
from tsbench.output.folder import output_folder, run_folder
from tsbench.output.tables import write_csv
from tsbench.progress import log
from tsbench.subsequence.lsh.defaults import COPIES, SIGMA

METHODS = ("exact", "lsh", "mc")
TABLES = ("hits", "counts", "hourly")
DEFAULT_TOP = 10
#: Free warping brings what lies between the events nearer too.
DTW_CORRELATION = 0.95


def find(
    data: Any,
    query: Any,
    *,
    length: Duration | None = None,
    top: int | None = None,
    radius: float | None = None,
    correlation: float | None = None,
    exclusion: Duration | None = None,
    stretch: str | tuple[float, float] | None = None,
    dist: str = "ed",
    window: int | str | None = None,
    penalty: float | None = None,
    anchor: Duration | None = None,
    channels: Names = None,
    records: Names = None,
    start: Instant | None = None,
    end: Instant | None = None,
    filter: str | tuple[float | None, float | None] | None = None,
    include_self: bool = False,
    table: str = "hits",
    tolerance: Duration | None = None,
    export: Names = None,
    method: str = "exact",
    m: int = COPIES,
    sigma: float = SIGMA,
    index: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
    data_dir: str | Path | None = None,
    offline: bool | None = None,
    out: str | Path | Literal[True] | None = None,
    plot: bool = True,
    **reading: Any,
) -> pd.DataFrame:
    """The hits, nearest first, or with `table="counts"` or `"hourly"` their numbers.

    `data` is anything that `load_signals` takes. `query` is a place ("208:MLII@1221.6s") or a list of places,
    a file, an array, or an array with a query in each row. "208:MLII+V1@1221.6s", or an array shaped
    (samples, channels), is one query of several channels. With several queries, a first column says whose
    each hit is. Named examples, as in `["V=MLII@47.1s", "N=MLII@12.6s"]` or `{"V": beats, "N": others}`,
    give one list of events instead. The other arguments are the options of `tsbench find`. With `out`, the
    tables, plots and exports go to that folder; True picks one in results/runs/.
    """
    matching = Matching.of(stretch, dist, window, penalty)
    request = Request(
        top, radius, exclusion, include_self, str(method).lower(), m, sigma, seed, jobs, correlation, matching
    )
    period, band, formats = Period(start, end), Band.of(filter), exports.export_formats(export)
    _check(request, index, table := str(table).lower())
    durations = {"length": length, "exclusion": exclusion, "anchor": anchor, "tolerance": tolerance}
    for what, duration in durations.items():  # a typing slip should cost no wait
        to_samples(duration or 0, 1, what)
    data_reading, query_reading = split_reading(reading)
    sought = read_sought(query, length, band, query_reading, channels)
    signals = filtered(
        load_signals(data, data_dir=data_dir, offline=offline, seed=seed, **data_reading), band
    )
    corpus = open_corpus(signals, keep=index is True)
    period.tell_elapsed(corpus)
    queries = queries_of(sought, corpus, length, anchor, channels)
    _check_index(request, index, queries)
    _check_queries(request, queries, table, formats)

    finder = Finder(corpus, queries, channels, records, index, period)
    tell_unopposed(finder, queries)
    corpus, (request, answers) = finder.corpus, _answers(finder, queries, request)
    tables = {"hits": _joined(answers)}
    out = True if formats and not out else out
    if table != "hits" or (
        out and request.top is None and request.method == "exact" and len(answers) <= REPORTED
    ):
        kinds = [kind for answer in answers for kind in kinds_of(finder, answer, include_self)]
        tables["counts"] = counts_table(corpus, kinds, period, answers[0].length, tolerance)
        if table == "hourly" or not np.isnan(queries[0].fs):
            tables["hourly"] = hourly_table(corpus, kinds, period)
        tell_counts(tables["counts"])
        for group in finder.groups_of(queries[0]):
            tell_blind(corpus, period, *group)
        if any(kind.left_out is not None for kind in kinds):
            log.info(
                "A query's own place is not counted. Give it a name, or add --include-self, to count it."
            )

    if out is True:
        asked = [(one.name, one.example, one.values, one.fs, one.anchor) for one in queries]
        settings = (channels, records, repr(period), tolerance, astuple(replace(request, jobs=None)))
        out = run_folder(f"find-{corpus.name}", (corpus.folder.name, asked, settings))
    if out:
        inputs = [*signals.files, *(one.file for one in sought if one.file)]
        with output_folder(Path(out), "find", tables[table], inputs=inputs) as draft:
            for name, written in tables.items():
                write_csv(written, draft / f"{name}.csv")
            if formats:
                first, kinds = queries[0], kinds_of(finder, answers[0], include_self)
                exports.export(corpus, kinds, formats, draft, first.length, first.anchor, first.fs)
            if plot:
                plot_answers(finder, answers, request, draft)
        parts = ["hits", *["counts"] * ("counts" in tables), *["exports"] * bool(formats), *["plots"] * plot]
        log.info(f"Wrote the {' and '.join(', '.join(parts).rsplit(', ', 1))} to {out}")
    return tables[table]


def _check(request: Request, index: bool | None, table: str) -> None:
    if request.method not in METHODS:
        raise unknown_name("method", request.method, METHODS)
    if table not in TABLES:
        raise unknown_name("table", table, TABLES)
    if index is False and request.method != "exact":
        raise UsageError(f"The method {request.method} needs an index. Leave out --no-index.")


def _check_index(request: Request, index: bool | None, queries: list[Query]) -> None:
    others = request.matching.options + ["several channels"] * (queries[0].channel_count > 1)
    if others and (index or request.method != "exact"):
        option = "--index" if index else f"--method {request.method}"
        raise UsageError(
            f"An index holds windows of one length and one channel, for the Euclidean distance, so {option} "
            f"does not go with {others[0]}. Leave it out: the search is then an exact scan."
        )


def _check_queries(request: Request, queries: list[Query], table: str, formats: list[str]) -> None:
    named = bool(queries[0].example)
    every = request.top is None and (named or request.radius is not None or request.correlation is not None)
    if table != "hits" and not (every and request.method == "exact"):
        raise UsageError(
            "A count needs every hit: give --correlation or --radius, without --top or --method."
        )
    if table == "hourly" and np.isnan(queries[0].fs):
        raise UsageError("Counts by the hour need the sampling rate. Give it with --fs.")
    if formats and not named and len(queries) > 1:
        raise UsageError(
            "Separate queries may each find the same event, and an export would hold it several times. "
            "Name them, as in V=208:MLII@1221.6s, to get one list."
        )
    for query in queries:
        if not query.values.any():
            if named or request.correlation is not None:
                raise UsageError(
                    f"The query {query.name} is flat, so nothing correlates with it. Choose another."
                )
            log.warning(
                f"The query {query.name} is flat, so it is equally far from every window that is not."
            )
    if request.method != "exact":
        from tsbench.subsequence.lsh.monte_carlo import check_randomisation

        check_randomisation(request.m, request.sigma, max(len(query.values) for query in queries))


def _answers(finder: Finder, queries: list[Query], request: Request) -> tuple[Request, list[Answer]]:
    """The request with the threshold that was used, and an answer for each query or for all the examples."""
    answers: list[Answer] = []
    if request.top is None and request.radius is None and request.correlation is None:
        request, answers = _by_default(finder, queries, request)
    questions = [queries] if queries[0].example else [[query] for query in queries]
    answers = answers or [finder.answer(question, request) for question in one_by_one(questions, "query")]
    for answer in answers:
        tell_crowded(answer, request)
        if answer.table.empty:
            tell_nearest(finder, answer, request)
    return request, answers


def _by_default(finder: Finder, queries: list[Query], request: Request) -> tuple[Request, list[Answer]]:
    """The default threshold, and the answer if it took one to choose that."""
    if not queries[0].example:
        return replace(request, top=DEFAULT_TOP), []
    least, answers = DTW_CORRELATION if request.matching.dist == "dtw" else valley.USUAL, []
    # Without a counter-example, a deeper valley may lie behind what is not wanted. The options make a loose
    # search slow.
    if len({q.example for q in queries}) > 1 and request.method == "exact" and not request.matching.options:
        # Events are kept nearest first, so a stricter search gives the first of these.
        loose = finder.answer(queries, replace(request, correlation=valley.LOOSEST))
        least = valley.valley(loose.table)
        kept = int((loose.table["correlation"] >= least).sum())
        rows = {"table": loose.table[:kept].copy(), "ids": loose.ids[:kept], "lengths": loose.lengths[:kept]}
        answers = [replace(loose, **rows)]
    reason = ", the valley of their histogram. --correlation sets another" * bool(answers)
    log.info(f"Keeping the events that correlate with an example by {least} or more{reason}.")
    return replace(request, correlation=least), answers


def _joined(answers: list[Answer]) -> pd.DataFrame:
    if len(answers) == 1:
        return answers[0].table
    table = pd.concat([answer.table for answer in answers], ignore_index=True)
    names = np.array([answer.queries[0].name for answer in answers], object)
    table.insert(0, "query", np.repeat(names, [len(answer.table) for answer in answers]))
    return table
