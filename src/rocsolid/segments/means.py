"""Averages a metric over the groups in which it is defined, and gives that mean its covariance and its interval."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple, get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option
from rocsolid.inference import bootstrap
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import by_method, remarks_on
from rocsolid.inference.intervals import FEW
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.inference.tails import Clustering, Parts
from rocsolid.inference.variance import row_variance
from rocsolid.inputs import options
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.segments.design import Design, GroupWeights, Sizes, Weighting
from rocsolid.segments.mean_terms import Terms, terms_of, whole_influences
from rocsolid.segments.whole_groups import Groups, WholeGroups
from rocsolid.segments.wording import requirement


class Totals(NamedTuple):
    """The groups of a mean, counted and summed."""

    n_groups: int
    n_groups_used: int
    n_rows: int
    n_rows_used: int
    weight: float
    sums: Floats
    """For each model, the sum of the groups' weights times their values."""
    lowest: float
    highest: float
    """`lowest` and this are the extremes of the last model's values."""

    @classmethod
    def of(cls, groups: Groups, weighting: Weighting = "rows") -> "Totals":
        """Counts some groups, in one pass."""
        options.one_of("weighting", weighting, get_args(Weighting))
        *sums, lowest, highest = zip(*groups.map(partial(_totals, weighting)), strict=True)
        with np.errstate(invalid="ignore"):
            return cls._make([*map(sum, sums), min(lowest), max(highest)])


@np.errstate(invalid="ignore", over="ignore")
def _totals(weighting: Weighting, groups: WholeGroups) -> Totals:
    first, is_used = groups.rankings[0], groups.is_defined
    weights = GroupWeights.for_metric(weighting, groups.metric, first).of(first.tally, is_used)
    rows, last = first.tally.rows[:, NEGATIVE] + first.tally.rows[:, POSITIVE], groups.values[-1][is_used]
    sizes = len(rows), len(last), int(rows.sum()), int(rows[is_used].sum())
    sums = (np.where(weights > 0, groups.values, 0.0) * weights).sum(axis=1)
    return Totals(*sizes, weights.sum(), sums, float(last.min(initial=np.inf)), float(last.max(initial=-np.inf)))


class _Centre(NamedTuple):
    """What any of the groups need to know of all of them."""

    weighting: Weighting
    weight: float
    means: Floats

    def design(self, groups: WholeGroups) -> Design:
        first = groups.rankings[0]
        weights = GroupWeights.for_metric(self.weighting, groups.metric, first)
        return Design(first, weights, groups.is_defined, weights.of(first.tally, groups.is_defined) / self.weight)

    def distances(self, groups: WholeGroups, design: Design) -> Floats:
        return np.where(design.share > 0, groups.values, 0.0) - self.means[:, None]

    # A mean that is infinite has no variance.
    @np.errstate(invalid="ignore", over="ignore")
    def terms(self, groups: WholeGroups) -> tuple[Terms, list[tuple[Parts, float]], list[list[str]]]:
        """Returns the terms of some groups, each model's `_added_row`, and the metric's remarks on each model."""
        design, metric = self.design(groups), groups.metric
        added = [_added_row(design, *own, metric) for own in zip(groups.rankings, groups.fits, strict=True)]
        remarks = [remarks_on(ranking, metric) for ranking in groups.rankings]
        return terms_of(groups, design, self.distances(groups, design)), added, remarks


def _added_row(design: Design, ranking: Ranking, fit: Fit, metric: Metric) -> tuple[Parts, float]:
    """Returns some groups as one part of the mean, and the variance that they would add if rows were independent."""
    parts = Parts.of(ranking, metric, fit)
    # A whole group stands for groups of its size, whose values flatter the model as its own does.
    parts.optimism[:, design.whole_factor != 0] = 0
    of_rows = np.nansum(design.share**2 * row_variance(ranking, fit)) if ranking.is_clustered else 0.0
    return parts.averaged(design.share), of_rows


