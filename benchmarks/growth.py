"""What a search costs after a day-long recording has grown by 1%, in each format.

    python benchmarks/growth.py [hours]

The recording is the bundled ECG, repeated with noise, at 250 Hz. The figures are seconds of processor time on
one core. To read is to make the working copy, and to find is then to index what is new and take the top 10.
Reading a file that is unchanged costs its checksum, and each find here pays that once more.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import edfio
import numpy as np
from harness import hardware, markdown
from scipy.io import wavfile

import tsbench
from tsbench.finding.corpus import open_corpus
from tsbench.storage.places import kernel_folder

FS = 250
START = np.datetime64("2024-03-01T10:00:00.000")


def text(form: str, stamps: Callable[[np.ndarray], np.ndarray]) -> Callable[[Path, np.ndarray, int], None]:
    def append(path: Path, values: np.ndarray, first: int) -> None:
        with path.open("a") as file:
            file.write("" if first else "time,ecg\n")
            for start in range(first, len(values), 2**20):
                rows = np.arange(start, min(start + 2**20, len(values)))
                file.writelines(map(form.format, stamps(rows).tolist(), values[rows].tolist()))

    return append


def write_wfdb(path: Path, values: np.ndarray, _: int) -> None:
    values.tofile(path.with_suffix(".dat"))
    path.write_text(f"day 1 {FS} {len(values)}\nday.dat 16 200 16 0 0 0 0 ecg\n")


def write_edf(path: Path, values: np.ndarray, _: int) -> None:
    edfio.Edf([edfio.EdfSignal(values / 200, FS, physical_range=(-10, 10))]).write(path)


FORMATS: dict[str, tuple[str, Callable[[Path, np.ndarray, int], None]]] = {
    "CSV with seconds": (".csv", text("{:.3f},{}\n", lambda rows: rows / FS)),
    "CSV with dates": (
        ".csv",
        text("{},{}\n", lambda rows: np.datetime_as_string(START + rows * 1000 // FS)),
    ),
    "WFDB": (".hea", write_wfdb),
    "EDF": (".edf", write_edf),
    "WAV": (".wav", lambda path, values, _: wavfile.write(path, FS, values)),
    ".npy": (".npy", lambda path, values, _: np.save(path, values)),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(name: str, values: np.ndarray, folder: Path) -> dict[str, object]:
    os.environ["TSBENCH_CACHE"] = str(folder / "cache")
    ending, write = FORMATS[name]
    path, old = folder / f"day{ending}", int(len(values) / 1.01) // FS * FS

    def find() -> None:
        tsbench.find(path, "@1000", length=256, index=True, jobs=1)

    def read() -> None:
        open_corpus(tsbench.load_signals(path))

    write(path, values[:old], 0)
    row: dict[str, object] = {"Format": name, "First read": seconds(read), "First find": seconds(find)}
    write(path, values, old)
    return row | {"Read, grown": seconds(read), "Find, grown": seconds(find), "Unchanged": seconds(read)}


def main(hours: float = 24) -> None:
    os.environ.setdefault("TSBENCH_KERNELS", str(kernel_folder()))
    lead = tsbench.load_signals("ecg-sample").read("208")[0].values
    size = int(hours * 3600) * FS
    values = (np.resize(lead, size) * 200 + np.random.default_rng(0).normal(0, 2, size)).astype("<i2")
    rows = []
    for name in FORMATS:
        for part in (values[: 100 * FS], values):  # the first loads the libraries and kernels
            with tempfile.TemporaryDirectory() as folder:
                row = measure(name, part, Path(folder))
        rows.append(row)
    print(f"{hardware()}\n\n{markdown(rows)}")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
