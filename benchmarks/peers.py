"""For each job, the libraries that do it: a function of the rows that gives each library's call, by name.

The rows are put in the form that each library likes before its clock starts.
"""

import io
from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats
import scipy.optimize
import scipy.stats
import scors
import sklearn.metrics as sk
import torch
import torchmetrics
from matplotlib.figure import Figure
from MLstatkit import Delong_test
from sklearn.isotonic import IsotonicRegression
from torchmetrics.functional import classification as tm


def _frame(labels, scores, **more):
    return pl.DataFrame({"y": pl.Series(labels).cast(pl.UInt32), "s": scores, **more})


def _tensors(labels, scores):
    return torch.from_numpy(scores), torch.from_numpy(labels)


def _query(frame, query):
    return lambda: frame.select(query).item()


def _then(calls, finish):
    return {name: lambda call=call: finish(call()) for name, call in calls.items()}


def plain(labels, scores, *_):
    """The yardstick for a job that no library does."""
    return {"scikit-learn's bare AUC": lambda: sk.roc_auc_score(labels, scores)}


def roc_auc(labels, scores, weight=None):
    scores, flags = np.ascontiguousarray(scores), labels == 1
    frame, tensors = _frame(labels, scores), _tensors(labels, scores)
    peers = {
        "scikit-learn": lambda: sk.roc_auc_score(labels, scores, sample_weight=weight),
        "scors": lambda: scors.roc_auc(flags, scores, weights=weight),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(labels, scores, sample_weight=weight),
    }
    if weight is None:
        peers["polars-ds"] = _query(frame, pds.query_roc_auc("y", "s"))
        peers["torchmetrics"] = lambda: tm.binary_auroc(*tensors)
    return peers


def gini(labels, scores):
    return _then(roc_auc(labels, scores), lambda area: 2 * area - 1)


def average_precision(labels, scores):
    flags, tensors = labels == 1, _tensors(labels, scores)
    return {
        "scikit-learn": lambda: sk.average_precision_score(labels, scores),
        "scors": lambda: scors.average_precision(flags, scores),
        "rapidstats": lambda: rapidstats.metrics.average_precision(labels, scores),
        "polars-ds": _query(_frame(labels, scores), pds.query_binary_metrics("y", "s").struct.field("avg_precision")),
        "torchmetrics": lambda: tm.binary_average_precision(*tensors),
    }


def partial_auc(labels, scores, max_fpr):
    """McClish's index."""
    flags, tensors = labels == 1, _tensors(labels, scores)
    return {
        "scikit-learn": lambda: sk.roc_auc_score(labels, scores, max_fpr=max_fpr),
        "scors": lambda: scors.roc_auc(flags, scores, max_fpr=max_fpr),
        "torchmetrics": lambda: tm.binary_auroc(*tensors, max_fpr=max_fpr),
    }


def bootstrap(labels, scores, n_resamples):
    """The ends of the AUC's interval."""

    def ends(sampling):
        return rapidstats.Bootstrap(n_resamples, sampling_method=sampling, seed=0).roc_auc(labels, scores)[::2]

    # In version 0.4, 1,000 Poisson resamples end the process with a segmentation fault.
    poisson = {"rapidstats, Poisson": partial(ends, "poisson")} if n_resamples <= 100 else {}
    return {"rapidstats": partial(ends, "multinomial"), **poisson}


def ks(labels, scores):
    return {
        "SciPy": lambda: scipy.stats.ks_2samp(scores[labels == 1], scores[labels == 0], method="asymp").statistic,
        "rapidstats": lambda: rapidstats.metrics.max_ks(labels, scores),
        "polars-ds": _query(_frame(labels, scores), pds.ks_2samp("y", "s", is_binary=True).struct.field("statistic")),
    }


def eer(labels, scores):
    """At the nearest point of the curve, where we interpolate."""
    return {"torchmetrics": partial(tm.binary_eer, *_tensors(labels, scores))}


