"""Parses dates and times that are written as text, in a file or in a column. Day and month are never guessed.

Polars only matches the patterns and NumPy does the arithmetic, because Polars' date functions hang in a forked process.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.inputs.forks import may_be_forked
from rocsolid.inputs.options import DateOrder

_Parts: TypeAlias = defaultdict[str, Floats]
"""The number that each named group of a pattern matched in each cell, with NaN where it matched nothing."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "|".join(_MONTHS)
_TIME_OF_DAY = (
    r"(?:(?:[T:]|,? +)(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,6})\d*)?)?)?"
    r"\s*(?:(?<is_am>am)|(?<is_pm>pm))?"
    r" *(?<has_offset>Z|UTC|GMT|(?:\+|(?<is_behind>-))(?<offset_hours>\d\d)(?::?(?<offset_minutes>\d\d))?)?)?"
)
_COMPACT = (
    r"(?<year>(?:19|20)\d\d)(?<b>0[1-9]|1[0-2])(?<c>[0-3]\d)"
    r"(?:T?(?<hour>[0-2]\d)(?<minute>[0-5]\d)?(?<second>[0-5]\d)?)?"
)
# A date has three parts. The first is `year`, or else `a`; then come `b` and `c`.
_SPELLINGS = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:(?<year>\d{{4}})|(?<a>\d\d?)|(?<a_month>{_MONTH})[a-z]*)[-/., ]+"
    rf"(?:(?<b>\d\d?)(?:st|nd|rd|th)?|(?<b_month>{_MONTH})[a-z]*)[-/., ]+(?<c>\d{{4}}|\d\d?){_TIME_OF_DAY}",
    _COMPACT,
    r"(?<year>\d{4})[-/m](?<b>\d\d?)",
    # SAS and Stata write 31JAN2024, and SAS puts a colon before the time.
    rf"(?<a>\d\d?)(?<b_month>{_MONTH})(?<c>\d{{4}}|\d\d){_TIME_OF_DAY}",
)
_UNIX_TIME = r"(?<seconds>\d{9,10}(?:\.\d+)?)|(?<milliseconds>\d{12,13})"
_ISO_FORMATS = "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f"


class Parsed(NamedTuple):
    """These are the times that some texts spell."""

    times: pl.Series
    """They are in UTC if the texts have offsets, and otherwise as written."""
    has_time_of_day: bool


@dataclass
class DateParser:
    """Parses one column, whole or in batches, and remembers what it needs to read every batch alike."""

    refuse: Callable[[Flags, str], None]
    """Raises an error if any cell is flagged, given the problem as the rest of a sentence about that cell."""
    order_advice: str
    """How the caller can say whether the day or the month comes first."""
    stated_order: DateOrder | None = None
    other_batches: Callable[[], Iterable[pl.Series]] = tuple
    _shown_order: DateOrder | None = None
    _has_offsets: bool | None = None

    def __call__(self, text: pl.Series) -> Parsed:
        """Parses a batch of text, in which nulls are missing."""
        is_present = text.is_not_null().to_numpy()
        if iso := _plain_iso(text):
            self._require_alike(is_present, np.zeros_like(is_present))
            return iso
        if (microseconds := _unix_times(text, is_present)) is not None:
            has_offset, has_time_of_day = is_present, True
        else:
            parts = _matched(text, _SPELLINGS)
            microseconds, is_valid = _microseconds(parts, self._is_day_first(parts))
            self.refuse(is_present & ~is_valid, "which is not a date. Write it as in 2024-01-31 or 2024-01-31 14:30.")
            has_offset, has_time_of_day = _has(parts["has_offset"]), bool(_has(parts["hour"]).any())
        self._require_alike(is_present, has_offset)
        times = pl.Series(text.name, microseconds).scatter(np.flatnonzero(~is_present), None)
        return Parsed(times.cast(pl.Datetime("us", "UTC" if self._has_offsets else None)), has_time_of_day)

    def _require_alike(self, is_present: Flags, has_offset: Flags) -> None:
        if self._has_offsets is None and is_present.any():
            self._has_offsets = bool(has_offset[is_present.argmax()])
        problem = "in a column where only some times have a time zone. Give all of them one, or none."
        self.refuse(is_present & (has_offset != bool(self._has_offsets)), problem)

    def _is_day_first(self, parts: _Parts) -> bool:
        if self.stated_order is not None:
            return self.stated_order == "day-first"
        in_doubt = _has(parts["a"]) & _has(parts["b"])
        self.refuse(in_doubt & (parts["c"] < 100), f"whose day, month and year are unclear. {self.order_advice}")
        if self._shown_order is None and in_doubt.any():
            elsewhere = (_order_shown_by(_matched(text, _SPELLINGS)) for text in self.other_batches())
            self._shown_order = _order_shown_by(parts) or next(filter(None, elsewhere), None)
            if self._shown_order is None:
                problem = "and no date in the column shows whether the day or the month comes first."
                self.refuse(in_doubt, f"{problem} {self.order_advice}")
        return self._shown_order == "day-first"


