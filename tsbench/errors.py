"""The errors that users can cause. Each message gives the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class TsbenchError(Exception):
    """A failure that the command line reports in a sentence, without a traceback."""

    exit_code = 1


class DataError(TsbenchError, ValueError):
    """The data is missing, damaged or ambiguous."""


class UsageError(TsbenchError, ValueError):
    """The call is wrong: an unknown name, or a value out of range."""

    exit_code = 2


def check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{name} must be a whole number from {least} up, not {value!r}.")


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a mistyped name: it offers the nearest real one, and all of them if they are few."""
    by_lower = {choice.lower(): choice for choice in choices}
    few = len(by_lower) <= 20
    message = f"Unknown {kind} {name!r}."
    for nearest in get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5 if few else 0.3):
        message += f" Did you mean {by_lower[nearest]!r}?"
    if few and by_lower:
        message += f" Choose from: {', '.join(by_lower.values())}."
    return UsageError(message)


def some(names: Iterable[str], most: int = 8) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
