import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax

from rocsolid import InputError, compare, compare_multiclass, compare_multilabel, gate
from tests.every_metric import LOWER_IS_BETTER, METRICS, two_models
from tests.multiclass.samples import AVERAGES, KINDS, MIX, averages_by_definition, logits_of, sample_of


def two_of(kind, rows=600, signals=(1.0, 2.5)):
    """The function that compares them, the labels, and a poor and a good model."""
    (_, labels, old), (_, _, new) = (sample_of(kind, rows, signal, noise) for noise, signal in enumerate(signals))
    return compare_multiclass if kind == "classes" else compare_multilabel, labels, {"old": old, "new": new}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_difference_is_that_of_the_definitions_and_its_verdict_follows_the_metric(metric, kind):
    comparing, labels, scores = two_of(kind)
    found = comparing(labels, scores, missing="drop")
    old, new = (averages_by_definition(metric, labels, own) for own in scores.values())
    for average, expected in zip(AVERAGES, np.subtract(new, old), strict=True):
        difference = found.estimate(metric, average).differences["new"]
        assert difference.value == approx(expected, abs=1e-10)
        assert difference.low < difference.value < difference.high
    assert (found.estimate(metric).differences["new"].verdict, new[0] < old[0]) == (
        "better",
        metric.startswith(LOWER_IS_BETTER),
    )


@pytest.mark.parametrize("metric", METRICS)
def test_copies_of_one_label_have_the_paired_error_of_that_label(metric):
    labels, good, poor = two_models(400)
    weight = np.random.default_rng(1).exponential(size=400)
    expected = compare(labels, {"old": poor, "new": good}, weight=weight).estimate(metric, method="delong")
    found = compare_multilabel(
        np.c_[labels, labels], {"old": np.c_[poor, poor], "new": np.c_[good, good]}, weight=weight
    )
    one, other = found.estimate(metric, method="delong").differences["new"], expected.differences["new"]
    assert (one.value, one.standard_error, one.low) == approx((other.value, other.standard_error, other.low))


@pytest.mark.parametrize("keywords", [{"average": "weighted"}, {"strategy": "ovo", "average": "weighted"}])
@pytest.mark.parametrize("prevalence", [None, MIX])
def test_the_paired_error_is_that_of_finite_differences(keywords, prevalence):
    _, labels, scores = two_of("classes", 240)
    cluster = np.arange(240) % 6

    def difference(**given):
        return compare_multiclass(labels, scores, prevalence=prevalence, **given).roc_auc(**keywords).differences["new"]

    steps = 1e-6 * (cluster == np.arange(6)[:, None])
    influences = np.array(
        [(difference(weight=1 + step).value - difference(weight=1 - step).value) / 2e-6 for step in steps]
    )
    assert difference(cluster=cluster).standard_error == approx(np.sqrt((influences**2).sum() * 6 / 5), rel=1e-5)


def test_the_bootstrap_agrees_with_the_formula_and_keeps_the_pairing():
    _, labels, scores = two_of("classes")
    found = compare_multiclass(labels, scores | {"same": scores["old"]})
    redrawn = found.roc_auc(method="bootstrap", n_resamples=200).differences
    assert redrawn["new"].standard_error == approx(found.roc_auc().differences["new"].standard_error, rel=0.2)
    assert (redrawn["same"].value, redrawn["same"].standard_error) == (0, 0)
    assert redrawn["same"].low < 0 < redrawn["same"].high


def test_equal_models_are_seldom_told_apart():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    samples = (rng.normal(size=(2, 90, 3)) + rng.normal(size=(90, 3)) + 2 * np.eye(3)[labels] for _ in range(200))
    pvalues = [compare_multiclass(labels, dict(enumerate(own))).roc_auc().differences[1].pvalue for own in samples]
    assert 0.01 <= np.mean(np.array(pvalues) < 0.05) <= 0.08


def test_a_gate_takes_the_comparison_and_its_margin():
    _, labels, scores = two_of("classes")
    assert gate(compare_multiclass(labels, scores).estimate("brier"))
    turned = compare_multiclass(labels, scores, baseline="new")
    assert gate(turned.estimate("brier", margin=0.01)).outcome == "failed"
    assert gate(turned.estimate("brier", margin=0.3))


