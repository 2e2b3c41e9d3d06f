"""Cuts columns of numbers or times into ranges, whose edges are written exactly and with few digits."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inputs import options
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.times import parse_times
from rocsolid.segments.tables import rows_at

Bins: TypeAlias = int | Iterable[Any] | Mapping[str, int | Iterable[Any]]

MOST_BINS = 10_000
# Text of this form is a date or a time. Any other text is a name.
_ISO_TIME = r"^\d{4}-\d\d-\d\d([T ][\d:.]+ ?(Z|[+-][\d:]+)?)?$"
_DATES = "dates or times, such as 2025-01-31"
_KINDS = {pl.Date: _DATES, pl.Datetime: _DATES, pl.Duration: "durations", pl.Time: "times of day"}
_PER_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


class Axis(NamedTuple):
    """A column whose values have an order, as the numbers that they are held in."""

    values: Array
    dtype: pl.DataType

    @classmethod
    def of(cls, column: pl.Series) -> "Axis | None":
        """Returns the axis of a column of numbers or times, and None for any other."""
        column = _as_times(column)
        if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            return None
        column = column.cast(pl.Float64) if column.dtype in (pl.Decimal, pl.Int128) else column
        return cls(column.to_physical().to_numpy(), column.dtype)

    def edge_between(self, low: Any, high: Any) -> Any:
        """Returns the roundest edge that is above `low` and at most `high`, both of which are values of the axis."""
        if isinstance(self.dtype, pl.Datetime) and (midnight := high - high % _PER_DAY[self.dtype.time_unit]) > low:
            return midnight
        if self.dtype.is_temporal() or not (math.isfinite(low) and math.isfinite(high)):
            return high
        top = Decimal(str(high))
        first = max(abs(top), abs(Decimal(str(low)))).adjusted() + 1
        steps = (Decimal(digit).scaleb(power) for power in range(first, first - 20, -1) for digit in (5, 1))
        # Python's own numbers cannot overflow, and a comparison takes them in the type of the axis.
        kind = float if self.dtype.is_float() else int
        rounded = (kind(math.floor(top / step) * step) for step in steps)
        with np.errstate(over="ignore"):
            return next((type(high)(edge) for edge in rounded if low < edge <= high), high)

    def written(self, edge: Any) -> str:
        """Returns an edge as text that gives the same edge when it is read back."""
        if self.dtype.is_temporal():
            return re.sub(r" 00:00:00$|(?<= \d\d:\d\d):00$", "", str(pl.Series([int(edge)]).cast(self.dtype)[0]))
        return str(edge).removesuffix(".0")


def _as_times(column: pl.Series) -> pl.Series:
    """Reads text such as `2025-01-31` as dates or times, and leaves any other column as it is."""
    if column.dtype != pl.String or not column.str.contains(_ISO_TIME).all():
        return column
    return parse_times(column, f"column {quoted(column.name)}" if column.name else option("bins"))


def binned(keys: pl.DataFrame, sizes: Floats, bins: Bins) -> tuple[Ints, pl.DataFrame]:
    """Merges the segments whose keys fall in the same bins. Returns each one's new group, and the new keys.

    `sizes` has the rows of each segment. Bins that are not given by name apply to every column of numbers or times.
    """
    axes = {column.name: axis for column in keys if (axis := Axis.of(column)) is not None}
    by_name = bins if isinstance(bins, Mapping) else dict.fromkeys(axes or keys.columns, bins)
    for name in by_name:
        if name not in axes:
            found = "holds neither numbers nor times" if name in keys.columns else f"is not in {listed(keys.columns)}"
            raise InputError(f"{option('bins')} cannot cut column {quoted(name)}, which {found}. Pass one that does.")
    columns = [
        _cut(axes[own.name], sizes, by_name[own.name]).alias(own.name) if own.name in by_name else own for own in keys
    ]
    groups = np.zeros(len(keys), np.int64)
    for column in columns:
        codes = np.unique(column.to_physical().to_numpy(), return_inverse=True)[1]
        groups, _ = numbered(groups * (codes.max() + 1) + codes)
    members = np.empty(groups.max() + 1, np.int64)
    members[groups] = np.arange(len(groups))
    return groups, rows_at(pl.DataFrame(columns), members)


def _cut(axis: Axis, sizes: Floats, bins: Any) -> pl.Series:
    """Returns the name of each value's bin, as an Enum in rising order. A bin holds its lower edge."""
    is_listed = isinstance(bins, Iterable) and not isinstance(bins, str) and getattr(bins, "ndim", 1) > 0
    edges = _checked_edges(axis, list(bins)) if is_listed else _quantile_edges(axis, sizes, bins)
    ends = list(map(axis.written, edges))
    between = [f"{low} to < {high}" for low, high in pairwise(ends)]
    names = [f"< {ends[0]}", *between, f">= {ends[-1]}"] if ends else ["all"]
    return pl.Series(names, dtype=pl.Enum(names)).gather(np.searchsorted(edges, axis.values, side="right"))


def _quantile_edges(axis: Axis, sizes: Floats, bins: Any) -> Array:
    """Returns the edges that come nearest to making bins of equally many rows, without splitting a tie."""
    number = options.whole_number("bins", bins, 2, MOST_BINS)
    distinct, places = np.unique(axis.values, return_inverse=True)
    if len(distinct) <= number:
        return distinct[1:]
    below = np.cumsum(np.bincount(places, sizes))
    wanted = below[-1] * np.arange(1, number) / number
    last = np.unique(np.searchsorted((below[:-2] + below[1:-1]) / 2, wanted))
    return np.array([axis.edge_between(distinct[at], distinct[at + 1]) for at in last])


def _checked_edges(axis: Axis, given: Sequence[Any]) -> Array:
    """Returns edges that the caller gave, on the scale of an axis."""
    if axis.dtype.is_temporal():
        edges = _time_edges(axis.dtype, _as_times(pl.Series(given, strict=False)))
    else:
        # An edge is read in the column's own float type, as a comparison with that column would read it.
        kind = axis.values.dtype if axis.dtype.is_float() else None
        edges = np.array([options.number("bins", edge) for edge in given], kind)
    if not 0 < len(edges) < MOST_BINS or not (edges[1:] > edges[:-1]).all():
        raise InputError(
            f"The edges in {option('bins')} are {listed(given) or 'none'}. Pass from 1 to {MOST_BINS - 1:,} rising "
            "edges, or a number of bins."
        )
    return np.asarray(edges)


def _time_edges(dtype: pl.DataType, times: pl.Series) -> Array:
    """Returns edges as a column of times holds them. One without an offset follows the clock of the column's zone."""
    if times.has_nulls() or _KINDS.get(type(times.dtype)) != _KINDS[type(dtype)]:
        raise InputError(f"The edges in {option('bins')} must be of the column's kind. Pass {_KINDS[type(dtype)]}.")
    if (zone := getattr(dtype, "time_zone", None)) and not getattr(times.dtype, "time_zone", None):
        times = times.cast(pl.Datetime).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        if times.has_nulls():
            raise InputError(f"An edge in {option('bins')} is a time that the clocks of {zone} skip. Pass another.")
    return times.cast(dtype).to_physical().to_numpy()
