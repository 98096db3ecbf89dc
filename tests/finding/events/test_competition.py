"""Named examples give one list of events, which is that of brute force."""

import re

import numpy as np
import pytest
from made_recordings import heart, signals_of, walk
from window_oracle import SIGNALS, greedy, profile

import tsbench
from tsbench.finding.anchors import salient


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("exclusion", [None, 0, 55])
@pytest.mark.parametrize("limits", [{"correlation": 0.8}, {"top": 7}, {"correlation": 0.9, "top": 400}])
def test_events_are_those_of_brute_force(limits, exclusion, index):
    channels = [walk(1, 900), SIGNALS["broken"](np.random.default_rng(3), 1200), walk(2, 300)]
    channels[1][np.isinf(channels[1])] = np.nan
    examples = {"a": walk(7, 40), "b": walk(8, 40), "c": walk(9, 31)}
    best = {}
    for name, query in examples.items():
        for number, values in enumerate(channels):
            for start, distance in enumerate(profile(values, query)):
                if 1 - distance**2 / (2 * len(query)) >= limits.get("correlation", -1):
                    claim = (distance * np.sqrt(40 / len(query)), name, start)
                    place = str(number), start + salient(query)
                    best[place] = min(claim, best.get(place, claim))
    claims = [(claim[0], *place) for place, claim in best.items()]
    expected = greedy(claims, 15 if exclusion is None else exclusion, limits.get("top"))
    table = tsbench.find(channels, examples, exclusion=exclusion, index=index, **limits)
    assert len(expected) >= 7
    assert table[["record", "event", "example", "start"]].to_numpy().tolist() == [
        [record, event, *best[record, event][1:]] for _, record, event in expected
    ]
    assert table["distance"].tolist() == pytest.approx([claim[0] for claim in expected])
    for row in table.head(20).itertuples():
        window = channels[int(row.record)][row.start :][: len(examples[row.example])]
        assert row.correlation == pytest.approx(np.corrcoef(window, examples[row.example])[0, 1])


@pytest.mark.parametrize("annotated", [True, False])
def test_each_beat_comes_once_at_its_peak_however_the_examples_are_cut(annotated):
    symbols = "NVNNVVNWNV"
    data = signals_of(heart(symbols, annotated=annotated))
    examples = ["V=@1.8s", "V=@4.6s", "N=@0.7s", "N = @2.85s", "W=@7.7s"]
    table = tsbench.find(data, examples, length="0.6s").sort_values("event")
    assert "".join(table["example"]) == symbols
    assert table["event_s"].tolist() == pytest.approx(range(1, 11), abs=0.011)
    assert "query" not in table


def test_a_counter_example_takes_what_is_nearer_to_it():
    data = signals_of(heart("NWNWN"))
    alone = tsbench.find(data, "N=@0.7s", length=60, correlation=0.4)
    assert set(alone["label"]) == {"N", "W"}
    both = tsbench.find(data, ["N=@0.7s", "W=@1.7s"], length=60, correlation=0.4)
    assert both.query("example == 'N' and event % 100 == 0")["label"].tolist() == ["N"] * 3


def test_channels_of_several_rates():
    data = signals_of(heart("NVNV", "slow"), heart("VVN", "fast", fs=250))
    table = tsbench.find(data, ["V=slow@1.7s", "N=fast@2.7s"], length="0.6s", exclusion="0.3s")
    found = table.sort_values(["record", "event"])
    assert "".join(found["example"]) == "VVN" + "NVNV"
    assert found["event_s"].tolist() == pytest.approx([1, 2, 3, 1, 2, 3, 4], abs=0.011)
    assert table["distance"].is_monotonic_increasing


def test_examples_of_one_name_share_an_anchor():
    """Each window has a rise and a fall, and its own sharpest corner is the one nearer its middle."""
    steps = np.convolve(np.arange(1500) % 100 < 60, np.hanning(9), "same") + walk(0, 1500) * 1e-3
    first, second = steps[160:260], steps[420:520]
    assert abs(160 + salient(first) - 420 - salient(second)) % 100 > 20
    table = tsbench.find(steps, {"stride": [first, second]}, fs=100, query_fs=100)
    assert len(set(np.diff(np.sort(table["event"])))) == 1


@pytest.mark.parametrize(("kin", "others"), [((0.97, 1), (0.8, 0.91)), ((0.89, 0.93), (0.7, 0.81))])
def test_without_a_threshold_the_valley_parts_the_events_from_the_rest(kin, others, caplog):
    rng, time = np.random.default_rng(0), np.linspace(-3, 3, 60)
    shape = np.exp(-(time**2) * 4) - np.exp(-(time**2) * 4).mean()

    def like(correlation):
        noise = rng.normal(size=60)
        noise -= noise.mean() + shape * (noise @ shape) / (shape @ shape)
        return correlation * shape / shape.std() + np.sqrt(1 - correlation**2) * noise / noise.std()

    wanted = np.r_[rng.uniform(*kin, 100), rng.uniform(*others, 100)]
    values = np.concatenate([np.r_[like(correlation), np.nan] for correlation in wanted])
    examples = {"a": shape, "b": -shape}
    with caplog.at_level("INFO", "tsbench"):
        table = tsbench.find(values, examples)
    assert sorted(table["start"]) == list(range(0, 6100, 61))
    stated = float(re.search(r"by ([\d.]+) or more", caplog.text)[1])
    assert table.equals(tsbench.find(values, examples, correlation=stated))
