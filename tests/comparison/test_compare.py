import pandas as pd
import pytest
from toy_datasets import bumps

import tsbench
from tsbench.datasets.archive.catalogue import published

CLEAN = "dataset,a,b\nAdiac,0.9,0.8\nGunPoint,0.75,0.75\nMine,0.6,0.65\n"
SPELLINGS = {
    "semicolons": "\ufeffResults\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "percent": "Dataset,a,b\nadiac,90%,80%\nGun_Point,75%,75%\nMine,60%,65%\n",
    "one in percent": "dataset,a,b\nAdiac,90%,0.8\nGunPoint,75%,0.75\nMine,60%,0.65\n",
    "hundreds": "Name\tTrain\ta\tb\nAdiac\t39\t90\t80\nGunPoint\t50\t75\t75\nMine\t20\t60\t65\n",
    "index": ",dataset,a,b\n0,Adiac,0.9,0.8\n1,GunPoint,0.75,0.75\n2,Mine,0.6,0.65\n",
    "spread and mean": ",a,b\nAdiac,0.9 ± 0.1,0.8 (3)\nGunPoint,0.75*,0.75\nMine,0.6,0.65\nMean,0.75,0.73\n",
    "turned": ",Adiac,GunPoint,Mine\na,0.9,0.75,0.6\nb,0.8,0.75,0.65\n",
    "long": "classifier,dataset,accuracy\na,Adiac,.9\na,GunPoint,.75\na,Mine,.6\n"
    "b,Adiac,.8\nb,GunPoint,.75\nb,Mine,.65\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_the_summary(saved):
    summary = tsbench.compare(saved(CLEAN), baseline="b").set_index("method")
    assert summary.loc["a", ["wins", "draws", "losses", "mean_rank", "datasets"]].tolist() == [
        1,
        1,
        1,
        1.5,
        3,
    ]
    assert summary.loc["a", ["mean_accuracy", "mean_gain"]].tolist() == pytest.approx([0.75, 0.05 / 3])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(saved, spelling):
    summary = tsbench.compare(saved(SPELLINGS[spelling], "other.csv"))
    pd.testing.assert_frame_equal(summary, tsbench.compare(saved(CLEAN)))


def test_error_rates_are_never_taken_for_accuracies(saved):
    rates = saved("dataset,a,b\nAdiac,0.1,0.2\nGunPoint,0.25,0.25\nMine,0.4,0.35\n", "rates.csv")
    with pytest.raises(tsbench.DataError, match="--errors"):
        tsbench.compare(rates)
    pd.testing.assert_frame_equal(tsbench.compare(errors=rates), tsbench.compare(saved(CLEAN)))
    assert tsbench.compare(accuracies=rates)["mean_accuracy"].max() < 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.65", "0.6x"), "line 4"),
        (CLEAN.replace("0.65", "6.5"), "line 4: '6.5' under b"),
        ("dataset,a,b\nAdiac,0.9,0.8%\nBeef,0.8,0.7%\n", "line 2: '0.8%' under b may be a fraction"),
        (CLEAN + "Adiac,0.7,0.8\n", "line 5: a has a second score on Adiac"),
        (CLEAN.replace("Adiac", '"Adiac\nraw"'), "line break"),
        (CLEAN.replace(",b", ",a"), "two columns called 'a'"),
        (CLEAN.partition("\n")[2], "no header"),
        ("dataset,a\nAdiac,0.9\nBeef,0.8\n", "two methods"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(tsbench.DataError, match=message):
        tsbench.compare(saved(text))


def test_a_word_in_a_name_never_turns_scores_around(saved):
    with pytest.raises(tsbench.DataError, match="'DTW acc' says accuracy"):
        tsbench.compare(errors=saved("dataset,DTW acc,DTW gyro\nx,.1,.2\ny,.1,.3\n"))
    with pytest.raises(tsbench.DataError, match="'Error-correcting' says error"):
        tsbench.compare(saved("dataset,Error-correcting,DTW\nx,.9,.8\ny,.9,.7\n"))
    with pytest.raises(tsbench.DataError, match="--errors"):
        tsbench.compare(saved("dataset,a,b\nx,.1,.2\ny,.1,.3\n", "acc_errors.csv"))
    mixed = tsbench.compare(saved("dataset,a error,b\nx,.1,.8\ny,.1,.8\n"))
    assert mixed["mean_accuracy"].tolist() == pytest.approx([0.9, 0.8])


@pytest.mark.parametrize(
    "text",
    [
        "dataset,a,a std err,b,b_std\nx,.9,.03,.8,.02\ny,.9,.03,.8,.02\n",
        "dataset,method,error,accuracy\nx,a,.03,.9\nx,b,.02,.8\n",
    ],
)
def test_error_bars_are_no_scores(saved, text):
    summary = tsbench.compare(saved(text)).set_index("method")
    assert summary["mean_accuracy"].to_dict() == pytest.approx({"a": 0.9, "b": 0.8})


def test_it_says_which_datasets_a_method_lacks(saved, caplog):
    summary = tsbench.compare([saved(CLEAN), saved("dataset,accuracy\nadiac,0.95\nGun_Point,0.7\n", "c.csv")])
    assert "c lacks Mine" in caplog.text
    assert summary.set_index("method")["lacks"].to_dict() == {"a": "", "b": "", "c": "Mine"}
    assert summary.set_index("method").loc["a", "mean_accuracy"] == pytest.approx(0.825)


def test_resamples_are_averaged_as_far_as_all_methods_have_them(saved, caplog):
    first = saved("Resamples:,0,1,2\nAdiac,0.9,0.7,0.1\nBeef,0.8,0.6,0.1\n", "first.csv")
    second = saved("Resamples:,0,1\nAdiac,0.6,0.6\nBeef,0.7,0.7\n", "second.csv")
    assert tsbench.compare([first, second])["mean_accuracy"].tolist() == pytest.approx([0.75, 0.65])
    assert "left out of the scores of first" in caplog.text


def test_sources_that_disagree_keep_their_own_scores(saved):
    summary = tsbench.compare([saved(CLEAN), saved(CLEAN.replace("0.9", "0.7"), "theirs.csv")])
    assert sorted(summary["method"]) == ["a (table)", "a (theirs)", "b"]


def test_a_leaked_row_is_never_ranked(tmp_path, caplog):
    tsbench.classify(["Beef", "ECG200"], ["ed", "cid", "ecrd"], leak_labels=True, out=tmp_path)
    assert sorted(tsbench.compare(tmp_path)["method"]) == ["cid", "ed"]
    assert "Left out" in caplog.text
    with pytest.raises(tsbench.UsageError, match="never ranked"):
        tsbench.compare(tmp_path, baseline="ecrd leaked")


def test_the_papers_printed_columns_are_known_under_any_name():
    table = published("crd-table-5").rename(columns={"crd2": "theirs"})
    assert sorted(tsbench.compare(errors=table)["method"]) == ["cid", "dtw", "dtw_r", "ed"]


def test_a_baseline_may_be_shortened_while_it_is_unique():
    table = tsbench.classify([bumps(0), bumps(1)], ["ed", "dtw", "crd"], window=2, alpha=[1, 2])
    assert set(tsbench.compare(table, baseline="dtw")["baseline"]) == {"dtw window=2"}
    assert len(tsbench.compare(table, methods="crd")) == 2
    with pytest.raises(tsbench.UsageError, match="could be 'crd alpha=1' or 'crd alpha=2'"):
        tsbench.compare(table, baseline="crd")
    with pytest.raises(tsbench.UsageError, match="Did you mean 'ed'"):
        tsbench.compare(table, baseline="edd")


def test_names_stay_text_in_every_export(tmp_path):
    name = r"=a_1|$\x{}$ & <b>50%"
    table = pd.DataFrame({"dataset": ["@one", "[two]", "#3"], name: [0.9, 0.8, 0.7], "b": [0.8, 0.85, 0.6]})
    summary = tsbench.compare(table, out=tmp_path)
    assert pd.read_csv(tmp_path / "compare.csv")["method"][0] == "'" + name
    assert r"=a_1\|\$\\x{}\$ \& \<b\>50%" in (tmp_path / "compare.md").read_text()
    latex = r"=a\_1\textbar{}\$\textbackslash{}x\{\}\$ \& \textless{}b\textgreater{}50\%"
    assert latex in (tmp_path / "compare.tex").read_text()
    assert "{[}two{]} &" in (tmp_path / "accuracies.tex").read_text()
    pd.testing.assert_frame_equal(tsbench.compare(tmp_path / "accuracies.csv"), summary)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ('dataset,"DTW, 10%",DTW|5%', ["DTW, 10%", "DTW|5%"]),
        ("dataset,ED,5%", ["ED", "5%"]),
        ("Task,ED,2.5%", ["ED", "2.5%"]),
        ("Windows,,\ndataset,5%,10%", ["5%", "10%"]),
        (",5%,10%", ["5%", "10%"]),
        ("dataset,1,3", ["1", "3"]),
        ("Task,DTW 2.5%,MSM 0.1 (2)", ["DTW 2.5%", "MSM 0.1 (2)"]),
    ],
)
@pytest.mark.parametrize("spelling", [CLEAN, SPELLINGS["percent"]])
def test_column_names_are_read_as_typed(saved, header, names, spelling):
    summary = tsbench.compare(saved(header + "\n" + spelling.partition("\n")[2]))
    assert summary["method"].tolist() == names
    assert summary["mean_accuracy"].tolist() == pytest.approx([0.75, 2.2 / 3])


