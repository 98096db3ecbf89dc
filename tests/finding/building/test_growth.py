"""A file that has changed gives what it would with an empty cache, and only its new part is worked on."""

import os
import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.datasets.recordings import rows
from tsbench.datasets.tables import table
from tsbench.errors import DataError
from tsbench.finding.corpus import open_corpus

N = 1500
VALUES = np.random.default_rng(0).normal(size=2 * N).cumsum().round(3)
SECONDS = np.arange(2 * N) / 100


def lines(seconds, form="{:.3f},{}\n", first=0):
    return "".join(map(form.format, seconds, VALUES[first:]))


def dated(form, start="2024-03-01 23:59:40"):
    return pd.date_range(start, periods=2 * N, freq="10ms").strftime(form)


def halves(header, cells, form="{},{}\n"):
    return header + lines(cells[:N], form), header + lines(cells, form)


OLD = "time_s,ecg\n" + lines(SECONDS[:N])
NEW = OLD + lines(SECONDS[N : N + 30], first=N)
LABELS = np.repeat(["", "sitzen ä", "", "walk", "run"], 600)
POLAR = "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]\n"
CHANGES = {
    "more rows": (OLD, NEW),
    "a number was half written": (OLD[:-3], NEW),
    "a row was half written": (OLD[:-12], NEW),
    "a row is half written": (OLD, NEW[:-12]),
    "a line end was half written": (OLD.replace("\n", "\r\n")[:-1], NEW.replace("\n", "\r\n")),
    "an old value is edited": (
        OLD,
        NEW.replace(f"5.000,{VALUES[500]}", "5.000," + "7" * len(str(VALUES[500]))),
    ),
    "an old row is deleted": (OLD, NEW.replace(f"5.000,{VALUES[500]}\n", "")),
    "the header is edited": (OLD, NEW.replace("time_s", "time_h")),
    "it shrank": (NEW, OLD[: OLD.index("9.000,")]),
    "a pause": (OLD, OLD + lines(SECONDS[N:] + 60, first=N)),
    "another rate": (OLD, OLD + lines(15 + SECONDS[:N] * 0.98, first=N)),
    "another pace": (OLD, OLD + lines(15 + SECONDS[:N] * 3, first=N)),
    "time starts again": (OLD, OLD + lines(SECONDS[:N])),
    "another separator": (OLD, OLD + lines(SECONDS[N:], "{:.3f};{}\n")),
    "another column": (lines(SECONDS[:N]), lines(SECONDS[:N]) + lines(SECONDS[N:], "{},{},5\n")),
    "a word": (OLD, NEW + "15.300,ERR\n"),
    "remarks and blank lines": (OLD, NEW + "# paused\n" * 400 + "\n,\n" + lines(SECONDS[N + 30 :])),
    "labels": halves(
        "time_s,label,ecg\n", [f"{s},{label}" for s, label in zip(SECONDS, LABELS, strict=True)]
    ),
    "dates": halves("time,ecg\n", dated("%FT%T.%f+02:00")),
    "midnight settles the day": halves("time,ecg\n", dated("%d/%m/%Y %T.%f")),
    "a clock past midnight": halves("time,ecg\n", dated("%T.%f")),
    "minutes after all": halves(
        "time,ecg\n", [f"{s // 60}:{s % 60:02}" + ".0" * (s > N) for s in range(2 * N)]
    ),
    "a damaged date": tuple(text.replace("00:00:05.00", "0x") for text in halves("t,x\n", dated("%F %T.%f"))),
    "a device": halves(POLAR, [f"{d};{i * 7692308};{i}" for i, d in enumerate(dated("%FT%T.%f"))], "{};{}\n"),
}


