"""`marker_table`: the table of a manuscript, with a row for each marker at its cut-off."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from rocsolid.differences.contrasts import naming_model
from rocsolid.display import numbers
from rocsolid.display.document import Document, Table, remarks
from rocsolid.display.result import Result
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inference.result import Estimate
from rocsolid.inputs import options
from rocsolid.subject import Subject
from rocsolid.thresholds.criteria import WithoutSettings
from rocsolid.thresholds.result import BestPoint, OperatingPoint, flagging

if TYPE_CHECKING:
    import polars as pl

_TITLES = {
    "roc_auc": "AUC",
    "recall": "Sensitivity (recall)",
    "specificity": "Specificity",
    "precision": "PPV (precision)",
    "npv": "NPV",
    "positive_likelihood_ratio": "LR+",
    "negative_likelihood_ratio": "LR-",
}


@dataclass(frozen=True, repr=False)
class Marker(Result):
    """One marker's row."""

    subject: Subject
    roc_auc: Estimate
    point: OperatingPoint

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        """The figures of the row. Those of a best cut-off are the ones to expect on new data."""
        rates = self.point.on_new_data if isinstance(self.point, BestPoint) else self.point
        return {name: getattr(self if name == "roc_auc" else rates, name) for name in _TITLES}

    @property
    def cut_off(self) -> str:
        """What is flagged, in the marker's grades if it has any."""
        threshold, grades = self.point.threshold, dict[Any, Any](enumerate(self.subject.grades or ()))
        return flagging(grades.get(threshold, threshold), self.point.direction)

    def describe(self) -> Document:
        """Returns the marker's operating point in full."""
        return self.point.describe()


@dataclass(frozen=True, repr=False)
class MarkerTable(Result):
    """Some markers' AUCs, and their rates at a cut-off each. Make one with `marker_table`."""

    title = "Markers"

    markers: dict[Any, Marker]
    confidence_level: float

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"marker": str(name), "n_positive": own.subject.n_positive, "n_negative": own.subject.n_negative}
            | {"direction": own.point.direction, "threshold": own.point.threshold}
            | {
                f"{figure}_{end}".removesuffix("_value"): getattr(found, end, None)
                for figure, found in own.estimates.items()
                for end in ("value", "low", "high")
            }
            for name, own in self.markers.items()
        ]

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each `marker`: its class sizes, `direction` and `threshold`, then each figure with its ends."""
        import polars as pl

        return pl.DataFrame(self._rows(), infer_schema_length=None)

    def to_csv(self) -> str:
        """Returns `table` as CSV. A name that a spreadsheet would take for a formula gets an apostrophe before it."""
        rows, text = self._rows(), io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        for row in rows:
            is_formula = row["marker"].lstrip().startswith(("=", "+", "-", "@"))
            writer.writerow(row | {"marker": "'" * is_formula + row["marker"]})
        return text.getvalue()

    def describe(self) -> Document:
        """Returns the table, its footnote and the remarks."""
        rows = [
            [
                str(name),
                own.cut_off,
                f"{own.subject.n_positive:,}/{own.subject.n_negative:,}",
            ]
            + [_cell(found) for found in own.estimates.values()]
            for name, own in self.markers.items()
        ]
        cautions = (
            f"{quoted(name)}: {text}"
            for name, own in self.markers.items()
            for text in (*_on_direction(own), *own.roc_auc.remarks, *own.point.remarks)
        )
        header = ["Marker", "Cut-off", "Positives/negatives", *_TITLES.values()]
        return [Table(header, rows, text_columns=2, folds_at=6), self._footnote(), *remarks(cautions)]

    def _footnote(self) -> str:
        points = [own.point for own in self.markers.values()]
        prevalences = " and ".join(dict.fromkeys(numbers.percent(point.prevalence) for point in points))
        source = "the sample's" if all(own.prevalence == own.sample_prevalence for own in points) else "the stated"
        return " ".join(
            [
                f"In brackets are {numbers.interval(self.confidence_level)}s. PPV and NPV are the "
                f"positive and negative predictive values at {source} prevalence, {prevalences}. LR+ and LR- are the "
                "likelihood ratios.",
                *dict.fromkeys(own.how_set for own in points),
            ]
        )

    def methods(self) -> list[str]:
        """Names the figures of the table, and says how the cut-offs were set."""
        named = "We tabulated each marker's AUC, sensitivity, specificity, predictive values and likelihood ratios."
        return [named, *dict.fromkeys(text for own in self.markers.values() for text in own.point.methods())]


def _on_direction(marker: Marker) -> list[str]:
    is_backwards = marker.roc_auc.high is not None and marker.roc_auc.high < 0.5
    return [
        f"The AUC is below 0.5 beyond doubt. Check the positive class and its {option('direction')}."
    ] * is_backwards


def _cell(found: Estimate | None) -> str:
    if found is None:
        return numbers.UNKNOWN
    value, low, high = (numbers.figure(own, 2) for own in (found.value, found.low, found.high))
    return value if found.low is None else f"{value} ({low} to {high})"


def cut_offs(threshold: Any, names: list[Any]) -> dict[Any, Any]:
    """Returns each model's threshold, from one for all or a dict that has one for each."""
    if not isinstance(threshold, Mapping):
        return dict.fromkeys(names, threshold)
    if set(threshold) != set(names):
        raise InputError(
            f"{option('threshold')} has cut-offs for {listed(list(threshold))}, and the models are {listed(names)}. "
            "Pass one for each."
        )
    return {name: threshold[name] for name in names}


