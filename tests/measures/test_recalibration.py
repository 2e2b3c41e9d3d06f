"""The calibration slope and intercept, observed over expected, and the ECE."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import expit, logit

import rocsolid
from rocsolid import InputError, evaluate, gate
from tests.every_metric import CALIBRATING, by_definition, two_models

LABELS, GOOD, POOR = two_models(seed=1)
RASH = expit(logit(GOOD) / 0.7)
WEIGHT = np.random.default_rng(1).lognormal(size=len(LABELS))
each_metric = pytest.mark.parametrize("metric", CALIBRATING)


@each_metric
@pytest.mark.parametrize("given", [{}, {"weight": WEIGHT}, {"weight": WEIGHT, "prevalence": 0.05}], ids=list)
def test_the_whole_and_each_segment_have_the_defined_value(metric, given):
    evaluation, half = evaluate(LABELS, RASH, **given), np.arange(len(LABELS)) % 2
    found = evaluation.estimate(metric)
    assert found.low < found.value == approx(by_definition(metric, LABELS, RASH, **given), abs=1e-9)
    assert found.value < found.high
    assert found == evaluation.calibration().estimates[metric]
    weight = given.get("weight", np.ones(len(LABELS)))
    if share := given.get("prevalence"):
        weight = weight * np.where(LABELS, share / (weight @ LABELS), (1 - share) / (weight @ (1 - LABELS)))
    expected = [by_definition(metric, LABELS[half == own], RASH[half == own], weight[half == own]) for own in (0, 1)]
    breakdown = evaluation.by(half, metric=metric)
    assert breakdown.table[metric].to_list() == approx(expected)
    assert breakdown.mean("equal").value == approx(np.mean(expected))


@each_metric
@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (-9, 0.05), (4, 4), (0, -1)])
def test_a_large_sample_is_fitted_however_far_off_its_probabilities_are(metric, shift, stretch):
    labels, scores, _ = two_models(6000)
    scores = expit(shift + stretch * logit(scores).clip(-7, 7))
    assert rocsolid.score(metric, labels, scores) == approx(by_definition(metric, labels, scores), rel=1e-7, abs=1e-9)


@each_metric
def test_copies_of_a_row_in_one_cluster_add_no_evidence(metric):
    copies = evaluate(LABELS.repeat(4), RASH.repeat(4), cluster=np.arange(4 * len(LABELS)) // 4).estimate(metric)
    plain = evaluate(LABELS, RASH).estimate(metric)
    assert (copies.value, copies.standard_error) == approx((plain.value, plain.standard_error), rel=0.03)


def test_an_overfitted_model_is_named_and_fails_a_gate_that_a_calibrated_one_passes():
    calibrated, rash = evaluate(LABELS, GOOD), evaluate(LABELS, RASH)
    assert ["too extreme" in " ".join(str(own.calibration()).split()) for own in (calibrated, rash)] == [False, True]
    slopes = [own.estimate("calibration_slope") for own in (calibrated, rash)]
    assert [gate(own, at_least=0.82).outcome for own in slopes] == ["passed", "failed"]
    assert gate(slopes[0], at_most=1.3)


@each_metric
def test_models_are_listed_on_a_metric_with_no_better_direction_and_get_no_verdict(metric):
    scores = {"good": GOOD, "rash": RASH}
    board = rocsolid.leaderboard(LABELS, scores, metric=metric)
    assert board.table["value"].to_list() == approx([by_definition(metric, LABELS, own) for own in scores.values()])
    for call in (rocsolid.scorer, rocsolid.compare(LABELS, scores).estimate):
        with pytest.raises(InputError, match="neither when higher nor when lower"):
            call(metric)


@pytest.mark.parametrize("metric", CALIBRATING[:2])
def test_certain_scores_that_are_right_have_no_say(metric):
    found = evaluate([*LABELS, 0, 0, 1], [*RASH, 0, 0, 1]).estimate(metric)
    assert found.value == approx(by_definition(metric, LABELS, RASH))
    assert "exactly 0 or 1" in found.remarks[0]


def test_a_certain_score_that_is_wrong_leaves_no_slope_and_the_rest_of_the_calibration():
    evaluation = evaluate([*LABELS, 1], [*RASH, 0])
    with pytest.raises(InputError, match="exactly 0 or 1 is wrong"):
        evaluation.estimate("calibration_slope")
    found = evaluation.calibration()
    assert found.to_dict()["estimates"]["calibration_slope"]["value"] is None
    limit = by_definition("calibration_intercept", [*LABELS, 1], [*RASH, 1e-12])
    assert found.estimates["calibration_intercept"].value == approx(limit)


def test_classes_that_do_not_overlap_have_no_slope():
    with pytest.raises(InputError, match="do not overlap"):
        evaluate([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.9]).estimate("calibration_slope")


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_the_ece_is_the_sum_over_ten_bins_and_its_chance_level_that_of_labels_drawn_from_the_scores(weight):
    bins, shares = (RASH * 10).astype(int), np.ones(len(RASH)) if weight is None else weight

    def ece(labels):
        return abs(np.bincount(bins, shares * (labels - RASH))).sum() / shares.sum()

    found, drawn = evaluate(LABELS, RASH, weight=weight).calibration(), np.random.default_rng(0).random((500, 1200))
    assert found.ece == approx(ece(LABELS))
    assert found.ece_by_chance == approx(np.mean([ece(labels) for labels in drawn < RASH]), rel=0.1)
    assert evaluate(LABELS, 1 - RASH, weight=weight, direction="lower").calibration().ece == approx(found.ece)


@pytest.mark.parametrize("metric", CALIBRATING[:2])
def test_large_segments_with_certain_scores_have_their_own_values(metric):
    labels, scores, _ = two_models(30_000)
    half, is_certain = np.arange(30_000) % 2, np.arange(30_000) % 101 == 0
    found = evaluate(labels, np.where(is_certain, labels, scores)).by(half, metric=metric).table[metric]
    rows = [(half == own) & ~is_certain for own in (0, 1)]
    assert found.to_list() == approx([by_definition(metric, labels[own], scores[own]) for own in rows], abs=1e-9)
