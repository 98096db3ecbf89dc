"""In a folder, what is no recording is skipped with a note, and a damaged recording is an error."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from tsbench.datasets.recordings.lookup import load_signals
from tsbench.errors import DataError

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"time": np.arange(600) / 100, "x": RANDOM.normal(size=600).round(3), "y": 1.5})
RECORDING = TABLE.to_csv(index=False)
PEOPLE = pd.DataFrame({"id": range(40), "age": RANDOM.integers(20, 80, 40), "height": 170.5})
OTHERS = {
    "people.csv": PEOPLE.to_csv(index=False),
    "damaged listing.csv": 'id,report\n1,"sinus\n2,flutter,fast\n' + "3,normal,7\n" * 30,
    "names.csv": "record,rate,length\n" + "".join(f"r{i},360,{i * 7 % 9}00\n" for i in range(30)),
    "hits.csv": "record,channel,start,time_s,distance\n"
    + "".join(f"a,x,{i * 77 % 90},{i * 0.77 % 0.9},1.{i}\n" for i in range(30)),
    "events.tsv": "onset\tduration\ttrial_type\n" + "".join(f"{i * 2.5}\t1\tgo\n" for i in range(30)),
    "presses.csv": "time,key\n" + "".join(f"{i**2 / 99},1\n" for i in range(50)),
    "summary.csv": "record,mean_hr\n" + "".join(f"{100 + i},7{i % 7}.5\n" for i in range(30)),
    "one hit.csv": "record,channel,start,time_s,distance\n208,MLII,5,0.01,1.5\n",
    "info.txt": "Recorded in room 4.\nThe first row is the time, and 2 more follow.\n",
    "empty.csv": "",
    "header.csv": "time,x,y\n",
    "binary.txt": "\0\1\2",
    "photo.png": "",
    "people.xlsx": PEOPLE.to_excel,
    "people.parquet": PEOPLE.to_parquet,
    "settings.mat": lambda path: savemat(path, {"gain": 2, "site": "arm"}),
    "video.npy": lambda path: np.save(path, np.zeros((3, 3, 3))),
    "only-annotations.hea": "only-annotations 0 250\n",
}


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_no_recording_is_skipped_with_a_note(tmp_path, caplog, name):
    caplog.set_level("INFO", "tsbench")
    (tmp_path / "a.csv").write_text(RECORDING)
    (path := tmp_path / "more" / name).parent.mkdir()
    OTHERS[name](path) if callable(OTHERS[name]) else path.write_text(OTHERS[name])
    signals = load_signals(tmp_path)
    assert signals.records == ("a",)
    assert "Skipped" in caplog.text
    assert f"more/{name}" in caplog.text
    assert [channel.name for channel in signals.channels()] == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RECORDING[:-8], "line 601: the row has 2 cells"),
        (RECORDING[: RECORDING.index("0.05,") + 7], "line 7: the row has 2 cells"),
        (TABLE[:99].to_csv(index=False, header=False)[:-8], "line 99: the row has 2 cells"),
        (RECORDING.replace("x", "z").replace("0.03,", "0.03,ERR", 1), "line 5, column 'z'"),
        (RECORDING.replace("x", "z") + "\0" * 99, "not UTF-8"),
    ],
    ids=["cut late", "cut early", "no header", "a word", "zeros"],
)
def test_a_damaged_recording_is_an_error(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "b.csv").write_text(RECORDING)
    with pytest.raises(DataError, match=f"a.csv.*{message}"):
        list(load_signals(tmp_path).channels())


def test_recordings_with_text_or_a_subject_are_kept(tmp_path):
    TABLE.assign(age=61, activity=np.repeat(["sit", "walk"], 300)).to_csv(tmp_path / "a.csv")
    TABLE[["x", "y"]].T.to_csv(tmp_path / "b.csv", header=False)
    TABLE.assign(packet=[f"p{i}" for i in range(600)]).to_excel(tmp_path / "c.xlsx")
    assert load_signals(tmp_path).records == ("a", "b", "c")


def test_files_that_are_read_alike_make_one_note(tmp_path, caplog):
    caplog.set_level("INFO", "tsbench")
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text(
            RECORDING if name < "c" else RECORDING.replace("time", "time_ms")
        )
    assert len(list(load_signals(tmp_path).channels())) == 6
    assert [line.split(".csv")[0][-1] for line in caplog.messages] == ["a", "c"]


def test_a_folder_without_recordings_says_why(tmp_path):
    (tmp_path / "people.csv").write_text(OTHERS["people.csv"])
    with pytest.raises(DataError, match=r"no recordings\. Skipped people\.csv: its column 'age'"):
        load_signals(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "version,device name,sensors\n3,phone,Accelerometer\n",
        "one,two\n" + "".join(f"{350 * i + i**2 % 7},{350 * i + i % 5}\n" for i in range(40)),
        "".join(f"{350 * i + i**2 % 7}\n" for i in range(2000)),
    ],
    ids=["settings", "positions", "many positions"],
)
def test_settings_and_positions_are_no_recordings(tmp_path, text):
    (tmp_path / "walk.csv").write_text("x\n1.5\n0.5\n2.5\n")
    (tmp_path / "other.csv").write_text(text)
    assert load_signals(tmp_path).records == ("walk",)
