"""A column of dates or times, from any library or from text."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from rocsolid.arrays import Array
from rocsolid.errors import InputError, option, position, quoted
from rocsolid.inputs.columns import Column, heading, is_instance, to_column
from rocsolid.inputs.key_columns import polars_series
from rocsolid.inputs.periods import Length, Times

_DATE = "%Y-%m-%d"
_ISO = r"^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d)?(?:[.,]\d+)? ?([Zz]|UTC|[+-]\d\d(?::?\d\d)?)?)?$"


def read_times(given: Any, name: str | None, length: Length) -> Times:
    """Dates or times of any library, or their text in ISO 8601 form. With a length in `i`, whole numbers."""
    column, series = as_series(given, name)
    clock, ahead = getattr(series.dtype, "time_zone", None), None
    if series.dtype == pl.String and length.unit != "i":
        series, clock, ahead = _parsed(series, column.title, length)
    if series.null_count() == len(series):
        series = series.cast(pl.Int64 if length.unit == "i" else pl.Datetime)
    elif length.unit == "i":
        series = _whole_numbers(series, column.title)
    elif series.dtype not in (pl.Date, pl.Datetime):
        raise InputError(
            f"Expected dates or times in {column.title}, but found {quoted(series.drop_nulls()[0])}. Convert them "
            f"first or, if they number the periods, pass {option('every', '1i')}."
        )
    elif series.dtype == pl.Date and length.is_by_clock:
        raise InputError(
            f"There are only dates in {column.title}, which {option('every', str(length))} would split. "
            'Pass "1d" or longer; a month is "1mo".'
        )
    shape = column.values.shape
    gaps = series.is_null().to_numpy().reshape(shape) if series.has_nulls() else None
    values = (series.to_physical() if gaps is None else series.to_physical().fill_null(0)).to_numpy().reshape(shape)
    column = Column(column.title, values, gaps=gaps, name=column.name, index=column.index)
    return Times(column, series.dtype, length, clock, ahead)


def as_series(given: Any, name: str | None) -> tuple[Column, pl.Series]:
    """A column with the title, shape and index of the input, and the input's values as a flat Series."""
    if is_instance(given, "pyarrow", "Array", "ChunkedArray"):
        given = pl.Series(given)
    is_pandas = is_instance(given, "pandas", "Series", "Index")
    if is_instance(given, "polars", "Series") and not given.dtype.is_nested() and given.dtype != pl.Object:
        series = given.cast(pl.String) if given.dtype in (pl.Categorical, pl.Enum) else given
    elif is_pandas and given.dtype.kind == "M" and hasattr(given.array, "tz"):
        series = _from_pandas(given.array)
    elif type(given) is np.ndarray and given.dtype.kind == "M":
        return _like(given, name, given), polars_series(given.ravel())
    else:
        column = to_column(given, "times", name)
        return column, _from_cells(column)
    return _like(given, name, np.empty(len(series), np.bool_)), series


def _like(given: Any, name: str | None, values: Array) -> Column:
    title, name, index = heading(given, "times", name)
    return Column(title, values, name=name, index=index)


def _from_pandas(array: Any) -> pl.Series:
    """Times in their zone or, if Polars has no name for that, as text with their offsets."""
    if array.tz is None:
        return polars_series(np.asarray(array))
    instants = polars_series(np.asarray(array.tz_convert(None)))
    if (zone := _zone_name(array.tz)) is not None:
        return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    wall = polars_series(np.asarray(array.tz_localize(None)))
    minutes = (wall - instants).dt.total_minutes()
    names = {span: _offset_name(timedelta(minutes=span)).removeprefix("UTC") for span in minutes.drop_nulls().unique()}
    return wall.cast(pl.String) + minutes.replace_strict(names, default=None, return_dtype=pl.String)


def _zone_name(zone: Any) -> str | None:
    """The name of a zone that has one, unlike a fixed offset."""
    return "UTC" if zone is UTC else getattr(zone, "key", None) or getattr(zone, "zone", None)


