"""The paragraph that says how a report's figures were made, in the words of a paper."""

from collections.abc import Iterator
from importlib.metadata import version

from rocsolid.display import numbers
from rocsolid.results.breakdown import BreakdownSummary
from rocsolid.results.calibration import Calibration
from rocsolid.results.comparison import Compared, ComparisonSummary, SegmentComparisonSummary
from rocsolid.results.evaluation import Subject, Summary
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.multiclass import MulticlassSummary
from rocsolid.results.operating_point import BestPoint, OperatingPoint
from rocsolid.results.record import Record
from rocsolid.results.report import Report


def _subjects(report: Report) -> list[Subject | MulticlassSummary]:
    """The samples that the report rests on, as far as its records tell."""
    record = report.main.record
    if report.subject is not None:
        return [report.subject]
    if isinstance(record, ComparisonSummary):
        return list(record.models.values())
    return [record] if isinstance(record, MulticlassSummary) else []


def _on_rows(subjects: list[Subject | MulticlassSummary]) -> Iterator[str]:
    if dropped := sum(subject.n_dropped for subject in subjects):
        yield f"We excluded {numbers.counted(dropped, 'observation')} with a missing value."
    if any(subject.is_weighted for subject in subjects):
        yield "Observations were weighted, and variances allow for the weights."
    if clusters := sum(subject.n_clusters or 0 for subject in subjects):
        yield f"Variances allow for dependence within {numbers.counted(clusters, 'cluster')} (Obuchowski, 1997)."
    stated = {
        own.prevalence for own in subjects if isinstance(own, Subject) and own.prevalence != own.sample_prevalence
    }
    if stated:
        at = " and ".join(map(numbers.percent, sorted(stated)))
        yield f"Measures that depend on the prevalence are stated at a prevalence of {at}."
    if any(isinstance(own, MulticlassSummary) and own.is_prevalence_stated for own in subjects):
        yield "Classes were reweighted to their stated shares of the population."


def _on_areas(report: Report) -> Iterator[str]:
    record, subject = report.main.record, report.subject
    level = getattr(getattr(record, "roc_auc", record), "confidence_level")  # noqa: B009 (every main record has one)
    among = (
        ""
        if subject is None
        else f" in {subject.n_positive:,} positive and {subject.n_negative:,} negative observations"
    )
    yield (
        f"We measured discrimination{among} by the area under the empirical receiver operating characteristic curve "
        "(AUC), counting tied pairs as one half, and by average precision, summed over steps without interpolation."
    )
    yield (
        "Standard errors came from each measure's influence function, which for the AUC gives the estimator of DeLong, "
        f"DeLong and Clarke-Pearson (1988); {numbers.level(level)} confidence intervals are score intervals "
        "(Wilson, 1927) on the effective sample size that this variance implies."
    )


def _on_comparison(summary: ComparisonSummary, judged: Compared) -> str:
    design = "paired test on the same observations" if summary.paired else "test for independent samples"
    several = ", with Holm's (1979) adjustment for multiple comparisons" * (len(summary.models) > 2)
    margin = f" The non-inferiority margin was {judged.margin:g}." * (judged.margin > 0)
    return f"Each candidate was compared with the baseline on {judged.name} by a two-sided {design}{several}.{margin}"


def _on(record: Record, report: Report) -> str | None:
    match record:
        case Summary(roc_auc=auc) if auc.error_bound:
            return (
                f"Scores were binned, which changes the AUC by at most {auc.error_bound:.2g}; intervals include that."
            )
        case ComparisonSummary():
            return _on_comparison(record, report.judged_on or record.roc_auc)
        case SegmentComparisonSummary():
            return "AUCs were also compared within segments, with Holm's (1979) adjustment over all those tests."
        case MulticlassSummary(softmax=softmax):
            return f"Each class was ranked against the rest{' after a softmax' * softmax}, and the classes averaged."
        case BestPoint():
            return "The best threshold was chosen on these data, and its rates on new data are corrected for that."
        case OperatingPoint(rule=rule):
            return f"A threshold was {'given' if rule == 'threshold' else 'chosen on these data to meet a constraint'}."
        case Calibration():
            return (
                "Calibration was assessed by the Brier score and its decomposition by isotonic regression "
                "(Dimitriadis, Gneiting and Jordan, 2021)."
            )
        case BreakdownSummary(mean=mean) if mean is not None:
            weighted = "unweighted" if mean.weighting == "equal" else f"weighted by their {mean.weighting}"
            return f"The grouped AUC is the mean of the AUCs of the segments that have both classes, {weighted}."
        case MonitorSummary(confidence_level=level):
            return (
                "After each period, the AUC of the latest periods was tested one-sidedly against the reference, with "
                f"the chance of any false alert held to {numbers.level(1 - level)} over the whole run."
            )
    return None


def methods(report: Report) -> str:
    """The paragraph."""
    particular = dict.fromkeys(filter(None, (_on(section.record, report) for section in (report.main, *report.more))))
    closing = f"Analyses used rocsolid {version('rocsolid')}."
    return " ".join([*_on_areas(report), *_on_rows(_subjects(report)), *particular, closing])
