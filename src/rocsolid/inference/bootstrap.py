"""The bootstrap. It redraws counts and sums them at places that are known already, so no replicate sorts anything.

Each unit, a row or a cluster, is drawn a Poisson(1) number of times (Hanley and MacGibbon, 2006). Given their total,
that is the classical draw with replacement; without it the units are independent, so equal rows are redrawn as one.
The class split varies, as it does between real samples, but no replicate loses a class altogether.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeAlias, TypeVar

import numpy as np

from rocsolid.arrays import Array, Floats, Ints
from rocsolid.counting.inverse_index import sum_by_index
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import Block, Entries, HeldTally, Tally, offsets
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.rows import Rows
from rocsolid.measures.fit import Measure
from rocsolid.runtime import threads
from rocsolid.runtime.progress import progress

T = TypeVar("T")
Draw: TypeAlias = Callable[["np.random.Generator", int], T]
"""Makes a batch of so many replicates."""

# A batch of about this many cells stays in the cache, and still outweighs the Python calls that it takes.
_BATCH = 1 << 18
# Small whole means are drawn by looking 16 random bits up in a table, ten times as fast as by NumPy's sampler.
_TABULATED, _QUANTILES = 16, 1 << 16
# A class of more units than this is left out of a replicate less than once in 10**17.
_NEVER_LOST = 40


@cache
def _poisson_quantiles() -> Array:
    """For each mean from 0 up, evenly spaced quantiles of its Poisson distribution; flat."""
    draws, levels = np.arange(4 * _TABULATED), (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    factorials = np.cumprod(np.maximum(draws, 1.0))
    chances = (math.exp(-mean) * float(mean) ** draws / factorials for mean in range(_TABULATED))
    return np.concatenate([np.searchsorted(np.cumsum(chance), levels).astype(np.uint8) for chance in chances])


def _poisson(means: Floats, members: Ints, strata: Ints) -> Draw[Floats]:
    """Draws a row of Poisson numbers a replicate. The units `members` make up `strata`, of which none stays empty."""
    is_tabulated = (means < _TABULATED) & (means == np.floor(means))
    table, others = _poisson_quantiles(), np.flatnonzero(~is_tabulated)
    table_starts = np.where(is_tabulated, means, 0).astype(np.intp) * _QUANTILES
    is_rare = (np.bincount(strata, means[members]) < _NEVER_LOST)[strata]
    members = members[is_rare][np.argsort(strata[is_rare], kind="stable")]
    starts = offsets(np.unique(strata[is_rare], return_counts=True)[1])

    def draw(rng: "np.random.Generator", size: int) -> Floats:
        bits = rng.integers(0, 2**64, (size * len(means) + 3) // 4, np.uint64).view(np.uint16)
        drawn: Floats = table.take(bits[: size * len(means)].reshape(size, -1) + table_starts).astype(np.float64)
        drawn[:, others] = rng.poisson(means[others], (size, len(others)))
        if len(members):
            replicate, lost = np.nonzero(np.add.reduceat(drawn[:, members], starts[:-1], axis=1) == 0)
            drawn[replicate, members[rng.integers(starts[lost], starts[lost + 1])]] = 1
        return drawn

    return draw


def _row_draw(rows: Rows, strata: Array) -> Draw[Floats]:
    """Draws the number of times that each row occurs."""
    cluster, count, strata = rows.cluster, rows.count, strata.astype(np.int64)
    if cluster is None:
        return _poisson(np.ones(len(strata)) if count is None else count, np.arange(len(strata)), strata)
    n_clusters = int(cluster.max()) + 1
    strata, members = np.divmod(np.unique(strata * n_clusters + cluster), n_clusters)
    of_clusters = _poisson(np.ones(n_clusters), members, strata)
    return lambda rng, size: of_clusters(rng, size).take(cluster, axis=1) * (1.0 if count is None else count)


def _group_starts(tally: Tally) -> Ints:
    """The first entry of each group, then the number of entries."""
    return tally.entry_starts[tally.group_starts]


def _stacked(tally: Tally, keys: Ints, drawn: Floats, weights: Floats, squares: Floats) -> Tally:
    """Redrawn rows, weights and squared weights by place, as a tally with the groups of one replicate after another."""
    size = drawn.size // (2 * len(keys))
    starts = offsets(np.tile(np.diff(_group_starts(tally)), size))
    counts = drawn.reshape(-1, 2)
    if weights is drawn:
        return HeldTally(tally.order, Entries(np.tile(keys, size), counts, counts), None, starts)
    entries = Entries(np.tile(keys, size), weights.reshape(-1, 2), squares.reshape(-1, 2))
    return HeldTally(tally.order, entries, np.add.reduceat(counts, starts[:-1]), starts)


def _redraw_entries(ranking: Ranking) -> Draw[list[Tally]]:
    """Redraws a tally from itself. Tied rows of unequal weight count as fewer of equal weight, of the same variance."""
    tally, whole = ranking.tally, ranking.tally.whole()
    means = whole.weights.ravel()
    places, each = np.flatnonzero(means), np.zeros(len(means))
    if ranking.is_weighted:
        np.divide(whole.squares.ravel(), means, out=each, where=means > 0)
        means = np.divide(means, each, out=np.zeros(len(means)), where=each > 0).round(9)
    groups = np.searchsorted(_group_starts(tally), places >> 1, side="right") - 1
    of_places = _poisson(means, places, 2 * groups + (places & 1))

    def draw(rng: "np.random.Generator", size: int) -> list[Tally]:
        drawn = of_places(rng, size)
        weights = drawn * each if ranking.is_weighted else drawn
        return [_stacked(tally, whole.keys, drawn, weights, weights * each if ranking.is_weighted else drawn)]

    return draw


def distinct_rows(rankings: Sequence[Ranking]) -> tuple[Ints, Rows]:
    """One of each kind of row that the rankings can tell apart, and those rows with the `count` of their kind.

    They are in order of place, so no redraw depends on the order of the rows or models, or on the use of `count`.
    """
    rows = rankings[0].require_sample("A bootstrap of pairs or clusters").rows
    traits: list[Array] = [trait for trait in (rows.weight, rows.cluster) if trait is not None]
    traits += sorted(
        (each.inverse_index for each in rankings), key=lambda at: np.bincount(at, rows.count).astype(float).tobytes()
    )
    order = np.lexsort(traits)
    is_first = np.arange(len(order)) == 0
    for trait in traits:
        is_first[1:] |= np.diff(trait[order]) != 0
    starts = np.flatnonzero(is_first)
    count = np.add.reduceat(np.ones(len(order)) if rows.count is None else rows.count[order], starts)
    chosen = order[starts]
    weight = None if rows.weight is None else rows.weight[chosen]
    cluster = None if rows.cluster is None else rows.cluster[chosen]
    return chosen, Rows((len(starts),), weight=weight, count=count, cluster=cluster)


def _redraw_rows(rankings: Sequence[Ranking]) -> tuple[Draw[list[Tally]], int]:
    """Redraws the rows or the clusters, and sums them by their inverse index in each ranking."""
    (chosen, rows), groups = distinct_rows(rankings), rankings[0].groups
    layouts = [
        (each.tally, each.tally.table(lambda block: block.keys), each.inverse_index[chosen]) for each in rankings
    ]
    classes, weight = rankings[0].inverse_index[chosen] & 1, rows.weight
    of_rows = _row_draw(rows, classes if groups is None else 2 * groups[chosen] + classes)

    def summed(amounts: list[Floats], tally: Tally, keys: Ints, places: Ints) -> Tally:
        size = len(amounts[0])
        places = (places + 2 * len(keys) * np.arange(size)[:, None]).ravel()
        sums = [sum_by_index(places, amount.ravel(), size * len(keys)) for amount in amounts]
        return _stacked(tally, keys, *(sums * 3 if weight is None else sums))

    def draw(rng: "np.random.Generator", size: int) -> list[Tally]:
        drawn = of_rows(rng, size)
        amounts = [drawn] if weight is None else [drawn, drawn * weight, drawn * weight**2]
        return [summed(amounts, *layout) for layout in layouts]

    return draw, len(chosen)


def _redraw(rankings: Sequence[Ranking]) -> tuple[Draw[list[Tally]], int]:
    """The way to redraw these rankings, and the cells that one replicate takes."""
    first = rankings[0]
    if len(rankings) == 1 and not first.is_clustered:
        return _redraw_entries(first), 2 * int(first.tally.entry_starts[-1])
    return _redraw_rows(rankings)


def _batches(draw: Draw[T], cells: int, asked: IntervalOptions) -> Iterator[T]:
    """Draws all replicates on all cores. Each batch has its own seed, so the number of cores changes no result."""
    seed, size = int(asked.generator().integers(2**63)), max(_BATCH // cells, 1)
    sizes = np.diff([*range(0, asked.n_resamples, size), asked.n_resamples]).tolist()
    at_once = threads.available() * (4 if size > 1 else 1)
    with progress("Bootstrap", asked.n_resamples) as advance:
        for first in range(0, len(sizes), at_once):
            numbers = range(len(sizes))[first : first + at_once]
            yield from threads.parallel_map(
                lambda batch: draw(np.random.default_rng([seed, batch]), sizes[batch]), numbers
            )
            advance(sum(sizes[first : first + at_once]))


def _without_runs(block: Block, classes: tuple[int, ...]) -> Block:
    """The block, with each run of entries that hold only one of these classes as one entry."""
    is_first = np.ones(len(block.keys), np.bool_)
    for of_class in classes:
        is_pure = block.weights[:, 1 - of_class] == 0
        is_first[1:] &= ~(is_pure[1:] & is_pure[:-1])
    is_first[block.starts[:-1]] = True
    firsts = np.flatnonzero(is_first)
    weights = np.add.reduceat(block.weights, firsts)
    return Block(block.keys[firsts], weights, weights, np.searchsorted(firsts, block.starts), block.first_piece)


def shortened(ranking: Ranking, classes: tuple[int, ...]) -> Ranking:
    """A ranking with the same ROC curve whose replicates cost less: with a rare class, about that class's rows.

    Runs of scores of one of `classes` become ties. Rows of unequal weight, or in clusters, are left as they are.
    """
    if not classes or ranking.is_weighted or ranking.is_clustered:
        return ranking
    tally = ranking.tally
    # The second round joins runs that the blocks had cut.
    keys, weights, _, starts, _ = zip(*tally.map(partial(_without_runs, classes=classes)), strict=True)
    group_starts = offsets(np.concatenate([np.diff(of_block) for of_block in starts]))[tally.group_starts]
    counts = np.concatenate(weights)
    whole = _without_runs(Block(np.concatenate(keys), counts, counts, group_starts, 0), classes)
    return Ranking(HeldTally(tally.order, Entries(whole.keys, whole.weights, whole.weights), None, whole.starts))


def multiplicities(rows: Rows, classes: Array, asked: IntervalOptions) -> Iterator[Floats]:
    """Batches with a row a replicate and a column for each of `rows`: the `count` that it has in that replicate.

    `classes` numbers each row's class from 0, and every replicate holds each of them. `weight` is not multiplied in.
    """
    return _batches(_row_draw(rows, classes), len(classes), asked)


def redrawn(rankings: Sequence[Ranking], asked: IntervalOptions) -> Iterator[list[Tally]]:
    """Batches of one shared redraw of rankings that have the same rows: a tally for each, whose groups are replicates.

    Each replicate has all the entries of the original, with a weight of 0 at those that were not drawn.
    """
    return _batches(*_redraw(rankings), asked)


def replicates(rankings: Sequence[Ranking], measure: Measure, asked: IntervalOptions) -> Floats:
    """The measure on one shared redraw: a row a replicate, and a column for each ranking, or each group of each."""
    (draw, cells), n_groups = _redraw(rankings), rankings[0].tally.n_groups

    def measured(rng: "np.random.Generator", size: int) -> Floats:
        return np.hstack([measure(tally).value.reshape(size, n_groups) for tally in draw(rng, size)])

    return np.concatenate(list(_batches(measured, cells, asked)))
