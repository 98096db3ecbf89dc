"""Which scores may be set against each other: those from one split, and means against means.

The column `split` of a table of scores holds one of the words below, a `split_id` of `classify`, or another
tool's name for a split, such as "resample 3". Two rows are of one split if that and `resample` are equal.
"""

import numpy as np
import pandas as pd

from tsbench.datasets.archive.catalogue import find_entry
from tsbench.errors import DataError, some, unknown_name

#: The split that the data came with.
GIVEN = "given"
#: A mean over splits that its table does not list.
MEAN = "mean"
#: A split that tsbench drew, in a table with no `split_id`.
UNNAMED = "unnamed"
RULES = ("shared", "given", "all")

_SPLIT = ["dataset", "resample", "split"]
_ALL = "--splits all compares each method's mean over the splits that it has"


def numbered(word: str, number: int) -> str:
    """Another tool's split. By custom resample 0 is the given one, but fold 0 or seed 0 is not."""
    return GIVEN if word.lower() == "resample" and number == 0 else f"{word.lower()} {number}"


def identified(scores: pd.DataFrame) -> pd.DataFrame:
    """With one name for each split, where sources name it differently and only one split can be meant."""
    scores = scores.copy()
    # A user's file may share its name with another. The archive's split then is the given one, or none is.
    given = scores[scores["split"].str.startswith(f"{GIVEN}-")]
    archive = given["edition"].ne("user").groupby([given["dataset"], given["split"]]).transform("any")
    alone = given.groupby("dataset")["split"].transform("nunique") == 1
    scores.loc[given.index[archive | alone], "split"] = GIVEN

    unnamed = scores["split"] == UNNAMED
    if not unnamed.any():
        return scores
    scores["unnamed"] = unnamed
    # Tables without a `split_id` are from before drawn splits kept groups whole.
    ours = scores[
        (scores["split"] == GIVEN) | (scores["split"].str.startswith("random-") & ~scores["grouped"])
    ]
    sole = ours.groupby(_SPLIT, as_index=False)["n_test"].max().drop_duplicates(_SPLIT[:2], keep=False)
    found = scores.loc[unnamed, _SPLIT[:2]].merge(sole, "left").set_axis(scores.index[unnamed])
    unlike = (found["n_test"] - scores["n_test"][unnamed]).abs() > 0
    scores.loc[unnamed, "split"] = found["split"].mask(unlike).fillna(UNNAMED)
    # A method with two scores on what seemed one split shows that its tables had different seeds.
    twice = scores.round({"score": 9}).groupby([*_SPLIT, "method"])["score"].transform("nunique") > 1
    if (twice & unnamed).any():
        scores.loc[unnamed, "split"] = f"{UNNAMED} " + scores["place"][unnamed]
    return scores


