import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torchmetrics
from sklearn.metrics import average_precision_score, roc_auc_score

from rocsolid import InputError, evaluate, evaluate_multilabel
from rocsolid.torch import AUROC, AveragePrecision
from rocsolid.torch.ranks import exchange_device
from tests.oracles import binormal

SIZES = {"binary": {}, "multiclass": {"num_classes": 4}, "multilabel": {"num_labels": 4}}
BOTH = pytest.mark.parametrize("metric", [AUROC, AveragePrecision])


def probabilities(task, shape=(), rows=120):
    """Scores that tie, and targets."""
    rng = np.random.default_rng(0)
    if task == "multiclass":
        preds = np.moveaxis(rng.dirichlet(np.ones(4), (rows, *shape)), -1, 1)
        return preds.round(2), (preds + rng.random(preds.shape)).argmax(axis=1)
    preds = rng.random((rows, *shape) if task == "binary" else (rows, 4, *shape))
    return preds.round(2), (rng.random(preds.shape) < preds**2).astype(int)


def fed(metric, *columns, batch=50):
    for start in range(0, len(columns[0]), batch):
        metric.update(*(None if column is None else column[start : start + batch] for column in columns))
    return metric


@BOTH
@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize("ignore_index", [None, -1])
@pytest.mark.parametrize(
    ("task", "average"),
    [
        ("binary", "macro"),
        *(("multiclass", average) for average in ("macro", "weighted", "none")),
        *(("multilabel", average) for average in ("macro", "weighted", "micro", None)),
    ],
)
def test_probabilities_give_the_values_of_torchmetrics(anywhere, metric, task, average, ignore_index, shape):
    preds, target = probabilities(task, shape)
    if ignore_index is not None:
        target[np.random.default_rng(1).random(target.shape) < 0.2] = ignore_index
    keywords = {"task": task, "average": average, "ignore_index": ignore_index, **SIZES[task]}
    theirs = fed(getattr(torchmetrics, metric.__name__)(**keywords), torch.tensor(preds), torch.tensor(target))
    found = fed(metric(**keywords), anywhere(preds), anywhere(target)).compute()
    assert (found.dtype, found.device.type) == (torch.float64, anywhere.device)
    assert found.tolist() == pytest.approx(theirs.compute().tolist(), abs=1e-6)


def test_a_partial_area_is_that_of_torchmetrics(anywhere):
    preds, target = map(anywhere, probabilities("binary"))
    theirs = torchmetrics.functional.auroc(preds, target, "binary", max_fpr=0.3)
    assert AUROC(max_fpr=0.3)(preds, target).item() == pytest.approx(theirs.item(), abs=1e-6)


@pytest.mark.parametrize(("metric", "score"), [(AUROC, roc_auc_score), (AveragePrecision, average_precision_score)])
@pytest.mark.parametrize("task", SIZES)
def test_weights_give_the_values_of_scikit_learn_and_of_the_evaluation(anywhere, metric, score, task):
    (preds, target), weight = probabilities(task), np.random.default_rng(1).exponential(size=120)
    expected = score(np.eye(4)[target] if task == "multiclass" else target, preds, sample_weight=weight)
    found = fed(metric(task, **SIZES[task]), *map(anywhere, (preds, target, weight)))
    method = found.evaluation().roc_auc if metric is AUROC else found.evaluation().average_precision
    assert (found.compute().item(), method().value) == pytest.approx((expected, expected), abs=1e-13)


def test_no_batch_is_transformed(anywhere):
    metric = AUROC()
    metric.update(anywhere([0.2, 0.9]), anywhere([0, 0]))
    metric.update(anywhere([1.5, 40, 50], torch.bfloat16), anywhere([1, 1, 1]))
    metric.update(anywhere([30.0], torch.float16), anywhere([False]))
    assert metric.compute().item() == 8 / 9


def test_update_keeps_its_own_copy_and_never_waits_for_the_device():
    for task, sizes in SIZES.items():
        # A tensor on this device has no values, so any attempt to read one fails.
        preds, target = (torch.tensor(values).to("meta") for values in probabilities(task, (2,)))
        metric = AUROC(task, ignore_index=-1, **sizes)
        metric.update(preds, target, torch.ones(120, device="meta"), torch.arange(120, device="meta"))
        assert len(metric.preds[0]) == 240
    preds, metric = torch.tensor([0.1, 0.9], requires_grad=True).clone(), AUROC()
    metric.update(preds, torch.tensor([0, 1]))
    preds.neg_()
    assert metric.compute() == 1
    assert not metric.preds[0].requires_grad


