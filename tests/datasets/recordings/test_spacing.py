"""Jitter is not a gap, a pause is, and each sample keeps its row's time."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from tsbench.datasets.recordings.lookup import load_signals
from tsbench.datasets.recordings.signals import NO_DATE

N = 3000
EVEN = np.arange(N) / 100
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=N).round(3)
ROW = np.arange(N)


@pytest.fixture
def read(tmp_path):
    def read(stamps, name="time_s", **options):
        pd.DataFrame({name: stamps, "x": X[: len(stamps)]}).to_csv(tmp_path / "a.csv", index=False)
        return load_signals(tmp_path / "a.csv", **options).read("a")[0]

    return read


JITTER = {
    "the tick of Windows": np.floor(EVEN * 64) / 64,
    "a late stamp": EVEN + 0.01 * (ROW % 97 == 50),
    "an early stamp": EVEN - 0.01 * (ROW % 97 == 50),
    "noise": np.sort(EVEN + RANDOM.normal(0, 0.004, N)),
    "packets": (ROW // 25) / 4,
    "packets stamped row by row": (ROW // 50) / 2 + ROW % 50 * 1e-5,
    "a stall": np.where((ROW > 1000) & (ROW < 1200), 12, EVEN),
    "a wandering clock": np.cumsum(RANDOM.uniform(0.007, 0.013, N)),
    "steps with a long tail": np.cumsum(RANDOM.lognormal(0, 0.4, N)) / np.exp(0.08) / 100,
}


@pytest.mark.parametrize("kind", JITTER)
def test_jitter_is_no_gap(read, kind):
    channel = read(JITTER[kind])
    assert channel.fs == 100
    np.testing.assert_array_equal(channel.values, X)
    if kind != "packets":
        np.testing.assert_allclose(channel.times, JITTER[kind] - JITTER[kind][0], atol=1e-9)


@pytest.mark.parametrize("fs", [None, 100])
@pytest.mark.parametrize("kind", JITTER)
def test_a_pause_is_a_gap_among_any_jitter(read, kind, fs):
    stamps = JITTER[kind] + 550.003 * (ROW >= 2000)
    channel = read(stamps, fs=fs)
    valid = ~np.isnan(channel.values)
    assert (channel.fs, np.flatnonzero(np.diff(valid))[0], np.diff(valid).sum()) == (100, 1999, 2)
    assert (~valid).sum() == pytest.approx(55_000, rel=0.01)
    assert channel.times[valid][2000] == pytest.approx(stamps[2000] - stamps[0])


def test_single_lost_rows(read):
    kept = ROW % 40 != 7
    channel = read(EVEN[kept])
    assert (channel.fs, channel.times) == (100, None)
    np.testing.assert_array_equal(np.isnan(channel.values), ~kept)


def test_a_stamp_may_step_back(read):
    channel = read(EVEN - 0.025 * (ROW % 12 == 11))
    assert (channel.fs, len(channel.values), np.diff(channel.times).min()) == (100, N, 0)


def test_stamps_in_whole_seconds(read):
    channel = read(np.floor(EVEN + 0.4)[:1000])
    assert (channel.fs, len(channel.values)) == (100, 1000)
    assert channel.times[[60, 110, 160]] == pytest.approx([1, 1.5, 2])


START = datetime(2024, 3, 13, 23, 59, 50)
DATES = pd.date_range(START, periods=N, freq="10ms")
UNIX = 1_710_374_390 + EVEN
CLOCKS = {
    "seconds": (UNIX, START.replace(tzinfo=UTC)),
    "milliseconds": (np.rint(UNIX * 1e3).astype(int), START.replace(tzinfo=UTC)),
    "nanoseconds": (np.rint(UNIX * 1e3).astype(int) * 10**6, START.replace(tzinfo=UTC)),
    "zone": (DATES.strftime("%FT%T.%f+02:00"), START.replace(tzinfo=timezone(timedelta(hours=2)))),
    "day first": (DATES.strftime("%d/%m/%Y %T.%f"), START),
    "year first": (DATES.strftime("%Y/%m/%d %T.%f"), START),
    "time of day": (DATES.strftime("%T.%f"), datetime.combine(NO_DATE, START.time())),
    "day or month": (DATES[1000:].strftime("01/02/2024 %T.%f"), datetime(1900, 1, 1)),
    "day or month, until midnight": (
        DATES.strftime("%d/%m/%Y %T.%f").str.replace("1", "0", n=1),
        START.replace(day=3),
    ),
    "a colon before milliseconds": (DATES.strftime("%F %T:%f").str[:-3], START),
    "a comma before them": (DATES.strftime("%d.%m.%Y %T,%f"), START),
    "dots": (DATES[1000:].strftime("01.02.2024 %T.%f"), datetime(2024, 2, 1)),
    "elapsed": (EVEN, None),
}


@pytest.mark.parametrize("kind", CLOCKS)
def test_the_clock_time_is_kept(read, kind):
    stamps, start = CLOCKS[kind]
    channel = read(stamps, "timestamp")
    assert (channel.fs, channel.start_time, channel.times) == (100, start, None)


def test_a_date_and_a_time_in_a_column_each(tmp_path):
    table = pd.DataFrame({"Date": DATES.strftime("%F"), "Time": DATES.strftime("%T.%f"), "x": X})
    table.to_csv(tmp_path / "a.csv", index=False)
    (channel,) = load_signals(tmp_path / "a.csv").channels()
    assert (channel.fs, channel.start_time) == (100, START)


def test_a_count_since_booting_is_no_date(read):
    channel = read(1_700_000_000_000 + ROW * 10**7, "timestamp")
    assert (channel.fs, channel.start_time) == (None, None)


@pytest.mark.parametrize("fs", [51.2, 128, 250, 256, 360, 512, 1000 / 3])
def test_rounded_stamps_give_the_plain_rate(read, fs):
    channel = read((ROW[:600] / fs).round(3))
    assert channel.fs == (pytest.approx(fs, rel=1e-3) if fs == 1000 / 3 else fs)
    assert len(channel.values) == 600


def test_a_long_pause_is_counted_at_the_stated_rate(read):
    channel = read((ROW / 360 + 3600 * (ROW >= 1501)).round(3))
    assert (channel.fs, len(channel.values), channel.times) == (360, N + 3600 * 360, None)


@pytest.mark.parametrize("form", ["%H:%M:%S.%f", "%I:%M:%S.%f %p"])
@pytest.mark.parametrize(
    ("start", "hours"), [("23:59:10.3", 0), ("23:59:10.3", 25), ("17:00", 15), ("00:00", 47.96)]
)
def test_the_days_of_a_pause_come_from_the_dates(tmp_path, form, start, hours):
    steps = ROW + round(hours * 36_000) * (ROW >= 1500)
    times = pd.Timestamp(f"2024-03-01 {start}") + pd.to_timedelta(100 * steps, "ms")
    table = pd.DataFrame({"Date": times.strftime("%Y-%m-%d"), "Time": times.strftime(form), "x": X})
    for columns in [["Date", "Time", "x"]] + [["Time", "x"]] * (not hours):
        table[columns].to_csv(tmp_path / "a.csv", index=False)
        (channel,) = load_signals(tmp_path / "a.csv").read("a")
        assert channel.fs == 10 and np.flatnonzero(~np.isnan(channel.values)).tolist() == steps.tolist()


def test_elapsed_times_do_not_follow_the_dates(tmp_path):
    times = [f"00:{row // 60:02}:{row % 60:02}" for row in ROW]
    table = pd.DataFrame({"Date": np.where(ROW < 1000, "2024-03-01", "2024-03-02"), "Time": times, "x": X})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert len(load_signals(tmp_path / "a.csv").read("a")[0].values) == N


@pytest.mark.parametrize(("stop", "resume"), [(30_000, 60_000), (29_900, 60_033)])
def test_a_pause_among_stamps_in_whole_seconds_has_its_own_length(tmp_path, stop, resume):
    kept = np.r_[:stop, resume:90_000]
    stamps = pd.Timestamp("2024-03-01 10:00") + pd.to_timedelta(kept // 250, "s")
    pd.DataFrame({"time": stamps, "ecg": np.sin(kept / 9)}).to_csv(tmp_path / "a.csv", index=False)
    (channel,) = load_signals(tmp_path / "a.csv").channels()
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(channel.values)), kept)
