import json
import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013
from scipy.special import expit, ndtri
from sklearn import metrics

from rocsolid import InputError, cli, evaluate
from rocsolid.monitoring.history import Influences
from tests.engines.conftest import small_parts  # noqa: F401

MONDAY = date(2025, 1, 6)


def weeks(aucs, positives=200, negatives=2000, seed=0):
    """Binormal scores with this AUC in each week."""
    rng, rows = np.random.default_rng(seed), positives + negatives
    week, labels = np.repeat(np.arange(len(aucs)), rows), np.tile(np.arange(rows) < positives, len(aucs))
    scores = expit(rng.standard_normal(len(week)) + labels * np.sqrt(2) * ndtri(aucs)[week])
    days = np.datetime64(MONDAY) + 7 * week + rng.integers(0, 7, len(week))
    return pl.DataFrame({"y": labels, "s": scores, "t": days, "week": week, "n": rng.integers(1, 4, len(week))})


def monitored(data, *, reference=4, threshold=None, **options):
    return evaluate("y", "s", data=data, **options).monitor("t", reference=reference, threshold=threshold)


def test_each_period_has_the_figures_of_its_own_rows(path):
    data = weeks([0.8] * 6, 20, 80)
    for week, row in enumerate(monitored(data, threshold=0.6, weight="n").table.iter_rows(named=True)):
        labels, scores, weight = (data.filter(week=week)[name].to_numpy() for name in "ysn")
        expected = {
            "roc_auc": metrics.roc_auc_score(labels, scores, sample_weight=weight),
            "average_precision": metrics.average_precision_score(labels, scores, sample_weight=weight),
            "brier": metrics.brier_score_loss(labels, scores, sample_weight=weight),
            "log_loss": metrics.log_loss(labels, scores, sample_weight=weight),
            "precision": metrics.precision_score(labels, scores >= 0.6, sample_weight=weight),
            "recall": metrics.recall_score(labels, scores >= 0.6, sample_weight=weight),
            "mean_probability": np.average(scores, weights=weight),
            "prevalence": np.average(labels, weights=weight),
            "median_score": np.quantile(np.repeat(scores, weight), 0.5, method="higher"),
        }
        assert {name: row[name] for name in expected} == approx(expected)
        assert (row["period"], row["is_reference"]) == (MONDAY + timedelta(weeks=week), week < 4)


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32, pl.Int64])
def test_score_drift_is_the_stability_index_over_the_tenths_of_the_reference(path, dtype):
    data = weeks([0.8] * 4, 100, 400).with_columns(
        s=((pl.col("s") + 0.1 * (pl.col("week") == 3)) * 1e6 - 5e5).cast(dtype)
    )
    earlier = data.filter(pl.col("week") < 2)
    cuts = np.sort(earlier["s"])[100::100]

    def shares(rows):
        return (np.bincount(np.searchsorted(cuts, rows["s"], side="right"), minlength=10) + 0.5) / (len(rows) + 5)

    usual, each = shares(earlier), np.array([shares(data.filter(week=week)) for week in range(4)])
    for reference in (2, evaluate("y", "s", data=earlier.cast({"s": pl.Float64}))):
        table = monitored(data, reference=reference).table
        assert table["score_drift"].to_numpy() == approx(((each - usual) * np.log(each / usual)).sum(axis=1))
        assert "brier" not in table.columns


def test_empty_and_one_class_periods_are_shown_and_never_alert():
    data = weeks([0.8] * 8, 20, 80).filter(pl.col("week") != 5, (pl.col("week") != 6) | pl.col("y").not_())
    found = monitored(data, threshold=0.5)
    rows = found.table.select("n_positive", "n_negative", "roc_auc", "alert", "tp", "recall").rows()
    assert rows[5:7] == [(0, 0, None, False, 0, None), (0, 80, None, False, 0, None)]
    assert "2 periods" in str(found)
    json.dumps(pickle.loads(pickle.dumps(found)).to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(3))
def test_a_drop_alerts_for_as_long_as_it_lasts_and_a_rise_does_not(seed):
    alerts = monitored(weeks([0.85] * 10 + [0.77] * 20 + [0.85] * 4, seed=seed), reference=8).table["alert"]
    assert not alerts[:10].any()
    assert alerts[13:30].all()
    assert not alerts[31:].any()
    assert monitored(weeks([0.85] * 10 + [0.95] * 10), reference=8).alerts.is_empty()


