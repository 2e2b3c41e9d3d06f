"""Computes the columns of a table that has a row for each group of a ranking, with NaN for what a group cannot tell."""

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import Estimates, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rate_at import RuleOnTally, rate_at
from rocsolid.measures.rates import RATES
from rocsolid.measures.rules import rule_of
from rocsolid.segments.tables import Columns


def _with_ends(name: str, found: Estimates) -> Columns:
    return {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}


def size_columns(ranking: Ranking) -> Columns:
    """Returns the number of rows of each class."""
    negatives, positives = ranking.tally.rows.astype(np.int64).T
    return {"n_positive": positives, "n_negative": negatives}


def metric_columns(ranking: Ranking, metric: Metric, asked: IntervalOptions) -> Columns:
    """Returns a metric with its interval, then the two areas that label a group's curves, and the prevalence."""
    found = estimates(ranking, metric, asked)
    columns = {metric.name: found.value, "low": found.low, "high": found.high, "standard_error": found.standard_error}
    for area in (ROC_AUC, AVERAGE_PRECISION):
        if area.name != metric.name:
            columns |= _with_ends(area.name, estimates(ranking, area, asked))
    return columns | {"prevalence": Context.of(ranking).prevalence_of(ranking.tally)}


def threshold_columns(ranking: Ranking, threshold: float | None, asked: IntervalOptions) -> Columns:
    """Returns the counts on flagging at a threshold, and the recall, FPR and precision with their intervals."""
    rule = rule_of("threshold", threshold)
    applied = RuleOnTally(rule, ranking.tally, Context.of(ranking))
    fp, tp, tn, fn = applied.cut.cells
    counts = {"flagged": tp + fp, "tp": tp, "fp": fp, "fn": fn, "tn": tn}
    columns = {name: ranking.amounts(count) for name, count in counts.items()}
    for name in ("recall", "fpr", "precision"):
        columns |= _with_ends(name, estimates(ranking, rate_at(name, rule), asked, applied.fit(RATES[name])))
    return columns
