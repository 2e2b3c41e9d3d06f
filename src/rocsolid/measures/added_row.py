"""The row that an interval allows for: how heavy it is, where it falls, and so how far it pulls a metric.

These are steps 1 to 3 of the default interval in docs/methods.md.
"""

from weakref import WeakKeyDictionary

import numpy as np

from rocsolid.arrays import POSITIVE, SIDES, Floats, Numbers
from rocsolid.counting import pulls
from rocsolid.counting.meetings import class_ratio
from rocsolid.counting.tally import Tally

AT_EXTREME = 1 / 8
"""The chance that the added row takes the most extreme score."""

# A gradient of less than this, over the weight of all rows, is 0 but for rounding.
_NOISE = 1e-9


_KNOWN: WeakKeyDictionary[Tally, Floats] = WeakKeyDictionary()


def row_weights(tally: Tally) -> Floats:
    """Returns what `pulls.sum_pulls` takes as `added`, for each group. It is found once for all metrics.

    A row weighs at least as much as a typical row of its class. Where the other class's rows are heavy, so is it.
    """
    if (added := _KNOWN.get(tally)) is None:
        added, totals = np.zeros((tally.n_groups, 2, 3)), tally.totals
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            typical = tally.squares / totals
            added[..., 0] = np.where(totals > 0, typical, typical[:, ::-1])
            added[..., 2] = _NOISE / (totals[:, :1] + totals[:, 1:])
            if (typical * tally.rows > totals * (1 + _NOISE)).any():
                added[..., 1] = class_ratio(tally)[:, None] ** SIDES.T
        _KNOWN[tally] = added
    return added


def set_row_weights(tally: Tally, added: Floats) -> None:
    """Gives a tally that only sums up another the `row_weights` of that one."""
    _KNOWN[tally] = added


def sums_by_group(tally: Tally, of_pieces: Floats) -> Floats:
    """Joins the sums of `pulls.sum_pulls` within each group."""
    sums = tally.by_group(of_pieces)
    if sums is not of_pieces:
        sums[..., -2], sums[..., -1] = (
            of_pieces[tally.group_starts[:-1], :, -2],
            of_pieces[tally.group_starts[1:] - 1, :, -1],
        )
    return sums


# An infinite loss has no gradient, and gets NaN.
@np.errstate(invalid="ignore")
def moments(sums: Floats, added: Floats) -> Floats:
    """Returns the mean and the mean square of the added row's pull, and then those of an ordinary row's.

    An ordinary row never takes the extreme score by choice. The other axes are the class, the end and the group.
    """
    sums, (least, _, noise) = np.ascontiguousarray(sums.transpose(1, 2, 0)), np.ascontiguousarray(added.T)[:, :, None]
    at_ends, weight = sums[:, pulls.AT_ENDS], sums[:, pulls.WEIGHT]
    extreme = np.maximum(SIDES * at_ends[:, :1], SIDES * at_ends[:, 1:])
    extreme *= least * (extreme > noise)
    ordinary = np.array([extreme, extreme * extreme])
    for moment, column in zip(ordinary, (pulls.PULL, pulls.SQUARED_PULL), strict=True):
        np.divide(sums[:, column], weight, out=moment, where=weight > 0)
    return mixed(extreme, ordinary)


def mixed(extreme: Floats, ordinary: Floats) -> Floats:
    """Returns the four `moments`, given the pull at the extreme score and the two moments of an ordinary row's."""
    added = AT_EXTREME * np.array([extreme, extreme * extreme]) + (1 - AT_EXTREME) * ordinary
    return np.concatenate([added, ordinary])


def scaled(found: Floats, factor: Numbers, of_ordinary: Numbers) -> Floats:
    """Returns some `moments` for rows that pull so many times as far."""
    return np.array([found[0] * factor, found[1] * factor**2, found[2] * of_ordinary, found[3] * of_ordinary**2])


def beyond_all(tally: Tally, found: Floats, room: Floats) -> Floats:
    """Raises the `moments` of a positive to those that it has for ranking before all rows, or after all of them.

    Such a row takes a metric of ranks its share of the `room` to each bound. The gradient at the extreme entries falls
    short of that where they are large ties, or hold heavy negatives. A yes/no test has no score beyond its two.
    """
    has_more = np.diff(tally.entry_starts[tally.group_starts]) != 2
    extreme, raised = room * (has_more * tally.squares[:, POSITIVE] / tally.totals[:, POSITIVE] ** 2), found.copy()
    raised[:2, POSITIVE] = np.maximum(found[:2, POSITIVE], AT_EXTREME * np.array([extreme, extreme * extreme]))
    return raised
