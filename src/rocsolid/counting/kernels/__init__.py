"""The compiled loops. Importing any of these modules imports Numba.

A row is sorted as an unsigned *word*: its key less the sign, with its class in the lowest bit. It may carry a float,
its *payload*. A piece of the tally is two *buckets* of words, for the keys below 0 and from 0 up, so `edges` has two
entries a piece and then the end. Numba compiles the branches on `is None` away. Indices are unsigned, which spares the
check for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

from rocsolid import jit
from rocsolid.arrays import Array, Numbers

u64: Any = np.uint64
ONE = u64(1)

BATCH = 128
"""Work that must go row by row alternates with work on vectors, in batches of this many rows, which stay in L1."""
LINE = u64(8)
"""The words in a line of the cache."""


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


@jit.portable
def class_of(word: Numbers) -> Numbers:
    """1 for the word of a positive, and 0 for that of a negative."""
    return np.int64(word & ONE)


@jit.portable
def differ(word: Numbers, other: Numbers) -> Numbers:
    """Whether two words of one bucket have different scores."""
    return (word ^ other) > ONE


def read_only(column: Array | None, share: slice) -> Any:
    """A share of a column as the kernels take it: always read-only, or they would be compiled both ways."""
    if column is None:
        return None
    view = column[share]
    view.flags.writeable = False
    return view
