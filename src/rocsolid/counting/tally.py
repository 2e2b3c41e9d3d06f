"""A tally lists each distinct score, first flagged first, with the weight of each class at it.

A tally is read in *blocks* that fit a cache, a spill file or a partition. It may hold several *groups* (segments,
periods, replicates), one after the other, each a tally in its own right. A *piece* is a run of entries of one group
within one block. The small table of pieces is always at hand, and says what lies above any block.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats, Ints, Numbers
from rocsolid.counting.keys import Order
from rocsolid.runtime import threads
from rocsolid.runtime.caching import cached_property

R = TypeVar("R")

# A run of this many rows takes longer to sum by doubling than a call of its own does.
_WORTH_A_CALL = 64


class Block(NamedTuple):
    """A run of consecutive entries of a tally. Sums are float64, which holds every count up to 2**53 exactly."""

    keys: Ints
    weights: Floats
    """Holds the sum of weights for each entry and class, which is the number of rows if there are no weights."""
    squares: Floats
    """Holds the sum of squared weights for each entry and class."""
    starts: Ints
    """Holds the first entry of each piece, then the number of entries."""
    first_piece: int

    @property
    def pieces(self) -> slice:
        """The rows of the table of pieces that belong to this block."""
        return slice(self.first_piece, self.first_piece + len(self.starts) - 1)

    def for_each_entry(self, of_pieces: Array) -> Array:
        """Returns this block's rows of a table about all pieces, in a shape that broadcasts against its entries."""
        return for_each_entry(of_pieces[self.pieces], self.starts)


def for_each_entry(of_pieces: Array, starts: Ints) -> Array:
    """Returns a table about pieces with these `starts`, in a shape that broadcasts against their entries."""
    return of_pieces if len(of_pieces) == 1 else np.repeat(of_pieces, np.diff(starts), axis=0)


OfBlock: TypeAlias = Callable[[Block], Array]
"""A table about a tally's entries is passed as a function that makes its rows for any block."""


class Pieces(NamedTuple):
    """The table of each piece's totals. No piece is empty, and every group has at least one."""

    group: Ints
    entries: Ints
    first_key: Ints
    weights: Floats
    squares: Floats


def offsets(sizes: Array) -> Ints:
    """Returns where each of some consecutive runs of these sizes starts, then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=starts[1:])
    return starts


def distinct(values: Ints) -> Ints:
    """Returns the distinct values, rising. `np.unique` would import `numpy.ma`, which takes as long as a large sort."""
    if len(values) < 2:
        return values
    values = np.sort(values)
    return values.compress(np.append(True, values[1:] != values[:-1]))


def _sums_in_turn(values: Floats, runs: Iterable[Sequence[int]]) -> Floats:
    """Does `sums_before` for the runs with these ends. Each sum is, to the last bit, the one before it plus a row."""
    sums = np.zeros(values.shape)
    # As the two parts of a complex number, both classes are summed in the time of one.
    kind = np.complex128 if values.shape[1:] == (2,) else np.float64
    # On a table of one column, NumPy would keep the GIL.
    shape = (len(values),) if values.shape[1:] in ((1,), (2,)) else values.shape
    own, into = (table.view(kind).reshape(shape) for table in (np.ascontiguousarray(values, np.float64), sums))
    for start, stop in runs:
        np.add.accumulate(own[start : stop - 1], out=into[start + 1 : stop])
    return sums


def sums_before(values: Floats, starts: Ints) -> Floats:
    """Returns, for each row of `values`, the sum of the earlier rows of its run."""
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
    """The counts that every metric reads. A subclass says only where its blocks come from."""

    def __init__(self, order: Order, pieces: Pieces, block_starts: Ints, rows: Floats | None = None) -> None:
        """`rows` counts the rows of each group and class. It is left out where the weights are those counts."""
        self.order = order
        self.pieces = pieces
        self.block_starts = block_starts
        """Holds the first piece of each block, then the number of pieces."""
        self.n_groups = int(pieces.group[-1]) + 1
        if rows is not None:
            self.rows = rows

    @abstractmethod
    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Returns `work` of each block, or of those listed, in order.

        `work` may be sent to another process, so it must not refer to the tally.
        """

    def gather(self, work: Callable[[Block], R], store: Callable[[R], None]) -> None:
        """Hands `work` of each block to `store`, in this process but in any order and thread."""
        threads.parallel_map(store, self.map(work))

    def fold(
        self, work: Callable[[Any], R], blocks: Sequence[int] | None = None, merges: tuple[int, ...] = ()
    ) -> list[R]:
        """Does as `map` for work that only makes the passes of `folds`, so that a block may come in another form.

        `merges` lists the classes in which the first pass cannot tell a run of neighbouring scores from a tie.
        """
        return self.map(work, blocks)

    def recounted(self, new_groups: Ints) -> "Tally | None":
        """Returns this tally with a new number for each group, if it is too large to be regrouped in memory."""
        return None

    def require_room(self, n_entries: int) -> None:  # noqa: B027
        """Refuses to bring so many entries into this process, if the tally is elsewhere and they would not fit."""

    def room_for_knots(self) -> int:
        """Returns how many entries this process may hold as knots, of this tally and any others together."""
        return int(self.entry_starts[-1])

    def listed(self, blocks: Sequence[int] | None) -> Sequence[int]:
        """Returns the numbers of these blocks or, given None, of all blocks."""
        return range(len(self.block_starts) - 1) if blocks is None else blocks

    def pieces_of(self, block: int) -> slice:
        """Returns the pieces that a block holds."""
        return slice(*self.block_starts[block : block + 2].tolist())

    def blocks_of(self, pieces: Ints) -> list[int]:
        """Returns the blocks that hold these pieces."""
        blocks: list[int] = distinct(self.block_starts.searchsorted(pieces, "right") - 1).tolist()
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
        """Sums a table about pieces within each group."""
        if len(of_pieces) == self.n_groups:
            return of_pieces
        firsts = self.group_starts[:-1]
        if (len(of_pieces) - self.n_groups) * _WORTH_A_CALL > self.n_groups:
            return np.add.reduceat(of_pieces, firsts)
        # `reduceat` takes long over a group of one piece, as nearly all of these are.
        sums = of_pieces.take(firsts, axis=0)
        for start, stop in self._divided_groups:
            sums[self.pieces.group[start]] = np.add.reduce(of_pieces[start:stop])
        return sums

    def for_each_piece(self, of_groups: Array) -> Array:
        """Repeats the rows of a table about groups, so that it has a row for each piece."""
        return of_groups if len(self.pieces.group) == self.n_groups else of_groups[self.pieces.group]

    def table_of(self, parameters: Sequence[Numbers]) -> Floats:
        """Returns a row for each piece and a column for each parameter, which is a number or one for each group."""
        table = np.empty((len(self.pieces.group), len(parameters)))
        for column, parameter in enumerate(parameters):
            table[:, column] = self.for_each_piece(parameter) if np.ndim(parameter) else parameter
        return table

    def before(self, of_pieces: Floats) -> Floats:
        """Returns, for each piece, the sum of a table about pieces over the earlier pieces of its group."""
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
        """The weight of each class that is flagged before each piece."""
        return self.before(self.pieces.weights)

    @cached_property
    def ends(self) -> Floats:
        """The weight of each class that is flagged up to the end of each piece."""
        return self.above + self.pieces.weights

    @cached_property
    def totals(self) -> Floats:
        """The sum of weights of each group and class. It equals, to the last bit, where the group's last piece ends."""
        return self.pieces.weights if len(self.pieces.group) == self.n_groups else self.ends[self.group_starts[1:] - 1]

    @cached_property
    def squares(self) -> Floats:
        """The sum of squared weights of each group and class."""
        return self.by_group(self.pieces.squares)

    @cached_property
    def rows(self) -> Floats:
        """The number of rows of each group and class."""
        return self.by_group(self.pieces.weights)

    def tables(self, of_block: Callable[[Block], Sequence[Array]], spare_rows: int = 0) -> list[Array]:
        """Joins the tables that a function makes of each block into whole ones, after `spare_rows` rows of zeros."""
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
        """Joins the one table that a function makes of each block into a whole one."""
        return self.tables(lambda block: [of_block(block)])[0]

    def whole(self) -> Block:
        """Returns all the entries as one block in memory."""
        keys, weights, squares = self.tables(lambda block: block[:3])
        return Block(keys, weights, squares, self.entry_starts, 0)


