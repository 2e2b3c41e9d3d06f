"""What `compare` and `gate` share: the figure that models are judged on, and their comparison."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.loading import Rows
from rocsolid.cli.options import ANALYSIS, SWITCH, InputOptions
from rocsolid.cli.values import SHARE, refuse, stated_prevalence
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs.files.names import folded

if TYPE_CHECKING:
    from rocsolid.comparison import Comparison
    from rocsolid.results.findings import Models

Baseline = Annotated[
    str | None,
    Parameter(
        group=ANALYSIS,
        metavar="COL",
        help="The scores that the others are compared with, or one of several files. By default, the first.",
    ),
]
Margin = Annotated[
    float | None,
    SHARE,
    Parameter(group=ANALYSIS, metavar="M", help="The loss, in the metric's units, that is not worse."),
]


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Metric:
    """The figure that models are judged on."""

    metric: Annotated[
        Literal["roc_auc", "average_precision", "partial_auc", "recall"] | None, Parameter(metavar="NAME")
    ] = None
    """The figure to judge on, if not the ROC AUC."""
    max_fpr: Annotated[float | None, SHARE, Parameter(metavar="RATE")] = None
    """The false positive rate up to which partial_auc runs, or within which recall is taken."""
    standardize: Annotated[bool, SWITCH] = False
    """Give partial_auc as McClish's index, 0.5 by chance and 1 at best."""

    @property
    def name(self) -> str:
        """The verb that gives the figure."""
        return self.metric or "roc_auc"

    @property
    def most(self) -> float:
        """The figure of a perfect model."""
        return self._limit if self.name == "partial_auc" and not self.standardize else 1

    @property
    def _limit(self) -> float:
        from rocsolid.inputs.options import share

        if self.max_fpr is None:
            raise InputError(f"{option('metric', self.name)} needs a false positive rate. Pass it with --max-fpr.")
        return share("max_fpr", self.max_fpr, ends=True)

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.name != "partial_auc":
            refuse("is for a partial AUC. Add --metric partial_auc.", standardize=self.standardize)
        if self.name not in ("partial_auc", "recall"):
            refuse("is for part of the curve. Add --metric recall or --metric partial_auc.", max_fpr=self.max_fpr)
        elif self._limit == 0 and self.name == "partial_auc":
            raise InputError("--max-fpr 0 leaves no area. Pass a rate above 0.")

    def check_within(self, by: Sequence[str]) -> None:
        """Refuses segments, unless the figure is one that is averaged over them."""
        if self.name != "roc_auc":
            refuse(f"gives only the ROC AUC within segments. Leave out it or {option('metric', self.name)}.", by=by)

    def of(self, result: Any, **keywords: Any) -> Any:
        """The estimate of an evaluation, or the test of a comparison."""
        if self.name == "partial_auc":
            return result.partial_auc(fpr=(0, self._limit), standardize=self.standardize, **keywords)
        if self.name != "recall":
            return getattr(result, self.name)(**keywords)
        if isinstance(result, rocsolid.Evaluation):
            point = result.at(max_fpr=self._limit, **keywords)
            remarks = (*point.recall.remarks, *point.remarks)
            return replace(point.recall, name=f"Recall at FPR {self._limit:g}", remarks=remarks)
        return result.recall(max_fpr=self._limit, **keywords)


@contextmanager
def opened(files: Sequence[str], options: InputOptions, baseline: str | None, by: Sequence[str]) -> Iterator[Rows]:
    """The rows to compare. In one file, a baseline that is not among the scores is read with them."""
    if baseline is not None and len(files) == 1 and folded(baseline) not in map(folded, options.score):
        if not options.score:
            raise InputError(f"Name the scores to compare with {quoted(baseline)} in --score.")
        options = replace(options, score=(baseline, *options.score))
    with options.open(files, by=by) as predictions:
        yield Rows(predictions, options)


def comparison_of(rows: Rows, files: Sequence[str], baseline: str | None) -> "Comparison":
    """The rows' models, compared."""
    options, predictions = rows.options, rows.predictions
    if len(rows.scores) < 2:
        raise InputError(
            f"A comparison takes two or more models, and got only {quoted(rows.scores[0])}. "
            "Repeat --score, or give a file for each model and --id."
        )
    if baseline is not None and len(files) == len(rows.scores) and baseline in files:
        baseline = rows.scores[files.index(baseline)]
    elif baseline is not None:
        baseline, *others = options.scores_named("baseline", baseline, rows.scores)
        refuse(f"fits several models. Pass one name, such as {quoted(baseline)}.", baseline=bool(others))
    directions, prevalence = options.directions(predictions), stated_prevalence(options.prevalence)
    data = rows.whole("A comparison")
    keywords = rows.keywords(direction=directions, prevalence=prevalence)
    return rocsolid.compare(rows.labels, rows.scores, data=data, baseline=baseline, **keywords)


def models_of(comparison: "Comparison") -> "Models":
    """What was compared."""
    from rocsolid.results.findings import Models

    return Models(comparison.baseline, comparison.paired, {name: comparison[name]._subject for name in comparison})
