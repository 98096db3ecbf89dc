"""Lay series side by side, one in each vector lane."""

from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic

from tsbench.compiled.kernel import helper
from tsbench.compiled.vector import REGISTER_BYTES, lane_count, load, store, transpose

_intrinsic: Any = intrinsic  # its callers pass no typing context, whatever the signature says


@helper
def aligned_start(scratch: Any) -> int:
    """The first position of `scratch` on a register boundary. Loads across one cost twice as much."""
    return (-scratch.ctypes.data & (REGISTER_BYTES - 1)) // scratch.itemsize


@_intrinsic
def align_stack(typing: Any) -> Any:
    """Put the calling kernel's stack on a register boundary, and with it the vectors that spill there.

    LLVM does not by itself, and a spill that lies across two pages doubles the time of a sweep.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.alignstack = REGISTER_BYTES

    return types.void(), emit


@cache
def interleaver(real: type) -> Any:
    lanes = lane_count(real)

    @helper(forceinline=False)
    def interleave(source: Any, starts: Any, shift: int, length: int, target: Any, at: int) -> None:
        """target[at + j × lanes + lane] = source[starts[lane] + shift + j], in flat memory."""
        if length >= lanes:
            for j in range(0, length, lanes):
                first = min(j, length - lanes)  # the last square overlaps the one before
                store(target, at + first * lanes, transpose(source, starts, shift + first, lanes))
        else:
            for j in range(length):
                for lane in range(lanes):
                    store(target, at + j * lanes + lane, load(source, starts[lane] + shift + j, 1))

    return interleave
