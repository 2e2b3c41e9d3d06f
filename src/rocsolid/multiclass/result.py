"""The records of a multiclass or multilabel evaluation, with their text and charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocsolid.curves.readings import note_on, reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest, LegendFigure
from rocsolid.display.document import Document, Heading, Table, mid_sentence, remarks
from rocsolid.display.result import Opening, Result, plain
from rocsolid.errors import method_name, quoted
from rocsolid.inference.result import Estimate, estimate_table, methods_by_default, methods_on, sentence, with_interval
from rocsolid.multiclass.remarks import on_backward_classes
from rocsolid.multiclass.subject import MulticlassSubject
from rocsolid.overview.summary import against_chance
from rocsolid.subject import AREAS

if TYPE_CHECKING:
    import polars as pl


_CLASSES_IN_TEXT, _CLASSES_IN_CHART = 20, 30


def weakest(
    classes: "pl.DataFrame", column: str, title: str, better: str | None, most: int
) -> tuple[list[dict[str, Any]], str | None]:
    """Returns the rows of a table of classes or, of more than `most`, the weakest by one metric and a note on that.

    Each row has its position in the table as `index`.
    """
    table, is_lower_better = classes.with_row_index(), better == "lower"
    if len(table) > most:
        table = table.sort(table[column], descending=is_lower_better, maintain_order=True)
    rows, which = table.head(most).to_dicts(), "highest" if is_lower_better else "lowest"
    return rows, note_on(f"The {{}} with the {which} {mid_sentence(title)}", len(rows), len(table))


@dataclass(frozen=True, repr=False, kw_only=True)
class Averaged(Estimate):
    """An estimate that is an average over classes or labels."""

    strategy: str
    """`ovr` for each class against the rest, or `ovo` for each against each other."""
    average: str
    """`macro`, `weighted` or `micro`."""


@dataclass(frozen=True, repr=False, eq=False)
class ByClass(Result):
    """One metric for each class or label, and its average."""

    name: str
    """The title of the metric."""
    noun: str
    """What a row is of: a `class` or a `label`."""
    estimate: Averaged
    table: "pl.DataFrame"
    """A row for each class, in column order, with the metric under its name and its interval in `low` and `high`."""

    def weakest(self, most: int) -> tuple[list[dict[str, Any]], str | None]:
        """Returns the `weakest` rows of the table, and the note on them."""
        return weakest(self.table, str(self.estimate.metric), self.name, self.estimate.better, most)

    def rows(self, others: Sequence[tuple[str, str]] = ()) -> Document:
        """Returns the weakest classes as a table. `others` are further columns, each with its heading."""
        shown, note = self.weakest(_CLASSES_IN_TEXT)
        interval = numbers.interval(self.estimate.confidence_level)
        header = [self.noun.title(), "Positives", "Prevalence", self.name, interval, *(title for _, title in others)]
        rows = [
            [
                str(row["class"]),
                f"{row['n_positive']:,}",
                numbers.percent(row["prevalence"]),
                numbers.figure(row[str(self.estimate.metric)]),
                numbers.span(row["low"], row["high"]),
                *(numbers.figure(row[column]) for column, _ in others),
            ]
            for row in shown
        ]
        return [Table(header, rows), *([] if note is None else [f"{note} are shown. {method_name('table')} has all."])]

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields of the average as strict JSON, with the classes under `table`."""
        return self.estimate.to_dict() | {"table": plain(self.table)}

    def lead(self) -> str:
        """Returns the average in a sentence."""
        return sentence(self.estimate)

    def methods(self) -> list[str]:
        """Says how the interval of the average was made."""
        return self.estimate.methods()

    def describe(self) -> Document:
        """Returns the average and the weakest classes."""
        return [Heading(f"{self.name} by {self.noun}"), self.lead(), *self.rows(), *remarks(self.estimate.remarks)]

    def charts(self) -> list[Chart]:
        """Returns the weakest classes beside their average."""
        (shown, note), mean = self.weakest(_CLASSES_IN_CHART), self.estimate
        rows = [LegendFigure(str(row["class"]), row[str(mean.metric)], row["low"], row["high"]) for row in shown]
        overall = reading(mean, f"{mean.average.title()} average")
        return [Forest(self.name, rows, mean.confidence_level, overall, note=note)]


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassSummary(MulticlassSubject):
    """The main figures of a multiclass or multilabel evaluation."""

    roc_auc: Averaged
    """The one-vs-rest macro average, as is `average_precision`."""
    average_precision: Averaged
    other_averages: tuple[Averaged, ...]
    table: "pl.DataFrame"
    """A row for each class or label, in column order."""
    remarks: tuple[str, ...]

    def methods(self) -> list[str]:
        """Names the averages and their intervals."""
        averages = methods_on([self.roc_auc, self.average_precision, *self.other_averages], "the averages of both")
        return [AREAS, *averages, *methods_by_default(f"each {self.noun}", self.roc_auc.confidence_level)]

    @property
    def by_class(self) -> ByClass:
        """The AUC of each class or label."""
        return ByClass("ROC AUC", self.noun, self.roc_auc, self.table)

    def describe(self) -> Document:
        """Returns what was evaluated, the averages, and the weakest classes."""
        averages = [self.roc_auc, self.average_precision, *self.other_averages]
        averages.sort(key=lambda average: average.metric != self.roc_auc.metric)
        classes = self.by_class.rows([("average_precision", "Average precision")])
        cautions = remarks([*self.remarks, *self.roc_auc.remarks, *on_backward_classes(self.table)])
        return [*super().describe(), estimate_table(averages), *classes, *cautions]

    def charts(self) -> list[Chart]:
        """Returns the AUCs of the weakest classes."""
        return self.by_class.charts()

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        auc, ((weakest,), _) = self.roc_auc, self.by_class.weakest(1)
        finding = (
            f"On average over {self.n_classes:,} {self.plural}, the model ranks a row of the {self.noun} ahead of "
            f"another in {numbers.percent(auc.value)} of pairs. {against_chance(auc)}"
        )
        support = (
            f"That share is the {auc.average} average of the ROC AUC, {with_interval(auc)}. The weakest {self.noun} is "
            f"{quoted(weakest['class'])}, at {numbers.figure(weakest['roc_auc'])}."
        )
        evaluated, *rest = self.describe()
        return Opening.of(f"{self.task.title()} evaluation", finding, support, [evaluated], rest)
