"""Ranks the models by their means, overall and on each data set, and gathers that in a summary."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.regroup import regrouped
from rocsolid.errors import listed, option, quoted
from rocsolid.experiments import selection
from rocsolid.experiments.layout import paired
from rocsolid.experiments.means import ModelMeans, means_of
from rocsolid.experiments.predictions import KeptBinary, Multiclass
from rocsolid.experiments.reading import Entrants
from rocsolid.experiments.result import Experiment, LeaderboardSummary, Standings
from rocsolid.inference.intervals import FEW
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inputs.distinct import numbered, rows_of_each
from rocsolid.multiclass.kept_matrix import n_units_by_group


def _standings(means: ModelMeans, asked: IntervalOptions) -> Standings:
    names = list(means.entrants)
    if means.metric.better is None:
        return Standings({name: means.estimate(model, asked) for model, name in enumerate(names)}, None)
    gains = means.metric.sign * means.values
    # A sample in which two models never disagree by much may have missed the row on which they do.
    unseen = np.diag([np.max(own.pulls[1]) / 2 for own in means.tails])
    is_tied = selection.tied_with_best(
        gains, means.covariance + unseen, means.degrees_of_freedom, asked.confidence_level, asked.generator()
    )
    order = np.argsort(-gains, kind="stable")
    return Standings(
        {names[model]: means.estimate(model, asked) for model in order},
        tuple(names[model] for model in order if is_tied[model]),
    )


def _by_dataset(means: ModelMeans, asked: IntervalOptions) -> Iterator[tuple[Any, Standings]]:
    """Gives the standings on each data set alone."""
    dataset, entrants = means.layouts[0].dataset, means.entrants
    rows = {name: rows_of_each(numbered(own.layout.dataset.codes)[0]) for name, own in entrants.items()}
    for at, code in enumerate(np.unique(dataset.codes)):
        within = {name: own.take(rows[name][at]) for name, own in entrants.items()}
        yield dataset.name(code), _standings(means_of(within, means.metric), asked)


def _on_new_data(means: ModelMeans, best: Estimate, asked: IntervalOptions) -> Estimate:
    """Moves the winner's figure, and the worse end of its interval, by as much as picking it flatters it."""
    metric = means.metric
    move = -metric.sign * selection.optimism(metric.sign * means.values, means.of_testing, asked.generator())
    moved = {name: getattr(best, name) for name in ("value", "low" if metric.sign > 0 else "high")}
    moved = {name: min(max(own + move, metric.least), metric.most) for name, own in moved.items() if own is not None}
    return replace(best, name=f"{best.name} on new data", **moved)


def summary_of(means: ModelMeans, entrants: Entrants, asked: IntervalOptions) -> LeaderboardSummary:
    """Returns all that a leaderboard shows of some models."""
    standings, experiment, is_ranked = _standings(means, asked), Experiment.of(entrants), bool(means.metric.better)
    best, estimate = next(iter(standings.estimates.items()))
    return LeaderboardSummary(
        **vars(standings),
        name=estimate.name,
        metric=means.metric.name,
        best=best if is_ranked else None,
        on_new_data=_on_new_data(means, estimate, asked) if is_ranked else None,
        covers=experiment.covers,
        datasets=dict(_by_dataset(means, asked)) if experiment.n_datasets > 1 else {},
        experiment=experiment,
        remarks=tuple(dict.fromkeys([*entrants.remarks, *_remarks(means, experiment, standings)])),
    )


def _n_units(ranking: Ranking) -> int:
    return int(Clusters(ranking).counts[:, -1].sum())


def _remarks(means: ModelMeans, experiment: Experiment, standings: Standings) -> Iterator[str]:
    """Says what the reader should know before trusting the intervals."""
    of_models, layout, metric = dict(zip(means.entrants, means.of_models, strict=True)), means.layouts[0], means.metric
    unit = "row" if experiment.n_clusters is None else "cluster"
    for name, own in of_models.items():
        yield from (f"{quoted(name)}: {remark}" for remark in own.fits.remarks)
    if unknown := [name for name, own in standings.estimates.items() if own.low is None and np.isfinite(own.value)]:
        yield f"There is no interval for {listed(unknown)}, since some class has a single {unit}."
    if experiment.n_runs[1] > 1 and (alone := [name for name, own in of_models.items() if own.n_runs == 1]):
        yield f"There is one run of {listed(alone)}, whose interval therefore leaves out other seeds."
    if experiment.n_clusters is not None and experiment.n_clusters < FEW:
        yield f"There are {experiment.n_clusters} clusters. With fewer than {FEW}, an interval is a rough guide."
    if experiment.n_folds is None:
        if experiment.n_runs[0] > 1 and layout.n_cases(None) == len(layout.case):
            yield (
                "No case is in two runs. If they are the folds of a cross-validation, name them with "
                f"{option('fold')}, since the intervals are otherwise too narrow."
            )
        return
    if experiment.n_clusters is not None:
        in_folds, in_runs = (len(paired(own, layout.unit)[1]) for own in (layout.fold_of_row, layout.run_of_row))
        if isinstance(first := next(iter(means.entrants.values())).predictions, KeptBinary):
            in_folds, in_runs = _n_units(first.ranking), _n_units(regrouped(first.ranking, layout.run_of_row))
        elif isinstance(first, Multiclass) and first.shards is not None:
            in_folds, in_runs = (n_units_by_group(first.shards, own) for own in (layout.fold_of_row, layout.run_of_row))
        if in_folds > in_runs:
            yield (
                "Some clusters have rows in several folds, so the models were tested on clusters that they were "
                "trained on. That flatters them if they are meant for new clusters: use grouped folds."
            )
    fewest = min(own.fits.fewest.mean() for own in means.of_models)
    if not metric.is_unbiased and fewest < 2 * FEW:
        yield (
            f"A fold has about {fewest:.0f} {unit}s of its rarest class. This metric is biased on so few, and "
            "averaging the folds does not remove that. Fewer folds make the bias smaller."
        )
