from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import tsbench

LABELS = [0, 0, 0, 0, 1, 1, 2, 2]
SAID = {"RF": [0, 0, 0, 0, 0, 1, 2, 1], "TSF": [0, 1, 1, 0, 1, 1, 2, 2]}


def prediction_file(path, predicted, dataset="Mine", method="RF (Forest)", split="TEST", third=None):
    accuracy = sum(a == b for a, b in zip(LABELS, predicted, strict=True)) / len(LABELS)
    lines = [f"{dataset},{method},{split},0,MILLISECONDS,Generated on 01/02/2027, 12:19", "{'a': 1, 'b': 2}"]
    lines.append(third or f"{accuracy},1500,500,-1,1294336,3,N/A,-1,-1")
    lines += [f"{a},{b},,0.2,0.3,0.5" for a, b in zip(LABELS, predicted, strict=True)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def theirs(tmp_path):
    for method, predicted in SAID.items():
        folder = tmp_path / "theirs" / method / "Predictions" / "Mine"
        prediction_file(folder / "testResample0.csv", predicted, method="renamed since")
        prediction_file(folder / "trainResample0.csv", LABELS, split="TRAIN")
    return tmp_path / "theirs"


def test_every_metric_is_counted_from_prediction_files(theirs):
    expected = {
        "accuracy": {"RF": 0.75, "TSF": 0.75},
        "balanced_accuracy": {name: balanced_accuracy_score(LABELS, said) for name, said in SAID.items()},
        "macro_f1": {name: f1_score(LABELS, said, average="macro") for name, said in SAID.items()},
    }
    for metric, scores in expected.items():
        summary = tsbench.compare(theirs, metric=metric).set_index("method")
        assert summary[f"mean_{metric}"].to_dict() == pytest.approx(scores)
        assert summary["seconds"].tolist() == [2, 2]


def test_a_lone_prediction_file_is_named_by_its_first_line(tmp_path):
    file = prediction_file(tmp_path / "any.csv", SAID["RF"], "gunpoint")
    summary = tsbench.compare([file, pd.DataFrame({"dataset": ["GunPoint"], "b": [0.9]})])
    assert summary[["method", "mean_accuracy"]].to_numpy().tolist() == [["b", 0.9], ["RF", 0.75]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"split": "TRAIN"}, "training split"),
        ({"third": "0.875,1,1,-1,-1,3,N/A,-1,-1"}, "do not give the accuracy on line 3"),
        ({"third": "0.75,1,1,-1,-1,3,3"}, "not those of a classifier"),
    ],
)
def test_a_wrong_or_cut_prediction_file_is_refused(tmp_path, change, message):
    with pytest.raises(tsbench.DataError, match=message):
        tsbench.compare(prediction_file(tmp_path / "a.csv", SAID["RF"], **change))


def test_a_folder_of_tables_gives_those_of_the_metric(tmp_path):
    for name, score in {"A_accuracy": 0.9, "B_ACC": 0.4, "A_balacc": 0.7, "B_balacc": 0.3, "A_f1": 1}.items():
        (tmp_path / f"{name}.csv").write_text(f"Resamples:,0,1\nBeef,{score},{score}\n")
    (tmp_path / "accuracy_ranks.csv").write_text("Estimators:,A,B\nBeef,1.0,2.0\n")
    for metric, scores in {"accuracy": [0.9, 0.4], "balanced_accuracy": [0.7, 0.3]}.items():
        summary = tsbench.compare(tmp_path, metric=metric).set_index("method")
        assert summary[f"mean_{metric}"].to_dict() == dict(zip("AB", scores, strict=True))
    for name in ("A_f1", "accuracy_ranks", "A_balacc"):
        with pytest.raises(tsbench.DataError, match=f"{name}.csv holds"):
            tsbench.compare([tmp_path / f"{name}.csv", tmp_path / "B_ACC.csv"])


@pytest.fixture
def ours(cli):
    arguments = {"window": "10%", "resamples": 2, "predictions": True, "out": "run"}
    return tsbench.classify(["Beef", "GunPoint"], ["ed", "dtw"], **arguments)


