"""The comparison of models within segments, which `Comparison.by` gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.comparison.model_set import ModelSet
from rocsolid.comparison.result import Models, SegmentComparisonSummary
from rocsolid.counting.ranking import Ranking
from rocsolid.differences import contrasts, multiplicity
from rocsolid.differences.intervals import Differences
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.display.document import mid_sentence
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.display.result import Result
from rocsolid.errors import quoted
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs.segments import read_segments
from rocsolid.measures.metric import Metric, checked_margin
from rocsolid.runtime.caching import cached_property
from rocsolid.segments.censoring import known_within, on_short_segments
from rocsolid.segments.design import Weighting
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.means import Means, Totals
from rocsolid.segments.segmented import Segmented, Tabled, counted_again
from rocsolid.segments.tables import keyed, rows_at
from rocsolid.segments.whole_groups import Groups, WholeGroups
from rocsolid.segments.wording import requirement

if TYPE_CHECKING:
    import polars as pl


_TESTS = ("standard_error", "low", "high", "pvalue", "adjusted_pvalue")


def compare_within(models: ModelSet, segment: Any, metric: Metric, asked: IntervalOptions) -> "SegmentComparison":
    """Counts each model of a paired comparison again by segment."""
    checked_margin(0, metric)
    if (found := counted_again(list(models.counted.values()), segment)) is not None:
        n_dropped = int(models.rankings[0].tally.rows.sum()) - found.n_rows
        return SegmentComparison(models, found, metric, asked.confidence_level, n_dropped, 0)
    samples = [models.counted[name].sample_to_split("A paired comparison") for name in models.names]
    segments = read_segments(segment, samples[0].rows, models.counted[models.baseline].data)
    samples, groups, keys, n_short = list(map(segments.of, samples)), segments.groups, segments.keys, 0
    if all(sample.stages is not None for sample in samples):
        known = [known_within(sample, groups) for sample in samples]
        samples, groups, n_short = [own.sample for own in known], known[0].groups, known[0].n_short
        keys = rows_at(keys, known[0].kept_groups)
    rankings = [Ranking.of(sample, groups, by_row=True) for sample in samples]
    rankings = list(map(with_context_of, models.rankings, rankings))
    tabled = Tabled(rankings, partial(type(keys).clone, keys))
    return SegmentComparison(models, tabled, metric, asked.confidence_level, segments.n_dropped, n_short)


@dataclass(frozen=True, repr=False, eq=False)
class SegmentComparison(Result):
    """Some models compared on one metric within each segment. Make one with `Comparison.by`."""

    _models: ModelSet
    _segmented: Segmented
    _metric: Metric
    _confidence_level: float
    _n_dropped: int
    _n_short: int
    """The number of segments that were not followed as far as a horizon."""

    @property
    def subject(self) -> Models:
        """The record of which models were compared, and on which rows."""
        return self._models.subject

    @property
    def metric(self) -> str:
        """The name of the metric, which is that of its column in `table`."""
        return self._metric.name

    @property
    def n_groups(self) -> int:
        """The number of segments."""
        return self._totals.n_groups

    @property
    def n_groups_used(self) -> int:
        """The number of segments in which the metric is defined for every model."""
        return self._totals.n_groups_used

    @cached_property
    def _fitted(self) -> Groups:
        return self._segmented.groups(self._metric, self._models.names)

    @cached_property
    def _totals(self) -> Totals:
        return Totals.of(self._fitted)

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each segment and candidate, with nulls for what its rows cannot tell.

        The columns are `segment`, `model`, `n_positive`, `n_negative`, `baseline_roc_auc`, `roc_auc`, `difference`,
        `standard_error`, `low`, `high`, `pvalue` and `adjusted_pvalue`; then each key, if there are several. The
        intervals and the adjusted p-values allow for all the tests in the table, so that luck makes none stand out.
        Another `metric` has its own name in place of `roc_auc`.
        """
        return self._table.clone()

    def mean(
        self,
        weighting: Weighting = "rows",
        *,
        margin: float = 0.0,
        confidence_level: float | None = None,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on their means over the segments in which the metric is defined for all of them.

        Each segment counts for its `"rows"`, `"pairs"` or `"positives"`, or all count as `"equal"`. The confidence
        level is by default that of the table.
        """
        level = self._confidence_level if confidence_level is None else confidence_level
        asked, margin = IntervalOptions(level, method, n_resamples, rng), checked_margin(margin, self._metric)
        name = f"Mean {mid_sentence(self._metric.title)} within segments, weighting {quoted(weighting)}"
        metric = self._metric._replace(title=name)
        means = Means.of(replace(self._fitted, metric=metric), weighting)
        models = {
            name: contrasts.Estimator(partial(means.estimate, at), partial(means.tails, at))
            for at, name in enumerate(self._models.names)
        }
        if asked.method == "bootstrap":
            with np.errstate(invalid="ignore"):
                covariance = contrasts.covariance_of_replicates(means.replicates(asked))
        else:
            covariance = contrasts.covariance_of_differences(means.covariance())
        return compare_estimates(metric, models, covariance, margin, asked, list(self._remarks()))

    def _remarks(self) -> Iterator[str]:
        yield from self._models.remarks
        if self._n_dropped:
            yield f"A missing segment cost {self._n_dropped:,} of the rows."
        yield from on_short_segments(self._n_short)
        if unused := self.n_groups - self.n_groups_used:
            yield (
                f"The mean leaves out {unused:,} of the {self.n_groups:,} segments, since a segment needs "
                f"{requirement(self._metric)} for every model."
            )

    def summary(self, **keywords: Any) -> SegmentComparisonSummary:
        """Returns the record of the table and the mean that `print` shows. It takes the keywords of `mean`."""
        mean, shown = self.mean(**keywords) if self.n_groups_used else None, self
        if not isinstance(self._segmented, Tabled):
            shown = replace(self, _segmented=self._segmented.largest(SEGMENTS_SHOWN))
        return SegmentComparisonSummary(
            self._metric.title,
            self.metric,
            shown.table,
            self.n_groups,
            self.n_groups_used,
            self._confidence_level,
            mean,
        )

    @cached_property
    def _table(self) -> "pl.DataFrame":
        import polars as pl

        if not isinstance(groups := self._fitted, WholeGroups):
            return replace(self, _segmented=self._segmented.tabled).table
        (baseline, *values), differences = contrasts.within_groups(groups.rankings, groups.fits, self._metric)
        rows, tables = groups.rankings[0].tally.rows.astype(np.int64), []
        tests = self._tests(differences).reshape(len(_TESTS), len(values), self.n_groups)
        for at, name in enumerate(self._models.names[1:]):
            columns = {
                "model": np.full(self.n_groups, str(name)),
                "n_positive": rows[:, POSITIVE],
                "n_negative": rows[:, NEGATIVE],
                f"baseline_{self.metric}": baseline,
                self.metric: values[at],
                "difference": differences[at].value,
                **dict(zip(_TESTS, tests[:, at], strict=True)),
            }
            tables.append(keyed(self._segmented.tabled.keys(), columns))
        return rows_at(reduce(pl.DataFrame.vstack, tables), np.arange(tests[0].size).reshape(tests[0].shape).T.ravel())

    def _tests(self, differences: Sequence[Differences]) -> Floats:
        """Returns the columns `_TESTS`. A difference that has no variance is not counted among the tests."""
        is_tested = np.isfinite([own.variance for own in differences])
        tested = Differences.of_chosen(differences, is_tested)
        pvalues, most = tested.pvalue(), self._metric.width
        ends = np.clip(multiplicity.joint_ends(tested, self._confidence_level), -most, most)
        columns = np.full((len(_TESTS), len(differences) * self.n_groups), np.nan)
        found = [np.sqrt(tested.variance), *ends, pvalues, multiplicity.holm(pvalues)[0]]
        columns[:, is_tested.ravel()] = found
        return columns
