import json
import pickle
from statistics import NormalDist

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

from rocsolid import Accumulator, InputError, compare, compare_independent, evaluate
from tests.oracles import binormal, samples

CALLS = {
    "roc_auc": {},
    "average_precision": {},
    "partial_auc": {"fpr": (0, 0.3)},
    "recall": {"max_fpr": 0.2},
}
METHODS = ["auto", "delong", "bootstrap"]


def models(rows=150, noises=(1.0, 0.5, 1.5), seed=0):
    labels, scores = binormal(rows, seed=seed, shift=1.5)
    rng = np.random.default_rng(seed + 1)
    return labels, {
        name: scores + noise * rng.standard_normal(rows) for name, noise in zip("abcdef", noises, strict=False)
    }


def delong(labels, scores):
    """The AUCs and their covariance, from the table of every pair."""
    won = np.array([(np.sign(own[labels == 1][:, None] - own[labels == 0]) + 1) / 2 for own in scores.values()])
    return won.mean(axis=(1, 2)), sum(np.cov(won.mean(axis)) / won.shape[3 - axis] for axis in (1, 2))


def figures(result):
    fields = ("value", "standard_error", "low", "high", "pvalue", "adjusted_pvalue")
    return [getattr(own, field) for own in result.differences.values() for field in fields] + [result.overall.pvalue]


