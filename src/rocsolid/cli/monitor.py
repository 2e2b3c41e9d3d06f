"""`rocsolid monitor`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.exits import Exit
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import ConfidenceLevel
from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import check_outputs
from rocsolid.cli.parameters import ANALYSIS, REPEATED, SHARE
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.values import check, refuse
from rocsolid.display.findings import Findings
from rocsolid.errors import InputError
from rocsolid.files.request import Role
from rocsolid.inputs.options import written_number
from rocsolid.measures.metric import checked_margin
from rocsolid.measures.names import metric_named

if TYPE_CHECKING:
    from rocsolid.evaluation import Evaluation
    from rocsolid.monitoring.result import MonitorSummary


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Periods:
    """The periods, and what they are held to."""

    time: Annotated[str | None, Parameter(metavar="COL")] = None
    """The dates or times. Required."""
    every: Annotated[str, Parameter(metavar="LENGTH")] = "1w"
    """The length of a period, such as 1h, 1d, 1w or 1mo; or 1i if --time numbers the periods."""
    time_zone: Annotated[str | None, Parameter(metavar="ZONE")] = None
    """Whose midnight starts a day, such as Europe/Paris, for times with an offset."""
    reference: Annotated[int | None, Parameter(metavar="N")] = None
    """Hold each period to this many first ones, by default 4."""
    reference_from: Annotated[str | None, Parameter(metavar="FILE")] = None
    """Hold each period to this file, which has the same labels and scores."""
    metric: Annotated[str, Parameter(metavar="NAME")] = "roc_auc"
    """The metric to alert on, such as average_precision or recall@max_fpr=1%."""
    margin: Annotated[float, SHARE, Parameter(metavar="DROP")] = 0.0
    """Alert only on a worsening of more than this, in the metric's own units."""
    fail_on: Annotated[tuple[Literal["alert", "drift"], ...], REPEATED, Parameter(metavar="WHAT")] = ()
    """Exit with status 1 for an alert in the newest period tested, or for drift in the newest period."""
    threshold: Annotated[str | None, Parameter(metavar="T", allow_leading_hyphen=True)] = None
    """Add the outcomes of flagging at this threshold, and mark drift in the share flagged."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        from rocsolid.inputs.periods import PeriodLength

        checked_margin(self.margin, metric_named(self.metric).sides[0])
        PeriodLength.of(self.every, self.time_zone)
        if self.time is None:
            raise InputError("Name the column of dates or times with --time.")
        if self.reference_from is not None:
            refuse("does not go with --reference-from. Pass one of the two.", reference=self.reference)

    def status(self, summaries: "Sequence[MonitorSummary]") -> Exit:
        """Returns the exit status that --fail-on asks for. A monitor that could test nothing does not pass."""
        found = {"alert": any(own.is_alerting for own in summaries), "drift": any(own.is_drifting for own in summaries)}
        if any(found[what] for what in self.fail_on):
            return Exit.FAILED
        is_blind = {
            "alert": not all(own.n_tested for own in summaries),
            "drift": any(own.n_reference == len(own.periods) for own in summaries),
        }
        return Exit.INCONCLUSIVE if any(is_blind[what] for what in self.fail_on) else Exit.DONE


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    periods: Periods = Periods(),
    confidence_level: ConfidenceLevel = 0.95,
    form: Form = Form(),
    pictures: Pictures = Pictures(),
) -> Exit:
    """The figures in each period, with an alert where the metric has got worse beyond its ordinary variation.

    ```
    rocsolid monitor predictions.csv --label fraud --score risk --time scored_at --every 1w
    ```
    """
    check(periods, form)
    pictures.check(rocsolid.Monitor)
    threshold = None if periods.threshold is None else written_number("threshold", periods.threshold)
    # Numbered periods are no times, and are read as they stand.
    role = Role.SEGMENT if periods.every.endswith("i") else Role.TIME
    named: dict[str, Any] = {"by": [periods.time]} if role is Role.SEGMENT else {"time": periods.time}
    with options.open(files, **named) as predictions:
        (time,), rows, results = predictions.columns[role], LoadedRows(predictions, options), {}
        check_outputs(pictures.paths, files, predictions.paths)
        rows.refuse_several(**pictures.paths)
        references = _references(periods, rows, pictures)
        for (name, evaluation), reference in zip(rows.evaluations(), references, strict=True):
            monitor = evaluation.monitor(
                time,
                metric=periods.metric,
                every=periods.every,
                time_zone=periods.time_zone,
                reference=reference,
                margin=periods.margin,
                threshold=threshold,
                confidence_level=confidence_level,
            )
            results[name] = Findings(monitor.summary(), {"subject": evaluation.subject})
            pictures.write(monitor, results[name])
    form.show(results)
    return periods.status([findings.main for findings in results.values()])


def _references(periods: Periods, rows: LoadedRows, pictures: Pictures) -> "list[int | Evaluation]":
    """Returns what each model is held to."""
    if periods.reference_from is None:
        return [4 if periods.reference is None else periods.reference] * len(rows.scores)
    files = [periods.reference_from]
    options = replace(rows.options, labels_from=None, id=(), labels_id=(), by_order=False, negatives_from=None)
    with options.open(files) as predictions:
        check_outputs(pictures.paths, files, predictions.paths)
        earlier = LoadedRows(predictions, options)
        if len(earlier.scores) != len(rows.scores):
            raise InputError("--reference-from is for one file of predictions. Monitor each file on its own.")
        return [evaluation for _, evaluation in earlier.evaluations()]
