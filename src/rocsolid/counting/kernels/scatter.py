"""Moving rows to their buckets. The *rule* for a bucket is an `Order`'s and a `Splitter`'s numbers."""

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import in_order
from rocsolid.intrinsics import ONE, prefetch, u64

# Work that must go row by row alternates with work on vectors, in batches that stay in L1.
_BATCH = 128
# The words in a line of the cache.
_LINE = u64(8)


@jit.portable
def _cell_of(key: int, table: Array, first_cell: int, shift: int) -> Numbers:
    """Twice a key's index in the table, plus 1 if the key is 0 or more."""
    return u64(2 * (min(max(key >> shift, first_cell), first_cell + len(table) - 1) - first_cell) + (key >= 0))


@jit.portable
def _bucket_of(cell: Numbers, table: Array, groups: Ints | None, row: Numbers, of_a_group: int) -> Numbers:
    bucket = u64(table[cell >> ONE]) + (cell & ONE)
    return bucket if groups is None else bucket + u64(groups[row] * of_a_group)


@jit.kernel
def count_shelves(
    bits: Array,
    magnitude: int,
    flip: int,
    table: Array,
    first_cell: int,
    shift: int,
    groups: Ints | None,
    shelf_bits: int,
    sizes: Ints,
) -> None:
    """Adds each row to the size of its shelf: its bucket, unless there are groups."""
    cells, of_a_group = np.empty(_BATCH, np.uint32), table[-1] + 2
    for start in range(0, len(bits), _BATCH):
        own = bits[start : start + _BATCH]
        for i in range(u64(len(own))):
            cells[i] = _cell_of(in_order(np.int64(own[i]), magnitude) ^ flip, table, first_cell, shift)
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, of_a_group)
            sizes[bucket if groups is None else bucket >> u64(shelf_bits)] += 1


@jit.kernel
def scatter(
    bits: Array,
    magnitude: int,
    flip: int,
    table: Array,
    first_cell: int,
    shift: int,
    groups: Ints | None,
    shelf_bits: int,
    is_positive: Flags,
    carried: Floats | None,
    first_row: int,
    cursors: Ints,
    words: Array,
    payload: Floats | None,
    on_shelf: Array | None,
) -> None:
    """Writes each row's word, its payload and its bucket within its shelf, at the cursor of that shelf.

    The payload is what the row carries, or else its number.
    """
    cells, made, of_a_group = np.empty(_BATCH, np.uint32), np.empty(_BATCH, np.uint64), table[-1] + 2
    for start in range(0, len(bits), _BATCH):
        own, classes = bits[start : start + _BATCH], is_positive[start:]
        for i in range(u64(len(own))):
            key = in_order(np.int64(own[i]), magnitude) ^ flip
            cells[i], made[i] = _cell_of(key, table, first_cell, shift), (u64(key) << ONE) | u64(classes[i])
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, of_a_group)
            shelf = bucket if on_shelf is None else bucket >> u64(shelf_bits)
            at = u64(cursors[shelf])
            cursors[shelf], words[at] = at + ONE, made[i]
            prefetch(own, i + u64(2 * _BATCH))
            prefetch(words, at + _LINE)
            if payload is not None:
                payload[at] = first_row + start + np.int64(i) if carried is None else carried[u64(start) + i]
                prefetch(payload, at + _LINE)
            if on_shelf is not None:
                on_shelf[at] = bucket - (shelf << u64(shelf_bits))


@jit.kernel
def unshelve(words: Array, payload: Floats | None, on_shelf: Array, sizes: Ints) -> None:
    """Puts the rows of one shelf in order of bucket, and adds them to the buckets' sizes."""
    for i in range(u64(len(words))):
        sizes[on_shelf[i]] += 1
    cursors, spare_words = np.cumsum(sizes) - sizes, words.copy()
    spare_payload = np.empty(0) if payload is None else payload.copy()
    for i in range(u64(len(words))):
        at = u64(cursors[on_shelf[i]])
        cursors[on_shelf[i]], words[at] = at + ONE, spare_words[i]
        if payload is not None:
            payload[at] = spare_payload[i]
