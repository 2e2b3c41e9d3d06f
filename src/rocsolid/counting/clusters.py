"""The sizes of the clusters of a ranking, wherever its rows are."""

from dataclasses import dataclass

from rocsolid.arrays import Floats
from rocsolid.counting.ranking import Ranking


@dataclass(frozen=True)
class Clusters:
    """The sizes of the independent units of a clustered ranking. A cluster that spans groups is a unit in each."""

    ranking: Ranking

    @classmethod
    def of(cls, ranking: Ranking) -> "Clusters | None":
        """Returns the clusters of a ranking, if it has any."""
        return cls(ranking) if ranking.is_clustered else None

    @property
    def _sizes(self) -> Floats:
        kept = self.ranking.kept
        return self.ranking.units.sizes if kept is None else kept.shards.cluster_sizes()

    @property
    def counts(self) -> Floats:
        """The number of each group's units that have a negative, that have a positive, and in all."""
        return self._sizes[:, :3]

    @property
    def squares(self) -> Floats:
        """The sum of the units' squared weights in each group and class."""
        return self._sizes[:, 3:]


def n_clusters(ranking: Ranking) -> int | None:
    """Returns the number of clusters in a ranking of one group, or None if its rows are independent."""
    clusters = Clusters.of(ranking)
    return None if clusters is None else int(clusters.counts[0, -1])
