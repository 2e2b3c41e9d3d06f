"""A `Reading` checks one part of the rows where it lies, and makes its run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Array, Flags
from rocsolid.counting.cells import Cells, compacted, narrowed
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.regroup import LEFT_OUT
from rocsolid.counting.shards import Shard
from rocsolid.engines.checksums import checksum
from rocsolid.engines.ids import ids_of
from rocsolid.engines.job import Job
from rocsolid.engines.regrouping import Regrouping
from rocsolid.engines.runs import Run, RunSummary, comparable, sorted_keys
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs.batch_stats import BatchStats, Refusal, Titles, exact_types, or_refusal
from rocsolid.inputs.batches import Batch, check_options, read_batch
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.frames import column_of, require_column
from rocsolid.inputs.ignored import ignored_cells, labels_to_ignore
from rocsolid.inputs.key_columns import key_column
from rocsolid.inputs.keys import combined
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.numeric import grades_of
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction, Sample, countable, one_score_a_row
from rocsolid.inputs.segments import Segments

MANY_SEGMENTS = "There are many segments."
"""The refusal of a reading that was only for few segments."""
_FEW_SEGMENTS = 1 << 14


class Checked(NamedTuple):
    """One part of the rows, checked. It has a sample unless it has a fault or no row in use."""

    stats: BatchStats
    sample: Sample | None = None
    others: tuple[Array, ...] = ()
    """Holds the scores of the models after the first."""
    of_others: tuple[BatchStats, ...] = ()
    ids: Array | None = None
    """Holds the id of each row's cluster."""
    id_kinds: tuple[str, ...] = ()

    @property
    def columns(self) -> list[Array]:
        """The columns beside those of the sample."""
        return [*self.others, *([] if self.ids is None else [self.ids])]

    def where(self, chosen: Flags) -> "Checked":
        """Keeps only the chosen rows."""
        others, ids = tuple(own[chosen] for own in self.others), None if self.ids is None else self.ids[chosen]
        return self._replace(sample=self.sample and self.sample.where(chosen), others=others, ids=ids)


