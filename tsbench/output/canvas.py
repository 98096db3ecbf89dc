"""The look of every figure, and how one is saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from tsbench.storage.atomic import atomic_file

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = "os^Dv<>P"

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a label with dollar signs stays text
}
_DPI = 130
_SAVING: Any = {"pdf": {"metadata": {"CreationDate": None}}, "png": {"pil_kwargs": {"compress_level": 3}}}


@contextmanager
def figure(
    stem: Path | None, size: tuple[float, float], formats: tuple[str, ...] = ("png",)
) -> Iterator[Figure]:
    """Yield a figure of `size` inches to draw on, then save it as `stem`, if any, plus each suffix."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # it is drawn as a box; the tables have it
        canvas = Figure(figsize=size, layout="constrained")
        yield canvas
        if stem is None:
            return
        # Left to `savefig`, the layout would cost one more drawing of everything.
        if canvas.axes and (layout := canvas.get_layout_engine()):
            FigureCanvasAgg(canvas)
            canvas.dpi = _DPI
            layout.execute(canvas)
            canvas.set_layout_engine(None)
        for suffix in formats:
            with atomic_file(stem.with_name(f"{stem.name}.{suffix}")) as partial:
                canvas.savefig(partial, format=suffix, dpi=_DPI, **_SAVING.get(suffix, {}))


def shortened(name: str, most: int = 24) -> str:
    """A label that fits, with its middle left out."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
