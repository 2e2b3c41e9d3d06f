"""Each model's mean over folds, runs and data sets, and the covariance of those means. It has three parts.

- The rows: the influence within each fold (LeDell, Petersen and van der Laan, 2015), added up by case or cluster.
- The training rows of a cross-validation, which are those same rows: about the variance of one repeat, once more.
  Bates, Hastie and Tibshirani (2024) explain why the first part alone is too small.
- The runs, as far as they differ by more than their rows explain (Obuchowski and Rockette, 1995).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.parts import sum_parts
from rocsolid.differences.contrasts import Estimator, covariance_of_differences, naming_model
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.errors import InputError
from rocsolid.experiments.layout import FoldLayout, paired
from rocsolid.experiments.predictions import Entrant, FoldFits, KeptBinary, Multiclass
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import by_method
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import Parts
from rocsolid.inference.variance import bessel, unit_products
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.kept_matrix import added, products
from rocsolid.runtime.caching import cached_property

# Repeating a cross-validation takes away this share of the training part's excess over the rows' part.
_GAIN_OF_REPEATS = 0.5
# Satterthwaite's power is 2. With three runs that misses 8% of the time, when they happen to lie close together.
_POWER = 1.5


class RunMean(NamedTuple):
    """One model's mean, and what its uncertainty rests on."""

    value: float
    fits: FoldFits
    influence: Floats
    """The influence of each of its rows or, where those are not in memory, the factor on it by fold and class."""
    between_runs: float
    """The variance of the mean as the spread of the runs shows it."""
    beyond_rows: float
    """As much of that as the rows do not explain."""
    n_runs: int
    n_units: float
    """The clusters of the rarest class in all the data sets together. Independent rows count as infinitely many."""


@dataclass(frozen=True)
class ModelMeans:
    """The means of several models, with NaN for a covariance that cannot be estimated."""

    entrants: Mapping[Any, Entrant]
    of_models: list[RunMean]
    metric: Metric
    of_testing: Floats
    """The covariance that comes from the rows that were scored, and from the runs."""
    of_training: Floats
    """What a cross-validation adds for its training rows."""

    @property
    def layouts(self) -> list[FoldLayout]:
        """The layout of each model."""
        return [own.layout for own in self.entrants.values()]

    @property
    def values(self) -> Floats:
        """The mean of each model."""
        return np.array([own.value for own in self.of_models])

    @cached_property
    def covariance(self) -> Floats:
        """The whole covariance of the means."""
        return self.of_testing + self.of_training

    def degrees_of_freedom(self, variance: Floats, *models: Ints) -> Floats:
        """Returns those of the variances of some models, or of differences between two lists of them."""
        of_runs = np.array([own.between_runs**_POWER / max(own.n_runs - 1, 1) for own in self.of_models])
        found = ratio(np.maximum(variance, 0) ** _POWER, sum(of_runs[at] for at in models))
        return np.asarray(np.fmax(np.fmin(found, min(own.n_units for own in self.of_models) - 1), 1))

    @cached_property
    def tails(self) -> list[Tails]:
        """What each model's default interval rests on."""
        variances = np.diag(self.covariance)
        freedom = self.degrees_of_freedom(variances, np.arange(len(variances)))
        return list(map(partial(_tails, self.metric), self.of_models, self.layouts, variances, freedom))

    def estimate(self, model: int, asked: IntervalOptions) -> Estimate:
        """Returns a model's mean with its default interval."""
        own, tails, metric = self.of_models[model], self.tails[model], self.metric
        value, variance = np.array([own.value]), self.covariance[model, [model]]
        found = by_method(metric, asked, value, variance, None, tails, lambda: np.empty((0, 1)))
        return Estimate.of(own.fits.title, *found.figures(asked.confidence_level), **metric.scale)

    def compare(self, names: list[Any], margin: float, asked: IntervalOptions) -> Compared:
        """Compares the models of these names with the first of them, allowing for all pairs."""
        order = np.array(list(map(list(self.entrants).index, names)))
        with np.errstate(invalid="ignore"):
            covariance = covariance_of_differences(self.covariance[np.ix_(order, order)])
        # A difference takes the fewer degrees of freedom of its two sides, so each candidate's side brings its own.
        freedom = [np.inf, *self.degrees_of_freedom(np.diag(covariance), order[1:], order[:1])]
        estimators = {
            name: Estimator(partial(self.estimate, at), partial(self.tails[at]._replace, degrees_of_freedom=own))
            for name, at, own in zip(names, order, freedom, strict=True)
        }
        return compare_estimates(self.metric, estimators, covariance, margin, asked, all_pairs=True)


