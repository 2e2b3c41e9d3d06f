"""A few thresholds, or a few rows, that stand for a whole tally."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.curves.thinning import Marks, thinned
from rocsolid.measures.curves import Curve, at_key
from rocsolid.measures.rounding import ROUNDING

# A slider takes this share of its steps for the rates under `_LOW_RATE`.
_FINE_SHARE, _LOW_RATE = 0.2, 0.05
# A sample gives the rarer class at least this share of its rows, so that there is a staircase to see.
_LEAST_SHARE = 0.2


def _reaching(tally: Tally, tp: Floats, fp: Floats, group: int = 0) -> tuple[Curve, Array]:
    """Returns a thinned curve, and for each of these rising amounts the first of its scores that flags as much."""
    points = thinned(tally, Marks(tp, fp), group)
    return points, np.concatenate([np.searchsorted(points.tp[1:], tp), np.searchsorted(points.fp[1:], fp)])


def stops(tally: Tally, most: int, group: int = 0) -> Curve:
    """Returns every threshold or, of more than `most`, those at even steps of each rate and at finer ones near 0."""
    if np.ptp(tally.entry_starts[tally.group_starts[group : group + 2]]) <= most:
        return thinned(tally, None, group)
    n_fine = int(_FINE_SHARE * most / 2)
    even = np.linspace(0, 1, most // 2 - n_fine)
    fp, tp = (
        total * np.union1d(even, np.geomspace(min(1 / rows, _LOW_RATE), _LOW_RATE, n_fine))
        for total, rows in zip(tally.totals[group], tally.rows[group], strict=True)
    )
    points, found = _reaching(tally, tp, fp, group)
    kept = np.union1d(found, [len(points.scores) - 1])
    return Curve(points.scores[kept], np.append(0.0, points.tp[1:][kept]), np.append(0.0, points.fp[1:][kept]))


def with_stop(points: Curve, tally: Tally, key: int) -> tuple[Curve, int]:
    """Returns the points with that of flagging up to a key among them, and which one it is."""
    fp, tp = at_key(tally, key)[0]
    place = int(np.searchsorted(tally.order.keys(points.scores), min(key, LAST_KEY), side="right")) * (key >= FIRST_KEY)
    if np.allclose([points.tp[place], points.fp[place]], [tp, fp], rtol=ROUNDING, atol=0):
        return points, place
    scores = np.insert(points.scores, place, tally.order.scores(np.array([key])))
    return Curve(scores, np.insert(points.tp, place + 1, tp), np.insert(points.fp, place + 1, fp)), place + 1


def all_rows(ranking: Ranking) -> tuple[Flags, Array]:
    """Returns each row's class and score, with counts expanded. Equal weighted rows that are not at hand are one."""
    if (sample := ranking.sample) is not None:
        repeats = 1 if sample.rows.count is None else sample.rows.count.astype(np.int64)
        return np.repeat(sample.is_positive, repeats), np.repeat(sample.scores, repeats)
    block = ranking.tally.whole()
    counts = (block.weights > 0 if ranking.is_weighted else block.weights).astype(np.int64)
    places = np.repeat(np.arange(counts.size), counts.ravel())
    return places % 2 == POSITIVE, ranking.tally.order.scores(block.keys[places // 2])


def sampled_rows(tally: Tally, size: int) -> tuple[Flags, Array]:
    """Returns the class and the score of `size` rows, taken at even steps of each class's weight."""
    rows, totals = tally.rows[0], tally.totals[0]
    share = np.clip(totals[POSITIVE] / totals.sum(), _LEAST_SHARE, 1 - _LEAST_SHARE)
    n_positive = int(np.clip(round(share * size), size - rows[NEGATIVE], rows[POSITIVE]))
    fp, tp = (
        (np.arange(n) + 0.5) / n * total for n, total in zip((size - n_positive, n_positive), totals, strict=True)
    )
    points, found = _reaching(tally, tp, fp)
    return np.arange(size) < n_positive, points.scores[found]
