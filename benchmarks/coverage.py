"""How often 95% intervals hold the truth, in seeded simulations: `python -m benchmarks.coverage [STUDY ...]`."""

import argparse
import zlib
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

import rocsolid
from benchmarks.populations import AWKWARD, SHAPES, SMOOTH, Design, population, rankings
from benchmarks.timing import header, row
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.metric import Metric
from rocsolid.measures.partial_auc import Range, partial_auc
from rocsolid.measures.peaks import KS
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of

AUCS = (0.6, 0.8, 0.95, 0.99)
SIZES = [(10, 10), (10, 200), (30, 30), (41, 72), (30, 1000), (200, 200)]
PLAIN = [Design(*sizes) for sizes in SIZES]
WEIGHTED = [Design(*sizes, weight_sigma=1) for sizes in SIZES]
CLUSTERED = [
    Design(60, 140, clusters=20),
    Design(200, 200, clusters=20, pure_clusters=True),
    Design(300, 300, clusters=20, correlation=0.05),
    Design(200, 200, clusters=30, size_sigma=1),
    Design(100, 400, clusters=50, pure_clusters=True, correlation=0.8),
    Design(100, 200, clusters=50, weight_sigma=1),
    Design(300, 300, clusters=200),
]
FROM_30 = PLAIN[2:]
COMPLEX = [WEIGHTED[3], WEIGHTED[5], CLUSTERED[0], CLUSTERED[4]]
FEW_IN_RANGE = [Design(30, 40), Design(100, 100), Design(200, 200)]
NATURAL = [
    Design(*sizes, random_split=True)
    for sizes in [(30, 30), (30, 270), (30, 2970), (100, 100), (100, 900), (300, 300), (300, 2700)]
]


class Figure(NamedTuple):
    """A quantity, and its true value in a population that is sampled by a design."""

    quantity: Metric
    truth: Callable
    prevalence: float | None = None


AUC = Figure(ROC_AUC, lambda source, design: source.roc_auc())
KS = Figure(KS, lambda source, design: source.ks())
EER = Figure(EER, lambda source, design: source.eer())


def precision(stated=None):
    def truth(source, design):
        return source.average_precision(stated or design.positives / (design.positives + design.negatives))

    return Figure(AVERAGE_PRECISION, truth, stated)


def partial(*ends):
    within = Range(*ends)
    return Figure(partial_auc(within, False), lambda source, design: source.mean_height(*ends) * within.width)


def recall(max_fpr):
    return Figure(rate_at("recall", rule_of("max_fpr", max_fpr)), lambda source, design: source.recall(max_fpr))


def cells(figures, designs, shapes=SHAPES, aucs=AUCS):
    return list(product(figures, designs, shapes, aucs))


def partial_cells(designs, shapes=SHAPES):
    """Those with 10 or more rows in their range."""
    ranges = [("fpr", 0, 0.01), ("fpr", 0, 0.1), ("fpr", 0, 0.34), ("fpr", 0.1, 0.2), ("tpr", 0.9, 1), ("tpr", 0.66, 1)]
    return [
        cell
        for (axis, low, high), design in product(ranges, designs)
        if (high - low) * (design.negatives if axis == "fpr" else design.positives) > 9.99
        for cell in cells([partial(axis, low, high)], [design], shapes)
    ]


class Study(NamedTuple):
    title: str
    cells: list
    target: str = "none"
    samples: int = 2000
    method: str = "auto"


RECALLS = [recall(max_fpr) for max_fpr in (0.001, 0.01, 0.1)]
STATED = [
    *cells([precision(0.1)], [Design(30, 30)]),
    *cells([precision(0.01)], [Design(100, 100), Design(200, 1000)]),
    *cells([precision(0.5)], [Design(30, 300)]),
]
AT_88, AT_90, AND_MEDIAN = "worst 0.88", "worst 0.90", "worst 0.90, median under 0.97"
STUDIES = {
    "auc": [
        Study("AUC", cells([AUC], PLAIN, SMOOTH), "worst 0.89, at most 6 under 0.93, width 1.10", 20_000),
        Study("AUC: tied, bimodal, heavy-tailed", cells([AUC], PLAIN, AWKWARD), AT_88),
        Study("AUC: log-normal weights", cells([AUC], WEIGHTED), AT_88),
        Study("AUC: 20 to 200 clusters", cells([AUC], CLUSTERED), AT_88),
    ],
    "precision": [
        Study("Average precision", cells([precision()], NATURAL), AND_MEDIAN),
        Study("Average precision: stated prevalence", STATED),
        Study("Average precision: weights, clusters", cells([precision(0.3)], COMPLEX, SMOOTH)),
    ],
    "partial": [
        Study("Partial AUC", partial_cells([*FROM_30, Design(30, 100)]), AND_MEDIAN),
        Study("Partial AUC: 1 to 5 negatives in range", cells([partial("fpr", 0, 0.025)], FEW_IN_RANGE)),
        Study("Partial AUC: weights, clusters", partial_cells(COMPLEX, SMOOTH)),
    ],
    "recall": [
        Study("Recall at a fixed FPR", cells(RECALLS, FROM_30), AT_90),
        Study("Recall at a fixed FPR: weights, clusters", cells(RECALLS[1:], COMPLEX, SMOOTH), AT_90),
    ],
    "points": [
        Study("KS", cells([KS], PLAIN, aucs=(0.5, *AUCS))),
        Study("KS: weights, clusters", cells([KS], COMPLEX, SMOOTH)),
        Study("EER", cells([EER], PLAIN)),
        Study("EER: weights, clusters", cells([EER], COMPLEX, SMOOTH)),
    ],
    "methods": [
        Study("AUC, `delong`", cells([AUC], PLAIN, SMOOTH), method="delong"),
        Study("AUC, `bootstrap`, 30/30", cells([AUC], PLAIN[2:3], SMOOTH[:1]), samples=500, method="bootstrap"),
        Study(
            "All six, `bootstrap`, 100/100, AUC 0.8",
            cells(
                [AUC, precision(), partial("fpr", 0, 0.2), KS, EER, recall(0.2)],
                [Design(100, 100, random_split=True)],
                SMOOTH[:1],
                [0.8],
            ),
            samples=500,
            method="bootstrap",
        ),
    ],
}