@pytest.mark.parametrize("task", SIZES)
def test_large_batches_are_copied_another_way_to_the_same_effect(monkeypatch, task):
    preds, target = map(torch.tensor, probabilities(task))
    expected = fed(AUROC(task, **SIZES[task]), preds, target).compute()
    monkeypatch.setattr("rocsolid.torch.batches._LARGE", 30)
    metric = fed(AUROC(task, **SIZES[task]), preds, target)
    preds.zero_(), target.zero_()
    assert metric.compute() == expected


def test_forward_gives_the_batch_and_keeps_the_epoch(anywhere):
    labels, scores = binormal(200)
    metric = AUROC()
    for rows in (slice(0, 80), slice(80, 200)):
        found = metric(anywhere(scores[rows]), anywhere(labels[rows]))
        assert found.item() == pytest.approx(roc_auc_score(labels[rows], scores[rows]))
    assert pickle.loads(pickle.dumps(metric)).compute().item() == pytest.approx(roc_auc_score(labels, scores))
    metric.reset()
    with pytest.raises(InputError, match="no rows"):
        metric.evaluation()


def test_a_collection_keeps_the_rows_once(anywhere):
    labels, scores = binormal(200)
    weight, together = np.arange(200.0), torchmetrics.MetricCollection([AUROC(), AveragePrecision()])
    for _epoch in range(2):
        together.reset()
        for rows in np.split(np.arange(200), 4):
            together.update(anywhere(scores[rows]), anywhere(labels[rows]), weight=anywhere(weight[rows]))
        expected = [score(labels, scores, sample_weight=weight) for score in (roc_auc_score, average_precision_score)]
        assert [value.item() for value in together.compute().values()] == pytest.approx(expected)
    assert len(together.compute_groups) == 1


def test_what_is_undefined_is_nan_and_stays_out_of_an_average(anywhere):
    preds, target = probabilities("multiclass")
    target[target == 1] = 0
    each = [roc_auc_score(target == column, preds[:, column]) for column in (0, 2, 3)]
    with pytest.warns(UserWarning, match="some classes"):
        assert AUROC("multiclass", num_classes=4)(anywhere(preds), anywhere(target)).item() == pytest.approx(
            np.mean(each)
        )
    for target in ([1, 1], [-1, -1], []):
        with pytest.warns(UserWarning, match="AUROC is NaN"):
            assert AUROC(ignore_index=-1)(anywhere([0.1, 0.2][: len(target)]), anywhere(target)).isnan()


def test_repeated_ids_count_once_and_a_map_is_a_cluster(anywhere):
    preds, target = probabilities("binary", (2, 3), rows=40)
    ids = np.append(np.arange(40), [0, 1, 0])
    metric = fed(AUROC(), anywhere(preds[ids]), anywhere(target[ids]), None, anywhere(ids), batch=16)
    assert metric.evaluation().roc_auc() == evaluate(target, preds).roc_auc()
    assert metric.compute().item() == pytest.approx(roc_auc_score(target.ravel(), preds.ravel()))


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([([0.1, float("nan")], [0, 1])], "1 missing value in the scores"),
        ([([0.1, 0.2], [1, 2])], "from 0 to 1"),
        ([([0.1, 0.2], [-1, 1])], "ignore_index"),
        ([([0.1, 0.2, 0.3], [0, 1, 257])], "from 0 to 1"),
        ([([0.1, 0.2], [0, 0.5])], "continuous"),
        ([([[0.1, 0.9], [0.2, 0.8]], [0, 1])], "positive class's scores"),
        ([([0.1, 0.2], [0, 1], [1, -1])], "A weight is finite"),
        ([([0.1, 0.2], [0, 1], [1, 1, 1])], "shape of weight"),
        ([([0.1], [0], [1.0]), ([0.2], [1])], "with all or none"),
        ([([0.1], [0], None, [0]), ([0.2], [1], None, [0])], "not repeats"),
        ([([2**60], [0]), ([0.2], [1])], "integers and others floats"),
    ],
)
def test_bad_batches_are_refused_with_their_cause(anywhere, batches, message):
    def run(metric):
        for batch in batches:
            metric.update(*(None if values is None else anywhere(values) for values in batch))
        metric.compute()

    with pytest.raises(InputError, match=message):
        run(AUROC())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"thresholds": 100}, "never binned"), ({"task": "multiclass"}, "num_classes"), ({"task": "x"}, "Choose from")],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        AUROC(**keywords)


