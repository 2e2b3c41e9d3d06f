from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from rocsolid import compare_multiclass, evaluate_multiclass
from tests.multiclass.samples import sample_of

(_, LABELS, OLD), (_, _, NEW) = sample_of("classes", 600, 1.0), sample_of("classes", 600, 2.5, noise=1)
SITE = np.arange(600) % 2
CLASSES = ["--label", "y", "--classes", "0,1,2"]


def scores(*names):
    return [word for name in names for word in ("--score", name)]


@pytest.fixture(autouse=True)
def _files(rocsolid):
    shared = {"id": np.arange(600), "y": LABELS, "site": SITE}
    for name, own in {"old.csv": OLD, "new.csv": NEW}.items():
        pl.DataFrame(own, schema=list("abc")).with_columns(**shared).sample(
            fraction=1, shuffle=True, seed=ord(name[0])
        ).write_csv(name)
    pl.DataFrame(np.c_[OLD, NEW], schema=list("abcpqr")).with_columns(**shared).write_csv("both.csv")


def test_eval_gives_any_metric_by_class_and_by_segment(answer):
    command = ["eval", "new.csv", *CLASSES, *scores(*"abc"), "--metric", "eer", "--metric", "brier", "--by", "site"]
    found, expected = (
        answer(*command, "--average", "weighted", "--weighting", "equal"),
        evaluate_multiclass(LABELS, NEW),
    )
    assert found["brier"]["value"] == approx(expected.estimate("brier", "weighted").value)
    assert [row["eer"] for row in found["eer"]["table"]] == approx([expected[at].eer().value for at in range(3)])
    within = expected.by(SITE, metric="eer", average="weighted")
    assert [row["eer"] for row in found["segments"]] == approx(within.table["eer"].to_list())
    assert found["grouped_eer"]["low"] == approx(within.mean("equal").low)
    answer(*command, "--report", "a.html", "--plot", "a.png", "--plot-kind", "forest")
    assert all(
        words in Path("a.html").read_text(encoding="utf-8") for words in ("Brier score by class", "Within segments")
    )


def test_a_gate_holds_an_average_to_its_bounds(rocsolid):
    command = ["gate", "new.csv", *CLASSES, *scores(*"abc"), "--metric", "eer"]
    rules = (["--at-most", "0.2"], ["--at-most", "0.001"], ["--at-most", "0.2", "--by", "site", "--average", "micro"])
    assert [rocsolid(*command, *rule)[0] for rule in rules] == [0, 1, 0]


@pytest.mark.parametrize(
    ("given", "new"),
    [(["old.csv", "new.csv", "--id", "id", *scores(*"abc")], "new.csv"), (["both.csv", *scores(*"abcpqr")], "p")],
)
def test_models_are_compared_from_a_file_each_or_from_runs_of_columns(rocsolid, answer, given, new):
    expected = compare_multiclass(LABELS, {"old": OLD, "new": NEW})
    found = answer("compare", *given, *CLASSES, "--strategy", "ovo", "--report", "a.html", "--plot", "a.png")
    assert found["roc_auc"]["differences"][new]["low"] == approx(
        expected.roc_auc(strategy="ovo").differences["new"].low
    )
    found = answer("compare", *given, *CLASSES, "--metric", "brier", "--report", "a.html")
    assert found["brier"]["differences"][new]["value"] == approx(expected.estimate("brier").differences["new"].value)
    assert [rocsolid("gate", *given, *CLASSES, "--margin", "0", *more)[0] for more in ([], ["--baseline", new])] == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "both.csv", *scores(*"abcpq")], "Repeat --score"),
        (["compare", "both.csv", *scores(*"abc")], "Repeat --score"),
        (["compare", "both.csv", *scores(*"abcpqr"), "--by", "site"], "--by"),
        (["compare", "both.csv", *scores(*"abcpqr"), "--baseline", "q"], 'Choose from "a"'),
        (["gate", "both.csv", *scores(*"abc"), "--at-least", "0.5", "--positive", "1"], "--positive"),
        (["eval", "both.csv", *scores(*"abc"), "--metric", "eer", "--strategy", "ovo"], "no one-vs-one"),
    ],
)
def test_what_does_not_go_together_is_refused(refusal, words, message):
    assert message in refusal(*words, *CLASSES)
