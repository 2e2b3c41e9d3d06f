"""The counted rows of the models that are compared, their comparison on a metric, and the remarks on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.comparison.crossing import BandedCurve, crossing_remarks
from rocsolid.comparison.result import Models
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.differences.contrasts import Estimator, fit_each, paired_covariance
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.display.document import mid_sentence
from rocsolid.engines.job import Counted
from rocsolid.errors import option, quoted
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.tails import tails_of
from rocsolid.inference.variance import effective_sizes
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.metric import Metric, checked_margin
from rocsolid.runtime.caching import cached_property
from rocsolid.subject import Subject

_CHANGES_THAT_IDENTIFY = 10


def _least_auc(tally: Tally) -> float:
    """Returns the share of the pairs that are won from piece to piece, for which no block is read."""
    return float(tally.above[:, POSITIVE] @ tally.pieces.weights[:, NEGATIVE] / tally.totals.prod())


@dataclass(frozen=True, eq=False)
class ModelSet:
    """The counted rows of several models, with the baseline first."""

    counted: Mapping[Any, Counted]
    paired: bool
    """Whether the models scored the same rows."""

    @property
    def names(self) -> list[Any]:
        """The names of the models."""
        return list(self.counted)

    @property
    def baseline(self) -> Any:
        """The name of the model that the others are compared with."""
        return self.names[0]

    @property
    def rankings(self) -> list[Ranking]:
        """The ranking of each model."""
        return [own.ranking for own in self.counted.values()]

    @cached_property
    def subject(self) -> Models:
        """The record of what was compared."""
        return Models(self.baseline, self.paired, {name: Subject.of(own) for name, own in self.counted.items()})

    def compare_on(self, metric: Metric, margin: float, asked: IntervalOptions) -> Compared:
        """Compares the models on a metric."""
        margin, rankings = checked_margin(margin, metric), self.rankings
        fits = fit_each(dict(zip(self.names, rankings, strict=True)), metric)
        models = {
            name: Estimator(
                partial(estimate, ranking, metric, fit=fit), partial(tails_of, ranking, metric, fit.basis())
            )
            for name, ranking, fit in zip(self.names, rankings, fits, strict=True)
        }
        covariance = paired_covariance(rankings, fits, metric, asked) if self.paired else None
        return compare_estimates(metric, models, covariance, margin, asked, list(self._remarks_on(metric)))

    def _remarks_on(self, metric: Metric) -> Iterator[str]:
        yield from self.remarks
        if metric.needs == "ranks" and metric.rests_on is None:
            yield from self._crossings
        if metric.depends_on_prevalence:
            yield from self._unequal_prevalences(metric)

    @cached_property
    def remarks(self) -> list[str]:
        """The remarks that hold whatever the metric."""
        said = {name: (*own.range_remarks, *own.remarks) for name, own in self.counted.items()}
        of_all = [text for text in said[self.baseline] if all(text in own.remarks for own in self.counted.values())]
        of_models = (f"{quoted(name)}: {text}" for name, texts in said.items() for text in texts if text not in of_all)
        return [*of_all, *of_models, *self._backwards(), *(self._dropped() if self.paired else self._shared_rows())]

    def _backwards(self) -> Iterator[str]:
        """Names the models that seem to be read the wrong way round, since any model beats such a baseline."""
        for name, ranking in zip(self.names, self.rankings, strict=True):
            if _least_auc(ranking.tally) < 0.5 and ROC_AUC.value(ranking) < 0.5:
                high = estimate(ranking, ROC_AUC, IntervalOptions()).high
                if high is not None and high < 0.5:
                    yield (
                        f"The AUC of {quoted(name)} is below 0.5 beyond doubt. Check the positive class and its "
                        f"{option('direction')}."
                    )

    @cached_property
    def _crossings(self) -> list[str]:
        """The remarks on candidates whose ROC curve crosses the baseline's, which a metric of the whole curve hides."""
        baseline, *others = (
            BandedCurve.of(ranking.tally, effective_sizes(ranking, Clusters.of(ranking))[0])
            for ranking in self.rankings
        )
        candidates = zip(self.names[1:], others, strict=True)
        return [remark for name, own in candidates for remark in crossing_remarks(name, own, self.baseline, baseline)]

    def _dropped(self) -> Iterator[str]:
        """Says how many rows paired models lost to missing values."""
        first = self.counted[self.baseline]
        if gaps := first.dropped_by:
            causes = ", ".join(f"{size:,} in {title}" for title, size in gaps.items())
            cause = "Missing values and ignored labels" if first.n_dropped > sum(gaps.values()) else "Missing values"
            yield f"{cause} cost all models {first.n_dropped:,} of the rows: {causes}."

    def _unequal_prevalences(self, metric: Metric) -> Iterator[str]:
        """Says that the samples' prevalences differ, if they do."""
        prevalences = [own.prevalence for own in self.counted.values()]
        if max(prevalences) > 1.01 * min(prevalences):
            yield (
                f"The prevalence runs from {min(prevalences):.3g} to {max(prevalences):.3g}, and the "
                f"{mid_sentence(metric.title)} changes with it. To compare the models alone, evaluate each sample with "
                f"the same {option('prevalence')}."
            )

    def _shared_rows(self) -> Iterator[str]:
        """Names two samples that were given as independent and seem to be the same rows."""
        samples = zip(self.names, (ranking.sample for ranking in self.rankings), strict=True)
        labels = [(name, sample.is_positive) for name, sample in samples if sample is not None]
        for (first, a), (second, b) in combinations(labels, 2):
            # Labels in blocks of one class match by design, and a few match by chance.
            if np.array_equal(a, b) and np.count_nonzero(a[1:] != a[:-1]) > _CHANGES_THAT_IDENTIFY:
                yield (
                    f"{quoted(first)} and {quoted(second)} have the same labels in the same order. If these are the "
                    "same rows, this test is the wrong one: use compare."
                )
                return
