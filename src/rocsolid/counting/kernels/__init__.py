"""The kernels are the compiled loops of counting. Importing any of these modules imports Numba.

A row is sorted as an unsigned *packed key*: its key without the sign, with its class in the lowest bit. It may carry a
float, its *payload*. A piece of the tally is two *buckets* of packed keys, for the keys below 0 and from 0 up, so
`edges` has two entries for each piece and then the end. Numba compiles the branches on `is None` away.
"""

from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Numbers, read_only
from rocsolid.intrinsics import ONE


@jit.portable
def class_of(packed_key: Numbers) -> Numbers:
    """Returns 1 for the packed key of a positive, and 0 for that of a negative."""
    return np.int64(packed_key & ONE)


@jit.portable
def differ(packed_key: Numbers, other: Numbers) -> Numbers:
    """Says whether two packed keys of one bucket have different scores."""
    return (packed_key ^ other) > ONE


def share_of(column: Array | None, share: slice) -> Any:
    """Returns a slice of a column as a read-only view, which the kernels take, or None if there is no column."""
    return None if column is None else read_only(column[share])