def test_a_name_with_a_comma_can_be_chosen(saved):
    file = saved('dataset,"DTW, 10%","DTW, 5%",ED\nAdiac,0.9,0.8,0.7\nBeef,0.9,0.8,0.7\n')
    assert tsbench.compare(file, methods=["DTW", "5%", "ed"])["method"].tolist() == ["DTW, 5%", "ED"]


def test_our_own_table_reads_the_same_in_capitals_and_with_split_accents(saved):
    header = "dataset,method,error_rate,label_leak,seconds\n"
    rows = "Thé,a,0.1,False,1\nThe\u0301,b,0.2,False,2\nThé,c,0,True,3\n"
    summary = tsbench.compare(saved(header.upper() + rows))
    assert summary[["method", "mean_accuracy", "seconds"]].to_numpy().tolist() == [
        ["a", 0.9, 1],
        ["b", 0.8, 2],
    ]


def test_the_metric_chooses_the_column(saved):
    file = saved("dataset,method,accuracy,Balanced accuracy,f1_macro\nBeef,a,.9,.5,.3\nBeef,b,.8,.7,.2\n")
    expected = {"accuracy": [0.9, 0.8], "balanced_accuracy": [0.5, 0.7], "macro_f1": [0.3, 0.2]}
    for metric, scores in expected.items():
        summary = tsbench.compare(file, metric=metric).set_index("method")
        assert summary[f"mean_{metric}"][["a", "b"]].tolist() == scores
        assert summary.index[0] == "ab"[scores.index(max(scores))]
    with pytest.raises(tsbench.UsageError, match="Did you mean 'macro_f1'"):
        tsbench.compare(file, metric="micro_f1")


