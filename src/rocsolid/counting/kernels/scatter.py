"""These kernels move rows to their buckets."""

from typing import NamedTuple

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import in_order
from rocsolid.intrinsics import ONE, prefetch, u64

# Work that must go row by row alternates with work on vectors, in batches that stay in L1.
_BATCH = 128
# This many packed keys fill a line of the cache.
_LINE = u64(8)


class BucketRule(NamedTuple):
    """The numbers that give a score's bucket and partition: those of an `Order`, then those of a `Splitter`."""

    magnitude: int
    flip: int
    table: Array
    first_cell: int
    shift: int
    partition_bits: int
    """A partition has 2 to this power buckets."""


@jit.portable
def _cell_of(key: int, table: Array, first_cell: int, shift: int) -> Numbers:
    """Returns twice a key's index in the table, plus 1 if the key is 0 or more."""
    return u64(2 * (min(max(key >> shift, first_cell), first_cell + len(table) - 1) - first_cell) + (key >= 0))


@jit.portable
def _bucket_of(cell: Numbers, table: Array, groups: Ints | None, row: Numbers, of_a_group: int) -> Numbers:
    bucket = u64(table[cell >> ONE]) + (cell & ONE)
    return bucket if groups is None else bucket + u64(groups[row] * of_a_group)


@jit.kernel
def count_partitions(bits: Array, groups: Ints | None, rule: BucketRule, sizes: Ints) -> None:
    """Adds each row to the size of its partition, which is its bucket unless there are many groups."""
    magnitude, flip, table, first_cell, shift, partition_bits = rule
    cells, of_a_group = np.empty(_BATCH, np.uint32), table[-1] + 2
    for start in range(0, len(bits), _BATCH):
        own = bits[start : start + _BATCH]
        for i in range(u64(len(own))):
            cells[i] = _cell_of(in_order(np.int64(own[i]), magnitude) ^ flip, table, first_cell, shift)
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, of_a_group)
            sizes[bucket if groups is None else bucket >> u64(partition_bits)] += 1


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
    within_partition: Array | None,
) -> None:
    """Writes each row's packed key, payload and bucket within its partition, at the cursor of that partition.

    The payload is what the row carries, or else its number.
    """
    magnitude, flip, table, first_cell, shift, partition_bits = rule
    cells, packed, of_a_group = np.empty(_BATCH, np.uint32), np.empty(_BATCH, np.uint64), table[-1] + 2
    for start in range(0, len(bits), _BATCH):
        own, classes = bits[start : start + _BATCH], is_positive[start:]
        for i in range(u64(len(own))):
            key = in_order(np.int64(own[i]), magnitude) ^ flip
            cells[i], packed[i] = _cell_of(key, table, first_cell, shift), (u64(key) << ONE) | u64(classes[i])
        for i in range(u64(len(own))):
            bucket = _bucket_of(u64(cells[i]), table, groups, u64(start) + i, of_a_group)
            partition = bucket if within_partition is None else bucket >> u64(partition_bits)
            at = u64(cursors[partition])
            cursors[partition], packed_keys[at] = at + ONE, packed[i]
            prefetch(own, i + u64(2 * _BATCH))
            prefetch(packed_keys, at + _LINE)
            if payload is not None:
                payload[at] = first_row + start + np.int64(i) if carried is None else carried[u64(start) + i]
                prefetch(payload, at + _LINE)
            if within_partition is not None:
                within_partition[at] = bucket - (partition << u64(partition_bits))


@jit.kernel
def split_partition(packed_keys: Array, payload: Floats | None, within_partition: Array, sizes: Ints) -> None:
    """Puts the rows of one partition in order of bucket, and adds them to the buckets' sizes."""
    for i in range(u64(len(packed_keys))):
        sizes[within_partition[i]] += 1
    cursors, spare_keys = np.cumsum(sizes) - sizes, packed_keys.copy()
    spare_payload = np.empty(0) if payload is None else payload.copy()
    for i in range(u64(len(packed_keys))):
        at = u64(cursors[within_partition[i]])
        cursors[within_partition[i]], packed_keys[at] = at + ONE, spare_keys[i]
        if payload is not None:
            payload[at] = spare_payload[i]
