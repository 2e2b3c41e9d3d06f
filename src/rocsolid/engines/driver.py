"""The driver counts rows that come in parts, on any `Engine`: into runs, then into ranges, and again for segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Ints
from rocsolid.counting.ranking import Kept
from rocsolid.counting.shards import Model, Shard
from rocsolid.counting.tally import Tally
from rocsolid.engines import checksums
from rocsolid.engines.engine import Engine, RowEngine, too_many_segments
from rocsolid.engines.job import ByLabel, Counted, Groups, Job, Scored, Timeline
from rocsolid.engines.kept import KeptShards
from rocsolid.engines.label_reading import LabelReading
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.engines.partitioned import ranked
from rocsolid.engines.ranges import Segmentation
from rocsolid.engines.reading import MANY_SEGMENTS, Reading
from rocsolid.engines.regrouping import Regrouping
from rocsolid.engines.runs import RunSummary, mixed_types
from rocsolid.engines.time_bounds import BoundsReading
from rocsolid.errors import InputError
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.ignored import why_dropped
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.periods import PeriodLength
from rocsolid.inputs.sample import SampleNames

_FIRST_MODEL = Model(0, "higher")
_ANY_LABEL = Classes("true", "false")


@dataclass(frozen=True)
class Driver:
    """Counts the rows of a job, on a new engine each time."""

    start: Callable[[], RowEngine]
    reading: Reading
    n_read: int | None = None
    checksum: int | None = None
    """`n_read` and this are the number of rows at the first reading, and the checksum of those in use."""
    n_dropped: int = 0
    model: Model = _FIRST_MODEL
    """The model that is counted again."""

    def count(self, jobs: Sequence[Job], engine: RowEngine | None = None) -> list[Counted]:
        """Counts each model for the first time, on a new engine unless one is given."""
        reading, models = self.reading, [Model(number, job.direction) for number, job in enumerate(jobs)]
        with engine or self.start() as engine:
            summaries, metadata = self._read(engine, reading)
            if reading.keeps_rows:
                rankings = list(map(_kept(engine, reading, summaries, metadata, None).count, models))
            else:
                rankings = [ranked(engine, summaries, metadata).ranking]
        stats, dropped_for = metadata.stats, why_dropped(reading.missing, reading.ignore)
        classes = stats.classes(reading.titles, metadata.positive)
        again = replace(self, n_read=stats.n_read, checksum=_evaluated_checksum(summaries), n_dropped=stats.n_dropped)
        return [
            Counted(
                ranking,
                SampleNames(
                    classes, str(reading.labels), str(job.scores), own.narrow_type, dropped_for, grades=own.grades
                ),
                stats.n_dropped,
                regroup=replace(again, model=model),
                gaps_elsewhere=stats.dropped_by,
            )
            for job, model, ranking, own in zip(jobs, models, rankings, _of_models(summaries, stats), strict=True)
        ]

    def by_label(self, overlapping: Sequence[Any], by: Sequence[str] = ()) -> ByLabel:
        """Keeps the rows, in place of a count, with their labels or their sets of overlapping ones as segments."""
        given = replace(self.reading, by=tuple(by), presence_as=_ANY_LABEL, must_keep=True)
        reading = LabelReading(**vars(given), overlapping=tuple(overlapping))
        with self.start() as engine:
            summaries, metadata = (self._read_again if by else self._read)(engine, reading)
            if not (with_rows := [summary for summary in summaries if summary.size]):
                metadata.stats.classes(reading.titles, None)
            segments = Segmentation.of(with_rows)
            shards = _kept(engine, reading, summaries, metadata, segments)
        again = replace(self, n_read=metadata.stats.n_read, checksum=_evaluated_checksum(summaries))
        stats = _of_models(summaries, metadata.stats)
        return ByLabel(shards, segments.keys, stats, partial(again.by_label, overlapping))

    def by_segment(self, by: Sequence[str], *, among: Array | None = None, if_few: bool = False) -> Groups:
        """Counts the job again, within the segments of these columns or within those that have some ids."""
        return self._groups(replace(self.reading, by=tuple(by), among=among, if_few=if_few))

    def apart(self, by: Sequence[str], n_clusters: int | None) -> Kept | None:
        """Keeps the rows again in shards, if those can hold every segment and each of the job's clusters whole."""
        reading = replace(self.reading, by=tuple(by), by_id=True)
        with self.start() as engine:
            summaries, metadata = self._read_again(engine, reading)
            shards = _kept(engine, reading, summaries, metadata, None)
        if len(shards.divided):
            return None
        if n_clusters and reading.deals_by_group:
            # A cluster that is in two shards is counted twice, which could hide one that has no row left.
            is_whole = metadata.stats.n_dropped == self.n_dropped and sum(shards.map(_n_clusters)) == n_clusters
            return Kept(shards, self.model) if is_whole else None
        return Kept(shards, self.model)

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
        return timeline, Scored(ranking.without_rows(), keys.to_series().to_numpy())

    def _groups(self, reading: Reading) -> Groups:
        with self.start() as engine:
            summaries, metadata = self._read_again(engine, reading)
            if not reading.keeps_rows:
                return ranked(engine, summaries, metadata, partial(self._recount, reading))
            segments = Segmentation.of([summary for summary in summaries if summary.size])
            engine.check_segments(len(segments.keys))
            return Groups(_kept(engine, reading, summaries, metadata, segments).count(self.model), segments.keys)

    def _read_again(self, engine: RowEngine, reading: Reading) -> tuple[list[RunSummary], CountsMetadata]:
        summaries, metadata = self._read(engine, reading)
        if _evaluated_checksum(summaries) != self.checksum:
            raise InputError(
                "The labels, scores, weights, counts or clusters in the data have changed since it was evaluated. "
                "Evaluate it again."
            )
        return summaries, metadata

    def _recount(self, reading: Reading, keys: pl.DataFrame, new_groups: Ints) -> Tally:
        regrouping = (reading.regrouping or Regrouping(keys, np.arange(len(keys)))).then(new_groups)
        return self._groups(replace(reading, regrouping=regrouping)).ranking.tally

    def _read(self, engine: RowEngine, reading: Reading) -> tuple[list[RunSummary], CountsMetadata]:
        summaries, stats, positive = engine.read(reading)
        if stats.refusal is not None and stats.refusal.message == MANY_SEGMENTS:
            raise too_many_segments("thousands in each part of the data")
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


