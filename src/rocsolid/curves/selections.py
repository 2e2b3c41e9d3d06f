"""A few thresholds, or a few rows, that stand for a whole tally."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.curves.thinning import Marks, thinned
from rocsolid.measures.curves import Curve, at_key
from rocsolid.measures.rounding import ROUNDING, SLACK

# A sample gives the rarer class at least this share of its rows, so that there is a staircase to see.
_LEAST_SHARE = 0.2


def reaching(tally: Tally, tp: Floats, fp: Floats, group: int = 0) -> tuple[Curve, Array]:
    """Returns a thinned curve, and for each of these rising amounts the first of its scores that flags as much."""
    points = thinned(tally, Marks(tp, fp), group)
    return points, np.concatenate([np.searchsorted(points.tp[1:], tp), np.searchsorted(points.fp[1:], fp)])


def n_thresholds(tally: Tally, group: int = 0) -> int:
    """Returns the number of distinct scores in a group."""
    return int(np.ptp(tally.entry_starts[tally.group_starts[group : group + 2]]))


def _round_limits(most: int, rows: float) -> Floats:
    """Returns at most so many rates, of those that a reader is likeliest to ask for. None is under that of one row."""
    powers = 10.0 ** -np.arange(2, max(np.log10(rows), 2) + 1)
    tiers = [
        *(np.arange(11) / 10, powers, np.arange(20) / 20, np.outer([2, 5], powers), np.array([0.98, 0.99, 0.999])),
        *(np.outer(range(1, 10), powers), np.arange(100) / 100, np.arange(200) / 200, np.arange(50) / 1000),
    ]
    limits = np.empty(0)
    for tier in tiers:
        more = np.union1d(limits, tier[(tier == 0) | (tier * rows >= 1)].round(15))
        limits = more if len(more) <= most else limits
    return np.union1d(limits, [0, 1])


def stops(tally: Tally, most: int, group: int = 0) -> Curve:
    """Returns every threshold or, of more than `most`, those that `at` chooses for round recalls and FPRs."""
    if n_thresholds(tally, group) <= most:
        return thinned(tally, None, group)
    fp, tp = (
        total * _round_limits(most // 2 - 1, rows)
        for total, rows in zip(tally.totals[group], tally.rows[group], strict=True)
    )
    fp, tp = np.nextafter(fp * SLACK, np.inf), tp / SLACK
    edges, _ = reaching(tally, np.empty(0), fp, group)
    within = edges.tp[np.searchsorted(edges.fp, fp) - 1]
    # Where a looser limit finds no more positives, its stop is the next threshold, so that no stretch is skipped.
    points, found = reaching(tally, np.union1d(tp, within), fp[1:][np.diff(within) == 0], group)
    kept = np.union1d(np.minimum(found, len(points.scores) - 1), [len(points.scores) - 1])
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
    points, found = reaching(tally, tp, fp)
    return np.arange(size) < n_positive, points.scores[found]
