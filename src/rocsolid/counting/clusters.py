"""The independent units of a clustered sample, and sums over their rows."""

from dataclasses import dataclass, field

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.sample import Sample
from rocsolid.runtime.caching import Recent, cached_property


@dataclass(frozen=True)
class Clusters:
    """The independent units of a clustered sample. A cluster that spans groups is a unit in each."""

    sample: Sample
    unit: Ints
    """The unit of each row."""
    group: Ints
    """The group of each unit."""
    around_cuts: Recent[Floats] = field(default_factory=Recent)
    """The units' weights on each side of the last thresholds, which all the rates there share."""

    @classmethod
    def of(cls, ranking: Ranking) -> "Clusters | None":
        """Returns the clusters of a ranking, if it has any. They are found once."""
        if ranking.sample is None or ranking.cluster is None:
            return None
        if "clusters" not in vars(ranking):
            n_clusters = int(ranking.cluster.max()) + 1
            unit, pairs = ranking.cluster, np.arange(n_clusters)
            if ranking.groups is not None:
                unit, pairs = numbered(ranking.groups * n_clusters + ranking.cluster)
            vars(ranking)["clusters"] = cls(ranking.sample, unit, pairs // n_clusters)
        found: Clusters = vars(ranking)["clusters"]
        return found

    @cached_property
    def inverse_index(self) -> Ints:
        """Twice the unit of each row, plus its class."""
        return 2 * self.unit + self.sample.is_positive

    @cached_property
    def weights(self) -> Floats:
        """The weight of the rows of each unit and class."""
        return sum_by_index(self.inverse_index, self.sample.rows.mass, len(self.group))

    def sums(self, gradient: Floats) -> Floats:
        """Returns the influence of each unit and class, given the gradient at each row."""
        mass = self.sample.rows.mass
        return sum_by_index(self.inverse_index, gradient if mass is None else gradient * mass, len(self.group))

    def by_group(self, of_units: Array) -> Floats:
        """Sums a table about units within each group."""
        return np.add.reduceat(of_units, self._first_units, dtype=np.float64)

    @cached_property
    def _first_units(self) -> Ints:
        return np.searchsorted(self.group, np.arange(self.group[-1] + 1))

    @cached_property
    def counts(self) -> Floats:
        """The number of each group's units that have a negative, that have a positive, and in all."""
        return np.column_stack([self.by_group(self.weights > 0), np.diff(self._first_units, append=len(self.group))])

    @cached_property
    def squares(self) -> Floats:
        """The sum of the units' squared weights in each group and class."""
        return self.by_group(self.weights**2)