def _tails(metric: Metric, own: RunMean, layout: FoldLayout, variance: float, freedom: float) -> Tails:
    """Returns the tails of a mean. The row that they allow for lands in one fold of each run that scores it."""
    folds = own.fits.tails
    if len(layout.share) == 1 and layout.fold.names is None:
        return folds
    part = Parts.of_tails(folds).averaged(layout.share, layout.repeats[layout.run_of_fold])
    return part.tails(metric, own.value, variance, freedom, None)._replace(allows_for=folds.allows_for | {"mean"})


def means_of(entrants: Mapping[Any, Entrant], metric: Metric) -> ModelMeans:
    """Estimates the mean of a metric for each model, and their covariance."""
    means, layouts = [], [own.layout for own in entrants.values()]
    # A value that is infinite has no gradient, and gets NaN.
    with np.errstate(invalid="ignore", over="ignore"):
        for name, entrant in entrants.items():
            with naming_model(name):
                means.append(_mean(entrant, metric))
        of_rows, of_training = _of_rows(entrants, means), np.zeros((len(means), len(means)))
        if layouts[0].fold.names is not None:
            # Rows that are not in memory are those of one repeat.
            is_kept = means[0].fits.fit is not None or means[0].fits.of_kinds
            of_one = of_rows if is_kept else _of_one_repeat(means, layouts)
            of_training = (1 - _GAIN_OF_REPEATS) * of_one + _GAIN_OF_REPEATS * of_rows
        return ModelMeans(entrants, means, metric, of_rows + np.diag([own.beyond_rows for own in means]), of_training)


def _of_rows(entrants: Mapping[Any, Entrant], means: list[RunMean]) -> Floats:
    """Sums the products of each two models' influences over the cases or clusters."""
    if fits := [own.fits.fit for own in means if own.fits.fit is not None]:
        rankings = [next(own.predictions.rankings(own.layout))[0] for own in entrants.values()]
        return sum_parts(rankings, fits, partial(unit_products, means[0].influence))[0]
    if isinstance(first := next(iter(entrants.values())).predictions, Multiclass) and first.shards is not None:
        return products(first.shards, [partial(added, own.fits.of_kinds, []) for own in means], means[0].influence)
    layouts = [own.layout for own in entrants.values()]
    by_unit = np.empty((len(means), int(layouts[0].unit.max()) + 1))
    for sums, own, layout in zip(by_unit, means, layouts, strict=True):
        sums[:] = np.bincount(layout.unit, own.influence)
    return by_unit @ by_unit.T


def _mean(entrant: Entrant, metric: Metric) -> RunMean:
    layout, rows = entrant.layout, entrant.predictions.rows
    fits = entrant.predictions.fit(layout, metric)
    if np.isnan(fits.values).any():
        where = layout.where(int(np.isnan(fits.values).argmax()))
        raise InputError(f"{metric.title} is not defined in {where}, since {metric.why_undefined}.")
    of_runs = np.bincount(layout.run_of_fold, fits.values / layout.n_folds).astype(np.float64)
    value = float(np.clip(fits.values @ layout.share, metric.least, metric.most))
    own = entrant.predictions
    if isinstance(own, KeptBinary) or (isinstance(own, Multiclass) and own.shards is not None):
        n_units = np.inf if own.n_clusters is None else min(fits.fewest.sum(), own.n_clusters)
        factors = layout.share[layout.fold_of_row] if fits.of_kinds else fits.gradient * layout.share[:, None]
        return RunMean(value, fits, factors, 0.0, 0.0, 1, n_units)
    influence = fits.gradient
    influence *= layout.share[layout.fold_of_row]
    if rows.weight is not None:
        influence *= rows.weight
    if rows.count is not None:
        # The copies of a row are independent of each other, unless they share a cluster.
        influence *= np.sqrt(rows.count) if rows.cluster is None else rows.count
    if (is_whole := fits.fewest < 2).any():
        _as_single_units(layout, own.labels, fits, of_runs, is_whole, influence)
    n_units = np.inf
    if rows.cluster is not None or is_whole.any():
        n_units = min(float(np.sum(fits.fewest / layout.repeats[layout.run_of_fold])), float(layout.unit.max() + 1))
    return RunMean(
        value, fits, influence, *_between_runs(layout, of_runs, influence), int(layout.n_runs.max()), n_units
    )


