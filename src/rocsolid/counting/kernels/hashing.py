"""A hash table numbers distinct 64-bit values in the order in which they first come."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.kernels.intrinsics import GOLDEN
from rocsolid.counting.packed import ONE, u64
from rocsolid.runtime import jit


class HashTable(NamedTuple):
    """An open-addressing table of fixed size, with linear probing. Its user keeps count of the values in it."""

    slots: Array
    """Holds 1 more than the number of the value in each slot, or 0 where the slot is free."""
    values: Ints
    """Holds the value of each number."""
    shift: int
    """Leaves the leading bits of a hash, which are its slot."""
    most_probes: int


def hash_table(room: int, most_probes: int = 2**62) -> HashTable:
    """Returns an empty table for this many values. It refuses a new one after more than `most_probes` collisions."""
    slot_bits = room.bit_length() + 1
    slots = np.zeros(1 << slot_bits, np.uint16 if room < 2**16 else np.uint32)
    return HashTable(slots, np.empty(room, np.int64), 64 - slot_bits, most_probes)


@jit.kernel
def number_each(values: Array, table: HashTable, n_known: int, numbers: Array) -> tuple[int, int]:
    """Writes the number of each value, and adds those that are new to the table, until it refuses one.

    Returns how many values were numbered, and how many the table now holds.
    """
    slots, known, shift, most_probes = table
    for index in range(len(values)):
        value = np.int64(values[u64(index)])
        # Fibonacci hashing spreads neighbours. The fold serves floats, which may differ in their high bits alone.
        slot, probes = ((u64(value) ^ (u64(value) >> u64(32))) * GOLDEN) >> u64(shift), 0
        while slots[slot] and known[u64(slots[slot]) - ONE] != value:
            slot, probes = (slot + ONE) & u64(len(slots) - 1), probes + 1
        if not slots[slot]:
            if n_known == len(known) or probes > most_probes:
                return index, n_known
            known[n_known] = value
            n_known += 1
            slots[slot] = n_known
        numbers[u64(index)] = slots[slot] - 1
    return len(values), n_known


@jit.kernel
def sum_by_number(numbers: Array, is_positive: Flags, weight: Floats | None, sums: Floats) -> None:
    """Adds each row to the three tables of rows, weights and squared weights, at its number and class."""
    for row in range(u64(len(numbers))):
        index = u64(numbers[row]) * u64(2) + u64(is_positive[row])
        sums[0, index] += 1.0
        if weight is not None:
            sums[1, index] += weight[row]
            sums[2, index] += weight[row] * weight[row]
