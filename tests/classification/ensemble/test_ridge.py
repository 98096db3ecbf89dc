"""The closed forms, against a fit for each group that is left out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tsbench.classification.ensemble.ridge import Ridge, best_temperature, log_probabilities
from tsbench.classification.ensemble.similarity import Similarity
from tsbench.compiled.blas import one_blas_thread

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(40, 3))
TARGETS = np.eye(3)[(POINTS + RANDOM.normal(0, 0.5, POINTS.shape)).argmax(axis=1)]
SQUARES = ((POINTS[:, None] - POINTS) ** 2).sum(axis=2)
KERNEL = np.exp(-SQUARES / 4)


def refitted(kernel, train, test, penalty):
    """Ridge regression with an intercept that is not penalised, as one linear system."""
    ones = np.ones((len(train), 1))
    system = np.block([[kernel[np.ix_(train, train)] + penalty * np.eye(len(train)), ones], [ones.T, 0]])
    solution = np.linalg.solve(system, np.vstack([TARGETS[train], np.zeros(3)]))
    return kernel[np.ix_(test, train)] @ solution[:-1] + solution[-1]


def spanned(references):
    """The kernel of the features that a few references give."""
    centred = KERNEL[:, :references] - KERNEL[:references, :references].mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    square = centred[:references]
    damping = np.median(np.linalg.eigvalsh(square)) * np.eye(references)
    return centred @ np.linalg.solve(square + damping, centred.T)


@pytest.mark.parametrize("references", [40, 8])
@pytest.mark.parametrize("groups", [np.arange(40), np.arange(40) % 7, np.arange(40) // 25])
def test_leaving_out_is_refitting(groups, references):
    fit = Ridge(KERNEL[:, :references], TARGETS, groups)
    kernel, rows = KERNEL if references == 40 else spanned(references), np.arange(40)
    for group in np.unique(groups):
        expected = refitted(kernel, rows[groups != group], rows[groups == group], fit.penalty)
        assert fit.held_out[groups == group] == pytest.approx(expected, abs=1e-5)
    expected = refitted(kernel, rows, rows, fit.penalty)
    assert fit.scores(KERNEL[:, :references]) == pytest.approx(expected, abs=1e-5)
    others = [Ridge(KERNEL[:, :references], TARGETS, groups, np.array([p])).loss for p in (1e-4, 0.1, 10)]
    assert fit.loss <= min(others) + 1e-12 < max(others)


def test_negative_eigenvalues_are_flipped_for_new_series_too():
    groups = np.arange(40)
    flipped = Ridge(-KERNEL, TARGETS, groups).scores(-KERNEL)
    assert flipped == pytest.approx(Ridge(KERNEL, TARGETS, groups).scores(KERNEL), abs=1e-6)


def test_similarity_ignores_units_and_a_series_own_group():
    kin = np.arange(40)[:, None] // 4 == np.arange(40) // 4
    d = SQUARES / SQUARES.mean()
    reach = np.sqrt(np.sort(np.where(kin, np.inf, d))[:, :5].mean(axis=1) + 0.01)
    d /= np.outer(reach, reach)
    distances = 1000 * np.sqrt(SQUARES)
    found = Similarity(distances, 2, kin)(distances, kin)
    assert found == pytest.approx(np.exp(-d / np.median(d[np.triu_indices(40, 1)])), abs=0.01)


def test_the_temperature_recovers_true_probabilities():
    scores = RANDOM.normal(size=(5000, 3))
    drawn = (scores / 0.5 + RANDOM.gumbel(size=scores.shape)).argmax(axis=1)
    assert best_temperature(scores, np.eye(3)[drawn]) == pytest.approx(0.5, rel=0.12)
    faultless = np.exp(log_probabilities(TARGETS, best_temperature(TARGETS, TARGETS)))
    assert 0.95 < faultless.max() < 0.995


def test_blas_gets_its_threads_back_after_overlapping_fits():
    def threads():
        return min(one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas")

    if not any(one["user_api"] == "blas" for one in threadpool_info()):
        pytest.skip("This BLAS has no setting for threads.")
    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 2


def test_any_thread_can_limit_blas_and_another_restore_it():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with one_blas_thread():
        pass
    before, limit = counts(), one_blas_thread()
    with ThreadPoolExecutor(1) as pool:
        during = pool.submit(lambda: (limit.__enter__(), counts())[1]).result()
        limit.__exit__(None, None, None)
    assert counts() == before
    assert min(during, default=1) == 1
