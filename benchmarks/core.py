"""The AUC of awkward scores beside that of smooth ones, and where its time goes."""

import sys

import numpy as np
import scors
from scipy.special import expit

from benchmarks.data import binormal
from benchmarks.timing import best_time, duration, header, row, verdict
from rocsolid import metrics
from rocsolid.counting.count import rows_of, tally_of
from rocsolid.counting.kernels import buckets
from rocsolid.inputs.targets import read_target
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.metric import Context
from rocsolid.runtime import threads

LARGE = 10_000_000


def awkward_scores():
    labels, smooth = binormal(LARGE)
    rising = np.argsort(smooth)
    kinds = {
        "smooth": lambda: (labels, smooth),
        "sorted": lambda: (labels[rising], smooth[rising]),
        "reversed": lambda: (labels[rising[::-1]], smooth[rising[::-1]]),
        "packed within 1e-9": lambda: (labels, 0.5 + 1e-9 * expit(smooth)),
        "piled near 0 and 1": lambda: (labels, expit(20 * smooth)),
        "clipped to 0 and 1": lambda: (labels, np.clip(smooth, 0, 1)),
        "1,000 distinct": lambda: (labels, np.floor(expit(smooth) * 1000) / 1000),
        "one huge outlier": lambda: (labels, np.append(smooth[:-1], 1e300)),
        "log-uniform over 300 decades": lambda: (labels, 10 ** (-300 * np.random.default_rng(1).random(LARGE))),
    }
    header("AUC of 10M scores", "Time", "Over smooth", "Target")
    times = {}
    for name, make in kinds.items():
        sample = make()
        answer, times[name] = best_time(lambda sample=sample: metrics.roc_auc_score(*sample))
        np.testing.assert_allclose(answer, scors.roc_auc(*sample), rtol=1e-9)
        ratio = times[name] / times["smooth"]
        row(name, duration(times[name]), f"{ratio:.2f}x", verdict("at most 2x", ratio <= 2))


def stages():
    labels, scores = binormal(LARGE)
    target = read_target(labels, scores, None)
    sample = target.sample(target.is_class(1))
    tally, shares = tally_of(sample), threads.shares(LARGE)
    rows = rows_of(sample)
    work = {
        "read": lambda: threads.parallel_map(lambda share: (labels[share].max(), scores[share].max()), shares),
        "check": lambda: read_target(labels, scores, None),
        "scatter": lambda: buckets.bucketed(rows),
        "count": lambda: tally_of(sample),
        "fold": lambda: ROC_AUC.measure(tally, Context()).value_alone(),
    }
    took = {name: best_time(step)[1] for name, step in work.items()}
    header("Where the time goes, AUC of 10M rows", "Time", "Over one read")
    for name, seconds in {
        "Reading the inputs once, for comparison": took["read"],
        "Checking labels and scores": took["check"],
        "Scattering to buckets": took["scatter"],
        "Sorting the buckets (counting, less the scatter)": took["count"] - took["scatter"],
        "Merging ties and summing the terms": took["fold"],
    }.items():
        row(name, duration(seconds), f"{seconds / took['read']:.1f}x")


if __name__ == "__main__":
    for part in (awkward_scores, stages):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
