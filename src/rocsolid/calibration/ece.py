"""The expected calibration error, and what it would be for a calibrated model."""

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.measures.bins import bins_between
from rocsolid.measures.cuts import key_of
from rocsolid.measures.fit import ratio

N_BINS = 10


def expected_calibration_error(ranking: Ranking, per_weight: Floats, clustering: float) -> tuple[float, float]:
    """Returns the error on bins of equal width, and its mean if the labels were drawn from the scores.

    `per_weight` turns each class's weight into its share of the population, and `clustering` is the design effect.
    """
    tally, edges = ranking.tally, (np.arange(1, N_BINS) / N_BINS).tolist()
    bins = bins_between(tally, np.sort([key_of(tally.order, edge, ranking.narrow_type) for edge in edges]))
    shares = bins.weights * per_weight
    size = shares.sum(axis=1)
    predicted = np.clip(bins.scores @ per_weight / size, 0, 1)
    predicted = predicted if tally.order.direction == "higher" else 1 - predicted
    # A bin's total of `y - p` is nearly normal, with a variance from the share that a typical row of each class holds.
    row = np.where(bins.weights > 0, ratio(bins.squares, bins.weights), tally.squares / tally.totals) * per_weight
    variance = size * predicted * (1 - predicted) * (row[:, POSITIVE] * (1 - predicted) + row[:, NEGATIVE] * predicted)
    error = abs(shares[:, POSITIVE] - size * predicted).sum()
    return float(error), float(np.sqrt(2 / np.pi * clustering * variance).sum())
