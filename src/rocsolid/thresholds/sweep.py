"""The table of every threshold."""

from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.measures.areas import negative_weight
from rocsolid.measures.curves import along_curve
from rocsolid.measures.fit import class_weights

if TYPE_CHECKING:
    import polars as pl

_NAMES = ("threshold", "tp", "fp", "fn", "tn", "tpr", "fpr", "fnr", "precision")


def sweep(ranking: Ranking) -> "pl.DataFrame":
    """The counts and rates on flagging nothing, and then down to each distinct score."""
    import polars as pl

    (positives,), (negatives,) = class_weights(ranking.tally)
    per_negative = negative_weight(ranking.tally, ranking.prevalence)
    amounts = ranking.amounts

    def columns_of(scores: Array, tp: Floats, fp: Floats) -> list[Array]:
        fn = positives - tp
        rates = tp / positives, fp / negatives, fn / positives, tp / (tp + fp * per_negative)
        return [scores, *map(amounts, (tp, fp, fn, negatives - fp)), *rates]

    columns = dict(zip(_NAMES, along_curve(ranking.tally, columns_of), strict=True))
    (columns["fn"][0], columns["tn"][0]), columns["fnr"][0] = amounts(np.array([positives, negatives])), 1
    table = [pl.Series(name, values) for name, values in columns.items()]
    return pl.DataFrame([own.scatter(0, None) if own.name in ("threshold", "precision") else own for own in table])
