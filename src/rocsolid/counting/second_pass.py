"""The second pass gives each entry's gradients, the derivatives of a metric in the weight of a row there.

Its `frame` has a row for every piece of the tally: for each class, the sum of `per_..._above` from that piece to the
end of its group, less the class's centre; then the factor that turns gains into the metric.
"""

from collections.abc import Sequence

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, Floats, Ints
from rocsolid.counting import pulls
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.folds import Foldable, entries_of, shares_of
from rocsolid.counting.tally import Block, for_each_entry, sums_before
from rocsolid.counting.terms import Entry, Term, gradient


def _by_class(
    within: Entry, squares: Sequence[Floats], starts: Ints, term: Term, given: Floats, frame: Floats
) -> tuple[list[Floats], Floats]:
    """Does as `gradients` on a column for each class. The tables about pieces have the rows of these pieces alone."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share, columns = shares_of(within, starts, term, given)[1], for_each_entry(frame, starts)
        before, found, sums = sums_before(np.column_stack(share[4:]), starts), [], np.empty((len(starts) - 1, 2))
        for side in BOTH_CLASSES:
            own = gradient(share[2 + side], share[4 + side], columns[:, side] - before[:, side], columns[:, 2])
            sums[:, side] = np.add.reduceat(squares[side] * own * own, starts[:-1])
            found.append(own)
        return found, sums


@with_kernel("folds", lambda block, term, *_: (len(block.weights), term), saves_ns=12, compiles_in=1)
def gradients(block: Block, term: Term, given: Floats, frame: Floats) -> tuple[Floats, Floats]:
    """Returns the gradients by entry and class, and the sums of `(weight * gradient) ** 2` by piece and class."""
    within, own = entries_of(block.weights, block.starts), block.pieces
    found, sums = _by_class(within, list(block.squares.T), block.starts, term, given[own], frame[own])
    return np.column_stack(found), sums


def sum_of_squares(block: Block | Foldable, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
    """Makes the second pass, and returns only its sums, by piece and class.

    The first is the sum of squares. Given the `added` row of `pulls.sum_pulls`, the columns of that follow.
    """
    if not isinstance(block, Block):
        return block.sum_of_squares(term, given, frame, added)
    found, squares = gradients(block, term, given, frame)
    return squares[..., None] if added is None else np.dstack([squares, pulls.sum_pulls(block, found, added)])


def sum_counts(within: Entry, starts: Ints, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
    """Does `sum_of_squares` on counts in the form of `entries_of`. The tables have the rows of their pieces alone."""
    counts = within.negatives, within.positives
    found, squares = _by_class(within, counts, starts, term, given, frame)
    if added is None:
        return squares[..., None]
    return np.dstack([squares, pulls.sum_columns(found, counts, counts, starts, added)])
