"""How far probabilities are off as a whole: the calibration slope and intercept, and observed over expected.

The first two are coefficients of a logistic regression of the labels on the log odds of the scores (Cox, 1958). A
probability of exactly 0 or 1 has infinite log odds, and enters as the limit of probabilities that approach it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Entries, HeldTally, OfBlock, Tally, offsets
from rocsolid.measures import losses
from rocsolid.measures.curves import at_key
from rocsolid.measures.cuts import key_of
from rocsolid.measures.fit import Fit, class_weights, has_both_classes, ratio
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.steps import step_past

INTERCEPT, SLOPE = range(2)

# Newton's method squares its error at each step, so after a step this small the error is that of rounding.
_LAST_STEP = 1e-6
_MOST_STEPS = 100
# A large tally is first fitted with runs of this many entries as one, which mostly leaves one step for the whole.
_RUN = 64


def _on_line(block: Block, order: Order, lines: Floats) -> tuple[Floats | None, Floats]:
    """Returns each entry's log odds, or 0 where they are infinite, and the probability that its line gives it."""
    (negative, positive), line = losses.probabilities(order, block.keys), block.for_each_entry(lines)
    certain: Numbers = 0.0
    with np.errstate(divide="ignore", over="ignore"):
        log_odds = np.log(positive / negative)
        if not (is_finite := np.isfinite(log_odds)).all():
            log_odds, certain = np.where(is_finite, log_odds, 0), np.where(is_finite, 0, log_odds)
        return log_odds, 1 / (1 + np.exp(-line[:, INTERCEPT] - certain - line[:, SLOPE] * log_odds))


def _shifted(block: Block, order: Order, lines: Floats) -> tuple[Floats | None, Floats]:
    """Does `_on_line` for a slope that is held at 1, which scales the odds and so needs no log odds."""
    negative, positive = losses.probabilities(order, block.keys)
    factor = block.for_each_entry(np.exp(-lines[:, INTERCEPT].clip(-700, 700)))
    return None, positive / (positive + factor * negative)


def _moments(block: Block, fitted_in: Callable[[Block], tuple[Floats | None, Floats]], factors: Floats) -> Floats:
    """Sums the negatives' score, the positives' and the information of each piece, times each power of the log odds."""
    (log_odds, fitted), sums = fitted_in(block), np.zeros((len(block.starts) - 1, 3, 3))
    negatives = block.weights[:, NEGATIVE] * -block.for_each_entry(factors) * fitted
    positives = block.weights[:, POSITIVE] * (1 - fitted)
    information = (positives + negatives) * fitted - negatives
    for row, (term, most_power) in enumerate([(negatives, 1), (positives, 1), (information, 2)]):
        sums[:, row, 0] = np.add.reduceat(term, block.starts[:-1])
        if log_odds is not None:
            for power in range(1, most_power + 1):
                term *= log_odds
                sums[:, row, power] = np.add.reduceat(term, block.starts[:-1])
    return sums


def _runs(block: Block) -> tuple[Ints, Floats, Ints]:
    """Returns an entry for each run and class, at that class's mean key, and the number of those in each piece."""
    is_first = np.zeros(len(block.keys), np.bool_)
    is_first[::_RUN] = is_first[block.starts[:-1]] = True
    # The scores at the ends lie far apart, and so have shorter runs.
    is_first[: 16 * _RUN : 8] = is_first[-16 * _RUN :: 8] = True
    firsts, keys = np.flatnonzero(is_first), block.keys.astype(np.float64)
    weights = np.add.reduceat(block.weights, firsts)
    sums = np.column_stack([np.add.reduceat(own * keys, firsts) for own in block.weights.T])
    means = np.where(weights > 0, ratio(sums, weights), keys[firsts, None]).astype(np.int64)
    return (
        means.ravel(),
        (weights[..., None] * np.eye(2)).reshape(-1, 2),
        2 * np.diff(firsts.searchsorted(block.starts)),
    )


def _coarse(tally: Tally) -> Tally:
    keys, weights, sizes = map(np.concatenate, zip(*tally.map(_runs), strict=True))
    return HeldTally(tally.order, Entries(keys, weights, weights), None, offsets(sizes)[tally.group_starts])