def test_one_metric_is_never_taken_for_another(saved, tmp_path):
    with pytest.raises(tsbench.DataError, match="holds accuracy, and no macro F1"):
        tsbench.compare(saved(CLEAN), metric="macro_f1")
    summary = tsbench.compare(saved(CLEAN, "theirs_macro_f1.csv"), metric="macro_f1", out=tmp_path / "out")
    pd.testing.assert_frame_equal(tsbench.compare(tmp_path / "out/macro-f1.csv", metric="macro_f1"), summary)
    with pytest.raises(tsbench.DataError, match="holds macro F1, and no accuracy"):
        tsbench.compare(tmp_path / "out/macro-f1.csv")
    for name in ("compare.csv", "pairs.csv"):
        with pytest.raises(tsbench.DataError, match="is a result of `compare`"):
            tsbench.compare(tmp_path / "out" / name)


def test_a_table_left_from_an_earlier_run_is_not_ranked(tmp_path, caplog):
    rows = pd.DataFrame({"dataset": "Beef", "method": ["a", "b"], "error_rate": 0.1, "label_leak": False})
    tables = {".": rows.assign(experiment="new"), "new": rows, "old": rows.assign(method=["c", "d"])}
    for name, table in tables.items():
        (tmp_path / name).mkdir(exist_ok=True)
        table.to_csv(tmp_path / name / "classify.csv", index=False)
    tsbench.classify("Beef", "ed", out=tmp_path / "added")
    assert set(tsbench.compare(tmp_path)["method"]) == {"a", "b", "ed"}
    assert "did not write them: old." in caplog.text
