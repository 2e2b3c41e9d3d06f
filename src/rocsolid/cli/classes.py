"""The options of `eval` that make the score columns one multiclass model."""

import csv
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import Rows
from rocsolid.cli.parameters import CLASSES, SWITCH
from rocsolid.cli.values import given, refuse
from rocsolid.errors import InputError
from rocsolid.inputs.options import written_number

if TYPE_CHECKING:
    import polars as pl

    from rocsolid.multiclass.evaluation import MulticlassEvaluation
    from rocsolid.multiclass.result import MulticlassSummary


@Parameter(name="*", group=CLASSES)
@dataclass(frozen=True, kw_only=True)
class Classes:
    """Whose score each column is."""

    classes: Annotated[str | None, Parameter(metavar="A,B,C", allow_leading_hyphen=True)] = None
    """The class of each --score, in order. --prevalence then lists a share for each."""
    softmax: Annotated[bool, SWITCH] = False
    """The scores are logits: rank their softmax."""
    strategy: Literal["ovr", "ovo"] | None = None
    """Each class against the rest, as by default, or against each other class."""
    average: Literal["macro", "weighted", "micro"] | None = None
    """How the classes are averaged, by default macro."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.classes is None:
            refuse("is for a multiclass model. Name the class of each --score with --classes.", **given(self))

    def evaluation(self, rows: Rows) -> "MulticlassEvaluation":
        """The rows' evaluation as one model."""
        names, stated = next(csv.reader([self.classes or ""], skipinitialspace=True), []), rows.options.prevalence
        if len(names) != len(rows.scores):
            raise InputError(
                f"--classes names {len(names):,} and --score {len(rows.scores):,}. "
                "Repeat --score for each class, in the order of --classes."
            )
        direction, *others = set(rows.options.directions(rows.predictions).values())
        if others:
            raise InputError("The scores of one multiclass model have one direction. Pass --direction with no column.")
        data = rows.whole("--classes", counts=8)  # One for each average and the table.
        keywords = rows.keywords()
        del keywords["positive"]
        return rocsolid.evaluate_multiclass(
            rows.labels,
            rows.scores,
            data=data,
            classes=_as_in(data[rows.labels], names),
            softmax=self.softmax,
            direction=direction,
            prevalence=None if stated is None else [written_number("prevalence", share) for share in stated.split(",")],
            **keywords,
        )

    def summary(self, evaluation: "MulticlassEvaluation", intervals: Intervals) -> "MulticlassSummary":
        """The summary or, where an average or a method was asked for, the same with only that average."""
        summary = evaluation.summary(confidence_level=intervals.confidence_level)
        if self.strategy is None and self.average is None and intervals.method == "auto":
            return summary
        average = self.average or "macro"
        return replace(
            summary,
            roc_auc=evaluation.roc_auc(strategy=self.strategy or "ovr", average=average, **intervals.keywords),
            average_precision=evaluation.average_precision(average=average, **intervals.keywords),
            other_averages=(),
        )


def _as_in(labels: "pl.Series", names: list[str]) -> list[object]:
    """Each class as the labels spell it, since `Cat` and `cat` are one label in a file."""
    from rocsolid.files.cells.labels import meaning

    spellings = {meaning(label): label for label in labels.unique().drop_nulls()}
    return [spellings.get(meaning(name), name) for name in names]
