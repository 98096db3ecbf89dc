import pandas as pd
import pytest

import tsbench

DATASETS = ["Coffee", "GunPoint"]  # with 28 and 150 test series


def run(method, scores, seed=0, first="given-00", edition="2018"):
    """As `classify` writes it, with these accuracies on each dataset's resamples. No seed, no `split_id`."""
    rows = pd.DataFrame(
        {"dataset": name, "edition": edition, "method": method, "resample": n, "error_rate": 1 - score}
        | {"label_leak": False, "split_id": f"random-{seed}{n}" if n else first}
        for name in DATASETS
        for n, score in enumerate(scores)
    )
    return rows.drop(columns="split_id") if seed is None else rows


def table(corner="dataset", **columns):
    return pd.DataFrame({corner: DATASETS} | {name.strip("_"): cells for name, cells in columns.items()})


def means(*sources, **options):
    summary = tsbench.compare(sources, **options)
    return summary.set_index("method")["mean_accuracy"].round(6).to_dict()


def test_resamples_of_one_seed_are_paired(caplog):
    assert means(run("a", [1, 0.8, 0.6]), run("b", [0.5, 0.7, 0.9])) == {"a": 0.8, "b": 0.7}
    assert not caplog.text


def test_resamples_of_other_seeds_are_not(caplog):
    sources = run("a", [1, 0.8, 0.6]), run("b", [0.5, 0.7, 0.9], seed=1)
    assert means(*sources) == means(*sources, splits="given") == {"a": 1, "b": 0.5}
    assert "left out of the scores of a, b" in caplog.text
    assert means(*sources, splits="all") == {"a": 0.8, "b": 0.7}


def test_two_seeds_add_up_to_one_method():
    sources = run("a", [1, 0.8]), run("a", [1, 0.6], 1), run("b", [0.5, 0.7]), run("b", [0.5, 0.9], 1)
    assert means(*sources) == {"a": 0.8, "b": 0.7}


@pytest.mark.parametrize("other", ["random-01", "folds-00", "given-01"])
def test_methods_with_no_split_in_common_are_refused(other):
    sources = run("a", [1]), run("b", [0.5], first=other, edition="user")
    with pytest.raises(tsbench.DataError, match=f"share no split of Coffee, GunPoint .*b: {other}"):
        means(*sources)
    assert means(*sources, splits="all") == {"a": 1, "b": 0.5}


def test_a_dataset_with_no_split_in_common_is_named_and_left_out(caplog):
    other = run("b", [0.5]).assign(split_id=["given-00", "folds-00"], error_rate=[0.5, 0])
    assert means(run("a", [1]), other) == means(run("a", [1]), other, splits="given") == {"a": 1, "b": 0.5}
    assert "share no split of GunPoint" in caplog.text and "given split of GunPoint" in caplog.text


def test_a_plain_table_meets_the_given_split_alone():
    theirs = table(b=[14 / 28, 105 / 150])
    for edition in ("2018", "user"):
        assert means(run("a", [1, 0.6], edition=edition), theirs) == {"a": 1, "b": 0.6}
    with pytest.raises(tsbench.DataError, match="share no split"):
        means(run("a", [1], first="random-00", edition="user"), theirs)
    with pytest.raises(tsbench.DataError, match="a has no score on a split that came"):
        means(run("a", [1], first="folds-00"), theirs, splits="given")


def test_another_tools_resamples_are_not_ours():
    theirs = table("Resamples:", _0=0.5, _1=0.7)
    assert means(run("a", [1, 0.6]), theirs) == {"a": 1, "table 2": 0.5}
    assert means(run("a", [1, 0.6]), theirs, splits="all") == {"a": 0.8, "table 2": 0.6}


def test_a_fold_is_not_the_given_split():
    folds = table(fold1=0.6, fold2=0.8)
    long = pd.DataFrame({"dataset": DATASETS * 2, "Fold": [1, 1, 2, 2], "accuracy": [1, 1, 0.8, 0.8]})
    assert means(folds, long) == {"table 1": 0.7, "table 2": 0.9}
    with pytest.raises(tsbench.DataError, match="share no split"):
        means(run("a", [1, 0.6]), table(fold0=0.6, fold1=0.8))


