"""The curve of true and false positives against the threshold, whole or at chosen points."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Floats, Ints, Numbers
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY
from rocsolid.counting.running import flagged_in, whole_curve
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.rounding import ROUNDING

Objective: TypeAlias = Callable[..., Numbers]
"""An elementwise function of `tp`, `fp` and any parameters, on a scale of about 1."""

_ONE_RUN = np.arange(2)


class Point(NamedTuple):
    """The counts in each group on flagging every entry up to a key. Both are 0 for flagging nothing."""

    tp: Floats
    fp: Floats
    key: Ints


class Curve(NamedTuple):
    """The distinct scores of a tally of one group, and the counts on flagging nothing and then down to each."""

    scores: Array
    tp: Floats
    fp: Floats


def along_curve(tally: Tally, columns_of: Callable[[Array, Floats, Floats], Sequence[Array]]) -> list[Array]:
    """Returns the columns that an elementwise function makes of `scores`, `tp` and `fp`, after a first row of 0."""
    order, above, ends = tally.order, tally.above, tally.ends

    def of_block(block: Block) -> Sequence[Array]:
        flagged = flagged_in(block, above, ends)
        return columns_of(order.scores(block.keys), flagged[:, POSITIVE], flagged[:, NEGATIVE])

    return tally.tables(of_block, spare_rows=1)


def curve(tally: Tally) -> Curve:
    """Returns every point of the curve of a tally of one group."""
    scores, tp, fp = along_curve(tally, lambda *columns: columns)
    return Curve(scores[1:], tp, fp)


def at_key(tally: Tally, key: int) -> Floats:
    """Sums the weight of each group and class over the entries up to a key, which may lie outside int64."""
    flagged = np.zeros((tally.n_groups, 2))
    if key < FIRST_KEY:
        return flagged
    key, above, ends, firsts = min(key, LAST_KEY), tally.above, tally.ends, tally.group_starts[:-1]
    n_begun = np.add.reduceat(tally.pieces.first_key <= key, firsts)
    last_pieces, of_pieces = (firsts + n_begun - 1)[n_begun > 0], np.empty_like(ends)

    def read(block: Block) -> tuple[slice, Floats]:
        last_entries = block.starts[:-1] + np.add.reduceat(block.keys <= key, block.starts[:-1]) - 1
        return block.pieces, flagged_in(block, above, ends)[last_entries]

    for pieces, found in tally.map(read, tally.blocks_of(last_pieces)):
        of_pieces[pieces] = found
    flagged[n_begun > 0] = of_pieces[last_pieces]
    return flagged


def _first_largest(values: Floats, starts: Ints) -> Ints:
    """Where each run first takes its largest value, but for rounding."""
    if len(starts) == 2:
        top = values.argmax()
        return np.array([(values[: top + 1] >= values[top] - ROUNDING).argmax()])
    is_largest = values >= np.repeat(np.maximum.reduceat(values, starts[:-1]) - ROUNDING, np.diff(starts))
    found = np.flatnonzero(is_largest)
    return found[np.searchsorted(found, starts[:-1])]


def _rate(objective: Objective, flagged: Floats, *parameters: Numbers) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = objective(flagged[:, POSITIVE], flagged[:, NEGATIVE], *parameters)
    return np.asarray(np.fmax(values, -np.inf) if np.count_nonzero(np.isnan(values)) else values)


def _of_entries(block: Block, given: Floats) -> Floats:
    """Returns the parameters of a block's entries: a single row where its pieces share them."""
    own = given[block.pieces]
    return own[:1] if (own == own[0]).all() else block.for_each_entry(given)


def _peaks(
    block: Block, objective: Objective, given: Floats, above: Floats, ends: Floats
) -> tuple[slice, Floats, Ints]:
    """Finds the counts and the key of each piece's first entry at which the objective is largest."""
    flagged = flagged_in(block, above, ends)
    best = _first_largest(_rate(objective, flagged, *_of_entries(block, given).T), block.starts)
    return block.pieces, flagged[best], block.keys[best]


def _search(tally: Tally, objective: Objective, given: Floats, candidates: Ints) -> tuple[Floats, Ints]:
    """Finds the peak of each group, looking only at some pieces."""
    flagged, keys = np.empty_like(tally.ends), np.empty_like(tally.pieces.first_key)
    read = partial(_peaks, objective=objective, given=given, above=tally.above, ends=tally.ends)
    for pieces, *found in tally.map(read, tally.blocks_of(candidates)):
        flagged[pieces], keys[pieces] = found
    starts = np.searchsorted(candidates, tally.group_starts)
    best = candidates[_first_largest(_rate(objective, flagged[candidates], *given[candidates].T), starts)]
    return flagged[best], keys[best]


def peak(tally: Tally, objective: Objective, *parameters: Numbers) -> Point:
    """Returns the first point at which an objective is largest, flagging nothing included. NaN counts as the least.

    More `tp` or less `fp` must never lower the objective. So the top left corner of a piece bounds all of it, and few
    blocks are read. Each parameter is a number, or one for each group.
    """
    if found := whole_curve(tally):
        keys, flagged = found
        best = _first_largest(_rate(objective, flagged, *parameters), _ONE_RUN)
        return Point(flagged[:, POSITIVE][best], flagged[:, NEGATIVE][best], keys.take(best - 1, mode="clip"))
    given, ends = tally.table_of(parameters), tally.ends
    at_ends = _rate(objective, ends, *given.T)
    reached = np.maximum.reduceat(at_ends, tally.group_starts[:-1])
    corners = np.column_stack([tally.above[:, NEGATIVE], ends[:, POSITIVE]])
    bound = np.maximum(_rate(objective, corners, *given.T), at_ends)
    flagged, keys = _search(tally, objective, given, np.flatnonzero(bound >= tally.for_each_piece(reached) - ROUNDING))
    of_groups = given[tally.group_starts[:-1]]
    of_nothing = _rate(objective, np.zeros_like(flagged), *of_groups.T)
    flagged[of_nothing >= _rate(objective, flagged, *of_groups.T) - ROUNDING] = 0
    return Point(flagged[:, POSITIVE], flagged[:, NEGATIVE], keys)