def score_range(tally: Tally) -> tuple[float, float]:
    """Returns the least and the largest score of all groups."""
    last_keys = tally.map(lambda block: block.keys.max(), tally.blocks_of(tally.group_starts[1:] - 1))
    least, largest = sorted(tally.order.scores(np.array([tally.pieces.first_key.min(), max(last_keys)])).tolist())
    return least, largest


class LocalTally(Tally):
    """A tally whose blocks this process can make at will."""

    @abstractmethod
    def block(self, index: int) -> Block:
        """Returns the block of this number."""

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Returns `work` of each block, or of those listed, using all threads."""
        return threads.parallel_map(lambda index: work(self.block(index)), self.listed(blocks))

    def gather(self, work: Callable[[Block], R], store: Callable[[R], None]) -> None:
        """Stores each result at once, while it is in the cache."""
        self.map(lambda block: store(work(block)))


# A block of this many entries stays in the cache, and still outweighs the Python calls that it takes.
BLOCK_SIZE = 1 << 16


def cut_into_blocks(starts: Ints) -> Ints:
    """Returns the first piece of each block, then the number of pieces, given the `offsets` of the pieces."""
    if starts[-1] <= BLOCK_SIZE:
        return np.array([0, len(starts) - 1])
    firsts = np.searchsorted(starts, np.arange(0, starts[-1], BLOCK_SIZE))
    return distinct(np.append(firsts, len(starts) - 1))


class Entries(NamedTuple):
    """The entries of a tally in order, with no division into pieces."""

    keys: Ints
    weights: Floats
    squares: Floats


class HeldTally(LocalTally):
    """A tally whose entries are all in memory."""

    def __init__(
        self, order: Order, entries: Entries, rows: Floats | None = None, group_starts: Ints | None = None
    ) -> None:
        """`group_starts` holds the first entry of each group, then the number of entries. `rows` is as for `Tally`."""
        self.entries = entries
        size = len(entries.keys)
        starts = np.array([0, size]) if group_starts is None else group_starts
        group = np.arange(len(starts) - 1)
        if size > BLOCK_SIZE:
            cuts = distinct(np.append(starts, np.arange(0, size, BLOCK_SIZE)))
            group, starts = np.searchsorted(starts, cuts[:-1], side="right") - 1, cuts
        firsts = starts[:-1]
        weights = np.add.reduceat(entries.weights, firsts)
        squares = weights if entries.squares is entries.weights else np.add.reduceat(entries.squares, firsts)
        pieces = Pieces(group, starts[1:] - firsts, entries.keys[firsts], weights, squares)
        super().__init__(order, pieces, cut_into_blocks(starts), rows)
        self.entry_starts = starts

    def block(self, index: int) -> Block:
        """Returns the block of this number, as views of the entries."""
        pieces = self.pieces_of(index)
        starts = self.entry_starts[pieces.start : pieces.stop + 1]
        own, entries = slice(starts[0], starts[-1]), self.entries
        return Block(entries.keys[own], entries.weights[own], entries.squares[own], starts - starts[0], pieces.start)
