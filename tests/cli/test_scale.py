import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

from rocsolid.engines import out_of_core

COLUMNS = ["--label", "y", "--score", "new"]


def ends(estimate):
    return [estimate[name] for name in ("value", "low", "high")]


@pytest.fixture
def large(rocsolid):
    """More rows than the least budget holds, in large.parquet."""
    rng, size = np.random.default_rng(0), 70_000
    labels = rng.integers(0, 2, size)
    columns = {"y": np.array(["well", "Ill"])[labels], "new": labels + rng.normal(size=size), "old": rng.random(size)}
    more = {"site": rng.choice(["a", "b"], size), "day": np.datetime64("2024-01-01") + rng.integers(0, 42, size)}
    pl.DataFrame(columns | more).with_row_index("id").write_parquet("large.parquet")
    return ["large.parquet", *COLUMNS, "--positive", "ill"]


@pytest.fixture
def spills(monkeypatch):
    made, spill = [], out_of_core.Spill
    monkeypatch.setattr(out_of_core, "Spill", lambda: made.append(None) or spill())
    return made


def test_a_file_that_does_not_fit_goes_out_of_core_by_itself(answer, large, spills, monkeypatch):
    command = ["eval", *large, "--by", "site", "--max-fpr", "0.01"]
    expected = answer(*command)
    assert not spills
    monkeypatch.setattr("rocsolid.engines.budget.free_memory", lambda: 10**7)
    found = answer(*command)
    assert spills
    assert ends(found["roc_auc"]) == approx(ends(expected["roc_auc"]))
    assert found["operating_points"][0]["tp"] == expected["operating_points"][0]["tp"]
    assert found["segments"] == [approx(row) for row in expected["segments"]]


def test_long_first_rows_do_not_hide_that_a_file_is_too_large(answer, refusal, spills):
    rng, size = np.random.default_rng(0), 200_000
    notes = pl.Series(["x" * 10_000] * 300 + [""] * (size - 300))
    table = pl.DataFrame({"y": rng.integers(0, 2, size), "new": rng.integers(0, 99, size), "note": notes})
    table.with_columns(old="new").write_csv("long.csv")
    found = answer("eval", "long.csv", *COLUMNS, "--max-memory", "1MB")
    assert spills
    assert found["roc_auc"]["value"] == approx(roc_auc_score(table["y"], table["new"]))
    assert "--max-memory" in refusal("eval", "long.csv", *COLUMNS, "--by", "y", "--cross", "--max-memory", "1MB")


def test_a_monitor_stays_within_the_memory_given(answer, large, spills):
    command = ["monitor", *large, "--time", "day"]
    expected = [row["roc_auc"] for row in answer(*command)["periods"]]
    assert [row["roc_auc"] for row in answer(*command, "--max-memory", "1MB")["periods"]] == approx(expected)
    assert spills


@pytest.mark.parametrize(
    "command",
    [
        "compare --score old --cluster day --by site",
        "gate --baseline old --margin 0.01 --cluster day --by day",
        "eval --cluster day",
        "leaderboard --score old --fold site",
    ],
)
def test_pairs_and_clusters_stay_within_the_memory_given(rocsolid, large, spills, command):
    expected = rocsolid(*command.split(), *large)
    assert not spills
    assert rocsolid(*command.split(), *large, "--max-memory", "1MB") == expected
    assert spills


def test_classes_stay_within_the_memory_given(answer, large, spills):
    command = ["eval", "large.parquet", "--label", "y", "--score", "new", "--score", "old", "--classes", "ill,well"]
    expected, found = answer(*command), answer(*command, "--max-memory", "1MB")
    assert spills
    assert ends(found["roc_auc"]) == approx(ends(expected["roc_auc"]), abs=1e-5)


@pytest.mark.parametrize(
    "command",
    [
        "eval --by site --cross",
        "eval --labels-from large.parquet --id id",
    ],
)
def test_what_needs_the_rows_refuses_too_little_memory(refusal, large, command):
    assert "--max-memory" in refusal(*command.split(), *large, "--max-memory", "1MB")


def test_saved_days_roll_up_into_the_whole(answer, table):
    Path("counts").mkdir()
    for (site,), rows in table.group_by("site"):
        rows.write_csv("part.csv")
        answer("eval", "part.csv", *COLUMNS, "--save", f"counts/{site}.parquet")
    expected = answer("eval", "data.csv", *COLUMNS, "--max-fpr", "0.1", "--prevalence", "0.1")
    answer("merge", "counts/a.parquet", "counts/[bc]*", "--save", "all.parquet")
    for files in "counts", "all.parquet":
        found = answer("merge", files, "--max-fpr", "0.1", "--prevalence", "0.1")
        assert found["roc_auc"]["value"] == approx(roc_auc_score(table["y"], table["new"]))
        assert ends(found["average_precision"]) == approx(ends(expected["average_precision"]))
        assert found["operating_points"][0]["threshold"] == expected["operating_points"][0]["threshold"]


def test_merge_takes_only_counts_and_each_once(answer, refusal, table):
    answer("eval", "data.csv", *COLUMNS, "--save", "a.parquet")
    assert "not a file of saved counts" in refusal("merge", "a.parquet", "data.csv")
    assert "twice" in refusal("merge", "a.parquet", "./a.parquet")
    assert "is an input" in refusal("merge", "a.parquet", "--save", "a.parquet")
    assert "no files" in refusal("merge")
    for command in (["eval"], ["eval", "--label", "y", "--score", "new"], ["gate", "--at-least", "0.5"]):
        assert "saved counts, and no rows. Evaluate it with rocsolid merge" in refusal(*command, "a.parquet")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(tmp_path, monkeypatch, stop):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # A shell that runs the tests in the background has them ignore some signals.
    program = (
        "import signal as s; s.signal(s.SIGINT, s.default_int_handler); s.signal(s.SIGHUP, s.SIG_DFL); "
        "from rocsolid.cli import main; main()"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program, "eval", "-"], **pipes) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("rocsolid-*")):
            process.stdin.write(b"1,0.5\n" * 10_000)
            time.sleep(0.01)
        process.send_signal(stop)
        assert (*process.communicate(), process.returncode) == (b"", b"", 128 + stop)
    assert list(tmp_path.glob("rocsolid-*")) == []


def test_a_signal_that_a_finalizer_swallows_still_stops_the_run():
    program = """
import signal, sys, time
from rocsolid.cli.exits import exit_status, unwind_on_signals
class Swallowing:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
def command():
    Swallowing()
    time.sleep(10)
unwind_on_signals()
sys.exit(exit_status(command))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (143, b"")
