import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# Of the 16 pairs, 13 are in the right order.
SCORES = [0.92, 0.85, 0.78, 0.66, 0.55, 0.43, 0.30, 0.12]
LABELS = [1, 1, 0, 1, 0, 1, 0, 0]
CLEAN = "y,s\n" + "".join(f"{label},{score}\n" for label, score in zip(LABELS, SCORES, strict=True))
PROGRAM = [sys.executable, "-m", "rocsolid.cli"]


@pytest.fixture
def evaluated(rocsolid):
    def evaluate(content, *arguments):
        Path("data.csv").write_text(content)
        return rocsolid("eval", "data.csv", *arguments)

    return evaluate


def auc(outcome):
    status, output, errors = outcome
    assert status == 0, errors
    return json.loads(output)["roc_auc"]["value"]


def test_a_file_needs_no_flags_and_says_what_it_took(evaluated):
    status, output, errors = evaluated(CLEAN)
    assert status == 0
    assert "0.81" in output
    assert errors == 'Took the labels from "y" in data.csv.\nTook the scores from "s" in data.csv.\n'


@pytest.mark.parametrize(
    ("one", "zero"), [("-1", "2"), ("None", "Some"), ("null hit", "x"), ("[a]", "b"), ("2.0", "1")]
)
def test_the_positive_class_is_taken_as_typed(evaluated, one, zero):
    content = CLEAN.replace("\n0,", f"\n{zero}?").replace("\n1,", f"\n{one},").replace("?", ",")
    assert auc(evaluated(content, "--label", "y", "--positive", one, "--json")) == 13 / 16


@pytest.mark.parametrize("name", ["None", "[s]", "^s.*$", "*", "7"])
def test_a_column_is_named_as_typed(evaluated, name):
    assert auc(evaluated(CLEAN.replace("y,s", f"y,{name}"), "--label", "y", "--score", name, "--json")) == 13 / 16


def test_each_score_has_its_own_rows_and_direction(evaluated):
    content = "y,a,b\n1,0.9,1\n0,0.1,2\n1,NA,3\n0,0.5,4\n"
    _, output, _ = evaluated(
        content, "--label", "y", "--score", "a", "--score", "3", "--direction", "b=lower", "--drop-missing", "--json"
    )
    found = {name: (r["n_dropped"], r["direction"], r["roc_auc"]["value"]) for name, r in json.loads(output).items()}
    assert found == {"a": (1, "higher", 1), "b": (0, "lower", 0.75)}


def test_the_confidence_level_is_passed_on(evaluated):
    assert json.loads(evaluated(CLEAN, "--confidence-level", "0.8", "--json")[1])["roc_auc"]["confidence_level"] == 0.8


@pytest.mark.parametrize(
    ("content", "arguments", "mentions"),
    [
        (CLEAN + "\n1,NA\n", [], ['"s"', "line 11 of data.csv", "--drop-missing"]),
        (CLEAN.replace("\n0,", "\nGood,").replace("\n1,", "\nPoor,"), [], ["--positive"]),
        (CLEAN, ["--score", "z"], ['"z"', '"s"']),
        (CLEAN, ["--scor", "s"], ["--scor"]),
        (CLEAN, ["--direction", "up"], ["--direction up"]),
        (CLEAN, ["--direction", "t=lower"], ['"t"']),
        (CLEAN, ["--confidence-level", "95"], ["--confidence-level"]),
        (CLEAN, ["--labels-from", "data.csv"], ["--id"]),
        (CLEAN, ["data.csv"], ["glob in quotes"]),
    ],
)
def test_bad_input_is_status_2_with_a_message_and_no_output(evaluated, content, arguments, mentions):
    status, output, errors = evaluated(content, *arguments)
    assert (status, output) == (2, "")
    assert [word for word in mentions if word not in errors] == []


def test_text_from_the_file_cannot_steer_the_terminal(evaluated):
    _, output, errors = evaluated(CLEAN.replace("y,s", "y,s\x1b[2J\x9b"))
    assert not {"\x1b", "\x9b"} & set(output + errors)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (ZeroDivisionError(), 4, "fault in rocsolid"),
        (OSError(5, "Input/output error"), 4, "Input/output error"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_fault_has_no_traceback(evaluated, monkeypatch, error, status, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("rocsolid.evaluate", fail)
    found, output, errors = evaluated(CLEAN)
    assert (found, output) == (status, "")
    assert message in errors
    assert "Traceback" not in errors


def test_help_and_usage(rocsolid):
    status, output, _ = rocsolid("eval", "--help")
    assert status == 0
    assert "--labels-from FILE" in output
    assert rocsolid("evil")[:2] == rocsolid("eval")[:2] == (2, "")


def test_standard_input_leaves_no_copy_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run([*PROGRAM, "eval", "-", "--json"], input=CLEAN, capture_output=True, text=True, check=False)
    assert auc((done.returncode, done.stdout, done.stderr)) == 13 / 16
    assert list(tmp_path.glob("rocsolid-*")) == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [("--help", {"numpy", "polars"}), ("eval -", {"numba", "scipy", "matplotlib", "jinja2"})]
)
def test_a_short_run_loads_no_library_that_it_does_not_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments.split()]
    done = subprocess.run(command, input=CLEAN, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in loaded
    assert not loaded & unwanted


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    command = [*PROGRAM, "eval", "-", "--label", "y", "--score", "s"]
    done = subprocess.run(command, input=CLEAN.encode(), stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
