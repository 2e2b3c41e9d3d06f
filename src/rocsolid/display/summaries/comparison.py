"""A comparison of models in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Table, mid_sentence
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.breakdown import segment_name
from rocsolid.display.summaries.estimate import remarks
from rocsolid.display.summaries.evaluation import facts
from rocsolid.errors import quoted, verb
from rocsolid.results.breakdown import SEGMENTS_SHOWN
from rocsolid.results.comparison import Compared, ComparisonSummary, Difference, Models, SegmentComparisonSummary

_VERDICTS = {
    "better": "{models} better than {baseline}.",
    "not worse": "{models} not worse than {baseline}{margin}.",
    "worse": "{models} worse than {baseline}{margin}.",
    "inconclusive": "The data cannot tell whether {models} {or_better}worse than {baseline}{margin}.",
}


def _difference_cells(value: float | None, low: float | None, high: float | None, pvalue: float | None) -> list[str]:
    return [numbers.signed(value), numbers.span(low, high, numbers.signed), numbers.pvalue(pvalue)]


def _figures(compared: Compared) -> Table:
    """A row for each model: its figure and, for a candidate, its difference from the baseline."""
    is_adjusted, interval = len(compared.differences) > 1, numbers.interval(compared.confidence_level)
    header = ["Model", "Verdict", "Value", "Difference", interval, "Holm p" if is_adjusted else "p"]

    def row(name: object) -> list[str]:
        value, own = numbers.figure(compared.estimates[name].value), compared.differences.get(name)
        if own is None:
            return [str(name), "baseline", value, "", "", ""]
        return [str(name), own.verdict, value, *_difference_cells(own.value, own.low, own.high, own.adjusted_pvalue)]

    return Table(header, [row(name) for name in compared.estimates], text_columns=2)


def verdicts(compared: Compared) -> str:
    """A sentence for each verdict, on the candidates that have it."""
    baseline, margin = quoted(compared.baseline), f" by more than {compared.margin:g}" * (compared.margin > 0)
    sentences, or_better = [], "better or " * (compared.margin == 0)
    for verdict, wording in _VERDICTS.items():
        if names := [quoted(name) for name, own in compared.differences.items() if own.verdict == verdict]:
            models = " and ".join(names) if len(names) < 3 else f"{len(names)} models"
            models += " are" if names[1:] else " is"
            sentences.append(wording.format(models=models, baseline=baseline, margin=margin, or_better=or_better))
    return " ".join(sentences)


def _finding(compared: Compared) -> str:
    """The verdict on a single candidate, or how the table allows for several."""
    if len(compared.differences) == 1:
        return verdicts(compared)
    against = f" The margin is {compared.margin:g}." * (compared.margin > 0)
    return (
        f"The intervals and p-values allow for {len(compared.differences)} candidates.{against} "
        f"The test that all models are equal has p-value {numbers.pvalue(compared.overall.pvalue)}."
    )


def _cautions(*results: Compared) -> Document:
    """What could make the verdicts mislead."""
    found = [remark for compared in results for remark in compared.remarks]
    for compared in results:
        of_all = set.intersection(*(set(own.remarks) for own in compared.estimates.values()))
        for name, own in compared.estimates.items():
            found += [text if text in of_all else f"{quoted(name)}: {text}" for text in own.remarks]
    return remarks(found)


def _section(compared: Compared) -> Document:
    """One figure's comparison, without its remarks."""
    return [Heading(compared.name), _figures(compared), _finding(compared)]


def subjects(summary: Models) -> Facts | Table:
    """What was compared: the rows that the models share, or each one's own."""
    lower = [quoted(name) for name, subject in summary.models.items() if subject.direction == "lower"]
    if summary.paired:
        direction = "higher scores mean positive" + f", but lower ones for {', '.join(lower)}" * bool(lower)
        direction = "lower scores mean positive" if len(lower) == len(summary.models) else direction
        shared = facts(summary.models[summary.baseline]).items
        return Facts([(name, direction if name == "Direction" else text) for name, text in shared])
    header = ["Sample", "Positive class", "Direction", "Positives", "Negatives", "Dropped", "Prevalence"]
    rows = [
        [
            *(str(name), quoted(own.positive), own.direction),
            *(f"{size:,}" for size in (own.n_positive, own.n_negative, own.n_dropped)),
            numbers.percent(own.prevalence),
        ]
        for name, own in summary.models.items()
    ]
    return Table(header, rows, text_columns=3)


@describes.register
def _difference(own: Difference) -> Document:
    interval = f"{numbers.interval(own.confidence_level)} {numbers.span(own.low, own.high, numbers.signed)}"
    adjusted = f", adjusted {numbers.pvalue(own.adjusted_pvalue)}" * (own.adjusted_pvalue != own.pvalue)
    test = f"p-value {numbers.pvalue(own.pvalue)}{adjusted}"
    return [f"{own.name}: {numbers.signed(own.value)} ({interval}), {test}: {own.verdict}", *remarks(own.remarks)]


@describes.register
def _compared(compared: Compared) -> Document:
    return [*_section(compared), *_cautions(compared)]


@describes.register
def _models(models: Models) -> Document:
    return [subjects(models)]


@describes.register
def _summary(summary: ComparisonSummary) -> Document:
    both = (summary.roc_auc, summary.average_precision)
    return [subjects(summary), *_section(both[0]), *_section(both[1]), *_cautions(*both)]


def _segment_table(summary: SegmentComparisonSummary) -> Table:
    interval = numbers.interval(summary.confidence_level)
    header = ["Segment", "Model", "Positives", "Negatives", "Baseline", "Candidate", "Difference", interval, "Holm p"]
    rows = [
        [
            *(segment_name(row["segment"]), row["model"]),
            *(f"{row[column]:,}" for column in ("n_positive", "n_negative")),
            *(numbers.figure(row[column]) for column in (f"baseline_{summary.metric}", summary.metric)),
            *_difference_cells(row["difference"], row["low"], row["high"], row["adjusted_pvalue"]),
        ]
        for row in summary.segments.head(SEGMENTS_SHOWN).iter_rows(named=True)
    ]
    return Table(header, rows, text_columns=2)


@describes.register
def _segments(summary: SegmentComparisonSummary) -> Document:
    hidden = len(summary.segments) - SEGMENTS_SHOWN
    reading = (
        f"{verb('table')} has {numbers.counted(hidden, 'more row')}. " * (hidden > 0)
        + f"The figure is the {mid_sentence(summary.name)}. "
        + "The intervals and p-values allow for the number of rows in the table. "
        + f"Segments with both classes: {summary.n_groups_used:,} of {summary.n_groups:,}."
    )
    return [_segment_table(summary), reading, *([] if summary.mean is None else _compared(summary.mean))]
