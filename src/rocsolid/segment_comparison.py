"""Models compared within segments: what `Comparison.by` gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.breakdown import keyed
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import InputError, option, quoted
from rocsolid.inference import contrasts, multiplicity, quantities
from rocsolid.inference.differences import Differences
from rocsolid.inference.group_figures import GroupFigures
from rocsolid.inference.group_means import Weighting, has_both_classes
from rocsolid.inference.quantities import Quantity
from rocsolid.inference.request import Method, Request, Seed
from rocsolid.inference.verdicts import checked_margin, judged
from rocsolid.inputs import options
from rocsolid.inputs.segments import Segments, read_segments
from rocsolid.measures.areas import Range
from rocsolid.results.comparison import Compared, SegmentComparisonSummary
from rocsolid.results.record import Summarized

if TYPE_CHECKING:
    import polars as pl

Metric: TypeAlias = Literal["roc_auc", "average_precision", "partial_auc", "recall"]

_TESTS = ("standard_error", "low", "high", "pvalue", "adjusted_pvalue")


class Figure(NamedTuple):
    """What the models are compared on."""

    metric: Metric
    max_fpr: float | None
    per_negative: float
    """The factor on each negative's weight that gives all rows together the stated prevalence."""

    def checked(self) -> "Figure":
        """This figure, if it has an FPR just where it needs one."""
        options.one_of("metric", self.metric, get_args(Metric))
        if self.metric in ("partial_auc", "recall"):
            if self.max_fpr is None:
                raise InputError(f"{option('metric', self.metric)} needs {option('max_fpr')}. Pass one such as 0.1.")
            return self._replace(max_fpr=options.share("max_fpr", self.max_fpr))
        if self.max_fpr is not None:
            raise InputError(
                f'{option("metric", self.metric)} takes no {option("max_fpr")}. Choose "partial_auc" or "recall".'
            )
        return self

    def quantity(self, ranking: Ranking) -> Quantity:
        """The figure in each group of a ranking."""
        if self.max_fpr is not None:
            is_recall, within = self.metric == "recall", Range("fpr", 0.0, self.max_fpr)
            return quantities.recall(self.max_fpr) if is_recall else quantities.partial_auc(within, standardize=False)
        if self.metric == "average_precision":
            return GroupFigures(ranking, self.per_negative, Request()).average_precision
        return quantities.ROC_AUC


def compare_within(
    names: Sequence[Any],
    rankings: Sequence[Ranking],
    segment: Any,
    data: Any,
    figure: Figure,
    request: Request,
    remarks: list[str],
) -> "SegmentComparison":
    """Counts each model again by segment. The first is the baseline."""
    samples = [ranking.require_sample("A paired comparison") for ranking in rankings]
    segments = read_segments(segment, samples[0].rows, data)
    grouped = [Ranking.of(segments.of(sample), segments.groups) for sample in samples]
    if segments.n_dropped:
        remarks = [*remarks, f"A missing segment cost {segments.n_dropped:,} of the rows."]
    return SegmentComparison(names, grouped, segments, figure, request.confidence_level, remarks)


@dataclass(frozen=True, repr=False, eq=False)
class SegmentComparison(Summarized):
    """Some models compared on one figure within each segment. Make one with `Comparison.by`."""

    _names: Sequence[Any]
    _rankings: Sequence[Ranking]
    _segments: Segments
    _figure: Figure
    _confidence_level: float
    _remarks: Sequence[str]

    @property
    def metric(self) -> Metric:
        """The figure, as its column in `table` is named."""
        return self._figure.metric

    @property
    def _quantity(self) -> Quantity:
        return self._figure.quantity(self._rankings[0])

    @property
    def _name(self) -> str:
        """The figure's name, within a sentence."""
        name = self._quantity.name
        return name if name[:2].isupper() else name[0].lower() + name[1:]

    @property
    def n_groups(self) -> int:
        """The segments."""
        return self._rankings[0].tally.n_groups

    @property
    def n_groups_used(self) -> int:
        """The segments that have both classes."""
        return int(np.count_nonzero(has_both_classes(self._rankings[0])))

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each segment and candidate, with nulls where a class is absent or has a single row.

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
        """The models compared on their mean figure over the segments that have both classes.

        Each segment counts for its `"rows"`, `"pairs"` or `"positives"`, or all count as `"equal"`. The confidence
        level is by default that of the table.
        """
        level = self._confidence_level if confidence_level is None else confidence_level
        request, margin = Request(level, method, n_resamples, rng), checked_margin(margin, self._quantity)
        quantity = replace(self._quantity, name=f"Mean {self._name} within segments, weighting {quoted(weighting)}")
        remarks, unused = list(self._remarks), self.n_groups - self.n_groups_used
        if unused:
            remarks.append(f"The mean leaves out {unused:,} of the {self.n_groups:,} segments, for having one class.")
        found = contrasts.of_means(self._rankings, quantity, weighting, request)
        return judged(self._names, found, quantity, margin, request, remarks)

    def summary(self) -> SegmentComparisonSummary:
        """The table, and the mean weighted by rows, as one record: what `print` and `to_dict` show."""
        mean = self.mean() if self.n_groups_used else None
        return SegmentComparisonSummary(
            self._quantity.name,
            self.metric,
            self.table,
            self.n_groups,
            self.n_groups_used,
            self._confidence_level,
            mean,
        )

    @cached_property
    def _table(self) -> "pl.DataFrame":
        import polars as pl

        found, differences = contrasts.within_groups(self._rankings, self._quantity)
        baseline, *values = np.where(is_used := has_both_classes(self._rankings[0]), found, np.nan)
        rows, tables = self._rankings[0].tally.rows.astype(np.int64), []
        tests = self._tests(differences).reshape(len(_TESTS), len(values), self.n_groups)
        for at, name in enumerate(self._names[1:]):
            columns = {
                "model": np.full(self.n_groups, at),
                "n_positive": rows[:, POSITIVE],
                "n_negative": rows[:, NEGATIVE],
                f"baseline_{self.metric}": baseline,
                self.metric: values[at],
                "difference": np.where(is_used, differences[at].value, np.nan),
                **dict(zip(_TESTS, tests[:, at], strict=True)),
            }
            tables.append(keyed(self._segments.keys, columns).with_columns(model=pl.lit(str(name))))
        return pl.concat(tables)[np.arange(tests[0].size).reshape(tests[0].shape).T.ravel()]

    def _tests(self, differences: Sequence[Differences]) -> Floats:
        """The columns `_TESTS`. A segment too small for a test is not counted among the tests."""
        is_tested = ~np.isnan(differences[0].variance)
        tested = Differences.of_chosen(differences, is_tested)
        pvalues, most = tested.pvalue(), self._quantity.factor
        ends = np.clip(multiplicity.joint_ends(tested, self._confidence_level), -most, most)
        columns = np.full((len(_TESTS), len(differences) * self.n_groups), np.nan)
        found = [np.sqrt(tested.variance), *ends, pvalues, multiplicity.holm(pvalues)[0]]
        columns[:, np.tile(is_tested, len(differences))] = found
        return columns