@dataclass(frozen=True)
class Means:
    """The mean of a metric for each of some models, and what their uncertainty rests on."""

    groups: Groups
    totals: Totals
    _centre: _Centre
    _terms: Terms
    _added: list[tuple[Parts, float]]
    _remarks: list[list[str]]

    @classmethod
    def of(cls, groups: Groups, weighting: Weighting = "rows") -> "Means":
        """Averages a metric over the groups where it is defined for every model, and refuses a mean of nothing."""
        totals, metric = Totals.of(groups, weighting), groups.metric
        if not totals.n_groups_used:
            raise InputError(
                f"None of the {totals.n_groups:,} segments has {requirement(metric)}, so there is nothing to average. "
                "Pass coarser segments, which do not follow from the label, or another metric."
            )
        if not totals.weight:
            raise InputError(f"The segments that have a value hold no {weighting}. Pass {option('weighting', 'rows')}.")
        centre = _Centre(weighting, totals.weight, np.clip(totals.sums / totals.weight, metric.least, metric.most))
        terms, added, remarks = zip(*groups.map(centre.terms), strict=True)
        covariance, by_cluster, sizes = zip(*terms, strict=True)
        total = Terms(
            np.sum(covariance, axis=0), np.sum(by_cluster, axis=0), Sizes._make(map(sum, zip(*sizes, strict=True)))
        )
        of_models = [
            (Parts.joined([part for part, _ in own]).averaged(np.ones(len(own))), sum(of_rows for _, of_rows in own))
            for own in zip(*added, strict=True)
        ]
        said = [list(dict.fromkeys(chain(*own))) for own in zip(*remarks, strict=True)]
        return cls(groups, totals, centre, total, of_models, said)

    @property
    def values(self) -> Floats:
        """The mean of each model."""
        return self._centre.means

    def covariance(self, models: slice = slice(None)) -> Floats:
        """Returns the covariance matrix of the means of some models, with NaN where it cannot be estimated."""
        found, by_cluster = self._terms.covariance[models, models], self._terms.by_cluster[models, models]
        # With few clusters, the subtraction can take most of it by chance. Without that, it errs on the large side.
        is_lost = np.isfinite(found).all() and np.linalg.eigvalsh(found - by_cluster / 4)[0] < -1e-9 * by_cluster.max()
        return by_cluster if is_lost else found

    @property
    def _degrees_of_freedom(self) -> float | None:
        """The degrees of freedom of Student's quantile, or None where the normal one serves."""
        found = self._terms.sizes.degrees_of_freedom
        return None if math.isinf(found) else found

    def tails(self, model: int) -> Tails:
        """Returns what the default interval of one model's mean rests on."""
        (part, of_rows), sizes = self._added[model], self._terms.sizes
        clustering = Clustering(sizes.rows_per_cluster, of_rows) if sizes.n_clusters else None
        found = self.covariance(slice(model, model + 1))[0, 0]
        return part.tails(self.groups.metric, self.values[model], found, self._degrees_of_freedom, clustering)

    def estimate(self, model: int, asked: IntervalOptions) -> Estimate:
        """Gives one model's mean its interval and its remarks."""
        metric, own = self.groups.metric, slice(model, model + 1)
        tails, redraw = self.tails(model) if asked.method == "auto" else None, partial(self.replicates, asked, own)
        variance = self.covariance(own)[0]
        found = by_method(metric, asked, self.values[own], variance, self._degrees_of_freedom, tails, redraw)
        remarks = (*self._remarks[model], *self._doubts(model))
        return Estimate.of(metric.title, *found.figures(asked.confidence_level), remarks=remarks, **metric.scale)

    def _doubts(self, model: int) -> Iterator[str]:
        """Says why a mean or its interval is not to be trusted fully."""
        if np.isinf(self.values[model]):
            yield "The mean is infinite because the value in at least one segment is."
        elif 1 < (n_clusters := self._terms.sizes.n_clusters) < FEW:
            yield f"The mean rests on {n_clusters} clusters. With fewer than {FEW}, an interval is a rough guide."

    def replicates(self, asked: IntervalOptions, models: slice = slice(None)) -> Floats:
        """Redraws the whole groups, and the rows of the others, and returns a row of the means for each replicate."""
        if not isinstance(self.groups, WholeGroups):
            raise InputError(f"A bootstrap of so many segments needs the rows in memory. Leave out {option('method')}.")
        design, values = self._centre.design(self.groups), self.values[models]
        groups = WholeGroups(self.groups.rankings[models], self.groups.fits[models], self.groups.metric)
        with np.errstate(invalid="ignore", over="ignore"):
            of_whole = whole_influences(groups, design, self._centre.distances(self.groups, design)[models])
        moves = np.zeros((asked.n_resamples, len(values)))
        if len(design.split):
            moves += _split_means(groups, design, asked) - values
        if len(influences := of_whole.T[of_whole.any(axis=0)]):
            # The groups take another stream of random numbers than the rows get from the same seed.
            own = IntervalOptions(n_resamples=asked.n_resamples, rng=asked.generator().integers(2**63))
            batches = bootstrap.multiplicities(Rows((len(influences),)), np.zeros(len(influences), np.int64), own)
            moves += np.concatenate([(drawn - 1) @ influences for drawn in batches])
        return values + moves


def _split_means(groups: WholeGroups, design: Design, asked: IntervalOptions) -> Floats:
    """Returns each mean when the rows of the split groups are redrawn."""
    metric, parts = groups.metric, []
    measure, shape = metric.measure_for(design.ranking), (len(groups.rankings), -1, len(design.share))
    of_whole = design.weights.of(design.ranking.tally, design.is_defined)
    of_whole[design.split] = 0
    kept = np.where(of_whole > 0, groups.values, 0) @ of_whole
    for tallies in bootstrap.redrawn(groups.rankings, asked):
        values = np.stack([measure(tally).value for tally in tallies])
        weights = design.weights.of(tallies[0], np.asarray(metric.is_defined(tallies[0], values).all(axis=0)))
        weights, values = weights.reshape(shape[1:])[:, design.split], values.reshape(shape)[..., design.split]
        sums = (weights * np.where(weights > 0, values, 0)).sum(axis=2).T
        parts.append(ratio(sums + kept, weights.sum(axis=1, keepdims=True) + of_whole.sum()))
    return np.concatenate(parts)
