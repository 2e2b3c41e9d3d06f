"""Splits the pooled AUC by setting each segment's positives against each segment's negatives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats, Ints
from rocsolid.counting.ranking import Ranking
from rocsolid.display import numbers
from rocsolid.display.document import Document, Table
from rocsolid.display.keys import segment_name
from rocsolid.display.result import Result
from rocsolid.errors import InputError, method_name, option
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.distinct import numbered
from rocsolid.measures.auc import ROC_AUC
from rocsolid.runtime.progress import progress
from rocsolid.segments.rankings import MOST_APART
from rocsolid.segments.tables import as_table, in_order, named

if TYPE_CHECKING:
    import polars as pl

# A square of more segments than this is wider than a terminal.
_CROSSED_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False)
class Cross(Result):
    """The pooled AUC split by segment: `pooled = within_share * within + (1 - within_share) * between`."""

    title = "Within and between segments"

    table: "pl.DataFrame"
    """A row for each `positives_from` and `negatives_from`: `roc_auc`, `low`, `high` and its `share` of all pairs."""
    pooled: float
    within: float | None
    """The AUC over the pairs whose rows are in one segment; None if there are no such pairs. Likewise `between`."""
    between: float | None
    within_share: float
    confidence_level: float

    def describe(self) -> Document:
        """Shows the split of the AUC and, for a few segments, the square behind it."""
        parts = [
            ["Within segments", numbers.figure(self.within), numbers.percent(self.within_share)],
            ["Between segments", numbers.figure(self.between), numbers.percent(max(1 - self.within_share, 0))],
            ["Pooled", numbers.figure(self.pooled), numbers.percent(1)],
        ]
        split, size = Table(["", "ROC AUC", "Share of pairs"], parts), round(len(self.table) ** 0.5)
        if size > _CROSSED_SHOWN:
            return [split, f"{method_name('table')} has the AUC for each of the {size} by {size} pairs of segments."]
        names, areas = list(map(segment_name, self.table["negatives_from"][:size])), self.table["roc_auc"]
        rows = [[name, *map(numbers.figure, areas.slice(row * size, size))] for row, name in enumerate(names)]
        return [split, "The AUC of each row's positives against each column's negatives:", Table(["", *names], rows)]

    def methods(self) -> list[str]:
        """Says how the AUC was split."""
        return ["The pooled AUC was split into that of the pairs within one segment and that of the pairs between two."]


def _crossed(ranking: Ranking, asked: IntervalOptions) -> Floats:
    """Returns the AUC and its two ends, each with a row for the positives' group and a column for the negatives'.

    Moving every negative on by so many groups gives a ranking whose groups are one diagonal of that table.
    """
    sample, size = ranking.require_sample(method_name("cross")), ranking.tally.n_groups
    found, own = np.full((3, size, size), np.nan), np.asarray(ranking.groups)
    with progress("Crossing segments", size) as advance:
        for step in range(size):
            moved: Ints = (np.arange(size) - step) % size
            groups, occurring = numbered(np.where(sample.is_positive, own, moved[own]))
            found[:, occurring, (occurring + step) % size] = estimates(Ranking.of(sample, groups), ROC_AUC, asked)[:3]
            advance(1)
    return found


def cross(ranking: Ranking, keys: "pl.DataFrame", asked: IntervalOptions) -> Cross:
    """Splits the pooled AUC of a ranking whose groups have these keys."""
    if len(keys) > MOST_APART:
        raise InputError(
            f"{method_name('cross')} takes at most {MOST_APART} segments, and there are {len(keys):,}. Pass coarser "
            f"ones, or take the mean with {option('weighting', 'pairs')}, which is the AUC within segments."
        )
    order, totals = in_order(*keys), ranking.tally.totals
    if not totals.sum(axis=0).all():
        raise InputError("The rows that have a segment hold only one class. Fill in the missing segments.")
    auc, low, high = _crossed(ranking, asked)[:, order[:, None], order]
    shares = np.outer(*(totals[order, side] / totals[:, side].sum() for side in (POSITIVE, NEGATIVE)))
    table = as_table({"roc_auc": auc.ravel(), "low": low.ravel(), "high": high.ravel(), "share": shares.ravel()})
    names, (rows, columns) = named(keys).gather(order), np.indices(shares.shape).reshape(2, -1)
    table.insert_column(0, names.gather(rows).alias("positives_from"))
    table.insert_column(1, names.gather(columns).alias("negatives_from"))
    won, is_within = shares * np.nan_to_num(auc), np.eye(len(order), dtype=np.bool_)
    within, between = (
        float(won[cells].sum() / shares[cells].sum()) if shares[cells].any() else None
        for cells in (is_within, ~is_within)
    )
    return Cross(table, min(float(won.sum()), 1.0), within, between, float(np.trace(shares)), asked.confidence_level)
