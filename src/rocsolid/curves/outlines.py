"""The curves that are drawn, each thinned to within half a pixel on an axis of so many `pixels`."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.tally import Tally
from rocsolid.curves.thinning import Marks, thinned
from rocsolid.measures.curves import Curve
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import RATES

# Below this, a rate is off any axis, however many rows or however light a weight it stands for.
_LEAST_RATE = 1e-12


class Outline(NamedTuple):
    """Points to join."""

    x: Floats
    y: Floats


def columns(pixels: int, low: float = 0.0, high: float = 1.0) -> Floats:
    """Returns the edges of columns that are half a pixel wide."""
    return np.linspace(low, high, 2 * pixels + 1)


def cells_along(points: Curve) -> Floats:
    """Returns the confusion matrix at each point, as `measures.rates` takes it."""
    return np.stack([points.fp, points.tp, points.fp[-1] - points.fp, points.tp[-1] - points.tp])


def rate_along(points: Curve, name: str, prevalence: float | None = None) -> Floats:
    """Returns one of `RATES` at each point."""
    rates: Floats = RATES[name].of(cells_along(points), Context(prevalence))
    return rates


def least_rate(tally: Tally, of_class: int, group: int = 0) -> float:
    """Returns the start of an axis that cannot show 0, which is the power of ten under the rate of one row."""
    return max(float(10 ** -np.floor(np.log10(tally.rows[group, of_class]) + 1)), _LEAST_RATE)


def _by_recall(tally: Tally, group: int, recalls: Floats, *, keeps_precision: bool = False) -> Curve:
    return thinned(tally, Marks(tp=recalls * tally.totals[group, POSITIVE], keeps_precision=keeps_precision), group)


def _bent(line: Outline, at_x: Floats, at_y: Floats) -> Outline:
    """Adds points along the diagonals of a rising line, so that they bend as they should on a stretched axis."""
    along = line.x + line.y
    is_diagonal = (np.diff(line.x) > 0) & (np.diff(line.y) > 0)
    added = np.concatenate([np.interp(at_x, line.x, along), np.interp(at_y, line.y, along)])
    steps = np.clip(np.searchsorted(along, added) - 1, 0, len(is_diagonal) - 1)
    added = np.sort(added[is_diagonal[steps]])
    places = np.searchsorted(along, added)
    return Outline(*(np.insert(axis, places, np.interp(added, along, axis)) for axis in line))


def roc(tally: Tally, pixels: int, group: int = 0) -> Outline:
    """Traces recall against the false positive rate, in even steps of recall that suit any scale of the other axis."""
    points = _by_recall(tally, group, columns(pixels))
    return Outline(rate_along(points, "fpr"), rate_along(points, "recall"))


def log_roc(tally: Tally, pixels: int, group: int = 0) -> Outline:
    """Traces the ROC curve for a logarithmic axis of the false positive rate."""
    return _bent(roc(tally, pixels, group), np.geomspace(_LEAST_RATE, 1, pixels), np.empty(0))


def det(tally: Tally, pixels: int, group: int = 0) -> Outline:
    """Returns the false negative rate against the false positive rate, for axes of normal deviates."""
    from scipy.special import ndtr, ndtri

    reach = -ndtri(min(least_rate(tally, side, group) for side in (NEGATIVE, POSITIVE)))
    # The axes show only about half of this range.
    rates = ndtr(columns(2 * pixels, -reach, reach))
    points = _by_recall(tally, group, rates)
    fpr, recall = _bent(Outline(rate_along(points, "fpr"), rate_along(points, "recall")), rates[::8], rates[::8])
    return Outline(fpr, 1 - recall)


def gains(tally: Tally, pixels: int, prevalence: float | None, group: int = 0) -> Outline:
    """Traces recall against the share of rows that are flagged."""
    points = _by_recall(tally, group, columns(pixels))
    return Outline(rate_along(points, "flagged_share", prevalence), rate_along(points, "recall"))


def precision_recall(tally: Tally, pixels: int, prevalence: float | None, group: int = 0) -> Outline:
    """Traces precision against recall. Each precision holds from the recall before it, as in average precision."""
    points = _by_recall(tally, group, columns(pixels), keeps_precision=True)
    precision = rate_along(points, "precision", prevalence)
    precision[0] = precision[1]
    return Outline(rate_along(points, "recall"), precision)
