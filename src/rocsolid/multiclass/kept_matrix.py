"""A matrix whose rows an engine keeps. In this process one row stands for all those of a *kind*.

The rows of a kind have the same class or the same set of labels and, once they are divided, the same segment.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.knots import Lookup
from rocsolid.counting.ranking import Ranking, Shards
from rocsolid.counting.shards import LEFT_OUT, Model, Shard
from rocsolid.engines.job import ByLabel
from rocsolid.inference.variance import unit_products
from rocsolid.inputs.matrix import Matrix, Positives
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.softmax import probabilities, softmax_log_odds

R = TypeVar("R")


class CellsOfMatrix(NamedTuple):
    """The rule that turns a shard, whose groups are the kinds, into one with a row for each cell of a matrix."""

    of_model: slice
    """Says which of the shard's scores are the model's."""
    dtype: np.dtype[Any]
    columns: tuple[int, ...]
    """Those of the model's columns that are in use."""
    is_softmax: bool
    is_positive: Flags
    known: Flags | None
    """`is_positive` and this have a row for each of the model's columns, and a column for each kind."""
    as_probabilities: bool = False
    factors: Floats | None = None
    """The factor on the weights of each kind: in one row, or in a row for each column in use."""
    is_pooled: bool = False

    @property
    def n_kinds(self) -> int:
        """The number of kinds of row."""
        return int(self.is_positive.shape[1])

    def of_kinds(self, at: Ints) -> "CellsOfMatrix":
        """Returns the rule for rows whose kinds are these, in a new order."""
        known = None if self.known is None else self.known[:, at]
        factors = None if self.factors is None else self.factors[:, at]
        return self._replace(is_positive=self.is_positive[:, at], known=known, factors=factors)

    def _of_cells(self, of_kinds: Any, shard: Shard) -> Any:
        return of_kinds[list(self.columns)].take(shard.groups, axis=1).ravel()

    def known_in(self, shard: Shard) -> Flags | None:
        """Flags the cells that count, or gives None for all."""
        return None if self.known is None else self._of_cells(self.known, shard)

    def scores(self, shard: Shard) -> Floats:
        """Returns the scores as a `Matrix` holds them."""
        own = shard.scores[self.of_model]
        if not self.is_softmax:
            return np.stack([own[at] for at in self.columns], dtype=self.dtype, casting="unsafe")
        odds = softmax_log_odds(np.stack(own))[list(self.columns)]
        return np.asarray(probabilities(odds) if self.as_probabilities else odds)

    def of(self, shard: Shard) -> Shard:
        """Returns the cells that count, column after column."""
        width = len(self.columns)
        cells = shard._replace(groups=None, scores=()).each(lambda column: np.tile(column, width))
        if self.factors is not None:
            factors = np.broadcast_to(self.factors.take(np.asarray(shard.groups), axis=1), (width, shard.size)).ravel()
            cells = cells._replace(weight=factors.copy() if cells.weight is None else cells.weight * factors)
        cells = cells._replace(
            is_positive=self._of_cells(self.is_positive, shard),
            groups=None if self.is_pooled or width == 1 else np.repeat(np.arange(width), shard.size),
            scores=(self.scores(shard).ravel(),),
        )
        return cells if (known := self.known_in(shard)) is None else cells.where(known)


class RowGradient(NamedTuple):
    """The gradient of a weighted sum of some columns' values, as a function of a shard."""

    cells: CellsOfMatrix
    lookup: Lookup
    weights: Floats
    scale: Floats
    """A factor for each kind, in a row for each row of `direct`."""
    offset: Floats
    """`scale` and this, which has an element for each kind, allow for what a row does through its class's weight."""

    @np.errstate(invalid="ignore")
    def direct(self, shard: Shard) -> Floats:
        """Returns what each row does through its own cells: in all or, if the cells are pooled, through each."""
        found, known = np.zeros((len(self.cells.columns), shard.size)), self.cells.known_in(shard)
        if (cells := self.cells.of(shard._replace(cluster=None))).size:
            found.ravel()[slice(None) if known is None else known] = self.lookup(*Model(0, "higher")(cells))
        found *= self.weights[:, None]
        return found if self.cells.is_pooled else found.sum(axis=0, keepdims=True)

    @np.errstate(invalid="ignore")
    def __call__(self, shard: Shard) -> Floats:
        """Returns the gradient at each row."""
        return np.asarray((self.direct(shard) * self.scale[:, shard.groups]).sum(axis=0) + self.offset[shard.groups])


