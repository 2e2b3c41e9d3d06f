import json
import pickle

import numpy as np
import pytest

from benchmarks.populations import Design, population, rankings
from benchmarks.validation import paired_power
from rocsolid import InputError, sample_size
from rocsolid.inference.estimates import estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.auc import ROC_AUC


def simulated(size, shape, request):
    (ranking,) = rankings(population(shape, size.auc), Design(size.n_positive, size.n_negative), 1000)
    return estimates(ranking, ROC_AUC, request)


def test_the_size_for_a_power_is_the_formula_worked_out():
    # A = 0.95373, V0 = 0.1188, V1 = 0.0099 * 0.63457 * 17.0028; (0.67555 + 0.41884)**2 / 0.0625 = 19.16.
    size = sample_size(auc=0.75, power=0.9, negatives_per_positive=2)
    assert (size.n_positive, size.n_negative) == (20, 39)


def test_a_study_of_that_size_has_about_that_power():
    size = sample_size(auc=0.6, power=0.8)
    assert np.mean(simulated(size, "binormal", IntervalOptions()).low > 0.5) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("auc", "baseline", "correlation", "mix"), [(0.9, 0.8, 0.7, 1), (0.6, 0.75, 0.4, 3)])
def test_a_paired_study_of_the_planned_size_has_the_power(auc, baseline, correlation, mix):
    size = sample_size(auc, baseline_auc=baseline, correlation=correlation, negatives_per_positive=mix)
    assert paired_power(size, 1500) == pytest.approx((0.9, 0.9), abs=0.035)


@pytest.mark.parametrize(
    ("auc", "width", "mix", "level"), [(0.7, 0.1, 1, 0.95), (0.9, 0.1, 4, 0.95), (0.8, 0.2, 0.5, 0.9)]
)
def test_a_study_of_the_size_for_a_width_has_about_that_width(auc, width, mix, level):
    size = sample_size(auc, width=width, negatives_per_positive=mix, confidence_level=level)
    found = simulated(size, "exponential", IntervalOptions(level))
    assert np.mean(found.high - found.low) == pytest.approx(width, rel=0.05)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"auc": 0.5}, "no better than chance"),
        ({"auc": 75}, "pass 0.75"),
        ({"auc": 0.7, "power": 1}, "power=1 must lie"),
        ({"auc": 0.7, "power": 0.01}, "so low"),
        ({"auc": 0.7, "power": 0.8, "width": 0.1}, "exactly one"),
        ({"auc": 0.7, "negatives_per_positive": 0}, "negatives_per_positive=0"),
        ({"auc": 0.7, "width": 1e-9}, "takes over"),
        ({"auc": 0.5 + 1e-12}, "takes over"),
        ({"auc": 0.8, "baseline_auc": 0.7}, "needs both"),
        ({"auc": 0.8, "baseline_auc": 0.8, "correlation": 0.5}, "are equal"),
        ({"auc": 0.8, "baseline_auc": 0.7, "correlation": 1}, "below 1"),
        ({"auc": 0.8, "baseline_auc": 0.7, "correlation": 0.5, "width": 0.1}, "Leave out width"),
    ],
)
def test_an_aim_that_cannot_be_met_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        sample_size(**given)


def test_the_result_states_its_aim_in_words_and_json():
    for_power, for_width = sample_size(0.95), sample_size(0.75, width=0.1)
    assert "fewer than 10" in repr(for_power)
    assert "95% interval" in repr(for_width)
    assert json.loads(json.dumps(for_width.to_dict()))["power"] is None
    assert pickle.loads(pickle.dumps(for_power)).power == 0.9
