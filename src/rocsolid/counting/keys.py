"""Scores become int64 keys, which rise from the first row flagged to the last and tie exactly when the scores do."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Ints, Numbers, read_only
from rocsolid.runtime.jit import portable

if TYPE_CHECKING:
    from rocsolid.inputs.sample import Direction

FIRST_KEY, LAST_KEY = -(2**63), 2**63 - 1


@portable
def in_order(bits: Numbers, magnitude: int) -> Numbers:
    """Turns a float's sign-and-magnitude bits into an integer of the same order, or back. `-0.0` becomes 0."""
    negated = (bits >> 63) & magnitude
    return (bits ^ negated) + (negated & 1)


class Order(NamedTuple):
    """The mapping from scores of one type and direction to keys, and back."""

    dtype: np.dtype[Any]
    direction: "Direction"

    @property
    def magnitude(self) -> int:
        """The mask of the bits that hold a float's magnitude. It is 0 for integers, which are in order already."""
        return int(2 ** (8 * self.dtype.itemsize - 1) - 1) if self.dtype.kind == "f" else 0

    @property
    def flip(self) -> int:
        """The mask of the bits to invert so that keys rise along the direction of flagging."""
        return (-1 if self.direction == "higher" else 0) ^ (FIRST_KEY if self.dtype.kind == "u" else 0)

    def bits(self, scores: Array) -> Array:
        """Returns a view of the scores' bits as signed integers."""
        return read_only(scores.view(f"i{self.dtype.itemsize}"))

    def keys(self, scores: Array) -> Ints:
        """Returns the key of each score."""
        return self.narrow_keys(scores).astype(np.int64, copy=False)

    def narrow_keys(self, scores: Array) -> Array:
        """Returns the key of each score, in a new array of integers as wide as the scores."""
        bits = self.bits(scores)
        # The bits of floats from 0 up, such as probabilities, are in order already.
        keys: Array = (bits if bits.min(initial=0) == 0 else in_order(bits, self.magnitude)) ^ self.flip
        return keys

    def scores(self, keys: Ints) -> Array:
        """Returns the score of each key."""
        bits: Ints = in_order(keys ^ self.flip, self.magnitude)
        return bits.astype(f"i{self.dtype.itemsize}", copy=False).view(self.dtype)

    def last_flagged(self, threshold: float) -> int:
        """Returns the highest key that a threshold flags, once it is read in the scores' type.

        It may lie outside int64.
        """
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return int(self.keys(np.array([threshold], self.dtype))[0])
        clipped = min(max(threshold, -(2**65)), 2**65)
        shift = FIRST_KEY if self.dtype.kind == "u" else 0
        return ~(math.ceil(clipped) + shift) if self.direction == "higher" else math.floor(clipped) + shift


def draw(values: Array, size: int) -> Array:
    """Returns a sample of the values, spread evenly by the golden ratio so that no period in the rows can bias it."""
    steps = np.arange(size, dtype=np.uint32) * np.uint32(0x9E3779B9)
    drawn: Array = values[(steps * (len(values) / 2**32)).astype(np.int64)]
    return drawn
