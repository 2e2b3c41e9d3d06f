"""Each column of a matrix on its own: one class against the rest, and the table of them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averaging import matrix_for, narrow_type_of
from rocsolid.multiclass.kept_matrix import ranking_of
from rocsolid.multiclass.mix import class_mix

if TYPE_CHECKING:
    import polars as pl


def against_the_rest(matrix: Matrix, column: int) -> Matrix:
    """Returns one column. Under a stated mix of classes, its positives keep their weights and the rest are scaled."""
    own, mix = matrix.within(slice(column, column + 1)), class_mix(matrix)
    if mix is None:
        return own
    factors = mix.factors(matrix.rows.mass)
    return own.reweighted(factors / factors[own.positives.rows[0]])


def class_table(tasks: Tasks, metrics: Sequence[Metric], asked: IntervalOptions) -> "pl.DataFrame":
    """Returns a row for each column, with its sizes, its prevalence, and some metrics that read scores alike.

    The interval of the first metric is in `low` and `high`, and that of any other has the metric's name in front.
    """
    import polars as pl

    matrix, names = matrix_for(tasks, metrics[0]), tasks.names
    counted = matrix if (mix := class_mix(matrix)) is None else matrix.reweighted(mix.factors(matrix.rows.mass))

    def figures(columns: Matrix) -> Floats:
        ranking = replace(
            ranking_of(columns),
            weight_unit=matrix.rows.weight_unit,
            prevalence=columns.prevalence,
            narrow_type=narrow_type_of(tasks),
        )
        found = [estimates(ranking, metric, asked) for metric in metrics]
        return np.array([column for each in found for column in (each.value, each.low, each.high)])

    headers = [metrics[0].name, "low", "high"]
    headers += [metric.name + suffix for metric in metrics[1:] for suffix in ("", "_low", "_high")]
    found = np.hstack([figures(counted.within(columns)) for columns in matrix.batches()])
    sizes, weights = matrix.totals(matrix.rows.count).astype(np.int64), matrix.totals(matrix.rows.mass)
    in_sample = weights[:, POSITIVE] / weights.sum(axis=1)
    return pl.DataFrame(
        {
            "class": names if len(set(map(type, names))) == 1 else list(map(str, names)),
            "n_positive": sizes[:, POSITIVE],
            "n_negative": sizes[:, NEGATIVE],
            "prevalence": in_sample if matrix.prevalence is None else matrix.prevalence,
            "sample_prevalence": in_sample,
            **dict(zip(headers, found, strict=True)),
        },
        nan_to_null=True,
    )
