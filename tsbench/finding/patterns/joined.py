"""Several channels of each record, searched as one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from tsbench.arguments import listed
from tsbench.errors import DataError, UsageError, unknown_name
from tsbench.finding.channels import Names, by_record, matching, some_of, spelled
from tsbench.finding.corpus import Corpus
from tsbench.progress import log
from tsbench.subsequence.windows import Windows, shared_runs

JOIN = "+"


@dataclass(frozen=True, eq=False)
class JoinedCorpus(Corpus):
    """The first of a record's joined channels stands for all: it has their names, and their common runs."""

    #: The numbers of the joined channels, in a row for each record that has them.
    members: np.ndarray

    def windows(self, length: int, channels: Sequence[int] | np.ndarray | None = None) -> Windows:
        return replace(super().windows(length, channels), origins=self.offsets[self.members])


def ids_in_channels(corpus: Corpus, ids: np.ndarray) -> np.ndarray:
    """The ids of these instants in every channel that is searched there, in a row for each channel."""
    origins = corpus.offsets[corpus.members] if isinstance(corpus, JoinedCorpus) else None
    return Windows(corpus.samples, 1, corpus.runs, origins).in_channels(ids)


def parts_of(text: str, names: Sequence[str]) -> list[str] | None:
    """The names that `text` lists with + between them. A name may hold a + itself."""
    if whole := spelled(text.strip(), names):
        return whole[:1]
    for at in (at for at, mark in enumerate(text) if mark == JOIN):
        if (first := spelled(text[:at].strip(), names)) and (rest := parts_of(text[at + 1 :], names)):
            return first[:1] + rest
    return None


def check_parts(text: str, names: Sequence[str], kind: str = "channel") -> list[str]:
    if (parts := parts_of(text, names)) is None:
        unknown = (part.strip() for part in text.split(JOIN) if not spelled(part.strip(), names))
        raise unknown_name(kind, next(unknown, text), list(dict.fromkeys(names)))
    if len(set(parts)) < len(parts):
        raise UsageError(f"{text} names a channel twice. Name each once.")
    return parts


def joined_in(corpus: Corpus, channels: Names) -> list[list[str]]:
    """The sets such as MLII+V1 in a choice of channels."""
    names, given = list(dict.fromkeys(corpus.names)), [] if channels is None else listed("channels", channels)
    sets = [check_parts(text, names) for text in map(str, given) if JOIN in text and not spelled(text, names)]
    if sets and (len(sets) < len(given) or len(set(map(len, sets))) > 1):
        raise UsageError("Each entry of --channels must join as many channels, as in MLII+V1,MLII+V5.")
    return sets


def check_in_step(corpus: Corpus, numbers: Sequence[int]) -> None:
    """Sample i must be the same instant in all these channels."""
    first = corpus.channel(numbers[0])
    for other in map(corpus.channel, numbers[1:]):
        pair = f"{first.name} and {other.name} of record {first.record}"
        if first.fs != other.fs:
            rates = " and ".join(f"{one.fs:g} Hz" if one.fs else "unknown" for one in (first, other))
            raise DataError(f"{pair} differ in rate ({rates}). Join channels of one rate.")
        shared = min(len(first.values), len(other.values))
        times = [() if one.times is None else one.times[:shared] for one in (first, other)]
        if first.start_time != other.start_time or not np.array_equal(times[0], times[1]):
            raise DataError(f"{pair} are not sampled at the same instants. Search them one at a time.")


def join(corpus: Corpus, own: Sequence[str], count: int, channels: Names, records: Names) -> JoinedCorpus:
    """The corpus for a query of `count` channels, whose `own` names may be unknown."""
    sets, kept = _sets(corpus, own, count, channels), matching("record", records, corpus.records)
    chosen = matching("channel", channels, corpus.names) if not sets else []
    members, faults, numbers_of = [], [], by_record(corpus)
    for numbers in map(numbers_of.__getitem__, kept):
        names = list(corpus.names[numbers])
        for wanted in sets or [[name for name in names if name in chosen]]:
            found = [numbers[names.index(at[0])] for name in wanted if (at := spelled(name, names))]
            if len(found) == len(wanted) == count:
                try:
                    check_in_step(corpus, found)
                    members.append(found)
                    break
                except DataError as fault:
                    faults.append(fault)
    if faults and not members:
        raise faults[0]
    if faults:
        log.warning(f"Passed over the channels that cannot be joined: {faults[0]}")
    if not members:
        has = f"the channels {' or '.join(map(JOIN.join, sets))}" if sets else f"just {count} such channels"
        raise UsageError(
            f"The query has {count} channels, and none of the chosen records has {has}. Name them in the "
            f"query's order with --channels, with {JOIN} between them. There are {some_of(corpus.names, 12)}."
        )
    table = np.array(sorted(members))
    runs = shared_runs(corpus.runs, corpus.offsets[table], corpus.sizes[table].min(axis=1))
    renamed = corpus.names.copy()
    renamed[table[:, 0]] = [JOIN.join(corpus.names[row]) for row in table]
    own_fields: dict = {field.name: getattr(corpus, field.name) for field in fields(Corpus)}
    own_fields.update(runs=runs, names=renamed)
    return JoinedCorpus(**own_fields, members=table)


def _sets(corpus: Corpus, own: Sequence[str], count: int, channels: Names) -> list[list[str]]:
    """The lists of names of which a record needs one. Without any, its own order counts."""
    if sets := joined_in(corpus, channels):
        if len(sets[0]) != count:
            raise UsageError(f"The query has {count} channels, and {JOIN.join(sets[0])} has {len(sets[0])}.")
        return sets
    names = list(dict.fromkeys(corpus.names))
    given = [] if channels is None else [str(name) for name in listed("channels", channels)]
    chosen = matching("channel", channels, names)
    if own and all(spelled(name, chosen) for name in own):
        return [list(own)]
    return [given] if len(given) == count and all(spelled(name, names) for name in given) else []
