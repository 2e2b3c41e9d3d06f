"""The records of a multiclass or multilabel evaluation, with their text and chart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rocsolid.curves.readings import METRICS, note_on, reading, reading_in
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Document, Facts, Table, remarks
from rocsolid.display.result import Opening, Result
from rocsolid.errors import option, quoted, verb
from rocsolid.inference.result import Estimate, estimate_table, with_interval
from rocsolid.overview.summary import against_chance
from rocsolid.segments.result import SEGMENTS_SHOWN
from rocsolid.subject import methods_on_areas, methods_on_design, methods_on_dropped, row_facts

if TYPE_CHECKING:
    import polars as pl


_CLASSES_SHOWN = 20


def weakest(classes: "pl.DataFrame", most: int) -> "pl.DataFrame":
    """A table of classes or, if it has more than `most`, those with the lowest AUC from the lowest up."""
    return classes if len(classes) <= most else classes.sort("roc_auc", maintain_order=True).head(most)


@dataclass(frozen=True, repr=False, kw_only=True)
class Averaged(Estimate):
    """An estimate that is an average over classes or labels."""

    strategy: str
    """`ovr` for each against the rest, or `ovo` for each against each other."""
    average: str
    """`macro`, `weighted` or `micro`."""


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassSummary(Result):
    """The main figures of a multiclass or multilabel evaluation."""

    task: Literal["multiclass", "multilabel"]
    labels: str | None
    """The name of the column of classes, if it has one."""
    direction: str
    softmax: bool
    n_rows: int
    n_dropped: int
    """The rows left out of every column for a missing value."""
    n_dropped_cells: int
    """The cells left out for a missing value, those of the dropped rows among them."""
    n_clusters: int | None
    is_weighted: bool
    is_prevalence_stated: bool
    roc_auc: Averaged
    """The one-vs-rest macro average, as is `average_precision`."""
    average_precision: Averaged
    other_averages: tuple[Averaged, ...]
    table: "pl.DataFrame"
    """A row for each class or label, in column order."""
    remarks: tuple[str, ...]

    def describe(self) -> Document:
        """What was evaluated, the averages, and the weakest classes."""
        return [_facts(self), _figures(self), *_classes(self), *_cautions(self)]

    def charts(self) -> list[Chart]:
        """The AUCs of the weakest classes."""
        return [class_forest(self.table, self.roc_auc)]

    def general_methods(self) -> Iterator[str]:
        """How the methods paragraph of a report on these rows starts."""
        yield from methods_on_areas(self.roc_auc.confidence_level)
        yield from methods_on_dropped(self.n_dropped)
        if self.n_dropped_cells > self.n_dropped * len(self.table):
            cells = numbers.counted(self.n_dropped_cells, "cell")
            yield f"Each label was evaluated on the observations for which it was known, which left out {cells} in all."
        yield from methods_on_design(self.is_weighted, self.n_clusters)
        if self.is_prevalence_stated:
            yield "Classes were reweighted to their stated shares of the population."

    def methods(self) -> list[str]:
        """How the classes were ranked."""
        return [f"Each class was ranked against the rest{' after a softmax' * self.softmax}, and the classes averaged."]

    def opening(self, subject: Result) -> Opening:
        """The first screen of a report on this result."""
        auc, weakest = self.roc_auc, self.table.sort("roc_auc", maintain_order=True).row(0, named=True)
        noun, plural = ("class", "classes") if self.task == "multiclass" else ("label", "labels")
        finding = (
            f"On average over {len(self.table):,} {plural}, the model ranks a row of the {noun} ahead of another in "
            f"{numbers.percent(auc.value)} of pairs. {against_chance(auc)}"
        )
        support = (
            f"That share is the macro average of the ROC AUC, {with_interval(auc)}. The weakest {noun} is "
            f"{quoted(weakest['class'])}, at {numbers.figure(weakest['roc_auc'])}."
        )
        evaluated, *rest = self.describe()
        return Opening.of(f"{self.task.title()} evaluation", finding, support, [evaluated], rest)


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


def class_forest(table: "pl.DataFrame", mean: Estimate, metric: str = "roc_auc") -> Forest:
    """The weakest classes, beside their mean."""
    rows = [reading_in(row, metric, row["class"]) for row in weakest(table, SEGMENTS_SHOWN).to_dicts()]
    note = note_on("The {} with the lowest AUC", len(rows), len(table))
    return Forest(METRICS[metric], rows, mean.confidence_level, reading(mean, "Macro average"), note=note)
