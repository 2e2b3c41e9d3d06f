"""The table of every threshold."""

from typing import TYPE_CHECKING

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.measures.areas import negative_weight
from rocsolid.measures.curves import curve

if TYPE_CHECKING:
    import polars as pl


def sweep(ranking: Ranking, prevalence: float | None) -> "pl.DataFrame":
    """The counts and rates on flagging nothing, and then down to each distinct score."""
    import polars as pl

    points = curve(ranking.tally)
    threshold = pl.Series([None], dtype=pl.Series(points.scores[:0]).dtype).append(pl.Series(points.scores))
    tp, fp, per_negative = pl.col("tp"), pl.col("fp"), float(np.ravel(negative_weight(ranking.tally, prevalence))[0])
    counts = {"tp": tp, "fp": fp, "fn": tp.last() - tp, "tn": fp.last() - fp}
    table = pl.DataFrame({"threshold": threshold, "tp": points.tp, "fp": points.fp})
    # Polars would multiply by the reciprocal of a lone divisor, and 3 of 10 would not come out as 0.3.
    tpr, fpr, fnr = points.tp / points.tp[-1], points.fp / points.fp[-1], (points.tp[-1] - points.tp) / points.tp[-1]
    return table.select(
        "threshold",
        **{
            name: sums * ranking.weight_unit if ranking.is_weighted else sums.cast(pl.Int64)
            for name, sums in counts.items()
        },
        tpr=pl.Series(tpr),
        fpr=pl.Series(fpr),
        fnr=pl.Series(fnr),
        precision=(tp / (tp + fp * per_negative)).fill_nan(None),
    )
