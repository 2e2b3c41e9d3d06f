"""A figure at a low false positive rate reads only the *head* of a ranking, so the other rows need no sort."""

import math

import numpy as np

from rocsolid.arrays import NEGATIVE, Array, Flags
from rocsolid.counting.keys import draw
from rocsolid.counting.packed import Unsorted
from rocsolid.counting.sorted_rows import SortedRows
from rocsolid.counting.tally import Entries, HeldTally, Tally
from rocsolid.runtime import threads

_DRAWS = 1 << 14
# With a longer head than this share of the rows, little is gained on sorting them all.
_LONGEST = 0.1
# An interval reads about two standard errors past its rate. This factor and these further negatives always hold more.
_FACTOR, _SPARE = 1.25, 100


def _last_score(rows: Unsorted, share: float) -> Array | None:
    """Returns a score that nearly surely flags this share of the negatives, unless it flags too many rows."""
    keys = rows.order.keys(draw(rows.scores, _DRAWS))
    negatives = np.sort(keys[~draw(rows.is_positive, _DRAWS)])
    expected = share * len(negatives)
    last = negatives[math.ceil(expected + 4 * math.sqrt(expected) + 4) :][:1]
    return rows.order.scores(last) if len(last) and (keys <= last).mean() <= _LONGEST else None


def head_tally(rows: Unsorted, fpr: float) -> Tally | None:
    """Returns a tally that is exact until well past a false positive rate, and has all other rows as one tie.

    The rows carry nothing and are one group. It returns None where they had better all be sorted.
    """
    positives = np.count_nonzero(rows.is_positive)
    totals = np.array([len(rows.scores) - positives, positives], np.float64)
    wanted = _FACTOR * fpr * totals[NEGATIVE] + _SPARE
    if not totals.all() or (last := _last_score(rows, wanted / totals[NEGATIVE])) is None:
        return None
    is_flagged = np.greater_equal if rows.order.direction == "higher" else np.less_equal

    def flagged(own: slice) -> tuple[Array, Flags]:
        found = is_flagged(rows.scores[own], last).nonzero()[0]
        return rows.scores[own][found], rows.is_positive[own][found]

    parts = threads.parallel_map(flagged, threads.stretches(len(rows.scores)))
    scores, is_positive = map(np.concatenate, zip(*parts, strict=True))
    head = SortedRows(Unsorted(rows.order, scores, is_positive))
    # An interval treats a tally of two entries as that of a yes/no test.
    if head.totals[0, NEGATIVE] < wanted or head.entry_starts[-1] == 1:
        return None
    keys, weights = head.tables(lambda block: block[:2])
    weights = np.concatenate([weights, totals - head.totals])
    return HeldTally(rows.order, Entries(np.append(keys, keys[-1] + 1), weights, weights))
