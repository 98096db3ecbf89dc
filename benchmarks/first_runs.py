"""Time commands with nothing compiled yet, and once more, here and in another commit. Prints Markdown.

    python benchmarks/first_runs.py [COMMIT [WORD ...]]      # only the rows with one of these words

Each run has a new process, and the first an empty cache. Python's bytecode is there, as after `pip install`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import ROOT, hardware, markdown, timed

COMMANDS = (
    "classify --dataset Adiac --dist dtw",
    "classify --dataset GunPoint --dist auto",
    "search --data ecg-sample",
    "find --data ecg-sample --query @1000 --length 216",
    "find --data ../long.npy --query @1000 --length 216",
    "discover --data ecg-sample --length 216",
)


def first_and_later(command: str, source: Path, folder: Path) -> tuple[float, float]:
    """In the later run, only the kernels are kept."""
    with tempfile.TemporaryDirectory(dir=folder) as place:

        def seconds(cache: str) -> float:
            places = {"PYTHONPATH": str(source), "TSBENCH_KERNELS": "kernels", "TSBENCH_CACHE": cache}
            line = [sys.executable, "-m", "tsbench", *command.split()]
            options = {"cwd": place, "env": os.environ | places, "check": True, "capture_output": True}
            return timed(lambda: subprocess.run(line, **options), 0)[0]

        return seconds("first"), seconds("later")


def main(commit: str = "0f295cf", *words: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder, other = Path(name), Path(name, "other")
        other.mkdir()
        subprocess.run(
            ["tar", "-xC", other], input=subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        )
        subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "tsbench", other / "tsbench"])
        np.save(folder / "long.npy", np.random.default_rng(0).normal(size=3_000_000).cumsum())
        for command in (command for command in COMMANDS if any(word in command for word in words or [""])):
            known = (other / "tsbench/cli" / f"{command.split()[0]}.py").exists()
            theirs = first_and_later(command, other, folder) if known else (np.nan, np.nan)
            ours = first_and_later(command, ROOT, folder)
            cells = [ours[0], theirs[0], ours[0] / theirs[0], ours[1], theirs[1]]
            titles = ["First run", f"In {commit}", "Ratio", "Later", f"Later, in {commit}"]
            rows.append(
                {"": f"`{command.replace('../', '')}`"}
                | {title: "" if np.isnan(cell) else cell for title, cell in zip(titles, cells, strict=True)}
            )
            print(rows[-1], file=sys.stderr)
    print(markdown(rows), hardware(), sep="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
