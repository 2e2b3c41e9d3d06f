"""Figures as a chart names them, read from an estimate or from a table of classes, segments or periods."""

from collections.abc import Mapping
from typing import Any

from rocsolid.display.chart_data import Reading
from rocsolid.inference.result import Estimate

METRICS = {"roc_auc": "ROC AUC", "average_precision": "Average precision"}
"""The figures that every such table has, with their intervals."""


def reading(estimate: Estimate, name: object = None) -> Reading:
    """An estimate under its own name, or under another."""
    return Reading(estimate.name if name is None else str(name), estimate.value, estimate.low, estimate.high)


def reading_in(row: Mapping[str, Any], column: str, name: object) -> Reading:
    """A row's figure in one column, with its interval if the table has one."""
    prefix = "" if column == "roc_auc" else f"{column}_"
    return Reading(str(name), row[column], row.get(f"{prefix}low"), row.get(f"{prefix}high"))


def figure_in(row: Mapping[str, Any], verb: str) -> Reading:
    """The figure of a verb or, where the table lacks it, the AUC."""
    column = verb if verb in METRICS else "roc_auc"
    return reading_in(row, column, METRICS[column])


def note_on(wording: str, shown: int, total: int) -> str | None:
    """What a chart says if it shows only some rows. `wording` has a place for `8 of 120`."""
    return wording.format(f"{shown:,} of {total:,}") if shown < total else None
