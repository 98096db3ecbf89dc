"""`tsbench find`"""

from typing import Any

import click

from tsbench.cli import options, reading
from tsbench.cli.data import complete_name
from tsbench.cli.output import show
from tsbench.progress import log
from tsbench.subsequence.lsh.defaults import COPIES, SIGMA

_READABLE_ROWS = 1000

#: Columns that the readable table leaves out when they are empty.
_OPTIONAL = (
    "event_s",
    "clock_time",
    "example",
    "annotations",
    "reference",
    "annotated",
    "matched",
    "sensitivity",
    "positive_predictivity",
)

data = click.option(
    "--data",
    required=True,
    shell_complete=complete_name,
    help="ecg, gait, ecg-sample, or a file or folder of recordings.",
)
band = click.option(
    "--filter",
    metavar="LOW:HIGH",
    help="Band-pass the recordings, in Hz: 0.7:40, or 0.7: or :40 for one side.",
)
records = click.option(
    "--records", type=options.CommaList(), help="Names or patterns, such as 208 or 'als*'."
)
start = click.option(
    "--start", metavar="SAMPLE|TIME", help="Take each record from here: 90min, or 2024-03-01T14:30."
)
end = click.option("--end", metavar="SAMPLE|TIME", help="And up to here.")
export = click.option(
    "--export", type=options.CommaList(), metavar="wfdb,edf,labelled", help="Write the events so too."
)


@click.command("find")
@data
@click.option(
    "--query",
    required=True,
    multiple=True,
    help="A place (208:MLII@1221.6s, @20:21.6, @439776), an annotation (208:MLII@V) or a file. "
    "208:MLII+V1@... takes both channels. Named ones (V=..., N=...) compete, and give one list of events.",
)
@click.option(
    "--length", metavar="SAMPLES|TIME", help="Such as 216 or 0.6s.  [default: a file's whole query]"
)
@click.option(
    "--correlation",
    type=float,
    help="Keep the hits that are at least so alike.  [default: 0.9 for one name; chosen for more]",
)
@click.option("--radius", type=float, help="The same threshold as a z-normalised Euclidean distance.")
@click.option(
    "--top", type=int, help="Keep so many of the nearest.  [default: 10, with no name or threshold]"
)
@click.option(
    "--exclusion",
    metavar="SAMPLES|TIME",
    help="Drop a hit this close to a nearer one; 0 keeps all.  "
    "[default: length / 4, or / 2 if named or stretched]",
)
@click.option(
    "--stretch", metavar="LOW:HIGH", help="Also find what lasts so many times as long, such as 0.8:1.9."
)
@click.option("--dist", default="ed", metavar="ed|dtw|adtw", help="The distance between normalised windows.")
@click.option("--window", metavar="R", help="How far DTW may warp: 12, 10% or 50ms.  [default: 10%]")
@click.option("--penalty", type=float, help="What ADTW adds for each step of warping.  [default: 1]")
@click.option(
    "--anchor",
    metavar="SAMPLES|TIME",
    help="How far into a query its event lies.  [default: its annotation, or else its sharpest peak]",
)
@click.option(
    "--channels", type=options.CommaList(), help="Names, or all.  [default: those named as the query]"
)
@records
@start
@end
@band
@click.option("--include-self", is_flag=True, help="Keep the query's own place among the hits.")
@click.option("--table", default="hits", metavar="hits|counts|hourly", help="Which table to print.")
@click.option(
    "--tolerance", metavar="SAMPLES|TIME", help="How near its annotation an event must be.  [default: 150ms]"
)
@export
@click.option(
    "--index/--no-index",
    default=None,
    help="Build an index for later queries, or use none.  [default: whichever answers sooner]",
)
@click.option(
    "--method",
    default="exact",
    metavar="exact|lsh|mc",
    help="mc is the search paper's broader random sample around the radius (3 unless given).",
)
@click.option("--m", type=int, default=COPIES, help="Random copies of the query, for mc.")
@click.option("--sigma", type=float, default=SIGMA, help="The noise added to each copy, for mc.")
@reading.recordings
@reading.queries
@click.option("--plot/--no-plot", default=True, help="Draw the hits, their distances and where they fall.")
@options.table_format
@options.out
@options.jobs
@options.seed
@options.data_dir
@options.offline
def command(table_format: str, out: Any, **settings: Any) -> None:
    """Find the stretches of recordings that look like a query, and count them.

    \b
    tsbench find --data ecg --query 208:MLII@1221.6s --length 0.6s --top 20
    tsbench find --data holter/ --query beat.csv --query-fs 250 --radius 3
    tsbench find --data gait --query control1:left-foot@100.2s --length 1.06s --stretch 0.8:1.9
    tsbench find --data night.edf --query V=@47.1s --query N=@12.6s --length 0.6s --table hourly
    """
    from tsbench.api.find import find

    show(lambda: find(**settings, out=out or True), table_format, for_people)


def for_people(table: Any) -> str:
    from tsbench.output.tables import readable, render

    if len(table) > _READABLE_ROWS:
        log.info(
            f"Showing {_READABLE_ROWS:,} of {len(table):,} rows. The file and --format csv have them all."
        )
    table = table.head(_READABLE_ROWS)
    empty = [
        name for name in _OPTIONAL if name in table and all(readable(cell) == "" for cell in table[name])
    ]
    empty += ["stretch"] * ("stretch" in table and bool((table["stretch"] == 1).all()))
    return render(table.drop(columns=empty), "table")
