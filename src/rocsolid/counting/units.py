"""The independent units of some clustered rows that are in memory, and sums over their rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.rows import Rows
from rocsolid.runtime import threads
from rocsolid.runtime.caching import Recent, cached_property


@dataclass(frozen=True)
class Units:
    """The table of some whole clusters. A cluster that spans groups is a unit in each."""

    is_positive: Flags
    rows: Rows
    unit: Ints
    """The unit of each row."""
    group: Ints
    """The group of each unit, rising."""
    cluster: Ints
    """The cluster of each unit."""
    n_groups: int
    """The number of groups, of which some may have no unit here."""
    around_cuts: Recent[Floats] = field(default_factory=Recent)
    """The units' weights on each side of the last thresholds, which all the rates there share."""

    @classmethod
    def of(cls, is_positive: Flags, rows: Rows, groups: Ints | None, n_groups: int) -> "Units":
        """Returns the units of some rows that have clusters."""
        assert rows.cluster is not None
        n_clusters = int(rows.cluster.max()) + 1
        unit, pairs = rows.cluster, np.arange(n_clusters)
        if groups is not None:
            unit, pairs = numbered(groups * n_clusters + rows.cluster)
        return cls(is_positive, rows, unit, *np.divmod(pairs, n_clusters), n_groups)

    @cached_property
    def inverse_index(self) -> Ints:
        """Twice the unit of each row, plus its class."""
        return 2 * self.unit + self.is_positive

    @cached_property
    def weights(self) -> Floats:
        """The weight of the rows of each unit and class."""
        return sum_by_index(self.inverse_index, self.rows.mass, len(self.group))

    def sums(self, gradient: Floats) -> Floats:
        """Returns the influence of each unit and class, given the gradient at each row."""
        mass = self.rows.mass
        return sum_by_index(self.inverse_index, gradient if mass is None else gradient * mass, len(self.group))

    def by_group(self, of_units: Array) -> Floats:
        """Sums a table about units within each group."""
        occurs, sums = np.diff(self._starts) > 0, np.zeros((self.n_groups, *of_units.shape[1:]))
        sums[occurs] = np.add.reduceat(of_units, self._starts[:-1][occurs], dtype=np.float64)
        return sums

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.group, np.arange(self.n_groups + 1))

    @cached_property
    def sizes(self) -> Floats:
        """For each group: the units that have each class, all the units, and each class's sum of squared weights."""
        return np.column_stack([self.by_group(self.weights > 0), np.diff(self._starts), self.by_group(self.weights**2)])


@dataclass(frozen=True)
class Part:
    """Some rows that hold whole clusters, with the gradients of some figures."""

    is_positive: Flags
    rows: Rows
    groups: Ints | None
    n_groups: int
    of_figures: Sequence[Callable[[], Floats]]
    """Each of these finds one figure's gradient at each row, as a new array."""

    def gradients(self) -> list[Floats]:
        """Returns each figure's gradient at each row."""
        return threads.parallel_map(lambda find: find(), self.of_figures, rows=len(self.is_positive))

    @cached_property
    def units(self) -> Units:
        """The units of rows that have clusters."""
        return Units.of(self.is_positive, self.rows, self.groups, self.n_groups)

    def influences(self) -> list[Floats]:
        """Returns each figure's influence by unit and class, which must not be changed."""
        units = self.units
        return threads.parallel_map(lambda find: units.sums(find()), self.of_figures, rows=len(self.is_positive))
