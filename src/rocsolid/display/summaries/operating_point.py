"""An operating point in words."""

from collections.abc import Iterator
from dataclasses import fields

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import cells, remarks
from rocsolid.measures.confusion import RATES
from rocsolid.results.estimate import Estimate
from rocsolid.results.operating_point import BestPoint, OperatingPoint, Rates

_RULES = {
    "max_fpr": "the most recall with an FPR of at most {limit:.12g}",
    "min_specificity": "the most recall with a specificity of at least {limit:.12g}",
    "min_precision": "the most recall with a precision of at least {limit:.12g}",
    "min_recall": "the strictest threshold with a recall of at least {limit:.12g}",
    "top": "the first rows, up to {limit:,.12g}",
    "youden": "the largest Youden's J",
    "f1": "the largest F1",
    "cost": "the least cost, at {fp_cost:,.12g} for a false positive and {fn_cost:,.12g} for a false negative",
}


def choice(point: OperatingPoint) -> str | None:
    """What the threshold was chosen as, unless it was given."""
    return _RULES[point.rule].format_map(vars(point)) if point.rule in _RULES else None


def _facts(point: OperatingPoint) -> Facts:
    """What is flagged, and why."""
    sign = ">=" if point.direction == "higher" else "<="
    items = [("Flagged", "nothing" if point.threshold is None else f"score {sign} {point.threshold}")]
    if chosen := choice(point):
        items.append(("Chosen as", chosen))
    if point.prevalence != point.sample_prevalence:
        stated, found = numbers.percent(point.prevalence), numbers.percent(point.sample_prevalence)
        items.append(("Prevalence", f"{stated} for the rates, as stated; {found} in the counts"))
    return Facts(items)


def _counts(point: OperatingPoint) -> Table:
    """The confusion matrix."""
    rows = {"Positives": (point.tp, point.fn), "Negatives": (point.fp, point.tn)}
    unit = "Sums of weight" if isinstance(point.tp, float) else ""
    return Table([unit, "Flagged", "Not flagged"], [[name, *map(numbers.amount, row)] for name, row in rows.items()])


def _rows(rates: Rates) -> Iterator[list[str]]:
    for field in fields(Rates):
        found: Estimate | None = getattr(rates, field.name)
        if found is not None:
            yield cells(found)
        elif field.name in RATES:
            yield [RATES[field.name].name, numbers.UNKNOWN, numbers.UNKNOWN]


def _figures(rates: Rates) -> Table:
    """Every rate with its interval. For a best point, the interval is that of the rate on new data."""
    interval = numbers.interval(rates.recall.confidence_level)
    if not isinstance(rates, BestPoint):
        return Table(["", "Value", interval], list(_rows(rates)))
    rows = [[*here[:2], *new[1:]] for here, new in zip(_rows(rates), _rows(rates.on_new_data), strict=True)]
    return Table(["", "On this sample", "On new data", interval], rows)


@describes.register
def _rates(rates: Rates) -> Document:
    return [_figures(rates)]


@describes.register
def _point(point: OperatingPoint) -> Document:
    return [_facts(point), _counts(point), _figures(point), *remarks(point.remarks)]
