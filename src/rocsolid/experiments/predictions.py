"""One model's checked predictions, for two classes or for more, and a metric fitted within each of their folds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from rocsolid.arrays import SIDES, Array, Floats, Ints
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking, Shards
from rocsolid.counting.regroup import LEFT_OUT, regrouped
from rocsolid.experiments.layout import FoldLayout
from rocsolid.inference.beta import Tails
from rocsolid.inference.estimates import remarks_on
from rocsolid.inference.tails import tails_of
from rocsolid.inference.variance import bessel, effective_sizes
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.distinct import rows_of_each
from rocsolid.inputs.matrix import Positives
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample, SampleNames
from rocsolid.inputs.tensors import fetched
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Context, Metric
from rocsolid.multiclass.averages import Average, Strategy
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.interval import tails_of_average
from rocsolid.multiclass.kept_matrix import KeptMatrix, OfKinds, ranking_of


class FoldFits(NamedTuple):
    """A metric within each fold."""

    title: str
    values: Floats
    gradient: Floats
    """The derivative of a fold's value in the weight of each of its rows, with Bessel's correction."""
    fewest: Floats
    """The rows or clusters of each fold's rarest class. With a single one, the fold shows no variance."""
    tails: Tails
    """What the default interval of each fold rests on."""
    remarks: list[str]
    fit: Fit | None = None
    """Is given where the rows are not in memory. `gradient` then holds only the correction, by fold and class."""
    of_kinds: Sequence[OfKinds] = ()
    """Takes the place of `gradient` for several classes whose rows are not in memory. It has an item for each fold."""


def _fold_fits(ranking: Ranking, layout: FoldLayout, metric: Metric) -> FoldFits:
    """Fits a metric within the folds that are a ranking's groups, and leaves the gradient to be found."""
    fit, clusters = metric.fit(ranking), Clusters.of(ranking)
    units = ranking.tally.rows if clusters is None else clusters.counts[:, :2]
    tails = tails_of(ranking, metric, fit.basis())
    if metric.optimism is not None and layout.n_folds.max() > 1:
        # Averaging the folds narrows the noise, but leaves the bias of each, so both ends move down by that.
        of_unit = ranking.tally.totals / effective_sizes(ranking, clusters)
        tails = tails._replace(optimism=metric.optimism(ranking.tally, Context.of(ranking), of_unit) * -SIDES)
    correction, remarks = np.sqrt(bessel(units)), remarks_on(ranking, metric)
    return FoldFits(metric.title, fit.value, correction, units.min(axis=1), tails, remarks, fit)


@dataclass(frozen=True)
class Binary:
    """A model's scores for the positive class."""

    sample: Sample
    naming: SampleNames
    prevalence: float | None

    @property
    def rows(self) -> Rows:
        """What each row stands for."""
        return self.sample.rows

    @property
    def classes(self) -> list[object]:
        """The classes, in the order in which `labels` numbers them."""
        return [self.naming.classes.negative, self.naming.classes.positive]

    @property
    def labels(self) -> Ints:
        """The number of each row's class."""
        return self.sample.is_positive.view(np.uint8)

    @property
    def direction(self) -> str:
        """Whether `"higher"` or `"lower"` scores mean positive."""
        return self.sample.direction

    def as_drawn(self) -> Self:
        """Returns the predictions whose areas are those of the mean curves."""
        return self

    def take(self, at: Ints) -> Self:
        """Returns the predictions for some rows."""
        sample = self.sample
        return replace(
            self, sample=Sample(sample.is_positive[at], sample.scores[at], self.rows.at(at), sample.direction)
        )

    def _ranking(self, layout: FoldLayout) -> Ranking:
        ranking = Ranking.of(self.sample, layout.fold_of_row if len(layout.share) > 1 else None, by_row=True)
        return replace(ranking, prevalence=self.prevalence, narrow_type=self.naming.narrow_type)

    def rankings(self, layout: FoldLayout) -> Iterator[tuple[Ranking, Floats]]:
        """Gives rankings with a group for each curve, and the weights of those in the mean curve."""
        yield self._ranking(layout), layout.share

    def fit(self, layout: FoldLayout, metric: Metric) -> FoldFits:
        """Fits a metric within each fold."""
        ranking = self._ranking(layout)
        fits = _fold_fits(ranking, layout, metric)
        assert fits.fit is not None
        gradient = fits.fit.gradient_by_row(ranking)
        gradient *= fits.gradient.ravel().take(2 * layout.fold_of_row + self.labels)
        return fits._replace(gradient=gradient, fit=None)


@dataclass(frozen=True)
class KeptBinary:
    """A model's scores for the positive class, in rows that an engine keeps. Here each fold stands for one row."""

    ranking: Ranking
    naming: SampleNames
    n_clusters: int | None

    @property
    def rows(self) -> Rows:
        """The rows of each fold as its count, with their mean weight if they have any."""
        tally = self.ranking.tally
        count = tally.rows.sum(axis=1)
        return Rows(count.shape, None, tally.totals.sum(axis=1) / count if self.ranking.is_weighted else None, count)

    @property
    def classes(self) -> list[object]:
        """The negative class and the positive one."""
        return [self.naming.classes.negative, self.naming.classes.positive]

    @property
    def direction(self) -> str:
        """Whether `"higher"` or `"lower"` scores mean positive."""
        return self.ranking.tally.order.direction

    @property
    def prevalence(self) -> Any:
        """The stated share of positives, if any."""
        return self.ranking.prevalence

    def as_drawn(self) -> Self:
        """Returns the predictions whose areas are those of the mean curves."""
        return self

    def take(self, at: Ints) -> Self:
        """Returns the predictions for some folds."""
        new_groups = np.full(self.ranking.tally.n_groups, LEFT_OUT)
        new_groups[at] = np.arange(len(at))
        return replace(self, ranking=regrouped(self.ranking, new_groups))

    def rankings(self, layout: FoldLayout) -> Iterator[tuple[Ranking, Floats]]:
        """Gives the ranking, which has a group for each curve, and the weights of those in the mean curve."""
        yield self.ranking, layout.share

    def fit(self, layout: FoldLayout, metric: Metric) -> FoldFits:
        """Fits a metric within each fold."""
        return _fold_fits(self.ranking, layout, metric)


