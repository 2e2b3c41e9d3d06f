"""What is drawn along an axis of scores: the range worth showing, and each class's share in bins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.tally import Tally
from rocsolid.curves.outlines import columns
from rocsolid.curves.selections import reaching
from rocsolid.curves.thinning import Marks, thinned
from rocsolid.measures.curves import Curve

# The bulk of a class leaves out this share at each end. Outliers are left off the axis if they would make it this many
# times as long as the bulk needs.
_TAIL, _STRETCH = 0.005, 8
# Differences of scores within this, and of the ticks around them, do not overflow.
_LARGEST = 1e300
_LEAST_BINS, _MOST_BINS = 10, 60


class Window(NamedTuple):
    """A range of scores, never empty."""

    low: float
    high: float


def window(tally: Tally) -> Window:
    """Returns the range of the finite scores or, if a few of them lie far out, that of the bulk of both classes."""
    points = thinned(tally, Marks(scores=np.array([-_LARGEST, _LARGEST])))
    scores = points.scores.astype(np.float64)
    finite = np.flatnonzero(np.abs(scores) < _LARGEST)
    whole = _spanned(scores[finite])
    bulk = _bulk(tally, points, finite[0], finite[-1] + 1) if len(finite) else whole
    low, high = bulk if 0 < (bulk.high - bulk.low) * _STRETCH < whole.high - whole.low else whole
    if high - low > 1e-12 * max(abs(low), abs(high), 1e-250):
        return Window(low, high)
    room = max(0.5, abs(low) / 100)
    return Window(low - room, high + room)


def _bulk(tally: Tally, points: Curve, first: int, last: int) -> Window:
    """Returns the range of all but the tails of the rows that each class has between two points of the curve."""
    tp, fp = (
        np.interp([_TAIL, 1 - _TAIL], [0, 1], flagged[[first, last]]) if flagged[last] > flagged[first] else np.empty(0)
        for flagged in (points.tp, points.fp)
    )
    reached, found = reaching(tally, tp, fp)
    scores = reached.scores[found].astype(np.float64)
    return _spanned(scores[np.abs(scores) < _LARGEST])


def _spanned(scores: Floats) -> Window:
    return Window(float(scores.min()), float(scores.max())) if len(scores) else Window(0.0, 0.0)


def by_score(tally: Tally, shown: Window, pixels: int) -> Curve:
    """Returns the curve thinned to within half a pixel of this range of scores."""
    edges = np.append(columns(pixels, *shown), np.nextafter(shown.high, np.inf))
    return thinned(tally, Marks(scores=edges, keeps_precision=True))


def _bin_edges(tally: Tally, shown: Window) -> Floats:
    n_bins = int(np.clip(1.5 * np.sqrt(tally.rows[0].min()), _LEAST_BINS, _MOST_BINS))
    if tally.order.dtype.kind == "f" or max(-shown.low, shown.high) > 2**50:
        return np.linspace(shown.low, np.nextafter(shown.high, np.inf), n_bins + 1)
    # Each bin holds equally many whole numbers, or the bars would show a pattern that the scores do not have.
    low, high = np.ceil(shown.low), np.floor(shown.high)
    width = np.ceil((high - low + 1) / _MOST_BINS) if high - low < _MOST_BINS else np.ceil((high - low + 1) / n_bins)
    return np.arange(low, high + width + 0.5, width) - 0.5


def histogram(tally: Tally, shown: Window) -> tuple[Floats, Floats]:
    """Returns the edges of equal bins, and by bin and class the share of that class. A bin holds its lower edge."""
    edges = _bin_edges(tally, shown)
    points = thinned(tally, Marks(scores=edges))
    bins = np.searchsorted(edges, points.scores, side="right")
    sums = [np.bincount(bins, np.diff(flagged), len(edges) + 1)[1:-1] for flagged in (points.fp, points.tp)]
    return edges, np.column_stack(sums) / tally.totals[0]


def share_outside(points: Curve, shown: Window) -> float:
    """Returns the share of all weight that lies outside a window, given the points of `by_score`."""
    scores, weights = points.scores.astype(np.float64), np.diff(points.tp + points.fp)
    return float(weights[(scores < shown.low) | (scores > shown.high)].sum() / weights.sum())


def steps(points: Curve, rates: Sequence[Floats], shown: Window, direction: str) -> list[Floats]:
    """Thresholds, and the rates that hold from each to the next: from beyond one end of the axis to past the other."""
    room = shown.high - shown.low
    ends = (shown.low - room, shown.high + room)
    first, last = ends[::-1] if direction == "higher" else ends
    thresholds = np.concatenate([[first], points.scores.astype(np.float64).clip(*ends), [last]])
    return [thresholds, *(np.append(along, along[-1]) for along in rates)]
