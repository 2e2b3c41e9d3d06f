"""What flagging at one threshold brings."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Table, remarks, with_clinical_name
from rocsolid.display.result import Result
from rocsolid.errors import quoted
from rocsolid.inference.result import Estimate, as_frame, cells, methods_on
from rocsolid.measures.rates import RATES

if TYPE_CHECKING:
    import polars as pl

_RULES = {
    "max_fpr": "the most recall with an FPR of at most {limit}",
    "min_specificity": "the most recall with a specificity of at least {limit}",
    "min_precision": "the most recall with a precision of at least {limit}",
    "min_recall": "the strictest threshold with a recall of at least {limit}",
    "top": "the first rows, up to {limit}",
    "youden": "the largest Youden's J",
    "f1": "the largest F1",
    "f_beta": "the largest F{beta}",
    "mcc": "the largest Matthews correlation",
    "closest": "the nearest to the top left corner of the ROC plot",
    "cost": "the least cost, at {fp_cost} for a false positive and {fn_cost} for a false negative",
}
# These rates are printed only for a threshold that was chosen by them.
_UNPRINTED = ("balanced_accuracy", "mcc", "net_benefit")


@dataclass(frozen=True, repr=False, kw_only=True)
class Rates(Result):
    """The rates at a threshold. A rate of no rows is `None`, and those that mix the classes are at `prevalence`."""

    recall: Estimate
    fpr: Estimate
    fnr: Estimate
    specificity: Estimate
    precision: Estimate | None
    npv: Estimate | None
    f1: Estimate
    accuracy: Estimate
    flagged_share: Estimate
    """The share of all rows that are flagged, which are the alerts that the threshold brings."""
    youden: Estimate
    """The recall less the FPR."""
    lift: Estimate | None
    """The precision over the prevalence."""
    positive_likelihood_ratio: Estimate | None
    negative_likelihood_ratio: Estimate | None
    balanced_accuracy: Estimate
    """The mean of the recall and the specificity."""
    mcc: Estimate | None
    """The Matthews correlation, which is that of being flagged with being positive."""
    net_benefit: Estimate | None = None
    """The net benefit, where a threshold was given that is a probability of a positive."""
    amount_recall: Estimate | None = None
    """The share of the positives' amount that is flagged, where the rows have amounts."""
    f_beta: Estimate | None = None
    """The F-beta score, for a threshold that was chosen by it."""
    distance: Estimate | None = None
    """The distance to the top left corner of the ROC plot, for a threshold that was chosen by it."""
    cost: Estimate | None = None
    """The mean cost of a row, where the costs of the errors were given."""

    @property
    def tpr(self) -> Estimate:
        """The recall."""
        return self.recall

    @property
    def sensitivity(self) -> Estimate:
        """The recall."""
        return self.recall

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each rate: its name as `metric`, and its `value`, `low`, `high` and `standard_error`."""
        return as_frame(_rates(self))

    def describe(self) -> Document:
        """Returns every rate with its interval."""
        return [self._figures()]

    def methods(self) -> list[str]:
        """Says how the intervals of the rates were made."""
        rates = [own for name in RATES if (own := getattr(self, name)) is not None]
        asked = [own for name, own in _rates(self).items() if name not in (*RATES, *_UNPRINTED)]
        ratios = [own for own in rates if "odds" in own.allows_for]
        others = [own for own in rates if "odds" not in own.allows_for]
        usual = [*methods_on(others, "the rates at the threshold"), *methods_on(ratios, "the ratios of those rates")]
        return [*usual, *methods_on(asked)]

    def _figures(self) -> Table:
        return Table(["", "Value", numbers.interval(self.recall.confidence_level)], list(_rows(self)))


@dataclass(frozen=True, repr=False, kw_only=True)
class OperatingPoint(Rates):
    """The counts and rates at a threshold. Counts are the sample's: rows, or with `weight` sums of weight."""

    title = "Operating point"

    threshold: float | None
    """The score from which rows are flagged. `None` flags nothing."""
    tp: float
    fp: float
    fn: float
    tn: float
    amount_flagged: float | None
    """What the flagged positives are worth, where the rows have amounts."""
    amount_total: float | None
    """What all the positives are worth."""
    direction: str
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float
    rule: str
    """What set the threshold: a keyword of `at`, or a criterion of `best`."""
    limit: float | str | None
    """The constraint's value, if there was one. A share of the rows is text, such as `10%`."""
    remarks: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Returns the result as strict JSON, with the threshold and the counts first."""
        return dict.fromkeys(["threshold", "tp", "fp", "fn", "tn"]) | super().to_dict()

    def describe(self) -> Document:
        """What is flagged and why, the counts, and the rates."""
        return [_facts(self), _counts(self), self._figures(), *remarks(self.remarks)]

    @property
    def how_set(self) -> str:
        """The sentence that says how the threshold was set."""
        chosen = _choice(self)
        return "A threshold was given." if chosen is None else f"A threshold was chosen on these data for {chosen}."

    def methods(self) -> list[str]:
        """Returns how the threshold was set, and how the intervals of its rates were made."""
        return [self.how_set, *super().methods()]


@dataclass(frozen=True, repr=False, kw_only=True)
class BestPoint(OperatingPoint):
    """The operating point that is best on this sample."""

    fp_cost: float | str | None = None
    """A number, or the name of a column, which is empty for one that has none. Likewise `fn_cost`."""
    fn_cost: float | str | None = None
    beta: float | None = None
    on_new_data: Rates
    """The rates to expect of this threshold, corrected for its having been chosen on this sample."""

    @property
    def how_set(self) -> str:
        """The sentence that says how the threshold was chosen, and its rates corrected."""
        return (
            f"A threshold was chosen on these data for {_choice(self)}; its rates on new data are corrected for that "
            "by cross-validation."
        )

    def methods(self) -> list[str]:
        """Returns how the threshold was chosen, and how the intervals on new data were made."""
        return [self.how_set, *self.on_new_data.methods()]

    def _figures(self) -> Table:
        """The interval is that of the rate on new data."""
        pairs = zip(_rows(self, self.rule), _rows(self.on_new_data, self.rule), strict=True)
        rows = [[*here[:2], *new[1:]] for here, new in pairs]
        return Table(["", "On this sample", "On new data", numbers.interval(self.recall.confidence_level)], rows)


def _choice(point: OperatingPoint) -> str | None:
    """Returns what the threshold was chosen as, unless it was given."""
    limit = f"{point.limit:,.12g}" if isinstance(point.limit, int | float) and point.limit < 1e300 else point.limit
    settings = {name: _setting(getattr(point, name, None)) for name in ("fp_cost", "fn_cost", "beta")}
    return _RULES[point.rule].format(limit=limit, **settings) if point.rule in _RULES else None


def _setting(value: float | str | None) -> str:
    return f"{value:,.12g}" if isinstance(value, float) else f"the row's {quoted(value) if value else 'own cost'}"


def flagging(threshold: float | None, direction: str) -> str:
    """Returns a cut-off with the sign that says which side of it is flagged."""
    return "none" if threshold is None else f"{'>=' if direction == 'higher' else '<='} {threshold}"


def _facts(point: OperatingPoint) -> Facts:
    """What is flagged, and why."""
    items = [
        ("Flagged", "nothing" if point.threshold is None else f"score {flagging(point.threshold, point.direction)}")
    ]
    if chosen := _choice(point):
        items.append(("Chosen as", chosen))
    if point.prevalence != point.sample_prevalence:
        stated, found = numbers.percent(point.prevalence), numbers.percent(point.sample_prevalence)
        items.append(("Prevalence", f"{stated} for the rates, as stated; {found} in the counts"))
    if point.amount_flagged is not None and point.amount_total is not None:
        flagged, total = map(numbers.amount, (point.amount_flagged, point.amount_total))
        items.append(("Amount", f"{flagged} is flagged, of the positives' {total}"))
    return Facts(items)


def _counts(point: OperatingPoint) -> Table:
    """Returns the confusion matrix."""
    rows = {"Positives": (point.tp, point.fn), "Negatives": (point.fp, point.tn)}
    unit = "Sums of weight" if isinstance(point.tp, float) else ""
    return Table([unit, "Flagged", "Not flagged"], [[name, *map(numbers.amount, row)] for name, row in rows.items()])


def _rates(rates: Rates) -> dict[str, Estimate | None]:
    """Returns the rates that every point has, and those others that this one has."""
    found = {field.name: getattr(rates, field.name) for field in fields(Rates)}
    return {name: own for name, own in found.items() if own is not None or name in RATES}


def _rows(rates: Rates, criterion: str | None = None) -> Iterator[list[str]]:
    for name, found in _rates(rates).items():
        if name == criterion or name not in _UNPRINTED:
            unknown = numbers.UNKNOWN
            yield [with_clinical_name(RATES[name].title), unknown, unknown] if found is None else cells(found)
