import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013
from sksurv.datasets import load_gbsg2
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw, cumulative_dynamic_auc
from sksurv.util import Surv

from benchmarks.survival import cohort
from rocsolid import InputError, compare_survival, evaluate, evaluate_survival, gate

WEIGHTINGS = pytest.mark.parametrize("weighting", ["harrell", "uno"])


def tied_cohort(seed, size=40):
    """Times and scores with many ties. An event of 2 is a competing one."""
    rng = np.random.default_rng(seed)
    time, event = rng.integers(0, 8, size), rng.integers(0, 3, size)
    time[:3], event[:3] = (0, 8, 8), (1, 0, 0)
    return time, event, rng.integers(0, 6, size) - time // 3, rng.uniform(0.2, 3, size)


def observed_until(moment, time, event, weight):
    """The Kaplan-Meier chance of staying uncensored until just before a moment."""
    chance = 1.0
    for at in np.unique(time[(event == 0) & (time < moment)]):
        censored = weight[(time == at) & (event == 0)].sum()
        chance *= 1 - censored / (censored + weight[time > at].sum())
    return chance


def by_brute_force(time, event, scores, weight, chance, horizon):
    is_case = ((event == 1) & (time <= horizon))[:, None]
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    competes = (event == 2) & ~outlasts
    pairs = is_case * np.outer(weight, weight) * (outlasts / chance[:, None] ** 2 + competes / np.outer(chance, chance))
    return np.sum(pairs * (np.sign(scores[:, None] - scores) + 1) / 2) / pairs.sum()


