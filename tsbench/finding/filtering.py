"""Band-pass filtering of recordings, without a shift in time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tsbench.datasets.recordings.signals import Channel, Signals
from tsbench.errors import UsageError
from tsbench.storage.keys import code_digest
from tsbench.subsequence.windows import flat_runs, valid_runs

#: Of the Butterworth filter at each edge. Running it both ways doubles its slope.
ORDER = 2
#: A value that is held for this many seconds and samples is a dropout. It stays flat: the filter's ringing
#: would have a shape once it was normalised.
_HELD_SECONDS, _HELD_SAMPLES = 1, 16


@dataclass(frozen=True)
class Band:
    """In hertz. A `low` of 0 or an infinite `high` leaves that side open."""

    low: float
    high: float

    @classmethod
    def of(cls, given: Any) -> "Band | None":
        """From "0.7:40", "0.7:", ":40" or a pair with None for an open side. None is no filter."""
        if given is None:
            return None
        try:
            low, high = given.split(":") if isinstance(given, str) else given
            band = cls(float(low or 0), np.inf if high in (None, "") else float(high))
            if 0 <= band.low < band.high and band != cls(0, np.inf):
                return band
        except (TypeError, ValueError):
            pass
        raise UsageError(
            f"The filter must be a band in hertz, such as 0.7:40, or 0.7: or :40 for one side, not {given!r}."
        )

    def __str__(self) -> str:
        return f"{self.low:g}:{self.high:g}".removesuffix("inf")

    def apply(self, channel: Channel) -> Channel:
        """Each stretch between gaps is filtered alone. A channel too slow to hold the band is all invalid."""
        from scipy.signal import butter, sosfiltfilt

        fs, raw = channel.fs, channel.values
        if not fs:
            raise UsageError(
                f"The filter needs the sampling rate of {channel.record}:{channel.name}. "
                "Give it with --fs, or with --query-fs for a query file."
            )
        edges = {"highpass": self.low, "lowpass": self.high}
        sections = [
            butter(ORDER, at, kind, fs=fs, output="sos") for kind, at in edges.items() if 0 < at < fs / 2
        ]
        if self.low >= fs / 2:
            return replace(channel, values=np.full_like(raw, np.nan))
        if not sections:
            return channel
        held = np.zeros(len(raw), bool)
        for first, stop in flat_runs(raw, max(_HELD_SAMPLES, _HELD_SECONDS * fs)):
            held[first:stop] = np.isfinite(raw[first])
        values, cascade = np.where(held & (self.low > 0), 0, raw), np.vstack(sections)
        settling = int(3 * fs / (self.low or self.high))
        for first, stop in valid_runs(np.where(held, np.nan, raw)):
            run = raw[first:stop].astype(np.float64)
            values[first:stop] = sosfiltfilt(cascade, run, padtype="even", padlen=min(settling, len(run) - 1))
        return replace(channel, values=values)


def filtered(signals: Signals, band: Band | None) -> Signals:
    """The same recordings, filtered as they are read."""
    if band is None:
        return signals
    if signals.segment:
        raise UsageError(f"{signals.name} consists of separate segments, which cannot be filtered.")
    readers = {record: partial(_read, reader, band) for record, reader in signals.readers.items()}
    return replace(signals, readers=readers, options=(*signals.options, repr(band), code_digest(__name__)))


def _read(reader: Callable[[], list[Channel]], band: Band) -> list[Channel]:
    return [band.apply(channel) for channel in reader()]
