"""The entries of a tally are read from sorted packed keys, by merging the rows that tie."""

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, NEGATIVE, POSITIVE, Array, Flags, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.folds import entries_of
from rocsolid.counting.packed import Packed, differ, key_of
from rocsolid.counting.tally import BLOCK_SIZE, for_each_entry, offsets
from rocsolid.counting.terms import Entry


def _own(rows: Packed) -> Packed:
    """Returns views of just these pieces, with the edges counted from their start."""
    own = slice(rows.edges[0], rows.edges[-1])
    return Packed(rows.packed_keys[own], None if rows.payload is None else rows.payload[own], rows.edges - own.start)


def _changes(edges: Ints, between_neighbours: Flags) -> Flags:
    """Flags the rows that start a bucket or differ from the one before, and then the end."""
    changes = np.empty(edges[-1] + 1, np.bool_)
    changes[1:-1], changes[edges] = between_neighbours, True
    return changes


def _starts_entry(rows: Packed, n_entries: Ints | None = None) -> Flags:
    if n_entries is not None and n_entries.sum() == len(rows.packed_keys):
        return np.ones(len(rows.packed_keys) + 1, np.bool_)
    return _changes(rows.edges, differ(rows.packed_keys[1:], rows.packed_keys[:-1]))


def _is_positive(rows: Packed) -> Flags:
    return (rows.packed_keys.astype(np.uint8) & 1).view(np.bool_)


def _shortened(rows: Packed) -> Packed:
    """Returns the rows of some pieces. A long tie becomes a few rows that carry counts, so that it needs no memory."""
    packed_keys, payload, edges = rows = _own(rows)
    if payload is not None or len(packed_keys) <= 4 * BLOCK_SIZE:
        return rows
    starts = _changes(edges, packed_keys[1:] != packed_keys[:-1]).nonzero()[0]
    return Packed(packed_keys.take(starts[:-1]), np.diff(starts).astype(np.float64), starts.searchsorted(edges))


def _inverse_index(starts_entry: Flags, is_positive: Flags) -> Ints:
    index = starts_entry[:-1].astype(np.int64)
    index[0] = 0
    np.add.accumulate(index, out=index)
    index += index
    index |= is_positive
    return index


def totals_of(rows: Packed) -> tuple[Ints, Floats]:
    """Returns each piece's number of distinct scores, and its sums by class of rows, any payload and its square."""
    sizes, short = rows.edges[2::2] - rows.edges[:-2:2], _shortened(rows)
    starts, is_positive = short.edges[::2], _is_positive(short)

    def count(flags: Flags) -> Array:
        if len(starts) == 2:
            return np.array([np.count_nonzero(flags)])
        return np.add.reduceat(flags, starts[:-1], dtype=np.int64)

    sums = np.empty((len(sizes), 1 if rows.payload is None else 3, 2))
    if short.payload is not None:
        positives = short.payload * is_positive
        for side, amounts in ((POSITIVE, positives), (NEGATIVE, short.payload - positives)):
            sums[:, 0 if rows.payload is None else 1, side] = np.add.reduceat(amounts, starts[:-1])
            if rows.payload is not None:
                sums[:, 2, side] = np.add.reduceat(amounts * amounts, starts[:-1])
    if short.payload is None or rows.payload is not None:
        sums[:, 0, POSITIVE] = count(is_positive)
        sums[:, 0, NEGATIVE] = sizes - sums[:, 0, POSITIVE]
    return count(_starts_entry(short)[:-1]), sums


def _rows_before(rows: Packed, firsts: Ints) -> tuple[Floats, Floats]:
    """Counts the positives and the negatives before some rows. Integers are summed ten times as fast as floats."""
    counts = offsets((rows.packed_keys & 1).view(f"i{rows.packed_keys.itemsize}"))
    tp = (counts if len(firsts) == len(counts) else counts.take(firsts)).astype(np.float64)
    return tp, firsts - tp


def _by_class(positives: Floats, totals: Floats | float) -> Floats:
    sums = np.empty((len(positives), 2))
    sums[:, POSITIVE] = positives
    np.subtract(totals, positives, out=sums[:, NEGATIVE])
    return sums


