"""Build the exact index of stored recordings, and keep it in the cache."""

import shutil
from dataclasses import asdict, fields, replace
from functools import partial

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.finding.building.growth import placed
from tsbench.finding.corpus import Corpus
from tsbench.progress import log, progress
from tsbench.storage.arrays import ArrayWriter, CacheEntry, NoRoom, in_bytes
from tsbench.storage.keys import code_digest
from tsbench.subsequence.fourier import BLOCKS
from tsbench.subsequence.scan import Scan
from tsbench.subsequence.tree import skim
from tsbench.subsequence.tree.build import BYTES_PER_GROUP, LEVELS, SPANS, WORKING_BYTES, build_shard
from tsbench.subsequence.tree.cores import in_whole_groups, stride_of
from tsbench.subsequence.tree.descent import Tree
from tsbench.subsequence.tree.index import ExactIndex, Joined
from tsbench.subsequence.tree.sketch import Sketcher, fit_sketcher
from tsbench.subsequence.windows import Windows

_SHARD_ROOTS = 2
#: Each index costs a query some time, so recordings that have grown this often get one anew.
_MOST_PARTS = 8
_MEMORY_BUDGET = 2.5e9
#: Nanoseconds of one core to build an index, on the scale of `Scan.cost`: by group, by window and besides.
_GROUP_COST, _WINDOW_COST, _FIXED_COST = 80, 15, 2e8


def open_exact(corpus: Corpus, windows: Windows, jobs: int | None = None) -> Scan:
    """An index of these windows, of which whatever the cache lacks is built first."""
    return exact_searcher(corpus, windows, 0, True, jobs)


def _built(corpus: Corpus, windows: Windows, jobs: int | None) -> ExactIndex:
    stride, groups = stride_of(windows.length), in_whole_groups(windows)
    count, (blocks, loose) = groups.count // stride, skim.blocks_of(windows)
    shard = SPANS[0] * max(1, min(_SHARD_ROOTS, -(-count // SPANS[0]) // core_count(jobs)))
    starts = range(0, count, shard)
    threads = min(core_count(jobs), int(_MEMORY_BUDGET / (shard * WORKING_BYTES)))
    size = int(count * BYTES_PER_GROUP + len(blocks) * skim.block_bytes(windows.length))

    def build(writer: ArrayWriter) -> None:
        log.info(f"Building the exact index of {corpus.name}: {windows.count:,} windows, {in_bytes(size)}.")
        sketcher = fit_sketcher(windows)
        spans = {"spans": windows.spans, "blocks": blocks, "loose": loose}
        for name, array in (asdict(sketcher) | spans | {"planes": np.empty((0, 1), np.float32)}).items():
            writer.write(name, array)

        def write_shard(start: int) -> None:
            part = groups.part(start * stride, (start + shard) * stride)
            arrays = build_shard(part, sketcher)
            for name, span in zip((*LEVELS, "ids"), (*SPANS, 1), strict=True):
                writer.write(name, arrays[name], at=start // span)
            bar.update(part.count)

        def write_planes(first: int) -> None:
            writer.write("planes", skim.planes_of(windows, blocks[first : first + share]), at=first // BLOCKS)

        share = BLOCKS * max(1, 2**10 // windows.length)
        tasks = [partial(write_shard, start) for start in starts]
        tasks += [partial(write_planes, first) for first in range(0, len(blocks), share)]
        with progress("Indexing", groups.count, "window") as bar:
            thread_map(lambda task: task(), tasks, threads)

    memory = int(min(threads * shard, count) * WORKING_BYTES)
    entry = corpus.index_entry("exact", windows, None, build, version=_version(), size=size, memory=memory)
    return _index(windows, entry, None)


def exact_searcher(
    corpus: Corpus, windows: Windows, queries: int, build: bool | None, jobs: int | None
) -> Scan:
    """An index or a scan. `build` says whether to use an index, and None takes what answers sooner."""
    if build is False:
        return Scan(windows)
    parts, rest, entries = _cached(corpus, windows)
    cost = rest.count * (_GROUP_COST / stride_of(windows.length) + _WINDOW_COST) + _FIXED_COST
    if rest.count and (build or queries * Scan(rest).cost > cost):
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
    for entry in corpus.index_entries("exact", windows.length, _version()):
        spans, moves = placed(entry)
        if len(spans):
            held[entry] = spans, moves
        else:  # all of its records have changed
            shutil.rmtree(entry.folder, ignore_errors=True)
    parts: list[Scan] = []
    used = []
    while held and windows.count:
        shares = {entry: windows.inside(spans) for entry, (spans, _) in held.items()}
        entry = max(held, key=lambda entry: (shares[entry].count, -entry.size))
        if not (share := shares[entry]).count:
            break
        parts.append(_index(share, entry, held.pop(entry)[1]))
        used.append(entry)
        windows = windows.inside(np.r_[0, share.spans.ravel(), len(windows.samples)].reshape(-1, 2))
    corpus.entries.extend(used)
    return parts, windows, used


def _version() -> object:
    """The skim's layout follows the width of the processor's vectors."""
    return code_digest(__name__), BLOCKS


def _index(windows: Windows, entry: CacheEntry, moves: np.ndarray | None) -> ExactIndex:
    arrays = entry.arrays
    sketcher = Sketcher(*(arrays[field.name] for field in fields(Sketcher)))
    tree = Tree(sketcher, tuple(arrays[name] for name in LEVELS), arrays["ids"])
    return ExactIndex(windows, tree, skim.Skim(arrays["blocks"], arrays["loose"], arrays["planes"]), moves)
