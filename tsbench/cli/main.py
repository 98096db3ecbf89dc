"""The `tsbench` command: finds the subcommand, and turns failures into sentences and exit codes."""

import atexit
import gc
import logging
import os
import sys
from functools import cache
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import click

from tsbench import __version__
from tsbench.errors import TsbenchError, unknown_name
from tsbench.progress import log

COMMANDS = (
    "classify",
    "compare",
    "search",
    "discover",
    "find",
    "show",
    "align",
    "reproduce",
    "run",
    "data",
    "distances",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _rehearsed(import_module(f"tsbench.cli.{cmd_name}").command)
        if ctx.resilient_parsing:  # shell completion asks about half-typed names
            return None
        raise unknown_name("command", cmd_name, COMMANDS)

    def main(self, *args: Any, **options: Any) -> Any:
        """No table is lost to a closed stderr, or to a character that the terminal lacks."""
        sys.stderr = sys.stderr or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler()
        level = log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (TsbenchError, OSError, MemoryError) as error:
            click.echo(f"Error: {_sentence(error)}", err=True)
            ctx.exit(getattr(error, "exit_code", 1))
        except KeyboardInterrupt:
            click.echo("\nStopped. Finished work is kept: run the command again to go on.", err=True)
            sys.stdout.flush()
            os._exit(130)  # a normal exit would wait for threads that are inside a kernel
        finally:
            log.removeHandler(handler)
            log.setLevel(level)


@cache
def _rehearsed(command: Any) -> click.Command:
    run = command.callback

    def beside_rehearsal(**options: Any) -> None:
        from tsbench.cli.rehearsal import rehearsing, scenes_of

        with rehearsing(scenes_of(command.name, options), options.get("jobs")):
            run(**options)

    command.callback = run and beside_rehearsal
    return command


def _sentence(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}. Check the path, its permissions and the free space."
    return str(error)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="tsbench")
def main() -> None:
    """Nearest-neighbour classification and subsequence search for time series."""
    # Collecting garbage while the libraries load, and again at exit, is a quarter of a short command's time.
    gc.set_threshold(500_000, 50, 100)
    atexit.register(gc.freeze)
