"""The default interval of an average over classes or labels."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import SIDES, Floats, Numbers
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.terms import Entry, Share
from rocsolid.inference import intervals
from rocsolid.inference.intervals import Ends
from rocsolid.inputs.matrix import Matrix
from rocsolid.jit import portable
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.fit import TermFit, class_weights, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.multiclass.averages import Mean, weights_of
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.units import sizes_of


@portable
def _precision_bias(entry: Entry, negative_weight: Numbers, positive: Numbers, negative: Numbers) -> Share:
    """Counts the first-order bias of the precision at this entry once for each of its positives.

    A positive counts towards its own precision, and heavy negatives are more often missed than drawn. `positive` and
    `negative` are the weights of one unit of each class.
    """
    tp, fp = entry.tp + entry.positives, (entry.fp + entry.negatives) * negative_weight
    flagged = tp + fp + (tp + fp == 0)
    unit = (fp * positive + tp * negative) / flagged
    others = unit + (flagged > 2 * unit) * (flagged - 2 * unit) + (unit == 0)
    nothing = 0.0 * fp
    return Share(entry.positives * fp / flagged * unit / others, entry.positives, nothing, nothing, nothing, nothing)


def _optimism(ranking: Ranking, columns: Matrix) -> Floats:
    """Returns how far each column's average precision tends to lie above the truth."""
    negative, positive = (ranking.tally.totals / sizes_of(columns).effective).T
    factor = Context.of(ranking).negative_weight(*class_weights(ranking.tally))
    return TermFit(ranking.tally, _precision_bias, factor, positive, negative * factor).value_alone()


class Allowance(NamedTuple):
    """What the default interval allows for beside the variance, as shares of the metric's range."""

    leverage: float
    """The most that one unit can move the average by changing from the best rank to the worst."""
    bias: float
    """How far the average tends to lie above the truth. Averaging many columns narrows the noise, but not that."""

    @classmethod
    def of(cls, averaging: Averaging, metric: Metric) -> "Allowance":
        """Returns the allowance for the average of a metric."""
        sums, bias = averaging.sums, 0.0
        of_columns = sum(part.weights / sizes_of(part.counted).effective.min(axis=1) for part in sums)
        # With two classes, a row ranked wrongly in its own column is as wrong in the other.
        leverage = float(np.max(of_columns)) * (1 + (averaging.matrix.n_columns == 2))
        if metric.measure is AVERAGE_PRECISION.measure:
            biases = np.concatenate([part.of_columns(_optimism, may_reduce=True) for part in sums])
            bias = Mean(biases, weights_of(sums)).value
        return cls(max(leverage, 1 / averaging.units.total), bias)


def method_of(metric: Metric, *, is_clustered: bool) -> str:
    """Returns the name of the default interval."""
    return "clustered " * is_clustered + ("log" if metric.width == np.inf else "score")


def default_ends(metric: Metric, value: float, variance: float, allowance: Allowance, z: Numbers) -> Ends:
    """Returns the score interval, whose lower end starts from the value less its bias.

    The variance at another truth is Wilson's, or more if it would take unseen rows of the most leverage to get there.
    A metric with no upper limit has a normal interval for its logarithm, and one with no lower limit for itself.
    """
    z, above_least = SIDES * z, value - metric.least
    if metric.width == np.inf:
        reach = z * np.sqrt(variance)
        is_on_log_scale = 0 < above_least < np.inf
        low, high = metric.least + above_least * np.exp(reach / above_least) if is_on_log_scale else value + reach
        return low, high
    share, variance = min(max(above_least / metric.width, 0.0), 1.0), variance / metric.width**2
    centres = np.array([[max(share - allowance.bias, 0.0)], [share]])
    binomial = centres * (1 - centres)
    as_a_rate = intervals.wilson_limit(centres, np.where(binomial > 0, ratio(binomial, variance), np.inf), z)
    with_unseen = intervals.score_limit(centres, variance, allowance.leverage, z)
    low, high = np.minimum(as_a_rate, with_unseen)[0], np.maximum(as_a_rate, with_unseen)[1]
    return metric.least + metric.width * low, metric.least + metric.width * high
