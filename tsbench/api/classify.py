"""`tsbench classify`: test error rates of nearest-neighbour classifiers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tsbench.arguments import listed, parameter_lists
from tsbench.classification.audit import audit
from tsbench.classification.ensemble.members import Added
from tsbench.classification.expansion import expand_methods
from tsbench.classification.methods import COMPRESSION, DistanceName
from tsbench.classification.splits import GROUPS, Division, Folds, checked_folds
from tsbench.classification.trials import Finished, Outcome, Trial, run_trials
from tsbench.datasets.archive.catalogue import expand
from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.lookup import load_dataset, load_split
from tsbench.datasets.labelled.options import Labelling
from tsbench.errors import DataError, UsageError, check_whole
from tsbench.output.folder import output_folder, run_folder
from tsbench.progress import log, progress
from tsbench.unfinished import Failure, Unfinished

MAX_TRIALS = 100_000
_FOR_ARRAYS = "For arrays, pass Dataset(series, labels) or Dataset(train, train_labels, test, test_labels)."

DatasetSource: TypeAlias = str | Path | Dataset | pd.DataFrame


def classify(
    dataset: DatasetSource | Sequence[DatasetSource] | None = None,
    dist: DistanceName | Sequence[DistanceName] | Mapping[str, DistanceName] = "ed",
    *,
    train: str | Path | None = None,
    test: str | Path | None = None,
    label_column: str | int | None = None,
    group_column: str | int | bool | None = None,
    id_column: str | int | Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_rows: int = 0,
    variable: str | None = None,
    edition: str = "2018",
    alpha: float | Sequence[float] | None = None,
    bits: int | Sequence[int] | None = None,
    window: int | str | Sequence[int | str | None] | None = None,
    base: str | Sequence[str] | None = None,
    multivariate: str | Sequence[str] | None = None,
    params: Mapping[str, Any] | None = None,
    k: int | Sequence[int] = 1,
    znorm: bool = False,
    tune: bool = False,
    tune_budget: float | None = None,
    resamples: int = 1,
    folds: Folds = None,
    leak_labels: bool = False,
    predictions: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    data_dir: str | Path | None = None,
    offline: bool | None = None,
    out: str | Path | bool | None = None,
) -> pd.DataFrame:
    """A row for each dataset, distance, setting and resample. The keywords are the command's options.

    A dataset is a name, a path, a `Dataset`, a DataFrame, or a tuple of the arrays that `Dataset` takes.
    Every list sweeps, and with `tune` the lists of parameters are the grid instead. Files are written
    only if `out` is a folder, or True for the command's default folder.
    """
    check_whole("resamples", resamples, 1)
    check_whole("seed", seed, 0)
    if (folds := checked_folds(folds)) == GROUPS and resamples > 1:
        raise UsageError(
            "There is only one way to leave each group out. Drop --resamples, or number the folds."
        )
    if predictions and not out:
        raise UsageError("Predictions are written as files. Give `out` a folder.")
    if (train is None) != (test is None) or (dataset is None) == (train is None):
        raise UsageError("Give either --dataset NAME, or both --train FILE and --test FILE.")
    reading: dict[str, Any] = {"label_column": label_column, "group_column": group_column}
    reading |= {"id_column": id_column, "variable": variable}
    reading |= {"separator": separator, "decimal": decimal, "skip_rows": skip_rows}
    sources = _sources(dataset, seed) if train is None else [_two_files(train, test, reading)]
    methods = expand_methods(
        dist,
        parameter_lists(params, alpha=alpha, bits=bits, window=window, base=base, multivariate=multivariate),
        listed("k", k),
        znorm=znorm,
        tune=tune,
        tune_budget=tune_budget,
        leak_labels=leak_labels,
    )
    _check_count(len(sources) * len(methods) * resamples, "rows")
    load = partial(load_dataset, edition=edition, data_dir=data_dir, offline=offline, seed=seed, **reading)
    datasets, failures = _load(sources, load)
    _check_groups(datasets, group_column)

    trials, fits = [], 0
    for data in datasets:
        divisions = [Division(data, resample, seed, folds) for resample in range(resamples)]
        fits += resamples * divisions[0].fold_count * sum(method.learns for method in methods)
        _check_count(fits, "folds to tune")
        _introduce(divisions)
        trials += [Trial(division, method) for method in methods for division in divisions]
    outcome = run_trials(trials, jobs, scheduler)
    failures += outcome.failures
    if outcome.finished:
        _explain(outcome)
    if outcome.finished and out:
        from tsbench.classification.export import write_outcome

        folder = _default_folder(trials) if out is True else Path(out)
        inputs = [file for data in datasets for file in data.files]
        with output_folder(folder, "classify", outcome.scores, failures, inputs) as draft:
            write_outcome(outcome, draft, predictions)
        log.info(f"Wrote {folder / 'classify.csv'} and its plots.")
    if failures:
        raise Unfinished(failures, outcome.scores)
    return outcome.scores


def _check_count(count: int, what: str) -> None:
    if count > MAX_TRIALS:
        raise UsageError(f"This run has {count:,} {what}, past the limit of {MAX_TRIALS:,}. Split it up.")


def _two_files(train: Any, test: Any, reading: dict[str, Any]) -> Dataset:
    if not all(isinstance(file, str | PathLike) for file in (train, test)):
        raise UsageError(f"train and test are paths. {_FOR_ARRAYS}")
    return load_split(train, test, **reading)


def _sources(given: Any, seed: int) -> list[DatasetSource]:
    if isinstance(given, tuple) and len(given) in (2, 4) and not isinstance(given[1], DatasetSource):
        return [Dataset(*given, seed=seed)]
    sources = listed("dataset", given)
    if not all(isinstance(source, DatasetSource | PathLike) for source in sources):
        raise UsageError(f"A dataset is a name, a path, a DataFrame or a Dataset. {_FOR_ARRAYS}")
    named = (one for source in sources for one in (expand([source]) if isinstance(source, str) else [source]))
    return list({id(one) if isinstance(one, pd.DataFrame) else one: one for one in named}.values())


def _load(
    sources: Sequence[DatasetSource], load: Callable[[Any], Dataset]
) -> tuple[list[Dataset], list[Failure]]:
    """Among several, a dataset that is absent or damaged stops no other."""
    datasets: dict[str, Dataset] = {}
    failures = []
    with progress("Loading", len(sources), "dataset") as bar:
        for number, source in enumerate(sources, 1):
            try:
                dataset = source.as_it_stands() if isinstance(source, Dataset) else load(source)
            except DataError as error:
                if len(sources) == 1:
                    raise
                name = f"DataFrame {number}" if isinstance(source, pd.DataFrame) else str(source)
                failures.append(Failure(name, str(error)))
            else:
                if datasets.setdefault(dataset.name, dataset).checksum != dataset.checksum:
                    raise UsageError(
                        f"Two different datasets are both called {dataset.name}. Rename one"
                        + ("." if dataset.files else ", with Dataset(..., name=) or frame.attrs['name'].")
                    )
            bar.update()
    return list(datasets.values()), failures


def _check_groups(datasets: Sequence[Dataset], column: str | int | bool | None) -> None:
    """An archive's dataset and a ready-made one have no columns, and the option must not go unheeded."""
    wanted = Labelling(group_column=column).group_column is not False
    if column is not None and datasets and all(wanted == (data.groups is None) for data in datasets):
        raise UsageError(
            f"{datasets[0].name} is not read from a table here, so it has no group column to choose. "
            "Drop the option, or make a Dataset with the groups that you want."
        )


