"""The compiled loops. Importing any of these modules imports Numba.

A row is sorted as an unsigned *word*: its key less the sign, with its class in the lowest bit. It may carry a float,
its *payload*. A piece of the tally is two *buckets* of words, for the keys below 0 and from 0 up, so `edges` has two
entries a piece and then the end. Numba compiles the branches on `is None` away.
"""

from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Numbers, read_only
from rocsolid.intrinsics import ONE


@jit.portable
def class_of(word: Numbers) -> Numbers:
    """1 for the word of a positive, and 0 for that of a negative."""
    return np.int64(word & ONE)


@jit.portable
def differ(word: Numbers, other: Numbers) -> Numbers:
    """Whether two words of one bucket have different scores."""
    return (word ^ other) > ONE


def share_of(column: Array | None, share: slice) -> Any:
    """A share of a column, if there is one, as the kernels take it."""
    return None if column is None else read_only(column[share])