def _n_clusters(shard: Shard) -> int:
    return len(np.asarray(shard.ids))


def _of_models(summaries: Sequence[RunSummary], stats: BatchStats) -> list[BatchStats]:
    """Returns the statistics of each model's scores."""
    of_others = zip(*(summary.of_others for summary in summaries if summary.size), strict=True)
    return [stats, *map(BatchStats.total, of_others)]


def _kept(
    engine: Engine,
    reading: Reading,
    summaries: Sequence[RunSummary],
    metadata: CountsMetadata,
    segments: Segmentation | None,
) -> KeptShards:
    """Makes the shards of runs that hold rows, once the later models' scores and the ids have passed their checks."""
    summaries, of_models = [summary for summary in summaries if summary.size], _of_models(summaries, metadata.stats)
    for name, stats in zip(reading.others, of_models[1:], strict=True):
        stats.check(replace(reading, scores=name).titles, metadata.positive)
    if len({summary.id_kinds for summary in summaries}) > 1:
        raise mixed_types([*reading.cluster, *reading.by * reading.by_id])
    dtypes, is_clustered = [stats.dtype for stats in of_models], bool(reading.cluster)
    return KeptShards.of(
        engine, summaries, dtypes, segments, is_clustered=is_clustered, by_group=reading.deals_by_group
    )
