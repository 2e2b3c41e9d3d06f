"""One model's ranking of a sample: what every verb starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rocsolid.arrays import Floats, Ints
from rocsolid.caching import cached_property
from rocsolid.counting.count import places_of, tally_of
from rocsolid.counting.tally import Tally
from rocsolid.errors import InputError
from rocsolid.inputs.sample import Sample


@dataclass(frozen=True)
class Ranking:
    """A tally and, where they are at hand, the rows that were counted."""

    tally: Tally
    sample: Sample | None = None
    groups: Ints | None = None
    """The group of each row, where the tally has several."""
    is_weighted: bool = False
    weight_unit: float = 1.0
    """The factor that gives a sum of the tally's weights in the caller's units."""
    error_bound: Callable[[Any], float] | None = None
    """Where entries are bins of scores: the most that a given measure can be off for it."""

    @classmethod
    def of(cls, sample: Sample, groups: Ints | None = None) -> "Ranking":
        """Counts a sample."""
        return cls(tally_of(sample, groups), sample, groups, sample.rows.weight is not None, sample.rows.weight_unit)

    @property
    def cluster(self) -> Ints | None:
        """The cluster of each row, where rows are not independent."""
        return None if self.sample is None else self.sample.rows.cluster

    def require_sample(self, purpose: str) -> Sample:
        """The rows, for a purpose that the counts cannot serve."""
        if self.sample is None:
            raise InputError(
                f"{purpose} needs the rows, and this evaluation holds only their counts by score. "
                "Evaluate the columns in memory, or a sample of them."
            )
        return self.sample

    def require_exact(self, purpose: str) -> "Ranking":
        """This ranking, for a purpose that bins cannot serve."""
        if self.error_bound is not None:
            raise InputError(
                f"{purpose} needs the exact scores, and these were binned. "
                "Count them again in an Accumulator with a larger max_bins, or with none."
            )
        return self

    @cached_property
    def places(self) -> Ints:
        """Each row's place in the tally."""
        return places_of(self.require_sample("This"), self.groups)

    def for_each_row(self, of_entries: Floats) -> Floats:
        """Each row's cell of a table that has a row for each entry and a column for each class."""
        return of_entries.ravel().take(self.places)

    def amount(self, weight: float) -> float:
        """A sum of the tally's weights as the caller counts: a whole number of rows, unless they are weighted."""
        return float(weight) * self.weight_unit if self.is_weighted else round(float(weight))
