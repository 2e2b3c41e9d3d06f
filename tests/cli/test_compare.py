import json
from pathlib import Path

import polars as pl
import pytest

from rocsolid import compare, evaluate

FILE = ["data.csv", "--label", "y"]
BOTH = [*FILE, "--score", "old", "--score", "new"]

pytestmark = pytest.mark.usefixtures("table")


@pytest.fixture
def comparison(table):
    return compare("y", ["old", "new"], data=table)


@pytest.fixture
def files(table):
    for seed, name in enumerate(["old", "new"]):
        table.select("id", "y", p=name).sample(fraction=1, shuffle=True, seed=seed).write_csv(f"{name}.csv")
    return ["old.csv", "new.csv", "--id", "id", "--label", "y", "--score", "p"]


def test_the_json_is_that_of_python(answer, comparison):
    assert answer("compare", *BOTH, "--margin", "0.01") == comparison.summary(margin=0.01).to_dict()
    assert answer("compare", *BOTH, "--method", "delong")["roc_auc"] == comparison.roc_auc(method="delong").to_dict()


def test_each_metric_is_that_of_python(answer, comparison):
    for flags, expected in {
        "average_precision": comparison.average_precision(),
        "partial_auc --max-fpr 0.2 --standardize": comparison.partial_auc(fpr=(0, 0.2), standardize=True),
        "recall --max-fpr 20%": comparison.recall(max_fpr=0.2),
    }.items():
        found = answer("compare", *BOTH, "--metric", *flags.split())[flags.split()[0]]
        assert found["differences"] == expected.to_dict()["differences"]


def test_models_are_compared_within_segments(answer, comparison):
    found = answer("compare", *BOTH, "--by", "site", "--weighting", "equal", "--margin", "0.02")
    assert found["grouped_auc"] == comparison.by("site").mean("equal", margin=0.02).to_dict()
    assert [row["segment"] for row in found["segments"]] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("average_precision", {}),
        ("recall --max-fpr 0.2", {"max_fpr": 0.2}),
        ("partial_auc --max-fpr 0.2", {"max_fpr": 0.2}),
        ("partial_auc --max-fpr 0.2 --standardize", {"max_fpr": 0.2, "standardize": True}),
    ],
)
def test_every_metric_is_compared_within_segments(answer, comparison, flags, keywords):
    metric, arguments = flags.split()[0], [*BOTH, "--by", "site", "--margin", "0.01", "--metric", *flags.split()]
    expected = comparison.by("site", metric=metric, **keywords).summary(margin=0.01).to_dict()
    found = answer("compare", *arguments, "--report", "r.html")
    assert (found[f"grouped_{metric}"], found["segments"]) == (expected["mean"], expected["segments"])
    assert "grouped_auc" not in found
    assert f"{expected['name']} against the baseline" in Path("r.html").read_text().partition("Within segments")[2]
    assert answer("gate", *arguments)["evidence"] == expected["mean"]


def test_a_note_on_the_rows_is_printed_once(rocsolid, table):
    table.with_columns(pl.col("old").shift()).write_csv("data.csv")
    _, output, _ = rocsolid("compare", *BOTH, "--by", "site", "--drop-missing")
    assert output.count("Missing values cost") == 1


@pytest.mark.parametrize("flags", ["", "--baseline old", "--baseline old.csv"])
def test_files_are_joined_by_id_and_not_by_order(answer, comparison, files, flags):
    found, expected = answer("compare", *files, *flags.split()), comparison.roc_auc().differences["new"]
    assert found["roc_auc"]["differences"]["new"]["standard_error"] == pytest.approx(expected.standard_error)


@pytest.mark.parametrize("scores", ["--score old", "--score old --score NEW", "--score new --score old"])
def test_the_baseline_need_not_be_among_the_scores(answer, scores):
    assert list(answer("compare", *FILE, *scores.split(), "--baseline", "new")["models"]) == ["new", "old"]


