"""Every metric makes two passes over a tally, on whole arrays or in a compiled loop.

A metric is one elementwise *term*: a function of an entry and of some parameters of its group. The first pass sums the
terms. The second, in `second_pass`, gives each entry's gradients.
"""

from typing import Protocol

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.tally import Block, for_each_entry, sums_before
from rocsolid.counting.terms import Entry, Share, Term, summands

GAIN, OUT_OF, PER_ROW_ABOVE, WEIGHTED_GRADIENTS = 0, 1, slice(2, 4), slice(4, 6)
"""These name the columns of the first pass's sums."""


class Foldable(Protocol):
    """A block in another form, such as tensors or sorted rows, that makes both passes itself."""

    def sum_terms(self, term: Term, given: Floats, n_sums: int) -> Floats:
        """Makes the first pass, as the function `sum_terms` does."""

    def sum_of_squares(self, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
        """Makes the second pass, as `second_pass.sum_of_squares` does."""

    def meetings(self) -> Floats:
        """Sums the ratio of the classes' weights where they meet, as `counting.meetings` does for a `Block`."""


def entries_of(weights: Floats, starts: Ints) -> Entry:
    """Returns some entries as columns, whose `tp` and `fp` count from the start of each piece."""
    before, here = sums_before(weights, starts), np.ascontiguousarray(weights.T)
    return Entry(before[:, POSITIVE], before[:, NEGATIVE], here[POSITIVE], here[NEGATIVE])


def shares_of(within: Entry, starts: Ints, term: Term, given: Floats) -> tuple[Entry, Share]:
    """Applies a term to entries in the form of `entries_of`. Also returns them with the weight above their pieces."""
    columns = for_each_entry(given, starts)
    entry = Entry(within.tp + columns[:, POSITIVE], within.fp + columns[:, NEGATIVE], *within[2:])
    return entry, term(entry, *columns.T[2:])


def sum_columns(within: Entry, starts: Ints, term: Term, given: Floats, n_sums: int) -> Floats:
    """Makes the first pass over entries in the form of `entries_of`. `given` has the rows of their pieces alone."""
    with np.errstate(divide="ignore", invalid="ignore"):
        entry, share = shares_of(within, starts, term, given)
        columns = share[:n_sums] if n_sums <= PER_ROW_ABOVE.stop else summands(entry, share)
        return np.array([np.add.reduceat(column, starts[:-1]) for column in columns]).T


def sum_terms(block: Block | Foldable, term: Term, given: Floats, n_sums: int = 6) -> Floats:
    """Makes the first pass. Returns, for each piece, the sums of the first `n_sums` of its `summands`.

    `given` has a row for every piece of the tally: the weight of each class above it, then the term's parameters.
    """
    return sum_entries(block, term, given, n_sums) if isinstance(block, Block) else block.sum_terms(term, given, n_sums)


@with_kernel("folds", lambda block, term, _, n_sums: (len(block.weights), term, n_sums), saves_ns=6, compiles_in=1)
def sum_entries(block: Block, term: Term, given: Floats, n_sums: int) -> Floats:
    """Makes the first pass over a block of entries."""
    return sum_columns(entries_of(block.weights, block.starts), block.starts, term, given[block.pieces], n_sums)
