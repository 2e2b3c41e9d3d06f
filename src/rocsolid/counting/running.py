"""Running totals down a block are taken on whole arrays or in a compiled loop."""

from weakref import WeakKeyDictionary

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import BLOCK_SIZE, Block, LocalTally, Pieces, Tally, sums_before


@with_kernel("entries", lambda block, *_, **__: (len(block.keys),), saves_ns=5, compiles_in=0.7)
def flagged_in(block: Block, above: Floats, ends: Floats) -> Floats:
    """Returns, for each entry and class, the weight that is flagged down to and including that entry.

    `above` and `ends` are the weights before and with each piece of the tally. Whatever the rounding, a class never
    passes the end of its piece and is there from its last weight on, so that a recall of 1 is exactly 1.
    """
    flagged = sums_before(block.weights, block.starts) + block.weights + block.for_each_entry(above)
    np.minimum(flagged, block.for_each_entry(ends), out=flagged)
    if len(block.starts) > 2 or (flagged[-1] != ends[block.first_piece]).any():
        for side in (NEGATIVE, POSITIVE):
            seen = np.cumsum(block.weights[:, side] > 0)
            is_at_end = seen == np.repeat(seen[block.starts[1:] - 1], np.diff(block.starts))
            np.copyto(flagged[:, side], block.for_each_entry(ends[:, side]), where=is_at_end)
    return flagged


_NOTHING_ABOVE, _ONE_PIECE = np.zeros((1, 2)), np.arange(2)
_OF_SHORT_TALLIES: WeakKeyDictionary[Tally, tuple[Ints, Floats]] = WeakKeyDictionary()


class CurveTally(LocalTally):
    """A tally of one piece whose `whole_curve` is known. It has no squared weights, so it gives no variance."""

    def __init__(self, order: Order, keys: Ints, weights: Floats, flagged: Floats) -> None:
        self.curve, self._weights = (keys, flagged), weights
        self.totals = totals = np.ascontiguousarray(flagged[-1:])
        super().__init__(order, Pieces(_ONE_PIECE[:1], np.array([len(keys)]), keys[:1], totals, totals), _ONE_PIECE)

    def block(self, index: int) -> Block:
        """Returns the only block."""
        return Block(self.curve[0], self._weights, self._weights, self.entry_starts, 0)


def whole_curve(tally: Tally) -> tuple[Ints, Floats] | None:
    """Returns the keys of a tally of one piece, and what is flagged before the first and with each. Else returns None.

    A search in such a tally need not first find its piece, which would take most of the time.
    """
    if isinstance(tally, CurveTally):
        return tally.curve
    if len(tally.pieces.group) > 1 or tally.pieces.entries[0] > BLOCK_SIZE:
        return None
    if (found := _OF_SHORT_TALLIES.get(tally)) is None:
        (block,) = tally.map(_itself)
        flagged = np.zeros((2, len(block.keys) + 1)).T
        flagged[1:] = flagged_in(block, _NOTHING_ABOVE, tally.pieces.weights)
        found = _OF_SHORT_TALLIES[tally] = block.keys, flagged
    return found


def _itself(block: Block) -> Block:
    return block
