"""The net benefit of one ranking at many thresholds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.decisions.result import DecisionCurve
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.measures import added_row
from rocsolid.measures.bins import bins_between
from rocsolid.measures.cuts import key_of
from rocsolid.measures.metric import require_probabilities
from rocsolid.measures.net_benefit import net_benefit_at, of_flagging_all, require_higher
from rocsolid.segments.tables import as_table

MOST_THRESHOLDS = 1000


def checked_thresholds(given: Any) -> list[float]:
    """Returns some probabilities in rising order, each once. Given None or True, they are 1% to 99%."""
    if given is None or given is True:
        return [percent / 100 for percent in range(1, 100)]
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not 0 < len(listed) <= MOST_THRESHOLDS:
        raise InputError(f"{option('thresholds')} has {len(listed):,} values. Pass from 1 to {MOST_THRESHOLDS:,}.")
    return sorted({options.share("thresholds", threshold) for threshold in listed})


def cut_at(ranking: Ranking, thresholds: Sequence[float]) -> Ranking:
    """Returns a ranking with one entry between each two thresholds, which at those gives the same estimates."""
    tally = ranking.require_exact("A decision curve").tally
    require_probabilities(tally, "A decision curve")
    require_higher(tally)
    bins = bins_between(tally, np.sort([key_of(tally.order, own, ranking.narrow_type) for own in thresholds]))
    small = HeldTally(tally.order, Entries(bins.last_key, bins.weights, bins.squares), tally.rows)
    added_row.set_row_weights(small, added_row.row_weights(tally))
    return replace(ranking, tally=small)


def decision_curve(counted: Counted, thresholds: Any, confidence_level: float) -> DecisionCurve:
    """Estimates the net benefit at each threshold, in one pass over the tally."""
    thresholds, asked = checked_thresholds(thresholds), IntervalOptions(confidence_level)
    ranking = cut_at(counted.ranking, thresholds)
    value, low, high = np.hstack([estimates(ranking, net_benefit_at(own), asked)[:3] for own in thresholds])
    columns = {"threshold": np.array(thresholds), "net_benefit": value, "low": low, "high": high}
    columns["treat_all"] = of_flagging_all(columns["threshold"], counted.prevalence)
    return DecisionCurve(as_table(columns), asked.confidence_level)
