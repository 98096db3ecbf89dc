"""docs/find.md: its examples run, and its figures are those of the code."""

import re
import shlex
from pathlib import Path

import numpy as np

import tsbench

PAGE = (Path(__file__).parents[2] / "docs" / "find.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_on_bundled_data(cli):
    result = cli(*shlex.split(blocks("sh")[0])[1:])
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 11)
    names = {}
    exec(blocks("python")[0], names)
    assert names["index"].top(names["beat"][::2], 1, fs=180)["start"].item() == 16956


def test_the_walk_through(cli, archives):
    _, nearest, collected = (cli(*shlex.split(command)[1:]) for command in blocks("sh"))
    assert nearest.stdout.split() == blocks("text")[0].split()
    assert len(collected.stdout.splitlines()) == 1 + 963
    places, symbols = tsbench.load_signals("ecg").read("208")[0].beats
    ventricular = places[symbols == "V"]
    assert [(symbols == symbol).sum() for symbol in "VNF"] == [992, 1586, 373]
    for radius in range(2, 7):
        everywhere = tsbench.find("ecg", "208:MLII@1221.6s", length="0.6s", radius=radius)
        own = everywhere[everywhere["record"] == "208"]
        assert set(own["label"]) <= {"V", "F"}
        beats = np.unique(np.searchsorted(ventricular, own["start"][own["label"] == "V"]))
        precisions = [(table["label"] == "V").mean() for table in (own, everywhere)]
        row = f"| {radius} | {len(own)} | {precisions[0]:.3f} | {len(beats) / 991:.3f} | {len(everywhere)} |"
        assert f"{row} {precisions[1]:.3f} |" in PAGE
