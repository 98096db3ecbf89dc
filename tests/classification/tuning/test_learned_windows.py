"""Tuned dtw against the UCR archive's learned windows. docs/results.md explains each difference."""

from dataclasses import replace

import numpy as np
import pytest

import tsbench
from tsbench.datasets.archive.catalogue import paper_names, published

ARCHIVE = published("ucr-2018-errors")
#: The radius in steps that gives the archive's error. Ours rounds the same percentage one step away.
OTHER_ROUNDING = {"CinCECGTorso": 16, "InlineSkate": 263, "CricketY": 52}
TOO_SLOW = ("NonInvasiveFetalECGThorax", "StarLightCurves", "UWaveGestureLibrary")


def archive_errors(name, row):
    return round(ARCHIVE["dtw_r"][name] * row["n_test"])


def tuned(dataset, name, **settings):
    row = tsbench.classify(dataset, "dtw", tune=True, **settings).iloc[0]
    assert row["params"] == f"window={ARCHIVE['r_percent'][name]}%"
    return row


@pytest.mark.parametrize("name", [name for name in paper_names() if not name.startswith(TOO_SLOW)])
def test_the_archives_window_and_error(name, archives):
    row = tuned(name, name)
    if name in OTHER_ROUNDING:
        row = tsbench.classify(name, "dtw", window=OTHER_ROUNDING[name]).iloc[0]
    assert row["errors"] == archive_errors(name, row)


@pytest.mark.parametrize("name", ["BME", "Chinatown", "DodgerLoopDay"])
def test_raw_datasets_match_once_normalised(name, archives):
    assert "--znorm" in tuned(name, name)["note"]
    row = tuned(name, name, znorm=True)
    assert (row["errors"], row["note"]) == (archive_errors(name, row), "")


def test_unequal_lengths_match_once_padded_with_zeros(archives):
    data = tsbench.load_dataset("PickupGestureWiimoteZ")
    row = tuned(
        replace(data, train=np.nan_to_num(data.train), test=np.nan_to_num(data.test)), data.name, znorm=True
    )
    assert row["errors"] == archive_errors(data.name, row)
