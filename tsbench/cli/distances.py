"""`tsbench distances`"""

import click

from tsbench.cli import options
from tsbench.cli.output import show


@click.command("distances")
@options.table_format
def command(table_format: str) -> None:
    """List the distances, with their parameters and defaults."""
    from tsbench.api.distances import list_distances

    show(list_distances, table_format)
