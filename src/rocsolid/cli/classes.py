"""The options that make several score columns one multiclass or multilabel model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import LoadedRows, as_in
from rocsolid.cli.options import InputOptions, items_of
from rocsolid.cli.parameters import CLASSES, SWITCH
from rocsolid.cli.segments import SegmentOptions
from rocsolid.cli.values import given, refuse
from rocsolid.display.findings import Findings
from rocsolid.errors import InputError, quoted
from rocsolid.files.request import Role
from rocsolid.inputs.options import written_number

if TYPE_CHECKING:
    import polars as pl

    from rocsolid.multiclass.comparison import MulticlassComparison
    from rocsolid.multiclass.evaluation import MulticlassEvaluation
    from rocsolid.multiclass.result import MulticlassSummary

FOR_TWO_CLASSES = "is for two classes, and does not go with --classes or several --label. Leave out one of them."


@Parameter(name="*", group=CLASSES)
@dataclass(frozen=True, kw_only=True)
class ClassOptions:
    """These options say which class each score column is for, and how the classes are averaged."""

    classes: Annotated[str | None, Parameter(metavar="A,B,C", allow_leading_hyphen=True)] = None
    """The class of each --score, in order. --prevalence then lists a share for each."""
    softmax: Annotated[bool, SWITCH] = False
    """The scores are logits: rank their softmax."""
    strategy: Literal["ovr", "ovo"] | None = None
    """Each class against the rest, as by default, or against each other class."""
    average: Literal["macro", "weighted", "micro"] | None = None
    """How the classes are averaged, by default macro."""
    labels: Annotated[tuple[str, ...], Parameter(parse=False)] = ()
    """The columns of --label, if there are several."""

    def beside(self, options: InputOptions) -> "ClassOptions":
        """Notes whether the model is multilabel, which it is if --label is repeated."""
        return replace(self, labels=options.label if len(options.label) > 1 else ())

    @property
    def are_several(self) -> bool:
        """Whether a model has a score column for each class or label."""
        return self.classes is not None or bool(self.labels)

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.labels:
            why = "is for classes in one column, and --label names several. Leave it out."
            refuse(why, classes=self.classes, softmax=self.softmax, strategy=self.strategy)
        elif self.classes is None:
            refuse("is for a multiclass model. Name the class of each --score with --classes.", **given(self))

    def check_comparison(self, segments: SegmentOptions) -> None:
        """Refuses what a comparison of multiclass models does not take."""
        if self.are_several:
            refuse("does not go with a comparison of averages. Pass it to eval for each model.", by=segments.by)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that choose an average, where any were passed."""
        return {name: value for name, value in given(self).items() if name in ("strategy", "average")}

    @property
    def _names(self) -> list[str]:
        return list(self.labels) or items_of(self.classes or "")

    @property
    def _flag(self) -> str:
        return "--label" if self.labels else "--classes"

    def arguments(self, rows: LoadedRows, data: "pl.DataFrame | None" = None) -> dict[str, Any]:
        """Reads the rows unless they are given, and returns the keywords that all multiclass analyses share."""
        options = rows.options
        positive = None if self.labels else options.positive
        refuse(FOR_TWO_CLASSES, positive=positive, predicted=options.predicted, amount=options.amount)
        direction, *others = set(options.directions(rows.predictions).values())
        if others:
            raise InputError("The scores of multiclass models have one direction. Pass --direction with no column.")
        found = rows.data() if data is None else data
        keywords = rows.keywords(data=found, direction=direction)
        if isinstance(found, LoadedRows):
            # The first rows show how the file spells its classes, and whether a score is only a decision.
            keywords["max_memory"], data = options.max_memory, next(rows.batches())
        else:
            data = found
        if options.prevalence is not None:
            keywords["prevalence"] = [written_number("prevalence", share) for share in options.prevalence.split(",")]
        if self.labels:
            return keywords | {"labels": rows.predictions.columns[Role.LABELS]}
        del keywords["positive"]
        classes = as_in(data[rows.labels], self._names)
        _refuse_decision(rows, data, classes, direction)
        return keywords | {"labels": rows.labels, "classes": classes, "softmax": self.softmax}

    def evaluation(self, rows: LoadedRows) -> "MulticlassEvaluation":
        """Evaluates the score columns as one model."""
        if len(self._names) != len(rows.scores):
            raise InputError(
                f"{self._flag} names {len(self._names):,}, and there are {len(rows.scores):,} score columns. "
                f"Repeat --score for each, in the order of {self._flag}, and give one file."
            )
        evaluate = rocsolid.evaluate_multilabel if self.labels else rocsolid.evaluate_multiclass
        return evaluate(scores=rows.scores, **self.arguments(rows))

    def comparison(self, rows: LoadedRows, files: Sequence[str], baseline: str | None) -> "MulticlassComparison":
        """Compares a model in each file or, in one file, each run of a score column for every class.

        A model goes by its file, or else by its first column.
        """
        width, scores = max(len(self._names), 1), rows.scores
        columns = [scores[start : start + width] for start in range(0, len(scores), width)]
        if len(scores) % width or len(columns) < 2 or len(files) not in (1, len(columns)):
            raise InputError(
                f"{self._flag} names {len(self._names):,}, and there are {len(scores):,} score columns. Repeat --score "
                f"for each in the order of {self._flag}, and give a file for each model or go on to the next model's."
            )
        names = files if len(files) > 1 else [own[0] for own in columns]
        models = dict(zip(names, columns, strict=True))
        compare = rocsolid.compare_multilabel if self.labels else rocsolid.compare_multiclass
        return compare(scores=models, baseline=baseline, **self.arguments(rows))

    def summary(self, evaluation: "MulticlassEvaluation", intervals: Intervals) -> "MulticlassSummary":
        """Returns the summary or, where an average or a method was asked for, the same with only that average."""
        summary = evaluation.summary(confidence_level=intervals.confidence_level)
        if not self.keywords and intervals.method == "auto":
            return summary
        return replace(
            summary,
            roc_auc=evaluation.roc_auc(**self.keywords, **intervals.keywords),
            average_precision=evaluation.average_precision(average=self.average or "macro", **intervals.keywords),
            other_averages=(),
        )

    def findings(
        self,
        model: "MulticlassEvaluation",
        rows: LoadedRows,
        metrics: Sequence[str],
        segments: SegmentOptions,
        intervals: Intervals,
    ) -> "Findings[MulticlassSummary]":
        """Gathers the main figures, each further metric by class, and the first metric by segment."""
        more: dict[str, Any] = {name: model.by_class(name, **self.keywords, **intervals.keywords) for name in metrics}
        metric, level = next(iter(metrics), "roc_auc"), intervals.confidence_level
        breakdown = segments.of(model, rows.predictions, metric=metric, confidence_level=level, **self.keywords)
        if breakdown is not None:
            more["breakdown"] = breakdown.summary(**segments.keywords)
        remarks = intervals.remarks("single classes in the main table", breakdown is not None and "the segments")
        return Findings(self.summary(model, intervals), more, remarks)


def _refuse_decision(rows: LoadedRows, data: "pl.DataFrame", classes: list[object], direction: str) -> None:
    """Refuses labels that the user did not name, if they are just the class that some model scores best."""
    if not rows.predictions.are_labels_guessed or len(classes) < 2:
        return
    import numpy as np

    labels = data[rows.labels].to_numpy()
    for start in range(0, len(rows.scores), len(classes)):
        scores = np.stack([data[name].to_numpy() for name in rows.scores[start : start + len(classes)]])
        is_beaten = scores < scores.max(axis=0) if direction == "higher" else scores > scores.min(axis=0)
        has_class = np.array([labels == name for name in classes])
        if has_class.any(axis=1).all() and not (is_beaten & has_class).any():
            raise InputError(
                f"Column {quoted(rows.labels)} is just the class with the best score, so it seems to be the model's "
                "own decision. Name the true outcomes with --label, or take them from another file with --labels-from."
            )
