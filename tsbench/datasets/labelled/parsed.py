"""Keep large datasets parsed in the cache, since reading their text takes longer than classifying them."""

import pickle
from contextlib import suppress
from dataclasses import asdict
from io import BytesIO
from itertools import count
from pathlib import Path

import numpy as np

from tsbench.datasets.labelled.dataset import Dataset
from tsbench.datasets.labelled.options import Labelling
from tsbench.datasets.labelled.readers import on_disk, read_dataset
from tsbench.datasets.tables.binary import ARRAY_FORMATS
from tsbench.datasets.tables.table import File, suffix
from tsbench.storage.keys import code_digest, digest
from tsbench.storage.places import cache_folder
from tsbench.storage.sealed import read_sealed, write_sealed
from tsbench.storage.staleness import content_digests
from tsbench.storage.upkeep import trim_cache

MIN_BYTES = 4_000_000


def read_cached(name: str, edition: str, files: list[File], options: Labelling, seed: int) -> Dataset:
    """`read_dataset`, from the cache when the files and the readers are unchanged."""
    paths = [file.resolve() for file in files if isinstance(file, Path)]
    if sum(path.stat().st_size for path in paths) < MIN_BYTES or suffix(files[0]) in ARRAY_FORMATS:
        return read_dataset(name, edition, files, options, seed)

    def current_key() -> str:
        digests = content_digests(paths)
        reading = [file.name for file in files], asdict(options), seed if len(files) == 1 else 0
        return digest([digests[path] for path in paths], edition, reading, code_digest(__name__))

    # One entry for a set of files, so that editing them leaves nothing behind.
    entry, key = cache_folder("parsed", digest(paths)), current_key()
    if payload := read_sealed(entry, key):
        return _unpacked(payload).changed(name=name, files=on_disk(files))
    dataset = read_dataset(name, edition, files, options, seed)
    with suppress(OSError):
        if current_key() == key:  # or else the files changed while they were read
            write_sealed(entry, key, _packed(dataset))
            trim_cache()
    return dataset


def _packed(dataset: Dataset) -> bytes:
    """The arrays' bytes follow the pickle, since NumPy copies them faster than `pickle` does."""
    stream, buffers = BytesIO(), list[pickle.PickleBuffer]()
    head = pickle.PickleBuffer(pickle.dumps(dataset, 5, buffer_callback=buffers.append))
    for part in (head, *buffers):
        np.save(stream, np.frombuffer(part.raw(), np.uint8))
    return stream.getvalue()


def _unpacked(payload: bytes) -> Dataset:
    stream = BytesIO(payload)
    return pickle.loads(np.load(stream), buffers=(np.load(stream) for _ in count()))
