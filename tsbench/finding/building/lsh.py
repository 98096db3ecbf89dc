"""Build the LSH index of stored recordings, and keep it in the cache."""

import math
import mmap
from numbers import Real

import numpy as np

from tsbench.compiled.threads import core_count, thread_map
from tsbench.errors import UsageError
from tsbench.finding.corpus import Corpus
from tsbench.progress import log, progress
from tsbench.storage.arrays import ArrayWriter, in_bytes
from tsbench.storage.keys import code_digest
from tsbench.subsequence.fourier import block_size
from tsbench.subsequence.lsh.defaults import HASHES, RADIUS
from tsbench.subsequence.lsh.hashing import Family, draw_family, table_count
from tsbench.subsequence.lsh.sliding import WindowHasher, shares
from tsbench.subsequence.lsh.tables import LshIndex, Packing, sort_table
from tsbench.subsequence.windows import Windows

#: Below this, a bucket is too narrow for float32 projections.
MIN_RADIUS = 0.01

_SHARE = 2**19  # windows that a thread hashes at a time
_SORT_BYTES = 12  # of memory, for each window of a table that is being sorted
_SORT_BUDGET = 3e9


def open_lsh(
    corpus: Corpus,
    windows: Windows,
    radius: float = RADIUS,
    seed: int = 0,
    jobs: int | None = None,
    hashes: int = HASHES,
) -> LshIndex:
    """The index of these windows for this radius and seed, built first if the cache lacks it."""
    check_radius(radius)
    tables, threads = table_count(hashes), core_count(jobs)
    sorters = max(1, min(threads, tables, int(_SORT_BUDGET / (_SORT_BYTES * windows.count))))
    size = 4 * tables * (windows.count + Packing.of(windows).directory_size)
    ranges = shares(windows, min(_SHARE, windows.count // (8 * threads)))
    spectra = 8 * tables * hashes * block_size(windows.length)
    hashing = spectra + 4 * (tables + 6) * min(threads, len(ranges)) * (ranges[0][1] - ranges[0][0])

    def build(writer: ArrayWriter) -> None:
        log.info(f"Building the LSH index of {corpus.name}: {windows.count:,} windows, {in_bytes(size)}.")
        family = draw_family(windows.length, radius, seed, hashes)
        for name in ("directions", "shifts", "mixers"):
            writer.write(name, getattr(family, name))
        _write_keys(writer, family, windows, ranges, jobs)
        _sort_tables(writer, tables, windows, sorters)

    memory = max(hashing, sorters * _SORT_BYTES * windows.count)
    settings = (float(radius), int(seed), hashes)
    entry = corpus.index_entry(
        "lsh", windows, settings, build, version=code_digest(__name__), size=size, memory=memory
    )
    if hasattr(mmap, "MADV_RANDOM"):  # a look-up needs one page, so reading ahead from disk only slows it
        for pages in entry.maps:
            pages.madvise(mmap.MADV_RANDOM)
    arrays = entry.arrays
    family = Family(arrays["directions"], arrays["shifts"], arrays["mixers"])
    directories = arrays["directories"].reshape(tables, -1)
    return LshIndex(windows, float(radius), family, arrays["entries"], directories)


def check_radius(radius: object) -> None:
    if not isinstance(radius, Real) or not MIN_RADIUS <= float(radius) < math.inf:
        raise UsageError(f"LSH needs a finite radius of {MIN_RADIUS} or more, not {radius!r}.")


def _write_keys(
    writer: ArrayWriter, family: Family, windows: Windows, ranges: list[tuple[int, int]], jobs: int | None
) -> None:
    """The keys wait in the file that will hold the entries, so memory never holds all the tables."""
    hasher = WindowHasher(family)

    def write_share(ranks: tuple[int, int]) -> None:
        keys = hasher.keys(windows.part(*ranks))
        for table, row in enumerate(keys):
            writer.write("entries", row, at=table * windows.count + ranks[0])
        bar.update(keys.shape[1])

    with progress("Hashing", windows.count, "window") as bar:
        thread_map(write_share, ranges, jobs)


def _sort_tables(writer: ArrayWriter, tables: int, windows: Windows, sorters: int) -> None:
    count = windows.count
    buffers = [(np.empty(count, np.uint32), np.empty(count, np.uint64)) for _ in range(sorters)]

    def sort(table: int) -> None:
        keys, scratch = mine = buffers.pop()
        try:
            with (writer.folder / "entries.bin").open("rb") as file:
                file.seek(table * keys.nbytes)
                file.readinto(keys.data)
            directory = sort_table(windows, keys, scratch)
            writer.write("entries", keys, at=table * count)
            writer.write("directories", directory, at=table * len(directory))
        finally:
            buffers.append(mine)
        bar.update()

    with progress("Sorting", tables, "table") as bar:
        thread_map(sort, range(tables), sorters)