def test_unmatched_ids_are_refused_with_examples(refusal, files):
    pl.read_csv("new.csv").filter(pl.col("id") != 417).write_csv("new.csv")
    assert "417" in refusal("gate", *files, "--margin", "0.5")


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--score new --at-least 0.8", 0),
        ("--score new --at-least 0.99", 1),
        ("--score new --at-least 0.6 --at-most 0.7", 1),
        ("--score new --at-least 0.6 --at-most 0.999", 0),
        ("--score new --score old --at-least 0.8", 1),
        ("--score new --baseline old --margin 0", 0),
        ("--score old --baseline new --margin 0.05", 1),
        ("--score old --baseline new --margin 0.5", 0),
        ("--score new --at-least 0.4 --metric recall --max-fpr 0.1", 0),
        ("--score old --at-least 0.09 --metric partial_auc --max-fpr 0.1", 1),
        ("--score new --at-least 0.8 --by site", 0),
        ("--score new --at-most 0.25 --metric eer --by site", 0),
        ("--score old --at-most 0.25 --metric eer", 1),
        ("--score old --baseline new --margin 0.05 --by site", 1),
        ("--score old --baseline new --margin 0.3 --by site", 0),
        ("--score old --baseline new --margin 0.3 --by site --metric recall --max-fpr 0.1", 1),
    ],
)
def test_the_status_of_a_gate_is_its_outcome(rocsolid, flags, status):
    found, output, _ = rocsolid("gate", *FILE, *flags.split(), "--markdown")
    assert found == status
    assert ("### Passed", "### Failed")[status] in output


def test_a_gate_within_its_interval_cannot_tell(rocsolid, table):
    just_under = str(evaluate("y", "old", data=table).roc_auc().value - 0.001)
    status, output, _ = rocsolid("gate", *FILE, "--score", "old", "--at-least", just_under, "--json")
    assert (status, json.loads(output)["outcome"]) == (3, "cannot tell")
    assert rocsolid("gate", *BOTH, "--at-least", just_under)[0] == 3


@pytest.mark.parametrize("rule", ["--score new --at-least 0", "--score new --baseline old --margin 0.9"])
@pytest.mark.parametrize("rows", ["", "1,0.2,0.9\n1,0.3,0.8\n", "1,0.2,0.9\n0,0.3,NA\n", "1,NA,NA\n0,NA,NA\n"])
def test_a_file_with_one_class_or_none_never_passes(refusal, rule, rows):
    Path("data.csv").write_text("y,old,new\n" + rows)
    assert refusal("gate", *FILE, *rule.split(), "--drop-missing")


def test_two_perfect_rows_are_no_evidence(rocsolid):
    Path("data.csv").write_text("y,s\n1,0.9\n0,0.1\n")
    assert rocsolid("gate", *FILE, "--at-least", "0.6")[0] == 3


@pytest.mark.parametrize(
    ("command", "mention"),
    [
        ("gate --score new", "--at-least"),
        ("gate --score new --baseline old", "--margin"),
        ("gate --score new --at-least 0.8 --margin 0", "--margin"),
        ("gate --score new --at-least 0.8 --baseline old", "--baseline"),
        ("gate --score new --at-least 80", "pass 0.8"),
        ("gate --score new --at-least 0.8 --metric partial_auc --max-fpr 0.1", "runs from 0 to 0.1"),
        ("gate --score new --at-most 0.8", "Pass --at-least"),
        ("gate --score new --margin 0.01", "Repeat --score"),
        ("gate --score new --baseline new --margin 0.01", "two or more"),
        ("gate --score new --baseline old --margin -0.01", "--margin -0.01"),
        ("compare --baseline old", "--score"),
        ("compare --score old --score new --max-fpr 0.1", "--metric"),
        ("compare --score old --score new --metric recall", "--max-fpr"),
        ("compare --score old --score new --metric partial_auc --max-fpr 0", "--max-fpr 0"),
        ("compare --score old --score new --standardize", "--metric partial_auc"),
        ("gate --score new --at-least 0.2 --metric eer", "Pass --at-most"),
    ],
)
def test_a_rule_that_is_unclear_is_refused(refusal, command, mention):
    assert mention in refusal(*command.split(), *FILE)
