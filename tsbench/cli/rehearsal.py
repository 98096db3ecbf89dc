"""Compile side by side on a first run.

numba compiles one function at a time, and only once it is called. So while a command starts on its first
kernels, other processes run scenes on made-up series that call its later ones. The kernel cache is all that
they share: a scene that fails, or guesses wrong, costs only the time of a spare core.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from tsbench import __version__
from tsbench.storage.keys import digest
from tsbench.storage.places import kernel_folder

_MOST_PROCESSES = 3  # each takes some 200 MB, and half a second to start
#: The name of a command, or "sweeps" and that of a distance.
Scene = list[str]


def scenes_of(command: str, options: Mapping[str, Any]) -> list[Scene]:
    """What the command will need last comes first, so that the two meet in the middle."""
    if command == "classify" and not options["scheduler"]:
        return [["sweeps", name.lower()] for name in reversed(options["dist"]) if name.lower() != "ed"]
    return [[command]] if command in ("search", "find", "discover") else []


def spare_cores(jobs: int | None) -> int:
    """`core_count` knows more, but would first import NumPy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return (min(jobs, cores) if jobs and jobs > 0 else cores) - 1


@contextmanager
def rehearsing(scenes: list[Scene], jobs: int | None) -> Iterator[None]:
    """Run the scenes that are new to this cache, for no longer than the block lasts."""
    folder = kernel_folder()
    marks = {folder / digest(__version__, scene): scene for scene in scenes}
    count = min(_MOST_PROCESSES, spare_cores(jobs))
    with ExitStack() as stack:
        with suppress(OSError):
            if count and (new := [scene for mark, scene in marks.items() if not mark.exists()]):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()  # or else their work could not come back
                count = min(count, sum(2 if scene[0] == "sweeps" else 1 for scene in new))
                for number in range(count):
                    stack.enter_context(_process(new, number, count))
                import tsbench.output.canvas  # noqa: F401  (later, it would only have waited for them)
        yield
    with suppress(OSError):
        for mark in marks:
            mark.touch()


@contextmanager
def _process(scenes: list[Scene], number: int, count: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="tsbench-", ignore_cleanup_errors=True) as scratch:
        variables = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "TSBENCH_KERNELS": str(kernel_folder()),
            "TSBENCH_CACHE": scratch,
            "TMPDIR": scratch,
        }
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps([scenes, number, count])],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                yield
            finally:
                process.kill()


def _walk(*shape: int) -> Any:
    import numpy as np

    return np.random.default_rng(0).normal(size=shape).cumsum(axis=-1)


def _sweep(stage: str, name: str, params: Mapping[str, Any]) -> None:
    import numpy as np

    from tsbench.distances.registry import DISTANCES, resolve
    from tsbench.distances.series import as_pair

    if name not in DISTANCES:  # a user's code runs in the user's process alone
        return
    scorer = resolve(name, **params).formula.bind(*as_pair(_walk(2, 32), _walk(3, 32)))
    getattr(scorer, stage)(np.arange(2), np.arange(2), np.full(2, np.inf))


def _search() -> None:
    from tsbench.api.index import build_index

    build_index(walk := _walk(20_000), kind="lsh").within(walk[:512], 1)


def _find() -> None:
    from tsbench.api.find import find

    find(walk := _walk(1_000_000), walk[:256], radius=1, index=False)


def _discover() -> None:
    from tsbench.api.discover import discover

    discover(_walk(20_000), length=128, shapes=0)


def _perform(scenes: list[Scene], number: int, count: int) -> None:
    def end_with_parent() -> None:
        os.read(0, 1)  # the pipe closes even if the parent is killed
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(500_000, 50, 100)
    for work in [step for scene in scenes for step in _steps(*scene)][number::count]:
        work()


def _steps(scene: str, name: str = "") -> list[Callable[[], None]]:
    if scene != "sweeps":
        return [{"search": _search, "find": _find, "discover": _discover}[scene]]
    from tsbench.classification.tuning.auto import AUTO, CANDIDATES

    measures = reversed(CANDIDATES) if name == AUTO else [(name, {})]
    return [partial(_sweep, stage, *measure) for measure in measures for stage in ("screen", "exact")]


if __name__ == "__main__":
    _perform(*json.loads(sys.argv[1]))
