"""How a report opens: the finding in plain words, what was evaluated, and the figures."""

from functools import singledispatch
from typing import NamedTuple

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Remark, mid_sentence
from rocsolid.display.summaries import comparison, describe, evaluation, monitor
from rocsolid.errors import quoted
from rocsolid.results.breakdown import BreakdownSummary
from rocsolid.results.comparison import Compared, ComparisonSummary
from rocsolid.results.estimate import Estimate
from rocsolid.results.evaluation import Summary
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.multiclass import MulticlassSummary
from rocsolid.results.record import Record
from rocsolid.results.report import Report


class Opening(NamedTuple):
    """The first screen of a report."""

    title: str
    finding: str
    support: str
    """The figures behind the finding, in a sentence or two."""
    cautions: Document
    evaluated: Document
    figures: Document


def _opening(title: str, finding: str, support: str, evaluated: Document, rest: Document) -> Opening:
    """Moves the remarks up from the rest, to where they are read before the figures."""
    cautions: Document = [part for part in rest if isinstance(part, Remark)]
    figures: Document = [part for part in rest if not isinstance(part, Remark) and part not in (finding, support)]
    return Opening(title, finding, support, cautions, evaluated, figures)


def _against_chance(auc: Estimate) -> str:
    if auc.low is None or auc.high is None:
        return "There are too few rows or clusters to say how sure that is."
    if auc.low <= 0.5 <= auc.high:
        return "These rows cannot tell that from chance, which is 50%."
    side = "better" if auc.low > 0.5 else "worse"
    low, high = numbers.percent(auc.low), numbers.percent(auc.high)
    return f"That is {side} than chance{f', and likely between {low} and {high}' * (low != high)}."


@singledispatch
def opening(record: Record, report: Report) -> Opening:
    """The opening of a report on a record."""
    raise NotImplementedError(type(record))


@opening.register
def _evaluation(summary: Summary, _: Report) -> Opening:
    model, auc = "The model" if summary.scores is None else f"The score {quoted(summary.scores)}", summary.roc_auc
    ties = ", counting ties as half" * bool(summary.tied_share)
    finding = (
        f"{model} ranks a positive ahead of a negative in {numbers.percent(auc.value)} of pairs{ties}. "
        + _against_chance(auc)
    )
    support = (
        f"That share is the ROC AUC, {numbers.with_interval(auc)}. The average precision is "
        f"{numbers.with_interval(summary.average_precision)}, where a random ranking would get "
        f"{numbers.figure(summary.prevalence)}."
    )
    evaluated, *rest = describe(summary)
    rest.remove(evaluation.finding(summary))
    return _opening("Model evaluation", finding, support, [evaluated], rest)


def _comparison(judged: Compared, by: str, evaluated: Document, rest: Document) -> Opening:
    best = max(judged.differences, key=lambda name: judged.differences[name].value)
    figures = (
        f"{numbers.with_interval(judged.estimates[name])} for {quoted(name)}" for name in (best, judged.baseline)
    )
    support = f"That is by {by}: {', and '.join(figures)}."
    return _opening("Model comparison", comparison.verdicts(judged), support, evaluated, rest)


@opening.register
def _on_both_areas(summary: ComparisonSummary, _: Report) -> Opening:
    evaluated, *rest = describe(summary)
    return _comparison(summary.roc_auc, "ROC AUC, the share of pairs ranked rightly", [evaluated], rest)


@opening.register
def _on_one_metric(compared: Compared, report: Report) -> Opening:
    return _comparison(compared, mid_sentence(compared.name), describe(report.subject), describe(compared))


@opening.register
def _multiclass(summary: MulticlassSummary, _: Report) -> Opening:
    auc, weakest = summary.roc_auc, summary.table.sort("roc_auc", maintain_order=True).row(0, named=True)
    noun, plural = ("class", "classes") if summary.task == "multiclass" else ("label", "labels")
    finding = (
        f"On average over {len(summary.table):,} {plural}, the model ranks a row of the {noun} ahead of another in "
        f"{numbers.percent(auc.value)} of pairs. {_against_chance(auc)}"
    )
    support = (
        f"That share is the macro average of the ROC AUC, {numbers.with_interval(auc)}. The weakest {noun} is "
        f"{quoted(weakest['class'])}, at {numbers.figure(weakest['roc_auc'])}."
    )
    evaluated, *rest = describe(summary)
    return _opening(f"{summary.task.title()} evaluation", finding, support, [evaluated], rest)


@opening.register
def _breakdown(summary: BreakdownSummary, report: Report) -> Opening:
    finding, support = "No segment has both classes, so none can be judged.", ""
    if (mean := summary.mean) is not None:
        average, least, most = map(numbers.percent, (mean.value, summary.lowest, summary.highest))
        finding = (
            f"Within a segment, the model ranks a positive ahead of a negative in {average} of pairs on average, "
            f"from {least} in the weakest to {most} in the strongest."
        )
        support = f"That average is the grouped AUC, {numbers.with_interval(mean)}."
    rest: Document = [part for part in describe(summary) if not isinstance(part, Heading)]
    return _opening("Evaluation by segment", finding, support, describe(report.subject), rest)


@opening.register
def _monitor(summary: MonitorSummary, report: Report) -> Opening:
    whole = monitor.finding(summary)
    finding, _stop, support = whole.partition(". ")
    parts = [part for part in (*describe(report.subject), *describe(summary)) if part != whole]
    evaluated = Facts([item for part in parts if isinstance(part, Facts) for item in part.items])
    rest: Document = [part for part in parts if not isinstance(part, Facts)]
    return _opening("Evaluation over time", finding.removesuffix(".") + ".", support, [evaluated], rest)
