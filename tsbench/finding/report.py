"""What `find` says and writes about its answers, beside the table of hits."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsbench.finding.channels import some_of
from tsbench.finding.events.kinds import Kind
from tsbench.finding.finder import Answer, Finder
from tsbench.finding.index import Request
from tsbench.finding.labels import marks_of
from tsbench.finding.queries import Query
from tsbench.progress import log

#: Of more separate queries than this, only the hits are written unasked.
REPORTED = 5
#: The figure looks beyond the threshold: to twice its distance, or this correlation, or so many more hits.
_LEAST_CORRELATION, _MOST_BEYOND = 0.51, 20_000
#: At several paces or under warping, it looks only to this multiple of the distance.
_BEYOND_WARPED = 1.3
_SUMMARIES = 12


def kinds_of(finder: Finder, answer: Answer, include_self: bool) -> list[Kind]:
    """A name is scored against the annotation that it spells, or else against those of its examples."""
    events, owners = answer.events, answer.table["example"].to_numpy(object)
    names = list(dict.fromkeys(query.example for query in answer.queries))
    known = {text for marks in marks_of(finder.corpus, answer.length) for text in marks.named(*names).texts}
    kinds = []
    for name in names:
        queries = [query for query in answer.queries if query.example == name]
        channels = np.unique(np.concatenate([finder.channels_of(query) for query in queries]))
        reference = [name] if name and name in known else sorted({query.label for query in queries} - {""})
        first, left_out = queries[0], None
        excluded = None if name or include_self else first.place
        if excluded is not None and finder.corpus.channel_of(np.array(excluded)) in channels:
            left_out = excluded + first.anchor
        ids = np.sort(events[owners == name])
        kinds.append(Kind(name or first.name, ids, channels, tuple(reference), bool(name), left_out))
    return kinds


def tell_counts(counts: pd.DataFrame) -> None:
    """A line for each name and channel name. An event may show in every channel, so those stay apart."""
    for (name, channel), rows in list(counts.groupby(["example", "channel"], sort=False))[:_SUMMARIES]:
        count, hours, records = rows["count"].sum(), rows["hours"].sum(), len(rows)
        line = f"{name}: {count:,} in {channel}" + f" of {records:,} records" * (records > 1)
        line += f", {count / hours:,.1f} an hour." if hours else "."
        if len(scored := rows[rows["matched"].notna()]):
            pairs, annotated, found = (
                int(scored[column].sum()) for column in ("matched", "annotated", "count")
            )
            line += f" {pairs:,} of the {annotated:,} annotated {scored['reference'].iloc[0]} are among them"
            shares = {"sensitivity": annotated, "positive predictivity": found}
            told = [f"{what} {pairs / whole:.3f}" for what, whole in shares.items() if whole]
            line += f": {', '.join(told)}." if told else "."
        log.info(line)


def tell_unopposed(finder: Finder, queries: list[Query]) -> None:
    """Warn of a name whose examples are from other channels than the rest, so that they do not compete."""
    sought: dict[str, set[int]] = {}
    for query in queries if queries[0].example else ():
        sought.setdefault(query.example, set()).update(finder.channels_of(query))
    for name, own in sought.items():
        if others := sorted(set().union(*sought.values()) - own):
            log.warning(
                f"{name} is not sought in {some_of(finder.corpus.names[others])}, so its events there may "
                "get another name. Give it an example there, or name the channels with --channels."
            )


def tell_crowded(answer: Answer, request: Request) -> None:
    """Warn of the events that the default exclusion drops, and half of it would keep."""
    limit = request.radius_at(answer.size)
    if answer.denser is not None and limit and (more := (answer.denser <= limit).sum() - len(answer.ids)) > 0:
        log.warning(
            f"Dropped {more:,} more match{'es' * int(more > 1)} within half a length of a nearer one. "
            f"If events can follow so quickly, add --exclusion {answer.length // 4} and check them with show."
        )


def tell_nearest(finder: Finder, answer: Answer, request: Request) -> None:
    """For an answer without hits."""
    name = "the examples" if answer.queries[0].example else answer.queries[0].name
    nearest = finder.answer(
        answer.queries, replace(request, top=1, radius=None, correlation=None, method="exact")
    ).table
    if nearest.empty:
        log.warning(f"No hit for {name}: there is no window to search but its own.")
        return
    row = nearest.iloc[0]
    correlation = "" if np.isnan(row["correlation"]) else f", a correlation of {row['correlation']:.4f}"
    log.warning(
        f"No hit for {name}. The nearest window, {row['record']}:{row['channel']}@{row['start']}, "
        f"is at distance {row['distance']:.4f}{correlation}."
    )


def plot_answers(finder: Finder, answers: list[Answer], request: Request, out: Path) -> None:
    from tsbench.finding.pictures.colors import colors_of
    from tsbench.finding.pictures.places import plot_places
    from tsbench.finding.pictures.threshold import plot_threshold

    if len(answers) > REPORTED:
        log.info(f"Plotting the first {REPORTED} of {len(answers):,} queries.")
    for number, answer in enumerate(answers[:REPORTED], 1):
        suffix, corpus = f"-{number}" if len(answers) > 1 else "", finder.corpus
        kinds, distances = kinds_of(finder, answer, request.include_self), answer.table["distance"].to_numpy()
        limit = request.radius_at(answer.size)
        if limit is None or math.isinf(limit) or len(distances) == request.top or request.method != "exact":
            limit = distances.max(initial=0)
        wider = _wider(finder, answer, request, limit)
        plot_threshold(corpus, wider, len(distances), limit, colors_of(corpus, kinds), out / f"hits{suffix}")
        plot_places(corpus, kinds, finder.period, answer.length, out / f"places{suffix}", request.top is None)


def _wider(finder: Finder, answer: Answer, request: Request, limit: float) -> Answer:
    """The answer and its continuation. Hits are kept nearest first, so a wider search changes none."""
    hits, widest = len(answer.table), math.sqrt(2 * answer.size * (1 - _LEAST_CORRELATION))
    if request.method != "exact" or limit >= widest or hits > 10 * _MOST_BEYOND:
        return answer
    top = hits + min(_MOST_BEYOND, 200 + 3 * hits)
    radius = min(widest, max(2 * limit, widest / 4)) if hits else widest
    if request.matching.options and hits:  # there, far more windows lie a little farther out
        radius = min(widest, max(_BEYOND_WARPED * limit, widest / 8))
    return finder.answer(answer.queries, replace(request, top=top, radius=radius, correlation=None))
