"""Estimates of a rate from confusion matrices that no threshold of the ranking gives, such as corrected ones."""

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Metric
from rocsolid.measures.rules import rule_of

FLAGGING_ONES = rule_of("threshold", 1)
"""The rule that gives back the cells of `ranking_of_cells`."""

_ORDER = Order(np.dtype(np.int64), "higher")


def ranking_of_cells(ranking: Ranking, cells: Floats, squares: Floats) -> Ranking:
    """Returns the rows of a ranking scored as 1 or 0 so that they give some cells, with a group for each column.

    `squares` has the sum of squared weights in each cell. The rows of the result are independent.
    """
    n_groups = cells.shape[1]
    entries = Entries(
        np.tile(_ORDER.keys(np.array([1, 0])), n_groups), *(own.T.reshape(-1, 2) for own in (cells, squares))
    )
    tally = HeldTally(_ORDER, entries, np.tile(ranking.tally.rows, (n_groups, 1)), 2 * np.arange(n_groups + 1))
    return Ranking(tally, is_weighted=True, prevalence=ranking.prevalence)


def design_effect(ranking: Ranking, metric: Metric) -> float:
    """Returns the factor, of at least 1, by which clusters raise the squared width of a metric's interval."""
    if not ranking.is_clustered:
        return 1.0
    clustered, plain = (estimates(own, metric, IntervalOptions()) for own in (ranking, ranking.without_rows()))
    return float(np.maximum(ratio(clustered.high - clustered.low, plain.high - plain.low)[0] ** 2, 1))
