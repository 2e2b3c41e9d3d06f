"""Comparisons and gates on every metric, against the metrics' definitions."""

import json
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013

from rocsolid import InputError, compare, compare_independent, evaluate, gate
from rocsolid.measures.losses import BIAS
from tests.every_metric import LOWER_IS_BETTER, METRICS, by_definition, two_models

LABELS, GOOD, POOR = two_models(2400)
SCORES = {"poor": POOR, "good": GOOD}
COMPARISON = compare(LABELS, SCORES)
FOLD = np.arange(len(LABELS)) % 3
WEIGHT = np.random.default_rng(0).integers(1, 4, len(LABELS))
every_metric = pytest.mark.parametrize("metric", METRICS)


def text_of(result):
    return " ".join(str(result).split())


@every_metric
def test_a_difference_is_the_candidate_less_the_baseline(metric):
    poor, good = (by_definition(metric, LABELS, own, WEIGHT, 0.4) for own in SCORES.values())
    result = compare(LABELS, SCORES, weight=WEIGHT, prevalence=0.4).estimate(metric)
    table, found = result.table, result.differences["good"]
    assert found.low < found.value == approx(good - poor)
    assert found.value < found.high
    assert table.select("model", "verdict").rows() == [("poor", None), ("good", found.verdict)]
    assert table["value"].to_list() == approx([poor, good])
    assert table.select("difference", "difference_low", "difference_high", "pvalue").rows() == [
        (None,) * 4,
        (found.value, found.low, found.high, found.pvalue),
    ]
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["metric"] == metric


@every_metric
def test_the_verdict_and_the_gate_follow_the_better_direction(metric):
    there, back = COMPARISON.estimate(metric), compare(LABELS, SCORES, baseline="good")
    gain = there.differences["good"]
    assert (gain.verdict, gain.value < 0) == ("better", metric.startswith(LOWER_IS_BETTER))
    assert ("Lower values are better" in text_of(there)) == (gain.value < 0)
    least, most = sorted([abs(gain.low), abs(gain.high)])
    gates = [gate(back.estimate(metric, margin=margin)) for margin in (0.99 * least, abs(gain.value), 1.01 * most)]
    assert [own.outcome for own in (gate(there), *gates)] == ["passed", "failed", "cannot tell", "passed"]
    assert pickle.loads(pickle.dumps(gates[0])) == gates[0]


@every_metric
def test_independent_samples_add_their_variances(metric):
    samples = {"here": (LABELS, POOR), "there": two_models(2400, seed=1)[:2]}
    result = compare_independent({name: evaluate(*own) for name, own in samples.items()}).estimate(metric)
    here, there = (by_definition(metric, *own) for own in samples.values())
    errors = [evaluate(*own).estimate(metric).standard_error for own in samples.values()]
    found = result.differences["there"]
    assert (found.value, found.standard_error, found.verdict) == (
        approx(there - here),
        approx(np.hypot(*errors)),
        "better",
    )


@every_metric
def test_the_bootstrap_gives_about_the_same_standard_error(metric):
    analytic, redrawn = (
        COMPARISON.estimate(metric, method=method, n_resamples=300).differences["good"].standard_error
        for method in ("delong", "bootstrap")
    )
    assert redrawn == approx(analytic, rel=0.35)


@every_metric
def test_each_segment_has_the_values_of_its_own_rows(metric):
    poor, good = (
        np.array([by_definition(metric, LABELS[fold == FOLD], own[fold == FOLD]) for fold in range(3)])
        for own in SCORES.values()
    )
    folds = pickle.loads(pickle.dumps(COMPARISON.by(FOLD, metric=metric)))
    columns = folds.table.select(f"baseline_{metric}", metric, "difference").to_numpy().T
    assert columns == approx(np.array([poor, good, good - poor]))
    mean = folds.mean("equal")
    assert (mean.differences["good"].value, gate(mean).outcome) == (approx(np.mean(good - poor)), "passed")
    assert mean.table["value"].to_list() == approx([poor.mean(), good.mean()])


def test_the_table_of_a_comparison_is_that_of_the_auc():
    expected = [by_definition("roc_auc", LABELS, own) for own in SCORES.values()]
    assert COMPARISON.table["value"].to_list() == approx(expected)
    assert COMPARISON.summary().table.equals(COMPARISON.table)


def test_a_margin_may_pass_1_only_where_two_models_can_differ_by_more():
    back = compare(LABELS, SCORES, baseline="good")
    assert gate(back.estimate("log_loss", margin=2))
    assert gate(back.estimate("gini", margin=1.5))
    with pytest.raises(InputError, match=r"For 2%, pass 0\.02"):
        back.estimate("brier", margin=2)
    with pytest.raises(InputError, match="must be finite"):
        back.estimate("log_loss", margin=np.inf)


def test_a_metric_with_no_better_direction_gives_no_verdict():
    for call in (COMPARISON.estimate, lambda metric: COMPARISON.by(FOLD, metric=metric)):
        with pytest.raises(InputError, match="neither when higher nor when lower"):
            call(BIAS)


def certain_and_wrong(scores):
    return np.where(np.arange(len(scores)) == LABELS.argmax(), 0.0, scores)


