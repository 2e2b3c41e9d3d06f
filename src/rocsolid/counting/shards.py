"""Rows that do not fit in this process are kept where an engine put them, in *shards* that hold whole clusters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.dispatch import with_kernel
from rocsolid.inputs.distinct import numbered, numbered_by_first_row
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Direction, Sample
from rocsolid.runtime import threads

LEFT_OUT = -1


@with_kernel("ids", lambda ids: (len(ids),), saves_ns=25, compiles_in=0.5)
def numbered_ids(ids: Array) -> tuple[Array, Array]:
    """Numbers some ids from 0 in the order in which they first appear, and gives the id of each number."""
    numbers, rows = numbered_by_first_row(ids)
    return numbers, ids[rows]


@with_kernel("ids", lambda buckets: (len(buckets),), saves_ns=4, compiles_in=0.3)
def bucket_order(buckets: Array) -> Array:
    """Returns the rows in the order of their 16-bit buckets."""
    return np.argsort(buckets, kind="stable")


class Shard(NamedTuple):
    """Some checked rows, with the scores of every model."""

    is_positive: Flags
    weight: Floats | None = None
    count: Floats | None = None  # type: ignore[assignment]
    groups: Array | None = None
    cluster: Array | None = None
    """Holds each row's index in `ids` or, while there are no `ids`, the id itself."""
    scores: tuple[Array, ...] = ()
    ids: Array | None = None
    """Holds the 64-bit id of each cluster, which is the same in every shard."""
    unit: float = 1.0
    """Multiplying `weight` by this power of two gives it in the caller's units."""

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.is_positive)

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the rows take."""
        return sum(column.nbytes for column in (*self[:5], *self.scores) if column is not None)

    @property
    def rows(self) -> Rows:
        """What each row stands for."""
        cluster = None if self.cluster is None else self.cluster.astype(np.int64)
        return Rows((self.size,), None, self.weight, self.count, cluster, self.unit)

    def each(self, change: Callable[[Array], Array]) -> "Shard":
        """Returns the shard with the same change made to every column."""
        columns = [*self[:5], *self.scores]
        found = threads.parallel_map(lambda own: None if own is None else change(own), columns, rows=self.size)
        return Shard._make([*found[:5], tuple(found[5:]), self.ids, self.unit])

    def where(self, chosen: Flags) -> "Shard":
        """Keeps only the chosen rows."""
        found = self.each(lambda column: column[chosen])
        if found.cluster is None or found.ids is None or not found.size:
            return found
        cluster, occurring = numbered(found.cluster)
        return found._replace(cluster=cluster, ids=found.ids[occurring])

    def regrouped(self, new_groups: Ints) -> "Shard":
        """Returns the rows with a new number for each group, less those of the groups that are `LEFT_OUT`."""
        groups = new_groups.take(np.zeros(self.size, np.uint8) if len(new_groups) == 1 else np.asarray(self.groups))
        return self._replace(groups=groups).where(groups != LEFT_OUT)

    @classmethod
    def joined(cls, parts: Sequence["Shard"]) -> "Shard":
        """Concatenates rows of the same types that hold their clusters' ids, and numbers the clusters."""
        columns = [_concatenated(own) for own in zip(*(part[:5] for part in parts), strict=True)]
        scores = tuple(map(_concatenated, zip(*(part.scores for part in parts), strict=True)))
        found = cls._make([*columns, scores, None, parts[0].unit])
        if found.cluster is None:
            return found
        cluster, ids = numbered_ids(found.cluster)
        return found._replace(cluster=cluster.astype(np.min_scalar_type(len(ids))), ids=ids)


def _concatenated(columns: Sequence[Any]) -> Any:
    return columns[0] if columns[0] is None or len(columns) == 1 else np.concatenate(columns)


class View(Protocol):
    """The sample that a ranking counts, as a function of a shard."""

    @property
    def direction(self) -> Direction:
        """The direction of the sample's scores."""

    def __call__(self, shard: Shard) -> tuple[Sample, Ints | None]:
        """Returns the sample, and the group of each of its rows."""


class Model(NamedTuple):
    """The view of one model's scores."""

    number: int
    direction: Direction

    def __call__(self, shard: Shard) -> tuple[Sample, Ints | None]:
        """Returns the model's sample, which has no clusters since they do not bear on a tally."""
        sample = Sample(shard.is_positive, shard.scores[self.number], shard._replace(cluster=None).rows, self.direction)
        return sample, None if shard.groups is None else shard.groups.astype(np.int64)