def test_a_drop_too_small_for_one_period_is_found_in_many():
    runs = [monitored(weeks([0.85] * 16 + [0.825] * 30, seed=seed), reference=16).alerts for seed in range(6)]
    assert sum((alerts["alert_window"] >= 8).any() for alerts in runs) >= 4


def test_the_alert_ends_with_the_drop():
    found = monitored(weeks([0.85] * 8 + [0.5] + [0.85] * 20), reference=8)
    assert found.table["alert"].arg_true().to_list() == [8]
    assert "in 1 of the 21 periods tested, at 2025-03-03" in str(found).replace("\n", " ")


def test_no_alert_depends_on_later_data():
    data = weeks([0.85] * 6 + [0.79] * 4 + [0.85] * 3 + [0.7], seed=1)
    whole = monitored(data).table.select("alert", "alert_window", "score_drift")
    assert whole["alert"].any()
    for stop in range(4, 14):
        assert_frame_equal(monitored(data.filter(pl.col("week") < stop)).table.select(whole.columns), whole[:stop])


def test_a_shift_of_all_scores_in_the_reference_does_not_hide_a_drop():
    data = weeks([0.85] * 4 + [0.7] * 2).with_columns(s=pl.col("s") + pl.col("week"))
    found = monitored(data)
    assert found.reference.value == approx(found.table["roc_auc"][:4].mean())
    assert found.is_alerting


def test_another_evaluation_can_be_the_reference():
    reference = evaluate("y", "s", data=weeks([0.85] * 8))
    found = monitored(weeks([0.6, 0.85], seed=1), reference=reference)
    assert found.table.select("alert", "is_reference").rows() == [(True, False), (False, False)]
    assert found.reference == reference.roc_auc()


def test_perfect_periods_raise_no_alert_until_the_order_flips():
    data = weeks([0.5] * 7, 20, 20).with_columns(s=(pl.col("y") ^ (pl.col("week") == 6)).cast(pl.Float64))
    assert monitored(data).table["alert"].to_list() == [False] * 6 + [True]


def test_a_count_gives_the_results_of_the_repeated_rows(path):
    data = weeks([0.85] * 4 + [0.6] * 2, 30, 100)
    repeated = data[np.repeat(np.arange(len(data)), data["n"])]
    assert_frame_equal(monitored(data, count="n", threshold=0.5).table, monitored(repeated, threshold=0.5).table)


def test_a_stated_prevalence_gives_the_figures_of_reweighted_negatives():
    data = weeks([0.8] * 5, 50, 50)
    columns = ["prevalence", "average_precision", "brier", "mean_probability", "median_score", "precision"]
    weighted = monitored(data, weight=np.where(data["y"], 1, 9), threshold=0.5).table.select(columns)
    assert_frame_equal(monitored(data, prevalence=0.1, threshold=0.5).table.select(columns), weighted)


@pytest.mark.parametrize("options", [{}, {"weight": "n"}])
@pytest.mark.usefixtures("small_parts")
def test_rows_that_are_not_in_memory_give_the_same_table(options):
    data = weeks([0.85] * 4 + [0.6] * 2, 30, 100).with_columns(pl.col("s").round(1))
    lazy = monitored(data.lazy(), threshold=0.5, max_memory="1MB", **options)
    assert_frame_equal(lazy.table, monitored(data, threshold=0.5, **options).table)


