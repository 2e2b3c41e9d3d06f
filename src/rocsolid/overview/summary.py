"""The main figures of one model's evaluation, and their text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Table, mid_sentence, remarks
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.engines.job import Counted
from rocsolid.errors import option, quoted
from rocsolid.inference.estimates import estimate, rescaled
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate, as_frame, cells, methods_on, with_interval
from rocsolid.measures.auc import GINI, ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.metric import Metric
from rocsolid.measures.peaks import KS
from rocsolid.overview.pairs import count_pairs
from rocsolid.subject import AREAS, Subject, facts

if TYPE_CHECKING:
    import polars as pl

_MAIN = (ROC_AUC, AVERAGE_PRECISION, GINI, KS, EER)
# Below this prevalence, a high AUC can go with flags that are nearly all false.
_RARE = 0.02
# Ties in a smaller share of pairs hardly show in a percentage.
_FEW_TIES = 1e-5


@dataclass(frozen=True, repr=False)
class Summary(Subject):
    """The main figures of an evaluation."""

    roc_auc: Estimate
    average_precision: Estimate
    gini: Estimate
    ks: Estimate
    eer: Estimate
    tied_share: float
    """The share of the positive-negative pairs that tie."""
    n_distinct_scores: int
    remarks: tuple[str, ...]
    further: dict[str, Estimate] = field(metadata=UNEXPORTED)
    """The other metrics that were asked for, by name."""
    by_chance: dict[str, float | None] = field(metadata=UNEXPORTED)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Every figure, by the name of its metric."""
        return {metric.name: getattr(self, metric.name) for metric in _MAIN} | self.further

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each figure: its `metric`, `value`, `low`, `high` and `standard_error`."""
        return as_frame(self.estimates)

    def to_dict(self) -> dict[str, Any]:
        """Returns the result as strict JSON, with each figure under the name of its metric."""
        return super().to_dict() | {name: found.to_dict() for name, found in self.further.items()}

    def describe(self) -> Document:
        """Returns what was evaluated, each figure beside its chance level, and the remarks."""
        return [facts(self), _figures(self), _finding(self), *_cautions(self)]

    def methods(self) -> list[str]:
        """Names the figures and their intervals, and says what binning did to them if the scores were binned."""
        bound = self.roc_auc.error_bound
        binned = f"Scores were binned, which changes the AUC by at most {bound:.2g}; intervals include that."
        return [AREAS, *methods_on(self.estimates.values()), *[binned] * bool(bound)]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        model, auc = "The model" if self.scores is None else f"The score {quoted(self.scores)}", self.roc_auc
        ties = ", counting ties as half" * bool(self.tied_share)
        finding = (
            f"{model} ranks a positive ahead of a negative in {numbers.percent(auc.value)} of pairs{ties}. "
            + against_chance(auc)
        )
        support = (
            f"That share is the ROC AUC, {with_interval(auc)}. The average precision is "
            f"{with_interval(self.average_precision)}, where a random ranking would get "
            f"{numbers.figure(self.prevalence)}."
        ) + "".join(f" The {mid_sentence(own.name)} is {with_interval(own)}." for own in self.further.values())
        evaluated, *rest = self.describe()
        rest.remove(_finding(self))
        return Opening.of("Model evaluation", finding, support, [evaluated], rest)


def summarize(counted: Counted, metrics: Sequence[Metric], asked: IntervalOptions) -> Summary:
    """Estimates the main figures of some counted rows, and any further metrics."""
    ranking = counted.ranking
    main = {metric.name: estimate(ranking, metric, asked) for metric in _MAIN if metric is not GINI}
    main[GINI.name] = rescaled(main[ROC_AUC.name], GINI)
    further = {metric.name: estimate(ranking, metric, asked) for metric in metrics if metric.name not in main}
    n_distinct = int(ranking.tally.entry_starts[-1])
    may_tie = ranking.sample is None or n_distinct < len(ranking.sample.scores)
    pairs = count_pairs(ranking.tally, whole=False) if may_tie else None
    return Summary(
        **vars(Subject.of(counted)),
        **main,  # type: ignore[arg-type]
        tied_share=0.0 if pairs is None else pairs[1] / sum(pairs),
        n_distinct_scores=n_distinct,
        remarks=(*counted.range_remarks, *counted.remarks),
        further=further,
        by_chance={metric.name: metric.by_chance(counted.prevalence) for metric in (*_MAIN, *metrics)},
    )


def _finding(summary: Summary) -> str:
    """Puts the AUC in words."""
    auc, tied = summary.roc_auc.value, summary.tied_share
    won = f"A positive outranks a negative in {numbers.percent(max(round(auc - tied / 2, 15), 0))} of pairs"
    if not tied:
        return f"{won}, and never ties."
    if tied < _FEW_TIES:
        return f"{won}, and almost never ties."
    return f"{won} and ties in {numbers.percent(tied)}. Counting ties as half, that is {numbers.percent(auc)}."


def _figures(summary: Summary) -> Table:
    """Shows each figure beside what a model that knows only the prevalence would get."""
    header = ["", "Value", numbers.interval(summary.roc_auc.confidence_level), "Chance"]
    rows = [[*cells(found), numbers.figure(summary.by_chance[name])] for name, found in summary.estimates.items()]
    return Table(header, rows)


def _cautions(summary: Summary) -> Document:
    """Says what could make the figures mislead."""
    found = [*summary.remarks, *summary.roc_auc.remarks, *summary.average_precision.remarks]
    found += [f"{own.name}: {text}" for own in summary.further.values() for text in own.remarks if text not in found]
    if summary.roc_auc.high is not None and summary.roc_auc.high < 0.5:
        other = "lower" if summary.direction == "higher" else "higher"
        found.append(
            f"The AUC is below 0.5 beyond doubt. Check the positive class, and if {other} scores mean positive, "
            f"pass {option('direction', other)}."
        )
    if summary.n_distinct_scores == 1:
        found.append("All scores are equal, so they rank nothing.")
    if summary.n_distinct_scores == 2:
        found.append(
            "The scores take only two values, like hard labels, so the AUC is just the balanced accuracy. "
            "If the model has probabilities or margins, pass those."
        )
    if summary.prevalence < _RARE:
        found.append(
            f"Positives are rare ({numbers.percent(summary.prevalence)}), so read the average precision: "
            "the AUC can be high while most flags are false."
        )
    return remarks(found)


def against_chance(auc: Estimate) -> str:
    """Says how an AUC stands to that of a random ranking."""
    if auc.low is None or auc.high is None:
        return "There are too few rows or clusters to say how sure that is."
    if auc.low <= 0.5 <= auc.high:
        return "These rows cannot tell that from chance, which is 50%."
    side = "better" if auc.low > 0.5 else "worse"
    low, high = numbers.percent(auc.low), numbers.percent(auc.high)
    return f"That is {side} than chance{f', and likely between {low} and {high}' * (low != high)}."
