"""A SIMD value for kernels. LLVM lowers it to AVX-512, AVX2 or NEON, and splits one wider than a register.

Arithmetic, comparison and bit operators work lane by lane. A scalar operand is copied to every lane, and a
narrower vector is repeated. Only float32 may fuse a multiply with an add, so float64 lanes give the same
bits as a plain loop. Positions are offsets into an array's flat memory and are not checked. Every `lanes`
and `rows` argument is a compile-time constant.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_CHOSEN = vars(config)["CPU_FEATURES"]
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32


def lane_count(dtype: Any) -> int:
    return REGISTER_BYTES // np.dtype(dtype).itemsize


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes)
        )


def _operation(define: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(define)


def _pick(builder: Any, first: Any, lanes: Sequence[int], second: Any = None) -> Any:
    """The given lanes of `first` followed by `second`."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def _join(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_pick(builder, a, range(2 * a.type.count), b) for a, b in pairs]
    return parts[0]


def _widen(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    if not isinstance(source, Vector):
        single = ir.Constant(context.get_value_type(Vector(target.dtype, 1)), None)
        scalar = context.cast(builder, value, source, target.dtype)
        value = builder.insert_element(single, scalar, cgutils.int32_t(0))
    return _pick(builder, value, [lane % value.type.count for lane in range(target.lanes)])


def _widest(*kinds: Any) -> Any:
    return max((kind for kind in kinds if isinstance(kind, Vector)), key=lambda k: k.lanes, default=None)


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    element = {"float": "f32", "double": "f64"}.get(str(kind.element), str(kind.element))
    signature = ir.FunctionType(kind, [kind] * len(args))
    full_name = f"llvm.{name}.v{kind.count}{element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: int) -> Any:
    element = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(element, context.get_value_type(Vector(kind.dtype, lanes)).as_pointer())


# Lane-wise operators


def _lanewise(function: Any, arity: int, emit: Callable[..., Any], compares: bool = False) -> None:
    """Teach numba `function` of vectors. `emit(builder, dtype, *operands)` writes the instruction."""

    def result(*kinds: Any) -> Any:
        widest = _widest(*kinds)
        return Vector(types.boolean, widest.lanes) if widest and compares else widest

    typer = (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b))
    type_callable(function)(lambda context: typer)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _widest(*signature.args)
        operands = [_widen(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True)]
        return emit(builder, kind.dtype, *operands)

    mixed = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]
    for kinds in [(Vector,)] if arity == 1 else mixed:
        lower_builtin(function, *kinds)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, f"f{name}")(a, b, flags=["contract"] if dtype.bitwidth == 32 else [])
        return getattr(builder, name)(a, b)

    return emit


def _extreme(relation: str) -> Callable[..., Any]:
    return lambda builder, dtype, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


