import json
import signal
import subprocess
import sys
import time
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import tsbench
from tsbench.api import run as run_module
from tsbench.storage.places import bundled

SWEEPS = """
seed = 3

[[classify]]
name = "plain"
dataset = ["Coffee", "GunPoint", "ECG200"]
dist = ["ed", "ecrd"]
alpha = [1, 2.5]
resamples = 2

[[classify]]
dataset = ["Coffee", "GunPoint", "ECG200"]
dist = "crd"
params = { bits = [3, 4], alpha = 2 }
tune = true
resamples = 2
seed = 3
"""


def config(text, name="mine.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def printed(result):
    return pd.read_csv(StringIO(result.stdout))


def test_a_config_gives_the_rows_of_the_commands_that_it_spells(cli):
    result = cli("run", config(SWEEPS), "--format", "csv", "--out", "out")
    assert result.exit_code == 0
    shared = {"dataset": ["Coffee", "GunPoint", "ECG200"], "resamples": 2, "seed": 3}
    plain = tsbench.classify(**shared, dist=["ed", "ecrd"], alpha=[1, 2.5])
    tuned = tsbench.classify(**shared, dist="crd", bits=[3, 4], alpha=2, tune=True)
    for table in (printed(result), pd.read_csv("out/classify.csv")):
        assert table["errors"].tolist() == [*plain["errors"], *tuned["errors"]]
        assert table["experiment"].tolist() == ["plain"] * 18 + ["classify-2"] * 6
    assert len(pd.read_csv("out/plain/classify.csv")) == 18


def test_the_callers_seed_replaces_the_configs_and_no_file_is_written_unasked(cli):
    errors = [tsbench.run(config(SWEEPS), seed=seed)["errors"].tolist() for seed in (None, 3, 4)]
    assert errors[0] == errors[1] != errors[2]
    assert [path.name for path in Path().iterdir()] == ["mine.toml"]


def test_searches_and_classifications_print_apart(cli):
    text = '[classify]\ndataset = "Coffee"\n[search]\ndata = "ecg-sample"\nqueries = 3\nmethod = "exact"'
    result = cli("run", config(text))
    classified, searched = result.stdout.split("\n\n")
    assert "error_rate" in classified and "recall" not in classified
    assert max(map(len, classified.splitlines())) <= 120
    assert "mean_matches" in searched and "error_rate" not in searched
    [folder] = Path("results/runs").iterdir()
    assert pd.read_csv(folder / "search.csv")["data"].tolist() == ["ecg-sample"]


def test_a_failing_table_stops_no_other(cli):
    text = '[[classify]]\ndataset = "Wafer"\n[[classify]]\ndataset = ["Coffee", "Yoga"]'
    result = cli("run", config(text), "--format", "json")
    assert result.exit_code == 1
    assert [row["dataset"] for row in json.loads(result.stdout)] == ["Coffee"]
    assert "classify-1: Wafer" in result.stderr and "classify-2: Yoga" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[clasify]]", "Unknown key 'clasify'. Did you mean 'classify'?"),
        (
            "[[classify]]\n[[classify]]\nalhpa = 2",
            "[[classify]] number 2: Unknown key 'alhpa'. Did you mean 'alpha'?",
        ),
        ("[classify]\nleak-labels = true", "Did you mean 'leak_labels'?"),
        ('[classify]\ntune = "yes"', "tune must be true or false, not 'yes'."),
        ("[classify]\nresamples = true", "resamples must be a whole number, not True."),
        ('[classify]\nalpha = [1, "2"]', "alpha must be a number or a list (each a number), not [1, '2']."),
        ("[classify]\nparams = 3", "params must be a table"),
        ("[classify]\ndist = []", "dist is an empty list"),
        ("[classify]\njobs = 2", "Give --jobs on the command line."),
        ("[classify]\nname = 1", "name must be text in quotes"),
        ('[classify]\nname = "../up"', "cannot be its folder"),
        ('[[classify]]\nname = "a"\n[[classify]]\nname = "A"', "cannot be its folder"),
        ("[search]\nm = 5", "data is missing."),
        ('[classify]\ndataset = "Coffee"\n[compare]\nbasline = "ed"', "Did you mean 'baseline'?"),
        ("seed = -1\n[search_paper]", "seed must be 0 or more"),
        ('[crd_paper]\nedition = "2015"', 'edition must be "pre2015" or "2018"'),
        ('[crd_paper]\ndataset = "Adiak"', "Did you mean 'Adiac'?"),
        ("[crd_paper]\nsweep_bits = [0]", "bits"),
        ("[crd_paper]\n[classify]", "one of two kinds"),
        ("", "one of two kinds"),
        ("[classify]\ndist = ed", "(at line 2, column 8). The line is 'dist = ed'."),
    ],
)
def test_a_wrong_config_is_refused_before_any_work(cli, cache, text, message):
    result = cli("run", config(text))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (cache / "results").exists()


