"""The table of a query's hits."""

from functools import cache

import numpy as np
import pandas as pd

from tsbench.finding.corpus import Corpus
from tsbench.finding.labels import marks_of
from tsbench.finding.patterns.joined import ids_in_channels
from tsbench.finding.queries import Query
from tsbench.subsequence.distance import Hits

_TEXT = ("record", "channel", "label", "labels", "clock_time", "example", "annotations")
_WHOLE = ("start", "event")
_STRING = pd.Series([""]).dtype


def hits_table(corpus: Corpus, hits: Hits, query: Query) -> pd.DataFrame:
    return as_table(hit_columns(corpus, hits, query, query.anchor))


def as_table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Working out the columns' types takes pandas several times as long as a search of an index."""
    if not (isinstance(_STRING, pd.StringDtype) and hasattr(pd.api, "internals")):  # before pandas 3
        return pd.DataFrame(columns, copy=False)
    count, (names, texts, numbers) = len(columns["distance"]), _layout(tuple(columns))
    # One array of text is made and cut. `_from_sequence` is documented, for extension arrays.
    joined = np.concatenate([columns[name] for name in texts])
    strings = _STRING.construct_array_type()._from_sequence(joined, dtype=_STRING)
    blocks = [(strings[k * count : (k + 1) * count], place) for k, place in enumerate(texts.values())]
    blocks += [(np.array([columns[name] for name in alike]), places) for alike, places in numbers]
    return pd.api.internals.create_dataframe_from_blocks(blocks, pd.RangeIndex(count), names.view())


@cache
def _layout(names: tuple[str, ...]) -> tuple[pd.Index, dict[str, np.ndarray], list[tuple[list, np.ndarray]]]:
    """The names; the place of each column of text; and the names and places of each kind of number."""
    index = pd.Index(names)
    kinds = list(_WHOLE), [name for name in names if name not in _TEXT + _WHOLE]
    texts = {name: index.get_indexer([name]) for name in _TEXT}
    return index, texts, [(alike, index.get_indexer(alike)) for alike in kinds]


def hit_columns(
    corpus: Corpus, hits: Hits, query: Query, anchors: int | np.ndarray, scale: float = 1, stretch: float = 1
) -> dict[str, np.ndarray]:
    """For the hits of a query that is at their own rate and pace. `scale` multiplies the distances."""
    (ids, distances), length = hits, query.length
    # The annotations are searched in the order of the ids, which on many hits is several times as fast.
    order, (labelling, others) = ids.argsort(), marks_of(corpus, round(length / stretch))
    ascending, where, events = ids[order], corpus.places(ids), ids + anchors
    read_at = ascending if corpus.segment else events[order]  # a segment's class stands at its start
    texts = np.empty((4, len(ids)), object)
    texts[0, order] = labelling.nearest(read_at, length)
    texts[1, order] = labelling.inside(ascending, length)
    texts[2, order] = others.touching(ascending, length)
    texts[3] = query.example
    correlations = np.maximum(1 - distances * distances / (2 * query.values.size), -1)
    correlations[is_flat(corpus, hits, query.values) if query.values.any() else ...] = np.nan
    return where | {
        "distance": distances * scale,
        "label": texts[0],
        "labels": texts[1],
        "event": where["start"] + anchors,
        "event_s": corpus.seconds(events),
        "clock_time": corpus.clock_times(events),
        "correlation": correlations,
        "example": texts[3],
        "stretch": np.full(len(ids), float(stretch)),
        "annotations": texts[2],
    }


def is_flat(corpus: Corpus, hits: Hits, query: np.ndarray) -> np.ndarray:
    """Which hits have no shape in any channel.

    Those are at the query's norm. A few samples tell apart any that is there by chance.
    """
    ids, distances = hits
    flat = np.abs(distances - np.sqrt((query * query).sum())) <= 1e-11 * distances
    for offset in np.unique(np.linspace(1, query.shape[-1] - 1, 16).astype(int)) if flat.any() else ():
        starts = ids_in_channels(corpus, ids[flat])
        flat[flat] = (corpus.samples[starts + offset] == corpus.samples[starts]).all(axis=0)
    return flat


def without_flats(corpus: Corpus, hits: Hits, query: np.ndarray) -> Hits:
    shaped = ~is_flat(corpus, hits, query)
    return hits[0][shaped], hits[1][shaped]
