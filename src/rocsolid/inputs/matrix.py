"""Holds a checked sample with a column of scores for each class or label: several binary tasks on the same rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Direction, Sample, countable
from rocsolid.inputs.tensors import fetched
from rocsolid.runtime import threads
from rocsolid.runtime.caching import cached_property

# This many cells are transposed inside the cache, and this many are worth a turn of Python.
_CELLS_PER_TILE, _CELLS_PER_BATCH = 1 << 16, 1 << 19
# Up to this many classes, a pass for each takes less time than a sort.
_FEW_COLUMNS = 6
# A difference that is this small beside its terms has lost too many digits, and is summed anew.
_LOST_IN_ROUNDING = 1e-4


@dataclass(frozen=True)
class Positives:
    """This lists the positive cells, column after column."""

    rows: Ints
    sizes: Ints
    """How many each column has."""

    @classmethod
    def of_classes(cls, codes: Array, n_columns: int) -> Self:
        """Makes each row positive in the column that its code numbers."""
        narrow = codes.astype(np.min_scalar_type(n_columns))
        if n_columns <= _FEW_COLUMNS and len(codes) > _CELLS_PER_TILE:
            return cls.of_flags(narrow == np.arange(n_columns, dtype=narrow.dtype)[:, None])
        return cls(np.argsort(narrow, kind="stable"), np.bincount(codes, minlength=n_columns))

    @classmethod
    def of_flags(cls, is_positive: Flags) -> Self:
        """Lists the flagged cells of an array whose first axis is the column."""
        width, size = is_positive.shape
        cells = np.flatnonzero(is_positive)
        sizes = np.diff(np.searchsorted(cells, size * np.arange(width + 1)))
        return cls(cells - np.repeat(size * np.arange(width), sizes), sizes)

    @cached_property
    def columns(self) -> Ints:
        """Gives the column of each positive cell."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum(self.sizes)

    def within(self, columns: slice) -> "Positives":
        """Gives the positive cells of some consecutive columns."""
        sizes, stop = self.sizes[columns], self._ends[columns][-1]
        return Positives(self.rows[stop - sizes.sum() : stop], sizes)


