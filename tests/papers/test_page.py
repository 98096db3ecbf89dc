from html.parser import HTMLParser

import pandas as pd

from tsbench.papers.chapter import Chapter, Claim, Picture, ReportTable
from tsbench.papers.page import Report, write_report

LABEL = '="><i>x</i> | *y* [z](w) $\\nope$ {{ 1 }}'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_every_format(tmp_path):
    table = ReportTable("table", LABEL, LABEL, pd.DataFrame({LABEL: [LABEL, "-1"]}))
    picture = Picture("picture", LABEL, (3, 1), lambda canvas: canvas.suptitle(LABEL).get_text())
    chapter = Chapter(
        "one",
        LABEL,
        LABEL,
        [LABEL],
        [Claim(LABEL, LABEL, LABEL, LABEL, "holds", LABEL)],
        [table, picture],
        LABEL,
    )
    write_report(Report(LABEL, [chapter], [table], [LABEL]), tmp_path)

    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "i" not in page.tags
    assert page.text.count(LABEL) == page.text.count("nope") > 20
    summary = (tmp_path / "README.md").read_text(encoding="utf-8")
    escaped = r'="\>\<i\>x\</i\> \| \*y\* \[z\](w) \$\\nope\$ {{ 1 }}'
    assert summary.count(escaped) == summary.count("nope") > 20
    assert pd.read_csv(tmp_path / "one/table.csv").iloc[:, 0].tolist() == ["'" + LABEL, "-1"]


def test_a_picture_and_a_table_of_one_name_each_keep_their_caption(tmp_path):
    exhibits = [
        Picture("sweep", "", (1, 1), lambda canvas: "Of the picture."),
        ReportTable("sweep", "", "Of the table.", pd.DataFrame({"a": [1]})),
    ]
    write_report(Report("", [Chapter("one", "", "", [], [], exhibits)], [], []), tmp_path)
    for name in ("README.md", "report.html"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert text.count("Of the picture.") == text.count("Of the table.") == 1