@dataclass(frozen=True)
class Reading:
    """The columns and options of a job, which are all that a worker needs to make a run."""

    labels: Any
    scores: Any
    weight: Any
    count: Any
    positive: Any
    direction: Direction
    missing: Missing
    ignore: tuple[Any, ...] = ()
    by: tuple[str, ...] = ()
    regrouping: Regrouping | None = None
    presence_as: Classes | None = None
    """If given, a row counts as the positive class if it has a label, and as the negative class if it has none."""
    others: tuple[Any, ...] = ()
    """Names the scores of the models after the first."""
    cluster: tuple[Any, ...] = ()
    must_keep: bool = False
    by_id: bool = False
    """Whether segments are known only by their ids, so that no list of them is made."""
    among: Array | None = None
    """If given, only the segments with these ids are counted."""
    if_few: bool = False
    """Whether to give up on a part that has so many segments that they are better kept apart."""

    @classmethod
    def of(cls, jobs: Sequence[Job]) -> "Reading":
        """Returns the reading of some models' jobs, whose inputs must all be names of columns."""
        for job, role in product(jobs, ("labels", "scores", "weight", "count", "cluster")):
            given = getattr(job, role)
            names = given if role == "cluster" and isinstance(given, list | tuple) else [given]
            if not all(isinstance(name, str | int) for name in names) and (
                given is not None or role in ("labels", "scores")
            ):
                raise InputError(
                    f"The rows of data= are not in memory, so {option(role)} must name one of its columns, and not be "
                    f"a {type(given).__name__}. Add it to the frame as a column, and pass the name."
                )
            positive = check_options(job.positive, job.direction, job.missing)
        job, others = jobs[0], tuple(own.scores for own in jobs[1:])
        cluster = job.cluster if isinstance(job.cluster, list | tuple) else [job.cluster] * (job.cluster is not None)
        if job.cluster is not None and not cluster:
            raise InputError("There is no column to take the clusters from. Pass at least one.")
        inputs = job.labels, job.scores, job.weight, job.count, positive, job.direction, job.missing
        return cls(
            *inputs, labels_to_ignore(job.ignore), others=others, cluster=tuple(cluster), must_keep=job.stays_elsewhere
        )

    @property
    def keeps_rows(self) -> bool:
        """Whether the runs hold the rows themselves, since a figure of them will need more than their counts."""
        return bool(self.others or self.cluster or self.by_id or self.must_keep)

    @property
    def lists_segments(self) -> bool:
        """Whether each run has a list of its segments, for which the driver must have room."""
        return (bool(self.by) or self.presence_as is not None) and not self.by_id

    @property
    def deals_by_group(self) -> bool:
        """Whether the rows are dealt by segment. Dealing by cluster keeps the segments within clusters whole too."""
        return self.by_id and not (self.cluster and set(self.cluster) <= set(self.by))

    @property
    def titles(self) -> Titles:
        """The names that messages give the labels and the scores."""
        return Titles(*(f"column {quoted(str(name))}" for name in (self.labels, self.scores)))

    @property
    def _inputs(self) -> tuple[Any, ...]:
        return self.labels, self.scores, self.weight, self.count

    def columns(self, among: Iterable[Any], *more: Any) -> list[Any]:
        """Returns the names of the columns to read, each once, or refuses one that is not `among` the table's."""
        names = [
            name
            for name in dict.fromkeys([*self._inputs, *self.others, *self.cluster, *self.by, *more])
            if name is not None
        ]
        known = list(among)
        for name in names:
            require_column(name, known)
        return names

    def run(self, table: Any, seed: int, *, check_only: bool = False) -> Run:
        """Checks a pandas or Polars table and, unless `check_only`, sorts it into a run."""
        by = [key_column(values, name) for name, values in self._segment_columns(table).items()]
        checked = self.checked(table, by)
        stats, sample = checked.stats, checked.sample
        if check_only:
            return Run(RunSummary(stats))
        is_other = bool(by and stats.n_dropped) if self.presence_as is None else self.by != (self.labels,)
        evaluated = replace(self, presence_as=None).checked(table, []) if is_other else checked
        of_evaluated = 0 if evaluated.sample is None else checksum(evaluated.sample, more=evaluated.columns)
        if sample is None:
            run = Run(RunSummary(stats))
        elif not by:
            run = self._run(checked, None, seed).noting(checksum=of_evaluated)
        elif self.by_id:
            ids, kinds = ids_of(by, sample.rows.kept)
            run = self._run(checked._replace(id_kinds=checked.id_kinds + kinds), ids, seed)
            run = run.noting(checksum=checksum(sample, more=[*checked.columns, ids]))
        else:
            run = self._run_of_segments(checked, sample, by, seed)
        return run.noting(evaluated_checksum=of_evaluated)

    def _run(self, checked: Checked, groups: Array | None, seed: int) -> Run:
        stats, sample = checked.stats, checked.sample
        assert sample is not None
        if not self.keeps_rows:
            return Run.of(compacted(Cells.of(sample, groups), self.direction), stats, seed)
        rows, scores = sample.rows, (sample.scores, *checked.others)
        groups = groups if groups is None or self.by_id else narrowed(groups)
        shard = Shard(sample.is_positive, rows.weight, rows.count, groups, checked.ids, scores, unit=rows.weight_unit)
        run = Run.of_rows(shard, groups if self.deals_by_group else checked.ids, stats, seed)
        return run.noting(of_others=checked.of_others, id_kinds=checked.id_kinds)

    def _run_of_segments(self, checked: Checked, sample: Sample, by: list[Column], seed: int) -> Run:
        if self.among is not None:
            if not (kept := np.isin(ids_of(by, sample.rows.kept)[0], self.among)).any():
                return Run(RunSummary(checked.stats))
            checked, sample = checked.where(kept), sample.where(kept)
        segments = Segments(*combined([column.where(sample.rows.kept) for column in by]))
        if self.if_few and len(segments.of_groups[0].values) > _FEW_SEGMENTS:
            return Run(RunSummary(replace(checked.stats, refusal=Refusal(MANY_SEGMENTS, 0))))
        keys, numbers = sorted_keys(segments.keys)
        groups = numbers.take(segments.groups)
        with_segments = checksum(sample, groups, comparable(keys), checked.columns)
        if self.regrouping is not None:
            new_groups = self.regrouping.numbers_for(keys).take(groups)
            if not (kept := new_groups != LEFT_OUT).any():
                return Run(RunSummary(checked.stats))
            groups, numbers = numbered(new_groups[kept])
            checked, sample, keys = checked.where(kept), sample.where(kept), pl.DataFrame({"group": numbers})
        rows = sum_by_index(2 * groups + sample.is_positive, sample.rows.count, len(keys))
        return self._run(checked, groups, seed).noting(keys=keys, rows=rows, checksum=with_segments)

    def _segment_columns(self, table: Any) -> dict[str, Any]:
        return {name: table[name] for name in self.by}

    def checked(self, table: Any, segments: list[Column]) -> Checked:
        """Checks the rows of a table, of which none is used if it lacks any model's score."""
        given = [column_of(name, "values", table) for name in self.others]
        others = or_refusal(lambda: [one_score_a_row(own, (len(table),), self.titles.labels) for own in given])
        if isinstance(others, Refusal):
            return Checked(BatchStats(len(table), refusal=others))
        clusters = [column_of(name, "values", table) for name in self.cluster]
        stats, sample = self._batch(table, [*others, *clusters, *segments])
        if sample is None:
            return Checked(stats)
        scores = tuple(countable(column.where(sample.rows.kept).values) for column in others)
        of_others = tuple(
            replace(stats, score_types=exact_types(values), narrow_type=column.narrow_type, grades=grades_of(own))
            for own, column, values in zip(given, others, scores, strict=True)
        )
        return Checked(stats, sample, scores, of_others, *(ids_of(clusters, sample.rows.kept) if clusters else ()))

    def _batch(self, table: Any, segments: list[Column]) -> Batch:
        labels, scores = (column_of(name, "values", table) for name in self._inputs[:2])
        weight, count = (None if name is None else column_of(name, "values", table) for name in self._inputs[2:])
        if (classes := self.presence_as) is not None:
            gaps, both = labels.missing(), to_column([*classes, *self.ignore[:1]], labels.title)
            lacks = np.zeros(len(labels.values), np.uint8) if gaps is None else gaps.astype(np.uint8)
            if (ignored := ignored_cells(labels, self.ignore)) is not None:
                lacks[ignored] = len(classes)
            labels = replace(both, values=both.values[lacks], gaps=None)
        return read_batch(labels, scores, weight, count, self.positive, self.missing, segments, self.ignore)
