"""Operating points and calibration: speed, the optimism that `best` removes, and calibration's coverage.

Run `python -m benchmarks.thresholds`, or name some of the parts `speed`, `optimism` and `calibration`. Simulations are
seeded. `--samples` sets their size.
"""

import argparse
from functools import partial

import numpy as np
from scipy.special import expit, ndtr, ndtri

import rocsolid
from benchmarks.data import binormal
from benchmarks.populations import Design, population
from benchmarks.timing import best_time, duration, header, race_header, race_row, row, verdict

ROWS = 10_000_000


def _counted_on_rows(labels, scores, threshold):
    flagged = scores >= threshold
    return int(labels[flagged].sum()), int((1 - labels)[flagged].sum())


def _our_calibration(labels, scores):
    found = rocsolid.evaluate(labels, scores).calibration()
    return found.brier, found.log_loss, found.miscalibration


def speed(samples):
    """Each call is timed whole, with every rate and interval, and its counts are checked on the rows."""
    from benchmarks import peers

    header("10M rows", "Positives", "Time", "Evaluation", "Share of it", "Target")
    for prevalence in (0.5, 0.01):
        labels, scores = binormal(ROWS, prevalence)
        ev, counting = best_time(partial(rocsolid.evaluate, labels, scores))
        constraints = {"threshold": 0.5, "max_fpr": 0.001, "min_recall": 0.9, "top": 10_000}
        calls = {
            f"at({rule}={limit})": partial(ev.at, **{rule: limit})
            for rule, limit in (constraints | {"min_precision": round(prevalence**0.5, 2)}).items()
        }
        calls |= {f'best("{criterion}")': partial(ev.best, criterion) for criterion in ("youden", "f1")}
        calls['best("cost")'] = partial(ev.best, "cost", fp_cost=1, fn_cost=20)
        for name, call in calls.items():
            point, took = best_time(call, budget=0.3)
            assert (point.tp, point.fp) == _counted_on_rows(labels, scores, point.threshold)
            times = (duration(took), duration(counting), f"{took / counting:.2f}")
            row(f"`{name}`", f"{prevalence:.0%}", *times, verdict("under 1", took < counting))
    labels, scores = binormal(ROWS)
    race_header()
    rows = labels, expit(scores - 0.5)
    race_row("evaluate and calibration, 10M rows", 2, partial(_our_calibration, *rows), peers.calibration(*rows))


# The true recall and FPR of a threshold.
_RATES_AT = {
    "binormal": lambda threshold, shift: (ndtr(shift - threshold), ndtr(-threshold)),
    "wide positives": lambda threshold, shift: (ndtr((shift - threshold) / 2), ndtr(-threshold)),
    "exponential": lambda threshold, shift: (np.exp(-threshold / np.exp(shift)), np.exp(-threshold)),
}


def optimism(samples):
    """Youden's J on 50 positives and 50 negatives, against what the chosen threshold gives in the population."""
    header("Scores", "AUC", "True J", "Optimism", "Left in `on_new_data`", "Removed", "Coverage", "Target")
    cases = [("binormal", 0.6), ("binormal", 0.8), ("binormal", 0.95), ("wide positives", 0.8), ("exponential", 0.8)]
    for shape, auc in cases:
        source, found = population(shape, auc), []
        for ev in Design(50, 50).evaluations(source, 2 * samples):
            point = ev.best("youden")
            tpr, fpr = (0, 0) if point.threshold is None else _RATES_AT[shape](point.threshold, source.shift)
            corrected = point.on_new_data.youden
            found.append([tpr - fpr, point.youden.value, corrected.value, corrected.low <= tpr - fpr <= corrected.high])
        truth, apparent, corrected, covered = np.mean(found, axis=0)
        removed = 1 - abs(corrected - truth) / (apparent - truth)
        figures = (f"{truth:.3f}", f"{apparent - truth:.3f}", f"{corrected - truth:.3f}", f"{removed:.0%}")
        row(shape, auc, *figures, f"{covered:.3f}", verdict("70%", removed >= 0.7))


def _posterior(source, offset, scores):
    return expit(source.shift * scores + offset)


def calibration(samples):
    """The intervals of the mean losses, for calibrated binormal scores with an AUC of 0.85."""
    header("Positives/negatives", "Brier score", "Log loss", "Bias", "A row's step", "Target")
    source, quantiles = population("binormal", 0.85), ndtri((np.arange(200_000) + 0.5) / 200_000)
    for sizes, more in [
        ((30, 60), {}),
        ((30, 1000), {}),
        ((100, 300), {"weight_sigma": 0.7}),
        ((150, 300), {"clusters": 30}),
    ]:
        design = Design(*sizes, random_split=True, **more)
        share = design.positives / (design.positives + design.negatives)
        offset = np.log(share / (1 - share)) - source.shift**2 / 2
        negatives, positives = (_posterior(source, offset, quantiles + shift) for shift in (0, source.shift))
        truths = {
            "brier": share * np.mean((1 - positives) ** 2) + (1 - share) * np.mean(negatives**2),
            "log_loss": -share * np.log(positives).mean() - (1 - share) * np.log1p(-negatives).mean(),
            "bias": 0,
        }
        hits = []
        for ev in design.evaluations(source, samples, as_probability=partial(_posterior, source, offset)):
            found = ev.calibration()
            means = [found.estimates[name].low <= truth <= found.estimates[name].high for name, truth in truths.items()]
            # Calibrated scores are the true chances, so a step's true rate is its mean score.
            steps = found.curve.filter(found.curve["predicted"].is_between(found.curve["low"], found.curve["high"]))
            hits.append([*means, steps["share"].sum()])
        covered = np.mean(hits, axis=0)
        row(design, *(f"{hit:.3f}" for hit in covered), verdict("0.90", covered.min() >= 0.9))


PARTS = {part.__name__: part for part in (speed, optimism, calibration)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(PARTS))
    parser.add_argument("--samples", type=int, default=500)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.samples)
