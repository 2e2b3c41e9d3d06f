"""The period of each row, from its date or time. Days and longer periods follow the calendar of the column's zone."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid import threads
from rocsolid.arrays import Array, Ints
from rocsolid.errors import InputError, option
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import extremes

MOST_PERIODS = 100_000
"""Over eleven years of hours."""

# The fewest seconds that each unit can have. `i` is a step in whole numbers.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_419_200, "q": 7_689_600, "y": 31_536_000}
_LONGEST = 100 * _SECONDS["y"]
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
        ends = pl.Series(np.array(extremes(values))).cast(self.dtype)
        starts = self._numbered_starts(ends) if self.length.unit == "i" else self._starts(ends)
        edges = starts.to_physical().to_numpy()
        first, last = np.searchsorted(edges, ends.to_physical().to_numpy(), side="right") - 1
        self._require_few(last - first + 1, ends)
        starts = starts[int(first) : int(last) + 1].alias("period")
        if self.ahead is not None:
            starts = (starts - self.ahead).dt.replace_time_zone("UTC")
        return _edges_passed(edges[first + 1 : last + 1], values), starts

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


def _edges_passed(edges: Array, values: Array) -> Ints:
    """How many of some rising edges each value has reached. They are about evenly apart, so a table beats a search."""
    if len(edges) < 2 or len(values) < len(edges) or max(-int(edges[0]), int(edges[-1])) >= 2**62:
        return np.searchsorted(edges, values, side="right")
    edges = edges.astype(np.int64)
    low, high = int(edges[0]) - 1, int(edges[-1])
    shift = max(((high - low) // len(edges)).bit_length() - 2, 0)
    table = np.searchsorted(edges, low + (np.arange(((high - low) >> shift) + 1) << shift), side="right")
    most_in_a_cell = int(np.diff(table, append=len(edges)).max())
    following, passed = np.append(edges, high + 1), np.empty(len(values), np.int64)

    def look_up(own: slice) -> None:
        within = values[own].astype(np.int64, copy=False).clip(low, high)
        found = table.take((within - low) >> shift, out=passed[own], mode="clip")
        for _ in range(most_in_a_cell):
            found += within >= following.take(found)

    threads.spread(look_up, threads.stretches(len(values)))
    return passed


def _in_zone(wall: pl.Series, zone: str, *, repeats: bool) -> pl.Series:
    """Times on a wall clock as instants. With `repeats`, one that the clock shows twice is two."""

    def instants(times: pl.Series, ambiguous: Any = "earliest") -> pl.Series:
        return times.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")

    # A period whose start the clocks skip begins when they resume.
    starts = instants(wall).fill_null(instants(wall.dt.offset_by("1h")))
    return (starts.append(instants(wall, "latest")) if repeats else starts).drop_nulls().unique().sort()
