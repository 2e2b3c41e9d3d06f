"""An estimate or a test in words."""

from collections.abc import Iterable, Sequence

from rocsolid.display import numbers
from rocsolid.display.document import Document, Remark, Table
from rocsolid.display.summaries import describes
from rocsolid.results.estimate import Estimate, Significance


def remarks(texts: Iterable[str]) -> Document:
    """Each remark once."""
    return [Remark(text) for text in dict.fromkeys(texts)]


def cells(estimate: Estimate) -> list[str]:
    """An estimate's name, value and interval, as part of a table's row."""
    return [estimate.name, numbers.figure(estimate.value), numbers.span(estimate.low, estimate.high)]


def estimate_table(estimates: Sequence[Estimate]) -> Table:
    """A row for each of some estimates of one confidence level."""
    return Table(["", "Value", numbers.interval(estimates[0].confidence_level)], list(map(cells, estimates)))


def sentence(estimate: Estimate) -> str:
    """An estimate with its interval, and how they were made."""
    method = "" if estimate.low is None else f", {estimate.method} method"
    bound = f", binned to within {estimate.error_bound:.2g}" if estimate.error_bound else ""
    return f"{estimate.name}: {numbers.with_interval(estimate)}{method}{bound}"


@describes.register
def _estimate(estimate: Estimate) -> Document:
    return [sentence(estimate), *remarks(estimate.remarks)]


@describes.register
def _significance(test: Significance) -> Document:
    statistic = numbers.UNKNOWN if test.statistic is None else numbers.amount(test.statistic)
    return [f"{test.name}: statistic {statistic}, p-value {numbers.pvalue(test.pvalue)}"]
