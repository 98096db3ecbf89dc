"""The two synthetic datasets of Woodbridge et al. (2012), SYN and SHAPE.

The paper gives neither SYN's rate and noise nor the ten shapes, so those are our choice (docs/search.md).
A smaller dataset is a prefix of a larger one with the same seed.
"""

from collections.abc import Iterator

import numpy as np

SYN_WINDOWS = 10_000_000
SYN_LENGTH = 128
_SYN_WINDOWS_PER_SERIES = 100_000
_SYN_RATE = 4096  # samples per unit of t: a window then spans one period of the slowest sine
_SYN_NOISE = 0.05  # half-width; it puts two windows of equal phase about 4.3 apart, beyond R = 3

SHAPE_SEGMENTS = 1_000_000
SHAPE_LENGTH = 600
_SHAPE_BLOCK = 10_000
_SHAPE_NOISE = (0.01, 0.033)  # on a shape of unit variance: two members are at most about 1.2 apart

_SHAPES = {
    "sine": lambda t: np.sin(4 * np.pi * t),
    "square": lambda t: np.floor(6 * t) % 2,
    "sawtooth": lambda t: 4 * t % 1,
    "triangle": lambda t: -np.abs(t - 0.5),
    "ramp": lambda t: t,
    "step": lambda t: 1.0 * (t < 0.4),
    "bump": lambda t: np.exp(-(((t - 0.3) / 0.06) ** 2)),
    "dip": lambda t: -1.0 * (np.abs(t - 0.7) < 0.1),
    "chirp": lambda t: np.sin(16 * np.pi * t**2),
    "ringing": lambda t: np.exp(-4 * t) * np.cos(14 * np.pi * t),
}
SHAPE_NAMES = tuple(_SHAPES)


def pseudo_periodic(windows: int = SYN_WINDOWS, seed: int = 0) -> list[np.ndarray]:
    """SYN: float32 series that hold `windows` windows of `SYN_LENGTH` between them.

    Each is y = Σ 2^-i sin(2π(2^(2+i) + rand(2^i)) t) over i = 3..7, with its own draw of the frequencies,
    plus uniform noise.
    """
    i = np.arange(3, 8)
    series = []
    for number, first in enumerate(range(0, windows, _SYN_WINDOWS_PER_SERIES)):
        random = np.random.default_rng([seed, number])
        t = np.arange(min(_SYN_WINDOWS_PER_SERIES, windows - first) + SYN_LENGTH - 1) / _SYN_RATE
        frequencies = 2.0 ** (2 + i) + random.uniform(0, 2.0**i)
        y = sum(a * np.sin(2 * np.pi * f * t) for a, f in zip(2.0**-i, frequencies, strict=True))
        series.append((y + random.uniform(-_SYN_NOISE, _SYN_NOISE, len(t))).astype(np.float32))
    return series


def shape_classes(count: int = SHAPE_SEGMENTS) -> np.ndarray:
    """The class of each SHAPE segment, as a position in `SHAPE_NAMES`."""
    return (np.arange(count) % len(_SHAPES)).astype(np.uint8)


def shape_segments(count: int = SHAPE_SEGMENTS, seed: int = 0) -> Iterator[np.ndarray]:
    """SHAPE, as float32 blocks with a segment in each row: a shape, plus Gaussian noise of its own level."""
    t = np.arange(SHAPE_LENGTH) / SHAPE_LENGTH
    clean = np.array([shape(t) for shape in _SHAPES.values()])
    clean = ((clean - clean.mean(axis=1, keepdims=True)) / clean.std(axis=1, keepdims=True)).astype(
        np.float32
    )
    classes = shape_classes(count)
    for number, first in enumerate(range(0, count, _SHAPE_BLOCK)):
        random = np.random.default_rng([seed, number])
        levels = random.uniform(*_SHAPE_NOISE, _SHAPE_BLOCK).astype(np.float32)
        block = clean[classes[first : first + _SHAPE_BLOCK]]
        block += random.standard_normal(block.shape, np.float32) * levels[: len(block), None]
        yield block
