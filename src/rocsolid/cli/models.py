"""What `compare` and `gate` share: the figure that models are judged on, and their comparison."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.options import InputOptions
from rocsolid.cli.parameters import ANALYSIS, SHARE, SWITCH
from rocsolid.cli.values import given, refuse
from rocsolid.errors import InputError, quoted
from rocsolid.files.names import folded
from rocsolid.measures.metric import Metric
from rocsolid.measures.names import metric_with_options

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
class MetricOptions:
    """The figure that models are judged on."""

    metric: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The metric to judge on, such as eer or recall@max_fpr=1%, if not the ROC AUC."""
    max_fpr: Annotated[float | None, SHARE, Parameter(metavar="RATE")] = None
    """The false positive rate up to which partial_auc runs, or within which recall is taken."""
    standardize: Annotated[bool, SWITCH] = False
    """Give partial_auc as McClish's index, 0.5 by chance and 1 at best."""

    @property
    def chosen(self) -> Metric:
        """The metric that the options name."""
        return metric_with_options(**given(self))

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        metric_with_options(**given(self))


@contextmanager
def opened(files: Sequence[str], options: InputOptions, baseline: str | None, **columns: Any) -> Iterator[LoadedRows]:
    """The rows to compare. In one file, a baseline that is not among the scores is read with them."""
    if baseline is not None and len(files) == 1 and folded(baseline) not in map(folded, options.score):
        if not options.score:
            raise InputError(f"Name the scores to compare with {quoted(baseline)} in --score.")
        predicted = (f"{score or ''}={column or 'none'}" for score, column in options.predicted_by_score().items())
        options = replace(options, score=(baseline, *options.score), predicted=tuple(predicted))
    with options.open(files, **columns) as predictions:
        yield LoadedRows(predictions, options)


def compared(rows: LoadedRows, files: Sequence[str], baseline: str | None) -> dict[str, Any]:
    """Returns the keywords of a comparison that say which models it is of."""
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
    return {"scores": rows.scores, "baseline": baseline, "direction": options.directions(predictions)}
