"""A multiclass or multilabel evaluation in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import estimate_table, remarks
from rocsolid.display.summaries.evaluation import row_facts
from rocsolid.errors import option, quoted, verb
from rocsolid.results.multiclass import MulticlassSummary, weakest

_CLASSES_SHOWN = 20


def _facts(summary: MulticlassSummary) -> Facts:
    """What was evaluated."""
    among = "" if summary.labels is None else f" in {quoted(summary.labels)}"
    scores = "after a softmax" if summary.softmax else "as given"
    items = [
        ("Rows", f"{summary.n_rows:,}" + ", weighted" * summary.is_weighted),
        ("Classes" if summary.task == "multiclass" else "Labels", f"{len(summary.table):,}{among}"),
        ("Direction", f"{summary.direction} scores mean positive, ranked {scores}"),
    ]
    if summary.is_prevalence_stated:
        items.append(("Prevalence", "as stated, in place of the sample's"))
    if summary.task == "multiclass" or not summary.n_dropped_cells:
        return Facts([*items, *row_facts(summary.n_clusters, summary.n_dropped)])
    whole = f", including {numbers.counted(summary.n_dropped, 'whole row')}" if summary.n_dropped else ""
    dropped = f"{numbers.counted(summary.n_dropped_cells, 'cell')} with a missing value{whole}"
    return Facts([*items, *row_facts(summary.n_clusters, 0), ("Dropped", dropped)])


def _figures(summary: MulticlassSummary) -> Table:
    """The averages, those of one metric together."""
    averages = [summary.roc_auc, summary.average_precision, *summary.other_averages]
    averages.sort(key=lambda average: not average.name.startswith("ROC"))
    return estimate_table(averages)


def _classes(summary: MulticlassSummary) -> Document:
    """Each class against the rest or, of many, those with the lowest AUC."""
    table, interval = weakest(summary.table, _CLASSES_SHOWN), numbers.interval(summary.roc_auc.confidence_level)
    header = ["Class" if summary.task == "multiclass" else "Label", "Positives", "Prevalence"]
    rows = [
        [
            str(row["class"]),
            f"{row['n_positive']:,}",
            numbers.percent(row["prevalence"]),
            numbers.figure(row["roc_auc"]),
            numbers.span(row["low"], row["high"]),
            numbers.figure(row["average_precision"]),
        ]
        for row in table.iter_rows(named=True)
    ]
    shown = Table([*header, "ROC AUC", interval, "Average precision"], rows)
    if len(table) == len(summary.table):
        return [shown]
    return [
        shown,
        f"These are the {len(table)} of {len(summary.table):,} with the lowest AUC. {verb('table')} has all.",
    ]


def _cautions(summary: MulticlassSummary) -> Document:
    """What could make the figures mislead."""
    found = [*summary.remarks, *summary.roc_auc.remarks]
    backwards = summary.table.filter(summary.table["high"] < 0.5)["class"]
    if len(backwards):
        others = f" and {len(backwards) - 1:,} more" * (len(backwards) > 1)
        found.append(
            f"The AUC of {quoted(backwards[0])}{others} is below 0.5 beyond doubt. Check the order of the score "
            f"columns, and {option('direction')}."
        )
    return remarks(found)


@describes.register
def _summary(summary: MulticlassSummary) -> Document:
    return [_facts(summary), _figures(summary), *_classes(summary), *_cautions(summary)]
