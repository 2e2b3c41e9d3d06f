"""The metrics that tests of every analysis run over, and their values by definition, with none of our code."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

RATES = {
    "recall": lambda tp, fp, fn, tn: tp / (tp + fn),
    "fpr": lambda tp, fp, fn, tn: fp / (fp + tn),
    "fnr": lambda tp, fp, fn, tn: fn / (tp + fn),
    "specificity": lambda tp, fp, fn, tn: tn / (fp + tn),
    "precision": lambda tp, fp, fn, tn: tp / (tp + fp),
    "npv": lambda tp, fp, fn, tn: tn / (tn + fn),
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "accuracy": lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
    "flagged_share": lambda tp, fp, fn, tn: (tp + fp) / (tp + fp + fn + tn),
    "youden": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
    "lift": lambda tp, fp, fn, tn: tp / (tp + fp) / ((tp + fn) / (tp + fp + fn + tn)),
    "positive_likelihood_ratio": lambda tp, fp, fn, tn: tp / (tp + fn) / (fp / (fp + tn)),
    "negative_likelihood_ratio": lambda tp, fp, fn, tn: fn / (tp + fn) / (tn / (fp + tn)),
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (fp + tn)) / 2,
    "mcc": lambda tp, fp, fn, tn: (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
}
RULES = [
    "threshold=0.6",
    "max_fpr=0.2",
    "min_specificity=75%",
    "min_recall=0.8",
    "min_precision=0.7",
    "top=100",
    "top=30%",
]

SMOOTH = [
    *("roc_auc", "gini", "average_precision", "brier", "log_loss"),
    *("partial_auc@max_fpr=0.3137", "partial_auc@min_fpr=0.1171,max_fpr=0.6133"),
    *("standardized_partial_auc@min_recall=57.19%", "partial_auc@min_recall=0.2113,max_recall=0.7717"),
    *("recall@threshold=0.6", "f1@threshold=0.6", "lift@threshold=0.6", "negative_likelihood_ratio@threshold=0.6"),
    *("mcc@threshold=0.6", "net_benefit@threshold=0.6"),
]
"""The metrics that have a derivative in a finite sample. Scores are probabilities, so that all of them apply."""
CHOOSING = [
    *("ks", "eer", "min_dcf@prevalence=0.3", "recall@max_fpr=0.2", "fpr@min_recall=80%"),
    *("recall@min_precision=0.7", "precision@top=100", "recall@top=30%"),
]
"""The metrics that choose a threshold on the sample."""
METRICS = SMOOTH + CHOOSING
CALIBRATING = ["calibration_slope", "calibration_intercept", "observed_to_expected"]
"""The metrics that have no better direction, and so give no verdict. They are smooth."""
OF_AMOUNTS = ["amount_recall@threshold=0.6", "amount_recall@top=30%", "amount_recall@max_fpr=0.2"]
"""The metrics that need each row's amount."""
LOWER_IS_BETTER = (
    "eer",
    "brier",
    "log_loss",
    "min_dcf",
    "fpr@",
    "fnr@",
    "negative_likelihood_ratio@",
    "flagged_share@",
)


def _number(text):
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _chosen(rule, text, thresholds, tp, fp, in_sample):
    """The index of the point that a rule picks, among flagging nothing and then each distinct score."""
    limit, slack = _number(text), 1 + 1e-9
    if rule == "threshold":
        return np.count_nonzero(thresholds >= limit)
    if rule == "min_recall":
        return np.argmax(tp * slack >= limit * tp[-1])
    if rule == "top":
        flagged = (tp + fp) / (tp + fp)[-1] if text.endswith("%") else in_sample
        return np.flatnonzero(flagged <= limit * slack)[-1]
    if rule == "min_precision":
        return np.argmax(tp * (tp * slack >= limit * (tp + fp)))
    return np.argmax(tp * (fp <= (limit if rule == "max_fpr" else 1 - limit) * fp[-1] * slack))