@pytest.mark.filterwarnings("ignore")
def test_lightning_logs_the_epoch_and_resets_it():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.auc = AUROC()

        def validation_step(self, batch):
            self.auc.update(*batch)
            self.log("auc", self.auc)

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    trainer, model = lightning.Trainer(accelerator="auto", devices=1, **quiet), Model()
    for seed in range(2):
        labels, scores = binormal(200, seed=seed)
        rows = torch.utils.data.TensorDataset(torch.tensor(scores).float(), torch.tensor(labels))
        (logged,) = trainer.validate(model, torch.utils.data.DataLoader(rows, batch_size=32), verbose=False)
        assert logged["auc"] == pytest.approx(roc_auc_score(labels, scores))


def test_two_processes_equal_one(tmp_path):
    program = [sys.executable, "-m", "tests.torch.two_ranks", (tmp_path / "store").as_uri()]
    root = Path(__file__).parents[2]
    ranks = [subprocess.Popen([*program, str(rank)], cwd=root, stderr=subprocess.PIPE, text=True) for rank in range(2)]
    try:
        errors = [rank.communicate(timeout=120)[1] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0], errors


@pytest.mark.parametrize("bad", [([np.nan, 1.0], [0, 1]), ([0.5, 0.5], [0, 2]), ([0.5], [0, 1])])
def test_a_batch_that_forward_refuses_loses_no_earlier_one(anywhere, bad):
    metric = AUROC()
    metric(anywhere([0.1, 0.2]), anywhere([0, 1]))
    with pytest.raises(InputError):
        metric(*map(anywhere, bad))
    metric(anywhere([0.6, 0.7]), anywhere([0, 1]))
    assert metric.compute().item() == 0.75


@pytest.mark.parametrize(("whole", "kind"), [(257, torch.int16), (257, torch.uint16), (2**40 + 1, torch.int64)])
def test_batches_of_different_types_are_joined_without_rounding(anywhere, whole, kind):
    metric = AUROC()
    metric.update(anywhere([whole, whole - 1], kind), anywhere([1, 0]), anywhere([1, 1]))
    metric.update(anywhere([0.5], torch.bfloat16), anywhere([0.0]), anywhere([0.5]))
    assert metric.compute().item() == 1


@pytest.mark.parametrize("cast", ["set_dtype", "to"])
def test_casting_the_metric_rounds_no_kept_batch(anywhere, cast):
    metric = AUROC()
    metric.update(anywhere([0.5001, 0.5]), anywhere([1, 0]), ids=anywhere([4096, 4097]))
    getattr(metric, cast)(torch.bfloat16)
    assert metric.compute().item() == 1


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("way", ["ignored", "missing", "both"])
def test_cells_that_are_left_out_cost_other_labels_nothing(anywhere, average, way):
    (preds, target), rng = probabilities("multilabel"), np.random.default_rng(1)
    weight, (no_pred, no_target) = rng.exponential(size=120), rng.random((2, 120, 4)) < 0.1
    known = ~(no_pred | no_target)
    expected = evaluate_multilabel(np.where(known, target, np.nan), preds, weight=weight, missing="drop")
    expected = expected.roc_auc(average=average)
    marked = {"ignored": (known, -1), "missing": (~no_target, np.nan), "both": (~no_target, -1)}[way]
    columns = np.where(no_pred, np.nan, preds), np.where(marked[0], target, marked[1]), weight
    keywords = {"ignore_index": None if way == "missing" else -1, "missing": "raise" if way == "ignored" else "drop"}
    metric = fed(AUROC("multilabel", num_labels=4, average=average, **keywords), *map(anywhere, columns))
    found = metric.evaluation().roc_auc(average=average)
    assert (metric.compute().item(), found.low, found.high) == pytest.approx(
        (expected.value, expected.low, expected.high)
    )
    assert metric.evaluation().n_dropped_cells == (~known).sum()


