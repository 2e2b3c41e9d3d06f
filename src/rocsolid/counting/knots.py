"""A table about a tally's entries, such as a gradient, is sent to the rows as *knots* between which it is a line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.keys import LAST_KEY, Order
from rocsolid.counting.tally import Block, OfBlock, Tally, offsets
from rocsolid.inputs.sample import Sample
from rocsolid.runtime import threads
from rocsolid.runtime.caching import cached_property

Lookup: TypeAlias = Callable[[Sample, Ints | None], Floats]
"""Gives a value for each row of a sample, given the rows' groups."""

# Up to this many entries, each is a knot. A larger tally has about as many knots, and each piece at least so many.
_ALL_ENTRIES, _LEAST_STEPS = 1 << 18, 96
# From so many rows on, a guide saves more time than it takes to make.
_GUIDED_ROWS = 1 << 19
# A key's bits above these are a float's sign and exponent.
_FRACTION_BITS, _N_LEADS = 52, 1 << 12


@dataclass(frozen=True)
class Knots:
    """Some entries of each group, its first and its last among them, with a value for each class."""

    order: Order
    starts: Ints
    """Holds the first knot of each group, then the number of knots."""
    keys: Ints
    values: Floats

    @classmethod
    def of(cls, tally: Tally, of_block: OfBlock, room: int = 0) -> "Knots":
        """Returns the knots of a table. Half the steps go to the groups alike, and half by their entries.

        Given `room` for more knots than usual, there are up to as many or, if that is enough, one at each entry.
        """
        entries = tally.pieces.entries
        steps = np.full(len(entries), np.inf)
        if entries.sum() > (most := max(room, _ALL_ENTRIES)):
            shares = (
                entries / entries.sum()
                + entries / tally.for_each_piece(tally.by_group(entries.astype(np.float64))) / tally.n_groups
            )
            steps = np.maximum(shares * (max(most // 2, _ALL_ENTRIES) / 2), _LEAST_STEPS)
        tally.require_room(int(np.minimum(entries, 2 * steps).sum()) - room)
        found = tally.map(partial(_thinned, of_block, steps))
        sizes, keys, values = map(
            np.concatenate, zip(*((own.sizes, own.keys, own.values) for own in found), strict=True)
        )
        return cls(tally.order, offsets(tally.by_group(sizes)), keys, values)

    @cached_property
    def _guide(self) -> "_Guide":
        return _Guide.of(self.keys)

    def __call__(self, sample: Sample, groups: Ints | None) -> Floats:
        """Returns the value at each row."""
        found = np.empty(len(sample.scores))
        guide = self._guide if len(self.starts) == 2 and len(found) > _GUIDED_ROWS else None

        def fill(own: slice) -> None:
            keys = self.order.keys(sample.scores[own])
            if guide is None:
                of_rows = np.zeros(len(keys), np.int64) if groups is None else groups[own]
                first, last = self.starts.take(of_rows), self.starts.take(of_rows + 1) - 1
            else:
                first, last = guide.around(keys)
            interpolate(self, keys, sample.is_positive[own], first, last, found[own])

        threads.parallel_map(fill, threads.stretches(len(found), 1 << 15))
        return found


class _Guide(NamedTuple):
    """Says between which knots of one group to search. The keys of each *lead*, or leading bits, lie in equal cells."""

    shifts: Ints
    bases: Ints
    """A key's cell is the key shifted by its lead's shift, plus its lead's base."""
    below: Array
    """Holds the last knot up to the start of each cell, then the last knot."""

    @classmethod
    def of(cls, knots: Ints) -> "_Guide":
        """Returns a guide in which each lead has about a cell for every two of its knots."""
        leads = np.arange(-_N_LEADS // 2, _N_LEADS // 2)
        sizes = np.bincount((knots >> _FRACTION_BITS) + _N_LEADS // 2, minlength=_N_LEADS)
        bits = np.log2(np.maximum(sizes, 1)).astype(np.int64)
        shifts, bases = _FRACTION_BITS - bits, offsets(1 << bits)[:-1] - (leads << bits)
        cells = np.arange((1 << bits).sum())
        bounds = np.append((cells - np.repeat(bases, 1 << bits)) << np.repeat(shifts, 1 << bits), LAST_KEY)
        return cls(shifts, bases, np.maximum(knots.searchsorted(bounds, "right") - 1, 0).astype(np.int32))

    def around(self, keys: Ints) -> tuple[Ints, Ints]:
        """Returns the first and the last knot that may be the nearest one up to each key."""
        leads = (keys >> _FRACTION_BITS) + _N_LEADS // 2
        cells = (keys >> self.shifts.take(leads)) + self.bases.take(leads)
        return self.below.take(cells).astype(np.int64), self.below[1:].take(cells).astype(np.int64)


@dataclass(frozen=True)
class _OfBlock:
    sizes: Ints
    """Holds the number of each piece's knots."""
    keys: Ints
    values: Floats


def _thinned(of_block: OfBlock, steps: Floats, block: Block) -> _OfBlock:
    """Returns the knots of a block.

    Knots lie at even steps along the entries' weight and the two classes' changes of value together. Both sides of
    a jump are knots, and so is an entry that has much weight.
    """
    values, firsts, lengths = of_block(block), block.starts[:-1], np.diff(block.starts)
    is_knot = np.repeat(lengths <= 2 * steps[block.pieces], lengths)
    if not is_knot.all():
        progress, change = np.zeros(len(values)), np.zeros(len(values))
        with np.errstate(invalid="ignore", over="ignore"):
            for column in (*values.T, None):
                if column is None:
                    np.add(block.squares[:, 0], block.squares[:, 1], out=change)
                else:
                    np.abs(np.subtract(column[1:], column[:-1], out=change[1:]), out=change[1:])
                    change[firsts] = 0
                totals = np.add.reduceat(change, firsts)
                is_used = np.isfinite(totals) & (totals > 0)
                factor = np.divide(steps[block.pieces] / 3, totals, out=np.zeros(len(totals)), where=is_used)
                if not is_used.all():
                    change[np.repeat(~is_used, lengths)] = 0
                progress += change * (factor if len(factor) == 1 else np.repeat(factor, lengths))
        passed = np.cumsum(progress).astype(np.int64)
        is_knot[1:] |= passed[1:] != passed[:-1]
        is_knot[:-1] |= progress[1:] >= 0.5
        is_knot[1:] |= progress[1:] >= 0.5
        is_knot[firsts] = is_knot[block.starts[1:] - 1] = True
    chosen = np.flatnonzero(is_knot)
    return _OfBlock(np.diff(chosen.searchsorted(block.starts)), block.keys[chosen], values[chosen])


@with_kernel("knots", lambda _, keys, *__: (len(keys),), saves_ns=50, compiles_in=0.7)
def interpolate(knots: Knots, keys: Ints, is_positive: Flags, below: Ints, last: Ints, found: Floats) -> None:
    """Writes the value at each row, given the first and the last knot that may be the nearest one up to its key."""
    for power in reversed(range(int((last - below).max()).bit_length())):
        tried = np.minimum(below + (1 << power), last)
        below = np.where(knots.keys[tried] <= keys, tried, below)
    start, values = knots.keys[below], knots.values.ravel()
    found[:] = values[2 * below + is_positive]
    between = np.flatnonzero(start != keys)
    above, start = below[between] + 1, start[between]
    # Two keys may differ by more than int64 holds.
    share = (keys[between] - start).view(np.uint64) / (knots.keys[above] - start).view(np.uint64)
    with np.errstate(invalid="ignore"):
        found[between] += share * (values[2 * above + is_positive[between]] - found[between])
