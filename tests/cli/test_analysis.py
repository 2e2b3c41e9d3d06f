from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import brier_score_loss, roc_auc_score

from rocsolid import evaluate, evaluate_multiclass, sample_size

EVAL = ["eval", "data.csv", "--label", "y", "--score", "new"]

pytestmark = pytest.mark.usefixtures("table")


def test_the_features_of_one_run_combine_in_one_object(answer, table):
    flags = "--threshold 0.5 --best youden --calibration --partial-fpr 0 0.2 --standardize --by site --cross"
    found = answer(*EVAL, *flags.split())
    assert found["roc_auc"]["value"] == approx(roc_auc_score(table["y"], table["new"]))
    assert found["partial_auc"]["value"] == approx(roc_auc_score(table["y"], table["new"], max_fpr=0.2))
    assert found["calibration"]["brier"] == approx(brier_score_loss(table["y"], table["new"]))
    assert found["cross"]["pooled"] == approx(found["roc_auc"]["value"])
    assert [point["rule"] for point in found["operating_points"]] == ["threshold", "youden"]
    for point, outcomes in zip(found["operating_points"], found["segment_outcomes"], strict=True):
        caught = table.filter(pl.col("new") >= point["threshold"], y=1)
        assert point["tp"] == len(caught)
        assert {row["segment"]: row["tp"] for row in outcomes["segments"]} == dict(caught["site"].value_counts().rows())


@pytest.mark.parametrize("rule", ["max_fpr", "min_specificity", "min_recall", "min_precision", "top"])
def test_each_constraint_is_that_of_python(answer, table, rule):
    limits = (50, 70) if rule == "top" else (0.7, 0.9)
    flags = [text for limit in limits for text in (f"--{rule.replace('_', '-')}", str(limit))]
    evaluation = evaluate("y", "new", data=table, weight="w", prevalence=0.3)
    expected = [evaluation.at(**{rule: limit}).to_dict() for limit in limits]
    assert answer(*EVAL, "--weight", "w", "--prevalence", "30%", *flags)["operating_points"] == expected


def test_costs_go_only_to_the_criterion_that_takes_them(answer, table):
    flags = "--best f1 --best cost --fp-cost 1 --fn-cost 5"
    f1, cheapest = answer(*EVAL, *flags.split())["operating_points"]
    labels, scores = table["y"].to_numpy(), table["new"].to_numpy()
    costs = [((scores >= cut) & (labels == 0)).sum() + 5 * ((scores < cut) & (labels == 1)).sum() for cut in scores]
    assert (f1["rule"], cheapest["fp"] + 5 * cheapest["fn"]) == ("f1", min(costs))


def test_repeated_by_gives_each_combination_and_their_mean(answer, table):
    found = answer(*EVAL, "--by", "site", "--by", "sex", "--weighting", "equal")
    parts = table.partition_by("site", "sex", as_dict=True)
    expected = {" / ".join(key): roc_auc_score(rows["y"], rows["new"]) for key, rows in parts.items()}
    assert {row["segment"]: row["roc_auc"] for row in found["segments"]} == approx(expected)
    assert found["grouped_auc"]["value"] == approx(np.mean(list(expected.values())))


def test_json_has_every_segment_where_the_text_has_the_largest(answer, rocsolid):
    assert len(answer(*EVAL, "--by", "day")["segments"]) == 56
    assert "30 largest of 56" in rocsolid(*EVAL, "--by", "day", "--max-fpr", "0.1")[1]


def test_a_column_can_be_both_segment_and_cluster(answer):
    assert answer(*EVAL, "--by", "day", "--cluster", "day")["breakdown"]["by"] == ["day"]


def test_the_method_reaches_every_estimate(answer, table):
    flags = "--method bootstrap --n-resamples 200 --rng 3 --max-fpr 0.1 --partial-tpr 0.8 1 --by site"
    found = answer(*EVAL, *flags.split())
    expected = evaluate("y", "new", data=table).roc_auc(method="bootstrap", n_resamples=200, rng=3)
    assert found["roc_auc"] == found["breakdown"]["pooled"] == expected.to_dict()
    others = [found[name] for name in ("average_precision", "ks", "partial_auc", "grouped_auc")]
    assert {each["method"] for each in [*others, found["operating_points"][0]["recall"]]} == {"bootstrap"}


@pytest.mark.parametrize(("typed", "flagged"), [("-2", 2), ("-.5", 0), ("-1e0", 1), ("-inf", 4), ("-150%", 1)])
def test_a_negative_threshold_is_a_value(answer, typed, flagged):
    Path("data.csv").write_text("y,new\n1,-1\n0,-2\n1,-3\n0,-4\n")
    (point,) = answer(*EVAL, "--threshold", typed)["operating_points"]
    assert point["tp"] + point["fp"] == flagged


