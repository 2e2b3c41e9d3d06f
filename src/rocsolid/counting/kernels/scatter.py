"""These kernels move rows to their buckets."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.kernels.intrinsics import prefetch
from rocsolid.counting.kernels.splitter import COARSENESS_BITS
from rocsolid.counting.keys import in_order
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit

# Work that must go row by row alternates with work on vectors, in batches that stay in L1.
_BATCH = 128
# This many packed keys fill a line of the cache.
_LINE = u64(8)
_COARSENESS = u64((1 << COARSENESS_BITS) - 1)


class BucketRule(NamedTuple):
    """The numbers that give a score's bucket and partition: those of an `Order`, then those of a `Splitter`."""

    magnitude: int
    flip: int
    table: Array
    first_cell: int
    shift: int
    layout: Ints
    """Says where the buckets of each group lie, as `layout_of` does."""
    run_bits: int
    """Buckets are counted in runs of 2 to this power."""


@jit.portable
def _cell_of(key: int, table: Array, first_cell: int, shift: int) -> Numbers:
    """Returns twice a key's index in the table, plus 1 if the key is 0 or more."""
    return u64(2 * (min(max(key >> shift, first_cell), first_cell + len(table) - 1) - first_cell) + (key >= 0))


@jit.portable
def _bucket_of(cell: Numbers, table: Array, groups: Ints | None, row: Numbers, layout: Ints) -> Numbers:
    if groups is None:
        return u64(table[cell >> ONE]) + (cell & ONE)
    own = u64(layout[u64(groups[row])])
    piece = u64(table[cell >> ONE]) >> ((own & _COARSENESS) + ONE)
    return (own >> u64(COARSENESS_BITS)) + piece + piece + (cell & ONE)


@jit.kernel
def count_runs(bits: Array, groups: Ints | None, rule: BucketRule, sizes: Ints) -> None:
    """Adds each row to the size of its run of buckets, which is its bucket unless there are many groups."""
    magnitude, flip, table, first_cell, shift, layout, run_bits = rule
    cells = np.empty(_BATCH, np.uint32)
    for start in range(0, len(bits), _BATCH):
        own = bits[start : start + _BATCH]
        for i in range(u64(len(own))):
            cells[i] = _cell_of(in_order(np.int64(own[i]), magnitude) ^ flip, table, first_cell, shift)
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, layout)
            sizes[bucket if groups is None else bucket >> u64(run_bits)] += 1


@jit.kernel
def scatter(
    bits: Array,
    is_positive: Flags,
    groups: Ints | None,
    carried: Floats | None,
    first_row: int,
    rule: BucketRule,
    cursors: Ints,
    packed_keys: Array,
    payload: Floats | None,
    of_runs: Array,
    low_bits: Array | None,
) -> None:
    """Writes each row's packed key and payload at the cursor of its bucket, or of its partition.

    The payload is what the row carries, or else its number. Given room for the `low_bits` of each row's bucket, the
    rows go to partitions, and `of_runs` has the partition of each run of buckets.
    """
    magnitude, flip, table, first_cell, shift, layout, run_bits = rule
    cells, packed = np.empty(_BATCH, np.uint32), np.empty(_BATCH, packed_keys.dtype)
    for start in range(0, len(bits), _BATCH):
        own, classes = bits[start : start + _BATCH], is_positive[start:]
        for i in range(u64(len(own))):
            key = in_order(np.int64(own[i]), magnitude) ^ flip
            cells[i], packed[i] = _cell_of(key, table, first_cell, shift), (u64(key) << ONE) | u64(classes[i])
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, layout)
            partition = bucket if low_bits is None else u64(of_runs[bucket >> u64(run_bits)])
            at = u64(cursors[partition])
            cursors[partition], packed_keys[at] = at + ONE, packed[i]
            prefetch(own, i + u64(2 * _BATCH))
            prefetch(packed_keys, at + _LINE)
            if payload is not None:
                payload[at] = first_row + start + np.int64(i) if carried is None else carried[u64(start) + i]
                prefetch(payload, at + _LINE)
            if low_bits is not None:
                low_bits[at] = bucket


@jit.kernel
def split_partition(
    packed_keys: Array, payload: Floats | None, low_bits: Array, first_bucket: int, sizes: Ints
) -> None:
    """Puts the rows of one partition in order of bucket, and adds them to the buckets' sizes."""
    for i in range(u64(len(packed_keys))):
        low_bits[i] -= first_bucket
    for i in range(u64(len(packed_keys))):
        sizes[low_bits[i]] += 1
    cursors, spare_keys = np.cumsum(sizes) - sizes, packed_keys.copy()
    spare_payload = np.empty(0) if payload is None else payload.copy()
    for i in range(u64(len(packed_keys))):
        at = u64(cursors[low_bits[i]])
        cursors[low_bits[i]], packed_keys[at] = at + ONE, spare_keys[i]
        if payload is not None:
            payload[at] = spare_payload[i]