def certain_rows(tally: Tally) -> Floats:
    """Returns, for each group and class, the weight that is given a probability of 0, and then of 1."""
    one, zero = (key_of(tally.order, score) for score in ((1, 0) if tally.order.direction == "higher" else (0, 1)))
    return np.array([tally.totals - at_key(tally, zero - 1), at_key(tally, one)])


def _classes_overlap(tally: Tally) -> Flags:
    """Tells in which groups each class has a row that scores above a row of the other."""
    at_first_negative, at_first_positive = (step_past(tally, side, 1 - side, 0.0).end for side in (0, 1))
    positives, negatives = class_weights(tally)
    return np.asarray((at_first_negative[:, POSITIVE] < positives) & (at_first_positive[:, NEGATIVE] < negatives))


class Recalibration(Fit):
    """The slope of the regression with a free intercept, or its intercept with the slope held at 1."""

    def __init__(self, coefficient: int, tally: Tally, context: Context) -> None:
        self.tally, self._coefficient, self._context = tally, coefficient, context
        self._model = _on_line if coefficient == SLOPE else _shifted
        self._factor = context.negative_weight(*class_weights(tally)) + np.zeros(tally.n_groups)
        at_zero, at_one = certain_rows(tally)
        is_defined, start = has_both_classes(tally), np.zeros((tally.n_groups, 2))
        if coefficient == SLOPE:
            is_defined &= _classes_overlap(tally) & (at_zero[:, POSITIVE] + at_one[:, NEGATIVE] == 0)
        else:
            start[:, SLOPE] = 1
            # No intercept moves a certain score, so those must leave both classes something to be fitted to.
            is_defined &= at_one[:, NEGATIVE] * self._factor < tally.totals[:, POSITIVE] - at_one[:, POSITIVE]
            is_defined &= at_zero[:, POSITIVE] < (tally.totals - at_zero)[:, NEGATIVE] * self._factor
        if tally.entry_starts[-1] > _RUN**2 * tally.n_groups:
            rough = self._solved(_coarse(tally), start, is_defined)
            start = np.where(np.isnan(rough), start, rough)
        self._lines = self._solved(tally, start, is_defined)
        if coefficient == SLOPE:
            # A slope that turned the scores round would make the certain ones wrong.
            self._lines[(self._lines[:, SLOPE] <= 0) & (at_zero + at_one).any(axis=1)] = np.nan
        self.value = self._lines[:, coefficient]

    def _newton_step(self, tally: Tally, lines: Floats) -> tuple[Floats, Floats]:
        """Returns the score at some lines and the step from there, and keeps what the gradient is made from."""
        fitted_in = partial(self._model, order=tally.order, lines=tally.for_each_piece(lines))
        moments = partial(_moments, fitted_in=fitted_in, factors=tally.for_each_piece(self._factor))
        sums = tally.by_group(np.concatenate(tally.map(moments)))
        self._scores, (flat, mixed, steep) = sums[:, :2, :2], sums[:, 2].T
        if self._coefficient == SLOPE:
            self._inverse = np.array([[steep, -mixed], [-mixed, flat]]) / (flat * steep - mixed * mixed)
        else:
            self._inverse = np.array([[1, 0], [0, 0]])[..., None] / np.maximum(flat, 1e-250)
        score = self._scores.sum(axis=1)
        return score, np.einsum("ijg,gj->gi", self._inverse, score)

    def _solved(self, tally: Tally, lines: Floats, is_defined: Flags) -> Floats:
        """Finds each group's line, or NaN. Steps are held within a radius, which shrinks when one has gone too far."""
        last, radius = np.zeros_like(lines), np.full(len(lines), 2.0)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for _ in range(_MOST_STEPS):
                score, step = self._newton_step(tally, lines)
                radius = np.where((score * last).sum(axis=1) < 0, abs(last).max(axis=1) / 2, 1.5 * radius)
                length = abs(step).max(axis=1)
                is_moving = is_defined & (length > _LAST_STEP)
                last = step * np.where(is_moving, np.minimum(radius / length, 1), is_defined)[:, None]
                lines, radius = lines + last, np.maximum(radius, _LAST_STEP)
                if not is_moving.any():
                    break
        return np.where((is_defined & ~is_moving)[:, None], lines, np.nan)

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns a row's score times the inverse information, whose squares add up to the sandwich variance."""
        tally, order, model = self.tally, self.tally.order, self._model
        inverse = (self._inverse[self._coefficient] * factor).T
        # At a stated prevalence, the weight that a row gains is taken from the other rows of its class.
        centre = ratio(np.einsum("gcj,gj->gc", self._scores, inverse), tally.totals)
        centre = np.zeros_like(centre) if self._context.prevalence is None else centre
        lines, given = map(tally.for_each_piece, (self._lines, np.column_stack([inverse, self._factor, centre])))

        def gradient(block: Block) -> Floats:
            log_odds, fitted = model(block, order, lines)
            flat, steep, per_negative, *centres = block.for_each_entry(given).T
            leverage = flat if log_odds is None else flat + steep * log_odds
            found = np.empty(block.weights.shape)
            found[:, NEGATIVE] = fitted * leverage * -per_negative - centres[NEGATIVE]
            found[:, POSITIVE] = (1 - fitted) * leverage - centres[POSITIVE]
            return found

        return gradient