@pytest.mark.parametrize("typed", ["9007199254740993", "9007199254740993.0", "9.007199254740993e15"])
def test_a_threshold_beyond_the_digits_of_a_float_stays_exact(answer, typed):
    pl.DataFrame({"y": [1, 0, 0], "s": [2**53 + 1, 2**53, 0]}).write_parquet("big.parquet")
    (point,) = answer("eval", "big.parquet", "--label", "y", "--score", "s", "--threshold", typed)["operating_points"]
    assert (point["threshold"], point["tp"], point["fp"]) == (2**53 + 1, 1, 0)


@pytest.mark.parametrize(("labels", "typed"), [(["Cat", "Dog", "a, b"], 'cat, DOG,"a, b"'), ([-1, 0, 1], "-1,0,1")])
def test_classes_make_the_scores_one_model(answer, labels, typed):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, 90)
    shares = rng.dirichlet([1, 1, 1], 90) / 1.2 + np.eye(3)[codes] / 6
    pl.DataFrame({"y": np.array(labels)[codes], **dict(zip("pqr", shares.T, strict=True))}).write_csv("three.csv")
    command = ["eval", "three.csv", "--label", "y", "--score", "p", "--score", "q", "--score", "r", "--classes", typed]
    assert answer(*command)["roc_auc"]["value"] == approx(roc_auc_score(codes, shares, multi_class="ovr"))
    found = answer(*command, "--strategy", "ovo", "--average", "weighted")
    assert found["roc_auc"]["value"] == approx(roc_auc_score(codes, shares, multi_class="ovo", average="weighted"))
    expected = evaluate_multiclass(codes, shares, softmax=True, prevalence=[0.7, 0.2, 0.1]).average_precision()
    found = answer(*command, "--softmax", "--prevalence", "0.7,0.2,0.1")
    assert found["average_precision"]["value"] == approx(expected.value)


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        ("--threshold high", "--threshold high"),
        ("--threshold nan", "--threshold nan"),
        ("--threshold 0,5", "0.05"),
        ("--max-fpr 5", "pass 0.05"),
        ("--max-fpr -0.1", "--max-fpr -0.1"),
        ("--top 500%", "0% to 100%"),
        ("--prevalence 1", "--prevalence 1"),
        ("--best cost --fp-cost 1", "--fn-cost"),
        ("--best f1 --fp-cost 1", "--best cost"),
        ("--standardize", "--partial-fpr"),
        ("--partial-fpr 0.2 0.1", "--partial-fpr 0.2 0.1"),
        ("--partial-fpr 0 0.1 --partial-tpr 0.9 1", "one range"),
        ("--weighting equal", "--by"),
        ("--cross", "--by"),
        ("--rng 1", "--method bootstrap"),
        ("--method bootstrap --rng -1", "--rng -1"),
        ("--softmax", "--classes"),
        ("--classes 0,1", "Repeat --score"),
        ("--score old --classes 0,1 --by site --cross", "--cross"),
        ("--score old --classes 0,1 --threshold 0", "--threshold"),
        ("--score old --classes 0,1 --positive 1", "--positive"),
        ("--score old --classes 0,1 --direction old=lower", "one direction"),
        ("--json --markdown", "--markdown"),
        ("--max-memory lots", "--max-memory lots"),
        ("--prevalence 0.1 --prevalence 0.2", "--prevalence"),
    ],
)
def test_no_flag_is_ignored(refusal, flags, mention):
    assert mention in refusal(*EVAL, *flags.split())


def test_a_late_refusal_prints_nothing_of_the_earlier_scores(refusal):
    assert "0 to 1" in refusal(*EVAL, "--score", "id", "--calibration")


@pytest.mark.parametrize(
    "aim",
    [{"power": 0.8, "significance_level": 0.01, "negatives_per_positive": 2}, {"width": 0.1, "confidence_level": 0.9}],
)
def test_sample_size_is_that_of_python(answer, aim):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in aim.items()]
    assert answer("sample-size", "--auc", "0.75", *flags) == sample_size(0.75, **aim).to_dict()


def test_a_sample_size_has_one_aim(refusal):
    assert "--width" in refusal("sample-size", "--auc", "0.75", "--confidence-level", "0.9")
    assert "--power" in refusal("sample-size", "--auc", "0.75", "--width", "0.1", "--power", "0.9")
    assert "--auc" in refusal("sample-size")


def test_any_metrics_join_the_main_figures_under_their_names(rocsolid, answer, table):
    names = ["brier", "fpr@min_recall=95%", "eer"]
    flags = [word for name in names for word in ("--metric", name)]
    found, evaluation = answer(*EVAL, *flags), evaluate("y", "new", data=table)
    assert [found[name] for name in names] == [evaluation.estimate(name).to_dict() for name in names]
    printed = rocsolid(*EVAL, *flags, "--latex", "--report", "r.html")[1]
    assert "False positive rate at recall 0.95 & " in printed
    assert "The false positive rate at recall 0.95 is " in Path("r.html").read_text("utf-8")


def test_a_report_has_the_intervals_of_the_method_asked_for(answer, table):
    found = answer(*EVAL, "--method", "delong", "--report", "r.html")["roc_auc"]
    assert found["method"] == "delong"
    assert f"{found['low']:.4f} to {found['high']:.4f}" in Path("r.html").read_text("utf-8")
