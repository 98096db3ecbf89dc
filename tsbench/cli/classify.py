"""`tsbench classify`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tsbench.cli import options, reading
from tsbench.cli.data import columns, complete_name
from tsbench.cli.options import CommaList
from tsbench.cli.output import show


def _parameters(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, tuple]:
    if not given:
        return {}
    from tsbench.distances.parameters import Spelled

    params: dict[str, tuple] = {}
    for text in given:
        name, _, values = (part.strip() for part in text.partition("="))
        if not name or not values or "=" in values:
            raise click.BadParameter(f"write one name=value or name=value,value each time, not {text!r}.")
        params[name] = params.get(name, ()) + tuple(map(Spelled, CommaList().convert(values, param, ctx)))
    return params


def _datasets(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple | None:
    if text is None:
        return None
    with suppress(OSError):  # a long list is no file name
        if Path(text).exists():  # a path may hold commas
            return (text,)
    return CommaList().convert(text, param, ctx)


@click.command("classify")
@click.option(
    "--dataset",
    metavar="NAME,...",
    callback=_datasets,
    shell_complete=complete_name,
    help="Archive names, files or folders; or `paper` (the CRD paper's 45), `samples`, `all` or `uea`.",
)
@click.option("--train", type=click.Path(path_type=Path), help="A file of labelled training series.")
@click.option("--test", type=click.Path(path_type=Path), help="A file of labelled test series.")
@columns
@reading.tables
@click.option("--edition", type=click.Choice(["2018", "pre2015"]), default="2018", help="Of the UCR archive.")
@click.option(
    "--dist",
    type=CommaList(),
    default="ed",
    metavar="NAME,...",
    help="Names from `tsbench distances`, [name=]file.py:function, `auto` to choose one, or `ensemble`.",
)
@click.option("--alpha", type=CommaList(float), help="The power of the compression rate.  [default: 2]")
@click.option("--bits", type=CommaList(int), help="Bits per value for the compression rate.  [default: 3]")
@click.option(
    "--window",
    type=CommaList(),
    metavar="R,...",
    help="Warping radius: 12, 10%, `paper` or `none`.  [default: none]",
)
@click.option(
    "--base", type=CommaList(), metavar="NAME,...", help="What cid, crd or ecrd scales.  [default: ed]"
)
@click.option(
    "--multivariate",
    type=CommaList(),
    metavar="dependent,independent",
    help="One path for all channels, or the sum of a distance for each.  [default: the distance's own]",
)
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE,...",
    callback=_parameters,
    help="Any parameter of a distance; METHOD.NAME gives it to one method alone. May be repeated.",
)
@click.option("--k", type=CommaList(int), default="1", help="Neighbours that vote.")
@click.option("--znorm", is_flag=True, help="Z-normalise each series first.")
@click.option("--tune", is_flag=True, help="Choose parameters by leave-one-out on the training split.")
@click.option("--tune-budget", type=float, metavar="CELLS", help="Bound the work of each tuning, as in 1e11.")
@click.option("--resamples", type=int, default=1, help="Stratified splits to run. The first is the original.")
@click.option(
    "--folds",
    metavar="N|groups",
    help="Cross-validate all the series, in N stratified folds or a fold a group.",
)
@click.option(
    "--leak-labels", is_flag=True, help="Recompute the CRD paper's figures, with the label in the row."
)
@click.option("--predictions", is_flag=True, help="Also write predictions, confusion matrices and mistakes.")
@options.seed
@options.out
@options.for_tasks
def command(table_format: str, out: Path | None, **settings: Any) -> None:
    """Classify test series by their nearest training series, and count the errors.

    Every list sweeps. With --tune, lists of parameters are the grid to choose from.

    \b
    tsbench classify --dataset Adiac --dist ecrd --alpha 2
    tsbench classify --dataset samples --dist ed,dtw,msm --tune
    tsbench classify --dataset strides.csv --dist dtw,ensemble --folds groups
    tsbench classify --train a.csv --test b.csv --dist mine.py:distance
    """
    from tsbench.api.classify import classify
    from tsbench.output.terminal import readable_scores

    show(lambda: classify(**settings, out=out or True), table_format, readable_scores)
