from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rocsolid import leaderboard

COLUMNS = ["--label", "y", "--score", "p"]


@pytest.fixture
def long(table):
    """Two seeds of two models, which are also in long.csv."""
    rng = np.random.default_rng(0)
    runs = (
        table.select("id", "y", fold="site", model=pl.lit(name), seed=seed, p=table[name] + rng.random(600) / 10)
        for name in ("old", "new")
        for seed in (1, 2)
    )
    rows = pl.concat(runs)
    rows.write_csv("long.csv")
    return rows


def write_folder(rows, name):
    for (model, seed), own in rows.group_by("model", "seed"):
        path = Path("runs", name.format(model=model, seed=seed))
        path.parent.mkdir(parents=True, exist_ok=True)
        own.drop("model", "seed").sample(fraction=1, shuffle=True, seed=seed).write_csv(path)


def figures(found):
    return {(name, end): own[end] for name, own in found["estimates"].items() for end in ("value", "low", "high")}


def test_a_long_file_gives_the_board_of_python(answer, long):
    found = answer("leaderboard", "long.csv", *COLUMNS, "--model", "model", "--run", "seed", "--baseline", "old")
    board = leaderboard("y", "p", data=long, run="seed")
    assert figures(found) == pytest.approx(figures(board.to_dict()))
    assert (found["best"], found["tied_with_best"], found["covers"]) == ("new", ["new"], ["rows", "seeds"])
    assert found["compared"]["differences"]["new"]["verdict"] == "better"


@pytest.mark.parametrize(
    "name", ["{model}/{seed}.csv", "{model}_seed{seed}.csv", "seed{seed}/{model}.csv", "{model}/run_{seed}/test.csv"]
)
def test_the_files_of_a_folder_are_models_and_runs(answer, long, name):
    write_folder(long, name)
    expected = leaderboard("y", "p", data=long, run="seed", fold="fold", metric="eer").to_dict()
    found = answer("leaderboard", "runs", *COLUMNS, "--fold", "fold", "--metric", "eer")
    assert figures(found) == pytest.approx(figures(expected))


@pytest.mark.parametrize("name", ["{model}/seed{seed}/fold{fold}.csv", "{model}_Fold-{fold}_seed{seed}.csv"])
def test_a_file_for_each_fold_is_a_cross_validation(answer, long, name):
    rows = long.with_columns(fold=pl.col("id") % 2)
    for (model, seed, fold), own in rows.group_by("model", "seed", "fold"):
        (path := Path("runs", name.format(model=model, seed=seed, fold=fold))).parent.mkdir(parents=True, exist_ok=True)
        own.select("id", "y", "p").write_csv(path)
    expected = leaderboard("y", "p", data=rows, run="seed", fold="fold").to_dict()
    assert figures(answer("leaderboard", "runs", *COLUMNS)) == pytest.approx(figures(expected))


def test_submissions_take_their_labels_from_another_file(answer, long, table):
    write_folder(long.filter(seed=1).drop("y", "fold"), "{model}.csv")
    found = answer("leaderboard", "runs", "--id", "id", "--label", "y", "--labels-from", "data.csv")
    assert figures(found) == pytest.approx(figures(leaderboard("y", "p", data=long.filter(seed=1)).to_dict()))


def test_columns_of_scores_are_models_or_with_classes_one_model(answer, table):
    scores = ["data.csv", "--label", "y", "--score", "old", "--score", "new"]
    expected = leaderboard("y", ["old", "new"], data=table, weight="w", direction={"old": "lower"})
    assert answer("leaderboard", *scores, "--weight", "w", "--direction", "old=lower") == expected.to_dict()
    (found,) = answer("leaderboard", *scores, "--classes", "0,1")["estimates"].values()
    assert found["value"] == pytest.approx(answer("eval", *scores, "--classes", "0,1")["roc_auc"]["value"])


def test_one_model_needs_no_ids_and_unused_folds_are_pointed_out(rocsolid, answer, long):
    (rows := long.filter(model="new", seed=1).select("y", "p", "fold")).write_csv("one.csv")
    assert answer("leaderboard", "one.csv", *COLUMNS, "--fold", "fold") == (
        leaderboard("y", "p", data=rows, fold="fold").to_dict()
    )
    assert "pass --fold fold" in rocsolid("leaderboard", "one.csv", *COLUMNS)[2]


def test_keys_of_several_columns_amounts_and_ignored_labels(answer, long):
    rows = long.with_columns(
        y=pl.when(pl.col("id") < 9).then(9).otherwise("y"), id=pl.col("id") % 50, box=pl.col("id") // 50
    ).with_columns(worth=1 + pl.col("id"), odd=pl.col("id") % 2)
    rows.write_csv("long.csv")
    keywords = {"run": "seed", "amount": "worth", "ignore": 9, "metric": "amount_recall@top=20%"}
    flags = [f"--{name}={value}" for name, value in keywords.items()]
    found = answer("leaderboard", "long.csv", *COLUMNS, *flags, "--id=box", "--id=id", "--cluster=box", "--cluster=odd")
    expected = leaderboard("y", "p", data=rows, id=["box", "id"], cluster=["box", "odd"], **keywords)
    assert figures(found) == pytest.approx(figures(expected.to_dict()))
    assert (found["experiment"]["n_dropped"], found["experiment"]["n_clusters"]) == (36, 24)


def test_errors_name_the_file_and_the_line(refusal, long):
    assert "tell the rows apart with --run" in refusal("leaderboard", "long.csv", *COLUMNS)
    write_folder(
        long.with_columns(y=pl.when(model="old", seed=2, id=5).then(1 - pl.col("y")).otherwise("y")),
        "{model}/{seed}.csv",
    )
    message = refusal("leaderboard", "runs", *COLUMNS)
    assert "labels disagree" in message
    assert "line" in message
    assert "old/2.csv" in message
    assert "inside the input" in refusal("leaderboard", "runs", *COLUMNS, "--report", "runs/board.html")


def test_the_report_and_the_plot_keep_a_models_name_as_text(rocsolid, long):
    long.with_columns(pl.col("model").replace("new", "<i>new</i>")).write_csv("long.csv")
    outputs = ["--report", "board.html", "--plot", "board.svg", "--latex"]
    status, output, _ = rocsolid("leaderboard", "long.csv", *COLUMNS, "--model", "model", "--run", "seed", *outputs)
    page = Path("board.html").read_text()
    assert status == 0
    assert r"\textless{}i\textgreater{}new\textless{}/i\textgreater{} & \textbf{" in output
    assert "&lt;i&gt;new" in page
    assert "<i>new" not in page
    assert all(text in page for text in ("Hsu", "ROC curve", "Precision and recall", "<td><b>0."))
    assert Path("board.svg").stat().st_size
