"""The ratio of the two classes' weights, taken where the classes meet in a ranking.

They meet at an entry that holds both, and between neighbouring entries that each hold one of them alone. Weights that
follow the class show there in full, and weights that follow the score cancel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.folds import Packed
from rocsolid.counting.tally import Block, Tally


def kinds_and_logs(weights: Sequence[Any], squares: Sequence[Any], log: Callable[[Any], Any]) -> tuple[Any, Any]:
    """Returns, for each entry, 1 for only positives, -1 for only negatives or else 0, and the log of the ratio.

    That is the ratio of the classes' typical weights there, with 1 for a class that is absent.
    """
    lacks = [own == 0 for own in weights]
    negative, positive = ((squares[side] + lacks[side]) / (weights[side] + lacks[side]) for side in range(2))
    return 1.0 * lacks[NEGATIVE] - 1.0 * lacks[POSITIVE], log(positive / negative)


def between(kinds: Numbers, logs: Numbers, next_kinds: Numbers, next_logs: Numbers) -> tuple[Numbers, Numbers]:
    """Returns the log of the ratio between neighbours that meet, and whether they do."""
    meet = kinds * next_kinds < 0
    return meet * (logs + next_logs), meet


def of_block(block: Block | Packed) -> Floats:
    """Returns a row that sums the logs at each piece's meetings, and a row that counts them.

    Four more rows hold the kind and the log of the first and of the last entry, which may meet other pieces.
    """
    if not isinstance(block, Block):
        return block.meetings()
    (kinds, logs), firsts, lasts = (
        kinds_and_logs(list(block.weights.T), list(block.squares.T), np.log),
        block.starts[:-1],
        block.starts[1:] - 1,
    )
    sums = np.empty((2, len(kinds)))
    sums[0, :-1], sums[1, :-1] = between(kinds[:-1], logs[:-1], kinds[1:], logs[1:])
    sums[:, lasts] = 0
    mixed = np.flatnonzero(kinds == 0)
    sums[0, mixed], sums[1, mixed] = logs[mixed], 1
    return np.vstack([np.add.reduceat(sums, firsts, axis=1), kinds[firsts], logs[firsts], kinds[lasts], logs[lasts]])


def class_ratio(tally: Tally) -> Floats:
    """Returns, for each group, the geometric mean of a positive's weight over a negative's where the classes meet."""
    sums, firsts, lasts = np.split(np.hstack(tally.fold(of_block)), 3)
    across = between(lasts[0, :-1], lasts[1, :-1], firsts[0, 1:], firsts[1, 1:])
    sums[:, :-1] += np.array(across) * (np.diff(tally.pieces.group) == 0)
    total, count = tally.by_group(sums.T).T
    return np.asarray(np.exp(total / np.maximum(count, 1)))
