"""Where a constraint would have put the threshold, had the population been any of the plausible ones."""

import numpy as np

from rocsolid.arrays import Flags, Floats
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import FN, FP, FPR, PREVALENCE, RECALL, TN, TP, cells_of
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.rules import Constraint, MinPrecision, MinRecall
from rocsolid.thresholds.neighbourhood import Runs, cells_by_run
from rocsolid.thresholds.noise import CORNERS, Noise


def chosen_again(noise: Noise, runs: Runs, constraint: Constraint, bound: float, least_recall: float | None) -> Floats:
    """The cells that a constraint picks on the curve of each plausible population, which is a column.

    Within an FPR, `least_recall` is the lower end of the recall's own interval, if it has one.
    """
    is_strictest, context = isinstance(constraint, MinRecall), constraint.rate_context(Context(noise.prevalence))
    is_floor = isinstance(constraint, MinRecall | MinPrecision)
    # The thresholds are in order of preference, so each curve's pick is the first that holds.
    preferred = slice(None, None, 1 if is_strictest else -1)
    cells, squares = (cells_by_run(sums)[:, preferred] for sums in (runs.weights, runs.squares))

    def curves(directions: Floats, thresholds: slice) -> tuple[Floats, Flags]:
        of_weights = None if noise.outcomes.squares is None else squares[:, thresholds]
        moved = noise.plausible(directions, cells[:, thresholds], of_weights)
        rate = constraint.rate.of(moved, context)
        return moved, rate * (
            SLACK if bound < 1 or not is_strictest else 1
        ) >= bound if is_floor else rate <= bound * SLACK

    # Only the thresholds from the first that holds in some corner to the first that holds in all can be picked.
    _, holds = curves(CORNERS, slice(None))
    always = holds.all(axis=0)
    moved, holds = curves(noise.directions, slice(holds.any(0).argmax(), always.argmax() + 1 if always.any() else None))
    picked: Floats = moved[:, np.arange(len(holds)), holds.argmax(axis=1)]
    # Where no point will do, the choice is to flag everything or nothing.
    into, out_of = ([FP, TP], [TN, FN]) if is_strictest else ([TN, FN], [FP, TP])
    rest = picked[out_of] * ~holds.any(axis=1)
    picked[into] += rest
    picked[out_of] -= rest
    return picked if least_recall is None else _agreeing(picked, least_recall)


def _agreeing(cells: Floats, least_recall: float) -> Floats:
    """The picks within an FPR, made to agree with the recall's own interval: none lies below it, and 0 is reached.

    Where few negatives fit within that FPR, the two methods would otherwise part widely.
    """
    tpr, fpr = RECALL(cells), FPR(cells)
    is_moved = tpr < least_recall if least_recall else (tpr == tpr.min()) & (tpr > 0)
    moved = cells_of(least_recall, fpr.max(), *PREVALENCE.sides(cells))
    return np.where(is_moved, moved, cells)
