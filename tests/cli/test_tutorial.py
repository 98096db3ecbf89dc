import re
import shlex
from pathlib import Path

import pandas as pd

import tsbench
from tsbench.datasets.archive.catalogue import sample_names

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_runs_as_written(cli):
    cell, script = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    Path("mine.py").write_text(cell)
    exec(script, {})
    results = [cli(*shlex.split(line)[1:]) for line in re.findall(r"^tsbench .*", PAGE, re.MULTILINE)]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert "pruning" in results[0].stderr
    promised = re.findall(r"`((?:people|study)/[^`]+)`", PAGE)
    assert len(promised) == 10
    assert all(Path(file).stat().st_size for file in promised)

    people = pd.read_csv("people/classify.csv")
    assert set(people["folds"]) == {16}
    mixed = tsbench.classify(
        "strides.csv", "mine.py:huber", params={"delta": 0.1}, folds=16, group_column="none"
    )
    assert mixed["error_rate"].item() < people["error_rate"][0] / 2

    summary = pd.read_csv("study/compare/compare.csv")
    assert (len(summary), set(summary["baseline"])) == (4, {"ed tuned"})
    assert set(summary["datasets"]) == {len(sample_names()) + 1}
    grids = pd.read_csv("study/classify.csv").query("dataset == 'strides'")["grid"]
    assert grids.str.extract(r"(\d+) setting")[0].tolist() == ["8", "100", "101", "1"]
