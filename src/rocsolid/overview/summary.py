"""The main figures of one model's evaluation, and their text."""

from dataclasses import dataclass

from rocsolid.display import numbers
from rocsolid.display.document import Document, Table, remarks
from rocsolid.display.result import Opening, Result
from rocsolid.engines.job import Counted
from rocsolid.errors import option, quoted
from rocsolid.inference.estimates import estimate, rescaled
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate, cells, with_interval
from rocsolid.measures.auc import GINI, ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.peaks import KS
from rocsolid.overview.pairs import count_pairs
from rocsolid.subject import Subject, facts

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
    """Of the positive-negative pairs."""
    n_distinct_scores: int
    remarks: tuple[str, ...]

    def describe(self) -> Document:
        """What was evaluated, each figure beside its chance level, and the remarks."""
        return [facts(self), _figures(self), _finding(self), *_cautions(self)]

    def methods(self) -> list[str]:
        """What binning did to the figures, if the scores were binned."""
        if not (bound := self.roc_auc.error_bound):
            return []
        return [f"Scores were binned, which changes the AUC by at most {bound:.2g}; intervals include that."]

    def opening(self, subject: Result) -> Opening:
        """The first screen of a report on this result."""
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
        )
        evaluated, *rest = self.describe()
        rest.remove(_finding(self))
        return Opening.of("Model evaluation", finding, support, [evaluated], rest)


def summarize(counted: Counted, asked: IntervalOptions) -> Summary:
    """The main figures of some counted rows."""
    ranking = counted.ranking
    tally, auc = ranking.tally, estimate(ranking, ROC_AUC, asked)
    pairs = count_pairs(tally, whole=False)
    return Summary(
        **vars(Subject.of(counted)),
        roc_auc=auc,
        average_precision=estimate(ranking, AVERAGE_PRECISION, asked),
        gini=rescaled(auc, GINI),
        ks=estimate(ranking, KS, asked),
        eer=estimate(ranking, EER, asked),
        tied_share=pairs[1] / sum(pairs),
        n_distinct_scores=int(tally.entry_starts[-1]),
        remarks=counted.remarks,
    )


def _finding(summary: Summary) -> str:
    """The AUC in words."""
    auc, tied = summary.roc_auc.value, summary.tied_share
    won = f"A positive outranks a negative in {numbers.percent(max(round(auc - tied / 2, 15), 0))} of pairs"
    if not tied:
        return f"{won}, and never ties."
    if tied < _FEW_TIES:
        return f"{won}, and almost never ties."
    return f"{won} and ties in {numbers.percent(tied)}. Counting ties as half, that is {numbers.percent(auc)}."


def _figures(summary: Summary) -> Table:
    """Each figure beside what a random ranking would get."""
    by_chance = [
        (summary.roc_auc, 0.5),
        (summary.average_precision, summary.prevalence),
        (summary.gini, 0.0),
        (summary.ks, 0.0),
        (summary.eer, 0.5),
    ]
    header = ["", "Value", numbers.interval(summary.roc_auc.confidence_level), "Chance"]
    return Table(header, [[*cells(estimate), numbers.figure(chance)] for estimate, chance in by_chance])


def _cautions(summary: Summary) -> Document:
    """What could make the figures mislead."""
    found = [*summary.remarks, *summary.roc_auc.remarks, *summary.average_precision.remarks]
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
    """A sentence on how an AUC stands to that of a random ranking."""
    if auc.low is None or auc.high is None:
        return "There are too few rows or clusters to say how sure that is."
    if auc.low <= 0.5 <= auc.high:
        return "These rows cannot tell that from chance, which is 50%."
    side = "better" if auc.low > 0.5 else "worse"
    low, high = numbers.percent(auc.low), numbers.percent(auc.high)
    return f"That is {side} than chance{f', and likely between {low} and {high}' * (low != high)}."
