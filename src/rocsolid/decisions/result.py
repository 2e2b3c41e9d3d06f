"""A decision curve as a table, in words and as a chart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.curves.charts import MOST_CURVES
from rocsolid.curves.readings import note_on
from rocsolid.display import numbers
from rocsolid.display.chart_data import Benefits, Chart
from rocsolid.display.document import Document, Table
from rocsolid.display.result import Result

if TYPE_CHECKING:
    import polars as pl

# Of a long curve, the text has the rows that are nearest to these thresholds.
_PRINTED = np.array([0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


@dataclass(frozen=True, repr=False, eq=False)
class DecisionCurve(Result):
    """The net benefit of acting on one model, or on each of several, at some thresholds."""

    title = "Decision curve"

    table: "pl.DataFrame"
    """The table that `decision_curve` gives."""
    confidence_level: float

    @property
    def _is_compared(self) -> bool:
        return "model" in self.table.columns

    def describe(self) -> Document:
        """Returns the net benefit at up to about a dozen thresholds, and how to read it."""
        thresholds, interval = np.unique(self.table["threshold"].to_numpy()), numbers.interval(self.confidence_level)
        if len(thresholds) > len(_PRINTED):
            thresholds = thresholds[abs(thresholds[:, None] - _PRINTED).argmin(axis=0)]
        rows = sorted((row for row in self.table.to_dicts() if row["threshold"] in thresholds), key=_threshold)
        header = ["Threshold", "Model", "Treat all", "Net benefit", interval, "Difference", interval]
        header = header if self._is_compared else [header[0], *header[2:5]]
        return [
            Table(header, list(map(_cells, rows)), 1 + self._is_compared),
            "Net benefit is the true positives for each row, less the false positives at the odds of the threshold. "
            "A model is worth acting on where it beats both treating all and treating none, whose net benefit is 0. "
            "Each interval holds at its own threshold.",
        ]

    def chart(self, name: str | None = None) -> Benefits:
        """Returns the chart. `name` is that of a single model."""
        names = list(dict.fromkeys(self.table["model"])) if self._is_compared else [name]
        thresholds, treat_all, *figures = (
            self.table[column].to_numpy().reshape(len(names), -1)[:MOST_CURVES]
            for column in ("threshold", "treat_all", "net_benefit", "low", "high")
        )
        note = note_on("The first {} models", len(thresholds), len(names))
        value, low, high = figures
        return Benefits(names[:MOST_CURVES], thresholds[0], value, low, high, treat_all[0], self.confidence_level, note)

    def charts(self) -> list[Chart]:
        """Returns the curve."""
        return [self.chart()]

    def methods(self) -> list[str]:
        """Returns how usefulness was assessed."""
        return [
            "Usefulness was assessed by decision curve analysis (Vickers and Elkin, 2006), with pointwise intervals "
            f"for the net benefit{' and for its paired differences from the baseline' * self._is_compared}."
        ]


def _threshold(row: dict[str, Any]) -> float:
    return float(row["threshold"])


def _cells(row: dict[str, Any]) -> list[str]:
    threshold = numbers.level(row["threshold"])
    own = [numbers.figure(row["treat_all"]), numbers.figure(row["net_benefit"]), numbers.span(row["low"], row["high"])]
    if "model" not in row:
        return [threshold, *own]
    gap = [
        numbers.signed(row["difference"]),
        numbers.span(row["difference_low"], row["difference_high"], numbers.signed),
    ]
    return [threshold, row["model"], *own, *(["", ""] if row["difference"] is None else gap)]
