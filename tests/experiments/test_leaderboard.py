import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sk

import rocsolid
from rocsolid import InputError, leaderboard
from tests.every_metric import LOWER_IS_BETTER, METRICS

N = 120


def long_table(models=("a", "b"), runs=1, folds=1, datasets=1, seed=0, spread=0.0, size=N):
    """Later models are better. Every run has folds of its own."""
    rng, parts = np.random.default_rng(seed), []
    for dataset in range(datasets):
        y, shared = np.arange(size) % 3 == 0, rng.normal(size=size)
        for run in range(runs):
            fold = np.empty(size, int)
            fold[np.lexsort((rng.random(size), y))] = np.arange(size) % folds
            for number, model in enumerate(models):
                logit = y * (1 + number / 2 + spread * rng.normal()) + shared + rng.normal(size=size) / 2 - 0.5
                keys = {"dataset": f"d{dataset}", "model": model, "run": run, "fold": fold}
                ids = dataset * size + np.arange(size)
                parts.append(pl.DataFrame({"id": ids, "y": y, "score": 1 / (1 + np.exp(-logit)), **keys}))
    return pl.concat(parts)


def wide(table):
    return table.pivot("model", index=["id", "y"], values="score")


def figures(estimate):
    return estimate.value, estimate.low, estimate.high, estimate.standard_error


def placements(rows):
    """DeLong's influence of each row on the AUC, with Bessel's correction."""
    y, scores = rows["y"].to_numpy(), rows["score"].to_numpy()
    wins, found = scores[y][:, None] > scores[~y], np.empty(len(y))
    for side, axis in ((y, 1), (~y, 0)):
        found[side] = (wins.mean(axis=axis) - wins.mean()) / np.sqrt(side.sum() * (side.sum() - 1))
    return rows.with_columns(influence=found)


@pytest.mark.parametrize("metric", METRICS)
def test_plain_scores_agree_with_compare(metric):
    data = wide(long_table(size=300)).with_columns(w=1 + pl.col("id") % 4)
    board = leaderboard("y", ["a", "b"], data=data, metric=metric, weight="w")
    expected = rocsolid.compare("y", ["a", "b"], data=data, weight="w").estimate(metric)
    for name in "ab":
        assert figures(board[name])[:3] == pytest.approx(figures(expected.estimates[name])[:3])
    assert figures(board.compare("a").differences["b"]) == pytest.approx(figures(expected.differences["b"]))
    assert board.table["value"].is_sorted(descending=not metric.startswith(LOWER_IS_BETTER))


@pytest.mark.parametrize("metric", METRICS)
def test_a_value_is_the_mean_over_folds_then_runs_then_data_sets(metric):
    table = long_table(["a"], runs=3, folds=3, datasets=2, size=300)
    table = table.filter((pl.col("dataset") == "d0") | (pl.col("run") < 2))
    table = table.with_columns(fold=pl.when(pl.col("run") == 1).then(pl.col("fold") % 2).otherwise("fold"))
    of_folds = table.group_by("dataset", "run", "fold").agg("y", "score")
    values = [rocsolid.score(metric, *rows) for rows in of_folds.select("y", "score").rows()]
    of_runs = of_folds.with_columns(value=np.array(values)).group_by("dataset", "run").agg(pl.mean("value"))
    expected = of_runs.group_by("dataset").agg(pl.mean("value"))["value"].mean()
    found = leaderboard("y", "score", data=table, run="run", fold="fold", dataset="dataset", metric=metric)["a"]
    assert found.value == pytest.approx(expected)
    assert found.low < found.value < found.high


def test_the_order_and_the_form_of_the_rows_change_nothing(path):
    table = long_table("abc", folds=4)
    expected = leaderboard("y", list("abc"), data=wide(table).with_columns(table["fold"][:N]), fold="fold")
    for data in (table.sample(fraction=1, shuffle=True, seed=0), table.to_pandas(), table.to_arrow()):
        board = leaderboard("y", "score", data=data, model="model", id="id", fold="fold")
        assert board.table["model"].to_list() == list("cba")
        assert np.array([figures(board[name]) for name in "abc"]) == pytest.approx(
            np.array([figures(expected[name]) for name in "abc"])
        )


def test_a_table_of_many_rows_keeps_its_models_apart():
    table = long_table(["c", "", "a\0", "a"], size=25_000).sample(fraction=1, shuffle=True, seed=0)
    board = leaderboard("y", "score", data=table)
    for (name,), rows in table.group_by("model"):
        assert board[name].value == pytest.approx(sk.roc_auc_score(rows["y"], rows["score"]))


