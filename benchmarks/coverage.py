"""How often the default 95% intervals hold the truth, in seeded simulations, and what that costs in width and power.

Run `python -m benchmarks.coverage`, or name some of the parts `intervals`, `new_data`, `weak` and `band`.
"""

import argparse
import zlib
from functools import cache
from itertools import pairwise, product

import numpy as np
import polars as pl
from scipy.special import ndtri

import rocsolid
from benchmarks.populations import Design, as_groups, population
from benchmarks.samples import DESIGNS, HELD_OUT, TUNING, plain, simulated
from benchmarks.timing import header, row
from rocsolid.differences.contrasts import within_groups
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.names import metric_named

METRICS = (
    "roc_auc",
    "average_precision",
    "partial_auc@max_fpr=0.1",
    "ks",
    "eer",
    "recall@max_fpr=0.1",
    "precision@threshold={prevalence}",
    "brier",
)
POSITIVES = (20, 50, 200)
MOST_MISSES, MOST_PAIRED_MISSES, MOST_GATES = 0.07, 0.075, 0.04
_ROUNDING = 1e-9


@cache
def real(name):
    return (TUNING | HELD_OUT)[name]()


def _rates(value, variance, low, high, truth, better, bounds=(-np.inf, np.inf)):
    """Returns the error rates, width and power of some intervals, beside Wald's. Samples with none are left out.

    A gate passes wrongly when the whole interval lies on the side of the truth that `better` points to.
    """
    has_interval = ~np.isnan(low + high)
    wald = np.clip(value + np.outer([-1, 1], ndtri(0.975) * np.sqrt(variance)), *bounds)
    found = {"truth": truth, "samples": has_interval.sum()}
    for prefix, ends in {"": np.array([low, high]), "wald_": wald}.items():
        lower, upper = ends[:, has_interval]
        above, below = np.mean(lower > truth + _ROUNDING), np.mean(upper < truth - _ROUNDING)
        rates = {"above": above, "below": below, "miss": above + below, "gate": above if better > 0 else below}
        rates |= {"width": np.mean(upper - lower), "power": np.mean(lower > 0 if truth > 0 else upper < 0)}
        found |= {prefix + name: rate for name, rate in rates.items()}
    return found


def measure(source, models, design, positives, samples, metrics=METRICS):
    """Returns a cell for each metric of the first model, and of the second's difference from it if there is one.

    The design follows the first model's scores. The samples are the groups of one ranking.
    """
    rng = np.random.default_rng(zlib.crc32(repr((len(source.labels), models, design, positives)).encode()))
    labels, scores = source.labels, [source.scores[model] for model in models]
    rows, weight, cluster = DESIGNS[design](labels, scores[0], positives, samples, rng)
    rankings, cells = [as_groups(labels[rows], own[rows], weight, cluster) for own in scores], []
    for name in metrics:
        metric = metric_named(name.format(prevalence=labels.mean()))
        truths = [rocsolid.score(metric, labels, own) for own in scores]
        fits = [metric.fit(ranking) for ranking in rankings]
        found = estimates(rankings[0], metric, IntervalOptions(), fits[0])
        bounds = metric.least, metric.most
        rates = _rates(found.value, found.standard_error**2, found.low, found.high, truths[0], metric.sign, bounds)
        cell = {"metric": name, "design": design, "positives": positives}
        cells.append(cell | {"models": models[0], "is_paired": False} | rates)
        if len(models) > 1:
            _, (found,) = within_groups(rankings, fits, metric)
            # The worse model passes a gate whose margin is its true loss when the interval understates the gap.
            gap = truths[1] - truths[0]
            rates = _rates(found.value, found.variance, *found.ends(0.025, 0.025), gap, -gap)
            cells.append(cell | {"models": " and ".join(models), "is_paired": True} | rates)
    return pl.DataFrame(cells)


def past(cells, rate, target):
    """Returns the cells whose rate is more than two standard errors above a target."""
    return cells.filter(pl.col(rate) > target + 2 * (target * (1 - target) / pl.col("samples")).sqrt())


def power(cells):
    """Returns the differences that the default test finds, over those that the textbook test finds."""
    return cells["power"].sum() / cells["wald_power"].sum()


def _worst(cells, rate, target):
    return f"{cells[rate].max():.1%} ({len(past(cells, rate, target))})"


def _summary(cells, most_misses):
    tails = f"{cells['above'].max():.1%}, {cells['below'].max():.1%}"
    width = (cells["width"] / cells["wald_width"]).median()
    errors = _worst(cells, "miss", most_misses), tails, _worst(cells, "gate", MOST_GATES)
    return len(cells), *errors, f"{width:.2f}", f"{cells['wald_miss'].max():.0%}"


