"""Signals and queries in text, `.npy` files and arrays."""

import numpy as np
import pandas as pd
import pytest

from tsbench.datasets.recordings.lookup import load_signals, read_queries
from tsbench.errors import DataError, UsageError

N = 300
X = np.random.default_rng(0).normal(size=(N, 2)).round(4)
SECONDS = np.arange(N) / 360


def timed(name="time", ticks=None, **options):
    ticks = SECONDS.round(3) if ticks is None else ticks
    table = pd.DataFrame({name: ticks, "MLII": X[:, 0], "V5": X[:, 1]})
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def dates(form):
    return pd.date_range("2024-03-13 23:58", periods=N, freq="s").strftime(form)


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def channels(source, **options):
    return list(load_signals(source, **options).channels())


FORMS = {
    "seconds": (timed(), 360),
    "exact seconds": (timed(ticks=SECONDS), 360),
    "milliseconds": (timed("Time (ms)", (1000 * SECONDS).round()), 360),
    "t_ms": (timed("t_ms", 4 * np.arange(N)), 250),
    "epoch seconds": (timed("timestamp", 1.7e9 + SECONDS), 360),
    "units row": (timed(ticks=1000 * SECONDS).replace("\n", "\nms,mV,mV\n", 1), 360),
    "clock": (timed("Elapsed time", [f"0:{s:06.3f}" for s in SECONDS], sep="\t"), 360),
    "rdsamp -c": (timed("'Elapsed time'", [f"'0:{s:06.3f}'" for s in SECONDS]), 360),
    "clock past midnight": (timed(ticks=dates("%H:%M:%S")), 1),
    "ISO dates": (timed(ticks=dates("%Y-%m-%dT%H:%M:%SZ")), 1),
    "day first": (timed(ticks=dates("%d.%m.%Y %H:%M:%S")), 1),
    "month by name": (timed(ticks=dates("%d %b %Y %H:%M:%S")), 1),
    "remarks below": (timed(ticks=dates("%H:%M:%S")) + "# stopped: battery\n```\n", 1),
    "timedelta": (timed(ticks=pd.to_timedelta(4 * np.arange(N), "ms")), 250),
    "decimal comma": (timed(sep=";", decimal=","), 360),
    "title": ("Holter export\nSampling rate,360\n\n" + timed(), 360),
    "settings over a clock": ("Rate,360\n\n" + timed(ticks=dates("%H:%M:%S")), 1),
    "a date for a title": ("2024-03-13 10:00\n" + timed(), 360),
    "a counter that wraps, no header": (timed(ticks=np.arange(N) % 16, header=False), None),
    "blank rows": (timed().replace("\n", "\n,,\n\n", 5), 360),
    "index and time": (timed(index=True), 360),
    "notes": (timed().replace("\n", ",note\n"), 360),
    "numeric labels": (timed().replace("\n", ",1\n").replace("V5,1", "V5,label"), 360),
    "sample numbers": (timed("sample #", np.arange(N)), None),
    "a counter that wraps": (timed("Sample Index", np.arange(N) % 256), None),
    "time without a unit": (timed(ticks=4 * np.arange(N)), None),
    "hours or minutes": (timed(ticks=[f"{i // 60}:{i % 60:02}" for i in range(N)]), None),
    "spreadsheet dates": (timed(ticks=45364 + np.arange(N) / 86400), 1),
    "time by another name": (timed("Zeit"), 360),
    "an even ramp by any name": (timed("x"), None),
    "no header": (timed(header=False), None),
    "coarse time, no header": (timed(ticks=SECONDS.round(2), header=False, sep=" "), None),
    "a spacer under a title": ("Export,,\n,,\n" + timed(header=False), None),
    "index, no header": (timed(ticks=np.arange(N), header=False), None),
    "pandas defaults": (pd.DataFrame(X).to_csv(), None),
    "pandas column numbers": (pd.DataFrame(X).to_csv(index=False), None),
    "one a row": (pd.DataFrame(X.T).to_csv(index=False, header=False), None),
    "one a row, pandas defaults": (pd.DataFrame(X.T).to_csv(), None),
    "one a row, under the time": (pd.DataFrame([SECONDS, *X.T]).to_csv(index=False, header=False), None),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_signals_and_never_the_time(write, form):
    text, fs = FORMS[form]
    for found in (channels(write(text)), read_queries(write(text))):
        np.testing.assert_array_equal([channel.values for channel in found], X.T)
        assert [channel.fs for channel in found] == [fs, fs]
        assert [channel.name for channel in found] == (["MLII", "V5"] if "MLII" in text else ["0", "1"])


@pytest.mark.parametrize("top", ["", "ECG lead II\n", 'Export\n""\nECG\n(mV)\n', "# exported\n", "ECG\n-\n"])
@pytest.mark.parametrize("mark", ".,")
def test_one_column(write, top, mark):
    (channel,) = channels(write(top + "\n".join(map(str, X[:, 0])).replace(".", mark)))
    np.testing.assert_array_equal(channel.values, X[:, 0])


def test_two_columns_of_whole_numbers_are_not_decimal_commas(write):
    counts = (1000 + 50 * X).astype(int)
    found = channels(write(pd.DataFrame(counts).to_csv(index=False, header=False)))
    np.testing.assert_array_equal([channel.values for channel in found], counts.T)


def test_a_rate_on_the_first_line_is_a_sample_unless_skipped(write):
    path = write("360\n995\n996\n994\n")
    assert channels(path)[0].values.tolist() == [360, 995, 996, 994]
    (channel,) = channels(path, skip_rows=1, fs=360)
    assert (channel.values.tolist(), channel.fs) == ([995, 996, 994], 360)


def test_a_ramp_is_a_signal_when_there_is_no_other(write):
    assert channels(write("\n".join(map(str, range(12)))))[0].values.tolist() == list(range(12))
    assert read_queries(write("0,1,2,3\n"))[0].values.tolist() == [0, 1, 2, 3]
    (channel,) = channels(write("time,x\n" + "".join(f"{i / 10},{i}\n" for i in range(12))))
    assert (channel.name, channel.fs) == ("x", 10)


@pytest.mark.parametrize("name", ["T", "sample", "target", "perfusion index"])
def test_a_signal_is_not_dropped_for_its_name(write, name):
    assert [channel.name for channel in channels(write(timed().replace("V5", name)))] == ["MLII", name]


def test_missing_samples_keep_their_place(write):
    holed = X.copy()
    holed[[0, 7]] = np.nan
    for columns in (1, 2):
        text = pd.DataFrame(holed[:, :columns], columns=["a", "b"][:columns]).to_csv(index=False)
        np.testing.assert_array_equal(channels(write(text))[0].values, holed[:, 0])


def test_a_jump_in_time_becomes_invalid_samples(write):
    lines = timed().splitlines()
    first, _ = channels(write("\n".join(lines[:101] + lines[121:])))
    assert first.fs == 360
    np.testing.assert_array_equal(first.values, np.where(np.isin(range(N), range(100, 120)), np.nan, X[:, 0]))


@pytest.mark.parametrize("name", ["time", "time_s"])
def test_a_given_rate_always_wins(write, caplog, name):
    first, _ = channels(write(timed(name)), fs=250)
    assert (first.fs, first.times) == (250, None)
    assert "its own rate is 360 Hz" in caplog.text


UNEVEN = np.cumsum(np.random.default_rng(1).exponential(size=N) ** 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (timed(ticks=SECONDS % 0.5), "line 182, column 'time': time runs backwards"),
        (timed(ticks=UNEVEN), r"line \d+, column 'time': the rows are not evenly spaced"),
        (timed().replace("0.003,", ",", 1), "line 3, column 'time': the time is missing"),
        (timed().replace("0.6404", "ERR", 1), "line 3, column 'MLII': 'ERR' is not a number"),
        (timed().replace("0.6404", "-inf", 1), "line 3, column 'MLII': the value is infinite"),
        (timed().replace("0.6404,", "", 1), "line 3: the row has 2 cells, and most have 3"),
        (timed().replace("\n", " mV\n").replace("V5 mV", "V5"), "line 2, column 'V5'.* is not a number"),
        (timed(ticks=np.append(SECONDS[:-1], 1e9)), "with the gaps in its time, needs room"),
        ("time,ecg\n0,000,1,5\n0,004,2,5\n0,008,1,25\n", "line 1 names 2 columns, but the rows below have 4"),
        ("ECG\nabout 1.5\n2.5\n3.5\n1.5\n2.5\n", "line 2, column 'ECG': 'about 1.5' is not a number"),
        ("ECG\n0.5\n" + "(1.5)\n" * 9, r"line 3, column 0.*'\(1.5\)' is not a number"),
        ("72,5\n71,5\n73,2\n", "line 1: '72,5' may be one number with a decimal comma"),
        ("0,1,2\n995,990,7\n980,970,6\n985,975,8\n", "line 1: 0, 1, 2 may be column numbers or data"),
        (timed(ticks=UNEVEN, header=False), "line 1, column 0.*it only rises, but unevenly"),
        (timed("subject", ["a"] * 100 + ["b"] * 200), "line 102, column 'subject': another recording"),
        (timed("id", [7] * 100 + [8] * 200), "line 102, column 'id': another recording"),
        (timed().replace("0.1257,-0.1321", "ERR,ERR", 1), "line 2, column 'MLII': 'ERR' is not a number"),
        (timed(ticks=dates("%H:%M:%S")).replace("0.1257,-0.1321", "ERR,ERR", 1), "line 2, column 'MLII'"),
        ('ECG\n995\n"1,011"\n"1,002"\n990\n"1,020"\n', "line 3: the mark in '1,011' may stand for decimals"),
        ("a;b\n995;1.011\n1.002;990\n", "line 2: the mark in '1.011' may stand for decimals"),
        (timed("sensor", ["acc", "gyro"] * 150), "line 3, column 'sensor': another recording"),
        ("time\n0.1\n0.2\n0.3\n", "has no signal"),
    ],
    ids=lambda value: "" if "\n" in value else value[-30:],
)
def test_a_bad_file_is_named(write, text, message):
    with pytest.raises(DataError, match=f"a.csv.*{message}"):
        channels(write(text))


