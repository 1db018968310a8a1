"""Eight doubles side by side, as one value that kernels keep in a register.

numba vectorises only long inner loops over memory. The loops of a small matrix are short, and a sum such as
Horner's must stay in registers, so those kernels name their vectors. LLVM splits them for a narrower CPU.
Arithmetic, comparisons, `&`, `|`, `abs` and `sqrt` work lane by lane, and a number stands for all lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from simstudy.numerics import plain_lanes
from simstudy.numerics.jit import cgutils, intrinsic
from simstudy.numerics.plain_lanes import WIDTH

LANE = np.arange(float(WIDTH))  # `load(LANE, 0)` numbers the lanes
Lanes = Any  # for annotations: the type exists only in compiled code

_DOUBLES, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _Vector(types.Type):
    """Of doubles, or of the truth values that comparing them gives."""


_lanes, _mask = _Vector("lanes"), _Vector("mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _DOUBLES if kind == _lanes else ir.VectorType(ir.IntType(1), WIDTH))


@register_jitable
def padded(length: int) -> int:
    """The length of a row that is filled up to whole vectors."""
    return (length + WIDTH - 1) // WIDTH * WIDTH


def _repeat(builder: Any, scalar: Any, times: int = WIDTH) -> Any:
    """A vector with the scalar in every lane."""
    empty, zeros = ir.VectorType(scalar.type, times)(ir.Undefined), ir.VectorType(ir.IntType(32), times)(None)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, ir.IntType(32)(0)), empty, zeros)


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each number repeated into a vector."""
    return [
        value
        if isinstance(kind, _Vector)
        else _repeat(builder, context.cast(builder, value, kind, types.float64))
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    """The result of LLVM's own function of this name."""
    kind = vectors[0].type
    suffix = f"v{WIDTH}f64" if kind == _DOUBLES else f"v{WIDTH}i64"
    declared = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.{suffix}"), vectors
    )


def _define_binary(function: Any, result: _Vector, generate: Callable[..., Any]) -> None:
    """Teach numba an operator on two vectors, or on a vector and a number."""

    def is_operand(kind: Any) -> bool:
        return isinstance(kind, _Vector | types.Float | types.Integer)

    def typer(left: Any, right: Any) -> Any:
        has_vector = isinstance(left, _Vector) or isinstance(right, _Vector)
        return result if has_vector and is_operand(left) and is_operand(right) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return generate(builder, *_vectors(context, builder, signature, args))

    type_callable(function)(lambda _context: typer)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(function, *kinds)(lower)


for _plain, _in_place, _result, _instruction in (
    (operator.add, operator.iadd, _lanes, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, _lanes, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, _lanes, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, _lanes, ir.IRBuilder.fdiv),
    (operator.and_, operator.iand, _mask, ir.IRBuilder.and_),
    (operator.or_, operator.ior, _mask, ir.IRBuilder.or_),
):
    _define_binary(_plain, _result, _instruction)
    _define_binary(_in_place, _result, _instruction)
_define_binary(operator.lt, _mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define_binary(operator.gt, _mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define_binary(operator.eq, _mask, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
type_callable(abs)(lambda _context: lambda value: _lanes if value == _lanes else None)
lower_builtin(abs, _Vector)(lambda _context, builder, _signature, args: _llvm(builder, "fabs", *args))


@intrinsic(plain=np.sqrt)
def sqrt(_: Any, lanes: Any) -> Any:
    return _lanes(_lanes), lambda _context, builder, _signature, args: _llvm(builder, "sqrt", *args)


@intrinsic(plain=plain_lanes.splat)
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(number), lambda *call: _vectors(*call)[0]


@intrinsic(plain=plain_lanes.where)
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """As numpy's, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*_vectors(context, builder, signature, args))

    return _lanes(mask, if_true, if_false), generate


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """A pointer to the `vector` that starts at `array[index]`, which are the first two of `args`."""
    # A function that names its vectors gains nothing from unrolled loops, which are slow to compile.
    builder.function.attributes.add("optsize")
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    else:
        parts = zip([args[1]], [index_type], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    array = context.make_array(array_type)(context, builder, args[0])
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, array_type, array, index), vector.as_pointer()
    )


def _holds(array: Any, dtype: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype == dtype


@intrinsic(plain=plain_lanes.load)
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` and the entries after it. The array must be padded so that they exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _DOUBLES), align=8, typ=_DOUBLES)

    return (_lanes(array, index), generate) if _holds(array, types.float64) else None


@intrinsic(plain=plain_lanes.store)
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, _DOUBLES), align=8)
        return context.get_dummy_value()

    return (types.none(array, index, _lanes), generate) if _holds(array, types.float64) else None


@intrinsic(plain=plain_lanes.bits_in_common)
def bits_in_common(_: Any, words: Any, index: Any, word: Any) -> Any:
    """For `words[index]` and the 64-bit words after it: how many set bits each shares with `word`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, args, _WORDS), align=8, typ=_WORDS)
        counts = _llvm(builder, "ctpop", builder.and_(loaded, _repeat(builder, args[2])))
        return builder.sitofp(builder.trunc(counts, _INDICES), _DOUBLES)

    return (_lanes(words, index, types.uint64), generate) if _holds(words, types.uint64) else None


@intrinsic(plain=plain_lanes.equal_bytes)
def equal_bytes(_: Any, array: Any, index: Any, length: Any, value: Any) -> Any:
    """A bit for each of `length` bytes (at most 64) from `array[index]` on: whether it is `value` >= 0."""
    octets = ir.VectorType(ir.IntType(8), 64)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        # A short last word is copied first, since reading on could leave the array.
        spare = cgutils.alloca_once(builder, octets)
        address = _address(context, builder, signature, args, octets)
        short = builder.icmp_signed("<", args[2], word(64))
        with builder.if_then(short):
            builder.store(octets([-1] * 64), spare)
            cgutils.raw_memcpy(builder, spare, address, args[2], 1)
        loaded = builder.load(builder.select(short, spare, address), align=1, typ=octets)
        wanted = _repeat(builder, builder.trunc(args[3], ir.IntType(8)), 64)
        return builder.bitcast(builder.icmp_signed("==", loaded, wanted), word)

    signature = types.uint64(array, index, types.int64, types.int64)
    return (signature, generate) if _holds(array, types.int8) else None


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """All lanes combined into one number: first the halves, then the quarters, then neighbours."""
    distance = WIDTH // 2
    while distance:
        partners = _INDICES([lane ^ distance for lane in range(WIDTH)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
        distance //= 2
    return builder.extract_element(vector, ir.IntType(32)(0))


@intrinsic(plain=sum)
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _fold(builder, args[0], builder.fadd)

    return types.float64(_lanes), generate


@intrinsic(plain=max)
def largest(_: Any, lanes: Any) -> Any:
    """The largest of the lanes, none of which may be NaN."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _fold(builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

    return types.float64(_lanes), generate
