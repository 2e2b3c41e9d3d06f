"""What a reader should know about a chosen threshold: why it falls short of what was asked, or goes beyond it."""

import math
from collections.abc import Iterator

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting.ranking import Ranking
from rocsolid.errors import option
from rocsolid.inference.intervals import FEW
from rocsolid.measures.amounts import on_missing_amounts
from rocsolid.measures.cuts import threshold_of
from rocsolid.measures.fit import effective_sizes
from rocsolid.measures.metric import Context
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.rules import MaxFpr, MinRecall, Rule, Top
from rocsolid.measures.steps import Step, step_past


def _too_few(ranking: Ranking, side: int, rate: float) -> Iterator[str]:
    """Remarks on a class that is too small to place a threshold at this rate of errors."""
    size = float(effective_sizes(ranking.tally)[0, side])
    if 0 < rate < 1 and rate * size * SLACK < FEW:
        noun, name = ("negatives", "an FPR") if side == NEGATIVE else ("positives", "a miss rate")
        allowed = math.floor(rate * size * SLACK)
        sample = f"The sample has {size:,.0f} {noun}{' in effect' * ranking.is_weighted}"
        finding = (
            f"so {name} of {rate:.6g} rests on only {allowed} of them"
            if allowed
            else f"too few for {name} of {rate:.6g}"
        )
        yield f"{sample}, {finding}. A steady threshold takes {np.ceil(FEW / rate / SLACK):,.0f} or more."


def _tie(ranking: Ranking, step: Step, outcome: str) -> str:
    negatives, positives = (f"{ranking.amount(weight):,.12g}" for weight in (step.end - step.start)[0])
    score = threshold_of(ranking.tally.order, int(step.key[0]))
    where = f"at the score {score}" if ranking.error_bound is None else f"in the bin that ends at {score}"
    size = f"positives: {positives}, negatives: {negatives}{', by weight' * ranking.is_weighted}"
    return f"A tie {where} ({size}) cannot be split, so {outcome}."


def _blocking_tie(ranking: Ranking, per_tp: float, most: float, outcome: str) -> Iterator[str]:
    """Remarks on a tie that would partly fit within `per_tp * tp + fp <= most`, and would then change the outcome."""
    step = step_past(ranking.tally, per_tp, 1.0, most * SLACK)
    (fp, tp), (negatives, positives) = step.start[0], (step.end - step.start)[0]
    is_tie = min(negatives, positives) > 0 or (per_tp * (negatives + positives) > 1 and not ranking.is_weighted)
    room = most - per_tp * tp - fp
    has_room = not per_tp or (room > most * (SLACK - 1) if ranking.is_weighted else room * SLACK >= per_tp)
    if is_tie and has_room:
        yield _tie(ranking, step, outcome)


def _overshooting_tie(ranking: Ranking, least: float) -> Iterator[str]:
    """Remarks on a tie that takes the recall further than `least` true positives need."""
    step = step_past(ranking.tally, 1.0, 0.0, least / SLACK)
    fp, tp = step.end[0]
    has_spare = fp > step.start[0, NEGATIVE] if ranking.is_weighted else (tp - 1) * SLACK >= least
    if least > 0 and tp > least * SLACK and has_spare:
        yield _tie(ranking, step, "the recall is above the one asked for")


def _on_rows(ranking: Ranking) -> list[str]:
    remark = "The scores were binned. These counts are exact, but a threshold inside a bin might do a little better."
    return [*[remark] * (ranking.error_bound is not None), *on_missing_amounts(ranking)]


def on_constraint(ranking: Ranking, rule: Rule, threshold: float | None) -> tuple[str, ...]:
    """Returns the remarks on the threshold that a constraint chose."""
    negatives, positives = ranking.tally.totals[0]
    found: list[str] = []
    if threshold is None and not isinstance(rule, MinRecall | Top):
        found.append("No threshold within the constraint flags a positive, so the answer is to flag nothing.")
    match rule:
        case MaxFpr(fpr=fpr):
            found += _too_few(ranking, NEGATIVE, fpr)
            found += _blocking_tie(ranking, 0.0, fpr * negatives, "the recall stays below what that FPR could give")
        case MinRecall(limit=recall):
            found += _too_few(ranking, POSITIVE, 1 - recall)
            found += _overshooting_tie(ranking, recall * positives)
        case Top() if rule.is_share and ranking.prevalence is not None:
            found += rule.remarks(ranking.tally, Context.of(ranking))
        case Top(limit=limit):
            most = float(np.ravel(rule.bound(ranking.tally, Context.of(ranking)))[0]) * (positives + negatives)
            found += _blocking_tie(ranking, 1.0, most, "less is flagged than there is room for")
            if 0 < limit < 1 and not (rule.is_share or ranking.is_weighted):
                found.append(f"{option('top', limit)} is a number of rows, not a share. A share is written as 10%.")
    return (*found, *_on_rows(ranking))


def on_best(ranking: Ranking, threshold: float | None) -> tuple[str, ...]:
    """Returns the remarks on the threshold that is best by a criterion."""
    return (*["No threshold does better than flagging nothing."] * (threshold is None), *_on_rows(ranking))