def mann_whitney(labels, scores):
    """The statistic and the p-value."""
    test = _query(_frame(labels, scores), pds.mann_whitney_u(pl.col("s").filter(y=1), pl.col("s").filter(y=0)))
    return {
        "SciPy": lambda: scipy.stats.mannwhitneyu(scores[labels == 1], scores[labels == 0], method="asymptotic"),
        "polars-ds": lambda: tuple(test().values()),
    }


def roc_curve(labels, scores):
    """`fpr` and `tpr` at every threshold, from the highest down."""
    frame, tensors = _frame(labels, scores), _tensors(labels, scores)

    def of_polars_ds():
        curve = frame.select(curve=pds.query_tpr_fpr("y", "s")).unnest("curve")
        return curve["fpr"].to_numpy()[::-1], curve["tpr"].to_numpy()[::-1]

    return {
        "scikit-learn": lambda: sk.roc_curve(labels, scores, drop_intermediate=False)[:2],
        "polars-ds": of_polars_ds,
        "torchmetrics": lambda: [rate.numpy() for rate in tm.binary_roc(*tensors)[:2]],
    }


def precision_recall_curve(labels, scores):
    """Precision and recall, without the thresholds, which torchmetrics may pass through a sigmoid."""
    tensors = _tensors(labels, scores)
    return {
        "scikit-learn": lambda: sk.precision_recall_curve(labels, scores)[:2],
        "torchmetrics": lambda: tm.binary_precision_recall_curve(*tensors)[:2],
    }


def counts_at_thresholds(labels, scores):
    """`tn`, `fp`, `fn` and `tp` at every threshold, from the highest down."""
    cells = ["tn", "fp", "fn", "tp"]

    def of_rapidstats():
        long = rapidstats.metrics.confusion_matrix_at_thresholds(labels, scores, metrics=cells)
        return lambda: [long.filter(metric=cell).sort("threshold", descending=True)["value"] for cell in cells]

    return {"scikit-learn": lambda: sk.confusion_matrix_at_thresholds(labels, scores)[:4], "rapidstats": of_rapidstats}


def counts_at(labels, scores, threshold):
    """`tn`, `fp`, `fn` and `tp`."""
    counts, tensors = (
        _query(_frame(labels, scores), pds.query_confusion_matrix("y", "s", threshold)),
        _tensors(labels, scores),
    )

    def of_rapidstats():
        found = rapidstats.metrics.confusion_matrix(labels, scores >= threshold)
        return found.tn, found.fp, found.fn, found.tp

    return {
        "scikit-learn": lambda: sk.confusion_matrix(labels, scores >= threshold).ravel(),
        "rapidstats": of_rapidstats,
        "polars-ds": lambda: tuple(counts().values()),
        "torchmetrics": lambda: tm.binary_confusion_matrix(*tensors, threshold).ravel(),
    }


def recall_at_fpr(labels, scores, max_fpr):
    return _then(roc_curve(labels, scores), lambda curve: curve[1][np.count_nonzero(curve[0] <= max_fpr) - 1])


def recall_reaching(labels, scores, min_recall):
    return _then(roc_curve(labels, scores), lambda curve: curve[1][np.count_nonzero(curve[1] < min_recall)])


def recall_at_precision(labels, scores, min_precision):
    return _then(precision_recall_curve(labels, scores), lambda curve: curve[1][curve[0] >= min_precision].max())


def best_youden(labels, scores):
    return _then(roc_curve(labels, scores), lambda curve: (curve[1] - curve[0]).max())


