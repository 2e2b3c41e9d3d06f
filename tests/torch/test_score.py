"""`Score` gives each metric's value by its definition, on every task."""

import pickle

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from torchmetrics import MetricCollection, MetricTracker

from rocsolid import InputError, evaluate
from rocsolid.torch import Score
from tests.every_metric import LOWER_IS_BETTER, METRICS, by_definition, two_models

LABELS, GOOD, POOR = two_models(400)
WEIGHT = np.random.default_rng(1).lognormal(size=400)


def computed(metric, *columns):
    for rows in (slice(150), slice(150, None)):
        metric.update(*(column[rows] for column in columns))
    return pickle.loads(pickle.dumps(metric)).compute().tolist()


@pytest.mark.parametrize("n_positive", [None, 8], ids=["balanced", "rare"])
def test_a_binary_task_has_the_value_of_the_definition(anywhere, n_positive):
    labels = LABELS * (GOOD > 0.9) * (np.cumsum(LABELS * (GOOD > 0.9)) <= n_positive) if n_positive else LABELS
    for metric in METRICS:
        found = computed(Score(metric), anywhere(GOOD), anywhere(labels), anywhere(WEIGHT))
        assert found == pytest.approx(by_definition(metric, labels, GOOD, WEIGHT), nan_ok=True), metric


@pytest.mark.parametrize("task", ["multiclass", "multilabel", "multilabel with gaps"])
@pytest.mark.parametrize("average", ["none", "macro", "weighted", "micro"])
def test_columns_have_the_values_of_the_definition(anywhere, task, average):
    preds, flags = np.c_[1 - GOOD, POOR], np.c_[1 - LABELS, LABELS]
    preds[:40, 1] = np.nan if task.endswith("gaps") else preds[:40, 1]
    known, weights = ~np.isnan(preds), np.c_[WEIGHT, WEIGHT]
    columns = [known] if average == "micro" else [known & (np.arange(2) == column) for column in range(2)]
    shares = [(flags * weights)[cells].sum() if average == "weighted" else 1 for cells in columns]
    given = [anywhere(column) for column in (preds, LABELS if task == "multiclass" else flags, WEIGHT)]
    for metric in METRICS:
        each = [by_definition(metric, flags[cells], preds[cells], weights[cells]) for cells in columns]
        score = Score(metric, task.split()[0], num_classes=2, num_labels=2, average=average, missing="drop")
        expected = each if average == "none" else np.average(each, weights=shares)
        assert computed(score, *given) == pytest.approx(expected), metric


@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_a_threshold_and_a_top_are_in_the_units_of_the_caller(anywhere, task):
    shape = (-1,) if task == "binary" else (-1, 2)
    preds, target = anywhere(GOOD.round(1), torch.bfloat16), anywhere(LABELS)
    for metric, weight in [("recall@threshold=0.7", 1.0), ("precision@top=1e102", 1e100)]:
        weights = anywhere(np.full(400, weight))
        score = Score(metric, task, num_labels=2, average="micro")
        found = score(preds.view(shape), target.view(shape), weights[: len(preds.view(shape))]).item()
        assert found == pytest.approx(evaluate(target, preds, weight=weights).estimate(metric).value)


@pytest.mark.parametrize("metric", METRICS)
def test_a_tracker_keeps_the_better_epoch(metric):
    tracker = MetricTracker(Score(metric), maximize=None)
    for scores in (POOR, GOOD, POOR):
        tracker.increment()
        tracker.update(torch.tensor(scores), torch.tensor(LABELS))
    assert Score(metric).higher_is_better is not metric.startswith(LOWER_IS_BETTER)
    assert tracker.best_metric(return_step=True)[1] == 1


@pytest.mark.parametrize(("metric", "bounds"), [("gini", (-1, 1)), ("eer", (0, 1)), ("log_loss", (0, None))])
def test_a_plot_has_the_range_of_the_metric(metric, bounds):
    score = Score(metric)
    assert (score.plot_lower_bound, score.plot_upper_bound) == bounds
    value = score(torch.tensor(GOOD), torch.tensor(LABELS)).item()
    low, high = score.plot(ax=Figure().subplots())[1].get_ylim()
    assert low < value < high


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("metric", ["gini", "ks", "eer", "min_dcf@prevalence=0.3", "recall@max_fpr=0.2"])
def test_one_class_leaves_a_metric_of_ranks_undefined(anywhere, metric, label):
    with pytest.warns(UserWarning, match="is NaN"):
        assert Score(metric)(anywhere(GOOD), anywhere(np.full(400, label))).isnan()


def test_a_loss_needs_probabilities_but_not_both_classes(anywhere):
    assert Score("brier")(anywhere(GOOD), anywhere(0 * LABELS)).item() == pytest.approx(np.mean(GOOD**2))
    with pytest.raises(InputError, match="sigmoid of logits"):
        Score("brier")(anywhere(GOOD - 0.5), anywhere(LABELS))


def test_metrics_that_share_their_rows_keep_them_through_calls_and_updates():
    together = MetricCollection({name: Score(name) for name in ("eer", "brier")})
    for step, rows in enumerate(np.split(np.arange(400), 4)):
        (together if step % 2 else together.update)(torch.tensor(GOOD[rows]), torch.tensor(LABELS[rows]))
    for name, value in together.compute().items():
        assert value.item() == pytest.approx(by_definition(name, LABELS, GOOD))
