"""The groups that a mean is over: all in one ranking for each model, or in shards that each hold whole groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Flags, Floats
from rocsolid.counting.ranking import Ranking, Shards
from rocsolid.counting.shards import Shard, View, numbered_ids
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property
from rocsolid.segments.grouping import context_of, with_context

R = TypeVar("R")


@dataclass(frozen=True)
class WholeGroups:
    """A metric in some whole groups, for each of some models that scored the same rows."""

    rankings: Sequence[Ranking]
    fits: Sequence[Fit]
    metric: Metric

    @cached_property
    def values(self) -> Floats:
        """The metric, with a row for each model and a column for each group."""
        return np.stack([fit.value for fit in self.fits])

    @cached_property
    def is_defined(self) -> Flags:
        """The groups in which the metric is defined for every model."""
        return np.asarray(self.metric.is_defined(self.rankings[0].tally, self.values).all(axis=0))

    def map(self, work: Callable[["WholeGroups"], R]) -> list[R]:
        """Returns `work` of these groups, which are all that there are."""
        return [work(self)]


class _Model(NamedTuple):
    view: View
    context: dict[str, Any]


@dataclass(frozen=True)
class GroupsApart:
    """So many groups that no table of them is made. Each is whole within a shard, which is ranked where it lies."""

    shards: Shards
    models: Sequence[_Model]
    metric: Metric

    @classmethod
    def of(cls, shards: Shards, wholes: Sequence[Ranking], views: Sequence[View], metric: Metric) -> "GroupsApart":
        """Returns the groups of some models, given the ranking of all rows and the view of each."""
        return cls(shards, list(map(_Model, views, map(context_of, wholes))), metric)

    def map(self, work: Callable[[WholeGroups], R]) -> list[R]:
        """Returns `work` of the groups of each shard."""
        return self.shards.map(partial(_in_memory, self.models, self.metric, work))


Groups: TypeAlias = WholeGroups | GroupsApart


def _in_memory(models: Sequence[_Model], metric: Metric, work: Callable[[WholeGroups], R], shard: Shard) -> R:
    groups, rows = numbered_ids(np.asarray(shard.groups))[0].astype(np.int64), shard.rows
    rankings = [
        with_context(context, Ranking.of(replace(view(shard)[0], rows=rows), groups, by_row=len(models) > 1))
        for view, context in models
    ]
    return work(WholeGroups(rankings, list(map(metric.fit, rankings)), metric))
