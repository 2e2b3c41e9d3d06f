"""A comparison of models in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import remarks
from rocsolid.display.summaries.evaluation import facts
from rocsolid.errors import option, quoted, verb
from rocsolid.results.breakdown import SEGMENTS_SHOWN
from rocsolid.results.comparison import Compared, ComparisonSummary, Difference, SegmentComparisonSummary


def signed(value: float | None) -> str:
    """A difference, with its sign."""
    return "+" * (value is not None and value > 0) + numbers.figure(value)


def _span(low: float | None, high: float | None) -> str:
    return numbers.UNKNOWN if low is None or high is None else f"{signed(low)} to {signed(high)}"


def figures(compared: Compared) -> Table:
    """A row for each model: its figure and, for a candidate, its difference from the baseline."""
    is_adjusted, level = len(compared.differences) > 1, numbers.level(compared.confidence_level)
    header = ["Model", "Verdict", "Value", "Difference", f"{level} interval", "Holm p" if is_adjusted else "p"]

    def row(name: object) -> list[str]:
        value, own = numbers.figure(compared.estimates[name].value), compared.differences.get(name)
        if own is None:
            return [str(name), "baseline", value, "", "", ""]
        pvalue = numbers.pvalue(own.adjusted_pvalue)
        return [str(name), own.verdict, value, signed(own.value), _span(own.low, own.high), pvalue]

    return Table(header, [row(name) for name in compared.estimates], text_columns=2)


def finding(compared: Compared) -> str:
    """The verdict on a single candidate in a sentence, or how the table allows for several."""
    baseline, margin = quoted(compared.baseline), f" by more than {compared.margin:g}" * (compared.margin > 0)
    if len(compared.differences) > 1:
        against = f" The margin is {compared.margin:g}." * (compared.margin > 0)
        return (
            f"The intervals and p-values allow for {len(compared.differences)} candidates.{against} "
            f"The test that all models are equal has p-value {numbers.pvalue(compared.overall.pvalue)}."
        )
    ((name, difference),) = compared.differences.items()
    return {
        "better": f"{quoted(name)} is better than {baseline}.",
        "not worse": f"{quoted(name)} is not worse than {baseline}{margin}.",
        "worse": f"{quoted(name)} is worse than {baseline}{margin}.",
        "inconclusive": f"The data cannot tell whether {quoted(name)} is worse than {baseline}{margin}.",
    }[difference.verdict]


def cautions(*results: Compared) -> Document:
    """What could make the verdicts mislead."""
    found = [remark for compared in results for remark in compared.remarks]
    for compared in results:
        of_all = set.intersection(*(set(own.remarks) for own in compared.estimates.values()))
        for name, own in compared.estimates.items():
            found += [text if text in of_all else f"{quoted(name)}: {text}" for text in own.remarks]
    return remarks(found)


def section(compared: Compared) -> Document:
    """One figure's comparison, without its remarks."""
    return [Heading(compared.name), figures(compared), finding(compared)]


def _subjects(summary: ComparisonSummary) -> Facts | Table:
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


def _backwards(summary: ComparisonSummary) -> Document:
    return remarks(
        f"The AUC of {quoted(name)} is below 0.5 beyond doubt. Check the positive class and its {option('direction')}."
        for name, own in summary.roc_auc.estimates.items()
        if own.high is not None and own.high < 0.5
    )


@describes.register
def _difference(own: Difference) -> Document:
    interval = f"{numbers.level(own.confidence_level)} interval {_span(own.low, own.high)}"
    adjusted = f", adjusted {numbers.pvalue(own.adjusted_pvalue)}" * (own.adjusted_pvalue != own.pvalue)
    test = f"p-value {numbers.pvalue(own.pvalue)}{adjusted}"
    return [f"{own.name}: {signed(own.value)} ({interval}), {test}: {own.verdict}", *remarks(own.remarks)]


@describes.register
def _compared(compared: Compared) -> Document:
    return [*section(compared), *cautions(compared)]


@describes.register
def _summary(summary: ComparisonSummary) -> Document:
    both = (summary.roc_auc, summary.average_precision)
    return [_subjects(summary), *section(both[0]), *section(both[1]), *_backwards(summary), *cautions(*both)]


def _segment_table(summary: SegmentComparisonSummary) -> Table:
    interval = f"{numbers.level(summary.confidence_level)} interval"
    header = ["Segment", "Model", "Positives", "Negatives", "Baseline", summary.name, "Difference", interval, "Holm p"]
    rows = [
        [
            *(str(row[column]) for column in ("segment", "model")),
            *(f"{row[column]:,}" for column in ("n_positive", "n_negative")),
            *(numbers.figure(row[column]) for column in (f"baseline_{summary.metric}", summary.metric)),
            *(signed(row["difference"]), _span(row["low"], row["high"]), numbers.pvalue(row["adjusted_pvalue"])),
        ]
        for row in summary.segments.head(SEGMENTS_SHOWN).iter_rows(named=True)
    ]
    return Table(header, rows, text_columns=2)


@describes.register
def _segments(summary: SegmentComparisonSummary) -> Document:
    hidden = len(summary.segments) - SEGMENTS_SHOWN
    reading = (
        f"{verb('table')} has {numbers.counted(hidden, 'more row')}. " * (hidden > 0)
        + "The intervals and p-values allow for the number of rows in the table. "
        + f"Segments with both classes: {summary.n_groups_used:,} of {summary.n_groups:,}."
    )
    return [_segment_table(summary), reading, *([] if summary.mean is None else _compared(summary.mean))]
