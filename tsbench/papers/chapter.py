"""What one paper gives the report: its claims, tables and figures. All text is plain, with no markup."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


HOLDS, FOR_SOME, NOT_REPRODUCED = "holds", "holds for some values", "not reproduced"
FOR_NONE, UNDECIDED = "does not hold for any", "undecided"
#: What each verdict means.
VERDICTS = {
    HOLDS: "It holds for every value that we tried of what the paper leaves open.",
    FOR_SOME: "It depends on something that the paper leaves open. The row says for which values it holds.",
    NOT_REPRODUCED: "We did not get it, and a detail that we do not know may be the cause.",
    FOR_NONE: "The paper leaves one setting open, and the claim fails at every value that we tried.",
    UNDECIDED: "Results that this run lacks could change the verdict.",
}


@dataclass(frozen=True)
class Claim:
    """`verdict` is what `rule` says of the results. `scope` names the values and data that it speaks for."""

    statement: str
    printed: str
    measured: str
    rule: str
    verdict: str
    scope: str = ""


def verdict_of(outcomes: Iterable[bool | None], otherwise: str = NOT_REPRODUCED) -> str:
    """From a claim's outcome for each value of what is left open. None stands for missing results."""
    found = set(outcomes)
    if not found or None in found:
        return UNDECIDED
    return HOLDS if all(found) else FOR_SOME if any(found) else otherwise


def in_words(values: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, values)
    return f"{', '.join(others)} {last} {final}" if others else final


@dataclass(frozen=True)
class ReportTable:
    """It is saved as `name`.csv. One that is not `shown` is too long for the page, which only names it."""

    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    shown: bool = True


def definitions(terms: dict[str, str]) -> ReportTable:
    rows = pd.DataFrame(terms.items(), columns=["term", "meaning"])
    return ReportTable("definitions", "Definitions", "The methods and words of this chapter.", rows)


@dataclass(frozen=True)
class Picture:
    """`draw` fills a figure of `size` inches, and returns its caption. It is saved as `name`.png and .pdf."""

    name: str
    title: str
    size: tuple[float, float]
    draw: Callable[["Figure"], str]


Exhibits = list[ReportTable | Picture]


@dataclass(frozen=True)
class Chapter:
    """`name` is the folder of the chapter's files, and `summary` its opening paragraphs.

    `terms` stands above the claims, and explains the words that they use.
    """

    name: str
    title: str
    citation: str
    summary: list[str]
    claims: list[Claim]
    exhibits: Exhibits
    terms: str = ""
