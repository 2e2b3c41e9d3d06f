"""The steps of docs/methods.md, followed with none of our code, give the ends that we print."""

import numpy as np
import pytest
from scipy import stats

import rocsolid
from tests.every_metric import METRICS, by_definition, two_models

LABELS, GOOD, POOR = two_models(60)
RNG = np.random.default_rng(1)
DESIGNS = {
    "plain": {},
    "audit": {"weight": np.where(GOOD > 0.5, 1, 5) * RNG.uniform(1, 2, 60)},
    "clusters": {"cluster": RNG.integers(0, 15, 60)},
}
Z = stats.norm.ppf(0.975)


def gradient(metric, scores, weight):
    """The derivative in the weight of a row of each class at the score of each row, by finite differences."""

    def with_row(label, score):
        return by_definition(metric, [*LABELS, label], [*scores, score], [*weight, 1e-6])

    value = by_definition(metric, LABELS, scores, weight)
    return (np.array([[with_row(label, score) for score in scores] for label in (0, 1)]) - value) / 1e-6


def influence(slopes, weight=1):
    return weight * np.choose(LABELS, slopes)


def covariance(first, second, cluster=None):
    cluster = np.arange(len(LABELS)) if cluster is None else cluster
    (b, a), (d, c) = ([np.bincount(cluster, own * (label == LABELS)) for label in (0, 1)] for own in (first, second))
    i0, i1, i = (len(set(cluster[own])) for own in (LABELS == 0, LABELS == 1, LABELS >= 0))
    return i1 / (i1 - 1) * a @ c + i0 / (i0 - 1) * b @ d + i / (i - 1) * (a @ d + b @ c)


def added_row(slopes, scores, weight, side, label, at_extreme=1 / 8):
    """Steps 1 to 3, for scores that do not tie."""
    order = np.argsort(-scores)
    steps = np.diff(LABELS[order])
    ratio = np.exp(np.mean((steps * np.diff(np.log(weight[order])))[steps != 0])) ** (2 * label - 1)
    typical, own = np.average(weight, weights=weight * (label == LABELS)), side * slopes[label]
    extreme = typical * max(own[order[0]], own[order[-1]], 0)
    pulling = (label != LABELS) & (own > 1e-7)
    pulls = (own * np.maximum(typical, ratio * weight))[pulling]
    ordinary = [np.average(pulls**n, weights=weight[pulling]) if pulling.any() else extreme**n for n in (1, 2)]
    return at_extreme * np.array([extreme, extreme**2]) + (1 - at_extreme) * np.array(ordinary)


def reach(value, variance, moments, side, z=Z, least=0):
    """Step 5, for a range that ends at 1."""
    width = 1 - least
    theta = (value - least if side > 0 else 1 - value) / width
    m1, m2 = np.max(moments, axis=0) / [width, width**2]
    k = (1 - theta) / (1 - theta + m1)
    mean = 1 - k * (1 - theta)
    a, b = np.array([mean, 1 - mean]) * mean * (1 - mean) / (k**2 * (variance / width**2 + k * m2))
    of_a, of_b = min(1 / (9 * a), 1 / 3), min(1 / (9 * b), 1 / 3)
    c = (1 - of_b) ** 2 - z**2 * of_b
    f = (((1 - of_a) * (1 - of_b) + z * np.sqrt((1 - of_a) ** 2 * of_b + of_a * c)) / c) ** 3 if c > 0 else 1e300
    return width * (a / (a + b / f) - theta)


def plain_reach(metric, scores, side, shift=0.0, least=0, half=False):
    weight = np.ones(len(LABELS))
    slopes, value = gradient(metric, scores, weight), by_definition(metric, LABELS, scores)
    rows = [added_row(slopes, scores, weight, side, label, 0 if half else 1 / 8) for label in (0, 1)]
    moments = np.array(rows) / ([2, 4] if half else 1)
    variance = covariance(influence(slopes), influence(slopes))
    return reach(value + side * shift, variance, moments, side, least=least), moments[:, 1].max(), influence(slopes)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "partial_auc@max_fpr=1", "brier"])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_five_steps_give_both_ends(path, metric, design):
    weight, cluster = DESIGNS[design].get("weight", np.ones(60)), DESIGNS[design].get("cluster")
    slopes, value, z = gradient(metric, GOOD, weight), by_definition(metric, LABELS, GOOD, weight), Z
    psi, factors = influence(slopes, weight), np.ones(2)
    variance = covariance(psi, psi, cluster)
    if cluster is not None:
        sizes = np.array([np.bincount(cluster, label == LABELS) for label in (0, 1)])
        typical = (sizes**2).sum(axis=1) / sizes.sum(axis=1)
        factors = np.sqrt(np.clip(variance / covariance(psi, psi), 1, typical) * typical)
        z = stats.t.ppf(0.975, np.count_nonzero(sizes, axis=1).min() - 1)
    ends = []
    for side in (-1, 1):
        moments = [
            added_row(slopes, GOOD, weight, side, label) * factors[label] ** np.array([1, 2]) for label in (0, 1)
        ]
        ends.append(value + side * reach(value, variance, moments, side, z))
    found = rocsolid.evaluate(LABELS, GOOD, **DESIGNS[design]).estimate(metric)
    assert [found.low, found.high] == pytest.approx(ends, abs=1e-5)


