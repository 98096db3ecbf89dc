import re
import shlex
from pathlib import Path

import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_runs_as_written(cli):
    [code] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    Path("sloped.py").write_text(code)
    results = [cli(*shlex.split(line)[1:]) for line in re.findall(r"^tsbench .*", PAGE, re.MULTILINE)]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert "compiled by numba" in results[0].stderr
    promised = re.findall(r"`((?:mine|mistakes)/[^`]+)`", PAGE)
    assert len(promised) == 8
    assert all(Path(file).stat().st_size for file in promised)
    summary = pd.read_csv("mine/compare/compare.csv")
    assert (len(summary), set(summary["datasets"]), set(summary["baseline"])) == (4, {9}, {"ed tuned"})
    # With weight 0 the distance is ed squared, so the two must agree on every training split.
    tuning = pd.read_csv("mine/tuning.csv")
    assert (
        tuning.query("params == 'weight=0'")["errors"].tolist()
        == tuning.query("method == 'ed tuned'")["errors"].tolist()
    )
