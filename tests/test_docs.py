"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsbench

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These read the full archives or need a cluster, so they are only parsed.
HEAVY = re.compile(r"reproduce|--scheduler|--data (gait|ecg --query)|--dataset paper|fetch|leaderboard")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"tutorial", "architecture"}))
def test_examples(cli, page):
    Path("holter").mkdir()
    lead = tsbench.load_signals("ecg-sample").read("208")[0].values
    pd.DataFrame({"II": lead[:20_000]}).to_csv("holter/night.csv", index=False)
    Path("mine.toml").write_text(blocks("reproduce", "toml")[0])
    for line in re.findall(r"^tsbench .*", "".join(blocks(page, "sh")), re.MULTILINE):
        arguments = shlex.split(line, comments=True)[1:]
        result = cli(*arguments, *["--help"] * bool(HEAVY.search(line)))
        assert result.exit_code == 0, (line, result.stderr)
    exec("\n".join(blocks(page, "python")), {})


def test_a_new_distance_is_one_file_and_a_registry_line(tmp_path):
    package = tmp_path / "tsbench"
    shutil.copytree(ROOT / "tsbench", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "distances/surcharged.py").write_text(blocks("architecture", "python")[0])
    with (package / "distances/registry.py").open("a") as registry:
        registry.write("from tsbench.distances.surcharged import SDTW\nDISTANCES['sdtw'] = SDTW\n")
    script = "import tsbench; print(tsbench.nearest([[0, 4]], [[9, 9], [1]], 'sdtw')[1][0] ** 2)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    np.testing.assert_allclose(float(done.stdout), 1 + 9 * 1.5)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
