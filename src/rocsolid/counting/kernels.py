"""The compiled loops that sort and count rows. Importing this module imports Numba.

A row is sorted as an unsigned *word*. Alone, the word is the key less its sign, which the bucket tells, with the class
in the lowest bit. With a *payload* (a weight or a row number, negated for a negative) the word is the whole key.
Numba compiles the branches on `payload is None` away. Indices are unsigned, which spares the check for negative ones.
"""

from typing import Any

import numpy as np

from rocsolid import jit
from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import in_order

u64: Any = np.uint64
ONE = u64(1)
SIGN = u64(1 << 63)

# Counting sorts leave runs up to this length to the finishing passes.
_SHORT = 24
# More cells than this would not fit the L2 cache.
_CELL_BITS = 17
# Exchanging neighbours this often, with no branch, leaves almost nothing to an insertion sort, which mispredicts.
_EXCHANGES = 6
# The cells of this many rows are found before any is counted, so that the arithmetic runs on vectors.
_BATCH = 512
_GOLDEN = u64(0x9E3779B97F4A7C15)


@jit.portable
def _bit_length(value: Numbers) -> Numbers:
    """The bits that `value` needs, or one more: the exponent of the nearest float."""
    return (np.float64(value | ONE).view(np.int64) >> 52) - 1022


@jit.portable
def _cell_of(key: int, table: Array, first_cell: int, shift: int) -> Numbers:
    """Twice a key's index in the table, plus 1 if the key is 0 or more."""
    return u64(2 * (min(max(key >> shift, first_cell), first_cell + len(table) - 1) - first_cell) + (key >= 0))


@jit.portable
def _bucket_of(cell: Numbers, table: Array) -> Numbers:
    return u64(table[cell >> ONE]) + (cell & ONE)


@jit.portable
def _key_of(word: Numbers, payload: Floats | None) -> Numbers:
    return word >> ONE if payload is None else word


@jit.kernel
def count_buckets(
    bits: Array, magnitude: int, flip: int, table: Array, first_cell: int, shift: int, sizes: Ints
) -> None:
    """Adds each row to the size of its bucket."""
    cells = np.empty(_BATCH, np.uint32)
    for start in range(0, len(bits), _BATCH):
        own = bits[start : start + _BATCH]
        for i in range(u64(len(own))):
            cells[i] = _cell_of(in_order(np.int64(own[i]), magnitude) ^ flip, table, first_cell, shift)
        for i in range(u64(len(own))):
            sizes[_bucket_of(u64(cells[i]), table)] += 1


@jit.kernel
def scatter(
    bits: Array,
    magnitude: int,
    flip: int,
    table: Array,
    first_cell: int,
    shift: int,
    groups: Ints | None,
    is_positive: Flags,
    carried: Floats | None,
    cursors: Ints,
    words: Array,
    payload: Floats | None,
) -> None:
    """Writes each row's word and payload at the cursor of its bucket, which is its group where there are groups."""
    for row in range(u64(len(bits))):
        key = in_order(np.int64(bits[row]), magnitude) ^ flip
        bucket = _bucket_of(_cell_of(key, table, first_cell, shift), table) if groups is None else u64(groups[row])
        at = u64(cursors[bucket])
        cursors[bucket] += 1
        if payload is None:
            words[at] = (u64(key) << ONE) | u64(is_positive[row])
        else:
            words[at] = u64(key) ^ SIGN
            payload[at] = 2.0 * is_positive[row] - 1.0
            if carried is not None:
                payload[at] *= carried[row]


