"""Multiclass AUC: its speed beside its fastest peer, and the coverage of its 95% intervals on simulated rows.

`python -m benchmarks.multiclass [speed] [coverage] [--samples N] [--design TEXT]`
"""

import argparse
from functools import partial

import numpy as np
from scipy.special import ndtri

from benchmarks.data import many_classes
from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid import evaluate_multiclass, evaluate_multilabel, metrics

AUCS = [("ovr", "macro"), ("ovr", "weighted"), ("ovr", "micro"), ("ovo", "macro"), ("ovo", "weighted")]
# Each design's expected rows of each class or, for labels, its expected positives and its rows.
DESIGNS = {
    "2 classes of 30": {"sizes": [30] * 2},
    "3 classes of 30": {"sizes": [30] * 3},
    "classes of 30, 100, 1,000": {"sizes": [30, 100, 1000]},
    "20 classes of 30": {"sizes": [30] * 20},
    "3 classes of 200": {"sizes": [200] * 3},
    "3 classes of 30 clusters of 4": {"sizes": [30] * 3, "cluster_size": 4},
    "3 classes of 60, weighted": {"sizes": [60] * 3, "weighted": True},
    "classes of 30 at 70%, 20%, 10%": {"sizes": [30] * 3, "prevalence": [0.7, 0.2, 0.1]},
    "5 related labels of 30 in 300": {"sizes": [30] * 5, "rows": 300},
}


def simulated(rng, scale, separation, sizes, cluster_size=1, weighted=False, prevalence=None, rows=None):
    """An evaluation of binormal logits, whose own class is `separation` higher. The class sizes are random."""
    width, shares = len(sizes), np.array(sizes) / (rows or sum(sizes))
    units = (rows or sum(sizes)) * scale
    if rows:
        related = (rng.standard_normal((units, 1)) + rng.standard_normal((units, width))) / np.sqrt(2)
        flags = related < ndtri(shares)
        noise = (rng.standard_normal((units, 1)) + rng.standard_normal((units, width))) / np.sqrt(2)
        return evaluate_multilabel(flags, noise + separation * flags)
    cluster = np.repeat(np.arange(units), cluster_size)
    labels = rng.choice(width, units, p=shares)[cluster]
    noise = (rng.standard_normal((units, width))[cluster] + rng.standard_normal((len(cluster), width))) / np.sqrt(2)
    return evaluate_multiclass(
        labels,
        noise + separation * np.eye(width)[labels],
        softmax=True,
        weight=rng.lognormal(0, 0.8, len(labels)) if weighted else None,
        cluster=cluster if cluster_size > 1 else None,
        prevalence=prevalence,
    )


def averages(found, is_multilabel):
    ways = [way for way in AUCS if not (is_multilabel and way[0] == "ovo")]
    return [*(found.roc_auc(strategy=way[0], average=way[1]) for way in ways), found.average_precision()]


def covered(design, separation, samples, cells_for_truth=4_000_000):
    """The true averages, taken from one large sample, and the share of samples whose interval holds each."""
    rng, is_multilabel = np.random.default_rng(0), "rows" in design
    cells = design.get("rows", sum(design["sizes"])) * len(design["sizes"])
    truth = [
        each.value for each in averages(simulated(rng, cells_for_truth // cells, separation, **design), is_multilabel)
    ]
    found = (averages(simulated(rng, 1, separation, **design), is_multilabel) for _ in range(samples))
    hits = [[each.low <= true <= each.high for each, true in zip(sample, truth, strict=True)] for sample in found]
    return truth, np.mean(hits, axis=0)


def coverage(samples, only):
    header("Design", "True AUC", *(" ".join(way) for way in AUCS), "Macro average precision", "Target")
    for name, design in DESIGNS.items():
        if only not in name:
            continue
        for separation in (0.5, 1.7, 3.0):
            truth, shares = covered(design, separation, samples)
            cells = [f"{share:.3f}" for share in shares]
            cells[-1:-1] = ["n/a"] * (len(AUCS) + 1 - len(cells))
            row(name, f"{truth[0]:.3f}", *cells, verdict("0.90", shares.min() >= 0.9))


def speed():
    from benchmarks import peers

    race_header()
    for rows, classes, strategy in [(1_000_000, 10, "ovr"), (1_000_000, 10, "ovo"), (50_000, 1000, "ovr")]:
        labels, scores = many_classes(rows, classes)
        interfaces = {
            "metrics": partial(metrics.roc_auc_score, labels, scores, multi_class=strategy),
            "evaluate_multiclass, with its interval": partial(with_interval, labels, scores, strategy),
        }
        # The target is set against scikit-learn. `benchmarks.surface` has the other peers.
        theirs = {"scikit-learn": peers.multiclass_auc(labels, scores, strategy)["scikit-learn"]}
        for interface, ours in interfaces.items():
            race_row(f"{rows:,} x {classes:,}, {strategy}, {interface}", 15, ours, theirs)


def with_interval(labels, scores, strategy):
    return evaluate_multiclass(labels, scores).roc_auc(strategy=strategy).value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "coverage"])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--design", default="", help="only the designs whose name has this text")
    arguments = parser.parse_args()
    if "speed" in arguments.parts:
        speed()
    if "coverage" in arguments.parts:
        coverage(arguments.samples, arguments.design)
