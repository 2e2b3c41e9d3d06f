"""How the scores of both classes together are spread in each group, against a reference."""

from functools import partial

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Flags, Floats, Ints
from rocsolid.counting.keys import FIRST_KEY
from rocsolid.counting.tally import Block, Tally
from rocsolid.measures.rounding import SLACK
from rocsolid.measures.steps import step_past

_DECILES = np.arange(1, 10) / 10


def _cells(block: Block, cuts: Ints, per_negative: float) -> tuple[Ints, Floats]:
    """For each entry, the number of cuts before its key, and its weight."""
    return np.searchsorted(cuts, block.keys), block.weights[:, POSITIVE] + per_negative * block.weights[:, NEGATIVE]


def _pooled_weights(block: Block, cuts: Ints, per_negative: float, is_pooled: Flags) -> Floats:
    cells, weights = _cells(block, cuts, per_negative)
    return np.asarray(np.bincount(cells, weights * block.for_each_entry(is_pooled), len(cuts) + 1), np.float64)


def deciles(tally: Tally, pooled: Flags, per_negative: float) -> Ints:
    """The keys that first flag a tenth, two tenths and so on of some groups together. Each pass settles one byte."""
    is_pooled = tally.for_each_piece(pooled)
    blocks = tally.blocks_of(np.flatnonzero(is_pooled))
    found = np.full(len(_DECILES), FIRST_KEY)
    for shift in range(56, -1, -8):
        cuts = (np.unique(found)[:, None] + (np.arange(256) << shift) + ((1 << shift) - 1)).ravel()
        count = partial(_pooled_weights, cuts=cuts, per_negative=per_negative, is_pooled=is_pooled)
        flagged = np.cumsum(np.sum(tally.map(count, blocks), axis=0))
        found = cuts[np.searchsorted(flagged * SLACK, _DECILES * flagged[-1])] - ((1 << shift) - 1)
    return np.unique(found)


def weights_between(tally: Tally, cuts: Ints, per_negative: float) -> Floats:
    """For each group, the weight down to the first cut, from there to the second, and so on to the end."""

    def count(block: Block) -> Floats:
        cells, weights = _cells(block, cuts, per_negative)
        n_pieces, width = len(block.starts) - 1, len(cuts) + 1
        cells += np.repeat(np.arange(n_pieces) * width, np.diff(block.starts))
        return np.asarray(np.bincount(cells, weights, n_pieces * width), np.float64).reshape(n_pieces, width)

    return tally.by_group(np.concatenate(tally.map(count)))


def smoothed_shares(weights: Floats, rows: Floats) -> Floats:
    """The share of each bin after adding half a row to it, so that no logarithm of a share is infinite."""
    rows = rows[..., None]
    shares: Floats = (weights / weights.sum(axis=-1, keepdims=True) * rows + 0.5) / (rows + weights.shape[-1] / 2)
    return shares


def stability_index(shares: Floats, reference: Floats) -> Floats:
    """The population stability index, which is Jeffreys' divergence between shares of the same bins."""
    index: Floats = ((shares - reference) * np.log(shares / reference)).sum(axis=-1)
    return index


def median_keys(tally: Tally, per_negative: float) -> Ints:
    """For each group, the key that first flags half of the weight."""
    half = (tally.totals[:, POSITIVE] + per_negative * tally.totals[:, NEGATIVE]) / 2
    return step_past(tally, 1.0, per_negative, half / SLACK).key
