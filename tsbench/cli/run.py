"""`tsbench run`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tsbench.cli import options

if TYPE_CHECKING:
    import pandas as pd


@click.command("run")
@click.argument("config", type=click.Path(dir_okay=False))
@click.option("--seed", type=click.IntRange(min=0), help="Replace the config's seeds.")
@options.jobs
@options.scheduler
@options.data_dir
@options.offline
@options.out
@options.table_format
def command(config: str, out: Path | None, offline: bool, table_format: str, **how: Any) -> None:
    """Run the experiments of a TOML file, or of a config that ships with tsbench, such as `example`.

    A run that was stopped goes on where it left off.
    """
    from tsbench.api.run import run

    show(lambda: run(config, out=out or True, offline=offline or None, **how), table_format)


def show(work: Callable[[], "pd.DataFrame"], table_format: str) -> None:
    """Print the table of a config's work, even if only part of it finished."""
    from tsbench.experiments.tasks import Unfinished
    from tsbench.report.terminal import render_outcome

    try:
        click.echo(render_outcome(work(), table_format))
    except Unfinished as error:
        if len(error.table):
            click.echo(render_outcome(error.table, table_format))
        raise