def test_what_is_written_reads_back_the_same(cli, ours):
    assert cli("compare", "run", "--tsml", "--out", "run").exit_code == 0
    lines = Path("run/tsml/ed/Predictions/GunPoint/testResample0.csv").read_text().splitlines()
    assert lines[0].startswith("GunPoint,ed,TEST,0,MILLISECONDS,") and len(lines) == 3 + 150
    assert lines[2].startswith(f"{137 / 150},0,") and lines[2].endswith(",-1,-1,2,N/A,-1,-1")
    assert set(lines[3:]) == {"0,0,,1,0", "0,1,,0,1", "1,0,,1,0", "1,1,,0,1"}
    table = Path("run/tsml/Accuracy/all_resamples/ed_accuracy.csv").read_text()
    assert table.startswith("Resamples:,0,1\nBeef,0.666")
    expected = tsbench.compare(ours).drop(columns="seconds")
    tables, files = ["run/tsml/Accuracy"], ["run/tsml/ed", "run/tsml/dtw window=10%"]
    for sources in (tables, files, ["run/tsml"], ["run", *tables], ["run", *files]):
        pd.testing.assert_frame_equal(tsbench.compare(sources).drop(columns="seconds"), expected)
    Path("run/classify.csv").unlink()
    with pytest.raises(tsbench.DataError, match="There is no classify"):
        tsbench.compare("run")


def test_a_methods_probabilities_are_written(cli):
    Path("run").mkdir()
    key = {"dataset": "Mine", "method": "vote", "resample": 0}
    pd.DataFrame([key | {"error_rate": 0.5, "label_leak": False}]).to_csv("run/classify.csv", index=False)
    rows = {"label": ["a", "'=b"], "predicted": "a", "probabilities": ['{"a": 0.6, "c": 0.2}', ""]}
    pd.DataFrame(key | rows).to_csv("run/predictions.csv", index=False)
    assert cli("compare", "run", "--tsml", "--out", "out").exit_code == 0
    lines = Path("out/tsml/vote/Predictions/Mine/testResample0.csv").read_text().splitlines()
    assert lines[3:] == ["1,1,,0,0.75,0.25", "0,1,,0,1,0"]


def test_one_method_can_be_written_and_stale_predictions_cannot(cli, ours):
    assert cli("compare", "run", "--methods", "ed", "--tsml", "--out", "one").exit_code == 0
    assert len(list(Path("one").rglob("*.csv"))) == 1 + 4
    ours.assign(error_rate=0.5).to_csv("run/classify.csv", index=False)
    result = cli("compare", "run", "--tsml", "--out", "two")
    assert "left from another run" in result.stderr and not Path("two").exists()


@pytest.mark.parametrize(
    "rows", ["Beef,0.9\n", "100,0.9\n208,0.9\n", "idx,0.9\nlong,0.9\n", "Beef,0.9\nCoffee,0.9\nMine,0.9\n"]
)
def test_a_table_of_one_resample(tmp_path, rows):
    for name in "AB":
        (tmp_path / f"{name}_accuracy.csv").write_text("Resamples:,0\n" + rows)
    assert tsbench.compare(tmp_path)[["method", "mean_accuracy"]].to_numpy().tolist() == [
        ["A", 0.9],
        ["B", 0.9],
    ]


def test_a_name_stays_within_its_folder_and_its_cell(cli):
    Path("t.csv").write_text('dataset,"../a,b"\n=1+1,0.9\n')
    assert "No prediction files for ../a,b" in cli("compare", "t.csv", "--tsml", "--out", "out").stderr
    assert (
        Path("out/tsml/Accuracy/all_resamples/_._a_b_accuracy.csv").read_text() == "Resamples:,0\n_1+1,0.9\n"
    )
    Path("t.csv").write_text("dataset,a/b,a:b\nBeef,0.9,0.8\n")
    assert "would share a file" in cli("compare", "t.csv", "--tsml", "--out", "out").stderr
