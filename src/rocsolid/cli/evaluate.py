"""`rocsolid eval`."""

from dataclasses import replace
from typing import Any

import rocsolid
from rocsolid.cli.analysis import Analysis
from rocsolid.cli.classes import FOR_TWO_CLASSES, ClassOptions
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import Save, check_outputs, save_to
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.segments import SegmentAnalyses, SegmentOptions
from rocsolid.cli.survival import SurvivalOptions
from rocsolid.cli.values import check, given, refuse
from rocsolid.display.findings import Findings
from rocsolid.files.request import Role


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    analysis: Analysis = Analysis(),
    segments: SegmentOptions = SegmentOptions(),
    of_segments: SegmentAnalyses = SegmentAnalyses(),
    classes: ClassOptions = ClassOptions(),
    survival: SurvivalOptions = SurvivalOptions(),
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
    rocsolid eval predictions.csv --weak-segments country --weak-segments age
    rocsolid eval submission.csv --labels-from solution.csv --id id --json
    ```
    """
    classes = classes.beside(options)
    check(analysis, segments, classes, survival, intervals, form)
    survival.check_beside(
        given(analysis) | given(segments) | given(of_segments) | pictures.drawing, classes=classes.classes, save=save
    )
    fixed = {"strategy": classes.strategy, "average": classes.average}
    pictures.check(
        rocsolid.MulticlassEvaluation if classes.are_several else rocsolid.Evaluation,
        by_segment=bool(segments.by),
        **fixed,
    )
    of_segments.check(segments)
    if options.cluster:
        refuse("keeps no clusters, so merged intervals would be too narrow. Leave out --cluster or --save.", save=save)
    if classes.are_several:
        refuse(FOR_TWO_CLASSES, **given(replace(analysis, metric=())), **given(of_segments), save=save)
        refuse("takes one file, with a score column for each class.", classes=len(files) > 1)
    level = intervals.confidence_level
    by, costs = segments.by + of_segments.weak_segments, list(analysis.cost_columns.values())
    with options.open(files, by=by, costs=costs, event_time=survival.event_time) as predictions:
        rows, outputs = LoadedRows(predictions, options), pictures.paths | {"save": save}
        check_outputs(outputs, files, predictions.paths)
        if classes.are_several:
            model = classes.evaluation(rows)
            averages = classes.findings(model, rows, analysis.metric, segments, intervals)
            pictures.write(model, averages, confidence_level=level)
            form.show({"": averages})
            return
        rows.refuse_several(**outputs)
        results: dict[str, Findings[Any]] = {}
        for name, evaluation in survival.evaluations(rows, in_memory_for=of_segments.in_memory_for):
            if not isinstance(evaluation, rocsolid.Evaluation):
                results[name] = Findings(evaluation.summary(**survival.keywords, **intervals.keywords))
                pictures.write(evaluation, results[name], confidence_level=level)
                continue
            findings = analysis.findings(
                evaluation, intervals, predictions.columns[Role.COST], by_segment=bool(segments.by)
            )
            metric = next(iter(analysis.metric), "roc_auc")
            findings = of_segments.added_to(
                findings, evaluation, predictions, segments, metric, intervals, whole=form.json
            )
            point = findings.first("operating_points")
            pictures.write(
                evaluation, findings, point=point, thresholds=analysis.decisions.chosen, **intervals.keywords
            )
            save_to(save, evaluation)
            results[name] = findings
            del evaluation
    form.show(results)
