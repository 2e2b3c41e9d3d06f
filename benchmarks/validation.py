"""Calibration slopes, decision curves, amounts, best thresholds and planned sizes: their speed and their truth.

Run `python -m benchmarks.validation`, or name some of its parts. Simulations are seeded, and `--samples` sets their
size. The part `decisions` runs only by name, in an environment of its own: `pip install . --group dcurves`.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtri

import rocsolid
from benchmarks.populations import as_groups
from benchmarks.samples import DESIGNS, HELD_OUT, TUNING, plain, simulated
from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid.differences.contrasts import within_groups
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.names import metric_named

ROWS = 1_000_000
LEAST_COVERAGE = 0.93


def _overfitted(shape, rng):
    """Labels, and probabilities whose true calibration slope is 0.7. About a fifth of the rows are positive."""
    log_odds = rng.normal(-1.6, 1, shape)
    return rng.random(shape) < expit(log_odds), expit((log_odds + 1.6) / 0.7 - 1.75)


def slope(samples):
    """Both sides start from the arrays, and give the two coefficients with their standard errors."""
    import statsmodels.api as sm

    labels, scores = _overfitted(ROWS, np.random.default_rng(0))

    def ours():
        ev = rocsolid.evaluate(labels, scores)
        return [ev.estimate(name).value for name in ("calibration_slope", "calibration_intercept")]

    def theirs(model, **keywords):
        log_odds, y = logit(scores), labels.astype(float)
        free, held = model(y, sm.add_constant(log_odds)), model(y, np.ones(ROWS), offset=log_odds)
        free, held = free.fit(**keywords), held.fit(**keywords)
        free.conf_int(), held.conf_int()
        return [free.params[1], held.params[0]]

    def binomial(*arguments, **keywords):
        return sm.GLM(*arguments, family=sm.families.Binomial(), **keywords)

    race_header()
    peers = {"statsmodels Logit": lambda: theirs(sm.Logit, disp=0), "statsmodels GLM": lambda: theirs(binomial)}
    race_row("Slope and intercept, 1M rows", 5, ours, peers, 1e-7)


def decisions(samples):
    """Both sides give the net benefit at 99 thresholds, and only ours has a band."""
    import pandas as pd
    from dcurves import dca

    labels, scores = _overfitted(ROWS, np.random.default_rng(0))
    frame, thresholds = pd.DataFrame({"y": labels.astype(int), "p": scores}), np.arange(1, 100) / 100

    def theirs():
        table = dca(frame.copy(), "y", ["p"], thresholds=thresholds.tolist())
        return table.loc[table["model"] == "p", "net_benefit"].to_numpy()

    def ours():
        return rocsolid.evaluate("y", "p", data=frame).decision_curve()["net_benefit"].to_numpy()

    race_header()
    race_row("Decision curve, 1M rows", 20, ours, {"dcurves": theirs})


def overfitting(samples):
    """How often the interval of the slope shows that a model with a true slope of 0.7 is overfitted."""
    ranking = as_groups(*_overfitted((samples, 1000), np.random.default_rng(0)))
    found = estimates(ranking, metric_named("calibration_slope"), IntervalOptions())
    header("Rows", "Slope shown to be below 1", "Coverage")
    row(1000, f"{np.mean(found.high < 1):.1%}", f"{np.mean((found.low <= 0.7) & (found.high >= 0.7)):.3f}")


@cache
def _populations():
    """Labels, two models' probabilities, and log-normal amounts that rise a little with the first model's score."""
    found = {
        f"{shape}, {prevalence:.0%}": simulated(shape, prevalence, (0.8, 0.7))
        for shape, prevalence in (("binormal", 0.3), ("wide positives", 0.05))
    }
    found |= {name: (TUNING | HELD_OUT)[name]() for name in ("remote work", "mortgages", "head injuries", "spam")}
    populations = {}
    for name, (labels, scores) in found.items():
        # A probability that has rounded to 1 for a negative would leave the population no slope.
        first, second = np.clip(list(scores.values())[:2], 1e-9, 1 - 1e-9)
        amounts = np.random.default_rng(0).lognormal(first, 1)
        populations[name] = labels, first, second, amounts
    return populations


def _with_amounts(ranking, amounts):
    sample = ranking.sample
    return replace(ranking, sample=replace(sample, rows=replace(sample.rows, amount=amounts.ravel())))


def _metrics(prevalence):
    """The name of each metric, by its line in the table."""
    plain = ("calibration_slope", "calibration_intercept", "observed_to_expected", "amount_recall@top=20%")
    at_threshold = ("net_benefit", "mcc", "balanced_accuracy", "amount_recall")
    return {
        **{f"`{name}`": name for name in plain},
        **{f"`{name}` at the prevalence": f"{name}@threshold={prevalence:.3f}" for name in at_threshold},
        "`net_benefit` at twice the prevalence": f"net_benefit@threshold={2 * prevalence:.3f}",
    }


def _summarize(title, cells):
    header(title, "Cells", "Mean coverage", "Worst", "Where", "Target")
    for line, covered in cells.items():
        worst = min(covered, key=covered.get)
        figures = f"{np.mean(list(covered.values())):.3f}", f"{covered[worst]:.3f}"
        row(line, len(covered), *figures, worst, verdict(str(LEAST_COVERAGE), covered[worst] >= LEAST_COVERAGE))


def _share_holding(truth, low, high):
    """A sample that has no interval is left out."""
    return np.mean(((low <= truth) & (truth <= high))[~np.isnan(low)])


def coverage(samples):
    """Samples with 30 positives from six populations, four of them real, by four designs."""
    cells, rng = defaultdict(dict), np.random.default_rng(0)
    for (source, (labels, *models, amounts)), design in product(_populations().items(), DESIGNS):
        whole, where = [rocsolid.evaluate(labels, own, amount=amounts) for own in models], f"{source}, {design}"
        rows, weight, cluster = DESIGNS[design](labels, models[0], 30, samples, rng)
        rankings = [_with_amounts(as_groups(labels[rows], own[rows], weight, cluster), amounts[rows]) for own in models]
        for line, name in _metrics(labels.mean()).items():
            metric, truths = metric_named(name), [own.estimate(name).value for own in whole]
            fit = metric.fit(rankings[0])
            found = estimates(rankings[0], metric, IntervalOptions(), fit)
            cells[line][where] = _share_holding(truths[0], found.low, found.high)
            if name.startswith(("net_benefit", "amount_recall@top")):
                _, (gap,) = within_groups(rankings, [fit, metric.fit(rankings[1])], metric)
                cells[f"A difference in {line}"][where] = _share_holding(truths[1] - truths[0], *gap.ends(0.025, 0.025))
    _summarize("30 positives", cells)


def best(samples):
    """What `on_new_data` says of the figure that chose a threshold, against what the population gives there."""
    cells, left, rng = defaultdict(dict), defaultdict(list), np.random.default_rng(0)
    for source, (labels, scores, _, amounts) in _populations().items():
        found = defaultdict(list)
        for rows in plain(labels, scores, 30, samples // 5, rng).rows:
            ev, costs = rocsolid.evaluate(labels[rows], scores[rows]), {"fp_cost": 0.3, "fn_cost": amounts[rows]}
            points = {"f_beta": ev.best("f_beta", beta=2), "mcc": ev.best("mcc"), "distance": ev.best("closest")}
            for field, point in (points | {"cost": ev.best("cost", **costs)}).items():
                is_flagged = scores >= (np.inf if point.threshold is None else point.threshold)
                truth, new = _true_figures(labels, is_flagged, amounts)[field], getattr(point.on_new_data, field)
                if new is not None and new.low is not None:
                    found[field].append(
                        [new.low <= truth <= new.high, getattr(point, field).value - truth, new.value - truth]
                    )
        for field, own in found.items():
            cells[f"`{field}`"][source], *biases = np.mean(own, axis=0)
            left[field].append(biases)
    _summarize("On new data, 30 positives", cells)
    header("Chosen by", "Optimism", "Left in `on_new_data`")
    for field, biases in left.items():
        row(f"`{field}`", *(f"{bias:+.3f}" for bias in np.mean(biases, axis=0)))


def _true_figures(labels, is_flagged, amounts):
    tn, fp, fn, tp = np.bincount(2 * labels + is_flagged, minlength=4) / len(labels)
    return {
        "f_beta": 5 * tp / (5 * tp + 4 * fn + fp),
        "mcc": (tp * tn - fp * fn) / (np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) or 1),
        "distance": np.hypot(fn / (tp + fn), fp / (fp + tn)),
        "cost": 0.3 * fp + amounts @ (labels & ~is_flagged) / len(labels),
    }


def paired_power(size, samples):
    """The share of binormal studies of a planned size in which the default test, and DeLong's, show the difference."""
    labels, metric = np.arange(size.n_positive + size.n_negative) < size.n_positive, metric_named("roc_auc")
    first, other = np.random.default_rng(0).standard_normal((2, samples, len(labels)))
    noises = {size.baseline_auc: first, size.auc: size.correlation * first + np.sqrt(1 - size.correlation**2) * other}
    labels = np.broadcast_to(labels, first.shape)
    rankings = [as_groups(labels, noise + np.sqrt(2) * ndtri(auc) * labels) for auc, noise in noises.items()]
    _, (gap,) = within_groups(rankings, [metric.fit(own) for own in rankings], metric)
    level = size.significance_level
    return np.mean(gap.pvalue() < level), np.mean(abs(gap.value) > -ndtri(level / 2) * np.sqrt(gap.variance))


