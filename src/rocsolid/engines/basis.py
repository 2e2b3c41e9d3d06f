"""What counts without their rows rest on, and when two sets of them may be merged."""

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
from rocsolid.inputs.sample import Direction, Naming

_INDEPENDENT = "These counts no longer tell rows apart, so the intervals take all rows as independent."


class Basis(NamedTuple):
    """How some rows were counted, and their census."""

    positive: Any
    direction: Direction
    max_bins: int | None
    census: BatchStats

    @classmethod
    def of(cls, counted: Counted) -> "Basis":
        """Of an evaluation, unless its rows are clustered."""
        ranking, (positive, negative) = counted.ranking, counted.naming.classes
        if ranking.cluster is not None:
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
        census = BatchStats(
            n_negative + n_positive + counted.n_dropped,
            {negative: n_negative, positive: n_positive},
            n_negative,
            n_positive,
            counted.n_dropped,
            tuple(name for name in BatchStats().score_types if name in types),
            counted.naming.narrow_type,
            ranking.is_weighted,
        )
        return cls(positive, tally.order.direction, None, census)

    @property
    def order(self) -> Order:
        """Of the scores of all the rows."""
        return Order(self.census.dtype, self.direction)

    @property
    def rows(self) -> Floats:
        """The rows of each class, as a tally of one group has them."""
        return np.array([[self.census.n_negative, self.census.n_positive]], np.float64)

    def merged(self, other: "Basis") -> "Basis":
        """This basis with the rows of another, if they were counted alike and make two classes together."""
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
        positive, census = other.positive if self.positive is None else self.positive, self.census + other.census
        census.check(Titles(), positive)
        return self._replace(positive=positive, census=census)

    def _positive_so_far(self) -> Any:
        classes = choose_classes(list(self.census.labels), self.positive)
        return self.positive if classes is None else classes.positive

    def ranking(self, tally: Tally, unit: float, error_bound: Callable[..., float] | None = None) -> Ranking:
        """Of the tally of these rows, if both classes still have weight in it."""
        self.census.check_weights(tally.totals.sum(axis=0))
        return Ranking(tally, is_weighted=self.census.is_weighted, weight_unit=unit, error_bound=error_bound)

    def counted(self, ranking: Ranking, *remarks: str) -> Counted:
        """The ranking of these rows, as an evaluation takes it."""
        naming = Naming(self.census.classes(Titles(), self.positive), narrow_type=self.census.narrow_type)
        return Counted(ranking, naming, self.census.n_dropped, (*remarks, _INDEPENDENT))
