"""Counting plain rows in many groups with the kernels. Importing this module imports Numba.

A group has two buckets, for its keys below 0 and from 0 up, so a row is one word as in `kernels`. Writing to a hundred
thousand buckets at once would miss the cache on every row, so rows go first to *shelves* of consecutive buckets.
"""

import numpy as np

from rocsolid import jit, threads
from rocsolid.arrays import Array, Flags, Ints
from rocsolid.counting import kernels
from rocsolid.counting.buckets import read_only
from rocsolid.counting.kernels import ONE, SIGN, u64
from rocsolid.counting.keys import Order, in_order
from rocsolid.counting.tally import Block, LocalTally, Pieces, cut_into_blocks, offsets
from rocsolid.inputs.sample import Sample

# Two write cursors for each of 2**8 shelves stay in L1. A row's bucket within its shelf takes 16 bits.
_SHELF_BITS, _LOCAL_BITS = 8, 16


@jit.kernel
def _count_shelves(groups: Ints, shift: int, sizes: Ints) -> None:
    for row in range(u64(len(groups))):
        sizes[u64(groups[row] >> shift)] += 1


@jit.kernel
def _shelve(
    bits: Array,
    magnitude: int,
    flip: int,
    groups: Ints,
    is_positive: Flags,
    shift: int,
    cursors: Ints,
    words: Array,
    local: Array,
) -> None:
    """Writes each row's word, and its bucket within its shelf, at the shelf's cursor."""
    for row in range(u64(len(bits))):
        key, shelf = in_order(np.int64(bits[row]), magnitude) ^ flip, u64(groups[row] >> shift)
        at = u64(cursors[shelf])
        cursors[shelf] += 1
        words[at] = (u64(key) << ONE) | u64(is_positive[row])
        local[at] = 2 * (groups[row] & ((1 << shift) - 1)) + (key >= 0)


@jit.kernel
def _unshelve(words: Array, local: Array, edges: Ints) -> None:
    """Puts a shelf's words in order of bucket, and fills in the buckets' edges, which come as zeros."""
    for i in range(u64(len(local))):
        edges[u64(local[i]) + ONE] += 1
    for bucket in range(1, len(edges)):
        edges[bucket] += edges[bucket - 1]
    cursors, spare = edges.copy(), words.copy()
    for i in range(u64(len(local))):
        bucket = u64(local[i])
        words[u64(cursors[bucket])] = spare[i]
        cursors[bucket] += 1


def _shelved(sample: Sample, order: Order, groups: Ints, n_shelves: int, shift: int) -> tuple[Array, Array, Ints]:
    """The rows' words and buckets in order of shelf, and the edges of the shelves."""
    bits, shares = order.bits(sample.scores), threads.shares(len(groups))
    words, local = np.empty(len(groups), np.uint64), np.empty(len(groups), np.uint16)
    sizes = np.zeros((len(shares), n_shelves), np.int64)
    turns = range(len(shares))
    threads.spread(lambda turn: _count_shelves(read_only(groups, shares[turn]), shift, sizes[turn]), turns)
    edges = offsets(sizes.sum(axis=0))
    cursors = edges[:-1] + np.cumsum(sizes, axis=0) - sizes

    def write(turn: int) -> None:
        columns = (read_only(groups, shares[turn]), read_only(sample.is_positive, shares[turn]))
        _shelve(bits[shares[turn]], order.magnitude, order.flip, *columns, shift, cursors[turn].copy(), words, local)

    threads.spread(write, turns)
    return words, local, edges


class GroupedRows(LocalTally):
    """The tally of rows without weight or count, kept as sorted words. Each group is one piece."""

    def __init__(self, sample: Sample, groups: Ints) -> None:
        order, n_groups = Order(sample.scores.dtype, sample.direction), int(groups.max()) + 1
        shift = min(max((n_groups - 1).bit_length() - _SHELF_BITS, 0), _LOCAL_BITS - 1)
        words, local, shelves = _shelved(sample, order, groups, ((n_groups - 1) >> shift) + 1, shift)
        self._words, self._edges = words, np.zeros(2 * n_groups + 1, np.int64)
        self._entries = np.empty(2 * n_groups, np.int64)
        entries, first_keys, rows = np.empty(n_groups, np.int64), np.empty(n_groups, np.uint64), np.empty((n_groups, 2))

        def sort(shelf: int) -> None:
            first, stop = shelf << shift, min((shelf + 1) << shift, n_groups)
            own, found = slice(shelves[shelf], shelves[shelf + 1]), self._entries[2 * first : 2 * stop]
            edges, sums = np.zeros(len(found) + 1, np.int64), np.empty((1, len(found), 2))
            _unshelve(words[own], local[own], edges)
            kernels.sort_buckets(words[own], None, edges, found, sums)
            self._edges[2 * first + 1 : 2 * stop + 1] = edges[1:] + own.start
            entries[first:stop], rows[first:stop] = found[::2] + found[1::2], sums[0, ::2] + sums[0, 1::2]
            first_keys[first:stop] = (words[own][edges[:-1:2]] >> ONE) | (SIGN * (found[::2] > 0))

        threads.spread(sort, range(len(shelves) - 1))
        pieces = Pieces(np.arange(n_groups), entries, first_keys.view(np.int64), rows, rows, rows)
        super().__init__(order, pieces, cut_into_blocks(self._edges[::2]))

    def block(self, index: int) -> Block:
        """The block of this number, newly made."""
        first, stop = self.block_starts[index : index + 2].tolist()
        starts = offsets(self.pieces.entries[first:stop])
        keys, weights = np.empty(starts[-1], np.int64), np.empty((starts[-1], 2))
        signs = np.tile(np.array([-1, 0]), stop - first)
        buckets = (self._edges[2 * first : 2 * stop + 1], self._entries[2 * first : 2 * stop], signs)
        kernels.merge_ties(self._words, None, *buckets, keys, weights.ravel(), weights.ravel())
        return Block(keys, weights, weights, starts, first)