def test_a_config_saved_on_windows_is_read(cli):
    text = '[classify]\r\ndataset = "Coffee"\r\n'
    Path("a.toml").write_bytes(text.encode("utf-8-sig"))
    assert tsbench.run("a.toml")["errors"].tolist() == [0]
    Path("a.toml").write_bytes(text.encode("utf-16"))
    assert "Save it as UTF-8" in cli("run", "a.toml").stderr
    assert "There is no config file b.toml" in cli("run", "b.toml").stderr


@pytest.mark.parametrize("path", sorted(bundled("configs").glob("*.toml")), ids=lambda path: path.stem)
def test_every_shipped_config_is_valid_and_found_by_name(cli, monkeypatch, path):
    def stop(*args, **kwargs):
        raise StopIteration

    monkeypatch.setattr(run_module, "report_on", stop)
    monkeypatch.setattr(run_module, "_run_experiments", stop)
    with pytest.raises(StopIteration):
        tsbench.run(path.stem)


LONG = '[classify]\ndataset = "Adiac"\ndist = "ecrd"\nalpha = [1, 2, 3, 4, 5]\nbits = [3, 4]\nresamples = 8'


def stop_midway(cache, how):
    # A test run in the background hands down an ignored SIGINT, which a terminal would not.
    start = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); import tsbench.__main__"
    command = [sys.executable, "-c", start, "run", config(LONG)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        while len(list(cache.glob("results/[!.]*"))) < 3:
            assert process.poll() is None
            time.sleep(0.005)
        how(process)
        notes = process.communicate()[1]
    return process.returncode, notes, len(list(cache.glob("results/[!.]*")))


def test_a_killed_run_resumes_to_the_same_table(cli, cache, monkeypatch, tmp_path):
    *_, kept = stop_midway(cache, subprocess.Popen.kill)
    assert kept < 80
    resumed = cli("run", "mine.toml", "--format", "csv")
    assert f"Reusing the stored results of {kept} of 80 tasks" in resumed.stderr
    monkeypatch.setenv("TSBENCH_CACHE", str(tmp_path / "fresh"))
    fresh = cli("run", "mine.toml", "--format", "csv")
    pd.testing.assert_frame_equal(*(printed(run).drop(columns="seconds") for run in (resumed, fresh)))


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be sent Ctrl-C")
def test_ctrl_c_stops_a_run_and_keeps_finished_work(cli, cache):
    code, notes, kept = stop_midway(cache, lambda process: process.send_signal(signal.SIGINT))
    assert code == 130 and 3 <= kept < 80
    assert "Finished work is kept" in notes and "Traceback" not in notes


def test_the_manuals_config_compares_the_rows_of_all_its_tables(cli):
    manual = (Path(__file__).parents[2] / "docs" / "reproduce.md").read_text(encoding="utf-8")
    table = tsbench.run(config(manual.split("```toml")[1].split("```")[0]))
    assert len(table) == 4 and table["method"].str.contains("tuned").sum() == 1
    assert set(table["baseline"]) == {"ed"}


@pytest.mark.filterwarnings("error")
def test_a_column_that_one_experiment_leaves_empty_keeps_its_place_and_type():
    table = run_module._stacked(
        [pd.DataFrame({"a": [None], "b": [None]}), pd.DataFrame({"a": [0.5], "c": [1]})]
    )
    assert list(table) == ["a", "b", "c"] and table["a"].dtype == float and table["a"][1] == 0.5


def test_a_configs_predictions_reach_tsml_evals_files(cli):
    text = (
        '[classify]\ndataset = "GunPoint"\ndist = ["ed", "cid"]\npredictions = true\n[compare]\ntsml = true'
    )
    for _ in range(2):
        tsbench.run(config(text), out="o")
    lines = Path("o/compare/tsml/ed/Predictions/GunPoint/testResample0.csv").read_text().splitlines()[3:]
    assert sum(line[0] != line[2] for line in lines) == 13