def test_an_ignored_cell_hides_no_nan_elsewhere(anywhere):
    preds, target = probabilities("multilabel")
    target[0, 0], preds[1, 1] = -1, np.nan
    metric = fed(AUROC("multilabel", num_labels=4, ignore_index=-1), anywhere(preds), anywhere(target))
    for method in (metric.compute, metric.evaluation):
        with pytest.raises(InputError, match="1 missing value in the scores"):
            method()


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_rows_with_a_nan_are_dropped_on_request(anywhere, task):
    preds, target = probabilities(task)
    expected = roc_auc_score(target[1:] if task == "binary" else np.eye(4)[target[1:]], preds[1:])
    preds.flat[0] = np.nan
    metric = fed(AUROC(task, missing="drop", **SIZES[task]), anywhere(preds), anywhere(target))
    assert (metric.compute().item(), metric.evaluation().roc_auc().value) == pytest.approx((expected, expected))
    assert metric.evaluation().n_dropped == 1


@pytest.mark.parametrize("kind", [torch.int64, torch.int16, torch.uint64])
def test_ids_need_no_operation_that_a_device_may_lack(monkeypatch, kind):
    for holder, name in [(torch, "unique"), (torch.Tensor, "scatter_reduce"), (torch.Tensor, "scatter_reduce_")]:
        monkeypatch.setattr(holder, name, None)
    metric = AUROC()
    metric.update(
        torch.tensor([0.9, 0.2, 0.0]), torch.tensor([1, 0, 1]), ids=torch.tensor([30_000, 4, 30_000]).to(kind)
    )
    assert metric.compute() == 1


@pytest.mark.parametrize(
    ("backend", "rows", "metric", "expected"),
    [
        ("nccl", "cpu", "cuda:1", "cuda:1"),
        ("nccl", "cuda:1", "cpu", "cuda:1"),
        ("nccl", "cpu", "cpu", "cuda"),
        ("gloo", "cuda:1", "cpu", "cpu"),
        ("cuda:nccl,cpu:gloo", "cuda:1", "cuda:1", "cpu"),
    ],
)
def test_ranks_send_from_a_device_that_their_backend_takes(monkeypatch, backend, rows, metric, expected):
    config = str(torch.distributed.distributed_c10d.BackendConfig(backend))
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_backend_config", lambda group: config)
    assert exchange_device(None, torch.device(rows), torch.device(metric)) == torch.device(expected)


@pytest.mark.parametrize("n_rows", [0, 2])
def test_every_state_is_sent_from_that_device_even_if_it_is_empty(monkeypatch, n_rows):
    def exchange(sent, group):
        devices.append(sent.device.type)
        # The "meta" device holds no values, so the answer is that no rank has rows.
        return [torch.zeros((1, 3), dtype=torch.int64)]

    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_backend_config", lambda group: "meta:nccl")
    devices, metric = [], AUROC()
    metric.update(torch.rand(n_rows), torch.arange(n_rows))
    metric.sync(exchange)
    assert devices == ["meta"] * len(metric.metric_state)


@BOTH
@pytest.mark.parametrize("task", SIZES)
def test_plot_draws_what_torchmetrics_draws(metric, task):
    from matplotlib.figure import Figure

    def drawn(kind, repeats):
        own = fed(kind(task=task, average="none", **SIZES[task]), *map(torch.tensor, probabilities(task)))
        _, ax = own.plot([own.compute()] * repeats if repeats else None, ax=Figure().subplots())
        marks = [line for line in ax.lines if line.get_marker() == "o"]
        return np.concatenate([line.get_ydata() for line in marks]), ax.get_legend_handles_labels()[1], ax.get_ylim()

    for repeats in (0, 2):
        found, expected = drawn(metric, repeats), drawn(getattr(torchmetrics, metric.__name__), repeats)
        assert found[0] == pytest.approx(expected[0], abs=1e-6)
        assert found[1:] == expected[1:]


class Doubler(torch.nn.Module):
    def __init__(self, metric):
        super().__init__()
        self.metric = metric

    def forward(self, x):
        return 2 * x


@BOTH
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("task", SIZES)
def test_a_model_that_holds_a_metric_can_be_scripted(metric, task):
    own = metric(task, **SIZES[task])
    torch.jit.script(own)
    value = own(*map(torch.tensor, probabilities(task)))
    assert torch.jit.script(Doubler(own))(torch.ones(1)) == 2
    assert own.compute() == value


def test_a_sparse_batch_is_refused():
    with pytest.raises(InputError, match="to_dense"):
        AUROC().update(torch.ones(2).to_sparse(), torch.arange(2))