def _groups(cells):
    for column in ("design", "positives", "metric"):
        for (key,), part in cells.group_by(column, maintain_order=True):
            yield f"{key} positives" if column == "positives" else key, part
    yield "all", cells


def intervals(given):
    """Measures each model of each real population, and its difference from the next model."""
    found = []
    for name in given.populations:
        models = list(real(name).scores)
        for cell in product(pairwise([*models, models[0]]), DESIGNS, POSITIVES):
            found.append(measure(real(name), *cell, given.samples, given.metrics).with_columns(population=pl.lit(name)))
    cells = pl.concat(found)
    if given.cells:
        cells.write_csv(given.cells)
    columns = "Cells", "Misses", "Too high, too low", "Gate", "Width", "Wald misses"
    header("One model", *columns)
    for title, part in _groups(cells.filter(~pl.col("is_paired"))):
        row(title, *_summary(part, MOST_MISSES))
    header("Difference", *columns, "Power", "For the AUC", "For average precision")
    for title, part in _groups(cells.filter("is_paired")):
        parts = part, *(part.filter(metric=metric) for metric in METRICS[:2])
        row(title, *_summary(part, MOST_PAIRED_MISSES), *(f"{power(each):.0%}" if len(each) else "" for each in parts))


def new_data_errors(source, model, samples):
    """Returns how often the interval of the recall on new data lies above and below that of the chosen threshold.

    Samples have 40 positives, and a miss costs as much as 20 false alarms, which takes the recall near 1.
    """
    labels, scores, errors = source.labels, source.scores[model], []
    for rows in plain(labels, scores, 40, samples, np.random.default_rng(0)).rows:
        point = rocsolid.evaluate(labels[rows], scores[rows]).best("cost", fp_cost=1, fn_cost=20)
        truth = 0 if point.threshold is None else np.mean(scores[labels] >= point.threshold)
        found = point.on_new_data.recall
        errors.append((found.low > truth + _ROUNDING, found.high < truth - _ROUNDING))
    return np.mean(errors, axis=0)


def new_data(given):
    header("Recall of `on_new_data`, logistic model", "Too high", "Too low")
    for name in given.populations:
        row(name, *(f"{rate:.1%}" for rate in new_data_errors(real(name), "logistic", given.samples)))


def weak(given):
    """Measures the average precision of weak binormal markers."""
    sources = [simulated("binormal", prevalence, (0.51, 0.55, 0.6)) for prevalence in (0.05, 0.3)]
    cells = pl.concat(
        measure(source, (model,), "plain", positives, given.samples, ["average_precision"])
        for source in sources
        for model, positives in product(source.scores, POSITIVES)
    )
    header("Weak markers", "Cells", "Misses", "Too high, too low", "Gate", "Width", "Wald misses")
    row("average_precision", *_summary(cells, MOST_MISSES))


def band_coverage(source, design, samples, simultaneous):
    """Returns the least share of bands that hold the true curve at one FPR or, if `simultaneous`, all of it."""
    held = []
    for evaluation in design.evaluations(source, samples):
        fpr, _, low, high = evaluation.roc_band(simultaneous=simultaneous).to_numpy().T
        truth = np.interp(fpr, *source.curve)
        held.append((low <= truth + 1e-5) & (truth - 1e-5 <= high))
    if simultaneous:
        return np.all(held, axis=1).mean()
    return np.mean(held, axis=0)[np.searchsorted(fpr, [0.01, 0.05, 0.1, 0.2, 0.5, 0.8])].min()


def band(given):
    designs = [Design(30, 30), Design(30, 1000), Design(200, 200, weight_sigma=1), Design(60, 140, clusters=20)]
    sources = [population(*kind) for kind in [("binormal", 0.8), ("exponential", 0.95), ("five grades", 0.8)]]
    header("ROC band", "Cells", "Worst coverage", "Median")
    for simultaneous, title in enumerate(["Pointwise: the worst of six FPRs", "Simultaneous"]):
        found = [band_coverage(*cell, given.samples // 4, simultaneous) for cell in product(sources, designs)]
        row(title, len(found), f"{min(found):.3f}", f"{np.median(found):.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (intervals, new_data, weak, band)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--samples", type=int, default=2000, help="of each cell")
    parser.add_argument("--metrics", nargs="+", default=METRICS, help="the names of the metrics for `intervals`")
    parser.add_argument(
        "--tuning",
        dest="populations",
        action="store_const",
        const=TUNING,
        default=HELD_OUT,
        help="take the populations on which designs are compared, and not the held-out ones",
    )
    parser.add_argument("--cells", help="a CSV file to write each cell of `intervals` to")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
