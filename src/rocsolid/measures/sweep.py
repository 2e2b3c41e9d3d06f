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


def sweep(ranking: Ranking, prevalence: float | None) -> "pl.DataFrame":
    """The counts and rates on flagging nothing, and then down to each distinct score."""
    import polars as pl

    (positives,), (negatives,) = class_weights(ranking.tally)
    per_negative = negative_weight(ranking.tally, prevalence)
    unit = ranking.weight_unit if ranking.is_weighted else None

    def amounts(*sums: Floats) -> list[Array]:
        return [own.astype(np.int64) if unit is None else own * unit for own in sums]

    def columns_of(scores: Array, tp: Floats, fp: Floats) -> list[Array]:
        fn = positives - tp
        rates = tp / positives, fp / negatives, fn / positives, tp / (tp + fp * per_negative)
        return [scores, *amounts(tp, fp, fn, negatives - fp), *rates]

    columns = dict(zip(_NAMES, along_curve(ranking.tally, columns_of), strict=True))
    (columns["fn"][0], columns["tn"][0]), columns["fnr"][0] = amounts(positives, negatives), 1
    table = {name: pl.Series(name, values) for name, values in columns.items()}
    for name in ("threshold", "precision"):
        table[name] = table[name].scatter(0, None)
    return pl.DataFrame(table)
