"""`rocsolid gate`."""

from collections.abc import Iterable
from typing import Annotated, Any

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.classes import ClassOptions
from rocsolid.cli.exits import Exit
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.models import Baseline, Margin, MetricOptions, opened
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.parameters import ANALYSIS, SHARE
from rocsolid.cli.segments import SegmentOptions
from rocsolid.cli.survival import SurvivalOptions
from rocsolid.cli.values import check, given, refuse
from rocsolid.display.findings import Findings
from rocsolid.errors import InputError
from rocsolid.gating import gate
from rocsolid.inference.result import with_remarks

AtLeast = Annotated[
    float | None,
    SHARE,
    Parameter(group=ANALYSIS, metavar="VALUE", help="Pass if the whole interval is at or above this."),
]
AtMost = Annotated[
    float | None,
    SHARE,
    Parameter(group=ANALYSIS, metavar="VALUE", help="Pass if the whole interval is at or below this."),
]


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    at_least: AtLeast = None,
    at_most: AtMost = None,
    baseline: Baseline = None,
    margin: Margin = None,
    metric: MetricOptions = MetricOptions(),
    segments: SegmentOptions = SegmentOptions(),
    classes: ClassOptions = ClassOptions(),
    survival: SurvivalOptions = SurvivalOptions(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
) -> Exit:
    """Pass a model only on evidence that it lies within bounds, or is within a margin of a baseline.

    The exit status is 0 if every model is shown to pass, 1 if one is shown to fail, and 3 if the data cannot tell.

    ```
    rocsolid gate predictions.csv --label outcome --score new --at-least 0.85
    rocsolid gate predictions.csv --label outcome --score new --metric fpr@min_recall=95% --at-most 0.3
    rocsolid gate predictions.csv --label outcome --score new --baseline old --margin 0.01 --markdown
    ```
    """
    classes = classes.beside(options)
    check(metric, segments, classes, survival, intervals, form)
    survival.check_beside(given(metric) | given(segments), classes=classes.classes)
    is_comparison = at_least is None and at_most is None
    _check_rule(is_comparison, baseline, margin)
    if is_comparison:
        classes.check_comparison(segments)
    keywords: dict[str, Any] = intervals.keywords | ({} if margin is None else {"margin": margin})
    results, outcomes = {}, set()
    with opened(files, options, baseline, by=segments.by, event_time=survival.event_time) as rows:
        models: Iterable[tuple[str, Any]]
        if not classes.are_several:
            models = [("", survival.comparison(rows, files, baseline))] if is_comparison else survival.evaluations(rows)
        else:
            models = [("", classes.comparison(rows, files, baseline) if is_comparison else classes.evaluation(rows))]
        judged: Any
        for name, judged in models:
            within = segments.of(judged, rows.predictions, metric=metric.chosen, **classes.keywords)
            if survival.is_concordance:
                evidence = judged.concordance(**survival.keywords, **keywords)
            elif within is None:
                evidence = judged.estimate(metric.chosen, **classes.keywords, **keywords)
            else:
                evidence = within.mean(**segments.keywords, **keywords)
            if isinstance(judged, rocsolid.Evaluation):
                evidence = with_remarks(evidence, (*judged.counted.range_remarks, *judged.counted.remarks))
            decision = gate(evidence, at_least=at_least, at_most=at_most)
            results[name] = Findings(decision, {"subject": judged.subject}, intervals.remarks())
            outcomes.add(decision.outcome)
    form.show(results)
    return Exit.DONE if outcomes == {"passed"} else Exit.FAILED if "failed" in outcomes else Exit.INCONCLUSIVE


def _check_rule(is_comparison: bool, baseline: str | None, margin: float | None) -> None:
    if is_comparison:
        if margin is None:
            raise InputError(
                "A gate needs a rule. Pass --at-least or --at-most, or --margin for the loss against a baseline that "
                "you accept; with --margin 0, only a model that is shown to be no worse at all passes."
            )
        return
    refuse("does not go with --at-least or --at-most. Run a gate for each rule.", baseline=baseline, margin=margin)
