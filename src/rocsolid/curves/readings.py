"""Reads the figures that a chart shows from an estimate, or from a table of classes, segments or periods."""

from collections.abc import Mapping
from typing import Any

from rocsolid.display.chart_data import LegendFigure
from rocsolid.inference.result import Estimate

METRICS = {"roc_auc": "ROC AUC", "average_precision": "Average precision"}
"""The titles of the metrics that every such table has, with their intervals."""


def reading(estimate: Estimate, name: object = None) -> LegendFigure:
    """Returns an estimate under its own name, or under another."""
    return LegendFigure(estimate.name if name is None else str(name), estimate.value, estimate.low, estimate.high)


def reading_in(row: Mapping[str, Any], column: str, name: object, main: str = "roc_auc") -> LegendFigure:
    """Returns a row's figure in one column, with any interval. `low` and `high` belong to the `main` column."""
    prefix = "" if column == main else f"{column}_"
    return LegendFigure(str(name), row[column], row.get(f"{prefix}low"), row.get(f"{prefix}high"))


def figure_in(row: Mapping[str, Any], metric: str, main: str = "roc_auc") -> LegendFigure:
    """Returns a row's figure for one of `METRICS`, and its AUC for any other metric."""
    column = metric if metric in METRICS else "roc_auc"
    return reading_in(row, column, METRICS[column], main)


def note_on(wording: str, shown: int, total: int) -> str | None:
    """Returns the note of a chart that shows only some rows. `wording` has a place for `8 of 120`."""
    return wording.format(f"{shown:,} of {total:,}") if shown < total else None
