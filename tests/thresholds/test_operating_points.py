import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr
from scipy.stats import binomtest, chi2

from rocsolid import Accumulator, InputError, evaluate
from rocsolid.counting.ranking import Ranking
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import RATES
from rocsolid.measures.rules import rule_of
from tests.oracles import binormal, samples, true_rates

CALLS = {
    "threshold": lambda ev, **more: ev.at(threshold=0.5, **more),
    "max_fpr": lambda ev, **more: ev.at(max_fpr=0.2, **more),
    "min_recall": lambda ev, **more: ev.at(min_recall=0.7, **more),
    "min_precision": lambda ev, **more: ev.at(min_precision=0.6, **more),
    "youden": lambda ev, **more: ev.best(**more),
    "f1 on new data": lambda ev, **more: ev.best("f1", **more).on_new_data,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def of_cells(tp, fp, fn, tn, **options):
    return evaluate([1, 0, 1, 0], [1, 1, 0, 0], count=[tp, fp, fn, tn], **options).at(threshold=1)


def figures(rates, parts=("value", "low", "high", "standard_error")):
    found = [getattr(getattr(rates, name), part, None) for name in RATES for part in parts]
    return approx(found, rel=1e-7, abs=1e-9)


def every_point(labels, scores, weight):
    """Each threshold with its exact `tp` and `fp`, strictest first."""
    points = [(None, 0, 0)]
    for threshold in np.unique(scores)[::-1]:
        points.append((threshold, *(int(weight[(scores >= threshold) & (labels == side)].sum()) for side in (1, 0))))
    return points


@settings(max_examples=40)
@given(samples(), st.integers(0, 10), st.booleans(), st.sampled_from([None, Fraction(1, 5)]), st.sampled_from([1, -1]))
def test_each_rule_picks_what_a_search_of_all_thresholds_does(sample, tenths, is_weighted, prevalence, sign):
    labels, scores = sample
    weight, limit = 1 + np.arange(len(labels)) % 3 * is_weighted, Fraction(tenths, 10)
    options = {"weight": weight * 0.1 if is_weighted else None, "prevalence": prevalence and float(prevalence)}
    ev = evaluate(labels, sign * scores, direction="higher" if sign > 0 else "lower", **options)
    points = every_point(labels, scores, weight)
    _, positives, negatives = points[-1]
    per_negative = (1 - prevalence) * positives / (prevalence * negatives) if prevalence else Fraction(1)

    def check(found, allowed=lambda tp, fp: True, merit=lambda tp, fp: tp):
        threshold, tp, fp = max((point for point in points if allowed(*point[1:])), key=lambda at: merit(*at[1:]))
        unit = 0.1 if is_weighted else 1
        assert found.threshold == (None if threshold is None else sign * threshold)
        assert (found.tp, found.fp, found.fn, found.tn) == approx(
            [unit * cell for cell in (tp, fp, positives - tp, negatives - fp)]
        )
        again = ev.at(threshold=found.threshold)
        assert (again.tp, again.fp) == (found.tp, found.fp)
        json.dumps(found.to_dict(), allow_nan=False)
        for name, rate in RATES.items():
            if (own := getattr(found, name)) is not None and own.low is not None:
                assert rate.least <= own.low <= own.value <= own.high <= rate.most

    def signed_square_of_mcc(tp, fp):
        covariance, flagged = tp * negatives - fp * positives, tp + fp * per_negative
        return covariance * abs(covariance) / (flagged * (positives + negatives * per_negative - flagged) or 1)

    def is_precise(tp, fp):
        return tp > 0 and tp >= limit * (tp + fp * per_negative)

    check(ev.at(max_fpr=float(limit)), lambda tp, fp: fp <= limit * negatives)
    check(ev.at(min_specificity=float(limit)), lambda tp, fp: fp <= (1 - limit) * negatives)
    check(ev.at(top=tenths / 10 if is_weighted else tenths), lambda tp, fp: tp + fp <= tenths, lambda tp, fp: tp + fp)
    check(ev.at(min_recall=float(limit)), lambda tp, fp: tp >= limit * positives, lambda tp, fp: -tp - fp)
    check(ev.best("youden"), merit=lambda tp, fp: tp * negatives - fp * positives)
    check(ev.best("f1"), merit=lambda tp, fp: tp / (tp + positives + fp * per_negative))
    check(ev.best("f_beta", beta=2), merit=lambda tp, fp: tp / (tp + 4 * positives + fp * per_negative))
    check(ev.best("closest"), merit=lambda tp, fp: -(Fraction(fp, negatives) ** 2) - (1 - Fraction(tp, positives)) ** 2)
    check(ev.best("mcc"), merit=signed_square_of_mcc)
    check(ev.best("cost", fp_cost=3, fn_cost=tenths), merit=lambda tp, fp: tenths * tp - 3 * fp * per_negative)
    if any(is_precise(tp, fp) for _, tp, fp in points):
        check(ev.at(min_precision=float(limit)), is_precise)
    else:
        with pytest.raises(InputError, match="best precision"):
            ev.at(min_precision=float(limit))


@pytest.mark.parametrize("size", [10, 100, 30_000, 10**6])
def test_constraints_hold_at_their_very_edge(size):
    for allowed in {1, 3, 7, 29 % size}:
        counts = [allowed, allowed, size - allowed, size - allowed]
        ev = evaluate([0, 1, 0, 1], [4, 3, 2, 1], count=counts)
        assert ev.at(max_fpr=allowed / size).fp == allowed
        assert ev.at(min_specificity=(size - allowed) / size).fp == allowed
        assert ev.at(min_recall=allowed / size).tp == allowed
        assert ev.at(max_fpr=(allowed - 0.01) / size).threshold is None


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint32", "int64", "uint64", "bool"])
def test_a_chosen_threshold_passed_back_gives_the_same_counts(dtype, direction):
    if dtype.startswith("float"):
        scores = np.array([-np.inf, -0.3, 1e-7, 0.1, 0.7, np.inf], dtype)
    else:
        least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        scores = np.array([least, least + 1, most // 2, most - 1, most - 1, most], dtype)
    ev = evaluate([1, 0, 1] * 6, np.repeat(scores, 3), direction=direction)
    for least_recall in np.arange(7) / 6:
        chosen = ev.at(min_recall=least_recall)
        again = ev.at(threshold=json.loads(json.dumps(chosen.threshold)))
        assert (again.tp, again.fp) == (chosen.tp, chosen.fp)
        assert chosen.threshold is None or chosen.threshold in scores.tolist()
    assert {ev.at(threshold=sign * 10**400).tp for sign in (1, -1)} == ({2, 12} if "float" in dtype else {0, 12})


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_given_threshold_is_read_in_the_type_of_the_scores(dtype):
    torch = pytest.importorskip("torch")
    thresholds = [0.1, 0.3, 0.7, -0.9, 1e-7, 3e-8, 1e-40, 2049.0, 257.0, 65519.0, 65520.0, 3.4e38, 1e300]
    scores = torch.tensor(thresholds, dtype=torch.float64).to(getattr(torch, dtype))
    for direction, is_flagged in (("higher", torch.ge), ("lower", torch.le)):
        ev = evaluate(np.arange(len(scores)) % 2, scores, direction=direction)
        for threshold, as_score in zip(thresholds, scores, strict=True):
            point = ev.at(threshold=threshold)
            assert point.tp + point.fp == is_flagged(scores, as_score).sum()


@pytest.mark.parametrize("prevalence", [None, 0.003])
def test_the_rates_follow_their_definitions(prevalence):
    point = of_cells(90, 900, 10, 9000, prevalence=prevalence)
    expected = true_rates(0.9, 1 / 11, prevalence or 0.01)
    assert {name: getattr(point, name).value for name in expected} == approx(expected)
    assert (point.tp, point.fp, point.fn, point.tn) == (90, 900, 10, 9000)
    assert point.tpr is point.sensitivity is point.recall
    assert point.fnr.value == 0.1


@pytest.mark.parametrize(("tp", "fp", "fn", "tn"), [(26, 14, 15, 58), (9, 0, 0, 4)])
def test_shares_of_plain_rows_have_the_interval_of_clopper_and_pearson(tp, fp, fn, tn):
    point = of_cells(tp, fp, fn, tn)
    shares = {
        "recall": (tp, fn),
        "fpr": (fp, tn),
        "precision": (tp, fp),
        "npv": (tn, fn),
        "accuracy": (tp + tn, fp + fn),
    }
    for name, (hits, misses) in shares.items():
        found = getattr(point, name)
        assert (found.low, found.high) == approx(tuple(binomtest(hits, hits + misses).proportion_ci()), abs=0.01)
    assert point.recall.standard_error == approx(np.std([1] * tp + [0] * fn, ddof=1) / (tp + fn) ** 0.5)


@pytest.mark.parametrize(("tp", "fp", "fn", "tn"), [(36, 16, 4, 64), (12, 0, 8, 50)])
def test_a_likelihood_ratio_has_about_koopmans_interval(tp, fp, fn, tn):
    def pearson(hits, size, rate):
        return (hits - size * rate) ** 2 / (size * rate * (1 - rate))

    def excess(ratio):
        def statistic(tpr):
            return pearson(tp, tp + fn, tpr) + pearson(fp, fp + tn, tpr / ratio)

        return minimize_scalar(statistic, bounds=(0, 1), method="bounded").fun - chi2.ppf(0.95, 1)

    found = of_cells(tp, fp, fn, tn).positive_likelihood_ratio
    assert 0.9 < found.low / brentq(excess, 1, min(found.value, 100)) < 1
    assert 1 < found.high / brentq(excess, found.value, 100) < 1.5 if fp else found.high == np.inf


def test_no_false_positive_among_heavy_negatives_does_not_make_the_precision_sure():
    labels, scores = [1] * 100 + [0] * 1000, [1] * 50 + [0] * 1050
    found = evaluate(labels, scores, weight=[1] * 100 + [100] * 1000).at(threshold=1).precision
    assert found.value == 1
    assert found.low < 50 / (50 + 100 * 3.6)


def test_what_has_no_rows_or_cannot_be_estimated_is_none():
    ev = evaluate([1, 0, 0, 0], [4, 3, 2, 1])
    nothing, everything = ev.at(threshold=None), ev.at(threshold=1)
    assert nothing.precision is nothing.lift is nothing.positive_likelihood_ratio is None
    assert everything.npv is everything.negative_likelihood_ratio is None
    assert ev.at(threshold=3).recall.standard_error is None
    assert ev.at(threshold=3).fpr.high == approx(binomtest(1, 3).proportion_ci().high, abs=0.05)
    assert ev.at(threshold=4).to_dict()["positive_likelihood_ratio"]["value"] == "inf"
    assert "n/a" in repr(nothing)


@every_call
@pytest.mark.parametrize("method", ["auto", "delong", "bootstrap"])
def test_one_cluster_gives_no_interval(call, method):
    found = call(evaluate(*binormal(60), cluster=[7] * 60), method=method, n_resamples=20)
    assert {(getattr(found, name).low, getattr(found, name).standard_error) for name in RATES} == {(None, None)}


@every_call
def test_counts_equal_repeated_rows_and_the_unit_of_weights_changes_nothing(call, path):
    (labels, scores), count = binormal(120), np.arange(120) % 4
    repeated = call(evaluate(labels.repeat(count), scores.repeat(count)))
    assert figures(call(evaluate(labels, scores, count=count))) == figures(repeated).expected
    weighted = figures(call(evaluate(labels, scores, weight=count))).expected
    for unit in (0.37, 1e-200, 1e200):
        assert figures(call(evaluate(labels, scores, weight=count * unit))) == weighted


@every_call
def test_copies_within_a_cluster_add_no_certainty(call):
    labels, scores = binormal(400)
    copies, cluster = (labels.repeat(5), scores.repeat(5)), np.arange(400).repeat(5)
    clustered, once = call(evaluate(*copies, cluster=cluster)), call(evaluate(labels, scores))
    assert figures(clustered, ["value"]) == figures(call(evaluate(*copies)), ["value"]).expected
    for name in RATES:
        found, expected = getattr(clustered, name), getattr(once, name)
        assert found.high - found.low == approx(expected.high - expected.low, rel=0.15)


@every_call
@pytest.mark.parametrize("options", [{}, {"prevalence": 0.5}, {"cluster": np.arange(4000) // 4}], ids=lambda o: str(*o))
def test_the_bootstrap_agrees_with_the_formulas_on_a_large_sample(call, options):
    ev = evaluate(*binormal(4000), **options)
    formula, redrawn = call(ev), call(ev, method="bootstrap", n_resamples=300)
    for name in RATES:
        found, expected = getattr(redrawn, name), getattr(formula, name)
        # Within a constraint, the default interval also holds what this very threshold gives.
        assert found.high - found.low < 1.3 * (expected.high - expected.low)
        assert found.standard_error == approx(expected.standard_error, rel=0.3, abs=(found.value > 1) * 0.005)


@pytest.mark.parametrize("name", ["fpr", "recall"])
def test_the_bootstrap_of_a_point_is_that_of_its_metrics(name):
    ev, asked = evaluate(*binormal(2000)), {"method": "bootstrap", "n_resamples": 400}
    found, expected = ev.estimate(f"{name}@max_fpr=0.2", **asked), getattr(ev.at(max_fpr=0.2, **asked), name)
    assert found.standard_error == approx(expected.standard_error, rel=0.15)


def test_the_fpr_at_a_fixed_recall_allows_for_the_threshold():
    point = evaluate(*binormal(200_000, prevalence=0.02)).at(min_recall=0.8)
    positives, negatives, fpr = point.tp + point.fn, point.fp + point.tn, point.fpr.value
    slope = np.exp(point.threshold - 0.5)
    error = np.sqrt(fpr * (1 - fpr) / negatives + 0.8 * 0.2 / positives / slope**2)
    assert point.fpr.high - point.fpr.low == approx(2 * 1.96 * error, rel=0.25)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("max_fpr", [0, 1e-4, 0.3, 1])
def test_the_recall_at_a_fixed_fpr_is_that_of_the_whole_tally(path, is_weighted, max_fpr):
    labels, scores = binormal(250_000)
    ev = evaluate(labels, scores, weight=1 + np.arange(len(labels)) % 5 if is_weighted else None)
    point, whole = (
        ev.at(max_fpr=max_fpr),
        estimate(ev.counted.ranking, rate_at("recall", rule_of("max_fpr", max_fpr)), IntervalOptions()),
    )
    for part in ("value", "low", "high", "standard_error"):
        assert getattr(point.recall, part) == approx(getattr(whole, part), rel=1e-7, abs=1e-10)
    assert (point.fnr.low, point.fnr.high) == approx((1 - whole.high, 1 - whole.low))


@pytest.mark.parametrize("kind", ["plain", "weight", "cluster", "prevalence", "ties"])
def test_f1_and_youden_may_be_0_within_an_fpr_wherever_the_recall_may(kind):
    rng, seen = np.random.default_rng(0), set()
    for max_fpr in np.linspace(0.01, 0.09, 40):
        labels = np.arange(200) % 2
        scores = (rng.standard_normal(200) + 3 * labels).round(0 if kind == "ties" else 9)
        options = {"weight": rng.lognormal(0, 0.5, 200), "cluster": np.arange(200) // 4, "prevalence": 0.1}
        point = evaluate(labels, scores, **{name: options[name] for name in options if name == kind}).at(
            max_fpr=max_fpr
        )
        assert point.f1.low == 0 or point.recall.low > 0
        assert point.recall.low == 0 or point.youden.low > point.recall.low - point.fpr.high - 0.02
        seen.add(point.recall.low > 0)
    assert seen == {False, True}


@pytest.mark.parametrize("weight", [None, 1 + np.arange(500) % 3], ids=["plain", "weighted"])
def test_no_point_sorts_the_rows_again_under_clusters(monkeypatch, path, weight):
    ev = evaluate(*binormal(500), weight=weight, cluster=np.arange(500) // 5)
    for by_a_sort in ("of", "inverse_index", "for_each_row"):
        monkeypatch.delattr(Ranking, by_a_sort)
    assert all(call(ev).recall.high < 1 for call in CALLS.values())


@pytest.mark.parametrize("n_positive", [1, 2, 3])
def test_a_threshold_at_the_least_of_n_positives_recalls_n_of_n_plus_1_on_new_data(n_positive):
    found = evaluate(np.arange(40) < n_positive, -np.arange(40)).best().on_new_data.recall
    assert found.value == approx(n_positive / (n_positive + 1), abs=0.04)
    assert found.low < 0.35


def test_a_threshold_just_above_a_lone_negative_flags_half_of_the_new_ones():
    point = evaluate(np.arange(40) != 30, -np.arange(40)).best()
    assert (point.fpr.value, point.on_new_data.fpr.value) == (0, 0.5)


def test_on_new_data_removes_most_of_the_optimism():
    rng, labels, gaps = np.random.default_rng(0), np.arange(100) % 2, []
    for _ in range(200):
        point = evaluate(labels, rng.standard_normal(100) + labels).best()
        truth = ndtr(1 - point.threshold) - ndtr(-point.threshold)
        gaps.append([point.youden.value - truth, point.on_new_data.youden.value - truth])
    before, after = np.mean(gaps, axis=0)
    assert abs(after) < 0.3 * before


def test_a_threshold_that_is_beyond_doubt_has_no_optimism():
    point = evaluate([1, 0, 1, 0], [1, 1, 0, 0], count=[800, 200, 200, 800]).best()
    assert figures(point.on_new_data) == figures(point).expected


def test_flagging_nothing_flags_nothing_on_new_data_either():
    point = evaluate(*binormal(100, shift=-1)).best("cost", fp_cost=3, fn_cost=1)
    assert (point.threshold, point.on_new_data.recall.value, point.on_new_data.fpr.value) == (None, 0, 0)


def test_at_a_stated_prevalence_the_weight_of_a_whole_class_changes_nothing():
    labels, scores = binormal(100)
    light, plain = (evaluate(labels, scores, weight=np.where(labels, 1, w), prevalence=0.2) for w in (1e-20, 1))
    for name in ("recall", "precision", "lift"):
        found, expected = (getattr(ev.best().on_new_data, name) for ev in (light, plain))
        assert (found.value, found.low, found.high) == approx((expected.value, expected.low, expected.high))


def test_the_cost_is_per_row_at_the_stated_prevalence():
    ev = evaluate([1, 0, 1, 0], [1, 1, 0, 0], count=[80, 10, 20, 90], prevalence=0.1)
    point = ev.best("cost", fp_cost=2, fn_cost=5)
    assert point.cost.value == approx(2 * 0.9 * 0.1 + 5 * 0.1 * 0.2)
    assert pickle.loads(pickle.dumps(point)) == point == ev.best("cost", fp_cost=2, fn_cost=5)
    assert "On new data" in repr(point)


@pytest.mark.parametrize(
    ("constraint", "remark"),
    [
        ({"max_fpr": 0.001}, "too few for an FPR of 0.001"),
        ({"max_fpr": 0.001}, "flag nothing"),
        ({"max_fpr": 0.3}, "A tie at the score 2 (positives: 100, negatives: 300) cannot be split"),
        ({"top": 200}, "A tie at the score 2"),
        ({"min_recall": 0.6}, "A tie at the score 2"),
        ({"top": 0.1}, "not a share"),
    ],
)
def test_a_remark_says_why_the_constraint_was_not_used_up(constraint, remark):
    ev = evaluate([1, 0, 1, 0, 0], [3, 3, 2, 2, 1], count=[100, 10, 100, 300, 290])
    assert any(remark in found for found in ev.at(**constraint).remarks)


@pytest.mark.parametrize("constraint", [{"max_fpr": 0.1}, {"top": 50}, {"min_recall": 0.777}, {"min_precision": 0.7}])
def test_an_ordinary_constraint_has_no_remark(constraint):
    assert evaluate(*binormal(1000)).at(**constraint).remarks == ()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ev: ev.at(min_precision=0.9), "best precision is 0.5, at the threshold 3"),
        (lambda ev: ev.at(max_fpr=5), "pass 0.05"),
        (lambda ev: ev.at(top=-1), "at least 0"),
        (lambda ev: ev.at(threshold=float("nan")), "not a number"),
        (lambda ev: ev.best("accuracy"), "Choose from"),
        (lambda ev: ev.best("cost", fp_cost=1), "needs both"),
        (lambda ev: ev.best("cost", fp_cost=0, fn_cost=0), "Both costs are 0"),
        (lambda ev: ev.best("youden", fn_cost=1), "takes no fn_cost="),
    ],
)
def test_a_bad_request_names_its_fix(call, message):
    with pytest.raises(InputError, match=message):
        call(evaluate([0, 1, 0, 1], [4, 3, 2, 1]))


def test_on_bins_a_chosen_threshold_has_true_counts_and_a_given_one_is_refused():
    (labels, scores), accumulator = binormal(5000), Accumulator(max_bins=256)
    accumulator.update(labels, scores)
    binned = accumulator.evaluate()
    for point in (binned.at(max_fpr=0.1), binned.at(min_recall=0.9), binned.at(top=400), binned.best()):
        exact = evaluate(labels, scores).at(threshold=point.threshold)
        assert (point.tp, point.fp) == (exact.tp, exact.fp)
        assert "binned" in point.remarks[-1]
    with pytest.raises(InputError, match="exact scores"):
        binned.at(threshold=0.5)


@pytest.mark.parametrize("rule", [{"max_fpr": 0}, {"max_fpr": 1}, {"min_recall": 1}], ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_rounding_moves_no_interval_where_a_cell_is_empty(rule, seed):
    rng, (labels, scores) = np.random.default_rng(seed), binormal(120, seed=seed)
    weight, cluster = rng.lognormal(0, 0.7, 120), rng.integers(0, 12, 120)
    ends = []
    for unit, names in [(1, cluster), (3.7e-9, 7 * cluster % 12)]:
        point = evaluate(labels, scores.round(1), weight=weight * unit, cluster=names).at(**rule)
        ends.append([end for rate in (point.accuracy, point.lift) if rate for end in (rate.low, rate.high)])
    assert ends[0] == approx(ends[1])


def test_numbers_past_the_range_of_floats_are_taken_or_refused():
    evaluation = evaluate([0, 1, 0, 1], [1, 2, 3, 4])
    assert evaluation.at(top=10**400).tp == 2
    for cost in (1e200, 10**400):
        with pytest.raises(InputError, match="larger unit"):
            evaluation.best("cost", fp_cost=cost, fn_cost=1)


def test_a_limit_that_is_met_exactly_is_not_said_to_be_missed():
    labels, scores = [1, 0, 1, 0, 0, 0], [3, 3, 2, 2, 1, 1]
    point = evaluate(labels, scores).at(max_fpr=0.25)
    assert point.fpr.value == 0.25
    assert not any("FPR stays below" in remark for remark in point.remarks)
    weighted = evaluate(labels, scores, weight=[1.5] * 6)
    assert ["room for" in " ".join(weighted.at(top=top).remarks) for top in (3, 4)] == [False, True]
