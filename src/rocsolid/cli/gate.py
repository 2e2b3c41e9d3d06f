"""`rocsolid gate`."""
# ruff: noqa: B008 (the groups of options are frozen)

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.exits import Exit
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import Rows
from rocsolid.cli.models import Baseline, Margin, Metric, comparison_of, models_of, opened
from rocsolid.cli.options import ANALYSIS, Files, InputOptions
from rocsolid.cli.outputs import Form
from rocsolid.cli.segments import Segments
from rocsolid.cli.values import SHARE, check, refuse
from rocsolid.errors import InputError, option

if TYPE_CHECKING:
    from rocsolid.results.record import Record

AtLeast = Annotated[
    float | None,
    SHARE,
    Parameter(group=ANALYSIS, metavar="VALUE", help="Pass if the whole interval is at or above this."),
]


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    at_least: AtLeast = None,
    baseline: Baseline = None,
    margin: Margin = None,
    metric: Metric = Metric(),
    segments: Segments = Segments(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
) -> Exit:
    """Pass a model only on evidence that it reaches a value, or is within a margin of a baseline.

    The exit status is 0 if every model is shown to pass, 1 if one is shown to fail, and 3 if the data cannot tell.

    ```
    rocsolid gate predictions.csv --label outcome --score new --at-least 0.85
    rocsolid gate predictions.csv --label outcome --score new --baseline old --margin 0.01 --markdown
    ```
    """
    from rocsolid.gating import gate
    from rocsolid.results.findings import Findings

    check(metric, segments, intervals, form)
    metric.check_within(segments.by)
    _check_rule(at_least, baseline, margin, metric)
    keywords, results, outcomes = intervals.keywords | ({} if margin is None else {"margin": margin}), {}, set()
    with opened(files, options, baseline, segments.by) as rows:
        for name, judged, subject in _judged(rows, files, baseline, is_comparison=at_least is None):
            within = segments.of(judged, rows.predictions, intervals.confidence_level)
            evidence = metric.of(judged, **keywords) if within is None else segments.mean(within, **keywords)
            decision = gate(evidence, at_least=at_least)
            results[name] = Findings(decision, {"subject": subject}, intervals.remarks())
            outcomes.add(decision.outcome)
    form.show(results)
    return Exit.DONE if outcomes == {"passed"} else Exit.FAILED if "failed" in outcomes else Exit.INCONCLUSIVE


def _check_rule(at_least: float | None, baseline: str | None, margin: float | None, metric: Metric) -> None:
    from rocsolid.inputs.options import share

    if at_least is None:
        if margin is None:
            raise InputError(
                "A gate needs a rule. Pass --at-least VALUE, or --margin M for the loss against a baseline that you "
                "accept; with --margin 0, only a model that is shown to be no worse at all passes."
            )
        return
    refuse("does not go with --at-least. Run a gate for each rule.", baseline=baseline, margin=margin)
    if share("at_least", at_least, ends=True) > metric.most:
        raise InputError(
            f"No model can reach {option('at_least', at_least)}, since this partial AUC is at most {metric.most:g}. "
            "Pass a lower value, or --standardize."
        )


def _judged(
    rows: Rows, files: Sequence[str], baseline: str | None, *, is_comparison: bool
) -> Iterator[tuple[str, Any, "Record"]]:
    """The comparison or each evaluation, with its name and what it is of."""
    if is_comparison:
        comparison = comparison_of(rows, files, baseline)
        yield "", comparison, models_of(comparison)
    else:
        yield from ((name, evaluation, evaluation._subject) for name, evaluation in rows.evaluations())
