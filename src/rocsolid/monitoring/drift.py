"""Measures how the scores of both classes together are distributed in each group, against a reference."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Flags, Floats, Ints
from rocsolid.counting.keys import FIRST_KEY, LAST_KEY, Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block
from rocsolid.measures.fit import ratio
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.rules import rule_of
from rocsolid.measures.steps import step_past
from rocsolid.monitoring.alerts import Alerts
from rocsolid.monitoring.history import History

_DECILES = np.arange(1, 10) / 10
# The shares of rows beyond the reference's first decile, its median and its last decile are tested for drift.
_TESTED = np.array([0.1, 0.5, 0.9])
_SHARE = rate_at("flagged_share", rule_of("threshold", None))._replace(better=None)


def _of_both_classes(per_negative: float, weights: Floats) -> Floats:
    return weights[:, POSITIVE] + per_negative * weights[:, NEGATIVE]


def _cells(block: Block, cuts: Ints, per_negative: float) -> tuple[Ints, Floats]:
    """Returns, for each entry, the number of cuts before its key, and its weight."""
    return np.searchsorted(cuts, block.keys), _of_both_classes(per_negative, block.weights)


def _pooled_weights(block: Block, cuts: Ints, per_negative: float, is_pooled: Flags) -> Floats:
    cells, weights = _cells(block, cuts, per_negative)
    return np.asarray(np.bincount(cells, weights * block.for_each_entry(is_pooled), len(cuts) + 1), np.float64)


def _deciles(ranking: Ranking, pooled: Flags) -> Ints:
    """Finds the keys that first flag a tenth, two tenths and so on of some groups together, one byte in each pass."""
    tally = ranking.tally
    is_pooled = tally.for_each_piece(pooled)
    blocks = tally.blocks_of(np.flatnonzero(is_pooled))
    found = np.full(len(_DECILES), FIRST_KEY)
    for shift in range(56, -1, -8):
        cuts = (np.unique(found)[:, None] + (np.arange(256) << shift) + ((1 << shift) - 1)).ravel()
        count = partial(_pooled_weights, cuts=cuts, per_negative=ranking.per_negative, is_pooled=is_pooled)
        flagged = np.cumsum(np.sum(tally.map(count, blocks), axis=0))
        found = cuts[np.searchsorted(flagged * SLACK, _DECILES * flagged[-1])] - ((1 << shift) - 1)
    return np.unique(found)


def _weights_between(ranking: Ranking, cuts: Ints) -> Floats:
    """Returns each group's weight down to the first cut, from there to the second, and so on to the end."""
    per_negative = ranking.per_negative  # The work may be sent to other machines, and the ranking cannot be.

    def count(block: Block) -> Floats:
        cells, weights = _cells(block, cuts, per_negative)
        n_pieces, width = len(block.starts) - 1, len(cuts) + 1
        cells += np.repeat(np.arange(n_pieces) * width, np.diff(block.starts))
        return np.asarray(np.bincount(cells, weights, n_pieces * width), np.float64).reshape(n_pieces, width)

    return ranking.tally.by_group(np.concatenate(ranking.tally.map(count)))


def _smoothed_shares(weights: Floats, rows: Floats) -> Floats:
    """Returns the share of each bin after adding half a row to it, so that no logarithm of a share is infinite."""
    rows = rows[..., None]
    shares: Floats = (weights / weights.sum(axis=-1, keepdims=True) * rows + 0.5) / (rows + weights.shape[-1] / 2)
    return shares


def _translated(keys: Ints, order: Order, other: Order) -> Ints:
    """Turns the keys of one type of score into the keys that flag the same scores in another."""
    return np.array([min(max(other.last_flagged(score), FIRST_KEY), LAST_KEY) for score in order.scores(keys).tolist()])


def _effective_rows(ranking: Ranking) -> Floats:
    """Returns Kish's effective number of rows in each group, of both classes together."""
    squares = ranking.tally.squares @ np.array([ranking.per_negative**2, 1])
    return ratio(_of_both_classes(ranking.per_negative, ranking.tally.totals) ** 2, squares)


class Drift(NamedTuple):
    """The scores of some periods, beside those of a reference. Neither needs any label."""

    ranking: Ranking
    is_later: Flags
    """Which of the ranking's groups come after the reference."""
    reference: Ranking
    is_early: Flags
    """Which of the groups of `reference` are the reference."""
    confidence_level: float

    def of_scores(self) -> tuple[Floats, Flags]:
        """Returns each group's population stability index over the reference's tenths, and whether it has drifted."""
        ranking, reference = self.ranking, self.reference
        cuts = _deciles(reference, self.is_early)
        weights = _weights_between(ranking, _translated(cuts, reference.tally.order, ranking.tally.order))
        of_reference = weights if reference is ranking else _weights_between(reference, cuts)
        pooled = of_reference[self.is_early].sum(axis=0)
        usual = _smoothed_shares(pooled, np.array(reference.tally.rows[self.is_early].sum()))
        shares = _smoothed_shares(weights, ranking.tally.rows.sum(axis=1))
        own, theirs, overall = (
            table.cumsum(axis=-1) / table.sum(axis=-1, keepdims=True) for table in (weights, of_reference, pooled)
        )
        tested = np.unique(abs(overall[:-1, None] - _TESTED).argmin(axis=0))
        has_drifted = np.any([self._has_changed(own[:, cut], theirs[:, cut], len(tested)) for cut in tested], axis=0)
        return ((shares - usual) * np.log(shares / usual)).sum(axis=-1), has_drifted

    def of_flagged(self, threshold: float) -> tuple[Floats, Flags]:
        """Returns the share of each group that a threshold flags, and whether that has drifted."""
        metric = rate_at("flagged_share", rule_of("threshold", threshold))
        own = metric.fit(self.ranking).value
        return own, self._has_changed(own, own if self.reference is self.ranking else metric.fit(self.reference).value)

    def _has_changed(self, own: Floats, theirs: Floats, n_tests: int = 1) -> Flags:
        """Tests a share in each later group against the reference's as a metric is tested, in both directions."""
        usual, rows = theirs[self.is_early], _effective_rows(self.reference)[self.is_early]
        dispersion = _dispersion(usual, rows)
        early = History.of_shares(_SHARE, usual, rows / dispersion)
        later = History.of_shares(_SHARE, own[self.is_later], _effective_rows(self.ranking)[self.is_later] / dispersion)
        found = np.zeros(len(own), np.bool_)
        found[self.is_later] = Alerts.of(early, later, 0.0, 1 - (1 - self.confidence_level) / n_tests).windows > 0
        return found


def _dispersion(shares: Floats, rows: Floats) -> float:
    """Returns Pearson's estimate of how many rows go together, from how far some groups' shares differ."""
    mean = np.average(shares, weights=rows)
    expected = (len(rows) - 1) * mean * (1 - mean)
    return max(float(rows @ (shares - mean) ** 2 / expected), 1.0) if expected > 0 else 1.0


def median_scores(ranking: Ranking) -> Array:
    """Returns, for each group, the score that first flags half of the weight."""
    half = _of_both_classes(ranking.per_negative, ranking.tally.totals) / 2
    return ranking.tally.order.scores(step_past(ranking.tally, 1.0, ranking.per_negative, half / SLACK).key)
