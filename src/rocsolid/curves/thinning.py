"""A bounded number of a curve's own points, found block by block.

Marks cut the curve into columns, and each column keeps its first and last point. So two neighbours that are kept are
either one true step, such as a tie's diagonal, or lie in one column with all that was left out between them. A line
through them is then never further from the curve than a column is wide.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Floats, Ints
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Entries, HeldTally, Tally
from rocsolid.measures.curves import Curve

_NONE = np.empty(0)


class Marks(NamedTuple):
    """The starts of a picture's columns of pixels, as rising amounts of each class's flagged weight and as scores."""

    tp: Floats = _NONE
    fp: Floats = _NONE
    scores: Floats = _NONE
    keeps_precision: bool = False
    """Precision goes both up and down, so for it a column also keeps its least and its most precise point."""


class _Points(NamedTuple):
    keys: Ints
    tp: Floats
    fp: Floats


def _first_at_or_past(rising: Array, marks: Floats) -> Ints:
    """Finds the first of the rising values to reach each mark that lies within them."""
    return np.searchsorted(rising, marks[slice(*np.searchsorted(marks, rising[[0, -1]], side="right"))])


def _column_starts(points: _Points, marks: Marks, order: Order) -> Ints:
    starts = [np.zeros(1, np.int64), _first_at_or_past(points.tp, marks.tp), _first_at_or_past(points.fp, marks.fp)]
    if len(marks.scores) and order.direction == "lower":
        starts.append(_first_at_or_past(order.scores(points.keys), marks.scores))
    elif len(marks.scores):
        starts.append(len(points.keys) - _first_at_or_past(order.scores(points.keys[::-1]), marks.scores))
    return np.unique(np.concatenate(starts))


def _extremes(values: Floats, starts: Ints) -> list[Ints]:
    """Where each run is least, and where it is largest."""
    lengths = np.diff(starts, append=len(values))
    found = (np.flatnonzero(values == np.repeat(pick.reduceat(values, starts), lengths)) for pick in (np.fmin, np.fmax))
    return [places[np.searchsorted(places, starts)] for places in found]


def _thin(points: _Points, marks: Marks | None, order: Order) -> _Points:
    if marks is None:
        return points
    starts = _column_starts(points, marks, order)
    kept = [starts, np.append(starts[1:], len(points.keys)) - 1]
    if marks.keeps_precision:
        kept += _extremes(points.tp / (points.tp + points.fp), starts)
    chosen = np.unique(np.concatenate(kept))
    return _Points(*(column[chosen] for column in points))


def _thin_block(block: Block, pieces: range, above: Floats, marks: Marks | None, order: Order) -> _Points:
    first, stop = max(pieces.start, block.pieces.start), min(pieces.stop, block.pieces.stop)
    own = slice(block.starts[first - block.first_piece], block.starts[stop - block.first_piece])
    tp, fp = (np.cumsum(block.weights[own, side]) + above[first, side] for side in (POSITIVE, NEGATIVE))
    return _thin(_Points(block.keys[own], tp, fp), marks, order)


def thinned(tally: Tally, marks: Marks | None, group: int = 0) -> Curve:
    """Returns the points that stand for one group's curve, wherever its blocks end. With no marks, that is all."""
    pieces = range(*tally.group_starts[group : group + 2])
    read = partial(_thin_block, pieces=pieces, above=tally.above, marks=marks, order=tally.order)
    keys, tp, fp = map(np.concatenate, zip(*tally.map(read, tally.blocks_of(np.array(pieces))), strict=True))
    for flagged, total in zip((fp, tp), tally.totals[group], strict=True):
        # Rounding in sums of weights must not turn the curve back, nor leave it short of its corner.
        np.minimum(np.maximum.accumulate(flagged), total, out=flagged)
        flagged[flagged == flagged[-1]] = total
    keys, tp, fp = _thin(_Points(keys, tp, fp), marks, tally.order)
    return Curve(tally.order.scores(keys), np.append(0.0, tp), np.append(0.0, fp))


def coarsened(tally: Tally, marks: Marks) -> Tally:
    """Returns a small tally whose curve is the thinned one, of a tally of one group whose weights are counts."""
    points = thinned(tally, marks)
    counts = np.diff(np.column_stack([points.fp, points.tp]), axis=0)
    return HeldTally(tally.order, Entries(tally.order.keys(points.scores), counts, counts))
