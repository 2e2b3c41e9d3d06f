"""The AUC of each group's positives against each group's negatives."""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import verb
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.distinct import numbered
from rocsolid.measures.auc import ROC_AUC
from rocsolid.progress import progress


def crossed(ranking: Ranking, asked: IntervalOptions) -> Floats:
    """The AUC, its low end and its high end, each with a row for the positives' group and a column for the negatives'.

    Moving every negative on by so many groups gives a ranking whose groups are one diagonal of that table.
    """
    sample, size = ranking.require_sample(verb("cross")), ranking.tally.n_groups
    found, own = np.full((3, size, size), np.nan), np.asarray(ranking.groups)
    with progress("Crossing segments", size) as advance:
        for step in range(size):
            moved: Ints = (np.arange(size) - step) % size
            groups, occurring = numbered(np.where(sample.is_positive, own, moved[own]))
            found[:, occurring, (occurring + step) % size] = estimates(Ranking.of(sample, groups), ROC_AUC, asked)[:3]
            advance(1)
    return found
