"""The rows of a recording in text. A long one is kept parsed, so that it costs little once it has grown.

Each block of text is kept under the digest of that text and of how it is parsed. Whatever has happened to the
file, a kept block is therefore what parsing would give. All that depends on the whole file, such as its rate
and its pauses, is worked out afresh from the rows.
"""

import hashlib
import io
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from tsbench.datasets.recordings.time_column import FEW, first_time, with_seconds
from tsbench.datasets.tables.layout import Layout
from tsbench.datasets.tables.options import TableOptions
from tsbench.datasets.tables.table import WORDS, Table, Text, joined, laid_out, parse_block, split
from tsbench.storage.keys import code_digest, digest
from tsbench.storage.places import cache_folder, slug
from tsbench.storage.sealed import read_sealed, write_sealed
from tsbench.storage.upkeep import trim_cache

#: Fewer blocks than this are parsed in a fifth of a second.
_LONG = 4
#: A file that has not changed for so many seconds has stopped growing, and is not worth the room.
_FINISHED = 30 * 86400


def read_rows(
    path: Path, texts: Iterable[Text], options: TableOptions, header: bool = True, empty_rows: bool = True
) -> Table:
    layout, body = laid_out(path, texts, options, header)
    return joined(str(path), _parts(path, body, layout, empty_rows), layout, "F")


def _parts(path: Path, body: Iterator[Text], layout: Layout, empty_rows: bool) -> Iterator[Table]:
    def parse(text: Text, clocks: dict[int, str]) -> Table:
        return with_seconds(parse_block(str(path), split(text), layout, empty_rows), clocks)

    if len(head := list(islice(body, _LONG))) < _LONG:
        return (parse(text, {}) for text in head)
    # Written times take longer to read than all the numbers, so they too are read with their block.
    top = parse(head[0], {})
    clocks = {j: cell for j in top.text if len(top.lines) > FEW and (cell := first_time(top, j))}
    texts, timed = chain(head, body), partial(parse, clocks=clocks)
    if path.stat().st_mtime < time.time() - _FINISHED:
        return map(timed, texts)
    return _kept(path, texts, timed, digest(repr(layout), empty_rows, clocks, code_digest(__name__)))


def _kept(path: Path, texts: Iterable[Text], parse: Callable[[Text], Table], how: str) -> Iterator[Table]:
    """Each text, parsed. The file's folder in the cache is left with these blocks and no others."""
    name = digest(path.resolve())
    folder = cache_folder("indexes", f"{slug(path.name) or 'text'}-{name[:8]}-{name[8:24]}", "rows")
    unused, grown = set(folder.glob("[!.]*")), False
    for text in texts:
        key = digest(how, text[0], hashlib.sha256(text[1].encode()).hexdigest())
        unused.discard(folder / key)
        if payload := read_sealed(folder / key, key):
            yield _unpacked(payload)
            continue
        yield (part := parse(text))
        with suppress(OSError):  # without room in the cache, it is parsed again next time
            write_sealed(folder / key, key, _packed(part))
            grown = True
    with suppress(OSError):
        for block in unused:
            block.unlink(missing_ok=True)
    if grown:
        trim_cache()


def _packed(part: Table) -> bytes:
    """Line numbers, widths and labels seldom change their course, so they are stored as runs."""
    arrays = [part.values, np.array(list(part.times), int), np.array(list(part.text), int)]
    for cell, others in part.times.values():
        arrays += [np.array(cell), others]
    for cells in (part.lines - np.arange(len(part.lines)), part.widths, *part.text.values()):
        starts = np.flatnonzero(np.append(len(cells) > 0, cells[1:] != cells[:-1]))
        runs = cells[starts]
        runs = np.array("\n".join(runs.tolist()).encode()) if cells.dtype == WORDS else runs
        arrays += [runs, np.diff(starts, append=len(cells))]
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


def _unpacked(payload: bytes) -> Table:
    load = partial(np.load, io.BytesIO(payload))
    values, timed, worded = load(), load().tolist(), load().tolist()
    times = {j: (load().item(), load()) for j in timed}
    lines, widths = np.arange(len(values)) + _repeated(load(), load()), _repeated(load(), load())
    text = {j: _repeated(np.array(load().item().decode().split("\n"), WORDS), load()) for j in worded}
    return Table("", (), (), values, text, lines, widths, times)


def _repeated(runs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.broadcast_to(runs, counts) if len(counts) == 1 else runs.repeat(counts)
