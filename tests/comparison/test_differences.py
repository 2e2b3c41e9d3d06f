import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rocsolid
from benchmarks import comparison as simulation
from benchmarks.populations import Design
from rocsolid.comparison.differences import Differences
from rocsolid.comparison.multiplicity import holm, joint_ends
from tests.every_metric import two_models

WIDE = ("binormal", "wide positives")


def test_holm_steps_down_and_keeps_the_order():
    adjusted, steps = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.12, 0.05, np.nan, 0.12, 1])
    assert steps.tolist() == [3, 5, 1, 4, 2]


def test_an_interval_leaves_out_zero_where_only_holm_rejects():
    # The second has p = 0.036, which Bonferroni's test would keep.
    low, high = joint_ends(Differences(np.array([5.0, -2.1]), np.ones(2)), 0.95)
    assert low == approx([5 - 2.241403, -2.1 - 2.241403])
    assert high == approx([5 + 2.241403, -2.1 + 1.959964])


@pytest.mark.parametrize(
    "metric", ["roc_auc", "average_precision", "log_loss", "ks", "recall@max_fpr=0.2", "lift@top=30%"]
)
@pytest.mark.parametrize("cluster", [None, np.arange(80) % 16], ids=["rows", "clusters"])
@pytest.mark.parametrize("baseline", ["good", "poor"])
def test_the_interval_at_the_pvalue_touches_zero(metric, cluster, baseline):
    labels, good, poor = two_models(80)
    comparison = rocsolid.compare(labels, {"good": good, "poor": poor}, baseline=baseline, cluster=cluster)
    (found,) = comparison.estimate(metric).differences.values()
    (found,) = comparison.estimate(metric, confidence_level=1 - found.pvalue).differences.values()
    assert min(found.low, found.high, key=abs) == approx(0, abs=1e-7)


@pytest.mark.parametrize("figure", simulation.FIGURES)
@pytest.mark.parametrize(
    "design", [Design(30, 120, random_split=True), Design(40, 80, weight_sigma=1), Design(60, 60, clusters=8)], ids=str
)
def test_the_default_holds_its_error_rate_near_one(design, figure):
    cell = simulation.Cell(design, WIDE, 0.99, 0.04, 0.3)
    (test_errs, gate_errs, _), _ = simulation.error_rates(cell, figure, cell.rankings(2000, seed=0))
    assert test_errs <= 0.07
    assert gate_errs <= 0.035


def test_the_textbook_gate_does_not_hold_there():
    cell = simulation.Cell(Design(30, 120), WIDE, 0.99, 0.04, 0.3)
    _, (_, gate_errs, _) = simulation.error_rates(cell, "ROC AUC", cell.rankings(2000, seed=0))
    assert gate_errs > 0.1


def test_the_default_gives_up_little_where_the_textbook_holds():
    cell = simulation.Cell(Design(100, 100), WIDE, 0.8, 0, 0.5)
    (test_errs, _, width), (_, _, textbook_width) = simulation.error_rates(cell, "ROC AUC", cell.rankings(2000, seed=0))
    assert 0.03 < test_errs < 0.06
    assert width < 1.06 * textbook_width


@pytest.mark.parametrize(
    ("negatives", "shapes", "auc"), [(600, WIDE[::-1], 0.8), (120, ("binormal", "heavy-tailed"), 0.85)], ids=str
)
def test_a_large_loss_of_average_precision_is_not_understated(negatives, shapes, auc):
    cell = simulation.Cell(Design(30, negatives, random_split=True), shapes, auc, 0, 0.95)
    (_, gate_errs, _), _ = simulation.error_rates(cell, "average precision", cell.rankings(2000, seed=0))
    assert gate_errs <= 0.04
