"""Rows that are kept are *dealt* into shards by the bucket of their id, as runs are cut into ranges by their score."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.cells import narrowed
from rocsolid.counting.shards import Shard
from rocsolid.engines.ids import BUCKET_SHIFT
from rocsolid.engines.ranges import first_places
from rocsolid.engines.runs import RunSummary

_LAST_BUCKET = 2**16 - 1


class Dealer(NamedTuple):
    """The rule that cuts the rows of one run, which are in order of bucket, and gives them the types of all rows."""

    dtypes: Sequence[np.dtype[Any]]
    unit: float
    numbers: Ints | None
    """Maps the numbers of the run's own groups to those of all the runs."""
    by_group: bool = False
    """Whether the rows are dealt by the ids in their `groups`, and not by those of their clusters."""
    firsts: Ints = np.empty(0, np.int64)
    """Holds the first bucket of each shard but the first."""

    def edges(self, rows: Shard) -> Ints:
        """Returns the run's first row in each shard, then its size."""
        ids: Any = rows.groups if self.by_group else rows.cluster
        found = ids.searchsorted(self.firsts.astype(np.uint64) << BUCKET_SHIFT)
        return np.concatenate([[0], np.where(self.firsts > _LAST_BUCKET, rows.size, found), [rows.size]])

    def part(self, rows: Shard, start: int, stop: int) -> Shard:
        """Returns a copy of some of the run's rows."""
        return self.typed(rows.each(lambda column: column[start:stop].copy()))

    def typed(self, part: Shard) -> Shard:
        """Returns some of the run's rows with the types, the unit and the groups' numbers of all the runs."""
        return part._replace(
            scores=tuple(own.astype(dtype, copy=False) for own, dtype in zip(part.scores, self.dtypes, strict=True)),
            weight=part.weight if part.unit == self.unit else np.asarray(part.weight) * (part.unit / self.unit),
            groups=part.groups if self.numbers is None else narrowed(self.numbers[part.groups]),
            unit=self.unit,
        )

    def cut(self, rows: Shard) -> list[Shard]:
        """Returns the run's part of each shard."""
        return [self.part(rows, *ends) for ends in pairwise(self.edges(rows).tolist())]


@dataclass(frozen=True)
class Dealt:
    """One shard, in the form in which an engine keeps a range."""

    summary: int
    """The number of rows."""
    blocks: Sequence[Shard]

    def __sizeof__(self) -> int:
        return self.blocks[0].nbytes


class Deal(NamedTuple):
    """The plan by which runs of rows become shards."""

    cutters: list[Dealer]
    divided: Array
    """Holds the buckets with too many rows for one shard, which are therefore divided among several by their run."""

    @classmethod
    def of(cls, summaries: Sequence[RunSummary], uncut: Sequence[Dealer], n_shards: int) -> "Deal":
        """Returns a plan for at most this many shards, of about equal size."""
        draws = [np.asarray(summary.buckets, np.int64) for summary in summaries]
        places = [(buckets, np.full(len(buckets), run)) for run, buckets in enumerate(draws)]
        buckets, runs = first_places(places, [summary.size for summary in summaries], n_shards)
        is_divided = np.bincount(buckets)[buckets] > 1
        firsts = (buckets + (np.arange(len(uncut))[:, None] < is_divided * runs))[:, 1:]
        return cls(
            [dealer._replace(firsts=own) for dealer, own in zip(uncut, firsts, strict=True)], buckets[is_divided]
        )

    @property
    def n_ranges(self) -> int:
        """The number of shards."""
        return len(self.cutters[0].firsts) + 1

    def merged(self, parts: list[Shard]) -> Dealt:
        """Joins the runs' parts of a shard, emptying the list."""
        shard = Shard.joined(parts)
        parts.clear()
        return Dealt(shard.size, [shard])
