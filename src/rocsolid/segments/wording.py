"""The words and table cells that the texts about segments and about periods share."""

from collections.abc import Iterator
from typing import Any

from rocsolid.display import numbers
from rocsolid.display.document import mid_sentence
from rocsolid.measures.metric import Metric


def noun(metric: Metric) -> str:
    """Returns the name of a metric as it stands within a sentence, such as `AUC` or `log loss`."""
    return mid_sentence(metric.title).removeprefix("ROC ")


def requirement(metric: Metric) -> str:
    """Says what a segment or period must have for a metric to be defined there."""
    return "both classes" if metric.needs == "ranks" else "a value"


def _companion(metric: Metric) -> tuple[str, str]:
    """Returns the column and the title of the area that a printed table shows after its metric."""
    return ("average_precision", "Avg. precision") if metric.name == "roc_auc" else ("roc_auc", "ROC AUC")


def metric_header(metric: Metric, confidence_level: float) -> list[str]:
    """Returns the titles of `metric_cells`."""
    interval = numbers.interval(confidence_level)
    return ["Positives", "Negatives", "Prevalence", metric.title, interval, _companion(metric)[1]]


def metric_cells(row: dict[str, Any], metric: Metric) -> list[str]:
    """Returns the main figures of a segment or a period, as a table prints them."""
    return [
        f"{row['n_positive']:,}",
        f"{row['n_negative']:,}",
        numbers.percent(row["prevalence"]),
        numbers.figure(row[metric.name]),
        numbers.span(row["low"], row["high"]),
        numbers.figure(row[_companion(metric)[0]]),
    ]


def on_stated_prevalence(group: str, prevalence: float | None) -> Iterator[str]:
    """Says how a stated prevalence applies to each `group`, which is a segment or a period."""
    if prevalence is not None:
        yield (
            f"The stated prevalence, {numbers.percent(prevalence)}, is that of all {group}s together. Every "
            f"negative is reweighted alike to reach it, so each {group} keeps a prevalence of its own."
        )
