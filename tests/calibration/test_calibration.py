import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, log_loss

from rocsolid import Accumulator, InputError, evaluate
from rocsolid.counting import tally as tallies
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import score_range
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures import losses
from rocsolid.measures.metric import Context
from tests.oracles import binormal, samples

FIGURES = ("brier", "log_loss", "miscalibration", "discrimination", "uncertainty", "mean_probability", "bias")


def probabilities(rows, seed=0):
    labels, scores = binormal(rows, seed=seed)
    return labels, expit(scores)


def figures(found):
    return [getattr(found, name) for name in FIGURES] + [each.standard_error for each in found.estimates.values()]


def check_against_scikit_learn(labels, scores, weight, prevalence):
    found = evaluate(labels, scores, weight=weight, prevalence=prevalence).calibration()
    share = np.average(labels, weights=weight)
    if prevalence is not None:
        weight, share = weight * np.where(labels, prevalence / share, (1 - prevalence) / (1 - share)), prevalence
    fitted = IsotonicRegression().fit_transform(np.unique(scores, return_inverse=True)[1], labels, sample_weight=weight)
    brier, recalibrated = (brier_score_loss(labels, of.clip(0, 1), sample_weight=weight) for of in (scores, fitted))
    uncertainty, mean = share * (1 - share), np.average(scores, weights=weight)
    expected = [brier, log_loss(labels, scores, sample_weight=weight), brier - recalibrated, uncertainty - recalibrated]
    assert figures(found)[:7] == approx([*expected, uncertainty, mean, mean - share], abs=1e-10)
    step = np.searchsorted(found.curve["most"], scores)
    np.testing.assert_allclose(found.curve["observed"].to_numpy()[step], fitted, atol=1e-10)
    assert (np.diff(found.curve["observed"]) > 1e-12).all()
    assert (found.curve["least"].to_numpy()[step] <= scores).all()
    np.testing.assert_allclose(found.curve["share"], np.bincount(step, weight) / weight.sum())
    np.testing.assert_allclose(found.curve["predicted"], np.bincount(step, weight * scores) / np.bincount(step, weight))


@given(samples(finite=True), st.booleans(), st.sampled_from([None, 0.05]))
def test_small_samples_agree_with_scikit_learn(sample, is_weighted, prevalence):
    labels, scores = sample
    check_against_scikit_learn(labels, expit(scores), 0.1 + np.arange(len(labels)) % 3 * is_weighted, prevalence)


def test_many_blocks_agree_with_scikit_learn(path, monkeypatch):
    monkeypatch.setattr(tallies, "BLOCK_SIZE", 500)
    check_against_scikit_learn(*probabilities(70_000), 1.0 + np.arange(70_000) % 3, 0.1)