def test_a_rate_under_a_limit_allows_for_the_drift_of_its_threshold():
    negatives = np.sort(GOOD[LABELS == 0])[::-1]
    within, part = divmod(0.21 * len(negatives), 1)
    flagged = np.clip(within + part - np.arange(len(negatives)), 0, 1)
    error, held = flagged.std(ddof=1) / np.sqrt(len(negatives)), f"recall@threshold={negatives[int(within)] + 1e-9}"
    found = rocsolid.evaluate(LABELS, GOOD).estimate("recall@max_fpr=0.21")
    for side, end in [(-1, found.low), (1, found.high)]:
        moved = {t: by_definition(f"recall@max_fpr={0.21 + side * t * error}", LABELS, GOOD) for t in (2**0.5, 2)}
        drift = max(abs(recall - found.value) / t for t, recall in moved.items())
        assert drift > 0
        expected = found.value + side * np.hypot(plain_reach(held, GOOD, side)[0], Z * drift)
        assert end == pytest.approx(min(expected, 1), abs=1e-5)


def test_a_best_value_starts_from_a_worse_one_at_its_lower_end():
    found = rocsolid.evaluate(LABELS, GOOD).ks()
    held = max((f"youden@threshold={score}" for score in GOOD), key=lambda name: by_definition(name, LABELS, GOOD))
    error = found.standard_error
    optimism = error * max(0.5, 0.8 * min(error / found.value, 1) ** (1 / 3))
    below, above = plain_reach(held, GOOD, -1, optimism, -1)[0], plain_reach(held, GOOD, 1, least=-1)[0]
    assert (found.low, found.high) == pytest.approx((found.value - optimism - below, found.value + above), abs=1e-5)


@pytest.mark.parametrize("baseline", [POOR, GOOD + POOR / 2], ids=["clear", "unclear"])
def test_a_paired_difference_lies_between_its_near_and_its_far_reach(baseline):
    found = rocsolid.compare(LABELS, {"old": baseline, "new": GOOD}).roc_auc().differences["new"]

    def combined(side, half):
        a, square_a, psi_a = plain_reach("roc_auc", GOOD, side, half=half)
        b, square_b, psi_b = plain_reach("roc_auc", baseline, -side, half=half)
        spread = (covariance(psi_a, psi_a) + square_a * (not half)) * (covariance(psi_b, psi_b) + square_b * (not half))
        return np.sqrt(a * a + b * b - 2 * a * b * covariance(psi_a, psi_b) / np.sqrt(spread))

    for side, end in [(-1, found.low), (1, found.high)]:
        near, lead = combined(side, half=True), -side * found.value
        far = max(combined(side, half=False), near)
        expected = min(far, (lead + near) / 2) if lead > near else far - (far - near) * max(lead, 0) / near
        assert end == pytest.approx(found.value + side * expected, abs=1e-5)


@pytest.mark.parametrize("hits", [0, 1, 30, 99, 100])
def test_a_proportion_has_nearly_the_interval_of_clopper_and_pearson(hits):
    found = rocsolid.evaluate([1] * 100 + [0], np.arange(101) < hits).estimate("recall@threshold=1")
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, 100).proportion_ci(), abs=0.001)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("threshold", [0.02, 0.5, 0.9])
def test_the_gini_of_a_yes_or_no_test_is_its_youden(design, threshold):
    evaluation = rocsolid.evaluate(LABELS, 1.0 * (threshold < GOOD), **DESIGNS[design])
    gini, youden = evaluation.estimate("gini"), evaluation.estimate("youden@threshold=1")
    assert (gini.value, gini.low, gini.high) == pytest.approx((youden.value, youden.low, youden.high))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_ratio_with_an_empty_cell_has_its_other_end(design):
    point = rocsolid.evaluate(LABELS, LABELS, **DESIGNS[design]).at(threshold=1)
    positive, negative = point.positive_likelihood_ratio, point.negative_likelihood_ratio
    assert 1 < positive.low < positive.value == positive.high == np.inf
    assert 0 == negative.low == negative.value < negative.high < 1


@pytest.mark.parametrize("design", ["plain", "audit"])
def test_the_band_holds_the_interval_of_the_recall_at_each_fpr(design):
    evaluation = rocsolid.evaluate(LABELS, GOOD, **DESIGNS[design])
    band = evaluation.roc_band()
    own = [evaluation.estimate(f"recall@max_fpr={fpr}") for fpr in band["fpr"][:-1]]
    low, high = np.array([(found.low, found.high) for found in own]).T
    assert band["low"][:-1].to_numpy() == pytest.approx(np.minimum.accumulate(low[::-1])[::-1], abs=1e-6)
    assert band["high"][:-1].to_numpy() == pytest.approx(np.maximum.accumulate(high), abs=1e-6)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("method", "kind"), [("auto", "beta"), ("delong", "Wald"), ("bootstrap", "bootstrap")])
def test_an_estimate_describes_only_the_method_asked_for(metric, method, kind):
    evaluation, keywords = rocsolid.evaluate(LABELS, GOOD), {"method": method, "n_resamples": 20}
    found = evaluation.estimate(metric, **keywords)
    named, *rest = found.methods()
    assert named.lower() == f"for {found.name}, we give 95% {kind} intervals.".lower()
    assert ("Paulson" in " ".join(rest), "Efron" in " ".join(rest)) == (method == "auto", method == "bootstrap")


@pytest.mark.parametrize(("method", "kind"), [("auto", "beta"), ("delong", "Wald")])
def test_a_report_names_its_figures_and_defines_each_interval_once(tmp_path, method, kind):
    evaluation = rocsolid.evaluate(LABELS, GOOD, **DESIGNS["audit"])
    evaluation.report(tmp_path / "report.html", metric="precision@top=30%", method=method)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"equal error rate and precision in the top 30%, we give 95% {kind} intervals" in page
    assert ("For KS, the end on the worse side" in page) == (method == "auto")
    # The calibration has the default interval either way.
    assert page.count("Paulson") == page.count("typical weight") == 1
