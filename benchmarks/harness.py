"""What the benchmarks share: timing, the peers' processes, and Markdown output.

This file also runs inside the peers' environments, so it imports only the standard library at the top.
"""

import os
import pickle
import platform
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RELEASED = "0f295cf"  # version 0.1.0
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2",
}

# The peers' pins conflict with ours, and wildboar's with aeon's.
ENVIRONMENTS = {
    "peers": [
        *("aeon==1.6.0", "numba==0.63.1", "numpy<2.4", "dtaidistance==2.5.1", "tsdistances==0.1.7"),
        *("tslearn==0.10.0", "stumpy==1.14.1", "faiss-cpu==1.16.1"),
    ],
    "wildboar": ["wildboar==1.2.1", "scikit-learn==1.5.2"],
    "pyscamp": ["pyscamp", "numpy"],
}


def timed(work: Callable[[], Any], budget: float = 0.5) -> tuple[float, Any]:
    """The best wall time of `work` and its result. It runs once, and again until `budget` seconds pass."""
    best, began = float("inf"), time.perf_counter()
    while True:
        start = time.perf_counter()
        result = work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end - began >= budget:
            return best, result


def command_seconds(*arguments: object, **variables: str) -> float:
    """The wall time of one tsbench command in a new process, with more environment `variables`."""
    command = [sys.executable, "-m", "tsbench", *map(str, arguments)]
    return timed(
        lambda: subprocess.run(command, env=os.environ | variables, check=True, capture_output=True), 0
    )[0]


def peer_python(environment: str = "peers") -> Path:
    """The interpreter of a peers' environment, which is installed on first use."""
    folder = ROOT / f".venv-{environment}"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", *ENVIRONMENTS[environment]],
            check=True,
            env=os.environ | {"FORCE_NO_CUDA": "1"},
        )
        (folder / "installed").touch()
    return python


class Peer:
    """A process in a peers' environment, or with None in ours, and with more environment `variables`.

    `peer("module:function", *args)` calls into `benchmarks/` there.
    """

    def __init__(self, environment: str | None = "peers", **variables: str) -> None:
        command = [peer_python(environment) if environment else sys.executable, __file__]
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | variables
        )

    def __call__(self, function: str, *args: Any) -> Any:
        pickle.dump((function, args), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def __enter__(self) -> "Peer":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.stdin.close()
        self._process.wait()


@contextmanager
def checkouts(commit: str = RELEASED) -> Iterator[list[Peer]]:
    """A process with the tsbench of `commit`, and one with this checkout's. Both are limited to AVX2."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        with (
            Peer(None, PYTHONPATH=folder, TSBENCH_CACHE=f"{folder}/theirs", **AVX2) as theirs,
            Peer(None, PYTHONPATH=str(ROOT), TSBENCH_CACHE=f"{folder}/ours", **AVX2) as ours,
        ):
            yield [theirs, ours]


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a peer prints must stay out of the replies
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, args = pickle.load(sys.stdin.buffer)
        module, name = function.split(":")
        pickle.dump(getattr(import_module(module), name)(*args), replies)
        replies.flush()


def hardware() -> str:
    from tsbench.tasks.provenance import machine

    return f"{machine()}; Python {platform.python_version()}"


def markdown(rows: Iterable[Mapping[str, object]]) -> str:
    """A table of rows that have the same keys. Floats get three significant digits."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return str(value)

    table = list(rows)
    lines = [list(table[0]), ["---"] * len(table[0]), *([cell(v) for v in row.values()] for row in table)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    _serve()
