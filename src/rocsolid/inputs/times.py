"""Reads a column of dates or times, from any library or from text."""

import sys
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Flags
from rocsolid.errors import InputError, option, position, quoted
from rocsolid.inputs.columns import Column, heading, to_column
from rocsolid.inputs.dates import DateParser
from rocsolid.inputs.key_columns import polars_series
from rocsolid.inputs.libraries import is_instance
from rocsolid.inputs.periods import PeriodLength, Times

_ORDER_ADVICE = "Convert the column to dates first, or read its file with rocsolid.read(time=, date_order=)."


def read_times(given: Any, name: str | None, length: PeriodLength) -> Times:
    """Reads dates or times of any library, or their text. With a length in `i`, it reads whole numbers."""
    column, series = as_series(given, name)
    if series.null_count() == len(series):
        series = series.cast(pl.Int64 if length.unit == "i" else pl.Datetime("us", length.time_zone))
    elif length.unit == "i":
        series = _whole_numbers(series, column.title)
    elif series.dtype == pl.String:
        series = parse_times(series, column.title)
    elif series.dtype not in (pl.Date, pl.Datetime):
        raise InputError(
            f"Expected dates or times in {column.title}, but found {quoted(series.drop_nulls()[0])}. Convert them "
            f"first or, if they number the periods, pass {option('every', '1i')}."
        )
    if series.dtype == pl.Date and length.is_by_clock:
        raise InputError(
            f"There are only dates in {column.title}, which {option('every', str(length))} would split. "
            'Pass "1d" or longer; a month is "1mo".'
        )
    shape = column.values.shape
    gaps = series.is_null().to_numpy().reshape(shape) if series.has_nulls() else None
    values = series.to_physical().fill_null(strategy="zero").to_numpy().reshape(shape)
    column = Column(column.title, values, gaps=gaps, name=column.name, index=column.index)
    return Times(column, _on_its_clock(series.dtype, length, column.title), length)


def parse_times(text: pl.Series, title: str) -> pl.Series:
    """Reads a column of text as times or, if none has a time of day, as dates."""
    times, has_time_of_day = DateParser(partial(_refuse, text, title), _ORDER_ADVICE)(text)
    return times if has_time_of_day else times.cast(pl.Date)


def _on_its_clock(dtype: pl.DataType, length: PeriodLength, title: str) -> pl.DataType:
    """Gives times the zone whose days the periods follow. An offset from UTC names no zone, and so is taken in UTC."""
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        # Polars calls a fixed offset by such a name.
        own = "UTC" if dtype.time_zone.startswith("Etc/GMT") else dtype.time_zone
        return pl.Datetime(dtype.time_unit, length.time_zone or own)
    if length.time_zone:
        raise InputError(
            f"The values of {title} have no offset from UTC, so they are taken by their own clock. "
            f"Leave out {option('time_zone')}."
        )
    return dtype


def as_series(given: Any, name: str | None) -> tuple[Column, pl.Series]:
    """Gives a column with the title, shape and index of the input, and the input's values as a flat Series."""
    if is_instance(given, "pyarrow", "Array", "ChunkedArray") and not str(given.type).startswith("run_end"):
        if str(getattr(given.type, "tz", "")).startswith(("+", "-")):
            given = given.cast(sys.modules["pyarrow"].timestamp(given.type.unit, "UTC"))
        given = pl.Series(given)
    is_pandas = is_instance(given, "pandas", "Series", "Index")
    if is_instance(getattr(given, "dtype", None), "pandas", "PeriodDtype"):
        # A period stands for its start, which is a date unless the period is shorter than a day.
        periods = given.array if is_pandas else given
        series = polars_series(np.asarray(periods.to_timestamp()))
        series = series if periods.freqstr.endswith(("h", "min", "s")) else series.cast(pl.Date)
    elif is_instance(given, "polars", "Series") and not given.dtype.is_nested() and given.dtype != pl.Object:
        # Polars would read a name such as "*" as a pattern.
        series = given.alias("").cast(pl.String if given.dtype in (pl.Categorical, pl.Enum) else given.dtype)
    elif is_pandas and given.dtype.kind == "M" and hasattr(times := given.array, "tz"):
        series = polars_series(np.asarray(times if times.tz is None else times.tz_convert(None)))
        series = series if times.tz is None else _in_zone(series, {_zone_name(times.tz)})
    elif type(given) is np.ndarray and given.dtype.kind == "M":
        return _like(given, name, given), polars_series(given.ravel())
    else:
        column = to_column(given, "times", name)
        return column, _from_cells(column)
    return _like(given, name, np.empty(len(series), np.bool_)), series


def _like(given: Any, name: str | None, values: Array) -> Column:
    title, name, index = heading(given, "times", name)
    return Column(title, values, name=name, index=index)


def _zone_name(zone: Any) -> str:
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"


def _in_zone(in_utc: pl.Series, zones: set[str]) -> pl.Series:
    """Marks times as those of their zone or, if they come from several, of UTC."""
    unit = in_utc.dtype.time_unit  # type: ignore[attr-defined]
    return in_utc.to_physical().cast(pl.Datetime(unit, zones.pop() if len(zones) == 1 else "UTC"))


def _from_cells(column: Column) -> pl.Series:
    """Converts any other column. Python's dates and times keep their type if all share it, and else become text."""
    values = column.values.ravel()
    present = np.ones(len(values), np.bool_) if (gaps := column.missing()) is None else ~gaps.ravel()
    if not present.any():
        return pl.Series([None] * len(values))
    if column.levels is None:
        return pl.Series(values).scatter(np.flatnonzero(~present), None)
    used, codes = np.unique(values[present], return_inverse=True)
    cells = [getattr(cell, "start_time", cell) for cell in map(column.value_of, used)]
    if all(getattr(cell, "tzinfo", None) for cell in cells):
        in_utc = pl.Series([cell.astimezone(UTC).replace(tzinfo=None) for cell in cells])
        levels = _in_zone(in_utc, {_zone_name(cell.tzinfo) for cell in cells})
    elif len({(type(cell), getattr(cell, "tzinfo", None)) for cell in cells}) == 1 and isinstance(cells[0], date | int):
        levels = pl.Series(cells, strict=False)
    else:
        levels = pl.Series([cell.isoformat() if isinstance(cell, date | datetime) else str(cell) for cell in cells])
    rows = np.zeros(len(values), np.int64)
    rows[present] = codes
    return levels.gather(pl.Series(rows).scatter(np.flatnonzero(~present), None))


def _whole_numbers(series: pl.Series, title: str) -> pl.Series:
    is_number = series.dtype.is_numeric() or series.dtype == pl.String
    whole = series.cast(pl.Int64, strict=False) if is_number else pl.Series([None] * len(series), dtype=pl.Int64)
    is_wrong = whole.is_null().to_numpy() & series.is_not_null().to_numpy()
    if series.dtype.is_float():
        is_wrong = (whole.to_numpy() != series.to_numpy()) & ~np.isnan(series.to_numpy())
    _refuse(series, title, is_wrong, f"but with {option('every')} in i, each must be a whole number.")
    return whole


def _refuse(series: pl.Series, title: str, is_wrong: Flags, problem: str) -> None:
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InputError(f"Found {quoted(series[row])} in {title} at {position(row)}, {problem}")
