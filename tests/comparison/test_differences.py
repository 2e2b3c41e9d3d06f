import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rocsolid
from rocsolid.differences.intervals import Differences
from rocsolid.differences.multiplicity import holm, joint_ends
from tests.every_metric import two_models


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