def paired(scores: pd.DataFrame, rule: str, counted: bool, notes: list[str]) -> pd.DataFrame:
    """The rows whose mean is a method's score on a dataset. Scores are `counted` if they are accuracies."""
    if rule not in RULES:
        raise unknown_name("choice of splits", rule, RULES)
    is_mean = scores["split"] == MEAN
    scores = scores[~is_mean | is_mean.groupby([scores["dataset"], scores["method"]]).transform("all")]
    if rule == "all":
        notes.append("Each score is the mean over all of the method's own splits, which may differ.")
        return scores
    if rule == "given":
        kept = scores[scores["split"].isin([GIVEN, MEAN])]
        if without := set(scores["method"]) - set(kept["method"]):
            raise DataError(f"{min(without)} has no score on a split that came with the data. {_ALL}.")
        return kept

    means, single = scores[scores["split"] == MEAN], scores[scores["split"] != MEAN]
    kept = _shared(single)
    _check_plain(single, kept, counted, notes)
    designs = kept.assign(folds=kept["split"].str.startswith("folds-")).query("clock == 'processor'")
    if (mixed := designs.groupby("dataset")[["folds", "grouped"]].nunique().max(axis=1) > 1).any():
        notes.append(
            f"The scores on {some(mixed.index[mixed])} are means over unlike tests: with and without folds, "
            "or with and without groups. Compare each kind of run by itself."
        )
    if unlike := list(single["dataset"][~single["dataset"].isin(kept["dataset"])].unique()):
        first = single[single["dataset"] == unlike[0]].groupby("method", sort=False)["split"].first()
        tested = "; ".join(f"{method}: {split}" for method, split in first.drop_duplicates().items())
        cause = f"The methods share no split of {some(unlike)} ({tested})."
        if kept.empty:
            raise DataError(f"{cause} Run them with the same --seed and --folds. Otherwise, {_ALL}.")
        notes.append(f"{cause} Those are left out; {_ALL}.")
    elif len(kept) < len(single):
        names = some(single.drop(kept.index)["method"].unique())
        notes.append(f"Splits that not every method has are left out of the scores of {names}; {_ALL}.")
    if "unnamed" in kept and kept["unnamed"].any() and kept["place"].nunique() > 1:
        notes.append(
            f"{some(kept['place'][kept['unnamed']].unique())}: with no column split_id, resamples cannot be "
            "told apart, so means over equally many of them are compared."
        )
    means = means[~means["dataset"].isin(unlike)]
    _check_means(means, kept, notes)
    return scores.loc[scores.index.isin(kept.index) | scores.index.isin(means.index)]


def _shared(scores: pd.DataFrame) -> pd.DataFrame:
    methods = scores.groupby("dataset")["method"].transform("nunique")
    return scores[scores.groupby(_SPLIT)["method"].transform("nunique") == methods]


def _check_means(means: pd.DataFrame, others: pd.DataFrame, notes: list[str]) -> None:
    counts = others[others["dataset"].isin(means["dataset"])].groupby(["dataset", "method"]).size()
    if counts.empty:
        return
    place = means["place"].iloc[0]
    if counts.min() == 1:
        raise DataError(
            f"{place} holds means over resamples, and the other methods share one split of "
            f"{counts.idxmin()[0]}. Run them with --resamples, or give the tables of single resamples. "
            f"Otherwise, {_ALL}."
        )
    notes.append(f"{place} holds means over its own resamples. They meet the others' means over theirs.")


def _check_plain(scores: pd.DataFrame, kept: pd.DataFrame, counted: bool, notes: list[str]) -> None:
    """A table that names no split is taken for the given one, unless it shows that it holds means."""
    plain, others = scores[scores["plain"]], scores[~scores["plain"]]
    if plain.empty or others.empty:
        return
    several = others[others["dataset"].isin(plain["dataset"])].duplicated(["dataset", "method"]).any()
    sizes = others[others["split"] == GIVEN].groupby("dataset")["n_test"].max().dropna().to_dict()
    for place, own in plain.groupby("place", sort=False):
        if not own["averaged"].any() and not (counted and _no_counts(own, sizes)):
            continue
        cause = f"{place} seems to hold means, and does not say over what"
        if several:
            raise DataError(
                f"{cause}. If they are over resamples, give --splits all. If they are over runs on the "
                "split that came with the data, give --splits given."
            )
        if not kept.empty:
            notes.append(f"{cause}. They are taken to be over runs on the split that came with the data.")


def _no_counts(scores: pd.DataFrame, sizes: dict[str, float]) -> bool:
    """Whether many of these accuracies are no whole number of the given split's test series."""
    listed = {name: entry.n_test for name in scores["dataset"].unique() if (entry := find_entry(name))}
    size = scores["dataset"].map(listed | sizes).astype(float)
    correct, slack = scores["score"] * size, 2 * scores["rounding"] * size  # some cut digits off
    telling = slack < 0.25
    # A misprint or a revised dataset spoils a few. Of means over only two splits, half are whole.
    return bool((np.abs(correct - correct.round()) > slack)[telling].sum() > 0.2 * telling.sum())