def measure(cell, samples, method="auto"):
    """The share of intervals that hold the truth, and their mean width over that of DeLong's."""
    figure, design, shape, auc = cell
    source, held, widths = population(shape, auc), 0, np.zeros(2)
    truth = figure.truth(source, design)
    for ranking in rankings(source, design, samples, seed=zlib.crc32(describe(cell).encode())):
        found, wald = (
            estimates(replace(ranking, prevalence=figure.prevalence), figure.quantity, IntervalOptions(0.95, way, 1000))
            for way in (method, "delong")
        )
        held += np.count_nonzero((found.low <= truth + 1e-9) & (truth - 1e-9 <= found.high))
        widths += [np.nansum(each.high - each.low) for each in (found, wald)]
    return held / samples, widths[0] / max(widths[1], 1e-9)


def describe(cell):
    figure, design, shape, auc = cell
    return f"{figure.quantity.name}; {shape} {auc}; {design}"


def run(study, scale, worst):
    coverage, width = np.array([measure(cell, round(study.samples * scale), study.method) for cell in study.cells]).T
    figures = f"{coverage.min():.3f}", (coverage < 0.93).sum(), f"{np.median(coverage):.3f}", f"{np.median(width):.2f}"
    row(study.title, len(coverage), *figures, study.target)
    for index in np.argsort(coverage)[:worst]:
        row(describe(study.cells[index]), "", f"{coverage[index]:.3f}", "", "", f"{width[index]:.2f}", "")


def band_coverage(source, design, samples, simultaneous):
    """The least share of bands that hold the true curve at one FPR or, if `simultaneous`, that hold all of it."""
    columns, held = design.draw(source, samples, np.random.default_rng(0)), []
    for sample in range(samples):
        labels, scores, weight, cluster = (None if column is None else column[sample] for column in columns)
        evaluation = rocsolid.evaluate(labels, scores, weight=weight, cluster=cluster)
        fpr, _, low, high = evaluation.roc_band(simultaneous=simultaneous).to_numpy().T
        truth = np.interp(fpr, *source.curve)
        held.append((low <= truth + 1e-5) & (truth - 1e-5 <= high))
    if simultaneous:
        return np.all(held, axis=1).mean()
    return np.mean(held, axis=0)[np.searchsorted(fpr, [0.01, 0.05, 0.1, 0.2, 0.5, 0.8])].min()


def run_bands(scale):
    designs = [*FROM_30[::2], Design(1000, 1000), WEIGHTED[5], CLUSTERED[0]]
    sources = [population(*kind) for kind in [("binormal", 0.8), ("exponential", 0.95), ("heavy-tailed", 0.8)]]
    sources.append(population("five grades", 0.8))
    for simultaneous, title in enumerate(["Band, pointwise: the worst of six FPRs", "Band, simultaneous"]):
        found = np.array([band_coverage(*cell, round(500 * scale), simultaneous) for cell in product(sources, designs)])
        row(title, len(found), f"{found.min():.3f}", (found < 0.93).sum(), f"{np.median(found):.3f}", "", "none")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}, band; all by default")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of samples")
    parser.add_argument("--worst", type=int, default=0, help="also list this many of each study's worst cells")
    given = parser.parse_args()
    header("Interval", "Cells", "Worst cell", "Under 0.93", "Median cell", "Median width / Wald's", "Target")
    for name in given.studies or [*STUDIES, "band"]:
        if name == "band":
            run_bands(given.scale)
        else:
            for study in STUDIES[name]:
                run(study, given.scale, given.worst)


if __name__ == "__main__":
    main()