def _area(x, y, low, high):
    """The area under straight lines between two values of `x`."""
    start, stop = np.clip(x[:-1], low, high), np.clip(x[1:], low, high)
    rise = np.divide(np.diff(y), np.diff(x), out=np.zeros(len(start)), where=np.diff(x) > 0)
    return ((stop - start) * (y[:-1] + rise * ((start + stop) / 2 - x[:-1]))).sum()


def _recalibrated(labels, scores, weight):
    """The slope of the logistic regression on the log odds, and the intercept with that slope held at 1."""
    log_odds = logit(scores)
    slope = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-14).fit(log_odds[:, None], labels, weight)
    intercept = brentq(lambda shift: weight @ (labels - expit(shift + log_odds)), -50, 50, xtol=1e-14)
    return {"calibration_slope": slope.coef_[0, 0], "calibration_intercept": intercept}


def by_definition(metric, labels, scores, weight=None, prevalence=None, amount=None):
    """The value of a metric, or NaN where it is a rate of no rows."""
    labels, scores = np.asarray(labels) == 1, np.asarray(scores, float)
    given = weight = np.ones(len(labels)) if weight is None else np.asarray(weight, float)
    if prevalence is not None:
        weight = weight * np.where(labels, prevalence / weight[labels].sum(), (1 - prevalence) / weight[~labels].sum())
    name, _, rest = metric.partition("@")
    settings = dict(setting.split("=") for setting in rest.split(",") if setting)
    if name.startswith("calibration"):
        return _recalibrated(labels, scores, weight)[name]
    if name == "observed_to_expected":
        return weight @ labels / (weight @ scores)
    thresholds = np.unique(scores)[::-1]
    is_flagged = np.vstack([np.zeros(len(scores)), scores >= thresholds[:, None]])
    tp, fp = is_flagged @ (weight * labels), is_flagged @ (weight * ~labels)
    tpr, fpr = tp / tp[-1], fp / fp[-1]
    if name in RATES:
        at = _chosen(*settings.popitem(), thresholds, tp, fp, is_flagged @ given)
        with np.errstate(divide="ignore", invalid="ignore"):
            return RATES[name](tp[at], fp[at], tp[-1] - tp[at], fp[-1] - fp[at])
    if name == "amount_recall":
        at, worth = _chosen(*settings.popitem(), thresholds, tp, fp, is_flagged @ given), weight * labels * amount
        return is_flagged[at] @ worth / worth.sum()
    if name == "net_benefit":
        risk = _number(settings["threshold"])
        return np.average((scores >= risk) * np.where(labels, 1, -risk / (1 - risk)), weights=weight)
    if name.endswith("partial_auc"):
        rate = "fpr" if "fpr" in rest else "recall"
        low, high = _number(settings.get(f"min_{rate}", "0")), _number(settings.get(f"max_{rate}", "1"))
        curves = ((fpr, tpr), (fpr, fpr)) if rate == "fpr" else ((tpr, 1 - fpr), (tpr, 1 - tpr))
        area, chance = (_area(*curve, low, high) for curve in curves)
        return area if name == "partial_auc" else (1 + (area - chance) / (high - low - chance)) / 2
    if name == "min_dcf":
        prior = _number(settings["prevalence"])
        return (prior * (1 - tpr) + (1 - prior) * fpr).min() / min(prior, 1 - prior)
    return {
        "roc_auc": lambda: sk.roc_auc_score(labels, scores, sample_weight=weight),
        "gini": lambda: 2 * sk.roc_auc_score(labels, scores, sample_weight=weight) - 1,
        "average_precision": lambda: sk.average_precision_score(labels, scores, sample_weight=weight),
        "ks": lambda: (tpr - fpr).max(),
        "eer": lambda: np.interp(1, tpr + fpr, fpr),
        "brier": lambda: np.average((scores - labels) ** 2, weights=weight),
        "log_loss": lambda: np.average(-np.log(np.where(labels, scores, 1 - scores)), weights=weight),
    }[name]()


def two_models(n=1200, seed=0):
    """Labels, and the calibrated probabilities of a good model and of a poor one."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(n) < 0.5).astype(int)
    good, poor = (1 / (1 + np.exp(-gap * (rng.normal(size=n) + gap * (labels - 0.5)))) for gap in (2.0, 0.7))
    return labels, good, poor