def by_column(scores: Any, *, copy: bool = False) -> Any:
    """Lays out scores that have a column for each class as a `Matrix` holds them, one column after another."""
    if not isinstance(scores, np.ndarray):
        return scores.new_empty(scores.T.shape).copy_(scores.T)
    if scores.T.flags.c_contiguous:
        return countable(scores.T.ravel(), copy=copy).reshape(scores.T.shape)
    turned = np.empty(scores.T.shape, countable(scores[:1, 0]).dtype)
    step = max(_CELLS_PER_TILE // len(turned), 64)

    def turn(share: slice) -> None:
        for start in range(share.start, share.stop, step):
            rows = slice(start, min(start + step, share.stop))
            turned[:, rows] = scores[rows].T

    threads.parallel_map(turn, threads.shares(len(scores), least=4 * step))
    return turned


@dataclass(frozen=True)
class Matrix:
    """A matrix holds the scores and the positive cells of the rows in use."""

    scores: Any
    """One column after another: a contiguous array of a type that a `Sample` may have, or a tensor on its device."""
    positives: Positives
    rows: Rows
    direction: Direction = "higher"
    is_exclusive: bool = False
    """Whether the columns are classes, so that each row is positive in exactly one."""
    prevalence: Floats | None = None
    """Each column's share of positives in the population, if it was stated."""
    known: Flags | None = None
    """Which scores count, in their shape, if some cells of labels were dropped. The scores are then on the host.

    No other cell is among the positives.
    """

    @property
    def n_columns(self) -> int:
        """Counts the classes or labels."""
        return len(self.scores)

    @property
    def n_rows(self) -> int:
        """Counts the rows, with `count` not expanded."""
        return int(self.scores.shape[1])

    @property
    def is_on_device(self) -> bool:
        """Tells whether the scores are a tensor."""
        return not isinstance(self.scores, np.ndarray)

    @cached_property
    def positive_cells(self) -> Ints:
        """Gives the index of each positive among the flattened scores."""
        return self.positives.columns * self.n_rows + self.positives.rows

    @cached_property
    def codes(self) -> Ints:
        """Gives the class of each row, where the columns are exclusive."""
        codes = np.empty(self.n_rows, np.int64)
        codes[self.positives.rows] = self.positives.columns
        return codes

    def is_positive(self) -> Flags:
        """Flags the positives among the flattened scores."""
        flags = np.zeros(self.n_columns * self.n_rows, np.bool_)
        flags[self.positive_cells] = True
        return flags

    def totals(self, values: Floats | None) -> Floats:
        """Sums the rows' values, or counts the rows, for each column and class."""
        if values is None:
            sizes = self.n_rows if self.known is None else np.count_nonzero(self.known, axis=1)
            return np.column_stack([sizes - self.positives.sizes, self.positives.sizes]).astype(np.float64)
        positives = np.bincount(self.positives.columns, values[self.positives.rows], self.n_columns)
        if self.known is not None:
            is_negative = self.known & ~self.is_positive().reshape(self.known.shape)
            return np.column_stack([np.einsum("cr,r->c", is_negative, values), positives])
        negatives = values.sum() - positives
        for column in np.flatnonzero(np.abs(negatives) < _LOST_IN_ROUNDING * np.abs(positives)):
            negatives[column] = np.delete(values, self.positives.within(slice(column, column + 1)).rows).sum()
        return np.column_stack([negatives, positives])

    def within(self, columns: slice) -> "Matrix":
        """Gives the matrix of some consecutive columns."""
        prevalence = None if self.prevalence is None else self.prevalence[columns]
        known = None if self.known is None else self.known[columns]
        positives = self.positives.within(columns)
        return Matrix(self.scores[columns], positives, self.rows, self.direction, False, prevalence, known)

    def chosen(self, is_chosen: Flags) -> "Matrix":
        """Gives the matrix of the flagged columns. If they are classes, the others must have no rows."""
        at = np.flatnonzero(is_chosen)
        positives = Positives(self.positives.rows[is_chosen[self.positives.columns]], self.positives.sizes[at])
        prevalence = None if self.prevalence is None else self.prevalence[at]
        known = None if self.known is None else self.known[at]
        return replace(self, scores=self.scores[at], positives=positives, prevalence=prevalence, known=known)

    def batches(self, cells: int = _CELLS_PER_BATCH) -> list[slice]:
        """Divides the columns into runs of about this many cells."""
        step = max(cells // self.n_rows, 1)
        return [slice(start, start + step) for start in range(0, self.n_columns, step)]

    def reweighted(self, factors: Floats) -> "Matrix":
        """Gives the matrix with each row's weight multiplied by its factor."""
        weight = factors if self.rows.weight is None else self.rows.weight * factors
        return replace(self, rows=replace(self.rows, weight=weight))

    def _rows_of_cells(self) -> Rows:
        if self.n_columns == 1:
            return self.rows
        of_rows = (self.rows.weight, self.rows.count, self.rows.cluster)
        of_cells: list[Any] = [None if values is None else np.tile(values, self.n_columns) for values in of_rows]
        return Rows((self.n_columns * self.n_rows,), None, *of_cells)

    def pooled(self) -> "Matrix":
        """Gives a matrix of one column, with every cell as a row."""
        positives = Positives(self.positive_cells, self.positives.sizes.sum(keepdims=True))
        known = None if self.known is None else self.known.reshape(1, -1)
        return Matrix(self.scores.reshape(1, -1), positives, self._rows_of_cells(), self.direction, known=known)

    def transposed(self) -> "Matrix":
        """Turns each row into a column, so that its cells are ranked against each other. All must be known."""
        by_row = Positives.of_classes(self.positives.rows, self.n_rows)
        positives = Positives(self.positives.columns[by_row.rows], by_row.sizes)
        return Matrix(by_column(self.scores), positives, Rows((self.n_columns,)), self.direction)

    def sample(self) -> tuple[Sample, Ints | None]:
        """Gives every known cell as a row of one sample on the host and, with several columns, each row's column."""
        groups = None if self.n_columns == 1 else np.repeat(np.arange(self.n_columns), self.n_rows)
        sample = Sample(self.is_positive(), fetched(self.scores.ravel()), self._rows_of_cells(), self.direction)
        if self.known is None:
            return sample, groups
        known = self.known.ravel()
        return sample.where(known), None if groups is None else groups[known]
