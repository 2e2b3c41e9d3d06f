"""The conditions that a search for weak segments may put on one column, such as `country = BR` or `age >= 65`."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Array, Flags, Floats
from rocsolid.display.keys import segment_name
from rocsolid.inputs.columns import Column
from rocsolid.inputs.key_columns import key_series
from rocsolid.segments.bins import Axis

MOST_CATEGORIES = 100
"""The search takes only this many of a column's categories, those with the most rows."""
# Numbers are cut near every twentieth of their rows, which is judged from about so many of them.
_N_RANGES, _SAMPLED = 20, 20_000
# The part of a column's chance of a false finding that goes to ranges with two ends, so that one end is preferred.
_TWO_ENDED = 0.2


class Conditions(NamedTuple):
    """A column whose rows are each at one of a few levels, and the sets of levels that a segment may be made of."""

    name: str
    levels: Array
    """The level of each row, from 0."""
    holds: Flags
    """For each condition and level, whether the condition holds there."""
    texts: list[str]
    shares: Floats
    """Each condition's part of the column's chance of a false finding."""
    is_cut_short: bool = False
    """Whether the column has more categories than are searched."""

    @classmethod
    def of(cls, name: str, column: Column, has_value: Flags | None) -> "Conditions":
        """Lists the conditions on a column that holds the values of the rows that have one."""
        sampled = column.with_values(column.values[:: max(len(column.values) // _SAMPLED, 1)])
        # A sample spares a long column of categories from being converted.
        axis = Axis.of(key_series(sampled)) and Axis.of(key_series(column))
        found = _categories(name, column) if axis is None else _ranges(name, axis)
        return found if has_value is None else found._with_missing(has_value)

    def rows(self, condition: int) -> Flags:
        """Flags the rows in which a condition holds."""
        return np.asarray(self.holds[condition][self.levels])

    def _with_missing(self, has_value: Flags) -> "Conditions":
        """Gives the rows without a value a level and a condition of their own."""
        n_levels, n_conditions = self.holds.shape[1], len(self.texts)
        levels, holds = np.full(len(has_value), n_levels, np.uint8), np.pad(self.holds, (0, 1))
        levels[has_value], holds[-1, -1] = self.levels, True
        shares = np.append(self.shares * n_conditions, 1) / (n_conditions + 1)
        return self._replace(levels=levels, holds=holds, texts=[*self.texts, f"{self.name} is missing"], shares=shares)


def _categories(name: str, column: Column) -> Conditions:
    """Makes a condition of each common value."""
    ids, values = column.ids()
    common = np.argsort(-np.bincount(ids), kind="stable")[:MOST_CATEGORIES]
    levels = np.full(len(values), len(common), np.uint8)
    levels[common] = np.arange(len(common))
    keys = key_series(column.with_values(values[common]))
    texts = [f"{name} = {segment_name(key)}" for key in keys]
    holds, shares = np.eye(len(common), len(common) + 1, dtype=np.bool_), np.full(len(common), 1 / len(common))
    return Conditions(name, levels[ids], holds, texts, shares, len(values) > len(common))


def _ranges(name: str, axis: Axis) -> Conditions:
    """Makes a condition of each side of each edge, and of the ranges between some edges."""
    values = axis.values
    sampled = np.sort(values if len(values) <= 2 * _SAMPLED else np.random.default_rng(0).choice(values, _SAMPLED))
    distinct = np.unique(sampled)
    is_exact = len(distinct) <= _N_RANGES and bool(np.isin(values, distinct).all())
    edges = distinct[1:]
    if not is_exact:
        # An edge may lie anywhere within half a twentieth of its place, and so is a round number.
        bounds = np.unique(sampled[((np.arange(_N_RANGES) + 0.5) / _N_RANGES * len(sampled)).astype(np.int64)])
        edges = np.array([axis.edge_between(*pair) for pair in pairwise(bounds)], values.dtype)
    levels = np.zeros(len(values), np.uint8)
    for edge in edges:
        levels += values >= edge
    n_levels = len(edges) + 1
    one_ended = [span for at in range(1, n_levels) for span in ((0, at), (at, n_levels))]
    two_ended = list(combinations(range(1, n_levels, 1 if is_exact else 2), 2))
    spans = np.array([*one_ended, *two_ended], np.int64).reshape(-1, 2)
    shares = np.repeat([1 - _TWO_ENDED, _TWO_ENDED], [len(one_ended), len(two_ended)])
    shares /= np.repeat([len(one_ended), len(two_ended)], [len(one_ended), len(two_ended)])
    ends = list(map(axis.written, edges))

    def text(start: int, stop: int) -> str:
        if is_exact and stop - start == 1:
            return f"{name} = {axis.written(distinct[start])}"
        if stop == n_levels:
            return f"{name} >= {ends[start - 1]}"
        return f"{name} < {ends[stop - 1]}" if start == 0 else f"{ends[start - 1]} <= {name} < {ends[stop - 1]}"

    holds = (spans[:, :1] <= np.arange(n_levels)) & (np.arange(n_levels) < spans[:, 1:])
    return Conditions(name, levels, holds, [text(*span) for span in spans], shares)
