"""Dates and times in their usual spellings. Day and month are never guessed."""

from collections.abc import Callable, Iterable

import polars as pl

from rocsolid.errors import option
from rocsolid.inputs.files.cells.reader import Reader, as_text, refuse, without
from rocsolid.inputs.files.request import DateOrder, DecimalMark

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MOMENT = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>\d{1,4}|[a-z]{3,9})[-/., ]+(?<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?<c>\d{4}|\d{1,2})"
    r"(?:(?:[T:]|,? +)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?\s*(?<half>[ap]m)?"
    r" *(?<zone>Z|UTC|GMT|(?<sign>[-+])(?<zone_hours>\d\d)(?::?(?<zone_minutes>\d\d))?)?)?$"
)
_ISO = "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f"
_EPOCH = r"^(?:\d{9,10}(?:\.\d+)?|\d{12,13})$"
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:T?([0-2]\d)([0-5]\d)?([0-5]\d)?)?$"


class Times(Reader):
    """Times with an offset become UTC, and those without stay as written."""

    def __init__(self, order: DateOrder | None, whole_column: Callable[[], Iterable[pl.Series]]) -> None:
        self._order = order
        self._order_given = order is not None
        self._whole_column = whole_column
        self._zoned: bool | None = None

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Dates and times keep their type, and anything else becomes times."""
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells
        text = without(as_text(cells))
        times, zoned = self._parsed(text)
        refuse(
            times.is_null() & text.is_not_null(), "which is not a date. Write it as in 2024-01-31 or 2024-01-31 14:30."
        )
        if self._zoned is None and times.count():
            self._zoned = zoned.filter(times.is_not_null())[0]
        refuse(
            times.is_not_null() & (zoned != bool(self._zoned)),
            "in a column where only some times have a time zone. Give all of them one, or none.",
        )
        return times.dt.replace_time_zone("UTC") if self._zoned else times

    def _parsed(self, text: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The times, and whether each has a zone."""
        if text.str.contains(_EPOCH).all() and not text.str.contains(_COMPACT).all():
            number = text.cast(pl.Float64)
            micros = (number * 1e3).zip_with((number > 1e11).fill_null(False), number * 1e6)
            return micros.round().cast(pl.Int64).cast(pl.Datetime("us")), text.is_not_null()
        for spelling in _ISO if text.str.contains(r"^\d{4}-").all() else ():
            if text.drop_nulls().head(1).str.to_datetime(spelling, strict=False).count():
                times = text.str.to_datetime(spelling, time_unit="us", strict=False)
                if times.count() == text.count():
                    return times, text.is_null()
        parts = _parts(text)
        return parts.select(_moment(self._day_first(parts))).to_series(), parts["zone"].is_not_null()

    def _day_first(self, parts: pl.DataFrame) -> bool:
        in_doubt = parts.select(_in_doubt()).to_series()
        fixes = f"Pass {option('date_order', 'day-first')} or {option('date_order', 'month-first')}."
        if not self._order_given:
            refuse(in_doubt & (parts["c"].str.len_bytes() < 4), f"whose day, month and year are unclear. {fixes}")
        if self._order is None and in_doubt.any():
            elsewhere = (_shown_order(_parts(as_text(cells).unique())) for cells in self._whole_column())
            self._order = _shown_order(parts) or next(filter(None, elsewhere), None)
            if self._order is None:
                refuse(in_doubt, f"and no date in the column shows whether the day or the month comes first. {fixes}")
        return self._order == "day-first"


def _parts(text: pl.Series) -> pl.DataFrame:
    spelt_out = text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6").str.strip_chars_end(": ")
    dashed = spelt_out.str.replace(r"^(\d{4}-\d\d-\d\d \d\d)$", "$1:00").str.replace(
        r"^(\d{4})[-/m](\d\d?)$", "$1-$2-01"
    )
    # SAS and Stata write 31JAN2024, and SAS puts a colon before the time.
    dashed = dashed.str.replace(r"^(\d\d?)([A-Za-z]{3})(\d{4}|\d\d)", "$1-$2-$3")
    return dashed.str.extract_groups(_MOMENT).struct.unnest()


def _number(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int64, strict=False)


def _month_named(part: str) -> pl.Expr:
    return pl.col(part).str.head(3).str.to_lowercase().replace_strict(_MONTHS, range(1, 13), default=None)


def _in_doubt() -> pl.Expr:
    return (pl.col("a").str.len_bytes() < 3) & _number("a").is_not_null() & _number("b").is_not_null()


def _shown_order(parts: pl.DataFrame) -> DateOrder | None:
    telling = parts.filter(_in_doubt() & ((_number("a") > 12) | (_number("b") > 12)))
    return None if telling.is_empty() else "day-first" if int(telling["a"][0]) > 12 else "month-first"


def _moment(day_first: bool) -> pl.Expr:
    """The time that the parts spell, or null if there is no such time."""
    year_first = _number("a").is_not_null() & (pl.col("a").str.len_bytes() == 4)
    month_first = _month_named("a").is_not_null() | (_in_doubt() & pl.lit(not day_first))
    short_year = _number("c") + pl.when(_number("c") < 69).then(2000).otherwise(1900)
    year = pl.when(year_first).then(_number("a")).when(_number("c") < 100).then(short_year).otherwise(_number("c"))
    first, second = (pl.coalesce(_number(part), _month_named(part)) for part in "ab")
    month = pl.when(month_first).then(first).otherwise(second)
    day = pl.when(year_first).then(_number("c")).when(month_first).then(_number("b")).otherwise(_number("a"))
    afternoon = 12 * (pl.col("half").str.to_lowercase() == "pm")
    hour = pl.coalesce(_number("hour") % 12 + afternoon, _number("hour"), 0)
    spelt = pl.format(
        "{}-{}-{} {}:{}:{}", year, month, day, hour, *(_number(p).fill_null(0) for p in ("minute", "second"))
    )
    offset = (60 * _number("zone_hours") + _number("zone_minutes").fill_null(0)).fill_null(0)
    micros = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    to_utc = pl.duration(minutes=pl.when(pl.col("sign") == "-").then(offset).otherwise(-offset), microseconds=micros)
    return spelt.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False) + to_utc
