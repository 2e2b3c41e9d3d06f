"""Each metric's influence, against finite differences of its value."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, ndtri

from rocsolid.counting import tally as tallies
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures.names import metric_named
from tests.every_metric import CALIBRATING, CHOOSING, METRICS, SMOOTH
from tests.oracles import binormal

each_population = pytest.mark.parametrize("stated", [{}, {"prevalence": 0.3}, {"per_negative": 1.7}], ids=str)


def ranking_of(labels, scores, weight=None, count=None, groups=None, **stated):
    sample = Sample(labels == 1, expit(scores), Rows(scores.shape, weight=weight, count=count))
    return replace(Ranking.of(sample, groups), **stated)


def derivatives(metric, labels, scores, mass, directions, step, stated):
    """Central differences as the masses grow by these shares. Each changed sample is a group."""
    changed = mass * (1 + step * np.concatenate([directions, -directions]))
    groups, copies = np.repeat(np.arange(len(changed)), len(labels)), len(changed)
    ranking = ranking_of(np.tile(labels, copies), np.tile(scores, copies), changed.ravel(), groups=groups, **stated)
    up, down = metric.fit(ranking).value.reshape(2, -1)
    return (up - down) / (2 * step)


@pytest.mark.parametrize("name", SMOOTH + CALIBRATING)
@pytest.mark.parametrize(("decimals", "given"), [(9, ()), (0, ("weight",)), (0, ("count",)), (9, ("weight", "count"))])
@each_population
def test_the_influence_of_a_smooth_metric_is_its_derivative(path, name, decimals, given, stated):
    (labels, scores), rng, metric = binormal(40), np.random.default_rng(1), metric_named(name)
    scores = scores.round(decimals)
    columns = {"weight": rng.lognormal(size=40), "count": rng.integers(1, 5, 40).astype(float)}
    weight, count = (columns[role] if role in given else np.ones(40) for role in columns)
    ranking = ranking_of(labels, scores, **{role: columns[role] for role in given}, **stated)
    fit, psi = metric.fit(ranking), derivatives(metric, labels, scores, weight * count, np.eye(40), 1e-6, stated)
    assert fit.gradient_by_row(ranking) * weight * count == pytest.approx(psi, abs=1e-7, rel=1e-5)
    assert ranking.for_each_row(fit.gradient()) * weight * count == pytest.approx(psi, abs=1e-7, rel=1e-5)
    assert fit.sum_of_squares[0] == pytest.approx(np.bincount(labels, psi**2 / count), rel=1e-5, abs=1e-14)


@pytest.mark.parametrize("name", [name for name in CHOOSING if not name.endswith("top=100")])
@pytest.mark.parametrize("given", [None, "weight"])
@each_population
def test_the_influence_at_a_chosen_threshold_is_the_derivative_in_a_large_sample(name, given, stated):
    """One row moves such a metric by a jump or not at all, so whole stretches of scores change weight here."""
    z, metric = ndtri((np.arange(10_000) + 0.5) / 10_000), metric_named(name)
    labels, scores = np.repeat([0, 1], len(z)), np.concatenate([z, 1.3 * z + 1.5]).round(3)
    mass = np.ones(len(labels)) if given is None else 1.0 + np.arange(len(labels)) % 3
    ranking = ranking_of(labels, scores, **({given: mass} if given else {}), **stated)
    psi = metric.fit(ranking).gradient_by_row(ranking) * mass
    stretches = np.array([(labels == label) & side for label in (0, 1) for side in (scores < -0.6, scores > 2.2)]) * 1.0
    expected = derivatives(metric, labels, scores, mass, stretches, 0.15, stated)
    assert stretches @ psi == pytest.approx(expected, rel=0.1, abs=0.05 * abs(expected).max())


@pytest.mark.parametrize("name", METRICS + CALIBRATING)
@pytest.mark.parametrize("decimals", [9, 1], ids=["distinct", "tied"])
def test_small_blocks_and_other_groups_change_no_influence(path, monkeypatch, name, decimals):
    (labels, scores), rng, metric = binormal(600), np.random.default_rng(2), metric_named(name)
    scores, weight, count = scores.round(decimals), rng.lognormal(size=600), np.full(600, 2.0)
    alone = ranking_of(labels[:300], scores[:300], weight[:300], count[:300])
    expected = metric.fit(alone)
    figures, gradient = [expected.value[0], *expected.sum_of_squares[0]], expected.gradient_by_row(alone)
    monkeypatch.setattr(tallies, "BLOCK_SIZE", 7)
    cut = ranking_of(labels, scores, weight, count, np.arange(600) // 300)
    found = metric.fit(cut)
    assert len(cut.tally.block_starts) > 10
    assert [found.value[0], *found.sum_of_squares[0]] == pytest.approx(figures, rel=1e-9)
    assert cut.for_each_row(found.gradient())[:300] == pytest.approx(gradient, abs=1e-12)
