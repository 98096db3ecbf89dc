"""Nearest neighbours and the ensemble as scikit-learn estimators. They need the `sklearn` extra."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from tsbench.api.distances import prepared
from tsbench.arguments import parameter_lists
from tsbench.classification.ensemble import ENSEMBLE
from tsbench.classification.ensemble.model import LANDMARKS, Ensemble, Prediction
from tsbench.classification.expansion import expand_methods
from tsbench.classification.methods import DistanceName, Method
from tsbench.classification.tuning.choice import choose, tunings_of
from tsbench.classification.voting import vote
from tsbench.datasets.labelled.formats.arrays import as_names
from tsbench.datasets.labelled.formats.bare import check_paired, columns_of, is_frame
from tsbench.datasets.labelled.memory import ValueColumns
from tsbench.datasets.labelled.packing import pack
from tsbench.distances.measure import Measure
from tsbench.distances.registry import resolve
from tsbench.distances.series import Series
from tsbench.errors import UsageError, check_whole
from tsbench.neighbors.nearest import nearest

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "The estimator needs scikit-learn 1.6 or later: pip install 'tsbench[sklearn]'"
    ) from error


class _SeriesClassifier(ClassifierMixin, BaseEstimator):
    """How both estimators take their input."""

    znorm: bool

    def _training(self, X: Any, y: Any, groups: Any, method: Method) -> tuple[Series, np.ndarray, Any]:
        """The series, with their classes and any groups numbered from 0."""
        check_paired([X], [y], [groups])
        y, self._columns = validate_data(self, y=y), None
        if is_frame(X) and _is_table(X):
            check_consistent_length(X, y)
            # Only what leaves series out needs their groups, and so may have to ask which they are.
            needed = groups is not None or method.tune or method.is_ensemble
            self._columns, groups = ValueColumns.of(X, y, groups if needed else False)
        series = self._prepared(X, fitting=True)
        self._ragged = not series.uniform
        check_consistent_length(series.lengths, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        groups = None if isinstance(groups, str) and groups == "none" else groups
        if groups is not None:
            groups = np.unique(as_names(groups, len(y), "groups"), return_inverse=True)[1]
        method.check_training(len(y), groups, f"X, with n_samples={len(y)},")
        return series, codes, groups

    def _prepared(self, X: Any, fitting: bool) -> Series:
        """A table of numbers gets scikit-learn's checks, and then every shape gets tsbench's."""
        if fitting and hasattr(self, "n_features_in_"):
            delattr(self, "n_features_in_")
        if fitting:
            self._order = columns_of(X)
        if self._columns and is_frame(X):
            X = self._columns.taken_from(X)
        if _is_table(X):
            table = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", estimator=self)
            # Where lengths vary or come in a list, another width is no sign of a lost column.
            if fitting or not (isinstance(X, list) or self._ragged or np.isnan(table[:, -1]).any()):
                validate_data(self, X, skip_check_array=True, reset=fitting)
            X = table
        return prepared(X, "X", self.znorm, self._order)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # a gap, or the padding after a shorter series
        tags.input_tags.three_d_array = True
        return tags


class NearestNeighborClassifier(_SeriesClassifier):
    """The classifier that `tsbench classify` evaluates.

    X is shaped (cases, time) or (cases, channels, time), or is a list of series of any lengths. A DataFrame
    has a series in each row. Its identifiers, such as `subject`, are no values, and make the groups.

    `distance` is a name, "auto", "file.py:function" or a function. Its parameters are `window`, `alpha`,
    `bits`, `base`, `multivariate` and whatever `params` holds. With `tune`, `fit` chooses the others by
    leave-one-out, and chooses within any that is a list. After `fit`, `distance_` and `params_` say what
    is in use.
    """

    def __init__(
        self,
        distance: DistanceName = "ed",
        *,
        k: int = 1,
        window: Any = None,
        alpha: Any = None,
        bits: Any = None,
        base: str | None = None,
        multivariate: Any = None,
        params: Mapping[str, Any] | None = None,
        znorm: bool = False,
        tune: bool = False,
        tune_budget: float | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.distance = distance
        self.k = k
        self.window = window
        self.alpha = alpha
        self.bits = bits
        self.base = base
        self.multivariate = multivariate
        self.params = params
        self.znorm = znorm
        self.tune = tune
        self.tune_budget = tune_budget
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, such as subjects, tuning leaves out a whole one at a time."""
        lists = parameter_lists(
            self.params,
            alpha=self.alpha,
            bits=self.bits,
            window=self.window,
            base=self.base,
            multivariate=self.multivariate,
        )
        method, *others = expand_methods(
            [self.distance], lists, [self.k], tune=self.tune, tune_budget=self.tune_budget
        )
        if method.is_ensemble:
            raise UsageError("The ensemble has an estimator of its own: tsbench.EnsembleClassifier.")
        if others:
            raise UsageError(
                "A list of values is a grid. Set tune=True, or leave the search to GridSearchCV."
            )
        series, self._codes, groups = self._training(X, y, groups, method)
        self._train = pack(np.split(series.unpadded(), series.lengths.cumsum()[:-1], axis=1))
        if method.tune:
            tunings = tunings_of(method, "X", self.seed)
            results = [tuning.run(self._train, self._codes, groups, self.n_jobs) for tuning in tunings]
            self._measure = choose(method, tunings, results).measure
        else:
            [self._measure] = method.measures("X")
        self.distance_, self.params_ = self._measure.name, dict(self._measure.params)
        return self

    def kneighbors(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The distances and rows of each series' k nearest training series, in scikit-learn's order."""
        check_is_fitted(self)
        queries = self._prepared(X, fitting=False)
        rows, distances = nearest(queries, self._train, self._measure, self.k, self.n_jobs)
        return distances, rows

    def predict(self, X: Any) -> np.ndarray:
        rows = self.kneighbors(X)[1]
        return self.classes_[vote(self._codes[rows])]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the k votes. One that ties with the predicted class gets a hair less."""
        rows = self.kneighbors(X)[1]
        shares = np.zeros((len(rows), len(self.classes_)))
        np.add.at(shares, (np.arange(len(rows))[:, None], self._codes[rows]), 1)
        shares /= self.k
        beaten = shares == shares.max(axis=1, keepdims=True)
        beaten[np.arange(len(rows)), vote(self._codes[rows])] = False
        return np.where(beaten, np.nextafter(shares, 0), shares)


class EnsembleClassifier(_SeriesClassifier):
    """The classifier that `tsbench classify --dist ensemble` evaluates.

    X is shaped (cases, time) or (cases, channels, time), or is a list of series of any lengths. A DataFrame
    has a series in each row. Its identifiers, such as `subject`, are no values, and make the groups.

    `add` puts a distance of your own in the bank: a name, "file.py:function", a function, a pair of one of
    these and its parameters, or a list of any of them. No series is compared with more than `landmarks`
    training series. After `fit`, `weights_` is a table of the bank's distances.
    """

    def __init__(
        self,
        add: Any = None,
        *,
        landmarks: int = LANDMARKS,
        znorm: bool = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.add = add
        self.landmarks = landmarks
        self.znorm = znorm
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, such as subjects, the distances are weighed with a whole one left out at a time."""
        check_whole("landmarks", self.landmarks, 2)
        check_whole("seed", self.seed, 0)
        added = _measures(self.add)
        series, codes, groups = self._training(X, y, groups, Method(ENSEMBLE))
        self._fitted = Ensemble(series, codes, groups, added, self.seed, self.landmarks, self.n_jobs)
        self.weights_ = self._fitted.weights
        return self

    def kneighbors(self, X: Any, n_neighbors: int = 3) -> tuple[np.ndarray, np.ndarray]:
        """The distances, from 0 to 1, and the rows of the training series that are most like each series."""
        check_whole("n_neighbors", n_neighbors, 1)
        found = self._predicted(X, n_neighbors)
        return found.distances, found.neighbors

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predicted(X, 1).probabilities

    def _predicted(self, X: Any, neighbors: int) -> Prediction:
        check_is_fitted(self)
        return self._fitted.predict(self._prepared(X, fitting=False), neighbors, self.n_jobs)


def _measures(given: Any) -> list[Measure]:
    if isinstance(given, list | tuple):
        if len(given) == 2 and isinstance(given[1], Mapping):
            return [resolve(given[0], **given[1])]
        return [measure for one in given for measure in _measures(one)]
    return [] if given is None else [resolve(given)]


def _is_table(X: Any) -> bool:
    """Whether X has neither channels nor series of unequal length."""
    try:
        array = np.asarray(X)
    except ValueError:
        return False
    nested = array.dtype == object and array.ndim and array.size and np.ndim(array.flat[0])
    return array.ndim <= 2 and not nested
