"""The tables behind a trial's row: by setting tried, by fold, by class and by series."""

import numpy as np
import pandas as pd

from tsbench.classification.splits import sides
from tsbench.classification.trials import Finished


def tuning(done: Finished) -> pd.DataFrame:
    """The training score of every setting that a tuned trial chose among."""
    parts = [
        pd.DataFrame(done.key_columns | dict(choice.scores.items()) | {"fold": part.fold})
        for part, choice in zip(done.trial.parts, done.choices, strict=True)
    ]
    return pd.concat(parts)


def weights(done: Finished) -> pd.DataFrame:
    """Each distance in the ensemble's bank, for each fold."""
    table = done.tables["weights"]
    folds = table.index.get_level_values(0) if done.trial.division.folds else None
    return pd.DataFrame(done.key_columns | dict(table.reset_index(drop=True).items()) | {"fold": folds})


def by_fold(done: Finished) -> pd.DataFrame:
    trial, split = done.trial, done.trial.split
    folds = trial.division.fold_of[split.test_places]
    tested = np.bincount(folds)
    errors = np.bincount(folds[done.predicted != split.test_labels], minlength=len(tested))
    table = pd.DataFrame(done.key_columns | {"fold": range(len(tested))})
    table = table.assign(
        n_train=len(folds) - tested, n_test=tested, errors=errors, error_rate=errors / tested
    )
    table["params"] = np.broadcast_to(done.labels, len(table))
    table["train_error_rate"] = np.broadcast_to(done.train_error_rates, len(table))
    if trial.dataset.groups is not None:
        held = pd.DataFrame({"fold": folds, "group": trial.dataset.groups[split.test_places]})
        table["test_groups"] = held.drop_duplicates().groupby("fold")["group"].agg("; ".join)
    return table


def by_class(done: Finished) -> pd.DataFrame:
    counts = done.counts
    columns = {"class": counts.classes, "n_test": counts.series, "predicted": counts.predicted}
    columns |= {name: getattr(counts, name) for name in ("correct", "recall", "precision", "f1")}
    return pd.DataFrame(done.key_columns | columns).iloc[_natural_order(counts.classes)]


def predictions(done: Finished) -> pd.DataFrame:
    """A row per test series. `split` and `row` (from 0) place a series in the user's own files."""
    dataset, split, predicted = done.trial.dataset, done.trial.split, done.predicted

    def described(prefix: str, places: np.ndarray) -> dict[str, np.ndarray]:
        known = {"row": dataset.rows, "id": dataset.ids, "group": dataset.groups, "label": dataset.labels}
        columns = {prefix + name: values[places] for name, values in known.items() if values is not None}
        return {f"{prefix}split": sides(dataset, places)} | columns

    columns = done.key_columns | described("", split.test_places)
    columns |= {"predicted": predicted, "correct": predicted == split.test_labels}
    if done.trial.method.is_ensemble:
        columns |= {
            name: done.tables["answers"][name].to_numpy() for name in ("probability", "probabilities")
        }
    for rank, (neighbors, distances) in enumerate(zip(done.neighbors.T, done.distances.T, strict=True), 1):
        prefix = "neighbor_" if rank == 1 else f"neighbor{rank}_"
        columns |= described(prefix, neighbors) | {f"{prefix}distance": distances}
    return pd.DataFrame(columns | {"fold": split.folds, "split_id": split.division.id})


def confusion_pairs(done: Finished) -> pd.DataFrame:
    """How often each true class got each prediction, for the pairs that occur, commonest first."""
    pairs = pd.DataFrame({"label": done.trial.split.test_labels, "predicted": done.predicted})
    return pairs.value_counts().reset_index()


def confusion(pairs: pd.DataFrame, classes: np.ndarray) -> pd.DataFrame:
    """The counts among these classes, with a row per true class and a column per predicted class."""
    names = pd.Index(classes[_natural_order(classes)])
    among = pairs[pairs["label"].isin(names) & pairs["predicted"].isin(names)]
    counts = among.set_index(["label", "predicted"])["count"].unstack(fill_value=0)
    return counts.reindex(index=names.rename("label"), columns=names, fill_value=0)


def _natural_order(classes: np.ndarray) -> np.ndarray:
    """2 before 10, and words after numbers."""
    return np.argsort(pd.to_numeric(classes, errors="coerce"), kind="stable")