def test_a_gap_in_one_model_is_dropped_for_all():
    _, labels, scores = two_of("classes")
    scores["new"][0, 1] = np.nan
    with pytest.raises(InputError, match='missing value in the scores of "new"'):
        compare_multiclass(labels, scores)
    found = compare_multiclass(labels, scores, missing="drop")
    whole = compare_multiclass(labels[1:], {name: own[1:] for name, own in scores.items()})
    assert (found["old"].n_dropped, found.table.equals(whole.table)) == (1, True)
    _, labels, scores = two_of("labels")
    scores["new"][0, 1] = np.nan
    found = compare_multilabel(labels, scores, missing="drop")
    assert (found["old"].n_dropped, found["old"].n_dropped_cells) == (0, 1)


def test_models_may_be_columns_of_data_and_the_result_survives_pickle_and_json(tmp_path):
    (labels, old), (_, new) = logits_of(300), logits_of(300, signal=3, noise=1)
    names = {model: [f"{model}_{at}" for at in range(3)] for model in ("old", "new")}
    data = pl.DataFrame(np.c_[old, new], schema=names["old"] + names["new"]).with_columns(y=labels)
    found = compare_multiclass("y", names, data=data, softmax=True)
    expected = compare_multiclass(labels, {"old": softmax(old, 1), "new": softmax(new, 1)})
    assert found.estimate("log_loss").differences["new"].low == approx(
        expected.estimate("log_loss").differences["new"].low
    )
    assert json.loads(json.dumps(pickle.loads(pickle.dumps(found)).to_dict(), allow_nan=False)) == found.to_dict()
    assert (list(found), found.table["model"].to_list()) == (["old", "new"],) * 2
    assert found["new"].roc_auc() == found.roc_auc().estimates["new"]
    assert repr(found).count('"new" is better than "old"') == 2
    assert any("new" in label.get_text() for label in found.plot(metric="eer").get_yticklabels())
    for metric, title in {None: "Average precision, one-vs-rest macro", "eer": "equal error rate"}.items():
        found.report(tmp_path / "a.html", metric=metric, method="delong")
        page = (tmp_path / "a.html").read_text(encoding="utf-8")
        assert (title in page, "Wald intervals" in page) == (True, True)


def test_a_baseline_that_is_read_wrongly_is_named():
    labels, logits = logits_of(600)
    found = repr(compare_multiclass(labels, {"old": softmax(logits, 1)[:, ::-1], "new": logits}))
    assert '"old": The AUC of 0' in found
    assert '"new": The scores of a row do not sum to 1' in found


def test_models_that_do_not_go_together_are_refused():
    labels, logits = logits_of(60)
    named, shares = pd.DataFrame(logits, columns=list("abc")), softmax(logits, 1)
    for message, scores in {
        "no named models": [logits, logits],
        "two or more": {"old": logits},
        '3 columns in the scores of "old" but 2': {"old": logits, "new": logits[:, :2]},
        '59 in the scores of "new"': {"old": logits, "new": logits[1:]},
        "same order": {"old": named, "new": named[["c", "b", "a"]]},
    }.items():
        with pytest.raises(InputError, match=message):
            compare_multiclass(labels, scores)
    with pytest.raises(InputError, match='For "new": Brier score needs probabilities'):
        compare_multiclass(labels, {"old": shares, "new": logits}).estimate("brier")
    assert len(compare_multiclass(labels, {"x" * 500 + end + "x" * 500: logits for end in "ab"})) == 2


@pytest.mark.parametrize("average", ["macro", "micro"])
@pytest.mark.parametrize("metric", ["recall@max_fpr=0.05", "precision@top=25%"])
def test_a_comparison_and_its_gate_say_which_model_a_tie_holds_off_its_limit(metric, average):
    rng = np.random.default_rng(0)
    labels = rng.random((600, 2)) < 0.4
    grades = np.clip(np.round(2.5 + 1.5 * labels + rng.normal(size=labels.shape)), 1, 5)
    models = {"grades": grades, "copy": grades + rng.normal(size=labels.shape) * 1e-6}
    shown = str(gate(compare_multilabel(labels, models).estimate(metric, average=average)))
    assert '"grades": A tie cannot be split' in shown
    assert shown.count("A tie") == 1
