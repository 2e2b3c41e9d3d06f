"""Defines `rocsolid.read`, which loads Polars only when it is called."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocsolid.files.request import Column, DecimalMark, Request, Role
from rocsolid.inputs.options import DateOrder

if TYPE_CHECKING:
    import polars as pl


def read(
    path: str | os.PathLike[str],
    *,
    labels: Column | Sequence[Column] = (),
    scores: Column | Sequence[Column] = (),
    weight: Column | None = None,
    count: Column | None = None,
    cluster: Column | Sequence[Column] = (),
    by: Column | Sequence[Column] = (),
    time: Column | None = None,
    id: Column | Sequence[Column] = (),
    positive: object = None,
    labels_from: str | os.PathLike[str] | None = None,
    labels_id: Column | Sequence[Column] = (),
    by_order: bool = False,
    negatives_from: str | os.PathLike[str] | None = None,
    negatives: Column | Sequence[Column] = (),
    grades: Sequence[str] | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> "pl.DataFrame":
    """Reads a file, a folder or a glob of predictions into a Polars DataFrame.

    With no column named, every column is read, and becomes numbers or booleans only if all of its cells are.
    With columns named, by name or 1-based number, only those are read, each typed by its role, and a cell that does
    not fit is an `InputError` that gives its line. Missing cells are nulls.

    Args:
        path: Delimited text, JSON, a workbook, or a file of Parquet, Arrow, NumPy, Stata, SPSS or SAS.
            `"-"` is standard input.
        labels: One or more columns of classes. Spellings of one label (`Yes` and ` YES`) become one value.
        scores: One or more columns of numbers, such as `risk`, or `proba[1]` for an element of vectors.
        weight: Sampling weights.
        count: How many rows each row stands for.
        cluster: What dependent rows share, such as a patient, in one or more columns.
        by: One or more columns of segments, kept as text: `NA` is Namibia.
        time: Dates or times.
        id: One or more columns of row ids, kept as text with their leading zeros.
        positive: The positive class, whose spelling the labels then take.
        labels_from: A second file that holds the labels, matched by `id`.
        labels_id: The ids of that file, where it has other names for them.
        by_order: Whether to pair that file's rows by position, in place of `id`.
        negatives_from: A second file with the negatives' scores, where `path` has the positives'. The frame gets a
            column `label`, which is `"positive"` or `"negative"`.
        negatives: The column of the negatives' scores, in either file, where `scores` is that of the positives'.
        grades: The words that the scores are, from the lowest up. They become the numbers from 0.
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
    request = Request(
        [path],
        named,
        positive,
        labels_from,
        sheet,
        decimal,
        date_order,
        names_as_typed=True,
        by_order=by_order,
        labels_id=labels_id,
        negatives_from=negatives_from,
        negatives=negatives,
        grades=grades,
    )
    return Predictions(request).frame()
