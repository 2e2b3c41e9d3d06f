"""Reads a file's cells as dates and times."""

from collections.abc import Callable, Iterable

import polars as pl

from rocsolid.errors import option
from rocsolid.files.cells.reader import Reader, as_text, refuse, without
from rocsolid.files.request import DecimalMark
from rocsolid.inputs.dates import DateParser
from rocsolid.inputs.options import DateOrder


class TimeReader(Reader):
    """This reader turns times with an offset into UTC, and leaves the others as they are written."""

    def __init__(self, order: DateOrder | None, whole_column: Callable[[], Iterable[pl.Series]]) -> None:
        self._parse = DateParser(
            lambda is_wrong, problem: refuse(pl.Series(is_wrong), problem),
            f"Pass {option('date_order', 'day-first')} or {option('date_order', 'month-first')}.",
            order,
            lambda: (as_text(cells).unique() for cells in whole_column()),
        )

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Dates and times keep their type, and anything else becomes times."""
        return cells if cells.dtype in (pl.Date, pl.Datetime) else self._parse(without(as_text(cells))).times