class OfKinds(NamedTuple):
    """The gradient of an average over only some kinds of row, as a function of a shard that has all kinds."""

    new_kinds: Ints
    """The number that each kind has in the average, or `LEFT_OUT`."""
    gradients: Sequence[RowGradient]
    factors: Floats
    """A factor for each kind in the average."""

    @np.errstate(invalid="ignore")
    def __call__(self, shard: Shard) -> Floats:
        """Returns the gradient at each row, which is 0 at those of other kinds."""
        found, own = np.zeros(shard.size), shard._replace(cluster=None).regrouped(self.new_kinds)
        if own.size:
            sums = sum(gradient(own) for gradient in self.gradients)
            found[self.new_kinds[shard.groups] != LEFT_OUT] = sums * self.factors[own.groups]
        return found


Gradient: TypeAlias = Floats | list[RowGradient]
"""The gradient of an average at each row or, where the rows are kept, the functions that add up to it."""


@dataclass(frozen=True, kw_only=True)
class KeptMatrix(Matrix):
    """Each row here has the count and the mean weight of a kind's rows, and scores that stand for nothing.

    With clusters, all are in the last one, so that the number of clusters is read as it is from any rows.
    """

    shards: Shards
    cells: CellsOfMatrix
    source: ByLabel
    """The rows as they were first read."""
    counted: dict[Any, Ranking] = field(default_factory=dict)
    """Holds the rankings that have been counted, for all the matrices that are made from this one."""

    def ranking(self) -> Ranking:
        """Returns the ranking of the cells, with a group for each column."""
        cells = self.cells
        factors = None if cells.factors is None else cells.factors.tobytes()
        if (key := (cells.columns, cells.as_probabilities, cells.is_pooled, factors)) not in self.counted:
            self.counted[key] = self.shards.changed(self.cells.of, self.n_columns).count(Model(0, self.direction))
        return self.counted[key] if self.rows.cluster is not None else self.counted[key].without_rows()

    def _like(self, matrix: Matrix, **changes: Any) -> "KeptMatrix":
        given = {name: getattr(matrix, name) for name in Matrix.__dataclass_fields__}
        return replace(self, **given, cells=self.cells._replace(**changes))

    def some_of(self, matrix: Matrix, at: Ints, columns: Ints | None = None) -> "KeptMatrix":
        """Puts the kept rows behind a matrix that was made of some kinds, and of some columns or all."""
        shards, cells = self.shards.regrouped(self.new_kinds(at)), self.cells.of_kinds(at)
        chosen = cells.columns if columns is None else tuple(np.take(cells.columns, columns).tolist())
        rows = replace(matrix.rows, cluster=_as_one_cluster(shards, len(at)))
        return replace(self._like(matrix), rows=rows, shards=shards, cells=cells._replace(columns=chosen), counted={})

    def new_kinds(self, at: Ints) -> Ints:
        """Numbers some kinds in their order, and gives `LEFT_OUT` for the others."""
        found = np.full(self.n_rows, LEFT_OUT)
        found[at] = np.arange(len(at))
        return found

    def divided(self, found: ByLabel) -> "KeptMatrix":
        """Gives the matrix with a row for each kind of `found`, which is what `source.divided_by` has read."""
        at = found.kinds_in(self.source)
        cells = self.cells.of_kinds(at)
        if cells.factors is not None:
            shards = found.shards.changed(partial(_reweighted, cells.factors[0]), len(at))
            stats = [replace(own, is_weighted=True) for own in found.stats]
            found = found._replace(shards=shards, stats=stats)
        return replace(
            self,
            scores=self.scores[:, at],
            positives=Positives.of_flags(cells.is_positive[list(cells.columns)]),
            known=None if self.known is None else self.known[:, at],
            rows=rows_of_kinds(found),
            shards=found.shards,
            cells=cells._replace(factors=None),
            counted={},
        )

    def within(self, columns: slice) -> "KeptMatrix":
        """Gives the matrix of some consecutive columns."""
        chosen = self.cells.columns if self.cells.is_pooled else self.cells.columns[columns]
        return self._like(super().within(columns), columns=chosen)

    def chosen(self, is_chosen: Flags) -> "KeptMatrix":
        """Gives the matrix of the flagged columns."""
        return self._like(super().chosen(is_chosen), columns=tuple(np.compress(is_chosen, self.cells.columns).tolist()))

    def reweighted(self, factors: Floats) -> "KeptMatrix":
        """Gives the matrix with the weight of each kind's rows, or pooled cells, multiplied by its factor."""
        of_kinds = factors.reshape(-1, self.cells.n_kinds) * (1.0 if self.cells.factors is None else self.cells.factors)
        return self._like(super().reweighted(factors), factors=of_kinds)

    def pooled(self) -> "KeptMatrix":
        """Gives a matrix of one column, with every cell as a row."""
        return self._like(super().pooled(), is_pooled=True)

    def as_probabilities(self) -> "KeptMatrix":
        """Gives the matrix of the probabilities of a softmax, in place of their log-odds."""
        return self._like(self, as_probabilities=True)

    def kind_means(self, gradient: RowGradient) -> Floats:
        """Returns the weighted mean of a gradient's `direct` part over each kind's rows."""
        sums = self.shards.map(partial(_by_kind, gradient))
        return np.asarray(np.sum(sums, axis=0) / self.rows.mass[: self.cells.n_kinds])


