"""The catalogue, the order in which names are looked for, and the parsed copies."""

import gzip
import shutil

import numpy as np
import pytest

from tsbench.datasets.archive import catalogue
from tsbench.datasets.labelled import parsed
from tsbench.datasets.labelled.lookup import MissingData, is_present, load_dataset, load_split
from tsbench.errors import DataError, UsageError
from tsbench.storage.places import bundled


def write_coffee(parent, first_value, suffix=".tsv"):
    """A copy of Coffee, marked by its first value."""
    (parent / "Coffee").mkdir(parents=True, exist_ok=True)
    for split in ("TRAIN", "TEST"):
        text = gzip.decompress(bundled("data", "samples", "Coffee", f"Coffee_{split}.tsv.gz").read_bytes())
        label, _, rest = text.decode().split("\t", 2)
        (parent / "Coffee" / f"Coffee_{split}{suffix}").write_text(f"{label}\t{first_value}\t{rest}")


def test_the_catalogue():
    names = [entry.name for entry in catalogue.entries()]
    assert (len(set(names)), len(catalogue.paper_names())) == (158, 45)
    assert catalogue.expand(["gun_point", "50WORDS", "GunPoint", "my.csv"]) == [
        "GunPoint",
        "FiftyWords",
        "my.csv",
    ]
    assert catalogue.expand(["all", "paper"]) == names[:128]
    assert catalogue.expand(["UEA"]) == names[128:]
    assert catalogue.paper_window("adiac") == "3%"
    with pytest.raises(UsageError, match="no window for Crop"):
        catalogue.paper_window("Crop")
    assert catalogue.differs_from_paper("Beef", "2018")
    assert not catalogue.differs_from_paper("Beef", "pre2015")
    assert catalogue.published("crd-table-5").loc["Adiac", "ecrd2"] == 0.16368


@pytest.mark.parametrize("name", catalogue.sample_names())
def test_each_sample_is_what_the_catalogue_says(name):
    data, entry = load_dataset(name.upper()), catalogue.find_entry(name)
    assert (data.name, data.edition) == (name, "2018")
    assert (data.train.shape, data.test.shape) == (
        (entry.n_train, entry.length),
        (entry.n_test, entry.length),
    )
    assert len(set(data.train_labels)) == entry.classes


def test_the_data_folder_comes_before_the_cache_and_the_cache_before_the_samples(
    tmp_path, cache, monkeypatch
):
    assert load_dataset("Coffee").train[0, 0] == -0.51841899
    write_coffee(cache / "downloads" / "ucr", 1.5)
    assert load_dataset("Coffee").train[0, 0] == 1.5
    write_coffee(tmp_path / "env" / "ucr", 2.5)
    monkeypatch.setenv("TSBENCH_DATA", str(tmp_path / "env"))
    assert load_dataset("Coffee").train[0, 0] == 2.5
    write_coffee(tmp_path / "UCRArchive_2018", 3.5)
    for folder in (tmp_path, tmp_path / "UCRArchive_2018"):
        assert load_dataset("Coffee", data_dir=folder).train[0, 0] == 3.5
    with pytest.raises(DataError, match="does not exist"):
        load_dataset("Coffee", data_dir=tmp_path / "absent")


def test_editions(tmp_path):
    assert not is_present("Coffee", edition="pre2015")
    with pytest.raises(MissingData, match="pre-2015"):
        load_dataset("Coffee", edition="pre2015")
    write_coffee(tmp_path / "ucr-pre2015", 4.5, suffix="")
    old = load_dataset("Coffee", edition="pre2015", data_dir=tmp_path)
    assert (old.edition, old.train[0, 0]) == ("pre2015", 4.5)
    assert load_dataset("Adiac", edition="pre2015").edition == "2018"
    with pytest.raises(UsageError, match="Unknown edition"):
        load_dataset("Adiac", edition="2015")


def test_other_data_under_an_archive_name_is_not_the_archive_s(tmp_path):
    write_coffee(tmp_path, 1.5)
    assert load_dataset(tmp_path / "Coffee").edition == "user"
    test = tmp_path / "Coffee" / "Coffee_TEST.tsv"
    test.write_text("".join(test.read_text().splitlines(keepends=True)[:-1]))
    assert load_dataset("Coffee", data_dir=tmp_path).edition == "user"


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("Adaic", UsageError, "Did you mean 'Adiac'"),
        ("ecg", UsageError, "recordings"),
        ("mine/a.csv", DataError, "no file or folder"),
        ("Crop", MissingData, "downloads are off"),
    ],
)
def test_names_that_cannot_be_loaded(name, error, message):
    with pytest.raises(error, match=message):
        load_dataset(name)


