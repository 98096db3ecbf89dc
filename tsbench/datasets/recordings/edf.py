"""Read EDF, EDF+ and BDF recordings, also from recorders that bend the standard.

edfio decodes the samples, once the header's numbers are mended. The annotations are read here: edfio takes
only UTF-8 ones, and does not say when each data record starts. pyEDFlib refuses more such files than edfio
does, and MNE closes the pauses of an interrupted recording.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, partial
from glob import escape
from pathlib import Path
from typing import Any

import numpy as np

from tsbench.datasets.recordings.signals import NO_DATE, Channel, NoRecording, distinct_names
from tsbench.datasets.recordings.spacing import own_times, placed
from tsbench.datasets.recordings.wfdb import BEAT_SYMBOLS, Mark, annotation_files, at_rate, read_marks
from tsbench.datasets.tables.binary import decoding
from tsbench.datasets.tables.limits import check_complete, check_size
from tsbench.errors import DataError, some
from tsbench.progress import log

_STARTS = (b"0       ", b"\xffBIOSEMI")
#: An onset, perhaps a duration, and texts that each end in 0x14.
_ANNOTATION = re.compile(rb"([+-]\d+[.,]?\d*)(?:\x15(\d*[.,]?\d*))?\x14([^\0]*)")
_BEAT_WORDS = ("PVC", "VPC", "VES", "VEB", "PAC", "APC", "APB", "SVES", "SVEB")


def is_edf(path: Path) -> bool:
    """By its suffix or its first bytes, since recorders also use .rec and others."""
    with path.open("rb") as file:
        head = file.read(256)
    marked = head[:8] in _STARTS and not re.search(rb"[\r\n]", head)
    return marked or path.suffix.lower() in (".edf", ".bdf")


def edf_files(path: Path, annotator: str | None) -> list[Path]:
    """The recording, its WFDB annotation files (night.edf.atr), and its hypnogram as Sleep-EDF names it."""
    name = re.fullmatch(r"(.+).-PSG\.edf", path.name) if annotator is None else None
    hypnograms = sorted(path.parent.glob(f"{escape(name[1])}?-Hypnogram.edf"))[:1] if name else []
    return [path, *hypnograms, *annotation_files(path, annotator)]


def read_edf(path: Path, record: str, annotator: str | None = None) -> list[Channel]:
    channels, unscaled = [], []
    with decoding(path, "an EDF recording"):
        edf, onsets, marks, start = _decode(path)
        if not (signals := [signal for signal in edf.signals if signal.samples_per_data_record]):
            raise NoRecording(f"{path} holds annotations, and no signal.")
        fastest = max(signal.sampling_frequency for signal in signals)
        for other in edf_files(path, annotator)[1:]:
            marks += _marks_since(other, start) if other.suffix == ".edf" else read_marks([other], fastest)
        timing = cache(partial(_timing, path, onsets, edf.data_record_duration))  # for each rate
        for name, signal in zip(distinct_names([signal.label for signal in signals]), signals, strict=True):
            values, fs, times = np.array(signal.data), float(f"{signal.sampling_frequency:.14g}"), None
            if onsets is not None:
                positions, times = timing(signal.samples_per_data_record)
                values = placed(values, positions)
            annotations = None if annotator == "none" else at_rate(marks, fs, times)
            channels.append(Channel(record, name, fs, values, None, annotations, start, times))
            if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
                unscaled.append(name)
    if unscaled:
        log.info("%s: the header gives no scale for %s, so its values are raw counts.", path, some(unscaled))
    return channels


def _marks_since(path: Path, start: datetime | None) -> list[Mark]:
    """A hypnogram's marks count from its own start. Only the time of day is used, as dates get hidden."""
    _, _, marks, own = _decode(path)
    later = math.remainder((own - start).total_seconds(), 86400) if own and start else 0
    return [mark._replace(seconds=mark.seconds + later) for mark in marks]


