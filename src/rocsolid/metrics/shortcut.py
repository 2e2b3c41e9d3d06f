"""A shortcut serves *plain* columns: labels of 0 and 1, of which both occur, and ordinary numbers.

It needs none of the modules that read other input, so a new process has its answer sooner. Short columns are checked,
sorted and measured in one compiled call. Anything else has no answer here, and takes the long way.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from rocsolid.arrays import Array
from rocsolid.counting.count import MANY_ROWS, tally_of_rows
from rocsolid.counting.dispatch import with_kernel
from rocsolid.counting.keys import Order
from rocsolid.counting.packed import ORDINARY_WEIGHTS, Unsorted
from rocsolid.counting.running import CurveTally
from rocsolid.counting.tally import BLOCK_SIZE, Tally, score_range
from rocsolid.counting.terms import Term
from rocsolid.inputs.distinct import extremes, has_nan, split_in_two
from rocsolid.measures.auc import GINI, ROC_AUC, pairs_won
from rocsolid.measures.average_precision import AVERAGE_PRECISION, precision_gained
from rocsolid.measures.metric import AS_SAMPLED, Metric
from rocsolid.runtime import jit

# From here on, a second thread gains more than the steps in Python lose.
MOST_ROWS = 150_000
# The steps in Python cost as much as this many rows.
_OVERHEAD = 8_000
# More scores than this leave the cache, so that it pays to look for a NaN at the ends of the tally, where it would lie.
_CACHED_ROWS = 1 << 22
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_BY_FLOATS = Order(_FLOAT64, "higher")
_BITS_OF_ONE = int(np.float64(1).view(np.int64))

_loops: dict[Any, Any] = {}
"""Holds the compiled loops that have been paid for."""


def _unwrapped(labels: Any, scores: Any, weight: Any, takes_text: bool) -> list[Any] | None:
    """Returns the three inputs as arrays, if they are short columns with nothing missing that pair up by position."""
    if scores is None or not hasattr(labels, "__len__") or len(getattr(labels, "shape", [0])) != 1:
        return None
    if len(labels) > MOST_ROWS:
        return None
    return _reader()(labels, scores, weight, takes_text)  # type: ignore[no-any-return]


@lru_cache(1)
def _reader() -> Any:
    from rocsolid.inputs.plain import plain_arrays

    return plain_arrays


def _arrays(labels: Any, scores: Any, weight: Any, takes_text: bool) -> tuple[Array, Array, Array | None] | None:
    """Returns the inputs as arrays, if their shapes and types are plain."""
    is_plain = type(labels) is type(scores) is np.ndarray and (weight is None or type(weight) is np.ndarray)
    if not is_plain or (takes_text and labels.dtype.kind in "UO"):
        arrays = _unwrapped(labels, scores, weight, takes_text)
        if arrays is None:
            return None
        labels, scores, weight = arrays
    if labels.ndim != 1 or labels.shape != scores.shape or not (labels.flags.aligned and scores.flags.aligned):
        return None
    label_type, score_type = labels.dtype, scores.dtype
    if not (score_type is _FLOAT64 or (score_type.char in "dfeibhBH" and score_type.isnative)):
        return None
    if not (label_type is _INT64 or label_type is _FLOAT64 or label_type.kind in "biu"):
        return None
    if weight is not None:
        if weight.shape != labels.shape or weight.dtype.char not in "dfli" or not weight.flags.aligned:
            return None
        weight = np.ascontiguousarray(weight, _FLOAT64)
    return labels, scores, weight


def _call(loop: Callable[..., Any], labels: Array, scores: Array, weight: Array | None, setting: float) -> Any:
    labels, one = (labels.view(_INT64), _BITS_OF_ONE) if labels.dtype is _FLOAT64 else (labels, 1)
    return loop(np.ascontiguousarray(labels, _INT64), one, np.ascontiguousarray(scores, _FLOAT64), weight, setting)


def _rows(labels: Array, scores: Array, weight: Array | None) -> Unsorted | None:
    """Returns the rows to be counted, if their labels and weights are plain."""
    if scores.dtype.char not in "dfi" or not len(labels) or (found := split_in_two(labels)) is None:
        return None
    if found[0] != [0, 1]:
        return None
    rows = Unsorted(Order(scores.dtype, "higher"), scores, found[1])
    if weight is None:
        return rows
    least, largest = extremes(weight)
    is_ordinary = least > ORDINARY_WEIGHTS[0] and largest < ORDINARY_WEIGHTS[1]
    return rows._replace(carries="weights", carried=weight) if is_ordinary else None


@jit.portable
def _no_parameters(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return ()


@jit.portable
def _setting_alone(positives: float, negatives: float, setting: float) -> tuple[float, ...]:
    return (setting,)


@jit.portable
def _up_to_fpr(positives: float, negatives: float, max_fpr: float) -> tuple[float, ...]:
    return 0.0, max_fpr * negatives, positives


@lru_cache(256)
def _term_of(measure: Any) -> tuple[Term, Callable[..., Any], float] | None:
    """Returns the term that gives a measure as a share of its range, what makes its parameters, and their setting."""
    if measure in (ROC_AUC.measure, GINI.measure):
        return pairs_won, _no_parameters, 0.0
    if measure is AVERAGE_PRECISION.measure:
        return precision_gained, _setting_alone, 1.0
    from rocsolid.measures.partial_auc import Range, recall_between

    match getattr(measure, "args", None):
        case (Range("fpr", 0.0, max_fpr), bool()):
            return recall_between, _up_to_fpr, max_fpr
    return None


@with_kernel("small", lambda rows, *kind: (rows + _OVERHEAD, *kind), saves_ns=15, compiles_in=5)
def small_loop(rows: int, is_weighted: bool, gives: Term | str, parameters: Any = None) -> Any:
    """Returns the compiled loop that gives a term's metric, the "curve" or the "entries". NumPy has none."""
    return None


