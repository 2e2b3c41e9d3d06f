"""The reliability chart."""

from typing import TYPE_CHECKING

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.curves.outlines import Outline, columns
from rocsolid.curves.readings import reading
from rocsolid.display.chart_data import Band, Reliability, Trace
from rocsolid.inference.result import Estimate

if TYPE_CHECKING:
    import polars as pl


_RELIABILITY_DOTS = 20


def reliability(curve: "pl.DataFrame", brier: Estimate, pixels: int) -> Reliability:
    """Returns the isotonic fit, and a few pools of its steps."""
    least, most, predicted, observed, share = (
        curve[column].to_numpy() for column in ("least", "most", "predicted", "observed", "share")
    )
    fit = Trace(None, *_isotonic_fit(least, most, observed, pixels), reading(brier))
    low, high = (_isotonic_fit(least, most, curve[end].to_numpy(), pixels).y for end in ("low", "high"))
    pools = _pooled_steps(predicted, observed, share, _RELIABILITY_DOTS)
    return Reliability(fit, *pools, Band(fit.x, low, high), brier.confidence_level)


def _isotonic_fit(least: Floats, most: Floats, observed: Floats, pixels: int) -> Outline:
    """Returns the line through steps that each run from the `least` to the `most` probability, in rising order."""
    x, y = np.column_stack([least, most]).ravel(), observed.repeat(2)
    starts = np.searchsorted(x, columns(pixels))
    kept = np.unique(np.clip([*starts, *(starts - 1), len(x)], 0, len(x) - 1))
    return Outline(x[kept], y[kept])


def _pooled_steps(predicted: Floats, observed: Floats, share: Floats, n_bins: int) -> tuple[Floats, Floats, Floats]:
    """Returns the same columns for the steps pooled in equal bins of their mean probability."""
    _, bins = np.unique(np.minimum(predicted * n_bins, n_bins - 1).astype(np.int64), return_inverse=True)
    sums = [np.bincount(bins, share * values).astype(np.float64) for values in (predicted, observed, 1.0)]
    return sums[0] / sums[2], sums[1] / sums[2], sums[2]
