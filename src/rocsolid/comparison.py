"""`compare` and `compare_independent`, and the verbs of a comparison of models."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rocsolid import jit
from rocsolid.caching import cached_property
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option, quoted
from rocsolid.evaluation import Evaluation, range_of
from rocsolid.inference import quantities
from rocsolid.inference.comparisons import contrasts
from rocsolid.inference.comparisons.crossing import Outline, crossing_remarks
from rocsolid.inference.comparisons.verdicts import checked_margin, judged
from rocsolid.inference.quantities import Quantity
from rocsolid.inference.request import Method, Request, Seed
from rocsolid.inference.variance import Clusters, effective_sizes
from rocsolid.inputs import models, options
from rocsolid.inputs.metric import MetricName, read_metric
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction, read_samples
from rocsolid.inputs.snapshots import snapshot
from rocsolid.measures import areas
from rocsolid.results.comparison import Compared, ComparisonSummary, Models
from rocsolid.results.record import Summarized

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rocsolid.segment_comparison import SegmentComparison

_CHANGES_THAT_IDENTIFY = 10


def compare(
    labels: Any,
    scores: Any,
    *,
    baseline: Any = None,
    data: Any = None,
    positive: Any = None,
    direction: Direction | Mapping[Any, Direction] = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    prevalence: float | None = None,
    missing: Missing = "raise",
) -> "Comparison":
    """Counts how several models rank the same rows. Each verb of the result tests them against the baseline.

    Args:
        labels: The true class of each row, or with `data` a column's name.
        scores: A dict of each model's scores, a table with a column a model, or with `data` a list of names.
        baseline: The name of the model that the others are compared with. By default, the first.
        data: A pandas, Polars or Arrow table, or a dict of columns.
        positive: The label of the positive class, as for `evaluate`.
        direction: Whether `"higher"` or `"lower"` scores mean positive: for all models, or as a dict by model.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent.
        prevalence: The share of positives in the population, where the sample's differs.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their rows out for all models.

    Raises:
        InputError: The input cannot be evaluated. The message names the cause and the fix.
    """
    stated = None if prevalence is None else options.share("prevalence", prevalence)
    columns = models.read_models(scores, data)
    names = models.baseline_first(list(columns), baseline)
    samples = read_samples(
        labels,
        [columns[name] for name in names],
        models.directions_of(names, direction),
        data=data,
        positive=positive,
        weight=weight,
        count=count,
        cluster=cluster,
        missing=missing,
    )
    # Kernels that the last model would pay for had best count the first too.
    jit.would_pay_for(sum(len(sample.scores) for sample, _ in samples))
    table = snapshot(data, labels, scores, weight, count, cluster)
    counted = (
        Counted(Ranking.of(sample, by_row=True), naming, sample.rows.n_dropped, data=table)
        for sample, naming in samples
    )
    return Comparison({name: Evaluation(own, stated) for name, own in zip(names, counted, strict=True)}, paired=True)


def compare_independent(evaluations: Mapping[Any, Evaluation], *, baseline: Any = None) -> "Comparison":
    """Compares evaluations of samples that share no rows or clusters, such as two sites or two years.

    Args:
        evaluations: Each sample's result of `evaluate`, by name.
        baseline: The name of the one that the others are compared with. By default, the first.
    """
    if not isinstance(evaluations, Mapping) or not all(isinstance(own, Evaluation) for own in evaluations.values()):
        raise InputError(
            'Expected a dict of evaluations. Pass one such as {"site A": evaluate(...), "site B": evaluate(...)}, or '
            "use compare for models that scored the same rows."
        )
    models.check_names(list(evaluations))
    names = models.baseline_first(list(evaluations), baseline)
    return Comparison({name: evaluations[name] for name in names}, paired=False)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Summarized):
    """Several models and a baseline among them. Make one with `compare` or `compare_independent`, and print it.

    `comparison[name]` is one model's `Evaluation`. Each verb takes a `margin`, the loss in its figure that is still
    "not worse", and a `method`: `"auto"` for a test that holds in small samples too, `"delong"` for the textbook normal
    one, or `"bootstrap"` with `n_resamples` and `rng`.
    """

    _evaluations: Mapping[Any, Evaluation]
    paired: bool
    """Whether the models scored the same rows."""

    @property
    def names(self) -> list[Any]:
        """The models, the baseline first."""
        return list(self._evaluations)

    @property
    def baseline(self) -> Any:
        """The name of the model that the others are compared with."""
        return self.names[0]

    def __getitem__(self, name: Any) -> Evaluation:
        models.require_model(name, self.names, "")
        return self._evaluations[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    @property
    def _rankings(self) -> list[Ranking]:
        return [evaluation._ranking for evaluation in self._evaluations.values()]

    @property
    def _subject(self) -> Models:
        return Models(self.baseline, self.paired, {name: own._subject for name, own in self._evaluations.items()})

    def summary(self, **keywords: Any) -> ComparisonSummary:
        """The main figures as one record: what `print` and `to_dict` show. It takes the keywords of `roc_auc`."""
        sample = self._rankings[0].sample
        return ComparisonSummary(
            **vars(self._subject),
            gaps=dict(sample.rows.gaps) if self.paired and sample is not None else {},
            roc_auc=self.roc_auc(**keywords),
            average_precision=self.average_precision(**keywords),
        )

    def roc_auc(
        self,
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """The models compared on the area under the ROC curve."""
        request = Request(confidence_level, method, n_resamples, rng)
        return self._on([quantities.ROC_AUC] * len(self), margin, request, self._crossings)

    def average_precision(
        self,
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """The models compared on average precision, at the stated prevalence if there is one."""
        request, evaluations = Request(confidence_level, method, n_resamples, rng), self._evaluations.values()
        each = [quantities.average_precision(evaluation._stated_prevalence) for evaluation in evaluations]
        return self._on(each, margin, request, [*self._crossings, *self._unequal_prevalences()])

    def partial_auc(
        self,
        *,
        fpr: tuple[float, float] | None = None,
        tpr: tuple[float, float] | None = None,
        standardize: bool = False,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """The models compared on the area over a range of `fpr` or `tpr`, plain or as McClish's index."""
        quantity = quantities.partial_auc(range_of(fpr, tpr), standardize)
        return self._on([quantity] * len(self), margin, Request(confidence_level, method, n_resamples, rng), [])

    def recall(
        self,
        *,
        max_fpr: float,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """The models compared on their recall within an FPR, each at its own threshold, whose noise is allowed for."""
        quantity = quantities.recall(options.share("max_fpr", max_fpr, ends=True))
        return self._on([quantity] * len(self), margin, Request(confidence_level, method, n_resamples, rng), [])

    def by(
        self,
        segment: Any,
        *,
        metric: MetricName = "roc_auc",
        max_fpr: float | None = None,
        standardize: bool = False,
        confidence_level: float = 0.95,
    ) -> "SegmentComparison":
        """The models compared within each segment, and on average: also the way to compare cross-validated models.

        `segment` is as for `Evaluation.by`. `metric` is `"roc_auc"`, `"average_precision"` or, with `max_fpr`,
        `"recall"` or `"partial_auc"`, which also takes `standardize`.
        """
        from rocsolid.segment_comparison import compare_within

        if not self.paired:
            raise InputError(
                "Only models that scored the same rows can be compared within segments. Use by() on each evaluation, "
                "or evaluate one segment of each sample and compare those."
            )
        return compare_within(self, segment, read_metric(metric, max_fpr, standardize), Request(confidence_level))

    def plot(
        self,
        kind: Literal["roc", "pr", "det", "gains", "forest"] = "roc",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        metric: Literal["roc_auc", "average_precision"] = "roc_auc",
        log_fpr: bool = False,
        confidence_level: float = 0.95,
    ) -> "Axes":
        """Draws the models' curves or, as a `"forest"`, their differences from the baseline in `metric`.

        The other arguments are those of `Evaluation.plot`.
        """
        from rocsolid.views import comparison, doors

        return doors.plot(comparison.chart(self, kind, metric, log_fpr, confidence_level), ax, title)

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        *,
        breakdown: "SegmentComparison | None" = None,
        margin: float = 0.0,
        confidence_level: float = 0.95,
    ) -> None:
        """Writes the verdicts and the curves as one HTML file. `breakdown`, a result of `by`, adds the segments."""
        from rocsolid.views import comparison, doors

        doors.write(path, title, lambda: comparison.report(self, breakdown, margin, confidence_level))

    def _on(self, each: list[Quantity], margin: float, request: Request, remarks: list[str]) -> Compared:
        margin = checked_margin(margin, each[0])
        if self.paired:
            found, about_rows = contrasts.paired(self._rankings, each[0], request), self._dropped()
        else:
            found, about_rows = contrasts.independent(self._rankings, each, request), self._shared_rows
        return judged(self.names, found, each[0], margin, request, [*self._backwards, *about_rows, *remarks])

    @cached_property
    def _backwards(self) -> list[str]:
        """Any model beats a baseline that is read the wrong way round, on any figure."""
        suspects = (name for name in self if areas.roc_auc(self[name]._ranking.tally).value[0] < 0.5)
        return [
            f"The AUC of {quoted(name)} is below 0.5 beyond doubt. Check the positive class and its "
            f"{option('direction')}."
            for name in suspects
            if (high := self[name].roc_auc().high) is not None and high < 0.5
        ]

    @cached_property
    def _crossings(self) -> list[str]:
        baseline, *others = (
            Outline.of(ranking.tally, effective_sizes(ranking, Clusters.of(ranking))[0]) for ranking in self._rankings
        )
        candidates = zip(self.names[1:], others, strict=True)
        return [remark for name, own in candidates for remark in crossing_remarks(name, own, self.baseline, baseline)]

    def _dropped(self) -> list[str]:
        rows = self._rankings[0].require_sample("A paired comparison").rows
        if not rows.n_dropped:
            return []
        causes = ", ".join(f"{size:,} in {title}" for title, size in rows.gaps.items())
        return [f"Missing values cost all models {rows.n_dropped:,} of the rows: {causes}."]

    def _unequal_prevalences(self) -> list[str]:
        prevalences = [evaluation.prevalence for evaluation in self._evaluations.values()]
        if max(prevalences) <= 1.01 * min(prevalences):
            return []
        return [
            f"The prevalence runs from {min(prevalences):.3g} to {max(prevalences):.3g}, and average precision rises "
            f"with it. To compare the ranking alone, evaluate each sample with the same {option('prevalence')}."
        ]

    @cached_property
    def _shared_rows(self) -> list[str]:
        samples = zip(self.names, (ranking.sample for ranking in self._rankings), strict=True)
        labels = [(name, sample.is_positive) for name, sample in samples if sample is not None]
        for (first, a), (second, b) in combinations(labels, 2):
            # Labels in blocks of one class match by design, and a few match by chance.
            if np.array_equal(a, b) and np.count_nonzero(a[1:] != a[:-1]) > _CHANGES_THAT_IDENTIFY:
                return [
                    f"{quoted(first)} and {quoted(second)} have the same labels in the same order. If these are the "
                    "same rows, this test is the wrong one: use compare."
                ]
        return []
