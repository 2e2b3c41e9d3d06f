"""An engine keeps the checked rows as shards where there are several models or clusters, and sends work to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import methodcaller
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.counting.ranking import Kept, Ranking, Shards
from rocsolid.counting.shards import Shard, View
from rocsolid.counting.units import Part
from rocsolid.engines.checksums import require_unchanged
from rocsolid.engines.dealing import Deal, Dealer, Dealt
from rocsolid.engines.engine import Engine
from rocsolid.engines.ids import buckets_of
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.engines.partitioned import ranked
from rocsolid.engines.ranges import Segmentation
from rocsolid.engines.runs import Run, RunSummary
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.distinct import numbered

R = TypeVar("R")

Gradients: TypeAlias = Sequence[Callable[[Shard], Floats]]
Opener: TypeAlias = Callable[[Any], Shard]
"""Gives the shard in something that an engine keeps."""

# A shard takes about as much memory as a range if it has this many scores in a row.
_SCORES_PER_CELL = 2
# What a pass brings to the driver for each group and shard.
_BYTES_PER_SUM = 160


@dataclass(frozen=True, eq=False)
class KeptShards(Shards):
    """The shards that an engine keeps."""

    engine: Engine
    openers: Sequence[Opener]
    is_clustered: bool
    n_groups: int = 1
    divided: Array = field(default_factory=lambda: np.empty(0, np.int64))
    """Holds the buckets whose clusters are not whole within a shard."""
    _sizes: list[Floats] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        engine: Engine,
        summaries: Sequence[RunSummary],
        dtypes: Sequence[np.dtype[Any]],
        segments: Segmentation | None,
        *,
        is_clustered: bool,
        by_group: bool = False,
    ) -> "KeptShards":
        """Makes shards of an engine's runs, all of which have rows. Rows move only to bring their ids together."""
        unit, n_groups = max(summary.unit for summary in summaries), 1 if segments is None else len(segments.keys)
        numbers = [None] * len(summaries) if segments is None else segments.numbers
        dealers = [Dealer(dtypes, unit, own, by_group) for own in numbers]
        if not (is_clustered or by_group):
            openers = [partial(_of_run, own, run.checksum) for own, run in zip(dealers, summaries, strict=True)]
            return cls(engine, openers, is_clustered, n_groups)
        n_rows = sum(summary.size for summary in summaries)
        n_cells = int(n_rows * max(len(dtypes) / _SCORES_PER_CELL, 1))
        deal = Deal.of(summaries, dealers, engine.n_ranges(n_cells, len(summaries)))
        sizes = engine.sort(deal)
        require_unchanged(sum(sizes) == n_rows)
        return cls(engine, [partial(_of_range, size) for size in sizes], is_clustered, n_groups, deal.divided)

    def map(self, work: Callable[[Shard], R]) -> list[R]:
        """Returns `work` of each shard that has rows, which is done where the shard is."""
        found = self.engine.apply({index: partial(_on_shard, own, work) for index, own in enumerate(self.openers)})
        return [result for results in found for result in results]

    def map_parts(self, gradients: Gradients, work: Callable[[Part], R]) -> list[R]:
        """Returns `work` of each shard's whole clusters, and then of all the clusters that are divided among shards."""
        self.engine.check_segments(self.n_groups, _BYTES_PER_SUM * len(self.openers))
        of_part = partial(_with_sizes, work, self.is_clustered and not self._sizes, self.n_groups)
        of_shards = self.map(partial(_on_clusters, gradients, of_part, self.divided))
        found = [result for results, _ in of_shards for result in results]
        if summed := [own for _, rows in of_shards for own in rows]:
            rows = Shard.joined(summed)
            found.append(of_part(rows, [own.copy for own in rows.scores]))
        if found[0][1] is not None:
            self._sizes[:] = [reduce(np.add, (sizes for _, sizes in found))]
        return [result for result, _ in found]

    def cluster_sizes(self) -> Floats:
        """Returns the `Units.sizes` of all the rows."""
        if not self._sizes:
            self.map_parts([], _nothing)
        return self._sizes[0]

    def count(self, view: View) -> Ranking:
        """Counts a view of the rows into a ranking that keeps them."""
        tasks = {index: partial(_run_of, own, view, index) for index, own in enumerate(self.openers)}
        with self.engine.sibling() as engine:
            summaries = engine.derive(self.engine, tasks)
            stats = BatchStats.total(summary.stats for summary in summaries)
            ranking = ranked(engine, summaries, CountsMetadata(None, view.direction, None, stats)).ranking
        return replace(ranking, kept=Kept(self, view))

    def changed(self, change: Callable[[Shard], Shard], n_groups: int) -> "KeptShards":
        """Returns the shards that a change makes of these as they are read."""
        openers = [partial(_changed, own, change) for own in self.openers]
        return replace(self, openers=openers, n_groups=n_groups, _sizes=[])

    def without_clusters(self) -> "KeptShards":
        """Returns the same rows as if they were independent."""
        found = self.changed(methodcaller("_replace", cluster=None, ids=None), self.n_groups)
        return replace(found, is_clustered=False, divided=self.divided[:0])

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"This result cannot be pickled, since its rows are {self.engine.place}. Pickle its summary() or its "
            "estimates."
        )


