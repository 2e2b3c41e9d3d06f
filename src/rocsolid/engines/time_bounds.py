"""Times that come in parts are cut into the periods of the whole column.

Where periods start, and by which clock, depends on the whole column, but only through its *time bounds*: the earliest
and the latest time of each spelling. A part that is read together with those falls into the periods of the whole. So
the rule itself stays in `inputs`.
"""

from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rocsolid.engines.reading import Reading
from rocsolid.engines.runs import Run, RunSummary, stacked
from rocsolid.errors import position, rows_named_by
from rocsolid.inputs.batch_stats import BatchStats, Refusal, or_refusal
from rocsolid.inputs.dates import spelling_of
from rocsolid.inputs.periods import PeriodLength, Times
from rocsolid.inputs.times import as_series, read_times


@dataclass(frozen=True, kw_only=True)
class BoundsReading(Reading):
    """A reading that checks the times in the one column `by`, and gives their bounds in place of a run.

    A table of bounds has the `time` as it came, its `row`, and whether that row is `in_use`.
    """

    length: PeriodLength

    def run(self, table: Any, seed: int, *, check_only: bool = False) -> Run:
        """Returns the time bounds of a pandas or Polars table, as the `keys` of a run that has no cells."""
        series = as_series(table[self.by[0]], self.by[0])[1]
        if isinstance(times := or_refusal(lambda: self._read_part(series)), Refusal):
            return Run(RunSummary(BatchStats(len(series), refusal=times)))
        stats, sample, *_ = self.checked(table, [times.column])
        kept = False if sample is None else sample.rows.kept
        rows = series.to_frame("time").with_columns(row=pl.int_range(pl.len()), in_use=True if kept is None else kept)
        return Run(RunSummary(stats, keys=_time_bounds(rows, times)))

    def _read_part(self, series: pl.Series) -> Times:
        """Reads one part's times by the day, since it may hold only dates where other parts have hours."""
        return read_times(series, self.by[0], self.length if self.length.unit == "i" else PeriodLength(1, "d"))

    def result(self, summaries: Sequence[RunSummary]) -> tuple["PeriodReading", Times, pl.Series]:
        """Joins all parts' bounds. Returns the reading that counts by period, the times, and the periods' starts."""
        tables, n_before = [], 0
        for summary in summaries:
            if summary.keys is not None and summary.n_keys:
                tables.append(summary.keys.with_columns(pl.col("row") + n_before))
            n_before += summary.stats.n_read
        rows, outside = stacked(tables, self.by), copy_context()
        with rows_named_by(lambda index: outside.run(position, rows["row"][index])):
            times = read_times(rows["time"], self.by[0], self.length)
        in_use = times.column.values[rows["in_use"].to_numpy()]
        ends = int(in_use.min()), int(in_use.max())
        by_period = PeriodReading(**vars(self), time_bounds=_time_bounds(rows, times).select("time"), ends=ends)
        return by_period, times, times.periods(in_use)[1]


def _time_bounds(rows: pl.DataFrame, times: Times) -> pl.DataFrame:
    """Returns the rows with the earliest and latest time of each spelling, and its first row for a message to name."""
    spelling = spelling_of(rows["time"]) if rows["time"].dtype == pl.String else 0
    table = rows.select("in_use", index=pl.int_range(pl.len()), spelling=spelling, value=times.column.values)
    if (gaps := times.column.missing()) is not None:
        table = table.filter(~gaps)
    index, value = pl.col("index"), pl.col("value")
    found = table.group_by("in_use", "spelling").agg(
        first=index.min(), earliest=index.get(value.arg_min()), latest=index.get(value.arg_max())
    )
    return rows[np.unique(found.select("first", "earliest", "latest").to_numpy())]


@dataclass(frozen=True, kw_only=True)
class PeriodReading(Reading):
    """A reading that takes the number of each row's period as its segment."""

    length: PeriodLength
    time_bounds: pl.DataFrame
    ends: tuple[int, int]
    """Holds the values of the earliest and the latest time in use."""

    def _segment_columns(self, table: Any) -> dict[str, Any]:
        (name,), n_bounds = self.by, len(self.time_bounds)
        own = as_series(table[name], name)[1].to_frame("time")
        times = read_times(stacked([self.time_bounds, own], self.by).to_series(), name, self.length)
        # Only a row that is not in use lies beyond the ends, and it must not move them.
        periods, _ = times.periods(times.column.values.clip(*self.ends))
        gaps = times.column.gaps
        return {name: periods[n_bounds:] if gaps is None else np.ma.masked_array(periods, gaps)[n_bounds:]}
