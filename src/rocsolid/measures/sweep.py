"""The table of every threshold."""

from collections.abc import Callable
from operator import call
from typing import TYPE_CHECKING

import numpy as np

from rocsolid import threads
from rocsolid.arrays import Array, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.measures.areas import negative_weight
from rocsolid.measures.curves import curve
from rocsolid.measures.fit import ratio

if TYPE_CHECKING:
    import polars as pl


def sweep(ranking: Ranking, prevalence: float | None) -> "pl.DataFrame":
    """The counts and rates on flagging nothing, and then down to each distinct score."""
    import polars as pl

    scores, tp, fp = curve(ranking.tally)
    per_negative = negative_weight(ranking.tally, prevalence)

    def amounts(sums: Floats) -> Array:
        return sums * ranking.weight_unit if ranking.is_weighted else sums.astype(np.int64)

    columns: dict[str, Callable[[], Array]] = {
        "threshold": lambda: np.concatenate([scores[:1], scores]),
        "tp": lambda: amounts(tp),
        "fp": lambda: amounts(fp),
        "fn": lambda: amounts(tp[-1] - tp),
        "tn": lambda: amounts(fp[-1] - fp),
        "tpr": lambda: tp / tp[-1],
        "fpr": lambda: fp / fp[-1],
        "fnr": lambda: (tp[-1] - tp) / tp[-1],
        "precision": lambda: ratio(tp, tp + fp * per_negative),
    }
    is_long = len(threads.shares(len(tp))) > 1
    made = threads.spread(call, list(columns.values())) if is_long else [make() for make in columns.values()]
    table = {name: pl.Series(name, values) for name, values in zip(columns, made, strict=True)}
    for name in ("threshold", "precision"):
        table[name] = table[name].scatter(0, None)
    return pl.DataFrame(table)
