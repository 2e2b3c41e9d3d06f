import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import rocsolid
from rocsolid.counting import count, dispatch
from rocsolid.counting import tally as tallies
from rocsolid.inference import bootstrap
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.rows import Rows
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.measures.eer import EER
from rocsolid.measures.partial_auc import Range, partial_auc
from rocsolid.measures.peaks import KS
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rules import rule_of
from rocsolid.runtime import progress
from tests.oracles import binormal

LABELS, SCORES = binormal(200)
RNG = np.random.default_rng(3)
COLUMNS = {"weight": RNG.lognormal(0, 0.5, 200), "count": RNG.integers(1, 4, 200), "cluster": RNG.integers(0, 50, 200)}
COMBINATIONS = [[role for bit, role in enumerate(COLUMNS) if number >> bit & 1] for number in range(8)]


def ranking_of(scores=SCORES, labels=LABELS, **given):
    return rocsolid.evaluate(labels, scores, **given).counted.ranking


def multiplicities(rows, classes, n_resamples=2000):
    return np.concatenate(list(bootstrap.multiplicities(rows, classes, IntervalOptions(n_resamples=n_resamples))))


@pytest.mark.parametrize("mean", [1, 3, 15, 16, 1000])
def test_a_row_is_drawn_a_poisson_number_of_times(mean):
    drawn = multiplicities(Rows((100,), count=np.full(100, float(mean))), np.zeros(100, int)).ravel()
    at = np.unique(drawn)
    assert np.searchsorted(np.sort(drawn), at, "right") / len(drawn) == pytest.approx(
        stats.poisson.cdf(at, mean), abs=0.004
    )


@pytest.mark.parametrize("cluster", [None, np.arange(12) // 2])
def test_no_replicate_loses_a_class(cluster):
    classes = np.array([0] * 9 + [1, 2, 2])
    drawn = multiplicities(Rows((12,), cluster=cluster), classes)
    assert (drawn @ np.eye(3)[classes]).min() == 1
    assert cluster is None or np.array_equal(drawn[:, ::2], drawn[:, 1::2])


@pytest.mark.parametrize("roles", COMBINATIONS, ids=str)
def test_paired_replicates_are_the_measure_of_the_redrawn_rows(path, roles):
    given, models = {role: COLUMNS[role] for role in roles}, [SCORES, SCORES.round()]
    rankings = [ranking_of(scores, **given) for scores in models]
    at, rows = bootstrap.distinct_rows(rankings)
    weights = multiplicities(rows, LABELS[at], 4) * given.get("weight", np.ones(200))[at]
    expected = [[roc_auc_score(LABELS[at], own[at], sample_weight=weight) for own in models] for weight in weights]
    assert bootstrap.replicates(
        rankings, ROC_AUC.measure_for(rankings[0]), IntervalOptions(n_resamples=4)
    ) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("roles", COMBINATIONS, ids=str)
@pytest.mark.parametrize("call", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("decimals", [9, 0])
def test_the_standard_error_is_near_the_analytic_one(roles, call, decimals):
    ask = getattr(rocsolid.evaluate(LABELS, SCORES.round(decimals), **{role: COLUMNS[role] for role in roles}), call)
    assert ask(method="bootstrap").standard_error == pytest.approx(ask().standard_error, rel=0.1)


def test_the_interval_is_near_scipys():
    expected = stats.bootstrap(
        (SCORES[LABELS == 1], SCORES[LABELS == 0]),
        lambda a, b, axis: stats.mannwhitneyu(a, b, axis=axis).statistic / (a.shape[axis] * b.shape[axis]),
        n_resamples=4000,
        rng=0,
    ).confidence_interval
    found = rocsolid.evaluate(LABELS, SCORES).roc_auc(method="bootstrap", n_resamples=4000)
    assert (found.low, found.high) == pytest.approx(expected, abs=0.007)


def test_batches_have_the_keys_of_the_original_and_are_not_counted_again(monkeypatch):
    ranking = ranking_of(cluster=COLUMNS["cluster"])
    assert len(ranking.inverse_index) == 200
    monkeypatch.setattr(count, "tally_of_rows", None)
    batches = [tally for (tally,) in bootstrap.redrawn([ranking], IntervalOptions(n_resamples=3000))]
    assert len(batches) > 1
    assert sum(tally.n_groups for tally in batches) == 3000
    assert np.array_equal(batches[0].whole().keys, np.tile(ranking.tally.whole().keys, batches[0].n_groups))


@pytest.mark.parametrize("roles", [[], ["weight"], ["cluster"]], ids=str)
def test_the_seed_alone_decides_the_result(monkeypatch, roles):
    def interval(**seed):
        evaluation = rocsolid.evaluate(LABELS, SCORES, **{role: COLUMNS[role] for role in roles})
        found = evaluation.roc_auc(method="bootstrap", n_resamples=3000, **seed)
        return found.low, found.high

    monkeypatch.setattr(dispatch, "mode", "never")
    first = interval()
    assert interval(rng=1) == interval(rng=np.random.default_rng(1)) != first
    monkeypatch.setattr(dispatch, "mode", "always")
    monkeypatch.setattr(tallies, "BLOCK_SIZE", 64)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert interval() == pytest.approx(first, rel=1e-12)


@pytest.mark.parametrize(
    "quantity",
    [
        *(ROC_AUC, KS, EER, rate_at("recall", rule_of("max_fpr", 0.3))),
        *(AVERAGE_PRECISION, partial_auc(Range("tpr", 0.3, 0.8), False)),
    ],
    ids=lambda quantity: quantity.name,
)
def test_a_shortened_ranking_has_the_same_figures(quantity):
    labels, scores = binormal(2000, prevalence=0.05)
    ranking = ranking_of(scores.round(2), labels)
    short = bootstrap.shortened(ranking, quantity.merges)
    assert short.tally.entry_starts[-1] <= 2 * labels.sum() + 1
    assert quantity.fit(short).value == pytest.approx(quantity.fit(ranking).value)


def test_a_long_bootstrap_shows_progress_in_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    rocsolid.evaluate(LABELS, SCORES).roc_auc(method="bootstrap")
    assert "Bootstrap" in capsys.readouterr().err


@pytest.mark.parametrize("roles", [[], ["weight"], ["cluster"]], ids=str)
def test_a_paired_redraw_is_that_of_the_expanded_rows_in_any_order(roles):
    def difference(at, **more):
        models = {"old": SCORES[at], "new": SCORES.round()[at]}
        comparison = rocsolid.compare(LABELS[at], models, **{role: COLUMNS[role][at] for role in roles}, **more)
        found = comparison.roc_auc(method="bootstrap").differences["new"]
        return found.low, found.high, found.standard_error

    expanded = np.random.default_rng(0).permutation(np.repeat(np.arange(200), COLUMNS["count"]))
    assert difference(slice(None), count=COLUMNS["count"]) == pytest.approx(difference(expanded))
