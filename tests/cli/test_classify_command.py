import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy_datasets import bumps, dataset, subjects, write_split, write_table

COLUMNS = "dataset edition distance params n_train n_test length errors error_rate label_leak seconds"


def table_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_the_first_command(cli):
    result = cli("classify", "--dataset", "Adiac", "--dist", "ecrd", "--alpha", 2)
    assert result.exit_code == 0
    _, row = result.stdout.splitlines()
    assert {"151", "0.3862", "0.1637"} <= set(row.split())
    assert "--leak-labels" in result.stderr
    [folder] = Path("results/runs").iterdir()
    assert str(folder) in result.stderr
    assert set(COLUMNS.split()) <= set(pd.read_csv(folder / "classify.csv"))
    assert (folder / "errors.png").read_bytes().startswith(b"\x89PNG")


def test_lists_and_formats(cli):
    result = cli(
        "classify",
        "--dataset",
        "gun_point,ECG200",
        "--dist",
        "dtw",
        "--window",
        "0,10%,none",
        "--format",
        "json",
    )
    rows = json.loads(result.stdout)
    assert [row["params"] for row in rows] == ["window=0", "window=10%", ""] * 2
    assert [row["errors"] for row in rows if "10%" not in row["params"]] == [13, 14, 12, 23]


def test_a_large_sweep_is_drawn_too(cli):
    result = cli(
        "classify",
        "--dataset",
        "Beef,Coffee",
        "--k",
        ",".join(map(str, range(1, 17))),
        "--out",
        "o",
        "--format",
        "csv",
    )
    assert len(table_of(result)) == 32
    assert Path("o/errors.png").is_file()


def test_an_edited_plug_in_is_run_again_into_another_folder(cli, tmp_path):
    split, found = write_split(tmp_path, bumps()), []
    for sign in ("+", "-"):
        Path("mine.py").write_text(
            f"def gap(x, y, **params):\n    return {sign}(abs(x - y) ** params['p']).sum()\n"
        )
        result = cli("classify", *split, "--dist", "mine.py:gap,ed", "--param", "p=2", "--format", "csv")
        found.append(table_of(result)["errors"].tolist())
    assert found[0][0] == found[0][1] < found[1][0]
    assert len(list(Path("results/runs").iterdir())) == 2


def test_a_failing_plug_in_loses_no_other_row(cli, tmp_path):
    Path("mine.py").write_text("def bad(x, y):\n    return float('nan')\n")
    result = cli("classify", *write_split(tmp_path, bumps()), "--dist", "mine.py:bad,ed", "--out", "o")
    assert result.exit_code == 1
    assert "returned NaN for query 0" in result.stderr
    assert pd.read_csv("o/classify.csv")["distance"].tolist() == ["ed"]
    assert len(result.stdout.splitlines()) == 2


def test_the_table_is_printed_even_if_it_cannot_be_written(cli):
    Path("taken").touch()
    result = cli("classify", "--dataset", "ECG200", "--out", "taken/run")
    assert (result.exit_code, "--out" in result.stderr, "ECG200" in result.stdout) == (1, True, True)


def test_gaps_and_resampling_are_reported(cli):
    Path("a.tsv").write_text("1\t0.5\tNaN\t2.5\t3.5\n2\t3.5\t2.5\t0.5\tNaN\n")
    Path("b.tsv").write_text("1\t0.5\t1.5\t3.5\tNaN\n2\t3.5\t2.5\t1.5\t0.5\n")
    result = cli("classify", "--train", "a.tsv", "--test", "b.tsv", "--dist", "ed,dtw", "--format", "csv")
    table = table_of(result)
    assert table["gaps"].tolist() == [1, 1]
    assert table["note"].fillna("").tolist() == ["resampled to length 4", ""]
    assert "interpolation" in result.stderr
    assert "resampled" in result.stderr


def test_labels_stay_text(cli, tmp_path):
    data, words = bumps(), {"0": "=1+1", "1": "-1", "2": r"$\x$"}
    train_labels, test_labels = (
        [words[x] for x in labels] for labels in (data.train_labels, data.test_labels)
    )
    split = write_split(tmp_path, dataset(data.train, train_labels, data.test, test_labels))
    assert cli("classify", *split, "--label-column", "label", "--predictions", "--out", "o").exit_code == 0
    for name in ("predictions", "confusion"):
        assert set(pd.read_csv(f"o/{name}.csv")["label"]) == {"'=1+1", "-1", r"$\x$"}
    refused = cli("classify", *split, "--dist", "crd", "--leak-labels")
    assert (refused.exit_code, "not numbers" in refused.stderr) == (2, True)


