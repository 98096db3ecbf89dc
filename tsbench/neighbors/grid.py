"""Nearest neighbours under many settings of a distance, sharing the work between them.

Settings that differ in one parameter with a trend form a chain along which no distance falls: windows from
wide to narrow, or penalties from small to large. `chain.py` solves each.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tsbench.distances.measure import Measure
from tsbench.distances.parameters import radius
from tsbench.distances.series import Series, as_pair
from tsbench.neighbors.blocks import map_blocks
from tsbench.neighbors.chain import Chain
from tsbench.neighbors.leave_out import LeaveOut, leave_out
from tsbench.neighbors.nearest import NeighborLoop
from tsbench.neighbors.parts import Found, nearest_in_parts

_MOST_PAIRS = 1 << 23  # in a chain's matrix of bounds


def nearest_over_grid(
    queries: Any,
    train: Any,
    measures: Sequence[Measure],
    jobs: int | None = None,
    groups: Any = None,
    classes: np.ndarray | None = None,
) -> np.ndarray:
    """The row of each query's nearest training series, for each measure. See `nearest` for the rest.

    Leave-one-out is much quicker with `classes`, a number for each series. The row is then only one that has
    the query's class if, and only if, the nearest has.
    """
    left, right = as_pair(queries, train)
    out = leave_out(queries, len(right), groups)
    in_parts = left.sparse or right.sparse  # their answers are merged by distance
    solve = partial(_over_grid, measures, None if in_parts else classes, in_parts, jobs)
    return nearest_in_parts(solve, left, right, out, measures, (len(measures), len(left), 1))[0][..., 0]


def _over_grid(
    measures: Sequence[Measure],
    classes: np.ndarray | None,
    exact: bool,
    jobs: int | None,
    queries: Series,
    train: Series,
    out: LeaveOut | None,
) -> Found:
    chains = _chains(measures, train.longest if queries.uniform and train.uniform else None)
    indices = np.empty((len(measures), len(queries)), np.intp)
    distances, size = np.empty(indices.shape), max(_MOST_PAIRS // len(train), 16)
    for start in range(0, len(queries), size):
        rows = slice(start, start + size)
        some, barring = queries[rows] if size < len(queries) else queries, out and out.within(rows)
        sides = None if classes is None else (classes[rows], classes)
        for chain in chains:
            first, *others = own = [measures[same[0]] for same in chain]
            if others or (first.symmetric and not first.lockstep):
                found = Chain(some, train, own, out and out.barred(rows), sides, exact, jobs).solve()
            else:  # the work is in its bounds or in a user's function, and blocks share that out better
                found = _in_blocks(first, some, train, barring, jobs)
            for same, nearest, distance in zip(chain, *found, strict=True):
                indices[same, rows], distances[same, rows] = nearest, distance
    return indices[..., None], distances[..., None]


def _chains(measures: Sequence[Measure], length: int | None) -> list[list[list[int]]]:
    """Chains of settings, each setting as the positions of the measures that amount to it."""
    settings = defaultdict(set)
    for measure in measures:
        for parameter in measure.accepts:
            settings[measure.name, parameter.name].add(measure.keys[parameter.name])
    chains: dict[Any, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, measure in enumerate(measures):
        # Settings of a factor over one setting of a plug-in then come in a row, and share its distances.
        first = measure.base.keys if measure.base and measure.base.distance.source else {}
        others: dict[str, Any] = first | measure.keys
        place = 0.0
        trending = [p for p in measure.accepts if p.trend and len(settings[measure.name, p.name]) > 1]
        for parameter in sorted(trending, key=lambda p: p.band)[-1:]:
            value, others[parameter.name] = measure.params[parameter.name], None
            if parameter.band:
                # With unequal lengths, a window in steps and one in percent have no order.
                others[parameter.name] = None if length else type(value)
                value = radius(value, length or 10**15)
            place = parameter.trend * value
        sources = (measure.distance.source, measure.base and measure.base.distance.source)
        chains[repr(others), measure.name, sources][place].append(position)
    return [
        [chain[place] for place in sorted(chain)]
        for _, chain in sorted(chains.items(), key=lambda c: c[0][0])
    ]


def _in_blocks(
    measure: Measure, queries: Series, train: Series, out: LeaveOut | None, jobs: int | None
) -> Found:
    def solve(block: slice) -> Found:
        # A block is kept between settings, with all that was derived from it, such as compression rates.
        some = queries.derived(f"block {block.start}", block.stop, lambda: queries[block])
        return NeighborLoop(measure.formula.bind(some, train), 1, out and out.barred(block)).run()

    indices, distances = zip(
        *map_blocks(solve, queries, train, measure.cost(train.longest), jobs), strict=True
    )
    return np.concatenate(indices).T, np.concatenate(distances).T