def power(samples):
    """The power of studies of the planned size."""
    header("AUCs", "Correlation", "Planned", "Positives/negatives", "Default test", "DeLong's", "Target")
    studies = [(0.7, 0.6, 0.3, 1), (0.8, 0.75, 0.6, 2), (0.85, 0.7, 0.4, 5), (0.92, 0.85, 0.6, 1)]
    studies += [(0.96, 0.9, 0.5, 3), (0.82, 0.78, 0.9, 1), (0.88, 0.86, 0.97, 2)]
    for (auc, baseline, correlation, mix), planned in product(studies, (0.8, 0.9)):
        aim = {"baseline_auc": baseline, "correlation": correlation, "negatives_per_positive": mix, "power": planned}
        size = rocsolid.sample_size(auc, **aim)
        found = paired_power(size, 2 * samples)
        figures = f"{size.n_positive}/{size.n_negative}", *(f"{own:.3f}" for own in found)
        row(f"{auc} and {baseline}", correlation, planned, *figures, verdict("0.03", abs(found[0] - planned) <= 0.03))


PARTS = {part.__name__: part for part in (slope, overfitting, coverage, best, power)}

if __name__ == "__main__":
    parser, every_part = argparse.ArgumentParser(description=__doc__), PARTS | {"decisions": decisions}
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(every_part))
    parser.add_argument("--samples", type=int, default=2000)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        every_part[name](arguments.samples)
