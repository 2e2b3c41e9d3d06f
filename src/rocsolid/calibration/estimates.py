"""Calibration: mean losses with intervals, and the split of Dimitriadis, Gneiting and Jordan (2021)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, SIDES, Floats
from rocsolid.calibration.isotonic import Steps, isotonic_steps, recalibrated_brier
from rocsolid.calibration.result import Calibration
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.errors import option
from rocsolid.inference import intervals
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.shares import score_limits
from rocsolid.inference.variance import Clusters, degrees_of_freedom, effective_sizes, variance
from rocsolid.measures import losses
from rocsolid.measures.curves import at_key
from rocsolid.measures.cuts import key_of
from rocsolid.measures.fit import ratio
from rocsolid.measures.losses import probabilities
from rocsolid.measures.metric import Context, Metric, require_probabilities
from rocsolid.measures.rates import PRECISION

if TYPE_CHECKING:
    import polars as pl


_MEANS = {losses.BRIER: losses.brier, losses.LOG_LOSS: losses.log_loss, losses.BIAS: losses.bias}


def class_shares(tally: Tally, prevalence: float | None) -> Floats:
    """For each group and class, its share of the population: as stated, or as in the sample."""
    positives = Context(prevalence).prevalence_of(tally)
    return np.column_stack([1 - positives, positives])


def _estimate(metric: Metric, value: float, error: float, z: float, level: float, rows: float) -> Estimate:
    """A mean with its interval. One that cannot be negative is skewed, so its interval is made on the log scale.

    A sample that happens to lack a confident error shows no sign of it in its variance, so the interval also allows for
    as many as could have gone unseen among so many `rows`.
    """
    bounds = metric.least, metric.most
    reach, unseen, is_skewed = np.array([-z, z]) * error, intervals.most_unseen(z) / rows, bounds[0] == 0
    # In the log loss, such an error is one that was given the chance `1 / sqrt(rows)`.
    cost = max(np.log(rows) / 2, 1.0) if metric.most == np.inf else 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = value * np.exp(reach / (value or 1)) if is_skewed else value + reach
        low = np.minimum(low, value - unseen * (value if is_skewed else 1))
    low, high = np.maximum(low, bounds[0]), np.minimum(np.maximum(high, value + unseen * cost), bounds[1])
    return Estimate.of(metric.title, value, low, high, error, level, "log" if is_skewed else "wald", **metric.scale)


def _means(ranking: Ranking, prevalence: float | None, level: float) -> tuple[dict[str, Estimate], float]:
    """The mean losses, and the quantile for a step's interval, which clusters widen as they do the bias's."""
    clusters, found = Clusters.of(ranking), {}
    z = np.ravel(intervals.quantile(level, degrees_of_freedom(ranking, clusters)))[0]
    means = losses.mean_losses(ranking.tally, Context.of(ranking), list(_MEANS.values()))
    fits = dict(zip(_MEANS, means, strict=True))
    with np.errstate(invalid="ignore"):
        errors = {field: np.sqrt(variance(ranking, fit, clusters)[0]) for field, fit in fits.items()}
    rows = 1 / float((class_shares(ranking.tally, prevalence) ** 2 / effective_sizes(ranking, None)).sum())
    for field, fit in fits.items():
        value = fit.value[0]
        found[field.name] = _estimate(field, value, errors[field] if value < np.inf else np.nan, z, level, rows)
    if clusters is None:
        return found, z
    of_rows = np.sqrt(variance(ranking, fits[losses.BIAS], None)[0])
    return found, z * (1.0 if errors[losses.BIAS] <= of_rows else float(ratio(errors[losses.BIAS], of_rows)))


def _observed_between(steps: Steps, per_weight: Floats, z: float) -> Floats:
    """The two ends of the interval of each step's share of positives, as the precision of flagging it alone."""
    scaled = (steps.weights * per_weight, steps.squares * per_weight**2)
    cells, squares = (np.hstack([sums, np.maximum(sums.sum(axis=0) - sums, 0)]).T for sums in scaled)
    return score_limits([PRECISION], cells, squares, SIDES * z)


def _curve(ranking: Ranking, steps: Steps, per_weight: Floats, z: float) -> "pl.DataFrame":
    import polars as pl

    least, most = (probabilities(ranking.tally.order, keys)[POSITIVE] for keys in (steps.last_key, steps.first_key))
    share, (low, high) = steps.weights @ per_weight, _observed_between(steps, per_weight, z)
    observed = PRECISION((steps.weights * per_weight).T)
    negatives, positives = ranking.amounts(steps.weights.T)
    columns = {
        "least": least,
        "most": most,
        "predicted": np.clip(steps.forecasts @ per_weight / share, least, most),
        "observed": observed,
        "low": np.minimum(low, observed),
        "high": np.maximum(high, observed),
        "share": share,
        "positives": positives,
        "negatives": negatives,
    }
    return pl.DataFrame([pl.Series(name, column[::-1], nan_to_null=True) for name, column in columns.items()])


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


def calibration(ranking: Ranking, asked: IntervalOptions) -> Calibration:
    """How right the scores of a ranking of one group are as probabilities."""
    require_probabilities(ranking.require_exact("Calibration").tally, "Calibration")
    prevalence = ranking.prevalence
    tally, (estimates, z) = ranking.tally, _means(ranking, prevalence, asked.confidence_level)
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
        curve=_curve(ranking, steps, per_weight, z),
        remarks=tuple(_remarks(ranking, log_loss)),
    )
