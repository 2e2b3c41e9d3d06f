"""The names by which users ask for a metric, such as `roc_auc` and `recall@max_fpr=1%`.

A metric becomes known by name, and so on the command line, through one line in `PLAIN` or `FAMILIES`.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs import options
from rocsolid.measures.amounts import amount_recall_at
from rocsolid.measures.auc import GINI, ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.losses import BRIER, LOG_LOSS
from rocsolid.measures.metric import Metric
from rocsolid.measures.net_benefit import net_benefit_at
from rocsolid.measures.partial_auc import Range, partial_auc
from rocsolid.measures.peaks import KS, min_dcf
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import OTHER_NAMES, RATES
from rocsolid.measures.recalibration import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE, OBSERVED_TO_EXPECTED
from rocsolid.measures.rules import KEYWORDS, Rule, rule_of


class Family(NamedTuple):
    """Metrics whose name goes on with `@` and settings, which `build` takes as a dict of their texts."""

    build: Callable[[dict[str, str]], Metric]
    keywords: tuple[str, ...]
    example: str


def _only(settings: dict[str, str]) -> tuple[str, str]:
    if len(settings) > 1:
        raise InputError(f"Pass only one of {' and '.join(settings)}.")
    return next(iter(settings.items()))


def _rule(settings: dict[str, str]) -> Rule:
    keyword, text = _only(settings)
    is_share = keyword == "top" and text.endswith("%")
    return rule_of(keyword, text if is_share else options.written_number(keyword, text))


def _rate_at(name: str, settings: dict[str, str]) -> Metric:
    return rate_at(name, _rule(settings))


def _partial_auc(standardize: bool, settings: dict[str, str]) -> Metric:
    ends = {name: options.share(name, options.written_number(name, text), ends=True) for name, text in settings.items()}
    rate, _ = _only({name.partition("_")[2]: text for name, text in settings.items()})
    within = Range("fpr" if rate == "fpr" else "tpr", ends.get(f"min_{rate}", 0.0), ends.get(f"max_{rate}", 1.0))
    if within.width <= 0:
        raise InputError("The range is empty, and so leaves no area. Pass a wider one.")
    return partial_auc(within, standardize)


def _min_dcf(settings: dict[str, str]) -> Metric:
    return min_dcf(options.written_number(*_only(settings)))


_RANGES = ("max_fpr", "min_recall", "min_fpr", "max_recall")

_OF_PROBABILITIES = (BRIER, LOG_LOSS, CALIBRATION_SLOPE, CALIBRATION_INTERCEPT, OBSERVED_TO_EXPECTED)

PLAIN = {metric.name: metric for metric in (ROC_AUC, AVERAGE_PRECISION, GINI, KS, EER, *_OF_PROBABILITIES)}
FAMILIES = {
    "partial_auc": Family(partial(_partial_auc, False), _RANGES, "max_fpr=0.1"),
    "standardized_partial_auc": Family(partial(_partial_auc, True), _RANGES, "max_fpr=0.1"),
    "min_dcf": Family(_min_dcf, ("prevalence",), "prevalence=0.01"),
    "net_benefit": Family(lambda settings: net_benefit_at(_rule(settings).limit), ("threshold",), "threshold=0.1"),
    "amount_recall": Family(lambda settings: amount_recall_at(_rule(settings)), KEYWORDS, "top=500"),
    **{
        name: Family(partial(_rate_at, OTHER_NAMES.get(name, name)), KEYWORDS, "threshold=0.5")
        for name in (*RATES, *OTHER_NAMES)
    },
}


def metric_named(metric: Any) -> Metric:
    """Returns the metric of a name, which it keeps as it was written. A `Metric` is returned as it is."""
    if isinstance(metric, Metric):
        return metric
    if not isinstance(metric, str):
        raise InputError(f'{option("metric", metric)} is not the name of a metric. Pass one such as "roc_auc".')
    return PLAIN.get(metric) or _parsed(metric)


def metrics_named(metrics: Any) -> list[Metric]:
    """Returns the metrics of one name, of a list of names, or of None."""
    are_several = isinstance(metrics, list | tuple) and not isinstance(metrics, Metric)
    return list(map(metric_named, metrics if are_several else [metrics] * (metrics is not None)))


def metric_with_options(metric: Any = "roc_auc", max_fpr: float | None = None, standardize: bool = False) -> Metric:
    """Returns the metric of a name, or of `"recall"` or `"partial_auc"` with its settings as separate options.

    Those two keep their short names, which head their columns.
    """
    recall, area = option("metric", "recall"), option("metric", "partial_auc")
    if standardize and metric != "partial_auc":
        raise InputError(f"{option('standardize')} goes only with {area}. Pass that, or leave it out.")
    if metric not in ("recall", "partial_auc"):
        if max_fpr is not None:
            raise InputError(f"{option('max_fpr')} goes only with {recall} or {area}. Pass one, or leave it out.")
        return metric_named(metric)
    if max_fpr is None:
        raise InputError(
            f"{option('metric', metric)} needs a false positive rate. Pass it with {option('max_fpr')}, or in the "
            f"name, as in {metric}@max_fpr=0.1."
        )
    limit = options.share("max_fpr", max_fpr, ends=True)
    if metric == "recall":
        return rate_at(metric, rule_of("max_fpr", limit))._replace(name=metric)
    if limit == 0:
        raise InputError(f"{option('max_fpr', 0)} leaves no area. Pass a rate above 0.")
    return partial_auc(Range("fpr", 0.0, limit), standardize)._replace(name=metric)


@lru_cache(256)
def _parsed(written: str) -> Metric:
    name, has_settings, rest = (part.strip() for part in written.partition("@"))
    if name in PLAIN:
        if has_settings:
            raise InputError(f"{option('metric', written)} has a setting, but {name} takes none. Pass {quoted(name)}.")
        return PLAIN[name]._replace(name=written)
    if name not in FAMILIES:
        raise InputError(
            f"{option('metric', written)} is not known. Choose from "
            f"{', '.join(PLAIN)}, partial_auc@max_fpr=0.1, min_dcf@prevalence=0.01, or a rate under a rule, such as "
            "recall@max_fpr=0.01 or precision@top=100."
        )
    family, pairs = FAMILIES[name], [setting.partition("=") for setting in rest.split(",")]
    settings = {keyword.strip(): text.strip() for keyword, _, text in pairs}
    if len(settings) < len(pairs) or not all(keyword in family.keywords and text for keyword, text in settings.items()):
        raise InputError(
            f"{option('metric', written)} needs a setting after an @, as in {name}@{family.example}. "
            f"It takes {' or '.join(family.keywords)}, and a number with no commas."
        )
    try:
        return family.build(settings)._replace(name=written)
    except InputError as error:
        raise InputError(f"In {option('metric', written)}: {error}") from None
