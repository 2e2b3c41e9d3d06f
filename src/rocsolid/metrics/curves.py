"""The functions that return a curve as scikit-learn lays it out, and `auc` for the area under one."""

from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags, Floats
from rocsolid.counting.targets import tally_of_target
from rocsolid.errors import InputError, option
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.numeric import as_numbers
from rocsolid.inputs.rows import flattened
from rocsolid.inputs.targets import read_target
from rocsolid.measures.curves import Curve, curve
from rocsolid.measures.fit import ratio
from rocsolid.metrics.shortcut import quick_curve
from rocsolid.metrics.undefined import warn_undefined
from rocsolid.runtime import threads


def _curve(y_true: Any, y_score: Any, pos_label: Any, weight: Any, *, two_classes: bool = False) -> tuple[Curve, float]:
    """Returns every point of the curve, with the scores in their own type, and the unit of the counts."""
    if (pos_label is None or (type(pos_label) is int and pos_label == 1)) and (
        points := quick_curve(y_true, y_score, weight)
    ):
        return Curve(*points), 1.0
    target = read_target(y_true, y_score, weight)
    if target.kind == "multilabel":
        raise InputError(f"A curve needs one label a row, and {target.title} have several. Pass one column.")
    if getattr(pos_label, "ndim", 0) or isinstance(pos_label, list | tuple | dict | set):
        raise InputError(f"{option('pos_label', pos_label)} is not a label. Pass the one label of the positive class.")
    positive = target.implied_positive() if pos_label is None else pos_label
    if two_classes and len(target.classes) != 2:
        raise InputError(
            f"{target.found()}. Detection error tradeoff curve is not defined unless there are two classes."
        )
    scores, tp, fp = curve(tally_of_target(target, positive))
    own_type = np.float16 if target.scores.narrow_type == "float16" else target.score_type
    return Curve(scores.astype(own_type, copy=False), tp, fp), target.rows.weight_unit


def _bends(tp: Floats, fp: Floats) -> Flags:
    return np.logical_or(np.diff(tp, 2), np.diff(fp, 2))


def _changes_recall(tp: Floats, fp: Floats) -> Flags:
    changes: Flags = tp[2:] != tp[:-2]
    return changes


def _thinned(points: Curve, matters: Any) -> Curve:
    """Keeps the first and last points, and those that `matters` picks from the counts of each and its neighbours."""
    size, tp, fp = len(points.scores), points.tp[1:], points.fp[1:]
    if size <= 2:
        return points

    def kept_after(own: slice) -> Curve:
        around = slice(own.start, own.stop + 2)
        kept = np.flatnonzero(matters(tp[around], fp[around])) + own.start + 1
        return Curve(points.scores.take(kept), tp.take(kept), fp.take(kept))

    first, last = Curve(points.scores[:1], points.tp[:2], points.fp[:2]), Curve(points.scores[-1:], tp[-1:], fp[-1:])
    parts = [first, *threads.parallel_map(kept_after, threads.stretches(size - 2)), last]
    return Curve(*map(np.concatenate, zip(*parts, strict=True)))


def _from_infinity(scores: Array) -> Floats:
    return np.concatenate([[np.inf], scores], dtype=np.float64)


def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, pos_label: Any = None, sample_weight: Any = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """Returns `tns, fps, fns, tps, thresholds`: the counts at each distinct score, from the highest down."""
    (scores, tp, fp), unit = _curve(y_true, y_score, pos_label, sample_weight)
    tp, fp = (np.multiply(sums[1:], unit, out=sums[1:]) for sums in (tp, fp))
    return fp[-1] - fp, fp, tp[-1] - tp, tp, scores


def roc_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = True
) -> tuple[Floats, Floats, Floats]:
    """Returns `fpr, tpr, thresholds`, from flagging nothing at a threshold of infinity to flagging all.

    `drop_intermediate` leaves out points that lie evenly between their neighbours.
    """
    points, _ = _curve(y_true, y_score, pos_label, sample_weight)
    scores, tp, fp = _thinned(points, _bends) if drop_intermediate else points
    for sums, rate, rows in ((fp, "false", "negative"), (tp, "true", "positive")):
        if sums[-1] == 0:
            warn_undefined(f"No {rows} samples in y_true, so the {rate} positive rate is not defined.")
        # The counts are not needed again, so the rates take their place.
        sums /= sums[-1] or np.nan
    return fp, tp, _from_infinity(scores)


def precision_recall_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = False
) -> tuple[Floats, Floats, Array]:
    """Returns `precision, recall, thresholds`, from the lowest score up to a precision of 1 at a recall of 0.

    `drop_intermediate` leaves out points whose recall is that of both neighbours.
    """
    points, _ = _curve(y_true, y_score, pos_label, sample_weight)
    scores, tp, fp = _thinned(points, _changes_recall) if drop_intermediate else points
    # The counts are not needed again, so the rates take their place.
    fp += tp
    fp[0] = 1
    np.divide(tp[1:], fp[1:], out=fp[1:])
    if tp[-1] == 0:
        warn_undefined("No positive class found in y_true, so recall is set to one for all thresholds.")
        tp[1:] = 1
    tp /= tp[-1]
    return fp[::-1], tp[::-1], scores[::-1]


def det_curve(
    y_true: Any, y_score: Any, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Returns `fpr, fnr, thresholds`, from the highest threshold that misses nothing to the lowest at an FPR of 0.

    `drop_intermediate` leaves out points whose `fnr` is that of both neighbours.
    """
    (scores, tp, fp), _ = _curve(y_true, y_score, pos_label, sample_weight, two_classes=True)
    thresholds = _from_infinity(scores)
    if drop_intermediate:
        padded = Curve(thresholds, np.append(0.0, tp), np.append(0.0, fp))
        thresholds, tp, fp = _thinned(padded, _changes_recall)
        tp, fp = tp[1:], fp[1:]
    errors = slice(np.searchsorted(fp, 0, side="right") - 1, np.searchsorted(tp, tp[-1]) + 1)
    return ratio(fp[errors], fp[-1])[::-1], ratio(tp[-1] - tp[errors], tp[-1])[::-1], thresholds[errors][::-1]


def auc(x: Any, y: Any) -> float:
    """Returns the area under a curve by the trapezoidal rule. `x` must only rise or only fall.

    Trapezoids overstate the area under a precision-recall curve, because precision does not change linearly between
    its points. Use `average_precision_score` for that.
    """
    given = [as_numbers(to_column(values, f"{axis} values")) for values, axis in ((x, "x"), (y, "y"))]
    if any(column.gaps is not None and column.gaps.any() for column in given):
        raise InputError("The curve has missing points. Remove them from both x and y.")
    xs, ys = (flattened(column, given[0].values.shape[:1], given[0].title).values for column in given)
    if len(xs) < 2:
        raise InputError(f"At least 2 points are needed to compute area under curve, but x has {len(xs)}.")

    def trapezoids(own: slice) -> tuple[float, float, float]:
        x, y = (values[own.start : own.stop + 1].astype(float, copy=False) for values in (xs, ys))
        steps = x[1:] - x[:-1]
        return float((steps * (y[1:] + y[:-1])).sum()) / 2, np.fmin.reduce(steps), steps.max()

    areas, falls, rises = zip(*threads.parallel_map(trapezoids, threads.stretches(len(xs) - 1)), strict=True)
    if (least := np.fmin.reduce(falls)) < 0 and not np.max(rises) <= 0:
        raise InputError("x is neither increasing nor decreasing. Sort the points by x.")
    return float(sum(areas)) * (-1 if least < 0 else 1)
