"""Figures of what each row is worth, such as money: the recall of an amount, and the cost of the errors.

Rows of one class and score may differ in that, so these are the only measures that read the rows and not the tally.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints, Numbers
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Entries, HeldTally, OfBlock, Tally
from rocsolid.errors import InputError, option
from rocsolid.inputs.sample import Sample
from rocsolid.measures.cuts import Cut, CutFit
from rocsolid.measures.fit import Basis, Fit, class_weights, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rate_at import RuleOnTally
from rocsolid.measures.rates import RECALL, Rate
from rocsolid.measures.rules import Rule
from rocsolid.runtime.caching import cached_property


def known_amounts(ranking: Ranking) -> Floats:
    """Returns each row's amount. One that is missing is 0, which leaves its row out of any share of the amount."""
    assert ranking.amount_by_row is not None
    return np.nan_to_num(ranking.amount_by_row)


def on_missing_amounts(ranking: Ranking | None) -> Iterator[str]:
    """Counts the positives that have no amount."""
    if ranking is not None and ranking.sample is not None and (amounts := ranking.amount_by_row) is not None:
        lacks, count = np.isnan(amounts) & ranking.sample.is_positive, ranking.sample.rows.count
        if n_missing := int(lacks.sum() if count is None else count[lacks].sum()):
            yield f"The amount is missing for {n_missing:,} of the positives. Only the amount recall leaves them out."


def valued_tally(ranking: Ranking, worth: Floats) -> Tally:
    """Returns the entries of a ranking of one group, with each row's weight multiplied by what the row is worth."""
    rows, keys = ranking.require_sample("An amount").rows, ranking.tally.table(lambda block: block.keys)
    weights, squares = (worth, worth**2) if rows.mass is None else (rows.mass * worth, rows.squares * worth**2)
    sums = (sum_by_index(ranking.inverse_index, of_rows, len(keys)) for of_rows in (weights, squares))
    return HeldTally(ranking.tally.order, Entries(keys, *sums), ranking.tally.rows)


class RowFit(Fit):
    """A measure of the rows that a cut flags, where each row is worth an amount of its own."""

    def __init__(self, ranking: Ranking, cut: Cut, worth: Floats) -> None:
        self.tally, self._ranking, self._cut, self._worth = ranking.tally, ranking, cut, worth
        self._sample: Sample = ranking.require_sample("An amount")
        self._groups: Ints | int = 0 if ranking.groups is None else ranking.groups
        self._places = 2 * self._groups + self._sample.is_positive.astype(np.int64)
        self.totals = self._sums(worth)
        """What all the rows of each group and class are worth."""

    def _sums(self, of_rows: Floats, *, squared: bool = False) -> Floats:
        """Sums something of each row in each group and class, times the row's weight or its square."""
        weights = self._sample.rows.squares if squared else self._sample.rows.mass
        return sum_by_index(self._places, of_rows if weights is None else of_rows * weights, self.tally.n_groups)

    @cached_property
    def _is_flagged(self) -> Flags:
        keys, last = self.tally.order.keys(self._sample.scores), self._cut.key[self._groups]
        return np.asarray((keys < last) | ((keys == last) & (self._cut.part[self._groups] > 0)))

    def _greatest(self, of_rows: Floats) -> Floats:
        """Returns the greatest of something of each row in each group and class, which is at least 0."""
        found = np.zeros(2 * self.tally.n_groups)
        np.fmax.at(found, self._places, of_rows)
        return found.reshape(-1, 2)

    @cached_property
    def _relative_worth(self) -> Floats:
        """What each row is worth, over the mean of its group and class."""
        return np.asarray(
            self._worth * np.nan_to_num(ratio(self.tally.totals, self.totals), posinf=0).take(self._places)
        )

    def _pulls_of(self, flagged: Floats, passed: Floats, moments: list[Floats]) -> Floats:
        """Returns the `pulls` of a row whose relative worth has two `moments`. All is by group and class.

        `flagged` and `passed` say how far the measure would move for a whole class's worth on that side of the cut.
        """
        by_cell = np.hstack([ratio(own, self.tally.totals) for own in (flagged, passed)]).T
        alike = CutFit(self.tally, self.value, lambda: (self._cut, np.nan_to_num(by_cell, posinf=0, neginf=0))).pulls
        return np.asarray(alike * np.nan_to_num(moments * 2).swapaxes(1, 2)[:, :, None])

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Refuses, since rows of one score differ in their gradient."""
        raise InputError("A figure of amounts needs each row, and this analysis reads only their counts by score.")

    def extreme_gradients(self) -> Floats:
        """Returns the greatest gradient of any row and the greatest negated one, for each group, end and class."""
        own = self.gradient_by_row(self._ranking)
        return np.stack([self._greatest(own), self._greatest(-own)], axis=1)

    def sum_of_products(self, other: Fit) -> Floats:
        """Sums the products of the rows' influences on this measure and on another, in each group and class."""
        own = self.gradient_by_row(self._ranking)
        return self._sums(own * (own if other is self else other.gradient_by_row(self._ranking)), squared=True)


