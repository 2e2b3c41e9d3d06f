"""What a reader should know before trusting the figures of a multiclass or multilabel model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.errors import listed, option, quoted
from rocsolid.inference.estimates import Estimates, remarks_on
from rocsolid.inference.intervals import FEW
from rocsolid.inputs.classes import Tasks
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.softmax import probabilities
from rocsolid.inputs.tensors import fetched
from rocsolid.measures.metric import Metric
from rocsolid.multiclass.averaging import Averaging
from rocsolid.multiclass.kept_matrix import map_scores

if TYPE_CHECKING:
    import polars as pl

# Probabilities that were rounded to two decimals, or to half precision, may miss a sum of 1 by this much.
_ROUNDING = 0.021


@np.errstate(invalid="ignore", over="ignore")
def _are_shares(scores: Any) -> bool:
    return bool((abs(scores.sum(0) - 1) <= _ROUNDING).all())


def on_sums(tasks: Tasks) -> Iterator[str]:
    """Says so if the scores of exclusive classes are no probabilities, and so may be logits."""
    matrix = tasks.matrix
    may_be_logits = matrix.is_exclusive and not tasks.is_log_odds and matrix.direction == "higher"
    if may_be_logits and not all(map_scores(matrix, _are_shares)):
        yield (
            "The scores of a row do not sum to 1, and were ranked as given. Logits and their softmax rank "
            f"differently: for the softmax, pass {option('softmax', True)}."
        )


def on_backward_classes(table: "pl.DataFrame") -> Iterator[str]:
    """Names the classes of a table of AUCs that seem to be read from the wrong column, or the wrong way round."""
    backward = [table["class"][at] for at in np.flatnonzero(table["high"].to_numpy() < 0.5).tolist()]
    if backward:
        others = f" and {len(backward) - 1:,} more" * (len(backward) > 1)
        yield (
            f"The AUC of {quoted(backward[0])}{others} is below 0.5 beyond doubt. Check the order of the score "
            f"columns, and {option('direction')}."
        )


def _has_rounded_ties(log_odds: Any) -> bool:
    columns = zip(log_odds := fetched(log_odds), probabilities(log_odds), strict=True)
    return any(len(np.unique(odds[own == end])) > 1 for odds, own in columns for end in (0, 1))


def on_rounding(log_odds: Matrix) -> Iterator[str]:
    """Says so if a softmax gives different rows of a column the same probability of 0 or 1."""
    if any(map_scores(log_odds, _has_rounded_ties)):
        yield (
            "Some probabilities round to exactly 0 or 1, and tie here. The areas in the averages and the table of "
            "classes rank their log-odds, which do not."
        )


def named(names: list[Any], is_chosen: Any) -> str:
    """Lists the chosen classes or labels, as a message does."""
    return listed([names[at] for at in np.flatnonzero(is_chosen)])


def _is_held_by_ties(averaging: Averaging, metric: Metric) -> bool:
    """Tells whether a metric's rule remarks on a tie in some column."""
    found = averaging.sums[0].of_columns(lambda own, _: np.array([len(remarks_on(own, metric))]), may_reduce=False)
    return bool(found.any())


def on_left_out(tasks: Tasks, average: str) -> Iterator[str]:
    """Names the classes or labels that an average has to do without."""
    if left_out := tasks.for_average(average).left_out:
        noun = (("label", "labels"), ("class", "classes"))[tasks.matrix.is_exclusive][len(left_out) > 1]
        yield f"The average leaves out the {noun} {listed(left_out)}, for having no positive or no negative rows."


def on_estimate(tasks: Tasks, averaging: Averaging, metric: Metric, found: Estimates) -> Iterator[str]:
    """Says why there is no interval, or why the estimate is not to be trusted fully."""
    units, names, unit = (
        averaging.units,
        tasks.for_average(averaging.average).names,
        "row" if tasks.matrix.rows.cluster is None else "cluster",
    )
    fewest = units.sizes.counts.min(axis=1)
    yield from on_left_out(tasks, averaging.average)
    if np.isinf(found.value[0]):
        yield "There is no interval, since the value is infinite."
    elif units.fewest < 2:
        yield f"There is no interval, since a single {unit} stands for or against {named(names, fewest < 2)}."
    elif unit == "cluster" and fewest.min() < FEW:
        yield f"Fewer than {FEW} clusters stand for or against {named(names, fewest < FEW)}, so the interval is rough."
    if found.low[0] == found.high[0]:
        advice = f" Use {option('method', 'auto')}." * (found.method in ("delong", "bootstrap"))
        yield f"The interval has no width because this sample shows no variation.{advice}"
    part = None if averaging.average == "micro" else metric.rests_on
    if part is not None and (is_few := units.sizes.effective[:, part.of_class] * part.share < FEW).any():
        yield (
            f"For {named(names, is_few)}, this part of the curve rests on fewer than {FEW} independent rows, so the "
            "figure tends to flatter the model and its interval is a rough guide."
        )
    if metric.remarks is not None and _is_held_by_ties(averaging, metric):
        yield (
            "A tie cannot be split, and holds at least one threshold well off its limit. A model with finer scores is "
            "judged nearer to the limit."
        )
    if tasks.is_log_odds and metric.needs != "ranks":
        yield from on_rounding(tasks.matrix)
