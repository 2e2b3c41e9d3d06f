"""Counts that are kept without their rows carry metadata, which also says whether two sets of them may be merged."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Tally
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs.batch_stats import BatchStats, Titles, exact_types
from rocsolid.inputs.batches import have_same_positive
from rocsolid.inputs.labels import choose_classes
from rocsolid.inputs.sample import Direction, SampleNames

_INDEPENDENT = "These counts no longer tell rows apart, so the intervals take all rows as independent."


class CountsMetadata(NamedTuple):
    """The options with which some rows were counted, and the statistics of those rows."""

    positive: Any
    direction: Direction
    max_bins: int | None
    stats: BatchStats

    @classmethod
    def of(cls, counted: Counted) -> "CountsMetadata":
        """Returns the metadata of an evaluation, or refuses one whose rows are clustered."""
        ranking, (positive, negative) = counted.ranking, counted.naming.classes
        if ranking.is_clustered:
            raise InputError(
                f"Saved counts do not keep {option('cluster')}, so their intervals would be too narrow. "
                "Keep the rows, or save an evaluation without clusters."
            )
        tally = ranking.tally
        n_negative, n_positive = map(int, tally.rows[0])
        types = {tally.order.dtype.name}
        if tally.order.dtype != np.float64:
            scores = tally.order.scores
            types = set(BatchStats().score_types).intersection(
                *tally.map(lambda block: exact_types(scores(block.keys)))
            )
        stats = BatchStats(
            n_negative + n_positive + counted.n_dropped,
            {negative: n_negative, positive: n_positive},
            n_negative,
            n_positive,
            counted.n_dropped,
            tuple(name for name in BatchStats().score_types if name in types),
            counted.naming.narrow_type,
            ranking.is_weighted,
        )
        return cls(positive, tally.order.direction, None, stats)

    @property
    def order(self) -> Order:
        """The order in which the scores of all the rows become keys."""
        return Order(self.stats.dtype, self.direction)

    @property
    def rows(self) -> Floats:
        """The number of rows of each class, in the shape that a tally of one group has."""
        return np.array([[self.stats.n_negative, self.stats.n_positive]], np.float64)

    def merged(self, other: "CountsMetadata") -> "CountsMetadata":
        """Returns the metadata of both sets of rows, if they were counted alike and make two classes together."""
        if other.direction != self.direction:
            raise InputError(
                f"Cannot merge counts made with {option('direction', self.direction)} and with "
                f"{option('direction', other.direction)}. Count all the rows with one direction."
            )
        if not have_same_positive(self._positive_so_far(), other._positive_so_far()):
            labels = (one._positive_so_far() for one in (self, other))
            ours, theirs = ("left implied" if label is None else quoted(label) for label in labels)
            raise InputError(
                f"Cannot merge counts whose positive class is {ours} with counts whose positive class is {theirs}. "
                f"Count all the rows with the same labels and the same {option('positive')}."
            )
        positive, stats = other.positive if self.positive is None else self.positive, self.stats + other.stats
        stats.check(Titles(), positive)
        return self._replace(positive=positive, stats=stats)

    def _positive_so_far(self) -> Any:
        classes = choose_classes(list(self.stats.labels), self.positive)
        return self.positive if classes is None else classes.positive

    def ranking(self, tally: Tally, unit: float, error_bound: Callable[..., float] | None = None) -> Ranking:
        """Returns the ranking for the tally of these rows, if both classes still have weight in it."""
        self.stats.check_weights(tally.totals.sum(axis=0))
        return Ranking(tally, is_weighted=self.stats.is_weighted, weight_unit=unit, error_bound=error_bound)

    def counted(self, ranking: Ranking, *remarks: str) -> Counted:
        """Returns the ranking of these rows in the form that an evaluation takes."""
        naming = SampleNames(self.stats.classes(Titles(), self.positive), narrow_type=self.stats.narrow_type)
        return Counted(ranking, naming, self.stats.n_dropped, (*remarks, _INDEPENDENT))
