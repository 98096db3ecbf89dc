"""A distance that is a cheap factor times a base distance, as CID and the compression-rate distances are."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.distances.measure import Formula, Scorer
from tsbench.distances.series import Series


@dataclass(frozen=True)
class Scaled:
    #: The factors of all pairs. It sees series resampled to one length; the base sees them as they are.
    factors: Callable[[Series, Series], np.ndarray]
    base: Formula

    @property
    def lockstep(self) -> bool:
        return self.base.lockstep

    def cost(self, length: int) -> float:
        return self.base.cost(length) + 2 * length + 200

    def bind(self, queries: Series, train: Series) -> Scorer:
        return _ScaledScorer(
            self.factors(queries.resampled(), train.resampled()), self.base.bind(queries, train)
        )


@dataclass(frozen=True)
class Remembered:
    """A base that computes each pair once, however many settings of the factor are tried on it in a row."""

    base: Formula
    #: Equal only for the same base with the same parameters.
    key: Hashable

    @property
    def lockstep(self) -> bool:
        return self.base.lockstep

    def cost(self, length: int) -> float:
        return self.base.cost(length)

    def bind(self, queries: Series, train: Series) -> Scorer:
        scorer = self.base.bind(queries, train)
        if not scorer.exhaustive:
            return scorer
        known = queries.derived("base", (self.key, train), lambda: np.full(scorer.shape, np.nan))
        return _Recalling(scorer, known)


class _Recalling(Scorer):
    def __init__(self, base: Scorer, known: np.ndarray) -> None:
        super().__init__(base.queries, base.train)
        self._base, self._known = base, known

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        if (new := np.isnan(self._known[q, t])).any():
            self._known[q[new], t[new]] = self._base.exact(q[new], t[new])
        return np.asarray(self._known[q, t])

    def bounds(self) -> np.ndarray:
        return self._base.bounds()


def _product(factors: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """An infinite factor or distance gives an infinite product, also where the other is 0.

    Its sign is the distance's, which a plug-in may make negative. So the product never falls as the distance
    rises, and the product of a lower bound is a lower bound.
    """
    _multiply(factors.reshape(-1), distances.reshape(-1), (product := np.empty(factors.shape)).reshape(-1))
    return product


@kernel
def _multiply(factors: Any, distances: Any, products: Any) -> None:
    for i in range(len(factors)):
        product = factors[i] * distances[i]
        products[i] = product if product == product else -np.inf if distances[i] < 0 else np.inf


class _ScaledScorer(Scorer):
    """The base's bound times the factor is the CRD paper's secondary lower bound. It holds for any factor."""

    def __init__(self, factors: np.ndarray, base: Scorer) -> None:
        super().__init__(base.queries, base.train)
        self._factors, self._base = factors, base

    @property
    def screens(self) -> bool:
        return self._base.screens

    def _scaled(
        self, score: Callable[..., np.ndarray], q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None
    ) -> np.ndarray:
        factors = self._factors[q, t]
        if cutoffs is not None:
            with np.errstate(all="ignore"):
                cutoffs = np.fmin((cutoffs + 1e-14 * np.abs(cutoffs) + 1e-300) / factors, np.inf)
        return _product(factors, score(q, t, cutoffs))

    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        return self._scaled(self._base.exact, q, t, cutoffs)

    def screen(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        return self._scaled(self._base.screen, q, t, cutoffs)

    def ceiling(self, q: np.ndarray, t: np.ndarray, screened: np.ndarray) -> np.ndarray:
        factors = self._factors[q, t]
        with np.errstate(all="ignore"):
            own = np.fmin((screened * (1 + 1e-14) + 1e-300) / factors, np.inf)
            return _product(factors, self._base.ceiling(q, t, own))

    def bounds(self) -> np.ndarray:
        return _product(self._factors, self._base.bounds())

    def guide(self, bounds: np.ndarray) -> np.ndarray:
        guide = self._base.guide(bounds)
        return bounds if guide is bounds else _product(self._factors, guide)

    def matrix(self) -> np.ndarray:
        return _product(self._factors, self._base.matrix())
