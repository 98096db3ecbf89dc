"""Vector operations for kernels that stream packed data: conversion, bit masks, prefetch and alignment."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tsbench.compiled.vector import Vector

CACHE_LINE = 64
_intrinsic: Any = intrinsic  # its callers pass no typing context, whatever the signature says


@_intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Unsigned integer lanes as floats, or float lanes as other floats or as the integers below them."""
    kind = Vector(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not isinstance(vector.dtype, types.Float):
            cast = builder.uitofp
        elif not isinstance(kind.dtype, types.Float):
            cast = builder.fptoui
        else:
            cast = builder.fpext if kind.dtype.bitwidth > vector.dtype.bitwidth else builder.fptrunc
        return cast(args[0], context.get_value_type(kind))

    return kind(vector, dtype), emit


@_intrinsic
def lane_bits(typing: Any, mask: Any) -> Any:
    """An integer whose bit i says whether a comparison held in lane i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@_intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to load the cache line at an offset into an array's flat memory. It cannot fault."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(function, [builder.bitcast(element, cgutils.voidptr_t), read, keep, data])

    return types.void(array, types.intp), emit


def aligned(count: int, dtype: Any) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector in it straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype)
