"""The counting core's two offers: the tally of a sample, and each row's place in it.

A row's *place* is twice the number of its entry, plus 1 for a positive: its index in a flattened table that has a row
for each entry and a column for each class.
"""

import numpy as np

from rocsolid import jit, threads
from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Entries, HeldTally, Tally, offsets
from rocsolid.inputs.sample import Sample

# A hash table for this many distinct scores stays in the L2 cache, and pays for its set-up from this many rows.
_FEW_SCORES, _ROWS_FOR_HASHING = 1 << 15, 1 << 18
_DRAWS = 2048


def tally_of(sample: Sample, groups: Ints | None = None) -> Tally:
    """The tally of a sample. `groups` numbers each row's group from 0, leaving no number out."""
    order, weight, count = _order(sample), sample.rows.weight, sample.rows.count
    if not jit.pays_for(len(sample.scores)) or (weight is not None and count is not None):
        return _tally_by_place(sample, groups)
    from rocsolid.counting.buckets import Rows, SortedRows

    carried = count if weight is None else weight
    if groups is not None and carried is None:
        from rocsolid.counting.by_group import GroupedRows

        return GroupedRows(sample, groups)
    if groups is None and (few := _tally_of_few_scores(sample, carried)):
        return few
    return SortedRows(
        Rows(order, sample.scores, sample.is_positive, carried, groups), carries_weights=weight is not None
    )


def places_of(sample: Sample, groups: Ints | None = None) -> Ints:
    """The place of each row in `tally_of(sample, groups)`."""
    order = _order(sample)
    if not jit.in_use():
        return 2 * _entry_of_each(order.keys(sample.scores), groups) + sample.is_positive
    from rocsolid.counting.buckets import Rows, SortedRows

    numbers = np.arange(1.0, len(sample.scores) + 1)
    return SortedRows(Rows(order, sample.scores, sample.is_positive, numbers, groups)).places()


def sum_by_place(places: Ints, values: Floats | None, n_entries: int) -> Floats:
    """For each entry and class, the sum of the rows' values, or their number."""
    return np.bincount(places, values, 2 * n_entries).reshape(-1, 2).astype(np.float64, copy=False)


def merged(parts: list[Entries]) -> Entries:
    """Entries in any order and with repeated keys, as one tally's."""
    keys = np.concatenate([part.keys for part in parts])
    # A stable sort merges sorted runs in linear time.
    ranked = np.argsort(keys, kind="stable")
    keys = keys[ranked]
    firsts = np.flatnonzero(_changes(keys))

    def total(sums: list[Floats]) -> Floats:
        return np.add.reduceat(np.concatenate(sums).take(ranked, axis=0), firsts)

    weights = total([part.weights for part in parts])
    counts_only = all(part.squares is part.weights for part in parts)
    return Entries(keys[firsts], weights, weights if counts_only else total([part.squares for part in parts]))


def _order(sample: Sample) -> Order:
    return Order(sample.scores.dtype, sample.direction)


def _changes(values: Array) -> Array:
    changes = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _entry_of_each(keys: Ints, groups: Ints | None) -> Ints:
    ranked = np.argsort(keys)
    if groups is not None:
        ranked = ranked[np.argsort(groups[ranked], kind="stable")]
    is_new = _changes(keys[ranked]) if groups is None else _changes(keys[ranked]) | _changes(groups[ranked])
    entries = np.empty(len(keys), np.int64)
    entries[ranked] = np.cumsum(is_new) - 1
    return entries


def _tally_by_place(sample: Sample, groups: Ints | None) -> Tally:
    order, rows, places = _order(sample), sample.rows, places_of(sample, groups)
    entries = places >> 1
    size = int(entries.max()) + 1
    a_row_of = np.empty(size, np.int64)
    a_row_of[entries] = np.arange(len(entries))
    group_starts = None if groups is None else offsets(np.bincount(groups[a_row_of]))
    weights = squares = counts = sum_by_place(places, rows.count, size)
    n_rows = None
    if rows.weight is not None:
        weights, squares = sum_by_place(places, rows.mass, size), sum_by_place(places, rows.squares, size)
        n_rows = np.add.reduceat(counts, [0] if group_starts is None else group_starts[:-1])
    return HeldTally(order, Entries(order.keys(sample.scores[a_row_of]), weights, squares), n_rows, group_starts)


def _tally_of_few_scores(sample: Sample, carried: Floats | None) -> Tally | None:
    """The tally by hashing, which needs no sort, unless the scores turn out to be many."""
    from rocsolid.counting import kernels
    from rocsolid.counting.buckets import draw, read_only

    if len(sample.scores) < _ROWS_FOR_HASHING:
        return None
    drawn = np.sort(draw(sample.scores, _DRAWS))
    if np.count_nonzero(drawn[1:] == drawn[:-1]) < _DRAWS**2 / (2 * _FEW_SCORES):
        return None
    order, is_weighted = _order(sample), sample.rows.weight is not None
    bits = order.bits(sample.scores)

    def count(share: slice) -> tuple[Entries, Floats] | None:
        slots, seen = np.zeros(4 * _FEW_SCORES, np.uint16), np.empty(_FEW_SCORES, np.int64)
        sums = np.zeros((3, 2 * _FEW_SCORES))
        labels, weight = read_only(sample.is_positive, share), read_only(carried, share)
        size = kernels.count_few(bits[share], labels, weight, slots, seen, sums)
        if size < 0:
            return None
        rows, weights, squares = sums[:, : 2 * size].reshape(3, size, 2)
        keys = order.keys(seen[:size].astype(bits.dtype).view(order.dtype))
        counts = rows if carried is None else weights
        return Entries(keys, counts, squares if is_weighted else counts), rows.sum(axis=0, keepdims=True)

    counted = threads.spread(count, threads.shares(len(bits)))
    parts = [part for part in counted if part is not None]
    if len(parts) < len(counted):
        return None
    n_rows = np.sum([rows for _, rows in parts], axis=0) if is_weighted else None
    return HeldTally(order, merged([entries for entries, _ in parts]), n_rows)
