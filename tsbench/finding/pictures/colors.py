"""The colour of a label, which is the same in every figure."""

from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np
import pandas as pd

from tsbench.finding.corpus import Corpus
from tsbench.finding.events.kinds import Kind
from tsbench.finding.labels import marks_of
from tsbench.output.canvas import COLORS, shortened

#: For whatever has no label.
GREY = "0.62"
_RARER = ("#332288", "#882255", "#999933", "#117733", "#AA4499", "#8C510A", "#44AA99", "#DDCC77")
#: The beats of the MIT-BIH databases. The commonest have the colours that colour-blind readers tell apart.
_FIXED = dict(zip("NVAFLR/!faEjJS", (*COLORS[:6], *_RARER), strict=True))
#: For any other label.
_SPARE = ("#7B3FBF", "#B2182B", "#1B9EB8", "#66A61E", "#E7298A", "#A6761D", "#2F4B7C", "#FF8C69")
_LAYERS = 5
#: A legend's text, a colour, and a mask of its members.
Layer = tuple[str, str, np.ndarray]


def palette(*groups: Iterable[str]) -> dict[str, str]:
    """A colour for each label. It follows from the text, unless another of these labels has taken it.

    Earlier groups choose first, so the names in one keep their colours whatever the later ones hold.
    """
    ordered = list(dict.fromkeys(label for group in groups for label in sorted(set(group))))
    colors = {label: _FIXED[label] for label in ordered if label in _FIXED}
    for label in ordered:
        if label and label not in colors:
            own, taken = crc32(label.encode(errors="replace")) % len(_SPARE), set(colors.values())
            choices = (*_SPARE[own:], *_SPARE[:own], *_RARER)
            colors[label] = next((color for color in choices if color not in taken), choices[0])
    return colors | {"": GREY}


def colors_of(corpus: Corpus, kinds: Iterable[Kind]) -> dict[str, str]:
    """For the names of some events, and for every annotation."""
    labelling, others = marks_of(corpus, 0)
    return palette((kind.name for kind in kinds if kind.named), labelling.texts, others.texts)


def by_frequency(labels: np.ndarray, colors: Mapping[str, str], plain: str) -> list[Layer]:
    """A layer for each of the commonest labels, and one for the rest.

    Where nothing has a label, there is one layer, in the colour `plain` and without a text.
    """
    codes, names = pd.factorize(labels)
    if not any(names):
        return [("", plain, np.ones(len(labels), bool))]
    order = np.argsort(-np.bincount(codes), kind="stable")
    texts = [f"annotated {shortened(name, 16)}" if name else "not annotated" for name in names]
    layers = [(texts[i], colors.get(names[i], GREY), codes == i) for i in order[:_LAYERS]]
    return layers + [("other annotations", "0.3", np.isin(codes, order[_LAYERS:]))] * (len(order) > _LAYERS)
