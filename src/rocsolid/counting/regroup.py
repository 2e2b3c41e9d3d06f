"""A ranking in new groups, made from its old ones by merging some and leaving some out."""

from dataclasses import replace

import numpy as np

from rocsolid.arrays import Array, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block, Entries, HeldTally, Tally, offsets

LEFT_OUT = -1


def regrouped(ranking: Ranking, new_groups: Ints) -> Ranking:
    """`new_groups` gives each group its new number, from 0 and leaving no number out, or `LEFT_OUT`."""
    if np.array_equal(new_groups, np.arange(len(new_groups))):
        return ranking
    if ranking.sample is None:
        return replace(ranking, tally=_regrouped_tally(ranking.tally, new_groups, ranking.is_weighted))
    groups = new_groups[ranking.groups]
    kept = groups != LEFT_OUT
    return Ranking.of(ranking.sample, groups) if kept.all() else Ranking.of(ranking.sample.where(kept), groups[kept])


def _regrouped_tally(tally: Tally, new_groups: Ints, is_weighted: bool) -> Tally:
    of_pieces = new_groups[tally.pieces.group]

    def kept_entries(block: Block) -> list[Array]:
        groups = np.repeat(of_pieces[block.pieces], np.diff(block.starts))
        return [column[groups != LEFT_OUT] for column in (groups, block.keys, block.weights, block.squares)]

    parts = tally.map(kept_entries, tally.blocks_of(np.flatnonzero(of_pieces != LEFT_OUT)))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    ranked = np.lexsort((columns[1], columns[0]))
    groups, keys, weights, squares = (column[ranked] for column in columns)
    firsts = np.flatnonzero(np.append(True, (groups[1:] != groups[:-1]) | (keys[1:] != keys[:-1])))
    weights, kept = np.add.reduceat(weights, firsts), new_groups != LEFT_OUT
    entries = Entries(keys[firsts], weights, np.add.reduceat(squares, firsts) if is_weighted else weights)
    rows = np.array([np.bincount(new_groups[kept], of_class) for of_class in tally.rows[kept].T], np.float64).T
    return HeldTally(tally.order, entries, rows, offsets(np.bincount(groups[firsts])))
