"""The ratio of the two classes' weights, taken where the classes meet in a ranking.

They meet at an entry that holds both, and between neighbouring entries that each hold one of them alone. Weights that
follow the class show there in full, and weights that follow the score cancel.
"""

import numpy as np

from rocsolid.arrays import Floats, Ints, Numbers
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.folds import Foldable
from rocsolid.counting.tally import Block, Tally
from rocsolid.counting.terms import kind_and_ratio


def between(kinds: Numbers, logs: Numbers, next_kinds: Numbers, next_logs: Numbers) -> tuple[Numbers, Numbers]:
    """Returns the log of the ratio between neighbours that meet, and whether they do."""
    meet = kinds * next_kinds < 0
    return meet * (logs + next_logs), meet


def _kinds_and_logs(block: Block, entries: Ints | slice) -> tuple[Floats, Floats]:
    kinds, ratios = kind_and_ratio(*block.weights[entries].T, *block.squares[entries].T)
    return kinds, np.log(ratios)


def of_block(block: Block | Foldable) -> Floats:
    """Returns a row that sums the logs at each piece's meetings, and a row that counts them.

    Four more rows hold the kind and the log of the first and of the last entry, which may meet other pieces.
    """
    if not isinstance(block, Block):
        return block.meetings()
    firsts, lasts = block.starts[:-1], block.starts[1:] - 1
    return np.vstack([sum_meetings(block), *_kinds_and_logs(block, firsts), *_kinds_and_logs(block, lasts)])


@with_kernel("pulls", lambda block: (len(block.weights),), saves_ns=8, compiles_in=0.7)
def sum_meetings(block: Block) -> Floats:
    """Returns a row that sums the logs at the meetings within each piece, and a row that counts them."""
    kinds, logs = _kinds_and_logs(block, slice(None))
    terms = np.empty((2, len(kinds)))
    terms[0, :-1], terms[1, :-1] = between(kinds[:-1], logs[:-1], kinds[1:], logs[1:])
    terms[:, block.starts[1:] - 1] = 0
    mixed = np.flatnonzero(kinds == 0)
    terms[0, mixed], terms[1, mixed] = logs[mixed], 1
    return np.add.reduceat(terms, block.starts[:-1], axis=1)


def class_ratio(tally: Tally) -> Floats:
    """Returns, for each group, the geometric mean of a positive's weight over a negative's where the classes meet."""
    sums, firsts, lasts = np.split(np.hstack(tally.fold(of_block)), 3)
    across = between(lasts[0, :-1], lasts[1, :-1], firsts[0, 1:], firsts[1, 1:])
    sums[:, :-1] += np.array(across) * (np.diff(tally.pieces.group) == 0)
    total, count = tally.by_group(sums.T).T
    return np.asarray(np.exp(total / np.maximum(count, 1)))
