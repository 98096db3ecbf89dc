"""Nearest neighbours along a chain of settings at which no distance falls, such as ever narrower windows.

Each query has a *witness* at each setting: a training series, with an upper bound on its distance. That bound
holds at every earlier setting too, and a pair's lower bound holds at every later one. So a stretch of
settings is decided for a query once no *rival* has a lower bound from before the stretch that beats the
witness at its end. The other stretches are halved. They are visited from left to right, so one matrix of
lower bounds serves all, and a pair is scored again only when the witness has caught up with it.

Every other series is a rival, unless classes are given. Then the question is only whether the nearest series
has the query's class, and the rivals are those that would change the answer. They are fewer and farther.

For windows this saves what UltraFastWWSearch (Tan et al., 2021) saves, without tracing warping paths.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.distances.measure import Measure, Scorer
from tsbench.distances.series import Series
from tsbench.neighbors.ledger import DECIDED, SCREENED, UNSEEN, before
from tsbench.neighbors.parts import Found
from tsbench.neighbors.spread import Spread

_FOLLOWED = 1.8  # a rival is followed to this many times the witness's distance, so that its bound lasts
_MUCH_NEARER = 0.6  # a series that is no rival is scored if it may be this much nearer: a better witness
_BOUND_COST = 20  # about the operations for one value of a pair in `Scorer.bounds`


class Chain:
    """`barred` indexes the pairs that may not be chosen, and `classes` are the queries' and the others'.

    The distances that `solve` gives are upper bounds, unless they must be `exact`.
    """

    def __init__(
        self,
        queries: Series,
        train: Series,
        measures: Sequence[Measure],
        barred: Any,
        classes: tuple[np.ndarray, np.ndarray] | None,
        exact: bool,
        jobs: int | None,
    ) -> None:
        self._queries, self._train, self._measures, self._jobs = queries, train, measures, jobs
        self._barred, self._classes, self._exact = barred, classes, exact
        self._mirrored = queries is train and measures[0].symmetric
        #: Whether the band changes along the chain. `Scorer.bounds` changes with nothing else.
        self._narrows = measures[0].radius(train.longest) != measures[-1].radius(train.longest)
        self._witnesses = np.full((len(measures), len(queries)), len(train))
        self._upper = np.full(self._witnesses.shape, np.inf)
        #: The queries whose witnesses are scored in float64, since a rival has been too near for the screen.
        self._tied = np.full(len(queries), exact)
        #: How far each pair has been followed at the setting that is being settled.
        self._stages = np.zeros((len(queries), len(train)), np.uint8)
        self._pairs, self._cutoffs = np.empty((2, self._stages.size), np.intp), np.empty(self._stages.size)

    def solve(self) -> Found:
        if last := len(self._measures) - 1:
            self._start(last)
        self._between(0, last, self._start(0))
        return self._witnesses, self._upper

    def _bind(self, place: int) -> Scorer:
        return Spread(self._measures[place], self._queries, self._train, self._jobs)

    def _start(self, place: int) -> np.ndarray:
        """Settle an end of the chain from fresh bounds. Returns which queries have any to choose from."""
        scorer = self._bind(place)
        self._lower = scorer.bounds()
        guide = np.fmin(scorer.guide(self._lower), np.finfo(float).max)
        if self._barred is not None:
            self._lower[self._barred], guide[self._barred] = np.nan, np.inf
        rows, guesses = guide.min(axis=1) < np.inf, guide.argmin(axis=1)
        q = np.flatnonzero(rows)
        t = guesses[q]
        if place < len(self._measures) - 1:
            q, t = np.tile(q, 2), np.concatenate([t, self._witnesses[-1, q]])
        self._try(place, scorer, q, t, -1)
        self._settle(place, scorer, rows.copy(), bounded=True)
        return rows

    def _between(self, first: int, last: int, rows: np.ndarray) -> None:
        """Solve the settings between two for the queries in the mask `rows`, once the first is settled."""
        if last - first < 2:
            return
        witnesses, upper = self._witnesses, self._upper
        for found in (witnesses, upper):
            np.copyto(found[first + 1 : last], found[last], where=rows)
        changed = rows & ((upper[first] != upper[last]) | (witnesses[first] != witnesses[last]))
        self._doubts(last, doubted := rows.copy(), listed=False)
        if self._exact:
            doubted |= changed
        if not doubted.any():
            return
        middle = (first + last) // 2
        scorer, q = self._bind(middle), np.flatnonzero(doubted & changed)
        other = q[witnesses[first, q] != witnesses[last, q]]
        t = np.concatenate([witnesses[last, q], witnesses[first, other]])
        self._try(middle, scorer, np.concatenate([q, other]), t, last)
        self._between(first, middle, doubted)
        self._settle(middle, scorer, doubted.copy(), bounded=not self._narrows)
        self._between(middle, last, doubted)

    def _try(self, place: int, scorer: Scorer, q: np.ndarray, t: np.ndarray, later: int) -> None:
        """Offer witnesses. That may be ahead of time, so it leaves the lower bounds alone."""
        cutoffs, highs = self._upper[later, q], np.full(len(q), np.inf)
        left = self._tied[q] | (not scorer.screens)
        if len(some := np.flatnonzero(~left)):
            a, b = q[some], t[some]
            lows = scorer.screen(a, b, cutoffs[some])
            highs[some] = scorer.ceiling(a, b, lows)
            left[some] = (highs[some] == np.inf) & (lows <= cutoffs[some])
        if left.any():
            highs[left] = scorer.exact(q[left], t[left], cutoffs[left])
        _offer(self._upper[place], self._witnesses[place], q, t, highs, False)

    def _settle(self, place: int, scorer: Scorer, rows: np.ndarray, bounded: bool) -> None:
        """Score pairs until no rival may beat the witness. Only near ties need float64.

        Unless they are `bounded` already, all pairs get new bounds if that costs less than scoring some.
        """
        upper, witnesses, stages = self._upper[place], self._witnesses[place], self._stages
        cost, screens = self._measures[place].cost(self._train.longest), scorer.screens and not self._exact
        stages.fill(UNSEEN)
        while len((doubts := self._doubts(place, rows))[0]):
            q, t, cutoffs = doubts
            if not bounded and len(q) * cost > _BOUND_COST * stages.size * self._train.longest:
                np.maximum(self._lower, scorer.bounds(), out=self._lower)
                bounded = True
                continue
            if screens and (new := stages[q, t] == UNSEEN).any():
                q, t, cutoffs, stage = q[new], t[new], cutoffs[new], SCREENED
                scores = scorer.screen(q, t, cutoffs)
            elif len(tied := np.unique(q[~self._tied[q]])) and screens:
                self._tied[tied] = True
                self._try(place, scorer, tied, witnesses[tied], place)
                continue
            else:
                scores, stage = scorer.exact(q, t, cutoffs), DECIDED
            near = _note(self._lower, stages, stage, upper, q, t, cutoffs, scores, self._mirrored)
            if near:
                q, t, scores = q[:near], t[:near], scores[:near]
                highs = scores if stage == DECIDED else scorer.ceiling(q, t, scores)
                _offer(upper, witnesses, q, t, highs, self._mirrored)

    def _doubts(self, place: int, rows: np.ndarray, listed: bool = True) -> tuple[np.ndarray, ...]:
        """The pairs to score, with cutoffs. Queries that have none are taken out of `rows`."""
        witnesses = self._witnesses[place]
        own, classes = self._classes or (witnesses, np.arange(len(self._train)))
        state = (
            self._lower,
            self._stages,
            own,
            classes,
            witnesses,
            self._upper[place],
            self._upper[-1],
            rows,
        )
        count = _doubts(state, listed, self._mirrored, self._pairs, self._cutoffs)
        return self._pairs[0, :count], self._pairs[1, :count], self._cutoffs[:count]


@helper
def _cutoff(state: Any, listed: bool, a: int, b: int) -> float:
    """How far query a needs series b to be followed, or NaN if not at all."""
    lower, stages, own, classes, witnesses, upper, highest, rows = state
    witness, limit = witnesses[a], upper[a]
    if not rows[a] or b == witness or not before(lower[a, b], b, limit, witness):
        return np.nan
    if (classes[b] == own[a]) != (classes[witness] == own[a]):
        return max(limit, min(_FOLLOWED * limit, highest[a]))
    return limit if listed and stages[a, b] == UNSEEN and lower[a, b] < _MUCH_NEARER * limit else np.nan


@kernel
def _doubts(state: Any, listed: bool, mirrored: bool, pairs: Any, cutoffs: Any) -> int:
    lower, upper, rows = state[0], state[5], state[7]
    count = 0
    for a in range(len(lower)):
        doubted, limit = False, upper[a]
        for b in range(lower.shape[1] * rows[a]):
            cutoff = _cutoff(state, listed, a, b) if lower[a, b] <= limit else np.nan
            if cutoff == cutoff:
                doubted = True
                if not listed:
                    break
                # Of a pair that both its series doubt, the one that would follow it farther lists it.
                if not (mirrored and before(cutoff, a, _cutoff(state, listed, b, a), b)):
                    pairs[0, count], pairs[1, count], cutoffs[count] = a, b, cutoff
                    count += 1
        rows[a] = doubted
    return count


@kernel
def _note(
    lower: Any, stages: Any, stage: int, upper: Any, q: Any, t: Any, cutoffs: Any, scores: Any, mirrored: bool
) -> int:
    """Raise the lower bounds. The pairs that may give a better witness move to the front, and are counted."""
    near = 0
    for pair in range(len(q)):
        a, b, score = q[pair], t[pair], scores[pair]
        if score == np.inf and cutoffs[pair] < np.inf:
            score = np.nextafter(cutoffs[pair], np.inf)
        else:
            stages[a, b] = stage
            if score <= upper[a] or (mirrored and score <= upper[b]):
                q[near], t[near], scores[near] = a, b, score
                near += 1
        lower[a, b] = max(lower[a, b], score)
        if mirrored:
            lower[b, a], stages[b, a] = lower[a, b], stages[a, b]
    return near


@kernel
def _offer(upper: Any, witnesses: Any, q: Any, t: Any, highs: Any, mirrored: bool) -> None:
    for pair in range(len(q)):
        a, b, high = q[pair], t[pair], highs[pair]
        for _ in range(1 + mirrored):
            if before(high, b, upper[a], witnesses[a]):
                upper[a], witnesses[a] = high, b
            a, b = b, a