def spelling_of(text: pl.Series) -> Ints:
    """Numbers each cell by all that it tells about how to read its column: its offset, time of day and date order."""
    if _plain_iso(text):
        return np.zeros(len(text), np.int64)
    parts = _matched(text, _SPELLINGS)
    traits = _has(parts["has_offset"]), _has(parts["hour"]), *_orders_shown(parts), _has(parts["b"])
    return np.asarray(np.packbits(traits, axis=0)[0], np.int64)


def _plain_iso(text: pl.Series) -> Parsed | None:
    """Reads the commonest spellings many times faster than the patterns do, and gives None for any other."""
    if may_be_forked() or not text.str.contains(r"^\d{4}-").all():
        return None
    for spelling in _ISO_FORMATS:
        if text.drop_nulls().head(1).str.to_datetime(spelling, strict=False).count():
            times = text.str.to_datetime(spelling, time_unit="us", strict=False)
            if times.count() == text.count():
                return Parsed(times, "%H" in spelling)
    return None


def _unix_times(text: pl.Series, is_present: Flags) -> Ints | None:
    """Gives microseconds if every cell is a Unix time, unless every cell also spells a date such as 2024013110."""
    if text.cast(pl.Float64, strict=False).null_count() > text.null_count():
        return None
    parts = _matched(text, [_UNIX_TIME])
    microseconds = np.fmax(parts["seconds"] * 1e6, parts["milliseconds"] * 1e3)
    if (_has(microseconds) != is_present).any() or (_has(_matched(text, [_COMPACT])["year"]) == is_present).all():
        return None
    return np.nan_to_num(microseconds).round().astype(np.int64)


def _has(part: Floats) -> Flags:
    return ~np.isnan(part)


def _matched(text: pl.Series, patterns: Iterable[str]) -> _Parts:
    """Splits each cell by the first pattern that it matches."""
    parts: _Parts = defaultdict(lambda: np.full(len(text), np.nan))
    rows = np.flatnonzero(text.is_not_null().to_numpy())
    for pattern in patterns:
        groups = text.gather(rows).str.extract_groups(rf"(?i-u)^\s*(?<is_matched>{pattern})\s*$").struct.unnest()
        for group in groups:
            if group.count():
                parts[group.name][rows] = _as_number(group)
        if not len(rows := rows[groups["is_matched"].is_null().to_numpy()]):
            break
    return parts


def _as_number(group: pl.Series) -> Floats:
    if group.name.startswith(("is_", "has_")):
        return np.where(group.is_null().to_numpy(), np.nan, 1)
    if group.name.endswith("_month"):
        return np.asarray(group.str.to_lowercase().cast(pl.Enum(_MONTHS)).to_physical().to_numpy() + 1.0)
    unit = 10.0 ** (6.0 - group.str.len_bytes().to_numpy()) if group.name == "fraction" else 1.0
    return np.asarray(group.cast(pl.Float64).to_numpy() * unit)


def _orders_shown(parts: _Parts) -> tuple[Flags, Flags]:
    """Flags the cells whose day must come first, and those whose month must."""
    return (parts["a"] > 12) & _has(parts["b"]), (parts["b"] > 12) & _has(parts["a"])


def _order_shown_by(parts: _Parts) -> DateOrder | None:
    day_first, month_first = _orders_shown(parts)
    telling = day_first | month_first
    return None if not telling.any() else "day-first" if day_first[telling.argmax()] else "month-first"


def _microseconds(parts: _Parts, is_day_first: bool) -> tuple[Ints, Flags]:
    """Gives the time that each cell's parts spell, counted from 1970, and whether there is such a time."""

    def whole(part: Floats, default: int = 0) -> Ints:
        return np.nan_to_num(part, nan=default).astype(np.int64)

    a, b, c = (
        whole(np.fmax(parts["a"], parts["a_month"])),
        whole(np.fmax(parts["b"], parts["b_month"])),
        whole(parts["c"], 1),
    )
    year_first = _has(parts["year"])
    month_first = _has(parts["b"]) & (_has(parts["a_month"]) | (_has(parts["a"]) & (not is_day_first)))
    year = np.where(year_first, whole(parts["year"]), c + 1900 * (c < 100) + 100 * (c < 69))
    month, day = np.where(month_first, a, b), np.select([year_first, month_first], [c, b], a)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    hour, minute, second = (whole(parts[name]) for name in ("hour", "minute", "second"))
    hour = np.where(_has(parts["is_am"]) | _has(parts["is_pm"]), hour % 12 + 12 * _has(parts["is_pm"]), hour)
    offset = (60 * whole(parts["offset_hours"]) + whole(parts["offset_minutes"])) * (1 - 2 * _has(parts["is_behind"]))
    seconds = days.astype(np.int64) * 86_400 + hour * 3600 + (minute - offset) * 60 + second
    is_date = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    is_date &= ~(_has(parts["a_month"]) & _has(parts["b_month"]))
    return seconds * 10**6 + whole(parts["fraction"]), is_date & (hour < 24) & (minute < 60) & (second <= 60)
