"""What a column's, a variable's or a file's name says of it, in any usual spelling."""

import re
from collections import defaultdict
from enum import IntEnum

from tsbench.datasets.tables.layout import LABEL_NAME


class Unit(IntEnum):
    """What an identifier counts. The widest unit that the data has makes its groups."""

    PERSON = 0
    RECORD = 1
    #: A session, a trial, a file, or the user's own groups.
    BATCH = 2
    #: Something, as a bare `id` does.
    THING = 3
    #: The series of a recording, such as its beats, or its rows.
    PIECE = 4


_UNITS = {
    Unit.PERSON: "subject|subj|sub|sbj|patient|pat|pt|participant|ppt|person|user|volunteer|individual"
    "|speaker|writer|signer|actor|athlete|player|driver|donor|child|infant|respondent|animal|mouse|rat|dog|cow"
    "|horse|monkey|proband|versuchsperson|patienten|sujet|sujeto|soggetto|participante"
    "|paciente|paziente|teilnehmer|vp|pid|sid|uid|usubj|mrn",
    Unit.RECORD: "record|recording|rec",
    Unit.BATCH: "session|trial|visit|experiment|specimen|case|file|path|group|fold",
    Unit.PIECE: "series|sequence|seq|instance|example|item|segment|window|beat|stride|cycle|rep"
    "|repetition|run|take",
}
_NUMBERING = "(id|ids|no|nr|nbr|num|number|nummer|code|name|index|idx|key|identifier|#)"
_IDENTIFIERS = {
    unit: re.compile(
        rf"(test |study |{_NUMBERING} (of )?)?({nouns})s?( ?{_NUMBERING})?|(\w+ )+({nouns}) ?{_NUMBERING}"
    )
    for unit, nouns in _UNITS.items()
}
_THING = re.compile(r"(?!row |frame )(\w+ )*(id|uuid|identifier)|name")

# These are matched against a name's `words`.
#: In a clinical table, these are the diagnosis as often as they are identifiers.
ARM = re.compile("group|case|name")
TIME = re.compile(
    r"(t|(elapsed |date ?|relative |clock )?time ?(stamp|step|point|index|idx|id)?s?|date|elapsed"
    r"|seconds?|secs?|ms|millis|milliseconds)( (in )?(s|sec|seconds|ms|us|ns|min|h|utc))?"
)
#: It may count the steps of a series. It may as well count the series.
COUNTER = re.compile(
    rf"(step|frame|sample|tick|epoch|day|hour)( ?{_NUMBERING})?|(reading|measurement|point) ?{_NUMBERING}"
    "|index|idx"
)
#: Its cells say which channel a row is of.
CHANNEL_COLUMN = re.compile(
    rf"(channel|chan|ch|dim|dimension|variable|var|sensor|lead|axis|kind|signal|feature)( ?{_NUMBERING})?"
)
CHANNEL = re.compile(
    r"(\w+ )*[xyz]( [a-z]\w*)*|[agm][xyz]|(ch|chan|channel|dim|dimension|lead|sensor|axis|eeg|emg) ?\d*"
    r"|(acc|accel|gyr|gyro|mag) ?[xyz]"
)
#: Where a series was cut from its recording.
PLACE = re.compile(r"(start|end|stop|onset|event)( (s|ms|time|sample|index))?")

CALENDAR = re.compile(
    r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"([a-z]*(day|ber|uary)|ch|il|e|y|ust|t)?(?![a-z])|(day|week|month|year|hour)\W?_?\d|(19|20)\d\d"
)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
SUBJECT_CODE = re.compile(
    r"(?<![a-z\d])(s|p|u|sub|subj|subject|pt|pat|patient|participant|person|user)[-_ ]?\d+(?!\d)", re.I
)
_SIDES = dict.fromkeys(("train", "training"), "train")
_SIDES |= dict.fromkeys(("test", "testing", "holdout", "hold out", "held out", "eval", "evaluation"), "test")
_SIDES |= dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation")


def words(name: str) -> str:
    """`SubjectID`, `subject_id` and `Subject-Id` are all "subject id"."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def unit_of(name: str) -> Unit | None:
    text = words(name)
    named = (unit for unit, pattern in _IDENTIFIERS.items() if pattern.fullmatch(text))
    return next(named, Unit.THING if _THING.fullmatch(text) else None)


def side_of(text: str) -> str | None:
    """Which split the text names, if any: "train", "test" or "validation"."""
    return _SIDES.get(words(text).removesuffix(" set"))


def variable_role(name: str) -> tuple[str, str | None]:
    """A variable's name without its structure and its split, and that split. `Xtrain` is "x" of "train"."""
    parts = [words(re.sub(r"(?i)(train|test)(ing)?", r" \1 ", part)).split() for part in name.split(".")]
    side = next((side for part in parts for word in part if (side := side_of(word))), None)
    return " ".join(word for word in parts[-1] if not side_of(word)), side


def is_label_name(variable: str) -> bool:
    return (role := variable_role(variable)[0]) == "y" or bool(LABEL_NAME.fullmatch(role))


def numbered_columns(names: dict[int, str]) -> dict[str, list[int]]:
    """The columns named alike but for a number: one family as t0, t1, t2, or one a channel as x0, x1, y0, y1.

    Names with two numbers, such as ch1_t0, count time by the number that takes more values.
    """
    families = _families({j: _NUMBER.sub("0", name.lower()) for j, name in names.items()})
    grids = []
    for place in (-1, 0):
        keys = {}
        for j in (j for family in families.values() for j in family):
            step = list(_NUMBER.finditer(names[j].lower()))[place]
            keys[j] = names[j][: step.start()] + "\0" + names[j][step.end() :]
        grid = _families(dict(sorted(keys.items())))
        even = len(set(map(len, grid.values()))) == 1 and sum(map(len, grid.values())) == len(keys)
        if (
            len(grid) > 1
            and even
            and not any(CALENDAR.search(k.lower()) or not re.search(r"[^\W\d_]", k) for k in grid)
        ):
            grids.append(grid)
    if grids:
        grid = min(grids, key=len)
        return {re.sub(r"[_. ]t\0$|^t\0[_. ]|\0", "", key).strip("_.-[] "): js for key, js in grid.items()}
    return {"": next(iter(families.values()))} if len(families) == 1 else {}


def _families(keys: dict[int, str]) -> dict[str, list[int]]:
    families = defaultdict(list)
    for j, key in keys.items():
        if "0" in key or "\0" in key:
            families[key].append(j)
    return {key: family for key, family in families.items() if len(family) >= 3}
