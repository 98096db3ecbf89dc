"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click


class CommaList(click.ParamType):
    """`a,b,c` as a tuple of values of one type."""

    def __init__(self, item: Any = str) -> None:
        self.item = click.types.convert_type(item)
        self.name = f"{self.item.name},..."

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple:
        parts = value if isinstance(value, tuple) else [p.strip() for p in str(value).split(",") if p.strip()]
        if not parts:
            self.fail("give one value or more, with commas between them.", param, ctx)
        return tuple(dict.fromkeys(self.item.convert(part, param, ctx) for part in parts))


table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    help="How to print the table.",
)
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for tables and plots.  [default: a folder in results/runs/]",
)
jobs = click.option("--jobs", type=int, help="Threads to use.  [default: all cores]")
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Equal seeds give equal results.")
data_dir = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    help="Folder that holds the archives.  [default: $TSBENCH_DATA]",
)
offline = click.option("--offline", is_flag=True, help="Never download.  [also: TSBENCH_OFFLINE=1]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")


def for_tasks(command: Any) -> Any:
    """The options of every command that runs stored tasks."""
    for option in (table_format, offline, data_dir, scheduler, jobs):
        command = option(command)
    return command
