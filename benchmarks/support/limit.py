"""The most DTW cells that one core could compute: their arithmetic, with no memory and no waiting."""

from typing import Any

import numba
import numpy as np
from harness import timed

from tsbench.compiled.vector import REGISTER_BYTES, best, lane_count, least, load, store

STEPS = 2_000_000


def cells_per_second(real: type) -> float:
    lanes = lane_count(real)
    wide = lanes * REGISTER_BYTES // 4  # half the registers, each an independent chain

    @numba.njit
    def spin(values: Any) -> None:
        cells = load(values, 0, wide)
        y, up, diagonal = load(values, 1, lanes), load(values, 2, lanes), load(values, 3, lanes)
        for _ in range(STEPS):
            difference = cells - y
            cells = best(difference * difference + least(cells, up), diagonal)
        store(values, 0, cells)

    return STEPS * wide / timed(lambda: spin(np.linspace(1, 2, wide, dtype=real)), 2)[0]
