"""Counting with the kernels: rows go to buckets of about equal depth, and each bucket is sorted inside the cache."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting import kernels
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order
from rocsolid.counting.tally import Block, LocalTally, Pieces, cut_into_blocks, offsets

_ROWS_PER_BUCKET = 1 << 14
# 512 buckets keep one write cursor each in L1; more made the scatter slower.
_MOST_BUCKETS = 512
_DRAWS_PER_BUCKET = 32
# A bucket this far above its share, and above the cache, is split again.
_OVERFULL, _FITS_CACHE = 8, 1 << 17
_AS_KEYS = Order(np.dtype(np.int64), "lower")


class Rows(NamedTuple):
    """What the kernels sort. `carried` is a positive number that goes with each row, and groups count from 0."""

    order: Order
    scores: Array
    is_positive: Flags
    carried: Floats | None = None
    groups: Ints | None = None


class _Splitter(NamedTuple):
    """A key's leading bits are a cell of the table, which gives its bucket. Keys from 0 up go one bucket further."""

    table: Array
    first_cell: int
    shift: int

    @property
    def n_buckets(self) -> int:
        return int(self.table[-1]) + 2

    @property
    def last_below_zero(self) -> int:
        return int(self.table[min(max(-1 - self.first_cell, 0), len(self.table) - 1)])


BY_SIGN = _Splitter(np.zeros(1, np.uint16), 0, 0)


def draw(values: Array, size: int) -> Array:
    """Some of the values, evenly spread by the golden ratio, so that no period in the rows can bias them."""
    steps = np.arange(size, dtype=np.uint32) * np.uint32(0x9E3779B9)
    drawn: Array = values[(steps * (len(values) / 2**32)).astype(np.int64)]
    return drawn


