"""Times as users type them, and the samples that they mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from numbers import Integral, Real

import numpy as np

from tsbench.datasets.recordings.signals import NO_DATE
from tsbench.errors import UsageError
from tsbench.finding.corpus import Corpus
from tsbench.progress import log
from tsbench.subsequence.windows import Windows

#: Samples, or a time such as "0.6s", "600ms", "20:21.6" or "1:20:21.6".
Duration = int | str
#: A duration from the start of a record, or a date and time by its clock.
Instant = Duration | datetime

_NUMBER = r"(\d{1,12}\.?\d*|\.\d+)"
_WITH_UNIT = re.compile(rf"{_NUMBER} *(ms|s|min|h)")
_ELAPSED = re.compile(rf"(?:(\d{{1,9}}):)?(\d{{1,9}}):{_NUMBER}")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}


def to_samples(duration: Duration, fs: float, what: str) -> int:
    """A number of samples from 0 up. A time needs the rate `fs`, and goes to the nearest sample."""
    amount = _amount(duration, what)
    if isinstance(amount, int):
        return amount
    _check_rate(fs, duration, what)
    return int(amount * fs + 0.5)


def sample_at(corpus: Corpus, channel: int, when: Instant, what: str) -> int:
    """The sample at this instant, by the rows' own times. It may lie outside the channel."""
    amount = _instant(when, what)
    if isinstance(amount, int):
        return amount
    _check_rate(corpus.rates[channel], when, what)
    seconds = amount if isinstance(amount, float) else _since_start(corpus, channel, amount)
    return int(corpus.sample_at(channel, seconds)) if seconds >= 0 else -1


def tell_elapsed(corpus: Corpus, channels: Iterable[int], when: Instant | None) -> None:
    """Warn of a time such as 23:00 if the clock of one of these channels shows it too, at another instant."""
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d\.?\d*))?", str(when).strip())):
        return
    for channel in (number for number in channels if corpus.start_times[number]):
        start = datetime.fromisoformat(corpus.start_times[channel])
        clock = start.replace(hour=int(match[1]), minute=int(match[2]), second=0, microsecond=0)
        seconds = ((clock - start).total_seconds() + float(match[3] or 0)) % 86_400
        if seconds < corpus.sizes[channel] / corpus.rates[channel] and seconds != _amount(when, "time"):
            dated = (start + timedelta(seconds=seconds)).isoformat()
            log.warning(
                f"{when} is taken as a time since the start of record {corpus.records[channel]}. For that "
                f"time of day, write {f'{seconds:.10g}s' if start.date() == NO_DATE else dated}."
            )
            return


@dataclass(frozen=True)
class Period:
    """The same part of every record. An end that is None is the record's own."""

    start: Instant | None = None
    end: Instant | None = None

    def __post_init__(self) -> None:
        for what, when in (("start", self.start), ("end", self.end)):
            if when is not None:
                _instant(when, what)

    def tell_elapsed(self, corpus: Corpus) -> None:
        for when in (self.start, self.end):
            tell_elapsed(corpus, range(len(corpus.sizes)), when)

    def bounds(self, corpus: Corpus, channel: int) -> tuple[int, int]:
        """The first id of the period in a channel, and its last + 1."""
        offset, size = int(corpus.offsets[channel]), int(corpus.sizes[channel])
        first = 0 if self.start is None else sample_at(corpus, channel, self.start, "start")
        stop = size if self.end is None else sample_at(corpus, channel, self.end, "end")
        first = min(max(first, 0), size)
        return offset + first, offset + min(max(stop, first), size)

    def _cut(self, corpus: Corpus, spans: np.ndarray, length: int) -> np.ndarray:
        """Of some spans of ids, the parts from which `length` samples lie within the period."""
        channels, which = np.unique(corpus.channel_of(spans[:, 0]), return_inverse=True)
        first, stop = np.array([self.bounds(corpus, c) for c in channels], np.int64).reshape(-1, 2)[which].T
        spans = np.c_[np.maximum(spans[:, 0], first), np.minimum(spans[:, 1], stop - length + 1)]
        return spans[spans[:, 0] < spans[:, 1]]

    def runs(self, corpus: Corpus, channels: Sequence[int] | np.ndarray) -> np.ndarray:
        """The stretches of valid samples that these channels have in the period."""
        return self._cut(corpus, corpus.runs[np.isin(corpus.channel_of(corpus.runs[:, 0]), channels)], 1)

    def narrow(self, corpus: Corpus, windows: Windows) -> Windows:
        """The windows that lie wholly within the period. It is an error if there is none."""
        if self.start is None and self.end is None:
            return windows
        spans = self._cut(corpus, windows.spans, windows.length)
        if not len(spans):
            raise UsageError(
                f"No window of {windows.length:,} samples lies between {self.start or 'the start'} and "
                f"{self.end or 'the end'}. Times count from a record's start, and a plain number is a sample."
            )
        return replace(windows, spans=spans)


def _amount(duration: object, what: str) -> int | float:
    """Samples as an int, or seconds as a float."""
    whole = isinstance(duration, Integral) or (isinstance(duration, Real) and float(duration).is_integer())
    text = f"{duration:.0f}" if whole else str(duration).strip().lower()
    if re.fullmatch(r"\d{1,15}", text):
        return int(text)
    if match := _WITH_UNIT.fullmatch(text):
        return float(match[1]) * _SECONDS[match[2]]
    if match := _ELAPSED.fullmatch(text):
        return int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3])
    raise UsageError(
        f"The {what} must be a whole number of samples (216) or a time (0.6s, 20:21.6), not {duration!r}."
    )


def _instant(when: Instant, what: str) -> int | float | datetime:
    if not re.match(r"\s*\d{4}-\d\d-\d\d", str(when)):
        return _amount(when, what)
    try:
        return datetime.fromisoformat(str(when).strip())
    except ValueError:
        raise UsageError(f"The {what} {when!r} is not a date and time such as 2024-03-01T14:30.") from None


def _since_start(corpus: Corpus, channel: int, clock: datetime) -> float:
    """A clock time without a zone is in the record's own."""
    start = corpus.channel(channel).start_time
    if start is None or start.date() == NO_DATE or (clock.tzinfo and not start.tzinfo):
        lacking = "time zone" if start and start.date() != NO_DATE else "date"
        raise UsageError(
            f"Record {corpus.records[channel]} carries no {lacking}, so {clock} cannot be placed in it. "
            "Give the time since its start, such as 90min."
        )
    return (clock.replace(tzinfo=clock.tzinfo or start.tzinfo) - start).total_seconds()


def _check_rate(fs: float, time: object, what: str) -> None:
    if np.isnan(fs):
        raise UsageError(
            f"The {what} {time} is a time, but the sampling rate is unknown. "
            "Give the rate (--fs for recordings, --query-fs for a query file), or count in samples."
        )