def _introduce(divisions: Sequence[Division]) -> None:
    """Say how a dataset is divided, and what may mislead."""
    first, dataset = divisions[0], divisions[0].dataset
    if not dataset.given_split and not first.folds:
        log.info(
            f"{dataset.name} has no split: seed {dataset.seed} sets aside {len(dataset.test):,} of its "
            f"{len(dataset.rows):,} series. --folds tests them all."
        )
        if first.seed not in (0, dataset.seed):
            log.warning(
                f"Warning: {dataset.name} keeps the split that seed {dataset.seed} drew when it was made. "
                "For others, give resamples=, or make the Dataset with another seed."
            )
    if first.groups is not None:
        count = first.groups.max() + 1
        column = f" of column {dataset.grouped_by!r}" if dataset.grouped_by else ""
        log.info(f"{dataset.name}: drawn splits and tuning keep the {count:,} groups{column} whole.")
    if (distinct := len({division.key for division in divisions})) < len(divisions):
        log.warning(f"Warning: {dataset.name}: only {distinct} of the {len(divisions)} resamples differ.")
    # A sound split can hide what the resamples bring out, such as twins within one side.
    for warning in next(filter(None, map(audit, divisions[:2])), []):
        log.warning(f"Warning: {warning}")


def _explain(outcome: Outcome) -> None:
    scores = outcome.scores
    choices = (done.choice for done in outcome.finished if done.choice)
    single = (choice.measure for choice in choices if choice.grid == "1 setting")
    for name in {measure.name for measure in single if measure.distance.source and measure.params}:
        log.warning(f"{name} had one setting to choose from. Give it a grid, as in --param name=1,2,3.")
    for done in outcome.finished:
        if done.trial.method.is_ensemble and not done.trial.division.resample:
            log.info(f"{done.trial.name}: {_heaviest(done)}.")
    for row in scores[scores["gaps"] > 0].drop_duplicates("dataset").itertuples():
        log.info(f"{row.dataset}: {row.gaps:,} missing values were filled in by linear interpolation.")
    for row in scores[scores["note"].str.contains("resampled")].drop_duplicates("dataset").itertuples():
        log.info(f"{row.dataset}: lock-step distances see series resampled to length {row.length}.")
    if easier := _easier_when_pooled(outcome):
        log.warning(
            f"Warning: {', '.join(easier)}: every resample errs far less than the given split. If that split "
            "is by subject or session, resamples put each on both sides. Name them with --group-column."
        )
    if scores["label_leak"].any():
        log.warning(
            "Warning: in the rows marked label_leak, the class label is part of each discretised series. "
            "They recompute the CRD paper's figures, and do not measure how well a distance classifies."
        )
    elif (scores["distance"].isin(COMPRESSION) & (scores["edition"] != "user")).any():
        log.info(
            "The CRD paper's crd and ecrd figures come out only if the class label is discretised along with "
            "the series. Ours are for the method as described; --leak-labels gives the printed ones."
        )


