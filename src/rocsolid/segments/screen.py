"""Screens every segment of one or two conditions by its rows' influences, without fitting the metric on any of them."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric
from rocsolid.runtime import threads
from rocsolid.segments.conditions import Conditions

LEAST_ROWS = 10
"""A segment, and the rest too, must be worth this many rows of each class that the metric compares."""


class Candidate(NamedTuple):
    """A segment, as one or two columns and a condition on each."""

    conditions: tuple[tuple[int, int], ...]
    """The number of each column, and of its condition."""
    share: float
    """Its part of the search's chance of a false finding."""
    statistic: float
    """By how many standard errors it is worse than the rest, to first order."""

    @property
    def merit(self) -> float:
        """The logarithm of its share over its p-value, up to a constant. A simpler segment has a larger share."""
        return self.statistic**2 / 2 + float(np.log(self.share))


class Screen:
    """The sums of influence at each level of each column and pair of columns, over the rows that are left."""

    def __init__(self, ranking: Ranking, metric: Metric, fit: Fit, columns: Sequence[Conditions]) -> None:
        sample = ranking.require_sample("A search")
        self._columns, singles = columns, [(at,) for at in range(len(columns))]
        self._sets: list[tuple[int, ...]] = [*singles, *combinations(range(len(columns)), 2)]
        # A segment's class mix changes only a metric that depends on the prevalence.
        by_class, rows = not metric.depends_on_prevalence, sample.rows
        self._strata = (sample.is_positive & by_class).astype(np.uint8)
        mass = np.ones(len(sample.scores)) if rows.mass is None else rows.mass
        squares = mass if rows.mass is None else rows.squares
        # One row of infinite loss would leave nothing else to be seen.
        loss = np.nan_to_num(-metric.sign * fit.gradient_by_row(ranking), posinf=0, neginf=0)
        totals = np.bincount(self._strata, mass, 2)
        loss -= np.nan_to_num(ratio(np.bincount(self._strata, mass * loss, 2), totals))[self._strata]
        loss *= totals[self._strata]
        spread = ratio(np.bincount(self._strata, squares * loss**2, 2), np.bincount(self._strata, squares, 2))
        self._spread, self._matters = spread[spread > 0], spread > 0
        sizes = ratio(totals**2, np.bincount(self._strata, squares, 2))
        self.has_enough_rows = bool((sizes[self._matters] >= 2 * LEAST_ROWS).all())
        self._terms = [mass * loss, rows.mass, *[squares] * (rows.weight is not None)]
        self._tables = self._summed(slice(None))

    @property
    def n_segments(self) -> int:
        """The number of segments that are screened."""
        return sum(int(np.prod([len(self._columns[at].texts) for at in own])) for own in self._sets)

    def _summed(self, rows: slice | Ints) -> list[Floats]:
        """Returns a table for each set of columns, by term, stratum and the level in each column."""
        strata, terms = self._strata[rows], [None if term is None else term[rows] for term in self._terms]
        levels = [column.levels[rows] for column in self._columns]

        def table(own: tuple[int, ...]) -> Floats:
            shape, cells = [2, *(self._columns[at].holds.shape[1] for at in own)], strata.astype(np.uint16)
            for at, size in zip(own, shape[1:], strict=True):
                cells *= size
                cells += levels[at]
            places = cells.astype(np.intp)
            sums = [np.bincount(places, term, int(np.prod(shape))) for term in terms]
            return np.array(sums, np.float64).reshape(-1, *shape)[:, self._matters]

        return list(threads.parallel_map(table, self._sets))

    def remove(self, rows: Flags) -> None:
        """Takes some rows that are left out of the sums."""
        for table, removed in zip(self._tables, self._summed(np.flatnonzero(rows)), strict=True):
            table -= removed

    def candidates(self) -> list[Candidate]:
        """Returns the best segment of each column and pair of columns that has one worse than the rest, best first."""
        found = (self._best(own, table) for own, table in zip(self._sets, self._tables, strict=True))
        return sorted(filter(None, found), key=lambda candidate: -candidate.merit)

    def parts_of(self, pair: Candidate) -> list[Candidate]:
        """Returns each condition of a pair as a segment of its own, with no statistic. A single condition has none."""
        return [
            Candidate(((column, condition),), self._columns[column].shares[condition] * self._share_of_set(1), np.nan)
            for column, condition in pair.conditions
            if len(pair.conditions) > 1
        ]

    def _best(self, own: tuple[int, ...], table: Floats) -> Candidate | None:
        first, *second = (self._columns[at] for at in own)
        table = table if second else table[..., None]
        inside, shares = first.holds @ table, first.shares[:, None]
        if second:
            inside, shares = inside @ second[0].holds.T, shares * second[0].shares
        outside = table.sum(axis=(2, 3), keepdims=True) - inside
        with np.errstate(divide="ignore", invalid="ignore"):
            gap = (inside[0] / inside[1] - outside[0] / outside[1]).sum(axis=0)
            sizes = [sums[1] ** 2 / sums[-1] for sums in (inside, outside)]
            statistic = gap / np.sqrt(np.tensordot(self._spread, 1 / sizes[0] + 1 / sizes[1], 1))
        is_eligible = (statistic > 0) & (np.minimum(*sizes) >= LEAST_ROWS).all(axis=0)
        if not is_eligible.any():
            return None
        shares = shares * self._share_of_set(len(own))
        best = np.unravel_index(
            np.where(is_eligible, statistic**2 / 2 + np.log(shares), -np.inf).argmax(), shares.shape
        )
        return Candidate(tuple(zip(own, map(int, best), strict=False)), float(shares[best]), float(statistic[best]))

    def _share_of_set(self, size: int) -> float:
        """Single columns and pairs each have half of the chance of a false finding, which their sets share equally."""
        return 1 / math.comb(len(self._columns), size) / min(len(self._columns), 2)
