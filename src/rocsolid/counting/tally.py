"""The tally: each distinct score, first flagged first, with the weight of each class at it.

A tally is read in *blocks* that fit a cache, a spill file or a partition. It may hold several *groups* (segments,
periods, replicates), one after the other, each a tally in its own right. A *piece* is a run of entries of one group
within one block. The small table of pieces is always at hand, and says what lies above any block.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Floats, Ints, Numbers
from rocsolid.caching import cached_property
from rocsolid.counting.keys import Order

R = TypeVar("R")

# A run of this many rows takes longer to sum by doubling than a call of its own does.
_WORTH_A_CALL = 64


class Block(NamedTuple):
    """Consecutive entries of a tally. Sums are float64, which holds every count up to 2**53 exactly."""

    keys: Ints
    weights: Floats
    """For each entry and class, the sum of weights: the number of rows when there are no weights."""
    squares: Floats
    """For each entry and class, the sum of squared weights."""
    starts: Ints
    """The first entry of each piece, then the number of entries."""
    first_piece: int

    @property
    def pieces(self) -> slice:
        """This block's rows in the table of pieces."""
        return slice(self.first_piece, self.first_piece + len(self.starts) - 1)

    def for_each_entry(self, of_pieces: Array) -> Array:
        """The rows of a table about all pieces that belong to this block, broadcastable against its entries."""
        own = of_pieces[self.pieces]
        return own if len(own) == 1 else np.repeat(own, np.diff(self.starts), axis=0)


OfBlock: TypeAlias = Callable[[Block], Array]
"""A table about a tally's entries, given as a function that makes the rows of any block."""


class Pieces(NamedTuple):
    """The totals of each piece. None is empty, and every group has at least one."""

    group: Ints
    entries: Ints
    first_key: Ints
    weights: Floats
    squares: Floats


