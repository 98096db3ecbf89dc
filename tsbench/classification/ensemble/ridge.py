"""Kernel ridge regression on the classes, with each series or group left out in closed form."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tsbench.compiled.threads import thread_map

PENALTIES = np.logspace(-4, 1, 11)
_ROWS = 1024  # of a product, in one piece of work
_TEMPERATURES = np.geomspace(0.02, 20, 61)


class Ridge:
    """The fit with the least left-out loss over `penalties`.

    `kernel` has a row for each training series and a column for each of the first few, the references.
    If there are more rows than that, the references span the fit (Williams and Seeger, 2001). `targets` has
    a 1 in the column of each row's class, and `groups` a number for each row.
    """

    def __init__(
        self,
        kernel: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray,
        penalties: np.ndarray = PENALTIES,
        jobs: int | None = None,
    ) -> None:
        count, references = kernel.shape
        self._means = kernel[:references].mean(axis=0, dtype=np.float64)
        values, vectors = np.linalg.eigh(self._centred(kernel[:references]))
        # Warping gives negative eigenvalues. They are flipped, for new series too (Loosli et al., 2016).
        spectrum, back = np.abs(values), vectors * np.sign(values) * (np.abs(values) > 1e-9)
        basis, middle = vectors, np.zeros(references)
        if count > references:
            back /= np.sqrt(spectrum + np.median(spectrum) + 1e-9)
            basis, spectrum, back, middle = self._spanned(kernel, back, jobs)
        priors = targets.mean(axis=0)
        centred, batches = targets - priors, list(_equal_groups(groups))
        projected = basis.T @ centred

        def left_out(penalty: float) -> np.ndarray:
            shrinks = spectrum / (spectrum + penalty)
            residuals = centred - basis @ (shrinks[:, None] * projected)
            for rows in batches:
                residuals[rows] = _without_own(basis[rows] * np.sqrt(shrinks), residuals[rows], count)
            return residuals

        losses = thread_map(lambda penalty: (left_out(penalty) ** 2).sum(), penalties, jobs)
        self.penalty = float(penalties[np.argmin(losses)])
        #: Each training series' scores, from a fit without its group.
        self.held_out = targets - left_out(self.penalty)
        #: Their squared error, where 1 is that of answering with the classes' shares.
        self.loss = float((min(losses) + 1e-12) / ((centred**2).sum() + 1e-12))
        self.error_rate = float((self.held_out.argmax(axis=1) != targets.argmax(axis=1)).mean())
        self._coefficients = np.ascontiguousarray((back @ (projected / (spectrum + self.penalty)[:, None])).T)
        self._intercepts = priors - self._coefficients @ middle

    def _centred(self, kernel: np.ndarray) -> np.ndarray:
        shifted = kernel - self._means
        return shifted - shifted.mean(axis=1, keepdims=True)

    def _spanned(self, kernel: np.ndarray, to_features: np.ndarray, jobs: int | None) -> tuple[Any, ...]:
        """The eigenvectors and eigenvalues of all rows' centred features, the map back, and the mean row."""
        pieces = [slice(start, start + _ROWS) for start in range(0, len(kernel), _ROWS)]
        middle = self._centred(kernel.mean(axis=0, dtype=np.float64, keepdims=True))[0]
        basis = np.empty(kernel.shape)

        def features(rows: slice) -> None:
            basis[rows] = (self._centred(kernel[rows]) - middle) @ to_features

        def turn(rows: slice) -> None:
            basis[rows] = basis[rows] @ (vectors / roots)

        thread_map(features, pieces, jobs)
        scatter = np.zeros_like(to_features)
        for start in range(0, len(pieces), 8):  # in a fixed order, and with few products held at once
            scatter += sum(
                thread_map(lambda rows: basis[rows].T @ basis[rows], pieces[start : start + 8], jobs)
            )
        values, vectors = np.linalg.eigh(scatter)
        roots = np.sqrt(values.clip(min=1e-9))
        thread_map(turn, pieces, jobs)
        return basis, roots**2, to_features @ vectors * roots, middle

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """A column for each class. A row at a time, so that no series' rounding depends on another."""
        return np.array([self._coefficients @ row for row in self._centred(kernel)]) + self._intercepts


def _equal_groups(groups: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of a few groups of one size at a time, shaped (groups, size)."""
    sizes, order = np.bincount(groups)[groups], groups.argsort(kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes[order] == size].reshape(-1, size)
        yield from np.array_split(rows, min(len(rows), -(-rows.size // 128)))


def _without_own(factors: np.ndarray, residuals: np.ndarray, count: int) -> np.ndarray:
    """(I - H)⁻¹ r for each group, where its block H of the hat matrix is F Fᵀ + 1/count for the intercept."""
    size, width = factors.shape[1:]
    if size <= width:
        return np.linalg.solve(np.eye(size) - factors @ factors.mT - 1 / count, residuals)
    wider = np.concatenate([factors, np.full((len(factors), size, 1), count**-0.5)], axis=2)
    return residuals + wider @ np.linalg.solve(np.eye(width + 1) - wider.mT @ wider, wider.mT @ residuals)


def log_probabilities(scores: np.ndarray, temperature: float) -> np.ndarray:
    powers = (scores - scores.max(axis=1, keepdims=True)) / temperature
    return powers - np.log(np.exp(powers).sum(axis=1, keepdims=True))


def best_temperature(held_out: np.ndarray, targets: np.ndarray) -> float:
    """That of least log loss. One series' worth of doubt rules out certainty (Platt, 1999)."""
    doubted = (targets * len(targets) + 1 / targets.shape[1]) / (len(targets) + 1)
    return float(max(_TEMPERATURES, key=lambda t: (doubted * log_probabilities(held_out, t)).sum()))
