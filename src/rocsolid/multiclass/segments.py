"""An average over classes or labels within each segment, and the mean of those over the segments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.counting.ranking import Shards
from rocsolid.counting.shards import LEFT_OUT, Shard
from rocsolid.inference.estimates import Estimates, by_method
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.tails import Clustering, Parts
from rocsolid.inputs.distinct import rows_of_each
from rocsolid.inputs.matrix import Matrix, Positives
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.tensors import fetched
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.estimates import with_interval
from rocsolid.multiclass.interval import as_one_part
from rocsolid.multiclass.kept_matrix import KeptMatrix, OfKinds, n_units_by_group, products
from rocsolid.multiclass.mix import side_shares
from rocsolid.multiclass.units import by_unit
from rocsolid.segments.design import hc2_factor

Weighting: TypeAlias = Literal["rows", "equal"]


class Within(NamedTuple):
    """The average within one segment."""

    rows: Ints
    """The positions of the segment's rows among all rows."""
    n_classes: int
    """The columns that have a positive and a negative in the segment."""
    estimate: Estimates | None = None
    """The average with its interval, or None if it is not defined. The remaining fields then mean nothing."""
    gradient: Floats | OfKinds = np.empty(0)
    """The gradient by row. It has Bessel's correction if the segment has a variance of its own."""
    fewest: float = 0.0
    """The rows or clusters on the side that has the fewest."""
    part: Parts | None = None
    """What the default interval of the mean needs of this segment."""


def with_fixed_factors(averaging: Averaging) -> Averaging:
    """Turns a stated prevalence into fixed factors on the weights, by which the segments reach it together."""
    matrix = averaging.matrix
    if matrix.prevalence is None:
        return averaging
    totals, unstated = matrix.totals(matrix.rows.mass), replace(matrix, prevalence=None)
    factors = side_shares(matrix.prevalence) * totals.sum(axis=1).mean() / totals
    if matrix.is_exclusive:
        return replace(averaging, matrix=unstated.reweighted(factors[matrix.codes, 1]))
    return replace(averaging, matrix=unstated, side_factors=factors)


def _within(averaging: Averaging, is_positive: Flags, at: Ints, metric: Metric, asked: IntervalOptions) -> Within:
    """Averages over the columns that some rows can rank. A micro average needs both sides only among all cells."""
    whole, is_positive = averaging.matrix, is_positive[:, at]
    known = np.ones_like(is_positive) if whole.known is None else whole.known[:, at]
    has_positives, has_negatives = (np.asarray(side.any(axis=1)) for side in (is_positive, known & ~is_positive))
    is_ranked = has_positives & has_negatives
    columns = np.flatnonzero(known.any(axis=1) if averaging.average == "micro" else is_ranked)
    undefined = Within(at, int(is_ranked.sum()))
    if not (has_positives[columns].any() and has_negatives[columns].any()):
        return undefined
    has_cell = np.asarray(known[columns].any(axis=0))
    cells = np.ix_(columns, np.flatnonzero(has_cell))
    matrix = Matrix(
        whole.scores[np.ix_(columns, at[has_cell])],
        Positives.of_flags(is_positive[cells]),
        whole.rows.at(at[has_cell]),
        whole.direction,
        whole.is_exclusive,
        known=None if whole.known is None else known[cells],
    )
    if isinstance(whole, KeptMatrix):
        matrix = whole.some_of(matrix, at[has_cell], columns)
    factors = None if averaging.side_factors is None else averaging.side_factors[columns]
    own = replace(averaging, matrix=matrix, side_factors=factors)
    fitted = own.fit(metric)
    if np.isnan(fitted.mean.value):
        return undefined
    correction = own.units.corrected(np.ones(matrix.n_rows)) if own.units.fewest > 1 else np.ones(matrix.n_rows)
    gradient: Floats | OfKinds
    if isinstance(whole, KeptMatrix):
        gradient = OfKinds(whole.new_kinds(at[has_cell]), list(fitted.gradient), correction)
    else:
        gradient = np.zeros(len(at))
        gradient[has_cell] = np.asarray(fitted.gradient) * correction
    found = with_interval(own, metric, fitted, asked)
    return Within(at, undefined.n_classes, found, gradient, own.units.fewest, as_one_part(own, metric, fitted))


def within_each(
    averaging: Averaging, groups: Ints, chosen: Flags | None, metric: Metric, asked: IntervalOptions
) -> Iterator[Within]:
    """Gives the average within each group. `groups` numbers the `chosen` rows, or all of them for None."""
    matrix = replace(averaging.matrix, scores=fetched(averaging.matrix.scores))
    on_host, is_positive = replace(averaging, matrix=matrix), matrix.is_positive().reshape(matrix.scores.shape)
    rows = np.arange(len(groups)) if chosen is None else np.flatnonzero(chosen)
    for at in rows_of_each(groups):
        yield _within(on_host, is_positive, rows[at], metric, asked)