def marker_table(
    markers: Evaluation | Iterable[Any],
    *,
    threshold: float | Mapping[Any, float] | None = None,
    best: WithoutSettings | None = None,
    min_recall: float | None = None,
    min_specificity: float | None = None,
    confidence_level: float = 0.95,
    method: Method = "auto",
    n_resamples: int = 2000,
    rng: Seed = None,
) -> MarkerTable:
    """Tabulates each marker's AUC, cut-off, sensitivity, specificity, predictive values and likelihood ratios.

    Args:
        markers: A result of `evaluate` or of `compare`, or a dict of evaluations by name.
        threshold: The cut-off of all markers, or a dict of each one's.
        best: Chooses each cut-off by `"youden"`, as is done with no rule given, or by `"closest"`, `"f1"` or `"mcc"`.
        min_recall: Takes the strictest cut-off that has this sensitivity.
        min_specificity: Takes the most sensitive cut-off that has this specificity.
        confidence_level: The level of the intervals.
        method: The method of the intervals.
        n_resamples: The number of replicates of a bootstrap.
        rng: The seed of a bootstrap.
    """
    asked, evaluations = IntervalOptions(confidence_level, method, n_resamples, rng), _evaluations(markers)
    rules = {"threshold": threshold, "best": best, "min_recall": min_recall, "min_specificity": min_specificity}
    rule, value = ("best", "youden") if all(own is None for own in rules.values()) else options.exactly_one(**rules)
    if rule == "best":
        options.one_of("best", value, get_args(WithoutSettings))
    found, keywords = {}, vars(asked)
    for name, own in cut_offs(value, list(evaluations)).items():
        one = evaluations[name]
        with naming_model(name):
            point = one.best(own, **keywords) if rule == "best" else one.at(**{rule: own}, **keywords)
        found[name] = Marker(one.subject, one.roc_auc(**keywords), point)
    return MarkerTable(found, asked.confidence_level)


def _evaluations(markers: Any) -> dict[Any, Evaluation]:
    if isinstance(markers, Evaluation):
        return {markers.subject.scores or "score": markers}
    has_names = isinstance(markers, Mapping | Result) and hasattr(markers, "__iter__")
    found = {name: markers[name] for name in markers} if has_names else {}
    if not found or not all(isinstance(own, Evaluation) for own in found.values()):
        raise InputError("Expected the result of evaluate or of compare, or a dict of evaluations. Pass one of those.")
    return found
