"""Every metric makes two passes over a tally, on whole arrays or in a compiled loop.

A metric is one elementwise *term*: a function of an entry and of some parameters of its group. The first pass sums the
terms. The second gives each entry's slopes, the derivatives of the metric in the weight of a row there.
"""

from typing import Protocol

import numpy as np

from rocsolid import jit
from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.pulls import sum_pulls
from rocsolid.counting.tally import Block, sums_before
from rocsolid.counting.terms import Entry, Share, Term, slope, summands

GAIN, OUT_OF, PER_ROW_ABOVE, WEIGHTED_SLOPES = 0, 1, slice(2, 4), slice(4, 6)
"""These name the columns of the first pass's sums."""


class Packed(Protocol):
    """A block in another form, such as tensors or sorted rows, that makes both passes itself."""

    def sum_terms(self, term: Term, given: Floats, n_sums: int) -> Floats:
        """Makes the first pass, as the function `sum_terms` does."""

    def find_spread(self, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
        """Makes the second pass, as the function `find_spread` does."""

    def meetings(self) -> Floats:
        """Sums the ratio of the classes' weights where they meet, as `counting.meetings` does for a `Block`."""


def _shares(block: Block, term: Term, given: Floats) -> tuple[Entry, Share]:
    columns = block.for_each_entry(given)
    before, here = sums_before(block.weights, block.starts), np.ascontiguousarray(block.weights.T)
    tp, fp = (before[:, side] + columns[:, side] for side in (POSITIVE, NEGATIVE))
    entry = Entry(tp, fp, here[POSITIVE], here[NEGATIVE])
    return entry, term(entry, *columns.T[2:])


def sum_terms(block: Block | Packed, term: Term, given: Floats, n_sums: int = 6) -> Floats:
    """Makes the first pass. Returns, for each piece, the sums of the first `n_sums` of its `summands`.

    `given` has a row for every piece of the tally: the weight of each class above it, then the term's parameters.
    """
    if not isinstance(block, Block):
        return block.sum_terms(term, given, n_sums)
    if jit.in_use():
        from rocsolid.counting.kernels.folds import summing_loop

        sums = np.empty((len(block.starts) - 1, n_sums))
        summing_loop(term, n_sums)(block.weights.ravel(), block.starts, given[block.pieces], sums)
        return sums
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.add.reduceat(np.array(summands(*_shares(block, term, given))[:n_sums]), block.starts[:-1], axis=1).T


def find_slopes(block: Block, term: Term, given: Floats, frame: Floats) -> tuple[Floats, Floats]:
    """Makes the second pass.

    Returns the slopes by entry and class, and the sums of `(weight * slope) ** 2` by piece and class.

    `frame` has a row for every piece of the tally: for each class, the sum of `per_..._above` from that piece to the
    end of its group, less the class's centre; then the factor that turns gains into the metric.
    """
    if jit.in_use():
        from rocsolid.counting.kernels.folds import slope_loop

        slopes, spread = np.empty_like(block.weights), np.empty((len(block.starts) - 1, 2))
        entries = (block.weights.ravel(), block.squares.ravel(), block.starts)
        slope_loop(term)(*entries, given[block.pieces], frame[block.pieces], slopes.ravel(), spread)
        return slopes, spread
    with np.errstate(divide="ignore", invalid="ignore"):
        share, columns = _shares(block, term, given)[1], block.for_each_entry(frame)
        slopes = sums_before(np.column_stack(share[4:]), block.starts)
        for side in (NEGATIVE, POSITIVE):
            slopes[:, side] = slope(share[2 + side], share[4 + side], columns[:, side] - slopes[:, side], columns[:, 2])
        return slopes, np.add.reduceat(block.squares * slopes**2, block.starts[:-1])


def find_spread(block: Block | Packed, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
    """Makes the second pass, and returns only its sums, by piece and class.

    The first is the sum of squares. Given the `added` row of `pulls.sum_pulls`, the columns of that follow.
    """
    if not isinstance(block, Block):
        return block.find_spread(term, given, frame, added)
    slopes, spread = find_slopes(block, term, given, frame)
    return np.concatenate([spread[..., None], *([] if added is None else [sum_pulls(block, slopes, added)])], axis=2)
