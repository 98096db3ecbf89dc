import numpy as np
import pytest
from toy_datasets import bumps, dataset

import tsbench
from tsbench.classification.audit import audit, shared_series, telling_columns
from tsbench.classification.splits import Division
from tsbench.datasets.archive.catalogue import paper_names, sample_names


def with_column(data, place, values):
    series = np.insert(np.vstack([data.train, data.test]), place, values, axis=1)
    return dataset(series[: len(data.train)], data.train_labels, series[len(data.train) :], data.test_labels)


def test_series_in_both_splits_are_named(caplog):
    data = bumps()
    data.test[4] = data.train[7]
    assert shared_series(Division(data)) == [(18 + 4, 7)]
    tsbench.classify(dataset(data.train, data.train_labels, data.test, data.test_labels))
    assert "1 of 18 test series" in caplog.text
    assert "test row 4 is training row 7" in caplog.text


@pytest.mark.parametrize("place", [0, 5, 24])
@pytest.mark.parametrize("disguise", ["copy", "jitter", "sorted id"])
def test_a_column_that_tells_the_label_is_found(place, disguise):
    data = bumps()
    labels = np.r_[data.train_labels, data.test_labels].astype(float)
    values = {
        "copy": labels,
        "jitter": labels + np.linspace(0, 0.3, 36),
        "sorted id": labels.argsort().argsort(),
    }
    told = with_column(data, place, values[disguise])
    assert telling_columns(told) == [(0, place)]
    assert f"value {place + 1} of each series" in audit(Division(told))[0]


def test_an_easy_dataset_or_a_constant_column_is_no_leak():
    labels = np.arange(80) % 2
    series = labels[:, None] + np.random.default_rng(0).normal(0, 0.01, (80, 10))
    assert not audit(Division(dataset(series[:40], labels[:40], series[40:], labels[40:])))
    assert not audit(Division(with_column(bumps(), 0, 0)))


def test_under_folds_a_twin_counts_wherever_it_stands():
    series, labels = np.random.default_rng(0).normal(size=(12, 5)), np.arange(12) % 2
    series[9], series[2] = series[1], series[0]
    data = tsbench.Dataset(series, labels, groups=np.arange(12) // 4)
    [warning] = audit(Division(data, folds="groups"))
    assert "2 of 12 test series" in warning  # rows 0 and 2 are of one group, and never meet
    assert "row 1 is row 9" in warning


def test_a_class_within_one_group_cannot_be_learned():
    series = np.random.default_rng(0).normal(size=(8, 5))
    data = tsbench.Dataset(series, list("abababcc"), groups=np.arange(8) // 2)
    [warning] = audit(Division(data, folds="groups"))
    assert "2 of 8 test series must be misclassified" in warning
    assert "'c'" in warning


def test_resamples_are_checked_too(caplog):
    """Twins within the training split meet only once it is dealt out afresh."""
    series, labels = np.random.default_rng(0).normal(size=(32, 5)), np.arange(32) % 2
    series[8:16] = series[:8]
    data = tsbench.Dataset(series[:16], labels[:16], series[16:], labels[16:])
    tsbench.classify(data)
    assert "also stand" not in caplog.text
    tsbench.classify(data, resamples=2)
    assert "resample 1: " in caplog.text
    assert "test series also stand in the training split" in caplog.text


def test_a_channel_that_tells_the_label_is_found():
    series, labels = np.random.default_rng(0).normal(size=(20, 3, 5)), np.arange(20) % 2
    series[:, 1] = labels[:, None]
    [warning] = audit(Division(tsbench.Dataset(series, labels)))
    assert "value 1 of channel 2 of each series gives away its label, as do 4 more" in warning


def test_no_sample_raises_a_false_alarm():
    assert not [name for name in sample_names() if telling_columns(tsbench.load_dataset(name))]


def test_no_dataset_of_the_paper_raises_a_false_alarm(archives):
    assert not [name for name in paper_names() if telling_columns(tsbench.load_dataset(name))]
