"""The ways to give a query, and to say where and how to search."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import wfdb
from made_recordings import heart, signals_of, walk

import tsbench
from tsbench import UsageError
from tsbench.datasets.recordings.signals import Annotations, Channel


def events(data, query, **options):
    return sorted(tsbench.find(data, query, **{"length": "0.6s"} | options)["event"])


def test_an_annotation_stands_for_all_its_shapes():
    marks = Annotations.of(np.arange(1, 13) * 100, list("NVVVVVVVVVVN"), True)
    table = tsbench.find(signals_of(heart("NVVVVVVVVWVN", annotations=marks)), "@V", length=60)
    assert (sorted(table["event"]), set(table["example"])) == (list(range(200, 1200, 100)), {"V"})


def test_an_annotation_that_is_a_number_or_words():
    data = signals_of(heart("NVNV", annotations=Annotations.of([100, 200], ["769", "wide beat"])))
    assert events(data, "@label:769") == [100, 300]
    assert events(data, "PVC=@wide beat") == [200, 400]


def test_named_files_and_arrays(tmp_path):
    lead = heart("NVNV", annotated=False)
    np.savetxt(tmp_path / "v=1.csv", lead.values[170:230])
    np.savetxt(tmp_path / "n@1.csv", np.c_[lead.values[70:130], lead.values[280:340]])
    data, options = signals_of(lead), {"query_fs": 100, "length": None}
    assert events(data, [f"V={tmp_path}/v=1.csv", f"N={tmp_path}/n@1.csv"], **options) == [100, 200, 300, 400]
    assert events(data, {"V": lead.values[170:230], "N": "@70"}, query_fs=100) == [100, 200, 300, 400]
    assert set(tsbench.find(data, f"{tmp_path}/v=1.csv", **options)["example"]) == {""}


def test_a_record_with_an_equals_sign_is_not_a_name():
    data = signals_of(heart("NVNV", "dose=5"), heart("NN", "5"))
    assert tsbench.find(data, "dose=5@170", length=60, top=1).loc[0, ["event", "example"]].tolist() == [
        400,
        "",
    ]
    assert events(data, "V=dose=5@170") == [200, 400]


def test_the_anchor_can_be_set():
    assert events(signals_of(heart("NVNV")), "V=@170", anchor="0.1s") == [180, 380]
    assert events(signals_of(heart("NVNV")), "@V", anchor=10) == [200, 400]


def test_an_array_of_channels_is_not_many_queries():
    values = np.c_[walk(0), walk(1)]
    for query in (values[:216], values[:216].tolist(), [values[:216]], {"V": values[:216]}):
        assert tsbench.find(values, query, top=1)[["channel", "start"]].to_numpy().tolist() == [["0+1", 0]]
    assert tsbench.find(values, values[:216].T, top=1)["channel"].tolist() == ["0", "1"]
    assert len(tsbench.find(values, list(values[:80, 0].reshape(10, 8)), top=1)) == 10


def test_a_file_or_a_bare_frame_is_as_its_array(tmp_path):
    values = np.c_[walk(0), walk(1)]
    np.savetxt(tmp_path / "tall.csv", values[:216], delimiter=",")
    np.save(tmp_path / "tall.npy", values[:216])
    np.savetxt(tmp_path / "wide.csv", values[:216].T, delimiter=",")

    def channels(query, data=values, **options):
        return tsbench.find(data, query, top=1, **options)["channel"].tolist()

    for query in (tmp_path / "tall.csv", tmp_path / "tall.npy", pd.DataFrame(values[:216])):
        assert channels(query) == ["0+1"]
    assert channels(tmp_path / "wide.csv") == channels(tmp_path / "tall.csv", channels="all") == ["0", "1"]
    assert channels([pd.Series(row) for row in values[:216].T]) == ["0", "1"]
    assert channels(tmp_path / "tall.csv", values[:, 0]) == ["0", "0"]


def test_a_time_that_the_clock_shows_too(caplog):
    data = signals_of(heart("NVNV", start_time=datetime(2024, 3, 1, 23, 59, 58)))
    assert events(data, "N=@0:00.7") == [100, 300] and "time of day" not in caplog.text
    assert events(data, "N=@70", start="0:00:01") == [300]
    assert "For that time of day, write 2024-03-02T00:00:01" in caplog.text


def test_frames_and_wfdb_records_as_data_and_as_query():
    values = np.c_[walk(0), walk(1)]
    frame = pd.DataFrame(values, pd.date_range("2024-03-01", periods=3000, freq="10ms"), ["II", "V1"])
    record = wfdb.Record(
        record_name="r", fs=100, n_sig=2, sig_len=3000, p_signal=values, sig_name=["II", "V1"]
    )
    piece = wfdb.Record(
        record_name="q", fs=100, n_sig=1, sig_len=60, p_signal=values[500:560, 1:], sig_name=["V1"]
    )
    for data in (frame, record):
        for query in (piece, frame[["V1"]][500:560], frame["V1"][500:560]):
            assert tsbench.find(data, query, top=1).loc[0, ["channel", "time_s"]].tolist() == ["V1", 5]
    assert tsbench.find(frame, piece, anchor=0)["clock_time"][0] == "2024-03-01T00:00:05.000"


def test_patterns_choose_records_and_the_skipped_are_named(caplog):
    data = signals_of(
        *(heart("NV", name) for name in ("als1", "ALS2", "park1", "a[1]")), heart("NV", "als3", "V5")
    )

    def searched(records):
        return set(tsbench.find(data, "V=park1@170", length=60, records=records)["record"])

    assert searched(["p???1", "a[1]"]) == {"park1", "a[1]"}
    assert "Skipped" not in caplog.text
    assert searched("als*") == {"als1", "ALS2"}
    assert "Skipped 1 record without a channel II: als3" in caplog.text


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    ("start", "end"),
    [
        (170, 330),
        ("1.7s", "0:03.3"),
        ("2024-03-01T22:30:01.7", datetime(2024, 3, 1, 22, 30, 4, 290_000, UTC)),
    ],
)
def test_only_windows_within_the_period(start, end, index):
    data = signals_of(heart("NNNNN", start_time=datetime(2024, 3, 1, 22, 30, tzinfo=UTC)))
    assert events(data, "N=@70", start=start, end=end, index=index) == [200, 300]


def test_times_are_those_of_the_rows():
    times = np.arange(500) / 100 + np.linspace(0, 1, 500) ** 2
    data = signals_of(heart("NVNV", times=times, start_time=datetime(2024, 3, 1)))
    row = tsbench.find(data, f"@{times[170]:.3f}s", length=60, top=1).iloc[0]
    assert row[["start", "time_s", "event_s"]].tolist() == [370, times[370], times[400]]
    assert row["clock_time"] == f"2024-03-01T00:00:{times[400]:06.3f}"


def test_annotations_of_every_kind():
    marks = Annotations.of(
        *zip(
            (0, "Sleep stage W", False, "", 250),
            (250, "Sleep stage R", False, "", 350),
            (50, "+", False, "(N", 0),
            (100, "N", True, "", 0),
            (200, "PVC", False, "", 10),
            (290, "+", False, "(VFL", 0),
            (300, "!", False, "", 0),
            (395, "N", True, "", 0),
            (400, "~", False, "", 0),
            strict=True,
        )
    )
    data = signals_of(heart("NNNN", annotations=marks), heart("N", "next", annotated=False))
    table = tsbench.find(data, "e=r@70", length=60).sort_values(["record", "event"])
    assert table[["label", "annotations"]].to_numpy().tolist() == [
        ["", ""],
        ["N", "Sleep stage W; (N"],
        ["PVC", "Sleep stage W; (N"],
        ["!", "(N; Sleep stage R; (VFL"],
        ["N", "Sleep stage R; (VFL; ~"],
    ]


def test_a_beat_beside_the_only_marked_one_has_no_label():
    data = signals_of(heart("NVN", annotations=Annotations.of([200], "PVC", True)))
    assert tsbench.find(data, "N=@40", length=120)["label"].tolist() == ["", ""]


def test_a_flat_window_correlates_with_nothing():
    values = np.r_[np.zeros(200), walk(0, 60)]
    table = tsbench.find(values, walk(1, 20), radius=99, exclusion=0)
    assert sorted(table["start"][table["correlation"].isna()]) == list(range(181))
    shaped = table[table["correlation"] >= 0.1]["start"].tolist()
    assert (
        tsbench.find(values, walk(1, 20), correlation=0.1, exclusion=0, top=500)["start"].tolist() == shaped
    )


def test_a_filter_sees_through_wander_and_shifts_nothing():
    lead = heart("NVNNVNNNVN")
    swaying = signals_of(replace(lead, values=lead.values + 3 * np.sin(np.arange(1100) / 100 * 1.5)))
    assert len(events(swaying, "N=@70")) != 7
    for band in ((0.7, 40), "0.7:", "0.7:400"):
        assert events(swaying, "N=@70", filter=band) == [100, 300, 400, 600, 700, 800, 1000]
    assert events(swaying, {"V": lead.values[170:230]}, query_fs=100, filter="0.7:40") == [200, 500, 900]


def test_a_filter_leaves_gaps_and_dropouts_as_they_are():
    lead = heart("NVNNVNNNVN")
    lead.values[250:255], lead.values[550:850] = np.nan, 7
    slow = Channel("r", "SpO2", 1, walk(0, 11))
    table = tsbench.find(signals_of(lead, slow), "II@70", length=60, filter="0.7:40", radius=99, exclusion=0)
    assert not table["start"].between(191, 254).any()
    assert sorted(table["start"][table["correlation"].isna()]) == list(range(550, 791))


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (["V=@170", "@70"], {}, "has no name"),
        ({"": "@70"}, {}, "name is empty"),
        ({"V": []}, {}, "no query"),
        ({"V": np.ones(60)}, {"query_fs": 100}, "is flat"),
        ("@X", {}, "Choose from: N, V"),
        ("@v", {}, "Did you mean 'V'"),
        ("V=rec:II", {}, "Add the start"),
        ("@70", {"correlation": 90}, "from 0 to 1"),
        ("@70", {"correlation": 0.9, "radius": 3}, "not both"),
        ("@70", {"anchor": 60}, "must lie inside"),
        ("@70", {"start": "3s", "end": "1s"}, "No window of 60 samples lies between 3s and 1s"),
        ("@70", {"start": "soon"}, "The start must be"),
        ("@70", {"end": "2024-03-01"}, "carries no date"),
        ("@70", {"filter": "40:0.7"}, "band in hertz"),
        ("@70", {"filter": 40}, "band in hertz"),
        ("@70", {"table": "counts"}, "A count needs every hit"),
        ("@70", {"table": "hours"}, "Did you mean 'hourly'"),
        ("@70", {"export": "wfbd"}, "Did you mean 'wfdb'"),
        (["@70", "@170"], {"export": "wfdb"}, "Name them"),
        ("@70", {"records": "x*"}, "Unknown record"),
        ("@70", {"corelation": 0.9}, "corelation"),
    ],
)
def test_wrong_calls(query, options, message):
    with pytest.raises(UsageError, match=message):
        tsbench.find(signals_of(heart("NVN")), query, length=60, **options)
