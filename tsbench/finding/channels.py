"""Choosing a corpus's channels by the names that users type."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from tsbench.arguments import listed
from tsbench.errors import UsageError, some, unknown_name
from tsbench.finding.corpus import Corpus
from tsbench.progress import log

Names = str | Sequence[str] | None


def spelled(name: str, choices: Iterable[str], every_case: bool = False) -> list[str]:
    """The choices that `name` means: itself, or else those that differ from it only in case."""
    known = dict.fromkeys(choices)
    if name in known and not every_case:
        return [name]
    return [choice for choice in known if choice.lower() == name.lower()]


def choose_channels(corpus: Corpus, channels: Names = None, records: Names = None) -> np.ndarray:
    """The numbers of the channels with these names in these records. None and "all" mean all."""
    chosen = _among("channel", channels, corpus.names) & _among("record", records, corpus.records)
    if not chosen.any():
        names = " or ".join(map(str, listed("channels", channels)))
        raise UsageError(
            f"None of the chosen records has a channel {names}. "
            "Name others with --channels, or use --channels all."
        )
    return np.flatnonzero(chosen)


def by_record(corpus: Corpus) -> dict[str, np.ndarray]:
    """The numbers of each record's channels."""
    return pd.Series(corpus.records).groupby(corpus.records, sort=False).indices


def tell_skipped(corpus: Corpus, chosen: np.ndarray, records: Names) -> None:
    """Name the records that were asked for, and have none of the chosen channels."""
    searched = set(corpus.records[chosen])
    if skipped := [
        record for record in matching("record", records, corpus.records) if record not in searched
    ]:
        log.warning(
            f"Skipped {len(skipped):,} record{'s' * (len(skipped) > 1)} without a channel "
            f"{some_of(corpus.names[chosen])}: {some_of(skipped)}. --channels chooses others."
        )


def some_of(names: Iterable[str], most: int = 4) -> str:
    return some(dict.fromkeys(names), most)


def shared_rate(corpus: Corpus, channels: np.ndarray) -> float:
    """The sampling rate of these channels, or NaN if none has one. It is an error if they differ."""
    rates = np.unique(corpus.rates[channels])
    if len(rates) > 1 and not np.allclose(rates, rates[0], rtol=1e-4):
        shown = ", ".join("unknown" if np.isnan(rate) else f"{rate:g} Hz" for rate in rates[:6])
        raise UsageError(
            f"The channels of {corpus.name} differ in sampling rate ({shown}), so no index can hold them. "
            "Choose channels of one rate, give a missing rate, or use `find`, which resamples the query."
        )
    return float(rates[0])


def matching(kind: str, names: Names, choices: Iterable[str]) -> list[str]:
    """The choices that these names or patterns (`als*`, `2??`) mean. None and "all" mean all."""
    known = list(dict.fromkeys(choices))
    wanted: set[str] = set()
    for name in ["all"] if names is None else map(str, listed(f"{kind}s", names)):
        pattern = "*" if name.lower() == "all" else name.lower()
        found = spelled(name, known) if names is not None else known
        if not (found := found or [choice for choice in known if fnmatchcase(choice.lower(), pattern)]):
            raise unknown_name(kind, name, known)
        wanted.update(found)
    return [choice for choice in known if choice in wanted]


def _among(kind: str, names: Names, column: np.ndarray) -> np.ndarray:
    wanted = set(matching(kind, names, column))
    return np.array([entry in wanted for entry in column])
