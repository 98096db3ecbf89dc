"""Correlate many blocks of samples with one query, by a float32 FFT that holds a block in each vector lane.

A row is one sample of each of `BLOCKS` blocks. Its first half serves as real parts and its second half as
imaginary parts: the query is real, so the two never mix. No value changes lane, and the spectrum stays in
bit-reversed order between the forward and the inverse transform, so nothing is ever shuffled.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import lane_count, load, store

LANES = lane_count(np.float32)
BLOCKS = 2 * LANES
_CACHED_ROWS = 256  # so many fit in the first-level cache


def block_size(length: int) -> int:
    """A power of two of which at least three quarters start a whole window."""
    return max(256, 1 << (4 * length - 1).bit_length())


def rounding_error(size: int) -> float:
    """The most by which a product errs, when the query and each block have norm 1.

    A radix-2 stage errs by under 6.7 u of its input (Higham, Accuracy and Stability of Numerical Algorithms,
    Theorem 24.2). There are two transforms and one multiplication, and two blocks share a lane.
    """
    return (2 * 6.7 * np.log2(size) + 8) * 2.0**-24 * np.sqrt(2)


def spectrum_of(query: np.ndarray, size: int) -> np.ndarray:
    """The query as `correlate` takes it."""
    spectrum = np.fft.fft(query, size).conj() / size
    return spectrum[_bit_reversed(size)].astype(np.complex64).view(np.float32)


def transformed_rows(rows: np.ndarray) -> np.ndarray:
    """What `transform` makes of batches shaped (batch, row, block): a spectrum less its last pass."""
    size = rows.shape[1]
    span = 4 if size.bit_length() % 2 else 2
    spectra = np.fft.fft(rows[..., :LANES] + 1j * rows[..., LANES:], axis=1)
    spectra = np.fft.ifft(spectra.reshape(len(rows), span, size // span, LANES), axis=1)
    spectra = spectra.swapaxes(1, 2)[:, _bit_reversed(size // span)].reshape(len(rows), size, LANES)
    return np.concatenate([spectra.real, spectra.imag], axis=2)


@lru_cache(maxsize=8)
def twiddles_of(size: int) -> np.ndarray:
    """Row q + j holds w, w² and w³ for butterfly j of a pass over 4q rows."""
    table = np.zeros((size // 2, 3), np.complex64)
    quarter = size // 4
    while quarter:
        table[quarter : 2 * quarter] = np.exp(-0.5j * np.pi / quarter * np.outer(range(quarter), (1, 2, 3)))
        quarter //= 4
    return table.view(np.float32).ravel()


@lru_cache(maxsize=8)
def _bit_reversed(size: int) -> np.ndarray:
    return np.arange(size).reshape((2,) * (size.bit_length() - 1)).T.ravel()


@helper
def _get(rows: np.ndarray, row: int) -> Any:
    return load(rows, row * BLOCKS, LANES), load(rows, row * BLOCKS + LANES, LANES)


@helper
def _put(rows: np.ndarray, row: int, value: Any) -> None:
    store(rows, row * BLOCKS, value[0])
    store(rows, row * BLOCKS + LANES, value[1])


@helper
def _times(value: Any, factors: np.ndarray, at: int, sign: float) -> Any:
    """By a complex factor, or with a `sign` of -1 by its conjugate."""
    real, imaginary = load(factors, 2 * at, 1), load(factors, 2 * at + 1, 1) * sign
    return value[0] * real - value[1] * imaginary, value[0] * imaginary + value[1] * real


@helper
def _both(a: Any, b: Any) -> Any:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


@helper
def _butterfly(a: Any, b: Any, c: Any, d: Any) -> Any:
    """The four-point transform."""
    (even, even_gap), (odd, gap) = _both(a, c), _both(b, d)
    zero, two = _both(even, odd)
    return (
        zero,
        (even_gap[0] + gap[1], even_gap[1] - gap[0]),
        two,
        (even_gap[0] - gap[1], even_gap[1] + gap[0]),
    )


@helper(forceinline=False)
def _forward(
    source: np.ndarray, rows: np.ndarray, first: int, stop: int, q: int, twiddles: np.ndarray
) -> None:
    for base in range(first, stop, 4 * q):
        for i in range(base, base + q):
            w = 3 * (q + i - base)
            a, b, c, d = _butterfly(
                _get(source, i), _get(source, i + q), _get(source, i + 2 * q), _get(source, i + 3 * q)
            )
            _put(rows, i, a)
            _put(rows, i + q, _times(c, twiddles, w + 1, 1.0))
            _put(rows, i + 2 * q, _times(b, twiddles, w, 1.0))
            _put(rows, i + 3 * q, _times(d, twiddles, w + 2, 1.0))


@helper(forceinline=False)
def _inverse(rows: np.ndarray, first: int, stop: int, q: int, twiddles: np.ndarray) -> None:
    for base in range(first, stop, 4 * q):
        for i in range(base, base + q):
            w = 3 * (q + i - base)
            a, d, c, b = _butterfly(  # the inverse transform is the forward one with its outputs reversed
                _get(rows, i),
                _times(_get(rows, i + 2 * q), twiddles, w, -1.0),
                _times(_get(rows, i + q), twiddles, w + 1, -1.0),
                _times(_get(rows, i + 3 * q), twiddles, w + 2, -1.0),
            )
            _put(rows, i, a)
            _put(rows, i + q, b)
            _put(rows, i + 2 * q, c)
            _put(rows, i + 3 * q, d)


@helper
def _multiply(
    source: np.ndarray, rows: np.ndarray, first: int, stop: int, span: int, spectrum: np.ndarray
) -> None:
    """The last forward pass over `span` rows, 2 or 4, then the product and the first inverse pass."""
    if span == 2:
        for i in range(first, stop, 2):
            a, b = _both(_get(source, i), _get(source, i + 1))
            a, b = _both(_times(a, spectrum, i, 1.0), _times(b, spectrum, i + 1, 1.0))
            _put(rows, i, a)
            _put(rows, i + 1, b)
    else:
        for i in range(first, stop, 4):
            a, b, c, d = _butterfly(
                _get(source, i), _get(source, i + 1), _get(source, i + 2), _get(source, i + 3)
            )
            a, d, c, b = _butterfly(
                _times(a, spectrum, i, 1.0),
                _times(b, spectrum, i + 2, 1.0),
                _times(c, spectrum, i + 1, 1.0),
                _times(d, spectrum, i + 3, 1.0),
            )
            _put(rows, i, a)
            _put(rows, i + 1, b)
            _put(rows, i + 2, c)
            _put(rows, i + 3, d)


@helper
def transform(blocks: np.ndarray, twiddles: np.ndarray) -> None:
    """Do the forward passes in place, once, for blocks that many queries are to be correlated with."""
    span = size = len(blocks) // BLOCKS
    while span > 4:
        _forward(blocks, blocks, np.int64(0), size, span // 4, twiddles)
        span //= 4


@helper
def finish_transform(rows: np.ndarray, size: int) -> None:
    """The last forward pass, after which `rows` is in the order of a spectrum."""
    span = size
    while span > 4:
        span //= 4
    for i in range(0, size, span):
        if span == 2:
            a, b = _both(_get(rows, i), _get(rows, i + 1))
        else:
            a, c, b, d = _butterfly(_get(rows, i), _get(rows, i + 1), _get(rows, i + 2), _get(rows, i + 3))
            _put(rows, i + 2, c)
            _put(rows, i + 3, d)
        _put(rows, i, a)
        _put(rows, i + 1, b)


@helper
def correlate(
    blocks: np.ndarray,
    rows: np.ndarray,
    spectrum: np.ndarray,
    twiddles: np.ndarray,
    transformed: bool = False,
) -> None:
    """Fill row t of `rows` with the products of the query and each block from its sample t on.

    The passes go depth first, so each works in the smallest cache that can hold its rows.
    """
    size = len(spectrum) // 2
    chunk = size
    while chunk > _CACHED_ROWS:
        chunk //= 4
    for first in range(0, size, chunk):
        stop, span = first + chunk, size
        while span > 4:
            if not transformed and first & (span - 1) == 0:
                source = blocks if span == size else rows
                _forward(source, rows, first, first + span if span > chunk else stop, span // 4, twiddles)
            span //= 4
        _multiply(blocks if transformed else rows, rows, first, stop, span, spectrum)
        while span < size:
            span *= 4
            if stop & (span - 1) == 0:
                _inverse(rows, stop - span if span > chunk else first, stop, span // 4, twiddles)
