"""The shortcut for plain inputs gives what the long way gives."""

from functools import partial

import numpy as np
import pytest

from rocsolid import InputError, metrics
from rocsolid.counting import dispatch
from rocsolid.measures.auc import ROC_AUC
from rocsolid.metrics import shortcut

RNG = np.random.default_rng(0)
LABELS, SCORES, WEIGHT = RNG.integers(0, 2, 3000), RNG.standard_normal(3000).round(2), RNG.lognormal(size=3000)
FUNCTIONS = [
    metrics.roc_auc_score,
    partial(metrics.roc_auc_score, max_fpr=0.3),
    metrics.average_precision_score,
    metrics.roc_curve,
    metrics.precision_recall_curve,
    metrics.det_curve,
    metrics.confusion_matrix_at_thresholds,
]


@pytest.fixture
def kernels(monkeypatch):
    monkeypatch.setattr(dispatch, "mode", "always")


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i4", "i1", ">f8"])
def test_the_answer_and_its_types_are_the_same(path, monkeypatch, function, weight, dtype):
    scores = (10 * SCORES).astype(dtype)
    quick = function(LABELS, scores, sample_weight=weight)
    monkeypatch.setattr(shortcut, "_arrays", lambda *_, **__: None)
    slow = function(LABELS, scores, sample_weight=weight)
    assert type(quick) is type(slow)
    for found, expected in zip(*(own if isinstance(own, tuple) else [own] for own in (quick, slow)), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-9, strict=True)


def test_only_plain_rows_take_the_shortcut(kernels):
    unaligned = np.frombuffer(b"\0" + SCORES.tobytes(), np.float64, offset=1)
    assert shortcut.quick_value(ROC_AUC, LABELS, SCORES, None) == metrics.roc_auc_score(LABELS, unaligned)
    assert shortcut.quick_curve(LABELS, SCORES, WEIGHT) is not None
    for rows in [
        (LABELS, unaligned, None),
        (2 * LABELS, SCORES, None),
        (0 * LABELS, SCORES, WEIGHT),
        (LABELS, SCORES, WEIGHT * (SCORES > 0)),
        (LABELS, np.where(SCORES > 2, np.nan, SCORES), None),
        (LABELS[:0], SCORES[:0], None),
    ]:
        assert np.isnan(shortcut.quick_value(ROC_AUC, *rows))
        assert shortcut.quick_curve(*rows) is None


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_tiny_scores_keep_their_order_while_denormals_are_flushed(path, weight):
    torch = pytest.importorskip("torch")
    scores, expected = 1e-310 * SCORES, metrics.roc_auc_score(LABELS, SCORES, sample_weight=weight)
    torch.set_flush_denormal(True)
    try:
        found = metrics.roc_auc_score(LABELS, scores, sample_weight=weight)
    finally:
        torch.set_flush_denormal(False)
    assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("max_fpr", [np.array([1, 2]), [0.1], "0.1", 0.0, 1.5])
def test_a_bad_max_fpr_is_named(max_fpr):
    with pytest.raises(InputError, match="max_fpr"):
        metrics.roc_auc_score(LABELS, SCORES, max_fpr=max_fpr)
