"""A quick version of benchmarks/coverage.py: its hardest cells."""

import numpy as np
import pytest
from scipy.special import ndtr

from benchmarks import corners, coverage
from benchmarks.coverage import AUC, EER, KS, partial, precision, recall
from benchmarks.populations import SHAPES, Design, population

HARDEST = [
    (AUC, Design(10, 200), "wide positives", 0.8),
    (AUC, Design(10, 10), "exponential", 0.99),
    (AUC, Design(30, 300), "bimodal", 0.95),
    (AUC, Design(30, 30, weight_sigma=1), "wide positives", 0.6),
    (AUC, Design(100, 100, clusters=20, pure_clusters=True), "binormal", 0.95),
    (precision(), Design(30, 270, random_split=True), "heavy-tailed", 0.99),
    (precision(0.01), Design(100, 100), "binormal", 0.8),
    (partial("fpr", 0, 0.1), Design(30, 100), "binormal", 0.95),
    (partial("tpr", 0.66, 1), Design(30, 100), "exponential", 0.95),
    (recall(0.1), Design(30, 100), "binormal", 0.8),
    (recall(0.01), Design(30, 30), "five grades", 0.8),
    (recall(0.001), Design(41, 72), "heavy-tailed", 0.95),
    (KS, Design(100, 100), "binormal", 0.5),
    (KS, Design(30, 30), "binormal", 0.6),
    (EER, Design(10, 200), "wide positives", 0.6),
]


@pytest.mark.parametrize("cell", HARDEST, ids=coverage.describe)
def test_the_default_interval_holds_the_truth(cell):
    assert coverage.measure(cell, 2000)[0] >= 0.9


@pytest.mark.parametrize(
    ("figure", "error", "kind", "design"),
    [
        (EER, 0.03, "a sharp corner", Design(150, 150)),
        (EER, 0.03, "a pile at the least score", Design(30, 30)),
        (KS, 0.25, "a flat peak", Design(1000, 1000)),
        (KS, 0.4, "two scores", Design(15, 40)),
        (recall(0.01), 0.03, "a flat start", Design(400, 40)),
    ],
)
def test_a_figure_at_a_threshold_holds_on_ties_corners_and_straight_parts(figure, error, kind, design):
    assert corners.coverage([figure], corners.polygons(error)[kind], design, 1000) >= 0.91


def test_classes_that_score_alike_rarely_get_a_ks_interval_above_0():
    assert coverage.measure((KS, Design(30, 300), "binormal", 0.5), 2000)[0] >= 0.95


def test_the_default_holds_where_delong_fails_and_is_no_wider_where_it_works():
    hard, easy = (AUC, Design(10, 10), "exponential", 0.99), (AUC, Design(100, 100), "binormal", 0.8)
    assert coverage.measure(hard, 1000, "delong")[0] < 0.5
    assert coverage.measure(easy, 2000) == pytest.approx((0.95, 1.03), abs=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_population_has_the_auc_asked_for_and_so_do_its_samples(shape):
    source = population(shape, 0.8)
    labels, scores, *_ = Design(2000, 2000).draw(source, 1, np.random.default_rng(0))
    won = np.sign(scores[labels][:, None] - scores[~labels]).mean() / 2 + 0.5
    assert source.roc_auc() == pytest.approx(0.8, abs=1e-4)
    assert won == pytest.approx(0.8, abs=0.02)


def test_the_true_figures_of_a_binormal_population_are_the_textbook_ones():
    source = population("binormal", 0.8)
    error = ndtr(-source.shift / 2)
    assert (source.eer(), source.ks(), source.recall(0.5)) == pytest.approx(
        (error, 1 - 2 * error, ndtr(source.shift)), abs=1e-4
    )
