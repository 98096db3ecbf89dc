"""The evaluation of search methods on one dataset, as a task: one index serves every setting."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from tsbench.finding.building.exact import exact_searcher
from tsbench.finding.building.lsh import open_lsh
from tsbench.finding.channels import choose_channels, shared_rate
from tsbench.finding.corpus import Corpus, open_corpus
from tsbench.progress import progress
from tsbench.search_evaluation.queries import draw_queries
from tsbench.search_evaluation.runs import Bench, Finder
from tsbench.search_evaluation.settings import SETTING_TYPES, Setting, Workload
from tsbench.search_evaluation.unindexed import neighbourhoods
from tsbench.subsequence.lsh.defaults import HASHES
from tsbench.subsequence.scan import Scan
from tsbench.tasks.task import Tables, Task, make_task

#: Scans of so many nanoseconds in all are over before the exact index's kernels would be compiled.
_BRIEF = 1e9


def evaluation_task(workload: Workload, settings: Sequence[Setting]) -> Task:
    """Its tables are `summary`, `queries`, `matches` and `examples`. It times itself, so it runs alone."""
    identity = [workload.identity, [asdict(setting) for setting in settings]]
    return make_task(
        f"search {workload.name}", _evaluate, workload, settings, identity=identity, cost=1, alone=True
    )


def counting_task(workload: Workload, settings: Sequence[Setting]) -> Task:
    """Its tables are `counted`, like a `summary`, and `counted_queries`. It builds no LSH index."""
    identity = [workload.identity, [asdict(setting) for setting in settings]]
    name = f"search {workload.name} at R = {workload.radius:.3g}, with no index"
    return make_task(name, _count, workload, settings, identity=identity, cost=0, alone=True)


def _count(workload: Workload, settings: Sequence[Setting], jobs: int | None) -> Tables:
    tables = _evaluate(workload, settings, jobs, in_full=False)
    return {"counted": tables["summary"], "counted_queries": tables["queries"].assign(radius=workload.radius)}


def _evaluate(
    workload: Workload, settings: Sequence[Setting], jobs: int | None, in_full: bool = True
) -> Tables:
    """Unless `in_full`, nothing is timed or listed, and no LSH index is built."""
    bench = _prepare(workload, jobs)
    # An exact method's increases are over LSH with the first k, if any hashed method is run.
    first = next((setting.hashes for setting in settings if setting.hashes), None)
    baselines = {s: replace(s, hashes=s.hashes or first).baselines if first else {} for s in settings}
    needed = dict.fromkeys([*settings, *(other for own in baselines.values() for other in own.values())])
    groups = {k: [s for s in needed if s.hashes == k] for k in sorted({s.hashes for s in needed if s.hashes})}
    exact, runs = [setting for setting in needed if not setting.hashes], {}
    truths = set() if bench.corpus.segment else {setting.truth for setting in settings} - {*exact}

    def run(find: Finder, group: Sequence[Setting], indexed: bool = True) -> None:
        with progress("Searching", len(group), "setting") as bar:
            for setting in group:
                detailed = in_full and setting in baselines
                runs[setting] = bench.run(find, setting, timed=detailed and indexed, detailed=detailed)
                bar.update()

    for k in [k for k in groups if in_full and k <= HASHES]:
        building = (bench.windows, workload.radius, workload.seed, jobs, k)
        run(bench.finder(open_lsh(_unmapped(bench.corpus), *building)), groups.pop(k))
    searches = (len(exact) + bool(truths) + bool(groups)) * workload.queries
    searcher = _exact(bench, searches, timed=in_full and bool(exact))
    run(bench.finder(searcher), exact)
    relevant = {setting: runs[setting]["queries"].found.sum() for setting in exact}
    if truths:
        relevant |= _count_truths(bench, searcher, truths)
    if groups:
        near = neighbourhoods(bench, searcher, [setting for own in groups.values() for setting in own])
        for k, group in groups.items():
            run(near.finder(k), group, indexed=False)
    counts = {setting: tables["queries"] for setting, tables in runs.items()}
    summary = pd.DataFrame([_summary(bench, s, baselines[s], counts, relevant) for s in settings])
    return {"summary": summary.astype(SETTING_TYPES)} | {
        name: pd.concat([runs[setting][name] for setting in settings], ignore_index=True)
        for name in runs[settings[0]]
    }


def _prepare(workload: Workload, jobs: int | None) -> Bench:
    corpus = open_corpus(workload.signals())
    channels = choose_channels(corpus, workload.channels)
    shared_rate(corpus, channels)  # refuses channels whose windows last different times
    windows = corpus.windows(workload.length, channels)
    return Bench(workload, corpus, windows, draw_queries(windows, workload.queries, workload.seed), jobs)


def _unmapped(corpus: Corpus) -> Corpus:
    """A corpus keeps its indexes mapped while it lives. One for each index bounds the memory."""
    return replace(corpus, entries=[])


def _exact(bench: Bench, searches: int, timed: bool) -> Scan:
    """Times are those of the index. Otherwise whatever answers sooner serves."""
    if not timed and searches * Scan(bench.windows).cost < _BRIEF:
        return Scan(bench.windows)
    return exact_searcher(_unmapped(bench.corpus), bench.windows, searches, timed or None, bench.jobs)


def _count_truths(bench: Bench, searcher: Scan, truths: Collection[Setting]) -> dict[Setting, int]:
    """The windows that each of these exact settings would score over all queries."""
    totals = np.zeros(len(truths), int)
    with progress("Scoring", len(bench.ids), "query") as bar:
        for number in range(len(bench.ids)):
            hits, kept = bench.nearby(searcher, truths, number)
            totals += np.sum(kept & bench.apart(number, hits[0]), axis=1)
            bar.update()
    return dict(zip(truths, totals, strict=True))


def _summary(
    bench: Bench,
    setting: Setting,
    baselines: Mapping[str, Setting],
    counts: Mapping[Setting, pd.DataFrame],
    truths: Mapping[Setting, int],
) -> dict[str, object]:
    """A setting's row. Counts and distances are pooled over the queries before any ratio is taken."""
    rows, workload = counts[setting], bench.workload
    increases = dict.fromkeys(("increase_over_lsh_pct", "increase_over_lsh_sampled_pct"), np.nan)
    for column, baseline in baselines.items():
        increases[column] = 100 * (_ratio(rows.matches.sum(), counts[baseline].matches.sum()) - 1)
    mean = _ratio((rows.others * rows.mean_distance).sum(), rows.others.sum())
    scatter = rows.others * (rows.std_distance**2 + (rows.mean_distance - mean) ** 2)
    relevant = rows.relevant.sum() if bench.corpus.segment else truths[setting.truth]
    labelled = rows.others[rows.same_label.notna()]
    return {
        "data": workload.name,
        **asdict(setting),
        "radius": workload.radius,
        "length": workload.length,
        "windows": bench.windows.count,
        "queries": workload.queries,
        "mean_matches": rows.matches.mean(),
        "median_matches": rows.matches.median(),
        **increases,
        "mean_distance": mean,
        "std_distance": np.sqrt(_ratio(scatter.sum(), rows.others.sum())),
        "recall": _ratio(rows.right.sum(), relevant),
        "precision": _ratio(rows.right.sum(), rows.found.sum()),
        "same_label": _ratio(rows.same_label.sum(), labelled.sum()),
        "same_label_by_chance": _ratio((labelled * rows.label_share).sum(), labelled.sum()),
        "ms_per_query": rows.ms.mean(),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
