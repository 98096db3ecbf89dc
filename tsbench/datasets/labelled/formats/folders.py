"""A folder for each class, with a file for each series. A level of folders may name subjects or splits."""

import math
from pathlib import Path

import numpy as np

from tsbench.datasets.labelled.cases import Cases
from tsbench.datasets.labelled.columns.names import side_of
from tsbench.datasets.labelled.columns.roles import marked_split
from tsbench.datasets.labelled.formats.arrays import as_names
from tsbench.datasets.labelled.gaps import mended
from tsbench.datasets.labelled.groups import FEWEST, same_groups, subject_codes, warn_of_guess, within_names
from tsbench.datasets.labelled.options import Column, Labelling
from tsbench.datasets.labelled.packing import padded
from tsbench.datasets.recordings.lookup import load_signals
from tsbench.datasets.recordings.signals import Channel
from tsbench.errors import DataError, UsageError, some
from tsbench.progress import log, progress


def folder_cases(folder: Path, options: Labelling) -> tuple[Cases, tuple[Path, ...]]:
    """The series, each read as a recording is, and the files that hold them."""
    stated = {name: getattr(options, name) for name in ("separator", "decimal", "skip_rows", "variable")}
    signals = load_signals(folder, **stated)
    records = [record for record in signals.records if "/" in record]
    if loose := [record for record in signals.records if "/" not in record]:
        log.info("%s: left out %s, as no class's folder holds it.", folder, some(loose))
    paths = [record.split("/") for record in records]
    if len(depths := {len(path): record for path, record in zip(paths, records, strict=True)}) != 1:
        found = f" {' and '.join(list(depths.values())[:2])} lie at different depths." if depths else ""
        raise DataError(f"{folder} must hold a folder for each class, with a file for each series.{found}")
    *levels, stems = map(list, zip(*paths, strict=True))
    label, free, tested = _meanings(folder, levels, options)
    labels, groups = as_names(label, len(records), "the classes"), None
    if (level := _level(folder, levels, options.group_column)) is not None:
        groups = same_groups(levels[level])
    elif options.group_column is None and (groups := _groups_in_paths(free, stems, labels)) is not None:
        if free or subject_codes(stems) is not None:
            log.info("%s: the paths name groups, such as %s in %s.", folder, groups[0], records[0])
        else:
            warn_of_guess(folder, groups, "the files' names", "give each a folder within its class's")
    series, model = [], signals.read(records[0])
    with progress("Reading", len(records), "file") as bar:
        for record in records:
            series.append(_series(f"{folder / record}", signals.read(record), records[0], model))
            bar.update()
    packed, gaps = mended(series, lambda number, cause: DataError(f"{folder / records[number]} {cause}"))
    names = tuple(channel.name for channel in model) if len(model) > 1 else ()
    rows, ids = np.arange(len(records)), np.array(records)
    return Cases(
        str(folder), packed, labels, rows, groups, ids, tested, gaps, channel_names=names
    ), signals.files


def _level(folder: Path, levels: list[list[str]], position: Column) -> int | None:
    if position is None or position is False:
        return None
    if str(position) not in map(str, range(-len(levels), len(levels))):
        raise UsageError(f"{folder} has folders, not columns. Give their level: 0 is the outermost.")
    return int(position) % len(levels)


def _meanings(
    folder: Path, levels: list[list[str]], options: Labelling
) -> tuple[list[str], list[list[str]], np.ndarray | None]:
    """The level of the classes, the levels that may be groups, and which files are for testing."""
    label, group = (_level(folder, levels, given) for given in (options.label_column, options.group_column))
    free, tested = (
        [k for k, level in enumerate(levels) if k not in (label, group) and len(set(level)) > 1],
        None,
    )
    for k in [k for k in free if all(map(side_of, set(levels[k])))][:1]:
        tested = marked_split(folder, np.array(list(map(side_of, levels[k]))), "a level of folders")
        free.remove(k)
    if label is None:
        classes = [k for k in free if subject_codes(levels[k]) is None] or free
        # Inner folders that each lie in one outer folder are its subjects or sessions.
        if not classes or any(
            len(set(zip(levels[classes[0]], levels[k], strict=True))) > len(set(levels[k]))
            for k in classes[1:]
        ):
            choices = " or ".join(f"{levels[k][0]} (--label-column {k})" for k in classes)
            cause = f"the classes may be such as {choices}" if classes else "it has no folder for each class"
            raise DataError(f"{folder}: {cause}.")
        free.remove(label := classes[0])
    return levels[label], [levels[k] for k in free], tested


def _groups_in_paths(levels: list[list[str]], stems: list[str], labels: np.ndarray) -> np.ndarray | None:
    """Subjects' codes anywhere, or else a further level of folders, or else a part of the files' names."""
    for codes in map(subject_codes, [*levels, stems]):
        if codes is not None and len(set(codes)) > 1:
            return codes if len(set(codes)) < len(codes) else None
    if levels:
        return same_groups(levels[0])
    found = (within_names(stems, labels, fewest) for fewest in (FEWEST, 2))
    return next((names for names in found if names is not None), None)


def _series(source: str, channels: list[Channel], first: str, model: list[Channel]) -> np.ndarray:
    """A file's channels, in the order of the first file's."""
    by_name = {channel.name: channel for channel in channels}
    if not len(channels) == len(model) == 1:
        if by_name.keys() != {channel.name for channel in model}:
            own, theirs = some(by_name), some(channel.name for channel in model)
            raise DataError(f"{source} has the channels {own}, but {first} has {theirs}. Give all the same.")
        channels = [by_name[channel.name] for channel in model]
    for channel, other in zip(channels, model, strict=True):
        if channel.fs and other.fs and not math.isclose(channel.fs, other.fs, rel_tol=0.1):
            raise DataError(
                f"{source} is sampled at {channel.fs:g} Hz, but {first} at {other.fs:g} Hz, so a distance "
                "would tell the rates apart. Resample the files to one rate."
            )
    return padded([channel.values for channel in channels])
