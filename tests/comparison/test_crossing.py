import numpy as np
import pytest
from sklearn.metrics import roc_curve

from benchmarks.comparison import Cell, crossing_rate
from benchmarks.populations import Design
from rocsolid import compare, evaluate
from rocsolid.measures.steps import heights
from tests.oracles import binormal


@pytest.mark.parametrize("decimals", [1, 12])
def test_heights_lie_on_the_curve_across_blocks(decimals, path):
    labels, scores = binormal(200_000)
    scores, weight, fpr = scores.round(decimals), np.linspace(1, 2, len(labels)), np.linspace(0.001, 0.999, 12)
    expected = np.interp(fpr, *roc_curve(labels, scores, sample_weight=weight)[:2])
    np.testing.assert_allclose(heights(evaluate(labels, scores, weight=weight).counted.ranking.tally, fpr), expected)


@pytest.mark.parametrize("loss", [0, 0.03])
def test_noise_is_no_crossing(loss):
    assert crossing_rate(Cell(Design(200, 200), ("binormal", "binormal"), 0.8, loss, 0.0), 150) <= 0.02


def test_a_real_crossing_is_found_and_says_who_leads_where():
    cell = Cell(Design(1000, 1000), ("binormal", "wide positives"), 0.8, 0, 0.3)
    assert crossing_rate(cell, 20) == 1
    (labels,), ((old,), (new,)) = cell.draw(1, np.random.default_rng(0))
    (remark,) = compare(labels, {"old": old, "new": new}).roc_auc().remarks
    assert 'the recall of "new" is higher at FPR 0.0' in remark