@WEIGHTINGS
@pytest.mark.parametrize("horizon", [None, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_concordance_and_its_error_are_those_of_all_pairs(path, weighting, horizon, seed):
    time, event, scores, weight = tied_cohort(seed)
    chance = np.array([observed_until(at, time, event, weight) if weighting == "uno" else 1.0 for at in time])

    def value(weights):
        return by_brute_force(time, event, scores, weights, chance, horizon or 8)

    influences = np.array([value(weight * (1 + 1e-6 * row)) - value(weight) for row in np.eye(40)]) / 1e-6
    found = evaluate_survival(time, event, scores, weight=weight).concordance(weighting, horizon)
    assert found.value == approx(value(weight), rel=1e-12)
    assert found.standard_error == approx(np.sqrt(influences @ influences * 40 / 39), rel=1e-4)
    assert found.low < found.value < found.high


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(0, 7))
def test_a_horizon_weights_each_known_outcome_by_its_chance_of_being_seen(seed, horizon):
    time, event, scores, weight = tied_cohort(seed)
    chance = np.array([observed_until(min(at, horizon + 0.5), time, event, weight) for at in time])
    is_known = (event != 0) | (time > horizon)
    expected = evaluate((event == 1) & (time <= horizon), scores, weight=is_known * weight / chance)
    found = evaluate_survival(time, event, scores, weight=weight).at_horizon(horizon)
    for metric in ("roc_auc", "average_precision"):
        assert found.estimate(metric).value == approx(expected.estimate(metric).value)
        assert found.estimate(metric).low == approx(expected.estimate(metric).low)
    assert found.influence() == approx(expected.influence(), abs=1e-12)


def test_it_agrees_with_scikit_survival():
    time, event, scores = cohort(np.random.default_rng(0), 500, 0.4, 1.0)
    found, outcome, horizon = evaluate_survival(time, event, scores), Surv.from_arrays(event, time), np.median(time)
    assert found.concordance().value == approx(concordance_index_censored(event, time, scores)[0])
    assert found.concordance("uno", horizon).value == approx(
        concordance_index_ipcw(outcome, outcome, scores, horizon)[0]
    )
    assert found.at_horizon(horizon).roc_auc().value == approx(
        cumulative_dynamic_auc(outcome, outcome, scores, [horizon])[0][0]
    )


def test_it_agrees_with_scikit_survival_on_a_real_trial():
    features, outcome = load_gbsg2()
    expected = concordance_index_censored(outcome["cens"], outcome["time"], -features["progrec"])[0]
    found = evaluate_survival(outcome["time"], outcome["cens"], features["progrec"], direction="lower")
    assert found.concordance().value == approx(expected)


@WEIGHTINGS
def test_counts_equal_repeated_rows_and_copies_in_a_cluster_add_no_certainty(weighting):
    (*columns, _), count = tied_cohort(0), 1 + np.arange(40) % 3
    counted = evaluate_survival(*columns, count=count).concordance(weighting, 5)
    repeated = evaluate_survival(*(own.repeat(count) for own in columns)).concordance(weighting, 5)
    assert (counted.value, counted.low, counted.high) == approx((repeated.value, repeated.low, repeated.high))
    copies = evaluate_survival(*(own.repeat(4) for own in columns), cluster=np.arange(40).repeat(4))
    once = evaluate_survival(*columns).concordance(weighting, 5)
    assert copies.concordance(weighting, 5).standard_error == approx(once.standard_error)


@WEIGHTINGS
def test_the_bootstrap_agrees_with_the_formula_for_a_model_and_for_a_difference(weighting):
    rng = np.random.default_rng(1)
    time, event, scores = cohort(rng, 400, 0.4, 1.0)
    models, horizon = {"old": scores + 2 * rng.standard_normal(400), "new": scores}, np.quantile(time, 0.7)
    comparison = compare_survival(time, event, models)
    formula = comparison.concordance(weighting, horizon)
    redrawn = comparison.concordance(weighting, horizon, method="bootstrap", n_resamples=200)
    assert formula.estimates["new"].value == comparison["new"].concordance(weighting, horizon).value
    assert redrawn.estimates["new"].standard_error == approx(formula.estimates["new"].standard_error, rel=0.2)
    assert redrawn.differences["new"].standard_error == approx(formula.differences["new"].standard_error, rel=0.2)
    assert formula.differences["new"].verdict == comparison.at_horizon(horizon).roc_auc().differences["new"].verdict
    assert gate(formula).outcome == "passed"


def test_a_perfect_order_of_few_rows_is_not_sure():
    found = evaluate_survival(range(8), [1] * 8, range(8), direction="lower").concordance()
    assert (found.value, found.high) == (1, 1)
    assert found.low < 0.9


def test_a_horizon_has_segments_and_counts_dropped_rows():
    time, event, scores = cohort(np.random.default_rng(0), 200, 0.4, 1.0)
    data = {
        "time": np.where(np.arange(200) < 3, np.nan, time),
        "event": event,
        "risk": scores,
        "site": event.cumsum() % 2,
    }
    found = evaluate_survival("time", "event", "risk", data=data, missing="drop").at_horizon(np.median(time))
    assert (found.n_dropped, len(found.by("site").table)) == (3, 2)
    assert "censored rows" in repr(found)


def test_unsteady_figures_say_so():
    time, event, scores = cohort(np.random.default_rng(0), 300, 0.6, 1.0)
    found, late = evaluate_survival(time, event, scores), np.sort(time)[-5]
    assert "unsteady" in found.concordance("uno").remarks[0]
    assert "only 4 rows" in found.concordance("uno", late).remarks[0]
    assert "only 4 rows" in repr(found.at_horizon(late))
    assert not found.concordance("uno", np.median(time)).remarks


@pytest.mark.parametrize(
    ("time", "event", "horizon", "message"),
    [
        ([1, -2, 3, 4], [1, 0, 1, 0], 2, "Found -2 in the times at position 1"),
        ([1, np.inf, 3, 4], [1, 0, 1, 0], 2, "A time is finite"),
        ([1, None, 3, 4], [1, 0, 1, 0], 2, "missing"),
        ([1, 2, 3, 4], [0, 0, 0, 0], 2, "no row has the event"),
        ([1, 2, 3, 4], [1, 2, 1, 2], 2, "censored=0 is not among them"),
        ([1, 2, 3, 4], [1, 0, 1, 0], 0.5, "No row has the event by horizon=0.5"),
        ([1, 2, 3, 4], [1, 0, 1, 0], 4, "No row is followed past horizon=4"),
        ([1, 2, 3, 4], [1, 0, 1, 2], 365, "the longest time is 4"),
        ([1, 2, 3], [1, 0, 1, 0], 2, "one of each"),
        (np.array([1, 2, 3, 4], "timedelta64[D]"), [1, 0, 1, 0], 2, "dates or durations"),
        (np.array([1, 2, 3, 4], "datetime64[D]"), [1, 0, 1, 0], 2, "dates or durations"),
    ],
)
def test_bad_input_names_its_cause(time, event, horizon, message):
    with pytest.raises(InputError, match=message):
        evaluate_survival(time, event, [4, 3, 2, 1]).at_horizon(horizon)


def test_rows_that_make_no_pair_have_no_concordance():
    with pytest.raises(InputError, match="no pair"):
        evaluate_survival([2, 2, 1], [1, 1, 0], [1, 2, 3]).concordance()


def test_results_print_pickle_and_plot():
    time, event, scores = cohort(np.random.default_rng(0), 200, 0.4, 1.0)
    one, both = evaluate_survival(time, event, scores), compare_survival(time, event, {"a": scores, "b": -scores})
    for found in (one, both):
        assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
        assert json.loads(json.dumps(found.to_dict()))["n_events"] == event.sum()
    assert "below 0.5 beyond doubt" in repr(both["b"])
    table = one.by_horizon()
    assert table["value"][3] == one.at_horizon(table["horizon"][3]).roc_auc().value
    assert one.plot(ax=Figure().subplots()).lines[0].get_ydata() == approx(table["value"].to_numpy())


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_expected_events_are_summed_over_the_censored_rows_too(direction):
    time, event, _, weight = tied_cohort(4)
    chances = np.random.default_rng(4).random(40)
    scores = chances if direction == "higher" else 1 - chances
    observed = np.array([observed_until(at, time, event, weight) for at in time])
    had_it, expected = np.sum(weight * (event == 1) * (time <= 5) / observed), weight @ chances
    found = evaluate_survival(time, event, scores, weight=weight, direction=direction).at_horizon(5)
    assert found.estimate("observed_to_expected").value == approx(had_it / expected)
    assert found.calibration().bias == approx((expected - had_it) / weight.sum())
    assert found.calibration().mean_probability == approx(expected / weight.sum())


def test_an_ignored_outcome_is_left_out_and_amounts_reach_a_horizon():
    time, event, scores, amount = tied_cohort(5)
    found, kept = evaluate_survival(time, event, scores, amount=amount, ignore=2), event != 2
    expected = evaluate_survival(time[kept], event[kept], scores[kept], amount=amount[kept])
    assert found.concordance().value == approx(expected.concordance().value)
    assert f"{np.sum(~kept)} rows with an ignored label" in str(found)
    caught = [own.at_horizon(5).estimate("amount_recall@threshold=2").value for own in (found, expected)]
    assert 0 < caught[0] == approx(caught[1])


def test_swapped_columns_and_misspelt_events_are_not_taken_for_competing_events():
    with pytest.raises(InputError, match="swapped"):
        evaluate_survival(np.arange(24) % 2, np.arange(24) // 2, range(24))
    with pytest.raises(InputError, match='"Default " is nearly "default"'):
        evaluate_survival([1, 2, 3], ["default", "Default ", "open"], [3, 2, 1], positive="default", censored="open")


def test_a_horizon_is_read_in_the_type_of_the_times():
    found = evaluate_survival(np.float32([0.05, 0.1, 0.2, 0.3]), [1, 1, 1, 0], [4, 3, 2, 1])
    assert found.at_horizon(0.1).n_positive == 2


@pytest.fixture(scope="module")
def vintages():
    """Loans of four years with one risk. The first year has not been followed for 12 months, and has competing ends."""
    rng = np.random.default_rng(0)
    risk, year = rng.uniform(0.05, 0.5, 1200), rng.integers(0, 4, 1200)
    ends = np.ceil([7 * (year + rng.random(1200)), rng.exponential(-12 / np.log(1 - risk)), rng.exponential(60, 1200)])
    return {
        "months": ends.min(axis=0),
        "end": ends.argmin(axis=0),
        "risk": risk,
        "old": risk + rng.random(1200),
        "year": year,
        "opened": np.datetime64("2024-06-01") - 365 * year,
        "half": np.arange(1200) % 2,
        "weight": rng.uniform(0.5, 2, 1200),
    }


def at_a_year(data, chosen=slice(None)):
    data = {name: values[chosen] for name, values in data.items()}
    return evaluate_survival("months", "end", "risk", data=data, weight="weight").at_horizon(12)


def test_each_segment_is_weighted_for_its_own_censoring(vintages):
    found = pickle.loads(pickle.dumps(at_a_year(vintages).by("year")))
    assert (list(found), found.n_dropped) == ([1, 2, 3], 0)
    assert "past the horizon: 1 segment" in " ".join(str(found).split())
    for row in found.table.to_dicts():
        alone = at_a_year(vintages, vintages["year"] == row["segment"])
        assert (row["prevalence"], row["roc_auc"]) == approx((alone.prevalence, alone.roc_auc().value))
        assert found[row["segment"]].prevalence == approx(alone.prevalence)
    within = at_a_year(vintages).by("year")[1].by("half").table["prevalence"][0]
    assert within == approx(at_a_year(vintages, (vintages["year"] == 1) & (vintages["half"] == 0)).prevalence)


def test_periods_and_compared_segments_are_weighted_likewise(vintages):
    whole = at_a_year(vintages)
    expected, monitor = whole.by("year").table, whole.monitor("opened", every="1y", reference=1)
    assert monitor.table["prevalence"].to_list() == approx([*expected["prevalence"][::-1], None])
    assert monitor.table["n_unlabelled"][-1] == np.sum(vintages["year"] == 0)
    assert monitor.n_dropped == monitor.table["n_unlabelled"].sum()
    models = compare_survival("months", "end", ["old", "risk"], data=vintages, weight="weight")
    assert len(models) == 2
    assert str(models.at_horizon(12)).count("is not known") == 1
    assert models.at_horizon(12).by("year").table["roc_auc"].to_list() == approx(expected["roc_auc"].to_list())
    with pytest.raises(InputError, match="its own censoring"):
        whole.weak_segments("year", metric="brier")


@pytest.mark.parametrize("metric", ["roc_auc", "brier", "observed_to_expected"])
def test_errors_at_a_horizon_are_no_smaller_than_a_jackknife_that_estimates_the_censoring_again(metric):
    time, event, scores = cohort(np.random.default_rng(6), 300, 0.7, 3.0, 0.7)
    horizon = np.quantile(time[event], 0.7)
    columns = time, event, 1 - np.exp(-(horizon**0.7) * np.exp(3 * scores))

    def estimate(rows):
        return evaluate_survival(*(own[rows] for own in columns)).at_horizon(horizon).estimate(metric)

    left_out = [estimate(np.arange(300) != row).value for row in range(300)]
    assert 0.95 < estimate(slice(None)).standard_error / (np.std(left_out) * np.sqrt(299)) < 1.25
