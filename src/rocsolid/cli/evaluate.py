"""`rocsolid eval`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.analysis import Analysis
from rocsolid.cli.classes import FOR_TWO_CLASSES, Classes
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import Rows
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import Save, check_outputs, save_to
from rocsolid.cli.parameters import SEGMENTS, SWITCH
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.segments import Segments
from rocsolid.cli.values import check, given, refuse
from rocsolid.display.findings import Findings
from rocsolid.files.request import Role
from rocsolid.overview.summary import Summary
from rocsolid.segments.result import SEGMENTS_SHOWN, SegmentOutcomes

if TYPE_CHECKING:
    from rocsolid.segments.breakdown import Breakdown


Cross = Annotated[
    bool, SWITCH, Parameter(group=SEGMENTS, help="Split the AUC into the parts within and between segments.")
]


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    analysis: Analysis = Analysis(),
    segments: Segments = Segments(),
    cross: Cross = False,
    classes: Classes = Classes(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
    pictures: Pictures = Pictures(),
    save: Save = None,
) -> None:
    """ROC AUC and average precision with intervals; thresholds, segments and calibration.

    Each score column is evaluated on its own rows.

    ```
    rocsolid eval predictions.csv --label outcome --score risk --positive Poor
    rocsolid eval predictions.csv --max-fpr 0.001 --by country --report report.html
    rocsolid eval submission.csv --labels-from solution.csv --id id --json
    ```
    """
    classes = classes.beside(options)
    check(analysis, segments, classes, intervals, form)
    fixed = {"strategy": classes.strategy, "average": classes.average}
    pictures.check(
        rocsolid.MulticlassEvaluation if classes.are_several else rocsolid.Evaluation,
        by_segment=bool(segments.by),
        **fixed,
    )
    if not segments.by:
        refuse("splits the AUC by segment. Name their column with --by.", cross=cross)
    if options.cluster:
        refuse("keeps no clusters, so merged intervals would be too narrow. Leave out --cluster or --save.", save=save)
    if classes.are_several:
        refuse(FOR_TWO_CLASSES, **given(replace(analysis, metric=())), cross=cross, save=save)
        refuse("takes one file, with a score column for each class.", classes=len(files) > 1)
    level = intervals.confidence_level
    with options.open(files, by=segments.by, costs=list(analysis.cost_columns.values())) as predictions:
        rows, outputs = Rows(predictions, options), pictures.paths | {"save": save}
        check_outputs(outputs, files, predictions.paths)
        if classes.are_several:
            model = classes.evaluation(rows)
            averages = classes.findings(model, rows, analysis.metric, segments, intervals)
            pictures.write(model, averages, confidence_level=level)
            form.show({"": averages})
            return
        rows.refuse_several(**outputs)
        results = {}
        for name, evaluation in rows.evaluations(in_memory_for="--cross" if cross else None):
            findings = analysis.findings(
                evaluation, intervals, predictions.columns[Role.COST], by_segment=bool(segments.by)
            )
            metric = next(iter(analysis.metric), "roc_auc")
            breakdown = segments.of(evaluation, predictions, metric=metric, confidence_level=level)
            if breakdown is not None:
                findings = _with_segments(findings, breakdown, segments, cross, intervals, form.json)
            point = findings.first("operating_points")
            pictures.write(
                evaluation, findings, point=point, thresholds=analysis.decisions.chosen, **intervals.keywords
            )
            save_to(save, evaluation)
            results[name] = findings
            del evaluation, breakdown
    form.show(results)


def _with_segments(
    findings: Findings[Summary],
    breakdown: "Breakdown",
    segments: Segments,
    cross: bool,
    intervals: Intervals,
    whole: bool,
) -> Findings[Summary]:
    """Adds the figures of the segments, at each threshold too. Unless `whole`, only the largest segments are given."""
    summary = breakdown.summary(most_segments=None if whole else SEGMENTS_SHOWN)
    if summary.mean is not None and (segments.weighting or intervals.method != "auto"):
        summary = replace(summary, mean=breakdown.mean(**segments.keywords, **intervals.keywords))
    if intervals.method != "auto" and not summary.n_dropped:
        summary = replace(summary, pooled=findings.main.estimates[summary.metric])
    more: dict[str, Any] = {"breakdown": summary}
    if thresholds := [point.threshold for point in findings.records("operating_points")]:
        level = intervals.confidence_level
        more["segment_outcomes"] = [
            SegmentOutcomes(summary.by, own, level, breakdown.at(threshold=own)) for own in thresholds
        ]
    if cross:
        more["cross"] = breakdown.cross()
    return replace(findings, more={**findings.more, **more})