def _sums(rows: Packed, starts_entry: Flags, is_positive: Flags, is_weighted: bool) -> tuple[Floats, Floats]:
    """Returns the weights and the squared weights of the entries that start at the flagged rows."""
    has_ties = not starts_entry.all()
    if rows.payload is None:
        if has_ties:
            counts = np.column_stack([np.diff(own) for own in _rows_before(rows, starts_entry.nonzero()[0])[::-1]])
        else:
            counts = _by_class(is_positive.astype(np.float64), 1.0)
        return counts, counts
    index = _inverse_index(starts_entry, is_positive) if has_ties else None

    def by_entry(amounts: Floats) -> Floats:
        if index is None:
            return _by_class(amounts * is_positive, amounts)
        return np.bincount(index, amounts, (index[-1] | 1) + 1).astype(np.float64, copy=False).reshape(-1, 2)

    weights = by_entry(rows.payload)
    return weights, by_entry(np.square(rows.payload)) if is_weighted else weights


@with_kernel("entries", lambda rows, *_: rows.job, saves_ns=4, compiles_in=1)
def merge_ties(rows: Packed, n_entries: Ints, is_weighted: bool) -> tuple[Ints, Floats, Floats]:
    """Returns the keys, the weights and the squared weights of the entries. Any payload is a count or a weight."""
    rows = _shortened(rows)
    starts_entry = _starts_entry(rows, n_entries)
    packed_keys, _, edges = rows
    if n_entries.sum() < len(packed_keys):
        firsts = starts_entry.nonzero()[0]
        packed_keys, edges = packed_keys.take(firsts[:-1]), firsts.searchsorted(edges)
    sizes = edges[1:] - edges[:-1]
    buckets = sizes.nonzero()[0]
    keys = key_of(packed_keys, buckets if len(buckets) == 1 else buckets.repeat(sizes[buckets]), packed_keys.itemsize)
    return keys, *_sums(rows, starts_entry, _is_positive(rows), is_weighted)


def merge_runs(rows: Packed, n_entries: Ints, merges: tuple[int, ...]) -> tuple[Entry, Ints]:
    """Returns entries without their keys, in the form of `entries_of`, and the first entry of each piece.

    Neighbours of a class in `merges` may share an entry.
    """
    rows = _shortened(rows)
    starts_entry, is_positive = _starts_entry(rows, n_entries), _is_positive(rows)
    if merges:
        joins = is_positive[1:] == is_positive[:-1]
        if set(merges) != set(BOTH_CLASSES):
            joins &= is_positive[1:] == (POSITIVE in merges)
        # A row in a tie stays apart from its other neighbour, since the tie may hold both classes.
        joins &= starts_entry[:-2]
        joins &= starts_entry[2:]
        starts_entry = _changes(rows.edges, starts_entry[1:-1] & ~joins)
    firsts = starts_entry.nonzero()[0]
    starts = firsts.searchsorted(rows.edges[::2])
    if rows.payload is not None:
        return entries_of(_sums(rows, starts_entry, is_positive, is_weighted=False)[0], starts), starts
    before = _rows_before(rows, firsts)
    tp, fp = (own[:-1] - for_each_entry(own[starts[:-1]], starts) if len(starts) > 2 else own[:-1] for own in before)
    return Entry(tp, fp, *(own[1:] - own[:-1] for own in before)), starts


@with_kernel("entries", lambda rows, _, table, sums: (*rows.job, sums.dtype), saves_ns=8, compiles_in=1)
def add_by_row(rows: Packed, first_entry: int, table: Array, sums: Array) -> None:
    """Adds to the sum of each row its cell of a flat table about some entries, if the table reaches that far.

    The payload is the row's number. `first_entry` is that of the rows, counted from the first in the table.
    """
    rows = _own(rows)
    index, numbers = _inverse_index(_starts_entry(rows), _is_positive(rows)), np.asarray(rows.payload)
    own = slice(*(index >> 1).searchsorted([-first_entry, len(table) // 2 - first_entry]))
    np.add.at(sums, numbers[own].astype(np.int64), table.take(index[own] + 2 * first_entry))