def _decode(path: Path) -> tuple[Any, np.ndarray | None, list[Mark], datetime | None]:
    """edfio's view of the file, when its data records start if it is interrupted, its marks and its start."""
    import edfio

    with path.open("rb") as file:
        width = 3 if file.peek(1)[:1] == b"\xff" else 2  # bytes a sample
        check_size(path, path.stat().st_size // width)
        content = bytearray(path.stat().st_size)
        file.readinto(content)
    count = int(content[252:256].strip(b"\0"))
    end = 256 * (count + 1)
    content[:end] = content[:end].replace(b"\0", b" ")
    for numbers in (slice(244, 252), slice(256 + 104 * count, 256 + 136 * count)):  # the duration and scales
        content[numbers] = content[numbers].replace(b",", b".")
    digital = slice(256 + 120 * count, 256 + 136 * count)  # whole numbers, which some write as 2047.0
    content[digital] = b"".join(
        re.sub(rb"\.0* *$", b"", field).ljust(8) for field in re.findall(rb"(?s).{8}", content[digital])
    )
    counts = content[256 + 216 * count : 256 + 224 * count]
    sizes = [width * int(counts[8 * i : 8 * i + 8]) for i in range(count)]
    check_complete(
        path, needed := end + int(content[236:244]) * sum(sizes), "its header"
    )  # edfio takes a part
    if needed > end and content.count(0, needed) == len(content) - needed:
        del content[needed:]  # padding. Anything else is data that came after the header was last written
    records = (len(content) - end) // sum(sizes)
    blocks = np.frombuffer(content, np.uint8, records * sum(sizes), end).reshape(records, sum(sizes))
    written = [i for i in range(count) if content[257 + 16 * i : 271 + 16 * i] == b"DF Annotations"]
    onsets, marks = _annotations([blocks[:, sum(sizes[:i]) :][:, : sizes[i]] for i in written if sizes[i]])
    edf = (edfio.read_bdf if width == 3 else edfio.read_edf)(content, header_encoding="latin-1")
    interrupted = content[193:197] == b"DF+D" and len(onsets) == records
    first = onsets[0] if onsets else 0.0
    marks = [mark._replace(seconds=mark.seconds - first) for mark in marks]
    start = _start(content[:256].decode("latin-1"), first)
    return edf, np.array(onsets) - first if interrupted else None, marks, start


def _annotations(signals: list[np.ndarray]) -> tuple[list[float], list[Mark]]:
    """Each data record's onset, which is its first annotation, and the marks."""
    onsets, found = [], []
    for number, signal in enumerate(signals):
        for block in signal:
            # Nihon Kohden's recorders leave out the zero that ends the record's onset.
            lists = block.tobytes().replace(b"\x14\x14+", b"\x14\x14\0+")
            for place, (onset, duration, texts) in enumerate(_ANNOTATION.findall(lists)):
                seconds, lasts = (float(part.replace(b",", b".") or 0) for part in (onset, duration))
                onsets += [seconds] * (number == place == 0)
                found += [(seconds, lasts, _text(text)) for text in texts.split(b"\x14") if text.strip()]
    # A letter is a beat only among beats: R is also a stage of sleep, and L and R may be hands.
    instants = {text for _, lasts, text in found if not lasts}
    among_beats = instants & {"N", "V"} and not instants & {"W", "N1", "N2", "N3"}
    beats = {*_BEAT_WORDS, *(BEAT_SYMBOLS if among_beats else ())}
    return onsets, [Mark(at, text, not lasts and text in beats, "", lasts) for at, lasts, text in found]


def _text(raw: bytes) -> str:
    """EDF+ prescribes UTF-8, and some recorders write Latin-1."""
    text = raw.decode(errors="replace")
    return (raw.decode("latin-1") if "\ufffd" in text else text).strip()


def _start(header: str, onset: float) -> datetime | None:
    """Two digits stand for 1985 to 2084. EDF+ spells the year out, or hides the date behind an X."""
    with suppress(ValueError):
        fields = (int(header[i : i + 2].replace("yy", "0")) for i in (168, 171, 174, 176, 179, 182))
        day, month, year, hour, minute, second = fields
        year += 1900 if year >= 85 else 2000
        if spelled := re.match(r"Startdate \d\d-\w{3}-(\d{4})", header[88:168]):
            year = int(spelled[1])
        elif header[88:].startswith("Startdate X") and header[168:176] == "01.01.85":
            year = NO_DATE.year
        return datetime(year, month, day, hour, minute, second) + timedelta(seconds=onset)
    return None


def _timing(path: Path, onsets: Any, duration: float, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Each sample's position, with room for every pause, and `Channel.times`."""
    fs, waits = count / duration, np.diff(onsets) - duration
    if (waits < -duration / 2).any():
        raise DataError(f"{path} has data records that overlap in time. Export it again.")
    # Onsets are rounded to a millisecond or so, and a recording seldom resumes on a whole sample.
    skipped = np.where(waits > 0.002, np.maximum(1, np.rint(waits * fs)), 0)
    starts = np.cumulative_sum(skipped + count, include_initial=True)
    check_size(path, int(starts[-1]) + count)
    positions = (starts.astype(np.int64)[:, None] + np.arange(count)).ravel()
    seconds = np.maximum.accumulate((onsets[:, None] + np.arange(count) / fs).ravel())
    return positions, own_times(positions, seconds, fs)