def _as_single_units(
    layout: FoldLayout, labels: Ints, fits: FoldFits, of_runs: Floats, is_whole: Flags, influence: Floats
) -> None:
    """Sets the influences in folds that have one row or cluster of some class, and so show no variance of their own.

    Such a fold's influence is its distance from the mean of its run or, if it is a random split, of its data set. It
    is put on a row of its rarest class.
    """
    run, dataset = layout.run_of_fold, layout.dataset_of_run
    is_split = (layout.n_folds == 1) & (layout.repeats < layout.n_runs)[run]
    of_datasets = np.bincount(dataset, of_runs / layout.n_runs)[dataset]
    centres, sizes = np.where(is_split, [of_datasets[run], layout.n_runs[run]], [of_runs[run], layout.n_folds])
    distances = (fits.values - centres) * layout.share * np.sqrt(bessel(sizes))
    cells, _ = paired(layout.fold_of_row, labels)
    order = np.lexsort((layout.unit, np.bincount(cells)[cells], layout.fold_of_row))
    rarest = order[np.searchsorted(layout.fold_of_row[order], np.flatnonzero(is_whole))]
    influence[is_whole[layout.fold_of_row]] = 0
    influence[rarest] = distances[is_whole]


def _sums_of_squares(groups: Ints, units: Ints, influence: Floats) -> Floats:
    """Returns, for each group of rows, the sum of the squared influences of its units."""
    pairs, group_of_pair = paired(groups, units)
    return np.bincount(group_of_pair, np.bincount(pairs, influence) ** 2).astype(np.float64)


def _between_runs(layout: FoldLayout, of_runs: Floats, influence: Floats) -> tuple[float, float]:
    """Returns the variance of a mean as its runs show it, and as much of that as the rows do not explain.

    Runs are added up across data sets before squaring, since one fitted model may have been scored on them all.
    """
    if layout.n_runs.max() == 1:
        return 0.0, 0.0
    dataset, n_runs = layout.dataset_of_run, np.bincount(layout.dataset_of_run)
    freedom = np.maximum(n_runs - 1, 1)
    distances = of_runs - (np.bincount(dataset, of_runs) / n_runs)[dataset]
    distances /= len(n_runs) * np.sqrt(n_runs * freedom)[dataset]
    between = float(np.sum(np.bincount(layout.turn, distances) ** 2))
    apart = np.bincount(dataset, _sums_of_squares(layout.run_of_row, layout.unit, influence))
    together = _sums_of_squares(dataset[layout.run_of_row], layout.unit, influence)
    return between, float(np.maximum(between - np.sum((n_runs * apart - together) / freedom), 0))


def _of_one_repeat(means: list[RunMean], layouts: list[FoldLayout]) -> Floats:
    """Returns the mean covariance of one repeat of a cross-validation, if it had scored all the cases."""
    n_units, covariance = int(layouts[0].unit.max()) + 1, np.zeros((len(means), len(means)))
    of_turns = [layout.rows_of_turns for layout in layouts]
    for turn in range(max(map(len, of_turns))):
        by_unit = np.zeros((len(means), n_units))
        for sums, own, layout, rows in zip(by_unit, means, layouts, of_turns, strict=True):
            for at in rows[turn : turn + 1]:
                factor = np.sqrt(layout.repeats)[layout.run_of_row[at]]
                sums[:] = np.bincount(layout.unit[at], own.influence[at] * factor, n_units)
        covariance += by_unit @ by_unit.T
    return covariance
