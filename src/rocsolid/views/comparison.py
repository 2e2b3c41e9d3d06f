"""The charts and the report of a comparison of models."""

from collections.abc import Mapping
from typing import Any

from rocsolid.comparison import Comparison
from rocsolid.inputs import options
from rocsolid.results.charts import Chart
from rocsolid.results.comparison import Compared, ComparisonSummary, Models
from rocsolid.results.findings import Findings
from rocsolid.results.report import Report
from rocsolid.segment_comparison import SegmentComparison
from rocsolid.views import records
from rocsolid.views.curves import KINDS_OF_SEVERAL, MOST_CURVES, Source, curves, explorer, figures_of
from rocsolid.views.doors import check_part, checked_kind
from rocsolid.views.readings import METRICS, note_on

KINDS = KINDS_OF_SEVERAL


def _models(comparison: Comparison, level: float, known: Mapping[str, Compared]) -> tuple[list[Source], str | None]:
    """The first models. `known` has the figures that need not be computed again, by their verb."""

    def source(name: Any) -> Source:
        estimates = {verb: compared.estimates[name] for verb, compared in known.items()}
        return Source.of(comparison[name], str(name), figures_of(comparison[name], level, **estimates))

    sources = list(map(source, comparison.names[:MOST_CURVES]))
    return sources, note_on("The first {} models", len(sources), len(comparison))


def chart(comparison: Comparison, kind: str, metric: str, log_fpr: bool, level: float) -> Chart:
    """The models' curves, or their differences from the baseline."""
    checked, metric = checked_kind(kind, KINDS, log_fpr), options.one_of("metric", metric, METRICS)
    if kind == "forest":
        return records.model_forest(getattr(comparison, metric)(confidence_level=level))
    sources, note = _models(comparison, level, {})
    return curves(checked, sources, level, note, log_fpr=log_fpr)


def report(comparison: Comparison, breakdown: Any, margin: float, level: float) -> Report:
    """The verdicts and the curves, then the comparison within segments if one is given."""
    subject = comparison._subject
    check_part("breakdown", breakdown, SegmentComparison, "by", lambda own: own._comparison._subject == subject)
    summary = comparison.summary(margin=margin, confidence_level=level)
    return report_on(comparison, Findings(summary, {} if breakdown is None else {"breakdown": breakdown.summary()}))


def report_on(comparison: Comparison, findings: Findings[Models]) -> Report:
    """The same, from the summary or from the test of the one metric that was asked for."""
    main = findings.main
    tests = {verb: own for verb, own in {**vars(main), **findings.more}.items() if isinstance(own, Compared)}
    first = next(iter(tests.values()))
    sources, note = _models(comparison, first.confidence_level, tests)
    return Report(
        records.section(main if isinstance(main, ComparisonSummary) else first),
        comparison._subject,
        first.confidence_level,
        explorer("model" if main.paired else "sample", sources, first.confidence_level, note),
        more=list(map(records.section, findings.records("breakdown"))),
    )
