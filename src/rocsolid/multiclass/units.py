"""The independent units of a matrix, which are its rows or its clusters, and the influence of each on an average."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.counting.clusters import Clusters
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.shards import Shard
from rocsolid.inference.variance import bessel, effective_sizes
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import ratio
from rocsolid.multiclass.kept_matrix import Gradient, KeptMatrix, added, products
from rocsolid.runtime.caching import cached_property


class ClassSizes(NamedTuple):
    """The units among each column's negatives and among its positives."""

    counts: Floats
    effective: Floats
    """How many units of equal weight would be as informative (Kish, 1965)."""


def sizes_of(matrix: Matrix) -> ClassSizes:
    """Counts the units on each side of each column."""
    rows = matrix.rows
    if isinstance(matrix, KeptMatrix):
        clusters = Clusters.of(ranking := matrix.ranking())
        counts = ranking.tally.rows if clusters is None else clusters.counts[:, :2]
        # A label that is never known has no group in the ranking.
        found = np.zeros((2, matrix.n_columns, 2))
        found[:, matrix.totals(None).any(axis=1)] = counts, np.fmin(effective_sizes(ranking, clusters), counts)
        return ClassSizes(*found)
    if rows.cluster is None:
        counts = matrix.totals(rows.count)
        if rows.weight is None:
            return ClassSizes(counts, counts)
        return ClassSizes(counts, np.fmin(ratio(matrix.totals(rows.mass) ** 2, matrix.totals(rows.squares)), counts))
    places, n_clusters = 2 * rows.cluster, int(rows.cluster.max()) + 1

    def of_column(column: int) -> tuple[Floats, Floats]:
        cells = places + matrix.within(slice(column, column + 1)).is_positive()
        known = slice(None) if matrix.known is None else matrix.known[column]
        weights = sum_by_index(cells[known], None if rows.mass is None else rows.mass[known], n_clusters)
        return np.count_nonzero(weights, axis=0), ratio(weights.sum(axis=0) ** 2, (weights**2).sum(axis=0))

    return ClassSizes(*np.array([of_column(column) for column in range(matrix.n_columns)]).swapaxes(0, 1))


def by_unit(rows: Rows, gradient: Floats) -> Floats:
    """Turns a gradient by row into influences whose squares add up to the variance: one for each cluster or row."""
    influence = gradient if rows.weight is None else gradient * rows.weight
    if rows.cluster is not None:
        return np.asarray(np.bincount(rows.cluster, influence if rows.count is None else influence * rows.count))
    return influence if rows.count is None else influence * np.sqrt(rows.count)


@dataclass(frozen=True)
class MatrixUnits:
    """The units that an average over the columns of a matrix rests on."""

    matrix: Matrix
    is_pooled: bool
    """Whether all cells are ranked as one sample, whose classes have no stated shares."""

    @cached_property
    def sizes(self) -> ClassSizes:
        """The units on each side of each column."""
        return sizes_of(self.matrix)

    @cached_property
    def total(self) -> float:
        """The number of units."""
        rows = self.matrix.rows
        if rows.cluster is not None:
            return float(rows.cluster.max() + 1)
        return float(self.matrix.n_rows if rows.count is None else rows.count.sum())

    @property
    def degrees_of_freedom(self) -> float | None:
        """One less than the clusters, or None for independent rows."""
        return None if self.matrix.rows.cluster is None else self.total - 1

    @cached_property
    def fewest(self) -> float:
        """The units on the side that has the fewest. With fewer than 2, there is no variance."""
        counts = self.sizes.counts
        return float(min(counts.sum(axis=0).min(), self.total) if self.is_pooled else counts.min())

    @cached_property
    def rarest_sides(self) -> Ints:
        """The side with the fewest units among those that each row is on, as an index of the flat `sizes`."""
        matrix, counts = self.matrix, self.sizes.counts
        if matrix.is_exclusive:
            return 2 * matrix.codes + POSITIVE
        by_size = np.argsort(counts.ravel(), kind="stable")
        ranks, least = np.argsort(by_size).reshape(-1, 2, 1), np.full(matrix.n_rows, counts.size)
        for columns in matrix.batches():
            is_positive = matrix.within(columns).is_positive().reshape(-1, matrix.n_rows)
            of_cells = np.where(is_positive, ranks[columns, POSITIVE], ranks[columns, NEGATIVE])
            if matrix.known is not None:
                of_cells[~matrix.known[columns]] = counts.size
            np.minimum(least, of_cells.min(0), out=least)
        return by_size.take(least)

    def corrected(self, gradient: Floats) -> Floats:
        """Applies Bessel's correction to a gradient by row, which becomes NaN if some side has a single unit.

        A row is centred within its rarest side, and so loses a degree of freedom of that side.
        """
        if self.is_pooled or self.fewest < 2:
            return gradient * np.sqrt(bessel(np.array(self.fewest)))
        return gradient * np.sqrt(bessel(self.sizes.counts)).ravel().take(self.rarest_sides)

    def influences(self, gradient: Floats) -> Floats:
        """Returns the influence of each unit, given a gradient by row. The sum of their squares is the variance."""
        return by_unit(self.matrix.rows, self.corrected(gradient))

    def variance(self, gradient: Gradient) -> float:
        """Returns the variance of an average, given its gradient by row."""
        if isinstance(gradient, list):
            return float(self._of_shards([partial(added, gradient, [])])[0, 0])
        return float(np.sum(self.influences(gradient) ** 2))

    def gap_covariance(self, gradients: Sequence[Any]) -> Floats:
        """Returns the covariance of each later average less the first. Subtracting theirs would lose a small gap."""
        first, *others = gradients
        if isinstance(first, list):
            return self._of_shards([partial(added, own, first) for own in others])
        influences = np.array([self.influences(own - first) for own in others])
        return influences @ influences.T

    def _of_shards(self, gradients: Sequence[Callable[[Shard], Floats]]) -> Floats:
        matrix = self.matrix
        assert isinstance(matrix, KeptMatrix)
        shards = matrix.shards.without_clusters() if matrix.rows.cluster is None else matrix.shards
        return products(shards, gradients, self.corrected(np.ones(matrix.n_rows)))