def offsets(sizes: Array) -> Ints:
    """Where each of some consecutive runs starts, then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=starts[1:])
    return starts


def _sums_in_turn(values: Floats, runs: Iterable[Sequence[int]]) -> Floats:
    """`sums_before` for the runs with these ends. Each sum is, to the last bit, the one before it plus that row."""
    sums = np.zeros(values.shape)
    # As the two parts of a complex number, both classes are summed in the time of one.
    kind = np.complex128 if values.shape[1:] == (2,) else np.float64
    own, into = np.ascontiguousarray(values, np.float64).view(kind), sums.view(kind)
    for start, stop in runs:
        np.add.accumulate(own[start : stop - 1], out=into[start + 1 : stop])
    return sums


def sums_before(values: Floats, starts: Ints) -> Floats:
    """For each row of `values`, the sum of the earlier rows of its run."""
    if len(starts) - 2 <= len(values) // _WORTH_A_CALL:
        return _sums_in_turn(values, pairwise(starts.tolist()))
    # Doubling, since one running sum less each run's start would lose a light run that follows a heavy one.
    sums = np.zeros(values.shape)
    sums[1:] = values[:-1]
    sums[starts[:-1]] = 0
    lengths = np.diff(starts)
    depth = np.arange(len(values)) - np.repeat(starts[:-1], lengths)
    for power in range(int(lengths.max() - 1).bit_length()):
        step = 1 << power
        sums[step:] += sums[:-step] * (depth[step:] >= step)[:, None]
    return sums


class Tally(ABC):
    """What every measure reads. An implementation says only where its blocks come from."""

    def __init__(self, order: Order, pieces: Pieces, block_starts: Ints, rows: Floats | None = None) -> None:
        """`rows` has a row for each group, and is left out where the weights are counts."""
        self.order = order
        self.pieces = pieces
        self.block_starts = block_starts
        """The first piece of each block, then the number of pieces."""
        self.n_groups = int(pieces.group[-1]) + 1
        if rows is not None:
            self.rows = rows

    @abstractmethod
    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """`work` of each block, or of those listed, in order. It may run elsewhere, so it must not hold the tally."""

    def gather(self, work: Callable[[Block], R], store: Callable[[R], None]) -> None:
        """Hands `work` of each block to `store`, in this process but in any order and thread."""
        threads.spread(store, self.map(work))

    def fold(self, work: Callable[[Any], R], blocks: Sequence[int] | None = None) -> list[R]:
        """`map` for work that only makes the passes of `folds`, so that a block may come in any form that has them."""
        return self.map(work, blocks)

    def recounted(self, new_groups: Ints) -> "Tally | None":
        """Returns this tally with a new number for each group, if it is too large to be regrouped in memory."""
        return None

    def listed(self, blocks: Sequence[int] | None) -> Sequence[int]:
        """These blocks, or all."""
        return range(len(self.block_starts) - 1) if blocks is None else blocks

    def pieces_of(self, block: int) -> slice:
        """The pieces that a block holds."""
        return slice(*self.block_starts[block : block + 2].tolist())

    def blocks_of(self, pieces: Ints) -> list[int]:
        """The blocks that hold these pieces."""
        blocks: list[int] = np.unique(np.searchsorted(self.block_starts, pieces, side="right") - 1).tolist()
        return blocks

    @cached_property
    def group_starts(self) -> Ints:
        """The first piece of each group, then the number of pieces."""
        return offsets(np.bincount(self.pieces.group))

    @cached_property
    def entry_starts(self) -> Ints:
        """The first entry of each piece, counted over the whole tally, then the number of entries."""
        return offsets(self.pieces.entries)

    def by_group(self, of_pieces: Floats) -> Floats:
        """A table about pieces, summed within each group."""
        if len(of_pieces) == self.n_groups:
            return of_pieces
        return np.add.reduceat(of_pieces, self.group_starts[:-1])

    def for_each_piece(self, of_groups: Array) -> Array:
        """A table about groups, with a row for each piece."""
        return of_groups if len(self.pieces.group) == self.n_groups else of_groups[self.pieces.group]

    def table_of(self, parameters: Sequence[Numbers]) -> Floats:
        """A row for each piece and a column for each parameter, which is a number or one for each group."""
        table = np.empty((len(self.pieces.group), len(parameters)))
        for column, parameter in enumerate(parameters):
            table[:, column] = self.for_each_piece(parameter) if np.ndim(parameter) else parameter
        return table

    def before(self, of_pieces: Floats) -> Floats:
        """For each piece, the sum of a table about pieces over the earlier ones of its group."""
        if len(of_pieces) == self.n_groups:
            return np.zeros(of_pieces.shape)
        return _sums_in_turn(of_pieces, self._divided_groups)

    @cached_property
    def _divided_groups(self) -> list[list[int]]:
        """The first piece and the end of each group that has several. Even among millions of groups, they are few."""
        divided = np.flatnonzero(np.diff(self.group_starts) > 1)
        runs: list[list[int]] = np.column_stack([self.group_starts[divided], self.group_starts[divided + 1]]).tolist()
        return runs

    @cached_property
    def above(self) -> Floats:
        """For each piece and class, the weight that is flagged before it."""
        return self.before(self.pieces.weights)

    @cached_property
    def ends(self) -> Floats:
        """For each piece and class, the weight that is flagged before it and with it."""
        return self.above + self.pieces.weights

    @cached_property
    def totals(self) -> Floats:
        """For each group and class, the sum of weights: to the last bit, where its last piece ends."""
        return self.pieces.weights if len(self.pieces.group) == self.n_groups else self.ends[self.group_starts[1:] - 1]

    @cached_property
    def squares(self) -> Floats:
        """For each group and class, the sum of squared weights."""
        return self.by_group(self.pieces.squares)

    @cached_property
    def rows(self) -> Floats:
        """For each group and class, the number of rows."""
        return self.by_group(self.pieces.weights)

    def tables(self, of_block: Callable[[Block], Sequence[Array]], spare_rows: int = 0) -> list[Array]:
        """The tables about all entries that a function makes of each block, in memory. Spare rows come first, as 0."""
        starts, wholes = self.entry_starts + spare_rows, dict[int, Array]()

        def store(found: tuple[int, Sequence[Array]]) -> None:
            first = starts[found[0]]
            for index, table in enumerate(found[1]):
                if index not in wholes:
                    wholes.setdefault(index, np.empty((starts[-1], *table.shape[1:]), table.dtype))[:spare_rows] = 0
                wholes[index][first : first + len(table)] = table

        self.gather(lambda block: (block.first_piece, of_block(block)), store)
        return [wholes[index] for index in range(len(wholes))]

    def table(self, of_block: OfBlock) -> Array:
        """One such table."""
        return self.tables(lambda block: [of_block(block)])[0]

    def whole(self) -> Block:
        """All entries as one block, in memory."""
        keys, weights, squares = self.tables(lambda block: block[:3])
        return Block(keys, weights, squares, self.entry_starts, 0)


class LocalTally(Tally):
    """A tally whose blocks this process can make at will."""

    @abstractmethod
    def block(self, index: int) -> Block:
        """The block of this number."""

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """`work` of each block, or of those listed, on all cores."""
        return threads.spread(lambda index: work(self.block(index)), self.listed(blocks))

    def gather(self, work: Callable[[Block], R], store: Callable[[R], None]) -> None:
        """Stores each result at once, while it is in the cache."""
        self.map(lambda block: store(work(block)))


# A block of this many entries stays in the cache, and still outweighs the Python calls that it takes.
BLOCK_SIZE = 1 << 16


def cut_into_blocks(starts: Ints) -> Ints:
    """The first piece of each block, then the number of pieces, given where each piece starts and the last one ends."""
    if starts[-1] <= BLOCK_SIZE:
        return np.array([0, len(starts) - 1])
    firsts = np.searchsorted(starts, np.arange(0, starts[-1], BLOCK_SIZE))
    return np.unique(np.append(firsts, len(starts) - 1))


@dataclass(frozen=True)
class Entries:
    """Entries in order, with no division into pieces: the form in which tallies are merged, saved and sent."""

    keys: Ints
    weights: Floats
    squares: Floats


class HeldTally(LocalTally):
    """A tally whose entries are all in memory."""

    def __init__(
        self, order: Order, entries: Entries, rows: Floats | None = None, group_starts: Ints | None = None
    ) -> None:
        """`group_starts` are entries. `rows` are as for any tally."""
        self.entries = entries
        size = len(entries.keys)
        starts = np.array([0, size]) if group_starts is None else group_starts
        group = np.arange(len(starts) - 1)
        if size > BLOCK_SIZE:
            cuts = np.union1d(starts, np.arange(0, size, BLOCK_SIZE))
            group, starts = np.searchsorted(starts, cuts[:-1], side="right") - 1, cuts
        firsts = starts[:-1]
        weights = np.add.reduceat(entries.weights, firsts)
        squares = weights if entries.squares is entries.weights else np.add.reduceat(entries.squares, firsts)
        pieces = Pieces(group, starts[1:] - firsts, entries.keys[firsts], weights, squares)
        super().__init__(order, pieces, cut_into_blocks(starts), rows)
        self.entry_starts = starts

    def block(self, index: int) -> Block:
        """The block of this number, as views."""
        pieces = self.pieces_of(index)
        starts = self.entry_starts[pieces.start : pieces.stop + 1]
        own, entries = slice(starts[0], starts[-1]), self.entries
        return Block(entries.keys[own], entries.weights[own], entries.squares[own], starts - starts[0], pieces.start)
