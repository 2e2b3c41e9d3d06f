"""The rules that set a threshold, which are the keywords of `at`: a given score, or a limit on one rate."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Numbers
from rocsolid.counting.tally import Tally
from rocsolid.inputs import options
from rocsolid.measures.curves import Point, peak
from rocsolid.measures.cuts import Cut, CutFit, RateFit, key_of
from rocsolid.measures.fit import class_weights, effective_sizes, ratio
from rocsolid.measures.metric import ClassShare, Context
from rocsolid.measures.rates import FP, RATES, TP, Proportion, Rate, cells_flagging
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.steps import Step, step_past, step_past_fpr

KEYWORDS = ("threshold", "max_fpr", "min_specificity", "min_recall", "min_precision", "top")

# A sum of weights times this lies below the sum, in whichever order it was added up.
_JUST_UNDER = 1 - 2.0**-50
# A threshold is well off its limit if it misses it by this share of the limit.
_WELL_OFF = 0.1


@dataclass(frozen=True)
class Rule(ABC):
    """A way to set the threshold of each group."""

    keyword: str
    limit: Any
    """The value of the keyword, as the caller gave it."""

    @abstractmethod
    def cut(self, tally: Tally, context: Context) -> Cut:
        """Returns the cut that the rule chooses. It splits no tie."""

    @property
    def written(self) -> str:
        """The limit as it stands in the name of a metric."""
        return repr(self.limit)

    @property
    def words(self) -> str:
        """The rule as it follows the title of a rate."""
        return f"at {self.keyword.rpartition('_')[2].replace('fpr', 'FPR')} {self.limit:.12g}"

    @property
    def flagged_by_chance(self) -> float | None:
        """The share of each class that the rule flags when the scores are random, if the rule decides that."""
        return None

    @property
    def depends_on_prevalence(self) -> bool:
        """Whether the rule sets another threshold where the share of positives is different."""
        return False

    @property
    def depends_on_size(self) -> bool:
        """Whether the rule sets another threshold where there are more rows."""
        return False

    @property
    def rests_on(self) -> ClassShare | None:
        """The rows that place the threshold, where they may be few of many."""
        return None

    def remarks(self, tally: Tally, context: Context) -> Iterator[str]:
        """Says where a tie keeps the threshold well off the limit, which a model with finer scores would reach."""
        return iter(())


class GivenThreshold(Rule):
    """Flags the rows from a given score on, or nothing for None."""

    def cut(self, tally: Tally, context: Context) -> Cut:
        """Returns the same cut in every group."""
        return Cut.at_key(tally, key_of(tally.order, self.limit, context.narrow_type))

    @property
    def words(self) -> str:
        """The rule with every digit of its threshold."""
        return f"at threshold {self.limit}"


class Constraint(Rule):
    """Chooses the best threshold that keeps one rate within a bound."""

    rate: ClassVar[Rate]

    @property
    def depends_on_prevalence(self) -> bool:
        """Whether the limited rate mixes the classes."""
        return self.rate.mixes_classes

    def bound(self, tally: Tally, context: Context) -> Numbers:
        """Returns the limit as a value of the rate."""
        return self.limit

    def limits(self, rate: Rate) -> bool:
        """Tells whether a rate is the one that the rule holds to its bound, or is 1 less that one."""
        own, other = self.rate.formula, rate.formula
        return other == own or (isinstance(own, Proportion) and other == Proportion(own.misses, own.hits))

    def rate_context(self, context: Context) -> Context:
        """Returns the context in which the rate is held to the bound."""
        return context

    @abstractmethod
    def edge(self, tally: Tally, context: Context, bound: Numbers) -> Cut:
        """Returns the allowed cut that comes closest to a bound. Bounds may be stacked on a first axis."""

    def cut(self, tally: Tally, context: Context) -> Cut:
        """Returns the edge."""
        return self.edge(tally, context, self.bound(tally, context))

    @abstractmethod
    def at_limit(self, tally: Tally, context: Context) -> CutFit:
        """Fits the rate where it meets its limit, which may be inside the entry at the edge."""

    def moved(self, tally: Tally, context: Context, shifts: Floats) -> Floats:
        """Returns the cells at the edge, on moving the limit of `at_limit` by amounts stacked on a first axis."""
        return self.edge(tally, context, self.bound(tally, context) + shifts).cells

    def _on_tie(self, tally: Tally, step: Step, reached: Floats, bound: Numbers, room: Numbers) -> Iterator[str]:
        """Words a remark if a step that is a tie leaves the rate off its bound by more than a row and some `room`."""
        a_row = ratio(1.0, effective_sizes(tally)[:, self.rests_on.of_class] if self.rests_on else tally.rows.sum(1))
        is_tie = (step.end > step.start).all(axis=1) if self.rests_on else (step.end > step.start).any(axis=1)
        if (is_held := is_tie & (abs(reached - bound) >= np.maximum(_WELL_OFF * room, a_row))).any():
            where = "" if tally.n_groups == 1 else f" on average in {is_held.sum():,} of {tally.n_groups:,} segments"
            name, asked = self.rate.title.lower().replace("false positive rate", "FPR"), (bound + 0 * reached)[is_held]
            yield (
                f"A tie cannot be split, and holds the {name} to {reached[is_held].mean():.3g}{where}, where the limit "
                f"is {asked.mean():.3g}. A model with finer scores is judged nearer to the limit."
            )


def _reaching(tally: Tally, tp: Floats) -> Cut:
    """Returns the strictest cut that has this many true positives."""
    key, _, end = step_past(tally, 1.0, 0.0, tp * _JUST_UNDER)
    return Cut.at_point(tally, Point(end[..., POSITIVE] * (tp > 0), end[..., NEGATIVE] * (tp > 0), key))


def _before(tally: Tally, step: Step) -> Cut:
    """Returns the cut at the start of a step. A step that is empty lies at the end of the curve."""
    return Cut(step.key, 1.0 * (step.start == step.end).all(axis=-1), cells_flagging(step.start, tally.totals))


class MaxFpr(Constraint):
    """Chooses the most recall within a false positive rate, and then the fewest false positives."""

    rate = RATES["fpr"]

    @property
    def fpr(self) -> float:
        """The limit as a false positive rate."""
        if self.keyword == "max_fpr":
            return float(self.limit)
        # The subtraction is exact, but the specificity itself was rounded by up to this much.
        return float(min(1 - self.limit + 2.0**-54 * (self.limit < 1), 1.0))

    def bound(self, tally: Tally, context: Context) -> Numbers:
        """Returns the false positive rate."""
        return self.fpr

    def edge(self, tally: Tally, context: Context, bound: Numbers) -> Cut:
        """Returns the last cut within a false positive rate."""
        return _before(tally, step_past_fpr(tally, bound))

    def cut(self, tally: Tally, context: Context) -> Cut:
        """Returns the edge without the negatives that come after its last positive."""
        return _reaching(tally, step_past_fpr(tally, self.fpr).start[:, POSITIVE])

    def at_limit(self, tally: Tally, context: Context) -> CutFit:
        """Fits the false positive rate where it equals the limit."""
        cut = Cut.crossing(tally, 0.0, 1.0, self.fpr * tally.totals[:, NEGATIVE] * SLACK)
        return RateFit(tally, self.rate, cut, context)

    @property
    def flagged_by_chance(self) -> float:
        """The false positive rate."""
        return self.fpr

    @property
    def rests_on(self) -> ClassShare:
        """The negatives that are flagged."""
        return ClassShare(NEGATIVE, self.fpr)

    def remarks(self, tally: Tally, context: Context) -> Iterator[str]:
        """Says where a tie holds the false positive rate well below the limit."""
        step = step_past_fpr(tally, self.fpr)
        return self._on_tie(tally, step, ratio(step.start, tally.totals)[:, NEGATIVE], self.fpr, self.fpr)


class MinRecall(Constraint):
    """Chooses the strictest threshold that has a recall."""

    rate = RATES["recall"]

    def edge(self, tally: Tally, context: Context, bound: Numbers) -> Cut:
        """Returns the first cut that has a recall."""
        return _reaching(tally, self._positives(tally, bound))

    def at_limit(self, tally: Tally, context: Context) -> CutFit:
        """Fits the recall where it equals the limit."""
        cut = Cut.crossing(tally, 1.0, 0.0, self._positives(tally, self.limit) * _JUST_UNDER)
        return RateFit(tally, self.rate, cut, context)

    @staticmethod
    def _positives(tally: Tally, recall: Numbers) -> Floats:
        return np.asarray(np.where(recall == 1, 1, recall / SLACK) * class_weights(tally)[0])

    @property
    def flagged_by_chance(self) -> float:
        """The recall."""
        return float(self.limit)

    @property
    def rests_on(self) -> ClassShare:
        """The positives that are missed."""
        return ClassShare(POSITIVE, 1 - self.limit)

    def remarks(self, tally: Tally, context: Context) -> Iterator[str]:
        """Says where a tie takes the recall well above the limit."""
        step = step_past(tally, 1.0, 0.0, self.limit / SLACK * class_weights(tally)[0])
        return self._on_tie(tally, step, ratio(step.end, tally.totals)[:, POSITIVE], self.limit, 1 - self.limit)


def _precision(tp: Numbers, fp: Numbers, per_negative: Numbers) -> Numbers:
    """Returns the precision of these counts, given the factor on each negative's weight."""
    return RATES["precision"].formula((fp * per_negative, tp))


