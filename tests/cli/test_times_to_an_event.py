from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.survival import cohort
from rocsolid import compare_survival

COLUMNS = ("cohort.csv", "--event-time", "days", "--label", "status", "--positive", "relapse", "--censored", "alive")


@pytest.fixture
def expected(rocsolid):
    rng = np.random.default_rng(0)
    time, event, scores = cohort(rng, 400, 0.4, 1.0)
    status = np.where(event, np.where(rng.random(400) < 0.8, "relapse", "died"), "Alive")
    frame = pl.DataFrame({"days": time, "status": status, "old": scores + 3 * rng.standard_normal(400), "new": scores})
    frame.write_csv("cohort.csv")
    return compare_survival("days", "status", ["old", "new"], data=frame, positive="relapse", censored="Alive")


def test_eval_gives_the_concordance_or_the_figures_at_a_horizon(answer, expected):
    assert answer("eval", *COLUMNS, "--score", "new") == expected["new"].to_dict()
    found = answer("eval", *COLUMNS, "--score", "new", "--horizon", "0.5", "--max-fpr", "0.1")
    assert found["roc_auc"] == expected["new"].at_horizon(0.5).roc_auc().to_dict()


def test_compare_and_gate_take_times(rocsolid, answer, expected):
    models = (*COLUMNS, "--score", "old", "--score", "new")
    assert answer("compare", *models) == expected.to_dict()
    assert answer("compare", *models, "--horizon", "0.5")["roc_auc"] == expected.at_horizon(0.5).roc_auc().to_dict()
    assert rocsolid("gate", *models, "--margin", "0")[0] == 0
    assert rocsolid("gate", *COLUMNS, "--score", "old", "--at-least", "0.9")[0] == 1
    assert rocsolid("gate", *COLUMNS, "--score", "new", "--at-least", "0.55", "--horizon", "0.5")[0] == 0


def test_unos_concordance_is_chosen_by_name(answer, expected):
    uno = ("--concordance", "uno", "--horizon", "0.5")
    found = answer("eval", *COLUMNS, "--score", "new", *uno)["concordance"]
    assert found == expected["new"].concordance("uno", 0.5).to_dict()
    found = answer("compare", *COLUMNS, "--score", "old", "--score", "new", *uno)["concordance"]
    assert found == expected.concordance("uno", 0.5).to_dict()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["eval"], "ROC AUC by horizon"),
        (["eval", "--horizon", "0.5"], "Kaplan-Meier chance of being observed"),
        (["compare", "--score", "old"], "Wolbers"),
    ],
)
def test_plots_and_reports_say_what_was_done(rocsolid, expected, command, said):
    assert rocsolid(*command, *COLUMNS, "--score", "new", "--report", "report.html", "--plot", "plot.svg")[0] == 0
    assert said in Path("report.html").read_text(encoding="utf-8")
    assert "<svg" in Path("plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--max-fpr", "0.1"], "with --horizon"),
        (["--plot", "plot.png", "--plot-kind", "pr"], "with --horizon"),
        (["--horizon", "1", "--prevalence", "0.1"], "does not go with --event-time"),
        (["--horizon", "1000"], "--horizon 1000"),
    ],
)
def test_what_times_cannot_give_is_refused(refusal, expected, more, message):
    assert message in refusal("eval", *COLUMNS, "--score", "new", *more)


def test_a_horizon_needs_times(refusal, expected):
    assert "--event-time" in refusal("eval", "cohort.csv", "--label", "status", "--score", "new", "--horizon", "1")
