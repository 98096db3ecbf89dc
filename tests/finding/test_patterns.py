"""`find` at any pace, across channels and under DTW, against brute force and on events that are known."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from made_recordings import heart, signals_of, walk
from pattern_oracle import at_length, warped_profile

import tsbench
from tsbench.datasets.recordings.signals import Channel
from tsbench.errors import DataError, UsageError
from tsbench.finding.events import competition
from tsbench.subsequence import scan
from tsbench.subsequence.paces import lengths_between


def rough(rng, size):
    """A walk in whole numbers, with a gap, a flat stretch and a stretch that repeats exactly."""
    values = rng.integers(-9, 10, size).cumsum().astype(float)
    values[size // 2 : size // 2 + 70] = values[:70]
    values[rng.integers(size) :][:40] = 3
    values[rng.integers(size)] = np.nan
    return values


def brute_force(records, queries, anchor, stretch, warping, exclusion):
    """Every event as (distance, record, start, example, stretch), the nearest first."""
    claims, first = [], queries[0].shape[1]
    for example, query in enumerate(queries):
        n = query.shape[1]
        for length in lengths_between(n, *stretch) if stretch else [n]:
            offset = int(anchor * (length - 1) / (n - 1) + 0.5)
            for number, record in enumerate(records):
                distances = (
                    warped_profile(record, at_length(query, length), *warping) * (first / length) ** 0.5
                )
                claims += [
                    (distances[start], number, start + offset, len(claims), start, example, length / n)
                    for start in np.flatnonzero(~np.isnan(distances))
                ]
    taken, kept = [np.zeros(2000, bool) for _ in records], []
    for distance, number, event, _, start, example, pace in sorted(claims):
        if not taken[number][event]:
            taken[number][max(0, event - exclusion) : event + exclusion + 1] = True
            kept.append((distance, str(number), start, "ab"[example], pace))
    return pd.DataFrame(kept, columns=["distance", "record", "start", "example", "stretch"])


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 2]),
    st.sampled_from([None, (0.9, 1.1), (1.3, 1.4)]),
    st.sampled_from([{}, {"dist": "dtw", "window": 3}, {"dist": "adtw", "window": 4, "penalty": 0.2}]),
    st.booleans(),
    st.sampled_from([0, 3, 20]),
)
@settings(max_examples=40)
def test_every_combination_is_brute_force(seed, channels, stretch, warp, named, exclusion):
    rng = np.random.default_rng(seed)
    records = [[rough(rng, size) for _ in range(channels)] for size in (260, 170)]
    queries = [
        np.array(records[0])[:, 9 : 9 + n] + rng.normal(size=(channels, n)) for n in (33, 26)[: 1 + named]
    ]
    assume(not np.isnan(queries[0]).any())
    warping = (warp.get("window", 0), warp.get("penalty", 0))
    truth = brute_force(records, queries, 11, stretch, warping, exclusion)
    # Flat windows tie across paces, where only rounding decides.
    truth = truth[truth["distance"] < 0.99 * (33 * channels) ** 0.5] if stretch or named else truth[:9]
    assume(len(truth) > 5)
    signals = signals_of(
        *(Channel(str(r), "xy"[c], None, records[r][c]) for r in (0, 1) for c in range(channels))
    )
    given = [query.T.squeeze() for query in queries]
    options = warp | {"stretch": stretch, "exclusion": exclusion, "anchor": 11}
    radius = truth["distance"].iloc[-1] * (1 + 1e-9)
    correlation = 1 - truth["distance"].iloc[2] ** 2 / (66 * channels) - 1e-9
    for asked in ({"top": 5}, {"radius": radius, "top": len(truth)}, {"correlation": max(correlation, 0.51)}):
        with patch.object(scan, "_SMALL_JOB", 0), patch.object(competition, "_HITS_AT_ONCE", 40):
            hits = tsbench.find(
                signals, dict(zip("ab", given, strict=False)) if named else given[0], **options, **asked
            )
        least = asked.get("correlation", -1)
        expected = truth[1 - truth["distance"] ** 2 / (66 * channels) >= least][: asked.get("top")]
        if "correlation" in asked and len(expected) == len(truth):
            hits = hits[: len(truth)]
        np.testing.assert_allclose(hits["distance"], expected["distance"], rtol=1e-9)
        columns = ["record", "start", "stretch"] + ["example"] * named
        assert hits[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()


def strides(paces, n=100):
    """One stride after another, and where each begins."""
    phases = np.concatenate([np.arange(round(n * pace)) / round(n * pace) for pace in paces])
    values = np.tanh(9 * np.sin(2 * np.pi * (phases - 0.2))) + 2 * np.exp(-(((phases - 0.3) / 0.03) ** 2))
    return values, np.flatnonzero(phases == 0)


@pytest.mark.parametrize("dist", ["ed", "dtw"])
def test_each_event_appears_once_with_its_stretch(dist):
    paces = np.array([1, 0.3, 3.5, 1.21, 0.8, 2, 0.3, 0.3, 1.02, 3.9, 1])
    values, starts = strides(paces)
    options = {"length": 100, "stretch": "0.25:4", "correlation": 0.97, "dist": dist}
    hits = tsbench.find(values, "@0", **options).sort_values("start")
    np.testing.assert_allclose(hits["stretch"], paces[1:], rtol=0.04 if dist == "ed" else 0.2)
    np.testing.assert_allclose((hits["event"] - starts[1:]) / paces[1:], 30, atol=3)
    assert len(tsbench.find(values, "@0", **options, include_self=True)) == len(paces)


def test_a_warped_event_is_where_the_path_takes_the_anchor():
    values = np.zeros(600)
    for start, gap in ((30, 30), (230, 24), (430, 37)):
        values[start : start + 3], values[start + gap : start + gap + 3] = (-1, -2, -1), (1, 4, 1)
    hits = tsbench.find(values, "@0", length=100, dist="dtw", radius=0.1)
    assert hits["event"].tolist() == [255, 468]


def test_a_wide_band_counts_no_event_twice():
    signals = signals_of(heart("NNNNNN"))
    hits = tsbench.find(signals, "@1.6s", length=100, dist="dtw", window="0.2s", correlation=0.99)
    assert sorted(hits["event"]) == [100, 300, 400, 500, 600]


def two_leads(symbols="NVNNVWN", record="r", names=("II", "V1")):
    """W looks like N in the first lead."""
    first = replace(heart(symbols, record, names[0]), values=heart(symbols.replace("W", "N")).values)
    return first, replace(heart(symbols, record, names[1]), values=-3 * heart(symbols).values)


def test_joined_channels_are_matched_by_name_and_counted_together(caplog):
    first, second = two_leads(record="swapped")
    second.values[280:320] = np.nan
    signals = signals_of(*two_leads(), second, first, *two_leads(record="other", names=("II", "V5")))
    queries = ["r:II+V1@N", "r:ii+v1@W"]
    counts = tsbench.find(signals, queries, length=60, table="counts").set_index(["record", "example"])
    assert set(counts["channel"]) == {"II+V1"}
    assert counts["matched"].to_dict() == counts["count"].to_dict()
    assert counts["count"].to_dict() == {
        ("r", "N"): 4,
        ("swapped", "N"): 3,
        ("r", "W"): 1,
        ("swapped", "W"): 1,
    }
    assert counts["hours"]["swapped", "N"] * 3600 == pytest.approx(7.6)
    assert "Skipped 1 record without a channel II+V1: other" in caplog.text
    hits = tsbench.find(signals, "W=r:II+V1@570", length=60, channels=["II+V1", "II+V5"])
    assert hits["channel"].tolist() == ["II+V1", "II+V1", "II+V5"]


def test_every_form_of_a_query_of_several_channels(tmp_path):
    frame = pd.DataFrame({name: walk(seed, 900) for seed, name in enumerate(["x", "y+", "z"])})
    part = frame[300:350].reset_index(drop=True)
    part[["z", "x", "y+"]].to_csv(tmp_path / "turned.csv", index=False)
    part.set_axis(list("abc"), axis=1).to_csv(tmp_path / "renamed.csv", index=False)
    expected = tsbench.find(frame, "x+y++z@300", length=50, include_self=True)
    assert expected[["channel", "start", "distance"]].iloc[0].tolist() == ["x+y++z", 300, 0]
    for query, channels in [
        (part, None),
        (part.to_numpy(), None),
        (part.to_numpy().tolist(), "all"),
        (part.to_numpy()[:, ::-1], ["z", "y+", "x"]),
        (part.to_numpy().T, "x+y++z"),
        (tmp_path / "turned.csv", None),
        (tmp_path / "turned.csv", "x+y++z"),
        (tmp_path / "renamed.csv", "x+y++z"),
    ]:
        hits = tsbench.find(frame, query, channels=channels)
        assert hits["start"].tolist() == expected["start"].tolist()
        np.testing.assert_allclose(hits["distance"], expected["distance"])
        assert isinstance(channels, list) or set(hits["channel"]) == {"x+y++z"}
    assert tsbench.find(frame, part, channels="all", top=1)["channel"].tolist() == list(frame)
    several = tsbench.find(frame, [frame.to_numpy()[at : at + 50] for at in (5, 70)], top=1)
    assert several[["query", "start"]].to_numpy().tolist() == [["0", 5], ["1", 70]]


def test_joined_channels_at_another_rate_and_pace():
    slow = [
        replace(channel, record="slow", fs=50, values=channel.values[::2], annotations=None)
        for channel in two_leads()
    ]
    hits = tsbench.find(
        signals_of(*two_leads(), *slow),
        "V=r:II+V1@170",
        length=60,
        stretch=(0.9, 1.1),
        dist="dtw",
        correlation=0.99,
    )
    assert sorted(zip(hits["record"], hits["event_s"], strict=True)) == [
        ("r", 2),
        ("r", 5),
        ("slow", 2),
        ("slow", 5),
    ]


def test_flat_windows_correlate_with_nothing():
    values = np.column_stack([np.r_[walk(seed, 60), np.zeros(200)] for seed in (1, 2)])
    for options in ({}, {"dist": "dtw"}, {"stretch": "0.9:1.1"}):
        hits = tsbench.find(values, values[5:35], correlation=0.3, **options)
        assert len(hits)
        assert hits["start"].max() < 60
        assert tsbench.find(values, values[5:35], start=60, top=1, **options)["correlation"].isna().all()


def test_joined_events_are_drawn_exported_and_classified(tmp_path, caplog):
    signals = signals_of(*two_leads("NVNVWNWV"), *two_leads("VNWNVWNW", "s"))
    examples = [f"r:II+V1@{name}" for name in "NVW"]
    options = {"length": 60, "stretch": "0.9:1.1", "dist": "dtw", "export": "wfdb,edf,labelled"}
    hits = tsbench.find(signals, examples, **options, out=tmp_path / "run")
    assert hits["example"].tolist() == hits["label"].tolist()
    assert (tmp_path / "run" / "hits.png").exists()
    assert tsbench.load_dataset(tmp_path / "run" / "labelled.csv").channels == 2
    figure = tsbench.show(signals, "s:II+V1@0", events=hits)
    assert len(figure.axes) == 2
    assert "None of the events" not in caplog.text


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("II@9", {"stretch": "1.9:0.8"}, "LOW:HIGH"),
        ("II@9", {"stretch": 1.5}, "LOW:HIGH"),
        ("II@9", {"stretch": "80%:190%"}, "LOW:HIGH"),
        ("II@9", {"stretch": (0.1, 1), "length": 20}, "between 2 and 20"),
        ("II@9", {"window": 5}, "Add --dist dtw"),
        ("II@9", {"dist": "dtw", "penalty": 1}, "Only ADTW"),
        ("II@9", {"dist": "dtw", "window": 0.1}, "10%"),
        ("II@9", {"dist": "msm"}, "adtw"),
        ("II@9", {"dist": "dtw", "index": True}, "--index does not go with --dist dtw"),
        ("II@9", {"stretch": "1:2", "method": "lsh"}, "--method lsh does not go with --stretch"),
        ("II+V1@9", {"method": "mc"}, "several channels"),
        ("II+II@9", {}, "twice"),
        ("II+V9@9", {}, "V9"),
        ("II@9", {"channels": "II+V1"}, "the query has one"),
        ("II+V1@9", {"channels": "V1"}, "2 channels"),
        ("II+V1@9", {"channels": ["II+V1", "II"]}, "as many channels"),
        (["a=II+V1@9", "b=V1+II@90"], {}, "same order"),
        (["II+V1@9", "II@90"], {}, "same ones"),
        (np.arange(240.0).reshape(60, 4), {}, "4 channels"),
    ],
)
def test_what_has_no_meaning_is_refused(query, options, message):
    with pytest.raises(UsageError, match=message):
        tsbench.find(signals_of(*two_leads()), query, **{"length": 60} | options)


def test_channels_out_of_step_are_refused():
    signals = signals_of(heart("NN"), heart("NN", name="V1", fs=50))
    with pytest.raises(DataError, match=r"differ in rate \(100 Hz and 50 Hz\)"):
        tsbench.find(signals, "II+V1@9", length=40)
    with pytest.raises(UsageError, match="single channels"):
        tsbench.build_index(signals_of(*two_leads()), 40).top("II+V1@9")


def test_a_record_out_of_step_does_not_stop_the_others(caplog):
    odd = heart("NN", "odd"), heart("NN", "odd", "V1", fs=50)
    signals = signals_of(*odd, heart("NVN"), heart("NVN", name="V1"))
    counts = tsbench.find(signals, "N=r:II+V1@70", length=60, table="counts")
    assert counts[["record", "channel", "count"]].to_numpy().tolist() == [["r", "II+V1", 2]]
    assert "II and V1 of record odd differ in rate" in caplog.text


@pytest.mark.parametrize(
    ("names", "taken"), [(["01", "02"], [1, 0]), ([0, 1], [1, 0]), (list("123"), [2, 1]), ([2, 1], [0, 1])]
)
def test_columns_named_by_numbers_are_matched_by_name(names, taken):
    frame = pd.DataFrame({name: walk(seed) for seed, name in enumerate(names)})
    (hit,) = tsbench.find(frame, frame.iloc[500:560, taken], top=1).itertuples()
    assert (hit.start, hit.distance) == (500, pytest.approx(0, abs=1e-6))
    assert set(hit.channel.split("+")) == {str(names[at]) for at in taken}
