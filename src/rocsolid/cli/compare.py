"""`rocsolid compare`."""

from dataclasses import replace
from typing import Any

import rocsolid
from rocsolid.cli.classes import FOR_TWO_CLASSES, ClassOptions
from rocsolid.cli.cut_offs import CutOffs, Decisions
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.models import Baseline, Margin, MetricOptions, opened
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import check_outputs
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.segments import SegmentOptions
from rocsolid.cli.survival import SurvivalOptions
from rocsolid.cli.values import check, given, refuse
from rocsolid.display.findings import Findings


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    baseline: Baseline = None,
    margin: Margin = None,
    metric: MetricOptions = MetricOptions(),
    cut_offs: CutOffs = CutOffs(),
    decisions: Decisions = Decisions(),
    segments: SegmentOptions = SegmentOptions(),
    classes: ClassOptions = ClassOptions(),
    survival: SurvivalOptions = SurvivalOptions(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
    pictures: Pictures = Pictures(),
) -> None:
    """Is the new model better? Paired tests of models that scored the same rows.

    With no --metric, they are compared on ROC AUC and on average precision. With a cut-off each, there is a table of
    the markers, and with --threshold also paired tests of sensitivity and specificity.

    ```
    rocsolid compare predictions.csv --label outcome --score old --score new
    rocsolid compare old.csv new.csv --id id --metric recall@max_fpr=1%
    ```
    """
    classes = classes.beside(options)
    check(metric, cut_offs, decisions, segments, classes, survival, intervals, form)
    classes.check_comparison(segments)
    of_two_classes = given(metric) | given(cut_offs) | given(decisions) | given(segments) | pictures.drawing
    survival.check_beside(of_two_classes, classes=classes.classes)
    pictures.check(rocsolid.MulticlassComparison if classes.are_several else rocsolid.Comparison)
    if classes.are_several:
        refuse(FOR_TWO_CLASSES, **given(cut_offs), **given(decisions))
    if classes.are_several or survival.is_concordance:
        # The only plot is the forest, which is drawn from the findings.
        pictures = replace(pictures, plot_kind="forest")
    level = intervals.confidence_level
    keywords: dict[str, Any] = intervals.keywords | classes.keywords | survival.keywords | {"margin": margin or 0.0}
    with opened(files, options, baseline, by=segments.by, event_time=survival.event_time) as rows:
        check_outputs(pictures.paths, files, rows.predictions.paths)
        comparison: Any = (classes if classes.are_several else survival).comparison(rows, files, baseline)
        main = comparison.subject if metric.metric else comparison.summary(**keywords)
        more: dict[str, Any] = {metric.metric: comparison.estimate(metric.chosen, **keywords)} if metric.metric else {}
        if rules := cut_offs.keywords(rows):
            more["markers"] = rocsolid.marker_table(comparison, **rules, **intervals.keywords)
        if "threshold" in rules:
            more["operating_point"] = comparison.at(**rules, **keywords)
        if decisions.decision_curve:
            more["decision_curve"] = comparison.decisions(decisions.chosen, level)
        within = segments.of(comparison, rows.predictions, confidence_level=level, metric=metric.chosen)
        if within is not None:
            more["breakdown"] = within.summary(**segments.keywords, **keywords)
        tables = within is not None and "single segments", decisions.decision_curve and "the decision curve"
        findings = Findings(main, more, intervals.remarks(*tables))
        pictures.write(comparison, findings, thresholds=decisions.chosen, **intervals.keywords)
    form.show({"": findings})
