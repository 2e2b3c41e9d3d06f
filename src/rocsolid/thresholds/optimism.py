"""The optimism of a threshold's rates that comes of having chosen it on the same rows."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Context
from rocsolid.measures.peaks import merit
from rocsolid.measures.rates import Rate
from rocsolid.measures.rounding import ROUNDING
from rocsolid.thresholds.neighbourhood import Runs

_HELD_OUT = 0.2
# There are as many splits as make this many runs: most for small samples, where the optimism matters most.
_RUNS_DRAWN = 1 << 16


class Choice(NamedTuple):
    """How a threshold is chosen."""

    criterion: Rate
    context: Context
    weights: Floats
    """What the criterion counts in each run and class: the rows' weights, or their costs."""


class Optimism(NamedTuple):
    """How far the recall and the FPR at a chosen threshold lie above those that it has on new data."""

    recall: float
    fpr: float


def _flagged_shares(weights: Floats, rows: Ints, kept: Floats, thresholds: Ints) -> tuple[Floats, Floats]:
    """Returns the flagged share of the weight that is kept, for each class, split and threshold, and that weight."""
    places, n_runs = np.flatnonzero(rows), np.vstack([[0, 0], (rows > 0).cumsum(axis=0)])
    left, before = weights.take(places) * kept, np.zeros((len(kept), 1))
    sums = [np.hstack([before, left[:, places % 2 == side]]).cumsum(axis=1) for side in BOTH_CLASSES]
    totals = np.array([own[:, -1:] for own in sums])
    flagged = np.array([own[:, n_runs[thresholds, side]] for side, own in enumerate(sums)])
    return flagged / np.where(totals > 0, totals, 1), totals


def _cross_validated(runs: Runs, rows: Ints, choice: Choice, measured: Floats, rng: "np.random.Generator") -> Floats:
    """Returns each class's mean gap between the whole sample's rate and the held-out rows' at a split's threshold.

    The same gap at one fixed threshold is 0 on average, so taking it off removes most of the noise of the splits and
    adds no bias.
    """
    # Only flagging nothing, or down to a run that has positives, can be the strictest of the best.
    thresholds = np.union1d([0, runs.n_flagged], 1 + np.flatnonzero(rows[:, POSITIVE]))
    places = np.flatnonzero(rows)
    sizes = rows.take(places)
    kept = 1 - rng.binomial(sizes, _HELD_OUT, (min(_RUNS_DRAWN // len(rows), 2000), len(places))) / sizes
    kept = kept[kept[:, places % 2 == NEGATIVE].any(axis=1) & kept[:, places % 2 == POSITIVE].any(axis=1)]
    shares, (negatives, positives) = _flagged_shares(choice.weights, rows, kept, thresholds)
    flagged = shares[POSITIVE] * positives, shares[NEGATIVE] * negatives
    merits = merit(choice.criterion, choice.context, *flagged, positives, negatives)
    chosen = np.argmax(merits >= merits.max(axis=1, keepdims=True) - ROUNDING, axis=1)
    if measured is not choice.weights:
        shares, _ = _flagged_shares(measured, rows, kept, thresholds)
    gaps = shares - _flagged_shares(measured, rows, np.ones((1, len(places))), thresholds)[0]
    gaps = gaps[:, np.arange(len(chosen)), chosen] - gaps[:, :, thresholds.searchsorted(runs.n_flagged)]
    return np.asarray(gaps.mean(axis=1) * (1 - _HELD_OUT) / _HELD_OUT)


def optimism(runs: Runs, choice: Choice, measured: Floats, rng: "np.random.Generator") -> Optimism:
    """Estimates the optimism of the best threshold in the shares of something `measured` in the runs around it.

    This is repeated cross-validation, in which each split chooses a threshold on four fifths of the rows. A class of
    one row cannot be split. But a new row is as likely to score above it as below, so where that row sets the
    threshold, the class's rate on new data is a half.
    """
    effective = np.nan_to_num(ratio(runs.weights**2, runs.squares), posinf=0)
    rows = np.clip(effective.round(), 1, 2**53).astype(np.int64) * (runs.weights > 0)
    of_fpr, of_recall = _cross_validated(runs, rows, choice, measured, rng).tolist()
    flagged, (negatives, positives) = rows[: runs.n_flagged].sum(axis=0), rows.sum(axis=0)
    stops_at_the_negative = negatives == 1 and not flagged[NEGATIVE] and flagged[POSITIVE] < positives
    return Optimism(0.5 if positives == 1 else of_recall, -0.5 if stops_at_the_negative else of_fpr)
