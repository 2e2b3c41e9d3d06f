"""The step of the ROC curve that passes a level, for many levels and groups in one reading of the blocks concerned."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints, Numbers
from rocsolid.counting.running import flagged_in, whole_curve
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.fit import ratio
from rocsolid.measures.rounding import SLACK

_NO_LEVEL = np.zeros(1)


class Step(NamedTuple):
    """One entry for each level and group, with the sums flagged before it and with it. Their last axis is the class."""

    key: Ints
    start: Floats
    end: Floats

    def part_below(self, per_tp: Numbers, per_fp: Numbers, level: Numbers) -> Floats:
        """Returns the share of a straight step that comes before `per_tp * tp + per_fp * fp` reaches `level`."""
        at_start, at_end = _height(self.start, per_tp, per_fp), _height(self.end, per_tp, per_fp)
        return np.minimum(np.fmax(ratio(level - at_start, at_end - at_start), 0), 1)

    def at(self, part: Floats) -> Floats:
        """Returns the sums flagged after this much of the step."""
        return self.start + part[..., None] * (self.end - self.start)


def _height(flagged: Floats, per_tp: Numbers, per_fp: Numbers) -> Floats:
    height: Floats = per_tp * flagged[..., POSITIVE] + per_fp * flagged[..., NEGATIVE]
    return height


def _first_past(heights: Floats, starts: Ints, runs: Ints, levels: Floats, is_one_curve: bool) -> Ints:
    """Finds the first of the rising heights in each level's run that exceeds the level, or else the last."""
    if is_one_curve:
        found = heights.searchsorted(levels, "right")
    else:
        # Complex numbers are in order of their real part first, so one search serves all runs.
        found = (np.repeat(np.arange(len(starts) - 1), np.diff(starts)) + 1j * heights).searchsorted(
            runs + 1j * levels, "right"
        )
    return np.minimum(np.maximum(found, starts[runs]), starts[runs + 1] - 1)


def _steps_in(
    block: Block, pieces: Ints, levels: Floats, factors: Floats, above: Floats, ends: Floats
) -> tuple[Ints, Floats, Floats]:
    """Returns the steps of the levels whose pieces, which come in order, lie in this block."""
    own, is_one_curve = slice(*pieces.searchsorted([block.pieces.start, block.pieces.stop])), len(factors) == 1
    flagged = flagged_in(block, above[:, :2], ends[:, :2])
    if above.shape[1] > 2:
        flagged = np.hstack([flagged, flagged_in(block._replace(weights=block.squares), above[:, 2:], ends[:, 2:])])
    heights = _height(flagged, *(factors if is_one_curve else block.for_each_entry(factors)).T)
    runs = pieces[own] - block.first_piece
    entries = _first_past(heights, block.starts, runs, levels[own], is_one_curve)
    start = np.where((entries == block.starts[runs])[:, None], above.take(pieces[own], 0), flagged[entries - 1])
    return block.keys[entries], start, flagged[entries]


def step_past(tally: Tally, per_tp: Numbers, per_fp: Numbers, level: Numbers, *, squares: bool = False) -> Step:
    """Returns the step on which `per_tp * tp + per_fp * fp` first exceeds `level`. The factors are not negative.

    Each is a number or one for each group, and `level` may have more axes before that of the groups. Where it is never
    exceeded, the step starts and ends at the end of the curve. `squares` adds two columns for the squared weights.
    """
    if not squares and (found := whole_curve(tally)):
        keys, flagged = found
        passed = _height(flagged[1:], per_tp, per_fp).searchsorted(level + _NO_LEVEL, "right")
        # `take` would copy the whole table, which lies by column.
        return Step(keys.take(passed, mode="clip"), flagged[passed], flagged[np.minimum(passed + 1, len(keys))])
    above, ends, is_one_curve = tally.above, tally.ends, tally.n_groups == 1
    if squares:
        before = tally.before(tally.pieces.squares)
        above, ends = np.hstack([above, before]), np.hstack([ends, before + tally.pieces.squares])
    level = level + np.zeros(tally.n_groups)
    factors, levels = tally.table_of((per_tp, per_fp)), level.ravel()
    groups = np.arange(len(levels)) % tally.n_groups
    pieces = _first_past(_height(ends, *factors.T), tally.group_starts, groups, levels, is_one_curve)
    order = pieces.argsort(kind="stable")
    read = partial(_steps_in, pieces=pieces[order], levels=levels[order], above=above, ends=ends)
    blocks = tally.blocks_of(np.bincount(pieces).nonzero()[0])
    parts = tally.map(partial(read, factors=factors[:1] if is_one_curve else factors), blocks)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    places = places.reshape(level.shape)
    key, start, end = (np.concatenate(found).take(places, axis=0) for found in zip(*parts, strict=True))
    return Step(key, np.where((_height(end, per_tp, per_fp) > level)[..., None], start, end), end)


def step_past_fpr(tally: Tally, fpr: Numbers, *, squares: bool = False) -> Step:
    """Finds the step that first exceeds a false positive rate, and so starts at the last threshold within it."""
    return step_past(tally, 0.0, 1.0, fpr * tally.totals[:, NEGATIVE] * SLACK, squares=squares)


def flagged_shares(tally: Tally, fpr: Floats, lean: Numbers = 0.0, *, squares: bool = False) -> Floats:
    """Returns the flagged share of each class's weight, and of its `squares`, at each FPR of a tally of one group.

    Ties are straight lines, unless `lean` is -1 for the start of each or 1 for its end.
    """
    step = step_past_fpr(tally, fpr, squares=squares)
    part = step.part_below(0.0, 1.0, fpr * tally.totals[:, NEGATIVE] * SLACK) + lean
    totals = np.hstack([tally.totals, tally.squares]) if squares else tally.totals
    return np.minimum(step.at(np.minimum(np.maximum(part, 0), 1)) / totals, 1)


def heights(tally: Tally, fpr: Floats, lean: Numbers = 0.0) -> Floats:
    """Returns the recall at each FPR."""
    return flagged_shares(tally, fpr, lean)[..., POSITIVE]
