"""What is in some recordings: their typical shapes, and their most unusual stretches."""

import os
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tsbench.arguments import listed
from tsbench.compiled.threads import core_count
from tsbench.datasets.recordings.lookup import load_signals
from tsbench.discovery.survey import channel_groups, events_table, overview_table, survey
from tsbench.errors import UsageError, check_whole, unknown_name
from tsbench.finding.channels import Names
from tsbench.finding.corpus import open_corpus
from tsbench.finding.events import exports
from tsbench.finding.events.counts import counts_table, hourly_table, tell_blind
from tsbench.finding.filtering import Band, filtered
from tsbench.finding.times import Duration, Instant, Period, to_samples
from tsbench.output.folder import output_folder, run_folder
from tsbench.output.tables import write_csv
from tsbench.progress import log

TABLES = ("discover", "events", "counts", "hourly")
MOST_SHAPES, MOST_UNUSUAL = 100, 1000


def discover(
    data: Any,
    *,
    length: Duration | None = None,
    shapes: int = 10,
    unusual: int = 10,
    channels: Names = None,
    records: Names = None,
    start: Instant | None = None,
    end: Instant | None = None,
    filter: str | tuple[float | None, float | None] | None = None,
    table: str = "discover",
    export: Names = None,
    jobs: int | None = None,
    data_dir: str | Path | None = None,
    offline: bool | None = None,
    out: str | Path | Literal[True] | None = None,
    plot: bool = True,
    **reading: Any,
) -> pd.DataFrame:
    """A row for each typical shape and each unusual stretch, or with `table="events"` for every event.

    `data` is anything that `load_signals` takes, and the other arguments are the options of
    `tsbench discover`. With `out`, the tables and the page go to that folder, and True picks one.
    """
    _check(shapes, unusual, table := str(table).lower(), formats := exports.export_formats(export))
    period, band = Period(start, end), Band.of(filter)
    to_samples(length or 0, 1, "length"), core_count(jobs)  # a typing slip should cost no wait
    signals = filtered(load_signals(data, data_dir=data_dir, offline=offline, **reading), band)
    corpus = open_corpus(signals)
    period.tell_elapsed(corpus)
    groups = channel_groups(corpus, channels, records)
    if formats and len(groups) > 1:
        raise UsageError(
            "An export holds the events of one channel at one rate. Choose it with --channels and --records."
        )
    surveys = survey(corpus, groups, period, length, shapes, unusual, jobs)

    tables = {"discover": overview_table(corpus, surveys), "events": events_table(corpus, surveys)}
    first, kinds = surveys[0], [kind for one in surveys for kind in one.kinds]
    if kinds:
        counts = counts_table(corpus, kinds, period, first.length).loc[:, :"per_hour"]
        tables |= {"counts": counts, "hourly": hourly_table(corpus, kinds, period)}
        for one in surveys:
            tell_blind(corpus, period, one.length, one.channels)
    asked = tables.get(table, pd.DataFrame(columns=["record", "channel", "example", "count"]))
    if out is True or (formats and not out):
        out = run_folder(
            f"discover-{corpus.name}", (corpus.folder.name, groups, repr(period), length, shapes, unusual)
        )
    if out:
        with output_folder(Path(out), "discover", asked, inputs=signals.files) as draft:
            for name, written in tables.items():
                write_csv(written, draft / f"{name}.csv")
            fs = corpus.rates[first.channels[0]]
            if kinds:
                exports.export(corpus, kinds, formats, draft, first.length, first.length // 2, fs)
            if plot:
                from tsbench.discovery.page import write_page

                stated = {
                    "data_dir": data_dir,
                    "records": records,
                    "start": start,
                    "end": end,
                    "filter": band,
                }
                options = _options(data, stated | reading)
                write_page(corpus, surveys, tables["discover"], period, options, draft)
        log.info(f"Wrote the tables to {out}." + f" Open {Path(out, 'discover.html')}." * plot)
    return asked


def _check(shapes: int, unusual: int, table: str, formats: list[str]) -> None:
    for name, number, most in (("shapes", shapes, MOST_SHAPES), ("unusual", unusual, MOST_UNUSUAL)):
        check_whole(name, number, 0)
        if number > most:
            raise UsageError(f"{name} is {number:,}, past the limit of {most:,}.")
    if table not in TABLES:
        raise unknown_name("table", table, TABLES)
    if not shapes and (formats or table != "discover" or not unusual):
        raise UsageError("There is nothing to give without shapes. Set --shapes to 1 or more.")


def _options(data: Any, stated: dict[str, Any]) -> list[str]:
    """Those with which `find` reads the same recordings in the same way."""
    options = ["--data", os.fspath(data) if isinstance(data, str | os.PathLike) else "YOUR-FILE"]
    for name, value in stated.items():
        if value is not None and (value or name != "skip_rows"):
            options.append(f"--{name.replace('_', '-')}={','.join(map(str, listed(name, value)))}")
    return options
