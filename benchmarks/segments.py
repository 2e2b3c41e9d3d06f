"""The grouped AUC's speed and coverage, and the monitor's alert rates.

python -m benchmarks.segments [speed] [coverage] [alerts]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import rocsolid
from benchmarks.data import as_text, binormal, ids
from benchmarks.populations import SMOOTH, as_groups, population
from benchmarks.timing import best_time, duration, header, race_header, race_row, row, verdict
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.fit import has_both_classes
from rocsolid.measures.names import metric_named
from rocsolid.monitoring.alerts import alert_windows
from rocsolid.monitoring.history import History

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


def run(rng, sources, positives, rows, reference=8, sigma=0.0, lasting=0):
    """The alerts after the reference in one run, which has a population and a number of positives for each period.

    With `lasting`, clusters of correlated rows come and go, and each stays for that many periods.
    """
    shape = (len(sources), rows)
    labels, z, cluster = np.arange(rows) < np.reshape(positives, (-1, 1)), rng.standard_normal(shape), None
    labels = np.broadcast_to(labels, shape)
    if lasting:
        cluster = rng.integers(0, 10 * lasting, shape) + 10 * np.arange(len(sources))[:, None]
        z = (z + rng.standard_normal(2 * cluster.max() + 2)[2 * cluster + labels]) / np.sqrt(2)
    scores = np.empty(shape)
    for source in set(sources):
        own = np.array([each is source for each in sources])
        scores[own] = source.scores(labels[own], z[own])
    ranking = as_groups(labels, scores, rng.lognormal(0, sigma, shape) if sigma else None, cluster)
    is_usable, is_early = has_both_classes(ranking.tally), np.arange(len(sources)) < reference
    early, later = History.of(ranking, ROC_AUC, ROC_AUC.fit(ranking), is_usable & is_early, is_usable & ~is_early)
    return alert_windows(later, early.overall(), 0.95) > 0


def alerts(runs=1000):
    """False alerts over whole runs, and the power against a drop."""
    rng, usual = np.random.default_rng(0), population("binormal", 0.85)
    unchanged = {
        "200/2,000 a week": lambda: run(rng, [usual] * 52, 200, 2200),
        "4 reference weeks": lambda: run(rng, [usual] * 52, 200, 2200, reference=4),
        "prevalence drifting from 20% to 1%": lambda: run(rng, [usual] * 52, np.geomspace(440, 22, 52), 2200),
        "prevalence drifting from 1% to 20%": lambda: run(rng, [usual] * 52, np.geomspace(22, 440, 52), 2200),
        "10/200 a week, AUC 0.97": lambda: run(rng, [population("wide positives", 0.97)] * 52, 10, 210, reference=4),
        "50/200 a week, AUC 0.99": lambda: run(rng, [population("exponential", 0.99)] * 52, 50, 250, reference=4),
        "about 2 positives a week": lambda: run(rng, [usual] * 52, rng.poisson(2, 52), 100),
        "five grades, weighted": lambda: run(rng, [population("five grades", 0.7)] * 52, 30, 300, sigma=1.0),
        "clusters that last 6 weeks": lambda: run(rng, [usual] * 52, 100, 500, lasting=6),
        "1,000 periods of 20/80": lambda: run(rng, [usual] * 1000, 20, 100),
    }
    header("Unchanged model, 52 weeks", "Runs with any alert", "Target")
    for name, one in unchanged.items():
        rate = np.mean([one().any() for _ in range(runs)])
        row(name, f"{rate:.1%}", verdict("at most 5%", rate <= 0.05))
    header("Drop from 0.85 to 0.80, 200/2,000 a week", "Alert within 1 week", "2 weeks", "4 weeks", "Target")
    for shape, calm in (("binormal", 0), ("binormal", 18), ("binormal", 40), ("exponential", 0)):
        sources = [population(shape, 0.85)] * (8 + calm) + [population(shape, 0.80)] * 4
        found = np.mean([np.cumsum(run(rng, sources, 200, 2200)[-4:]) > 0 for _ in range(runs)], axis=0)
        target = verdict("90%", found[3] >= 0.9)
        row(f"{shape}, in week {9 + calm}", *(f"{found[week]:.1%}" for week in (0, 1, 3)), target)


def run_of_metrics(rng, names, sizes, reference, gap=1.5):
    """Tells for each metric whether one run raises any alert. A tenth of the rows of each period are positive.

    The classes lie `gap` standard deviations apart in each period, and the scores are calibrated at the default.
    """
    period = np.repeat(np.arange(len(sizes)), sizes)
    labels, is_early = rng.random(len(period)) < 0.1, np.arange(len(sizes)) < reference
    z = rng.standard_normal(len(period)) + labels * np.broadcast_to(gap, len(sizes))[period]
    ranking = Ranking.of(Sample(labels, 1 / (1 + 9 * np.exp(-1.5 * (z - 0.75))), Rows(z.shape)), period)
    found = []
    for metric in map(metric_named, names):
        fit = metric.fit(ranking)
        is_usable = metric.is_defined(ranking.tally, fit.value) & np.isfinite(fit.value)
        early, later = History.of(ranking, metric, fit, is_usable & is_early, is_usable & ~is_early)
        found.append(early.n_periods > 0 and alert_windows(later, early.overall(), 0.95).any())
    return found


def metrics(runs=200):
    """False alerts and power of other metrics than the AUC."""
    names = ["roc_auc", "average_precision", "ks", "brier", "log_loss", "recall@max_fpr=1%", "fpr@min_recall=90%"]
    names += ["recall@min_precision=0.7", "precision@threshold=0.7"]
    designs = {
        "100 rows a week": ([100] * 40, 4),
        "500 rows a week": ([500] * 40, 8),
        "Reference of 20,000 rows, then 100 a week": ([20_000] + [100] * 40, 1),
        "100 rows a week, then 2,000": ([100] * 12 + [2000] * 12, 12),
        "A real drop": ([1000] * 12, 8, [1.5] * 8 + [1.1] * 4),
    }
    rng = np.random.default_rng(0)
    rates = [np.mean([run_of_metrics(rng, names, *design) for _ in range(runs)], axis=0) for design in designs.values()]
    header("Metric", *designs)
    for name, of_metric in zip(names, np.transpose(rates), strict=True):
        row(f"`{name}`", *(f"{rate:.1%}" for rate in of_metric))


if __name__ == "__main__":
    parts = {"speed": [speed, containers], "coverage": [coverage], "alerts": [alerts], "metrics": [metrics]}
    for name in sys.argv[1:] or parts:
        for part in parts[name]:
            part()