def test_counts_equal_repeated_rows(path):
    (labels, scores), count = probabilities(200), np.arange(200) % 4
    counted = evaluate(labels, scores, count=count).calibration()
    repeated = evaluate(labels.repeat(count), scores.repeat(count)).calibration()
    assert figures(counted) == approx(figures(repeated))
    assert counted.curve["positives"].to_list() == repeated.curve["positives"].to_list()


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_the_standard_error_is_that_of_a_mean_and_copies_in_a_cluster_leave_it(prevalence):
    labels, scores = probabilities(2000)
    errors = (labels - scores) ** 2
    if prevalence is None:
        expected = errors.std(ddof=1) / 2000**0.5
    else:
        sides = [(errors[labels == 1], prevalence), (errors[labels == 0], 1 - prevalence)]
        expected = np.sqrt(sum(share**2 * own.var(ddof=1) / len(own) for own, share in sides))
    found = evaluate(labels, scores, prevalence=prevalence).calibration()
    assert found.estimates["brier"].standard_error == approx(expected, rel=1e-3)
    copies = evaluate(labels.repeat(3), scores.repeat(3), cluster=np.arange(6000) // 3, prevalence=prevalence)
    assert figures(copies.calibration()) == approx(figures(found))


def test_lower_scores_are_probabilities_of_a_negative():
    labels, scores = probabilities(300)
    found, expected = (
        evaluate(labels, 1 - scores, direction="lower").calibration(),
        evaluate(labels, scores).calibration(),
    )
    assert figures(found) == approx(figures(expected))
    np.testing.assert_allclose(found.curve.to_numpy(), expected.curve.to_numpy())
    assert "probability of a negative" in found.remarks[0]


@pytest.mark.parametrize("cluster", [None, [1, 1, 2, 2, 3, 3]])
def test_an_infinite_log_loss_says_which_rows_caused_it(cluster):
    found = evaluate([1, 1, 0, 1, 0, 0], [0, 0, 0, 0.5, 0.5, 1], cluster=cluster).calibration()
    assert "2 positives with a score of exactly 0 and 1 negative with a score of exactly 1" in found.remarks[0]
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["log_loss"] == "inf"
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_being_certain_and_right_costs_nothing():
    found = evaluate([1, 0, 1, 0], [1, 0, 1, 0]).calibration()
    assert (found.brier, found.log_loss, found.miscalibration, found.discrimination) == (0, 0, 0, 0.25)


def test_a_tiny_probability_is_not_clipped():
    assert evaluate([1, 0], [1e-300, 0]).calibration().log_loss == approx(300 * np.log(10) / 2)


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("outside", [-1e-5, 1 + 1e-5, np.inf])
def test_scores_outside_0_to_1_are_refused(outside, direction):
    with pytest.raises(InputError, match="needs probabilities"):
        evaluate([1, 0, 1], [0.2, outside, 0.6], direction=direction).calibration()


def test_binned_scores_are_refused():
    accumulator = Accumulator(max_bins=256)
    accumulator.update(*probabilities(5000))
    with pytest.raises(InputError, match="exact scores"):
        accumulator.evaluate().calibration()


def test_the_mean_losses_of_each_group_are_those_of_its_rows(path):
    (labels, scores), groups = probabilities(300), np.arange(300) % 7
    labels[groups == 3] = 0
    tally = Ranking.of(Sample(labels == 1, scores, Rows((300,))), groups).tally
    brier, forecast = losses.mean_losses(tally, Context(), [losses.brier, losses.forecast])
    assert brier.value == approx(np.bincount(groups, (labels - scores) ** 2) / np.bincount(groups))
    assert forecast.value == approx(np.bincount(groups, scores) / np.bincount(groups))
    assert score_range(tally) == (scores.min(), scores.max())


def test_a_step_of_plain_rows_has_the_interval_of_a_share_and_one_cluster_gives_none():
    given = {"labels": [1, 0, 1, 0], "scores": [0.8, 0.8, 0.1, 0.1], "count": [30, 10, 0, 25]}
    for step in evaluate(**given).calibration().curve.iter_rows(named=True):
        expected = binomtest(step["positives"], step["positives"] + step["negatives"]).proportion_ci()
        assert (step["low"], step["high"]) == approx(tuple(expected), abs=0.005)
    found = evaluate(**given, cluster=[1] * 4).calibration()
    assert found.curve["low"].to_list() == [None, None]
    assert found.estimates["brier"].low is None


def test_a_sample_without_a_loss_allows_for_errors_that_it_missed():
    found = evaluate([0, 1] * 50, [0, 1] * 50).calibration().estimates
    assert (found["brier"].value, found["brier"].low) == (0, 0)
    assert found["brier"].high == approx(binomtest(0, 100).proportion_ci().high, rel=0.03)
    assert found["log_loss"].high > found["brier"].high
    assert 0.02 < found["bias"].high == -found["bias"].low


def test_the_losses_of_a_model_that_rarely_errs_are_covered():
    rng = np.random.default_rng(0)
    labels = rng.random((5000, 200)) < 0.5
    scores = expit(5 * (rng.standard_normal(labels.shape) + 5 * labels - 2.5))
    truths = {
        "brier": np.mean((scores - labels) ** 2),
        "log_loss": -np.log(np.where(labels, scores, 1 - scores)).mean(),
    }
    found = [evaluate(*sample).calibration().estimates for sample in zip(labels[:200], scores[:200], strict=True)]
    for field, truth in truths.items():
        assert np.mean([own[field].low <= truth <= own[field].high for own in found]) > 0.92
