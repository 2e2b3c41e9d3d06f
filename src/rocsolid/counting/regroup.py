"""A ranking is regrouped by merging some of its groups and leaving others out."""

from dataclasses import replace

import numpy as np

from rocsolid.arrays import Ints
from rocsolid.counting.cells import cells_of, tallied
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.shards import LEFT_OUT as LEFT_OUT
from rocsolid.counting.tally import Tally


def regrouped(ranking: Ranking, new_groups: Ints) -> Ranking:
    """Returns the ranking with a new number for each group: from 0 and leaving no number out, or `LEFT_OUT`."""
    if np.array_equal(new_groups, np.arange(len(new_groups))):
        return ranking
    if ranking.kept is not None:
        found = ranking.kept.shards.regrouped(new_groups).count(ranking.kept.view)
        return replace(ranking, tally=found.tally, kept=found.kept)
    if ranking.sample is None:
        tally = ranking.tally.recounted(new_groups) or _regrouped_tally(ranking.tally, new_groups, ranking.is_weighted)
        return replace(ranking, tally=tally)
    groups = new_groups[ranking.groups]
    kept = groups != LEFT_OUT
    found = Ranking.of(ranking.sample, groups) if kept.all() else Ranking.of(ranking.sample.where(kept), groups[kept])
    return replace(found, per_negative=ranking.per_negative, narrow_type=ranking.narrow_type)


def _regrouped_tally(tally: Tally, new_groups: Ints, is_weighted: bool) -> Tally:
    kept = new_groups != LEFT_OUT
    blocks = tally.blocks_of(np.flatnonzero(tally.for_each_piece(kept)))
    cells = cells_of(tally, new_groups - LEFT_OUT, is_weighted, blocks=blocks)
    rows = np.array([np.bincount(new_groups[kept], of_class) for of_class in tally.rows[kept].T], np.float64).T
    return tallied(cells.sliced(np.flatnonzero(np.asarray(cells.groups))), tally.order.direction, rows)[0]
