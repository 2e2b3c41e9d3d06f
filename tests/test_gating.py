import json
import pickle

import numpy as np
import pytest
from scipy.special import expit

from rocsolid import InputError, compare, evaluate, gate
from tests.comparison.test_comparison import METHODS, models
from tests.oracles import binormal


def test_a_value_is_passed_or_failed_only_outside_the_interval():
    estimate = evaluate(*binormal(200)).roc_auc()
    bars = (estimate.low, estimate.low + 1e-9, estimate.value, estimate.high, estimate.high + 1e-9)
    gates = [gate(estimate, at_least=bar) for bar in bars]
    assert [found.outcome for found in gates] == ["passed", *["cannot tell"] * 3, "failed"]
    assert list(map(bool, gates)) == [True, False, False, False, False]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("labels", [[0, 0, 0, 1], [0, 0, 1, 1]])
def test_a_tiny_perfect_sample_never_passes(labels, method):
    comparison = compare(labels, {"old": [1, 2, 3, 4], "new": [1, 2, 3, 4]})
    assert gate(comparison["new"].roc_auc(method=method), at_least=0.7).outcome == "cannot tell"
    assert gate(comparison.roc_auc(margin=0.1, method=method)).outcome == "cannot tell"


@pytest.mark.parametrize(
    ("noises", "margin", "outcome"),
    [
        ((1, 0.3), 0, "passed"),
        ((1, 1), 0.05, "passed"),
        ((1, 1), 0, "cannot tell"),
        ((1, 3), 0.05, "failed"),
        ((1, 0.3, 1), 0, "cannot tell"),
        ((1, 0.3, 1, 3), 0, "failed"),
    ],
)
def test_every_candidate_must_be_shown_to_be_within_the_margin(noises, margin, outcome):
    assert gate(compare(*models(3000, noises)).roc_auc(margin=margin)).outcome == outcome


def test_a_gate_is_shown_with_its_evidence():
    comparison = compare(*models(3000, (1, 3)))
    against_baseline, against_value = (
        gate(comparison.roc_auc(margin=0.05)),
        gate(comparison["a"].roc_auc(), at_least=0.7),
    )
    assert against_baseline.to_markdown().startswith("### Failed: ROC AUC\n\n| Model |")
    assert '"b" is worse than "a" by more than 0.05' in str(against_baseline)
    assert "It is at least 0.7." in str(against_value)
    assert json.loads(json.dumps(against_value.to_dict()))["outcome"] == "passed"
    assert pickle.loads(pickle.dumps(against_baseline)) == against_baseline


def test_a_gate_needs_one_standard():
    comparison = compare(*models())
    for evidence, at_least in [(comparison.roc_auc(), 0.8), (comparison["a"].roc_auc(), None), (comparison, None)]:
        with pytest.raises(InputError, match="either one model's estimate"):
            gate(evidence, at_least=at_least)
    with pytest.raises(InputError, match=r"For 80%, pass 0\.8"):
        gate(comparison["a"].roc_auc(), at_least=80)


def test_a_gate_on_a_whole_result_is_shown_the_call_to_make():
    with pytest.raises(InputError, match=r"gate\(comparison\.roc_auc\(margin=0\.01\)\)"):
        gate(compare(*models()))


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_gate_on_any_figure_names_a_baseline_that_is_read_backwards(direction):
    comparison = compare(*models(600, (1, 1)), direction={"a": direction})
    figures = [
        comparison.roc_auc(),
        comparison.average_precision(),
        comparison.partial_auc(fpr=(0, 0.2)),
        comparison.recall(max_fpr=0.2),
        comparison.by([0, 1] * 300).mean(),
    ]
    assert {'The AUC of "a" is below 0.5' in str(gate(figure)) for figure in figures} == {direction == "lower"}


def test_with_no_margin_the_doubt_runs_both_ways():
    comparison = compare(*models(300, (1, 1)))
    assert 'cannot tell whether "b" is better or worse than "a".' in str(gate(comparison.roc_auc()))
    assert 'cannot tell whether "b" is worse than "a" by more than 0.001.' in str(comparison.roc_auc(margin=0.001))


def every_estimate(evaluation):
    point = evaluation.best("cost", fp_cost=1, fn_cost=5)
    within_fpr = evaluation.at(max_fpr=0.2)
    found = {name: getattr(evaluation, name)() for name in ("roc_auc", "average_precision", "gini", "ks", "eer")}
    found |= {name: getattr(within_fpr, name) for name in ("recall", "fnr", "precision", "npv", "f1", "lift")}
    found |= {name: getattr(within_fpr, f"{name}_likelihood_ratio") for name in ("positive", "negative")}
    found |= {"fpr": evaluation.at(min_recall=0.8).fpr, "cost": point.on_new_data.cost}
    return found | {name: evaluation.calibration().estimates[name] for name in ("brier", "log_loss")}


def test_a_bound_between_a_good_model_and_a_poor_one_passes_only_the_good_one():
    labels, noise = np.arange(6000) % 2, np.random.default_rng(0).normal(size=6000)
    good, poor = (every_estimate(evaluate(labels, expit(gap * (noise + gap * (labels - 0.5))))) for gap in (2.5, 0.3))
    for name, estimate in good.items():
        bound = (estimate.value + poor[name].value) / 2
        right, wrong = ("at_least", "at_most") if estimate.value > bound else ("at_most", "at_least")
        assert [gate(own, **{right: bound}).outcome for own in (estimate, poor[name])] == ["passed", "failed"], name
        with pytest.raises(InputError, match=f"Pass {right}="):
            gate(estimate, **{wrong: bound})


def test_two_bounds_must_hold_the_whole_interval():
    gini = evaluate(*binormal(200)).gini()
    bounds = [(-0.5, gini.high), (-0.5, gini.value), (-0.5, gini.low - 1e-9), (gini.high + 1e-9, 1)]
    outcomes = [gate(gini, at_least=least, at_most=most).outcome for least, most in bounds]
    assert outcomes == ["passed", "cannot tell", "failed", "failed"]
    assert "It is at least -0.5 and at most 1." in str(gate(gini, at_least=-0.5, at_most=1))
    with pytest.raises(InputError, match="no room"):
        gate(gini, at_least=0.9, at_most=0.1)


def test_a_tie_that_holds_one_model_to_a_lower_fpr_is_named_in_every_verdict():
    rng = np.random.default_rng(0)
    labels = rng.random(1200) < 0.3
    grades = np.clip(np.round(2.5 + 1.5 * labels + rng.normal(size=1200)), 1, 5)
    comparison = compare(labels, {"grades": grades, "finer": grades + rng.normal(size=1200) / 1e6})
    reached = np.mean(grades[~labels] == 5)
    assert f'"grades": A tie cannot be split, and holds the FPR to {reached:.3g}' in str(comparison.recall(max_fpr=0.1))
    within = comparison.by(np.arange(1200) % 2, metric="recall", max_fpr=0.1).mean()
    assert '"grades": A tie' in str(gate(within))
    assert '"finer": A tie' not in str(within)
