"""Run the experiments of a TOML config."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tsbench.api.classify import classify
from tsbench.api.compare import compare
from tsbench.api.reproduce import PAPERS, paper_settings, report_on
from tsbench.api.search import evaluate_search
from tsbench.arguments import listed
from tsbench.errors import TsbenchError, UsageError
from tsbench.output.folder import output_folder, run_folder
from tsbench.output.tables import write_csv
from tsbench.progress import log
from tsbench.tasks.config import arguments, check, find_config, read_config, seeded
from tsbench.unfinished import Failure, Unfinished

_KINDS: dict[str, Callable[..., pd.DataFrame]] = {"classify": classify, "search": evaluate_search}
_TABLE = Mapping[str, Any]
_TOP_LEVEL = (
    {"title": str, "seed": int, "compare": _TABLE}
    | dict.fromkeys(_KINDS, _TABLE | Sequence[_TABLE])
    | dict.fromkeys(PAPERS, _TABLE)
)


@dataclass(frozen=True)
class _Experiment:
    kind: str
    name: str
    arguments: dict[str, Any]


def run(
    config: str | Path,
    *,
    seed: int | None = None,
    out: str | Path | bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    data_dir: str | Path | None = None,
    offline: bool | None = None,
) -> pd.DataFrame:
    """A config's table: its comparison if it has one, the papers' claims, or else its experiments' rows.

    `config` is a TOML file, or the name of one that ships with tsbench. `seed` replaces the config's seeds.
    Files are written only if `out` is a folder, or True for the command's default folder.
    """
    path = find_config(config)
    tables = read_config(path)
    check(tables, _TOP_LEVEL, str(path))
    papers = paper_settings(tables, str(path), seed)
    experiments = _experiments(tables, path, seed)
    if bool(papers) == bool(experiments or "compare" in tables):
        raise UsageError(
            f"{path} must hold tables of one of two kinds: [[classify]], [[search]] and [compare], or "
            "the papers' [crd_paper] and [search_paper]."
        )
    comparison = arguments(seeded(tables.get("compare", {}), tables, seed), compare, f"{path}, [compare]")
    folder = run_folder(path.stem, [repr(tables), seed]) if out is True else Path(out) if out else None
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "data_dir": data_dir, "offline": offline}
    title = tables.get("title", path.stem)
    if papers:
        return report_on(title, papers, compute=True, out=folder, **how)

    log.info(f"Running {title}.")
    failures: list[Failure] = []
    table = pd.DataFrame()
    try:
        with output_folder(folder, "run") if folder else nullcontext() as draft:
            rows = _run_experiments(experiments, folder, how, failures)
            table = _stacked([*rows.values()]) if rows else table
            if draft:
                for kind, own in rows.items():
                    write_csv(own, draft / f"{kind}.csv")
            if "compare" in tables:
                try:
                    table = _compared(comparison, rows, folder, draft)
                except TsbenchError as error:
                    failures.append(Failure("compare", str(error), error.exit_code))
    except Unfinished as error:
        raise Unfinished([*failures, *error.failures], table) from None
    if folder:
        log.info(f"Wrote the tables and plots to {folder}.")
    if failures:
        raise Unfinished(failures, table)
    return table


def _compared(
    options: dict[str, Any], rows: Mapping[str, pd.DataFrame], folder: Path | None, draft: Path | None
) -> pd.DataFrame:
    sources = listed("sources", options.pop("sources")) if "sources" in options else []
    if "classify" in rows:
        written = options.get("tsml") and draft and draft / "classify.csv"  # which leads to the predictions
        sources.insert(0, written or rows["classify"].drop(columns="experiment"))
    return compare(sources or None, **options, out=folder and folder / "compare")


def _experiments(config: Mapping[str, Any], path: Path, seed: int | None) -> list[_Experiment]:
    """Every experiment is checked before the first one runs."""
    experiments: list[_Experiment] = []
    for kind, function in _KINDS.items():
        tables = listed(kind, config[kind]) if kind in config else []
        for number, table in enumerate(tables, 1):
            where = f"{path}, [[{kind}]] number {number}"
            table = seeded(table, config, seed)
            name = table.pop("name", f"{kind}-{number}")
            check({"name": name}, {"name": str}, where)
            taken = {"compare", *(experiment.name.lower() for experiment in experiments)}
            if not re.fullmatch(r"\w[\w +-]*", name) or name.lower() in taken:
                raise UsageError(
                    f"{where}: the name {name!r} cannot be its folder. Give it one of its own, made of "
                    "letters, digits, spaces and hyphens."
                )
            experiments.append(_Experiment(kind, name, arguments(table, function, where)))
    return experiments


def _run_experiments(
    experiments: list[_Experiment], folder: Path | None, how: Mapping[str, Any], failures: list[Failure]
) -> dict[str, pd.DataFrame]:
    """The rows of each kind of experiment, each with its experiment's name. One failure stops no other."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for experiment in experiments:
        try:
            table = _KINDS[experiment.kind](
                **experiment.arguments, **how, out=folder and folder / experiment.name
            )
        except Unfinished as error:
            failures += [
                replace(failure, task=f"{experiment.name}: {failure.task}") for failure in error.failures
            ]
            table = error.table
        except TsbenchError as error:
            failures.append(Failure(experiment.name, str(error), error.exit_code))
            continue
        if len(table):
            parts.setdefault(experiment.kind, []).append(table.assign(experiment=experiment.name))
    return {kind: _stacked(tables) for kind, tables in parts.items()}


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """A column's type is that of its values. pandas 2 and 3 differ on whether an empty part has a say."""
    filled = {name for table in tables for name in table.dropna(axis=1, how="all")}
    parts = [table.loc[:, table.notna().any() | ~table.columns.isin(filled)] for table in tables]
    return pd.concat(parts, ignore_index=True)[
        list(dict.fromkeys(name for table in tables for name in table))
    ]
