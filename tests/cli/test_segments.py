from pathlib import Path

import numpy as np
import pytest

from benchmarks.weak_segments import customers
from rocsolid import evaluate

EVAL = ["eval", "rows.csv", "--label", "y", "--score", "s"]


@pytest.fixture(autouse=True)
def evaluation(table):
    columns, labels, scores, _ = customers(np.random.default_rng(0), 10_000, 3, 0.3, weak_auc=0.5)
    rows = columns.with_columns(y=labels, s=scores)
    rows.write_csv("rows.csv", separator=";", decimal_comma=True)
    return evaluate("y", "s", data=rows)


@pytest.mark.parametrize(("typed", "bins"), [("4", 4), ("0.5,2", [0.5, 2]), ("2,", [2])])
def test_bins_are_those_of_python(answer, evaluation, typed, bins):
    assert (
        answer(*EVAL, "--by", "x2", "--bins", typed)["segments"] == evaluation.by("x2", bins=bins).to_dict()["segments"]
    )


def test_dates_are_cut_at_dates(answer):
    Path("days.csv").write_text("y,s,day\n" + "".join(f"{at % 2},{at},2025-01-{at:02}\n" for at in range(1, 21)))
    found = answer("eval", "days.csv", "--label", "y", "--score", "s", "--by", "day", "--bins", "2025-01-07")
    assert [(own["segment"], own["n_positive"]) for own in found["segments"]] == [
        ("< 2025-01-07", 3),
        (">= 2025-01-07", 7),
    ]


def test_gaps_and_weak_segments_are_those_of_python_and_are_in_the_report(answer, evaluation):
    flags = "--by country --baseline US --margin 1% --weak-segments country --weak-segments age --report a.html"
    found = answer(*EVAL, *flags.split())
    assert found["gaps"] == evaluation.by("country").compare("US", margin=0.01).to_dict()
    assert found["weak_segments"] == evaluation.weak_segments(["country", "age"]).to_dict()
    page = Path("a.html").read_text("utf-8")
    assert "Gaps in ROC AUC between segments" in page
    assert "country = BR and age &gt;= 65" in page


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        ("--bins 3", "--by"),
        ("--by country --bins 3", "neither numbers"),
        ("--by country --margin 0.1", "--baseline"),
        ("--by country --baseline XX", "no segment"),
        ("--weak-segments age --weak-segments age", "twice"),
    ],
)
def test_options_that_do_not_fit_are_refused(refusal, flags, mention):
    assert mention in refusal(*EVAL, *flags.split())
