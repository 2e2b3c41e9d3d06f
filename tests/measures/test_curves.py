import numpy as np
import pytest

from rocsolid.counting import tally as tallies
from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.measures import curves
from rocsolid.measures.cuts import key_of, squares_around
from rocsolid.measures.steps import step_past
from rocsolid.thresholds import neighbourhood


def youden(tp, fp, positives, negatives):
    return (tp * negatives - fp * positives) / (positives * negatives)


@pytest.fixture(params=[7, 2500])
def small_blocks(request, monkeypatch):
    monkeypatch.setattr(tallies, "BLOCK_SIZE", request.param)
    return request.param


def drawn(rows, n_groups, is_weighted, direction="higher"):
    """A tally, and for each group its thresholds with the `tp` and `fp` of flagging nothing and then each."""
    rng = np.random.default_rng(rows + n_groups)
    labels, groups = rng.random(rows) < 0.4, np.arange(rows) % n_groups
    sign = 1 if direction == "higher" else -1
    scores = sign * np.round(rng.standard_normal(rows) + labels, 1 if rows < 1000 else 4)
    # Eighths add up without rounding, so that the answers are exact.
    weight = rng.integers(1, 40, rows) / 8 if is_weighted else np.ones(rows)
    sample = Sample(labels, scores, Rows((rows,), weight=weight if is_weighted else None), direction)
    answers = []
    for own in (groups == group for group in range(n_groups)):
        thresholds = sign * np.unique(sign * scores[own])[::-1]
        flagged = sign * scores[own] >= sign * thresholds[:, None]
        tp, fp = (np.append(0, flagged @ (weight * side)[own]) for side in (labels, ~labels))
        answers.append((thresholds, tp, fp))
    return Ranking.of(sample, groups if n_groups > 1 else None).tally, answers


@pytest.fixture(params=[(1, False, "higher"), (1, True, "lower"), (3, True, "higher"), (25, False, "lower")], ids=str)
def case(request, path, small_blocks):
    return drawn(400 if small_blocks < 100 else 4000, *request.param)


def test_a_threshold_flags_what_a_comparison_does(case):
    tally, answers = case
    sign = 1 if tally.order.direction == "higher" else -1
    for threshold in [-np.inf, np.inf, 0.05, -9, 9, *answers[0][0][[0, 5, -1]]]:
        at = [np.count_nonzero(sign * thresholds >= sign * threshold) for thresholds, _, _ in answers]
        expected = [(tp[index], fp[index]) for (_, tp, fp), index in zip(answers, at, strict=True)]
        assert [(tp, fp) for fp, tp in curves.at_key(tally, key_of(tally.order, threshold))] == expected
    assert not curves.at_key(tally, key_of(tally.order, None)).any()


def test_the_peak_is_the_first_largest_point(case):
    tally, answers = case
    found = curves.peak(tally, youden, tally.totals[:, 1], tally.totals[:, 0])
    for group, (thresholds, tp, fp) in enumerate(answers):
        best = np.argmax(tp * fp[-1] - fp * tp[-1])
        assert (found.tp[group], found.fp[group]) == (tp[best], fp[best])
        assert best == 0 or tally.order.scores(found.key)[group] == thresholds[best - 1]


@pytest.mark.parametrize(("per_tp", "per_fp"), [(1, 0), (0, 1), (2, 1)])
def test_the_step_of_each_level_is_the_first_past_it(case, per_tp, per_fp):
    tally, answers = case
    levels = np.floor(np.outer([0.5, 0, 1, 0.3], tally.totals @ [per_fp, per_tp]) * 8) / 8
    key, start, end = step_past(tally, per_tp, per_fp, levels)
    for at in np.ndindex(levels.shape):
        thresholds, tp, fp = answers[at[1]]
        past = np.flatnonzero(per_tp * tp + per_fp * fp > levels[at])
        before, after = (past[0] - 1, past[0]) if len(past) else (-1, -1)
        assert (*start[at], *end[at]) == (fp[before], tp[before], fp[after], tp[after])
        assert not len(past) or tally.order.scores(key[at[0]])[at[1]] == thresholds[before]


@pytest.mark.parametrize("at", [0, 3, -1])
@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_the_squares_around_a_key_are_those_of_the_entries_on_each_side(case, at, offset):
    tally, answers = case
    keys = np.array([key_of(tally.order, thresholds[at]) + offset for thresholds, _, _ in answers])
    whole, groups = tally.whole(), tally.pieces.group.repeat(tally.pieces.entries)
    expected = np.zeros((len(keys), 3, 2))
    np.add.at(expected, (groups, 1 * (whole.keys >= keys[groups]) + (whole.keys > keys[groups])), whole.squares)
    np.testing.assert_array_equal(squares_around(tally, keys), expected)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_whole_curve_has_every_threshold(path, small_blocks, is_weighted):
    tally, (answer,) = drawn(3000, 1, is_weighted)
    np.testing.assert_array_equal(np.concatenate(curves.curve(tally)), np.concatenate(answer))


@pytest.mark.parametrize("at", [0, 700, -1])
def test_runs_are_single_entries_beside_the_threshold_and_lie_on_the_curve(path, small_blocks, at):
    tally, ((thresholds, tp, fp),) = drawn(3000, 1, True)
    runs = neighbourhood.runs_around(tally, key_of(tally.order, thresholds[at]))
    centre, distances = at % len(thresholds) + 1, neighbourhood.DISTANCES
    ends = np.unique(np.clip([*(centre - distances), *(centre + distances)], 0, len(thresholds)))
    np.testing.assert_array_equal(runs.weights.cumsum(axis=0).T, [fp[ends[1:]], tp[ends[1:]]])
    assert ends[runs.n_flagged] == centre
    np.testing.assert_array_equal(runs.squares.sum(axis=0), tally.squares[0])
