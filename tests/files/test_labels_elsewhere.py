"""Labels by order, under other keys, by file and by column, and labels to leave out."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from rocsolid import evaluate, read
from rocsolid.cli import run

RNG = np.random.default_rng(1)
Y = RNG.integers(0, 2, 60)
OLD, NEW = (np.round(gain * Y + RNG.normal(size=60), 4) for gain in (0.5, 2))
ROWS = pl.DataFrame({"a": np.arange(60) // 10, "b": np.arange(60) % 10, "y": Y, "old": OLD, "new": NEW})
AUC = pytest.approx(roc_auc_score(Y, NEW))


@pytest.fixture
def csv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, frame, **how: frame.write_csv(name, **how) or name


def test_rows_are_paired_by_order_only_on_request(csv, command):
    files = csv("new.csv", ROWS["new",]), "--labels-from", csv("y.csv", ROWS["a", "y"])
    assert command("eval", *files, "--by-order", "--by", "a")["roc_auc"]["value"] == AUC
    assert "--by-order" in command("eval", *files)
    assert read("new.csv", labels_from="y.csv", by_order=True).equals(ROWS["new", "y"])
    both = command("compare", csv("old.csv", ROWS["old",]), *files, "--by-order")
    assert both["roc_auc"] == command("compare", csv("all.csv", ROWS), "--score", "old", "--score", "new")["roc_auc"]


def test_an_order_that_the_files_speak_against_is_refused(csv, saved, command):
    def refusal(scores, labels):
        return command("eval", scores, "--labels-from", labels, "--by-order")

    assert "has 60 rows and y.csv has 59" in refusal(csv("s.csv", ROWS["new",]), csv("y.csv", ROWS["y",][1:]))
    numbered = ROWS.with_row_index("id")
    assert "--id id" in refusal(csv("s.csv", numbered["id", "new"]), csv("y.csv", numbered["id", "y"].reverse()))
    assert "blank lines" in refusal(saved("s\n0.1\n\n0.5\n0.7\n", "s.csv"), saved("y\n0\n1\n\n1\n", "y.csv"))


def test_a_key_may_have_several_columns_and_other_names_among_the_labels(csv, command):
    scores, shuffled = csv("s.csv", ROWS["a", "b", "new"]), ROWS["b", "y", "a"].sample(fraction=1, shuffle=True, seed=0)
    joined = "eval", scores, "--labels-from", "y.csv", "--id", "a", "--id", "b"
    csv("y.csv", shuffled)
    assert command(*joined)["roc_auc"]["value"] == AUC
    assert "repeated ids" in command(*joined[:-2], "--score", "new")
    csv("y.csv", shuffled.rename({"a": "ward", "b": "bed"}))
    assert command(*joined, "--labels-id", "ward", "--labels-id", "bed")["roc_auc"]["value"] == AUC
    assert read(scores, labels_from="y.csv", id=["a", "b"], labels_id=["ward", "bed"])["y"].equals(ROWS["y"])
    assert "a column for each" in command(*joined, "--labels-id", "ward")
    csv("y.csv", ROWS["a", "b", "y"][:-1])
    assert "lacks 1 of the ids in s.csv: ('5', '9') (the first at line 61" in command(*joined)


def test_the_columns_of_a_key_are_not_run_together(saved):
    scores, labels = saved("a,b,s\n1,11,0.9\n11,1,0.1\n", "s.csv"), saved("a,b,y\n11,1,0\n1,11,1\n", "y.csv")
    assert read(scores, labels="y", labels_from=labels, id=["a", "b"])["y"].to_list() == [1, 0]


def test_each_class_may_have_a_file(csv, command):
    cases, controls = ROWS.drop("y").filter(Y == 1), ROWS.drop("y").filter(Y == 0)
    bare = csv("p.txt", cases["new",], include_header=False), csv("n.txt", controls["new",].rename({"new": "other"}))
    assert command("eval", bare[0], "--negatives-from", bare[1])["roc_auc"]["value"] == AUC
    assert evaluate("label", "column 1", data=read(bare[0], negatives_from=bare[1])).roc_auc().value == AUC
    files = csv("p.csv", cases), "--negatives-from", csv("n.csv", controls["new", "old", "a"])
    found = command("compare", *files, "--score", "old", "--score", "new", "--cluster", "a")
    expected = command("compare", csv("all.csv", ROWS), "--score", "old", "--score", "new", "--cluster", "a")
    assert found["roc_auc"]["differences"]["new"]["low"] == pytest.approx(
        expected["roc_auc"]["differences"]["new"]["low"]
    )
    assert 'n.csv has no column "b"' in command("eval", *files, "--score", "new", "--by", "b")
    assert "need no labels" in command("eval", *files, "--label", "a")
    assert "same scores" in command("eval", "p.txt", "--negatives-from", "p.txt")
    assert "is an input" in command("eval", *files, "--score", "new", "--report", "n.csv")


def test_each_class_may_have_a_list(saved, command):
    path = saved(json.dumps({"genuine": NEW[Y == 1].tolist(), "impostor": NEW[Y == 0].tolist()}))
    assert command("eval", path, "--score", "genuine", "--negatives", "impostor")["roc_auc"]["value"] == AUC
    assert "--negatives" in command("eval", path)


@pytest.mark.parametrize(("third", "typed"), [("0.5", ".50"), ("-1", "-1"), ("Draw", "draw"), ("?", "?")])
@pytest.mark.parametrize("memory", [[], ["--max-memory", "1MB"]])
def test_a_third_label_is_left_out_and_counted_on_request(
    saved, command, small_blocks, monkeypatch, third, typed, memory
):
    monkeypatch.setattr("rocsolid.engines.budget._LEAST_ROWS", 10)
    monkeypatch.setattr("rocsolid.engines.budget._BYTES_PER_ROW", 10**6)
    path = saved(ROWS["y", "new"].write_csv().replace("y,", "won,") + f"{third},0.3\n{third.upper()},\n")
    found = command("eval", path, "--ignore", typed, *memory)
    assert (found["roc_auc"]["value"], found["n_dropped"]) == (AUC, 2)
    assert "leave them out with --ignore" in command("eval", saved(path.read_text()[:-1] + "1\n"), "--label", "won")


def test_an_ignored_label_does_not_confuse_a_predicted_class(saved, command):
    rows = "y,s,p\nbad,0.9,bad\ngood,0.8,good\nvoid,0.7,bad\nbad,0.6,good\ngood,0.7,good\n"
    found = command("eval", saved(rows), "--positive", "bad", "--ignore", "void", "--score", "s", "--predicted", "p")
    assert found["roc_auc"]["value"] == 1


def test_repeated_labels_are_a_multilabel_model_in_every_command(csv, command):
    other = RNG.integers(-1, 2, 60)
    path = csv("all.csv", ROWS.with_columns(z=other, zs=other + OLD, never=0))
    labels, scores = ["--label", "y", "--label", "z", "--ignore", "-1"], ["--score", "new", "--score", "zs"]
    expected = pytest.approx((roc_auc_score(Y, NEW) + roc_auc_score(other[other >= 0], (other + OLD)[other >= 0])) / 2)
    found = command("eval", path, *labels, *scores, "--label", "never", "--score", "a", "--by", "b")
    assert (found["roc_auc"]["value"], found["left_out"]) == (expected, ["never"])
    assert command("gate", path, *labels, *scores, "--at-least", "0.5")["evidence"]["value"] == expected
    both = command("compare", path, *labels, "--score", "old", "--score", "b", *scores)
    assert both["roc_auc"]["estimates"]["new"]["value"] == expected
    assert "--label names 2, and there are 1" in command("eval", path, *labels, "--score", "new")
    assert "multilabel" in command("monitor", path, *labels, "--score", "new", "--time", "a", "--every", "1i")


def test_guessing_among_many_columns_passes_over_the_file_a_few_times(csv, command, monkeypatch):
    from rocsolid.files.formats.delimited import Delimited

    passes, batches = [], Delimited.batches
    monkeypatch.setattr(Delimited, "batches", lambda *arguments: passes.append(1) or batches(*arguments))
    wide = ROWS["y", "new"].with_columns(pl.lit([None, "same"][at % 2]).alias(f"x{at}") for at in range(300))
    assert command("eval", csv("wide.csv", wide))["roc_auc"]["value"] == AUC
    assert len(passes) < 10


def test_labels_that_have_not_come_are_missing_values(csv, command):
    rows = ROWS.with_row_index("id")
    files = csv("s.csv", rows["id", "a", "new"]), "--labels-from", csv("y.csv", rows["id", "y"][:50])
    files += "--id", "id", "--score", "new"
    assert "lacks 10 of the ids" in command("eval", *files)
    found = command("eval", *files, "--drop-missing")
    assert found["roc_auc"]["value"] == pytest.approx(roc_auc_score(Y[:50], NEW[:50]))
    periods = "--time", "a", "--every", "1i", "--drop-missing"
    unlabelled = csv("all.csv", rows.with_columns(y=pl.when(pl.col("id") < 50).then("y")))
    assert command("monitor", *files, *periods) == command("monitor", unlabelled, "--score", "new", *periods)
    csv("y.csv", rows.select(pl.col("id") + 1, "y"))
    assert "spelt alike" in command("eval", *files, "--drop-missing")


def test_a_decision_in_the_labels_file_is_not_guessed_to_be_the_labels(csv, command):
    rows = ROWS.with_row_index("id").with_columns(flag=pl.col("new") > 1)
    files = csv("s.csv", rows["id", "new"]), "--labels-from", csv("y.csv", rows["id", "flag"].reverse()), "--id", "id"
    assert '"flag" is just "new" cut at a threshold' in command("eval", *files)
    assert command("eval", *files, "--label", "flag")["roc_auc"]["value"] == 1


def test_the_decision_of_a_model_that_is_not_named_is_not_guessed_to_be_the_labels(csv, command):
    path = csv("s.csv", ROWS.select("old", "new", flag=pl.col("old") > 0))
    assert '"flag" is just "old" cut at a threshold' in command("eval", path, "--score", "new")


def test_blank_lines_in_a_single_column_are_mentioned(saved, capsys):
    files = saved("0.9\n\n0.4\n", "genuine.txt"), "--negatives-from", saved("0.1\n0.5\n", "impostor.txt")
    assert run(["eval", *map(str, files)]) == 0
    assert "skipped blank lines" in capsys.readouterr().err