def test_textbook_tests_equal_those_from_every_pair(path):
    labels, scores = models()
    scores["b"] = scores["b"].round()
    areas, covariance = delong(labels, scores)
    contrast = np.array([[-1, 1, 0], [-1, 0, 1]])
    gaps, between = contrast @ areas, contrast @ covariance @ contrast.T
    result = compare(labels, scores).roc_auc(method="delong")
    for found, gap, error in zip(result.differences.values(), gaps, np.sqrt(np.diag(between)), strict=True):
        assert (found.value, found.standard_error) == approx((gap, error))
        assert found.pvalue == approx(2 * NormalDist().cdf(-abs(gap) / error))
        assert found.high - found.value == approx(error * stats.norm.isf(0.025 / 2))
    statistic = gaps @ np.linalg.solve(between, gaps)
    assert (result.overall.statistic, result.overall.pvalue) == approx((statistic, stats.chi2.sf(statistic, 2)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("call", CALLS)
def test_swapping_the_baseline_mirrors_the_difference(call, method):
    labels, scores = models(noises=(1.0, 0.5))
    there, back = (
        getattr(compare(labels, scores, baseline=name), call)(**CALLS[call], method=method, n_resamples=200)
        for name in "ab"
    )
    up, down = there.differences["b"], back.differences["a"]
    assert (up.value, up.low, up.high, up.pvalue) == approx((-down.value, -down.high, -down.low, down.pvalue))
    assert up.value == approx(there.estimates["b"].value - there.estimates["a"].value)
    assert there.overall.pvalue == approx(up.pvalue)


@pytest.mark.parametrize("method", METHODS)
def test_each_model_has_the_estimate_that_it_has_alone(method):
    labels, scores = models()
    options = {"cluster": np.arange(150) % 25, "weight": np.arange(1, 151), "prevalence": 0.1}
    comparison = compare(labels, scores, **options)
    alone = evaluate(labels, scores["b"], **options).average_precision(method=method)
    assert comparison.average_precision(method=method).estimates["b"] == alone
    assert comparison["b"].average_precision(method=method) == alone


@pytest.mark.parametrize("call", ["roc_auc", "average_precision", "partial_auc"])
@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(600) // 6}, {"weight": np.linspace(1, 5, 600)}])
def test_the_bootstrap_agrees_with_the_influence(call, options):
    comparison = getattr(compare(*models(600), **options), call)
    redrawn, analytic = (comparison(**CALLS[call], method=method).differences["b"] for method in ("bootstrap", "auto"))
    assert redrawn.standard_error == approx(analytic.standard_error, rel=0.12)


@pytest.mark.parametrize("call", CALLS)
def test_counts_are_repeated_rows_and_the_unit_of_weight_is_nothing(call):
    labels, scores = models()
    count = np.arange(150) % 4

    def found(labels, scores, **options):
        return figures(getattr(compare(labels, scores, **options), call)(**CALLS[call]))

    repeated = {name: np.repeat(own, count) for name, own in scores.items()}
    assert found(labels, scores, count=count) == approx(found(np.repeat(labels, count), repeated))
    assert found(labels, scores, weight=count) == approx(found(labels, scores, weight=count * 1e-7))


def test_copies_of_a_row_in_one_cluster_add_no_evidence():
    labels, scores = models()
    copies = compare(
        np.repeat(labels, 5), {name: np.repeat(own, 5) for name, own in scores.items()}, cluster=np.arange(750) // 5
    )
    assert figures(copies.roc_auc(method="delong")) == approx(figures(compare(labels, scores).roc_auc(method="delong")))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("call", CALLS)
def test_models_that_rank_alike_differ_by_nothing(call, method, path):
    labels, scores = binormal(200)
    alike = {"raw": scores, "exp": np.exp(scores), "negated": -scores}
    comparison = compare(labels, alike, direction={"negated": "lower"}, weight=np.linspace(0.1, 3, 200))
    result = getattr(comparison, call)(**CALLS[call], method=method, n_resamples=50)
    for found in result.differences.values():
        assert (found.value, found.pvalue, found.adjusted_pvalue) == (0, 1, 1)
        assert found.low < 0 < found.high
    assert (result.overall.statistic, result.overall.pvalue) == (0, 1)


def test_rounding_in_large_weighted_samples_is_no_difference(path):
    labels, scores = binormal(150_000)
    weight = np.random.default_rng(1).lognormal(size=len(labels))
    found = compare(labels, [scores, np.exp(scores)], weight=weight).roc_auc(method="delong").differences["model 2"]
    assert (found.value, found.standard_error, found.pvalue) == (0, 0, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("shift", [0.0, 1.0, 100.0])
def test_agreement_is_evidence_only_in_a_large_sample(shift, call, method):
    def verdict(rows):
        labels, scores = binormal(rows, shift=shift)
        comparison = getattr(compare(labels, {"old": scores, "new": scores + 1}), call)
        return comparison(**CALLS[call], margin=0.01, method=method, n_resamples=20).differences["new"].verdict

    assert (verdict(12), verdict(5000)) == ("inconclusive", "not worse")


@pytest.mark.parametrize("method", METHODS)
def test_a_difference_without_spread_is_not_certain(method):
    def difference(size):
        labels = np.repeat([0, 1], size)
        return compare(labels, {"tied": 0 * labels, "perfect": labels}).roc_auc(method=method).differences["perfect"]

    few, many = difference(2), difference(50)
    assert (few.value, few.standard_error, few.verdict, many.verdict) == (0.5, 0, "inconclusive", "better")
    assert 0 < many.pvalue < 0.001 < 0.05 < few.pvalue


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{}, {"cluster": [0, 0, 0, 0, 0]}])
def test_a_single_positive_or_cluster_tells_nothing(options, method):
    labels = [1, len(options), 0, 0, 0]
    result = compare(labels, {"a": [0, 1, 2, 3, 4], "b": [4, 3, 2, 1, 0]}, **options).roc_auc(margin=0.5, method=method)
    assert figures(result) == [1, None, None, None, None, None, None]
    assert result.differences["b"].verdict == "inconclusive"
    assert "too few" in str(result)


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_a_repeated_model_does_not_break_the_overall_test(method):
    labels, scores = models()
    once = compare(labels, scores).roc_auc(method=method).overall
    twice = compare(labels, {**scores, "a again": scores["a"], "b again": scores["b"]}).roc_auc(method=method).overall
    assert twice.statistic == approx(once.statistic, rel=1e-6 if method == "delong" else 0.2)
    assert twice.pvalue == approx(once.pvalue, rel=1e-6, abs=0 if method == "delong" else 0.005)


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_more_models_than_rows_have_no_overall_test(method):
    scores = list(np.random.default_rng(0).random((12, 8)))
    assert compare([0, 1] * 4, scores).roc_auc(method=method).overall.pvalue is None


@given(
    samples(),
    st.integers(0, 99),
    st.sampled_from(list(CALLS)),
    st.sampled_from(["auto", "delong"]),
    st.floats(0.5, 0.99),
)
def test_intervals_pvalues_and_verdicts_agree(sample, seed, call, method, level):
    labels, scores = sample
    rng = np.random.default_rng(seed)
    others = [shift * labels + rng.standard_normal(len(labels)) for shift in (-1, 1, 3)]
    result = getattr(compare(labels, [scores, *others]), call)(
        **CALLS[call], method=method, confidence_level=level, margin=0.1
    )
    for found in result.differences.values():
        if found.low is None:
            assert found.verdict == "inconclusive"
            continue
        assert found.low <= found.value + 1e-12 and found.value - 1e-12 <= found.high  # noqa: PT018
        assert (found.adjusted_pvalue < 1 - level) == (found.low > 0 or found.high < 0)
        assert (found.verdict == "better") == (found.low > 0)
        assert (found.verdict == "not worse") == (-0.1 <= found.low <= 0)
        assert (found.verdict == "worse") == (found.high < -0.1)
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_pvalue_does_not_depend_on_the_level_or_the_margin():
    comparison = compare(*models())
    pvalue = comparison.roc_auc().differences["b"].pvalue
    assert comparison.roc_auc(confidence_level=0.8, margin=0.1).differences["b"].pvalue == pvalue


def test_the_default_is_the_textbook_test_in_a_large_sample():
    comparison = compare(*models(50_000))
    default, textbook = (comparison.roc_auc(method=method).differences["b"] for method in ("auto", "delong"))
    assert default.high - default.low == approx(textbook.high - textbook.low, rel=0.01)


def test_scores_may_come_in_any_container():
    labels, scores = models()
    expected = compare(labels, scores).roc_auc()
    table = {"y": labels, **scores}
    for comparison in (
        compare(labels, pd.DataFrame(scores)),
        compare(labels, pl.DataFrame(scores)),
        compare(labels, pl.DataFrame(scores).to_arrow()),
        compare(labels, [pd.Series(own, name=name) for name, own in scores.items()]),
        compare("y", ["a", "b", "c"], data=pl.DataFrame(table)),
        compare("y", ("b", "a", "c"), data=pd.DataFrame(table), baseline="a"),
        compare("y", {"a": "a", "b": scores["b"], "c": "c"}, data=table),
    ):
        assert comparison.roc_auc() == expected


def test_a_gap_drops_the_row_for_all_models_and_is_blamed_on_its_own():
    labels, scores = models()
    expected = figures(compare(labels[5:], {name: own[5:] for name, own in scores.items()}).roc_auc())
    scores["a"][:2] = scores["c"][1:5] = np.nan
    same_name = {name: pd.Series(own, name="score") for name, own in scores.items()}
    with pytest.raises(InputError, match='2 missing values in the scores of "a"'):
        compare(labels, same_name)
    comparison = compare(labels, same_name, missing="drop")
    assert figures(comparison.roc_auc()) == expected
    assert comparison["b"].n_dropped == 5
    assert comparison.to_dict()["gaps"] == {'the scores of "a"': 2, 'the scores of "c"': 4}
    assert '4 in the scores of "c"' in " ".join(str(comparison).split())


Y, S = [0, 1, 0, 1], [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare(Y, S), "For a single model, use evaluate"),
        (lambda: compare(Y, np.array([S, S]).T), "no named models"),
        (lambda: compare("y", "s", data={"y": Y, "s": S}), "no named models"),
        (lambda: compare(Y, {"a": S}), 'two or more models, and got only "a"'),
        (lambda: compare(Y, {}), "got none"),
        (lambda: compare(Y, ["a", "b"]), "pass data="),
        (lambda: compare(Y, ["a", "a"], data={"a": S}), 'Two models are named "a"'),
        (lambda: compare(Y, {1: S, "1": S}), 'Two models are named "1"'),
        (lambda: compare(Y, [S] * 1001), "limit of 1,000"),
        (lambda: compare(Y, {"a": S, "b": S[1:]}), '3 values in the scores of "b"'),
        (lambda: compare(Y, {"a": S, "b": S}, baseline="c"), 'no model "c" for baseline=. Choose from "a", "b"'),
        (lambda: compare(Y, {"a": S, "b": S}, direction={"B": "lower"}), 'no model "B" for direction='),
        (lambda: compare(Y, {"a": S, "b": S}, direction={"b": "down"}), 'direction="down" is not known'),
        (lambda: compare(Y, {"a": S, "b": S})["c"], 'no model "c"'),
        (lambda: compare(Y, [S, S]).roc_auc(margin=-0.01), "must be finite and at least 0"),
        (lambda: compare(Y, [S, S]).partial_auc(fpr=(0, 0.1), margin=0.1), "No model can miss margin=0.1"),
        (lambda: compare(Y, [S, S]).recall(max_fpr=5), "For 5%, pass 0.05"),
        (lambda: compare_independent([evaluate(Y, S)] * 2), "dict of evaluations"),
        (lambda: compare_independent({"a": S, "b": S}), "use compare"),
        (lambda: compare_independent({"a": evaluate(Y, S)}), "two or more"),
        (lambda: compare_independent({"a": evaluate(Y, S), "b": evaluate(Y, S)}).by(Y), "same rows"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_comparison_is_picklable_and_shown_in_every_form():
    labels, scores = models(1500)
    comparison = compare(labels, {"<b>": scores["a"], 7: -scores["b"]}, direction={7: "lower"})
    text = str(comparison)
    assert str(pickle.loads(pickle.dumps(comparison))) == text
    assert '7 is better than "<b>"' in text
    assert "but lower ones for 7" in text
    assert "<b>" not in comparison._repr_html_() + comparison.summary().to_markdown()
    assert json.loads(json.dumps(comparison.to_dict()))["roc_auc"]["differences"]["7"]["verdict"] == "better"
    assert (list(comparison), comparison.baseline) == (["<b>", 7], "<b>")


def test_a_model_that_ranks_backwards_is_remarked_on():
    labels, scores = models()
    assert 'AUC of "b" is below 0.5' in str(compare(labels, {"a": scores["a"], "b": -scores["b"]}))


def sites(**options):
    return {f"site {seed}": evaluate(*binormal(200, seed=seed, shift=1 + seed / 3), **options) for seed in range(3)}


def test_independent_samples_add_their_variances_and_get_cochrans_test():
    evaluations = sites()
    areas, errors = np.array([(own.roc_auc().value, own.roc_auc().standard_error) for own in evaluations.values()]).T
    result = compare_independent(evaluations).roc_auc(method="delong")
    found = result.differences["site 2"]
    assert (found.value, found.standard_error) == approx((areas[2] - areas[0], np.hypot(errors[0], errors[2])))
    cochran = (((areas - np.average(areas, weights=errors**-2)) / errors) ** 2).sum()
    assert (result.overall.statistic, result.overall.pvalue) == approx((cochran, stats.chi2.sf(cochran, 2)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("call", CALLS)
def test_independent_samples_have_every_call(call, method):
    comparison = getattr(compare_independent(sites(), baseline="site 1"), call)
    result = comparison(**CALLS[call], method=method, n_resamples=200)
    own, base, found = result.estimates["site 2"], result.estimates["site 1"], result.differences["site 2"]
    assert found.standard_error == approx(np.hypot(own.standard_error, base.standard_error))
    assert found.low < own.value - base.value < found.high


def test_independent_samples_are_warned_of_unequal_prevalences_and_of_shared_rows():
    assert "prevalence runs from" in str(compare_independent(sites()))
    assert compare_independent(sites(prevalence=0.1)).average_precision().remarks == ()
    labels, scores = models()
    assert "same labels" in str(compare_independent({name: evaluate(labels, own) for name, own in scores.items()}))


def test_independent_samples_need_only_their_counts():
    (labels, scores), other = binormal(3000), evaluate(*binormal(3000, seed=1, shift=1.3))

    def difference(evaluation):
        comparison = compare_independent({"old": evaluation, "new": other})
        assert "ROC AUC" in str(comparison)
        return comparison.roc_auc().differences["new"]

    exact, lazy = difference(evaluate(labels, scores)), pl.LazyFrame({"y": labels, "s": scores})
    assert difference(evaluate("y", "s", data=lazy)).pvalue == approx(exact.pvalue)
    accumulator = Accumulator(max_bins=256)
    accumulator.update(labels, scores)
    binned = difference(accumulator.evaluate())
    assert abs(binned.value - exact.value) <= binned.error_bound
    assert binned.low < exact.low < exact.high < binned.high


def test_the_dicts_of_a_result_are_frozen_too():
    found = pickle.loads(pickle.dumps(compare([0, 1, 0, 1], {"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]}).roc_auc()))
    with pytest.raises(TypeError, match="frozen"):
        del found.differences["b"]
    assert found.differences["b"].value == 0.25
