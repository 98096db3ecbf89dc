"""The text exports that identify themselves. A new device is one entry here, and one test."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from tsbench.errors import DataError

_NUMBER = r"[ \t'\[]*[-−+]?\.?\d"
#: The start of the data: a number, a missing value, or a damaged cell with numbers beside and below it.
_DATA = rf"[,;\t]*{_NUMBER}|(?:nan|n/?a)(?:[,;\t]|$)|(?!# )[^,;\t\n=]+(?:[,;\t] *[-+]?[\d.]+)+\n{_NUMBER}"


@dataclass(frozen=True)
class Export:
    """A description in regular expressions. They ignore case, and ^ and $ stand at the ends of lines.

    They see the lines without double quotes, and without separators at their ends.
    """

    name: str
    #: Found in the header of such a file, and in that of no other.
    sign: str = ""
    #: All that stands above the data. By default, up to 40 lines.
    header: str = rf"(?:(?!{_DATA}).*\n){{1,40}}+(?={_DATA})"
    #: The rate in hertz, a function of the header, or a pattern. One with the group `step` gives the time
    #: between samples.
    rate: float | str | Callable[[str], float | None] | None = None
    #: Its groups make the clock time of the first sample. A date that does not start with the year starts
    #: with the day, unless `month_first` is found, in that letter case.
    start: str | None = None
    month_first: str | None = None
    #: The names, a pattern for their line, or a function of the header, the file's name and the data's width.
    names: list[str] | str | Callable[[str, str, int], list[str]] | None = None
    units: str | None = None
    #: Patterns for the names of the column of times, of columns of event marks, and of those of no use.
    time: str | None = None
    marks: str | None = None
    unused: str | None = None
    #: Whether a line is one number, so that a comma in it is a decimal mark.
    one_column: bool = False
    #: Whether a row ends early where its last readings are missing.
    ragged: bool = False
    #: Whether marks have rows of their own, between the samples.
    event_rows: bool = False
    #: Whether channels may be slower than the one rate that the header gives.
    mixed_rates: bool = False
    #: What it holds, if that is no recording.
    instead: str | None = None


def _empatica_names(header: str, file: str, width: int) -> list[str]:
    return ["x", "y", "z"] if width == 3 else re.findall(r"BVP|EDA|TEMP|HR", file.upper())[-1:]


def _openbci_names(header: str, file: str, width: int) -> list[str]:
    if named := re.search(r"^Sample Index.*", header, re.M):
        return re.split(r"[,;\t]", named[0])
    count = re.search(r"Number of channels = (\d+)", header)  # before version 5, no line names the columns
    return ["Sample Index", *(f"EXG Channel {i}" for i in range(int(count[1]) if count else 0))]


def _opensignals_names(header: str, file: str, width: int) -> list[str]:
    """Devices that record together stand side by side. Early versions name only the last columns."""
    devices = json.loads(header[header.index("{") : header.rindex("}") + 1]).values()
    if len({str(device.get("sampling rate")) for device in devices}) > 1:
        raise DataError(f"{file}: its devices differ in sampling rate. Save one file for each device.")
    ordered = sorted(devices, key=lambda device: device.get("position", 0))
    names = [name for device in ordered for name in device.get("column") or ["nSeq", *device["label"]]]
    return names[:1] + [""] * (width - len(names)) + names[1:]


def _brainflow_names(header: str, file: str, width: int) -> list[str]:
    """The numbers by which BrainFlow's board descriptions list the channels."""
    return ["package", *map(str, range(1, width - 2)), "timestamp", "marker"]


def _actigraph_rate(header: str) -> float | None:
    """Counts summed over epochs still name the rate at which the device sampled."""
    hours, minutes, seconds = map(int, re.findall(r"Epoch Period.* (\d+):(\d+):(\d+)", header)[0])
    epoch, raw = 3600 * hours + 60 * minutes + seconds, re.search(r" at (\d+) Hz", header)
    return 1 / epoch if epoch else float(raw[1]) if raw else None


def _biopac_names(header: str, file: str, width: int) -> list[str]:
    """Below the number of channels, each has a line for its name and one for its unit."""
    count, lines = re.findall(r"^(\d+) channels?.*\n((?:.*\n)*)", header, re.M)[0]
    names = lines.split("\n")[: 2 * int(count) : 2]
    return ["time"] * (width - len(names)) + names


def _emotiv_names(header: str, file: str, width: int) -> list[str]:
    """EmotivPRO has a line of names. TestBench and early versions list them among the settings."""
    listed = re.search(r"labels:([^,\n]*)", header)
    return listed[1].split() if listed else re.split(r"[,;\t]", header.strip().split("\n")[-1])


