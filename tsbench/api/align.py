"""The warping path between two series, and its picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tsbench.api.distances import prepared_pair
from tsbench.arguments import listed
from tsbench.distances.measure import Measure
from tsbench.distances.registry import resolve
from tsbench.errors import UsageError
from tsbench.neighbors.alignment import warping_paths
from tsbench.neighbors.pairwise import only_pair

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CHANNELS = 6  # in a picture, unless others are asked for


@dataclass(frozen=True, eq=False)
class Alignment:
    distance: float
    #: One path for all channels, or one for each if they are independent.
    paths: list[np.ndarray] = field(repr=False)
    #: The series as they were compared, shaped (channels, time).
    x: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    measure: Measure = field(repr=False)

    @property
    def path(self) -> np.ndarray:
        """A row (i, j) for each pair of `x[i]` and `y[j]`, in order. What erp or lcss skips is in none."""
        if len(self.paths) > 1:
            raise UsageError(f"The {len(self.paths)} independent channels have a path each: use .paths.")
        return self.paths[0]

    def plot(
        self,
        file: str | Path | None = None,
        *,
        channels: int | Sequence[int] | None = None,
        names: Sequence[str] = ("x", "y"),
    ) -> "Figure":
        """The picture, which is also saved if there is a `file`. It shows the first six `channels`."""
        from tsbench.output.alignment_figure import draw_alignment
        from tsbench.output.canvas import figure

        count, n, m = *self.x.shape, self.y.shape[1]
        shown = range(min(count, _MOST_CHANNELS)) if channels is None else listed("channels", channels)
        if any(number not in range(count) for number in shown):
            raise UsageError(f"channels must be numbers from 0 to {count - 1}, not {channels!r}.")
        target = Path(file or "alignment").expanduser()
        formats = (target.suffix[1:].lower() or "png",) if file else ()
        if not {*formats} <= {"png", "pdf", "svg"}:
            raise UsageError(f"Save the picture as .png, .pdf or .svg, not as {target.suffix}.")
        rows = {f"Channel {c}" * (count > 1): (self.x[c], self.y[c]) for c in shown}
        paths = [self.paths[c] for c in shown] if len(self.paths) > 1 else self.paths
        radius = self.measure.radius(max(n, m))
        title = f"{self.measure.name} {self.measure.label}".strip() + f": {self.distance:.4g}"
        with figure(target.with_suffix(""), (8.5, 1.5 + 1.6 * len(rows)), formats) as canvas:
            draw_alignment(canvas, rows, paths, names, None if radius is None else max(radius, abs(n - m)))
            canvas.suptitle(title + f" ({len(rows)} of {count} channels shown)" * (len(rows) < count))
        return canvas


def align(x: Any, y: Any, dist: Any = "dtw", *, znorm: bool = False, **params: Any) -> Alignment:
    """The distance between two series, with the values that it pairs up. See `distance` for the arguments.

    Where paths tie, it is always the same one that comes back.
    """
    measure, (left, right) = resolve(dist, **params), prepared_pair(x, y, znorm)
    paths = warping_paths(left, right, measure)
    x, y = (side.channels[:, 0].copy() for side in (left, right))
    return Alignment(only_pair(left, right, measure), paths, x, y, measure)
