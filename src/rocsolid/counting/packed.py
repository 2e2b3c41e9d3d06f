"""Rows are sorted as *packed keys*: a key without its sign, with the row's class in the lowest bit.

A packed key is unsigned, and as wide as the score. It may carry a float, its *payload*. A piece of the tally is two
*buckets* of packed keys, for the keys below 0 and from 0 up, so `edges` has two entries a piece and then the end.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import Order
from rocsolid.runtime.jit import portable

u64: Any = np.uint64
ONE = u64(1)
ORDINARY_WEIGHTS = 1e-30, 1e30
"""Weights between these can be counted as they stand, with no change of unit."""


class Unsorted(NamedTuple):
    """The columns to be sorted. Groups are numbered from 0, leaving no number out."""

    order: Order
    scores: Array
    is_positive: Flags
    groups: Ints | None = None
    carries: Literal["nothing", "numbers", "counts", "weights"] = "nothing"
    carried: Floats | None = None
    """Holds the counts or the weights, if the rows carry either."""
    keeps_scores: bool = True
    """Is false if only the order and the ties will be read, so that a key need not be that of its score."""

    @property
    def job(self) -> tuple[Any, ...]:
        """The number of rows, and what decides the machine code that sorts them."""
        return len(self.scores), self.scores.itemsize, self.groups is None, self.carries

    def room(self) -> tuple[Array, Floats | None]:
        """Allocates the packed keys and the payload."""
        size = len(self.scores)
        return np.empty(size, f"u{self.scores.itemsize}"), None if self.carries == "nothing" else np.empty(size)


class Packed(NamedTuple):
    """Some pieces of rows. `edges` says where in the packed keys and the payload their buckets lie."""

    packed_keys: Array
    payload: Floats | None
    edges: Ints

    @property
    def job(self) -> tuple[Any, ...]:
        """The number of rows, and what decides the machine code that reads them."""
        return int(self.edges[-1] - self.edges[0]), self.packed_keys.itemsize, self.payload is None

    def of(self, pieces: slice) -> "Packed":
        """Returns some consecutive pieces."""
        return Packed(self.packed_keys, self.payload, self.edges[2 * pieces.start : 2 * pieces.stop + 1])

    def cut_at(self, starts: Ints) -> tuple["Packed", Ints]:
        """Cuts the rows into other pieces, each within one of these. Also returns which one that is."""
        within = self.edges[::2].searchsorted(starts[:-1], "right") - 1
        edges = np.empty(2 * len(starts) - 1, np.int64)
        edges[::2], edges[1::2] = starts, np.minimum(np.maximum(self.edges[2 * within + 1], starts[:-1]), starts[1:])
        return self._replace(edges=edges), within


@portable
def class_of(packed_key: Numbers) -> Numbers:
    """Returns 1 for the packed key of a positive, and 0 for that of a negative."""
    return np.int64(packed_key & ONE)


@portable
def differ(packed_key: Numbers, other: Numbers) -> Numbers:
    """Says whether two packed keys of one bucket have different scores."""
    return (packed_key ^ other) > np.uint8(1)


@portable
def key_of(packed_key: Numbers, bucket: Numbers, itemsize: int) -> Numbers:
    """Returns the key that a packed key of this bucket and this many bytes stands for."""
    return np.int64(packed_key >> np.uint8(1)) | (((bucket & 1) - 1) << (8 * itemsize - 1))