class AmountRecall(RowFit):
    """The share of the positives' amount that is flagged."""

    def __init__(self, ranking: Ranking, cut: Cut, amounts: Floats, of_threshold: Fit) -> None:
        """`of_threshold` has the gradient that comes of a row's moving the threshold."""
        super().__init__(ranking, cut, amounts)
        self._of_threshold = of_threshold
        self.flagged = self._sums(amounts * self._is_flagged)[:, POSITIVE]
        """What the flagged positives of each group are worth."""
        self.value = ratio(self.flagged, self.totals[:, POSITIVE])

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the gradient at each row."""
        share = ratio(self._worth * self._sample.is_positive, self.totals[self._groups, POSITIVE])
        return share * (self._is_flagged - self.value[self._groups]) + self._of_threshold.gradient_by_row(ranking)

    @cached_property
    def pulls(self) -> Floats:
        """How far one more positive would move the share, if it were missed and if it were flagged.

        It is drawn in proportion to its amount, since a sample errs most when it lacks the largest ones.
        """
        moments = [ratio(self._sums(self._relative_worth**power), self.tally.totals) for power in (2, 3)]
        return self._pulls_of(np.outer(1 - self.value, [0, 1]), np.outer(-self.value, [0, 1]), moments)

    def basis(self) -> Basis:
        """Returns the share at the threshold held fixed, and what the rule that set it allows for."""
        found = self._of_threshold.basis()
        return found._replace(fit=AmountRecall(self._ranking, self._cut, self._worth, found.fit))


def _concentration(ranking: Ranking, amounts: Floats) -> Callable[[Numbers], Floats]:
    """Returns the formula that turns the recall of some cells into the share of the amount that those positives hold.

    It has no imaginary part, and so no derivative in a cell: it moves only with the threshold.
    """
    sample, tally = ranking.require_sample("An amount"), ranking.tally
    rows = np.flatnonzero(sample.is_positive)
    rows, groups = rows[tally.order.keys(sample.scores[rows]).argsort()], np.zeros(len(rows), np.int64)
    if ranking.groups is not None:
        # Narrow integers get a radix sort. The two sorts take a fraction of the time of `np.lexsort`.
        rows = rows[ranking.groups[rows].astype(np.min_scalar_type(tally.n_groups)).argsort(kind="stable")]
        groups = ranking.groups[rows]
    weights = np.ones(len(rows)) if sample.rows.mass is None else sample.rows.mass[rows]
    # Each group that has positives takes one unit of both axes of a single curve.
    totals = [np.bincount(groups, own, tally.n_groups) for own in (weights, weights * amounts[rows])]
    x, y = (
        np.append(0, np.nan_to_num(ratio(own, total[groups])).cumsum())
        for own, total in zip((weights, weights * amounts[rows]), totals, strict=True)
    )
    has_any = np.array(totals) > 0
    starts: Ints = has_any.cumsum(axis=1) - has_any
    return lambda cells: np.interp(starts[0] + np.real(RECALL(cells)), x, y) - starts[1]


def amount_recall(rule: Rule, tally: Tally, context: Context) -> AmountRecall:
    """Fits the share of the positives' amount that a rule flags. The amounts have no say in the threshold."""
    if (ranking := context.with_amounts) is None:
        raise InputError(f"The recall of an amount needs what each row is worth. Pass that with {option('amount')}.")
    if tally is not ranking.tally:
        raise InputError(
            f"The bootstrap redraws counts by score, which hold no amounts. Leave out {option('method', 'bootstrap')}."
        )
    amounts = known_amounts(ranking)
    applied, rate = RuleOnTally(rule, tally, context), Rate("", _concentration(ranking, amounts), mixes_classes=False)
    return AmountRecall(ranking, applied.cut, amounts, applied.fit(rate))


def _remarks(rule: Rule, tally: Tally, context: Context) -> list[str]:
    return [*rule.remarks(tally, context), *on_missing_amounts(context.with_amounts)]


def amount_recall_at(rule: Rule) -> Metric:
    """Returns the metric of the share of the positives' amount that a rule flags."""
    return Metric(
        f"amount_recall@{rule.keyword}={rule.written}",
        f"Amount recall {rule.words}",
        partial(amount_recall, rule),
        chance=rule.flagged_by_chance,
        needs="scores",
        rests_on=rule.rests_on,
        remarks=partial(_remarks, rule),
        depends_on_prevalence=rule.depends_on_prevalence,
        why_undefined="the positives' amounts add up to 0. Check the amounts and the positive class",
    )


class RowCost(RowFit):
    """The mean cost of a row of the population, where each row has its own cost of being misjudged."""

    def __init__(self, ranking: Ranking, cut: Cut, costs: Floats) -> None:
        super().__init__(ranking, cut, costs)
        tally, context = ranking.tally, Context.of(ranking)
        factors = np.ones(tally.totals.shape)
        factors[:, NEGATIVE] = context.negative_weight(*class_weights(tally))
        self.per_unit = factors / (factors * tally.totals).sum(axis=1, keepdims=True)
        """What a unit of cost in each group and class adds to the mean."""
        self._losses = costs * (self._is_flagged != self._sample.is_positive)
        sums = self._sums(self._losses)
        self.value = (self.per_unit * sums).sum(axis=1)
        # At a stated prevalence, the weight that a row gains is taken from the other rows of its class.
        self._centre = np.tile(self.value[:, None], 2) if context.prevalence is None else sums / tally.totals

    def gradient_by_row(self, ranking: Ranking) -> Floats:
        """Returns the gradient at each row."""
        return np.asarray((self._losses - self._centre.take(self._places)) * self.per_unit.take(self._places))

    @cached_property
    def pulls(self) -> Floats:
        """How far one more row would move the mean, if it were judged rightly and if it were not.

        The least cost is where a sample's costliest rows happen to be judged rightly, so this one is as costly as any.
        """
        lost, most = self._sums(self._losses), self._greatest(self._relative_worth)
        flagged, passed = (self.per_unit * (self.totals * is_wrong - lost) for is_wrong in ([1, 0], [0, 1]))
        return self._pulls_of(flagged, passed, [most, most**2])

    @property
    def metric(self) -> Metric:
        """The metric that this is the one fit of."""
        return Metric("cost", "Cost per row", lambda *_: self, "lower", most=np.inf, needs="scores")
