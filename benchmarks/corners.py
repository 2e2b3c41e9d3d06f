"""The coverage of KS, the EER and the recall at a fixed FPR on ROC curves that have corners, ties and straight parts.

Run `python -m benchmarks.corners`. These figures choose a threshold, so they feel the shape of the curve around it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import ndtr

from benchmarks.coverage import EER, KS, recall
from benchmarks.populations import Design, Population, rankings
from benchmarks.timing import header, row
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions


@dataclass(frozen=True)
class Polygon(Population):
    """A population whose ROC curve joins some corners by straight sides. Each of the `tied` sides is one score."""

    corners: tuple = ()
    tied: tuple = ()

    @property
    def _rates(self):
        return np.array([(0, 0), *self.corners, (1, 1)]).T

    def scores(self, labels, z):
        negatives, positives = (np.interp(ndtr(-z), rates, np.arange(len(rates))) for rates in self._rates)
        along = np.where(labels, positives, negatives)
        return -np.where(np.isin(np.floor(along), self.tied), np.floor(along), along)

    @cached_property
    def curve(self):
        sides = range(len(self.corners) + 1)
        along = np.concatenate(
            [[0], *(side + np.linspace(0, 1, 2 if side in self.tied else 20_001)[1:] for side in sides)]
        )
        return [np.interp(along, np.arange(len(rates)), rates) for rates in self._rates]


def polygons(error):
    """Curves of each kind, for classifiers that get about this share of the rows wrong."""
    kinds = {
        "two scores": ([(error / 2, 1 - 1.5 * error)], [0, 1]),
        "a pile at the least score": ([(0, 0.5), (error / 3, 1 - 1.5 * error)], [2]),
        "a pile at the largest score": ([(1.5 * error, 1 - error / 3), (0.6, 1)], [0]),
        "three scores": ([(error / 4, 0.55), (2 * error, 1 - error / 2)], [0, 1, 2]),
        "a flat peak": ([(0, 1 - 2 * error), (2 * error, 1)], []),
        "a sharp corner": ([(error, 1 - error)], []),
        "a flat start": ([(0.015, 0), (error, 1 - error)], []),
        "a dent": ([(error / 4, 1 - 1.5 * error), (1.5 * error, 1 - 1.4 * error), (2 * error, 1 - error / 4)], []),
    }
    return {kind: Polygon(kind, np.nan, np.nan, *map(tuple, shape)) for kind, shape in kinds.items()}


ERRORS = (0.03, 0.1, 0.25)
DESIGNS = [Design(*sizes) for sizes in [(15, 40), (30, 30), (40, 400), (400, 40), (150, 150), (1000, 1000)]]
FIGURES = [KS, EER, recall(0.01), recall(0.1)]


def coverage(figures, source, design, samples=2000):
    """For each figure, the share of intervals that hold the truth."""
    held, truths = np.zeros(len(figures)), [figure.truth(source, design) for figure in figures]
    for ranking in rankings(source, design, samples):
        for at, (figure, truth) in enumerate(zip(figures, truths, strict=True)):
            found = estimates(ranking, figure.quantity, IntervalOptions())
            held[at] += np.count_nonzero((found.low <= truth + 1e-6) & (truth - 1e-6 <= found.high))
    return held / samples


def main():
    cells = [(error, *cell) for error in ERRORS for cell in product(polygons(error).values(), DESIGNS)]
    found = np.array([coverage(FIGURES, source, design) for _, source, design in cells])
    header("Interval", "Cells", "Worst cell", "Under 0.93", "Median cell", "Worst at")
    for figure, held in zip(FIGURES, found.T, strict=True):
        error, source, design = cells[held.argmin()]
        figures = f"{held.min():.3f}", (held < 0.93).sum(), f"{np.median(held):.3f}"
        row(figure.quantity.name, len(held), *figures, f"{source.shape}, error {error}, {design}")


if __name__ == "__main__":
    main()
