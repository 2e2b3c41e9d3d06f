"""Counting rows that come in parts, on any `Engine`: into runs, then into ranges, and again for segments."""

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
from rocsolid.engines.basis import Basis
from rocsolid.engines.engine import Engine, Reader
from rocsolid.engines.job import Counted, Groups, Job, Timeline
from rocsolid.engines.landmarks import Survey
from rocsolid.engines.partitioned import PartitionedTally
from rocsolid.engines.ranges import Plan, Segmentation
from rocsolid.engines.runs import Outline, Reading, Regrouping
from rocsolid.errors import InputError, option
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.periods import Length
from rocsolid.inputs.sample import Naming


def ranked(
    engine: Engine,
    outlines: Sequence[Outline],
    basis: Basis,
    recount: Callable[[pl.DataFrame, Ints], Tally] | None = None,
) -> Groups:
    """Returns the ranking of an engine's runs, which have no fault, and its segments if they have any.

    `recount` takes those segments and a new group for each, and counts the rows again.
    """
    outlines, order = [outline for outline in outlines if outline.size], basis.order
    segments = None if outlines[0].keys is None else Segmentation.of(outlines)
    keys, rows = (pl.DataFrame(), basis.rows) if segments is None else (segments.keys, segments.rows)
    engine.check_segments(len(rows))
    n_cells = sum(outline.size for outline in outlines)
    plan = Plan.of(outlines, order, segments, engine.n_ranges(n_cells, len(outlines)))
    if engine.has_few(n_cells):
        parts = [cutter.part(cells, 0, cells.size) for cutter, cells in zip(plan.cutters, engine.gather(), strict=True)]
        engine.release()
        tally, _ = tallied(joined(parts, order.dtype), order.direction, rows)
    else:
        contents = engine.sort(plan)
        checksums.require_unchanged(sum(own.n_cells for own in contents) == n_cells)
        of_classes = rows if basis.census.is_weighted else None
        tally = PartitionedTally(order, engine, contents, of_classes, recount and partial(recount, keys))
    return Groups(basis.ranking(tally, plan.unit), keys)


@dataclass(frozen=True)
class Driver:
    """Counts the rows of a job, on a new engine each time."""

    start: Callable[[], Reader]
    reading: Reading
    n_read: int | None = None
    checksum: int | None = None
    """How many rows there were the first time, and the checksum of those in use."""

    def count(self, engine: Reader | None = None) -> Counted:
        """The job, counted."""
        with engine or self.start() as engine:
            outlines, basis, classes = self._read(engine, self.reading)
            ranking, census = ranked(engine, outlines, basis).ranking, basis.census
        naming = Naming(classes, str(self.reading.labels), str(self.reading.scores), census.narrow_type)
        again = replace(self, n_read=census.n_read, checksum=_evaluated_checksum(outlines))
        return Counted(ranking, naming, census.n_dropped, regroup=again)

    def by_segment(self, by: Sequence[str]) -> Groups:
        """The job, counted again within segments."""
        return self._groups(replace(self.reading, by=tuple(by)))

    def by_period(self, time: str, length: Length) -> Timeline:
        """The job, counted again within periods. The rows are read twice, first to find where the periods start."""
        survey, engine = Survey(**vars(replace(self.reading, by=(time,))), length=length), self.start()
        with engine:
            outlines, *_ = self._read(engine, survey)
        engine.release()
        by_period, times, starts = survey.result(outlines)
        ranking, keys = self._groups(by_period)
        return Timeline(ranking, keys.to_series().to_numpy(), starts, times)

    def _groups(self, reading: Reading) -> Groups:
        with self.start() as engine:
            outlines, basis, _ = self._read(engine, reading)
            if _evaluated_checksum(outlines) != self.checksum:
                raise InputError(
                    "The labels, scores, weights or counts in the data have changed since it was evaluated. "
                    "Evaluate it again."
                )
            return ranked(engine, outlines, basis, partial(self._recount, reading))

    def _recount(self, reading: Reading, keys: pl.DataFrame, new_groups: Ints) -> Tally:
        regrouping = (reading.regrouping or Regrouping(keys, np.arange(len(keys)))).then(new_groups)
        return self._groups(replace(reading, regrouping=regrouping)).ranking.tally

    def _read(self, engine: Reader, reading: Reading) -> tuple[list[Outline], Basis, Classes]:
        outlines, census, positive = engine.read(reading)
        classes = census.classes(reading.titles, positive)
        if self.n_read not in (None, census.n_read):
            raise InputError(
                f"The data had {self.n_read:,} rows when it was evaluated, and now has {census.n_read:,}. "
                "Evaluate it again."
            )
        return outlines, Basis(positive, reading.direction, None, census), classes

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled evaluation holds the counts, and leaves the data behind."""
        return type(None), ()


def _evaluated_checksum(outlines: Sequence[Outline]) -> int:
    return checksums.total(outline.evaluated_checksum for outline in outlines)


def refuse_cluster(job: Job, why: str) -> None:
    """Refuses clusters, whose intervals need each row's place in the tally."""
    if job.cluster is not None:
        raise InputError(
            f"{option('cluster')} needs all the rows in memory, and {why}. Evaluate a sample of whole clusters in "
            "memory, or leave it out and take the intervals to be too narrow."
        )
