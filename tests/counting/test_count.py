"""Both ways of counting against `np.unique`, on scores that strain the buckets."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

import rocsolid
from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting import dispatch, folds
from rocsolid.counting.count import tally_of
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.running import flagged_in
from rocsolid.counting.second_pass import sum_of_squares
from rocsolid.counting.tally import Entries, HeldTally
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures.auc import pairs_won
from rocsolid.measures.average_precision import precision_gained
from rocsolid.measures.metric import AS_SAMPLED
from rocsolid.measures.names import metric_named

ROWS = 400_000
RNG = np.random.default_rng(0)
SMOOTH, LABELS = RNG.standard_normal(ROWS), RNG.random(ROWS) < 0.3
WEIGHT, COUNT = RNG.lognormal(size=ROWS), RNG.integers(1, 5, ROWS).astype(float)
ANY_BITS = RNG.integers(-(2**63), 2**63 - 1, ROWS, endpoint=True)

SCORES = {
    "smooth": SMOOTH,
    "float32": SMOOTH.astype(np.float32),
    "sorted": np.sort(SMOOTH),
    "packed": 0.5 + 1e-12 * SMOOTH,
    "two packs": np.sign(SMOOTH) + 1e-9 * SMOOTH[::-1],
    "piled near the ends": expit(40 * SMOOTH + 30),
    "clipped": np.clip(SMOOTH, -0.1, 0.1),
    "signed zeros": np.where(np.abs(SMOOTH) < 1, 0 * SMOOTH, SMOOTH),
    "infinite": np.where(np.abs(SMOOTH) > 0.5, np.inf * SMOOTH, SMOOTH),
    "every exponent": np.nan_to_num(ANY_BITS.view(np.float64)),
    "few": np.round(SMOOTH, 1),
    "few, then many": np.where(np.arange(ROWS) < 0.8 * ROWS, np.round(SMOOTH), SMOOTH),
    "strided": np.repeat(SMOOTH, 2)[::2],
    "few, strided": np.repeat(np.round(SMOOTH, 1), 2)[::2],
    "constant": np.zeros(ROWS),
    "int32": (SMOOTH * 1e6).astype(np.int32),
    "int64 to both ends": np.where(np.abs(SMOOTH) > 0.6, np.where(SMOOTH > 0, 2**63 - 1, -(2**63)), ANY_BITS),
    "uint64": ANY_BITS.view(np.uint64),
    "powers of two": 2 ** RNG.integers(0, 62, ROWS) + RNG.integers(0, 2000, ROWS),
}


def check(sample, groups=None):
    """The tally and the places equal those found with `np.unique` and `np.bincount`."""
    distinct, rank = np.unique(sample.scores, return_inverse=True)
    if sample.direction == "higher":
        distinct, rank = distinct[::-1], len(distinct) - 1 - rank
    entries, entry = np.unique(rank if groups is None else groups * len(distinct) + rank, return_inverse=True)
    places, size = 2 * entry + sample.is_positive, len(sample.scores)
    weight, count = (np.ones(size) if column is None else column for column in (sample.rows.weight, sample.rows.count))

    tally = tally_of(sample, groups)
    whole = tally.whole()
    np.testing.assert_array_equal(tally.order.scores(whole.keys), distinct[entries % len(distinct)])
    np.testing.assert_array_equal(tally.pieces.first_key, whole.keys[whole.starts[:-1]])
    np.testing.assert_array_equal(Ranking(tally, sample, groups).inverse_index, places)
    for found, amounts in ((whole.weights, weight * count), (whole.squares, weight**2 * count)):
        np.testing.assert_allclose(found.ravel(), np.bincount(places, amounts, 2 * len(entries)), rtol=1e-10)
    classes = sample.is_positive + (0 if groups is None else 2 * groups)
    for found, amounts in ((tally.rows, count), (tally.totals, weight * count), (tally.squares, weight**2 * count)):
        np.testing.assert_allclose(found.ravel(), np.bincount(classes, amounts, found.size), rtol=1e-10)


@pytest.mark.parametrize("kind", SCORES)
def test_any_scores_are_counted_exactly(path, kind):
    check(Sample(LABELS, SCORES[kind], Rows((ROWS,))))


@pytest.mark.parametrize("kind", ["smooth", "few", "piled near the ends"])
@pytest.mark.parametrize(
    "amounts", [{"weight": WEIGHT}, {"count": COUNT}, {"weight": WEIGHT, "count": COUNT}], ids=list
)
def test_weights_and_counts_go_with_their_rows(path, kind, amounts):
    check(Sample(LABELS, SCORES[kind], Rows((ROWS,), **amounts), "lower"))


@pytest.mark.parametrize("n_groups", [2, 300, 100_000])
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
def test_each_group_is_a_tally_of_its_own(path, n_groups, weight):
    groups = np.unique(np.random.default_rng(1).integers(0, n_groups, ROWS), return_inverse=True)[1]
    check(Sample(LABELS, np.round(SMOOTH, 4), Rows((ROWS,), weight=weight)), groups)


@pytest.mark.parametrize("n_groups", [3, 513, 70_000])
@pytest.mark.parametrize("kind", ["float32", "uint64", "piled near the ends", "clipped"])
def test_one_group_may_hold_most_rows(path, n_groups, kind):
    groups = np.where(np.arange(ROWS) < n_groups, np.arange(ROWS), 1)
    check(Sample(LABELS, SCORES[kind], Rows((ROWS,), weight=WEIGHT if n_groups == 513 else None), "lower"), groups)


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("term", [pairs_won, precision_gained])
def test_sorted_rows_fold_as_their_entries_do(path, kind, term):
    tally = tally_of(Sample(LABELS, SCORES[kind], Rows((ROWS,))), np.arange(ROWS) % 3)
    given = np.column_stack([tally.above, np.ones((len(tally.above), term.__code__.co_argcount - 1))])
    first_pass = partial(folds.sum_terms, term=term, given=given)
    found, expected = np.concatenate(tally.fold(first_pass)), np.concatenate(tally.map(first_pass))
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-6)
    frame = np.tile([0.3, -0.2, 1.0], (len(given), 1))
    for added in None, np.tile([1.0, 0.0, 1e-9], (len(given), 2, 1)):
        second_pass = partial(sum_of_squares, term=term, given=given, frame=frame, added=added)
        found, expected = np.concatenate(tally.fold(second_pass)), np.concatenate(tally.map(second_pass))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-6)


@pytest.mark.parametrize("kind", SCORES)
def test_weighted_rows_keep_their_order_and_ties_without_their_scores(monkeypatch, kind):
    monkeypatch.setattr(dispatch, "mode", "never")
    sample = Sample(LABELS, SCORES[kind], Rows((ROWS,), weight=WEIGHT))
    found, expected = tally_of(sample, merges=(NEGATIVE,)).whole(), tally_of(sample).whole()
    np.testing.assert_allclose(found.weights, expected.weights, rtol=1e-12)


@pytest.mark.parametrize(("size", "n_groups"), [(300, 1), (5000, 1), (ROWS, 1), (60, 2), (5000, 200), (ROWS, 4)])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_class_has_its_whole_weight_from_its_last_row_on(path, size, n_groups, direction):
    for power in (1, 2, -1):
        rows = Rows((size,), weight=WEIGHT[:size] ** (power / 2))
        sample = Sample(LABELS[:size], SMOOTH[:size] + 4 * LABELS[:size], rows, direction)
        tally = tally_of(sample, np.arange(size) % n_groups)
        flagged, weights = tally.table(partial(flagged_in, above=tally.above, ends=tally.ends)), tally.whole().weights
        for total, (start, stop) in zip(tally.totals, pairwise(tally.entry_starts[tally.group_starts]), strict=True):
            to_come = np.cumsum(weights[start:stop][::-1], axis=0)[::-1] - weights[start:stop]
            np.testing.assert_array_equal(flagged[start:stop] == total, to_come == 0)


def test_every_small_size_is_counted_exactly(path):
    for size in [*range(1, 70), 255, 256, 1023, 4096]:
        for kind in ("smooth", "few", "uint64", "every exponent"):
            check(Sample(LABELS[:size], SCORES[kind][:size], Rows((size,))))


RARE = RNG.random(ROWS) < 0.01
NAMES = [
    "roc_auc",
    "average_precision",
    "partial_auc@max_fpr=0.01",
    "partial_auc@min_recall=0.8",
    "ks",
    "eer",
    "recall@max_fpr=0.1%",
    "recall@top=100",
    "f1@threshold=1",
]


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_rare_positives_give_the_areas_of_any_scores(path, kind, direction):
    sample = Sample(RARE, SCORES[kind], Rows((ROWS,)), direction)
    ranks = np.unique(sample.scores, return_inverse=True)[1] * (1 if direction == "higher" else -1)
    tally = tally_of(sample, merges=(NEGATIVE,))
    for name, peer in {"roc_auc": roc_auc_score, "average_precision": average_precision_score}.items():
        assert metric_named(name).measure(tally, AS_SAMPLED).value[0] == pytest.approx(peer(RARE, ranks), rel=1e-12)


@pytest.mark.parametrize("shift", [-8, 3, 8])
def test_rare_positives_may_lie_apart_from_the_negatives(path, shift):
    scores = SMOOTH + shift * RARE
    assert rocsolid.score("average_precision", RARE, scores) == pytest.approx(average_precision_score(RARE, scores))
    assert rocsolid.score("roc_auc", RARE, scores) == pytest.approx(roc_auc_score(RARE, scores), rel=1e-12, abs=1e-15)


@pytest.mark.parametrize("nan", [np.nan, -np.nan])
@pytest.mark.parametrize("kind", ["smooth", "float32", "few", "infinite"])
def test_a_nan_is_found_at_the_ends_of_a_long_tally(path, monkeypatch, nan, kind):
    monkeypatch.setattr("rocsolid.metrics.shortcut._CACHED_ROWS", 0)
    for labels in RARE, LABELS:
        expected = rocsolid.evaluate(labels, SCORES[kind]).roc_auc().value
        assert rocsolid.score("roc_auc", labels, SCORES[kind]) == pytest.approx(expected, rel=1e-12)
        for row in labels.argmax(), labels.argmin():
            scores = SCORES[kind].copy()
            scores[row] = nan
            with pytest.raises(rocsolid.InputError, match=f"position {row}"):
                rocsolid.score("roc_auc", labels, scores)


def test_only_a_metric_that_merges_negatives_gets_a_reduced_tally(monkeypatch):
    monkeypatch.setattr(dispatch, "mode", "always")
    sample = Sample(RARE, SMOOTH, Rows((ROWS,)))
    assert tally_of(sample, merges=(NEGATIVE,)).entry_starts[-1] == 2 * RARE.sum() + 2
    for tally in tally_of(sample), tally_of(sample, merges=(POSITIVE,)), Ranking.of(sample).tally:
        assert tally.entry_starts[-1] == ROWS


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["smooth", "float32", "int32", "infinite", "few, then many"])
@pytest.mark.parametrize("labels", [RARE, LABELS], ids=["rare", "common"])
def test_merging_neighbours_changes_no_value_or_variance(path, name, kind, labels):
    scores = SCORES[kind] + labels.astype(SCORES[kind].dtype)
    sample, metric = Sample(labels, scores, Rows((ROWS,))), metric_named(name)
    whole = tally_of(sample)
    held = HeldTally(whole.order, Entries(*whole.whole()[:3]))
    found, expected = metric.fit(ranking := Ranking.of(sample)), metric.fit(Ranking(held, sample))
    np.testing.assert_allclose(found.value, expected.value, rtol=1e-12)
    np.testing.assert_allclose(rocsolid.score(name, labels, scores), expected.value, rtol=1e-12)
    np.testing.assert_allclose(found.sum_of_squares, expected.sum_of_squares, rtol=1e-8)
    by_row = expected.gradient_by_row(Ranking(held, sample))
    np.testing.assert_allclose(found.gradient_by_row(ranking), by_row, rtol=1e-7, atol=1e-15)


def test_a_breakdown_never_sorts_the_whole():
    evaluation = rocsolid.evaluate(LABELS, SMOOTH)
    evaluation.by(np.arange(ROWS) % 7).mean()
    assert "counted" not in vars(evaluation.counted.ranking.tally)