@jit.portable
def _sort_roughly(words: Array, payload: Floats | None, start: int, stop: int, room: Any) -> None:
    """Counting sorts on the leading bits that differ, until each run left is short or one score."""
    spare_words, spare_payload, cells, stack = room
    stack[0], stack[1], depth = start, stop, 2
    while depth:
        depth -= 2
        first, size = u64(stack[depth]), u64(stack[depth + 1] - stack[depth])
        low = high = words[first]
        for i in range(first, first + size):
            low, high = min(low, words[i]), max(high, words[i])
        if _key_of(low, payload) == _key_of(high, payload):
            continue
        shift = u64(max(0, _bit_length(high - low) - min(_bit_length(size), _CELL_BITS)))
        n_cells = ((high - low) >> shift) + ONE
        for cell in range(n_cells):
            cells[cell] = 0
        for i in range(size):
            spare_words[i] = words[first + i]
            if payload is not None:
                spare_payload[i] = payload[first + i]
        for i in range(size):
            cells[(spare_words[i] - low) >> shift] += 1
        at = u64(0)
        for cell in range(n_cells):
            in_cell, cells[cell] = u64(cells[cell]), at
            if in_cell > _SHORT:
                stack[depth], stack[depth + 1] = first + at, first + at + in_cell
                depth += 2
            at += in_cell
        for i in range(size):
            word = spare_words[i]
            cell = (word - low) >> shift
            at = u64(cells[cell])
            cells[cell] = at + ONE
            words[first + at] = word
            if payload is not None:
                payload[first + at] = spare_payload[i]