def test_a_given_rate_takes_uneven_rows_as_even(write):
    ticks = np.cumsum(np.repeat([0.01, 0.03], N // 2))
    with pytest.raises(DataError, match=r"not evenly spaced in time.*--fs"):
        channels(write(timed(ticks=ticks)))
    np.testing.assert_array_equal(channels(write(timed(ticks=ticks)), fs=50)[0].values, X[:, 0])


def test_a_rising_signal_is_no_time(write):
    rising = np.cumsum(1 + 0.1 * X[:, 1])
    for table in ({"speed": X[:, 0], "odometer": rising}, {"odometer": rising, "speed": X[:, 0]}):
        for source in (write(pd.DataFrame(table).to_csv(index=False)), pd.DataFrame(table)):
            assert [channel.name for channel in channels(source)] == list(table)


def test_rows_stay_signals_whatever_is_stated_of_the_time(write):
    path = write(pd.DataFrame([SECONDS, *X.T]).to_csv(index=False, header=False))
    assert [channel.fs for channel in channels(path, time_column=0)] == [360] * 2
    assert [channel.fs for channel in channels(path, time_column="none")] == [None] * 3


def test_a_time_that_counts_samples_is_not_taken_for_milliseconds(write):
    first, _ = channels(write(timed(ticks=np.arange(N))), fs=720)
    assert (first.fs, first.times) == (720, None)


def test_an_array_has_a_time_only_if_it_is_stated(tmp_path):
    np.save(tmp_path / "a.npy", matrix := np.column_stack([SECONDS, X]))
    for source in (matrix, tmp_path / "a.npy"):
        assert [channel.fs for channel in channels(source)] == [None] * 3
        assert [channel.fs for channel in channels(source, time_column=0)] == [360] * 2


def test_what_is_stated_settles_two_readings(write):
    def values(text, **options):
        return [channel.values.tolist() for channel in channels(write(text), **options)]

    assert values("72,5\n71,5\n73,2\n", decimal="comma") == [[72.5, 71.5, 73.2]]
    assert values("72,5\n71,5\n73,2\n", separator=",") == [[72, 71, 73], [5, 5, 2]]
    assert values("a;b\n995;1.011\n1.002;990\n", decimal=".") == [[995, 1.002], [1.011, 990]]
    assert values("a:b\n1,5:2\n0,5:1\n", separator=":") == [[1.5, 0.5], [2, 1]]
    assert len(values(timed(ticks=UNEVEN, header=False), time_column="none")) == 3
    assert values(timed(ticks=SECONDS % 0.5), time_column="None") == X.T.tolist()
    for column in ("Stamp", 0, "-3"):
        assert channels(write(timed("stamp")), time_column=column)[0].fs == 360
    with pytest.raises(UsageError, match="Did you mean 'stamp'"):
        channels(write(timed("stamp")), time_column="stmp")
    with pytest.raises(DataError, match="Pass --query-decimal comma"):
        read_queries(write("72,5\n71,5\n73,2\n"))


def test_one_line_says_what_was_done(write, caplog):
    caplog.set_level("INFO", "tsbench")
    table = pd.DataFrame({"time": SECONDS, "II": X[:, 0], "site": "arm", "hr": np.nan, "label": "rest"})
    table.loc[::100, "hr"], table.loc[200:, "label"] = 72, "walk"
    (channel,) = channels(write(table.to_csv(index=False)))
    (line,) = caplog.messages
    assert line.endswith("a.csv: times from column 'time'; 360 Hz by its times; left out site, hr.")
    marks = channel.annotations
    assert [marks.samples.tolist(), marks.durations.tolist()] == [[0, 200], [200, 100]]
    assert (marks.symbols.tolist(), channel.beats) == (["rest", "walk"], None)


WALKS = np.random.default_rng(2).normal(size=(40, 100)).cumsum(axis=1).round(3)


@pytest.mark.parametrize("rows", [True, False])
def test_many_queries_lie_either_way(write, rows):
    matrix = WALKS if rows else WALKS.T
    path = write(pd.DataFrame(matrix).to_csv(index=False, header=False))
    np.testing.assert_array_equal([query.values for query in read_queries(path)], WALKS)


def test_a_label_before_each_query_is_not_a_value(write):
    path = write(pd.DataFrame(WALKS, index=[1, -1] * 20).to_csv(header=False))
    np.testing.assert_array_equal([query.values for query in read_queries(path)], WALKS)


def test_more_queries_than_samples(write, tmp_path):
    short = WALKS[:, :20]
    with pytest.raises(DataError, match="either may be the signals"):
        read_queries(write(pd.DataFrame(short).to_csv(index=False, header=False)))
    named = read_queries(write(pd.DataFrame(short).rename(index="q{}".format).to_csv(header=False)))
    assert named[39].name == "q39"
    np.save(tmp_path / "q.npy", short)
    for found in (named, read_queries(tmp_path / "q.npy"), read_queries(short)):
        np.testing.assert_array_equal([query.values for query in found], short)


def test_queries_of_different_lengths(write):
    pieces = [X[:30, 0], X[:20, 1], X[40:65, 0]]
    ragged = "\n".join(",".join(map(str, piece)) for piece in pieces)
    padded = pd.DataFrame(dict(zip("abc", map(pd.Series, pieces), strict=True))).to_csv(index=False)
    for source in (write(ragged), write(padded, "b.csv"), pieces):
        assert [query.values.tolist() for query in read_queries(source)] == [p.tolist() for p in pieces]


@pytest.mark.parametrize("matrix", [X, X.T], ids=["tall", "wide"])
def test_npy_and_arrays(tmp_path, matrix):
    np.save(tmp_path / "a.npy", matrix)
    for source in (tmp_path / "a.npy", matrix):
        np.testing.assert_array_equal([channel.values for channel in channels(source)], X.T)


def test_a_data_frame_keeps_its_names_and_rate():
    found = channels(pd.DataFrame({"time_s": SECONDS, "II": X[:, 0], "note": "ok"}))
    assert [(channel.name, channel.fs) for channel in found] == [("II", 360)]


def test_lists_masks_and_integers():
    signals = load_signals(
        [np.array([200, -200], np.int16), np.ma.array([1.0, 2], mask=[0, 1]), [3, 4]], fs=2
    )
    assert signals.records == ("0", "1", "2")
    np.testing.assert_array_equal([c.values for c in signals.channels()], [[200, -200], [1, np.nan], [3, 4]])


def test_changing_an_array_changes_only_later_signals():
    values = X[:, 0].copy()
    before = load_signals(values)
    values[0] = before.read("0")[0].values[0] = 9
    assert before.read("0")[0].values[0] == X[0, 0]
    assert before.checksum != load_signals(values).checksum


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros(0), "shape"),
        (np.array([1j]), "real numbers"),
        (np.array(["a"]), "real numbers"),
        (np.array([1, np.inf]), r"infinite value at \[1\]"),
        (np.array([{}], object), "numbers"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    for source in (array, tmp_path / "a.npy"):
        with pytest.raises(DataError, match=message):
            channels(source)


def test_a_truncated_npy(tmp_path):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-8])
    with pytest.raises(DataError, match=r"a\.npy cannot be read as a"):
        channels(tmp_path / "a.npy")


