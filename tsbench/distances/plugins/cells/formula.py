"""A user's cell as a formula, which takes the fastest of three ways that is sure to be right.

- Proved for the range of the data: the sweep with pruning, and with the float32 screen if that is proved too.
- Traced, but not proved: the sweep's lanes, with every cell computed.
- Not traced: the user's own function in a plain table.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsbench.distances.dtw import ADTW
from tsbench.distances.elastic import Recurrence
from tsbench.distances.kernels.rounding import Rounding
from tsbench.distances.measure import Scorer
from tsbench.distances.parameters import Window, radius
from tsbench.distances.plugins.cells import emit
from tsbench.distances.plugins.cells.analysis import Analysis
from tsbench.distances.plugins.cells.intervals import UNIT
from tsbench.distances.plugins.cells.proof import RELATIVE, prove, widened
from tsbench.distances.plugins.cells.shape import gap_exponent
from tsbench.distances.plugins.cells.table import of_values, tabulated
from tsbench.distances.plugins.cells.terms import Obstacle, in_order
from tsbench.distances.plugins.plain import Unbounded
from tsbench.distances.series import Series
from tsbench.errors import UsageError
from tsbench.progress import log

_MOST_PLANES = 128  # the sweep's code grows with each channel that it hands to a cell


@dataclass(frozen=True)
class _Swept(Recurrence):
    """The distance is the last cell itself, whatever the exponent of the summed costs."""

    #: How many costs a move adds at most, and the excess of a move in float32.
    depth: int = 0
    excess: float | None = None

    def distances(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return totals

    def totals(self, distances: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        # Each addition may round `step` away.
        return np.maximum(distances, 0) * (1 + 2.0**-52 * self.depth * (n + m))

    def filter(self, queries: Series, train: Series) -> Rounding:
        steps = 2 * train.longest
        relative = RELATIVE + 2 * UNIT * (self.depth * steps + 16)
        if self.excess is None or relative > 0.1:
            return Rounding(np.float64, 1, 0, 0)
        return Rounding(np.float32, 1, relative, steps * self.excess)

    def relaxed(self) -> Recurrence:
        """The cell `coarsens` if every move adds (x - y) ** 2. Then it is never below ADTW's."""
        return ADTW.build(penalty=self.step, window=self.window, exponent=2.0)

    def bounds(self, queries: Series, train: Series) -> np.ndarray | None:
        roots = self.relaxed().bounds(queries, train) if self.coarsens else None
        return None if roots is None else roots**2 * (1 - 1e-9)


class _Unpruned(Unbounded):
    def __init__(self, name: str, sweep: Scorer) -> None:
        super().__init__(name, sweep.queries, sweep.train)
        self._sweep = sweep

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        return self.checked(self._sweep.exact(q, t), q, t)


class CellFormula:
    lockstep = False

    def __init__(self, analysis: Analysis, window: Window) -> None:
        self._analysis, self._window, self._name = analysis, window, analysis.plugin.name
        self._ways: dict[Any, Any] = {}

    def cost(self, length: int) -> float:
        cells = length * min(length + 8, 2 * radius(self._window, length) + 16)
        return cells * (2.0 if self._analysis.traced else 40.0)

    def bind(self, queries: Series, train: Series) -> Scorer:
        way = self.way(queries, train)
        scorer = way.bind(queries, train)
        return _Unpruned(self._name, scorer) if isinstance(way, _Swept) and not way.prunes else scorer

    def path(self, x: Series, y: Series) -> np.ndarray:
        return self.way(x, y).path(x, y)

    def way(self, queries: Series, train: Series) -> Any:
        low, high = min(queries.extent[0], train.extent[0]), max(queries.extent[1], train.extent[1])
        key = widened(low, high), widened(0, high - low)[1], train.channel_count
        if key not in self._ways:
            self._ways[key] = self._choose(*key)
        return self._ways[key]

    def _choose(self, extent: tuple[float, float], spread: float, channels: int) -> Any:
        known, window = self._analysis, self._window
        cell, shape = known.traced, known.shape
        if channels > 1:
            if shape is None or shape.switches:
                remedy = "has no dependent form. Choose independent."
                raise UsageError(f"With these parameters {self._name} {remedy}")
            shape = shape.over_channels()
            cell = shape.cell
        if cell is None:
            self._say(f"runs a cell at a time, without lanes or pruning, because {known.obstacle}.")
            return tabulated(known.plugin, of_values(known.function), tuple(known.params.values()), window)
        # The sweep itself can sum one fixed power of |x - y| over any number of channels.
        sums = [node for node in in_order(cell) if node.op == "sum"]
        fixed = len(sums) == 1 and not any(node.parameters for node in in_order(*sums))
        exponent = gap_exponent(sums[0]) if fixed else None
        if channels > _MOST_PLANES and not exponent:
            self._say(f"runs a cell at a time, because it has more than {_MOST_PLANES} channels.")
            return tabulated(known.plugin, *emit.for_table(cell), window)
        sweep = partial(_Swept, window=window, exponent=float(exponent or 1), sums=bool(exponent))
        try:
            if shape is None:
                raise Obstacle(known.obstacle)
            proof = prove(shape, extent, spread, channels)
        except Obstacle as obstacle:
            self._say(f"runs in vector lanes, but without pruning, because {obstacle}.")
            function, constants = emit.for_sweep(cell, bool(exponent), proved=False)
            return sweep(function, constant=constants, prunes=False)
        self._say(f"runs in vector lanes, with pruning{', in float64 alone' * (proof.excess is None)}.")
        function, constants = emit.for_sweep(shape.cell, bool(exponent), proved=True)
        return sweep(
            function,
            constant=constants,
            step=proof.step,
            depth=max((len(move.added) for move in shape.moves), default=0),
            excess=proof.excess,
            coarsens=all(2 in map(gap_exponent, move.added) for move in shape.moves),
        )

    def _say(self, how: str) -> None:
        """Once, however many settings and threads run the cell in this way."""
        if self._analysis.plugin.derived.setdefault(how, token := object()) is token:
            log.info("%s %s", self._name, how)