def test_a_parsed_copy_serves_until_it_is_stale_or_damaged(tmp_path, cache, monkeypatch):
    reads = []
    monkeypatch.setattr(parsed, "MIN_BYTES", 0)
    monkeypatch.setattr(
        parsed, "read_dataset", lambda *a, read=parsed.read_dataset: reads.append(a) or read(*a)
    )
    write_coffee(tmp_path, 1.5)
    first, second = load_dataset(tmp_path / "Coffee"), load_dataset(tmp_path / "Coffee")
    assert len(reads) == 1
    np.testing.assert_equal(vars(second), vars(first))
    assert second.train.flags.writeable
    (entry,) = (cache / "parsed").iterdir()
    content = entry.read_bytes()
    for damaged in (content[:5000] + bytes(8) + content[5008:], content[:-100], b""):
        entry.write_bytes(damaged)
        np.testing.assert_equal(vars(load_dataset(tmp_path / "Coffee")), vars(first))
    write_coffee(tmp_path, 2.25)
    assert load_dataset(tmp_path / "Coffee").train[0, 0] == 2.25
    shutil.rmtree(cache)
    cache.write_text("a cache that cannot be written")
    assert load_dataset(tmp_path / "Coffee").train[0, 0] == 2.25


def test_every_format_of_the_archive_gives_the_same_dataset(archives):
    formats = archives / "formats" / "ucr"
    if not formats.is_dir():
        pytest.skip("the data folder has no format samples")
    paths = ["ts/ArrowHead", "ts/GunPoint", "ts/ItalyPowerDemand", "ts/PickupGestureWiimoteZ", "txt/Coffee"]
    for path in [*paths, "txt/GunPoint", "pre2015/Gun_Point", "tsc_zip/ECG200.zip"]:
        data = load_dataset(formats / path)
        assert data.checksum == load_dataset(data.name).checksum, path
    for name, separator in (("2015/Beef", ","), ("2015/Coffee", ","), ("pre2015/ECG200", None)):
        data = load_dataset(formats / name)  # their numbers are not those of 2018
        rows = np.loadtxt(formats / name / f"{data.name}_TEST", delimiter=separator)
        np.testing.assert_array_equal(np.column_stack([data.test_labels.astype(float), data.test]), rows)
    for name in ("ArrowHead", "GunPoint"):
        arff = formats / "arff" / name / f"{name}_TRAIN.arff"
        data, expected = load_split(arff, arff), load_dataset(name)
        np.testing.assert_array_equal(data.train, expected.train)
        np.testing.assert_array_equal(data.train_labels, expected.train_labels)
    motions, arff = load_dataset("BasicMotions"), formats / "arff/BasicMotions/BasicMotions_TRAIN.arff"
    assert load_dataset(formats / "ts/BasicMotions").checksum == motions.checksum
    np.testing.assert_array_equal(load_split(arff, arff).train, motions.train)


def test_the_bundled_sample_of_several_channels():
    data = load_dataset("basicmotions")
    assert (data.name, data.edition, data.train.shape, data.test.shape) == (
        "BasicMotions",
        "2018",
        *[(40, 6, 100)] * 2,
    )
    assert data.train[0, 0, :3].tolist() == [0.079106, 0.079106, -0.903497]
    assert set(data.labels) == {"Standing", "Running", "Walking", "Badminton"}


@pytest.mark.parametrize("name", ["JapaneseVowels", "Libras", "PenDigits", "StandWalkJump"])
def test_uea_datasets_are_what_the_catalogue_says(archives, name):
    if not is_present(name):
        pytest.skip("the data folder lacks it")
    data, entry = load_dataset(name), catalogue.find_entry(name)
    assert data.train.shape == (entry.n_train, entry.channels, entry.length)
    assert (data.edition, len(set(data.labels)), data.gaps) == ("2018", entry.classes, 0)


def test_gaps_are_filled_as_the_archive_fills_them(archives):
    filled = archives / "formats/ucr/Missing_value_and_variable_length_datasets_adjusted/DodgerLoopDay"
    if not filled.is_dir():
        pytest.skip("the data folder has no format samples")
    ours, theirs = load_dataset("DodgerLoopDay"), load_dataset(filled)
    raw = np.loadtxt(archives / "ucr/DodgerLoopDay/DodgerLoopDay_TEST.tsv")[:, 1:]
    inside = ~np.isnan(raw[:, [0, -1]]).any(axis=1)
    assert np.isnan(raw[inside]).any()
    np.testing.assert_allclose(ours.test[inside], theirs.test[inside], atol=1e-3)
