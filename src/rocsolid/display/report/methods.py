"""The paragraph that says how a report's figures were made, in the words of a paper."""

from collections.abc import Iterator
from importlib.metadata import version

from rocsolid.display import numbers
from rocsolid.display.document import mid_sentence
from rocsolid.display.summaries.operating_point import choice
from rocsolid.results.breakdown import BreakdownSummary
from rocsolid.results.calibration import Calibration
from rocsolid.results.comparison import Compared, ComparisonSummary, Models, SegmentComparisonSummary
from rocsolid.results.evaluation import Subject, Summary
from rocsolid.results.monitor import MonitorSummary
from rocsolid.results.multiclass import MulticlassSummary
from rocsolid.results.operating_point import BestPoint, OperatingPoint
from rocsolid.results.record import Record
from rocsolid.results.report import Report


def _samples(subject: Subject | Models | MulticlassSummary) -> list[Subject | MulticlassSummary]:
    """The distinct sets of rows that a report rests on."""
    if not isinstance(subject, Models):
        return [subject]
    return [subject.models[subject.baseline]] if subject.paired else list(subject.models.values())


def _on_rows(subjects: list[Subject | MulticlassSummary]) -> Iterator[str]:
    if dropped := sum(subject.n_dropped for subject in subjects):
        yield f"We excluded {numbers.counted(dropped, 'observation')} with a missing value."
    for own in subjects:
        if isinstance(own, MulticlassSummary) and own.n_dropped_cells > own.n_dropped * len(own.table):
            cells = numbers.counted(own.n_dropped_cells, "cell")
            yield f"Each label was evaluated on the observations for which it was known, which left out {cells} in all."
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


def _on_areas(subjects: list[Subject | MulticlassSummary], level: float) -> Iterator[str]:
    among = ""
    if len(subjects) == 1 and isinstance(only := subjects[0], Subject):
        among = f" in {only.n_positive:,} positive and {only.n_negative:,} negative observations"
    yield (
        f"We measured discrimination{among} by the area under the empirical receiver operating characteristic curve "
        "(AUC), counting tied pairs as one half, and by average precision, summed over steps without interpolation."
    )
    yield (
        "Standard errors came from each measure's influence function, which for the AUC gives the estimator of DeLong, "
        f"DeLong and Clarke-Pearson (1988); {numbers.level(level)} confidence intervals are score intervals "
        "(Wilson, 1927) on the effective sample size that this variance implies."
    )


def _on_comparison(judged: Compared) -> str:
    design = "paired test on the same observations" if judged.paired else "test for independent samples"
    several = ", with Holm's (1979) adjustment for multiple comparisons" * (len(judged.differences) > 1)
    margin = f" The non-inferiority margin was {judged.margin:g}." * (judged.margin > 0)
    name = mid_sentence(judged.name)
    return f"Each candidate was compared with the baseline on {name} by a two-sided {design}{several}.{margin}"


def _on_point(point: OperatingPoint) -> str:
    if (chosen := choice(point)) is None:
        return "A threshold was given."
    corrected = "; its rates on new data are corrected for that by cross-validation" * isinstance(point, BestPoint)
    return f"A threshold was chosen on these data for {chosen}{corrected}."


def _on(record: Record) -> str | None:
    match record:
        case Summary(roc_auc=auc) if auc.error_bound:
            return (
                f"Scores were binned, which changes the AUC by at most {auc.error_bound:.2g}; intervals include that."
            )
        case ComparisonSummary(roc_auc=judged) | (Compared() as judged):
            return _on_comparison(judged)
        case SegmentComparisonSummary(name=name):
            return (
                f"The models were also compared on {mid_sentence(name)} within segments, with Holm's (1979) adjustment "
                "over all those tests."
            )
        case MulticlassSummary(softmax=softmax):
            return f"Each class was ranked against the rest{' after a softmax' * softmax}, and the classes averaged."
        case OperatingPoint():
            return _on_point(record)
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
    particular = dict.fromkeys(filter(None, (_on(section.record) for section in (report.main, *report.more))))
    samples, closing = _samples(report.subject), f"Analyses used rocsolid {version('rocsolid')}."
    return " ".join([*_on_areas(samples, report.confidence_level), *_on_rows(samples), *particular, closing])
