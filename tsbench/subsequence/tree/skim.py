"""Rule out whole blocks of windows from a coarse copy of the samples, in a fraction of a scan's time.

A core is cut into cells of one stride. It is the sum of a coarse part, which is constant in each cell, and a
fine part at right angles to that. So the product of two cores is at most that of their coarse parts plus,
cell by cell, that of their fine parts' norms. Both are correlations of short series, which an FFT gives. The
query has a coarse part for each phase, but those are nearly combinations of three. For its fine norms, each
cell's greatest serves.
"""

from dataclasses import dataclass

import numpy as np

from tsbench.compiled.kernel import kernel
from tsbench.compiled.streaming import prefetch
from tsbench.compiled.threads import thread_map
from tsbench.compiled.vector import fill, load, maximum, store, where
from tsbench.subsequence.filtering import room_for_blocks
from tsbench.subsequence.fourier import (
    BLOCKS,
    block_size,
    correlate,
    rounding_error,
    spectrum_of,
    transformed_rows,
    twiddles_of,
)
from tsbench.subsequence.tree.cores import QueryCores, core_length, stride_of
from tsbench.subsequence.windows import Windows

#: With shorter cells, the copy would be large and save little.
_LEAST_STRIDE = 4
#: A core whose norm is a smaller share of its block's is lost in rounding, and is never ruled out.
#: Its 1 / norm is stored as -1.
_FAINT = 1e-3
#: Nanoseconds of one core for each cell of a block, on the scale of `Scan.cost`.
_CELL_COST = 0.7
_TASK_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class Skim:
    #: Spans of windows: those that have a block, and those that are too few to.
    blocks: np.ndarray
    loose: np.ndarray
    #: By batch, three planes of rows: the coarse parts and fine norms, transformed, and each core's 1 / norm.
    planes: np.ndarray

    @property
    def cost(self) -> float:
        return self.planes.size / 3 * _CELL_COST if len(self.blocks) else np.inf

    def ceilings(self, cores: QueryCores, jobs: int | None) -> tuple[np.ndarray, np.ndarray] | None:
        """For each block, the most by which a core may correlate with the query's, and that group's first id.

        None if the query is mostly finer than the cells, as noise is.
        """
        stride, size = cores.stride, self.planes.shape[2] // BLOCKS
        cells = cores.values.reshape(stride, -1, stride) / np.sqrt(cores.length)
        coarse, fine = cells.sum(axis=2) / np.sqrt(stride), cells.std(axis=2).max(axis=0) * np.sqrt(stride)
        if fine @ fine > 1:
            return None
        basis = np.linalg.svd(coarse, full_matrices=False)[2][:3]
        mix = coarse @ basis.T
        error = np.linalg.norm(coarse - mix @ basis, axis=1).max() + 1e-4  # and the norms' rounding
        spectra = np.array([spectrum_of(row, size) for row in (*basis, fine)])
        query = (spectra, twiddles_of(size), mix.astype(np.float32), 3 * rounding_error(size))
        found, starts = np.empty((len(self.planes), 2, BLOCKS), np.float32), size - coarse.shape[1] + 1

        def work(some: slice) -> None:
            _skim(self.planes[some], starts, *query, room_for_blocks(size, 4), found[some])

        share = max(1, _TASK_CELLS // (size * BLOCKS))
        thread_map(work, [slice(first, first + share) for first in range(0, len(found), share)], jobs)
        ceilings, rows = found.swapaxes(0, 1).reshape(2, -1)[:, : len(self.blocks)].astype(np.float64)
        return ceilings + error, self.blocks[:, 0] + stride * rows.astype(np.int64)


def blocks_of(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """The `blocks` and the `loose` spans."""
    stride, cells, size = _shape(windows.length)
    pieces = windows.pieces((size - cells + 1) * stride)
    worthwhile = (pieces[:, 1] - pieces[:, 0] >= size) & (stride >= _LEAST_STRIDE)
    return pieces[worthwhile], pieces[~worthwhile] if worthwhile.any() else pieces[:0]


def block_bytes(length: int) -> int:
    return 3 * 4 * _shape(length)[2]


def planes_of(windows: Windows, blocks: np.ndarray) -> np.ndarray:
    """The batches that hold these blocks, each standardised to mean 0 and norm 1."""
    stride, cells, size = _shape(windows.length)
    values = np.zeros((-(-len(blocks) // BLOCKS) * BLOCKS, size * stride))
    groups = np.zeros((len(values), 1), np.int64)
    for row, (first, stop) in enumerate(blocks.tolist()):
        groups[row] = count = -((first - stop) // stride)
        samples = windows.samples[first + stride - 1 :][: (count + cells - 1) * stride]
        own = np.subtract(samples, samples[0], out=values[row, : len(samples)], dtype=np.float64)
        own -= own.mean()
        own *= 1 / (np.sqrt(np.einsum("i,i", own, own)) or 1)
    cut = values.reshape(len(values), size, stride)
    coarse, squares = np.einsum("ijk->ij", cut) / np.sqrt(stride), np.einsum("ijk,ijk->ij", cut, cut)
    fine = np.sqrt(np.maximum(squares * (1 + 2.0**-48) - coarse * coarse, 0))

    def rolling(terms: np.ndarray) -> np.ndarray:
        totals = np.cumsum(np.pad(terms, ((0, 0), (1, cells - 1))), axis=1)
        return totals[:, cells:] - totals[:, :-cells]

    energies = rolling(squares) - rolling(coarse) ** 2 / cells
    scales = np.where(energies > _FAINT**2, 1 / np.sqrt(np.maximum(energies, _FAINT**2)), -1)
    scales *= np.arange(size) < groups
    rows = [plane.reshape(-1, BLOCKS, size).swapaxes(1, 2) for plane in (coarse, fine, scales)]
    planes = np.stack([transformed_rows(rows[0]), transformed_rows(rows[1]), rows[2]], axis=1)
    return planes.astype(np.float32, order="C").reshape(len(planes), 3, -1)


def _shape(length: int) -> tuple[int, int, int]:
    """The samples in a cell, and the cells in a core and in a block."""
    cells = core_length(length) // stride_of(length)
    return stride_of(length), cells, block_size(cells)


@kernel
def _skim(
    planes: np.ndarray,
    starts: int,
    spectra: np.ndarray,
    twiddles: np.ndarray,
    mix: np.ndarray,
    slack: float,
    work: np.ndarray,
    found: np.ndarray,
) -> None:
    plane, pitch = planes.shape[2], work.shape[1]
    for batch in range(len(planes)):
        for k in range(len(spectra)):
            correlate(planes[batch, k // 3], work[k], spectra[k], twiddles, True)
        highest = rows = fill(np.float32(0), BLOCKS)
        for t in range(starts):
            at, here = t * BLOCKS, (3 * batch + 2) * plane + t * BLOCKS
            for ahead in range(1, 3):  # the next batch
                prefetch(planes, here + ahead * plane)
            a, b, c = (
                load(work, at, BLOCKS),
                load(work, pitch + at, BLOCKS),
                load(work, 2 * pitch + at, BLOCKS),
            )
            product, scales = fill(np.float32(-1), BLOCKS), load(planes, here, BLOCKS)
            for phase in range(len(mix)):
                product = maximum(product, a * mix[phase, 0] + b * mix[phase, 1] + c * mix[phase, 2])
            ceiling = where(
                scales < 0.0, np.inf, (product + load(work, 3 * pitch + at, BLOCKS) + slack) * scales
            )
            rows = where(highest < ceiling, fill(np.float32(t), BLOCKS), rows)
            highest = maximum(highest, ceiling)
        store(found, 2 * batch * BLOCKS, highest)
        store(found, (2 * batch + 1) * BLOCKS, rows)
