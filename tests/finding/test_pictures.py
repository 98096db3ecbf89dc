"""What the figures hold, and that they are drawn for awkward input too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_recordings import heart, signals_of
from matplotlib.figure import Figure

import tsbench
from tsbench import DataError, UsageError
from tsbench.datasets.recordings.signals import Annotations
from tsbench.finding.pictures.colors import palette


@pytest.fixture
def saved(monkeypatch):
    """The figures by their file names. They are not rendered, which takes most of the time."""
    figures = {}

    def keep(figure, path, **_):
        figures[next(name for name in ("hits", "places") if name in path.name)] = figure
        path.touch()

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def test_a_label_keeps_its_colour_in_any_company():
    alone = {label: palette([label])[label] for label in ("N", "V", "stride", "(AFIB")}
    together = palette(["stride"], "NVAFLR/!faEjJSeQ", ["(AFIB"])
    assert {label: together[label] for label in ("N", "V", "stride")}.items() <= alone.items()
    assert len(set(together.values())) == len(together)


def test_the_farthest_hits_and_the_next_stand_beside_the_nearest(saved, tmp_path):
    data = signals_of(heart("NNNNNWNWW"))
    table = tsbench.find(data, "@70", length=60, top=6, out=tmp_path)
    assert table["label"].tolist() == list("NNNNNW")
    assert {"annotated N: 5 kept", "annotated W: 1 kept"} <= set(texts(saved["hits"]))
    nearest, farthest = (axes.collections[0].get_colors() for axes in saved["hits"].axes[:2])
    assert (len(np.unique(nearest, axis=0)), len(np.unique(farthest, axis=0))) == (1, 2)
    assert len(tsbench.find(data, "@70", length=60, top=4, out=tmp_path)) == 4
    assert any(text.startswith("Next, left out: 1 at") for text in texts(saved["hits"]))


def test_a_cohort_has_a_row_for_every_record_that_was_counted(saved, tmp_path):
    data = signals_of(*(heart("NV" if number else "NN", f"s{number}") for number in range(64)))
    tsbench.find(data, ["s1@V", "s1@N"], length=60, out=tmp_path)
    assert {f"s{number} " for number in range(64)} <= set(texts(saved["places"]))
    assert len(saved["places"].axes) == 2


@pytest.mark.parametrize("fs", [None, 100])
@pytest.mark.parametrize("limits", [{"radius": 0}, {"radius": np.inf, "exclusion": 0}])
def test_no_hit_and_every_hit(fs, limits, saved, tmp_path):
    data = signals_of(replace(heart("NVN", annotated=False), fs=fs))
    table = tsbench.find(data, "@70", length=60, out=tmp_path, **limits)
    assert f"r:II@70: {len(table)} hits, with the query in black" in texts(saved["hits"])


@pytest.fixture
def ward():
    marks = Annotations.of(
        [0, 100, 200, 300], ["+", "N", "V", "N"], [False, True, True, True], ["(B", "", "", ""]
    )
    return signals_of(heart("NVN", "007", annotations=marks), heart("NVN", "007", "V1", 50), heart("VV", "b"))


def test_a_strip_has_its_samples_annotations_and_events(ward, tmp_path):
    found = tsbench.find(ward, "wide=007:II@170", length=60, out=tmp_path, plot=False)
    found.to_csv(tmp_path / "edited.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    for events in (found, tmp_path, tmp_path / "edited.csv"):
        figure = tsbench.show(ward, "1.5s", length="1s", records="007", events=events)
        lead, other = figure.axes
        np.testing.assert_equal(lead.lines[0].get_ydata(), ward.read("007")[0].values[150:250])
        assert other.lines[0].get_xdata()[[0, -1]].tolist() == [1.5, 2.48]
        assert [text.get_text().strip() for text in lead.texts] == ["(B", "V"]
        assert (lead.lines[1].get_label(), lead.lines[1].get_xdata().tolist()) == ("found wide (1)", [2])


@pytest.mark.parametrize(
    ("at", "channels", "first"),
    [("007:V1@1s", 1, 1), ("007@50", 2, 0.5), ("007@V", 2, 1.5), ("b@0:02", 1, 2)],
)
def test_where_a_strip_starts(ward, at, channels, first):
    figure = tsbench.show(ward, at, length="1s")
    assert (len(figure.axes), figure.axes[0].get_xlim()[0]) == (channels, first)


def test_a_long_strip_keeps_every_peak():
    lead = heart("NV" * 300)
    lead.values[12_345], lead.values[20_000:30_000] = 9, np.nan
    figure = tsbench.show(signals_of(lead), length="all")
    assert max(path.vertices[:, 1].max() for path in figure.axes[0].collections[0].get_paths()) == 9
    assert "annotated V (300)" in texts(figure)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, UsageError, "Choose one with --records"),
        ({"at": "c@5"}, UsageError, "Unknown record"),
        ({"at": "b@9s"}, UsageError, "lies outside record b"),
        ({"at": "b@0", "length": 1}, UsageError, "two samples"),
        ({"at": "b@0", "events": "none.csv"}, DataError, "no table of events"),
        ({"at": "b@0", "events": pd.DataFrame({"start": [1]})}, DataError, "record, channel and event"),
    ],
)
def test_wrong_calls_of_show(ward, options, error, message):
    with pytest.raises(error, match=message):
        tsbench.show(ward, **options)


def test_a_strips_legend_names_each_kind_once():
    events = pd.DataFrame({"record": "r", "channel": ["II", "II", "V1"], "event": [100, 200, 100]})
    figure = tsbench.show(signals_of(heart("NN"), heart("NN", name="V1")), events=events.assign(example="N"))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["found N (1 to 2)"]


def test_a_strip_inside_a_pause_says_so():
    lead = heart("NNNN")
    lead.values[100:400] = np.nan
    assert "No valid samples: a pause or a gap" in texts(tsbench.show(signals_of(lead), 150, length=100))


def test_events_whose_names_look_like_formulas_are_drawn(tmp_path):
    data = signals_of(heart("NVN", name="-aVR"), heart("NVN"))
    tsbench.find(data, {"+ve": "-aVR+II@70"}, length=60, out=tmp_path, plot=False)
    assert "found +ve (2)" in texts(tsbench.show(data, events=tmp_path))
