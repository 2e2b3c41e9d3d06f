import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

import rocsolid
from rocsolid import InputError, evaluate
from tests.engines.conftest import small_parts  # noqa: F401
from tests.every_metric import two_models

labels, good, poor = two_models(3000)
rng = np.random.default_rng(1)
country = rng.choice(["BR", "DE", "US"], 3000, p=[0.2, 0.3, 0.5])
data = pl.DataFrame(
    {
        "y": labels,
        "s": np.where(country == "BR", poor, good),
        "country": country,
        "income": rng.lognormal(10, 1, 3000),
        "age": rng.integers(18, 90, 3000),
        "attack": np.where(labels, country, "none"),
    }
)
ev = evaluate("y", "s", data=data)


def sizes(breakdown):
    return (breakdown.table["n_positive"] + breakdown.table["n_negative"]).to_list()


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32, pl.Int64])
def test_quantile_bins_are_equal_and_hold_the_rows_that_their_names_say(dtype):
    income = data["income"].cast(dtype)
    assert "bins=5" in str(ev.by(income))
    found = ev.by(income, bins=5)
    assert sizes(found) == [600] * 5
    edges = [float(name.split("< ")[1]) for name in found.table["segment"][:4]]
    assert [(income < edge).sum() for edge in edges] == [600, 1200, 1800, 2400]


def test_given_edges_leave_no_row_out_and_go_with_other_columns():
    found = ev.by("age", bins=[30, 65])
    assert list(found) == ["< 30", "30 to < 65", ">= 65"]
    assert sizes(found) == np.histogram(data["age"], [0, 30, 65, 100])[0].tolist()
    both = ev.by(["country", "age"], bins={"age": [65]})
    assert both["DE", ">= 65"].n_positive == data.filter(pl.col("age") >= 65, country="DE")["y"].sum()
    days = data["age"].cast(pl.Date)
    for column, edge in ((days, date(1970, 2, 1)), (days.dt.strftime("%FT09:30"), "1970-02-01")):
        assert list(ev.by(column, bins=[edge])) == ["< 1970-02-01", ">= 1970-02-01"]


def test_an_edge_without_an_offset_follows_the_clock_of_the_column_s_zone():
    hours = (data["age"] * 3_600_000).cast(pl.Datetime("ms")).dt.replace_time_zone("America/New_York")
    assert sizes(ev.by(hours, bins=["1970-01-03"])) == sizes(ev.by("age", bins=[48]))
    assert sizes(ev.by(hours, bins=["1970-01-03T00:00Z"])) == sizes(ev.by("age", bins=[43]))
    with pytest.raises(InputError, match="skip"):
        ev.by(hours, bins=["2025-03-09 02:30"])
    with pytest.raises(InputError, match="Pass durations"):
        ev.by(data["age"].cast(pl.Duration("ms")), bins=["1970-01-03"])


@pytest.mark.parametrize(
    ("column", "bins"), [("country", 3), ("age", 1), ("age", [3, 2]), ("age", []), ("age", "5"), ("age", {"x": 2})]
)
def test_bins_that_make_no_sense_are_refused(column, bins):
    with pytest.raises(InputError, match="bins"):
        ev.by(column, bins=bins)


def test_a_segment_is_the_evaluation_of_its_rows():
    found, rows = pickle.loads(pickle.dumps(ev.by("country"))), data.filter(country="DE")
    assert found["DE"].to_dict() == evaluate("y", "s", data=rows).to_dict()
    assert_frame_equal(
        ev.by("country")["DE"].by("age", bins=2).table, evaluate("y", "s", data=rows).by("age", bins=2).table
    )
    restated = evaluate("y", "s", data=data, prevalence=0.01).by("country")
    assert restated["DE"].average_precision().value == approx(restated.table["average_precision"][1])
    with pytest.raises(InputError, match='no segment "de"'):
        found["de"]


def test_gaps_are_those_of_independent_samples(tmp_path):
    found = ev.by("country").compare()
    samples = {key: evaluate("y", "s", data=data.filter(country=key)) for key in ("US", "BR", "DE")}
    expected = rocsolid.compare_independent(samples).estimate("roc_auc").table
    assert_frame_equal(found.table, expected.rename({"model": "segment"}))
    assert ev.by("country", metric="log_loss").compare("BR").differences["US"].verdict == "better"
    ev.by("country").report(tmp_path / "a.html", baseline="US")
    assert "Gaps in ROC AUC between segments" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize("shares", ["clusters", "rows"])
def test_the_error_of_a_gap_allows_for_what_segments_share(shares):
    """Each cluster has a row in both segments, or both segments are set against the same negatives."""
    if shares == "clusters":
        other = (good + poor) / 2
        evaluation = evaluate(np.tile(labels, 2), np.append(good, other), cluster=np.tile(np.arange(3000), 2))
        found = evaluation.by(np.repeat(["a", "b"], 3000)).compare("a").differences["b"]
        paired = rocsolid.compare(labels, {"a": good, "b": other}).estimate("roc_auc").differences["b"]
        assert found.standard_error == approx(paired.standard_error, rel=1e-3)
        return
    found, s = ev.by("attack").compare("US").differences["DE"], data["s"].to_numpy()
    us, de = (s[data["attack"] == key, None] > s[labels == 0] for key in ("US", "DE"))
    parts = us.mean(axis=1), de.mean(axis=1), us.mean(axis=0) - de.mean(axis=0)
    assert found.standard_error == approx(sum(part.var(ddof=1) / len(part) for part in parts) ** 0.5, rel=1e-3)


def test_segments_of_one_class_are_each_set_against_the_other_class(tmp_path):
    found = ev.by("attack")
    expected = [
        roc_auc_score(*data.filter(pl.col("attack").is_in([key, "none"]))["y", "s"]) for key in ("BR", "DE", "US")
    ]
    assert found.table["roc_auc"].to_list() == approx([*expected, ev.roc_auc().value])
    assert found["BR"].roc_auc().value == approx(expected[0])
    assert "against all rows of the other class" in str(found)
    assert found.plot("roc", Figure().subplots()).get_legend() is not None
    found.report(tmp_path / "a.html")
    only_attacks = data["attack"].replace("none", None)
    assert evaluate("y", "s", data=data, missing="drop").by(only_attacks).table["roc_auc"].to_list() == approx(expected)


@pytest.mark.usefixtures("small_parts")
def test_rows_that_are_not_in_memory_give_the_same_bins_segments_and_gaps():
    lazy = evaluate("y", "s", data=data.lazy(), max_memory="1MB")
    assert_frame_equal(lazy.by("age", bins=3).table, ev.by("age", bins=3).table)
    assert_frame_equal(lazy.by("attack").table, ev.by("attack").table)
    assert_frame_equal(lazy.by("country").compare().table, ev.by("country").compare().table)
    assert lazy.by("country")["BR"].roc_auc().value == approx(ev.by("country")["BR"].roc_auc().value)