def _recall_if_precise(tp: Numbers, fp: Numbers, per_negative: Numbers, positives: Numbers, least: Numbers) -> Numbers:
    return tp / positives * (_precision(tp, fp, per_negative) * SLACK >= least)


def _surplus(least: float, cells: Numbers) -> Numbers:
    """Returns the true positives beyond those that a precision asks of the flagged rows, as a share of all rows."""
    return (cells[TP] - least * (cells[TP] + cells[FP])) / sum(cells)


def _recall_if_surplus(
    least: float, tp: Numbers, fp: Numbers, per_negative: Numbers, positives: Numbers, wanted: Numbers
) -> Numbers:
    return tp / positives * (tp - least * (tp + fp * per_negative) >= wanted)


class MinPrecision(Constraint):
    """Chooses the most recall that has a precision, and flags nothing where no threshold has it."""

    rate = RATES["precision"]

    def edge(self, tally: Tally, context: Context, bound: Numbers) -> Cut:
        """Returns the cut with the most recall among those that have a precision."""
        if np.ndim(bound) > 1:
            keys, parts, cells = zip(*(self.edge(tally, context, own) for own in bound), strict=True)
            return Cut(np.stack(keys), np.stack(parts), np.stack(cells, axis=1))
        weights = class_weights(tally)
        return Cut.at_point(
            tally, peak(tally, _recall_if_precise, context.negative_weight(*weights), weights[0], bound)
        )

    def at_limit(self, tally: Tally, context: Context) -> CutFit:
        """Fits the surplus of true positives, which is 0 at the limit. Unlike a precision, it needs no flagged row."""
        return RateFit(tally, Rate("Surplus", partial(_surplus, self.limit)), self.cut(tally, context), context)

    def moved(self, tally: Tally, context: Context, shifts: Floats) -> Floats:
        """Returns the cells with the most recall among those that have each surplus."""
        (positives, negatives), objective = class_weights(tally), partial(_recall_if_surplus, self.limit)
        factor = context.negative_weight(positives, negatives)
        peaks = (
            peak(tally, objective, factor, positives, shift * (positives + factor * negatives)) for shift in shifts
        )
        return np.stack([Cut.at_point(tally, point).cells for point in peaks], axis=1)