def _of_run(dealer: Dealer, checksum: int, run: Run) -> Shard:
    return dealer.typed(run.cells_with(checksum))


def _of_range(size: int, own: Dealt) -> Shard:
    require_unchanged(own.summary == size)
    return own.blocks[0]


def _changed(opener: Opener, change: Callable[[Shard], Shard], kept: Any) -> Shard:
    return change(shard) if (shard := opener(kept)).size else shard


def _on_shard(opener: Opener, work: Callable[[Shard], R], kept: Any) -> list[R]:
    return [work(shard)] if (shard := opener(kept)).size else []


def _run_of(opener: Opener, view: View, seed: int, kept: Any) -> Run:
    shard = opener(kept)
    return Run.of_sample(*view(shard), seed) if shard.size else Run(RunSummary(BatchStats()))


def _nothing(_: Part) -> None:
    """Is the work of a pass that only finds the sizes of the clusters."""


def _with_sizes(
    work: Callable[[Part], R], is_wanted: bool, n_groups: int, shard: Shard, gradients: Sequence[Callable[[], Floats]]
) -> tuple[R, Any]:
    groups = None if shard.groups is None else shard.groups.astype(np.int64)
    part = Part(shard.is_positive, shard.rows, groups, n_groups, gradients)
    return work(part), part.units.sizes if is_wanted else None


def _on_clusters(
    gradients: Gradients, of_part: Callable[..., R], divided: Array, shard: Shard
) -> tuple[list[R], list[Shard]]:
    """Does the work on a shard's whole clusters, if it has any, and sums the rows of the others."""
    summed = []
    if len(divided) and (is_divided := np.isin(buckets_of(np.asarray(shard.ids)), divided)).any():
        is_divided = is_divided.take(np.asarray(shard.cluster))
        summed, shard = [_summed(shard.where(is_divided), gradients)], shard.where(~is_divided)
    return [of_part(shard, [partial(own, shard) for own in gradients])] if shard.size else [], summed


@np.errstate(invalid="ignore", over="ignore")
def _summed(shard: Shard, gradients: Gradients) -> Shard:
    """Returns one row for each cluster, group and class, with its rows' weight and their mean gradients as scores."""
    rows, groups = shard.rows, 0 if shard.groups is None else shard.groups.astype(np.int64)
    ids, mass = np.asarray(shard.ids), 1.0 if rows.mass is None else rows.mass
    cells, places = numbered(2 * (groups * len(ids) + np.asarray(rows.cluster)) + shard.is_positive)
    weights, (group, cluster) = np.bincount(cells, rows.mass).astype(np.float64), np.divmod(places >> 1, len(ids))
    means = tuple(np.bincount(cells, gradient(shard) * mass) / weights for gradient in gradients)
    return Shard(places % 2 == 1, weights, None, None if shard.groups is None else group, ids[cluster], means)
