"""Defines `rocsolid.read`, which loads Polars only when it is called."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocsolid.files.request import Column, DateOrder, DecimalMark, Request, Role

if TYPE_CHECKING:
    import polars as pl


def read(
    path: str | os.PathLike[str],
    *,
    labels: Column | None = None,
    scores: Column | Sequence[Column] = (),
    weight: Column | None = None,
    count: Column | None = None,
    cluster: Column | None = None,
    by: Column | Sequence[Column] = (),
    time: Column | None = None,
    id: Column | None = None,
    positive: object = None,
    labels_from: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> "pl.DataFrame":
    """Reads a file, a folder or a glob of predictions into a Polars DataFrame.

    With no column named, every column is read, and becomes numbers or booleans only if all of its cells are.
    With columns named, by name or 1-based number, only those are read, each typed by its role, and a cell that does
    not fit is an `InputError` that gives its line. Missing cells are nulls.

    Args:
        path: Delimited text, a workbook, Parquet, Arrow IPC or JSON; `"-"` is standard input.
        labels: The true classes. Spellings of one label (`Yes` and ` YES`, `1` and `1.0`) become one value.
        scores: One or more columns of numbers.
        weight: Sampling weights.
        count: How many rows each row stands for.
        cluster: What dependent rows share, such as a patient.
        by: One or more columns of segments, kept as text: `NA` is Namibia.
        time: Dates or times.
        id: Row ids, kept as text with their leading zeros.
        positive: The positive class, whose spelling the labels then take.
        labels_from: A second file that holds the labels, matched by `id`.
        sheet: The sheet of a workbook.
        decimal: Whether `1,234` and `1.234` have a decimal `"point"` or `"comma"`, where the file does not show it.
        date_order: Whether `01/02/2024` is `"day-first"` or `"month-first"`, where the file does not show it.
    """
    from rocsolid.files.predictions import Predictions
    from rocsolid.inputs.forks import require_polars_threads

    require_polars_threads("Reading a file")

    named = {
        Role.LABELS: labels,
        Role.SCORES: scores,
        Role.WEIGHT: weight,
        Role.COUNT: count,
        Role.CLUSTER: cluster,
        Role.SEGMENT: by,
        Role.TIME: time,
        Role.ID: id,
    }
    request = Request([path], named, positive, labels_from, sheet, decimal, date_order, names_as_typed=True)
    return Predictions(request).frame()
