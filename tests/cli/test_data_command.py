import json

import numpy as np
import pytest

import tsbench
from tsbench.finding.corpus import open_corpus


def rows(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_list_says_where_each_name_is(cli):
    where = {row["name"]: row["where"] for row in rows(cli("data", "list", "--format", "json"))}
    assert len(where) == 128 + 30 + 5
    assert [where[name] for name in ("Adiac", "Crop", "ecg", "syn")] == [
        "bundled",
        "download",
        "download",
        "generated",
    ]


def test_info(cli, tmp_path):
    def info(*args):
        return rows(cli("data", "info", *args, "--format", "json"))[0]

    assert info("gun_point").items() >= {"dataset": "GunPoint", "n_test": 150, "classes": 2}.items()
    assert info("Crop").items() >= {"n_train": 7200, "where": "download"}.items()
    assert info("ecg-sample").items() >= {"channel": "MLII", "fs": 360, "seconds": 300}.items()
    (tmp_path / "a.csv").write_text("label,a,b,c\n" + "x,0.5,,1.5\ny,1.5,0.5,\n" * 4)
    assert info("a.csv", "--labelled").items() >= {"length": 3, "shortest": 2, "gaps": 4}.items()
    (tmp_path / "b.csv").write_text(
        "who,label,a,b\n" + "".join(f"{i // 4},{i % 2},0.5,{i}.5\n" for i in range(12))
    )
    grouped = {"n_test": 4, "split": "drawn", "groups": 3, "grouped_by": "who"}
    assert info("b.csv", "--group-column", "who").items() >= grouped.items()
    assert info("basicmotions").items() >= {"channels": 6, "length": 100, "split": "given"}.items()
    assert info("a.csv", "--fs", 2).items() >= {"channel": "a", "seconds": 4}.items()


def test_info_on_a_table_that_is_no_recording_names_the_option_for_labelled_series(cli, tmp_path):
    rows = (f"{row // 30},{row % 30 / 10},{row % 7}.5,{row // 30 % 2}\n" for row in range(120))
    (tmp_path / "a.csv").write_text("id,time,x,label\n" + "".join(rows))
    assert "give --labelled" in cli("data", "info", "a.csv").stderr
    assert cli("data", "info", "a.csv", "--labelled").exit_code == 0


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["info", "Adaic"], 2, "Did you mean 'Adiac'"),
        (["info", "absent.csv"], 1, "no file or folder"),
        (["fetch", "Adiac,gate"], 2, "Did you mean 'gait'"),
        (["fetch", "Crop", "Adiac", "ecg"], 1, "Also missing: ecg"),
        (["list", "--data-dir", "absent"], 1, "does not exist"),
    ],
)
def test_mistakes(cli, args, code, message):
    result = cli("data", *args)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr


def test_fetch_downloads_nothing_that_is_here(cli):
    assert len(rows(cli("data", "fetch", "samples", "syn", "--format", "json"))) == 10


def test_clear_frees_the_indexes_and_nothing_of_the_user_s(cli, cache, monkeypatch):
    def sizes():
        return {row["part"]: row["megabytes"] for row in rows(cli("data", "cache", "--format", "json"))}

    open_corpus(tsbench.load_signals(np.random.default_rng(0).normal(size=50_000)), keep=True)
    monkeypatch.setenv("TSBENCH_KERNELS", str(cache / "kernels"))
    own = [cache / "results" / "thesis.csv", cache / "downloads" / "notes.txt", cache / "indexes" / "a" / "b"]
    own.append(cache / "downloads" / "mitdb" / "100.hea")
    stored = [cache / "results" / ("0" * 32)]
    for path in own + stored:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    size = sizes()["indexes"]
    assert rows(cli("data", "clear", "--format", "json"))[0]["megabytes_freed"] == size > 0
    assert all(path.exists() for path in own + stored)
    assert cli("data", "clear", "all").exit_code == 0
    assert [path for path in own + stored if path.exists()] == own