@pytest.fixture(autouse=True)
def small_blocks(cache, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_CHARACTERS", 3000)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "day.csv"


@pytest.fixture
def parsed(monkeypatch):
    """The number of lines of each block that is parsed."""
    counts, parse = [], rows.parse_block
    monkeypatch.setattr(rows, "parse_block", lambda *given: counts.append(len(given[1][1])) or parse(*given))
    return counts


def outcome(path, text=None, **options):
    if text:
        path.write_bytes(text.encode())
    try:
        corpus = open_corpus(tsbench.load_signals(path, **options))
    except DataError as error:
        return str(error)
    facts = corpus.entries[0].facts
    return corpus.entries[0].arrays | {key: facts[key] for key in ("names", "start_times", "symbols")}


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """The outcome with an empty cache, and with the file parsed in one block."""

    def afresh(path, **options):
        with monkeypatch.context() as patch:
            patch.setenv("TSBENCH_CACHE", str(tmp_path / "empty"))
            patch.setattr(table, "_BLOCK_CHARACTERS", 2**20)
            return outcome(path, **options)

    return afresh


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_file_reads_as_with_an_empty_cache(path, cache, afresh, change):
    old, new = CHANGES[change]
    outcome(path, old)
    assert len(list(cache.glob("indexes/*/rows/*"))) > 3
    np.testing.assert_equal(outcome(path, new), afresh(path))


def test_new_rows_change_what_is_inferred(path):
    def before_and_after(change, key):
        return [outcome(path, text)[key][0] for text in CHANGES[change]]

    assert before_and_after("another rate", "rates") == [100, 101]
    assert before_and_after("midnight settles the day", "start_times") == [
        "1900-01-01T23:59:40",
        datetime(2024, 3, 1, 23, 59, 40).isoformat(),
    ]
    assert outcome(path, CHANGES["a pause"][1])["runs"].tolist() == [[0, N], [N + 6000, 2 * N + 6000]]
    assert "line 2502, column 't': the time is missing, or" in outcome(path, CHANGES["a damaged date"][1])


@pytest.mark.parametrize(
    "options", [{"fs": 50}, {"time_column": "none"}, {"skip_rows": 300}, {"decimal": ","}, {"separator": ";"}]
)
def test_other_options_read_as_with_an_empty_cache(path, afresh, options):
    outcome(path, OLD)
    np.testing.assert_equal(outcome(path, NEW, **options), afresh(path, **options))


def test_only_the_ends_are_parsed_and_one_copy_is_kept(path, cache, parsed):
    for count in range(N, N + 500, 100):
        parsed.clear()
        outcome(path, "time,ecg\n" + lines(dated("%F %T.%f")[:count], "{},{}\n"))
        assert sum(parsed) >= N if count == N else sum(parsed) < 300  # 90 rows make a block
    (blocks,), (_,) = cache.glob("indexes/*/rows"), cache.glob("indexes/*/samples")
    assert len(list(blocks.iterdir())) == len(list(cache.glob("indexes/*/rows/*"))) <= count / 80


def test_a_damaged_block_is_parsed_again(path, cache, afresh):
    outcome(path, OLD)
    for block in cache.glob("indexes/*/rows/*"):
        block.write_bytes(block.read_bytes()[:400] + bytes(8) + block.read_bytes()[408:])
    np.testing.assert_equal(outcome(path, NEW), afresh(path))


def test_a_file_that_was_finished_long_ago_is_not_kept_parsed(path, cache):
    path.write_text(OLD)
    os.utime(path, (1e9, 1e9))
    assert np.array_equal(outcome(path)["samples"], VALUES[:N])
    assert not list(cache.glob("indexes/*/rows"))


def built(path, caplog):
    """The windows that a search indexes. Its answer is that of a scan."""
    caplog.clear()
    query = VALUES[N - 100 : N]  # the last window, which a half-written number changes
    with caplog.at_level("INFO", "tsbench"):
        found = tsbench.find(path, query, top=20, exclusion=0, query_fs=100, index=True)
    counts = [int(count.replace(",", "")) for count in re.findall(r"index of day: ([\d,]+)", caplog.text)]
    pd.testing.assert_frame_equal(
        found, tsbench.find(path, query, top=20, exclusion=0, query_fs=100, index=False)
    )
    return counts


def test_an_index_serves_the_windows_before_the_first_change(path, cache, caplog):
    for text, windows in [
        (OLD[:-3], N - 99),
        (NEW, 31),
        (NEW.replace(f"12.000,{VALUES[1200]}", "12.000,0"), 330),
        (NEW.replace(f"1.000,{VALUES[100]}", "1.000,0"), N + 30 - 99),
    ]:
        path.write_text(text)
        assert built(path, caplog) == [windows]
    assert len(list(cache.glob("indexes/*/exact-*"))) == 1


def test_a_file_that_grows_while_it_is_read_keeps_its_index_and_loses_its_half_line(
    path, caplog, monkeypatch
):
    path.write_text(OLD)
    assert built(path, caplog) == [N - 99]
    path.write_text(NEW)
    parse, rest = rows.parse_block, iter(["15.300,1.5\n15.3"])

    def logging(*given):
        with path.open("a") as file:
            file.write(next(rest, ""))
        return parse(*given)

    monkeypatch.setattr(rows, "parse_block", logging)
    assert np.array_equal(outcome(path)["samples"], [*VALUES[: N + 30], 1.5])
    assert "changed while it was read" in caplog.text
    path.write_text(NEW)
    assert built(path, caplog) == [30]
