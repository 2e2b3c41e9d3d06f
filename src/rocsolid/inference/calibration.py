"""Calibration: mean losses with intervals, and the split of Dimitriadis, Gneiting and Jordan (2021)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference import intervals
from rocsolid.inference.request import Request
from rocsolid.inference.variance import Clusters, variance
from rocsolid.measures import calibration as losses
from rocsolid.measures.calibration import MeanLoss, class_shares, probabilities, score_range
from rocsolid.measures.curves import at_key
from rocsolid.measures.reliability import Steps, isotonic_steps, recalibrated_brier
from rocsolid.measures.thresholds import key_of
from rocsolid.results.calibration import Calibration
from rocsolid.results.estimate import Estimate

if TYPE_CHECKING:
    import polars as pl


def _require_probabilities(ranking: Ranking) -> None:
    least, largest = score_range(ranking.require_exact("Calibration").tally)
    if least < 0 or largest > 1:
        raise InputError(
            f"Calibration needs probabilities, from 0 to 1, and the scores run from {least} to {largest}. "
            "Pass the model's probabilities: the sigmoid of logits, or percentages divided by 100."
        )


def _estimate(
    name: str, ranking: Ranking, fit: MeanLoss, clusters: Clusters | None, level: float, bounds: tuple[float, float]
) -> Estimate:
    """A mean with its interval. One that cannot be negative is skewed, so its interval is made on the log scale."""
    value = float(fit.value[0])
    if value == np.inf:
        return Estimate(name, value, None, None, None, level, "log")
    error = np.sqrt(variance(ranking, fit, clusters)[0])
    z = intervals.quantile(level, None if clusters is None else clusters.counts[0, -1] - 1)
    reach, is_skewed = np.array([-z, z]) * error, bounds[0] == 0
    with np.errstate(over="ignore"):
        ends = value * np.exp(reach / value) if is_skewed and value > 0 else value + reach
    return Estimate.of(name, value, *ends.clip(*bounds), error, level, "log" if is_skewed else "wald")


def _curve(ranking: Ranking, steps: Steps, per_weight: Floats) -> "pl.DataFrame":
    import polars as pl

    least, most = (probabilities(ranking.tally.order, keys)[POSITIVE] for keys in (steps.last_key, steps.first_key))
    shares = steps.weights * per_weight
    share = shares.sum(axis=1)
    negatives, positives = ([ranking.amount(weight) for weight in side] for side in steps.weights.T)
    columns = {
        "least": least,
        "most": most,
        "predicted": np.clip(steps.forecasts @ per_weight / share, least, most),
        "observed": shares[:, POSITIVE] / share,
        "share": share,
        "positives": positives,
        "negatives": negatives,
    }
    return pl.DataFrame(columns).reverse()


def _certain_and_wrong(ranking: Ranking) -> Iterator[str]:
    """The rows that make the log loss infinite."""
    tally = ranking.tally
    sure_positive, sure_negative = (1, 0) if tally.order.direction == "higher" else (0, 1)
    negatives = at_key(tally, key_of(tally.order, sure_positive))[0, NEGATIVE]
    positives = (tally.totals - at_key(tally, key_of(tally.order, sure_negative) - 1))[0, POSITIVE]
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


def calibration(ranking: Ranking, prevalence: float | None, request: Request) -> Calibration:
    """How right the scores of a ranking of one group are as probabilities."""
    _require_probabilities(ranking)
    tally, clusters, level = ranking.tally, Clusters.of(ranking), request.confidence_level
    estimates = {
        "brier": _estimate("Brier score", ranking, losses.brier(tally, prevalence), clusters, level, (0, 1)),
        "log_loss": _estimate("Log loss", ranking, losses.log_loss(tally, prevalence), clusters, level, (0, np.inf)),
        "bias": _estimate("Bias", ranking, losses.bias(tally, prevalence), clusters, level, (-1, 1)),
    }
    brier, log_loss, bias = (found.value for found in estimates.values())
    steps, classes = isotonic_steps(tally), class_shares(tally, prevalence)[0]
    per_weight = classes / tally.totals[0]
    recalibrated, uncertainty = recalibrated_brier(steps.weights * per_weight), float(classes.prod())
    return Calibration(
        brier=brier,
        log_loss=log_loss,
        miscalibration=max(brier - recalibrated, 0.0),
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
        mean_probability=float(steps.forecasts.sum(axis=0) @ per_weight),
        bias=bias,
        estimates=estimates,
        prevalence=float(classes[POSITIVE]),
        sample_prevalence=float(class_shares(tally, None)[0, POSITIVE]),
        direction=tally.order.direction,
        curve=_curve(ranking, steps, per_weight),
        remarks=tuple(_remarks(ranking, log_loss)),
    )
