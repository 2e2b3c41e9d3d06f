"""Finds the period of each row from its date or time. Days and longer periods follow the calendar of its zone.

Periods are cut in NumPy, because Polars' date functions hang in a forked process.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Ints
from rocsolid.errors import InputError, option
from rocsolid.inputs.columns import Column
from rocsolid.inputs.distinct import extremes
from rocsolid.runtime import threads

MOST_PERIODS = 100_000
"""Over eleven years of hours."""

# The fewest seconds that each unit can have. `i` is a step in whole numbers.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_419_200, "q": 7_689_600, "y": 31_536_000}
_LONGEST = 100 * _SECONDS["y"]
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
# No change of the clocks moves them by more seconds than this.
_CLOCK_CHANGE = 7200
_FIRST_SECOND, _LAST_SECOND = np.array(["0200", "9801"], "M8[s]").astype(np.int64).tolist()


class PeriodLength(NamedTuple):
    """This is the length of a period, with the zone that it is measured in if that is not the column's own."""

    number: int
    unit: str
    time_zone: str | None = None

    @classmethod
    def of(cls, every: Any, time_zone: Any = None) -> "PeriodLength":
        """Checks the length and the zone that the caller asked for."""
        found = re.fullmatch(r"([1-9]\d{0,9})(mo|[smhdwqyi])", every) if isinstance(every, str) else None
        if found is None or int(found[1]) * _SECONDS.get(found[2], 0) > _LONGEST:
            raise InputError(
                f"{option('every', every)} is not a length of time up to 100 years. Pass a whole number and one of s, "
                'm (minutes), h, d, w, mo, q and y, such as "1w", or i for periods that are numbered already.'
            )
        try:
            if time_zone is not None:
                pl.Series([0]).cast(pl.Datetime("us", ZoneInfo(time_zone).key))
        except (KeyError, ValueError, TypeError, OSError, pl.exceptions.PolarsError):
            message = f"{option('time_zone', time_zone)} is not known. Pass a name such as Europe/Paris."
            raise InputError(message) from None
        return cls(int(found[1]), found[2], time_zone)

    def __str__(self) -> str:
        return f"{self.number}{self.unit}"

    @property
    def is_by_clock(self) -> bool:
        """Tells whether the length is in units shorter than a day."""
        return self.unit in ("s", "m", "h")


@dataclass(frozen=True)
class Times:
    """This is a column of dates, times or period numbers, to be cut into periods of one length."""

    column: Column
    """Its values are the whole numbers behind `dtype`."""
    dtype: pl.DataType
    length: PeriodLength

    @property
    def clock(self) -> str | None:
        """Names the zone whose days and hours the periods follow, if the times have one."""
        return getattr(self.dtype, "time_zone", None)

    def periods(self, values: Ints) -> tuple[Ints, pl.Series]:
        """Gives the number of each value's period, and the start of every period from the first to the last."""
        first, last = map(int, extremes(values))
        ends = pl.Series([first, last]).cast(self.dtype)
        if self.length.unit == "i":
            self._require_few((last - first) // self.length.number + 1, ends)
            starts = np.array(range(first, last + 1, self.length.number))
        elif isinstance(self.dtype, pl.Datetime):
            ticks = _TICKS_PER_SECOND[self.dtype.time_unit]
            starts = self._starts(first // ticks, last // ticks, ends) * ticks
        else:
            starts = self._starts(first * _SECONDS["d"], last * _SECONDS["d"], ends) // _SECONDS["d"]
        return _edges_passed(starts[1:], values), pl.Series("period", starts).cast(self.dtype)

    def _starts(self, first: int, last: int, ends: pl.Series) -> Ints:
        """Gives the starts of the periods that cover two times, all in seconds from 1970."""
        if first < _FIRST_SECOND or last >= _LAST_SECOND:
            raise InputError(f"Found a time outside the years 200 to 9800 in {self.column.title}. Correct it.")
        seconds = self.length.number * _SECONDS[self.length.unit]
        # Months may be a tenth longer than their least length, so this refuses only what is far too many to list.
        self._require_few((last - first) // seconds, ends, margin=1.2)
        if self.clock in (None, "UTC"):
            starts = _wall_starts(first, last, self.length)
        else:
            zone = ZoneInfo(self.clock)
            earliest = _on_wall_clock(first, zone) - _CLOCK_CHANGE * self.length.is_by_clock
            on_wall = _wall_starts(earliest, _on_wall_clock(last, zone) + _CLOCK_CHANGE, self.length)
            starts = _instants(on_wall, zone, repeats=seconds <= _SECONDS["h"])
        starts = starts[np.searchsorted(starts, first, "right") - 1 : np.searchsorted(starts, last, "right")]
        self._require_few(len(starts), ends)
        return starts

    def _require_few(self, n_periods: float, ends: pl.Series, margin: float = 1) -> None:
        if n_periods > MOST_PERIODS * margin:
            hint = ' ("1m" is a minute, and "1mo" a month)' * (self.length.unit == "m")
            raise InputError(
                f"The values of {self.column.title} run from {ends[0]} to {ends[1]}, which with "
                f"{option('every', str(self.length))} is more than the limit of {MOST_PERIODS:,} periods. Pass a "
                f"longer period{hint}, or correct a stray value."
            )


def _edges_passed(edges: Array, values: Array) -> Ints:
    """Counts the rising edges that each value has reached. They are about evenly apart, so a table beats a search."""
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

    threads.parallel_map(look_up, threads.stretches(len(values)))
    return passed


def _wall_starts(first: int, last: int, length: PeriodLength) -> Ints:
    """Gives the starts of the periods that cover two times on a clock that never changes, in seconds from 1970."""
    if length.unit in _MONTHS:
        step = length.number * _MONTHS[length.unit]
        first, last = np.array([first, last], "M8[s]").astype("M8[M]").astype(np.int64).tolist()
        return np.arange(first - first % step, last + 1, step).astype("M8[M]").astype("M8[s]").astype(np.int64)
    step = length.number * _SECONDS[length.unit]
    # Several days or weeks count from the first one, since the calendar gives them no place to start.
    multiple = step if length.is_by_clock else _SECONDS[length.unit]
    first_monday = 4 * _SECONDS["d"] * (length.unit == "w")
    return np.arange(first - (first - first_monday) % multiple, last + 1, step)


def _on_wall_clock(instant: int, zone: ZoneInfo) -> int:
    in_zone = np.datetime64(instant, "s").astype(datetime).replace(tzinfo=UTC).astimezone(zone)
    return int(in_zone.replace(tzinfo=UTC).timestamp())


def _instants(on_wall: Ints, zone: ZoneInfo, *, repeats: bool) -> Ints:
    """Converts times on a wall clock to instants. With `repeats`, one that the clock shows twice is two.

    A time that the clocks skip is read by the offset from before, so its period begins when they resume.
    """
    times = on_wall.astype("M8[s]").tolist()
    earlier, later = (
        np.array([time.replace(tzinfo=zone, fold=fold).timestamp() for time in times], np.int64) for fold in (0, 1)
    )
    return np.unique(np.append(earlier, later[(later > earlier) & repeats]))
