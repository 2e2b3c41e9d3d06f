"""A `Job` is what an engine is asked to count, and a `Counted` is what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Ints
from rocsolid.counting.ranking import Kept, Ranking, Shards
from rocsolid.counting.tally import score_range
from rocsolid.errors import InputError
from rocsolid.inputs import predicted
from rocsolid.inputs.batch_stats import BatchStats
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction, Sample, SampleNames
from rocsolid.runtime.caching import cached_property

if TYPE_CHECKING:
    import polars as pl

    from rocsolid.inputs.periods import PeriodLength, Times


@dataclass(frozen=True)
class Job:
    """The arguments of `evaluate` that bear on counting, as the caller gave them."""

    labels: Any
    scores: Any
    data: Any = None
    positive: Any = None
    direction: Direction = "higher"
    weight: Any = None
    count: Any = None
    cluster: Any = None
    missing: Missing = "raise"
    max_memory: int | str | None = None
    predicted: Any = None
    amount: Any = field(default=None, kw_only=True)
    ignore: Any = None
    stays_elsewhere: bool = False
    """Whether rows that are not in memory are kept by their engine, even if they would fit or need not be kept."""

    @property
    def is_confidence(self) -> bool:
        """Whether the scores were said to be the confidence in a predicted class."""
        return self.predicted is not None and self.predicted is not False


class Groups(NamedTuple):
    """A ranking with a group for each segment, and a table with a row for each group and the segment's columns."""

    ranking: Ranking
    keys: "pl.DataFrame"


class Timeline(NamedTuple):
    """A ranking with a group for each period that has rows, in order of time."""

    ranking: Ranking
    periods: Ints
    """Holds the number of each group's period."""
    starts: "pl.Series"
    """Holds the start of every period, empty ones included."""
    times: "Times"


class Scored(NamedTuple):
    """Every row that has a score and a time, counted by period, with the rows that have no label as the negatives."""

    ranking: Ranking
    periods: Ints


class ByLabel(NamedTuple):
    """Some kept rows that have any number of labels, with a group for each label or set of them."""

    shards: Shards
    keys: "pl.DataFrame"
    """Holds the label of each group, then its value in any columns that the rows were divided by."""
    stats: list[BatchStats]
    """Holds the statistics of each column of scores."""
    divided_by: "Callable[[Sequence[str]], ByLabel]"
    """Reads the rows again, with a group for each label within each segment of some columns."""

    def kinds_in(self, undivided: "ByLabel") -> Ints:
        """Returns the group that each group's label has among the rows that these were divided from."""
        from rocsolid.engines.regrouping import Regrouping

        return Regrouping(undivided.keys, np.arange(len(undivided.keys))).numbers_for(self.keys[:, :1])


class TooManySegmentsError(InputError):
    """There is no room in this process for a table of the segments."""


class Regrouper(Protocol):
    """The means of counting rows again that are not in memory."""

    def by_segment(self, by: Sequence[str], *, among: Array | None = None, if_few: bool = False) -> Groups:
        """Counts the job again, within the segments of these columns or within those that have some ids.

        Raises:
            TooManySegmentsError: They do not fit in memory or, with `if_few`, are better kept `apart`.
        """

    def apart(self, by: Sequence[str], n_clusters: int | None) -> Kept | None:
        """Keeps the rows again in shards, if those can hold every segment and each of the job's clusters whole."""

    def by_period(self, time: str, length: "PeriodLength", classes: Classes | None) -> tuple[Timeline, Scored | None]:
        """Counts the job again within periods and, given its `classes`, once more with the rows that have no label."""


@dataclass(frozen=True)
class Counted:
    """A counted job."""

    ranking: Ranking
    naming: SampleNames
    n_dropped: int = 0
    remarks: tuple[str, ...] = ()
    data: Any = None
    """Holds the table in memory in which a later analysis may name columns."""
    regroup: Regrouper | None = None
    """Counts again by some columns or by period, where the rows are not in memory."""
    may_be_confidence: bool = True
    """Is false where the scores are known not to be the confidence in a predicted class."""
    gaps_elsewhere: Mapping[str, int] = field(default_factory=dict)
    """Holds `dropped_by` for rows that are not in memory."""
    followed: Sample | None = None
    """Where some rows are censored by a horizon: all the rows, with their `stages` and the caller's own weights."""

    @property
    def dropped_by(self) -> Mapping[str, int]:
        """The rows that were dropped for a gap in each column that has any, by the column's title."""
        return self.gaps_elsewhere if self.ranking.sample is None else self.ranking.sample.rows.gaps

    def sample_to_split(self, purpose: str) -> Sample:
        """Returns the rows to put in groups, with any censored ones, which bear on their group's weights."""
        return self.followed or self.ranking.require_sample(purpose)

    @cached_property
    def confidence_scale(self) -> int | None:
        """The top of the range of a confidence, 1 or 100, if enough scores that differ all lie within that range."""
        tally, sample = self.ranking.tally, self.ranking.sample
        # A few rows mostly settle it before any are sorted.
        if sample is not None and not predicted.confidence_scale(sample.first_scores(predicted.LEAST_ROWS)):
            return None
        if not self.may_be_confidence or tally.rows.sum() < predicted.LEAST_ROWS or tally.entry_starts[-1] == 1:
            return None
        # The first score of each piece is at hand, and mostly settles it before any block is read.
        firsts = tally.order.scores(tally.pieces.first_key)
        return predicted.confidence_scale(firsts) and predicted.confidence_scale(np.array(score_range(tally)))

    @property
    def range_remarks(self) -> tuple[str, ...]:
        """The remark on scores that all lie from 0.5 to 1, which bears on every figure."""
        return (predicted.range_remark(),) if self.confidence_scale == 1 else ()

    @property
    def n_censored(self) -> int:
        """The rows whose outcome at a horizon is not known."""
        if self.followed is None:
            return 0
        count = self.followed.rows.count
        return int(len(self.followed.scores) if count is None else count.sum()) - self.n_positive - self.n_negative

    @property
    def n_positive(self) -> int:
        """The positive rows."""
        return int(self.ranking.tally.rows[0, POSITIVE])

    @property
    def n_negative(self) -> int:
        """The negative rows."""
        return int(self.ranking.tally.rows[0, NEGATIVE])

    @property
    def sample_prevalence(self) -> float:
        """The positives' share of the weight."""
        totals = self.ranking.tally.totals[0]
        return float(totals[POSITIVE] / totals.sum())

    @property
    def prevalence(self) -> float:
        """The stated prevalence or, with none, the sample's."""
        return self.ranking.prevalence or self.sample_prevalence
