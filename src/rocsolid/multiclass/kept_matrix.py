"""A matrix whose rows an engine keeps. In this process one row stands for all those of a label."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.knots import Lookup
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.shards import Model, Shard, Shards
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.softmax import probabilities, softmax_log_odds

R = TypeVar("R")


class Cells(NamedTuple):
    """The rule that turns a shard, whose groups are the labels, into one with a row for each cell of a matrix."""

    of_model: slice
    """Says which of the shard's scores are the model's."""
    dtype: np.dtype[Any]
    columns: tuple[int, ...]
    """Those of the model's columns that are in use."""
    owners: tuple[int, ...]
    """The column of each label."""
    is_softmax: bool
    as_probabilities: bool = False
    factors: tuple[float, ...] | None = None
    """The factor on the weights of each label's rows."""
    is_pooled: bool = False

    def scores(self, shard: Shard) -> Floats:
        """Returns the scores as a `Matrix` holds them."""
        own = shard.scores[self.of_model]
        if not self.is_softmax:
            return np.stack([own[at] for at in self.columns], dtype=self.dtype, casting="unsafe")
        odds = softmax_log_odds(np.stack(own))[list(self.columns)]
        return np.asarray(probabilities(odds) if self.as_probabilities else odds)

    def of(self, shard: Shard) -> Shard:
        """Returns the cells, column after column."""
        labels, width = np.asarray(shard.groups), len(self.columns)
        if self.factors is not None:
            factors = np.take(self.factors, labels)
            shard = shard._replace(weight=factors if shard.weight is None else shard.weight * factors)
        return (
            shard._replace(groups=None, scores=())
            .each(lambda column: np.tile(column, width))
            ._replace(
                is_positive=np.equal.outer(self.columns, np.take(self.owners, labels)).ravel(),
                groups=None if self.is_pooled or width == 1 else np.repeat(np.arange(width), shard.size),
                scores=(self.scores(shard).ravel(),),
            )
        )


class RowGradient(NamedTuple):
    """The gradient of a weighted sum of some columns' values, as a function of a shard."""

    cells: Cells
    lookup: Lookup
    weights: Floats
    scale: Floats
    offset: Floats
    """`scale` and this have an element for each label, and allow for what a row does through its class's weight."""

    def __call__(self, shard: Shard) -> Floats:
        """Returns the gradient at each row."""
        of_cells = self.lookup(*Model(0, "higher")(self.cells.of(shard._replace(cluster=None)))).reshape(-1, shard.size)
        with np.errstate(invalid="ignore"):
            sums = (of_cells * self.weights[:, None]).sum(axis=0)
            return np.asarray(sums * self.scale[shard.groups] + self.offset[shard.groups])


Gradient: TypeAlias = Floats | list[RowGradient]
"""The gradient of an average at each row or, where the rows are kept, the functions that add up to it."""


@dataclass(frozen=True, kw_only=True)
class KeptMatrix(Matrix):
    """Each row here has the count and the mean weight of a label's rows, and scores that stand for nothing.

    With clusters, all are in the last one, so that the number of clusters is read as it is from any rows.
    """

    shards: Shards
    cells: Cells
    counted: dict[Any, Ranking] = field(default_factory=dict)
    """Holds the rankings that have been counted, for all the matrices that are made from this one."""

    def ranking(self) -> Ranking:
        """Returns the ranking of the cells, with a group for each column."""
        if (key := self.cells[1:]) not in self.counted:
            self.counted[key] = self.shards.changed(self.cells.of, self.n_columns).count(Model(0, self.direction))
        return self.counted[key] if self.rows.cluster is not None else self.counted[key].without_rows()

    def _like(self, matrix: Matrix, **changes: Any) -> "KeptMatrix":
        given = {name: getattr(matrix, name) for name in Matrix.__dataclass_fields__}
        return replace(self, **given, cells=self.cells._replace(**changes))

    def within(self, columns: slice) -> "KeptMatrix":
        """Gives the matrix of some consecutive columns."""
        chosen = self.cells.columns if self.cells.is_pooled else self.cells.columns[columns]
        return self._like(super().within(columns), columns=chosen)

    def chosen(self, is_chosen: Flags) -> "KeptMatrix":
        """Gives the matrix of the flagged columns."""
        return self._like(super().chosen(is_chosen), columns=tuple(np.compress(is_chosen, self.cells.columns).tolist()))

    def reweighted(self, factors: Floats) -> "KeptMatrix":
        """Gives the matrix with the weight of each label's rows multiplied by its factor."""
        of_labels = factors[: len(self.cells.owners)] * np.asarray(self.cells.factors or 1.0)
        return self._like(super().reweighted(factors), factors=tuple(of_labels.tolist()))

    def pooled(self) -> "KeptMatrix":
        """Gives a matrix of one column, with every cell as a row."""
        return self._like(super().pooled(), is_pooled=True)

    def as_probabilities(self) -> "KeptMatrix":
        """Gives the matrix of the probabilities of a softmax, in place of their log-odds."""
        return self._like(self, as_probabilities=True)

    def label_means(self, gradient: RowGradient) -> Floats:
        """Returns the weighted mean of a gradient over each label's rows."""
        sums = self.shards.map(partial(_by_label, gradient, len(self.cells.owners)))
        return np.asarray(np.sum(sums, axis=0) / self.rows.mass[: len(self.cells.owners)])


def _by_label(gradient: RowGradient, n_labels: int, shard: Shard) -> Floats:
    mass = shard._replace(cluster=None).rows.mass
    labels: Ints = np.asarray(shard.groups)
    return np.bincount(labels, gradient(shard) * (1.0 if mass is None else mass), n_labels).astype(np.float64)


def ranking_of(matrix: Matrix) -> Ranking:
    """Counts the cells of any matrix, with a group for each column if it has several."""
    return matrix.ranking() if isinstance(matrix, KeptMatrix) else Ranking.of(*matrix.sample())


def map_scores(matrix: Matrix, work: Callable[[Any], R]) -> list[R]:
    """Returns `work` of the scores of any matrix, for each part of its rows."""
    if isinstance(matrix, KeptMatrix):
        return matrix.shards.map(partial(_of_scores, matrix.cells, work))
    return [work(matrix.scores)]


def _of_scores(cells: Cells, work: Callable[[Any], R], shard: Shard) -> R:
    return work(cells.scores(shard))