@jit.portable
def _exchange_neighbours(words: Array, payload: Floats | None, start: int, stop: int) -> None:
    for pair in range(u64((stop - start) // 2)):
        i = u64(start) + pair + pair
        left, right = words[i], words[i + ONE]
        words[i], words[i + ONE] = min(left, right), max(left, right)
        if payload is not None:
            a, b = payload[i], payload[i + ONE]
            payload[i], payload[i + ONE] = b if left > right else a, a if left > right else b


@jit.portable
def _insert_each(words: Array, payload: Floats | None, start: int, stop: int) -> None:
    for i in range(u64(start + 1), u64(stop)):
        while i > u64(start) and _key_of(words[i - ONE], payload) > _key_of(words[i], payload):
            words[i - ONE], words[i] = words[i], words[i - ONE]
            if payload is not None:
                payload[i - ONE], payload[i] = payload[i], payload[i - ONE]
            i -= ONE


@jit.kernel
def sort_buckets(words: Array, payload: Floats | None, edges: Ints, entries: Ints, sums: Floats) -> None:
    """Sorts each bucket, and notes its distinct scores and, by class, its rows, weights and squared weights."""
    largest = 0
    for bucket in range(len(edges) - 1):
        largest = max(largest, edges[bucket + 1] - edges[bucket])
    room = (
        np.empty(largest, np.uint64),
        np.empty(0 if payload is None else largest, np.float64),
        np.empty(min(4 * largest, 1 << _CELL_BITS), np.uint32),
        np.empty(2 * (largest // _SHORT + 1), np.int64),
    )
    for bucket in range(len(edges) - 1):
        start, stop = edges[bucket], edges[bucket + 1]
        if stop - start > _SHORT:
            _sort_roughly(words, payload, start, stop, room)
        for turn in range(min(_EXCHANGES, stop - start)):
            _exchange_neighbours(words, payload, start + turn % 2, stop)
        _insert_each(words, payload, start, stop)

        distinct, positives = int(stop > start), 0
        for i in range(u64(start + 1), u64(stop)):
            distinct += _key_of(words[i - ONE], payload) != _key_of(words[i], payload)
        w0 = w1 = s0 = s1 = 0.0
        for i in range(u64(start), u64(stop)):
            if payload is None:
                positives += int(np.int64(words[i] & ONE))
            else:
                positives += payload[i] > 0
                positive = max(payload[i], 0.0)
                negative = positive - payload[i]
                w0, w1, s0, s1 = w0 + negative, w1 + positive, s0 + negative * negative, s1 + positive * positive
        entries[bucket] = distinct
        sums[0, bucket, 0], sums[0, bucket, 1] = stop - start - positives, positives
        if payload is not None:
            sums[1, bucket, 0], sums[1, bucket, 1], sums[2, bucket, 0], sums[2, bucket, 1] = w0, w1, s0, s1


@jit.portable
def _one_entry_each(words: Array, sign: Numbers, keys: Ints, weights: Floats) -> None:
    for i in range(u64(len(words))):
        positive = np.float64(np.int32(words[i] & ONE))
        keys[i], weights[i + i], weights[i + i + ONE] = np.int64((words[i] >> ONE) ^ sign), 1.0 - positive, positive


@jit.kernel
def merge_ties(
    words: Array,
    payload: Floats | None,
    edges: Ints,
    entries: Ints,
    first_keys: Ints,
    keys: Ints,
    weights: Floats,
    squares: Floats,
) -> None:
    """Writes an entry for each distinct score of some sorted buckets. The sums are flat, two to an entry."""
    end = u64(0)
    for bucket in range(len(edges) - 1):
        sign = u64(first_keys[bucket]) & SIGN if payload is None else SIGN
        if payload is None and entries[bucket] == edges[bucket + 1] - edges[bucket]:
            _one_entry_each(words[edges[bucket] : edges[bucket + 1]], sign, keys[end:], weights[end + end :])
            end += u64(entries[bucket])
            continue
        previous = SIGN if payload is None else ~words[min(edges[bucket], len(words) - 1)]
        rows = positives = 0
        w0 = w1 = s0 = s1 = 0.0
        for i in range(u64(edges[bucket]), u64(edges[bucket + 1])):
            key = _key_of(words[i], payload)
            is_new, previous = key != previous, key
            end += u64(is_new)
            keys[end - ONE] = np.int64(key ^ sign)
            last = end + end - ONE
            if payload is None:
                keep = int(is_new) - 1
                rows, positives = (rows & keep) + 1, (positives & keep) + int(np.int64(words[i] & ONE))
                weights[last - ONE], weights[last] = rows - positives, positives
            else:
                if is_new:
                    w0 = w1 = s0 = s1 = 0.0
                positive = max(payload[i], 0.0)
                negative = positive - payload[i]
                w0, w1, s0, s1 = w0 + negative, w1 + positive, s0 + negative * negative, s1 + positive * positive
                weights[last - ONE], weights[last], squares[last - ONE], squares[last] = w0, w1, s0, s1


@jit.kernel
def place_rows(words: Array, payload: Floats, edges: Ints, first_entries: Ints, places: Ints) -> None:
    """Writes the place of each row of some sorted buckets, whose payload is the row's number from 1."""
    for bucket in range(len(edges) - 1):
        entry, previous = first_entries[bucket], words[edges[bucket]]
        for i in range(u64(edges[bucket]), u64(edges[bucket + 1])):
            entry += words[i] != previous
            previous = words[i]
            places[u64(abs(payload[i])) - ONE] = 2 * entry + (payload[i] > 0)


@jit.kernel
def count_few(bits: Array, is_positive: Flags, weight: Floats | None, slots: Array, seen: Ints, sums: Floats) -> int:
    """Sums rows, weights and squared weights by score in a hash table. Gives the scores seen, or -1 if too many."""
    shift, mask, n_seen = u64(64 - _bit_length(u64(len(slots) - 1))), u64(len(slots) - 1), 0
    for row in range(u64(len(bits))):
        score = np.int64(bits[row])
        slot = ((u64(score) ^ (u64(score) >> u64(32))) * _GOLDEN) >> shift
        probes = 0
        while slots[slot] and seen[u64(slots[slot]) - ONE] != score:
            slot, probes = (slot + ONE) & mask, probes + 1
        if not slots[slot]:
            if n_seen == len(seen) or probes > _SHORT:
                return -1
            seen[n_seen] = score
            n_seen += 1
            slots[slot] = n_seen
        place = (u64(slots[slot]) - ONE) * u64(2) + u64(is_positive[row])
        sums[0, place] += 1.0
        if weight is not None:
            sums[1, place] += weight[row]
            sums[2, place] += weight[row] * weight[row]
    return n_seen


@jit.kernel
def accumulate(weights: Floats, starts: Ints, above: Floats, ends: Floats, fp: Floats, tp: Floats) -> None:
    """Writes the running totals of each piece, which start from `above` and stop at `ends`."""
    for piece in range(len(starts) - 1):
        (above0, above1), (end0, end1), sum0, sum1 = above[piece], ends[piece], 0.0, 0.0
        for i in range(u64(starts[piece]), u64(starts[piece + 1])):
            sum0, sum1 = sum0 + weights[i + i], sum1 + weights[i + i + ONE]
            fp[i], tp[i] = min(above0 + sum0, end0), min(above1 + sum1, end1)
        fp[starts[piece + 1] - 1], tp[starts[piece + 1] - 1] = end0, end1
