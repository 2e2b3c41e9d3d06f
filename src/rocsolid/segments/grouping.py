"""What a breakdown and a monitor share: an evaluation's rows, counted again in groups, wherever they are."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted, Groups
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs import options
from rocsolid.inputs.rows import require_weighty_groups
from rocsolid.inputs.segments import column_names_in
from rocsolid.measures.fit import class_weights
from rocsolid.measures.metric import Context
from rocsolid.segments.figures import Columns, GroupFigures

if TYPE_CHECKING:
    import polars as pl


def per_negative(counted: Counted) -> float:
    """The factor on each negative's weight that gives the evaluation its stated prevalence."""
    return float(np.ravel(Context.of(counted.ranking).negative_weight(*class_weights(counted.ranking.tally)))[0])


def counted_again(counted: Counted, given: Any, verb: str) -> Groups:
    """The groups of an evaluation whose rows are not in memory, from the engine that has them."""
    regroup = counted.regroup
    if regroup is None:
        counted.ranking.require_sample(verb)
    assert regroup is not None
    return regroup.by_segment(column_names_in(given, verb))


def as_table(columns: Columns) -> "pl.DataFrame":
    """Figures as a table, with null for what is unknown."""
    import polars as pl

    return pl.DataFrame(columns, nan_to_null=True)


def rows_at(table: "pl.DataFrame", rows: Any) -> "pl.DataFrame":
    """Takes some rows of a table column by column, since `table[rows]` hangs in a forked process."""
    import polars as pl

    return pl.DataFrame({column.name: column.alias("").gather(rows) for column in table})


def check_weights(ranking: Ranking) -> None:
    """Refuses groups that are so light beside the others that their figures would vanish from float64."""
    if ranking.is_weighted:
        require_weighty_groups(ranking.tally.totals, ranking.tally.rows)


@dataclass(frozen=True)
class Grouping:
    """An evaluation, and the ranking of its rows in groups."""

    counted: Counted
    ranking: Ranking
    asked: IntervalOptions

    def __post_init__(self) -> None:
        check_weights(self.ranking)

    @property
    def n_dropped(self) -> int:
        """The rows of the evaluation that are in no group."""
        return self.counted.n_positive + self.counted.n_negative - int(self.ranking.tally.rows.sum())

    @property
    def figures(self) -> GroupFigures:
        """The figures of each group."""
        return GroupFigures(self.ranking, per_negative(self.counted), self.asked)

    def outcomes(self, threshold: float | None) -> Columns:
        """Each group's counts and rates at a threshold that the caller gave."""
        checked = None if threshold is None else options.number("threshold", threshold)
        return self.figures.outcomes(checked, self.counted.ranking.narrow_type)
