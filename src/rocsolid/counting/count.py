"""The counting core gives the tally of a sample, and each row's place in that tally.

A row's *place* is twice the number of its entry, plus 1 for a positive: its index in a flattened table that has a row
for each entry and a column for each class.
"""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from rocsolid import jit, threads
from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.keys import Order
from rocsolid.counting.places import sum_by_place
from rocsolid.counting.tally import Entries, HeldTally, Tally, offsets
from rocsolid.inputs.sample import Sample

if TYPE_CHECKING:
    from rocsolid.counting.sorted_rows import SortedRows


def tally_of(sample: Sample, groups: Ints | None = None, *, by_row: bool = False) -> Tally:
    """Returns the tally of a sample. `groups` numbers each row's group from 0, leaving no number out.

    `by_row` says that a value for each row will be asked for, so that one sort can serve both purposes.
    """
    weight, count = sample.rows.weight, sample.rows.count
    if not jit.pays_for(len(sample.scores)) or (weight is not None and count is not None):
        return _tally_by_place(sample, groups)
    from rocsolid.counting.buckets import Unsorted
    from rocsolid.counting.few import tally_of_few_scores
    from rocsolid.counting.sorted_rows import SortedRows

    rows = Unsorted(_order(sample), sample.scores, sample.is_positive, groups, "numbers" if by_row else "nothing")
    if weight is not None or count is not None:
        rows = rows._replace(carries="counts" if weight is None else "weights", carried=sample.rows.mass)
    return tally_of_few_scores(rows) or SortedRows(rows)


def numbered_rows(sample: Sample, groups: Ints | None, counted: Tally | None = None) -> "SortedRows":
    """Sorts the rows with the kernels, each carrying its number, unless `counted` was sorted so already."""
    from rocsolid.counting.buckets import Unsorted
    from rocsolid.counting.sorted_rows import SortedRows

    if isinstance(counted, SortedRows) and counted.carries == "numbers":
        return counted
    return SortedRows(Unsorted(_order(sample), sample.scores, sample.is_positive, groups, "numbers"))


def places_of(sample: Sample, groups: Ints | None = None, counted: Tally | None = None) -> Ints:
    """Returns the place of each row in the sample's tally. `counted` is that tally, if it has been made."""
    places = np.zeros(len(sample.scores), np.int64)
    if not jit.in_use():
        places.put(*_ranked(sample, groups))
        return places
    rows = numbered_rows(sample, groups, counted)

    def place(ends: tuple[int, int]) -> None:
        rows.add_by_row(ends[0], np.arange(2 * ends[0], 2 * ends[1]).reshape(-1, 2), places)

    threads.spread(place, list(pairwise(rows.entry_starts[rows.block_starts].tolist())))
    return places


def _order(sample: Sample) -> Order:
    return Order(sample.scores.dtype, sample.direction)


def _changes(values: Array) -> Array:
    changes = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _ranked(sample: Sample, groups: Ints | None) -> tuple[Ints, Ints]:
    """Sorts with NumPy alone. Returns the rows in the order of the tally, and their places in that order."""
    keys = _order(sample).keys(sample.scores)
    ranked = np.argsort(keys)
    if groups is not None:
        # NumPy sorts 16 bits or fewer by radix, many times faster than it does more.
        for shift in range(0, int(groups.max()).bit_length(), 16):
            ranked = ranked.take(np.argsort((groups >> shift).astype(np.uint16).take(ranked), kind="stable"))
    is_new = _changes(keys.take(ranked))
    if groups is not None:
        is_new[offsets(np.bincount(groups))[:-1]] = True
    return ranked, 2 * np.cumsum(is_new) - 2 + sample.is_positive.take(ranked)


def _tally_by_place(sample: Sample, groups: Ints | None) -> Tally:
    order, rows = _order(sample), sample.rows
    ranked, places = (
        (np.arange(len(sample.scores)), places_of(sample, groups)) if jit.in_use() else _ranked(sample, groups)
    )
    size = int(places.max() >> 1) + 1
    a_row_of = np.empty(size, np.int64)
    a_row_of[places >> 1] = ranked
    group_starts = None if groups is None else offsets(np.bincount(groups.take(a_row_of)))

    def sums(values: Floats | None) -> Floats:
        return sum_by_place(places, None if values is None else values.take(ranked), size)

    weights = squares = counts = sums(rows.count)
    n_rows = None
    if rows.weight is not None:
        weights, squares = sums(rows.mass), sums(rows.squares)
        n_rows = np.add.reduceat(counts, [0] if group_starts is None else group_starts[:-1])
    return HeldTally(order, Entries(order.keys(sample.scores.take(a_row_of)), weights, squares), n_rows, group_starts)
