"""The lines of the Python interface. Each starts from the rows, so its time includes `evaluate` or its like."""

from functools import partial

import pandas as pd
import polars as pl
import sklearn.metrics as sk

import rocsolid
import rocsolid.torch
from benchmarks import data, peers
from benchmarks.surface import inputs
from benchmarks.surface.line import Beside, Line
from rocsolid import compare, evaluate, evaluate_multiclass, evaluate_multilabel, gate, metrics
from rocsolid.accumulator import merge_saved
from rocsolid.display.saving import save_plot

RESAMPLES = 100


def against(name, ours, others, given=inputs.binary, **options):
    return Line(name, ours, others, Beside.PEER, given, **options)


def with_interval(name, ours, others, given=inputs.binary, **options):
    return Line(name, ours, others, Beside.BARE, given, **options)


def alone(name, work, given=inputs.binary):
    """A line whose result holds no AUC to check."""

    def ours(*columns):
        work(*columns)

    return Line(name, ours, given=given)


def of_scikit_learn(name, given=inputs.binary):
    """A function of `metrics` that only scikit-learn has."""
    theirs = getattr(sk, name)
    return against(f"`{name}`", getattr(metrics, name), lambda *rows: {"scikit-learn": partial(theirs, *rows)}, given)


def fields(result, *names):
    return tuple(getattr(result, name) for name in names)


# Lines that share their peers share one run of them.
partial_auc_peers = partial(peers.partial_auc, max_fpr=0.1)
ovo_peers = partial(peers.multiclass_auc, strategy="ovo")

METRICS = [
    against("`roc_auc_score`", metrics.roc_auc_score, peers.roc_auc),
    against(
        "`roc_auc_score`, weights",
        lambda y, s, w: metrics.roc_auc_score(y, s, sample_weight=w),
        peers.roc_auc,
        inputs.weighted,
    ),
    against(
        "`roc_auc_score(max_fpr=)`",
        partial(metrics.roc_auc_score, max_fpr=0.1),
        partial_auc_peers,
    ),
    against(
        "`roc_auc_score`, 3 classes",
        partial(metrics.roc_auc_score, multi_class="ovr"),
        peers.multiclass_auc,
        inputs.three_classes,
    ),
    against(
        "`roc_auc_score`, one-vs-one",
        partial(metrics.roc_auc_score, multi_class="ovo"),
        ovo_peers,
        inputs.three_classes,
    ),
    against("`roc_auc_score`, 3 labels", metrics.roc_auc_score, peers.multilabel_auc, inputs.three_labels),
    against("`average_precision_score`", metrics.average_precision_score, peers.average_precision),
    of_scikit_learn("roc_curve"),
    against(
        "`roc_curve`, every point", lambda y, s: metrics.roc_curve(y, s, drop_intermediate=False)[:2], peers.roc_curve
    ),
    against(
        "`precision_recall_curve`", lambda y, s: metrics.precision_recall_curve(y, s)[:2], peers.precision_recall_curve
    ),
    of_scikit_learn("det_curve"),
    against(
        "`confusion_matrix_at_thresholds`",
        lambda y, s: metrics.confusion_matrix_at_thresholds(y, s)[:4],
        peers.counts_at_thresholds,
    ),
    of_scikit_learn("auc", inputs.curve),
]

MODELS = [
    against(name.capitalize(), metrics.roc_auc_score, peers.roc_auc, partial(inputs.predictions, name))
    for name in inputs.MODELS
]


def bootstrap(y, s):
    return fields(evaluate(y, s).roc_auc(method="bootstrap", n_resamples=RESAMPLES), "low", "high")


def auc_of_pairs(y, s):
    pairs = evaluate(y, s).pairs()
    return pairs.u / (pairs.concordant + pairs.tied + pairs.discordant)


def recall_at(others, **rule):
    ((name, limit),) = rule.items()
    return with_interval(
        f"`at({name}=)`", lambda y, s: evaluate(y, s).at(**rule).recall.value, lambda y, s: others(y, s, limit)
    )


def plot(kind, figure):
    def ours(y, s):
        evaluation = evaluate(y, s)
        save_plot(evaluation.plot, "plot.png", kind=kind)
        return getattr(evaluation, figure)().value

    return against(f'`plot("{kind}")`, as PNG', ours, partial(peers.plot, kind=kind))


