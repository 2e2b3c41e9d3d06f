"""Times to an event: speed beside the fastest peers, and the coverage of 95% intervals on simulated cohorts.

`python -m benchmarks.survival [speed] [coverage] [--samples N]`
"""

import argparse
import itertools

import numpy as np

from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid import InputError, evaluate_survival

FIGURES = {
    "Harrell's C": lambda found, _: found.concordance(),
    "Uno's C": lambda found, horizon: found.concordance("uno", horizon),
    "AUC at the horizon": lambda found, horizon: found.at_horizon(horizon).roc_auc(),
}


def _event_times(rng, size, effect, shape):
    scores = rng.standard_normal(size)
    return (rng.exponential(size=size) * np.exp(-effect * scores)) ** (1 / shape), scores


def cohort(rng, size, censored, effect, shape=1.0):
    """Times, events and scores under proportional hazards, with about a share of the rows censored at random."""
    # Censoring is distributed as the events are, on a scale of its own.
    ratios = np.divide(*(_event_times(np.random.default_rng(seed), 4000, effect, shape)[0] for seed in (0, 1)))
    (time, scores), (leaves, _) = (_event_times(rng, size, effect, shape) for _ in range(2))
    leaves *= np.quantile(ratios, 1 - censored)
    return np.minimum(time, leaves), time <= leaves, scores


def speed():
    from fast_cindex import cindex
    from sksurv.metrics import cumulative_dynamic_auc
    from sksurv.util import Surv

    cindex(*cohort(np.random.default_rng(0), 100, 0.4, 1.0)[::2], np.ones(100, np.bool_))  # This compiles it.
    race_header()
    for size in (1000, 1_000_000):
        time, event, scores = cohort(np.random.default_rng(2), size, 0.4, 1.0)
        outcome, horizon = Surv.from_arrays(event, time), np.median(time)
        race_row(
            f"Harrell's C with its interval, {size:,} rows",
            3 if size > 1000 else 2,
            lambda own=(time, event, scores): evaluate_survival(*own).concordance().value,
            {"fast-cindex": lambda own=(time, -scores, event): cindex(*own)},
        )
        race_row(
            f"AUC at a horizon with its interval, {size:,} rows",
            10 if size > 1000 else 2,
            lambda own=(time, event, scores), at=horizon: evaluate_survival(*own).at_horizon(at).roc_auc().value,
            {"scikit-survival": lambda own=(outcome, outcome, scores, [horizon]): cumulative_dynamic_auc(*own)[0][0]},
            1e-6,
        )


def _coverage_of(rng, samples, n_events, censored, effect, shape):
    """The share of samples whose interval holds each figure of the population, at the median time of the events."""
    time, event, scores = cohort(rng, 1_000_000, censored, effect, shape)
    population, horizon = evaluate_survival(time, event, scores), np.median(time[event])
    truths, held = [figure(population, horizon).value for figure in FIGURES.values()], []
    while len(held) < samples:
        chosen = rng.integers(0, len(time), round(n_events / (1 - censored)))
        try:
            found = evaluate_survival(time[chosen], event[chosen], scores[chosen])
            estimates = [figure(found, horizon) for figure in FIGURES.values()]
        except InputError:
            continue
        held.append(
            [own.low is not None and own.low <= true <= own.high for own, true in zip(estimates, truths, strict=True)]
        )
    return np.mean(held, axis=0)


def coverage(samples):
    header("Events", "Censored", *FIGURES, "Target")
    rng = np.random.default_rng(3)
    for n_events, censored in itertools.product((30, 200), (0.2, 0.7)):
        models = [(0.3, 1.0), (1.0, 2.0), (3.0, 0.7)]
        worst = np.min([_coverage_of(rng, samples, n_events, censored, *model) for model in models], axis=0)
        row(n_events, f"{censored:.0%}", *(f"{own:.3f}" for own in worst), verdict("0.93", worst.min() >= 0.93))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "coverage"])
    parser.add_argument("--samples", type=int, default=1000)
    asked = parser.parse_args()
    if "speed" in asked.parts:
        speed()
    if "coverage" in asked.parts:
        coverage(asked.samples)
