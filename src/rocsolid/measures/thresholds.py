"""Thresholds as keys of a tally, and the squared weights on either side of one."""

import math
import sys
from functools import partial

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.keys import FIRST_KEY, Order
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.curves import Point

NOTHING = FIRST_KEY - 1
"""The key of flagging nothing."""

# For each narrow float type: its significant bits, its least normal exponent as `frexp` counts, and where it overflows.
_NARROW_TYPES = {"float16": (11, -13, 2.0**16), "bfloat16": (8, -125, 2.0**128)}


def _narrowed(threshold: float, narrow_type: str) -> float:
    """The nearest number of a narrow float type, with ties to even."""
    bits, least_exponent, overflow = _NARROW_TYPES[narrow_type]
    if abs(threshold) < overflow:
        spacing = 2.0 ** (max(math.frexp(threshold)[1], least_exponent) - bits)
        threshold = round(threshold / spacing) * spacing
    return threshold if abs(threshold) < overflow else math.copysign(math.inf, threshold)


def key_of(order: Order, threshold: float | None, narrow_type: str | None = None) -> int:
    """The last key that a threshold flags, read in the type that the scores came in."""
    if threshold is None:
        return NOTHING
    if abs(threshold) > sys.float_info.max:
        threshold = math.inf if threshold > 0 else -math.inf
    return order.last_flagged(threshold if narrow_type is None else _narrowed(threshold, narrow_type))


def key_at(point: Point) -> int:
    """The last key that a point of a tally of one group flags."""
    return int(point.key[0]) if point.tp[0] or point.fp[0] else NOTHING


def threshold_of(order: Order, key: int) -> float | None:
    """The score of an entry's key, as a Python number that loses nothing."""
    return None if key == NOTHING else order.scores(np.array([key])).item()


def _squares_in(block: Block, keys: Ints) -> tuple[slice, Floats]:
    own, firsts = block.for_each_entry(keys), block.starts[:-1]
    n_before, n_up_to = np.add.reduceat(block.keys < own, firsts), np.add.reduceat(block.keys <= own, firsts)
    cuts = np.column_stack([firsts, firsts + n_before, firsts + n_up_to]).ravel()
    has_entries, sums = cuts < np.append(cuts[1:], len(block.keys)), np.zeros((len(cuts), 2))
    sums[has_entries] = np.add.reduceat(block.squares, cuts[has_entries])
    return block.pieces, sums.reshape(-1, 3, 2)


def squares_around(tally: Tally, keys: Ints) -> Floats:
    """For each group, side of its key (before, at, after) and class, the sum of squared weights."""
    keys, firsts, pieces = tally.for_each_piece(keys), tally.group_starts[:-1], tally.pieces
    has_begun, sums = pieces.first_key <= keys, np.zeros((len(keys), 3, 2))
    sums[np.arange(len(keys)), 2 * ~has_begun] = pieces.squares
    last_begun = firsts + np.maximum(np.add.reduceat(has_begun, firsts) - 1, 0)
    for own, found in tally.map(partial(_squares_in, keys=keys), tally.blocks_of(last_begun)):
        sums[own] = found
    return tally.by_group(sums)