class _Term(NamedTuple):
    """A gradient that is `scale * gradient + offset` at some rows, and 0 at the others."""

    rows: Ints
    gradient: Floats | OfKinds | None
    scale: float
    offset: float


def _at_rows(terms: Sequence[_Term], n_kinds: int, shard: Shard) -> Floats:
    offsets = np.zeros(n_kinds)
    for term in terms:
        offsets[term.rows] = term.offset
    with np.errstate(invalid="ignore"):
        scaled = (term.scale * term.gradient(shard) for term in terms if isinstance(term.gradient, OfKinds))
        return np.asarray(sum(scaled, offsets[shard.groups]))


class AllRows(NamedTuple):
    """The rows of all the segments or, where those are in `shards`, their kinds."""

    rows: Rows
    shards: Shards | None

    def squares(self, terms: Sequence[_Term], *, as_independent: bool = False) -> float:
        """Sums the squared influences of the clusters, or of the rows, given a gradient in several terms."""
        if self.shards is not None:
            shards = self.shards.without_clusters() if as_independent else self.shards
            return float(products(shards, [partial(_at_rows, terms, shards.n_groups)])[0, 0])
        rows = replace(self.rows, cluster=None) if as_independent else self.rows
        gradients = [
            np.full(len(own.rows), own.offset)
            + (own.scale * own.gradient if isinstance(own.gradient, np.ndarray) else 0)
            for own in terms
        ]
        used = rows.at(np.concatenate([own.rows for own in terms]))
        return float(np.sum(by_unit(used, np.concatenate(gradients)) ** 2))

    def n_clusters(self, at: Ints) -> int:
        """Counts the clusters that some rows are in."""
        if self.shards is None:
            return int(np.max(np.asarray(self.rows.at(at).cluster))) + 1
        return n_units_by_group(self.shards, np.where(np.isin(np.arange(self.shards.n_groups), at), 0, LEFT_OUT))


def mean_over(
    segments: list[Within], of_all: AllRows, metric: Metric, weighting: Weighting, asked: IntervalOptions
) -> Estimates:
    """Estimates the weighted mean over some segments that have an average.

    As for two classes, a segment is one whole unit if the segments outnumber the units on its rarest side, and its
    variance otherwise comes from its own rows. Clusters that span whole segments are allowed for by two-way clustering
    (Cameron, Gelbach and Miller, 2011).
    """
    rows = of_all.rows
    values = np.array([own.estimate.value[0] for own in segments if own.estimate is not None])
    sizes = np.array([len(own.rows) if rows.mass is None else rows.mass[own.rows].sum() for own in segments])
    shares = sizes / sizes.sum() if weighting == "rows" else np.full(len(sizes), 1 / len(sizes))
    value = float(values @ shares)
    # With the margin, rounding cannot decide between k equal segments of k units.
    is_whole = np.array([own.fewest for own in segments]) * shares <= 1 + 1e-9
    with np.errstate(invalid="ignore"):
        offsets = shares * (is_whole | (weighting == "rows")) * (values - value) / sizes
        terms = [_Term(own.rows, own.gradient, *of) for own, *of in zip(segments, shares, offsets, strict=True)]
        counted_twice = sum(of_all.squares([terms[at]]) for at in np.flatnonzero(is_whole))
        by_cluster = of_all.squares(terms)
        of_whole = (shares * hc2_factor(shares) * (values - value))[is_whole]
        variance = float(np.sum(of_whole**2) + np.maximum(by_cluster - counted_twice, 0))
    # Satterthwaite's degrees of freedom, if all segments varied alike and only the whole ones were uncertain of that.
    freedom = float(ratio(np.sum(shares**2) ** 2, np.sum((shares**2 * hc2_factor(shares))[is_whole] ** 2)))
    clustering = None
    if rows.cluster is not None:
        ones = [_Term(np.concatenate([own.rows for own in segments]), None, 0.0, 1.0)]
        freedom = min(freedom, of_all.n_clusters(ones[0].rows) - 1)
        per_cluster = of_all.squares(ones) / of_all.squares(ones, as_independent=True)
        with np.errstate(invalid="ignore"):
            clustering = Clustering(max(per_cluster, 1.0), of_all.squares(terms, as_independent=True))
    degrees_of_freedom = max(freedom, 1) if np.isfinite(freedom) else None
    part = Parts.joined([own.part for own in segments if own.part is not None]).averaged(shares)
    tails = part.tails(metric, value, variance, degrees_of_freedom, clustering)
    return by_method(metric, asked, tails.value, tails.variance, degrees_of_freedom, tails, lambda: np.empty((0, 1)))
