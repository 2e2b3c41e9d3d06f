"""Times to an event: speed beside the fastest peers, and the coverage of 95% intervals on simulated and real cohorts.

`python -m benchmarks.survival [speed] [coverage] [--samples N]`
"""

import argparse
import itertools
from contextlib import suppress

import numpy as np
from sklearn.linear_model import LogisticRegression
from sksurv.datasets import load_flchain, load_gbsg2
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid import InputError, evaluate_survival

FIGURES = {
    "Harrell's C": lambda found, _: found.concordance(),
    "Uno's C": lambda found, horizon: found.concordance("uno", horizon),
    "AUC at the horizon": lambda found, horizon: found.at_horizon(horizon).roc_auc(),
    "Observed over expected": lambda found, horizon: found.at_horizon(horizon).estimate("observed_to_expected"),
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

    cindex(*cohort(np.random.default_rng(0), 100, 0.4, 1.0)[::2], np.ones(100, np.bool_))  # This compiles it.
    race_header()
    time, event, scores = cohort(np.random.default_rng(2), 1_000_000, 0.4, 1.0)
    outcome, horizon, predicted_times = Surv.from_arrays(event, time), np.median(time), -scores
    race_row(
        "Harrell's C with its interval, 1M rows",
        3,
        lambda: evaluate_survival(time, event, scores).concordance().value,
        {"fast-cindex": lambda: cindex(time, predicted_times, event)},
    )
    race_row(
        "AUC at a horizon with its interval, 1M rows",
        10,
        lambda: evaluate_survival(time, event, scores).at_horizon(horizon).roc_auc().value,
        {"scikit-survival": lambda: cumulative_dynamic_auc(outcome, outcome, scores, [horizon])[0][0]},
        1e-6,
    )


def _measured(rng, samples, n_events, time, event, scores):
    """For each figure, the share of samples whose interval holds the population's, and its error over its true spread.

    The horizon is the median time of the events, and the scores are turned into chances of having the event by then.
    """
    horizon = np.median(time[event == 1])
    known = (time > horizon) | (event != 0)
    model = LogisticRegression().fit(scores[known, None], ((event == 1) & (time <= horizon))[known])
    scores = model.predict_proba(scores[:, None])[:, 1]
    population, found = evaluate_survival(time, event, scores), []
    truths = [figure(population, horizon).value for figure in FIGURES.values()]
    while len(found) < samples:
        chosen = rng.integers(0, len(time), round(n_events / np.mean(event == 1)))
        with suppress(InputError):
            sample = evaluate_survival(time[chosen], event[chosen], scores[chosen])
            estimates = [figure(sample, horizon) for figure in FIGURES.values()]
            found.append([(own.value, own.standard_error, own.low, own.high) for own in estimates])
    value, error, low, high = np.array(found, float).transpose(2, 0, 1)
    return np.mean((low <= truths) & (truths <= high), axis=0), np.sqrt(np.nanmean(error**2, axis=0)) / value.std(
        axis=0
    )


def _real_cohorts():
    """Two cohorts that scikit-survival ships: 72% and 57% are censored."""
    covariates, outcome = load_flchain()
    yield outcome["futime"], outcome["death"] * 1, np.log(covariates["kappa"] + covariates["lambda"]).to_numpy()
    covariates, outcome = load_gbsg2()
    yield outcome["time"], outcome["cens"] * 1, np.log(covariates["pnodes"].to_numpy())


def coverage(samples):
    """Prints each figure's worst coverage, and its least ratio of the standard error to the true spread."""
    header("Events", "Cohorts", *FIGURES, "Target")
    rng, models = np.random.default_rng(3), [(0.3, 1.0), (1.0, 2.0), (3.0, 0.7)]
    kinds = {f"{share:.0%} censored": [cohort(rng, 500_000, share, *own) for own in models] for share in (0.2, 0.7)}
    for n_events, (kind, cohorts) in itertools.product((30, 200), [*kinds.items(), ("Real", list(_real_cohorts()))]):
        held, ratio = np.min([_measured(rng, samples, n_events, *own) for own in cohorts], axis=0)
        cells = (f"{one:.3f} ({other:.2f})" for one, other in zip(held, ratio, strict=True))
        row(n_events, kind, *cells, verdict("0.93", held.min() >= 0.93))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "coverage"])
    parser.add_argument("--samples", type=int, default=2000)
    asked = parser.parse_args()
    if "speed" in asked.parts:
        speed()
    if "coverage" in asked.parts:
        coverage(asked.samples)
