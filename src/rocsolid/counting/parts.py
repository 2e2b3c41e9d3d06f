"""Whatever needs the rows is a sum over *parts* of them that hold whole clusters. Rows in memory are one part.

A row's influence on a figure depends only on its group, its class and its score. So an engine can find it wherever the
row is, and the variances of clusters and of paired differences are written once, as work on a part.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Protocol, TypeVar

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.knots import Lookup
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.shards import Shard, View
from rocsolid.counting.units import Part, Units
from rocsolid.runtime import threads
from rocsolid.runtime.caching import cached_property

R = TypeVar("R")


class Figure(Protocol):
    """Anything that has a gradient at each row of a ranking, as a fit has."""

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the gradient at each row of a ranking in memory."""

    def influence_by_cluster(self, ranking: Ranking, units: Units) -> Floats:
        """Returns the influence of each unit and class of a ranking in memory."""

    def lookup(self) -> Lookup:
        """Returns the function that gives the gradient at any rows, in any process."""


@dataclass(frozen=True)
class _AllRows(Part):
    """Rows in memory, whose units and influences are kept for the next figure."""

    figures: Sequence[tuple[Ranking, Figure]]

    @cached_property
    def units(self) -> Units:
        return self.figures[0][0].units

    def influences(self) -> list[Floats]:
        def find(ranking: Ranking, figure: Figure) -> Floats:
            return figure.influence_by_cluster(ranking, ranking.units)

        return threads.parallel_map(lambda own: find(*own), self.figures, rows=len(self.is_positive))


def map_parts(rankings: Sequence[Ranking], figures: Sequence[Figure], work: Callable[[Part], R]) -> list[R]:
    """Returns `work` of each part of the rows that some rankings share, given a figure of each ranking.

    `work` may be sent to another process, so it must not refer to a ranking, a tally or a fit.
    """
    first, pairs = rankings[0], list(zip(rankings, figures, strict=True))
    if first.kept is None:
        sample = first.require_sample("A paired comparison")
        gradients = [partial(figure.gradient_by_row, ranking) for ranking, figure in pairs]
        return [work(_AllRows(sample.is_positive, sample.rows, first.groups, first.tally.n_groups, gradients, pairs))]
    lookups = [partial(_at_rows, own.kept.view, figure.lookup()) for own, figure in pairs if own.kept is not None]
    return first.kept.shards.map_parts(lookups, work)


def sum_parts(
    rankings: Sequence[Ranking], figures: Sequence[Figure], work: Callable[[Part], Sequence[Floats]]
) -> list[Floats]:
    """Does as `map_parts` for work that gives some tables, and adds each of those up over the parts."""
    return [reduce(np.add, tables) for tables in zip(*map_parts(rankings, figures, work), strict=True)]


def _at_rows(view: View, lookup: Lookup, shard: Shard) -> Floats:
    return lookup(*view(shard))
