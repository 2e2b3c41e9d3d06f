import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from benchmarks.populations import population
from benchmarks.segments import DESIGNS, covered
from rocsolid import InputError, evaluate
from rocsolid.measures.auc import ROC_AUC
from rocsolid.segments.means import Means
from rocsolid.segments.whole_groups import WholeGroups
from tests.oracles import binormal

WEIGHTINGS = ["rows", "equal", "pairs", "positives"]


def test_many_small_groups_are_the_units():
    labels, scores = binormal(3000, prevalence=0.2)
    found = evaluate(labels, scores).by(np.arange(3000) // 5)
    areas = found.table["roc_auc"].drop_nulls().to_numpy()
    assert found.mean("equal").standard_error == approx(areas.std(ddof=1) / np.sqrt(len(areas)))


def test_a_few_large_groups_add_their_own_variances():
    labels, scores = binormal(900)
    found = evaluate(labels, scores).by(np.arange(900) % 3)
    assert found.mean("equal").standard_error == approx(np.linalg.norm(found.table["standard_error"]) / 3)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("cluster", [None, np.arange(400) // 4])
def test_the_standard_error_of_unlike_large_groups_is_the_jackknifes(weighting, cluster):
    labels, scores = binormal(400, shift=3)
    segment = np.arange(400) % 2
    scores = np.where(segment, scores, -scores)
    units = np.arange(400) if cluster is None else cluster
    without = [
        evaluate(labels[units != unit], scores[units != unit]).by(segment[units != unit]).mean(weighting).value
        for unit in np.unique(units)
    ]
    found = evaluate(labels, scores, cluster=cluster).by(segment).mean(weighting)
    assert found.standard_error == approx(np.sqrt((len(without) - 1) * np.var(without)), rel=0.05)


@pytest.mark.parametrize("n_groups", [3, 100])
def test_copies_of_the_groups_in_the_same_clusters_add_no_certainty(n_groups):
    labels, scores = binormal(600)
    segment = np.arange(600) % n_groups
    once = evaluate(labels, scores, cluster=segment).by(segment).mean()
    copied = evaluate(np.tile(labels, 2), np.tile(scores, 2), cluster=np.tile(segment, 2))
    assert copied.by(np.append(segment, segment + n_groups)).mean().standard_error == approx(once.standard_error)


@pytest.mark.parametrize("n_groups", [3, 25, 200])
@pytest.mark.parametrize("role", ["weight", "count", "cluster"])
def test_the_covariance_of_a_ranking_with_its_reverse_is_minus_its_variance(path, n_groups, role):
    labels, scores = binormal(1000)
    rng = np.random.default_rng(1)
    segment, options = rng.integers(0, n_groups, 1000), {role: rng.integers(1, 50, 1000)}
    found = [evaluate(labels, sign * scores, **options).by(segment) for sign in (1, -1)]
    rankings = [each._ranking for each in found]
    covariance = Means.of(WholeGroups(rankings, list(map(ROC_AUC.fit, rankings)), ROC_AUC)).covariance()
    assert covariance == approx(found[0].mean().standard_error ** 2 * np.array([[1, -1], [-1, 1]]))


@pytest.mark.parametrize("segment", [np.arange(900) % 3, np.arange(900) // 6, np.maximum(np.arange(900) // 6, 75)])
@pytest.mark.parametrize("nested", [False, True])
def test_the_bootstrap_agrees_with_the_formula_and_repeats(segment, nested):
    labels, scores = binormal(900)
    found = evaluate(labels, scores, cluster=np.arange(900) // 12 if nested else None).by(segment)
    redrawn = found.mean(method="bootstrap", n_resamples=500)
    assert redrawn.standard_error == approx(found.mean().standard_error, rel=0.12)
    assert redrawn == found.mean(method="bootstrap", n_resamples=500)
    assert redrawn != found.mean(method="bootstrap", n_resamples=500, rng=1)


def test_one_group_with_a_lone_positive_has_no_interval():
    found = evaluate([1, 0, 0, 0], [2, 1, 3, 5]).by(list("aaab")).mean()
    assert (found.value, found.low, found.standard_error) == (0.5, None, None)


def test_perfect_groups_still_have_an_interval():
    found = evaluate([0, 1] * 30, [0, 1] * 30).by(np.arange(60) // 2).mean()
    assert 0.8 < found.low < found.high == 1


def test_a_mean_over_few_clusters_says_so():
    segment = np.arange(300) % 3
    assert "3 clusters" in evaluate(*binormal(300), cluster=segment).by(segment).mean().remarks[0]


def test_an_unknown_weighting_is_refused():
    with pytest.raises(InputError, match="Choose from"):
        evaluate([0, 1], [0, 1]).by([0, 0]).mean("users")


@pytest.mark.parametrize("design", ["30 users of 1/4", "200 users, 40 clusters across them"])
def test_the_interval_covers(design):
    assert covered(DESIGNS[design], population("binormal", 0.8), 200, np.random.default_rng(0)).min() >= 0.9
