"""Thinned curves against the full ones of scikit-learn."""

import numpy as np
import pytest
from scipy.special import ndtri
from sklearn.metrics import precision_recall_curve, roc_curve

import rocsolid
from rocsolid.counting import tally as tallies
from rocsolid.counting.ranking import Ranking
from rocsolid.curves import outlines, score_axis, selections
from rocsolid.curves.thinning import Marks, thinned

ROWS, PIXELS = 150_000, 100


def simulated(shape):
    rng = np.random.default_rng(1)
    labels = rng.random(ROWS) < (0.002 if shape == "rare" else 0.4)
    scores = rng.standard_normal(ROWS) + 1.5 * labels
    if shape == "piles":
        scores = np.where(rng.random(ROWS) < 0.5, scores.round(), scores)
    if shape == "runs":
        scores, labels = np.arange(ROWS, dtype=float), np.repeat(rng.random(ROWS // 50) < 0.5, 50)
    return labels, scores, rng.lognormal(0, 2, ROWS) if shape == "weighted" else None


@pytest.fixture(params=["smooth", "rare", "piles", "runs", "weighted"])
def sample(request):
    labels, scores, weight = simulated(request.param)
    return (
        rocsolid.evaluate(labels, scores, weight=weight).counted.ranking.tally,
        (labels, scores),
        {"sample_weight": weight},
    )


def furthest(points, line):
    """The greatest distance of any of some points from a polyline, by brute force."""
    starts, steps = line[:-1], np.diff(line, axis=0)
    worst = 0
    for chunk in np.array_split(points[:: max(len(points) // 4000, 1)], 8):
        offsets = chunk[:, None] - starts
        along = np.clip((offsets * steps).sum(-1) / np.maximum((steps**2).sum(-1), 1e-300), 0, 1)
        worst = max(worst, np.linalg.norm(offsets - along[..., None] * steps, axis=-1).min(axis=1).max())
    return worst


def logarithmic(rates):
    return np.log10(np.maximum(rates, 1e-7)) / 7


@pytest.mark.parametrize(("outline", "scale"), [(outlines.roc, np.asarray), (outlines.log_roc, logarithmic)])
def test_the_roc_curve_is_within_half_a_pixel(sample, outline, scale):
    tally, rows, weight = sample
    fpr, tpr, _ = roc_curve(*rows, **weight, drop_intermediate=False)
    x, y = outline(tally, PIXELS)
    assert len(x) < 6 * PIXELS
    for part in (slice(None), slice(4000)):
        assert furthest(np.column_stack([scale(fpr), tpr])[part], np.column_stack([scale(x), y])) * PIXELS <= 0.5


def test_the_det_curve_is_within_half_a_pixel(sample):
    tally, rows, weight = sample
    fpr, tpr, _ = roc_curve(*rows, **weight, drop_intermediate=False)
    least = 1e-3

    def placed(*rates):
        return ndtri(np.clip(np.column_stack(rates), least, 0.8)) / (ndtri(0.8) - ndtri(least))

    assert furthest(placed(fpr, 1 - tpr), placed(*outlines.det(tally, PIXELS))) * PIXELS <= 0.5


def test_the_precision_recall_steps_are_within_half_a_pixel(sample):
    tally, rows, weight = sample
    precision, recall, _ = precision_recall_curve(*rows, **weight)
    x, y = outlines.precision_recall(tally, PIXELS, None)
    steps = np.column_stack([x.repeat(2)[:-1], y.repeat(2)[1:]])
    for part in (slice(-1), slice(-4000, -1)):
        assert furthest(np.column_stack([recall, precision])[part], steps) * PIXELS <= 0.5


def test_a_tie_bends_on_a_logarithmic_axis():
    tally = rocsolid.evaluate([0, 1] * 500, np.zeros(1000)).counted.ranking.tally
    x, y = outlines.log_roc(tally, PIXELS)
    np.testing.assert_allclose(x, y)
    assert np.diff(np.log10(x[x > 0])).max() < 0.15


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_points_kept_do_not_depend_on_where_blocks_end(path, monkeypatch, direction):
    labels, scores, _ = simulated("piles")
    marks = Marks(np.linspace(0, 6e4, 50), np.geomspace(1, 9e4, 50), np.linspace(-3, 3, 50), keeps_precision=True)
    found = []
    for size in (1 << 30, 777):
        monkeypatch.setattr(tallies, "BLOCK_SIZE", size)
        found.append(thinned(rocsolid.evaluate(labels, scores, direction=direction).counted.ranking.tally, marks))
    np.testing.assert_equal(*found)


def test_a_group_is_thinned_as_it_would_be_alone(path):
    labels, scores, _ = simulated("smooth")
    groups = np.arange(ROWS) % 3
    tally = Ranking.of(rocsolid.evaluate(labels, scores).counted.ranking.sample, groups).tally
    alone = rocsolid.evaluate(labels[1::3], scores[1::3]).counted.ranking.tally
    np.testing.assert_equal(outlines.roc(tally, PIXELS, 1), outlines.roc(alone, PIXELS))
    np.testing.assert_equal(selections.stops(tally, 100, 1), selections.stops(alone, 100))


def test_every_stop_has_the_counts_of_its_threshold(sample):
    tally, (labels, scores), weight = sample
    weights = np.ones(ROWS) if weight["sample_weight"] is None else weight["sample_weight"]
    stops = selections.stops(tally, 100)
    assert 40 < len(stops.scores) <= 100
    assert stops.scores[[0, -1]].tolist() == [scores.max(), scores.min()]
    flagged = scores >= stops.scores[:, None]
    np.testing.assert_allclose(stops.tp[1:] / stops.tp[-1], flagged @ (weights * labels) / weights[labels].sum())
    np.testing.assert_allclose(stops.fp[1:] / stops.fp[-1], flagged @ (weights * ~labels) / weights[~labels].sum())


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_the_histogram_is_numpys(direction, dtype):
    labels, scores, _ = simulated("piles")
    scores = (scores * 100).astype(dtype)
    tally = rocsolid.evaluate(labels, scores, direction=direction).counted.ranking.tally
    edges, shares = score_axis.histogram(tally, score_axis.window(tally))
    expected = [
        np.histogram(scores[labels == side].astype(float), edges)[0] / np.sum(labels == side) for side in (0, 1)
    ]
    np.testing.assert_allclose(shares.T, expected)
    np.testing.assert_allclose(shares.sum(axis=0), 1)


def test_far_outliers_and_infinities_are_left_off_the_axis_and_counted():
    labels, scores, _ = simulated("smooth")
    scores[:3] = np.inf, -np.inf, 1e12
    tally = rocsolid.evaluate(labels, scores).counted.ranking.tally
    shown = score_axis.window(tally)
    assert -5 < shown.low < shown.high < 6
    outside = score_axis.share_outside(score_axis.by_score(tally, shown, PIXELS), shown)
    assert outside == pytest.approx(np.mean((scores < shown.low) | (scores > shown.high)))


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("infinite", [[np.inf], [-np.inf], [np.inf, -np.inf]])
def test_many_infinite_scores_leave_the_others_on_the_axis(infinite, direction):
    labels, scores, _ = simulated("smooth")
    scores[::50] = np.resize(infinite, len(scores[::50]))
    shown = score_axis.window(rocsolid.evaluate(labels, scores, direction=direction).counted.ranking.tally)
    assert shown == (scores[np.isfinite(scores)].min(), scores[np.isfinite(scores)].max())


def test_the_stops_hold_the_points_of_round_limits(sample):
    tally, (labels, scores), weight = sample
    evaluation, stops = rocsolid.evaluate(labels, scores, weight=weight["sample_weight"]), selections.stops(tally, 600)
    for limit in np.arange(1, 100, 7) / 100:
        assert {evaluation.at(max_fpr=limit).threshold, evaluation.at(min_recall=limit).threshold} <= {
            None,
            *stops.scores,
        }
