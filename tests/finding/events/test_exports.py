from dataclasses import replace
from datetime import date, datetime, time

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from made_recordings import heart, signals_of
from wfdb.processing import compare_annotations

import tsbench

EXAMPLES = ["V=a:II@1.6s", "normal, or so=a:II@0.8s"]


@pytest.fixture
def ward():
    return signals_of(
        heart("NVNV", "a", start_time=datetime(2024, 3, 1, 22, 30, 5, 250_000)),
        heart("NVNV", "a", "V1", fs=200),
        heart("VVN", "ward 2/b.1", fs=250),
        heart("WW", "none"),
    )


def read_wfdb(path):
    return wfdb.read_annotations(path, annotator="tsb")


def test_wfdb_annotations(ward, tmp_path):
    tsbench.find(ward, EXAMPLES, length="0.6s", export="wfdb", out=tmp_path, plot=False)
    marks = read_wfdb(tmp_path / "wfdb/a")
    assert (marks.sample.tolist(), marks.symbol, marks.fs) == ([100, 200, 300, 400], list("NVNV"), 100)
    assert marks.aux_note == ["normal, or so", ""] * 2
    (tmp_path / "wfdb/ward 2/b.1.tsb").rename(tmp_path / "b.tsb")
    assert read_wfdb(tmp_path / "b").sample.tolist() == pytest.approx([250, 500, 750], abs=1)
    assert len(read_wfdb(tmp_path / "wfdb/none").sample) == 0


def test_events_in_several_channels_say_which(ward, tmp_path):
    options = {"length": "0.6s", "channels": "all", "records": "a", "plot": False}
    tsbench.find(ward, EXAMPLES[0], export=["WFDB", "edf"], out=tmp_path, **options)
    marks = read_wfdb(tmp_path / "wfdb/a")
    assert (marks.sample.tolist(), marks.chan.tolist(), marks.fs) == ([400, 400, 800, 800], [0, 1] * 2, 200)
    assert [mark.text for mark in edfio.read_edf(tmp_path / "edf/a.edf").annotations] == [
        "V@@II",
        "V@@V1",
    ] * 2


def test_an_export_can_be_the_annotator_of_the_next_run(tmp_path):
    values = heart("NVNV").values[:, None]
    wfdb.wrsamp("r", 100, ["mV"], ["II"], values, fmt=["16"], write_dir=str(tmp_path))
    tsbench.find(tmp_path / "r", "V=@170", length=60, export="wfdb", out=tmp_path / "run", plot=False)
    (tmp_path / "run/wfdb/r.tsb").rename(tmp_path / "r.tsb")
    for annotator, labels in (("tsb", ["V"] * 2), ("none", [""] * 2)):
        assert (
            tsbench.find(tmp_path / "r", "V=@170", length=60, annotator=annotator)["label"].tolist() == labels
        )


def test_edf_annotations(ward, tmp_path):
    tsbench.find(ward, EXAMPLES, length="0.6s", export="edf", out=tmp_path, plot=False)
    edf = edfio.read_edf(tmp_path / "edf/a.edf")
    assert [(mark.onset, mark.text) for mark in edf.annotations][:2] == [(1, "normal, or so"), (2, "V")]
    assert (edf.startdate, edf.starttime) == (date(2024, 3, 1), time(22, 30, 5, 250_000))
    assert len(edfio.read_edf(tmp_path / "edf/ward 2/b.1.edf").annotations) == 3


def test_waveforms_are_cut_alike_whichever_example_found_them(ward, tmp_path):
    tsbench.find(ward, EXAMPLES, length="0.6s", export="labelled", out=tmp_path, plot=False)
    table = pd.read_csv(tmp_path / "labelled.csv")
    assert table["label"].str[0].tolist() == list("nVnV" + "VVn")
    shapes = table.filter(regex=r"t\d").to_numpy()
    assert np.abs(shapes).argmax(axis=1).tolist() == [40] * 7
    assert shapes[0].tolist() == pytest.approx(ward.read("a")[0].values[60:120], rel=1e-12)


def test_a_waveform_that_would_cross_a_gap_is_left_out(tmp_path, caplog):
    lead = heart("VNN")
    lead.values[265] = np.nan
    examples = ["V=@0.6s", "N=@1.8s"]
    assert (
        len(tsbench.find(signals_of(lead), examples, length=60, export="labelled", out=tmp_path, plot=False))
        == 3
    )
    assert pd.read_csv(tmp_path / "labelled.csv")["event"].tolist() == [100, 200]
    assert "Left 1 of 3" in caplog.text


def test_a_query_without_a_name_exports_the_annotations_as_labels(tmp_path):
    data = signals_of(heart("NNN", "=a"), replace(heart("NN", "b"), annotations=None, beats=None))
    tsbench.find(data, "=a@0.7s", length=60, correlation=0.9, export="labelled", out=tmp_path, plot=False)
    rows = pd.read_csv(tmp_path / "labelled.csv")[["record", "label"]].to_numpy().tolist()
    assert rows == [["'=a", "N"]] * 2 + [["b", "unlabelled"]] * 2


def test_classify_reads_the_waveforms_with_records_as_groups(tmp_path):
    data = signals_of(*(heart("NV" * 3, str(record)) for record in (100, 101, 102)))
    tsbench.find(data, ["100@V", "100@N"], length=60, export="labelled", out=tmp_path, plot=False)
    table = tsbench.classify(tmp_path / "labelled.csv", "ed", folds="groups")
    assert table.loc[0, ["groups", "folds", "n_test", "length", "errors"]].tolist() == [3, 3, 18, 60, 0]


def test_wfdb_scores_record_119(archives, tmp_path):
    record = archives / "mitdb/119"
    tsbench.find(record, ["MLII@V", "MLII@N"], length="0.6s", export="wfdb", out=tmp_path, plot=False)
    marks = wfdb.read_annotations(record, annotator="atr"), read_wfdb(tmp_path / "wfdb/119")
    score = compare_annotations(*(m.sample[np.array(m.symbol) == "V"] for m in marks), 54)
    assert (score.tp, score.fp, score.fn) == (444, 0, 0)


def test_names_beyond_latin_1_stay_distinct_in_wfdb_notes(ward, tmp_path):
    examples = {"\u03b1": "a:II@1.6s", "\u03b2": "a:II@0.8s"}
    tsbench.find(ward, examples, length="0.6s", export="wfdb", out=tmp_path, plot=False)
    assert read_wfdb(tmp_path / "wfdb/a").aux_note == [r"\u03b2", r"\u03b1"] * 2
