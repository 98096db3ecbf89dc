"""The page of `discover`: one file that holds its figures, and a `find` query for every row."""

import shlex
from pathlib import Path

import pandas as pd

from tsbench.discovery.figures import plot_shapes, plot_unusual
from tsbench.discovery.survey import Survey
from tsbench.finding.channels import some_of
from tsbench.finding.corpus import Corpus
from tsbench.finding.pictures.places import plot_places
from tsbench.finding.times import Period
from tsbench.output.page import templates_of
from tsbench.progress import progress
from tsbench.storage.atomic import write_atomically


def write_page(
    corpus: Corpus, surveys: list[Survey], table: pd.DataFrame, period: Period, options: list[str], out: Path
) -> None:
    """`options` make `find` read the same recordings in the same way."""
    parts = []
    with progress("Drawing", len(surveys), "channel") as bar:
        for number, survey in enumerate(surveys, 1):
            suffix = f"-{number}" if len(surveys) > 1 else ""
            shapes, unusual = (
                table[(table["kind"] == kind) & table["rank"].isin(ranks)]
                for kind, ranks in (("shape", survey.shapes), ("unusual", survey.unusual))
            )
            if survey.shapes:
                plot_shapes(corpus, survey, list(shapes["label"]), out / f"shapes{suffix}")
                plot_places(corpus, survey.kinds, period, survey.length, out / f"places{suffix}")
            if survey.unusual:
                plot_unusual(corpus, survey, out / f"unusual{suffix}")
            records = some_of(corpus.records[survey.channels])
            named = (f"--query {shlex.quote(f'shape{row.rank}={row.query}')}" for row in shapes.itertuples())
            parts.append(
                {
                    "title": f"{corpus.names[survey.channels[0]]} of {records}",
                    "notes": survey.notes,
                    "suffix": suffix,
                    "shapes": _shown(shapes),
                    "unusual": _shown(unusual.drop(columns="count")),
                    "examples": f"--length {survey.length} {' '.join(named)}",
                }
            )
            bar.update()
    page = templates_of("tsbench.discovery", out).get_template("discover.html")
    command = shlex.join(["tsbench", "find", *options])
    write_atomically(out / "discover.html", page.render(name=corpus.name, parts=parts, command=command))


def _shown(rows: pd.DataFrame) -> pd.DataFrame:
    options = [f"--query {shlex.quote(row.query)} --length {row.length}" for row in rows.itertuples()]
    rows = rows.drop(columns=["kind", "channel", "start", "query"]).assign(options=options)
    return rows.loc[:, ~(rows.isna() | (rows == "")).all()]