class ObservedToExpected(Fit):
    """The prevalence over the mean probability."""

    def __init__(self, tally: Tally, context: Context) -> None:
        self.tally = tally
        self._observed, self._expected = losses.mean_losses(tally, context, [losses.outcome, losses.forecast])
        self.value = ratio(self._observed.value, self._expected.value)

    def gradient(self, factor: Numbers = 1.0) -> OfBlock:
        """Returns the gradient of the quotient."""
        with np.errstate(invalid="ignore", over="ignore"):
            scales = ratio(factor, self._expected.value) * np.array([np.ones_like(self.value), self.value])
        # Past this, as when every probability is next to 0, a variance would overflow.
        scales[:, (scales > 1e100).any(axis=0)] = np.nan
        observed, expected = self._observed.gradient(scales[0]), self._expected.gradient(scales[1])
        return lambda block: observed(block) - expected(block)


def _on_certain_rows(tally: Tally, _: Context) -> Iterator[str]:
    at_zero, at_one = certain_rows(tally).sum(axis=1)
    if is_right := at_zero[NEGATIVE] + at_one[POSITIVE]:
        yield (
            f"Scores of exactly 0 or 1 that are right, {is_right / tally.totals.sum():.1%} of the rows, stay right "
            "under any recalibration, so they have no say in the calibration slope and intercept. Nothing is clipped."
        )


_metric = partial(
    Metric, better=None, least=-math.inf, most=math.inf, needs="probabilities", depends_on_prevalence=True
)

CALIBRATION_SLOPE = _metric(
    "calibration_slope",
    "Calibration slope",
    partial(Recalibration, SLOPE),
    remarks=_on_certain_rows,
    why_undefined="the scores are all alike, or those of the two classes do not overlap, or a score of exactly 0 or "
    "1 is wrong, which no slope can mend. If the scores were rounded, pass them with all their digits",
)
"""It is 1 for a calibrated model, and less for one whose probabilities are too extreme, as when it is overfitted."""

CALIBRATION_INTERCEPT = _metric(
    "calibration_intercept",
    "Calibration intercept",
    partial(Recalibration, INTERCEPT),
    remarks=_on_certain_rows,
    why_undefined="so many scores are exactly 0 or 1 that no shift of the others gives the prevalence. Pass "
    "probabilities with all their digits, and not predicted classes",
)
"""It is 0 for a calibrated model, and less for one whose probabilities are too high."""

OBSERVED_TO_EXPECTED = _metric(
    "observed_to_expected",
    "Observed over expected",
    ObservedToExpected,
    least=0.0,
    why_undefined="no row is positive and every probability is 0. Check the scores",
)
"""It is 1 for a calibrated model, and less for one whose probabilities are too high."""
