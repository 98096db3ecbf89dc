"""The evaluation of search methods on one dataset, as a task: one index serves every setting."""

from collections.abc import Mapping, Sequence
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


def _evaluate(workload: Workload, settings: Sequence[Setting], jobs: int | None) -> Tables:
    return _tables(_prepare(workload, jobs), settings, in_full=True)


def _count(workload: Workload, settings: Sequence[Setting], jobs: int | None) -> Tables:
    tables = _tables(_prepare(workload, jobs), settings, in_full=False)
    return {"counted": tables["summary"], "counted_queries": tables["queries"].assign(radius=workload.radius)}


def _tables(bench: Bench, settings: Sequence[Setting], in_full: bool) -> Tables:
    # An exact method's increases are over LSH with the first k, if any hashed method is run.
    first = next((setting.hashes for setting in settings if setting.hashes), None)
    baselines = {
        setting: replace(setting, hashes=setting.hashes or first).baselines if first else {}
        for setting in settings
    }
    needed = [*settings, *(baseline for own in baselines.values() for baseline in own.values())]
    if not bench.corpus.segment:
        needed += [setting.truth for setting in settings]
    runs = _run(bench, list(dict.fromkeys(needed)), settings if in_full else (), HASHES if in_full else 0)
    counts = {setting: tables["queries"] for setting, tables in runs.items()}
    summary = pd.DataFrame([_summary(bench, setting, baselines[setting], counts) for setting in settings])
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


def _run(
    bench: Bench, settings: Sequence[Setting], shown: Sequence[Setting], most_indexed: int
) -> dict[Setting, Tables]:
    """Those `shown` are detailed, and timed if they have an index. A k above `most_indexed` gets none."""
    windows, workload, jobs = bench.windows, bench.workload, bench.jobs
    groups: dict[int, list[Setting]] = {}
    for setting in settings:
        groups.setdefault(setting.hashes or 0, []).append(setting)
    exact, runs = groups.pop(0, []), {}

    def run(find: Finder, group: Sequence[Setting], indexed: bool = True) -> None:
        with progress("Searching", len(group), "setting") as bar:
            for setting in group:
                detailed = setting in shown
                runs[setting] = bench.run(find, setting, timed=detailed and indexed, detailed=detailed)
                bar.update()

    def corpus() -> Corpus:
        """A corpus keeps its indexes mapped while it lives. One for each index bounds the memory."""
        return replace(bench.corpus, entries=[])

    for hashes in [hashes for hashes in groups if hashes <= most_indexed]:
        building = (windows, workload.radius, workload.seed, jobs, hashes)
        run(bench.finder(open_lsh(corpus(), *building)), groups.pop(hashes))
    if exact or groups:  # a scan may serve as the ground truth, whose time is never shown
        searches = (len(exact) + bool(groups)) * workload.queries
        timed, brief = set(exact) & set(shown), searches * Scan(windows).cost < _BRIEF
        searcher = exact_searcher(corpus(), windows, searches, True if timed else False if brief else None, jobs)
        run(bench.finder(searcher), exact)
        if groups:
            near = neighbourhoods(bench, searcher, [setting for own in groups.values() for setting in own])
            for hashes, group in groups.items():
                run(near.finder(hashes), group, indexed=False)
    return runs


def _summary(
    bench: Bench, setting: Setting, baselines: Mapping[str, Setting], counts: Mapping[Setting, pd.DataFrame]
) -> dict[str, object]:
    """A setting's row. Counts and distances are pooled over the queries before any ratio is taken."""
    rows, workload = counts[setting], bench.workload
    increases = dict.fromkeys(("increase_over_lsh_pct", "increase_over_lsh_sampled_pct"), np.nan)
    for column, baseline in baselines.items():
        increases[column] = 100 * (_ratio(rows.matches.sum(), counts[baseline].matches.sum()) - 1)
    mean = _ratio((rows.others * rows.mean_distance).sum(), rows.others.sum())
    scatter = rows.others * (rows.std_distance**2 + (rows.mean_distance - mean) ** 2)
    relevant = rows.relevant if bench.corpus.segment else counts[setting.truth].found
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
        "recall": _ratio(rows.right.sum(), relevant.sum()),
        "precision": _ratio(rows.right.sum(), rows.found.sum()),
        "same_label": _ratio(rows.same_label.sum(), labelled.sum()),
        "same_label_by_chance": _ratio((labelled * rows.label_share).sum(), labelled.sum()),
        "ms_per_query": rows.ms.mean(),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