def test_means_meet_means():
    theirs = table("Estimators:", copy=0.8, b=0.7)
    summary = tsbench.compare([run("a", [1, 0.8, 0.6]), theirs], baseline="a").set_index("method")
    assert summary.loc["copy", ["wins", "draws", "losses"]].tolist() == [0, 2, 0]
    assert means(theirs) == {"copy": 0.8, "b": 0.7}
    with pytest.raises(tsbench.DataError, match="holds means over resamples"):
        means(run("a", [1]), theirs)
    assert means(run("a", [1, 0.6]), theirs, splits="given")["a"] == 1


def test_a_methods_own_resamples_replace_its_mean():
    assert means(run("a", [1, 0.6]), run("b", [0.5, 0.7]), table("Estimators:", a=0.9))["a"] == 0.8


@pytest.mark.parametrize("theirs", [table(b=[41 / 56, 211 / 300]), table(method="b", mean_accuracy=0.5)])
def test_a_plain_table_that_shows_means_is_not_taken_for_one_split(theirs, caplog):
    with pytest.raises(tsbench.DataError, match="seems to hold means"):
        means(run("a", [1, 0.6]), theirs)
    assert means(run("a", [1, 0.6]), theirs, splits="all")["a"] == 0.8
    assert means(run("a", [1, 0.6]), theirs, splits="given")["a"] == 1
    assert means(run("a", [1]), theirs)["a"] == 1 and "seems to hold means" in caplog.text


@pytest.mark.parametrize("edition", ["2018", "user"])
def test_tables_with_no_split_id_open_whole(edition, caplog):
    a, b = (run(name, scores, None, edition=edition) for name, scores in (("a", [1, 0.6]), ("b", [0.5, 0.7])))
    assert means(pd.concat([a, b])) == {"a": 0.8, "b": 0.6}
    assert not caplog.text
    assert means(a, b) == means(a, run("b", [0.5, 0.7], edition=edition)) == {"a": 0.8, "b": 0.6}
    assert "cannot be told apart" in caplog.text


def test_tables_with_no_split_id_are_kept_apart_where_their_seeds_show():
    first = pd.concat([run("a", [1, 0.6], None), run("b", [0.5, 0.7], None)])
    second = pd.concat([run("a", [1, 0.8], None), run("c", [0.9, 0.7], None)])
    assert means(first, second) == {"a": 1, "b": 0.5, "c": 0.9}


@pytest.mark.parametrize("places", [2, 3, 4])
def test_a_method_draws_with_its_own_printed_figures(places):
    ours = run("a", [1]).assign(error_rate=[3 / 28, 13 / 150])
    printed = table(copy=(1 - ours["error_rate"]).round(places))
    summary = tsbench.compare([ours, printed], baseline="a")
    assert summary[["mean_rank", "draws"]].to_numpy().tolist() == [[1.5, 2], [1.5, 2]]
    assert set(means(ours, printed.assign(a=printed["copy"]))) == {"a", "copy"}


@pytest.mark.parametrize("change", [{"groups": 12}, {"n_test": 32}])
def test_a_split_with_no_id_is_not_one_that_kept_groups_whole_or_has_another_size(change):
    old = run("a", [1, 1], seed=None, edition="user").assign(n_test=28)
    new = run("b", [0.5, 0.7], first="random-00", edition="user").assign(n_test=28, groups=0)
    assert means(old, new) == {"a": 1, "b": 0.6}
    with pytest.raises(tsbench.DataError, match="share no split"):
        means(old, new.assign(**change))


@pytest.mark.parametrize("other", [{"split_id": "folds-02"}, {"split_id": "random-02", "groups": 12}])
def test_a_mean_over_unlike_tests_is_named(caplog, other):
    plain = pd.concat([run("a", [0.8], first="random-01"), run("b", [0.6], first="random-01")])
    assert means(plain, plain.assign(error_rate=0, **other)) == {"a": 0.9, "b": 0.8}
    assert "Coffee, GunPoint are means over unlike tests" in caplog.text
