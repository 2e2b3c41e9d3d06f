"""The metrics `RATE@RULE=VALUE`: any rate of a confusion matrix, at the threshold that any rule sets."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import BOTH_CLASSES, SIDES, Floats
from rocsolid.counting.tally import Tally
from rocsolid.measures.cuts import Cut, CutFit, RateFit, chord_reach
from rocsolid.measures.fit import Basis, Fit, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rates import FNR, FPR, RATES, RECALL, SPECIFICITY, Proportion, Rate, cells_of
from rocsolid.measures.rules import Constraint, MaxFpr, MinRecall, Rule
from rocsolid.runtime.caching import Recent, cached_property

# The formulas that give the height of the ROC curve under each rule that fixes its other coordinate.
_HEIGHTS: dict[type[Rule], tuple[Proportion, ...]] = {MaxFpr: (RECALL, FNR), MinRecall: (FPR, SPECIFICITY)}


class _Chord(NamedTuple):
    """The edge of a constraint, and the cells at a bound somewhat below and somewhat above its own."""

    edge: Cut
    gradient: Floats
    """The derivative of the constrained rate in each cell of the edge."""
    bounds: Floats
    """The lower bound, the constraint's own, and the higher bound."""
    cells: Floats
    """The cells at those three."""


@dataclass(frozen=True)
class RuleOnTally:
    """The threshold that a rule sets on a tally, from which any number of rates are fitted."""

    rule: Rule
    tally: Tally
    context: Context
    _moved: Recent[Floats] = field(default_factory=Recent, init=False)

    @cached_property
    def cut(self) -> Cut:
        """The cut that the rule chooses."""
        return self.rule.cut(self.tally, self.context)

    def fit(self, rate: Rate) -> Fit:
        """Fits a rate as an estimate of what the population's own threshold under this rule gives.

        The rate that the rule limits is known there, so it is fitted at the sample's threshold instead.
        """
        if not isinstance(self.rule, Constraint) or self.rule.limits(rate):
            return self.fit_held(rate)
        value = rate.of(self.cut.cells, self.context)
        if part := self.rule.rests_on:
            value = np.where(self.tally.totals[:, part.of_class] > 0, value, np.nan)
        return CutFit(self.tally, value, partial(self._linearized, rate), partial(self._basis, self.rule, rate))

    def fit_held(self, rate: Rate) -> Fit:
        """Fits a rate as an estimate of what this very threshold gives in the population."""
        return RateFit(self.tally, rate, self.cut, self.context)

    @cached_property
    def _at_limit(self) -> CutFit:
        assert isinstance(self.rule, Constraint)
        return self.rule.at_limit(self.tally, self.context)

    def _basis(self, rule: Constraint, rate: Rate) -> Basis:
        """The interval is that of the rate at the sample's threshold, and allows for the rule's choosing another."""
        tally, context, share = self.tally, self.context, rate.as_share()

        def moved(shifts: Floats) -> Floats:
            return np.asarray(share.of(self._moved.get(shifts, partial(rule.moved, tally, context)), context))

        held = RateFit(tally, share, self._chord.edge, context, share.of(self.cut.cells, context))
        return Basis(held, (share.least, share.most), True, rate.is_ratio, self._at_limit.as_limited(moved))

    @cached_property
    def _chord(self) -> _Chord:
        rule, tally, context = self.rule, self.tally, self.context
        assert isinstance(rule, Constraint)
        assert isinstance(rule.rate.formula, Proportion)
        bound = rule.bound(tally, context) + np.zeros(tally.n_groups)
        edge = rule.edge(tally, context, bound)
        squares = edge.squares(tally)
        size = ratio(sum(rule.rate.formula.sides(edge.cells)) ** 2, sum(rule.rate.formula.sides(squares)))
        low, high = np.clip(bound + SIDES * np.nan_to_num(chord_reach(bound, size), nan=1), 0, 1)
        below, above = rule.edge(tally, context, np.stack([low, high])).cells.swapaxes(0, 1)
        gradient = np.nan_to_num(rule.rate.gradient(edge.cells, rule.rate_context(context)))
        return _Chord(edge, gradient, np.stack([low, bound, high]), np.stack([below, edge.cells, above], 1))

    def _linearized(self, rate: Rate) -> tuple[Cut, Floats]:
        """A row moves the rate itself. It also pushes the constrained rate, which moves the threshold back."""
        chord = self._chord
        values = rate.of(chord.cells, self.context)
        # Where the rate is not finite at one end, the chord starts from the edge itself.
        values, bounds = (np.where(np.isfinite(values), own, own[1]) for own in (values, chord.bounds))
        with np.errstate(invalid="ignore", over="ignore"):
            slope = np.nan_to_num(ratio(values[2] - values[0], bounds[2] - bounds[0]), posinf=0, neginf=0)
            return chord.edge, rate.gradient(chord.edge.cells, self.context) - slope * chord.gradient


def _measure(rate: Rate, rule: Rule, tally: Tally, context: Context) -> Fit:
    return RuleOnTally(rule, tally, context).fit(rate)


def _by_chance(rate: Rate, flagged: float, prevalence: float) -> float:
    return float(rate.of(cells_of(flagged, flagged, prevalence, 1 - prevalence)))


def rate_at(name: str, rule: Rule, rate: Rate | None = None) -> Metric:
    """Returns the metric of a rate under a rule. The rate is the one of that name in `RATES`, unless it is given."""
    rate, flagged = rate or RATES[name], rule.flagged_by_chance
    is_height = rate.formula in _HEIGHTS.get(type(rule), ())
    is_plain_share = isinstance(rate.formula, Proportion) and rate.formula.boost == 1
    return Metric(
        f"{name}@{rule.keyword}={rule.written}",
        f"{rate.title} {rule.words}",
        partial(_measure, rate, rule),
        rate.better,
        rate.least,
        rate.most,
        None if flagged is None else partial(_by_chance, rate, flagged),
        "ranks" if is_height else "scores",
        rule.rests_on,
        BOTH_CLASSES if is_height else (),
        rule.remarks,
        depends_on_prevalence=rate.mixes_classes or rule.depends_on_prevalence,
        depends_on_size=rule.depends_on_size,
        is_unbiased=is_plain_share and not isinstance(rule, Constraint),
        last_fpr=rule.fpr if isinstance(rule, MaxFpr) else None,
    )
