"""Each measure's influence, against finite differences of its value."""

from functools import partial

import numpy as np
import pytest
from scipy.special import ndtri

from rocsolid.counting import tally as tallies
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures import areas, rates
from tests.oracles import binormal

SMOOTH = {
    "auc": areas.roc_auc,
    "precision": areas.average_precision,
    "precision at 3%": partial(areas.average_precision, prevalence=0.03),
    "fpr from 0": partial(areas.mean_height, within=areas.Range("fpr", 0, 0.3137)),
    "fpr inside": partial(areas.mean_height, within=areas.Range("fpr", 0.1171, 0.6133)),
    "tpr to 1": partial(areas.mean_height, within=areas.Range("tpr", 0.5719, 1)),
    "tpr inside": partial(areas.mean_height, within=areas.Range("tpr", 0.2113, 0.7717)),
}
AT_A_POINT = {"recall": partial(rates.RecallAtFpr, max_fpr=0.2), "ks": rates.LargestGap, "eer": rates.EqualErrors}
ALL = SMOOTH | AT_A_POINT


def ranking_of(labels, scores, weight=None, count=None, groups=None):
    return Ranking.of(Sample(labels == 1, scores, Rows(scores.shape, weight=weight, count=count)), groups)


def derivatives(measure, labels, scores, mass, directions, step):
    """Central differences as the masses grow by these shares. Each changed sample is a group."""
    changed = mass * (1 + step * np.concatenate([directions, -directions]))
    groups = np.repeat(np.arange(len(changed)), len(labels))
    ranking = ranking_of(np.tile(labels, len(changed)), np.tile(scores, len(changed)), changed.ravel(), groups=groups)
    up, down = measure(ranking.tally).value.reshape(2, -1)
    return (up - down) / (2 * step)


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("decimals", [9, 0], ids=["distinct", "tied"])
@pytest.mark.parametrize("given", [(), ("weight",), ("count",), ("weight", "count")], ids=str)
def test_the_influence_of_an_area_is_its_derivative(path, name, decimals, given):
    (labels, scores), rng = binormal(40), np.random.default_rng(1)
    scores = scores.round(decimals)
    columns = {"weight": rng.lognormal(size=40), "count": rng.integers(1, 5, 40).astype(float)}
    weight, count = (columns[role] if role in given else np.ones(40) for role in columns)
    ranking = ranking_of(labels, scores, **{role: columns[role] for role in given})
    fit, psi = SMOOTH[name](ranking.tally), derivatives(SMOOTH[name], labels, scores, weight * count, np.eye(40), 1e-6)
    assert ranking.for_each_row(fit.slopes()) * weight * count == pytest.approx(psi, abs=1e-8)
    assert fit.spread[0] == pytest.approx(np.bincount(labels, psi**2 / count), rel=1e-5)


@pytest.mark.parametrize("name", AT_A_POINT)
@pytest.mark.parametrize("given", [None, "weight", "count"])
def test_the_influence_at_a_chosen_threshold_is_the_derivative_in_a_large_sample(path, name, given):
    """One row moves such a measure by a jump or not at all, so whole stretches of scores change weight here."""
    z = ndtri((np.arange(10_000) + 0.5) / 10_000)
    labels, scores = np.repeat([0, 1], len(z)), np.concatenate([z, 1.3 * z + 1.5]).round(3)
    mass = np.ones(len(labels)) if given is None else 1.0 + np.arange(len(labels)) % 3
    ranking = ranking_of(labels, scores, **({given: mass} if given else {}))
    psi = ranking.for_each_row(AT_A_POINT[name](ranking.tally).slopes()) * mass
    stretches = np.array([(labels == label) & side for label in (0, 1) for side in (scores < 0.2, scores > 1.6)]) * 1.0
    assert stretches @ psi == pytest.approx(
        derivatives(AT_A_POINT[name], labels, scores, mass, stretches, 0.15), rel=0.08
    )


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("decimals", [9, 1], ids=["distinct", "tied"])
def test_small_blocks_and_other_groups_change_no_influence(path, monkeypatch, name, decimals):
    (labels, scores), rng = binormal(600), np.random.default_rng(2)
    scores, weight, count = scores.round(decimals), rng.lognormal(size=600), np.full(600, 2.0)
    alone = ranking_of(labels[:300], scores[:300], weight[:300], count[:300])
    expected = ALL[name](alone.tally)
    value, spread, slopes = expected.value[0], expected.spread[0], alone.for_each_row(expected.slopes())
    monkeypatch.setattr(tallies, "BLOCK_SIZE", 7)
    cut = ranking_of(labels, scores, weight, count, np.arange(600) // 300)
    found = ALL[name](cut.tally)
    assert len(cut.tally.block_starts) > 10
    assert [found.value[0], *found.spread[0]] == pytest.approx([value, *spread], rel=1e-9)
    assert cut.for_each_row(found.slopes())[:300] == pytest.approx(slopes, abs=1e-12)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_precision_behind_a_negative_is_that_of_the_sample_with_it_and_within_its_bound(path, prevalence):
    labels, scores = binormal(50)
    tally = ranking_of(labels, scores).tally
    weight = np.where(labels == 1, 1.0, areas.negative_weight(tally, prevalence))
    longer = ranking_of(np.append(labels, 0), np.append(scores, 99), np.append(weight, 2 * weight[labels == 0][0]))
    behind = areas.average_precision_behind(tally, prevalence, 2.0)
    assert behind == pytest.approx(areas.average_precision(longer.tally).value)
    assert (
        0 < areas.average_precision(tally, prevalence).value - behind < areas.most_precision_lost(tally, prevalence, 2)
    )