@pytest.mark.parametrize("options", [{"fs": 0}, {"fs": np.nan}, {"fs": "360"}, {"skip_rows": -1}])
def test_bad_options(options):
    with pytest.raises(UsageError):
        load_signals(X, **options)


def test_the_zero_above_an_unnamed_series_is_not_taken_for_a_sample(write):
    wave = np.sin(np.arange(50) / 9)
    with pytest.raises(DataError, match=r"line 1: this 0 may be a sample"):
        channels(write(pd.Series(wave + 2).to_csv(index=False)))
    (channel,) = channels(write("\n".join(f"{value:g}" for value in wave)))
    np.testing.assert_allclose(channel.values, wave, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("seconds_elapsed", SECONDS), ("PacketCounter", np.arange(N) % 64), ("Marker0", np.arange(N) // 299)],
)
def test_a_second_clock_a_counter_and_a_marker_are_no_signals(write, name, cells):
    table = pd.DataFrame({"time": 17 * 10**17 + np.arange(N) * 10**7, name: cells, "z": X[:, 0]})
    assert [(c.name, c.fs) for c in channels(write(table.to_csv(index=False)))] == [("z", 100)]


def test_short_rows_at_the_top_are_not_taken_for_titles(write):
    lines = [f"{when},70" + ",12" * (i > 20) for i, when in enumerate(dates("%FT%T"))]
    with pytest.raises(DataError, match="line 2: the row has 2 cells, and most have 3"):
        channels(write("\n".join(["time,hr,hrv", *lines])))


def test_minutes_and_seconds_start_again_on_the_hour(write):
    first, _ = channels(write(timed(ticks=dates("%M:%S.0"))))
    assert (first.fs, len(first.values)) == (1, N)


@pytest.mark.parametrize("values", [X[:, 0], (1000 + 50 * X[:, 0]).astype(int)], ids=["fractions", "counts"])
def test_a_first_sample_that_looks_like_a_rate_is_pointed_out(write, values, caplog):
    text = "\n".join(map(str, values))
    for path, options in ((write(text), {}), (write(f"250\n{text}", "b.csv"), {"skip_rows": 1})):
        assert channels(path, **options)[0].values.tolist() == values.tolist()
    assert not caplog.messages
    assert channels(write(f"ECG\n250\n{text}"))[0].values[0] == 250
    assert "line 2: this 250 is read as a sample" in caplog.text and "--skip-rows 2" in caplog.text


@pytest.mark.parametrize(("turn", "gaps"), [(64, [63, 64, 100]), (50, [])])
def test_a_packet_counter_shows_lost_rows(write, turn, gaps):
    table = pd.DataFrame({"PacketCounter": np.arange(N) % turn, "z": X[:, 0]}).drop([63, 64, 100])
    (channel,) = channels(write(table.to_csv(index=False)), fs=100)
    assert np.flatnonzero(np.isnan(channel.values)).tolist() == gaps
    assert channel.values[~np.isnan(channel.values)].tolist() == table["z"].tolist()


@pytest.mark.parametrize(("matrix", "in_row"), [(X, False), (X.T, True)])
def test_a_query_knows_which_way_it_lay(write, tmp_path, matrix, in_row):
    np.save(tmp_path / "q.npy", matrix), np.savez(tmp_path / "q.npz", q=matrix)
    text = write(pd.DataFrame(matrix).to_csv(index=False, header=False))
    for source in (text, tmp_path / "q.npy", tmp_path / "q.npz"):
        assert [query.in_row for query in read_queries(source)] == [in_row] * 2


def test_an_option_for_queries_is_not_ignored_for_recordings():
    with pytest.raises(UsageError, match="Unknown option 'query_fs'"):
        load_signals(X, query_fs=360)


@pytest.mark.parametrize(("name", "count", "gain"), [("208", 400, 300), ("beat", 20, 1), ("slow", 400, 100)])
def test_a_name_above_one_column_is_pointed_out(write, name, count, gain, caplog):
    text = "\n".join(f"{gain * np.cos(i / 5):.0f}" for i in range(count))
    assert len(channels(write(text, f"{name}.csv"))[0].values) == count and not caplog.messages
    channels(write(f"208\n{text}", f"{name}.csv"))
    assert "line 1: this 208 is read as a sample" in caplog.text
