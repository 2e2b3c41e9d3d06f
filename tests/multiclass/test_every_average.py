"""Every metric through every average, against its definition on each column."""

import pickle
from itertools import permutations

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax

from rocsolid import InputError, evaluate, evaluate_multiclass, evaluate_multilabel, gate
from tests.every_metric import LOWER_IS_BETTER, METRICS, SMOOTH, by_definition, two_models
from tests.multiclass.samples import AVERAGES, KINDS, MIX, averages_by_definition, logits_of, sample_of


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_each_average_equals_its_definition(path, metric, kind):
    evaluating, labels, scores = sample_of(kind)
    for weight in (None, np.random.default_rng(1).exponential(size=len(labels))):
        found = evaluating(labels, scores, weight=weight)
        expected = averages_by_definition(metric, labels, scores, weight)
        for average, value in zip(AVERAGES, expected, strict=True):
            own = found.estimate(metric, average)
            assert own.value == approx(value, abs=1e-10), average
            assert own.least <= own.low <= own.value <= own.high <= own.most
            assert 0 < own.high - own.low < np.inf
            assert (own.metric, own.better == "lower") == (metric, metric.startswith(LOWER_IS_BETTER))


@pytest.mark.parametrize("metric", METRICS)
def test_a_stated_prevalence_reweights_the_classes_or_each_label(metric):
    _, labels, scores = sample_of("classes")
    weight = (MIX / np.bincount(labels))[labels] * len(labels)
    found = evaluate_multiclass(labels, scores, prevalence=MIX)
    assert [found.estimate(metric, average).value for average in AVERAGES] == approx(
        averages_by_definition(metric, labels, scores, weight)
    )
    _, labels, scores = sample_of("labels")
    each = [by_definition(metric, labels[:, at], scores[:, at], prevalence=MIX[at]) for at in range(3)]
    found = evaluate_multilabel(labels, scores, prevalence=MIX).by_class(metric, "weighted")
    assert found.estimate.value == approx(np.average(each, weights=MIX))
    assert found.table[metric].to_list() == approx(each)


@pytest.mark.parametrize("metric", SMOOTH)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("prevalence", [None, MIX])
def test_the_standard_error_is_that_of_finite_differences(metric, kind, prevalence):
    """Each of six clusters holds every class, so Bessel's factor is the same for all."""
    evaluating, labels, scores = sample_of(kind, 240)
    weight, cluster = np.random.default_rng(1).uniform(0.5, 2, 240), np.arange(240) % 6

    def at(factors):
        found = evaluating(labels, scores, weight=weight * factors, prevalence=prevalence)
        return np.array([found.estimate(metric, average, method="delong").value for average in AVERAGES])

    steps = 1e-6 * (cluster == np.arange(6)[:, None])
    influences = np.array([(at(1 + step) - at(1 - step)) / 2e-6 for step in steps])
    found = evaluating(labels, scores, weight=weight, prevalence=prevalence, cluster=cluster)
    errors = [found.estimate(metric, average).standard_error for average in AVERAGES]
    assert errors == approx(np.sqrt((influences**2).sum(axis=0) * 6 / 5), rel=1e-5)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("given", [(), ("weight",), ("count",), ("weight", "count")])
def test_copies_of_one_label_have_the_value_and_error_of_that_label(path, metric, given):
    labels, scores, _ = two_models(400)
    rng = np.random.default_rng(1)
    given = {role: {"weight": rng.exponential(3, 400), "count": rng.integers(1, 4, 400)}[role] for role in given}
    alone = evaluate(labels, scores, **given).estimate(metric)
    found = evaluate_multilabel(np.c_[labels, labels], np.c_[scores, scores], **given).estimate(metric)
    assert (found.value, found.standard_error) == approx((alone.value, alone.standard_error))


