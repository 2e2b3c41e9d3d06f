"""What compiled loops need of the machine. Importing this module imports Numba.

Their indices are unsigned, which spares the check for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

from rocsolid import jit
from rocsolid.arrays import Numbers

u64: Any = np.uint64
ONE = u64(1)
GOLDEN = u64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio: the factor of Fibonacci hashing."""


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, arguments[1:])
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        for_reading, into_every_cache, as_data = int32_t(0), int32_t(3), int32_t(1)
        hint = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(address, voidptr_t), for_reading, into_every_cache, as_data])

    return types.void(array, index), emit


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)` asks for an element that will soon be needed. It is only a hint, so any index is safe."""


@jit.portable
def bit_length(value: Numbers) -> Numbers:
    """The bits that `value` needs, or one more: the exponent of the nearest float."""
    return (np.float64(value | ONE).view(np.int64) >> 52) - 1022
