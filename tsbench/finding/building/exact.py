"""Build the exact index of stored recordings, and keep it in the cache."""

import shutil
import threading
from dataclasses import asdict, fields, replace

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.finding.building.growth import placed
from tsbench.finding.corpus import Corpus
from tsbench.progress import log, progress
from tsbench.storage.arrays import ArrayWriter, CacheEntry, NoRoom, in_bytes
from tsbench.storage.keys import code_digest
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.tree.build import (
    BYTES_PER_WINDOW,
    LEVELS,
    SPANS,
    WORKING_BYTES,
    Workspace,
    build_shard,
)
from tsbench.subsequence.tree.index import ExactIndex, Joined, Tree
from tsbench.subsequence.tree.sketch import Sketcher, fit_sketcher
from tsbench.subsequence.windows import Windows, covered

_SHARD_ROOTS = 2
#: Each index costs a query some time, so recordings that have grown this often get one anew.
_MOST_PARTS = 8
_MEMORY_BUDGET = 2.5e9
#: Nanoseconds of one core to build an index, on the scale of `Scan.cost`: for each window, and besides.
_WINDOW_COST, _FIXED_COST = 140, 5e8


def open_exact(corpus: Corpus, windows: Windows, jobs: int | None = None) -> Scan:
    """An index of these windows, of which whatever the cache lacks is built first."""
    return exact_searcher(corpus, windows, 0, True, jobs)


def _built(corpus: Corpus, windows: Windows, jobs: int | None) -> ExactIndex:
    roots = -(-windows.count // SPANS[0])
    shard = SPANS[0] * max(1, min(_SHARD_ROOTS, roots // core_count(jobs)))
    starts = range(0, windows.count, shard)
    threads = min(core_count(jobs), len(starts), int(_MEMORY_BUDGET / (shard * WORKING_BYTES)))
    size = int(windows.count * BYTES_PER_WINDOW)

    def build(writer: ArrayWriter) -> None:
        log.info(f"Building the exact index of {corpus.name}: {windows.count:,} windows, {in_bytes(size)}.")
        sketcher = fit_sketcher(windows)
        for name, array in (asdict(sketcher) | {"spans": windows.spans}).items():
            writer.write(name, array)
        spaces = threading.local()

        def write_shard(start: int) -> None:
            if not hasattr(spaces, "mine"):
                spaces.mine = Workspace(min(shard, windows.count))
            part = windows.part(start, start + shard)
            arrays = build_shard(part, sketcher, spaces.mine)
            for name, span in zip((*LEVELS, "ids"), (*SPANS, 1), strict=True):
                writer.write(name, arrays[name], at=start // span)
            bar.update(part.count)

        with progress("Indexing", windows.count, "window") as bar:
            thread_map(write_shard, starts, threads)

    memory = int(threads * min(shard, windows.count) * WORKING_BYTES)
    entry = corpus.index_entry(
        "exact", windows, None, build, version=code_digest(__name__), size=size, memory=memory
    )
    return ExactIndex(windows, _tree(entry, None))


def exact_searcher(
    corpus: Corpus, windows: Windows, queries: int, build: bool | None, jobs: int | None
) -> Scan:
    """An index or a scan. `build` says whether to use an index, and None takes what answers sooner."""
    if build is False:
        return Scan(windows)
    parts, rest, entries = _cached(corpus, windows)
    if rest.count and (build or queries * Scan(rest).cost > rest.count * _WINDOW_COST + _FIXED_COST):
        try:
            if len(parts) < _MOST_PARTS:
                parts.append(_built(corpus, rest, jobs))
            else:
                parts = [_built(corpus, windows, jobs)]
                for entry in entries:
                    shutil.rmtree(entry.folder, ignore_errors=True)
            rest = replace(rest, spans=rest.spans[:0])
        except NoRoom as error:
            if build:
                raise
            log.info(f"{error} Scanning instead.")
    parts += [Scan(rest)] * bool(rest.count)
    return parts[0] if len(parts) == 1 else Joined(windows, tuple(parts))


def _cached(corpus: Corpus, windows: Windows) -> tuple[list[Scan], Windows, list[CacheEntry]]:
    """Cached indexes, each set to search its share of these windows; the windows left; and the entries."""
    held = {}
    for entry in corpus.index_entries("exact", windows.length, code_digest(__name__)):
        spans, moves = placed(entry)
        if len(spans):
            held[entry] = spans, moves
        else:  # all of its records have changed
            shutil.rmtree(entry.folder, ignore_errors=True)
    parts: list[Scan] = []
    used = []
    while held and windows.count:
        shares = {e: replace(windows, spans=covered(np.vstack([windows.spans, held[e][0]]), 2)) for e in held}
        entry = max(held, key=lambda entry: (shares[entry].count, -entry.size))
        if not (share := shares[entry]).count:
            break
        parts.append(ExactIndex(share, _tree(entry, held.pop(entry)[1])))
        used.append(entry)
        others = np.r_[0, share.spans.ravel(), len(windows.samples)].reshape(-1, 2)
        windows = replace(windows, spans=covered(np.vstack([windows.spans, others]), 2))
    corpus.entries.extend(used)
    return parts, windows, used


def _tree(entry: CacheEntry, moves: np.ndarray | None) -> Tree:
    arrays = entry.arrays
    sketcher = Sketcher(*(arrays[field.name] for field in fields(Sketcher)))
    count = int(np.diff(arrays["spans"]).sum())
    return Tree(sketcher, tuple(arrays[name] for name in LEVELS), arrays["ids"], count, moves)
