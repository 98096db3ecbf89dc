"""The report on disk: each chapter's tables and figures, a Markdown summary and one HTML page."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from tsbench.output.canvas import figure
from tsbench.output.page import templates_of
from tsbench.output.tables import write_csv
from tsbench.papers.chapter import VERDICTS, Chapter, Picture, ReportTable
from tsbench.storage.atomic import write_atomically


@dataclass(frozen=True)
class Report:
    """`lacking` says what could not be run, and makes the report partial. `record` is its provenance."""

    title: str
    chapters: list[Chapter]
    record: list[ReportTable]
    lacking: list[str]


def claims_table(chapters: list[Chapter]) -> pd.DataFrame:
    rows = [{"paper": chapter.name, **asdict(claim)} for chapter in chapters for claim in chapter.claims]
    columns = ["paper", "statement", "printed", "measured", "verdict", "scope", "rule"]
    return pd.DataFrame(rows, columns=columns).rename(columns={"statement": "claim"})


def write_report(report: Report, out: Path) -> None:
    for table in report.record:
        _save(table, out)
    captions = {id(one): _save(one, out / each.name) for each in report.chapters for one in each.exhibits}
    write_csv(claims_table(report.chapters), out / "claims.csv")
    templates = templates_of("tsbench.papers", out)
    templates.tests["picture"] = lambda exhibit: isinstance(exhibit, Picture)
    templates.filters["caption"] = lambda exhibit: captions[id(exhibit)]
    templates.filters["claims"] = lambda chapter: claims_table([chapter]).drop(columns="paper")
    for template, name in (("report.md", "README.md"), ("report.html", "report.html")):
        page = templates.get_template(template).render(report=report, verdicts=VERDICTS)
        write_atomically(out / name, page)


def _save(exhibit: ReportTable | Picture, folder: Path) -> str:
    """Returns its caption."""
    if isinstance(exhibit, ReportTable):
        write_csv(exhibit.rows, folder / f"{exhibit.name}.csv")
        return exhibit.caption
    with figure(folder / exhibit.name, exhibit.size, ("png", "pdf")) as canvas:
        return exhibit.draw(canvas)