@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(len(LABELS)) // 4}], ids=["rows", "clusters"])
@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
@pytest.mark.parametrize("infinite", [["poor"], ["good"], ["poor", "good"]], ids=str)
def test_an_infinite_value_is_named_and_gives_no_verdict(infinite, method, options, tmp_path):
    scores = {name: certain_and_wrong(own) if name in infinite else own for name, own in SCORES.items()}
    comparison, keywords = compare(LABELS, scores, **options), {"method": method, "n_resamples": 50}
    folds = comparison.by(FOLD, metric="log_loss")
    for result in (comparison.estimate("log_loss", margin=5, **keywords), folds.mean(margin=5, **keywords)):
        assert result.table.select("difference_low", "difference_high", "pvalue").row(1) == (None,) * 3
        assert gate(result).outcome == "cannot tell"
        assert [name for name in scores if f'of "{name}" is infinite' in text_of(result)] == infinite
        json.dumps(result.to_dict(), allow_nan=False)
    assert folds.table["adjusted_pvalue"].is_null().to_list() == [fold == FOLD[LABELS.argmax()] for fold in range(3)]
    if method == "auto" and not options:
        comparison.report(tmp_path / "report.html", metric="log_loss", breakdown=folds)
        page = (tmp_path / "report.html").read_text()
        assert "is infinite" in page
        assert "too few rows" not in page


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_an_infinite_candidate_leaves_the_others_their_verdicts(method):
    scores = {"poor": POOR, "rash": certain_and_wrong(GOOD), "good": GOOD}
    result = compare(LABELS, scores).estimate("log_loss", method=method, n_resamples=50)
    assert result.table["verdict"].to_list() == [None, "inconclusive", "better"]
    assert result.overall.pvalue is None
    means = compare(LABELS, scores).by(FOLD, metric="log_loss").mean(method=method, n_resamples=50)
    assert means.table["verdict"].to_list() == [None, "inconclusive", "better"]


@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_a_tiny_sample_that_shows_no_variation_in_an_unbounded_metric_passes_nothing(method):
    scores = {"old": [0.1, 0.2, 0.8, 0.9], "same": [0.1, 0.3, 0.7, 0.9], "other": [0.1, 0.2, 0.3, 0.4]}
    result = compare([0, 0, 1, 1], scores).estimate("negative_likelihood_ratio@threshold=0.6", method=method)
    assert result.table["verdict"].to_list() == [None, "inconclusive", "inconclusive"]


@pytest.mark.parametrize(
    ("metric", "scores", "message"),
    [("precision@threshold=0.6", GOOD / 2, "not defined"), ("brier", 100 * GOOD, "needs probabilities")],
)
def test_a_model_that_a_metric_cannot_judge_is_named(metric, scores, message):
    with pytest.raises(InputError, match=f'For "odd": .*{message}'):
        compare(LABELS, {"poor": POOR, "odd": scores}).estimate(metric)
    with pytest.raises(InputError, match=f'For "odd": .*{message}'):
        compare_independent({"poor": evaluate(LABELS, POOR), "odd": evaluate(LABELS, scores)}).estimate(metric)


def test_a_segment_that_is_undefined_for_one_model_is_in_no_mean():
    metric, scores = "precision@threshold=0.6", {**SCORES, "shy": np.where(FOLD == 0, GOOD / 2, GOOD)}
    folds = compare(LABELS, scores).by(FOLD, metric=metric)
    assert folds.table["pvalue"].is_null().to_list() == [False, True, *[False] * 4]
    expected = [
        np.mean([by_definition(metric, LABELS[fold == FOLD], own[fold == FOLD]) for fold in (1, 2)])
        for own in scores.values()
    ]
    assert folds.mean("equal").table["value"].to_list() == approx(expected)
    assert (folds.n_groups_used, "leaves out 1 of the 3" in text_of(folds)) == (2, True)


@pytest.mark.parametrize(
    ("metric", "is_remarked"),
    [
        *((name, False) for name in ("roc_auc", "eer", "recall@threshold=0.6", "min_dcf@prevalence=0.3")),
        *((name, True) for name in ("brier", "precision@max_fpr=0.2", "recall@top=30%", "recall@min_precision=0.7")),
    ],
)
def test_unequal_prevalences_are_remarked_on_where_they_change_the_metric(metric, is_remarked):
    samples = {share: evaluate(LABELS, GOOD, prevalence=share) for share in (0.2, 0.5)}
    result = compare_independent(samples).estimate(metric)
    assert ("prevalence runs from" in text_of(result)) == (result.differences[0.5].value != 0) == is_remarked


@pytest.mark.parametrize(("metric", "side"), [("ks", -1), ("eer", 1)])
def test_a_forest_marks_the_margin_on_the_side_of_a_loss(metric, side):
    ax = COMPARISON.plot("forest", Figure().subplots(), metric=metric, margin=0.03)
    gap = by_definition(metric, LABELS, GOOD) - by_definition(metric, LABELS, POOR)
    assert [line.get_xdata()[0] for line in ax.lines if len(line.get_xdata())] == approx([gap, 0, side * 0.03])


def test_a_report_is_on_the_metric_and_by_the_method_asked_for(tmp_path):
    comparison = compare(LABELS, {"poor": POOR, "blurred": (GOOD + 3 * POOR) / 4, "good": GOOD})
    keywords = {"method": "bootstrap", "n_resamples": 60, "rng": 3}
    comparison.report(tmp_path / "report.html", metric="eer", **keywords)
    page, own = (tmp_path / "report.html").read_text(), comparison.estimate("eer", **keywords).estimates["good"]
    assert f"That is by equal error rate: {own.value:.4f} (95% interval {own.low:.4f} to {own.high:.4f})" in page
    assert "wholly left of 0 is better than the baseline" in page
    assert "60 bootstrap replicates" in page
    assert "equal error rate, we give 95% bootstrap intervals" in page
