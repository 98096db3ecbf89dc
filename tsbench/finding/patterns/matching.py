"""How a query is matched with windows: at which paces, and under which distance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tsbench.errors import UsageError, unknown_name
from tsbench.finding.times import to_samples
from tsbench.subsequence.paces import lengths_between
from tsbench.subsequence.scan import scan_together
from tsbench.subsequence.selection import Target
from tsbench.subsequence.windows import MAX_LENGTH

DISTANCES = ("ed", "dtw", "adtw")
WINDOW = "10%"
LEAST_STRETCH, MOST_STRETCH = 0.1, 10
#: Fewer samples than this have the shape of almost any query.
_SHORTEST = 4


@dataclass(frozen=True)
class Matching:
    stretch: tuple[float, float] | None = None
    dist: str = "ed"
    #: Steps, a percentage of the length, or a time.
    window: Any = None
    penalty: float | None = None

    @classmethod
    def of(cls, stretch: Any, dist: Any, window: Any, penalty: Any) -> "Matching":
        """From the arguments as users give them."""
        if (name := str(dist).strip().lower()) not in DISTANCES:
            raise unknown_name("distance for a search", str(dist), DISTANCES)
        if name == "ed" and window is not None:
            raise UsageError("A window limits warping, and the Euclidean distance has none. Add --dist dtw.")
        if name != "adtw" and penalty is not None:
            raise UsageError("Only ADTW has a penalty. Add --dist adtw.")
        window = WINDOW if window is None and name != "ed" else window
        matching = cls(None if stretch is None else _range(stretch), name, window, penalty)
        if matching.warps:
            matching.recurrence(1)  # a typing slip should cost no wait
        return matching

    @property
    def warps(self) -> bool:
        return self.dist != "ed"

    @property
    def options(self) -> list[str]:
        """Those that make this more than a Euclidean search at one pace."""
        return ["--stretch"] * bool(self.stretch) + [f"--dist {self.dist}"] * self.warps

    def lengths(self, length: int) -> list[int]:
        """Of the windows for a query of this length, the nearest to it first."""
        if not self.stretch:
            return [length]
        lengths = lengths_between(length, *self.stretch)
        if min(lengths) < min(length, _SHORTEST) or max(lengths) > MAX_LENGTH:
            raise UsageError(
                f"That stretch takes a query of {length:,} samples to between {min(lengths):,} and "
                f"{max(lengths):,}. Narrow it, so that they stay from {_SHORTEST} to {MAX_LENGTH:,}."
            )
        return lengths

    def recurrence(self, fs: float) -> Any:
        """The warping distance, in channels of this rate."""
        from tsbench.distances.registry import resolve

        window = self.window
        if isinstance(window, str) and window.strip().lower().endswith(("s", "min")):
            window = to_samples(window, fs, "window")
        penalty = {} if self.penalty is None else {"penalty": self.penalty}
        return resolve(self.dist, window=window, **penalty).joint

    def search(self, targets: Sequence[Target], fs: float, jobs: int | None) -> None:
        if self.warps:
            from tsbench.subsequence.warping.search import search_warped

            search_warped(targets, self.recurrence(fs), jobs)
        else:
            scan_together(targets, jobs)


def _range(stretch: Any) -> tuple[float, float]:
    try:
        low, high = map(float, stretch.split(":") if isinstance(stretch, str) else stretch)
    except (TypeError, ValueError):
        low = high = math.nan
    if not LEAST_STRETCH <= low <= high <= MOST_STRETCH:
        raise UsageError(
            f"The stretch must be LOW:HIGH, from {LEAST_STRETCH} to {MOST_STRETCH} with the lower first, not "
            f"{stretch!r}. 0.8:1.9 finds what lasts from 0.8 to 1.9 times as long as the query."
        )
    return low, high
