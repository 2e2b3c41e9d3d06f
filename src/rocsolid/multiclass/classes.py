"""Each column of a matrix on its own: one class against the rest, and the table of them all."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.multiclass.averages import class_mix

if TYPE_CHECKING:
    import polars as pl


def against_the_rest(matrix: Matrix, column: int) -> Matrix:
    """One column. Under a stated mix of classes, its positives keep their weights and the rest are reweighted."""
    own, mix = matrix.within(slice(column, column + 1)), class_mix(matrix)
    if mix is None or matrix.n_columns == 2:
        return own
    factors = mix.factors(matrix.rows.mass)
    return own.reweighted(factors / factors[own.positives.rows[0]])


def _figures(columns: Matrix, asked: IntervalOptions) -> Floats:
    ranking = Ranking.of(*columns.sample())
    ranking = replace(ranking, prevalence=columns.prevalence)
    found = [estimates(ranking, quantity, asked) for quantity in (ROC_AUC, AVERAGE_PRECISION)]
    return np.array([figures for each in found for figures in (each.value, each.low, each.high)])


def class_table(matrix: Matrix, names: list[Any], asked: IntervalOptions) -> "pl.DataFrame":
    """A row for each column: its sizes, its prevalence, and both areas with their intervals."""
    import polars as pl

    mix = class_mix(matrix)
    counted = matrix if mix is None or matrix.n_columns == 2 else matrix.reweighted(mix.factors(matrix.rows.mass))
    figures = np.hstack([_figures(counted.within(columns), asked) for columns in matrix.batches()])
    sizes, weights = matrix.totals(matrix.rows.count).astype(np.int64), matrix.totals(matrix.rows.mass)
    in_sample = weights[:, POSITIVE] / weights.sum(axis=1)
    headers = ["roc_auc", "low", "high", "average_precision", "average_precision_low", "average_precision_high"]
    return pl.DataFrame(
        {
            "class": names if len(set(map(type, names))) == 1 else list(map(str, names)),
            "n_positive": sizes[:, POSITIVE],
            "n_negative": sizes[:, NEGATIVE],
            "prevalence": in_sample if matrix.prevalence is None else matrix.prevalence,
            "sample_prevalence": in_sample,
            **dict(zip(headers, figures, strict=True)),
        },
        nan_to_null=True,
    )
