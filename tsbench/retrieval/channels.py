"""Choosing a store's channels by the names that users type."""

from collections.abc import Iterable, Sequence

import numpy as np

from tsbench.errors import UsageError, unknown_name
from tsbench.retrieval.store import Store

Names = str | Sequence[str] | None


def spelled(name: str, choices: Iterable[str], every_case: bool = False) -> list[str]:
    """The choices that `name` means: itself, or else those that differ from it only in case."""
    known = dict.fromkeys(choices)
    if name in known and not every_case:
        return [name]
    return [choice for choice in known if choice.lower() == name.lower()]


def choose_channels(store: Store, channels: Names = None, records: Names = None) -> np.ndarray:
    """The numbers of the channels with these names in these records. None and "all" mean all."""
    chosen = _among("channel", channels, store.names) & _among("record", records, store.records)
    if not chosen.any():
        raise UsageError(
            f"None of the chosen records has a channel {' or '.join(_listed(channels))}. "
            "Name others with --channels, or use --channels all."
        )
    return np.flatnonzero(chosen)


def _listed(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in names] if isinstance(names, list | tuple | set) else [str(names)]


def _among(kind: str, names: Names, column: np.ndarray) -> np.ndarray:
    wanted: set[str] = set()
    for name in _listed(names):
        if not (found := spelled(name, column)) and name.lower() != "all":
            raise unknown_name(kind, name, column)
        wanted.update(found or column)
    return np.array([not wanted or entry in wanted for entry in column])
