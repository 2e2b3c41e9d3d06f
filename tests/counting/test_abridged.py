"""Figures that sort only some of the rows, against those of the full tally."""

import numpy as np
import pytest

import rocsolid
from rocsolid.counting import dispatch
from tests.counting.test_count import LABELS, RARE, SCORES, SMOOTH


def is_sorted(evaluation):
    return "counted" in vars(evaluation.counted.ranking.tally)


def evaluations(labels, scores, **options):
    """One evaluation that has sorted nothing, and one that has sorted all rows."""
    fresh, full = (rocsolid.evaluate(labels, scores, **options) for _ in range(2))
    full.pairs()
    assert is_sorted(full)
    return fresh, full


def assert_same(found, expected):
    assert found.to_flat_dict() == pytest.approx(expected.to_flat_dict(), rel=1e-9, abs=1e-15, nan_ok=True)
    assert found.remarks == expected.remarks


@pytest.mark.parametrize("kind", ["smooth", "few", "int32", "uint64", "clipped", "sorted", "piled near the ends"])
@pytest.mark.parametrize(("labels", "direction"), [(RARE, "higher"), (LABELS, "lower")], ids=["rare", "common"])
def test_a_threshold_at_a_low_fpr_is_that_of_the_full_tally(kind, labels, direction):
    fresh, full = evaluations(labels, SCORES[kind], direction=direction, prevalence=0.1)
    for fpr in 0, 1e-5, 0.01:
        assert_same(fresh.at(max_fpr=fpr), full.at(max_fpr=fpr))
    assert_same(fresh.partial_auc(fpr=(0.001, 0.01)), full.partial_auc(fpr=(0.001, 0.01)))
    assert_same(fresh.estimate("f1@max_fpr=0.002"), full.estimate("f1@max_fpr=0.002"))
    ties_at_top = kind == "clipped" or (kind, direction) == ("piled near the ends", "higher")
    assert is_sorted(fresh) == ties_at_top


@pytest.mark.parametrize("shift", [-8, 2, 8])
def test_a_bare_value_at_a_low_fpr_is_that_of_the_full_tally(shift):
    scores = SMOOTH + shift * RARE
    fresh, full = evaluations(RARE, scores)
    assert_same(fresh.at(max_fpr=0.001), full.at(max_fpr=0.001))
    for name in "recall@max_fpr=0.001", "f1@max_fpr=0.01", "partial_auc@max_fpr=0.02":
        assert rocsolid.score(name, RARE, scores) == pytest.approx(full.estimate(name).value, rel=1e-12)


@pytest.mark.parametrize("scores", [SMOOTH + 2 * RARE, np.round(SMOOTH + RARE, 5)], ids=["smooth", "tied"])
@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_rare_positives_give_the_variance_of_the_areas_with_no_sort(monkeypatch, scores, prevalence):
    monkeypatch.setattr(dispatch, "mode", "always")
    fresh, full = evaluations(RARE, scores, prevalence=prevalence)
    for name in "roc_auc", "gini", "average_precision":
        assert_same(fresh.estimate(name, method="delong"), full.estimate(name, method="delong"))
    assert not is_sorted(fresh)
    assert_same(fresh.roc_auc(), full.roc_auc())
