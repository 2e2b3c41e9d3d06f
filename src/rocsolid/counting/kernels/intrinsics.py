"""These helpers give compiled loops what they need of the machine. Importing this module imports Numba.

The loops index by unsigned integers, which spares the check for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from rocsolid.arrays import Floats, Numbers
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit

GOLDEN = u64(0x9E3779B97F4A7C15)
"""The factor of Fibonacci hashing is 2**64 over the golden ratio."""


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, arguments[1:])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        for_reading, into_every_cache, as_data = number(0), number(3), number(1)
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [builder.bitcast(address, pointer), for_reading, into_every_cache, as_data])

    return types.void(array, index), emit


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)` asks for an element that will soon be needed. It is only a hint, so any index is safe."""


def as_tuple(row: Floats, length: int) -> tuple[float, ...]:
    """Returns the first values of a row as a tuple, which a kernel can unpack into a call. `length` is a constant."""
    return tuple(row[:length])


@overload(as_tuple, prefer_literal=True, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _compile_as_tuple(row: Any, length: Any) -> Any:
    last = length.literal_value - 1
    if last == 0:
        return lambda row, length: (row[0],)
    return lambda row, length: (*as_tuple(row, last), row[last])


@jit.portable
def bit_length(value: Numbers) -> Numbers:
    """Returns the number of bits that `value` needs, or one more, from the exponent of the nearest float."""
    return (np.float64(value | ONE).view(np.int64) >> 52) - 1022