def calibration(labels, scores):
    """The Brier score, the log loss, and the part of the first that recalibration removes."""

    def of_scikit_learn():
        brier, recalibrated = sk.brier_score_loss(labels, scores), IsotonicRegression().fit_transform(scores, labels)
        return brier, sk.log_loss(labels, scores), brier - np.mean((recalibrated - labels) ** 2)

    def of_scipy():
        brier, ordered = np.mean((scores - labels) ** 2), labels[np.argsort(scores)]
        recalibrated = scipy.optimize.isotonic_regression(ordered).x
        loss = -np.log(np.where(labels, scores, 1 - scores)).mean()
        return brier, loss, brier - np.mean((recalibrated - ordered) ** 2)

    return {"scikit-learn": of_scikit_learn, "SciPy": of_scipy}


def _segment_aucs(frame):
    """Mann-Whitney's rank formula in each segment that has both classes."""
    label, p, n = pl.col("y"), pl.col("p"), pl.col("rows") - pl.col("p")
    ranks = (pl.col("s").rank() * label).sum()
    sums = frame.lazy().group_by("g").agg(p=label.sum().cast(pl.Float64), rows=pl.len(), ranks=ranks)
    return sums.filter(p > 0, n > 0).with_columns(auc=(pl.col("ranks") - p * (p + 1) / 2) / (p * n))


def grouped_auc(labels, scores, segments):
    frame, rows = _frame(labels, scores, g=segments), pl.col("rows")
    mean = (pl.col("auc") * rows).sum() / rows.sum()
    return {"Polars group_by": lambda: _segment_aucs(frame).select(mean).collect().item()}


def segment_aucs(labels, scores, segments):
    """In rising order."""
    frame = _frame(labels, scores, g=segments)
    return {
        "Polars group_by": lambda: _segment_aucs(frame).collect()["auc"].sort(),
        "polars-ds": lambda: frame.group_by("g").agg(auc=pds.query_roc_auc("y", "s"))["auc"].sort(),
    }


def paired_delong(labels, first, second):
    """The z of the difference."""
    return {"MLstatkit": lambda: Delong_test(labels, first, second, return_ci=False, return_auc=False)[0]}


def multiclass_auc(labels, scores, strategy="ovr"):
    peers = {"scikit-learn": lambda: sk.roc_auc_score(labels, scores, multi_class=strategy)}
    if strategy == "ovr":
        classes = scores.shape[1]
        frame = _frame(labels, pl.Series(scores).arr.to_list())
        peers["polars-ds"] = _query(frame, pds.query_multi_roc_auc("y", "s", classes, "macro"))
        peers["torchmetrics"] = partial(tm.multiclass_auroc, *_tensors(labels, scores), classes)
    return peers


def multiclass_average_precision(labels, scores):
    return {
        "scikit-learn": lambda: sk.average_precision_score(labels, scores),
        "torchmetrics": partial(tm.multiclass_average_precision, *_tensors(labels, scores), scores.shape[1]),
    }


def multilabel_auc(labels, scores):
    return {
        "scikit-learn": lambda: sk.roc_auc_score(labels, scores),
        "torchmetrics": partial(tm.multilabel_auroc, *_tensors(labels, scores), scores.shape[1]),
    }


def epoch(metric, batches):
    """A metric's value after batches of `preds` and `target`. It is a Python float, so a device has finished."""
    metric.reset()
    for batch in batches:
        metric.update(*batch)
    return metric.compute().item()


def torch_metric(name, batches, **keywords):
    metric = getattr(torchmetrics, name)(**keywords).to(batches[0][0].device)
    return {"torchmetrics": partial(epoch, metric, batches)}


def plot(labels, scores, kind="roc"):
    """Draws a curve and saves it as PNG, at the size of ours. The answer is the figure in its legend."""
    display, figure = {
        "roc": (sk.RocCurveDisplay, "roc_auc"),
        "pr": (sk.PrecisionRecallDisplay, "average_precision"),
    }[kind]

    def draw():
        sheet = Figure(figsize=(4.2, 4.1))
        shown = display.from_predictions(labels, scores, ax=sheet.add_subplot())
        sheet.savefig(io.BytesIO(), format="png", dpi=300)
        return getattr(shown, figure)

    return {"scikit-learn": draw}
