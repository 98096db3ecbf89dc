"""What is in each channel of some recordings, and its two tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsbench.discovery.flats import moving_windows
from tsbench.discovery.period import period_of
from tsbench.discovery.shapes import Shape, shapes_of
from tsbench.discovery.unusual import Stretch, lengths_for, unusual_stretches
from tsbench.errors import DataError, UsageError
from tsbench.finding.channels import Names, choose_channels, some_of
from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import marks_of
from tsbench.finding.times import Duration, Period, to_samples
from tsbench.progress import log
from tsbench.subsequence.windows import check_length

MOST_SURVEYS = 64
#: Without a length, a shape takes this share of the period: a whole event, and not the next one's peak.
_OF_PERIOD = 0.8
#: Shapes of fewer samples all look alike.
_SHORTEST_SHAPE = 8
_OVERVIEW = "kind rank record channel start length event event_s clock_time count distance label query"


@dataclass(frozen=True, eq=False)
class Survey:
    """What was found in the channels of one name and rate, over all their records."""

    channels: np.ndarray
    #: That of the shapes.
    length: int
    #: Each by its rank, which runs on from one survey to the next.
    shapes: dict[int, Shape]
    unusual: dict[int, Stretch]
    notes: list[str]

    @property
    def kinds(self) -> list[Kind]:
        return [Kind(f"shape {rank}", s.ids + s.anchor, self.channels) for rank, s in self.shapes.items()]


def channel_groups(corpus: Corpus, channels: Names, records: Names) -> list[np.ndarray]:
    """An event shows in every channel, so only the first of each record is taken unasked."""
    chosen = choose_channels(corpus, channels, records)
    if channels is None:
        firsts = chosen[np.sort(np.unique(corpus.records[chosen], return_index=True)[1])]
        if len(firsts) < len(chosen):
            others = some_of(corpus.names[np.setdiff1d(chosen, firsts)])
            log.info(f"Taking the first channel of each record. --channels chooses others: {others}.")
        chosen = firsts
    groups: dict[tuple[str, str], list[int]] = {}
    for number in chosen:
        groups.setdefault((corpus.names[number].lower(), f"{corpus.rates[number]:.3g}"), []).append(number)
    if len(groups) > MOST_SURVEYS:
        raise UsageError(
            f"These are {len(groups):,} different channels, past the limit of {MOST_SURVEYS}. "
            "Choose some with --channels or --records."
        )
    return [np.array(numbers) for numbers in groups.values()]


def survey(
    corpus: Corpus,
    groups: list[np.ndarray],
    part: Period,
    length: Duration | None,
    shapes: int,
    unusual: int,
    jobs: int | None,
) -> list[Survey]:
    surveys: list[Survey] = []
    for channels in groups:
        fs, runs, notes = corpus.rates[channels[0]], part.runs(corpus, channels), []
        given = None if length is None else to_samples(length, fs, "length")
        if given is not None:
            check_length(given)
        if (longest := np.diff(runs).max(initial=0)) < (given or 2):
            lack = f"{corpus.names[channels[0]]} has at most {longest:,} valid samples in a row there"
            if len(groups) == 1:
                raise DataError(f"No window fits: {lack}. Use a shorter length, or more of the recording.")
            log.warning(f"Skipped a channel: {lack}.")
            continue
        period = period_of(corpus.samples, runs)
        lengths = [given] if given else lengths_for(runs, period)
        size = given or (
            max(round(_OF_PERIOD * period), _SHORTEST_SHAPE) if period else lengths[len(lengths) // 2]
        )
        if not given:
            rhythm = f"repeats about every {spelled(period, fs)}" if period else "shows no steady rhythm"
            notes.append(f"The signal {rhythm}." + f" Shapes have {spelled(size, fs)}." * bool(shapes))
        if unusual and not given:
            notes.append(f"Unusual stretches were sought at {', '.join(map(str, lengths))} samples.")
        windows = moving_windows(corpus.samples, runs, size)
        if flat := np.maximum(np.diff(runs) - size + 1, 0).sum() - windows.count:
            notes.append(f"Left out {flat:,} windows that touch a flat stretch of {size:,} samples or more.")
        typical, rest = shapes_of(windows, shapes, period, jobs) if shapes and windows.count else ([], 0)
        if shapes and not typical:
            notes.append("No shape occurs twice.")
        elif rest:
            notes.append(f"{rest:,} of {rest + sum(len(s.ids) for s in typical):,} events are like no shape.")
        odd = unusual_stretches(corpus.samples, runs, lengths, unusual, jobs) if unusual else []
        if len(odd) < unusual:
            notes.append(f"Only {len(odd):,} stretches can be called unusual.")
        for note in notes:
            log.info(f"{corpus.names[channels[0]]}: {note}")
        ranked = dict(enumerate(typical, 1 + sum(len(one.shapes) for one in surveys)))
        stretches = dict(enumerate(odd, 1 + sum(len(one.unusual) for one in surveys)))
        surveys.append(Survey(channels, size, ranked, stretches, notes))
    if not surveys:
        raise DataError(f"No window fits in any channel of {corpus.name}. Use a shorter length.")
    return surveys


def spelled(samples: int, fs: float) -> str:
    return f"{samples:,} samples" + ("" if np.isnan(fs) else f" ({samples / fs:.3g} s)")


def overview_table(corpus: Corpus, surveys: list[Survey]) -> pd.DataFrame:
    """A row for each shape, with the median distance of its events, and then for each unusual stretch."""
    rows = [
        ("shape", rank, shape.exemplar, one.length, shape.anchor, len(shape.ids), np.median(shape.distances))
        for one in surveys
        for rank, shape in one.shapes.items()
    ]
    rows += [
        ("unusual", rank, s.id, s.length, s.anchor, 1, s.distance)
        for one in surveys
        for rank, s in one.unusual.items()
    ]
    numbers = dict.fromkeys(("rank", "id", "length", "anchor", "count"), np.int64)
    found = pd.DataFrame(rows, columns=["kind", *numbers, "distance"]).astype(numbers | {"distance": float})
    table = found.join(_located(corpus, found["id"].to_numpy(), found["anchor"].to_numpy()))
    table["label"] = [_labels(corpus, np.array([r.id + r.anchor]), r.length)[0] for r in found.itertuples()]
    table["query"] = [f"{row.record}:{row.channel}@{row.start}" for row in table.itertuples()]
    return table[_OVERVIEW.split()]


def events_table(corpus: Corpus, surveys: list[Survey]) -> pd.DataFrame:
    """A row for each event of each shape, in order of time."""
    parts = [(one.length, rank, shape) for one in surveys for rank, shape in one.shapes.items()]
    none = np.empty(0, np.int64)
    tables = [
        _located(corpus, shape.ids, shape.anchor).assign(
            shape=rank,
            correlation=1 - shape.distances**2 / (2 * n),
            label=_labels(corpus, shape.ids + shape.anchor, n),
            order=shape.ids + shape.anchor,
        )
        for n, rank, shape in parts or [(2, 0, Shape(0, 0, none, none))]
    ]
    return pd.concat(tables).sort_values("order", kind="stable", ignore_index=True).drop(columns="order")


def _located(corpus: Corpus, ids: np.ndarray, anchors: np.ndarray | int) -> pd.DataFrame:
    where, events = corpus.places(ids), ids + anchors
    when = {"event": where["start"] + anchors, "event_s": corpus.seconds(events)}
    return pd.DataFrame(where | when | {"clock_time": corpus.clock_times(events)}).drop(columns="time_s")


def _labels(corpus: Corpus, events: np.ndarray, length: int) -> np.ndarray:
    """An annotation that is farther off than a quarter of the length belongs to something else."""
    return marks_of(corpus, length)[0].nearest(events, length // 4)
