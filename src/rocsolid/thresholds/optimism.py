"""The optimism of a threshold's rates that comes of having chosen it on the same rows."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.peaks import merit
from rocsolid.measures.rates import Rate
from rocsolid.measures.rounding import ROUNDING
from rocsolid.thresholds.neighbourhood import Runs

_HELD_OUT = 0.2
# There are as many splits as make this many runs: most for small samples, where the optimism matters most.
_RUNS_DRAWN = 1 << 16


class Optimism(NamedTuple):
    """How far the recall and the FPR at a chosen threshold lie above those that it has on new data."""

    recall: float
    fpr: float


def _flagged_when_kept(runs: Runs, rows: Ints, rng: "np.random.Generator") -> list[Floats]:
    """Returns the weight that is left to choose on, for each class, split and number of its runs that are flagged."""
    places = np.flatnonzero(rows)
    sizes = rows.take(places)
    held_out = rng.binomial(sizes, _HELD_OUT, (min(_RUNS_DRAWN // len(rows), 2000), len(places)))
    kept = runs.weights.take(places) * (1 - held_out / sizes)
    before = np.zeros((len(kept), 1))
    return [np.hstack([before, kept[:, places % 2 == side]]).cumsum(axis=1) for side in (NEGATIVE, POSITIVE)]


def _cross_validated(runs: Runs, rows: Ints, criterion: Rate, context: Context, rng: "np.random.Generator") -> Floats:
    """Returns each class's mean gap between the whole sample's rate and the held-out rows' at a split's threshold.

    The same gap at one fixed threshold is 0 on average, so taking it off removes most of the noise of the splits and
    adds no bias.
    """
    # Only flagging nothing, or down to a run that has positives, can be the strictest of the best.
    thresholds = np.union1d([0, runs.n_flagged], 1 + np.flatnonzero(rows[:, POSITIVE]))
    whole, n_runs = (np.vstack([[0, 0], sums.cumsum(axis=0)]) for sums in (runs.weights, rows > 0))
    flagged = _flagged_when_kept(runs, rows, rng)
    has_both = (flagged[NEGATIVE][:, -1] > 0) & (flagged[POSITIVE][:, -1] > 0)
    negatives, positives = (sums[has_both, -1:] for sums in flagged)
    fpr = flagged[NEGATIVE][has_both][:, n_runs[thresholds, NEGATIVE]] / negatives
    tpr = flagged[POSITIVE][has_both][:, n_runs[thresholds, POSITIVE]] / positives
    merits = merit(criterion, context, tpr * positives, fpr * negatives, positives, negatives)
    chosen = np.argmax(merits >= merits.max(axis=1, keepdims=True) - ROUNDING, axis=1)
    splits, own, of_whole = (
        np.arange(len(chosen)),
        thresholds.searchsorted(runs.n_flagged),
        whole[thresholds] / whole[-1],
    )
    of_kept = np.column_stack([rate[splits, chosen] - rate[:, own] for rate in (fpr, tpr)])
    return np.asarray((of_kept - (of_whole[chosen] - of_whole[own])).mean(axis=0) * (1 - _HELD_OUT) / _HELD_OUT)


def optimism(runs: Runs, criterion: Rate, context: Context, rng: "np.random.Generator") -> Optimism:
    """Estimates the optimism of the best threshold, given the runs around it.

    This is repeated cross-validation, in which each split chooses a threshold on four fifths of the rows. A class of
    one row cannot be split. But a new row is as likely to score above it as below, so where that row sets the
    threshold, the class's rate on new data is a half.
    """
    effective = np.nan_to_num(ratio(runs.weights**2, runs.squares), posinf=0)
    rows = np.clip(effective.round(), 1, 2**53).astype(np.int64) * (runs.weights > 0)
    of_fpr, of_recall = _cross_validated(runs, rows, criterion, context, rng).tolist()
    flagged, (negatives, positives) = rows[: runs.n_flagged].sum(axis=0), rows.sum(axis=0)
    stops_at_the_negative = negatives == 1 and not flagged[NEGATIVE] and flagged[POSITIVE] < positives
    return Optimism(0.5 if positives == 1 else of_recall, -0.5 if stops_at_the_negative else of_fpr)
