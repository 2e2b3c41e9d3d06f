"""The driver counts rows that come in parts, on any `Engine`: into runs, then into ranges, and again for segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocsolid.arrays import Ints
from rocsolid.counting.cells import joined, tallied
from rocsolid.counting.tally import Tally
from rocsolid.engines import checksums
from rocsolid.engines.engine import Engine, RowEngine
from rocsolid.engines.job import Counted, Groups, Job, Scored, Timeline
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.engines.partitioned import PartitionedTally
from rocsolid.engines.ranges import Plan, Segmentation
from rocsolid.engines.runs import Reading, Regrouping, RunSummary
from rocsolid.engines.time_bounds import BoundsReading
from rocsolid.errors import InputError, option
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.periods import PeriodLength
from rocsolid.inputs.sample import SampleNames


def ranked(
    engine: Engine,
    summaries: Sequence[RunSummary],
    metadata: CountsMetadata,
    recount: Callable[[pl.DataFrame, Ints], Tally] | None = None,
) -> Groups:
    """Returns the ranking of an engine's runs, which have no fault, and its segments if they have any.

    `recount` takes those segments and a new group for each, and counts the rows again.
    """
    summaries, order = [summary for summary in summaries if summary.size], metadata.order
    segments = None if summaries[0].keys is None else Segmentation.of(summaries)
    keys, rows = (pl.DataFrame(), metadata.rows) if segments is None else (segments.keys, segments.rows)
    engine.check_segments(len(rows))
    n_cells = sum(summary.size for summary in summaries)
    plan = Plan.of(summaries, order, segments, engine.n_ranges(n_cells, len(summaries)))
    if engine.has_few(n_cells):
        parts = [cutter.part(cells, 0, cells.size) for cutter, cells in zip(plan.cutters, engine.gather(), strict=True)]
        engine.release()
        tally, _ = tallied(joined(parts, order.dtype), order.direction, rows)
    else:
        ranges = engine.sort(plan)
        checksums.require_unchanged(sum(own.n_cells for own in ranges) == n_cells)
        of_classes = rows if metadata.stats.is_weighted else None
        tally = PartitionedTally(order, engine, ranges, of_classes, recount and partial(recount, keys))
    return Groups(metadata.ranking(tally, plan.unit), keys)


@dataclass(frozen=True)
class Driver:
    """Counts the rows of a job, on a new engine each time."""

    start: Callable[[], RowEngine]
    reading: Reading
    n_read: int | None = None
    checksum: int | None = None
    """`n_read` and this are the number of rows at the first reading, and the checksum of those in use."""

    def count(self, engine: RowEngine | None = None) -> Counted:
        """Counts the job for the first time, on a new engine unless one is given."""
        with engine or self.start() as engine:
            summaries, metadata = self._read(engine, self.reading)
            ranking, stats = ranked(engine, summaries, metadata).ranking, metadata.stats
        classes = stats.classes(self.reading.titles, metadata.positive)
        dropped_for = why_dropped(self.reading.missing, self.reading.ignore)
        naming = SampleNames(
            classes, str(self.reading.labels), str(self.reading.scores), stats.narrow_type, dropped_for
        )
        again = replace(self, n_read=stats.n_read, checksum=_evaluated_checksum(summaries))
        return Counted(ranking, naming, stats.n_dropped, regroup=again)

    def by_segment(self, by: Sequence[str]) -> Groups:
        """Counts the job again, within the segments of these columns."""
        return self._groups(replace(self.reading, by=tuple(by)))

    def by_period(self, time: str, length: PeriodLength, classes: Classes | None) -> tuple[Timeline, Scored | None]:
        """Counts the job again within periods and, given its `classes`, once more with the rows that have no label.

        The rows are first read to find where the periods start.
        """
        bounds_reading = BoundsReading(**vars(replace(self.reading, by=(time,), presence_as=classes)), length=length)
        with self.start() as engine:
            summaries, metadata = self._read(engine, bounds_reading)
        engine.release()
        by_period, times, starts = bounds_reading.result(summaries)
        ranking, keys = self._groups(replace(by_period, presence_as=None))
        timeline = Timeline(ranking, keys.to_series().to_numpy(), starts, times)
        if classes is None or not metadata.stats.n_negative:
            return timeline, None
        ranking, keys = self._groups(by_period)
        return timeline, Scored(ranking, keys.to_series().to_numpy())

    def _groups(self, reading: Reading) -> Groups:
        with self.start() as engine:
            summaries, metadata = self._read(engine, reading)
            if _evaluated_checksum(summaries) != self.checksum:
                raise InputError(
                    "The labels, scores, weights or counts in the data have changed since it was evaluated. "
                    "Evaluate it again."
                )
            return ranked(engine, summaries, metadata, partial(self._recount, reading))

    def _recount(self, reading: Reading, keys: pl.DataFrame, new_groups: Ints) -> Tally:
        regrouping = (reading.regrouping or Regrouping(keys, np.arange(len(keys)))).then(new_groups)
        return self._groups(replace(reading, regrouping=regrouping)).ranking.tally

    def _read(self, engine: RowEngine, reading: Reading) -> tuple[list[RunSummary], CountsMetadata]:
        summaries, stats, positive = engine.read(reading)
        # Where the classes say which rows have a label, all rows may be of one.
        (stats.classes if reading.presence_as is None else stats.check)(reading.titles, positive)
        if self.n_read not in (None, stats.n_read):
            raise InputError(
                f"The data had {self.n_read:,} rows when it was evaluated, and now has {stats.n_read:,}. "
                "Evaluate it again."
            )
        return summaries, CountsMetadata(positive, reading.direction, None, stats)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled evaluation holds the counts, and leaves the data behind."""
        return type(None), ()


def _evaluated_checksum(summaries: Sequence[RunSummary]) -> int:
    return checksums.total(summary.evaluated_checksum for summary in summaries)


def refuse_cluster(job: Job, why: str) -> None:
    """Refuses clusters, whose intervals need each row's place in the tally."""
    if job.cluster is not None:
        raise InputError(
            f"{option('cluster')} needs all the rows in memory, and {why}. Evaluate a sample of whole clusters in "
            "memory, or leave it out and take the intervals to be too narrow."
        )
