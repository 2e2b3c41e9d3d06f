"""Many rows are sorted only when their order is first read, since a breakdown needs only the totals of the whole."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.counting.count import reduced_tally_of, tally_of_rows
from rocsolid.counting.head import head_tally
from rocsolid.counting.packed import Unsorted
from rocsolid.counting.tally import Block, Pieces, Tally
from rocsolid.runtime.caching import cached_property

R = TypeVar("R")


class DeferredTally(Tally):
    """The tally of one group of rows that carry nothing."""

    def __init__(self, rows: Unsorted) -> None:
        self._unsorted, self.order, self.n_groups = rows, rows.order, 1
        positives = np.count_nonzero(rows.is_positive)
        self.totals = self.squares = self.rows = np.array([[len(rows.scores) - positives, positives]], np.float64)

    @cached_property
    def counted(self) -> Tally:
        """The tally itself."""
        return tally_of_rows(self._unsorted)

    @cached_property
    def _reduced(self) -> Tally | None:
        return reduced_tally_of(self._unsorted)

    def abridged(self, last_fpr: float | None) -> Tally | None:
        """Does as `Ranking.abridged`, but returns None where nothing would be saved."""
        if "counted" in vars(self):
            return None
        return self._reduced if last_fpr is None else head_tally(self._unsorted, last_fpr)

    @cached_property
    def pieces(self) -> Pieces:  # type: ignore[override]
        """The table of each piece's totals."""
        return self.counted.pieces

    @cached_property
    def block_starts(self) -> Ints:  # type: ignore[override]
        """The first piece of each block, then the number of pieces."""
        return self.counted.block_starts

    @cached_property
    def entry_starts(self) -> Ints:
        """The first entry of each piece, then the number of entries."""
        return self.counted.entry_starts

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Returns `work` of each block, or of those listed."""
        return self.counted.map(work, blocks)

    def gather(self, work: Callable[[Block], R], store: Callable[[R], None]) -> None:
        """Hands `work` of each block to `store`."""
        self.counted.gather(work, store)

    def fold(
        self, work: Callable[[Any], R], blocks: Sequence[int] | None = None, merges: tuple[int, ...] = ()
    ) -> list[R]:
        """Does as `map` for work that only makes the passes of `folds`."""
        return self.counted.fold(work, blocks, merges)
