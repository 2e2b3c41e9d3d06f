"""The table of every threshold."""

from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import Array, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.measures.curves import along_curve
from rocsolid.measures.fit import class_weights
from rocsolid.measures.metric import Context
from rocsolid.measures.rates import RATES

if TYPE_CHECKING:
    import polars as pl

_NAMES = ("threshold", "tp", "fp", "fn", "tn", "tpr", "fpr", "fnr", "precision")


def sweep(ranking: Ranking) -> "pl.DataFrame":
    """Returns the counts and rates on flagging nothing, and then down to each distinct score."""
    import polars as pl

    (positives,), (negatives,) = class_weights(ranking.tally)
    context, amounts = Context.of(ranking), ranking.amounts
    rates = [RATES[name] for name in ("recall", "fpr", "fnr", "precision")]

    def columns_of(scores: Array, tp: Floats, fp: Floats) -> list[Array]:
        cells = _, _, tn, fn = fp, tp, negatives - fp, positives - tp
        return [scores, *map(amounts, (tp, fp, fn, tn)), *(rate.of(cells, context) for rate in rates)]

    columns = dict(zip(_NAMES, along_curve(ranking.tally, columns_of), strict=True))
    (columns["fn"][0], columns["tn"][0]), columns["fnr"][0] = amounts(np.array([positives, negatives])), 1
    table = [pl.Series(name, values) for name, values in columns.items()]
    return pl.DataFrame([own.scatter(0, None) if own.name in ("threshold", "precision") else own for own in table])