def test_a_subject_column_keeps_its_groups_whole_unless_turned_off(cli):
    series, labels, groups = subjects()
    write_table("people.csv", series, **{"Patient ID": groups, "label": labels})
    matrix = np.linalg.norm(series[:, None] - series, axis=2)
    wrong = labels[np.where(groups[:, None] == groups, np.inf, matrix).argmin(axis=1)] != labels
    run = "classify", "--dataset", "people.csv", "--format", "csv"
    assert table_of(cli(*run, "--folds", "groups"))["errors"].tolist() == [wrong.sum()]

    table = table_of(cli(*run, "--resamples", 4, "--predictions", "--out", "o"))
    found = pd.read_csv("o/predictions.csv")
    assert (groups[found["row"]] == found["group"]).all()
    assert (groups[found["neighbor_row"]] != found["group"]).all()
    assert table["errors"].sum() > 0
    assert table_of(cli(*run, "--resamples", 4, "--group-column", "none"))["errors"].sum() == 0


def test_a_config_asks_for_what_the_command_line_does(cli):
    series, labels, groups = subjects()
    write_table("people.csv", series, label=labels, site=groups)
    Path("mine.py").write_text(
        "def far(x, y, p=1, scale='some'):\n    return (abs(x - y) ** p).sum() * len(scale)\n"
    )
    options = "--group-column site --folds 4 --dist f=mine.py:far,dtw --param f.p=1,2 --param scale=none"
    typed = table_of(cli("classify", "--dataset", "people.csv", *options.split(), "--format", "csv"))
    assert typed["params"][:2].tolist() == ["p=1 scale=none", "p=2 scale=none"]
    Path("study.toml").write_text(
        '[classify]\ndataset = "people.csv"\ngroup_column = "site"\nfolds = 4\n'
        'dist = ["f=mine.py:far", "dtw"]\n'
        'params = { f.p = [1, 2], scale = "none" }\n'
    )
    same = ["method", "params", "errors", "split_id"]
    assert table_of(cli("run", "study.toml", "--format", "csv"))[same].equals(typed[same])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "--dataset"),
        ("--train a.csv", "--test"),
        ("--dataset Adaic", "Adiac"),
        ("--dataset Beef --dist dwt", "dtw"),
        ("--dataset Beef --dist autp", "'auto'"),
        ("--dataset Beef --dist dtw --alpha 2", "dtw has window"),
        ("--dataset Beef --dist dtw --window 0.1", "10%"),
        ("--dataset ArrowHead --dist dtw --window paper", "no window for ArrowHead"),
        ("--dataset Beef --dist crd --bits 0", "bits"),
        ("--dataset Beef --dist crd --alpha 2 --param alpha=3", "once"),
        ("--dataset Beef --dist msm --param c", "name=value"),
        ("--dataset Beef --k 31", "30 training series"),
        ("--dataset Beef --k 0", "from 1"),
        ("--dataset Beef --resamples 0", "from 1"),
        ("--dataset Beef --resamples 999999999", "limit"),
        ("--dataset Beef --folds groups", "no groups"),
        ("--dataset Beef --folds subjects", "`groups`"),
        ("--dataset Beef --group-column patient", "no group column"),
        ("--dataset BasicMotions --dist crd --leak-labels", "one channel"),
        ("--dataset Beef --leak-labels", "crd and ecrd"),
        ("--dataset Beef --dist crd --leak-labels --tune", "--tune"),
        ("--dataset Beef --tune-budget 1e9", "--tune"),
    ],
)
def test_a_wrong_call_gets_a_sentence(cli, line, message):
    result = cli("classify", *line.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not Path("results").exists()


def test_a_tuned_table_fits_a_terminal_and_has_its_notes_below(cli):
    result = cli("classify", "--dataset", "GunPoint", "--dist", "ed,dtw", "--tune", "--tune-budget", "1e7")
    header, _, _, *notes = result.stdout.splitlines()
    assert len(header) <= 120 and "train_error_rate" in header
    assert notes[-1].startswith("GunPoint (") and "dtw tuned" in notes[-1]
