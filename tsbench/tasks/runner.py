"""Run tasks through joblib, store each as it finishes, and skip those that are stored already."""

import threading
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

from tsbench.compiled.threads import core_count, stopped_by
from tsbench.errors import TsbenchError
from tsbench.progress import log, progress
from tsbench.storage.places import cache_folder
from tsbench.storage.upkeep import cache_limit, trim_cache
from tsbench.tasks.provenance import provenance
from tsbench.tasks.stored import decode, encode, load, save
from tsbench.tasks.task import Attempt, Results, Task
from tsbench.unfinished import Failure

# Kernels share one pool of threads, so one task can fill every core. Running a few side by side hides
# their serial parts; more would only take memory.
_SIDE_BY_SIDE = 8


def run_tasks(
    tasks: Iterable[Task], jobs: int | None = None, scheduler: str | None = None, *, compute: bool = True
) -> Results:
    """Every task's tables, as stored or else computed: here, or on the Dask cluster at `scheduler`.

    A task that fails stops no other. Without `compute`, one that is not stored counts as failed.
    """
    if jobs is not None:
        core_count(jobs)  # a bad value is refused once, and not by every task
    unique = {task.key: task for task in tasks}
    tables = {key: stored for key in unique if (stored := load(key)) is not None}
    pending = sorted((task for key, task in unique.items() if key not in tables), key=lambda task: -task.cost)
    failures = {task.key: Failure(task.name, "no stored result.") for task in pending}
    if tables and len(unique) > 1:
        log.info(f"Reusing the stored results of {len(tables)} of {len(unique)} tasks.")
    if pending and compute:
        outcomes = _outcomes(pending, jobs, scheduler)
        warned = False
        with closing(outcomes), progress("Running", len(pending)) as bar:
            # No time left is shown: the costliest tasks come first, so it would be far too long.
            bar.bar_format = "{l_bar}{bar}| {n_fmt}/{total_fmt} tasks [{elapsed}]"
            for key, outcome in outcomes:
                bar.update()
                if isinstance(outcome, Failure):
                    failures[key] = outcome
                    continue
                del failures[key]
                tables[key] = decode(outcome)
                try:
                    save(key, outcome)
                except OSError as error:
                    if not warned:
                        log.warning(f"Results cannot be stored, so this run cannot be resumed: {error}")
                    warned = True
        _trim_once(cache_folder(), cache_limit(), time.monotonic() // 60)
    return Results(
        {key: tables[key] for key in unique if key in tables},
        [failures[key] for key in unique if key in failures],
    )


@cache
def _trim_once(folder: Path, limit: float, minute: float) -> None:
    """Measuring the cache takes longer than many a run."""
    trim_cache()


def _attempt(task: Task, jobs: int | None) -> Attempt:
    try:
        return task.key, encode(task.work(jobs=jobs) | {"provenance": provenance()})
    except TsbenchError as error:
        return task.key, Failure(task.name, str(error), error.exit_code)
    except Exception as error:
        log.debug(f"{task.name} failed.", exc_info=True)
        return task.key, Failure(task.name, f"{type(error).__name__}: {error}")


def _outcomes(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Generator[Attempt]:
    from joblib import Parallel, delayed

    if scheduler:
        from tsbench.tasks.cluster import on_cluster

        yield from on_cluster(_attempt, tasks, jobs, scheduler)
        return
    stop = threading.Event()

    def until_stopped(task: Task) -> Attempt:
        with stopped_by(stop):
            return _attempt(task, jobs)

    try:
        for alone in (False, True):
            group = [task for task in tasks if task.alone == alone]
            threads = 1 if alone else max(1, min(core_count(jobs), _SIDE_BY_SIDE, len(group)))
            parallel = Parallel(threads, backend="threading", batch_size=1, return_as="generator_unordered")
            yield from parallel(map(delayed(until_stopped), group))
    finally:
        stop.set()  # Ctrl-C reaches this thread alone, and the tasks in the others must end too
