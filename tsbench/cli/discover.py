"""`tsbench discover`"""

from typing import Any

import click

from tsbench.cli import options, reading
from tsbench.cli.find import band, data, end, export, for_people, records, start
from tsbench.cli.output import show


@click.command("discover")
@data
@click.option(
    "--length", metavar="SAMPLES|TIME", help="Of an event, such as 0.6s.  [default: chosen from the data]"
)
@click.option("--shapes", type=int, default=10, help="Typical shapes to find. 0 skips them.")
@click.option("--unusual", type=int, default=10, help="Unusual stretches to find. 0 skips them.")
@click.option("--channels", type=options.CommaList(), help="Names, or all.  [default: each record's first]")
@records
@start
@end
@band
@click.option(
    "--table", default="discover", metavar="discover|events|counts|hourly", help="Which table to print."
)
@export
@reading.recordings
@click.option("--plot/--no-plot", default=True, help="Write the page and its figures.")
@options.table_format
@options.out
@options.jobs
@options.data_dir
@options.offline
def command(table_format: str, out: Any, **settings: Any) -> None:
    """Show the typical shapes and the most unusual stretches of recordings.

    \b
    tsbench discover --data ecg --records 106 --length 0.6s
    tsbench discover --data night.edf --shapes 0 --unusual 20
    """
    from tsbench.api.discover import discover

    show(lambda: discover(**settings, out=out or True), table_format, for_people)