def _splitter(rows: Rows) -> _Splitter:
    wanted = min(len(rows.scores) // _ROWS_PER_BUCKET, _MOST_BUCKETS)
    if wanted < 4:
        return BY_SIGN
    drawn = np.sort(rows.order.keys(draw(rows.scores, wanted * _DRAWS_PER_BUCKET)))
    cuts = drawn[_DRAWS_PER_BUCKET // 2 :: _DRAWS_PER_BUCKET]
    low, high = int(cuts[0]), int(cuts[-1])
    # Cells as wide as the narrower gaps between cuts keep the table in L1, if it need not be longer than this.
    narrow_gap = int(np.sort(np.diff(cuts.view(np.uint64)))[wanted // 8])
    shift = max(0, narrow_gap.bit_length() - 1, (high - low).bit_length() - wanted.bit_length() - 10)
    first, last = max((low >> shift) - 1, FIRST_KEY), min((high >> shift) + 1, LAST_KEY)
    cells = (cuts >> shift) - first
    # A cell that holds several cuts is a pile, and gets a bucket to itself.
    starts = np.unique(np.concatenate([[0, last - first + 1], cells, cells[1:][np.diff(cells) == 0] + 1]))
    return _Splitter(np.repeat(np.arange(len(starts) - 1, dtype=np.uint16), np.diff(starts)), first, shift)


def _scatter(rows: Rows, words: Array, payload: Floats | None) -> tuple[Ints, int]:
    """Fills `words` and `payload` by bucket. Gives the buckets' edges, and the number of rows with keys below 0."""
    order, groups, carried = rows.order, rows.groups, rows.carried
    splitter = _splitter(rows) if groups is None else BY_SIGN
    n_buckets = splitter.n_buckets if groups is None else int(groups.max()) + 1
    bits, rule = order.bits(rows.scores), (order.magnitude, order.flip, *splitter)
    shares = threads.shares(len(bits), least=max(2 * n_buckets, _FITS_CACHE // 2))

    def count(share: slice) -> Ints:
        if groups is not None:
            return np.bincount(groups[share], minlength=n_buckets)
        sizes = np.zeros(n_buckets, np.int64)
        kernels.count_buckets(bits[share], *rule, sizes)
        return sizes

    sizes = threads.spread(count, shares)
    edges = offsets(sum(sizes[1:], sizes[0]))
    cursors = [edges[:-1].copy()]
    for earlier in sizes[:-1]:
        cursors.append(cursors[-1] + earlier)

    def write(turn: int) -> None:
        share = shares[turn]
        columns = (read_only(groups, share), read_only(rows.is_positive, share), read_only(carried, share))
        kernels.scatter(bits[share], *rule, *columns, cursors[turn], words, payload)

    threads.spread(write, range(len(shares)))
    return edges, int(edges[splitter.last_below_zero + 1])


def read_only(column: Array | None, share: slice) -> Any:
    """A share of a column as the kernels take it: always read-only, or they would be compiled both ways."""
    if column is None:
        return None
    view = column[share]
    view.flags.writeable = False
    return view


def _split_overfull(words: Array, payload: Floats | None, edges: Ints) -> Ints:
    """The edges of the buckets that are not empty, after scattering again each one that holds a pile of scores."""
    sizes = np.diff(edges)
    found = [edges[:1], edges[1:][sizes > 0]]
    overfull = np.flatnonzero(sizes > max(_OVERFULL * len(words) // _MOST_BUCKETS, _FITS_CACHE))
    for bucket in overfull:
        own = slice(edges[bucket], edges[bucket + 1])
        own_words, own_payload = words[own], None if payload is None else payload[own]
        if own_words.max() - own_words.min() > 1:
            inner, _ = _scatter(_unpacked(own_words, own_payload), own_words, own_payload)
            if np.diff(inner).max() < sizes[bucket]:
                found.append(own.start + _split_overfull(own_words, own_payload, inner))
    return np.unique(np.concatenate(found)) if len(overfull) else np.concatenate(found)


def _unpacked(words: Array, payload: Floats | None) -> Rows:
    """Rows that scatter to these same words and payload."""
    keys, is_positive = np.empty_like(words), np.empty(len(words), np.bool_)

    def unpack(share: slice) -> None:
        if payload is None:
            np.right_shift(words[share], kernels.ONE, out=keys[share])
            np.bitwise_and(words[share].astype(np.uint8), 1, out=is_positive[share].view(np.uint8))
        else:
            np.bitwise_xor(words[share], kernels.SIGN, out=keys[share])
            np.greater(payload[share], 0, out=is_positive[share])

    threads.spread(unpack, threads.shares(len(words)))
    return Rows(_AS_KEYS, keys.view(np.int64), is_positive, None if payload is None else np.abs(payload))


class SortedRows(LocalTally):
    """A tally kept as sorted rows, 8 bytes each and 8 for a payload. Ties are merged when a block is read."""

    def __init__(self, rows: Rows, *, carries_weights: bool = False) -> None:
        """Unless the rows carry weights, they carry counts or nothing."""
        size, grouped = len(rows.scores), rows.groups is not None
        self._carries_weights = carries_weights
        self._words = words = np.empty(size, np.uint64)
        self._payload = payload = np.empty(size) if grouped or rows.carried is not None else None
        edges, below_zero = _scatter(rows, words, payload)
        self._edges = edges = edges if grouped else _split_overfull(words, payload, edges)
        block_starts = cut_into_blocks(edges)

        def sort(ends: tuple[int, int]) -> tuple[Ints, Floats]:
            first, stop = ends
            entries, sums = np.empty(stop - first, np.int64), np.empty((1 if payload is None else 3, stop - first, 2))
            kernels.sort_buckets(words, payload, edges[first : stop + 1], entries, sums)
            return entries, sums

        entries, of_blocks = zip(*threads.spread(sort, list(pairwise(block_starts.tolist()))), strict=True)
        sums, firsts = np.concatenate(of_blocks, axis=1), words[edges[:-1]]
        if payload is None:
            first_key = (firsts >> kernels.ONE) | (kernels.SIGN * (edges[:-1] < below_zero))
        else:
            first_key = firsts ^ kernels.SIGN
        n_rows, weights, squares = sums if carries_weights else [sums[0 if payload is None else 1]] * 3
        group = np.arange(len(firsts)) if grouped else np.zeros(len(firsts), np.int64)
        pieces = Pieces(group, np.concatenate(entries), first_key.view(np.int64), weights, squares, n_rows)
        super().__init__(rows.order, pieces, block_starts)

    def block(self, index: int) -> Block:
        """The block of this number, newly made."""
        first, stop = self.block_starts[index : index + 2].tolist()
        starts = self.entry_starts[first : stop + 1] - self.entry_starts[first]
        keys, weights = np.empty(starts[-1], np.int64), np.empty((starts[-1], 2))
        squares = weights if self._payload is None else np.empty_like(weights)
        buckets = (self._edges[first : stop + 1], self.pieces.entries[first:stop], self.pieces.first_key[first:stop])
        kernels.merge_ties(self._words, self._payload, *buckets, keys, weights.ravel(), squares.ravel())
        return Block(keys, weights, squares if self._carries_weights else weights, starts, first)

    def places(self) -> Ints:
        """The place of each row, where the rows carry their numbers from 1."""
        places, numbers = np.empty(len(self._words), np.int64), np.asarray(self._payload)

        def place(ends: tuple[int, int]) -> None:
            own = slice(ends[0], ends[1] + 1)
            kernels.place_rows(self._words, numbers, self._edges[own], self.entry_starts[own], places)

        threads.spread(place, list(pairwise(self.block_starts.tolist())))
        return places