def _loop(rows: int, *kind: Any) -> Any:
    if (loop := small_loop(rows, *kind)) is not None:
        _loops[kind] = loop
    return loop


def compiled_value(metric: Metric, labels: Array, scores: Array, weight: Array | None) -> float:
    """Returns the value of a metric on arrays of plain types, or NaN unless one compiled call gives it."""
    if len(labels) > MOST_ROWS or (found := _term_of(metric.measure)) is None:
        return math.nan
    kind = weight is not None, found[0], found[1]
    if (loop := _loops.get(kind) or _loop(len(labels), *kind)) is None:
        return math.nan
    value: float = metric.least + (metric.most - metric.least) * _call(loop, labels, scores, weight, found[2])
    return value


def _tally(metric: Metric, labels: Array, scores: Array, weight: Array | None) -> Tally | None:
    """Returns a tally that serves the value of this metric, if the rows are plain."""
    kind = weight is not None, "entries"
    is_short = len(labels) <= BLOCK_SIZE and _term_of(metric.measure) is None
    if is_short and (loop := _loops.get(kind) or _loop(len(labels), *kind)):
        keys, weights, flagged = _call(loop, labels, scores, weight, 0.0)
        return CurveTally(_BY_FLOATS, keys, weights.reshape(-1, 2), flagged.T) if len(keys) else None
    if (rows := _rows(labels, scores, weight)) is None:
        return None
    if len(labels) > _CACHED_ROWS and weight is None and metric.last_fpr is None:
        tally = tally_of_rows(rows, metric.merges)
        return None if any(map(math.isnan, score_range(tally))) else tally
    if scores.dtype.kind == "f" and has_nan(scores):
        return None
    if metric.last_fpr is not None and weight is None and len(labels) >= MANY_ROWS:
        from rocsolid.counting.head import head_tally

        if head := head_tally(rows, metric.last_fpr):
            return head
    return tally_of_rows(rows, metric.merges)


def quick_value(
    metric: Metric, labels: Any, scores: Any, weight: Any, takes_text: bool = False, *, counts: bool = True
) -> float:
    """Returns the value of a metric, or NaN if it is not defined or the input is not plain.

    With `takes_text`, labels may be two texts, of which the greater is the positive one. Without `counts`, only a
    compiled call will do.
    """
    if (arrays := _arrays(labels, scores, weight, takes_text)) is None:
        return math.nan
    value = compiled_value(metric, *arrays)
    # A metric that reads scores may depend on the type that they came in, which only the long way knows.
    is_served = metric.needs == "ranks" or (metric.needs == "scores" and arrays[1].dtype is _FLOAT64)
    if value == value or not (counts and is_served) or (tally := _tally(metric, *arrays)) is None:
        return value
    return float(metric.measure(tally, AS_SAMPLED).value_alone()[0])


def quick_curve(labels: Any, scores: Any, weight: Any) -> tuple[Array, Array, Array] | None:
    """Returns the scores, `tp` and `fp` of every point of the curve, if one compiled call gives them."""
    if (arrays := _arrays(labels, scores, weight, takes_text=False)) is None or len(arrays[0]) > MOST_ROWS:
        return None
    kind = weight is not None, "curve"
    if (loop := _loops.get(kind) or _loop(len(arrays[0]), *kind)) is None:
        return None
    scores, tp, fp = _call(loop, *arrays, 0.0)
    return (scores.astype(arrays[1].dtype, copy=False), tp, fp) if len(scores) else None