def _easier_when_pooled(outcome: Outcome) -> list[str]:
    """The user's datasets on which some method's worst resample has under half the given split's errors."""
    if not (scores := outcome.scores)["resample"].any():
        return []
    scores = scores.query("edition == 'user' and groups == 0 and folds == 0")
    given = scores["split_id"].str.startswith("given")
    errors = [rows.groupby(["dataset", "method"])["errors"].max() for rows in (scores[given], scores[~given])]
    own, worst = errors[0].align(errors[1], join="inner")
    beyond_chance = own - worst > 2 * (own + worst) ** 0.5
    return list(dict.fromkeys(dataset for dataset, _ in own.index[(2 * worst < own) & beyond_chance]))


def _heaviest(done: Finished) -> str:
    """The ensemble's three greatest weights, and that of any added distance, as means over the folds."""
    weights = done.tables["weights"].groupby("distance")["weight"].sum() / len(done.trial.parts)
    names = [*weights[weights > 0].nlargest(3).index, *map(Added.name_of, done.trial.measures)]
    return "; ".join(f"{weights[name]:.0%} {name}" for name in dict.fromkeys(names))


def _default_folder(trials: list[Trial]) -> Path:
    datasets = list(dict.fromkeys(trial.dataset.name for trial in trials))
    distances = "-".join(dict.fromkeys(trial.method.distance_name for trial in trials))
    name = f"classify-{datasets[0] if len(datasets) == 1 else f'{len(datasets)}-datasets'}-{distances}"
    settings = [
        (t.name, t.split.identity, t.division.seed, t.method.tune_budget, [m.fingerprint for m in t.measures])
        for t in trials
    ]
    return run_folder(name, settings)