#: What stands between two cells, and a cell.
_THEN, _CELL = r"[,;\t] *", r"[^,;\t\n]+"
_LAST_LINE, _LINE_BEFORE = r"^(.+)\n\s*\Z", r"^(.+)\n+.+\n\s*\Z"
_UNIX_OR_DATE = r"(?:1\d{9}(?:[.,]\d+)?|1\.\d+e\+?0?9|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?)"

EXPORTS = (
    # The keys, the rate's unit and the decimal mark follow the phone's language. The rest does not.
    Export(
        "an Apple Watch ECG",
        sign=rf"^{_CELL}{_THEN}Watch\d+,\d+$|\d:\d\d.* [+-]\d{{4}}\n(?:.*\n)*.*{_THEN}[uµμ]V\s*\Z",
        rate=rf"^{_CELL}{_THEN}(\d{{3}}(?:[.,]\d+)?)\s?[^\W\d]",
        start=r"(\d{4}-\d\d-\d\d \d+:\d\d.* [+-]\d{4})",
        names=rf"^{_CELL}{_THEN}({_CELL})\n+{_CELL}{_THEN}{_CELL}\s*\Z",
        one_column=True,
    ),
    Export("Empatica's IBI.csv", header=rf"{_UNIX_OR_DATE}{_THEN}IBI\n", instead="intervals between beats"),
    Export("Empatica's tags.csv", header=rf"(?:{_UNIX_OR_DATE}\n+)+\Z", instead="the times of events"),
    Export(
        "an Empatica E4 export",
        header=rf"({_UNIX_OR_DATE})(?:{_THEN}\1)*\n+(\d{{1,3}}(?:[.,]0+)?)(?:{_THEN}\2)*\n",
        rate=r"\n(\d+)",
        start=rf"\A({_UNIX_OR_DATE})",
        names=_empatica_names,
    ),
    Export(
        "a Polar RR or PPI log",
        sign=r"^Phone .*timestamp.*(RR|PP)-interval",
        instead="intervals between beats",
    ),
    # Polar's sensors sample the ECG at 130 Hz. The sensor's own clock is even, and the phone's is not.
    *(
        Export(
            "a Polar Sensor Logger export",
            sign=rf"^Phone timestamp{_THEN}sensor timestamp \[ns\]{columns}",
            rate=rate,
            start=r"^(\d{4}-[\d\-T :.]+)",
            names=r"^(Phone timestamp.*)",
            time=r"sensor timestamp \[ns\]",
            unused=r"Phone timestamp|timestamp \[ms\]",
        )
        for columns, rate in ((r".*ecg \[", 130.0), ("", None))
    ),
    Export("a Polar heart rate log", sign=rf"\APhone timestamp{_THEN}HR \[bpm", names=r"(.+)", ragged=True),
    Export(
        "a Polar ECG log",
        sign=r"\Atime\W+ecg\W+hr\W+rr(\W+marker)?$",
        rate=130.0,
        names=r"(.+)",
        marks="marker",
        unused="hr|rr",
    ),
    Export(
        "a Polar Flow export",
        header=r"Name,Sport,Date,Start time.*\n.*\n+Sample rate,Time,.*\n",
        start=r",(\d\d-\d\d-\d{4}),(\d\d:\d\d:\d\d)",
        names=_LAST_LINE,
        time="Time",
        unused=r"Sample rate|Pace.*",
    ),
    # Some versions write a row of zeros before the first sample.
    Export(
        "an OpenBCI recording",
        header=r"%(?:OpenBCI|OBCI SD).*\n(?:%.*\n)*(?:Sample Index.*\n)?"
        r"(?:(?:0(?:\.0+)?, ?){2,}(?:0(?:\.0+)?|19[67]\d-.*)\n)?",
        rate=r"Sample Rate = ([\d.]+)",
        names=_openbci_names,
        marks="Marker.*",
        unused="Sample Index|Not Used|Other.*",
    ),
    # There is no header, but every number has six decimals, and the last but one is a Unix time.
    Export(
        "a BrainFlow recording",
        header=r"(?=\d+\.0{6}[\t,](?:-?\d+\.\d{6}[\t,]){4,}1\d{9}\.\d{6}[\t,]\d+\.0{6}\n)",
        names=_brainflow_names,
        marks="marker",
        unused="package",
    ),
    Export(
        "a Mind Monitor recording",
        sign=r"\ATimeStamp\W(Delta|RAW)_TP9\W",
        names=r"(.+)",
        marks="Elements|Marker",
        unused="HeadBandOn|HSI_.*|Battery",
        event_rows=True,
    ),
    Export(
        "an ActiGraph export",
        sign=r"\A-+ Data File Created By ActiGraph[\s\S]*^Epoch Period",
        rate=_actigraph_rate,
        start=r"\A(?=[\s\S]*^Start Date (\S+))(?=[\s\S]*^Start Time (\S+))",
        month_first=r"date format M",
        names=r"^(?!-{20})(.+)\n\s*\Z",
    ),
    # Files of epochs also name the device's rate, so the times decide.
    Export(
        "a GENEActiv export",
        header=rf"Device Type{_THEN}GENEActiv.*\n(?:(?!\d{{4}}-|time ?stamp).*\n)*+(?=\d)",
        names=["time", *"xyz", "light", "button", "temperature", "SVM", "x SD", "y SD", "z SD", "peak light"],
        marks="button",
    ),
    Export(
        "an OpenSignals recording",
        sign=r"\A# OpenSignals Text File Format",
        rate=r'"sampling rate": ?"?([\d.]+)',
        start=r'^(?=.*?"date": ?"([\d-]+)")(?=.*?"time": ?"([\d:.]+)")',
        names=_opensignals_names,
        unused="nSeq",
    ),
    Export(
        "a BioSPPy file",
        sign=r"^# (Simple Text Format|Sampling Rate \(Hz\):=)",
        rate=r"Sampling Rate \(Hz\):= *([\d.]+)",
        start=r"Date:= *(\d{4}-.*)",
        names=r"Labels:= *(.*)",
    ),
    # Under CH1, CH2 stands each channel's count of samples. The times have six digits, too few to use.
    Export(
        "a BIOPAC text export",
        header=r"(?:.*\n){0,6}[\d.,]+ m?sec/sample.*\n\d+ channels?.*\n(?:.*\n)*"
        r"(?:\w+[\t,; ]+)?(?:CH\d+[\t,; ]*)+\n(?:[\t,; ]*(?:[1-9]\d+\b(?: samples)?[\t,; ]*+)+\n)?",
        rate=r"^(?P<step>[\d.,]+) (?P<milli>m?)sec/sample",
        start=r"^Recording on: (\d{4}-[\d\- :.]+)",
        names=_biopac_names,
        unused="time",
        mixed_rates=True,
    ),
    # The times stand under the key of the line of names.
    Export(
        "a LabChart text export",
        sign=r"\AInterval=[\s\S]*^ChannelTitle=",
        rate=r"^Interval=\s*(?P<step>[\d.,e-]+) (?P<milli>m?)s",
        names=r"^(ChannelTitle=.*)",
        time="ChannelTitle=",
    ),
    # Consensys writes names and units. ShimmerCapture has the device above them, and RAW or CAL between.
    Export(
        "a Shimmer export",
        sign=r"_(System_)?Timestamp\w*_(UN)?CAL\b.*\n.+\n\s*\Z|\bTime ?[Ss]tamp.*\n(RAW|CAL)\W",
        names=r"^(.*Time ?[Ss]tamp.*)",
        units=_LAST_LINE,
        marks=".*Event_Marker.*",
        unused=".*_Status.*",
    ),
    # The rate is that of the EEG, so a file of the slower streams alone goes by its times.
    Export(
        "an Emotiv export",
        sign=r"\Atitle:.*\bsampling( rate)?:",
        rate=r"sampling(?: rate)?: ?(?:eeg_)?(\d+)(?![\s\S]*^(?!.*EEG\.)Timestamp.*(?:MOT|POW|PM)\.)",
        start=r"(?:start timestamp|timestamp started): ?(1\d{9}[.\d]*|\d{4}-[^\s,]+)",
        names=_emotiv_names,
        marks=r"MarkerValueInt|(EEG\.)?MarkerHardware|MARKER(_HARDWARE)?",
        unused=r"(EEG\.|MOT\.)?(Counter|Interpolated|Raw_?Cq|Battery).*|[CE]Q[._].*|Marker(Index|Type)"
        r"|OriginalTimestamp|TIME_STAMP.*|SYNC",
    ),
    # PhysioNet's rdsamp -v. With -pS, the first column counts samples, and its unit is their interval.
    Export(
        "PhysioNet's text export",
        header=r"[ ']*sample interval.*\n+[ '(]*[\d.e-]+ sec.*\n",
        rate=r"(?P<step>[\d.e-]+) (?P<milli>)sec",
        names=_LINE_BEFORE,
        unused="sample interval",
    ),
    Export(
        "PhysioNet's text export",
        sign=r"\A[ ']*(Elapsed time|Time and date|Time +Date|Time)'?[,\t].*\n[ '(]*"
        r"(hh:mm:ss|seconds|minutes|hours).*\n\s*\Z",
        names=_LINE_BEFORE,
        units=_LAST_LINE,
        time="Elapsed time|Time.*",
    ),
    Export("PhysioNet's rdann listing", sign=r"Sample #\s+Type\s+Sub\s+Chan", instead="annotations"),
)
