"""Print a command's table."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


def show(
    work: Callable[[], "pd.DataFrame"], table_format: str, readable: Callable[..., str] | None = None
) -> None:
    """Print the table that `work` gives, even if only part of it finished. `readable` is for people."""
    from tsbench.output.tables import render
    from tsbench.unfinished import Unfinished

    def echo(table: "pd.DataFrame") -> None:
        click.echo(readable(table) if readable and table_format == "table" else render(table, table_format))

    try:
        echo(work())
    except Unfinished as error:
        if len(error.table):
            echo(error.table)
        raise
