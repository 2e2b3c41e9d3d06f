"""How much a threshold's rates flatter it for having been chosen on the same rows."""

import numpy as np

from rocsolid.arrays import Floats
from rocsolid.measures.choices import Criterion
from rocsolid.measures.confusion import PREVALENCE
from rocsolid.measures.fit import ratio
from rocsolid.measures.neighbourhood import Runs, cells_along
from rocsolid.measures.rounding import ROUNDING

_HELD_OUT = 0.2
# There are as many splits as make this many runs: most for small samples, where the optimism matters most.
_RUNS_DRAWN = 1 << 16


def _kept(runs: Runs, rng: "np.random.Generator") -> Floats:
    """For each split, run and class, the weight that is left to choose on."""
    rows = np.clip(np.round(np.nan_to_num(ratio(runs.weights**2, runs.squares), posinf=0)), 1, 2**53).astype(np.int64)
    shape = (min(_RUNS_DRAWN // len(rows), 2000), *rows.shape)
    return np.asarray((1 - rng.binomial(rows * (runs.weights > 0), _HELD_OUT, shape) / rows) * runs.weights)


def optimism(
    runs: Runs, criterion: Criterion, prevalence: float | None, rng: "np.random.Generator"
) -> tuple[float, float]:
    """By how much the recall and the FPR at the best threshold lie above those that it has on new data.

    This is repeated cross-validation. Each split chooses a threshold on four fifths of the rows, and the optimism is
    the mean gap between the whole sample's rates there and the held-out rows'. The same gap at one fixed threshold is
    0 on average, so taking it off removes most of the noise of the splits and adds no bias.
    """
    whole, kept = cells_along(runs.weights), cells_along(_kept(runs, rng))
    kept = kept[:, kept[2:, :, 0].all(axis=0)]
    of_whole, of_kept = (cells[:2] / cells[2:, ..., :1] for cells in (whole, kept))
    fpr, tpr = of_kept
    merit = criterion(tpr, fpr, PREVALENCE(kept[..., :1]) if prevalence is None else prevalence)
    chosen = np.argmax(merit >= merit.max(axis=1, keepdims=True) - ROUNDING, axis=1)
    gaps = (of_kept - of_whole[:, None]) * (1 - _HELD_OUT) / _HELD_OUT
    of_fpr, of_recall = (gaps[:, np.arange(len(chosen)), chosen] - gaps[..., runs.n_flagged]).mean(axis=1)
    return float(of_recall), float(of_fpr)