@dataclass(frozen=True)
class Multiclass:
    """A model's scores for each of several classes, and how a metric is averaged over those."""

    tasks: Tasks
    strategy: Strategy
    average: Average

    @classmethod
    def of(cls, tasks: Tasks, strategy: Strategy, average: Average) -> Self:
        """Returns the predictions of some checked rows, whose scores may be on a device."""
        return cls(replace(tasks, matrix=replace(tasks.matrix, scores=fetched(tasks.matrix.scores))), strategy, average)

    @property
    def rows(self) -> Rows:
        """What each row stands for."""
        return self.tasks.matrix.rows

    @property
    def shards(self) -> Shards | None:
        """The rows, if they are not in memory. Each row here then stands for those of a class and a fold."""
        return self.tasks.matrix.shards if isinstance(self.tasks.matrix, KeptMatrix) else None

    @property
    def n_clusters(self) -> int | None:
        """The number of clusters, if there are any."""
        return None if self.rows.cluster is None else int(self.rows.cluster.max()) + 1

    @property
    def classes(self) -> list[object]:
        """The classes, in the order in which `labels` numbers them."""
        return self.tasks.names

    @property
    def labels(self) -> Ints:
        """The number of each row's class."""
        return self.tasks.matrix.codes

    @property
    def direction(self) -> str:
        """Whether `"higher"` or `"lower"` scores favour a class."""
        return self.tasks.matrix.direction

    @property
    def prevalence(self) -> Floats | None:
        """Each class's stated share of the population, if any."""
        return self.tasks.matrix.prevalence

    def as_drawn(self) -> Self:
        """Returns the predictions whose areas are those of the mean curves, in which all classes weigh alike."""
        return replace(self, strategy="ovr", average="macro")

    def take(self, at: Ints) -> Self:
        """Returns the predictions for some rows."""
        matrix, positives = self.tasks.matrix, Positives.of_classes(self.labels[at], len(self.classes))
        some = replace(matrix, scores=matrix.scores.take(at, axis=1), positives=positives, rows=self.rows.at(at))
        some = matrix.some_of(some, at) if isinstance(matrix, KeptMatrix) else some
        return replace(self, tasks=replace(self.tasks, matrix=some))

    def _folds(self, layout: FoldLayout) -> Iterator[tuple[Ints, Tasks]]:
        return ((at, self.take(at).tasks) for at in rows_of_each(layout.fold_of_row))

    def rankings(self, layout: FoldLayout) -> Iterator[tuple[Ranking, Floats]]:
        """Gives rankings with a group for each curve, and the weights of those in the mean curve."""
        for (_, tasks), share in zip(self._folds(layout), layout.share, strict=True):
            (columns,) = Averaging(tasks.matrix, "ovr", "macro").sums
            yield ranking_of(columns.counted), share * columns.weights

    def fit(self, layout: FoldLayout, metric: Metric) -> FoldFits:
        """Fits the average of a metric within each fold."""
        gradient, values, fewest, tails = np.empty(len(layout.unit)), [], [], []
        matrix, of_kinds = self.tasks.matrix, []
        for at, tasks in self._folds(layout):
            averaging = Averaging.of(tasks, metric, self.strategy, self.average)
            fitted = averaging.fit(metric)
            if isinstance(matrix, KeptMatrix):
                correction = averaging.units.corrected(np.ones(len(at)))
                of_kinds.append(OfKinds(matrix.new_kinds(at), list(fitted.gradient), correction))
            else:
                gradient[at] = averaging.units.corrected(np.asarray(fitted.gradient))
            values.append(fitted.mean.value)
            fewest.append(averaging.units.fewest)
            tails.append(tails_of_average(averaging, metric, fitted))
        return FoldFits(
            averaging.title_of(metric),
            np.array(values),
            gradient,
            np.array(fewest),
            Tails.joined(tails),
            [],
            None,
            of_kinds,
        )


Predictions: TypeAlias = Binary | Multiclass


class Entrant(NamedTuple):
    """A model on a leaderboard."""

    predictions: Predictions | KeptBinary
    layout: FoldLayout

    def class_sizes(self) -> Array:
        """Counts the rows of each fold and class."""
        if isinstance(own := self.predictions, KeptBinary):
            return own.ranking.tally.rows
        shape = len(self.layout.share), len(own.classes)
        count = own.rows.count if isinstance(own, Multiclass) and own.shards is not None else None
        return np.bincount(self.layout.fold_of_row * shape[1] + own.labels, count, math.prod(shape)).reshape(shape)

    def take(self, at: Ints) -> "Entrant":
        """Returns the model on some of its rows."""
        return Entrant(self.predictions.take(at), self.layout.take(at))