def _from_cells(column: Column) -> pl.Series:
    """Any other column. Python's dates and times keep their type if they share it and their zone, or become text."""
    values = column.values.ravel()
    present = np.ones(len(values), np.bool_) if (gaps := column.missing()) is None else ~gaps.ravel()
    if not present.any():
        return pl.Series([None] * len(values))
    if column.levels is None:
        return pl.Series(values).scatter(np.flatnonzero(~present), None)
    used, codes = np.unique(values[present], return_inverse=True)
    cells = [column.value_of(code) for code in used]
    kinds = {(type(cell), _zone_name(zone) if (zone := getattr(cell, "tzinfo", None)) else "") for cell in cells}
    if len(kinds) == 1 and isinstance(cells[0], date | int) and next(iter(kinds))[1] is not None:
        levels = pl.Series(cells, strict=False)
    else:
        levels = pl.Series([cell.isoformat() if isinstance(cell, date | datetime) else str(cell) for cell in cells])
    return levels.clear(len(values)).scatter(np.flatnonzero(present), levels.gather(codes))


def _whole_numbers(series: pl.Series, title: str) -> pl.Series:
    is_number = series.dtype.is_numeric() or series.dtype == pl.String
    whole = series.cast(pl.Int64, strict=False) if is_number else pl.Series(dtype=pl.Int64).clear(len(series))
    is_wrong = whole.is_null() & series.is_not_null()
    if series.dtype.is_float():
        is_wrong = (whole != series).fill_null(True) & series.is_not_nan().fill_null(False)
    _refuse_any(is_wrong, series, title, f"With {option('every')} in i, each must be a whole number.")
    return whole


def _refuse_any(is_wrong: pl.Series, series: pl.Series, title: str, advice: str) -> None:
    if is_wrong.any():
        row = is_wrong.arg_true()[0]
        raise InputError(f"Found {quoted(series[row])} in {title} at {position(row)}. {advice}")


def _parsed(text: pl.Series, title: str, length: Length) -> tuple[pl.Series, str | None, timedelta | None]:
    """ISO text as times, with the `clock` and the `ahead` of `Times`."""
    if (text.str.len_bytes() == len("2025-03-31")).all():  # Plain dates are read faster without the pattern.
        days = text.str.to_date(_DATE, strict=False)
        if days.null_count() == text.null_count():
            return days, None, None
    day, minute, second, offset = text.str.strip_chars().str.extract_groups(_ISO).struct.unnest()
    wall = day.str.to_date(_DATE, strict=False)
    if minute.is_not_null().any():
        clock_time = (minute.fill_null("00:00") + second.fill_null(":00")).str.to_time("%H:%M:%S", strict=False)
        wall = pl.select(pl.lit(wall).dt.combine(pl.lit(clock_time))).to_series()
    advice = "Write dates as 2025-03-31 and times as 2025-03-31T14:30:00, or convert the column to dates first."
    _refuse_any(wall.is_null() & text.is_not_null(), text, title, advice)
    if offset.is_null().all():
        return wall, None, None
    advice = "Other times there have an offset from UTC, so this one's zone is unknown. Give all of them one, or none."
    _refuse_any(offset.is_null() & text.is_not_null(), text, title, advice)
    return _on_one_clock(wall, offset, length)


def _on_one_clock(wall: pl.Series, offset: pl.Series, length: Length) -> tuple[pl.Series, str, timedelta | None]:
    """Offsets within an hour of each other are one place's winter and summer time. Others have only UTC in common."""
    spans = {text: _span(text) for text in offset.drop_nulls().unique()}
    least, most = min(spans.values()), max(spans.values())
    instants = wall - offset.replace_strict(spans, return_dtype=pl.Duration("us"))
    if most - least > timedelta(hours=1) or not (least or most):
        return instants.dt.replace_time_zone("UTC"), "UTC", None
    if length.is_by_clock:
        return instants + least, _offset_name(least), least
    return wall, " and ".join(map(_offset_name, sorted(set(spans.values())))), None


def _span(offset: str) -> timedelta:
    digits = re.sub(r"\D", "", offset).ljust(4, "0")
    return timedelta(hours=int(digits[:2]), minutes=int(digits[2:])) * (-1 if offset[0] == "-" else 1)


def _offset_name(span: timedelta) -> str:
    hours, minutes = divmod(int(abs(span).total_seconds()) // 60, 60)
    return f"UTC{'-' if span < timedelta() else '+'}{hours:02}:{minutes:02}"
