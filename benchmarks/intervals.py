"""The speed of intervals: `python -m benchmarks.intervals`."""

import numpy as np

import rocsolid
from benchmarks import peers
from benchmarks.data import binormal, ids, weights
from benchmarks.timing import best_time, duration, header, race_header, race_row, row, verdict
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import estimate, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of

ROWS = 10_000_000
ESTIMATES = {
    "average precision": lambda evaluation: evaluation.average_precision(),
    "partial AUC": lambda evaluation: evaluation.partial_auc(fpr=(0, 0.1)),
    "KS": lambda evaluation: evaluation.ks(),
    "EER": lambda evaluation: evaluation.eer(),
    "recall at FPR 0.01": lambda evaluation: estimate(
        evaluation.counted.ranking, rate_at("recall", rule_of("max_fpr", 0.01)), IntervalOptions()
    ),
}


def warm_time(work):
    work()
    return best_time(work, budget=0.5)[1]


def bootstrap():
    race_header()
    for prevalence in (0.5, 0.01):
        labels, scores = binormal(100_000, prevalence)

        def ours(labels=labels, scores=scores):
            found = rocsolid.evaluate(labels, scores).roc_auc(method="bootstrap", n_resamples=1000)
            return found.low, found.high

        # Each end has a Monte Carlo error of about a tenth of the standard error.
        tolerance = rocsolid.evaluate(labels, scores).roc_auc().standard_error / 3
        work = f"bootstrap, 100,000 rows x 1,000 replicates, {prevalence:.0%} positives"
        race_row(work, 10, ours, peers.bootstrap(labels, scores, 1000), tolerance)


def defaults(title, labels, scores, **given):
    def time_of(analysis):
        return warm_time(lambda: analysis(rocsolid.evaluate(labels, scores, **given)))

    base = time_of(lambda evaluation: evaluation.roc_auc())
    row(f"AUC, {title}", duration(base), "1.00", "")
    for name, analysis in ESTIMATES.items():
        took = time_of(analysis)
        row(f"{name}, {title}", duration(took), f"{took / base:.2f}", verdict("at most 2", took <= 2 * base))


def main():
    bootstrap()
    labels, scores = binormal(ROWS)
    header("`evaluate` and a default interval, 10M rows", "Time", "Over the AUC's", "Target")
    defaults("plain", labels, scores)
    defaults("weighted", labels, scores, weight=weights(ROWS))
    defaults("100,000 clusters", labels, scores, cluster=ids(ROWS, 100_000))

    header("On 10M rows that are counted already", "Time", "Target")
    evaluation = rocsolid.evaluate(labels, scores)
    row("simultaneous ROC band", duration(warm_time(lambda: evaluation.roc_band(simultaneous=True))), "under 1 s")
    grouped = Ranking.of(evaluation.counted.ranking.sample, np.arange(ROWS) // 5)
    row("AUC intervals of 2M groups", duration(warm_time(lambda: estimates(grouped, ROC_AUC, IntervalOptions()))), "")


if __name__ == "__main__":
    main()
