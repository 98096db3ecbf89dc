"""Weigh the bank on a sample, add up its kernels, and fit one ridge regression on all training series."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsbench.classification.ensemble.bank import bank
from tsbench.classification.ensemble.members import Added, Member
from tsbench.classification.ensemble.ridge import PENALTIES, Ridge, best_temperature, log_probabilities
from tsbench.classification.ensemble.similarity import Similarity
from tsbench.classification.ensemble.views import MAX_POINTS, Batch, Frame
from tsbench.classification.splits import stratified_order
from tsbench.compiled.blas import one_blas_thread
from tsbench.compiled.threads import thread_map
from tsbench.distances.measure import Measure
from tsbench.distances.series import Series, as_pair
from tsbench.neighbors.bar import PairBar

#: The most training series that any series is compared with.
LANDMARKS = 2000
#: The most on which the bank is weighed, and on which its members are set up.
SAMPLE = 600
PILOT = 128
#: A member's weight is (the least loss / its own) to this power, or nothing if that is below the floor.
SHARPNESS = 6
FLOOR = 0.03


class Prediction(NamedTuple):
    #: A column for each class.
    probabilities: np.ndarray
    #: The rows of the nearest landmarks, nearest first, and their distances, from 0 to 1.
    neighbors: np.ndarray
    distances: np.ndarray


class _Voice(NamedTuple):
    """A member that has a weight, with what it knows of the landmarks."""

    member: Member
    references: Any
    similarity: Similarity
    weight: float


class Ensemble:
    """A fitted ensemble. `classes` and any `groups`, of which there are two or more, are numbered from 0."""

    @one_blas_thread()
    def __init__(
        self,
        train: Series,
        classes: np.ndarray,
        groups: np.ndarray | None = None,
        added: Sequence[Measure] = (),
        seed: int = 0,
        landmarks: int = LANDMARKS,
        jobs: int | None = None,
    ) -> None:
        groups = np.arange(len(train)) if groups is None else groups
        order = stratified_order(classes, seed)
        stranger = (groups[order] != groups[order[0]]).argmax()  # so that any sample has two groups
        order[[1, stranger]] = order[[stranger, 1]]
        targets, groups = classes[order, None] == np.arange(classes.max() + 1), groups[order]
        self.landmarks = order[:landmarks]
        references = train[self.landmarks]
        self._frame, self._first = Frame(references), references[:1]
        pilot = Batch(references[:PILOT], self._frame)
        members = bank(pilot, len(references), seed) + [Added(one, pilot, jobs) for one in added]

        count, sample = len(references), references[:SAMPLE]
        kin = groups[:count, None] == groups[:count]
        with PairBar(len(members) * len(sample) ** 2 // 2) as bar:
            described, squares = self._described(members, sample, jobs), []
            for member, own in zip(members, described, strict=True):
                squares.append(_square(member, own, jobs))
                bar.show(len(squares) * len(sample) ** 2 // 2)
        few = slice(len(sample))
        alone = partial(_alone, targets[few], groups[few], kin[few, few])
        #: Each member's `weight`, and its left-out `loss` and `error_rate` alone. The weightiest come first.
        self.weights = _weighed(thread_map(alone, zip(members, squares, strict=True), jobs))

        heard = self.weights[self.weights["weight"] > 0]
        if count > len(sample):
            anew = self._described([members[m] for m in heard.index], references, jobs)
            described = dict(zip(heard.index, anew, strict=True))
        kernel = np.zeros((len(train), count), np.float64 if count == len(train) else np.float32)
        self._voices = []
        with PairBar(len(heard) * count**2 // 2) as bar:
            for m, power, weight in zip(heard.index, heard["power"], heard["weight"], strict=True):
                square = _square(members[m], described[m], jobs) if count > len(sample) else squares[m]
                similarity = Similarity(square, power, kin)
                self._voices.append(_Voice(members[m], described[m], similarity, weight * similarity.gain))
                kernel[:count] += self._voices[-1].weight * similarity(square, kin)
                bar.show(len(self._voices) * count**2 // 2)
        self.weights = self.weights.drop(columns="power").reset_index(drop=True)

        def extend(rows: slice) -> None:
            own = groups[count:][rows, None] == groups[:count]
            kernel[count:][rows] = self._kernel(train[order[count:][rows]], own)

        self._in_batches(extend, len(train) - count, jobs)
        self._ridge = Ridge(kernel, targets, groups, jobs=jobs)
        self._temperature = best_temperature(self._ridge.held_out, targets)
        #: With each series or group left out of the last fit. The weights saw them, so it is optimistic.
        self.error_rate = self._ridge.error_rate

    @one_blas_thread()
    def predict(self, queries: Series, neighbors: int = 1, jobs: int | None = None) -> Prediction:
        as_pair(queries, self._first)  # their channels must agree
        total = sum(voice.weight for voice in self._voices)

        def answer(rows: slice) -> Prediction:
            kernel = self._kernel(queries[rows])
            probabilities = np.exp(log_probabilities(self._ridge.scores(kernel), self._temperature))
            nearest = np.argsort(-kernel, kind="stable")[:, :neighbors]
            distances = (1 - np.take_along_axis(kernel, nearest, axis=1) / total).clip(min=0)
            return Prediction(probabilities, self.landmarks[nearest], distances)

        return Prediction(
            *map(np.concatenate, zip(*self._in_batches(answer, len(queries), jobs), strict=True))
        )

    def _kernel(self, series: Series, kin: np.ndarray | None = None) -> np.ndarray:
        batch, kernel = Batch(series, self._frame), np.zeros((len(series), len(self.landmarks)))
        for member, references, similarity, weight in self._voices:
            kernel += weight * similarity(member.between(member.describe(batch), references), kin)
        return kernel

    def _described(self, members: Sequence[Member], series: Series, jobs: int | None) -> Any:
        def describe(rows: slice) -> list[Any]:
            batch = Batch(series[rows], self._frame)
            return [member.describe(batch) for member in members]

        parts = zip(*self._in_batches(describe, len(series), jobs), strict=True)
        return [series if isinstance(own[0], Series) else np.concatenate(own) for own in parts]

    def _in_batches(self, work: Callable[[slice], Any], count: int, jobs: int | None) -> list[Any]:
        values = self._first.channel_count * self._frame.room
        size = int(np.clip(16 * MAX_POINTS // values // 8 * 8, 8, 64))
        batches, pairs = [slice(s, s + size) for s in range(0, count, size)], len(self.landmarks)
        with PairBar(count * pairs) as bar:
            return thread_map(
                work, batches, jobs, lambda done: bar.show(min(np.isinf(done).sum() * size, count) * pairs)
            )


def _square(member: Member, described: Any, jobs: int | None) -> np.ndarray:
    """The distances among some series, from one triangle."""
    square = np.zeros((len(described), len(described)))

    def fill(start: int) -> None:
        stop = start + 64
        square[start:stop, :stop] = member.between(described[start:stop], described[:stop])

    thread_map(fill, reversed(range(0, len(square), 64)), jobs)
    return np.tril(square) + np.tril(square, -1).T


def _alone(
    targets: np.ndarray, groups: np.ndarray, kin: np.ndarray, measured: tuple[Member, np.ndarray]
) -> dict[str, Any]:
    """How well a member does by itself, at its best power."""
    member, square = measured
    rows: list[dict[str, Any]] = []
    for power in member.powers:
        similarity = Similarity(square, power, kin)
        fit = Ridge(similarity.gain * similarity(square, kin), targets, groups, PENALTIES[::2])
        rows.append({"distance": member.name, "power": power, "loss": fit.loss, "error_rate": fit.error_rate})
    return min(rows, key=lambda row: row["loss"])


def _weighed(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    weights = (table["loss"].min() / table["loss"]) ** SHARPNESS
    weights = weights.where(weights >= FLOOR, 0)
    table.insert(1, "weight", weights / weights.sum())
    return table.sort_values("loss", kind="stable")
