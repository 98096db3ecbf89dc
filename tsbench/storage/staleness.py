"""The one rule for staleness: what is cached is keyed by the content that it was made from, and by the code.

`keys.code_digest` gives the code's part, and this module the files'. Reading gigabytes would take longer than
a search of them, so a file's digest is remembered for as long as its size, times and inode stay the same.
Those can miss a write that comes within one tick of the last, or through a memory map. They are therefore
trusted only once the file has rested, and never for `.npy`, the format that programs keep mapped.
"""

import hashlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import xxhash

from tsbench.progress import progress
from tsbench.storage.keys import digest
from tsbench.storage.places import cache_folder
from tsbench.storage.sealed import read_sealed, write_sealed

#: Linux writes a mapped page back within about 35 s, and the next write to it then moves the file's times.
REST_SECONDS = 60


def content_digests(paths: Iterable[Path]) -> dict[Path, str]:
    """The digest of each file as it is now."""
    folders: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in paths:
        folders[path.parts[:-1]].append(path)
    found: dict[Path, str] = {}
    with progress("Checking", None, "B") as bar:
        for files in folders.values():
            found |= _in_folder(digest("xxh3", os.path.realpath(files[0].parent)), files, bar.update)
    return found


def _in_folder(key: str, files: list[Path], advance: Callable[[int], object]) -> dict[Path, str]:
    entry = cache_folder("parsed", key)
    known, learned, found = json.loads(read_sealed(entry, key) or b"{}"), {}, {}
    rested = (time.time() - REST_SECONDS) * 1e9
    for path in files:
        before, found[path] = known.get(path.name, (None, ""))
        if before != (stamp := _stamp(path)):
            found[path], (size, *times, _) = _file_digest(path), stamp
            if max(times) < rested and path.suffix.lower() != ".npy" and _stamp(path) == stamp:
                learned[path.name] = stamp, found[path]
            advance(size)
    if learned:
        with suppress(OSError):
            write_sealed(entry, key, json.dumps(known | learned).encode())
    return found


def _file_digest(path: Path) -> str:
    """SHA-256 would take several times as long as a scan of the same samples."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, cast(Any, xxhash.xxh3_128)).hexdigest()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