@dataclass(frozen=True)
class Top(Constraint):
    """Flags as many rows as fit a budget, whatever their labels."""

    rate = RATES["flagged_share"]
    is_share: bool = False
    """Whether the budget is a share of the population, and not an amount of the sample's weight."""

    @property
    def written(self) -> str:
        """The budget, with a percent sign if it is a share."""
        return f"{100 * self.limit:.12g}%" if self.is_share else f"{min(self.limit, 1e300):.15g}"

    @property
    def words(self) -> str:
        """The budget."""
        return f"in the top {self.written}"

    @property
    def depends_on_size(self) -> bool:
        """Whether the budget is a number of rows."""
        return not self.is_share

    def bound(self, tally: Tally, context: Context) -> Numbers:
        """Returns the budget as a share of each group."""
        if self.is_share:
            return self.limit
        weight = tally.totals.sum(axis=1)
        return np.minimum(min(self.limit, 1e300) / context.weight_unit, weight) / weight

    def rate_context(self, context: Context) -> Context:
        """Returns no stated prevalence for a number of rows, since those are the sample's."""
        return context if self.is_share else Context()

    def _line(self, tally: Tally, context: Context, bound: Numbers) -> tuple[float, Numbers, Numbers]:
        """Returns what a true and a false positive take of the budget, and the budget in that unit."""
        positives, negatives = class_weights(tally)
        factor = np.nan_to_num(self.rate_context(context).negative_weight(positives, negatives), nan=1, posinf=1)
        return 1.0, factor, bound * (positives + factor * negatives) * SLACK

    def at_limit(self, tally: Tally, context: Context) -> CutFit:
        """Fits the share flagged where it equals the budget."""
        cut = Cut.crossing(tally, *self._line(tally, context, self.bound(tally, context)))
        return RateFit(tally, self.rate, cut, self.rate_context(context))

    def edge(self, tally: Tally, context: Context, bound: Numbers) -> Cut:
        """Returns the last cut that flags at most a share."""
        return _before(tally, step_past(tally, *self._line(tally, context, bound)))

    def cut(self, tally: Tally, context: Context) -> Cut:
        """Returns the edge, under the key of the last entry that it flags."""
        _, factor, budget = self._line(tally, context, self.bound(tally, context))
        fp, tp = step_past(tally, 1.0, factor, budget).start.T
        return Cut.at_point(tally, Point(tp, fp, step_past(tally, 1.0, factor, (tp + factor * fp) * _JUST_UNDER).key))

    @property
    def flagged_by_chance(self) -> float | None:
        """The share, if the budget is one."""
        return self.limit if self.is_share else None

    def remarks(self, tally: Tally, context: Context) -> Iterator[str]:
        """Says where a tie leaves much of the budget unused."""
        bound = self.bound(tally, context)
        step = step_past(tally, *self._line(tally, context, bound))
        reached = self.rate.of(cells_flagging(step.start, tally.totals), self.rate_context(context))
        return self._on_tie(tally, step, reached, bound, bound)


def rule_of(keyword: str, value: Any) -> Rule:
    """Checks a keyword of `at` and its value. The value of `top` may be text that ends in a percent sign."""
    if keyword == "threshold":
        return GivenThreshold(keyword, None if value is None else options.number(keyword, value))
    if keyword != "top":
        kind = {"min_recall": MinRecall, "min_precision": MinPrecision}.get(keyword, MaxFpr)
        return kind(keyword, options.share(keyword, value, ends=True))
    if isinstance(value, str) and value.rstrip().endswith("%"):
        return Top(keyword, options.percentage(keyword, value), is_share=True)
    return Top(keyword, options.at_least(keyword, value, 0))