@pytest.mark.parametrize("runs", [1, 4])
def test_cross_validation_adds_the_variance_of_a_repeat(runs):
    table = long_table(["a"], runs=runs, folds=4)
    rows = table.group_by("run", "fold").map_groups(placements).with_columns(pl.col("influence") / 4)
    one_repeat = (rows["influence"] ** 2).sum() / runs
    averaged = (rows.group_by("id").agg(pl.mean("influence"))["influence"] ** 2).sum()
    of_runs = table.group_by("run", "fold").agg("y", "score").sort("run").select("y", "score").rows()
    of_runs = np.reshape([sk.roc_auc_score(*own) for own in of_runs], (runs, 4)).mean(axis=1)
    beyond = max(of_runs.var(ddof=1) / runs - (one_repeat - averaged) / (runs - 1), 0) if runs > 1 else 0
    board = leaderboard("y", "score", data=table, run="run", fold="fold")
    assert board["a"].standard_error ** 2 == pytest.approx(1.5 * averaged + 0.5 * one_repeat + beyond)
    assert "folds" in board.to_dict()["covers"]


def test_the_interval_of_average_precision_allows_for_the_bias_of_small_folds():
    rng, y = np.random.default_rng(0), np.arange(20_000) % 10 == 0
    found = leaderboard(y, rng.random(len(y)), fold=np.arange(len(y)) // 200, metric="average_precision").on_new_data
    assert found.value > 0.115
    assert found.low < 0.1 < found.high < found.value + 1.96 * found.standard_error


def test_seeds_have_the_variance_of_obuchowski_and_rockette():
    table = long_table(["a"], runs=5, spread=0.6)
    runs = table.partition_by("run")
    influences = np.array([placements(rows)["influence"] for rows in runs])
    between_readers = (influences @ influences.T)[np.triu_indices(5, 1)].mean()
    of_runs = [sk.roc_auc_score(rows["y"], rows["score"]) for rows in runs]
    board = leaderboard("y", "score", data=table, run="run")
    assert board["a"].standard_error ** 2 == pytest.approx(np.var(of_runs, ddof=1) / 5 + between_readers)
    assert board.to_dict()["covers"] == ["rows", "seeds"]


def test_copies_of_a_run_or_of_a_data_set_add_no_evidence():
    table = long_table()
    copies = pl.concat(table.with_columns(copy=copy) for copy in range(4))
    alone = leaderboard("y", "score", data=table)
    assert figures(leaderboard("y", "score", data=copies, run="copy")["a"]) == pytest.approx(figures(alone["a"]))
    as_data_sets = leaderboard("y", "score", data=copies, dataset="copy")
    assert as_data_sets["a"].standard_error == pytest.approx(alone["a"].standard_error)


def test_each_data_set_has_the_table_of_its_own_rows():
    table = long_table("abc", runs=2, datasets=2)
    board = leaderboard("y", "score", data=table, run="run", dataset="dataset")
    for (name,), rows in table.group_by("dataset"):
        expected = leaderboard("y", "score", data=rows, run="run").table
        assert board.by_dataset.filter(dataset=name).drop("dataset").equals(expected)
    n_tied = board.by_dataset["tied_with_best"].sum() + board.table["tied_with_best"].sum()
    assert board.to_markdown().count("| **0.") == board.to_latex().count(r"& \textbf{0.") == n_tied < 9


def test_counts_are_copies_and_copies_in_a_cluster_are_a_weight():
    table = long_table(runs=2, folds=3).with_columns(n=1 + pl.col("id") % 3)
    copies = table.with_columns(copy=pl.int_ranges("n")).explode("copy")
    copies = copies.with_columns(case="id", id=pl.col("id") * 3 + pl.col("copy"))

    def found(data, **keywords):
        own = leaderboard("y", "score", data=data, run="run", fold="fold", **keywords)["a"]
        return own.value, own.standard_error

    assert found(table, count="n") == pytest.approx(found(copies))
    assert found(table, weight="n") == pytest.approx(found(copies, cluster="case"))
    assert found(table, weight="n") == pytest.approx(found(table, count="n", cluster="id"))


def test_folds_of_one_cluster_each_vary_as_their_values_do():
    table = long_table(["a"], folds=6)
    values = [sk.roc_auc_score(rows["y"], rows["score"]) for rows in table.partition_by("fold")]
    found = leaderboard("y", "score", data=table, fold="fold", cluster="fold")["a"]
    assert found.standard_error == pytest.approx(np.sqrt(2) * stats.sem(values))


def test_clusters_that_span_folds_are_pointed_out():
    table = long_table(folds=3).with_columns(patient=pl.col("id") // 4)
    assert "use grouped folds" in leaderboard("y", "score", data=table, fold="fold", cluster="patient").to_markdown()
    assert "grouped folds" not in leaderboard("y", "score", data=table, fold="fold", cluster="id").to_markdown()


def test_direction_and_prevalence_are_those_of_evaluate():
    table = long_table()
    turned = table.with_columns(score=pl.when(model="a").then(-pl.col("score")).otherwise("score"))
    board = leaderboard(
        "y", "score", data=turned, direction={"a": "lower"}, prevalence=0.02, metric="average_precision"
    )
    expected = rocsolid.evaluate("y", "score", data=table.filter(model="a"), prevalence=0.02).average_precision()
    assert figures(board["a"]) == pytest.approx(figures(expected))


def test_a_case_with_a_missing_score_is_dropped_from_every_model():
    table = long_table(runs=2)
    with_gap = table.with_columns(score=pl.when(model="b", run=1, id=7).then(None).otherwise("score"))
    with pytest.raises(InputError, match='1 missing value in column "score"'):
        leaderboard("y", "score", data=with_gap, run="run")
    board = leaderboard("y", "score", data=with_gap, run="run", missing="drop")
    assert board.table.equals(leaderboard("y", "score", data=table.filter(pl.col("id") != 7), run="run").table)
    assert board.to_dict()["experiment"]["n_dropped"] == 4


def test_ignored_rows_are_counted_and_need_no_fold():
    table, is_void = long_table(folds=3), pl.col("id") < 5
    void = table.with_columns(
        y=pl.when(is_void).then(9).otherwise(pl.col("y") * 1), fold=pl.when(~is_void).then("fold")
    )
    board = leaderboard("y", "score", data=void, fold="fold", ignore=9)
    assert board.table.equals(leaderboard("y", "score", data=table.filter(~is_void), fold="fold").table)
    assert "10 rows with an ignored label" in repr(board)


def test_keys_may_have_several_columns():
    table = long_table(runs=2).with_columns(ward=pl.col("id") // 12, bed=pl.col("id") % 12, side=pl.col("id") % 2)
    board = leaderboard("y", "score", data=table, run="run", id=["ward", "bed"], cluster=["ward", "side"])
    expected = leaderboard("y", "score", data=table, run="run", cluster=2 * table["ward"] + table["side"])
    assert figures(board["a"]) == pytest.approx(figures(expected["a"]))
    with pytest.raises(InputError, match=r"lacks 1 .* \(0, 0\)"):
        leaderboard("y", "score", data=table[1:], run="run", id=["ward", "bed"])


@pytest.mark.parametrize(
    "metric", ["amount_recall@top=30%", "net_benefit@threshold=0.4", "mcc@threshold=0.5", "calibration_slope"]
)
def test_one_repeat_has_twice_the_variance_of_its_folds(metric):
    table = long_table(folds=3, size=300).with_columns(worth=1 + pl.col("id") % 7)
    folds = table.filter(model="b").partition_by("fold")
    alone = [rocsolid.evaluate("y", "score", data=rows, amount="worth").estimate(metric) for rows in folds]
    found = leaderboard("y", "score", data=table, fold="fold", amount="worth", metric=metric)["b"]
    assert found.value == pytest.approx(np.mean([own.value for own in alone]))
    assert found.standard_error**2 == pytest.approx(2 * sum(own.standard_error**2 for own in alone) / 9)
    assert found.low < found.value < found.high


def test_a_metric_with_no_better_direction_names_no_winner(tmp_path):
    board = leaderboard("y", "score", data=long_table(datasets=2), dataset="dataset", metric="calibration_slope")
    assert board.table.select("model", "tied_with_best").rows() == [("a", None), ("b", None)]
    assert board.to_dict()["best"] is board.to_dict()["on_new_data"] is None
    board.report(tmp_path / "board.html")
    assert "not ranked" in (tmp_path / "board.html").read_text()
    for ask in (lambda: board.best, lambda: board.on_new_data, board.compare):
        with pytest.raises(InputError, match="cannot say which model is better"):
            ask()


def test_a_confidence_in_the_predicted_class_is_not_ranked_as_it_stands():
    table = long_table().drop("fold")
    sure = table.with_columns(y_pred=pl.col("score") > 0.5, score=0.5 + abs(pl.col("score") - 0.5))
    board = leaderboard("y", "score", data=sure, predicted="y_pred")
    assert figures(board["a"]) == pytest.approx(figures(leaderboard("y", "score", data=table)["a"]))
    assert not board.summary().remarks
    assert "from 0.5 to 1" in leaderboard("y", "score", data=sure.drop("y_pred")).summary().remarks[0]
    with pytest.raises(InputError, match='Pass predicted="y_pred"'):
        leaderboard("y", "score", data=sure)


def test_folds_that_were_not_named_are_pointed_out():
    assert 'pass fold="fold"' in leaderboard("y", "score", data=long_table(folds=3)).summary().remarks[0]


@pytest.mark.parametrize("keywords", [{}, {"strategy": "ovo"}, {"average": "weighted"}, {"average": "micro"}])
def test_more_classes_agree_with_their_own_evaluation(keywords):
    rng, y = np.random.default_rng(0), np.arange(N) % 4 % 3
    scores = {name: rng.normal(size=(N, 3)) + skill * np.eye(3)[y] for name, skill in (("a", 1), ("b", 2))}
    board = leaderboard(y, scores, **keywords)
    assert figures(board["a"]) == pytest.approx(
        figures(rocsolid.evaluate_multiclass(y, scores["a"]).roc_auc(**keywords))
    )
    fold = np.arange(N) // 40
    expected = [
        rocsolid.evaluate_multiclass(y[fold == k], scores["b"][fold == k]).roc_auc(**keywords) for k in range(3)
    ]
    data = pl.DataFrame(np.vstack(list(scores.values())), ["0", "1", "2"]).with_columns(
        y=np.tile(y, 2), model=np.repeat(["a", "b"], N), id=np.tile(np.arange(N), 2), fold=np.tile(fold, 2)
    )
    found = leaderboard("y", ["0", "1", "2"], data=data, model="model", fold="fold", **keywords)["b"]
    assert found.value == pytest.approx(np.mean([own.value for own in expected]))
    assert found.standard_error**2 == pytest.approx(2 * sum(own.standard_error**2 for own in expected) / 9)


def equals(rng, n_models, size=400, lead=0.0):
    y = np.arange(size) % 2 == 0
    scores = y * 1.2 + np.sqrt(0.5) * (rng.normal(size=size) + rng.normal(size=(n_models, size)))
    return y, dict(enumerate([scores[0] + lead * y, *scores[1:]]))


def test_the_winner_among_equals_is_not_flattered():
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1.2 / np.sqrt(2))
    boards = [leaderboard(*equals(rng, 12)) for _ in range(80)]
    assert np.mean([board[board.best].value for board in boards]) > truth + 0.018
    assert np.mean([board.on_new_data.value for board in boards]) == pytest.approx(truth, abs=0.006)
    assert sum(not board.on_new_data.low < truth < board.on_new_data.high for board in boards) <= 4
    assert 0.92 < np.mean([board.table["tied_with_best"].mean() for board in boards]) < 0.99
    assert sum("worse" in board.compare().table["verdict"] for board in boards) <= 4


def test_a_clear_winner_stands_alone_and_keeps_its_figure():
    board = leaderboard(*equals(np.random.default_rng(0), 5, lead=1.5))
    assert board.table["tied_with_best"].to_list() == [True, False, False, False, False]
    assert board.best == 0
    assert figures(board.on_new_data) == figures(board[0])


def test_the_correction_raises_a_metric_of_which_less_is_better():
    board = leaderboard(*equals(np.random.default_rng(0), 8), metric="eer")
    assert board.on_new_data.value > board[board.best].value == board.table["value"].min()
    assert board.on_new_data.high > board[board.best].high


def test_only_plain_compare_warns_of_a_baseline_that_won():
    y, scores = equals(np.random.default_rng(0), 6)
    board = leaderboard(y, scores)
    plain, ours = rocsolid.compare(y, scores, baseline=board.best).roc_auc(), board.compare()
    assert "leaderboard()" in plain.to_markdown()
    assert (
        "leaderboard()" not in ours.to_markdown() + rocsolid.compare(y, scores, baseline=list(board)[1]).to_markdown()
    )
    last = min(ours.differences.values(), key=lambda own: own.pvalue)
    assert last.adjusted_pvalue == pytest.approx(min(15 * last.pvalue, 1))


def test_a_tiny_sample_rules_no_model_out():
    y = [0, 0, 0, 1, 1, 1]
    assert leaderboard(y, {"a": [1, 2, 3, 4, 5, 6], "b": [1, 2, 4, 3, 5, 6]}).table["tied_with_best"].all()
    board = leaderboard([0, 0, 1], {"a": [1, 2, 3], "b": [3, 2, 1]})
    assert board.table["tied_with_best"].all()
    assert board.on_new_data.low is None


def test_an_infinite_loss_comes_last_and_spoils_no_other_model():
    table = long_table("abc", folds=2)
    spoilt = table.with_columns(score=pl.when(model="c", id=0).then(0.0).otherwise("score"))
    board = leaderboard("y", "score", data=spoilt, fold="fold", metric="log_loss")
    expected = leaderboard("y", "score", data=table.filter(pl.col("model") != "c"), fold="fold", metric="log_loss")
    assert board.table.row(2) == ("c", np.inf, None, None, False)
    assert figures(board["a"]) == pytest.approx(figures(expected["a"]))
    assert board.compare().differences["c"].verdict == "inconclusive"


def test_a_board_pickles_and_is_strict_json():
    board = leaderboard("y", "score", data=long_table(runs=2, folds=2, datasets=2), run="run", dataset="dataset")
    restored = pickle.loads(pickle.dumps(board))
    assert json.loads(json.dumps(restored.to_dict(), allow_nan=False)) == board.to_dict()
    assert restored.compare().table.equals(board.compare().table)


@pytest.mark.parametrize(("kind", "metric"), [("roc", "roc_auc"), ("pr", "average_precision")])
def test_the_area_under_a_mean_curve_is_the_mean_area(kind, metric):
    from matplotlib.figure import Figure

    board = leaderboard("y", "score", data=long_table(runs=2, folds=3), run="run", fold="fold", metric=metric)
    for name, line in zip(board, board.plot(kind, Figure().subplots()).get_lines(), strict=False):
        assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(board[name].value, abs=1e-3)


TABLE = long_table(runs=2, folds=3)
IS_LAST = (pl.col("model") == "b") & (pl.col("run") == 1) & (pl.col("id") == 7)


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (TABLE.filter((pl.col("model") == "a") | (pl.col("id") > 1)), {}, 'different ids: model "b" lacks 2 .* 0, 1'),
        (TABLE.filter(~IS_LAST), {}, 'different ids: run 1 of model "b" lacks 1 .* 7'),
        (TABLE.with_columns(part=pl.col("model")), {"dataset": "part"}, 'in data set "b": model "a" lacks 120'),
        (pl.concat([TABLE, TABLE.filter(IS_LAST)]), {}, 'id 7 is twice in run 1 of model "b": at position 367 and'),
        (TABLE, {"run": None}, "twice .* tell the rows apart with run="),
        (TABLE.with_columns(y=pl.col("y") ^ IS_LAST), {}, 'labels disagree on the id 7: .* run 1 of model "b"'),
        (TABLE.with_columns(w=1 + IS_LAST), {"weight": "w"}, "weights disagree on the id 7"),
        (TABLE.with_columns(fold=pl.col("id") % 3), {"fold": "fold"}, "no row labelled False in fold 0 of run 0"),
        (TABLE.with_columns(w=1 + IS_LAST), {"amount": "w"}, "amounts disagree on the id 7"),
        (TABLE, {"fold": "id"}, "leave-one-out.* biased.* RepeatedStratifiedKFold"),
        (TABLE.drop("id"), {}, "Name the column of ids"),
        (TABLE.with_columns(run=pl.when(~IS_LAST).then("run")), {}, '1 missing value in column "run"'),
        (TABLE, {"metric": "precision@threshold=2", "fold": "fold"}, 'For "a": .* not defined in fold 0 of run 0'),
        (TABLE, {"average": "micro"}, "a column of scores for each class"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, keywords, message):
    with pytest.raises(InputError, match=message):
        leaderboard("y", "score", data=data, **{"run": "run"} | keywords)


def test_runs_that_share_no_case_may_be_folds():
    ids = np.arange(60)
    board = leaderboard(ids % 2, ids % 7, id=ids, run=ids % 3)
    assert "name them with fold=" in " ".join(board.summary().remarks)
    assert not leaderboard(ids % 2, ids % 7, id=ids % 20, run=ids // 20).summary().remarks


def test_columns_of_classes_that_have_no_rows_are_not_passed_over_in_silence():
    labels, scores = np.arange(60) % 2, np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    with pytest.raises(InputError, match="If each column is a model"):
        leaderboard(labels, scores)
    assert "leaves out the class 2" in leaderboard(labels, scores, classes=[0, 1, 2]).summary().remarks[0]
