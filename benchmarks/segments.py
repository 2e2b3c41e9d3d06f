"""The grouped AUC's speed and coverage.

python -m benchmarks.segments [speed] [coverage]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import rocsolid
from benchmarks.data import as_text, binormal, ids
from benchmarks.populations import SMOOTH, population
from benchmarks.timing import best_time, duration, header, race_header, race_row, row, verdict

ROWS = 10_000_000


def grouped_auc(labels, scores, keys):
    return rocsolid.evaluate(labels, scores).by(keys).mean().value


def speed():
    """From the columns to the mean with its interval, `evaluate` included."""
    from benchmarks import peers

    labels, scores = binormal(ROWS, prevalence=0.3)
    race_header()
    for n_groups in (100, 100_000, 2_000_000):
        numbers = pl.Series(ids(ROWS, n_groups))
        for kind, keys, target in (("integer", numbers, 4), ("string", as_text(numbers), 2)):
            ours, theirs = partial(grouped_auc, labels, scores, keys), peers.grouped_auc(labels, scores, keys)
            race_row(f"{n_groups:,} groups, {kind} keys", target, ours, theirs)


def containers():
    """`by` and `mean` alone, for each way of holding the keys."""
    evaluation = rocsolid.evaluate(*binormal(ROWS, prevalence=0.3))
    numbers = ids(ROWS, 100_000)
    text = as_text(numbers)
    kinds = {
        "NumPy, small integers": lambda: numbers,
        "NumPy, 64-bit ids": lambda: pl.Series(numbers).hash().to_numpy(),
        "NumPy, fixed-width text": lambda: np.char.add("user_", np.arange(100_000).astype("U5"))[numbers],
        "NumPy, objects": text.to_numpy,
        "pandas, text": lambda: pd.Series(text.to_arrow(), dtype="str"),
        "Polars, text": lambda: text,
    }
    header("Keys of 100,000 groups", "Time")
    for name, make in kinds.items():
        keys = make()
        row(name, duration(best_time(lambda keys=keys: evaluation.by(keys).mean(), least=2)[1]))


def _fixed_segments(rng, source, sizes):
    """Segments of these class sizes, which all have the AUC of the population."""
    labels = np.concatenate([np.arange(sum(size)) < size[0] for size in sizes])
    segment = np.repeat(np.arange(len(sizes)), np.sum(sizes, axis=1))
    return labels, source.scores(labels, rng.standard_normal(len(labels))), segment, {}


def _users(rng, source, users, rows, prevalence, sigma=0.0, clusters=0):
    """Rows dealt to users at random. The rows of one class in one cluster are correlated, across users too."""
    labels, z, options = rng.random(rows) < prevalence, rng.standard_normal(rows), {}
    if sigma:
        options["weight"] = rng.lognormal(0, sigma, rows)
    if clusters:
        options["cluster"] = rng.integers(0, clusters, rows)
        z = (z + rng.standard_normal(2 * clusters)[2 * options["cluster"] + labels]) / np.sqrt(2)
    return labels, source.scores(labels, z), rng.integers(0, users, rows), options


def _unlike_users(rng, source, users, rows):
    """Users whose own AUCs vary, and average that of the population."""
    user, labels = np.repeat(np.arange(users), rows), rng.random(users * rows) < 0.3
    z = rng.standard_normal(len(user))
    return (
        labels,
        source.scores(labels, np.where(labels, 0.8 * z + 0.6 * rng.standard_normal(users)[user], z)),
        user,
        {},
    )


DESIGNS = {
    "2 segments of 15/15": partial(_fixed_segments, sizes=[(15, 15)] * 2),
    "5 folds of 6/60": partial(_fixed_segments, sizes=[(6, 60)] * 5),
    "10 folds of 3/30": partial(_fixed_segments, sizes=[(3, 30)] * 10),
    "30 users of 1/4": partial(_fixed_segments, sizes=[(1, 4)] * 30),
    "one of 27/200 and three of 1/5": partial(_fixed_segments, sizes=[(27, 200), *[(1, 5)] * 3]),
    "4 segments of 100/400": partial(_fixed_segments, sizes=[(100, 400)] * 4),
    "300 users, 1,500 rows, 10% positive": partial(_users, users=300, rows=1500, prevalence=0.1),
    "20 users, 600 rows, weighted": partial(_users, users=20, rows=600, prevalence=0.1, sigma=1.0),
    "3 segments, 40 clusters across them": partial(_users, users=3, rows=600, prevalence=0.3, clusters=40),
    "200 users, 40 clusters across them": partial(_users, users=200, rows=1000, prevalence=0.2, clusters=40),
    "50 unlike users of 40 rows": partial(_unlike_users, users=50, rows=40),
}


def covered(design, source, samples, rng):
    """For each weighting, the share of samples whose interval holds the true AUC."""
    truth, hits = source.roc_auc(), []
    for _ in range(samples):
        labels, scores, segment, options = design(rng, source)
        breakdown = rocsolid.evaluate(labels, scores, **options).by(segment)
        means = [breakdown.mean(weighting) for weighting in ("rows", "equal", "pairs", "positives")]
        hits.append([mean.low <= truth <= mean.high for mean in means])
    return np.mean(hits, axis=0)


def coverage(samples=500):
    """Each design has a cell for three shapes of scores, three AUCs and four weightings."""
    header("Segments, as positives/negatives", "Worst cell", "Median cell", "Target")
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(0)
        cells = [covered(design, population(shape, auc), samples, rng) for shape in SMOOTH for auc in (0.6, 0.8, 0.95)]
        row(name, f"{np.min(cells):.3f}", f"{np.median(cells):.3f}", verdict("0.90", np.min(cells) >= 0.9))


if __name__ == "__main__":
    parts = {"speed": [speed, containers], "coverage": [coverage]}
    for name in sys.argv[1:] or parts:
        for part in parts[name]:
            part()
