"""Calibration: mean losses with intervals, and the split of Dimitriadis, Gneiting and Jordan (2021)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import POSITIVE, Floats
from rocsolid.calibration.ece import expected_calibration_error
from rocsolid.calibration.isotonic import isotonic_steps, recalibrated_brier
from rocsolid.calibration.result import Calibration
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import option
from rocsolid.inference.cells import FLAGGING_ONES, design_effect, ranking_of_cells
from rocsolid.inference.estimates import Estimates, estimate, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.measures import losses
from rocsolid.measures.bins import BinSums
from rocsolid.measures.losses import probabilities
from rocsolid.measures.metric import AS_SAMPLED, Context, require_probabilities
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import cells_flagging
from rocsolid.measures.recalibration import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE, OBSERVED_TO_EXPECTED, certain_rows

if TYPE_CHECKING:
    import polars as pl


_MEANS = {losses.BRIER: losses.brier, losses.LOG_LOSS: losses.log_loss, losses.BIAS: losses.bias}


def _means(ranking: Ranking, asked: IntervalOptions) -> dict[str, Estimate]:
    """Estimates the mean losses, which take one pass together."""
    fits = losses.mean_losses(ranking.tally, Context.of(ranking), list(_MEANS.values()))
    return {metric.name: estimate(ranking, metric, asked, fit) for metric, fit in zip(_MEANS, fits, strict=True)}


def _recalibration(ranking: Ranking, asked: IntervalOptions) -> Iterator[Estimate]:
    """Estimates the slope, the intercept and observed over expected. One that has no value is NaN, and says why."""
    for metric in (CALIBRATION_SLOPE, CALIBRATION_INTERCEPT, OBSERVED_TO_EXPECTED):
        if np.isnan((fit := metric.fit(ranking)).value[0]):
            unknown = np.nan, None, None, None, asked.confidence_level, asked.method
            yield Estimate(metric.title, *unknown, remarks=(metric.undefined,), **metric.scale)
        else:
            yield estimate(ranking, metric, asked, fit)


def _observed(ranking: Ranking, steps: BinSums, clustering: float, asked: IntervalOptions) -> Estimates:
    """Estimates each step's share of positives as the precision of flagging it alone.

    Clusters widen these intervals as they do that of the bias.
    """
    cells, squares = (cells_flagging(sums, sums.sum(axis=0)) for sums in (steps.weights, steps.squares))
    of_steps = ranking_of_cells(ranking, cells, squares * clustering)
    return estimates(of_steps, rate_at("precision", FLAGGING_ONES), IntervalOptions(asked.confidence_level))


def _curve(ranking: Ranking, steps: BinSums, per_weight: Floats, observed: Estimates) -> "pl.DataFrame":
    import polars as pl

    least, most = (probabilities(ranking.tally.order, keys)[POSITIVE] for keys in (steps.last_key, steps.first_key))
    share = steps.weights @ per_weight
    negatives, positives = ranking.amounts(steps.weights.T)
    columns = {
        "least": least,
        "most": most,
        "predicted": np.clip(steps.scores @ per_weight / share, least, most),
        "observed": observed.value,
        "low": observed.low,
        "high": observed.high,
        "share": share,
        "positives": positives,
        "negatives": negatives,
    }
    return pl.DataFrame([pl.Series(name, column[::-1], nan_to_null=True) for name, column in columns.items()])


def _certain_and_wrong(ranking: Ranking) -> Iterator[str]:
    """Names the rows that make the log loss infinite."""
    tally = ranking.tally
    sure_positive, sure_negative = (1, 0) if tally.order.direction == "higher" else (0, 1)
    (_, positives), (negatives, _) = certain_rows(tally)[:, 0]
    for noun, weight, score in (("positive", positives, sure_negative), ("negative", negatives, sure_positive)):
        if weight > 0:
            size = ranking.amount(weight)
            rows = f"{noun}s of weight {size:,.6g}" if ranking.is_weighted else f"{size:,} {noun}{'s' * (size != 1)}"
            yield f"{rows} with a score of exactly {score}"


def _remarks(ranking: Ranking, log_loss: float) -> Iterator[str]:
    if ranking.tally.order.direction == "lower":
        yield (
            f"Under {option('direction', 'lower')}, a score is read as the probability of a negative, "
            "so the probability of a positive is 1 less the score."
        )
    if log_loss == np.inf:
        rows = " and ".join(_certain_and_wrong(ranking))
        yield (
            f"The log loss is infinite, since the model was certain and wrong: {rows}. "
            "Nothing is clipped. If the scores were rounded, pass them with all their digits."
        )


def calibration(ranking: Ranking, asked: IntervalOptions) -> Calibration:
    """Says how right the scores of a ranking of one group are as probabilities."""
    require_probabilities(ranking.require_exact("Calibration").tally, "Calibration")
    tally, means = ranking.tally, _means(ranking, asked)
    prevalence, in_sample = (float(own.prevalence_of(tally)[0]) for own in (Context.of(ranking), AS_SAMPLED))
    brier, log_loss, bias = (found.value for found in means.values())
    steps, classes = isotonic_steps(tally), np.array([1 - prevalence, prevalence])
    per_weight = classes / tally.totals[0]
    recalibrated, uncertainty = recalibrated_brier(steps.weights * per_weight), float(classes.prod())
    means |= {str(found.metric): found for found in _recalibration(ranking, asked)}
    clustering = design_effect(ranking, losses.BIAS)
    ece, ece_by_chance = expected_calibration_error(ranking, per_weight, clustering)
    return Calibration(
        brier=brier,
        log_loss=log_loss,
        miscalibration=max(brier - recalibrated, 0.0),
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
        mean_probability=float(steps.scores.sum(axis=0) @ per_weight) + ranking.unobserved.shift,
        bias=bias,
        ece=ece,
        ece_by_chance=ece_by_chance,
        estimates=means,
        prevalence=prevalence,
        sample_prevalence=in_sample,
        direction=tally.order.direction,
        curve=_curve(ranking, steps, per_weight, _observed(ranking, steps, clustering, asked)),
        remarks=tuple(
            dict.fromkeys([*_remarks(ranking, log_loss), *(text for own in means.values() for text in own.remarks)])
        ),
    )
