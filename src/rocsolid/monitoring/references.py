"""The reference that a monitor holds its periods to, which is another evaluation or the first periods."""

from typing import Any, NamedTuple

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option
from rocsolid.inference import intervals
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.inputs.periods import MOST_PERIODS
from rocsolid.measures.metric import Metric
from rocsolid.monitoring.history import History
from rocsolid.segments.wording import noun


class Reference(NamedTuple):
    """The metric of a reference: as the tests take it, and as the result states it."""

    history: History
    estimate: Estimate

    @classmethod
    def of_evaluation(cls, ranking: Ranking, metric: Metric, asked: IntervalOptions) -> "Reference":
        """Returns the reference that is the ranking of another evaluation."""
        fit = metric.fit(ranking)
        found = estimate(ranking, metric, asked, fit)
        if np.isinf(found.value):
            raise infinite_reference(metric)
        return cls(History.of(ranking, metric, fit, np.ones(1, np.bool_))[0], found)

    @classmethod
    def of_periods(cls, history: History, confidence_level: float) -> "Reference":
        """Returns the reference that is the level of some periods."""
        level, metric = history.overall(), history.metric
        # The added row is one of the plain sample that is as precise. It lies at a bound, or else one unit away.
        room = np.array([[level.value - metric.least], [metric.most - level.value]])
        pull = np.where(room < np.inf, room, 1) / level.size
        tails = Tails(np.atleast_1d(level.value), metric.least, metric.most, level.variance, np.array([pull, pull**2]))
        (low,), (high,) = tails.ends(intervals.quantile(confidence_level))
        figures = level.value, low, high, np.sqrt(level.variance) or None, confidence_level, tails.method
        return cls(history, Estimate.of(metric.title, *figures, **metric.scale))


def infinite_reference(metric: Metric) -> InputError:
    """Returns the error for a reference in which the metric is infinite."""
    return InputError(
        f"The {noun(metric)} is infinite in the reference, so no period can be held to it. "
        f"Pass a {option('metric')} that is bounded, or another {option('reference')}."
    )


def n_reference_periods(counted: Counted, reference: Any) -> int:
    """Checks the `reference` argument, and returns its number of first periods, or 0 if it is an evaluation."""
    if not isinstance(reference, Counted):
        if isinstance(reference, Result):
            raise InputError(f"{option('reference')} is a {type(reference).__name__}. Pass an evaluation or a number.")
        return options.whole_number("reference", reference, 1, MOST_PERIODS)
    theirs, own = reference.ranking.tally.order.direction, counted.ranking.tally.order.direction
    if theirs != own:
        raise InputError(
            f"In the reference {theirs} scores mean positive, and here {own} ones do. "
            f"Evaluate both with the same {option('direction')}."
        )
    reference.ranking.require_exact("A reference")
    return 0
