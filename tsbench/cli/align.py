"""`tsbench align`."""

from typing import Any

import click

from tsbench.cli import options
from tsbench.cli.data import complete_name
from tsbench.cli.output import show


@click.command("align")
@click.argument("x")
@click.argument("y", required=False)
@click.option(
    "--dataset", metavar="NAME", shell_complete=complete_name, help="The dataset in which X and Y are places."
)
@click.option("--label-column", metavar="NAME|N", help="The label's column in the dataset's files.")
@click.option("--dist", default="dtw", metavar="NAME", help="An elastic distance, or file.py:cell.")
@click.option("--window", metavar="R", help="Warping radius: 12 or 10%.  [default: none]")
@click.option(
    "--multivariate", metavar="MODE", help="`dependent` (one path for all channels) or `independent`."
)
@click.option(
    "--param", "given", multiple=True, metavar="NAME=VALUE", help="Any parameter of the distance. Repeatable."
)
@click.option("--znorm", is_flag=True, help="Z-normalise each series first.")
@options.seed
@options.out
@options.table_format
@options.offline
@options.data_dir
def command(table_format: str, given: tuple[str, ...], **settings: Any) -> None:
    """Draw the warping path between two series.

    X and Y are files of one series each, with a column for each channel. With --dataset they are places
    such as test:0 and train:12, and Y is the nearest training series unless it is given.

    \b
    tsbench align --dataset GunPoint test:0
    tsbench align --dataset GunPoint train:0 train:2 --dist msm --param c=0.1
    tsbench align before.csv after.csv --window 10% --znorm
    """
    from tsbench.api.align_named import align_named
    from tsbench.distances.parameters import Spelled

    params = {name: value for name in ("window", "multivariate") if (value := settings.pop(name)) is not None}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value or name in params:
            raise click.BadParameter(f"write each as name=value, once, not {text!r}.", param_hint="--param")
        params[name] = Spelled(value)
    show(lambda: align_named(params=params, **settings), table_format)
