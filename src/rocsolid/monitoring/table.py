"""Builds a monitor's table, which has a row for every period from the first to the last."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocsolid.arrays import NEGATIVE, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Scored, Timeline
from rocsolid.measures import losses
from rocsolid.measures.metric import Context, are_probabilities
from rocsolid.monitoring.drift import Drift, median_scores
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.tables import Columns, as_table, rows_at

_COUNTS = ("n_positive", "n_negative", "n_unlabelled", "flagged", "tp", "fp", "fn", "tn")
_MARKS = ("alert", "scores_drifted", "flagged_drifted")


def calibration_columns(ranking: Ranking) -> Columns:
    """Returns the mean probability and its losses in each group, if all scores lie from 0 to 1."""
    if not are_probabilities(ranking.tally):
        return {}
    means = {"mean_probability": losses.forecast, "brier": losses.brier, "log_loss": losses.log_loss}
    fits = losses.mean_losses(ranking.tally, Context.of(ranking), list(means.values()))
    return {name: fit.value for name, fit in zip(means, fits, strict=True)}


def score_columns(
    timeline: Timeline,
    scored: Scored | None,
    other: Ranking | None,
    n_reference: int,
    threshold: float | None,
    confidence_level: float,
) -> tuple[Columns, Ints]:
    """Returns the columns that need no labels, and their periods. The reference is `other`, or the first periods."""
    ranking, periods = scored or (timeline.ranking, timeline.periods)
    ranking = replace(ranking, narrow_type=timeline.ranking.narrow_type)
    if other is None:
        reference, groups = ranking, periods < n_reference
    else:
        # A row with no label has no class to be reweighted by, so where there are such rows, no row is reweighted.
        reference = replace(other, prevalence=None) if scored else with_context_of(other, other)
        groups = np.ones(1, np.bool_)
    drift = Drift(ranking, periods >= n_reference, reference, groups, confidence_level)
    columns = {"median_score": median_scores(ranking)}
    columns["score_drift"], columns["scores_drifted"] = drift.of_scores()
    if threshold is not None:
        columns["flagged_share"], columns["flagged_drifted"] = drift.of_flagged(threshold)
    columns["n_unlabelled"] = ranking.tally.rows[:, NEGATIVE].astype(np.int64) * (scored is not None)
    return columns, periods


def with_every_period(
    parts: Sequence[tuple[Columns, Ints]], metric: str, starts: pl.Series, n_reference: int
) -> pl.DataFrame:
    """Makes one table of some columns, each given with the periods that it has values for."""
    every_period = np.arange(len(starts))
    table = {"is_reference": pl.Series(every_period < n_reference)}
    for columns, periods in parts:
        absent = np.setdiff1d(every_period, periods)
        rows = pl.Series(np.searchsorted(periods, every_period)).scatter(absent, None)
        table |= {column.name: column for column in rows_at(as_table(columns), rows) if column.name not in table}
    table |= {name: table[name].fill_null(strategy="zero") for name in (*_COUNTS, *_MARKS) if name in table}
    table["alert_window"].scatter(np.flatnonzero(~table["alert"].to_numpy()), None)
    if "flagged" in table:  # Outcomes are those of the labelled rows, and a 0 would read as if nothing was flagged.
        n_labelled = table["n_positive"].to_numpy() + table["n_negative"].to_numpy()
        table["flagged"].scatter(np.flatnonzero((n_labelled == 0) & (table["n_unlabelled"].to_numpy() > 0)), None)
    first = ("n_positive", "n_negative", metric, "low", "high", "alert", "alert_window", "is_reference")
    return pl.DataFrame({"period": starts, **{name: table.pop(name) for name in first}, **table})
