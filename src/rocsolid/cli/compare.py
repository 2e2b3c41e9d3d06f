"""`rocsolid compare`."""
# ruff: noqa: B008 (the groups of options are frozen)

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rocsolid.cli.intervals import Intervals
from rocsolid.cli.models import Baseline, Margin, Metric, comparison_of, models_of, opened
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import Form, check_outputs
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.segments import Segments
from rocsolid.cli.values import check

if TYPE_CHECKING:
    from rocsolid.comparison import Comparison
    from rocsolid.results.comparison import ComparisonSummary


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    baseline: Baseline = None,
    margin: Margin = None,
    metric: Metric = Metric(),
    segments: Segments = Segments(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
    pictures: Pictures = Pictures(),
) -> None:
    """Is the new model better? Paired tests of models that scored the same rows.

    With no --metric, they are compared on ROC AUC and on average precision.

    ```
    rocsolid compare predictions.csv --label outcome --score old --score new
    rocsolid compare old.csv new.csv --id id --metric recall --max-fpr 0.01
    ```
    """
    from rocsolid.results.findings import Findings

    check(metric, segments, intervals, form)
    pictures.check("comparison", method=intervals.chosen_method)
    metric.check_within(segments.by)
    keywords = intervals.keywords | {"margin": margin or 0.0}
    with opened(files, options, baseline, segments.by) as rows:
        check_outputs(pictures.paths, files, rows.predictions.paths)
        comparison = comparison_of(rows, files, baseline)
        more: dict[str, Any] = {metric.name: metric.of(comparison, **keywords)} if metric.metric else {}
        main = models_of(comparison) if metric.metric else _summary(comparison, intervals, margin or 0.0)
        within = segments.of(comparison, rows.predictions, intervals.confidence_level)
        if within is not None:
            summary = within.summary()
            more["breakdown"] = replace(summary, mean=summary.mean and segments.mean(within, **keywords))
        findings = Findings(main, more, intervals.remarks(within is not None and "single segments"))
        pictures.write(findings, intervals.confidence_level, comparison, within)
    form.show({"": findings})


def _summary(comparison: "Comparison", intervals: Intervals, margin: float) -> "ComparisonSummary":
    """The main figures, with the tests that were asked for."""
    summary = comparison.summary(margin=margin, confidence_level=intervals.confidence_level)
    if intervals.method == "auto":
        return summary
    tests = {name: getattr(comparison, name) for name in ("roc_auc", "average_precision")}
    return replace(summary, **{name: test(margin=margin, **intervals.keywords) for name, test in tests.items()})