def _as_integers(name: str, builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    bits = ir.VectorType(ir.IntType(dtype.bitwidth), a.type.count)
    return builder.bitcast(_llvm(builder, name, builder.bitcast(a, bits), builder.bitcast(b, bits)), a.type)


def _least(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if dtype.bitwidth == 64 and REGISTER_BYTES < 64:  # AVX2 has no 64-bit integer minimum
        return _extreme("<")(builder, dtype, a, b)
    return _as_integers("smin", builder, dtype, a, b)


def _excess(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    larger = partial(_as_integers, "smax", builder, dtype)
    return larger(larger(a, b), ir.Constant(a.type, None))


def _from_library(name: str, builder: Any, dtype: Any, a: Any) -> Any:
    """A function of the C library, a lane at a time."""
    kind = ir.FunctionType(a.type.element, [a.type.element])
    function = cgutils.get_or_insert_function(builder.module, kind, name + "f" * (dtype.bitwidth == 32))
    for lane in map(cgutils.int32_t, range(a.type.count)):
        a = builder.insert_element(a, builder.call(function, [builder.extract_element(a, lane)]), lane)
    return a


def minimum(a: Any, b: Any) -> Any:
    """The smaller of two floats in each lane."""


def maximum(a: Any, b: Any) -> Any:
    """The larger of two floats in each lane."""


def least(a: Any, b: Any) -> Any:
    """`minimum` of floats that are not negative. They order as integers do, which more ports can compare."""


def best(a: Any, b: Any) -> Any:
    """`least`, where the next cell waits for it. With AVX2, the trip to the integer units costs more."""


def excess(a: Any, b: Any) -> Any:
    """The largest of two floats and 0. Negative floats order backwards as integers, but all are below 0."""


def sqrt(a: Any) -> Any:
    """The square root of each lane."""


def like(a: Any, b: Any) -> Any:
    """`b` in the lanes and the precision of the vector `a`."""


def popcount(a: Any) -> Any:
    """The number of set bits in each lane."""


_lanewise(operator.add, 2, _arithmetic("add"))
_lanewise(operator.sub, 2, _arithmetic("sub"))
_lanewise(operator.mul, 2, _arithmetic("mul"))
_lanewise(operator.truediv, 2, lambda builder, _, a, b: builder.fdiv(a, b))
_lanewise(operator.neg, 1, lambda builder, _, a: builder.fsub(ir.Constant(a.type, [-0.0] * a.type.count), a))
_lanewise(operator.pow, 2, lambda builder, _, a, b: _llvm(builder, "pow", a, b))
_lanewise(operator.and_, 2, lambda builder, _, a, b: builder.and_(a, b))
_lanewise(operator.or_, 2, lambda builder, _, a, b: builder.or_(a, b))
_lanewise(operator.xor, 2, lambda builder, _, a, b: builder.xor(a, b))
_lanewise(operator.invert, 1, lambda builder, _, a: builder.not_(a))
_lanewise(operator.lt, 2, lambda builder, _, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_lanewise(operator.le, 2, lambda builder, _, a, b: builder.fcmp_ordered("<=", a, b), compares=True)
_lanewise(operator.eq, 2, lambda builder, _, a, b: builder.fcmp_ordered("==", a, b), compares=True)
_lanewise(abs, 1, lambda builder, _, a: _llvm(builder, "fabs", a))
_lanewise(sqrt, 1, lambda builder, _, a: _llvm(builder, "sqrt", a))
_lanewise(popcount, 1, lambda builder, _, a: _llvm(builder, "ctpop", a))
_lanewise(minimum, 2, _extreme("<"))
_lanewise(maximum, 2, _extreme(">"))
_lanewise(least, 2, _least)
_lanewise(best, 2, _least if REGISTER_BYTES == 64 else _extreme("<"))
_lanewise(excess, 2, _excess)
_lanewise(like, 2, lambda builder, _, a, b: b)
_lanewise(math.sqrt, 1, lambda builder, _, a: _llvm(builder, "sqrt", a))
for _name in ("exp", "expm1", "log", "log1p", "log2", "log10", "tanh", "cosh", "atan", "sin", "cos"):
    _lanewise(getattr(math, _name), 1, partial(_from_library, _name))


@_operation
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where a comparison held, `no` in the others."""
    kind = Vector(_widest(yes, no).dtype, mask.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        options = (_widen(context, builder, args[k], signature.args[k], kind) for k in (1, 2))
        return builder.select(args[0], *options)

    return kind(mask, yes, no), emit


@_operation
def any_lane(typing: Any, mask: Any) -> Any:
    """Whether a comparison held in some lane, of however many."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.IntType(mask.lanes)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], bits), bits(0))

    return types.boolean(mask), emit


# Making vectors and moving lanes


@_operation
def fill(typing: Any, value: Any, lanes: Any) -> Any:
    """`lanes` lanes of a scalar, or of a narrower vector repeated."""
    kind = Vector(value.dtype if isinstance(value, Vector) else types.unliteral(value), lanes.literal_value)
    return kind(value, lanes), lambda context, builder, _, args: _widen(
        context, builder, args[0], value, kind
    )


@_operation
def join(typing: Any, first: Any, second: Any) -> Any:
    """The lanes of `first`, then those of `second`."""
    kind = Vector(first.dtype, 2 * first.lanes)
    return kind(first, second), lambda context, builder, _, args: _join(builder, list(args))


@_operation
def part(typing: Any, wide: Any, row: Any, lanes: Any) -> Any:
    """Row number `row`, a constant, of a vector seen as rows of `lanes`."""
    start = row.literal_value * lanes.literal_value
    chosen = range(start, start + lanes.literal_value)
    kind = Vector(wide.dtype, len(chosen))
    return kind(wide, row, lanes), lambda context, builder, _, args: _pick(builder, args[0], chosen)


@_operation
def slide(typing: Any, wide: Any, row: Any) -> Any:
    """`wide` without its first row, and with `row` after its last."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = range(row.lanes, wide.lanes, row.lanes)
        return _join(builder, [*(_pick(builder, args[0], range(s, s + row.lanes)) for s in starts), args[1]])

    return wide(wide, row), emit


# Memory


def _stepped(builder: Any, start: Any, stride: Any, steps: int) -> Any:
    return builder.add(start, builder.mul(stride, stride.type(steps)))


def _rows(context: Any, builder: Any, kind: Any, array: Any, start: Any, stride: Any, *shape: int) -> Any:
    rows, lanes, width = shape
    row, starts = Vector(kind.dtype, lanes), (_stepped(builder, start, stride, k) for k in range(rows))
    loaded = (builder.load(_address(context, builder, kind, array, at, width), align=1) for at in starts)
    return _join(builder, [_widen(context, builder, value, row, row) for value in loaded])


def _loader(width_in_memory: Callable[[int], int]) -> Any:
    def define(typing: Any, array: Any, start: Any, stride: Any, rows: Any, lanes: Any) -> Any:
        shape = (rows.literal_value, lanes.literal_value, width_in_memory(lanes.literal_value))
        signature = Vector(array.dtype, shape[0] * shape[1])(array, types.intp, types.intp, rows, lanes)
        return signature, lambda context, builder, _, args: _rows(context, builder, array, *args[:3], *shape)

    return _operation(define)


#: `load_rows(array, start, stride, rows, lanes)`: `rows` runs of `lanes` values, `stride` apart.
load_rows = _loader(lambda lanes: lanes)
#: The same, where each row is one value copied to all its lanes.
splat_rows = _loader(lambda lanes: 1)


@_operation
def load_planes(
    typing: Any, array: Any, start: Any, apart: Any, planes: Any, stride: Any, rows: Any, lanes: Any
) -> Any:
    """A tuple of `planes` results of `load_rows`, whose starts lie `apart`."""
    kind = types.UniTuple(Vector(array.dtype, rows.literal_value * lanes.literal_value), planes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = (args[4], rows.literal_value, lanes.literal_value, lanes.literal_value)
        starts = (_stepped(builder, args[1], args[2], plane) for plane in range(kind.count))
        loaded = [_rows(context, builder, array, args[0], first, *shape) for first in starts]
        return context.make_tuple(builder, kind, loaded)

    return kind(array, types.intp, types.intp, planes, types.intp, rows, lanes), emit


@_operation
def load(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], lanes.literal_value), align=1)

    return Vector(array.dtype, lanes.literal_value)(array, types.intp, lanes), emit


@_operation
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], vector.lanes), align=1)

    return types.void(array, types.intp, Vector(array.dtype, vector.lanes)), emit


@_operation
def transpose(typing: Any, source: Any, starts: Any, shift: Any, lanes: Any) -> Any:
    """Read `lanes` values from each of `lanes` places, `starts[lane] + shift`, and turn the square over."""
    count = lanes.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(starts)(context, builder, args[1]).data
        rows = []
        for lane in range(count):
            offset = builder.add(builder.load(builder.gep(first, [cgutils.intp_t(lane)])), args[2])
            rows.append(builder.load(_address(context, builder, source, args[0], offset, count), align=1))
        half = count // 2
        zips = [[start + k // 2 + k % 2 * count for k in range(count)] for start in (0, half)]
        for _ in range(count.bit_length() - 1):  # log2(count) perfect shuffles make a transpose
            rows = [_pick(builder, rows[k], lanes, rows[k + half]) for k in range(half) for lanes in zips]
        return _join(builder, rows)

    return Vector(source.dtype, count * count)(source, starts, types.intp, lanes), emit
