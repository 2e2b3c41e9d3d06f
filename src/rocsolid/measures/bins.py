"""Sums over runs of neighbouring scores in a tally of one group."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Tally


class BinSums(NamedTuple):
    """Runs of entries, first flagged first. None is empty, and each array of sums has a column for each class."""

    first_key: Ints
    last_key: Ints
    weights: Floats
    squares: Floats
    scores: Floats
    """The sum of the weights times the scores."""

    @classmethod
    def of_entries(cls, block: Block, scores: Floats) -> "BinSums":
        """Returns a bin for each entry of a block."""
        return cls(block.keys, block.keys, block.weights, block.squares, block.weights * scores[:, None])

    @classmethod
    def in_turn(cls, parts: "list[BinSums]") -> "BinSums":
        """Returns the bins of all blocks, one after the other."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def joined(self, starts: Ints) -> "BinSums":
        """Returns longer runs, given the first of each and then the number of runs."""
        sums = (np.add.reduceat(of_bins, starts[:-1]) for of_bins in self[2:])
        return BinSums(self.first_key[starts[:-1]], self.last_key[starts[1:] - 1], *sums)

    def between(self, cuts: Ints) -> "BinSums":
        """Joins the bins that no cut divides. A cut is the last key that a threshold flags."""
        return self.joined(np.union1d([0, len(self.last_key)], self.last_key.searchsorted(cuts, "right")))


def _bins_in(block: Block, order: Order, cuts: Ints) -> BinSums:
    with np.errstate(invalid="ignore", over="ignore"):
        bins = BinSums.of_entries(block, order.scores(block.keys).astype(np.float64))
        if np.isinf(order.scores(block.keys[[0, -1]])).any():
            bins.scores[block.weights == 0] = 0
        return bins.between(cuts)


def bins_between(tally: Tally, cuts: Ints) -> BinSums:
    """Returns the runs of entries into which some keys cut a tally, in one pass."""
    with np.errstate(invalid="ignore", over="ignore"):
        return BinSums.in_turn(tally.map(partial(_bins_in, order=tally.order, cuts=cuts))).between(cuts)
