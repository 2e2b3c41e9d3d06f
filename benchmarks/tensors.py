"""AUC of tensors beside torchmetrics, with validation on for both: on the CPU, and on a GPU if there is one.

`python -m benchmarks.tensors`
"""

from functools import partial

import torch
from torchmetrics.functional import auroc

from benchmarks import peers
from benchmarks.data import batches, many_classes
from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid import metrics
from rocsolid.torch import AUROC


def binary(device, rows, prevalence=0.5, dtype=torch.float32, seed=0):
    """Probabilities, which torchmetrics leaves as they are, and int64 targets."""
    torch.manual_seed(seed)
    target = (torch.rand(rows, device=device) < prevalence).long()
    return (torch.randn(rows, device=device) + target).sigmoid().to(dtype), target


def multiclass(device, rows, classes):
    labels, scores = many_classes(rows, classes)
    return torch.from_numpy(scores).float().to(device), torch.from_numpy(labels).to(device)


def function_calls(preds, target):
    """Ours and theirs. Each ends in a Python float, so the device has finished."""
    return partial(metrics.roc_auc_score, target, preds), lambda: auroc(preds, target, "binary").item()


def class_calls(preds, target, batch=None, **keywords):
    split, keywords = list(batches(batch or len(preds), preds, target)), keywords or {"task": "binary"}
    ours = partial(peers.epoch, AUROC(**keywords).to(preds.device), split)
    return ours, *peers.torch_metric("AUROC", split, **keywords).values()


def show(work, target, calls):
    race_row(work, target, calls[0], {"torchmetrics": calls[1]})


def peak_memory(work):
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    work()
    return torch.cuda.max_memory_allocated() - before


def on_cpu():
    data = binary("cpu", 10_000_000)
    show("CPU, 10M float32, roc_auc_score", 20, function_calls(*data))
    show("CPU, 10M float32, AUROC", 20, class_calls(*data))


def on_gpu():
    big = partial(binary, "cuda", 100_000_000)
    show("GPU, 100M float32, balanced", 3, function_calls(*big()))
    show("GPU, 100M float32, 1% positives", 8, function_calls(*big(prevalence=0.01)))
    show("GPU, 100M bfloat16", 4, function_calls(*big(dtype=torch.bfloat16)))
    show("GPU, 1M float32", 2, function_calls(*binary("cuda", 1_000_000)))
    many = class_calls(*multiclass("cuda", 50_000, 1000), task="multiclass", num_classes=1000)
    show("GPU, 50,000 rows x 1,000 classes", 30, many)
    show("GPU, 1,000 updates of 256 rows, then compute", 2, class_calls(*binary("cuda", 256_000), batch=256))
    ours, theirs = map(peak_memory, function_calls(*big()))
    header("Extra memory", "rocsolid", "torchmetrics", "Share", "Target")
    row(
        "GPU, 100M float32, balanced",
        f"{ours / 1e9:.2f} GB",
        f"{theirs / 1e9:.2f} GB",
        f"{ours / theirs:.2f}",
        verdict("at most 0.5", ours <= theirs / 2),
    )


if __name__ == "__main__":
    has_gpu = torch.cuda.is_available()
    print(f"GPU: {torch.cuda.get_device_name() if has_gpu else 'none found, so its rows are not measured'}")
    race_header()
    on_cpu()
    if has_gpu:
        on_gpu()
