"""Choose a distance's parameters by leaving out each training series, or each group of them, in turn.

Nothing here is ever handed a test series or label.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsbench.classification.methods import MODE, span, value_text
from tsbench.classification.splits import Split, stratified_order
from tsbench.classification.tuning.auto import SUPPORT_NEIGHBORS, support
from tsbench.classification.tuning.budget import scoring_size, within_budget
from tsbench.classification.voting import vote
from tsbench.compiled.stopwatch import stopwatch
from tsbench.distances.measure import Measure
from tsbench.distances.registry import tuning_grid, with_params
from tsbench.distances.series import Series, as_series
from tsbench.errors import UsageError
from tsbench.neighbors.grid import nearest_over_grid
from tsbench.neighbors.leave_out import LeaveOut
from tsbench.neighbors.nearest import nearest
from tsbench.tasks.task import Tables, Task, make_task

MAX_GRID = 10_000


@dataclass(frozen=True)
class _Training:
    """Training series, with a number for each one's class and group."""

    series: np.ndarray
    codes: np.ndarray
    groups: np.ndarray | None

    def __len__(self) -> int:
        return len(self.codes)

    def sample(self, size: int, k: int, seed: int) -> "_Training":
        """A stratified sample, with as many more as leave each series k neighbours outside its group."""
        if size >= len(self):
            return self
        order = stratified_order(self.codes, seed)
        groups = order if self.groups is None else self.groups[order]
        taken = np.arange(len(order)) < max(size, k + 1)
        while taken.sum() - (sizes := np.bincount(groups[taken])).max() < k:
            taken[np.argmax(~taken & (groups != sizes.argmax()))] = True
        rows = np.sort(order[taken])
        return _Training(
            self.series[rows], self.codes[rows], None if self.groups is None else self.groups[rows]
        )

    def neighbor_codes(self, measure: Measure, k: int, jobs: int | None) -> np.ndarray:
        return self.codes[nearest(None, self.series, measure, k, jobs, self.groups)[0]]

    def errors(self, grid: Sequence[Measure], k: int, jobs: int | None) -> np.ndarray:
        if k == 1:
            found = nearest_over_grid(None, self.series, grid, jobs, self.groups, self.codes)
            return (self.codes[found] != self.codes).sum(axis=1)
        return np.array([(vote(self.neighbor_codes(m, k, jobs)) != self.codes).sum() for m in grid])


@dataclass(frozen=True)
class Tuning:
    """The tuning of one distance. The grid fills in those of `starts` that are not `fixed`."""

    starts: Sequence[Measure]
    fixed: Sequence[str]
    k: int
    budget: float | None
    seed: int

    def task(self, name: str, split: Split) -> Task:
        fingerprints = [start.fingerprint for start in self.starts]
        identity = split.identity, fingerprints, sorted(self.fixed), self.k, self.budget, self.seed
        cost = (
            len(split.train_places) ** 2 * split.dataset.channels * self.starts[0].cost(split.dataset.length)
        )
        return make_task(name, _tune_split, self, split, identity=identity, cost=cost)

    def run(
        self, train: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, jobs: int | None
    ) -> Tables:
        """`grid` has each setting's errors, and `choice` the best setting with its training score."""
        with stopwatch() as seconds:
            codes = np.unique(labels, return_inverse=True)[1]
            grid, choice = self._search(_Training(train, codes, groups), jobs)
            return {"grid": pd.DataFrame(grid), "choice": pd.DataFrame([choice | {"seconds": seconds()}])}

    def chosen(self, tables: Tables) -> Measure:
        choice = tables["choice"]
        return with_params(self.starts[choice["start"].item()], **json.loads(choice["changes"].item()))

    def _search(self, training: _Training, jobs: int | None) -> tuple[dict[str, Any], dict[str, Any]]:
        series, count = as_series(training.series, "the training set"), len(training)
        length, budget = series.longest, self.budget and self.budget / series.channel_count
        whole = [(place, m) for place, start in enumerate(self.starts) for m in self._grid(start, series)]
        whole.sort(key=lambda setting: setting[1].radius(length) or 0)
        kept, size = within_budget([measure for _, measure in whole], count, length, budget, self.k)
        places, grid = zip(*(whole[position] for position in kept), strict=True)
        sample = scored = training.sample(scoring_size(count, length, budget), self.k, self.seed)
        best, errors = 0, None
        if len(grid) > 1:
            sample = training.sample(size, self.k, self.seed)
            errors = sample.errors(grid, self.k, jobs)
            best = _best(errors, places, grid)

        voters = max(self.k, min(SUPPORT_NEIGHBORS, LeaveOut(len(scored), scored.groups).candidates))
        found = scored.neighbor_codes(grid[best], voters, jobs)
        wrong = (vote(found[:, : self.k]) != scored.codes).sum()
        start, won = self.starts[places[best]].keys, grid[best]
        changes = {name: won.params[name] for name, key in won.keys.items() if key != start.get(name)}
        economies = {
            f"tried {len(grid)} of {len(whole)} settings": len(grid) < len(whole),
            f"tuned on {len(sample)} series": len(sample) < count and len(grid) > 1,
            f"training score on {len(scored)} series": len(scored) < count,
        }
        choice = {
            "start": places[best],
            "changes": json.dumps(changes, default=lambda scalar: scalar.item()),
            "grid": _described(grid),
            "errors": wrong,
            "series": len(scored),
            "support": support(found, scored.codes),
            "economy": "; ".join(words for words, applies in economies.items() if applies),
        }
        scores = {
            "params": [measure.label for measure in grid],
            "errors": wrong if errors is None else errors,
            "series": len(sample),
        }
        return scores | {"chosen": np.arange(len(grid)) == best}, choice

    def _grid(self, start: Measure, series: Series) -> list[Measure]:
        grid = tuning_grid(start, series, self.seed, self.fixed)
        if (size := len(grid) * len(self.starts)) > MAX_GRID:
            raise UsageError(
                f"A grid of {size:,} settings is past the limit of {MAX_GRID:,}. Shorten the lists."
            )
        return grid


def _best(errors: np.ndarray, starts: Sequence[int], grid: Sequence[Measure]) -> int:
    """The first setting with the fewest errors.

    A distance's own rule for ties holds only within its own grid, so the user's lists treat all alike.
    """
    first = int(errors.argmin())
    if (grid[first].base or grid[first]).distance.ties != "median":
        return first
    kinds = [(start, measure.multivariate) for start, measure in zip(starts, grid, strict=True)]
    tied = [place for place in np.flatnonzero(errors == errors[first]) if kinds[place] == kinds[first]]
    return int(tied[len(tied) // 2])


def _described(grid: Sequence[Measure]) -> str:
    """Such as "window=0%..100% (101 settings)"."""
    words = []
    for name in (*(p.name for p in grid[0].accepts), MODE):
        values = (
            {m.multivariate: m.multivariate for m in grid}
            if name == MODE
            else {m.keys[name]: m.params[name] for m in grid}
        )
        if len(values) > 1:
            texts = [f"{v:.4g}" if isinstance(v, float) else value_text(v) for v in values.values()]
            words.append(f"{name}={span(texts)}")
    return " ".join([*words, f"({len(grid):,} settings)"]) if words else "1 setting"


def _tune_split(tuning: Tuning, split: Split, jobs: int | None) -> Tables:
    return tuning.run(split.train(), split.train_labels, split.train_groups, jobs)
