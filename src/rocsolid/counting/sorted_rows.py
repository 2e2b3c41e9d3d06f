"""A tally can be kept as sorted rows, of 8 bytes each and 8 more for a payload. Ties are merged as a block is read."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Floats, Ints
from rocsolid.caching import cached_property
from rocsolid.counting import folds, meetings
from rocsolid.counting.buckets import Unsorted, bucketed
from rocsolid.counting.kernels.entries import add_by_row, merge_ties
from rocsolid.counting.kernels.folds import MOST_PACKED_KEYS, packed_summing_loop
from rocsolid.counting.kernels.sort import sort_pieces
from rocsolid.counting.tally import Block, LocalTally, Pieces, cut_into_blocks
from rocsolid.counting.terms import Term

R = TypeVar("R")


class SortedRows(LocalTally):
    """The tally of some rows, counted with the kernels."""

    def __init__(self, rows: Unsorted) -> None:
        self.carries = rows.carries
        self._packed_keys, self._payload, self._edges, group = packed_keys, payload, edges, group = bucketed(rows)
        self._amounts = None if rows.carried is None else payload
        block_starts = cut_into_blocks(edges[::2])
        entries, first_key = np.zeros(len(group), np.int64), np.empty(len(group), np.int64)
        sums = np.zeros((len(group), 1 if rows.carried is None else 3, 2))

        def sort(ends: tuple[int, int]) -> None:
            own = slice(*ends)
            sort_pieces(packed_keys, payload, _of_pieces(edges, own), entries[own], first_key[own], sums[own])

        threads.spread(sort, list(pairwise(block_starts.tolist())))
        n_rows, *amounts = np.ascontiguousarray(sums.swapaxes(0, 1))
        weights = amounts[0] if amounts else n_rows
        squares = amounts[1] if rows.carries == "weights" else weights
        super().__init__(rows.order, Pieces(group, entries, first_key, weights, squares), block_starts)
        if rows.carries == "weights":
            self.rows = self.by_group(n_rows)

    def block(self, index: int) -> Block:
        """Returns the block of this number. It is made anew on each call, unless it is the only one."""
        return self._only_block if len(self.block_starts) == 2 else self._merged(index)

    @cached_property
    def _only_block(self) -> Block:
        return self._merged(0)

    def _merged(self, index: int) -> Block:
        own = self.pieces_of(index)
        starts = self.entry_starts[own.start : own.stop + 1] - self.entry_starts[own.start]
        keys, weights = np.empty(starts[-1], np.int64), np.empty((starts[-1], 2))
        squares = weights if self._amounts is None else np.empty_like(weights)
        rows = self._packed_keys, self._amounts, _of_pieces(self._edges, own), self.pieces.entries[own]
        merge_ties(*rows, keys, weights.ravel(), squares.ravel())
        return Block(keys, weights, squares if self.carries == "weights" else weights, starts, own.start)

    def fold(self, work: Callable[[Any], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Does as `map`, but gives `work` rows without weights as they stand, with their ties not merged."""
        if self._amounts is not None or len(self._packed_keys) > MOST_PACKED_KEYS:
            return self.map(work, blocks)
        return threads.spread(lambda index: work(self._unmerged(index)), self.listed(blocks))

    def _unmerged(self, index: int) -> "_UnmergedBlock":
        pieces = self.pieces_of(index)
        return _UnmergedBlock(self._packed_keys, _of_pieces(self._edges, pieces), pieces, partial(self.block, index))

    def add_by_row(self, first_entry: int, of_entries: Array, sums: Array) -> None:
        """Adds to the sum of each row its cell of a table about some entries. The rows must carry their numbers."""
        first, last = np.searchsorted(self.entry_starts, [first_entry, first_entry + len(of_entries) - 1], "right") - 1
        rows = self._packed_keys, np.asarray(self._payload), _of_pieces(self._edges, slice(first, last + 1))
        add_by_row(*rows, self.entry_starts[first] - first_entry, of_entries.ravel(), sums)


def _of_pieces(edges: Ints, pieces: slice) -> Ints:
    return edges[2 * pieces.start : 2 * pieces.stop + 1]


class _UnmergedBlock(NamedTuple):
    """A block of rows without weights, whose first pass needs no table of entries."""

    packed_keys: Array
    edges: Ints
    pieces: slice
    merged: Callable[[], Block]

    def sum_terms(self, term: Term, given: Floats, n_sums: int) -> Floats:
        sums = np.empty((self.pieces.stop - self.pieces.start, n_sums))
        packed_summing_loop(term, n_sums)(self.packed_keys, self.edges, given[self.pieces], sums)
        return sums

    def find_spread(self, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
        return folds.find_spread(self.merged(), term, given, frame, added)

    def meetings(self) -> Floats:
        return meetings.of_block(self.merged())