def _reweighted(factors: Floats, shard: Shard) -> Shard:
    return shard._replace(weight=factors[shard.groups] * (1.0 if shard.weight is None else shard.weight))


def _by_kind(gradient: RowGradient, shard: Shard) -> Floats:
    mass, kinds = shard._replace(cluster=None).rows.mass, np.asarray(shard.groups)
    weighted = gradient.direct(shard) * (1.0 if mass is None else mass)
    return np.array([np.bincount(kinds, own, gradient.cells.n_kinds) for own in weighted])


def rows_of_kinds(found: ByLabel) -> Rows:
    """Returns a row for each kind, as a `KeptMatrix` has them."""
    size, stats = len(found.keys), found.stats[0]
    sums, units = zip(*found.shards.map(partial(_kind_totals, size)), strict=True)
    count, mass = np.sum(sums, axis=0)
    weight = mass / count if stats.is_weighted else None
    return Rows((size,), None, weight, count, _as_one_cluster(found.shards, size), units[0], stats.n_dropped)


def _kind_totals(n_kinds: int, shard: Shard) -> tuple[Floats, float]:
    amounts = shard.count, shard._replace(cluster=None).rows.mass
    return np.array([np.bincount(np.asarray(shard.groups), own, n_kinds) for own in amounts], np.float64), shard.unit


def _as_one_cluster(shards: Shards, n_kinds: int) -> Ints | None:
    if not shards.is_clustered:
        return None
    return np.full(n_kinds, n_units_by_group(shards, np.zeros(1, np.int64)) - 1)


def n_units_by_group(shards: Shards, group_of_kind: Ints) -> int:
    """Counts the clusters within each of some groups of kinds, and adds those numbers up."""
    return int(shards.regrouped(group_of_kind).cluster_sizes()[:, 2].sum())


@np.errstate(invalid="ignore")
def added(plus: Sequence[RowGradient | OfKinds], minus: Sequence[RowGradient], shard: Shard) -> Floats:
    """Returns the sum of some gradients at each row, less that of others."""
    return np.asarray(sum(own(shard) for own in plus) - sum(own(shard) for own in minus))


def products(shards: Shards, gradients: Sequence[Callable[[Shard], Floats]], factors: Floats | float = 1.0) -> Floats:
    """Sums the products of each two gradients' influences over the rows or clusters, given a factor for each kind."""
    of_kinds = np.ones((shards.n_groups, 2)) * np.reshape(factors, (-1, 1))
    return np.asarray(np.sum(shards.map_parts(gradients, partial(unit_products, of_kinds)), axis=0)[0])


def ranking_of(matrix: Matrix) -> Ranking:
    """Counts the cells of any matrix, with a group for each column if it has several."""
    return matrix.ranking() if isinstance(matrix, KeptMatrix) else Ranking.of(*matrix.sample())


def map_scores(matrix: Matrix, work: Callable[[Any], R]) -> list[R]:
    """Returns `work` of the scores of any matrix, for each part of its rows."""
    if isinstance(matrix, KeptMatrix):
        return matrix.shards.map(partial(_of_scores, matrix.cells, work))
    return [work(matrix.scores)]


def _of_scores(cells: CellsOfMatrix, work: Callable[[Any], R], shard: Shard) -> R:
    return work(cells.scores(shard))
