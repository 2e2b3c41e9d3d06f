"""The period of each row, from its date or time. Days and longer periods follow the calendar of the column's zone."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Ints
from rocsolid.errors import InputError, option, position, quoted
from rocsolid.inputs.columns import Column, is_instance, to_column
from rocsolid.inputs.segments import like, polars_series

MOST_PERIODS = 100_000
"""Over eleven years of hours."""

# The fewest seconds that each unit can have. `i` is a step in whole numbers.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_419_200, "q": 7_689_600, "y": 31_536_000}
_LONGEST = 100 * _SECONDS["y"]
_ISO = r"^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d)?(?:[.,]\d+)? ?([Zz]|UTC|[+-]\d\d(?::?\d\d)?)?)?$"
# No change of the clocks moves them by more than this.
_CLOCK_CHANGE = timedelta(hours=2)


class Length(NamedTuple):
    """The length of a period."""

    number: int
    unit: str

    @classmethod
    def of(cls, every: Any) -> "Length":
        """The length that the caller asked for, checked."""
        found = re.fullmatch(r"([1-9]\d{0,9})(mo|[smhdwqyi])", every) if isinstance(every, str) else None
        if found is None or int(found[1]) * _SECONDS.get(found[2], 0) > _LONGEST:
            raise InputError(
                f"{option('every', every)} is not a length of time up to 100 years. Pass a whole number and one of s, "
                'm (minutes), h, d, w, mo, q and y, such as "1w", or i for periods that are numbered already.'
            )
        return cls(int(found[1]), found[2])

    def __str__(self) -> str:
        return f"{self.number}{self.unit}"

    @property
    def is_by_clock(self) -> bool:
        """Whether it is in units shorter than a day."""
        return self.unit in ("s", "m", "h")


@dataclass(frozen=True)
class Times:
    """A column of dates, times or period numbers, for the periods of one length."""

    column: Column
    """Its values are the whole numbers behind `dtype`."""
    dtype: pl.DataType
    length: Length
    clock: str | None = None
    """The zone whose days and hours the periods follow, if the times have one."""
    ahead: timedelta | None = None
    """For text with offsets that was moved onto one clock: how far that clock is ahead of UTC."""

    def periods(self, values: Ints) -> tuple[Ints, pl.Series]:
        """The number of each value's period, and the start of every period from the first value's to the last one's."""
        ends = pl.Series([values.min(), values.max()]).cast(self.dtype)
        starts = self._numbered_starts(ends) if self.length.unit == "i" else self._starts(ends)
        edges = starts.to_physical().to_numpy()
        first, last = np.searchsorted(edges, ends.to_physical().to_numpy(), side="right") - 1
        self._require_few(last - first + 1, ends)
        starts = starts[int(first) : int(last) + 1].alias("period")
        if self.ahead is not None:
            starts = (starts - self.ahead).dt.replace_time_zone("UTC")
        return np.searchsorted(edges[first + 1 : last + 1], values, side="right"), starts

    def _numbered_starts(self, ends: pl.Series) -> pl.Series:
        self._require_few((ends[1] - ends[0]) // self.length.number + 1, ends)
        return pl.Series(range(ends[0], ends[1] + 1, self.length.number), dtype=self.dtype)

    def _starts(self, ends: pl.Series) -> pl.Series:
        """Starts of periods that cover these two times, and perhaps a few more."""
        (number, unit), zone = self.length, getattr(self.dtype, "time_zone", None)
        years = ends.dt.year()
        if years.has_nulls() or not years.is_between(200, 9800).all():
            raise InputError(f"Found a time outside the years 200 to 9800 in {self.column.title}. Correct it.")
        wall = ends.dt.replace_time_zone(None) if zone else ends
        # Months may be a tenth longer than their least length, so this refuses only what is far too many to list.
        self._require_few((wall[1] - wall[0]).total_seconds() // (number * _SECONDS[unit]), ends, margin=1.2)
        if zone:
            wall += pl.Series([-_CLOCK_CHANGE * self.length.is_by_clock, _CLOCK_CHANGE])
            wall = wall.cast(pl.Datetime(self.dtype.time_unit))  # type: ignore[attr-defined]
        # Several days or weeks count from the first one, since the calendar gives them no place to start.
        first = wall.dt.truncate(f"1{unit}" if unit in ("d", "w") else str(self.length))[0]
        make_range = pl.date_range if self.dtype == pl.Date else pl.datetime_range
        starts = make_range(first, wall[1], str(self.length), eager=True).cast(wall.dtype)
        return _in_zone(starts, zone, repeats=number * _SECONDS[unit] <= 3600) if zone else starts

    def _require_few(self, n_periods: float, ends: pl.Series, margin: float = 1) -> None:
        if n_periods > MOST_PERIODS * margin:
            hint = ' ("1m" is a minute, and "1mo" a month)' * (self.length.unit == "m")
            raise InputError(
                f"The values of {self.column.title} run from {ends[0]} to {ends[1]}, which with "
                f"{option('every', str(self.length))} is more than the limit of {MOST_PERIODS:,} periods. Pass a "
                f"longer period{hint}, or correct a stray value."
            )


def _in_zone(wall: pl.Series, zone: str, *, repeats: bool) -> pl.Series:
    """Times on a wall clock as instants. With `repeats`, one that the clock shows twice is two."""

    def instants(times: pl.Series, ambiguous: Any = "earliest") -> pl.Series:
        return times.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")

    # A period whose start the clocks skip begins when they resume.
    starts = instants(wall).fill_null(instants(wall.dt.offset_by("1h")))
    return (starts.append(instants(wall, "latest")) if repeats else starts).drop_nulls().unique().sort()


def read_times(given: Any, name: str | None, length: Length) -> Times:
    """Dates or times of any library, or their text in ISO 8601 form. With a length in `i`, whole numbers."""
    column, series = _as_series(given, name)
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
    values = series.to_physical().fill_null(0).cast(pl.Int64).to_numpy().reshape(shape)
    return Times(replace(column, values=values, levels=None, gaps=gaps), series.dtype, length, clock, ahead)


def _as_series(given: Any, name: str | None) -> tuple[Column, pl.Series]:
    """A column with the title, shape and index of the input, and the input's values as a flat Series."""
    if is_instance(given, "pyarrow", "Array", "ChunkedArray"):
        given = pl.Series(given)
    is_pandas = is_instance(given, "pandas", "Series", "Index")
    if is_instance(given, "polars", "Series") and not given.dtype.is_nested() and given.dtype != pl.Object:
        series = given.cast(pl.String) if given.dtype in (pl.Categorical, pl.Enum) else given
    elif is_pandas and given.dtype.kind == "M" and hasattr(given.array, "tz"):
        series = _from_pandas(given.array)
    elif type(given) is np.ndarray and given.dtype.kind == "M":
        return like(given, "times", name, given), polars_series(given.ravel())
    else:
        column = to_column(given, "times", name)
        return column, _from_cells(column)
    return like(given, "times", name, np.empty(len(series), np.bool_)), series


def _from_pandas(array: Any) -> pl.Series:
    if array.tz is None:
        return polars_series(np.asarray(array))
    if (zone := _zone_name(array.tz)) is None:
        return pl.Series(array.strftime("%Y-%m-%dT%H:%M:%S%z").tolist(), dtype=pl.String, strict=False).replace(
            "NaN", None
        )
    instants = polars_series(np.asarray(array.tz_convert(None)))
    return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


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
    day, minute, second, offset = text.str.strip_chars().str.extract_groups(_ISO).struct.unnest()
    wall = day.str.to_date("%Y-%m-%d", strict=False)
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
