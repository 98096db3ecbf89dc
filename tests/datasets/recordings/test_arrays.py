"""Recordings in MATLAB, NumPy, WAV, Parquet and Excel files, DataFrames and wfdb's objects."""

import numpy as np
import pandas as pd
import pytest
import wfdb
from scipy.io import savemat, wavfile

from tsbench.datasets.recordings.lookup import load_signals, read_queries
from tsbench.errors import DataError, UsageError
from tsbench.storage.places import bundled

X = np.random.default_rng(0).normal(size=(300, 2)).round(4)
SECONDS = np.arange(300) / 250
DATES = pd.date_range("2024-03-01 10:00", periods=300, freq="4ms", tz="Europe/Berlin")
FRAME = pd.DataFrame(X, columns=["II", "V5"])


def channels(source, **options):
    return list(load_signals(source, **options).channels())


def check(found, names=("II", "V5"), fs=250):
    assert [(channel.name, channel.fs) for channel in found] == [(name, fs) for name in names]
    np.testing.assert_array_equal([channel.values for channel in found], X.T[: len(names)])


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"val": X.T, "Fs": 250}, "01"),
        ({"II": X[:, 0], "V5": X[:, 1:], "t": SECONDS, "peaks": [3, 90]}, ["II", "V5"]),
        ({"data": X, "labels": ["II", "V5"], "isi": 4, "isi_units": "ms"}, ["II", "V5"]),
    ],
)
def test_variables(tmp_path, suffix, variables, names):
    path = tmp_path / f"a{suffix}"
    savemat(path, variables) if suffix == ".mat" else np.savez(path, **variables)
    check(channels(path), names)


def test_a_variable_is_chosen_with_its_own_rate(tmp_path, caplog):
    path = tmp_path / "a.mat"
    savemat(path, {"belt": {"resp": X[:, 0], "fs": 250}, "chest": {"ecg": np.arange(900.0), "fs": 750}})
    assert [(channel.name, channel.fs) for channel in channels(path)] == [("ecg", 750)]
    assert "left out the shorter belt.resp. --variable" in caplog.text
    check(channels(path, variable="belt.resp"), ["resp"])
    with pytest.raises(UsageError, match=r"Did you mean 'belt\.resp'"):
        channels(path, variable="resp")


def test_wav(tmp_path):
    wavfile.write(path := tmp_path / "a.WAV", 250, X)
    check(channels(path), "01")
    path.write_bytes(path.read_bytes()[:-32])
    with pytest.raises(DataError, match="cannot be read as a WAV"):
        channels(path)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_axis(DATES),
        FRAME.set_axis(DATES - DATES[0]),
        FRAME.set_axis(pd.Index(SECONDS * 1000, name="time_ms")),
        FRAME.assign(when=DATES, day=DATES.normalize()),
    ],
    ids=["dates", "durations", "named", "column"],
)
def test_a_frame_has_its_time_in_the_index_or_a_column(tmp_path, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    dated = "when" in frame or frame.index.dtype.kind == "M"
    for found in (channels(frame), read_queries(frame), channels(tmp_path / "a.parquet")):
        check(found)
        assert found[0].start_time == (DATES[0] if dated else None)


def test_signals_in_rows(tmp_path):
    check(read_queries(pd.DataFrame(X.T)), "01", None)
    pd.DataFrame(X.T).add_prefix("t").to_parquet(tmp_path / "a.parquet")
    check(channels(tmp_path / "a.parquet"), "01", None)


def test_a_series_with_a_pause():
    (channel,) = channels(FRAME.set_axis(DATES)["II"].drop(DATES[100:150]))
    assert (channel.name, channel.fs, np.isnan(channel.values).sum()) == ("II", 250, 50)


def test_a_workbook(tmp_path):
    FRAME.set_axis(DATES.tz_localize(None).rename("time")).to_excel(tmp_path / "a.xlsx", startrow=1)
    check(found := channels(tmp_path / "a.xlsx"))
    assert str(found[0].start_time) == "2024-03-01 10:00:00"


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_the_objects_of_wfdb():
    path, (lead,) = str(bundled("data", "samples", "ecg-sample", "208")), channels("ecg-sample")
    for record in (
        wfdb.rdrecord(path),
        wfdb.rdrecord(path, physical=False, smooth_frames=False),
        [wfdb.read_record(path, layout="uniform", kind="digital")],
    ):
        for (found,) in (channels(record), read_queries(record)):
            assert (found.name, found.fs) == ("MLII", 360)
            np.testing.assert_array_equal(found.values, lead.values)
    assert load_signals(record).records == ("208",)
    check(channels(wfdb.Record(p_signal=X, fs=250, sig_name=["II", "V5"])))


def test_matlab_files_from_physionets_tools(tmp_path):
    savemat(tmp_path / "a.mat", {"tm": SECONDS, "II": X[:, 0]})
    check(channels(tmp_path / "a.mat"), ["II"])
    savemat(tmp_path / "b.mat", {"val": np.array([[5, -32768, 7]], np.int16)}, format="4")
    np.testing.assert_array_equal(channels(tmp_path / "b.mat")[0].values, [5, np.nan, 7])


def test_the_levels_of_an_index_give_times_and_subjects():
    paused = FRAME.set_axis(DATES).drop(DATES[100:200])
    lead, _ = channels(pd.concat({"a": paused}, names=["subject", "when"]))
    assert (lead.fs, np.flatnonzero(np.isnan(lead.values)).tolist()) == (250, list(range(100, 200)))
    for subjects in ("ab", (1, 2)):
        with pytest.raises(DataError, match="another recording starts here"):
            channels(pd.concat(dict.fromkeys(subjects, FRAME), names=["subject", None]))


@pytest.mark.parametrize(("name", "scale"), [("Time [s]", 1), ("t (ms)", 1000), ("seconds_elapsed", 1)])
def test_an_index_is_the_time_under_any_name_that_a_column_would_be(name, scale):
    kept = np.r_[:400, 600:1000]
    frame = pd.DataFrame({"ecg": np.sin(kept / 9)}, index=pd.Index(kept / 100 * scale, name=name))
    (channel,) = load_signals(frame).channels()
    assert channel.fs == 100
    np.testing.assert_array_equal(np.flatnonzero(~np.isnan(channel.values)), kept)
