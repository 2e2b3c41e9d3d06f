"""The counting core gives the tally of some rows, by the quickest way that suits them."""

from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.keys import Order, draw
from rocsolid.counting.packed import Unsorted
from rocsolid.counting.sorted_rows import SortedRows
from rocsolid.counting.tally import Entries, HeldTally, Tally

if TYPE_CHECKING:
    from rocsolid.inputs.sample import Sample

MANY_ROWS = 1 << 18
"""The ways that sort few rows or none pay for their set-up from this many rows."""
FEW_SCORES = 1 << 15
"""A hash table for this many distinct scores stays in the L2 cache."""
_DRAWS = 2048
# With more positives than one row in so many, or than so many in all, a lookup is no faster than a sort.
_ROWS_PER_POSITIVE, _MOST_POSITIVES = 64, 1 << 19


def rows_of(sample: "Sample", groups: Ints | None = None, *, by_row: bool = False) -> Unsorted:
    """Returns the columns to be sorted. They carry their weights or counts, or else with `by_row` their numbers."""
    rows = Unsorted(Order(sample.scores.dtype, sample.direction), sample.scores, sample.is_positive, groups)
    if sample.rows.mass is None:
        return rows._replace(carries="numbers") if by_row else rows
    return rows._replace(carries="counts" if sample.rows.weight is None else "weights", carried=sample.rows.mass)


def tally_of(
    sample: "Sample", groups: Ints | None = None, *, by_row: bool = False, merges: tuple[int, ...] = ()
) -> Tally:
    """Returns the tally of a sample. `groups` numbers each row's group from 0, leaving no number out.

    `by_row` says that a value for each row will be asked for, so that one sort can serve both purposes.
    `merges` is as for `tally_of_rows`.
    """
    rows = rows_of(sample, groups, by_row=by_row)
    if sample.rows.weight is None or sample.rows.count is None:
        return tally_of_rows(rows, merges)

    def sums(amounts: Floats) -> Tally:
        return tally_of_rows(rows._replace(carries="counts", carried=amounts))

    # A row carries one number, and these rows have three.
    tally, squares = sums(sample.rows.mass), sums(sample.rows.squares).whole().weights
    classes = sample.is_positive if groups is None else 2 * groups + sample.is_positive
    n_rows = np.bincount(classes, sample.rows.count, 2 * tally.n_groups).astype(np.float64, copy=False).reshape(-1, 2)
    return HeldTally(rows.order, Entries(*tally.whole()[:2], squares), n_rows, tally.entry_starts[tally.group_starts])


def tally_of_rows(rows: Unsorted, merges: tuple[int, ...] = ()) -> Tally:
    """Returns the tally of some rows. It may be reduced, if `merges` are those of the only metric that will read it."""
    found = None
    if rows.groups is None and len(rows.scores) >= MANY_ROWS:
        if _look_few(rows):
            found = tally_of_few_scores(rows)
        elif NEGATIVE in merges and rows.carries == "nothing" and _are_rare(rows):
            found = tally_among_positives(rows)
    return found or SortedRows(rows._replace(keeps_scores=False) if merges and rows.carried is not None else rows)


def reduced_tally_of(rows: Unsorted) -> Tally | None:
    """Returns the reduced tally of one group of rows that carry nothing, if that is quicker than to sort them."""
    return tally_among_positives(rows) if _are_rare(rows) and not _look_few(rows) else None


def _are_rare(rows: Unsorted) -> bool:
    most = min(len(rows.scores) // _ROWS_PER_POSITIVE, _MOST_POSITIVES)
    return bool(0 < np.count_nonzero(rows.is_positive) <= most)


def _look_few(rows: Unsorted) -> bool:
    """Says whether a sample of the scores has as many ties as few distinct scores would give."""
    drawn = np.sort(draw(rows.scores, _DRAWS))
    return bool(np.count_nonzero(drawn[1:] == drawn[:-1]) >= _DRAWS**2 / (2 * FEW_SCORES))


@with_kernel("few", lambda rows: rows.job, saves_ns=8, compiles_in=1)
def tally_of_few_scores(rows: Unsorted) -> Tally | None:
    """Counts few distinct scores in a hash table. NumPy has none, so it returns None and the rows are sorted."""
    return None


@with_kernel("lookup", lambda rows: rows.job, saves_ns=10, compiles_in=2)
def tally_among_positives(rows: Unsorted) -> Tally | None:
    """Makes a reduced tally by sorting the positives alone. NumPy sorts faster than it searches, so it gives None."""
    return None