@pytest.mark.parametrize("metric", METRICS)
def test_a_softmax_is_read_as_its_probabilities(metric):
    labels, logits = logits_of(400)
    found, expected = evaluate_multiclass(labels, logits, softmax=True), evaluate_multiclass(labels, softmax(logits, 1))
    one, other = pickle.loads(pickle.dumps(found)).by_class(metric), expected.by_class(metric)
    assert (one.estimate.value, one.estimate.low) == approx((other.estimate.value, other.estimate.low))
    assert one.table[metric].to_list() == approx([found[name].estimate(metric).value for name in found])
    assert pickle.loads(pickle.dumps(one)).to_dict() == one.to_dict()


@pytest.mark.parametrize("metric", ["eer", "brier", "recall@max_fpr=0.2", "f1@threshold=0.6"])
def test_the_bootstrap_agrees_with_the_formula(metric):
    found = evaluate_multiclass(*sample_of("classes", 600)[1:])
    redrawn = found.estimate(metric, method="bootstrap", n_resamples=200)
    assert redrawn.standard_error == approx(found.estimate(metric).standard_error, rel=0.25)


def test_one_vs_one_is_for_means_over_pairs():
    _, labels, scores = sample_of("classes")
    found, pairs = (
        evaluate_multiclass(labels, scores),
        [(a, np.isin(labels, [a, b])) for a, b in permutations(range(3), 2)],
    )
    expected = np.mean([by_definition("gini", labels[both] == one, scores[both, one]) for one, both in pairs])
    assert found.estimate("gini", strategy="ovo").value == approx(expected)
    for metric in set(METRICS) - {"roc_auc", "gini"}:
        with pytest.raises(InputError, match="has no one-vs-one average"):
            found.estimate(metric, strategy="ovo")


def test_a_value_that_is_not_defined_or_not_finite_is_never_averaged_away():
    labels = np.arange(30) % 3
    found = evaluate_multiclass(labels, np.eye(3)[labels] * [1, 1, 0], classes=[0, 1, 2])
    with pytest.raises(InputError, match="not defined for 2"):
        found.estimate("precision@threshold=0.5")
    assert found.estimate("precision@threshold=0.5", "micro").value == 1
    for average in AVERAGES:
        loss = found.estimate("log_loss", average)
        assert (loss.value, loss.low, "infinite" in loss.remarks[0]) == (np.inf, None, True)
    with pytest.raises(InputError, match="needs probabilities"):
        evaluate_multiclass(*logits_of(60)).estimate("brier")


def test_weights_of_any_scale_are_counted_in_the_callers_units():
    _, labels, scores = sample_of("classes")
    heavy, plain = (
        evaluate_multiclass(labels, scores, weight=np.full(300, 2.0**200)),
        evaluate_multiclass(labels, scores),
    )
    for average in AVERAGES:
        assert heavy.estimate(f"precision@top={50 * 2**200}", average).value == approx(
            plain.estimate("precision@top=50", average).value
        )


def test_a_threshold_is_read_in_the_type_of_the_scores():
    scores = np.array([[0.1, 0.1], [0.05, 0.05]] * 2, np.float16)
    assert evaluate_multilabel([[1, 1], [0, 0]] * 2, scores).estimate("recall@threshold=0.1").value == 1


def test_a_gate_knows_the_direction_of_an_average():
    found = evaluate_multiclass(*sample_of("classes")[1:]).estimate("eer")
    assert gate(found, at_most=0.45)
    with pytest.raises(InputError, match="better when lower"):
        gate(found, at_least=0.1)


def test_a_forest_and_a_report_show_any_metric(tmp_path):
    found = evaluate_multiclass(*logits_of(900, 35), softmax=True)
    axes = found.plot("forest", metric="eer", method="delong")
    assert str(found.by_class("eer").table["eer"].arg_max()) in [label.get_text() for label in axes.get_yticklabels()]
    evaluate_multiclass(*sample_of("classes")[1:]).report(tmp_path / "a.html", metric="brier", method="delong")
    assert "Brier score by class" in (tmp_path / "a.html").read_text(encoding="utf-8")
