"""A 16-lane vector type for numba kernels that run sixteen independent problems in step.

These are generic LLVM vectors, which compile to whatever the CPU has: AVX-512, AVX2, NEON or plain
scalar code. Offsets count elements of a C-contiguous array, as if it were flat, and are unchecked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from factorscope.arrays import Array

LANES = 16

intrinsic: Any = extending.intrinsic  # callers omit an intrinsic's first argument
_INT32 = ir.IntType(32)
_POINTER = ir.PointerType()


Lanes = Any  # how a kernel's annotations name a vector


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))  # type: ignore[no-untyped-call]


def aligned_zeros(size: int, dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(size + 64, dtype)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + size]


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    # numba's pointer is typed, and llvmlite skips a cast to an opaque one. LLVM removes this slot.
    slot = cgutils.alloca_once(builder, _POINTER)
    builder.store(data, slot)
    start = builder.load(slot, typ=_POINTER)
    return builder.gep(start, [args[1]], source_etype=context.get_data_type(array.dtype))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args), align=1, typ=vector)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start reading a cache line that will be needed soon."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_POINTER, _INT32, _INT32, _INT32])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, signature, args)
        builder.call(call, [address, _INT32(0), _INT32(3), _INT32(1)])  # read, keep, data

    return types.void(array, types.intp), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One scalar in every lane."""
    result = Vector(types.unliteral(value))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = context.get_value_type(result)(ir.Undefined)
        first = builder.insert_element(blank, args[0], _INT32(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, LANES)(None))

    return result(result.dtype), emit


@intrinsic
def get_lane(typing: Any, vector: Any, lane: Any) -> Any:
    signature = vector.dtype(vector, types.intp)
    return signature, lambda context, builder, _, args: builder.extract_element(*args)


@intrinsic
def with_lane(typing: Any, vector: Any, value: Any, lane: Any) -> Any:
    signature = vector(vector, vector.dtype, types.intp)
    return signature, lambda context, builder, _, args: builder.insert_element(*args)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(mask, chosen, chosen), lambda context, builder, _, args: builder.select(*args)


@intrinsic
def as_bits(typing: Any, mask: Any) -> Any:
    """A whole number with bit n set where lane n is true."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    signature = types.int64(types.int64)
    return signature, lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def bits_set(typing: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.uint64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def convert(typing: Any, vector: Any, to: Any) -> Any:
    """Numbers from 0 to 2³¹ as another type. Floats are rounded down."""
    result = Vector(to.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        widen = builder.fptosi if isinstance(vector.dtype, types.Float) else builder.zext
        whole = widen(args[0], ir.VectorType(_INT32, LANES))
        change = builder.sitofp if isinstance(to.dtype, types.Float) else builder.trunc
        return change(whole, context.get_value_type(result))

    return result(vector, to), emit


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.sqrt.v{LANES}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return vector(vector), emit


def _define(symbol: Any, on_floats: str | None, on_integers: str | None) -> None:
    """Give an operator its LLVM instruction, or its comparison. Integers are unsigned."""
    compares = on_integers in ("<=", "==")

    @type_callable(symbol)
    def typer(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Vector) and left == right:
                return Vector(types.boolean) if compares else left
            return None

        return result

    @lower_builtin(symbol, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(signature.args[0].dtype, types.Float)
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_unsigned)(on_integers, *args)
        flags = ["contract"] if floats else []  # lets a product and a sum fuse
        return getattr(builder, (on_floats if floats else on_integers) or "")(*args, flags=flags)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", None)
_define(operator.xor, None, "xor")
_define(operator.rshift, None, "lshr")
_define(operator.le, "<=", "<=")
_define(operator.eq, "==", "==")
