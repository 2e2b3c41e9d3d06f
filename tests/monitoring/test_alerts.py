import numpy as np
import pytest

from rocsolid.measures.auc import ROC_AUC
from rocsolid.monitoring.alerts import alert_windows
from rocsolid.monitoring.history import History, Sums
from rocsolid.monitoring.levels import Level


@pytest.mark.parametrize("confidence_level", [0.8, 0.95])
def test_normal_noise_against_an_exact_reference_stays_within_the_budget(confidence_level):
    """The hardest case: nothing is skewed, and no noise of the reference ties the tests together."""
    rng, ones, size = np.random.default_rng(0), np.ones(300), 1e8

    def alerts():
        areas = 0.5 + rng.standard_normal(300) * np.sqrt(0.25 / size)
        history = History(ROC_AUC, Sums(ones, areas, 0 * ones, ones / size, ones / size, 0 * ones, ones), None)
        return alert_windows(history, Level(ROC_AUC, *np.array([0.5, 1e14, 1, 0])), confidence_level).any()

    assert 0.3 < np.mean([alerts() for _ in range(2000)]) / (1 - confidence_level) <= 1
