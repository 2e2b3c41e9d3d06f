"""A tally is kept as sorted rows, each as wide as its score, or 8 bytes more. Ties are merged as a block is read."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.counting import entries, folds
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.packed import Packed, Unsorted, key_of
from rocsolid.counting.sort import sort_rows
from rocsolid.counting.tally import Block, LocalTally, Pieces, cut_into_blocks
from rocsolid.counting.terms import Term
from rocsolid.runtime import threads
from rocsolid.runtime.caching import cached_property

R = TypeVar("R")

# Up to here, merging the rows again for each pass costs more in calls than shorter tables save.
_FEW_ENTRIES = 4096


class SortedRows(LocalTally):
    """The tally of some rows, which either sort may have put in order."""

    def __init__(self, rows: Unsorted) -> None:
        self.carries = rows.carries
        self.packed, group, n_entries, sums = sort_rows(rows)
        packed_keys, _, edges = self.summed = (
            self.packed._replace(payload=None) if rows.carried is None else self.packed
        )
        first_key = key_of(packed_keys.take(edges[:-1:2]), edges[:-1:2] == edges[1::2], packed_keys.itemsize)
        n_rows, *amounts = np.ascontiguousarray(sums.swapaxes(0, 1))
        weights = amounts[0] if amounts else n_rows
        squares = amounts[1] if rows.carries == "weights" else weights
        super().__init__(rows.order, Pieces(group, n_entries, first_key, weights, squares), cut_into_blocks(edges[::2]))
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
        found = entries.merge_ties(self.summed.of(own), self.pieces.entries[own], self.carries == "weights")
        return Block(*found, starts, own.start)

    def fold(
        self, work: Callable[[Any], R], blocks: Sequence[int] | None = None, merges: tuple[int, ...] = ()
    ) -> list[R]:
        """Does as `map`, but gives `work` the rows as they stand, unless they are few and their entries kept."""
        if len(self.block_starts) == 2 and self.entry_starts[-1] <= _FEW_ENTRIES:
            return self.map(work, blocks)
        listed, rows = self.listed(blocks), len(self.packed.packed_keys)
        return threads.parallel_map(lambda index: work(UnmergedBlock(self, index, merges)), listed, rows=rows)

    def add_by_row(self, first_entry: int, of_entries: Array, sums: Array) -> None:
        """Adds to the sum of each row its cell of a table about some entries. The rows must carry their numbers."""
        first, last = np.searchsorted(self.entry_starts, [first_entry, first_entry + len(of_entries) - 1], "right") - 1
        rows = self.packed.of(slice(first, last + 1))
        entries.add_by_row(rows, int(self.entry_starts[first] - first_entry), of_entries.ravel(), sums)


class UnmergedBlock:
    """A block of sorted rows, whose first pass needs neither its keys nor an entry for every score."""

    def __init__(self, tally: SortedRows, index: int, merges: tuple[int, ...]) -> None:
        self.tally, self.index, self.merges = tally, index, merges
        self.pieces = tally.pieces_of(index)
        self.rows: Packed = tally.summed.of(self.pieces)

    def sum_terms(self, term: Term, given: Floats, n_sums: int) -> Floats:
        """Makes the first pass, as `folds.sum_terms` does."""
        return sum_unmerged(self, term, given, n_sums)

    def sum_of_squares(self, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
        """Makes the second pass, as `second_pass.sum_of_squares` does."""
        from rocsolid.counting import second_pass

        if self.rows.payload is None:
            return square_unmerged(self, term, given, frame, added)
        return second_pass.sum_of_squares(self.tally.block(self.index), term, given, frame, added)

    def meetings(self) -> Floats:
        """Does as `meetings.of_block`."""
        from rocsolid.counting import meetings

        return meetings.of_block(self.tally.block(self.index))


@with_kernel("folds", lambda block, term, _, n_sums: (*block.rows.job, term, n_sums), saves_ns=3, compiles_in=1.5)
def sum_unmerged(block: UnmergedBlock, term: Term, given: Floats, n_sums: int) -> Floats:
    """Makes the first pass over as few entries as the term allows."""
    n_entries = block.tally.pieces.entries[block.pieces]
    return folds.sum_columns(
        *entries.merge_runs(block.rows, n_entries, block.merges), term, given[block.pieces], n_sums
    )


@with_kernel("folds", lambda block, term, *_: (*block.rows.job, term), saves_ns=10, compiles_in=2)
def square_unmerged(block: UnmergedBlock, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
    """Makes the second pass over rows that carry nothing, with no table of their entries."""
    from rocsolid.counting.second_pass import sum_counts

    own = block.pieces
    within, starts = entries.merge_runs(block.rows, block.tally.pieces.entries[own], ())
    return sum_counts(within, starts, term, given[own], frame[own], None if added is None else added[own])