EVALUATION = [
    with_interval("`roc_auc`", lambda y, s: evaluate(y, s).roc_auc().value, peers.roc_auc),
    with_interval(
        "`roc_auc`, weights", lambda y, s, w: evaluate(y, s, weight=w).roc_auc().value, peers.roc_auc, inputs.weighted
    ),
    Line("`roc_auc`, text clusters", lambda y, s, c: evaluate(y, s, cluster=c).roc_auc().value, given=inputs.by_user),
    against(
        f"`roc_auc`, {RESAMPLES} resamples",
        bootstrap,
        partial(peers.bootstrap, n_resamples=RESAMPLES),
        is_approximate=True,
    ),
    with_interval(
        "`average_precision`", lambda y, s: evaluate(y, s).average_precision().value, peers.average_precision
    ),
    with_interval(
        "`partial_auc`",
        lambda y, s: evaluate(y, s).partial_auc(fpr=(0, 0.1), standardize=True).value,
        partial_auc_peers,
    ),
    with_interval("`gini`", lambda y, s: evaluate(y, s).gini().value, peers.gini),
    with_interval("`ks`", lambda y, s: evaluate(y, s).ks().value, peers.ks),
    with_interval("`eer`", lambda y, s: evaluate(y, s).eer().value, peers.eer, is_approximate=True),
    Line("`pairs`", auc_of_pairs),
    against(
        "`mann_whitney`", lambda y, s: fields(evaluate(y, s).mann_whitney(), "statistic", "pvalue"), peers.mann_whitney
    ),
    Line("`summary`", lambda y, s: evaluate(y, s).summary().roc_auc.value),
    against(
        "`sweep`, for its counts",
        lambda y, s: tuple(evaluate(y, s).sweep()[1:, ["tn", "fp", "fn", "tp"]]),
        peers.counts_at_thresholds,
    ),
    against("`sweep`, for the ROC curve", lambda y, s: tuple(evaluate(y, s).sweep()["fpr", "tpr"]), peers.roc_curve),
    alone("`roc_band`", lambda y, s: evaluate(y, s).roc_band()),
    alone("`influence`", lambda y, s: evaluate(y, s).influence()),
    with_interval(
        "`at(threshold=)`",
        lambda y, s: fields(evaluate(y, s).at(threshold=0.5), "tn", "fp", "fn", "tp"),
        partial(peers.counts_at, threshold=0.5),
    ),
    recall_at(peers.recall_at_fpr, max_fpr=0.1),
    recall_at(peers.recall_reaching, min_recall=0.9),
    recall_at(peers.recall_at_precision, min_precision=0.5),
    alone("`at(top=)`", lambda y, s: evaluate(y, s).at(top=len(y) // 10)),
    with_interval("`best`", lambda y, s: evaluate(y, s).best().youden.value, peers.best_youden),
    with_interval(
        "`calibration`",
        lambda y, s: fields(evaluate(y, s).calibration(), "brier", "log_loss", "miscalibration"),
        peers.calibration,
    ),
    with_interval(
        "`by().table`, 5 segments",
        lambda y, s, g: evaluate(y, s).by(g).table["roc_auc"].sort(),
        peers.segment_aucs,
        inputs.by_country,
    ),
    with_interval(
        "`by().mean`, 5 rows a user",
        lambda y, s, g: evaluate(y, s).by(g).mean().value,
        peers.grouped_auc,
        inputs.by_user,
    ),
    alone("`by().at`", lambda y, s, g: evaluate(y, s).by(g).at(threshold=0.5), inputs.by_country),
    alone("`by().cross`", lambda y, s, g: evaluate(y, s).by(g).cross(), inputs.by_country),
    alone("`monitor`", lambda y, s, time: evaluate(y, s).monitor(time).table, inputs.over_six_weeks),
    plot("roc", "roc_auc"),
    plot("pr", "average_precision"),
    alone("`report`", lambda y, s: evaluate(y, s).report("report.html")),
    alone("`explain`", lambda y, s: evaluate(y, s).explain("lesson.html")),
    Line("`gate`", lambda y, s: gate(evaluate(y, s).roc_auc(), at_least=0.5).evidence.value),
    alone("`sample_size`", lambda *_: rocsolid.sample_size(auc=0.75, power=0.9)),
]


def paired_z(y, *models):
    (difference,) = compare(y, models).roc_auc(method="delong").differences.values()
    return difference.value / difference.standard_error


def independent(y, first, second):
    both = rocsolid.compare_independent({"first": evaluate(y, first), "second": evaluate(y, second)})
    return both.roc_auc().estimates["first"].value


def compared(method, **options):
    return alone(
        f"`compare().{method}`", lambda y, *models: getattr(compare(y, models), method)(**options), inputs.two_models
    )


SEVERAL = [
    against("`compare().roc_auc`", paired_z, peers.paired_delong, inputs.two_models),
    compared("average_precision"),
    compared("partial_auc", fpr=(0, 0.1)),
    compared("recall", max_fpr=0.1),
    alone("`compare().by().mean`", lambda y, a, b, g: compare(y, [a, b]).by(g).mean(), inputs.two_models_by_country),
    Line("`compare_independent`", independent, given=inputs.two_models),
    with_interval(
        "`evaluate_multiclass().roc_auc`",
        lambda y, s: evaluate_multiclass(y, s).roc_auc().value,
        peers.multiclass_auc,
        inputs.three_classes,
    ),
    with_interval(
        "`evaluate_multiclass().roc_auc`, one-vs-one",
        lambda y, s: evaluate_multiclass(y, s).roc_auc(strategy="ovo").value,
        ovo_peers,
        inputs.three_classes,
    ),
    with_interval(
        "`evaluate_multiclass().average_precision`",
        lambda y, s: evaluate_multiclass(y, s).average_precision().value,
        peers.multiclass_average_precision,
        inputs.three_classes,
    ),
    with_interval(
        "`evaluate_multilabel().roc_auc`",
        lambda y, s: evaluate_multilabel(y, s).roc_auc().value,
        peers.multilabel_auc,
        inputs.three_labels,
    ),
]


def torch_metric(name):
    metric = getattr(rocsolid.torch, name)(task="binary")
    others = partial(peers.torch_metric, name, task="binary")
    return against(f"`torch.{name}`", partial(peers.epoch, metric), others, inputs.tensor_batches)


def accumulated(batches):
    accumulator = rocsolid.Accumulator()
    for scores, labels in batches:
        accumulator.update(labels, scores)
    return accumulator


def saved_and_merged(y, s):
    first, second = (accumulated([half]) for half in data.batches((len(y) + 1) // 2, s, y))
    first.save("counts.parquet")
    second.merge(rocsolid.Accumulator.load("counts.parquet"))
    return second.evaluate().roc_auc().value


def read(path):
    return tuple(rocsolid.read(path, labels="label", scores="score"))


def csv_readers(path):
    used = ["label", "score"]
    return {
        "Polars": lambda: tuple(pl.read_csv(path, columns=used)),
        "pandas": lambda: pd.read_csv(path, usecols=used, engine="pyarrow").to_numpy().T,
    }


def with_parquet(rows):
    return *inputs.binary(rows), *inputs.parquet(rows)


def with_saved_halves(rows):
    return *inputs.binary(rows), *inputs.saved_halves(rows)[:2]


def of_frame(frame):
    return evaluate("label", "score", data=frame).roc_auc().value


BATCHES = [
    torch_metric("AUROC"),
    torch_metric("AveragePrecision"),
    with_interval(
        "`Accumulator.update`",
        lambda batches: accumulated(batches).evaluate().roc_auc().value,
        partial(peers.torch_metric, "AUROC", task="binary"),
        inputs.tensor_batches,
    ),
    Line("`Accumulator.save`, `load`, `merge`", saved_and_merged),
    Line("`merge_saved`", lambda y, s, *paths: merge_saved(paths).roc_auc().value, given=with_saved_halves),
    Line("`evaluate`, a Polars scan", lambda y, s, path: of_frame(pl.scan_parquet(path)), given=with_parquet),
    against("`read`, CSV", read, csv_readers, inputs.csv),
    against(
        "`read`, Parquet",
        read,
        lambda path: {"Polars": lambda: tuple(pl.read_parquet(path, columns=["label", "score"]))},
        inputs.parquet,
    ),
]
