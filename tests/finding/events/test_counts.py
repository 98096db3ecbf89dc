import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_recordings import heart, signals_of
from scipy.optimize import linear_sum_assignment

import tsbench
from tsbench.datasets.recordings.signals import Annotations, Channel
from tsbench.finding.events.counts import matched

SCORES = ["count", "annotated", "matched", "sensitivity", "positive_predictivity"]
PLACES = st.lists(st.integers(0, 60), unique=True).map(lambda places: np.array(sorted(places), np.int64))


@given(PLACES, PLACES, st.integers(0, 8))
def test_as_many_pairs_as_there_can_be(events, references, reach):
    near = np.abs(events[:, None] - references) <= reach
    most = near[linear_sum_assignment(near, maximize=True)].sum()
    assert len(matched(events, references, references - reach, references + reach)) == most


@pytest.fixture
def ward():
    """In `b`, one V is marked N, one N is marked V, and one V is marked 0.2 s late. `d` has no marks."""
    marks = Annotations.of([100, 200, 300, 420, 500], list("VNVVV"), True)
    return signals_of(
        heart("NVNV", "a"),
        heart("VVNVV", "b", annotations=marks),
        heart("NNN", "c"),
        heart("VN", "d", annotated=False),
    )


def counts(data, query, **options):
    return tsbench.find(data, query, length="0.6s", table="counts", **options).set_index("record")


def test_counts_and_scores_of_each_record(ward):
    table = counts(ward, "V=a@1.7s")
    np.testing.assert_equal(
        table[SCORES].to_numpy(float, na_value=np.nan),
        [[2, 2, 2, 1, 1], [4, 4, 2, 0.5, 0.5], [0, 0, 0, np.nan, np.nan], [1, *[np.nan] * 4]],
    )
    assert table["per_hour"].tolist() == pytest.approx([2 * 720, 4 * 600, 0, 1200])
    assert counts(ward, "V=a@1.7s", tolerance="0.25s").loc["b", "matched"] == 3


def test_a_name_that_is_no_annotation_is_scored_by_its_examples(ward):
    assert counts(ward, "wide=a@1.7s").loc["a", ["reference", "matched"]].tolist() == ["V", 2]
    assert counts(ward, "N=a@1.7s").loc["a", ["reference", "matched"]].tolist() == ["N", 0]
    assert counts(ward, "wide=d@0.7s")["matched"].isna().all()


def test_what_was_not_searched_is_not_missed(ward):
    assert counts(ward, "a@1.7s", correlation=0.9).loc["a", SCORES].tolist() == [1, 1, 1, 1, 1]
    late = counts(ward, "V=a@1.7s", start="2.5s", records="a")
    assert late.loc["a", [*SCORES, "per_hour"]].tolist() == pytest.approx([1, 1, 1, 1, 1, 3600 / 2.5])


def test_hours_leave_out_what_is_invalid():
    values = np.random.default_rng(0).normal(size=4 * 3600 + 900) * 0.01
    for start in (100, 3000, 3595, 11_000):
        values[start : start + 20] += np.hanning(20) * np.sin(np.arange(20))
    values[5400 : 3 * 3600] = np.nan
    night = signals_of(Channel("r", "x", 1, values, start_time=datetime(2024, 3, 1, 22, 30)))
    table = tsbench.find(night, "e=@100", length=20, anchor=10, correlation=0.99, table="hourly")
    assert table[["hour", "count", "hours", "per_hour"]].to_numpy().tolist() == [
        [0, 2, 1, 2],
        [1, 1, 0.5, 2],
        [3, 1, 1, 1],
        [4, 0, 0.25, 0],
    ]
    assert table["clock_time"][2] == "2024-03-02T01:30:00.000"


def test_without_a_rate():
    data = signals_of(replace(heart("NVNV"), fs=None))
    row = tsbench.find(data, "V=@170", length=60, table="counts").iloc[0]
    assert (row["count"], row["matched"], np.isnan(row["per_hour"])) == (2, 2, True)
    with pytest.raises(tsbench.UsageError, match="--fs"):
        tsbench.find(data, "V=@170", length=60, table="hourly")


def test_annotations_in_a_gap_are_not_scored():
    record = heart("NNNNNN")
    record.values[250:450] = np.nan
    assert counts(signals_of(record), "N=@0.7s")[SCORES].to_numpy().tolist() == [[4, 4, 4, 1, 1]]


@pytest.mark.parametrize(("lost", "value"), [(slice(5050, None), 0), (slice(5000, None, 50), np.nan)])
def test_time_in_which_nothing_can_be_found_is_pointed_out(lost, value, caplog):
    record = heart("N" * 100)
    assert counts(signals_of(record), "N=@0.7s")["count"].item() == 100 and "too low" not in caplog.text
    record.values[lost] = value
    counts(signals_of(record), "N=@0.7s")
    tsbench.discover(signals_of(record), length="0.6s", unusual=0)
    assert len(re.findall(r"per_hour may be too low.* in (49|50)% of r:II", caplog.text)) == 2


@pytest.mark.parametrize("options", [{}, {"stretch": "0.99:1.01"}])
def test_a_run_quicker_than_the_exclusion_is_pointed_out(options, caplog):
    values = np.random.default_rng(0).normal(size=4000) * 0.01 + np.sin(np.arange(4000) * np.pi / 20)
    asked = {"fs": 100, "length": 100, "table": "counts", **options}
    every = tsbench.find(values, "V=@400", exclusion=25, **asked)["count"].item()
    assert every == 98 and not caplog.text.count("Dropped")
    dropped = every - tsbench.find(values, "V=@400", **asked)["count"].item()
    assert f"Dropped {dropped} more matches" in caplog.text and "--exclusion 25" in caplog.text


def test_names_that_are_sought_in_different_channels_are_pointed_out(caplog):
    data = signals_of(heart("NVNV", "a"), heart("NVNV", "b", "MLII"))
    assert counts(data, ["V=a@1.7s", "N=b@0.7s"], channels="all")["count"].tolist() == [2, 2, 2, 2]
    assert "not sought" not in caplog.text and "Dropped" not in caplog.text
    counts(data, ["V=a@1.7s", "N=b@0.7s"])
    assert "V is not sought in MLII" in caplog.text and "N is not sought in II" in caplog.text
