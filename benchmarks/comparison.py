"""Comparing models: `python -m benchmarks.comparison [speed] [families] [crossing]`, by default all."""

import sys
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import rocsolid
from benchmarks import timing
from benchmarks.data import binormal
from benchmarks.populations import Design, population
from rocsolid import gate

MOST_ERRORS = 1.4
"""As a multiple of the nominal rate: 5% for a test, and 2.5% for a gate, which reads one end of a 95% interval."""


class Cell(NamedTuple):
    """A baseline, and a candidate whose AUC is lower by `loss`."""

    design: Design
    shapes: tuple[str, str]
    auc: float
    loss: float
    correlation: float

    def __str__(self):
        return f"{self.design}; {' and '.join(self.shapes)}; AUC {self.auc} less {self.loss}; r {self.correlation}"

    @property
    def sources(self):
        return population(self.shapes[0], self.auc), population(self.shapes[1], self.auc - self.loss)

    def draw(self, samples, rng):
        """Returns the labels and both models' scores, each with a row a sample."""
        labels, z, _, _ = self.design.draw(SimpleNamespace(scores=lambda labels, z: z), samples, rng)
        latent = z, self.correlation * z + np.sqrt(1 - self.correlation**2) * rng.standard_normal(z.shape)
        return labels, [source.scores(labels, z) for source, z in zip(self.sources, latent, strict=True)]


def families(samples=2000):
    """Error rates through the public calls: several candidates, independent samples, and means over segments."""
    timing.header("Equal models", "Rows", "Any verdict of better or worse", "Overall test", "Target")
    for n_models, positives, negatives in [(3, 30, 30), (10, 30, 300), (10, 200, 200)]:
        rates = false_findings(n_models, positives, negatives, samples)
        target = timing.verdict("7%", max(rates) <= MOST_ERRORS * 0.05)
        timing.row(n_models, f"{positives}/{negatives}", *(f"{rate:.1%}" for rate in rates), target)
    timing.header("Comparison", "Cell", "Test errs", "Gate errs", "Target")
    shapes = ("binormal", "wide positives")
    for auc, (positives, negatives) in product((0.8, 0.97), [(30, 30), (60, 600)]):
        cell = Cell(Design(positives, negatives), shapes, auc, 0.04, 0.3)
        for title, result_of in (
            ("independent samples", apart),
            ("mean of 5 folds", folds),
            ("mean of 30 groups", groups),
        ):
            rates = public_error_rates(cell._replace(correlation=0) if result_of is apart else cell, result_of, samples)
            is_met = rates[0] <= MOST_ERRORS * 0.05 and rates[1] <= MOST_ERRORS * 0.025
            timing.row(title, cell, *(f"{rate:.1%}" for rate in rates), timing.verdict("7% and 3.5%", is_met))


def apart(labels, scores, margin):
    evaluations = {name: rocsolid.evaluate(labels, own) for name, own in scores.items()}
    return rocsolid.compare_independent(evaluations).roc_auc(margin=margin)


def folds(labels, scores, margin, n_segments=5):
    return rocsolid.compare(labels, scores).by(np.arange(len(labels)) % n_segments).mean("equal", margin=margin)


def groups(labels, scores, margin):
    return folds(labels, scores, margin, 30)


def public_error_rates(cell, result_of, samples):
    """How often the interval misses the true loss, and how often a gate with that margin passes."""
    labels, scores = cell.draw(samples, np.random.default_rng(0))
    gates = [gate(result_of(y, {"old": a, "new": b}, cell.loss)) for y, a, b in zip(labels, *scores, strict=True)]
    return np.mean([(found.outcome != "cannot tell", found.outcome == "passed") for found in gates], axis=0)


def false_findings(n_models, positives, negatives, samples):
    """How often some of several equal models get a verdict, and how often the overall test rejects."""
    rng, labels, found = np.random.default_rng(0), np.arange(positives + negatives) < positives, []
    for _ in range(samples):
        shared = rng.standard_normal(len(labels)) + 1.4 * labels
        result = rocsolid.compare(
            labels, [shared + rng.standard_normal(len(labels)) for _ in range(n_models)]
        ).roc_auc()
        has_verdict = any(own.verdict != "inconclusive" for own in result.differences.values())
        found.append((has_verdict, result.overall.pvalue < 0.05))
    return np.mean(found, axis=0)


def crossing_rate(cell, samples):
    """How often a comparison remarks that the curves cross."""
    labels, scores = cell.draw(samples, np.random.default_rng(0))
    results = (rocsolid.compare(y, [a, b]).roc_auc(method="delong") for y, a, b in zip(labels, *scores, strict=True))
    return np.mean([any("cross" in remark for remark in result.remarks) for result in results])


def crossing():
    timing.header("True curves", "Rows of each class", "Remarks", "Target")
    kinds = {
        "equal": (("binormal", "binormal"), 0, "at most 5%"),
        "one above the other": (("binormal", "binormal"), 0.03, "at most 5%"),
        "crossing, of equal area": (("binormal", "wide positives"), 0, ""),
    }
    for (title, (shapes, loss, target)), size in product(kinds.items(), (50, 500, 2000)):
        rate = crossing_rate(Cell(Design(size, size), shapes, 0.8, loss, 0.3), 500)
        timing.row(title, size, f"{rate:.1%}", timing.verdict(target, not target or rate <= 0.05))


def speed(rows=1_000_000):
    from benchmarks import peers

    labels, first = binormal(rows)
    rng = np.random.default_rng(1)
    scores = [first, *(first + 0.1 * rng.standard_normal(rows) for _ in range(19))]

    def paired(n_models=2, method="delong"):
        return rocsolid.compare(labels, scores[:n_models]).roc_auc(method=method)

    def z():
        difference = paired().differences["model 2"]
        return difference.value / difference.standard_error

    timing.race_header()
    timing.race_row("paired DeLong, 1M rows", 20, z, peers.paired_delong(labels, *scores[:2]))
    yardstick = peers.plain(labels, first)
    timing.race_row("paired DeLong, 1M rows", 2.5, lambda: paired().estimates["model 1"].value, yardstick)

    timing.header("Models, 1M rows", "Time", "A model", "Extra memory", "A model", "Target")
    for n_models in (2, 5, 10, 20):
        memory = timing.traced_memory(lambda n_models=n_models: paired(n_models, "auto")) / 2**20
        _, took = timing.best_time(lambda n_models=n_models: paired(n_models, "auto"))
        times = map(timing.duration, (took, took / n_models))
        timing.row(n_models, *times, f"{memory:.0f} MB", f"{memory / n_models:.0f} MB", "linear")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, families, crossing)}
    for name in sys.argv[1:] or parts:
        parts[name]()