def test_a_run_no_longer_than_its_reference_says_that_nothing_was_tested():
    assert "Nothing was tested" in str(monitored(weeks([0.8] * 3, 5, 5)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": 0}, "whole number"),
        ({"reference": "4w"}, "not a number"),
        ({"reference": 1}, "at least reference=2"),
        ({"reference": evaluate([0, 1], [1, 0], direction="lower")}, "same direction"),
        ({"threshold": np.nan}, "not a number"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        monitored(weeks([0.8] * 3, 5, 5).filter(pl.col("y") | (pl.col("week") > 0)), **options)


def test_the_variance_of_a_window_includes_clusters_that_span_its_periods():
    rng = np.random.default_rng(0)
    psi = rng.random((6, 9)) * (rng.random((6, 9)) < 0.6)
    influences = Influences(*np.nonzero(psi), psi[psi > 0])
    for window in (1, 2, 4, 16):
        parts = [psi[:, max(stop - window, 0) : stop] for stop in range(1, 10)]
        assert influences.shared(window, 9) == approx(
            [(part.sum(axis=1) ** 2).sum() - (part**2).sum() for part in parts]
        )


def test_clusters_leave_the_reference_as_it_is():
    data = weeks([0.9, 0.7, 0.8], 30, 90).with_columns(card=pl.int_range(pl.len()) % (5 + 20 * pl.col("week")))
    plain, clustered = (
        evaluate("y", "s", data=data, cluster=card).monitor("t", reference=2) for card in (None, "card")
    )
    assert plain.reference.value == clustered.reference.value == approx(plain.table["roc_auc"][:2].mean())


def late_labels(**more):
    """Ten weeks of which the last three have no labels, and lower scores."""
    rng = np.random.default_rng(0)
    week, labels = np.repeat(np.arange(10), 300), (rng.random(3000) < 0.3).astype(float)
    scores = rng.normal(size=3000) + labels - 3 * (week >= 7)
    return pl.DataFrame({"week": week, "y": labels, "s": scores, "known": np.where(week < 7, labels, np.nan), **more})


@pytest.mark.parametrize("amounts", [{}, {"weight": "n"}, {"count": "n"}])
def test_the_scores_of_rows_without_a_label_count_as_if_they_had_one(amounts):
    table = late_labels(n=np.arange(3000) % 4)
    table = table.with_columns(known=pl.when(pl.int_range(3000) % 7 > 0).then("known"))
    found, whole = (
        evaluate(labels, "s", data=table, missing="drop", **amounts).monitor("week", every="1i", threshold=0)
        for labels in ("known", "y")
    )
    for column in ("median_score", "score_drift"):
        assert found.table[column].to_list() == pytest.approx(whole.table[column].to_list())
    assert found.table.select(pl.col("n_positive") + pl.col("n_negative") + pl.col("n_unlabelled")).equals(
        whole.table.select(pl.col("n_positive") + pl.col("n_negative"))
    )
    assert [found.table[name].is_null().to_list() for name in ("roc_auc", "flagged")] == [[False] * 7 + [True] * 3] * 2


def test_periods_without_labels_are_told_in_text_charts_and_the_command(tmp_path, capsys):
    late_labels().write_csv(tmp_path / "a.csv")
    monitor = evaluate("known", "s", data=late_labels(), missing="drop").monitor("week", every="1i")
    assert monitor.n_dropped == monitor.summary().n_unlabelled == 900
    assert monitor.plot(ax=Figure().subplots(), metric="score_drift").lines[0].get_ydata()[-1] > 1
    command = f"monitor {tmp_path}/a.csv --label known --score s --time week --every 1i --drop-missing"
    assert cli.run([*command.split(), "--report", str(tmp_path / "a.html")]) == 0
    page = (tmp_path / "a.html").read_text()
    assert all(
        "No labels have come for 3 periods" in " ".join(text.split())
        for text in (str(monitor), capsys.readouterr().out, page)
    )
    assert "Score drift (PSI)" in page


def test_periods_before_the_first_label_do_not_use_up_the_reference():
    monitor = evaluate("known", "s", data=late_labels(), missing="drop").monitor(
        -late_labels()["week"], every="1i", reference=2
    )
    assert monitor.table["is_reference"].to_list() == [True] * 5 + [False] * 5


def test_rows_that_are_in_no_period_are_counted_aloud():
    table = late_labels().with_columns(s=pl.when(pl.col("week") < 9).then("s"))
    monitor = evaluate("known", "s", data=table, missing="drop").monitor("week", every="1i")
    assert "In no period, for a missing value or an ignored label: 300 rows" in str(monitor)


def test_a_run_of_very_many_alerts_is_dated_by_its_ends():
    rng, periods = np.random.default_rng(0), np.repeat(np.arange(600), 100)
    labels = rng.random(len(periods)) < 0.5
    scores = rng.normal(size=len(periods)) + np.where(periods < 30, 2, -2) * (labels - 0.5)
    monitor = evaluate(labels, scores).monitor(periods, every="1i", reference=20)
    dated = [int(line.split()[0]) for line in str(monitor).splitlines() if "ALERT" in line]
    assert dated == [monitor.table["period"].filter(monitor.table["alert"])[0], *range(540, 600)]
