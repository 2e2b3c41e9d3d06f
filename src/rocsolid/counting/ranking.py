"""A `Ranking` is one model's ranking of a sample, from which every analysis starts, with the rows behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.count import MANY_ROWS, rows_of, tally_of
from rocsolid.counting.deferred import DeferredTally
from rocsolid.counting.inverse_index import inverse_index_of
from rocsolid.counting.shards import Shard, View
from rocsolid.counting.sorted_rows import SortedRows
from rocsolid.counting.tally import OfBlock, Tally
from rocsolid.counting.units import Part, Units
from rocsolid.counting.unobserved import Unobserved
from rocsolid.errors import InputError
from rocsolid.inputs.sample import Sample
from rocsolid.runtime.caching import cached_property

R = TypeVar("R")


@dataclass(frozen=True)
class Ranking:
    """A tally together with the rows that were counted, where those are in memory."""

    tally: Tally
    sample: Sample | None = None
    groups: Ints | None = None
    """The group of each row, where the tally has several."""
    is_weighted: bool = False
    weight_unit: float = 1.0
    """The factor that gives a sum of the tally's weights in the caller's units."""
    error_bound: Callable[..., float] | None = None
    """Where entries are bins of scores: gives the most that a metric, in a context, can be off for it."""
    prevalence: Any = None
    """The share of positives in the population, where one was stated."""
    per_negative: float = 1.0
    """The factor on each negative's weight by which the groups reach a stated prevalence together."""
    narrow_type: str | None = None
    """The type that the scores came in, if it is too narrow for NumPy. A given threshold is rounded to it."""
    unobserved: Unobserved = field(default_factory=Unobserved)
    kept: "Kept | None" = None
    """The rows, where an engine keeps them elsewhere."""

    @classmethod
    def of(cls, sample: Sample, groups: Ints | None = None, *, by_row: bool = False) -> "Ranking":
        """Counts a sample. `by_row` says that `for_each_row` will be called, as it always is under clusters."""
        by_row = by_row or sample.rows.cluster is not None
        is_bare = groups is None and sample.rows.mass is None and not by_row
        defers = is_bare and len(sample.scores) >= MANY_ROWS
        tally = DeferredTally(rows_of(sample)) if defers else tally_of(sample, groups, by_row=by_row)
        return cls(tally, sample, groups, sample.rows.weight is not None, sample.rows.weight_unit)

    @property
    def is_clustered(self) -> bool:
        """Whether the rows come in clusters, and so are not independent."""
        if self.sample is None:
            return self.kept is not None and self.kept.shards.is_clustered
        return self.sample.rows.cluster is not None

    @cached_property
    def units(self) -> Units:
        """The table of the clusters of rows that are in memory."""
        sample = self.require_sample("This")
        return Units.of(sample.is_positive, sample.rows, self.groups, self.tally.n_groups)

    def without_rows(self) -> "Ranking":
        """Returns the counts alone, by which all rows are independent."""
        return replace(self, sample=None, kept=None)

    def abridged(self, last_fpr: float | None) -> "Ranking":
        """Returns counts that are exact until well past an FPR or, given None, reduced ones, if that spares a sort."""
        if not isinstance(self.tally, DeferredTally) or self.amount_by_row is not None:
            return self
        tally = self.tally.abridged(last_fpr)
        return self if tally is None else replace(self, tally=tally, sample=None)

    @property
    def amount_by_row(self) -> Floats | None:
        """What each row is worth, where the caller said so."""
        return None if self.sample is None else self.sample.rows.amount

    def require_sample(self, purpose: str) -> Sample:
        """Returns the rows, or refuses a purpose that the counts alone cannot serve."""
        if self.sample is None:
            raise InputError(
                f"{purpose} needs the rows, and this evaluation holds only their counts by score. "
                "Evaluate the columns in memory, or a sample of them."
            )
        return self.sample

    def require_exact(self, purpose: str) -> "Ranking":
        """Returns this ranking, or refuses a purpose that binned scores cannot serve."""
        if self.error_bound is not None:
            raise InputError(
                f"{purpose} needs the exact scores, and these were binned. "
                "Count them again in an Accumulator with a larger max_bins, or with none."
            )
        return self

    @cached_property
    def inverse_index(self) -> Ints:
        """Where in the tally each row was counted."""
        return inverse_index_of(self._numbered)

    @cached_property
    def _numbered(self) -> SortedRows:
        """The rows, sorted with their numbers."""
        if isinstance(self.tally, SortedRows) and self.tally.carries == "numbers":
            return self.tally
        return SortedRows(rows_of(self.require_sample("This"), self.groups)._replace(carries="numbers", carried=None))

    def add_by_row(self, of_block: OfBlock, sums: Floats) -> None:
        """Adds to each row's sum its cell of a table that has a row for each entry and a column for each class."""
        rows, starts = self._numbered, self.tally.entry_starts
        self.tally.gather(
            lambda block: (starts[block.first_piece], of_block(block)), lambda found: rows.add_by_row(*found, sums)
        )

    def for_each_row(self, of_block: OfBlock) -> Floats:
        """Returns each row's cell of a table that has a row for each entry and a column for each class."""
        cells = np.zeros(len(self.require_sample("This").scores))
        self.add_by_row(of_block, cells)
        return cells

    @property
    def amounts(self) -> Callable[[Floats], Array]:
        """The function that turns sums of the tally's weights into the caller's units, or into whole rows."""
        return partial(np.multiply, self.weight_unit) if self.is_weighted else methodcaller("astype", np.int64)

    def amount(self, weight: float) -> float:
        """Returns one sum of the tally's weights in the caller's units, or as a whole number of rows."""
        return float(weight) * self.weight_unit if self.is_weighted else round(float(weight))


class Shards(ABC):
    """The rows that an engine keeps. Work that is sent to them must not refer to a tally or to a ranking."""

    is_clustered: bool
    n_groups: int

    @abstractmethod
    def cluster_sizes(self) -> Floats:
        """Returns the `Units.sizes` of all the rows. Any pass finds them, and they are kept."""

    @abstractmethod
    def map(self, work: Callable[[Shard], R]) -> list[R]:
        """Returns `work` of each shard that has rows, which is done where the shard is."""

    @abstractmethod
    def map_parts(self, gradients: Sequence[Callable[[Shard], Floats]], work: Callable[[Part], R]) -> list[R]:
        """Returns `work` of each part of the rows, given the functions that find some figures' gradients by row."""

    @abstractmethod
    def count(self, view: View) -> Ranking:
        """Counts a view of the rows into a ranking that keeps them."""

    @abstractmethod
    def changed(self, change: Callable[[Shard], Shard], n_groups: int) -> "Shards":
        """Returns the shards that a change makes of these as they are read. It must leave the clusters' ids alone."""

    @abstractmethod
    def without_clusters(self) -> "Shards":
        """Returns the same rows as if they were independent."""

    def regrouped(self, new_groups: Ints) -> "Shards":
        """Returns the same rows with a new number for each group, or `LEFT_OUT`."""
        return self.changed(methodcaller("regrouped", new_groups), int(new_groups.max()) + 1)


class Kept(NamedTuple):
    """The rows behind a ranking, where those are not in memory."""

    shards: Shards
    view: View
